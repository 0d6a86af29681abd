//! The bodies of one tick, and which of them are near each other.

use bevy::math::FloatOrd;
use bevy::prelude::*;

use super::body::{CrowdBody, Role};
use super::neighbor_list::NeighborList;
use super::spatial_hash::KeepLooking;
use super::state::AvoidanceState;
use super::swerve::swerves;
use super::tuning::{CONTACT_DISTANCE, HEAD_ON_CONTACT_DISTANCE, MAX_PILED, PILE_DISTANCE};

/// Ends a list of [`ContactLink`]s.
const NO_CONTACT: u32 = u32::MAX;

/// What a body's neighbours mean for it in this tick.
#[derive(Debug, Clone, Copy, Default)]
struct NeighborInfo {
    needs_solve: bool,
    touches_parked: bool,
    /// The added velocity that would take the body clear of everyone.
    swerve: Vec2,
    /// The head of the body's list of contacts.
    last_contact: u32,
    /// How many others the body has been found in a pile with.
    piled: u8,
}

/// A link in the list of the bodies that one body could touch in this tick.
#[derive(Debug, Clone, Copy)]
struct ContactLink {
    other: u32,
    previous: u32,
}

/// Every body on one grid. The lists are filled afresh in each tick, and keep their memory.
#[derive(Component, Default)]
pub(crate) struct Crowd {
    pub(super) bodies: Vec<CrowdBody>,
    /// One for each body.
    neighbor_info: Vec<NeighborInfo>,
    /// The indices of the bodies that have arrived at a goal.
    arrived: Vec<u32>,
    contacts: Vec<ContactLink>,
    pub(super) neighbors: NeighborList,
    /// The agents that have a retreat, for the next tick to update.
    pub(super) retreating: Vec<Entity>,
    /// The indices of the agents that oncoming ones have held up for a while.
    pub(super) head_on_jams: Vec<u32>,
    /// The indices of the agents that are about to come within range of their goals.
    pub(super) closing_in: Vec<u32>,
    /// Seconds since the first tick. Sums of `f32` are exact in it, so differences do not depend on when a match began.
    pub(super) now: f64,
    seconds: f32,
    cell_width: f32,
}

impl Crowd {
    /// Makes room for this many bodies, each of which must then be [set](Self::set).
    pub(super) fn begin_tick(&mut self, count: usize, seconds: f32, cell_width: f32) {
        self.now += f64::from(seconds);
        self.seconds = seconds;
        self.cell_width = cell_width;
        self.head_on_jams.clear();
        self.arrived.clear();
        self.closing_in.clear();
        self.contacts.clear();
        self.resize(count);
    }

    fn resize(&mut self, count: usize) {
        self.bodies.resize(count, CrowdBody::absent());
        self.neighbor_info.resize(count, default());
    }

    /// With `needs_solve`, the body is solved even if no other is near.
    #[inline(always)]
    pub(super) fn set(&mut self, index: usize, body: CrowdBody, needs_solve: bool) {
        self.neighbors.check(index, &body);
        if body.arrived_at().is_some() {
            self.arrived.push(index as u32);
        }
        self.bodies[index] = body;
        self.neighbor_info[index] =
            NeighborInfo { needs_solve, last_contact: NO_CONTACT, ..default() };
    }

    /// As [`Self::set`], for one more body.
    pub(super) fn add(&mut self, body: CrowdBody, needs_solve: bool) {
        let index = self.bodies.len();
        self.resize(index + 1);
        self.set(index, body, needs_solve);
    }

