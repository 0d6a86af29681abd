//! What a game writes to send a group somewhere.

use bevy::ecs::entity::EntityHashSet;
use bevy::prelude::*;

use super::formation::Formation;
use super::march::Groups;
use crate::request::path_request::PathRequest;
use crate::request::place::NavPlace;
use crate::spawn_order::SpawnOrder;

/// The most members of a formation. Giving out places takes time with the square of their number.
const MAX_MEMBERS: usize = 1024;

/// A command that sends many agents to a place, along one route and in formation.
///
/// Each member gets a [`PathRequest`] for its own place, and its own `Arrived` or `PathFailed`. It leaves the group
/// when that request ends, is replaced or is removed. Over 1,024 members get a warning, and go each by itself.
///
/// ```
/// use bevy::prelude::*;
/// use bevy_navgrid::prelude::*;
///
/// fn on_click(commands: &mut Commands, selected: &[Entity], click: Vec2) {
///     commands.queue(GroupOrder::new(selected.iter().copied(), click).at_slowest_pace());
/// }
/// ```
#[derive(Debug, Clone)]
#[must_use = "an order does nothing until it is queued"]
pub struct GroupOrder {
    pub(super) members: Vec<Entity>,
    pub(super) goal: NavPlace,
    pub(super) formation: Formation,
    pub(super) keeps_pace: bool,
}

impl GroupOrder {
    /// Sends these agents to stand in a block, whose middle is on the goal or as near to it as they can get. An entity
    /// counts as the place where it is now. If there can be no formation, each member asks for the goal itself.
    pub fn new(members: impl IntoIterator<Item = Entity>, goal: impl Into<NavPlace>) -> Self {
        let members = members.into_iter().collect();
        Self { members, goal: goal.into(), formation: Formation::Block, keeps_pace: false }
    }

    /// Sets how the members are arranged, on the way and at the goal.
    pub fn in_formation(self, formation: Formation) -> Self {
        Self { formation, ..self }
    }

    /// Keeps all to the pace of the slowest, so that they stay in formation and arrive together. By default each goes at
    /// its own speed.
    pub fn at_slowest_pace(self) -> Self {
        Self { keeps_pace: true, ..self }
    }

    /// What a member asks for until it has a place.
    pub(super) fn first_request(&self) -> PathRequest {
        PathRequest::to(self.goal).allow_partial()
    }
}

/// The orders whose members have yet to be divided by grid.
#[derive(Component, Default)]
pub(crate) struct GroupOrders(pub(super) Vec<GroupOrder>);

impl Command for GroupOrder {
    type Out = ();

    fn apply(mut self, world: &mut World) {
        let mut members = EntityHashSet::new();
        self.members.retain(|&member| world.get_entity(member).is_ok() && members.insert(member));
        let request = self.first_request();
        for &member in &self.members {
            // An observer may have despawned it since.
            if let Ok(mut member) = world.get_entity_mut(member) {
                member.insert(request.clone());
            }
        }
        self.members.sort_by_cached_key(|&member| world.get::<SpawnOrder>(member).copied());
        world
            .query::<&mut Groups>()
            .iter_mut(world)
            .for_each(|mut groups| groups.dismiss(&members));
        let Ok(mut orders) = world.query::<&mut GroupOrders>().single_mut(world) else { return };
        for order in &mut orders.0 {
            order.members.retain(|member| !members.contains(member));
        }
        if self.members.len() > MAX_MEMBERS {
            warn!(
                "{} agents go without a formation, which holds at most {MAX_MEMBERS}",
                self.members.len()
            );
        } else {
            orders.0.push(self);
        }
    }
}
