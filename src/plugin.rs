//! The plugin, and the order in which its systems run.

use std::time::Duration;

use bevy::ecs::archetype::Archetype;
use bevy::ecs::schedule::{InternedScheduleLabel, ScheduleLabel, SingleThreadedExecutor};
use bevy::prelude::*;

use crate::compat::OnAdd;
use crate::grid::Grid;
use crate::grid::coordinates::diagonals::Diagonals;
use crate::grid::coordinates::placement::NavPlane;
use crate::grid_state::{GridState, MainGridState, drop_grid_state};
use crate::grid_transfer::assign_grids;
use crate::map::by_grid::locate_grids;
use crate::map::nav_map::NavMap;
use crate::map::overlays::{prepare_overlays, write_overlays};
use crate::map::snapshot::{announce_changes, take_snapshot};
use crate::map::sources::cost_layers::follow_layers;
use crate::map::sources::fences::follow_fences;
use crate::map::sources::obstacles::follow_obstacles;
use crate::map::sources::portals::follow_portals;
use crate::map::{NavGrid, NavGridChanged, restore_grid};
use crate::movement::advance::advance_paths;
use crate::movement::avoidance::components::Avoidance;
use crate::movement::avoidance::components::leave_crowd;
use crate::movement::avoidance::door_queue::queue_at_doors;
use crate::movement::avoidance::gather::{gather_agents, gather_other_bodies};
use crate::movement::avoidance::surround::claim_places;
use crate::movement::avoidance::system::avoid;
use crate::movement::avoidance::traffic_signals::update_signals;
use crate::movement::avoidance::yielding::update_retreats;
use crate::movement::doors::{admit_agents, announce_doors};
use crate::movement::facing::{turn_agents, update_headings};
use crate::movement::global_transforms::update_global_transforms;
use crate::movement::groups::march::lead_groups;
use crate::movement::status::update_statuses;
use crate::movement::steering::apply::{move_agents, stop_steering};
use crate::movement::steering::components::{Steering, set_smoothing};
use crate::movement::steering::system::steer;
use crate::movement::stepping::apply::{interpolate_steps, move_stepping_agents, stop_stepping};
use crate::movement::stepping::components::{CellEntered, Stepping};
use crate::movement::stepping::decide::decide_steps;
use crate::movement::stepping::reservations::Reservations;
use crate::movement::sub_ticks::{CrowdSubTick, SteppingSubTick, divide_tick, run_later_parts};
use crate::movement::unsteered::track_unsteered;
use crate::planning::agents_in_walls::detect_agents_in_walls;
use crate::planning::budget_shares::start_tasks;
use crate::planning::classes::prune_classes;
use crate::planning::events::{Arrived, CheckpointReached, FieldFailed, PathFailed, Trapped};
use crate::planning::fields::{ActiveField, refresh_fields, withdraw_field};
use crate::planning::goal_tracker::track_goals;
use crate::planning::idle_grids::count_idle_ticks;
use crate::planning::index_upkeep::maintain_index;
use crate::planning::match_start::begin_match;
use crate::planning::path::world_points::place_paths;
use crate::planning::pursuit::pursue;
use crate::planning::requests::active_request::ActiveRequest;
use crate::planning::requests::collect::collect_paths;
use crate::planning::requests::ending::withdraw_request;
use crate::planning::requests::intake::queue_searches;
use crate::planning::stats::{NavStats, measure, register_diagnostics};
use crate::request::field_request::FieldRequest;
use crate::request::path_request::PathRequest;
use crate::saving::register_saved_types;
use crate::settings::NavSettings;

/// The plugin's stages, chained in this order in one schedule.
///
/// An edit made before `Map` counts in the same tick.
#[derive(SystemSet, Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NavSystems {
    /// Brings the [`NavGrid`] up to date, and sends [`NavGridChanged`].
    Map,
    /// Checks paths against edits, takes in finished searches and starts new ones.
    Plan,
    /// Writes each agent's `DesiredVelocity`.
    Steer,
    /// Moves agents, and records their progress along their paths. Every [`Arrived`] of the tick has been sent by its end.
    Move,
}

/// Builds the [`NavGrid`], answers each [`PathRequest`], and steers agents.
///
/// It needs only `MinimalPlugins`. A [`NavGrid`] or [`NavSettings`] that was inserted before it is kept, apart from
/// the settings that its own methods have changed.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_navgrid::prelude::*;
/// App::new()
///     .add_plugins((MinimalPlugins, NavGridPlugin::default().with_diagonals(Diagonals::Never)))
///     .update();
/// ```
#[derive(Debug, Clone)]
pub struct NavGridPlugin {
    schedule: InternedScheduleLabel,
    diagonals: Diagonals,
    plane: NavPlane,
    settings: NavSettings,
    has_own_budget: bool,
}

