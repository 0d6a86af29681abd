//! The stride nearest to an agent's wish that leads into no body and no wall.

use bevy::math::{DVec2, FloatOrd, Vec2};

use crate::grid::agent::step_rule::StepRule;

/// The most walls that one stride turns along.
const MAX_WALLS: usize = 3;

/// `clamp_length_max` without its branch, which is a coin toss for strides at about full speed.
#[inline]
pub(super) fn shortened(vector: Vec2, longest: f32) -> Vec2 {
    let share = longest / vector.length();
    vector * if share < 1.0 { share } else { 1.0 }
}

/// A stride may go no farther than `distance`, which is never negative, along the unit vector `towards`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Limit {
    pub(super) towards: Vec2,
    pub(super) distance: f32,
}

/// Standing still is within all of them, so there is always an answer.
#[derive(Default)]
pub(super) struct Limits(pub(super) Vec<Limit>);

impl Limits {
    pub(super) fn allow(&self, stride: Vec2) -> bool {
        self.0.iter().all(|limit| stride.dot(limit.towards) <= limit.distance)
    }

    /// `wish`, turned halfway to the way round the limit that it breaks the most.
    pub(super) fn skewed(&self, wish: Vec2) -> Vec2 {
        let excess = |limit: &&Limit| FloatOrd(wish.dot(limit.towards) - limit.distance);
        let Some(tightest) = self.0.iter().max_by_key(excess) else { return wish };
        let round = tightest.towards.perp() * tightest.towards.perp_dot(wish).signum();
        (wish + round * wish.length()).normalize_or_zero() * wish.length()
    }

    /// Adds the limits one at a time: if one is broken, the answer lies on its edge (Seidel, 1991).
    pub(super) fn nearest(&self, wish: Vec2) -> Vec2 {
        let mut stride = wish;
        for (index, limit) in self.0.iter().enumerate() {
            if stride.dot(limit.towards) <= limit.distance {
                continue;
            }
            let (foot, along) = (limit.towards * limit.distance, limit.towards.perp());
            let (mut low, mut high) = (f32::NEG_INFINITY, f32::INFINITY);
            for earlier in &self.0[..index] {
                let (slope, room) =
                    (along.dot(earlier.towards), earlier.distance - foot.dot(earlier.towards));
                if slope > 1e-4 {
                    high = high.min(room / slope);
                } else if slope < -1e-4 {
                    low = low.max(room / slope);
                }
            }
            stride = if low <= high {
                foot + along * wish.dot(along).clamp(low, high)
            } else {
                Vec2::ZERO
            };
        }
        stride
    }

    /// The stride nearest to `wish`, and whether a wall had a say in it.
    pub(super) fn stride(
        &mut self,
        rule: &StepRule,
        feet: DVec2,
        floor: i32,
        wish: Vec2,
    ) -> (Vec2, bool) {
        let (sweep, mut walls) = (rule.sliding_sweep(floor), 0);
        loop {
            let stride = self.nearest(wish);
            let Some(wall) = rule.contact(&sweep, feet, feet + stride.as_dvec2()) else {
                return (stride, walls > 0);
            };
            if walls == MAX_WALLS {
                return (stride * wall.share as f32, true);
            }
            // Leaning a hair away from the wall keeps the seams between its cells from catching the body.
            let towards = -wall.normal.as_vec2();
            let along = stride - towards * stride.dot(towards);
            let distance = (stride.dot(towards) * wall.share as f32 * 0.999).max(0.0);
            self.0.push(Limit {
                towards: (towards + along.normalize_or_zero() * 2e-3).normalize_or_zero(),
                distance,
            });
            walls += 1;
        }
    }
}
