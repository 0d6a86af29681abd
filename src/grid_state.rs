//! All that the plugin remembers about one grid, as the components of one entity.

use bevy::prelude::*;

use crate::map::overlays::Overlays;
use crate::map::snapshot::Snapshot;
use crate::movement::avoidance::arrival::ArrivalClusters;
use crate::movement::avoidance::crowd::Crowd;
use crate::movement::avoidance::gather::OtherBodyPositions;
use crate::movement::avoidance::traffic_signals::Signals;
use crate::movement::groups::march::Groups;
use crate::movement::stepping::decide::StepPlanner;
use crate::movement::sub_ticks::SubTicks;
use crate::planning::agents_in_walls::ExitFinder;
use crate::planning::classes::DeterministicClasses;
use crate::planning::fields::FieldTask;
use crate::planning::goal_tracker::GoalTracker;
use crate::planning::index_upkeep::Indexer;
use crate::planning::match_start::MatchPhase;
use crate::planning::pursuit::Pursuers;
use crate::planning::requests::dispatch::PathWorkers;
use crate::planning::requests::queue::SearchQueue;

/// The state that belongs to the [`NavGrid`](crate::NavGrid). Systems reach its parts through `Single`.
///
/// A resource is a component of an entity of its own, which the plugin spawns once. Being one keeps that entity
/// out of a game's way when it despawns a level. Each part resets itself when the map is replaced.
#[derive(Resource, Default)]
#[require(
    Snapshot,
    Overlays,
    SearchQueue,
    GoalTracker,
    Pursuers,
    Groups,
    PathWorkers,
    FieldTask,
    DeterministicClasses,
    Indexer,
    Crowd,
    OtherBodyPositions,
    ArrivalClusters,
    StepPlanner,
    Signals,
    SubTicks,
    ExitFinder,
    MatchPhase
)]
pub(crate) struct GridState;
