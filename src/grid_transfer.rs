//! Notes which grid each agent is on, and has one that comes onto another forget the last.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use crate::map::by_grid::Space;
use crate::map::by_grid::{AssignedGrid, GridSlot};
use crate::map::membership::Membership;
use crate::map::nav_map::{NavMap, OnGrid};
use crate::movement::avoidance::state::AvoidanceState;
use crate::movement::doors::{AtDoor, DoorState};
use crate::movement::steering::portals::AtPortal;
use crate::movement::steering::state::Motion;
use crate::movement::stepping::state::StepState;
use crate::movement::velocity::DesiredVelocity;
use crate::planning::agents_in_walls::WallState;
use crate::planning::fields::ActiveField;
use crate::planning::path::Path;
use crate::planning::requests::active_request::ActiveRequest;
use crate::search::field::distance_field::DistanceField;
use crate::spawn_order::SpawnOrder;
use crate::transforms::Frame;

/// What an agent remembers that holds for one grid only.
#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct PerGridState {
    request: Option<&'static mut ActiveRequest>,
    field: Option<&'static mut ActiveField>,
    wall: Option<&'static mut WallState>,
    door: Option<&'static mut DoorState>,
    motion: Option<&'static mut Motion>,
    avoidance: Option<&'static mut AvoidanceState>,
    step: Option<&'static mut StepState>,
    velocity: Option<&'static mut DesiredVelocity>,
}

type Member<'a> = (Entity, Option<&'a OnGrid>, Option<&'a ChildOf>, Option<&'a mut AssignedGrid>);

type Members<'w, 's> =
    (Query<'w, 's, Member<'static>, With<SpawnOrder>>, Query<'w, 's, (), With<AssignedGrid>>);

pub(crate) fn assign_grids(
    mut members: ParamSet<Members>,
    mut states: Query<PerGridState>,
    mut grids: Query<(&mut GridSlot, &Frame), With<NavMap>>,
    membership: Membership,
    mut commands: Commands,
) {
    if !membership.is_in_use() && members.p1().is_empty() {
        return;
    }
    let mut assign = |entity, parent: Option<&ChildOf>| {
        membership.of_body(entity).map(|owner| {
            let Ok((mut id, frame)) = grids.get_mut(owner) else {
                return AssignedGrid::new(owner, None, Space::Parent);
            };
            id.ticks_idle = 0;
            let space = match parent {
                Some(parent) if parent.parent() != owner => Space::Parent,
                None if !frame.is_world() => Space::World,
                _ => Space::Frame,
            };
            AssignedGrid::new(owner, Some(&id), space)
        })
    };
    // Neighbours in the query are mostly on one grid.
    let mut last = None;
    for (entity, on_grid, parent, old) in &mut members.p0() {
        let links = (on_grid.copied(), parent.map(ChildOf::parent));
        let new = match last {
            Some((known, new)) if known == links => new,
            _ => assign(entity, parent),
        };
        last = Some((links, new));
        match (old, new) {
            (None, None) => continue,
            (Some(mut old), Some(new))
                if (old.owner, old.is_missing()) == (new.owner, new.is_missing()) =>
            {
                *old = new;
                continue;
            }
            (_, Some(new)) => commands.entity(entity).try_insert(new),
            (_, None) => commands.entity(entity).try_remove::<AssignedGrid>(),
        };
        if let Ok(states) = states.get_mut(entity) {
            states.reset();
        }
        commands.entity(entity).try_remove::<(Path, DistanceField, AtDoor, AtPortal)>();
    }
}

impl PerGridStateItem<'_, '_> {
    fn reset(self) {
        fn reset<T: Default>(part: Option<Mut<T>>) {
            if let Some(mut part) = part {
                *part = T::default();
            }
        }
        reset(self.request);
        reset(self.field);
        reset(self.wall);
        reset(self.door);
        reset(self.motion);
        reset(self.avoidance);
        reset(self.step);
        reset(self.velocity);
    }
}