impl Default for NavGridPlugin {
    fn default() -> Self {
        Self {
            schedule: Update.intern(),
            diagonals: default(),
            plane: default(),
            settings: default(),
            has_own_budget: false,
        }
    }
}

impl NavGridPlugin {
    /// Runs in another schedule than `Update`, such as `FixedUpdate` for physics.
    #[must_use]
    pub fn in_schedule(mut self, schedule: impl ScheduleLabel) -> Self {
        self.schedule = schedule.intern();
        self
    }

    /// Sets the diagonal rule for tilemaps. A [`Grid`] that the game builds has its own.
    #[must_use]
    pub fn with_diagonals(mut self, diagonals: Diagonals) -> Self {
        self.diagonals = diagonals;
        self
    }

    /// Sets the plane on which tilemaps lie. A [`Grid`] that the game builds has its own.
    #[must_use]
    pub fn with_plane(mut self, plane: NavPlane) -> Self {
        self.plane = plane;
        self
    }

    /// Turns on [`NavSettings::close_empty_cells`].
    #[must_use]
    pub fn close_empty_cells(mut self) -> Self {
        self.settings.close_empty_cells = true;
        self
    }

    /// Sets [`NavSettings::search_budget`].
    #[must_use]
    pub fn with_search_budget(mut self, budget: Duration) -> Self {
        self.settings.search_budget = budget;
        self.has_own_budget = true;
        self
    }

    /// Sets [`NavSettings::index_memory`].
    #[must_use]
    pub fn with_index_memory(mut self, bytes: usize) -> Self {
        self.settings.index_memory = bytes;
        self
    }

    /// Sets [`NavSettings::stuck_time`].
    #[must_use]
    pub fn with_stuck_time(mut self, time: Duration) -> Self {
        self.settings.stuck_time = time;
        self
    }

    /// Turns on [`NavSettings::deterministic`], and runs in `FixedUpdate` so that the frame rate has no
    /// say either. A later [`Self::in_schedule`] chooses another schedule. The budget defaults to
    /// 8 ms, with or without threads.
    #[must_use]
    pub fn deterministic(mut self) -> Self {
        self.settings.deterministic = true;
        // The default budget depends on whether the build has threads.
        if !self.has_own_budget {
            self.settings.search_budget = Duration::from_millis(8);
        }
        self.in_schedule(FixedUpdate)
    }
}

/// The stages within [`NavSystems::Map`] where adapters join in.
#[derive(SystemSet, Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum MapStage {
    Restore,
    Cells,
    Shapes,
    Overlays,
}

impl Plugin for NavGridPlugin {
    fn build(&self, app: &mut App) {
        if !app.world().contains_resource::<NavGrid>() {
            app.insert_resource(NavGrid::from(self.empty_grid()));
        }
        let settings = app
            .world()
            .get_resource()
            .map_or_else(|| self.settings.clone(), |earlier| self.settings.or(earlier));
        app.init_resource::<MainGridState>().insert_resource(settings).configure_sets(
            self.schedule,
            (
                (NavSystems::Map, NavSystems::Plan, NavSystems::Steer, NavSystems::Move).chain(),
                (MapStage::Restore, MapStage::Cells, MapStage::Shapes, MapStage::Overlays)
                    .chain()
                    .in_set(NavSystems::Map),
            ),
        );
        self.add_map(app);
        self.add_planning(app);
        self.add_movement(app);
        #[cfg(feature = "tilemap")]
        self.add_tilemaps(app);
        #[cfg(feature = "avian2d")]
        self.add_physics(app);
        register_saved_types(app);
    }
}

impl NavGridPlugin {
    fn empty_grid(&self) -> Grid {
        Grid::default().with_diagonals(self.diagonals).with_plane(self.plane)
    }

    fn add_map(&self, app: &mut App) {
        let shapes = (prepare_overlays, follow_fences, follow_obstacles).chain();
        #[cfg(feature = "tiled")]
        let shapes = (shapes, crate::adapters::tiled::shape_systems()).chain();
        #[cfg(feature = "avian2d")]
        let shapes = (shapes, crate::adapters::avian::colliders::follow_colliders).chain();
        let overlays = (write_overlays, follow_portals, follow_layers, announce_changes).chain();
        require::<NavMap, GridState>(app);
        app.add_observer(drop_grid_state).add_message::<NavGridChanged>().add_systems(
            self.schedule,
            (
                (restore_grid(self.empty_grid()), locate_grids).in_set(MapStage::Restore),
                shapes.in_set(MapStage::Shapes),
                overlays.in_set(MapStage::Overlays),
            ),
        );
    }

