//! Stuck detection: notices that a mover gets no nearer to its goal.
//!
//! Every kind of mover measures with a [`ProgressMonitor`]. A steered agent gives up by its `StuckTimer`, and
//! a stepping one by its [`DeadlockPolicy`](super::stepping::deadlock::DeadlockPolicy).
//! [`JamPolicy`](super::avoidance::jam_policy::JamPolicy) decides what one in a crowd tries first.

use std::ops::AddAssign;

/// The cells by which a mover must beat its least distance. Jitter on the spot then counts for nothing.
pub(super) const MIN_PROGRESS: f32 = 0.25;
/// A mover waits this many times the stuck time among others that get on, before it gives up.
pub(super) const QUEUE_PATIENCE: f32 = 25.0;

/// The least distance that a mover has had left, and how long it has been held up since.
///
/// Distances are in cells. `T` is the caller's unit of time, such as seconds or turns.
#[derive(Debug, Clone, Copy)]
pub(super) struct ProgressMonitor<T> {
    least_remaining: f32,
    held_up: T,
}

/// A monitor whose first measurement counts as progress.
impl<T: Copy + Default + AddAssign> Default for ProgressMonitor<T> {
    fn default() -> Self {
        Self::starting_at(f32::INFINITY)
    }
}

impl<T: Copy + Default + AddAssign> ProgressMonitor<T> {
    pub(super) fn starting_at(remaining: f32) -> Self {
        Self { least_remaining: remaining, held_up: T::default() }
    }

    /// Notes the distance left, and returns whether that is progress. Progress clears the time held up.
    #[inline]
    pub(super) fn measure(&mut self, remaining: f32) -> bool {
        self.measure_with_margin(remaining, MIN_PROGRESS)
    }

    /// The same, for a mover that must beat its least distance by `margin` and not by [`MIN_PROGRESS`].
    #[inline]
    pub(super) fn measure_with_margin(&mut self, remaining: f32, margin: f32) -> bool {
        let is_progress = remaining < self.least_remaining - margin;
        if is_progress {
            *self = Self::starting_at(remaining);
        }
        is_progress
    }

    /// Allows for a new path that is `extra` cells longer than the old, so that the change of path counts
    /// neither as progress nor as a setback.
    #[inline]
    pub(super) fn change_path(&mut self, extra: f32) {
        self.least_remaining += extra;
    }

    /// Counts time in which the mover tried to go on and could not. A voluntary wait is not to be counted.
    #[inline]
    pub(super) fn hold_up(&mut self, time: T) {
        self.held_up += time;
    }

    /// Moves the record back, so that it is at most `cells` ahead of the mover.
    #[inline]
    pub(super) fn limit_setback(&mut self, remaining: f32, cells: f32) {
        self.least_remaining = self.least_remaining.max(remaining - cells);
    }

    /// Forgets the time held up, but not the least distance.
    pub(super) fn clear_time(&mut self) {
        self.held_up = T::default();
    }

    /// The time for which the mover has been held up since it last made progress.
    #[inline]
    pub(super) fn held_up(&self) -> T {
        self.held_up
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TICK_RATES: [u16; 4] = [10, 30, 60, 240];

    /// Holds a mover up in every tick of ten seconds. Returns the most time that the monitor shows.
    fn longest_delay(rate: u16, remaining_at: impl Fn(f32) -> f32) -> f32 {
        let mut monitor = ProgressMonitor::<f32>::default();
        let mut longest = 0.0;
        for tick in 0..10 * rate {
            monitor.measure(remaining_at(f32::from(tick) / f32::from(rate)));
            monitor.hold_up(1.0 / f32::from(rate));
            longest = monitor.held_up().max(longest);
        }
        longest
    }

    #[test]
    fn creeping_on_is_progress_at_every_tick_rate() {
        for rate in TICK_RATES {
            // A quarter of a cell takes half a second, however little one tick brings.
            let delay = longest_delay(rate, |time| 20.0 - 0.5 * time);
            assert!((0.49..0.51 + 1.0 / f32::from(rate)).contains(&delay), "{rate} Hz: {delay}");
        }
    }

    #[test]
    fn jitter_and_regained_ground_are_no_progress_at_any_tick_rate() {
        for rate in TICK_RATES {
            let jitter = longest_delay(rate, |time| 20.0 + 0.2 * (9.0 * time).sin());
            let to_and_fro = longest_delay(rate, |time| 23.0 - 3.0 * (2.0 * time).cos());
            assert!((jitter - 10.0).abs() < 0.01, "{rate} Hz: {jitter}");
            assert!((to_and_fro - 10.0).abs() < 0.01, "{rate} Hz: {to_and_fro}");
        }
    }

    #[test]
    fn one_step_nearer_clears_the_turns_held_up() {
        let mut monitor = ProgressMonitor::<u32>::starting_at(7.0);
        for remaining in [7.0, 8.0, 7.0] {
            assert!(!monitor.measure(remaining));
            monitor.hold_up(1);
        }
        assert_eq!(monitor.held_up(), 3);
        assert!(monitor.measure(6.0));
        assert_eq!(monitor.held_up(), 0);
    }

    #[test]
    fn a_change_of_path_is_neither_progress_nor_a_setback() {
        for extra in [-6.0, 30.0] {
            let mut monitor = ProgressMonitor::<u32>::starting_at(10.0);
            monitor.hold_up(4);
            monitor.change_path(extra);
            assert!(!monitor.measure(10.0 + extra));
            assert_eq!(monitor.held_up(), 4);
            assert!(monitor.measure(9.0 + extra));
        }
    }
}
