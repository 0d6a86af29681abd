//! The [`Path`] component: the way that an agent is to go, and how far along it is.
//!
//! A path is a route over cells, and over that a corridor of straight legs which the agent walks. As with
//! Detour's path corridor, a tick uses it in this order:
//!
//! 1. Planning checks it against edits, and [cuts](Path::cut) it short of a new wall.
//! 2. Path following repairs the legs if the agent has been pushed off them, and proposes a new cursor.
//! 3. Avoidance may replace the proposal, and the agent moves.
//! 4. `advance_paths` alone [moves the cursor](Path::advance_to).

pub(crate) mod approach;
pub(super) mod bounds;
pub(crate) mod corridor;
pub(crate) mod cursor;
pub(crate) mod world_points;

use std::sync::Arc;

use bevy::math::{DAffine2, DVec2};
use bevy::prelude::*;

use self::approach::Approach;
use self::bounds::PathBounds;
use self::cursor::Cursor;
use self::world_points::WorldPoints;
use super::repath_cause::RepathCause;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::{LatticeCoord, NavCell};
use crate::grid::cost::path_cost_to_f32;
use crate::grid::storage::cell_set::CellSet;
use crate::request::place::Location;
use crate::route::Route;
use crate::search::goal_set::GoalSet;
use crate::search::smoothing::{Legs, PointKind};

/// Room for the detours of an agent that is pushed off its legs, so that its ticks need not allocate.
const SPARE_POINTS: usize = 6;

/// The way to an agent's goal. The plugin inserts it, replaces it and removes it.
///
/// It counts as changed when it is replaced, not as the agent moves along it. What remains of it is brought
/// up to date in `NavSystems::Move`.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_navgrid::prelude::*;
/// fn report(paths: Query<&Path, Changed<Path>>) {
///     for path in &paths {
///         info!("cost {}, by way of {:?}", path.cost(), path.remaining_waypoints());
///     }
/// }
/// ```
#[derive(Component, Debug, Clone)]
// Most ticks read only the first cache line, which ends with the flags.
#[repr(C, align(64))]
pub struct Path {
    cursor: Cursor,
    leg: CurrentLeg,
    staleness: Staleness,
    /// Why this was planned, until the agent has had its first tick on it.
    pub(crate) fresh: Option<RouteChange>,
    /// Whether the request has blocked cells of its own.
    pub(crate) has_own_walls: bool,
    /// One of `goals` has moved so far that reaching the end of this path is no arrival.
    pub(crate) goal_has_moved: bool,
    pub(crate) purpose: Purpose,
    /// Whether `approach`, a door or the request may hold the agent back, so that it must be steered in full.
    pub(crate) has_limits: bool,
    /// Whether the last waypoint has followed a target since the agent last moved.
    end_has_moved: bool,
    /// As the route says. Every opening asks this of every path, and the route is a cache miss away.
    is_partial: bool,

    pub(super) bounds: PathBounds,
    pub(crate) approach: Approach,
    pub(crate) route: Box<Route>,
    legs: Box<Legs>,

    /// Where the goals were when this was planned.
    pub(super) goals: Arc<[Location]>,
    /// The cells that are walls for this path alone.
    pub(crate) blocked: Option<Arc<CellSet>>,
    /// The goals that need only be seen, each with the cell from which they are.
    pub(super) sight_lines: Box<[(GoalSet, LatticeCoord)]>,
    /// False once the request has been replaced by one with other goals.
    pub(super) is_for_current_request: bool,
    /// How many of its checkpoints, from the request's first, are also those of the present request.
    pub(super) shared_checkpoints: usize,
    /// The tick in which its search began, which no other path of the agent shares.
    pub(crate) tick: u64,
    /// The tick whose goals it leads to. That is earlier if they come from a field that was behind.
    pub(crate) goals_tick: u64,
    pub(crate) cause: RepathCause,
    /// `None` while the frame of its grid has always been the world.
    world_points: Option<Box<WorldPoints>>,
}

/// What a path leads to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Goal,
    /// One of the places in range of a goal. Another will do as well.
    Range,
    /// A place in a formation.
    Place,
    /// An entity, which it is enough to touch.
    Chase,
    /// An entity that the agent stays near.
    Follow,
    /// One lap of a patrol.
    Patrol,
    /// A point on the way to the goal.
    Via,
}