    fn add_planning(&self, app: &mut App) {
        register_diagnostics(app);
        require::<FieldRequest, ActiveField>(app);
        require::<PathRequest, ActiveRequest>(app);
        let systems = (
            (restore_grid(self.empty_grid()), (locate_grids, assign_grids).chain()),
            take_snapshot,
            begin_match,
            prune_classes,
            count_idle_ticks,
            refresh_fields,
            set_smoothing,
            track_goals,
            detect_agents_in_walls::<Or<(With<PathRequest>, With<Steering>, With<Stepping>)>>,
            lead_groups,
            queue_searches,
            collect_paths,
            pursue,
            place_paths,
            maintain_index,
            start_tasks,
            measure,
        );
        app.init_resource::<NavStats>()
            .add_message::<Arrived>()
            .add_message::<CheckpointReached>()
            .add_message::<FieldFailed>()
            .add_message::<PathFailed>()
            .add_message::<Trapped>()
            .add_observer(withdraw_field)
            .add_observer(withdraw_request)
            .add_systems(self.schedule, systems.chain().in_set(NavSystems::Plan));
    }

    fn add_movement(&self, app: &mut App) {
        let avoidance = || {
            (
                update_retreats,
                update_signals,
                gather_agents,
                gather_other_bodies,
                avoid,
                claim_places,
                queue_at_doors,
            )
                .chain_ignore_deferred()
        };
        let steps = || (decide_steps, interpolate_steps).chain_ignore_deferred();
        let steering = (
            divide_tick,
            admit_agents,
            steer::<()>,
            avoidance(),
            steps(),
            turn_agents,
            update_headings,
            update_statuses,
        );
        let moving = (
            move_agents,
            move_stepping_agents,
            track_unsteered,
            advance_paths,
            announce_doors,
            run_later_parts,
        );
        app.init_resource::<Reservations>()
            .add_message::<CellEntered>()
            .add_observer(leave_crowd)
            .add_observer(stop_steering)
            .add_observer(stop_stepping)
            .add_systems(self.schedule, steering.chain_ignore_deferred().in_set(NavSystems::Steer))
            .add_systems(self.schedule, moving.chain_ignore_deferred().in_set(NavSystems::Move))
            .add_systems(
                CrowdSubTick,
                (steer::<With<Avoidance>>, avoidance(), move_agents, advance_paths)
                    .chain_ignore_deferred(),
            )
            .add_systems(
                SteppingSubTick,
                (steps(), move_stepping_agents, advance_paths).chain_ignore_deferred(),
            );
        for label in [CrowdSubTick.intern(), SteppingSubTick.intern()] {
            app.edit_schedule(label, |schedule| {
                _ = schedule.set_executor(SingleThreadedExecutor::new())
            });
        }
        if self.schedule == PostUpdate.intern() {
            app.add_systems(
                PostUpdate,
                update_global_transforms.in_set(NavSystems::Move).after(run_later_parts),
            );
        }
    }

    #[cfg(feature = "tilemap")]
    fn add_tilemaps(&self, app: &mut App) {
        let systems = crate::adapters::tilemap::install(app);
        #[cfg(feature = "tiled")]
        let systems = (crate::adapters::tiled::install(app), systems).chain();
        #[cfg(feature = "ldtk")]
        let systems = (crate::adapters::ldtk::install(app), systems).chain();
        app.add_systems(self.schedule, systems.in_set(MapStage::Cells));
    }

    #[cfg(feature = "avian2d")]
    fn add_physics(&self, app: &mut App) {
        use crate::adapters::avian::bodies::{drive_bodies, prepare_bodies, release_bodies};
        use crate::adapters::avian::colliders::NavColliderLayers;

        app.init_resource::<NavColliderLayers>().register_type::<NavColliderLayers>().add_systems(
            self.schedule,
            (
                prepare_bodies
                    .in_set(NavSystems::Map)
                    .after(MapStage::Restore)
                    .before(MapStage::Cells),
                drive_bodies.in_set(NavSystems::Move).after(run_later_parts),
                release_bodies.after(NavSystems::Move),
            ),
        );
    }
}

/// Has `Part` come with every `Request`, also in a world that has held one before the plugin was added.
fn require<Request: Component, Part: Component + Default>(app: &mut App) {
    if app.try_register_required_components::<Request, Part>().is_ok() {
        return;
    }
    let world = app.world_mut();
    let holds_request = |archetype: &&Archetype| {
        world.component_id::<Request>().is_some_and(|id| archetype.contains(id))
    };
    let holders = world.archetypes().iter().filter(holds_request).flat_map(Archetype::entities);
    let parts: Vec<_> = holders.map(|holder| (holder.id(), Part::default())).collect();
    world.insert_batch(parts);
    world.add_observer(|added: OnAdd<Request>, mut commands: Commands| {
        commands.entity(added.entity).try_insert_if_new(Part::default());
    });
}
