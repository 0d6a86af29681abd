use std::sync::Arc;
use std::time::Duration;

use bevy::math::UVec2;

use super::*;
use crate::grid::coordinates::square_iso_hex::CellLayout;
use crate::settings::NavSettings;

/// A job that takes a given number of slices, and a byte of scratch memory for each node.
struct CountedJob {
    key: QueueKey,
    slices: u32,
    grid: Arc<Grid>,
}

impl SlicedJob for CountedJob {
    type Progress = u32;
    type Scratch = Vec<u8>;
    type Outcome = ();

    const SHORT_WORK: u64 = 2;

    fn key(&self) -> QueueKey {
        self.key
    }

    fn snapshot(&self) -> &Grid {
        &self.grid
    }

    fn advance(&mut self, done: &mut u32, scratch: &mut Vec<u8>) -> Slice<()> {
        scratch.resize(scratch.len().max(self.grid.store.node_count()), 0);
        *done += 1;
        Slice { work: 1, expansions: 1, outcome: (*done == self.slices).then_some(()) }
    }
}

fn open_grid(side: u32) -> Arc<Grid> {
    Arc::new(Grid::from_fn(CellLayout::Square, UVec2::splat(side), |_| Some(1.0)).unwrap())
}

fn job(grid: &Arc<Grid>, sequence: u64, priority: i32, slices: u32) -> CountedJob {
    let key = QueueKey { urgency: Urgency { is_required: true, priority }, sequence };
    CountedJob { key, slices, grid: grid.clone() }
}

fn run_one_slice(scheduler: &mut Scheduler<CountedJob>) {
    let settings = NavSettings { search_budget: Duration::ZERO, ..NavSettings::default() };
    scheduler.run(Budget::new(&settings), |_| false);
}

#[test]
fn every_job_ends_under_a_stream_of_ever_more_urgent_ones() {
    let grid = open_grid(4);
    for seed in 0..10 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut scheduler = Scheduler::default();
        for sequence in 0..3 {
            scheduler.new_jobs.push(job(&grid, sequence, 0, rng.u32(1..8)));
        }
        for sequence in 3..20_000 {
            scheduler.new_jobs.push(job(&grid, sequence, sequence as i32, rng.u32(1..8)));
            run_one_slice(&mut scheduler);
            scheduler.finished.retain(|(job, ())| job.key.sequence < 3);
            if scheduler.finished.len() == 3 {
                break;
            }
        }
        assert_eq!(scheduler.finished.len(), 3, "seed {seed}");
    }
}

#[test]
fn scratch_memory_of_idle_lanes_follows_the_map() {
    let large = open_grid(512);
    let mut scheduler = Scheduler::default();
    for priority in 0..3 {
        scheduler.new_jobs.push(job(&large, priority as u64, priority, 20));
        (0..6).for_each(|_| run_one_slice(&mut scheduler));
    }
    while scheduler.has_work() {
        run_one_slice(&mut scheduler);
    }
    let mut bytes_after_shrinking = |grid: &Grid| {
        scheduler.shrink_to(grid);
        scheduler.lanes().iter().map(|lane| lane.scratch.len()).sum::<usize>()
    };
    assert_eq!(bytes_after_shrinking(&large), 3 * large.store.node_count());
    assert_eq!(bytes_after_shrinking(&open_grid(64)), 0);
}
