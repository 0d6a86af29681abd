//! The pairs of bodies that are near each other, kept over a few short ticks (Verlet, 1967).
//!
//! Each body looks for others in a disc that is larger than it needs by as much as it can move meanwhile. The list is
//! made anew when it is old, or when a body could touch one that is outside its disc.

use super::body::CrowdBody;
use super::spatial_hash::{Disc, KeepLooking, SpatialHash};
use super::tuning::{
    CONTACT_DISTANCE, LOOK_AHEAD_SECONDS, MAX_LOOK_AHEAD_CELLS, MAX_LOOK_AHEAD_RADII,
    NEIGHBOR_LIST_SECONDS,
};

/// The most ticks for which a list is kept, however short they are.
const MAX_TICKS: u32 = 16;

#[derive(Default)]
pub(super) struct NeighborList {
    /// Holds the discs that the list was made with.
    spatial_hash: SpatialHash,
    pairs: Vec<[u32; 2]>,
    /// How many more ticks the list may serve for.
    ticks_left: u32,
}

impl NeighborList {
    pub(super) fn discard(&mut self) {
        self.ticks_left = 0;
    }

    /// Discards the list unless it has every contact that the body with this index could have.
    #[inline(always)]
    pub(super) fn check(&mut self, index: usize, body: &CrowdBody) {
        let holds = |disc: &Disc| {
            let room = disc.radius - contact_radius(body);
            (disc.floor == body.floor)
                & (room >= 0.0)
                & (disc.centre.distance_squared(body.feet) <= room * room)
        };
        if !self.spatial_hash.discs.get(index).is_some_and(holds) {
            self.discard();
        }
    }

    /// Calls `visit` once with the indices of each pair that is near. Every body must have been [checked](Self::check).
    #[inline(always)]
    pub(super) fn for_each_pair(
        &mut self,
        bodies: &[CrowdBody],
        seconds: f32,
        cell_width: f32,
        mut visit: impl FnMut(u32, u32) -> KeepLooking,
    ) {
        if self.ticks_left > 0 && self.spatial_hash.discs.len() == bodies.len() {
            self.ticks_left -= 1;
            self.pairs.iter().for_each(|&[first, second]| _ = visit(first, second));
            return;
        }
        let Self { spatial_hash, pairs, ticks_left } = self;
        *ticks_left = ((NEIGHBOR_LIST_SECONDS / seconds) as u32).min(MAX_TICKS);
        spatial_hash.discs.clear();
        spatial_hash
            .discs
            .extend(bodies.iter().map(|body| neighborhood(body, *ticks_left, cell_width)));
        pairs.clear();
        spatial_hash.for_each_pair(|first, second| {
            pairs.push([first, second]);
            let keeps_looking = visit(first, second);
            // A list that leaves pairs out does not last.
            if !keeps_looking {
                *ticks_left = 0;
            }
            keeps_looking
        });
    }
}

/// Two bodies can touch in this tick only if discs of this radius overlap.
#[inline(always)]
fn contact_radius(body: &CrowdBody) -> f32 {
    body.radius * CONTACT_DISTANCE + body.max_stride
}

/// Where a body looks for others. A disc round the way ahead finds half as many pairs as one round the body.
#[inline(always)]
fn neighborhood(body: &CrowdBody, later_ticks: u32, cell_width: f32) -> Disc {
    let speed = body.preferred_velocity.length();
    let limit = f32::max(MAX_LOOK_AHEAD_CELLS * cell_width, MAX_LOOK_AHEAD_RADII * body.radius);
    let lead = 0.5 * (limit.min(speed * LOOK_AHEAD_SECONDS) - body.max_stride).max(0.0);
    Disc {
        centre: body.feet + body.preferred_velocity * (lead / speed.max(f32::MIN_POSITIVE)),
        radius: contact_radius(body) + lead + body.max_stride * later_ticks as f32,
        floor: body.floor,
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use bevy::math::Vec2;
    use fastrand::Rng;

    use super::*;

    #[test]
    fn no_contact_is_missed_however_bodies_move_grow_or_change_floor() {
        let mut reused = 0;
        for seed in 0..40 {
            let rng = &mut Rng::with_seed(seed);
            let seconds = [1.0 / 30.0, 1.0 / 60.0, 1.0 / 240.0][seed as usize % 3];
            let point = |rng: &mut Rng| Vec2::new(rng.f32(), rng.f32()) - 0.5;
            let body = |_| CrowdBody {
                feet: point(rng) * 12.0,
                radius: 0.3,
                max_stride: 4.0 * seconds,
                ..CrowdBody::absent()
            };
            let mut bodies: Vec<_> = (0..60).map(body).collect();
            let mut list = NeighborList::default();
            for _ in 0..60 {
                for body in &mut bodies {
                    body.preferred_velocity = point(rng) * 5.0;
                    body.feet += point(rng) * body.max_stride;
                }
                let odd = rng.usize(..bodies.len());
                match rng.u8(..16) {
                    0 => bodies[odd].feet = point(rng) * 12.0,
                    1 => bodies[odd].radius = rng.f32(),
                    2 => bodies[odd].floor ^= 1,
                    3 => _ = bodies.remove(odd),
                    _ => {}
                }
                bodies.iter().enumerate().for_each(|(index, body)| list.check(index, body));
                reused += u32::from(list.ticks_left > 0);
                let mut found = BTreeSet::new();
                list.for_each_pair(&bodies, seconds, 1.0, |a, b| {
                    found.insert((a.min(b), a.max(b)))
                });
                for (second, b) in (0..).zip(&bodies) {
                    for (first, a) in (0..second).zip(&bodies) {
                        let reach = 1.5 * (a.radius + b.radius) + a.max_stride + b.max_stride;
                        let may_touch =
                            a.floor == b.floor && a.feet.distance(b.feet) < reach - 1e-4;
                        assert!(!may_touch || found.contains(&(first, second)), "seed {seed}");
                    }
                }
            }
        }
        assert!(reused > 1000, "{reused}");
    }
}