/// Whether a new path is on its way. A later variant includes the earlier ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Staleness {
    Current,
    /// Reaching the end of this one would still be an arrival.
    SameEnd,
    OtherEnd,
}

/// Why a path has replaced another, which decides what counts as progress. A later variant includes the
/// earlier ones.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RouteChange {
    /// The agent has strayed, or goes round others.
    #[default]
    Agents,
    /// A detour has led to another blockage, with no way round both.
    DeadEnd,
    /// The map has changed, or the goal has moved.
    MapOrGoal,
    NewGoal,
}

/// What a tick needs of the leg being walked. Reading the legs would cost each agent two cache misses.
#[derive(Debug, Clone, Copy)]
pub(crate) struct CurrentLeg {
    /// The waypoint that ends the leg.
    pub(crate) point: Vec2,
    pub(crate) floor: i32,
    pub(crate) kind: PointKind,
    pub(crate) may_skip: bool,
    /// The length from the end of this leg to the goal.
    pub(crate) length_beyond: f32,
    /// The last waypoint of the path.
    pub(crate) last_point: Vec2,
}

impl CurrentLeg {
    fn new(index: usize, legs: &Legs) -> Self {
        let Legs { points, info, lengths_left } = legs;
        Self {
            point: points[index],
            floor: info[index - 1].floor,
            kind: info[index].kind,
            may_skip: legs.may_skip(index),
            length_beyond: lengths_left[index],
            last_point: points[points.len() - 1],
        }
    }
}

impl Path {
    pub(super) fn new(
        rule: &StepRule,
        route: Route,
        mut legs: Legs,
        goals: Arc<[Location]>,
    ) -> Self {
        legs.measure(rule.grid.cell_width());
        legs.lengths_left.reserve(SPARE_POINTS);
        legs.points.reserve(SPARE_POINTS);
        legs.info.reserve(SPARE_POINTS);
        let start = legs.points[0].as_dvec2();
        Self {
            cursor: Cursor { position: start, next: 1 },
            leg: CurrentLeg::new(1, &legs),
            staleness: Staleness::Current,
            fresh: Some(RouteChange::NewGoal),
            has_own_walls: false,
            goal_has_moved: false,
            purpose: Purpose::Goal,
            has_limits: legs.info.iter().any(|info| info.kind == PointKind::Door),
            end_has_moved: false,
            approach: default(),
            is_partial: route.is_partial,
            bounds: PathBounds::new(rule, &route, &legs, goals.len()),
            route: Box::new(route),
            legs: Box::new(legs),
            world_points: None,
            goals,
            blocked: None,
            sight_lines: default(),
            is_for_current_request: true,
            shared_checkpoints: usize::MAX,
            tick: 0,
            goals_tick: 0,
            cause: RepathCause::default(),
        }
    }

    /// The cost of the whole route over cells, on the map as it was when this was planned.
    pub fn cost(&self) -> f32 {
        self.route.cost()
    }

    /// Every cell of the route, from the start to the end. The waypoints of a chase may have left it since.
    pub fn cells(&self) -> impl Iterator<Item = NavCell> {
        self.route.cells()
    }

    /// The world positions between which the agent's feet go straight, starting with where it stood.
    ///
    /// They are smoothed for an agent with `Steering`. Otherwise they are the turns of the route.
    /// Both ends of a portal are waypoints, and the line between them is not walked.
    pub fn waypoints(&self) -> &[Vec2] {
        let local = &self.legs.points;
        self.world_points.as_ref().map_or(local, |points| points.of(local))
    }

    /// The cost of the part of the route that is still to walk.
    pub fn remaining_cost(&self) -> f32 {
        path_cost_to_f32(self.route.last().cost - self.route.at(self.step()).cost)
    }

    /// The cells from the one that the agent has come level with, to the end.
    pub fn remaining_cells(&self) -> impl Iterator<Item = NavCell> {
        self.route.cells_from(self.step())
    }

    /// The waypoints from the one that the agent is heading for. The last one always remains.
    pub fn remaining_waypoints(&self) -> &[Vec2] {
        &self.waypoints()[self.cursor.next..]
    }

    /// Whether it ends short of the goal.
    pub fn is_partial(&self) -> bool {
        self.is_partial
    }

    /// The route over cells, which also has each step and the goal that was chosen.
    pub fn route(&self) -> &Route {
        &self.route
    }

