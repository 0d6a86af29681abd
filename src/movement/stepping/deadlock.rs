//! What a stepping agent that others hold up does about it: shuffle its priority, and at last give up.

use fastrand::Rng;

use crate::movement::stuck::ProgressMonitor;

/// The turns in a row without a move by an agent or the one in its way, after which it gives up.
const MAX_DEADLOCKED_TURNS: u32 = 40;
/// The turns for which others may keep an agent from getting nearer than it has been.
const MAX_TURNS_HELD_UP: u32 = 500;
/// The turns of being held up, after which an agent may be in a livelock.
const LIVELOCK_TURNS: u32 = 32;
/// An agent that may be in a livelock loses some of its priority in one of this many turns.
const SHUFFLE_ODDS: u32 = 16;

/// One agent's progress, counted in turns.
#[derive(Debug, Default)]
pub(in crate::movement) struct DeadlockPolicy {
    /// Progress along the path. `None` until the first turn on the way to each checkpoint or goal.
    along_path: Option<ProgressMonitor<u32>>,
    /// An idle agent's way back to its home cell, on which only getting there is progress.
    towards_home: ProgressMonitor<u32>,
    /// The turns in a row in which neither the agent nor the one in its way has moved.
    deadlocked_turns: u32,
}

impl DeadlockPolicy {
    /// Measures afresh from the next turn, as when the agent has reached a checkpoint or its goal.
    pub(super) fn restart_path(&mut self) {
        self.along_path = None;
    }

    /// Lowers the priority of an agent that has long been held up, now and then. A few agents can swap
    /// round a junction for ever, unless their order of choosing is upset.
    pub(super) fn shuffle_priority(&self, priority: &mut u32, rng: &mut Rng) {
        let held_up = self.along_path.unwrap_or(self.towards_home).held_up();
        if held_up >= LIVELOCK_TURNS && rng.u32(..SHUFFLE_ODDS) == 0 {
            *priority = rng.u32(..=*priority);
        }
    }

    /// Notes whether both the agent and the one in its way have stayed where they were in this turn.
    pub(super) fn count_deadlock(&mut self, is_deadlocked: bool) {
        self.deadlocked_turns = if is_deadlocked { self.deadlocked_turns + 1 } else { 0 };
    }

    /// Counts a turn of an agent without a request. Returns whether it gives up its home cell.
    pub(super) fn count_idle_turn(&mut self, is_home: bool) -> bool {
        self.restart_path();
        if is_home {
            self.towards_home = ProgressMonitor::default();
        } else {
            self.towards_home.hold_up(1);
        }
        let gives_up = self.is_past_limits(self.towards_home.held_up());
        if gives_up {
            self.towards_home = ProgressMonitor::default();
        }
        gives_up
    }

    /// Counts a turn of an agent with a path. Returns whether it gives up its request.
    pub(super) fn count_path_turn(&mut self, steps_left: u32, is_held_up: bool) -> bool {
        let remaining = steps_left as f32;
        let monitor = self.along_path.get_or_insert(ProgressMonitor::starting_at(remaining));
        if !monitor.measure(remaining) && is_held_up {
            monitor.hold_up(1);
        }
        let held_up = monitor.held_up();
        let gives_up = self.is_past_limits(held_up);
        if gives_up {
            self.deadlocked_turns = 0;
            self.restart_path();
        }
        gives_up
    }

    fn is_past_limits(&self, turns_held_up: u32) -> bool {
        self.deadlocked_turns > MAX_DEADLOCKED_TURNS || turns_held_up > MAX_TURNS_HELD_UP
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The turn, counted from 1, on which `take_turn` first gives up.
    fn gives_up_on(mut take_turn: impl FnMut(&mut DeadlockPolicy, u32) -> bool) -> Option<u32> {
        let mut policy = DeadlockPolicy::default();
        (1..2000).find(|&turn| take_turn(&mut policy, turn))
    }

    #[test]
    fn only_an_unbroken_deadlock_ends_a_request_early() {
        let with_break_every = |period: u32| {
            gives_up_on(|policy, turn| {
                policy.count_deadlock(!turn.is_multiple_of(period));
                policy.count_path_turn(9, true)
            })
        };
        assert_eq!(with_break_every(100), Some(41));
        assert_eq!(with_break_every(30), Some(501));
    }

    #[test]
    fn slow_progress_is_no_failure_but_pacing_to_and_fro_is() {
        assert_eq!(gives_up_on(|policy, turn| policy.count_path_turn(9 - turn / 400, true)), None);
        let pacing = gives_up_on(|policy, turn| policy.count_path_turn(10 - turn % 2, true));
        assert_eq!(pacing, Some(501));
    }

    #[test]
    fn an_idle_agent_gives_up_a_home_that_it_never_reaches() {
        assert_eq!(gives_up_on(|policy, _| policy.count_idle_turn(false)), Some(501));
        assert_eq!(gives_up_on(|policy, turn| policy.count_idle_turn(turn == 300)), Some(801));
    }
}
