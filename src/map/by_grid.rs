//! Lets one pass over all agents reach the state of each one's grid.
//!
//! Grids are numbered in each tick, in the order in which they were spawned, and an agent holds the number of its own.

use bevy::ecs::query::{IterQueryData, ROQueryItem};
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::nav_map::NavMap;
use crate::spawn_order::SpawnOrder;
use crate::transforms::{Frame, WorldTransforms};

/// The number of a grid that is missing, or has yet to get one.
const NO_NUMBER: usize = usize::MAX;

/// An idle grid sleeps after this many ticks, by when any build of its index has begun.
const SLEEPS_AFTER: u32 = 256;
/// It still has one tick in this many, for the classes that the game's own queries add.
const WAKES_EVERY: u32 = 32;

/// Says whose state an entity holds, its number in this tick, and whether it is awake.
#[derive(Component, Debug, Clone, Copy)]
#[component(clone_behavior = Ignore)]
pub(crate) struct GridSlot {
    owner: Option<Entity>,
    number: usize,
    order: SpawnOrder,
    /// Since the grid last had an agent, an edit or work to do.
    pub(crate) ticks_idle: u32,
}

impl Default for GridSlot {
    fn default() -> Self {
        Self { owner: None, number: NO_NUMBER, order: default(), ticks_idle: 0 }
    }
}

impl GridSlot {
    pub(crate) fn is_awake(&self) -> bool {
        self.ticks_idle < SLEEPS_AFTER || self.ticks_idle.is_multiple_of(WAKES_EVERY)
    }

    /// That of the `NavGrid`.
    pub(crate) fn main() -> Self {
        Self { number: 0, ..default() }
    }
}

/// Marks the entity that holds the state of the `NavGrid`.
#[derive(Component, Default)]
pub(crate) struct MainGrid;

/// On an agent, a body or a field that is not on the `NavGrid`.
#[derive(Component, Debug, Clone, Copy, PartialEq)]
#[component(clone_behavior = Ignore)]
pub(crate) struct AssignedGrid {
    pub(crate) owner: Entity,
    number: usize,
    pub(crate) space: Space,
}

/// What an entity's `Transform` is relative to.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Space {
    /// Its grid's frame.
    Frame,
    /// The world, where that is not its grid's frame.
    World,
    /// Some other parent.
    Parent,
}

impl AssignedGrid {
    /// `slot` is that of the owner, if it is a grid.
    pub(crate) fn new(owner: Entity, slot: Option<&GridSlot>, space: Space) -> Self {
        Self { owner, number: slot.map_or(NO_NUMBER, |slot| slot.number), space }
    }

    pub(crate) fn is_missing(&self) -> bool {
        self.number == NO_NUMBER
    }

    #[inline]
    pub(crate) fn owner(assigned: Option<&Self>) -> Option<Entity> {
        assigned.map(|assigned| assigned.owner)
    }
}

/// Numbers the grids that are entities, and notes where each is.
pub(crate) fn locate_grids(
    mut slots: Query<(Entity, &mut GridSlot), With<NavMap>>,
    mut transforms: ParamSet<(WorldTransforms, Query<&mut Frame>)>,
) {
    let mut slots = Vec::from_iter(&mut slots);
    slots.sort_by_key(|(_, slot)| slot.order);
    for (number, (owner, slot)) in (1..).zip(&mut slots) {
        slot.owner = Some(*owner);
        slot.number = number;
    }
    let hierarchy = transforms.p0();
    let frames = Vec::from_iter(slots.iter().map(|&(owner, _)| (owner, hierarchy.of(owner))));
    let mut known = transforms.p1();
    for (owner, to_world) in frames {
        if let Ok(mut frame) = known.get_mut(owner)
            && frame.to_world != to_world
        {
            *frame = Frame::new(to_world);
        }
    }
}

/// Some of the state of every grid.
#[derive(SystemParam)]
pub(crate) struct GridStates<'w, 's, D: IterQueryData + 'static> {
    states: Query<'w, 's, (&'static GridSlot, D)>,
}

