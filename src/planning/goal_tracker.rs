//! Notices which entities have moved, of those that requests choose the nearest from.
//!
//! Many agents may list the same thousands of entities. Each entity is looked up once in a tick, and an
//! agent reads only those that have moved.

use std::sync::Arc;

use bevy::ecs::entity::EntityHashMap;
use bevy::platform::collections::HashSet;
use bevy::prelude::*;

use super::positions::{GoalMovement, Positions};
use crate::grid::Grid;
use crate::map::by_grid::GridStates;
use crate::map::snapshot::Snapshot;
use crate::request::place::{Location, NavPlace};

/// Where the tracked entities are, and when each last entered a cell.
#[derive(Component, Default)]
pub(crate) struct GoalTracker {
    /// The sorted lists of entities that requests hold. Equal lists are shared.
    lists: HashSet<Arc<[Entity]>>,
    goals: EntityHashMap<TrackedGoal>,
    /// The entities that have entered a cell in this tick.
    moved: Vec<MovedGoal>,
    tick: u64,
    /// The last tick before this one in which any entity entered a cell.
    earlier_move_tick: u64,
}

struct TrackedGoal {
    location: Location,
    move_tick: u64,
    /// How many lists hold the entity.
    list_count: usize,
}

struct MovedGoal {
    entity: Entity,
    location: Location,
}

/// A request's entities, which are tracked until this is dropped.
#[derive(Debug)]
pub(super) struct TrackedGoals {
    entities: Arc<[Entity]>,
    /// The request's path takes account of the moves up to this tick.
    pub(super) checked_tick: u64,
}

pub(crate) fn track_goals(
    mut states: GridStates<(&'static Snapshot, &'static mut GoalTracker)>,
    positions: Positions,
) {
    for (snapshot, mut tracker) in states.write().into_values() {
        track_on_grid(snapshot, &mut tracker, &positions);
    }
}

fn track_on_grid(snapshot: &Snapshot, tracker: &mut GoalTracker, positions: &Positions) {
    let grid = snapshot.grid();
    tracker.drop_unused_lists();
    if !tracker.moved.is_empty() {
        tracker.earlier_move_tick = tracker.tick;
        tracker.moved.clear();
    }
    tracker.tick = snapshot.tick();
    for (&entity, goal) in &mut tracker.goals {
        let location = positions.location(grid, entity);
        let movement = GoalMovement::between(grid, &[goal.location], std::iter::once(location));
        goal.location = location;
        if movement.has_left_cell && !matches!(location, Location::Gone) {
            goal.move_tick = tracker.tick;
            tracker.moved.push(MovedGoal { entity, location });
        }
    }
}

impl GoalTracker {
    /// Begins to track the entities among `places`.
    pub(super) fn track(
        &mut self,
        places: &[NavPlace],
        grid: &Grid,
        positions: &Positions,
    ) -> TrackedGoals {
        let entity = |place: &NavPlace| match *place {
            NavPlace::Entity(entity) => Some(entity),
            _ => None,
        };
        let mut sorted: Vec<_> = places.iter().filter_map(entity).collect();
        sorted.sort_unstable();
        if let Some(entities) = self.lists.get(&sorted[..]) {
            return TrackedGoals { entities: entities.clone(), checked_tick: self.tick };
        }
        for &entity in &sorted {
            let goal = self.goals.entry(entity).or_insert_with(|| TrackedGoal {
                location: positions.location(grid, entity),
                move_tick: 0,
                list_count: 0,
            });
            goal.list_count += 1;
        }
        let entities = Arc::<[Entity]>::from(sorted);
        self.lists.insert(entities.clone());
        TrackedGoals { entities, checked_tick: self.tick }
    }

    /// Whether any of a request's entities, other than the `chosen` one, has entered a cell that
    /// `matters` since this was last asked.
    pub(super) fn any_moved(
        &self,
        tracked: &mut TrackedGoals,
        chosen: Option<&NavPlace>,
        matters: impl Fn(Location) -> bool,
    ) -> bool {
        let since = tracked.checked_tick;
        tracked.checked_tick = self.tick;
        let entities = &tracked.entities;
        let is_other = |entity: Entity| chosen != Some(&entity.into());
        if since >= self.earlier_move_tick && self.moved.len() <= entities.len() {
            let is_listed = |goal: &MovedGoal| entities.binary_search(&goal.entity).is_ok();
            self.moved
                .iter()
                .any(|goal| matters(goal.location) && is_other(goal.entity) && is_listed(goal))
        } else {
            let others = entities.iter().filter(|&&entity| is_other(entity));
            let mut goals = others.filter_map(|entity| self.goals.get(entity));
            goals.any(|goal| goal.move_tick > since && matters(goal.location))
        }
    }

    fn drop_unused_lists(&mut self) {
        for list in self.lists.extract_if(|list| Arc::strong_count(list) == 1) {
            for entity in list.iter() {
                let Some(goal) = self.goals.get_mut(entity) else { continue };
                goal.list_count -= 1;
                if goal.list_count == 0 {
                    self.goals.remove(entity);
                }
            }
        }
    }
}
