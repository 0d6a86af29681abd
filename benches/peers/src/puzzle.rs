//! The `puzzle` command.

use bevy_navgrid::graph::{self, Search};
use pathfinding::prelude::astar;

use crate::board::Board;
use crate::measure::{ROUNDS, Report, lowest, take_turn, total};

pub(crate) fn run() -> Report {
    let goal: Board = "123456780".parse().expect("it is a board");
    let mut rng = fastrand::Rng::with_seed(8);
    let mut shuffle = |board: Board| {
        let moves: Vec<_> = board.moves().collect();
        moves[rng.usize(..moves.len())].0
    };
    let starts: Vec<Board> =
        (0..100).map(|count| (0..500 + count).fold(goal, |board, _| shuffle(board))).collect();
    let mut report = Report::default();
    report.row("misplaced", measure(&starts, goal, |board| board.misplaced(&goal)));
    report.row("manhattan", measure(&starts, goal, |board| board.manhattan(&goal)));
    report.sum_up("wrong_answers", "wrong", total);
    report.sum_up("puzzle_vs_pathfinding", "ours ×", lowest);
    report
}

fn measure(
    starts: &[Board],
    goal: Board,
    estimate: impl Fn(&Board) -> u32 + Copy,
) -> Vec<(&'static str, f64)> {
    let puzzle = graph::from_fn(Board::moves);
    let ours = |&start: &Board| {
        let found = Search::new(&puzzle, start).to(goal).with_heuristic(estimate).run();
        found.ok().map(|found| (found.path.len(), found.cost))
    };
    let theirs = |start: &Board| {
        let found = astar(start, Board::moves, estimate, |board| *board == goal);
        found.map(|(path, cost)| (path.len(), cost))
    };
    let (mut best, mut wrong) = ([f64::INFINITY; 2], 0);
    for _ in 0..ROUNDS {
        let expected: Vec<_> = take_turn(&mut best[0], || starts.iter().map(theirs).collect());
        let found: Vec<_> = take_turn(&mut best[1], || starts.iter().map(ours).collect());
        wrong = found.iter().zip(&expected).filter(|(a, b)| a != b).count();
    }
    let [theirs, ours] = best.map(|seconds| seconds * 1e6 / starts.len() as f64);
    vec![
        ("wrong", wrong as f64),
        ("pathfinding µs", theirs),
        ("ours µs", ours),
        ("ours ×", theirs / ours),
    ]
}
