//! How an agent responds to the bodies that touch it: it yields to pushes, keeps its place in a queue, and
//! moves out of overlaps.

use bevy::prelude::*;

use super::body::{CrowdBody, Role};
use super::crowd::Crowd;
use super::half_plane_solver::{Constraints, HalfPlane, shortened};
use super::rank::Rank;
use super::tuning::{
    ALLOWED_OVERLAP, CARRY_SHARE, CLOSE_GAP, CLOSING_LAG, CORRECTED_OVERLAP, DROP_BACK_BELOW,
    PILE_DISTANCE, QUEUE_GAP, SIDESTEP_SHARE,
};

/// Where another body lies from an agent.
#[derive(Clone, Copy)]
pub(super) struct Separation {
    /// A unit vector towards the other body.
    pub(super) towards: Vec2,
    /// Negative if the two overlap.
    pub(super) gap: f32,
}

impl Separation {
    /// Each body comes with its index in the crowd.
    pub(super) fn between(
        (index, own): (usize, &CrowdBody),
        (other_index, other): (usize, &CrowdBody),
    ) -> Self {
        let offset = other.feet - own.feet;
        let distance = offset.length();
        let towards =
            if distance > 0.0 { offset / distance } else { hashed_direction(index, other_index) };
        Self { towards, gap: distance - own.radius - other.radius }
    }

    pub(super) fn is_close(&self, own: &CrowdBody, other: &CrowdBody) -> bool {
        self.gap < CLOSE_GAP * (own.radius + other.radius) + own.max_stride
    }
}

/// A direction for two bodies on one spot: the opposite for each, and scattered over many pairs.
fn hashed_direction(own: usize, other: usize) -> Vec2 {
    /// Odd multipliers that spread neighbouring indices over the high bits.
    const PAIR_MULTIPLIER: u32 = 0x9e37_79b9;
    const MIX_MULTIPLIER: u32 = 0x85eb_ca6b;

    let low = own.min(other) as u32;
    let high = own.max(other) as u32;
    let hash = low.wrapping_mul(PAIR_MULTIPLIER).wrapping_add(high).wrapping_mul(MIX_MULTIPLIER);
    let [x, y, ..] = hash.to_be_bytes();
    // The halves keep the vector from being zero.
    let direction = Vec2::new(f32::from(x as i8) + 0.5, f32::from(y as i8) + 0.5);
    direction.normalize() * if own < other { 1.0 } else { -1.0 }
}

/// A push on an agent by a body of higher rank.
#[derive(Clone, Copy)]
pub(super) struct Push {
    /// The rank that the agent inherits.
    pub(super) rank: Rank,
    /// The agent at the start of the chain of pushes.
    pub(super) source: Entity,
    pub(super) direction: Vec2,
    /// The radius of the body that pushes.
    pub(super) radius: f32,
    /// Whether the agent would not have gone that way by itself.
    pub(super) is_opposed: bool,
}

/// What all of an agent's contacts come to.
pub(super) struct ContactResponse {
    /// The stride that the agent now tries for.
    pub(super) target_stride: Vec2,
    /// The push of the highest rank.
    pub(super) push: Option<Push>,
    /// The latest of the agent's own time of progress and those of the contacts that it waits for.
    pub(super) last_progress_time: f64,
    /// Whether the agent yields to one that is walking.
    pub(super) is_outranked: bool,
    /// Whether the agent overlaps another by enough to move apart.
    pub(super) is_overlapping: bool,
    /// Whether a body that will not move is right in front.
    pub(super) is_at_fixed_body: bool,
    /// Whether one in front waits at a signal.
    pub(super) is_at_queue: bool,
    /// Whether one in front walks the other way.
    pub(super) meets_oncoming: bool,
}

