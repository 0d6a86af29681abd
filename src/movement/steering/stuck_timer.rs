//! Counts the time that a steered agent loses without getting nearer than it has ever been.
//!
//! Time counts while the agent does not go the way that it wants to, or what is left of its path does not shrink.
//! So a long detour costs next to none, and since every loop has such a part, none can go on for ever.

use bevy::math::Vec2;

use super::intent::PathProgress;
use crate::movement::stuck::{MIN_PROGRESS, ProgressMonitor, QUEUE_PATIENCE};
use crate::planning::path::RouteChange;

/// Seconds over which headway is summed, so that jitter cancels and a slow physics step does not matter.
const WINDOW: f32 = 0.25;
/// An agent that makes less than this share of the headway that it wants is held up.
const HEADWAY_SHARE: f32 = 0.25;
/// The most of the stuck time that a fruitless detour uses up. The rest is left for the way to clear.
const MAX_SHARE_IN_VAIN: f32 = 0.75;

#[derive(Debug, Default)]
pub(crate) struct StuckTimer {
    feet: Vec2,
    /// The stride that the agent wanted from `feet`.
    stride: Vec2,
    /// The cells of path that were left from `feet`.
    remaining: f32,
    /// The same when the last window closed.
    remaining_before: Option<f32>,
    monitor: ProgressMonitor<f32>,
    /// All the seconds since the last progress in which the agent wanted to move.
    seconds_trying: f32,
    window: Window,
    /// Whether the agent has spent the last tick behind others that make progress.
    pub(crate) is_queueing: bool,
    /// Whether the last window counted as time lost.
    pub(crate) is_held_up: bool,
}

#[derive(Debug, Default)]
struct Window {
    seconds: f32,
    /// The same, with time in a queue counting for less.
    weighted_seconds: f32,
    /// Both are weighted by the length of each wanted stride, which saves a square root.
    headway: f32,
    wanted: f32,
    /// False if all of it was spent leaving a wall, which makes no path shorter.
    has_followed_path: bool,
}

/// One tick of an agent that has a path.
#[derive(Clone, Copy)]
pub(super) struct ProgressSample {
    feet: Vec2,
    stride: Vec2,
    /// The cells of path that are left from `feet`. `None` while the agent leaves a wall.
    remaining: Option<f32>,
    new_path: Option<RouteChange>,
    seconds: f32,
}

impl ProgressSample {
    #[inline(always)]
    pub(super) fn new(
        feet: Vec2,
        stride: Vec2,
        progress: Option<&PathProgress>,
        seconds: f64,
    ) -> Self {
        let remaining = progress.map(|progress| progress.remaining);
        let new_path = progress.and_then(|progress| progress.new_path);
        Self { feet, stride, remaining, new_path, seconds: seconds as f32 }
    }
}

impl StuckTimer {
    pub(crate) fn seconds_lost(&self) -> f32 {
        self.monitor.held_up()
    }

    /// All the seconds in which the agent has tried to move since it last made progress.
    pub(crate) fn seconds_trying(&self) -> f32 {
        self.seconds_trying
    }

    /// Returns whether the agent has lost more than `stuck_time` seconds.
    #[inline(always)]
    pub(super) fn count(
        &mut self,
        sample: ProgressSample,
        cell_width: f32,
        stuck_time: f32,
    ) -> bool {
        let ProgressSample { feet, stride, remaining, new_path, seconds } = sample;
        self.window.has_followed_path |= remaining.is_some();
        let remaining = remaining.unwrap_or(self.remaining);
        let wanted = self.stride.length_squared();
        let is_queueing = std::mem::take(&mut self.is_queueing);
        let moved = feet - self.feet;
        if wanted > 0.0 {
            self.window.headway += moved.dot(self.stride);
            self.window.wanted += wanted;
            self.window.seconds += seconds;
            self.window.weighted_seconds +=
                seconds * if is_queueing { QUEUE_PATIENCE.recip() } else { 1.0 };
        }
        match new_path {
            None | Some(RouteChange::Agents) => {}
            Some(RouteChange::DeadEnd) => {
                let in_vain = self.seconds_trying.min(MAX_SHARE_IN_VAIN * stuck_time);
                self.monitor.hold_up((in_vain - self.monitor.held_up()).max(0.0));
            }
            Some(RouteChange::MapOrGoal) => {
                let headway = moved.dot(self.stride.normalize_or_zero()) / cell_width;
                self.monitor.change_path(remaining - (self.remaining - headway));
            }
            Some(RouteChange::NewGoal) => {
                *self = Self { monitor: ProgressMonitor::starting_at(remaining), ..Self::default() }
            }
        }
        self.feet = feet;
        self.stride = stride;
        self.remaining = remaining;
        self.window.seconds >= WINDOW && self.close_window(seconds, cell_width, stuck_time)
    }