    /// Works out every body's contacts, and the swerve that it needs.
    pub(super) fn find_neighbors(&mut self) {
        self.arrived.sort_unstable();
        let Self { bodies, neighbor_info, contacts, neighbors, seconds, cell_width, .. } = self;
        neighbors.for_each_pair(
            bodies,
            *seconds,
            *cell_width,
            #[inline(always)]
            |first, second| -> KeepLooking {
                let a = &bodies[first as usize];
                let b = &bodies[second as usize];
                let distance_squared = a.feet.distance_squared(b.feet);
                let radii = a.radius + b.radius;
                let is_head_on = a.preferred_velocity.dot(b.preferred_velocity) < 0.0;
                let factor = if is_head_on { HEAD_ON_CONTACT_DISTANCE } else { CONTACT_DISTANCE };
                let contact_distance = radii * factor + a.max_stride + b.max_stride;
                let avoid_each_other = a.avoidance.collides_with(&b.avoidance);
                if let Some(swerves) = swerves(a, b)
                    && avoid_each_other
                {
                    for (index, swerve) in [first, second].into_iter().zip(swerves) {
                        let info = &mut neighbor_info[index as usize];
                        info.swerve += swerve;
                        info.needs_solve = true;
                    }
                }
                if distance_squared >= contact_distance * contact_distance {
                    return true;
                }
                let mut add_contact = |index: u32, other: u32, is_other_parked: bool| {
                    let info = &mut neighbor_info[index as usize];
                    let previous = info.last_contact;
                    info.last_contact = contacts.len() as u32;
                    contacts.push(ContactLink { other, previous });
                    info.needs_solve = true;
                    info.touches_parked |= is_other_parked;
                };
                if avoid_each_other {
                    add_contact(first, second, b.is_parked);
                    add_contact(second, first, a.is_parked);
                }
                let pile_distance = radii * PILE_DISTANCE;
                let is_piled = distance_squared <= pile_distance * pile_distance;
                let piled = &mut neighbor_info[first as usize].piled;
                *piled = piled.saturating_add(u8::from(is_piled));
                *piled < MAX_PILED
            },
        );
    }

    /// Whether this entity has this index, can be moved, and cannot simply take its preferred stride.
    #[inline]
    pub(super) fn needs_solve(&self, index: usize, entity: Entity) -> bool {
        self.neighbor_info.get(index).is_some_and(|info| {
            let body = &self.bodies[index];
            info.needs_solve & (body.entity == entity) & (body.role != Role::Fixed)
        })
    }

    /// An agent's index, if it is in this tick's crowd.
    pub(super) fn index_of(&self, entity: Entity, state: &AvoidanceState) -> Option<usize> {
        let index = state.index as usize;
        self.bodies.get(index).is_some_and(|body| body.entity == entity).then_some(index)
    }

    /// The nearest body that an agent touches, of those that lie in a direction.
    pub(in crate::movement) fn body_ahead(
        &self,
        entity: Entity,
        state: &AvoidanceState,
        direction: Vec2,
    ) -> Option<Entity> {
        let index = self.index_of(entity, state)?;
        let feet = self.bodies[index].feet;
        let others = self.contacts(index).map(|(_, other)| other);
        others
            .filter(|other| (other.feet - feet).dot(direction) > 0.0)
            .min_by_key(|other| FloatOrd(other.feet.distance(feet) - other.radius))
            .map(|other| other.entity)
    }

    /// The bodies that have arrived, each with its goal.
    pub(super) fn arrived(&self) -> impl Iterator<Item = (Vec2, &CrowdBody)> {
        let bodies = self.arrived.iter().map(|&index| &self.bodies[index as usize]);
        bodies.filter_map(|body| Some((body.arrived_at()?, body)))
    }

    /// The indices of the bodies that stand fast, and that the one at `index` cannot pass through.
    pub(super) fn standing_fast(&self, index: usize) -> impl Iterator<Item = usize> {
        let own = &self.bodies[index];
        (0..self.bodies.len()).filter(move |&other| {
            self.bodies[other].stands_fast_against(own)
                && self.bodies[other].avoidance.collides_with(&own.avoidance)
        })
    }

    /// The added velocity that would take a body clear of everyone that it is on course to hit.
    pub(super) fn needed_swerve(&self, index: usize) -> Vec2 {
        self.neighbor_info[index].swerve
    }

    pub(super) fn has_contacts(&self, index: usize) -> bool {
        self.neighbor_info[index].last_contact != NO_CONTACT
    }

    pub(super) fn touches_parked(&self, index: usize) -> bool {
        self.neighbor_info[index].touches_parked
    }

    /// The bodies that one body could touch in this tick, each with its index.
    pub(super) fn contacts(&self, index: usize) -> impl Iterator<Item = (usize, &CrowdBody)> {
        let link = |at: u32| self.contacts.get(at as usize);
        let last = link(self.neighbor_info[index].last_contact);
        std::iter::successors(last, move |contact| link(contact.previous))
            .map(|contact| (contact.other as usize, &self.bodies[contact.other as usize]))
    }
}
