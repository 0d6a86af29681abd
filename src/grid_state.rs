//! All that the plugin remembers about one grid, as the components of one entity.

use crate::compat::OnRemove;
use crate::map::by_grid::{GridSlot, MainGrid};
use crate::map::nav_map::NavMap;
use crate::map::overlays::Overlays;
use crate::map::snapshot::Snapshot;
use crate::map::sources::portals::SeenPortals;
use crate::movement::avoidance::arrival::ArrivalClusters;
use crate::movement::avoidance::crowd::Crowd;
use crate::movement::avoidance::gather::OtherBodyPositions;
use crate::movement::avoidance::traffic_signals::Signals;
use crate::movement::groups::march::Groups;
use crate::movement::groups::order::GroupOrders;
use crate::movement::stepping::decide::StepPlanner;
use crate::movement::sub_ticks::SubTicks;
use crate::planning::agents_in_walls::ExitFinder;
use crate::planning::classes::DeterministicClasses;
use crate::planning::classes::IndexMemory;
use crate::planning::fields::FieldTask;
use crate::planning::goal_tracker::GoalTracker;
use crate::planning::index_upkeep::Indexer;
use crate::planning::match_start::MatchPhase;
use crate::planning::pursuit::Pursuers;
use crate::planning::requests::dispatch::PathWorkers;
use crate::planning::requests::queue::SearchQueue;
use crate::transforms::Frame;
use bevy::prelude::*;

/// Comes and goes with a [`NavMap`]. Each part resets itself when the map is replaced.
#[derive(Component, Default)]
#[require(
    GridSlot,
    Frame,
    Snapshot,
    Overlays,
    SeenPortals,
    SearchQueue,
    GoalTracker,
    Pursuers,
    Groups,
    PathWorkers,
    FieldTask,
    DeterministicClasses,
    IndexMemory,
    Indexer,
    Crowd,
    OtherBodyPositions,
    ArrivalClusters,
    StepPlanner,
    Signals,
    ExitFinder,
    MatchPhase
)]
pub(crate) struct GridState;

/// Holds the state of the [`NavGrid`](crate::NavGrid), and what all grids share.
///
/// A resource is a component of an entity of its own, which the plugin spawns once. Being one keeps that entity
/// out of a game's way when it despawns a level.
#[derive(Resource, Default)]
#[require(GridSlot = GridSlot::main(), GridState, MainGrid, SubTicks, GroupOrders)]
pub(crate) struct MainGridState;

pub(crate) fn drop_grid_state(removed: OnRemove<NavMap>, mut commands: Commands) {
    commands.entity(removed.entity).queue_silenced(|mut owner: EntityWorldMut| {
        // Another observer may have inserted the next map already.
        if !owner.contains::<NavMap>() {
            owner.remove_with_requires::<GridState>();
        }
    });
}
