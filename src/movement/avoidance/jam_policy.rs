//! What an agent that others hold up does about it: back off, and look for a detour.

use super::tuning::{
    BACK_OFF_ODDS, BACK_OFF_PERIOD, DETOUR_AT_FIXED_BODY_AFTER, DETOUR_IN_JAM_AFTER,
    DETOUR_INTERVAL, MAX_SETBACK_CELLS, WEDGED_AFTER,
};
use crate::movement::stuck::ProgressMonitor;
use crate::planning::path::RouteChange;
use crate::rng::Rng;

/// One agent's progress, and the timers of what it tries when there is none.
#[derive(Debug, Clone, Copy, Default)]
pub(in crate::movement) struct JamPolicy {
    monitor: ProgressMonitor<f32>,
    /// The cells that the agent had left when last measured.
    last_remaining: Option<f32>,
    /// The part of the seconds held up that was spent against a fixed body.
    seconds_blocked: f32,
    /// Seconds until the agent chooses again whether to back off.
    period_left: f32,
    is_backing_off: bool,
    /// The earliest time for another detour.
    next_detour: f64,
}

/// What keeps an agent from its preferred stride.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum BlockCause {
    None,
    /// The agent is yielding to a higher rank.
    Outranked,
    /// The agents in front could move, but have not.
    Jam,
    /// A body that will not move is in front.
    FixedBody,
}

/// How one tick has gone for an agent.
#[derive(Debug, Clone, Copy)]
pub(super) struct JamTick {
    pub(super) cause: BlockCause,
    /// The length of the tick.
    pub(super) seconds: f32,
    pub(super) now: f64,
    /// When anyone in the same jam last made progress.
    pub(super) last_progress_time: f64,
    /// The agent's index in the crowd, which makes its random choices differ from its neighbours'.
    pub(super) index: usize,
}

impl JamPolicy {
    /// Notes the cells that are left, and returns whether that is progress. A new path is none.
    #[inline]
    pub(super) fn measure(&mut self, remaining: f32, new_path: Option<RouteChange>) -> bool {
        match new_path {
            Some(RouteChange::NewGoal) => *self = Self::default(),
            Some(_) => {
                self.monitor.change_path(remaining - self.last_remaining.unwrap_or(remaining))
            }
            None => {}
        }
        self.monitor.limit_setback(remaining, MAX_SETBACK_CELLS);
        self.last_remaining = Some(remaining);
        let is_progress = self.monitor.measure(remaining);
        if is_progress {
            self.seconds_blocked = 0.0;
        }
        is_progress
    }

    #[inline]
    pub(super) fn seconds_held_up(&self) -> f32 {
        self.monitor.held_up()
    }

    /// Pushing only makes a wedge tighter, so the agents in one back off now and then.
    #[inline]
    pub(super) fn is_backing_off(&self) -> bool {
        self.is_backing_off
    }

    #[inline]
    pub(super) fn is_wedged(&self) -> bool {
        self.seconds_held_up() > WEDGED_AFTER
    }

    /// Forgets the delay so far, when the agent waits on purpose.
    pub(super) fn excuse(&mut self) {
        self.monitor.clear_time();
        self.seconds_blocked = 0.0;
    }

    /// Counts a tick, and returns whether the agent is to look for a way round.
    #[inline]
    pub(super) fn needs_detour(&mut self, tick: JamTick) -> bool {
        self.update_backing_off(tick);
        if tick.cause == BlockCause::None {
            return false;
        }
        self.monitor.hold_up(tick.seconds);
        let is_at_fixed_body = tick.cause == BlockCause::FixedBody;
        if is_at_fixed_body {
            self.seconds_blocked += tick.seconds;
        }
        let is_overdue = self.seconds_jammed(tick) > DETOUR_IN_JAM_AFTER
            || (is_at_fixed_body && self.seconds_blocked > DETOUR_AT_FIXED_BODY_AFTER);
        let needs_detour = is_overdue && tick.now >= self.next_detour;
        if needs_detour {
            self.next_detour = tick.now + DETOUR_INTERVAL;
        }
        needs_detour
    }

    /// The seconds for which the agent has been held up while nobody in its jam made progress.
    #[inline]
    fn seconds_jammed(&self, tick: JamTick) -> f32 {
        self.seconds_held_up().min((tick.now - tick.last_progress_time) as f32)
    }

