//! Solves the 8-puzzle with three heuristics: `cargo run --example eight_puzzle -- 867254301`.

mod board;

use std::io::{self, Write};

use bevy_navgrid::graph::{self, Search};
use clap::Parser;

use board::Board;

/// Finds the fewest moves that solve an 8-puzzle.
#[derive(Parser)]
struct Flags {
    /// Nine digits, row by row, with 0 for the gap
    start: Board,
    /// The position to reach
    #[arg(long, default_value = "123456780")]
    goal: Board,
}

type Estimate = fn(&Board, &Board) -> u32;

const HEURISTICS: [(&str, Estimate); 3] = [
    ("no heuristic", |_, _| 0),
    ("misplaced tiles", Board::misplaced),
    ("Manhattan distance", Board::manhattan),
];

fn main() -> io::Result<()> {
    let Flags { start, goal } = Flags::parse();
    let puzzle = graph::from_fn(Board::moves);
    let (mut answer, mut effort) = ("unsolvable\n".to_owned(), String::new());
    for (name, estimate) in HEURISTICS {
        let mut search =
            Search::new(&puzzle, start).to(goal).with_heuristic(|board| estimate(board, &goal));
        if let Ok(found) = search.run() {
            let moves = found.path.windows(2).map(|pair| pair[0].describe_move(&pair[1]) + "\n");
            answer = format!("{} moves\n{}", found.cost, moves.collect::<String>());
        }
        effort += &format!("expansions with {name}: {}\n", search.expanded());
    }
    // One write, so that a reader such as `head` can leave early.
    io::stdout().write_all((answer + &effort).as_bytes())
}