    /// Whether a new path is on its way, because the request or the map has changed.
    ///
    /// Meanwhile the agent walks on, and the waypoints stop short of any new wall. It arrives only if
    /// neither the map nor its goal is the cause.
    pub fn is_stale(&self) -> bool {
        self.staleness != Staleness::Current
    }

    /// The caller must see to it that a new path is asked for.
    pub(crate) fn mark_stale(&mut self) {
        self.staleness = Staleness::OtherEnd;
    }

    /// As [`Self::mark_stale`], for a path that still ends where the agent is to go.
    pub(super) fn mark_stale_with_same_end(&mut self) {
        self.staleness = self.staleness.max(Staleness::SameEnd);
    }

    /// Whether reaching the last waypoint ends the request.
    #[inline]
    pub(crate) fn ends_in_arrival(&self) -> bool {
        self.staleness != Staleness::OtherEnd
            && !self.goal_has_moved
            && matches!(
                self.purpose,
                Purpose::Goal | Purpose::Range | Purpose::Place | Purpose::Chase
            )
    }

    /// Why the way ahead is not that of the agent's last tick, if it is not.
    #[inline]
    pub(crate) fn change(&self) -> Option<RouteChange> {
        self.fresh.max(self.end_has_moved.then_some(RouteChange::MapOrGoal))
    }

    /// The length of the legs that are still to walk, in world units.
    pub(crate) fn length_left(&self) -> f32 {
        self.leg.point.distance(self.cursor.position.as_vec2()) + self.leg.length_beyond
    }

    /// Where the agent was after its last move.
    #[inline]
    pub(crate) fn cursor(&self) -> Cursor {
        self.cursor
    }

    /// Records the agent's progress. Returns whether it is on another leg now.
    #[inline]
    pub(crate) fn advance_to(&mut self, cursor: Cursor) -> bool {
        self.cursor.position = cursor.position;
        self.fresh = None;
        self.end_has_moved = false;
        if cursor.next == self.cursor.next {
            return false;
        }
        // A game can swap in a clone of another path in the middle of a tick.
        self.cursor.next = cursor.next.min(self.last_index());
        self.leg = CurrentLeg::new(self.cursor.next, &self.legs);
        true
    }

    /// The step of the route that the agent has come level with.
    pub(crate) fn step(&self) -> u32 {
        self.step_at(self.cursor)
    }

    pub(crate) fn steps_left(&self) -> u32 {
        self.route.last().step - self.step()
    }

    /// The leg that [`Self::cursor`] is on.
    #[inline]
    pub(crate) fn current_leg(&self) -> &CurrentLeg {
        &self.leg
    }

    /// The leg that ends at the waypoint with this index.
    #[inline]
    pub(crate) fn leg(&self, index: usize) -> CurrentLeg {
        self.cached(index).copied().unwrap_or_else(|| CurrentLeg::new(index, &self.legs))
    }

    #[inline]
    pub(crate) fn point(&self, index: usize) -> DVec2 {
        self.cached(index).map_or_else(|| self.legs.points[index], |leg| leg.point).as_dvec2()
    }

    #[inline]
    pub(crate) fn kind(&self, index: usize) -> PointKind {
        self.cached(index).map_or_else(|| self.legs.info[index].kind, |leg| leg.kind)
    }

    /// The floor on which the leg that ends at this waypoint starts.
    #[inline]
    pub(crate) fn leg_floor(&self, index: usize) -> i32 {
        self.cached(index).map_or_else(|| self.legs.info[index - 1].floor, |leg| leg.floor)
    }

    /// The index of the last waypoint.
    #[inline]
    pub(crate) fn last_index(&self) -> usize {
        self.legs.points.len() - 1
    }

    /// Moves the path with its map. The agent's place on it stays the same.
    pub(super) fn transform(&mut self, by: DAffine2) {
        self.edit_legs(|legs| {
            for point in &mut legs.points {
                *point = by.transform_point2(point.as_dvec2()).as_vec2();
            }
        });
        self.cursor.position = by.transform_point2(self.cursor.position);
    }

    #[inline]
    fn cached(&self, index: usize) -> Option<&CurrentLeg> {
        (index == self.cursor.next).then_some(&self.leg)
    }

    fn edit_legs(&mut self, edit: impl FnOnce(&mut Legs)) {
        edit(&mut self.legs);
        if let Some(points) = &mut self.world_points {
            points.forget();
        }
        self.leg = CurrentLeg::new(self.cursor.next, &self.legs);
    }
}