    #[inline]
    fn update_backing_off(&mut self, tick: JamTick) {
        self.period_left -= tick.seconds;
        if self.period_left > 0.0 {
            return;
        }
        let is_wedged = match tick.cause {
            BlockCause::None | BlockCause::FixedBody => false,
            BlockCause::Outranked => self.seconds_jammed(tick) > WEDGED_AFTER,
            BlockCause::Jam => self.is_wedged(),
        };
        if is_wedged {
            let mut rng =
                Rng::from_values([self.seconds_held_up().to_bits().into(), tick.index as u64]);
            self.period_left = BACK_OFF_PERIOD;
            self.is_backing_off = rng.below(BACK_OFF_ODDS) == 0;
        } else {
            self.period_left = 0.0;
            self.is_backing_off = false;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TICK_RATES: [u16; 4] = [10, 30, 60, 240];

    /// The times at which an agent that gets nowhere does each thing.
    #[derive(Debug, Default)]
    struct History {
        detours: Vec<f64>,
        backing_off: Vec<f64>,
    }

    /// Runs for five minutes. `adjust` may change each tick.
    fn run(rate: u16, cause: BlockCause, adjust: impl Fn(&mut JamTick)) -> History {
        let seconds = 1.0 / f32::from(rate);
        let mut policy = JamPolicy::default();
        let mut history = History::default();
        for count in 1..=300 * u32::from(rate) {
            let now = f64::from(count) * f64::from(seconds);
            let mut tick = JamTick { cause, seconds, now, last_progress_time: 0.0, index: 3 };
            adjust(&mut tick);
            policy.measure(20.0, None);
            if policy.needs_detour(tick) {
                history.detours.push(now);
            }
            if policy.is_backing_off() {
                history.backing_off.push(now);
            }
        }
        history
    }

    fn others_make_progress(tick: &mut JamTick) {
        tick.last_progress_time = tick.now;
    }

    #[track_caller]
    fn assert_within_a_tick(time: f64, expected: f64, rate: u16) {
        let late = time - expected;
        assert!((-0.002..1.0 / f64::from(rate) + 0.002).contains(&late), "{rate} Hz: {time}");
    }

    #[test]
    fn a_jam_brings_detours_from_five_seconds() {
        for rate in TICK_RATES {
            let history = run(rate, BlockCause::Jam, |_| {});
            assert_within_a_tick(history.detours[0], 5.0, rate);
            assert!(history.detours.len() >= 6);
            for pair in history.detours.windows(2) {
                assert_within_a_tick(pair[1] - pair[0], 1.0, rate);
            }
        }
    }

    #[test]
    fn a_fixed_body_brings_an_early_detour_whatever_others_do() {
        for rate in TICK_RATES {
            let history = run(rate, BlockCause::FixedBody, others_make_progress);
            assert_within_a_tick(history.detours[0], 0.5, rate);
            assert!(history.backing_off.is_empty());
        }
    }

    #[test]
    fn an_agent_waits_in_a_queue_that_moves() {
        for rate in TICK_RATES {
            let history = run(rate, BlockCause::Outranked, others_make_progress);
            assert!(history.detours.is_empty());
            assert!(history.backing_off.is_empty());
        }
    }

    #[test]
    fn a_wedged_agent_backs_off_for_a_third_of_the_time_after_one_second() {
        for rate in TICK_RATES {
            let history = run(rate, BlockCause::Jam, others_make_progress);
            let share = history.backing_off.len() as f64 / (300.0 * f64::from(rate));
            assert!(history.backing_off[0] > 1.0);
            assert!((0.26..0.41).contains(&share), "{rate} Hz: {share}");
        }
    }

    #[test]
    fn a_detour_does_not_clear_the_time_held_up_but_progress_along_it_does() {
        let mut policy = JamPolicy::default();
        policy.measure(20.0, Some(RouteChange::NewGoal));
        policy.monitor.hold_up(3.0);
        for remaining in [21.0, 20.0, 50.0, 10.0] {
            assert!(!policy.measure(remaining, Some(RouteChange::Agents)), "{remaining}");
        }
        assert_eq!(policy.seconds_held_up(), 3.0);
        assert!(policy.measure(9.5, None));
        assert_eq!(policy.seconds_held_up(), 0.0);
    }
}
