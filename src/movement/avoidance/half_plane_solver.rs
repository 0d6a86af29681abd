//! Finds the stride nearest to the preferred one that leads into no body and no wall.
//!
//! Each body or wall in the way is a half-plane constraint, as in ORCA (van den Berg et al., 2011), and the
//! stride comes from an incremental linear program (Seidel, 1991). Unlike ORCA's, every half-plane holds
//! the zero stride, so there is always a solution.

use bevy::math::{DVec2, FloatOrd, Vec2};

use crate::grid::agent::step_rule::StepRule;

/// The most walls that one stride slides along.
const MAX_WALLS: usize = 3;
/// Two edges count as parallel if the sine of the angle between them is under this.
const PARALLEL_SINE: f32 = 1e-4;
/// A stride covers this share of the way to a wall, so that rounding cannot take it inside.
const SHORT_OF_WALL: f32 = 0.999;
/// The radians by which a slide leans away from a wall, so that the seams between cells do not catch it.
const LEAN_FROM_WALL: f32 = 2e-3;

/// `clamp_length_max` without its branch, which cannot be predicted for strides at about full speed.
#[inline]
pub(super) fn shortened(vector: Vec2, max_length: f32) -> Vec2 {
    let share = max_length / vector.length();
    vector * if share < 1.0 { share } else { 1.0 }
}

/// The strides that go no farther than `distance` along `normal`.
#[derive(Debug, Clone, Copy)]
pub(super) struct HalfPlane {
    /// A unit vector towards the body or wall.
    pub(super) normal: Vec2,
    /// Never negative.
    pub(super) distance: f32,
}

impl HalfPlane {
    #[inline]
    fn contains(&self, stride: Vec2) -> bool {
        stride.dot(self.normal) <= self.distance
    }
}

/// A stride that leads into no wall.
#[derive(Debug, Clone, Copy)]
pub(super) struct ClearStride {
    pub(super) stride: Vec2,
    /// Whether a wall has changed the stride.
    pub(super) has_met_wall: bool,
}

impl ClearStride {
    #[inline]
    pub(super) fn meeting_no_wall(stride: Vec2) -> Self {
        Self { stride, has_met_wall: false }
    }
}

/// The constraints on one agent's stride. The list keeps its memory from agent to agent.
#[derive(Default)]
pub(crate) struct Constraints {
    pub(super) half_planes: Vec<HalfPlane>,
}

impl Constraints {
    pub(super) fn allow(&self, stride: Vec2) -> bool {
        self.half_planes.iter().all(|plane| plane.contains(stride))
    }

    /// `preferred`, turned part of the way towards the edge of the half-plane that it breaks the most.
    pub(super) fn deflected(&self, preferred: Vec2) -> Vec2 {
        let excess = |plane: &&HalfPlane| FloatOrd(preferred.dot(plane.normal) - plane.distance);
        let Some(tightest) = self.half_planes.iter().max_by_key(excess) else { return preferred };
        let along = tightest.normal.perp() * tightest.normal.perp_dot(preferred).signum();
        (preferred + along * preferred.length()).normalize_or_zero() * preferred.length()
    }

    /// The stride nearest to `preferred` that lies in every half-plane.
    pub(super) fn nearest(&self, preferred: Vec2) -> Vec2 {
        let mut stride = preferred;
        for (index, plane) in self.half_planes.iter().enumerate() {
            if plane.contains(stride) {
                continue;
            }
            // The solution now lies on this edge, in the interval that the earlier half-planes leave.
            let origin = plane.normal * plane.distance;
            let along = plane.normal.perp();
            let mut low = f32::NEG_INFINITY;
            let mut high = f32::INFINITY;
            for earlier in &self.half_planes[..index] {
                let slope = along.dot(earlier.normal);
                let slack = earlier.distance - origin.dot(earlier.normal);
                if slope > PARALLEL_SINE {
                    high = high.min(slack / slope);
                } else if slope < -PARALLEL_SINE {
                    low = low.max(slack / slope);
                }
            }
            // Only rounding can leave the interval empty.
            stride = if low <= high {
                origin + along * preferred.dot(along).clamp(low, high)
            } else {
                Vec2::ZERO
            };
        }
        stride
    }

