//! Runs bevy_navgrid's public API beside its peers. `docs/performance.md` has the method.

mod agents;
mod areas;
#[path = "../../../examples/eight_puzzle/board.rs"]
#[expect(dead_code, reason = "moves are timed here, not described")]
mod board;
mod budget;
mod crowd;
mod dig_site;
mod digging;
mod edits;
mod frames;
mod goals;
mod grids;
mod level;
#[path = "../../../examples/common/map_files.rs"]
mod map_files;
mod measure;
mod mesh;
mod northstar;
mod paced;
mod paths;
mod plain;
mod puzzle;
mod repairs;
mod smoothing;
mod streaming;

use std::alloc::System;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

use agents::cases::Case;
use level::{Level, Rule};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[derive(Parser)]
enum Command {
    /// Times searches, fresh and settled
    Paths {
        /// Moving AI `.map` or terrain `.txt` files, with their queries beside them
        #[arg(required = true)]
        maps: Vec<PathBuf>,
        /// The rule of movement
        #[arg(long, default_value = "eight")]
        rule: Rule,
        /// Leave out bevy_northstar, which takes the longest
        #[arg(long)]
        no_northstar: bool,
    },
    /// Times searches with terrain, fences, portals, profiles, wide bodies and options
    Agents {
        #[arg(required = true)]
        maps: Vec<PathBuf>,
        /// Run only this case; may be repeated
        #[arg(long = "case", value_name = "NAME")]
        cases: Vec<Case>,
        /// Leave out `pathfinding`: answers are then checked to be legal, but not the cheapest
        #[arg(long)]
        no_peer: bool,
    },
    /// Times blocking and digging a cell, and the rebuild of the index after digging
    Edits {
        #[arg(required = true)]
        maps: Vec<PathBuf>,
    },
    /// Times all that the plugin does for 20 requests a tick, while walls are built and tunnels dug
    Digging {
        #[arg(required = true)]
        maps: Vec<PathBuf>,
        /// `pathfinding` answers one request in this many
        #[arg(long, default_value = "10")]
        every: NonZeroUsize,
    },
    /// Times repairs of the index, and compares it with a new one after 10,000 edits
    Repairs {
        #[arg(required = true)]
        maps: Vec<PathBuf>,
    },
    /// Times whole distance fields, and the nearest of 100 goals
    Areas {
        #[arg(required = true)]
        maps: Vec<PathBuf>,
    },
    /// Times thousands of goals, with a range or partial, beside one search to the nearest
    Goals {
        #[arg(required = true)]
        maps: Vec<PathBuf>,
    },
    /// Times the smoothing of paths
    Smoothing {
        #[arg(required = true)]
        maps: Vec<PathBuf>,
    },
    /// Compares the CPU time of each deterministic tick with the search budget
    Budget,
    /// Times the plugin's work on the main thread, frame by frame
    Frames {
        /// Build the maps from tile entities, which adds Bevy's change scan
        #[arg(long)]
        tiles: bool,
        /// The least number of compute threads. Bevy gives a machine of two cores only one
        #[arg(long, default_value = "1")]
        compute_threads: NonZeroUsize,
    },
    /// Times a tick of a crowd, beside landmass
    Crowd {
        /// Leave out landmass, which takes the longest
        #[arg(long)]
        no_landmass: bool,
    },
    /// Times a tick of 2,000 agents on one grid, and on 100
    Grids,
    /// Follows frame time and memory on a walk across 1,000 chunks
    Streaming,
    /// Times the generic A* on the 8-puzzle
    Puzzle,
}

fn main() -> ExitCode {
    let load = |maps: Vec<PathBuf>, rule| -> Result<Vec<_>, _> {
        maps.iter().map(|file| Level::load(file, rule)).collect()
    };
    let result = match Command::parse() {
        Command::Paths { maps, rule, no_northstar } => {
            load(maps, rule).map(|levels| paths::run(&levels, !no_northstar && rule == Rule::Eight))
        }
        Command::Agents { maps, cases, no_peer } => {
            load(maps, Rule::Eight).map(|levels| agents::run(&levels, &cases, !no_peer))
        }
        Command::Edits { maps } => load(maps, Rule::Eight).map(|levels| edits::run(&levels)),
        Command::Digging { maps, every } => {
            load(maps, Rule::Eight).map(|levels| digging::run(&levels, every.get()))
        }
        Command::Repairs { maps } => load(maps, Rule::Eight).map(|levels| repairs::run(&levels)),
        Command::Areas { maps } => load(maps, Rule::Eight).map(|levels| areas::run(&levels)),
        Command::Goals { maps } => load(maps, Rule::Eight).map(|levels| goals::run(&levels)),
        Command::Smoothing { maps } => {
            load(maps, Rule::Eight).map(|levels| smoothing::run(&levels))
        }
        Command::Budget => Ok(budget::run()),
        Command::Frames { tiles, compute_threads } => {
            paced::create_pools(compute_threads.get());
            Ok(frames::run(tiles))
        }
        Command::Crowd { no_landmass } => Ok(crowd::run(!no_landmass)),
        Command::Grids => Ok(grids::run()),
        Command::Streaming => Ok(streaming::run()),
        Command::Puzzle => Ok(puzzle::run()),
    };
    result.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |report| {
            print!("{report}");
            ExitCode::SUCCESS
        },
    )
}
