//! Slows each step that has just begun, until it cannot catch up with the agent that is leaving
//! that cell.
//!
//! A delay passes back along a file of agents. The longest delays go first, so that no step is
//! slowed twice, and the work is about linear in the length of the file.

use std::collections::BinaryHeap;

use bevy::math::FloatOrd;
use bevy::platform::collections::HashMap;

use super::state::ActiveStep;
use crate::grid::coordinates::cell::LatticeCoord;

pub(super) struct AgentStep<'a> {
    pub(super) step: &'a mut ActiveStep,
    /// Whether the step begins in this tick, and so may be slowed.
    pub(super) is_new: bool,
}

/// A new step into a cell that another step leaves. Both are named by their indices.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Following {
    leader: usize,
    follower: usize,
}

/// The time that a step must take at least.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Delay {
    seconds: FloatOrd,
    follower: usize,
}

impl Following {
    /// The delay that the leader causes, if it is the slower of the two.
    fn delay(self, steps: &[AgentStep]) -> Option<Delay> {
        let leader = &steps[self.leader].step;
        let seconds = leader.seconds - leader.elapsed;
        (seconds > steps[self.follower].step.seconds)
            .then_some(Delay { seconds: FloatOrd(seconds), follower: self.follower })
    }
}

/// `leaving` is working memory, for the index of the step that leaves each cell.
pub(super) fn slow_followers(steps: &mut [AgentStep], leaving: &mut HashMap<LatticeCoord, usize>) {
    leaving.clear();
    for (index, AgentStep { step, .. }) in steps.iter().enumerate() {
        if step.from != step.to {
            leaving.insert(step.from, index);
        }
    }
    let mut pairs = Vec::new();
    for (follower, AgentStep { step, is_new }) in steps.iter().enumerate() {
        if *is_new && let Some(&leader) = leaving.get(&step.to) {
            pairs.push(Following { leader, follower });
        }
    }
    pairs.sort_unstable();
    let mut delays: BinaryHeap<_> = pairs.iter().filter_map(|pair| pair.delay(steps)).collect();
    while let Some(Delay { seconds: FloatOrd(seconds), follower: slowed }) = delays.pop() {
        if seconds <= steps[slowed].step.seconds {
            continue;
        }
        steps[slowed].step.seconds = seconds;
        let first = pairs.partition_point(|pair| pair.leader < slowed);
        let behind = pairs[first..].iter().take_while(|pair| pair.leader == slowed);
        delays.extend(behind.filter_map(|pair| pair.delay(steps)));
    }
}

#[cfg(test)]
mod tests {
    use bevy::math::{DVec2, IVec2, Vec2};
    use fastrand::Rng;

    use super::*;

    fn step(from: usize, to: usize, seconds: f32, elapsed: f32) -> ActiveStep {
        let coord = |x| LatticeCoord { xy: IVec2::new(x as i32, 0), floor: 0 };
        ActiveStep {
            from: coord(from),
            to: coord(to),
            start: DVec2::ZERO,
            via: DVec2::ZERO,
            is_portal: false,
            seconds,
            elapsed,
            translation: Vec2::ZERO,
        }
    }

    fn slowed(mut steps: Vec<ActiveStep>) -> Vec<f32> {
        let new_if_unstarted =
            steps.iter_mut().map(|step| AgentStep { is_new: step.elapsed == 0.0, step });
        slow_followers(&mut new_if_unstarted.collect::<Vec<_>>(), &mut HashMap::new());
        steps.iter().map(|step| step.seconds).collect()
    }

    #[test]
    fn each_new_step_takes_as_long_as_the_slowest_ahead_of_it_in_files_and_rings() {
        for seed in 0..200 {
            let mut rng = Rng::with_seed(seed);
            let count = rng.usize(2..30);
            let random_step = |from| {
                let elapsed = if rng.u8(..4) == 0 { 0.5 } else { 0.0 };
                step(from, rng.usize(..=count), rng.u8(1..9).into(), elapsed)
            };
            let steps: Vec<_> = (0..count).map(random_step).collect();
            let ahead = |step: &&ActiveStep| {
                let leader = steps.get(step.to.xy.x as usize)?;
                (step.elapsed == 0.0 && leader.from != leader.to).then_some(leader)
            };
            let slowest = |step| {
                let file = std::iter::successors(Some(step), ahead).take(count + 1);
                file.map(|step| step.seconds - step.elapsed).fold(step.seconds, f32::max)
            };
            assert_eq!(slowed(steps.clone()), steps.iter().map(slowest).collect::<Vec<_>>());
        }
    }

    /// One pass for each agent would take minutes.
    #[test]
    fn a_delay_passes_down_a_file_of_a_hundred_thousand() {
        let steps = (1..=100_000).map(|x| step(x, x - 1, 1.0 / x as f32, 0.0));
        assert!(slowed(steps.collect()).iter().all(|&seconds| seconds == 1.0));
    }
}
