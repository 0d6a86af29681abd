//! Notices the agents that stand where they do not fit, and finds each its way out.

use std::sync::Arc;

use bevy::ecs::query::{QueryData, QueryFilter};
use bevy::math::DVec2;
use bevy::prelude::*;

use super::events::{Trapped, announce};
use super::nearest_exits::{FailedScans, NearestExits};
use super::positions::Positions;
use super::repath_cause::RepathCause;
use super::requests::active_request::ActiveRequest;
use crate::grid::Grid;
use crate::grid::agent::agent_class::AgentClass;
use crate::grid::agent::body::{Footprint, NavBody};
use crate::grid::agent::profile::NavProfile;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::floor::NavFloor;
use crate::map::by_grid::Space;
use crate::map::by_grid::{AssignedGrid, GridStates};
use crate::map::snapshot::Snapshot;
use crate::quick_pass::{Quick, QuickPass};
use crate::request::error::PathError;
use crate::request::path_request::PathRequest;
use crate::request::place::Location;
use crate::search::way_out::{Escape, Passable, WayOut, WayOutSearch};
use crate::spawn_order::{Postponed, SpawnOrder};
use crate::transforms::Frame;
use crate::transforms::WorldTransforms;

/// The cells that all searches for a way out may look at in a tick. The remaining agents wait for the next.
const WORK_A_TICK: u64 = 8192;
/// The work of one agent's search, apart from the cells that it looks at.
const WORK_AN_AGENT: u64 = 8;
/// While edits go on, a trapped agent tries again only so often that it averages this much work in a tick.
const RETRY_WORK_A_TICK: u64 = 64;

/// Enough to tell the two sides of an edge apart, in cells.
const SIDE_NUDGE_CELLS: f64 = 0.01;

/// Where an agent stands, and whether it fits there.
#[derive(Component, Debug, Default)]
pub(crate) struct WallState {
    /// The cell on which the agent last fit.
    coord: Option<LatticeCoord>,
    /// The one before that.
    came_from: Option<LatticeCoord>,
    /// The agent's class at that time, unless it was the default.
    class: Option<Box<AgentClass>>,
    /// The last tick in which this was brought up to date.
    tick: u64,
    in_wall: Option<Box<InWall>>,
}

/// The state of an agent that does not fit where it stands.
#[derive(Debug)]
struct InWall {
    /// The map in the tick before the agent was covered, if it was seen.
    map_before: Option<Arc<Grid>>,
    /// Where the agent stood then.
    first_feet: DVec2,
    /// `None` while the search is due.
    way_out: Option<Result<Arc<WayOut>, PathError>>,
    /// Where the last search began, and the fingerprint of the agent's class then.
    searched_from: Option<(LatticeCoord, u64)>,
    /// Whether the map or the agent has changed since a search failed.
    may_have_opened: bool,
    next_retry: u64,
    has_sent_trapped: bool,
}

impl WallState {
    #[inline]
    pub(crate) fn is_in_wall(&self) -> bool {
        self.in_wall.is_some()
    }

    /// The way out, or why there is none. `None` if the agent fits, or the search is still to come.
    pub(super) fn search_result(&self) -> Option<&Result<Arc<WayOut>, PathError>> {
        self.in_wall.as_ref().filter(|in_wall| !in_wall.may_have_opened)?.way_out.as_ref()
    }

    pub(crate) fn is_trapped(&self) -> bool {
        self.in_wall.as_ref().is_some_and(|in_wall| in_wall.has_sent_trapped)
    }

    pub(crate) fn way_out(&self) -> Option<&WayOut> {
        self.search_result()?.as_deref().ok()
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct CheckedAgent {
    entity: Entity,
    order: &'static SpawnOrder,
    wall_state: &'static mut WallState,
    transform: &'static Transform,
    parent: Option<&'static ChildOf>,
    body: Option<&'static NavBody>,
    profile: Option<&'static NavProfile>,
    floor: Option<&'static NavFloor>,
    assigned: Option<&'static AssignedGrid>,
}

/// An agent's rule and place in this tick.
#[derive(Clone, Copy)]
struct PlacedBody<'a> {
    rule: StepRule<'a>,
    feet: DVec2,
    coord: LatticeCoord,
}

impl<'w> CheckedAgentItem<'w, '_> {
    /// A quick test that an agent of the default class is still on the cell where it fit. False proves nothing.
    #[inline(always)]
    fn is_on_same_cell(&self, snapshot: &Snapshot, frame: &Frame) -> bool {
        let grid = &**snapshot.grid();
        let WallState { coord: Some(coord), class: None, in_wall: None, tick, .. } =
            *self.wall_state
        else {
            return false;
        };
        let body = self.body.copied().unwrap_or_default();
        let width = grid.placement.width;
        let translation = match (self.assigned.map(|assigned| assigned.space), self.parent) {
            (None, None) | (Some(Space::Frame), _) => self.transform.translation,
            (Some(Space::World), _) => {
                frame.from_world.transform_point3(self.transform.translation)
            }
            _ => return false,
        };
        let feet = grid.plane.project(translation) + body.offset();
        tick + 1 == snapshot.tick()
            && !snapshot.changes().is_new_map
            && !snapshot.changes().may_touch(coord, Footprint::Cell)
            && self.profile.is_none()
            && coord.floor == self.floor.map_or(0, |floor| floor.0)
            && body.radius_on(width).is_some_and(|radius| radius <= 0.5 * width)
            && grid
                .lattice()
                .is_well_within_cell(grid.placement.lattice(feet.as_dvec2()) - coord.xy.as_dvec2())
    }

