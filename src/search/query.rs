//! Questions that are answered at once, on the caller's thread.

use std::cell::RefCell;

use bevy::math::Vec2;

use super::field::distance_field::DistanceField;
use super::field::flood::Flood;
use super::goal_set::GoalSet;
use super::multi_stage::{CellMasks, MultiStageSearch, Plan, SearchContext};
use super::nearby_cells::nearby_cells;
use super::options::SearchOptions;
use super::path_search::check_start;
use super::searcher::Searcher;
use super::smoothing::{Legs, Smoother, Smoothing, SmoothingProgress};
use super::status::SearchStatus;
use super::technique::{Objective, Technique, choose_technique};
use crate::grid::Grid;
use crate::grid::agent::body::{Footprint, NavBody};
use crate::grid::agent::profile::NavProfile;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::class::builder::ClassGridBuilder;
use crate::grid::collision::walls::MAX_PUSH;
use crate::grid::coordinates::cell::{LatticeCoord, NavCell};
use crate::grid::line_of_sight::RayHit;
use crate::grid::nav_regions::NavRegions;
use crate::grid::storage::page::{AREA, LocalIndex};
use crate::grid::storage::store::Node;
use crate::request::error::PathError;
use crate::request::field_request::FieldRequest;
use crate::request::path_request::{Goal, GoalCondition, PathRequest};
use crate::request::place::{Location, NavPlace};
use crate::rng::Rng;
use crate::route::Route;
use crate::search::goal_set::TOLERANCE;

thread_local! {
    /// Serves the synchronous queries of this thread.
    static SEARCHER: RefCell<Searcher> = RefCell::default();
}

/// Random cells to try before listing a region, which is then a small one.
const RANDOM_TRIES: usize = 512;

const NEEDS_WORLD: PathError =
    PathError::Invalid { cause: "a synchronous query cannot follow an entity; pass its position" };

impl Grid {
    /// Finds the cheapest route between two cells for a body that fits one cell, on this thread.
    /// [`Self::query`] has more options.
    ///
    /// # Errors
    ///
    /// Either cell is outside the map or blocked, or no route joins them.
    pub fn find_path(
        &self,
        start: impl Into<NavCell>,
        goal: impl Into<NavCell>,
    ) -> Result<Route, PathError> {
        let start = start.into();
        let goal = goal.into();
        let coords = [start, goal].map(|cell| self.layout.coord(cell));
        let [from, to] = coords.map(|coord| self.store.node(coord));
        if self.store.is_open(from) && self.store.is_open(to) {
            if !self.leads_to(from, to) {
                return Err(PathError::Unreachable);
            }
            // A single-goal search can run without the cost of building a request.
            let rule = StepRule::point(self);
            let technique = choose_technique(&rule, Objective::OneEnd(to), &SearchOptions::DEFAULT);
            if let Technique::SingleGoal { expander, .. } = technique {
                return SEARCHER.with_borrow_mut(|searcher| {
                    if let Some(route) = searcher.find_by_index(&rule, coords[0], &coords[1..]) {
                        return Ok(route);
                    }
                    searcher.begin_single_goal(&rule, from, to);
                    match searcher.advance_single_goal(&rule, to, expander, u64::MAX) {
                        SearchStatus::Found(route) => Ok(route),
                        SearchStatus::NoRoute | SearchStatus::Paused => Err(PathError::Unreachable),
                    }
                });
            }
        }
        self.query().find_path(start, &PathRequest::to(goal))
    }

    /// Whether both cells are open and some path leads from the first to the second. This takes no search.
    /// [`NavQuery::is_reachable`] answers for other bodies and profiles.
    pub fn is_reachable(&self, from: impl Into<NavCell>, to: impl Into<NavCell>) -> bool {
        self.leads_to(self.node(from.into()), self.node(to.into()))
    }

    /// Begins a question that is answered at once, for the default body and profile on floor 0.
    pub fn query(&self) -> NavQuery<'_> {
        NavQuery { grid: self, body: NavBody::default(), profile: None, floor: 0 }
    }
}

/// Asks a [`Grid`] about one kind of agent, and answers on this thread.
///
/// The first search for a new body size or profile derives a grid for it, which the [`Grid`] keeps for later
/// ones. That takes up to about as long as building the map did.
///
/// ```
/// # use bevy_navgrid::prelude::*;
/// let grid = Grid::from_drawing(CellLayout::Square, "..#..")?;
/// let bird = NavProfile::flying();
/// assert!(!grid.query().is_reachable((0, 0), (4, 0)));
/// assert_eq!(grid.query().with_profile(&bird).find_path((0, 0), &PathRequest::to((4, 0)))?.cost(), 4.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct NavQuery<'a> {
    pub(super) grid: &'a Grid,
    body: NavBody,
    pub(super) profile: Option<&'a NavProfile>,
    floor: i32,
}