    fn close_window(&mut self, tick_seconds: f32, cell_width: f32, stuck_time: f32) -> bool {
        let window = std::mem::take(&mut self.window);
        let is_no_shorter = window.has_followed_path
            && self
                .remaining_before
                .replace(self.remaining)
                .is_some_and(|before| self.remaining >= before);
        // A slow agent need not beat its record by more than it can go in the time.
        let reach = (window.wanted * window.seconds / tick_seconds).sqrt() / cell_width;
        if self.monitor.measure_with_margin(self.remaining, reach.min(MIN_PROGRESS)) {
            self.seconds_trying = 0.0;
            self.is_held_up = false;
            return false;
        }
        self.seconds_trying += window.seconds;
        let is_held_up = is_no_shorter || window.headway < HEADWAY_SHARE * window.wanted;
        self.is_held_up = is_held_up;
        if is_held_up {
            self.monitor.hold_up(window.weighted_seconds);
        }
        let is_stuck = is_held_up && self.monitor.held_up() > stuck_time;
        if is_stuck {
            *self = Self::default();
        }
        is_stuck
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An agent wants to go east at 2, to x = 1000. Returns when it is stuck, within ten minutes.
    fn stuck_after(rate: u16, is_queueing: bool, x_at: impl Fn(f32) -> f32) -> Option<f32> {
        let seconds = 1.0 / f32::from(rate);
        let mut timer = StuckTimer::default();
        (0..600 * u32::from(rate)).map(|tick| tick as f32 * seconds).find(|&time| {
            let feet = Vec2::X * x_at(time);
            let new_path = (time == 0.0).then_some(RouteChange::NewGoal);
            let sample = ProgressSample {
                feet,
                stride: Vec2::X * 2.0 * seconds,
                remaining: Some(1000.0 - feet.x),
                new_path,
                seconds,
            };
            timer.is_queueing = is_queueing;
            timer.count(sample, 1.0, 12.0)
        })
    }

    #[test]
    fn a_loop_counts_even_if_each_new_path_is_followed_well() {
        for ticks_a_leg in [3, 15, 100] {
            let mut timer = StuckTimer::default();
            let mut feet = Vec2::ZERO;
            let is_stuck = (0..60 * 600).any(|tick| {
                let stride = Vec2::X * if tick / ticks_a_leg % 2 == 0 { 0.1 } else { -0.1 };
                let new_path = (tick % ticks_a_leg == 0).then_some(RouteChange::Agents);
                let remaining = Some(20.0 - 0.1 * (tick % ticks_a_leg) as f32);
                let sample =
                    ProgressSample { feet, stride, remaining, new_path, seconds: 1.0 / 60.0 };
                feet += stride;
                timer.count(sample, 1.0, 12.0)
            });
            assert!(is_stuck, "{ticks_a_leg} ticks a leg");
        }
    }

    #[test]
    fn a_loop_counts_even_if_each_lap_leads_out_of_a_wall() {
        let mut timer = StuckTimer::default();
        let mut feet = Vec2::ZERO;
        let is_stuck = (0..60 * 600).any(|tick| {
            let stride = Vec2::X * if tick % 30 < 15 { 0.1 } else { -0.1 };
            let remaining = (tick % 30 != 20).then_some(20.0 - feet.x);
            let sample =
                ProgressSample { feet, stride, remaining, new_path: None, seconds: 1.0 / 60.0 };
            feet += stride;
            timer.count(sample, 1.0, 12.0)
        });
        assert!(is_stuck);
    }

    #[test]
    fn only_time_without_headway_or_a_record_counts_at_any_tick_rate() {
        for rate in [10, 30, 60, 240] {
            let is_about = |time: Option<f32>, expected: f32| {
                time.is_some_and(|time| (time / expected - 1.0).abs() < 0.04)
            };
            assert!(is_about(stuck_after(rate, false, |_| 0.0), 12.0), "{rate} Hz");
            assert!(is_about(stuck_after(rate, true, |_| 0.0), 300.0), "{rate} Hz");
            assert!(
                is_about(stuck_after(rate, false, |time| 0.03 * (20.0 * time).sin()), 12.0),
                "{rate} Hz"
            );
            // Half of each lap leads backwards.
            let pacing = stuck_after(rate, false, |time| 2.0 * (time % 6.0 - 3.0).abs()).unwrap();
            assert!((14.0..28.0).contains(&pacing), "{rate} Hz: {pacing}");
            assert_eq!(stuck_after(rate, false, |time| 0.05 * time), None, "{rate} Hz");
            let knocked_back = |time: f32| 2.0 * time - if time > 5.0 { 300.0 } else { 0.0 };
            assert_eq!(stuck_after(rate, false, knocked_back), None, "{rate} Hz");
        }
    }
}
