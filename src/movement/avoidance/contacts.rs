//! What those that touch an agent ask of it.

use bevy::prelude::*;

use super::constraints::{Limit, Limits, shortened};
use super::crowd::{Crowd, Member, PILED, Role};
use super::state::Rank;

/// Bodies may overlap by this share of the smaller radius, since perfectly hard ones lock solid.
const GIVE: f32 = 0.02;
/// Beyond this share they move apart.
const CRUSHED: f32 = 0.04;
/// Bodies touch if the gap is under this share of their radii.
const TOUCHING: f32 = 0.08;
/// One that is pushed steps aside at this share of the speed of the push.
const SIDESTEP: f32 = 0.7;
/// And goes along with it at this share, which slides it along a wall that it is pressed to.
const CARRY: f32 = 0.3;
/// One who follows another keeps this share of the smaller radius behind. That leaves a queue loose
/// enough for those who come the other way to get through it.
const QUEUE_GAP: f32 = 0.9;

/// Seconds in which a body closes the last of a gap. Stopping dead against another would be a jolt.
const CUSHION: f32 = 0.017;

/// How another body lies to an agent.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    /// A unit vector.
    pub(super) towards: Vec2,
    /// Negative if they overlap.
    pub(super) gap: f32,
}

impl Touch {
    pub(super) fn between(
        (index, own): (usize, &Member),
        (other_index, other): (usize, &Member),
    ) -> Self {
        let offset = other.feet - own.feet;
        let distance = offset.length();
        let towards = if distance > 0.0 { offset / distance } else { parting(index, other_index) };
        Self { towards, gap: distance - own.radius - other.radius }
    }

    pub(super) fn is_close(&self, own: &Member, other: &Member) -> bool {
        self.gap < TOUCHING * (own.radius + other.radius) + own.longest_stride
    }
}

/// A direction for two bodies on one spot: the opposite for each, and scattered over many pairs.
fn parting(own: usize, other: usize) -> Vec2 {
    let pair =
        (own.min(other) as u32).wrapping_mul(0x9e37_79b9).wrapping_add(own.max(other) as u32);
    let mixed = pair.wrapping_mul(0x85eb_ca6b);
    let direction =
        Vec2::new(f32::from((mixed >> 24) as i8) + 0.5, f32::from((mixed >> 16) as i8) + 0.5);
    direction.normalize() * if own < other { 1.0 } else { -1.0 }
}

/// The strongest of those who want an agent out of their way.
#[derive(Clone, Copy)]
pub(super) struct Push {
    pub(super) rank: Rank,
    /// The agent on whose account it comes.
    pub(super) winner: Entity,
    pub(super) direction: Vec2,
    pub(super) radius: f32,
    /// Whether the agent would not have gone that way by itself.
    pub(super) is_unwelcome: bool,
}

pub(super) struct ContactResponse {
    /// The stride that the agent now wants.
    pub(super) wish: Vec2,
    pub(super) push: Option<Push>,
    pub(super) hope: f64,
    pub(super) is_outranked: bool,
    /// It overlaps another.
    pub(super) is_crushed: bool,
    /// A body that will not move is right in front.
    pub(super) is_barred: bool,
}

impl ContactResponse {
    /// Bends `own_wish` to those who push, and fills `limits` with the bodies in the way.
    pub(super) fn on(
        crowd: &Crowd,
        index: usize,
        own_wish: Vec2,
        seconds: f32,
        limits: &mut Limits,
    ) -> Self {
        let own = &crowd.members[index];
        let mut pressure = Self {
            wish: own_wish,
            push: None,
            hope: own.bearing.hope,
            is_barred: false,
            is_outranked: false,
            is_crushed: false,
        };
        let (mut apart, cushion) = (Vec2::ZERO, seconds / (seconds + CUSHION));
        limits.0.clear();
        for (other_index, other) in crowd.contacts(index) {
            let touch = Touch::between((index, own), (other_index, other));
            let (Touch { towards, gap }, smaller) = (touch, own.radius.min(other.radius));
            let is_outranked = own.defers_to(other);
            let keeps_back = is_outranked
                && other.role == Role::Walking
                && own.bearing.winner.is_none()
                && own.velocity.dot(other.velocity) > 0.0;
            let margin = smaller * if keeps_back { QUEUE_GAP } else { -GIVE };
            if other.role == Role::Fixed || gap > (PILED - 1.0) * (own.radius + other.radius) {
                limits.0.push(Limit { towards, distance: (gap - margin).max(0.0) * cushion });
            }
            if keeps_back && margin > 0.0 && gap < QUEUE_GAP * margin {
                apart += towards * (own.longest_stride * (gap / margin - QUEUE_GAP));
            }
            if gap < -CRUSHED * smaller {
                (apart, pressure.is_crushed) = (apart + towards * gap, true);
            }
            pressure.hope = pressure.hope.max(other.bearing.hope);
            pressure.is_barred |= other.role == Role::Fixed
                && touch.is_close(own, other)
                && towards.dot(own.velocity) > 0.0;
            if is_outranked {
                pressure.is_outranked |= other.role == Role::Walking;
                pressure.give_way(other, &touch, own_wish, seconds);
            }
        }
        pressure.wish = shortened(pressure.wish + apart, own.longest_stride);
        pressure
    }

    fn give_way(&mut self, other: &Member, touch: &Touch, own_wish: Vec2, seconds: f32) {
        let (away, coming) = (-touch.towards, other.bearing.pressing * seconds);
        let needed = coming.dot(away) - touch.gap.max(0.0);
        let Some(rank) = other
            .standing()
            .0
            .lent(other.settled_at().is_some())
            .filter(|rank| rank.is_walking && needed > 0.0)
        else {
            return;
        };
        let (direction, lacking) = (coming.normalize_or_zero(), needed - self.wish.dot(away));
        if lacking > 0.0 {
            let aside = direction.perp() * if direction.perp_dot(away) >= 0.0 { 1.0 } else { -1.0 };
            self.wish += direction * (CARRY * lacking.min(needed))
                + away * lacking
                + aside * (SIDESTEP * lacking.min(needed));
        }
        if self.push.is_none_or(|push| rank > push.rank) {
            let winner = other.bearing.winner.unwrap_or(other.entity);
            let is_unwelcome = own_wish.dot(direction) <= 0.0;
            let direction = other.velocity.normalize_or(direction);
            self.push = Some(Push { rank, winner, direction, radius: other.radius, is_unwelcome });
        }
    }
}
