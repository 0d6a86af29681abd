//! The bodies of one tick, and how each pair of them that is near gets on.

use bevy::prelude::*;

use super::components::Avoidance;
use super::spatial_hash::{Disc, GoOn, SpatialHash};
use super::state::{PushState, Rank, SpareRetreats};

/// Two bodies aim to pass this many times the sum of their radii apart.
const BERTH: f32 = 1.1;
/// A meeting that is further off than this many seconds is not yet avoided.
const HORIZON: f32 = 1.5;
/// A swerve is spread over at least this many seconds.
const QUICKEST_SWERVE: f32 = 0.15;
/// Two on like courses that would miss by less than this share of their radii both keep right.
const KEEP_RIGHT: f32 = 0.15;
/// Bodies that are nearer than this share of their radii are in a pile, not in contact.
pub(super) const PILED: f32 = 0.8;
/// A body in a pile looks at no more than this many others there, which bounds the work.
const MAX_PILED: u8 = 8;

const NO_CONTACT: u32 = u32::MAX;
/// Two go the same way if the cosine of the angle between them is over this.
const SAME_WAY: f32 = 0.5;
/// Bodies that are nearer than this many times the sum of their radii can press on each other.
const CONTACT: f32 = 1.5;
/// The same for two who walk against each other, and so keep no gap as those in a queue do.
const PASSING_CONTACT: f32 = 1.15;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// Nobody here can move it.
    Fixed,
    Idle,
    Walking,
}

/// The goal that a member counts for, when others look for theirs.
#[derive(Debug, Clone, Copy)]
pub(super) enum GoalState {
    None,
    /// The end of its path.
    BoundFor(Vec2),
    SettledAt(Vec2),
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Member {
    /// It is updated when the member has taken its stride.
    pub(super) feet: Vec2,
    /// The one that it would have alone.
    pub(super) velocity: Vec2,
    pub(super) radius: f32,
    /// The farthest that it can go in this tick.
    pub(super) longest_stride: f32,
    /// The distance to where it stops, or infinity.
    pub(super) room: f32,
    pub(super) role: Role,
    /// It will not leave by itself.
    pub(super) is_parked: bool,
    pub(super) rank: Rank,
    pub(super) entity: Entity,
    pub(super) bearing: PushState,
    pub(super) errand: GoalState,
    pub(super) floor: i32,
}

impl Member {
    /// Whether it gives way to another. Of two who go the same way, the one behind does: pushing from
    /// the back of a queue would only pack it solid.
    pub(super) fn defers_to(&self, other: &Self) -> bool {
        let goes_own_way = |member: &Self| {
            member.role == Role::Walking
                && member.bearing.winner.is_none()
                && !member.rank.is_cornered
        };
        let agreement = self.velocity.dot(other.velocity);
        let is_queue = goes_own_way(self)
            && goes_own_way(other)
            && self.rank.priority == other.rank.priority
            && agreement
                > SAME_WAY
                    * (self.velocity.length_squared() * other.velocity.length_squared()).sqrt();
        let lead = (other.feet - self.feet).dot(self.velocity + other.velocity);
        if is_queue && lead != 0.0 { lead > 0.0 } else { other.standing() > self.standing() }
    }

    /// Its own rank, or a higher one that it has borrowed. Its own breaks a tie.
    pub(super) fn standing(&self) -> (Rank, Rank) {
        (self.bearing.borrowed.map_or(self.rank, |rank| rank.max(self.rank)), self.rank)
    }

    pub(super) fn bound_for(&self) -> Option<Vec2> {
        if let GoalState::BoundFor(goal) = self.errand { Some(goal) } else { None }
    }

    pub(super) fn settled_at(&self) -> Option<Vec2> {
        if let GoalState::SettledAt(goal) = self.errand { Some(goal) } else { None }
    }