impl<'s, D: IterQueryData> GridStates<'_, 's, D> {
    /// Of the grids that are awake, as those of all agents are.
    pub(crate) fn read(&self) -> ByGrid<ROQueryItem<'_, 's, D>> {
        ByGrid::new(self.states.iter().filter(|(slot, _)| slot.is_awake()))
    }

    /// As [`Self::read`].
    pub(crate) fn write(&mut self) -> ByGrid<D::Item<'_, 's>> {
        ByGrid::new(self.states.iter_mut().filter(|(slot, _)| slot.is_awake()))
    }

    #[cfg(feature = "debug")]
    pub(crate) fn read_all(&self) -> ByGrid<ROQueryItem<'_, 's, D>> {
        ByGrid::new(self.states.iter())
    }

    pub(crate) fn write_all(&mut self) -> ByGrid<D::Item<'_, 's>> {
        ByGrid::new(self.states.iter_mut())
    }
}

/// One value for each grid.
pub(crate) struct ByGrid<T> {
    /// That of the `NavGrid`, whose number is 0.
    main: Option<T>,
    /// Each with its grid's owner, from number 1.
    others: Vec<Option<(Entity, T)>>,
}

impl<T> ByGrid<T> {
    fn new<'a>(states: impl Iterator<Item = (&'a GridSlot, T)>) -> Self {
        let mut main = None;
        let mut others = Vec::with_capacity(states.size_hint().1.unwrap_or(0).saturating_sub(1));
        for (slot, value) in states.filter(|(slot, _)| slot.number != NO_NUMBER) {
            if let Some(owner) = slot.owner {
                others.resize_with(others.len().max(slot.number), || None);
                others[slot.number - 1] = Some((owner, value));
            } else {
                main = Some(value);
            }
        }
        Self { main, others }
    }

    /// The number of an agent's grid. `None` if that is missing.
    #[inline(always)]
    pub(crate) fn number(&self, assigned: Option<&AssignedGrid>) -> Option<usize> {
        self.get(assigned).map(|_| assigned.map_or(0, |assigned| assigned.number))
    }

    #[inline(always)]
    pub(crate) fn get(&self, assigned: Option<&AssignedGrid>) -> Option<&T> {
        let Some(assigned) = assigned else { return self.main.as_ref() };
        let (owner, value) = self.others.get(assigned.number - 1)?.as_ref()?;
        (*owner == assigned.owner).then_some(value)
    }

    #[inline(always)]
    pub(crate) fn get_mut(&mut self, assigned: Option<&AssignedGrid>) -> Option<&mut T> {
        let Some(assigned) = assigned else { return self.main.as_mut() };
        let (owner, value) = self.others.get_mut(assigned.number - 1)?.as_mut()?;
        (*owner == assigned.owner).then_some(value)
    }

    /// `convert` gets each grid's number and value, in order.
    pub(crate) fn map<U>(self, mut convert: impl FnMut(usize, T) -> U) -> ByGrid<U> {
        let main = self.main.map(|value| convert(0, value));
        let others = self
            .others
            .into_iter()
            .zip(1..)
            .map(|(entry, number)| entry.map(|(owner, value)| (owner, convert(number, value))));
        ByGrid { main, others: others.collect() }
    }

    pub(crate) fn values(&mut self) -> impl Iterator<Item = &mut T> {
        self.main.iter_mut().chain(self.others.iter_mut().flatten().map(|(_, value)| value))
    }

    pub(crate) fn into_values(self) -> impl Iterator<Item = T> {
        self.with_owners().map(|(_, value)| value)
    }

    pub(crate) fn with_owners(self) -> impl Iterator<Item = (Option<Entity>, T)> {
        let others = self.others.into_iter().flatten().map(|(owner, value)| (Some(owner), value));
        self.main.map(|value| (None, value)).into_iter().chain(others)
    }
}