impl<'a> NavQuery<'a> {
    /// Asks for a body of this size.
    pub fn with_body(self, body: NavBody) -> Self {
        Self { body, ..self }
    }

    /// Asks for an agent with this profile.
    pub fn with_profile(self, profile: &'a NavProfile) -> Self {
        Self { profile: Some(profile), ..self }
    }

    /// Sets the floor of positions. Cells carry their own.
    pub fn on_floor(self, floor: i32) -> Self {
        Self { floor, ..self }
    }

    pub(super) fn rule(&self) -> Result<StepRule<'a>, PathError> {
        Ok(StepRule::new(self.grid, &self.body, self.profile)?)
    }

    /// Checks a request, and locates its goals. Positions are on `floor`, unless the request
    /// names another.
    fn locate(&self, request: &PathRequest, floor: i32) -> Result<Vec<Location>, PathError> {
        request.check()?;
        if matches!(request.goal, Goal::Field(_))
            || request.goals().iter().any(|goal| goal.is_entity())
        {
            return Err(NEEDS_WORLD);
        }
        let floor = request.floor.unwrap_or(floor);
        Ok(request
            .goals()
            .iter()
            .map(|goal| goal.locate(self.grid.plane, floor, |_| Location::Gone))
            .collect())
    }

    /// The cell that the body stands on at `place`.
    pub(super) fn coord(
        &self,
        rule: &StepRule,
        place: NavPlace,
    ) -> Result<LatticeCoord, PathError> {
        match place.locate(self.grid.plane, self.floor, |_| Location::Gone) {
            Location::Cell(cell) => Ok(self.grid.layout.coord(cell)),
            Location::Position(feet, floor) if feet.is_finite() => {
                Ok(rule.coord_at(feet.as_dvec2(), floor))
            }
            Location::Position(..) => Err(PathError::OutsideMap),
            Location::Gone => Err(NEEDS_WORLD),
        }
    }

    /// Answers a request from a cell, or from a position of the feet. A patrol gives one lap.
    ///
    /// # Errors
    ///
    /// Whatever would fail the request, a blocked start, or a place that is an entity.
    pub fn find_path(
        &self,
        start: impl Into<NavPlace>,
        request: &PathRequest,
    ) -> Result<Route, PathError> {
        self.plan(start.into(), request).map(|plan| plan.route)
    }

    /// As [`Self::find_path`] from a position, with the smoothed legs over the route.
    pub(crate) fn find_legs(
        &self,
        start: Vec2,
        request: &PathRequest,
    ) -> Result<(Route, Legs), PathError> {
        let plan = self.plan(start.into(), request)?;
        let mut progress = SmoothingProgress::new(&plan, start.as_dvec2(), Smoothing::Taut, false);
        Smoother::default().advance(&self.rule()?, &plan, &mut progress, u64::MAX);
        let mut legs = progress.into_legs();
        legs.measure(self.grid.cell_width());
        Ok((plan.route, legs))
    }

    fn plan(&self, start: NavPlace, request: &PathRequest) -> Result<Plan, PathError> {
        let rule = self.rule()?;
        let start = self.coord(&rule, start)?;
        let goals = &self.locate(request, start.floor)?;
        let class_grid = self.grid.class_grid(rule.class());
        let rule = rule.with_class_grid(class_grid.as_deref());
        let masks = &CellMasks::new(&rule, request, Some(start));
        let context = SearchContext {
            rule: rule.blocking(masks.blocked.as_deref()),
            request,
            goals,
            outlines: &[],
            masks,
            passed: 0,
            chased_along: None,
        };
        SEARCHER.with_borrow_mut(|searcher| {
            let mut search = MultiStageSearch::begin(&context, start, searcher)?;
            search.advance(&context, searcher, u64::MAX).unwrap_or(Err(PathError::Unreachable))
        })
    }

    /// Whether [`Self::find_path`] would find a route from one place to another.
    ///
    /// This takes no search, unless `index_memory` has no room for this body and profile. It is false for a
    /// place that is an entity, and for a body or profile that is out of range.
    ///
    /// ```
    /// # use bevy_navgrid::prelude::*;
    /// let grid = Grid::from_drawing(CellLayout::Square, "
    ///     ..#..
    ///     .....
    /// ")?;
    /// assert!(grid.query().is_reachable((0, 0), (3, 0)));
    /// assert!(!grid.query().with_body(NavBody::new(1.0)).is_reachable((0, 0), (3, 0)));
    /// # Ok::<(), GridError>(())
    /// ```
    pub fn is_reachable(&self, from: impl Into<NavPlace>, to: impl Into<NavPlace>) -> bool {
        let [from, to] = [from.into(), to.into()];
        let Ok(rule) = self.rule() else { return false };
        let Ok(start) = self.coord(&rule, from) else { return false };
        let class_grid = self.grid.class_grid(rule.class());
        let rule = rule.with_class_grid(class_grid.as_deref());
        let Some(tables) = rule.tables else {
            return self.find_path(from, &PathRequest::to(to)).is_ok();
        };
        let leads_to = |end| tables.leads_to(tables.store.node(start), tables.store.node(end));
        let goal = to.locate(self.grid.plane, start.floor, |_| Location::Gone);
        if let Location::Cell(cell) = goal {
            // Mostly a body ends with its middle on the goal's cell.
            let is_reached = leads_to(self.grid.layout.coord(cell));
            if is_reached || rule.footprint == Footprint::Cell {
                return is_reached;
            }
        }
        let goals = GoalSet::new(&rule, [(0, goal)].into_iter(), GoalCondition::On, None);
        let ends = goals.ok().and_then(|mut goals| {
            goals.allow_any_cover(&rule);
            goals.ends(&rule, f64::INFINITY)
        });
        ends.into_iter().flatten().any(leads_to)
    }

    /// Works out a flow field or a movement range.
    ///
    /// # Errors
    ///
    /// The start, or every goal, is blocked or outside the map; a value is out of range; or a place is
    /// an entity.
    pub fn field(&self, request: &FieldRequest) -> Result<DistanceField, PathError> {
        let rule = self.rule()?;
        let goals = self.locate(&request.terms, self.floor)?;
        let class_grid = self.grid.class_grid(rule.class());
        let rule = rule.with_class_grid(class_grid.as_deref());
        SEARCHER.with_borrow_mut(|searcher| {
            let mut flood = Flood::begin(&rule, request, &goals, searcher)?;
            flood.advance(&rule, searcher, u64::MAX).ok_or(PathError::Unreachable)
        })
    }

    /// Whether, with `walls` built, any of `starts` would have no way to any of `goals`. That includes
    /// one that has none already, or that a wall would cover. The grid is not changed.
    ///
    /// # Errors
    ///
    /// There are no goals, a start or every goal is outside the map, or a value is out of range.
    pub fn would_block(
        &self,
        walls: impl IntoIterator<Item = impl Into<NavCell>>,
        starts: impl IntoIterator<Item = impl Into<NavPlace>>,
        goals: impl IntoIterator<Item = impl Into<NavPlace>>,
    ) -> Result<bool, PathError> {
        let request = PathRequest::to_nearest(goals).with_blocked_cells(walls);
        let goals = &self.locate(&request, self.floor)?;
        let class = self.rule()?.class();
        // The clone then has the class's grid, and need only bring it up to date.
        self.grid.class_grid(class);
        // Real walls on a snapshot let the region labels answer.
        let mut trial = self.grid.clone();
        trial.block_all(&request.blocked);
        let class_grid = trial.class_grid(class);
        let rule =
            NavQuery { grid: &trial, ..*self }.rule()?.with_class_grid(class_grid.as_deref());
        let masks = &CellMasks::new(&rule, &request, None);
        // A body that passes through walls must still be kept out of the new ones.
        let blocked = if rule.stays_within_regions() { None } else { masks.blocked.as_deref() };
        let rule = rule.blocking(blocked);
        let context = SearchContext {
            rule,
            request: &request,
            goals,
            outlines: &[],
            masks,
            passed: 0,
            chased_along: None,
        };
        for start in starts {
            let start = self.coord(&rule, start.into())?;
            let outcome = SEARCHER.with_borrow_mut(|searcher| {
                let mut search = MultiStageSearch::begin(&context, start, searcher)?;
                if rule.reachable_from(start).is_some() {
                    // `begin` has found an end that the labels say can be reached.
                    return Ok(());
                }
                search.advance(&context, searcher, u64::MAX).transpose().map(drop)
            });
            match outcome {
                Ok(()) => {}
                Err(PathError::OutsideMap) => return Err(PathError::OutsideMap),
                Err(_) => return Ok(true),
            }
        }
        Ok(false)
    }

    /// The regions of this body and profile, on all floors. That takes one pass over the map's cells.
    ///
    /// # Errors
    ///
    /// The body or the profile is out of range.
    pub fn regions(&self) -> Result<NavRegions, PathError> {
        let class = self.rule()?.class();
        let cells = match self.grid.class_grid(class) {
            Some(class_grid) => class_grid.grid().cells_only(),
            None => ClassGridBuilder::new(class, self.grid, None).finish().grid().cells_only(),
        };
        Ok(NavRegions::new(cells))
    }

    /// The first [opaque](Grid::is_opaque) cell that a ray meets between two positions, whatever the body and profile.
    ///
    /// The cell that it starts in does not count, and the edge of the map does. It may graze a corner, as a
    /// [line of sight](Grid::line_of_sight) may.
    ///
    /// # Errors
    ///
    /// The start is outside the map, or either position is not finite.
    pub fn cast_ray(&self, from: Vec2, to: Vec2) -> Result<Option<RayHit>, PathError> {
        let start = self.grid.coord_at(from, self.floor).filter(|_| to.is_finite());
        Ok(self.grid.first_hit(start.ok_or(PathError::OutsideMap)?, from, to))
    }

    /// The cell nearest to a position at which the body fits, reachable or not. `None` if there is none
    /// on this floor, the position is not finite, or the body or profile is out of range.
    pub fn nearest_open_cell(&self, position: Vec2) -> Option<NavCell> {
        if !position.is_finite() {
            return None;
        }
        let rule = self.rule().ok()?;
        rule.exits_from_wall(position.as_dvec2(), self.floor)
            .first()
            .map(|&coord| self.grid.layout.cell(coord))
    }

    /// One of the cells that can be reached from `start`, each as likely as the next. The same seed on
    /// the same grid gives the same cell, with the same versions of this crate and its dependencies.
    ///
    /// # Errors
    ///
    /// The start is blocked, outside the map or an entity, or a value is out of range.
    pub fn random_reachable_cell(
        &self,
        start: impl Into<NavPlace>,
        seed: u64,
    ) -> Result<NavCell, PathError> {
        let rule = self.rule()?;
        let grid = self.grid;
        let mut rng = Rng::with_seed(seed);
        let start = self.coord(&rule, start.into())?;
        check_start(&rule, start)?;
        let class_grid = grid.class_grid(rule.class());
        if let Some(reachable) = rule.with_class_grid(class_grid.as_deref()).reachable_from(start) {
            let slots = grid.store.slots().len() as u32;
            for _ in 0..RANDOM_TRIES {
                let slot = rng.below(slots) as usize;
                let local = LocalIndex::from_index(rng.below(AREA as u32) as usize);
                let node = Node::new(slot, local);
                if reachable.contains(node) {
                    return Ok(grid.layout.cell(grid.store.coord(node)));
                }
            }
        }
        let range = self.field(&FieldRequest::range(grid.layout.cell(start), f32::INFINITY))?;
        let chosen = rng.below(range.cells().count() as u32) as usize;
        Ok(range.cells().nth(chosen).map_or(grid.layout.cell(start), |(cell, _)| cell))
    }

    /// A cell to wander to: one of those that the body can walk to without ever being over `distance` cells from
    /// `start`, each as likely as the next. It is the start itself only if there is no other. Seeds repeat as for
    /// [`Self::random_reachable_cell`].
    ///
    /// # Errors
    ///
    /// The start is blocked, outside the map or an entity, or a value is out of range.
    pub fn random_cell_within(
        &self,
        start: impl Into<NavPlace>,
        distance: f32,
        seed: u64,
    ) -> Result<NavCell, PathError> {
        if distance.is_nan() || distance < 0.0 {
            return Err(PathError::Invalid { cause: "a range or distance must be at least 0" });
        }
        let rule = self.rule()?;
        let start = self.coord(&rule, start.into())?;
        check_start(&rule, start)?;
        let others: Vec<_> =
            nearby_cells(&rule, start, f64::from(distance) * (1.0 + TOLERANCE)).skip(1).collect();
        let chosen = others.get(Rng::with_seed(seed).below(others.len() as u32) as usize);
        Ok(self.grid.layout.cell(chosen.map_or(start, |&(coord, _)| coord)))
    }

    /// Moves the body by `motion`, sliding along any wall or fence in the way, and returns where it ends up.
    ///
    /// Use it for a player or for knockback: at any speed, it passes through no wall. `position` and
    /// the result are those of the `Transform`. The edge of the map is a wall. A body off the map moves
    /// freely, and one that overlaps a wall can leave it. If `motion` is not finite, or the body or
    /// profile is out of range, it stays where it is.
    pub fn slide(&self, position: Vec2, motion: Vec2) -> Vec2 {
        let Ok(rule) = self.rule() else { return position };
        if !motion.is_finite() {
            return position;
        }
        let offset = self.body.offset();
        if self.grid.coord_at(position + offset, self.floor).is_none() {
            return position + motion;
        }
        let motion = motion.as_dvec2().clamp_length_max(MAX_PUSH * self.grid.placement.width);
        let feet = rule.slide(position.as_dvec2() + offset.as_dvec2(), motion, self.floor);
        (feet - offset.as_dvec2()).as_vec2()
    }
}