    /// All that it minds. A disc round the way ahead finds half as many pairs as one round the body.
    #[inline]
    fn disc(&self, sight: f32) -> Disc {
        let lead = 0.5 * (sight - self.longest_stride).max(0.0);
        Disc {
            centre: self.feet + self.velocity.normalize_or_zero() * lead,
            radius: self.radius * CONTACT + self.longest_stride + lead,
            floor: self.floor,
        }
    }
}

/// What a pair needs of each member. Pairs come in no order, so this is kept small enough to stay cached.
#[derive(Debug, Clone, Copy)]
struct Mover {
    feet: Vec2,
    velocity: Vec2,
    radius: f32,
    longest_stride: f32,
    /// Zero unless it is walking.
    room: f32,
    manners: Avoidance,
    is_parked: bool,
}

/// What a member has met in this tick.
#[derive(Debug, Clone, Copy)]
pub(super) struct NeighborInfo {
    needs_attention: bool,
    touches_parked: bool,
    /// The velocity that would take it clear of everyone.
    pub(super) swerve: Vec2,
    last_contact: u32,
    piled: u8,
}

/// A link in the list of those that one member could touch in this tick.
#[derive(Debug, Clone, Copy)]
struct ContactLink {
    other: u32,
    previous: u32,
}

/// All of its lists keep their memory from tick to tick.
#[derive(Component, Default)]
pub(crate) struct Crowd {
    pub(super) members: Vec<Member>,
    /// One for each member.
    pub(super) encounters: Vec<NeighborInfo>,
    /// The numbers of those that have settled for a goal.
    settled: Vec<u32>,
    movers: Vec<Mover>,
    contacts: Vec<ContactLink>,
    neighbors: SpatialHash,
    /// The agents that are backing out, or looking for somewhere to back out to.
    pub(super) retreating: Vec<Entity>,
    pub(super) spare_retreats: SpareRetreats,
    /// Seconds since the first tick.
    pub(super) now: f64,
}

impl Crowd {
    pub(super) fn clear(&mut self) {
        self.members.clear();
        self.encounters.clear();
        self.settled.clear();
        self.neighbors.discs.clear();
        self.movers.clear();
        self.contacts.clear();
    }

    /// `sight` is how far ahead of its body it minds others.
    #[inline(always)]
    pub(super) fn add(
        &mut self,
        member: Member,
        manners: Avoidance,
        sight: f32,
        needs_attention: bool,
    ) {
        let Member { feet, velocity, radius, longest_stride, is_parked, .. } = member;
        let room = if member.role == Role::Walking { member.room } else { 0.0 };
        self.movers.push(Mover {
            feet,
            velocity,
            radius,
            longest_stride,
            room,
            manners,
            is_parked,
        });
        self.neighbors.discs.push(member.disc(sight));
        if member.settled_at().is_some() {
            self.settled.push(self.members.len() as u32);
        }
        self.members.push(member);
        self.encounters.push(NeighborInfo {
            needs_attention,
            touches_parked: false,
            swerve: Vec2::ZERO,
            last_contact: NO_CONTACT,
            piled: 0,
        });
    }

    /// Works out every member's encounters.
    pub(super) fn meet(&mut self) {
        let Self { movers, encounters, contacts, neighbors, .. } = self;
        neighbors.for_each_pair(|first, second| -> GoOn {
            let (a, b) = (&movers[first as usize], &movers[second as usize]);
            let (squared, radii) = (a.feet.distance_squared(b.feet), a.radius + b.radius);
            let contact = if a.velocity.dot(b.velocity) < 0.0 { PASSING_CONTACT } else { CONTACT };
            let touching = radii * contact + a.longest_stride + b.longest_stride;
            let minds = a.manners.minds(&b.manners);
            if let Some(swerves) = swerves(a, b).filter(|_| minds) {
                for (index, swerve) in [first, second].into_iter().zip(swerves) {
                    let met = &mut encounters[index as usize];
                    (met.swerve, met.needs_attention) = (met.swerve + swerve, true);
                }
            }
            if squared >= touching * touching {
                return true;
            }
            let mut touch = |index: u32, other: u32, is_parked: bool| {
                let met = &mut encounters[index as usize];
                let previous = std::mem::replace(&mut met.last_contact, contacts.len() as u32);
                contacts.push(ContactLink { other, previous });
                (met.needs_attention, met.touches_parked) = (true, met.touches_parked | is_parked);
            };
            if minds {
                touch(first, second, b.is_parked);
                touch(second, first, a.is_parked);
            }
            let piled = &mut encounters[first as usize].piled;
            *piled = piled.saturating_add(u8::from(squared <= (radii * PILED) * (radii * PILED)));
            *piled < MAX_PILED
        });
    }

