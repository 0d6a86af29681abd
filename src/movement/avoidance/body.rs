//! One body of the crowd: a steered agent, or something that the game moves.

use bevy::prelude::*;

use super::components::Avoidance;
use super::rank::{PushState, Rank};
use super::tuning::SAME_WAY_COSINE;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// Avoidance cannot move the body.
    Fixed,
    Idle,
    Walking,
}

/// A body's goal, as others with the same goal see it.
#[derive(Debug, Clone, Copy)]
pub(super) enum GoalState {
    None,
    HeadingFor(Vec2),
    ArrivedAt(Vec2),
}

#[derive(Debug, Clone, Copy)]
// The tests on pairs read only the fields up to `is_parked`, which are one cache line.
#[repr(C, align(64))]
pub(super) struct CrowdBody {
    /// Moves on by the body's stride as soon as that is solved.
    pub(super) feet: Vec2,
    /// The velocity that the body would have alone.
    pub(super) preferred_velocity: Vec2,
    pub(super) radius: f32,
    /// The farthest that the body can go in this tick.
    pub(super) max_stride: f32,
    /// The distance to the next waypoint if the body must touch that, or else infinity. Zero without a path.
    pub(super) distance_to_required_point: f32,
    pub(super) avoidance: Avoidance,
    pub(super) floor: i32,
    pub(super) role: Role,
    /// Whether the body is fixed or has no path, and so cannot be expected to leave.
    pub(super) is_parked: bool,
    /// Whether the body waits at a signal.
    pub(super) is_waiting: bool,
    pub(super) rank: Rank,
    pub(super) entity: Entity,
    pub(super) push: PushState,
    pub(super) goal: GoalState,
}

impl CrowdBody {
    /// Holds the place of an agent that is nowhere. No distance to it is less than any other.
    pub(super) fn absent() -> Self {
        Self {
            feet: Vec2::NAN,
            preferred_velocity: Vec2::ZERO,
            radius: 0.0,
            max_stride: 0.0,
            distance_to_required_point: 0.0,
            role: Role::Fixed,
            is_parked: true,
            is_waiting: false,
            rank: default(),
            entity: Entity::PLACEHOLDER,
            push: default(),
            goal: GoalState::None,
            floor: 0,
            avoidance: default(),
        }
    }

    /// Whether this body yields to another. Of two that go the same way, the one behind does: pushing from
    /// the back of a queue would only pack it solid.
    #[inline]
    pub(super) fn must_yield_to(&self, other: &Self) -> bool {
        let is_firm = self.avoidance.is_firm_against(&other.avoidance);
        if is_firm | other.avoidance.is_firm_against(&self.avoidance) {
            return !is_firm;
        }
        let ours = self.preferred_velocity;
        let theirs = other.preferred_velocity;
        let is_queue = self.goes_own_way()
            && other.goes_own_way()
            && self.rank.priority == other.rank.priority
            && ours.dot(theirs)
                > SAME_WAY_COSINE * (ours.length_squared() * theirs.length_squared()).sqrt();
        let their_lead = (other.feet - self.feet).dot(ours + theirs);
        if is_queue && their_lead != 0.0 {
            their_lead > 0.0
        } else {
            // Between two that have inherited the same rank, their own ranks decide.
            (other.effective_rank(), other.rank) > (self.effective_rank(), self.rank)
        }
    }

    /// Whether `other` cannot move this body, nor count on it to leave.
    #[inline]
    pub(super) fn is_fixed_for(&self, other: &Self) -> bool {
        self.role == Role::Fixed
            || (self.role == Role::Idle && self.avoidance.is_firm_against(&other.avoidance))
    }

    pub(super) fn stands_fast_against(&self, other: &Self) -> bool {
        self.is_fixed_for(other) && self.preferred_velocity == Vec2::ZERO
    }

    #[inline]
    fn goes_own_way(&self) -> bool {
        self.role == Role::Walking && self.push.yields_to.is_none() && !self.rank.is_cornered
    }

    /// The body's own rank, or a higher one that it has inherited.
    #[inline]
    pub(super) fn effective_rank(&self) -> Rank {
        self.push.inherited_rank.map_or(self.rank, |rank| rank.max(self.rank))
    }

    #[inline]
    pub(super) fn heading_for(&self) -> Option<Vec2> {
        if let GoalState::HeadingFor(goal) = self.goal { Some(goal) } else { None }
    }

    #[inline]
    pub(super) fn arrived_at(&self) -> Option<Vec2> {
        if let GoalState::ArrivedAt(goal) = self.goal { Some(goal) } else { None }
    }
}
