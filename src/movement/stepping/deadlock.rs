//! What a stepping agent that others hold up does about it: shuffle its priority, and at last give up.

use crate::movement::stuck::{ProgressMonitor, QUEUE_PATIENCE};
use crate::planning::path::RouteChange;
use crate::rng::Rng;

/// The most seconds that one turn counts for, and what a turn on command always does. A slow agent then gets as
/// many tries as one of 3⅓ steps a second.
pub(super) const TURN_SECONDS: f32 = 0.3;
/// The turns after which an idle agent gives up a home that it has not reached.
const MAX_TURNS_FROM_HOME: u32 = 500;
/// The turns of being held up, after which an agent may be in a livelock.
const LIVELOCK_TURNS: u32 = 32;
/// An agent that may be in a livelock loses some of its priority in one of this many turns.
const SHUFFLE_ODDS: u32 = 16;

/// One agent's progress.
#[derive(Debug, Default)]
pub(in crate::movement) struct DeadlockPolicy {
    /// Progress along the path. `None` until the first turn on the way to each checkpoint or goal.
    along_path: Option<ProgressMonitor<f32>>,
    /// The steps that were left in the last turn.
    last_steps_left: u32,
    /// Whether the map or the goal has changed the route since.
    is_rerouted: bool,
    /// The turns held up since the agent last made progress, or was at home.
    turns_held_up: u32,
    /// The seconds for which neither the agent nor any in the chain that it waits for has moved.
    deadlocked: f32,
}

impl DeadlockPolicy {
    /// Measures afresh from the next turn, as when the agent has reached a checkpoint or its goal.
    pub(super) fn restart_path(&mut self) {
        *self = Self::default();
    }

    pub(super) fn change_path(&mut self, change: RouteChange) {
        match change {
            RouteChange::Agents | RouteChange::DeadEnd => {}
            RouteChange::MapOrGoal => self.is_rerouted = true,
            RouteChange::NewGoal => self.restart_path(),
        }
    }

    pub(super) fn turns_held_up(&self) -> u32 {
        self.turns_held_up
    }

    /// Whether the agent pushes idle agents on, even past its goal. Letting each swap back to its home first can
    /// go on for ever, but so can pushing one into a dead end. So an agent that is held up tries both in turn.
    pub(super) fn pushes_idlers(&self) -> bool {
        self.along_path.is_some() && (2 * self.turns_held_up / LIVELOCK_TURNS) % 2 == 1
    }

    pub(super) fn seconds_deadlocked(&self) -> f32 {
        self.deadlocked
    }

    /// Lowers the priority of an agent that has long been held up, now and then. A few agents can swap
    /// round a junction for ever, unless their order of choosing is upset.
    pub(super) fn shuffle_priority(&self, priority: &mut u32, rng: &mut Rng) {
        if self.turns_held_up >= LIVELOCK_TURNS && rng.below(SHUFFLE_ODDS) == 0 {
            *priority = rng.below(priority.saturating_add(1));
        }
    }

    /// Counts a turn of `seconds`. `ahead` is `None` if the agent or the one in its way has moved, and otherwise
    /// how long that one has been deadlocked itself.
    pub(super) fn count_deadlock(&mut self, ahead: Option<f32>, seconds: f32) {
        self.deadlocked = ahead.map_or(0.0, |ahead| self.deadlocked.min(ahead) + seconds);
    }

    /// Counts a turn of an agent without a request. Returns whether it gives up its home cell.
    pub(super) fn count_idle_turn(&mut self, is_home: bool, stuck_time: f32) -> bool {
        self.turns_held_up += 1;
        let gives_up =
            !is_home && (self.deadlocked > stuck_time || self.turns_held_up > MAX_TURNS_FROM_HOME);
        if is_home || gives_up {
            self.restart_path();
        }
        gives_up
    }

    /// Counts a turn of an agent with a path, of which it has lost some seconds. Returns whether it gives up.
    pub(super) fn count_path_turn(
        &mut self,
        steps_left: u32,
        seconds_lost: f32,
        stuck_time: f32,
    ) -> bool {
        let remaining = steps_left as f32;
        let before = std::mem::replace(&mut self.last_steps_left, steps_left) as f32;
        let is_rerouted = std::mem::take(&mut self.is_rerouted);
        if let Some(monitor) = &mut self.along_path
            && is_rerouted
        {
            // An agent that was not held up has taken a step meanwhile.
            monitor.change_path(remaining - before + f32::from(seconds_lost == 0.0));
        }
        let monitor = self.along_path.get_or_insert(ProgressMonitor::starting_at(remaining));
        if monitor.measure(remaining) {
            self.turns_held_up = 0;
        } else if seconds_lost > 0.0 {
            monitor.hold_up(seconds_lost);
            self.turns_held_up += 1;
        }
        let gives_up =
            self.deadlocked > stuck_time || monitor.held_up() > QUEUE_PATIENCE * stuck_time;
        if gives_up {
            self.restart_path();
        }
        gives_up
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
    fn only_a_deadlock_of_the_whole_queue_ends_a_request_early() {
        let with_head_moving_every = |period: u32| {
            gives_up_on(|policy, turn| {
                policy.count_deadlock(Some(0.25 * (turn % period) as f32), 0.25);
                policy.count_path_turn(9, 0.25, 10.0)
            })
        };
        assert_eq!(with_head_moving_every(100), Some(41));
        assert_eq!(with_head_moving_every(30), Some(1001));
    }

    #[test]
    fn slow_progress_is_no_failure_but_pacing_to_and_fro_is() {
        assert_eq!(
            gives_up_on(|policy, turn| policy.count_path_turn(9 - turn / 400, 0.25, 10.0)),
            None
        );
        let pacing = gives_up_on(|policy, turn| policy.count_path_turn(10 - turn % 2, 0.25, 10.0));
        assert_eq!(pacing, Some(1001));
    }

    #[test]
    fn an_idle_agent_gives_up_a_home_that_it_never_reaches() {
        assert_eq!(gives_up_on(|policy, _| policy.count_idle_turn(false, 10.0)), Some(501));
        assert_eq!(
            gives_up_on(|policy, turn| policy.count_idle_turn(turn == 300, 10.0)),
            Some(801)
        );
    }
}