    /// As [`Self::nearest`], but adds a half-plane for each wall that the stride would hit.
    pub(super) fn nearest_among_walls(
        &mut self,
        rule: &StepRule,
        feet: DVec2,
        floor: i32,
        preferred: Vec2,
    ) -> ClearStride {
        let sweep = rule.sliding_sweep(floor);
        let mut walls = 0;
        loop {
            let stride = self.nearest(preferred);
            let Some(wall) = rule.contact(&sweep, feet, feet + stride.as_dvec2()) else {
                return ClearStride { stride, has_met_wall: walls > 0 };
            };
            if walls == MAX_WALLS {
                return ClearStride { stride: stride * wall.share as f32, has_met_wall: true };
            }
            let towards = -wall.normal.as_vec2();
            let along = stride - towards * stride.dot(towards);
            self.half_planes.push(HalfPlane {
                normal: (towards + along.normalize_or_zero() * LEAN_FROM_WALL).normalize_or_zero(),
                distance: (stride.dot(towards) * wall.share as f32 * SHORT_OF_WALL).max(0.0),
            });
            walls += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::f32::consts::TAU;

    use fastrand::Rng;

    use super::*;

    /// The nearest point of a convex polygon is the point itself, its projection on an edge, or a corner.
    fn nearest_by_brute_force(planes: &[HalfPlane], preferred: Vec2) -> Vec2 {
        let preferred = preferred.as_dvec2();
        let edges: Vec<_> = planes
            .iter()
            .map(|plane| (plane.normal.as_dvec2(), f64::from(plane.distance)))
            .collect();
        let mut candidates = vec![preferred];
        for &(normal, distance) in &edges {
            candidates.push(preferred - normal * (preferred.dot(normal) - distance));
            for &(other_normal, other_distance) in &edges {
                let corner = normal.perp() * other_distance - other_normal.perp() * distance;
                candidates.push(corner / normal.perp_dot(other_normal));
            }
        }
        candidates.retain(|point| {
            point.is_finite()
                && edges.iter().all(|&(normal, distance)| point.dot(normal) <= distance + 1e-6)
        });
        let distance = |point: &DVec2| point.distance(preferred);
        candidates.into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap().as_vec2()
    }

    #[test]
    fn nearest_agrees_with_brute_force() {
        let mut constrained = 0;
        for seed in 0..2000 {
            let rng = &mut Rng::with_seed(seed);
            let mut constraints = Constraints::default();
            for _ in 0..seed % 12 {
                // Bodies that already touch give a distance of zero.
                let distance = if rng.u8(..4) == 0 { 0.0 } else { rng.f32() };
                let normal = Vec2::from_angle(TAU * rng.f32());
                constraints.half_planes.push(HalfPlane { normal, distance });
            }
            let preferred = Vec2::from_angle(TAU * rng.f32()) * 2.0 * rng.f32();
            let found = constraints.nearest(preferred);
            let expected = nearest_by_brute_force(&constraints.half_planes, preferred);
            assert!(found.distance(expected) < 1e-3, "seed {seed}: {found}, not {expected}");
            assert_eq!(constraints.allow(preferred), expected == preferred, "seed {seed}");
            constrained += usize::from(found != preferred);
        }
        assert!(constrained > 1000);
    }

    #[test]
    fn parallel_half_planes_leave_a_slide_between_them() {
        let plane = |normal, distance| HalfPlane { normal, distance };
        let half_planes = vec![plane(Vec2::Y, 0.5), plane(Vec2::NEG_Y, 0.0), plane(Vec2::Y, 0.0)];
        let constraints = Constraints { half_planes };
        assert_eq!(constraints.nearest(Vec2::new(1.0, 2.0)), Vec2::X);
        assert_eq!(constraints.nearest(Vec2::new(-1.0, -2.0)), Vec2::NEG_X);
    }
}