impl ContactResponse {
    /// Adjusts the `preferred` stride to the contacts, and fills `constraints` with the bodies in the way. The agent does not
    /// queue behind its `prey`, nor slow down for it.
    pub(super) fn new(
        crowd: &Crowd,
        index: usize,
        preferred: Vec2,
        prey: Option<Entity>,
        seconds: f32,
        constraints: &mut Constraints,
    ) -> Self {
        let own = &crowd.bodies[index];
        let mut response = Self {
            target_stride: preferred,
            push: None,
            last_progress_time: own.push.last_progress_time,
            is_at_fixed_body: false,
            is_at_queue: false,
            meets_oncoming: false,
            is_outranked: false,
            is_overlapping: false,
        };
        let mut correction = Vec2::ZERO;
        let closing_share = seconds / (seconds + CLOSING_LAG);
        constraints.half_planes.clear();
        for (other_index, other) in crowd.contacts(index) {
            let separation = Separation::between((index, own), (other_index, other));
            let Separation { towards, gap } = separation;
            let smaller_radius = own.radius.min(other.radius);
            let is_prey = prey == Some(other.entity);
            let yields = own.must_yield_to(other);
            let is_following = yields
                && other.role == Role::Walking
                && !is_prey
                && own.push.yields_to.is_none()
                && own.preferred_velocity.dot(other.preferred_velocity) > 0.0;
            let margin = smaller_radius * if is_following { QUEUE_GAP } else { -ALLOWED_OVERLAP };
            let is_out_of_pile = gap > (PILE_DISTANCE - 1.0) * (own.radius + other.radius);
            if other.role == Role::Fixed || is_out_of_pile {
                let distance = (gap - margin).max(0.0) * if is_prey { 1.0 } else { closing_share };
                constraints.half_planes.push(HalfPlane { normal: towards, distance });
            }
            if is_following && margin > 0.0 && gap < DROP_BACK_BELOW * margin {
                correction += towards * (own.max_stride * (gap / margin - DROP_BACK_BELOW));
            }
            if gap < -CORRECTED_OVERLAP * smaller_radius {
                correction += towards * gap;
                response.is_overlapping = true;
            }
            let is_in_front = towards.dot(own.preferred_velocity) > 0.0;
            if is_in_front || (yields && towards.dot(other.push.velocity) < 0.0) {
                response.last_progress_time =
                    response.last_progress_time.max(other.push.last_progress_time);
            }
            if is_in_front {
                response.is_at_fixed_body |=
                    other.is_fixed_for(own) && separation.is_close(own, other);
                response.is_at_queue |= other.is_waiting;
                response.meets_oncoming |= other.role == Role::Walking
                    && own.preferred_velocity.dot(other.preferred_velocity) < 0.0;
            }
            if yields {
                response.is_outranked |= other.role == Role::Walking;
                response.yield_to(other, &separation, preferred, seconds);
            }
        }
        response.target_stride = shortened(response.target_stride + correction, own.max_stride);
        response
    }

    /// Makes room for the stride that a body of higher rank tries for.
    fn yield_to(
        &mut self,
        other: &CrowdBody,
        separation: &Separation,
        preferred: Vec2,
        seconds: f32,
    ) {
        let away = -separation.towards;
        let their_stride = other.push.velocity * seconds;
        let room_needed = their_stride.dot(away) - separation.gap.max(0.0);
        let Some(rank) = other.effective_rank().inherited(other.arrived_at().is_some()) else {
            return;
        };
        let is_pushed = rank.is_walking && room_needed > 0.0;
        if !is_pushed {
            return;
        }
        let direction = their_stride.normalize_or_zero();
        let shortfall = room_needed - self.target_stride.dot(away);
        if shortfall > 0.0 {
            let aside = direction.perp() * if direction.perp_dot(away) >= 0.0 { 1.0 } else { -1.0 };
            let strength = shortfall.min(room_needed);
            self.target_stride += direction * (CARRY_SHARE * strength)
                + away * shortfall
                + aside * (SIDESTEP_SHARE * strength);
        }
        if self.push.is_none_or(|push| rank > push.rank) {
            self.push = Some(Push {
                rank,
                source: other.push.yields_to.unwrap_or(other.entity),
                direction: other.preferred_velocity.normalize_or(direction),
                radius: other.radius,
                is_opposed: preferred.dot(direction) <= 0.0,
            });
        }
    }
}