    /// `None` for a body or a position that is out of range.
    #[inline(always)]
    fn placed_body<'a>(
        &self,
        grid: &'a Grid,
        transforms: &WorldTransforms,
    ) -> Option<PlacedBody<'a>>
    where
        'w: 'a,
    {
        let body = self.body.copied().unwrap_or_default();
        let rule = StepRule::new(grid, &body, self.profile).ok()?;
        let feet =
            grid.plane.project(transforms.translation(grid.owner, self.transform, self.parent))
                + body.offset();
        let floor = self.floor.map_or(0, |floor| floor.0);
        let feet = feet.is_finite().then(|| feet.as_dvec2())?;
        Some(PlacedBody { rule, feet, coord: rule.coord_at(feet, floor) })
    }
}

/// What [`detect_agents_in_walls`] keeps for one grid.
#[derive(Component, Default)]
pub(crate) struct ExitFinder {
    search: WayOutSearch,
    failed_scans: FailedScans,
    due: Postponed<Entity>,
}

/// `IsAgent` picks the entities that plan or move.
pub(crate) fn detect_agents_in_walls<IsAgent: QueryFilter>(
    mut agents: Query<CheckedAgent, IsAgent>,
    mut requests: Query<(&PathRequest, &mut ActiveRequest)>,
    positions: Positions,
    transforms: WorldTransforms,
    mut states: GridStates<(&'static Snapshot, &'static Frame, &'static mut ExitFinder)>,
    mut pass: Local<QuickPass>,
    mut commands: Commands,
) {
    let mut states = states.write().map(|_, (snapshot, frame, finder)| {
        let ExitFinder { search, failed_scans, due } = finder.into_inner();
        (snapshot, frame, NearestExits::new(failed_scans, snapshot), search, due)
    });
    pass.run(
        &mut agents,
        #[inline(always)]
        |mut agent| {
            let Some((snapshot, frame, ..)) = states.get(agent.assigned) else {
                return Quick::Done;
            };
            if !agent.is_on_same_cell(snapshot, frame) {
                return Quick::Left(agent.entity);
            }
            agent.wall_state.bypass_change_detection().tick += 1;
            Quick::Done
        },
    );
    for entity in pass.take_left() {
        let Ok(mut agent) = agents.get_mut(entity) else { continue };
        let Some((snapshot, _, exits, _, due)) = states.get_mut(agent.assigned) else { continue };
        let body = agent.placed_body(snapshot.grid(), &transforms);
        if agent.wall_state.bypass_change_detection().update(body, snapshot, exits) {
            due.push(*agent.order, agent.entity);
        }
    }

    for (snapshot, _, mut exits, search, due) in states.into_values() {
        let grid = &**snapshot.grid();
        search.begin_tick();
        for (count, entity) in (0..).zip(due.drain()) {
            if search.work() + count * WORK_AN_AGENT > WORK_A_TICK {
                break;
            }
            let Ok(mut agent) = agents.get_mut(entity) else { continue };
            let Some(body) = agent.placed_body(grid, &transforms) else { continue };
            let request = requests.get_mut(entity).ok();
            let goal =
                request.as_ref().and_then(|(request, _)| first_goal(request, body, &positions));
            if agent.wall_state.find_way_out(body, goal, snapshot.tick(), search, &mut exits) {
                let trapped = Trapped { entity, grid: grid.owner };
                commands.queue(move |world: &mut World| announce(world, trapped));
            }
            // The path has to begin at the exit.
            if let Some((_, mut request)) = request {
                request.plan_again(RepathCause::Strayed);
            }
        }
    }
}

fn first_goal(
    request: &PathRequest,
    body: PlacedBody,
    positions: &Positions,
) -> Option<LatticeCoord> {
    let grid = body.rule.grid;
    match positions.goals(grid, request, body.coord.floor).next()? {
        _ if request.flees() => None,
        Location::Cell(cell) => grid.contains(cell).then(|| grid.layout.coord(cell)),
        Location::Position(position, floor) => grid.coord_at(position, floor),
        Location::Gone => None,
    }
}

impl WallState {
    /// Returns whether the agent needs a search for its way out.
    #[inline(always)]
    fn update(
        &mut self,
        body: Option<PlacedBody>,
        snapshot: &Snapshot,
        exits: &mut NearestExits,
    ) -> bool {
        let changes = snapshot.changes();
        if self.tick + 1 != snapshot.tick() || changes.is_new_map {
            *self = Self::default();
        }
        self.tick = snapshot.tick();
        let Some(body @ PlacedBody { rule, feet, coord }) = body else {
            self.in_wall = None;
            return false;
        };
        let is_same_class = match &self.class {
            Some(class) => (**class).as_ref() == rule.class(),
            None => rule.class().is_default(),
        };
        let is_as_before = self.coord == Some(coord) && is_same_class && self.in_wall.is_none();
        if is_as_before
            && !changes.may_touch(coord, rule.footprint)
            && !changes.has_layer_of(rule.class())
        {
            return false;
        }
        if rule.fits(coord) {
            if self.coord != Some(coord) {
                self.came_from = self.coord.replace(coord);
            }
            if !is_same_class {
                self.class =
                    (!rule.class().is_default()).then(|| Box::new(rule.class().to_owned()));
            }
            self.in_wall = None;
            return false;
        }
        if rule.grid.coord_at(feet.as_vec2(), coord.floor).is_none() {
            *self = Self { tick: self.tick, ..default() };
            return false;
        }
        let in_wall = self.in_wall.get_or_insert_with(|| {
            Box::new(InWall {
                map_before: snapshot.grid_before().cloned(),
                first_feet: feet,
                way_out: None,
                searched_from: None,
                may_have_opened: false,
                next_retry: 0,
                has_sent_trapped: false,
            })
        });
        in_wall.update(body, snapshot, exits)
    }

    /// Returns whether the agent has just turned out to be trapped.
    fn find_way_out(
        &mut self,
        PlacedBody { rule, feet, coord }: PlacedBody,
        goal: Option<LatticeCoord>,
        tick: u64,
        search: &mut WayOutSearch,
        exits: &mut NearestExits,
    ) -> bool {
        let Some(in_wall) = &mut self.in_wall else { return false };
        let profile = match (self.coord, &self.class) {
            (None, _) => rule.profile,
            (_, class) => class.as_ref().and_then(|class| (**class).as_ref().profile),
        };
        let grid = in_wall.map_before.as_deref().unwrap_or(rule.grid);
        let before = StepRule { grid, profile, tables: None, ..rule };
        // A wide body that leaves cell by cell may stand right on a fence, and belongs on the side that it began on.
        let side =
            feet.move_towards(in_wall.first_feet, SIDE_NUDGE_CELLS * rule.grid.placement.width);
        let passable = Passable::new(&rule, Some(before), coord, side);
        let came_from = if self.coord == Some(coord) { self.came_from } else { self.coord };
        let escape = Escape { rule, passable, feet, floor: coord.floor, goal, came_from };
        // An agent that has been shoved into a wall goes back, even if the other side is nearer.
        let shoved_from = self.coord.filter(|&last| {
            let is_beside =
                last.floor == coord.floor && (last.xy - coord.xy).abs().max_element() == 1;
            is_beside && rule.fits(last) && !before.fits(coord)
        });
        let work = search.work();
        let way_out =
            shoved_from.and_then(|last| escape.straight_to(last)).map(Ok).unwrap_or_else(|| {
                match &exits.find(&rule, feet, coord.floor)[..] {
                    [] => Err(PathError::StartBlocked { cell: rule.grid.layout.cell(coord) }),
                    nearest => search.find(&escape, nearest).ok_or(PathError::Unreachable),
                }
            });
        let was_trapped = std::mem::replace(&mut in_wall.has_sent_trapped, way_out.is_err());
        in_wall.way_out = Some(way_out.map(Arc::new));
        in_wall.searched_from = Some((coord, rule.class().fingerprint()));
        in_wall.may_have_opened = false;
        in_wall.next_retry = tick + (search.work() - work) / RETRY_WORK_A_TICK;
        in_wall.has_sent_trapped && !was_trapped
    }
}

impl InWall {
    /// Returns whether a search is due.
    #[cold]
    fn update(
        &mut self,
        PlacedBody { rule, feet, coord }: PlacedBody,
        snapshot: &Snapshot,
        exits: &mut NearestExits,
    ) -> bool {
        let holds = match &self.way_out {
            None => false,
            Some(Ok(way)) => {
                rule.fits(way.exit()) && way.points_from(&rule, feet, coord.floor).is_some()
            }
            Some(Err(PathError::StartBlocked { .. })) => {
                exits.still_fits_nowhere(&rule, coord.floor)
            }
            Some(Err(_)) => {
                self.may_have_opened |= !snapshot.changes().is_empty()
                    || self.searched_from != Some((coord, rule.class().fingerprint()));
                !self.may_have_opened || snapshot.tick() < self.next_retry
            }
        };
        if !holds {
            self.way_out = None;
        }
        !holds
    }
}