    /// Whether this entity has this number, can be moved, and cannot simply go its own way.
    #[inline]
    pub(super) fn needs_attention(&self, index: usize, entity: Entity) -> bool {
        self.encounters.get(index).is_some_and(|met| met.needs_attention)
            && self.members[index].entity == entity
            && self.members[index].role != Role::Fixed
    }

    /// Those that have settled, each with its goal.
    pub(super) fn settled(&self) -> impl Iterator<Item = (Vec2, &Member)> {
        let members = self.settled.iter().map(|&index| &self.members[index as usize]);
        members.filter_map(|member| Some((member.settled_at()?, member)))
    }

    pub(super) fn has_contacts(&self, index: usize) -> bool {
        self.encounters[index].last_contact != NO_CONTACT
    }

    pub(super) fn touches_parked(&self, index: usize) -> bool {
        self.encounters[index].touches_parked
    }

    /// Those that a member could touch in this tick, each with its number.
    pub(super) fn contacts(&self, index: usize) -> impl Iterator<Item = (usize, &Member)> + Clone {
        let link = |at: u32| self.contacts.get(at as usize);
        std::iter::successors(link(self.encounters[index].last_contact), move |contact| {
            link(contact.previous)
        })
        .map(|contact| (contact.other as usize, &self.members[contact.other as usize]))
    }
}

/// The velocities that would take two bodies clear of each other, if they are on course to meet.
///
/// They follow from where each wants to go, not from how it has swerved so far. So nothing feeds back,
/// and nobody dithers.
#[inline]
fn swerves(a: &Mover, b: &Mover) -> Option<[Vec2; 2]> {
    let (offset, closing, radii) = (b.feet - a.feet, a.velocity - b.velocity, a.radius + b.radius);
    let (approach, squared, miss) =
        (offset.dot(closing), closing.length_squared(), closing.perp_dot(offset));
    let is_meeting = (approach > 0.0)
        & (approach < HORIZON * squared)
        & (miss * miss < (radii * BERTH) * (radii * BERTH) * squared);
    if !is_meeting {
        return None;
    }
    let (speed, seconds) = (squared.sqrt(), approach / squared);
    let to_left = miss / speed;
    // Keeping right at any cost when head-on is what makes lanes in a doorway.
    let bias = if a.velocity.dot(b.velocity) < 0.0 { 1.0 } else { KEEP_RIGHT };
    let side = if to_left > -bias * radii { -1.0 } else { 1.0 };
    let apart = closing.perp()
        * (side * (radii * BERTH + side * to_left) / (speed * seconds.max(QUICKEST_SWERVE)));
    // One that stops before the meeting would only be led in circles round its goal.
    let will_swerve = |mover: &Mover| mover.velocity.length() * seconds + radii < mover.room;
    let share = match (will_swerve(a), will_swerve(b)) {
        (false, false) => return None,
        (true, true) => 0.5 - 0.5 * f32::from(a.manners.priority.cmp(&b.manners.priority) as i8),
        (is_up_to_a, _) => f32::from(is_up_to_a),
    };
    Some([apart * share, apart * (share - 1.0)])
}
