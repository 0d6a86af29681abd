//! What steering needs to know of a tick.

use crate::grid::Grid;
use crate::transforms::Frame;

pub(super) struct Tick<'a> {
    pub(super) grid: &'a Grid,
    pub(super) frame: &'a Frame,
    pub(super) seconds: f64,
    /// The part of the tick that a crowd moves for at a time.
    pub(super) crowd_seconds: f64,
    /// In seconds.
    pub(super) stuck_time: f32,
}

impl Tick<'_> {
    #[inline]
    pub(super) fn seconds_for(&self, avoids_others: bool) -> f64 {
        if avoids_others { self.crowd_seconds } else { self.seconds }
    }
}
