//! What a game asks for when it wants a path.

mod getters;

use bevy::ecs::entity::{EntityMapper, MapEntities};
use bevy::math::FloatOrd;
use bevy::prelude::*;
use smallvec::SmallVec;

use super::error::PathError;
use super::place::NavPlace;
use crate::graph::algorithm::Algorithm;
use crate::grid::coordinates::cell::NavCell;
use crate::grid::cost::{PathCost, path_cost_over};
use crate::route::Route;
use crate::spawn_order::SpawnOrder;

/// The most goals or points of a request, and the most cells in each of its lists.
const MAX_LIST: usize = 1 << 16;
/// The most threats of a request. A search tests each cell against all of them.
const MAX_THREATS: usize = 256;

/// A standing order to find, and keep, the cheapest way to a goal.
///
/// A request yields any number of [`Path`](crate::Path)s, then at most one [`Arrived`](crate::Arrived)
/// or [`PathFailed`](crate::PathFailed), after which it is gone. It waits while there is no map.
/// Inserting an equal request changes nothing, a different one replaces it, and removing it stops the
/// agent; none of these sends an event. [`NavQuery::find_path`](crate::NavQuery::find_path) answers
/// one at once instead. A clone of one that is under way resumes it; the one in an event starts afresh.
///
/// Distances are straight lines in cells, from the nearest cell of the body. A value that is out of
/// range, or a list of over 65,536 items, fails the request with [`PathError::Invalid`].
///
/// ```
/// use bevy::prelude::*;
/// use bevy_navgrid::prelude::*;
///
/// // As a component, it sends an agent on its way.
/// fn spawn_archer(mut commands: Commands) {
///     let request = PathRequest::to(Vec2::new(200.0, 40.0)).within_sight(5.0).allow_partial();
///     commands.spawn((Steering::new(90.0), request));
/// }
///
/// // A query answers it at once.
/// let grid = Grid::from_fn(CellLayout::Square, UVec2::new(10, 1), |_| Some(1.0))?;
/// let route = grid.query().find_path((0, 0), &PathRequest::to((9, 0)).within(2.0))?;
/// assert_eq!(route.end(), NavCell::new(7, 0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
// Saved format: the type path and the names of the fields are frozen.
#[derive(Component, Debug, Clone, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_navgrid"]
#[require(Transform, SpawnOrder)]
pub struct PathRequest {
    #[entities]
    pub(crate) goal: Goal,
    pub(crate) reach: GoalCondition,
    pub(crate) floor: Option<i32>,
    pub(crate) allow_partial: bool,
    max_cost: Option<FloatOrd>,
    pub(crate) fewest_turns: bool,
    pub(crate) algorithm: Option<Algorithm>,
    pub(crate) blocked: Vec<NavCell>,
    pub(crate) occupied: Vec<NavCell>,
    #[entities]
    pub(crate) progress: RequestProgress,
    #[reflect(default)]
    pub(crate) priority: i32,
    /// Whether the request follows its goal for good, and so never arrives.
    #[reflect(default)]
    pub(crate) follows: bool,
    /// Whether a given route ends before a step that is illegal, and does not fail.
    #[reflect(default)]
    pub(crate) stops_at_obstacle: bool,
    /// Whether the goal stands in for one that is out of reach, so that arriving there is partial.
    #[reflect(default)]
    pub(crate) is_short_of_goal: bool,
}

/// A request with no goal, which fails with [`PathError::Invalid`].
impl Default for PathRequest {
    fn default() -> Self {
        Self::new(Goal::Nearest(default()))
    }
}

/// Where a request leads.
// Saved format: the type path and the names of the variants are frozen.
#[derive(Debug, Clone, PartialEq, Reflect)]
#[type_path = "bevy_navgrid::search::request"]
pub(crate) enum Goal {
    Nearest(SmallVec<[NavPlace; 1]>),
    Through(Vec<NavPlace>),
    Patrol(Vec<NavPlace>),
    /// Each cell, and whether a portal leads to it.
    Route(Vec<(NavCell, bool)>),
    Field(Entity),
}

impl MapEntities for Goal {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        match self {
            Self::Nearest(places) => places.map_entities(mapper),
            Self::Through(places) | Self::Patrol(places) => places.map_entities(mapper),
            Self::Route(_) => {}
            Self::Field(field) => field.map_entities(mapper),
        }
    }
}

/// Where a path may end, in relation to a goal.
// Saved format: the type path and the names of the variants are frozen.
#[derive(Debug, Clone, Copy, PartialEq, Reflect)]
#[type_path = "bevy_navgrid::search::request"]
#[type_name = "Reach"]
pub(crate) enum GoalCondition {
    On,
    Within(FloatOrd),
    InSight(FloatOrd),
    Away(FloatOrd),
    /// From the body's edge to the goal's, in world units.
    EdgeToEdge(FloatOrd),
}

/// How far the agent has come. This is kept in the request so that a saved game carries on.
// Saved format: the type path and the names of the fields are frozen.
#[derive(Debug, Clone, Default, Reflect)]
#[type_path = "bevy_navgrid::search::request"]
#[type_name = "Progress"]
pub(crate) struct RequestProgress {
    /// How many points or cells the agent has passed.
    pub(crate) passed: u32,
    /// The agent's floor when it asked.
    pub(crate) asked_on: Option<i32>,
    /// The `NavMap` on which goals that are world positions were fixed when the agent asked, so that they move with it.
    #[reflect(default)]
    pub(crate) pinned_to: Option<Entity>,
    /// The goals in that grid's frame.
    #[reflect(default)]
    pub(crate) pinned: Vec<NavPlace>,
}

impl MapEntities for RequestProgress {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        self.pinned_to.map_entities(mapper);
        self.pinned.map_entities(mapper);
    }
}

/// Progress is left out of comparisons, so that a request under way equals a fresh copy of itself.
impl PartialEq for RequestProgress {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// Collects at most one item over the limit, so that an endless list is refused instead of hanging.
fn collect_capped<T, C: FromIterator<T>>(items: impl IntoIterator<Item = impl Into<T>>) -> C {
    items.into_iter().take(MAX_LIST + 1).map(Into::into).collect()
}

impl PathRequest {
    fn new(goal: Goal) -> Self {
        Self {
            goal,
            reach: GoalCondition::On,
            floor: None,
            allow_partial: false,
            max_cost: None,
            fewest_turns: false,
            algorithm: None,
            blocked: Vec::new(),
            occupied: Vec::new(),
            progress: RequestProgress::default(),
            priority: 0,
            follows: false,
            stops_at_obstacle: false,
            is_short_of_goal: false,
        }
    }

    /// Asks for the way to a position or a cell, or to chase an entity until it is caught.
    ///
    /// The path ends on the centre of a cell, or on a position itself: as near to it as the body can
    /// stand, if that is against a wall.
    pub fn to(goal: impl Into<NavPlace>) -> Self {
        Self::to_nearest([goal])
    }

    /// Asks for the way to whichever goal is cheapest to walk to. [`Route::goal_index`] says which.
    ///
    /// Goals that are blocked, outside the map or despawned are passed over, unless all are.
    pub fn to_nearest(goals: impl IntoIterator<Item = impl Into<NavPlace>>) -> Self {
        Self::new(Goal::Nearest(collect_capped(goals)))
    }

    /// Asks for the way to the cheapest cell that is at least `distance` cells from a threat, or on
    /// another floor. The way leads little nearer to the threat than the agent is, unless every way does.
    pub fn away_from(threat: impl Into<NavPlace>, distance: f32) -> Self {
        Self::away_from_all([threat], distance)
    }

    /// As [`Self::away_from`], for up to 256 threats at once. Those that are despawned are passed over, unless all are.
    pub fn away_from_all(
        threats: impl IntoIterator<Item = impl Into<NavPlace>>,
        distance: f32,
    ) -> Self {
        Self { reach: GoalCondition::Away(FloatOrd(distance)), ..Self::to_nearest(threats) }
    }

    /// Stays within `range` cells of an entity, at its pace, until the request is removed.
    ///
    /// The agent never arrives. If it cannot keep up, it comes as near as it can and waits. It fails only with
    /// [`PathError::TargetGone`] or [`PathError::Invalid`].
    pub fn follow(leader: Entity, range: f32) -> Self {
        Self { follows: true, ..Self::to(leader).within(range).allow_partial() }
    }

    /// Asks for the way through each point in turn, with a
    /// [`CheckpointReached`](crate::CheckpointReached) at each and no stop. Each part is the cheapest
    /// from the end of the one before.
    pub fn through(points: impl IntoIterator<Item = impl Into<NavPlace>>) -> Self {
        Self::new(Goal::Through(collect_capped(points)))
    }

    /// As [`Self::through`], round and round. It needs two points, and never arrives.
    pub fn patrol(points: impl IntoIterator<Item = impl Into<NavPlace>>) -> Self {
        Self::new(Goal::Patrol(collect_capped(points)))
    }

    /// Walks exactly the cells of a route, unsmoothed, from wherever on it the agent stands.
    ///
    /// The request fails if a step that is still to take becomes illegal, or if the agent is more than
    /// one step off the route. Options that choose among routes do not apply.
    pub fn along(route: &Route) -> Self {
        let steps = route.steps().map(|step| (step.to, step.is_portal));
        Self::new(Goal::Route([(route.start(), false)].into_iter().chain(steps).collect()))
    }

    /// As [`Self::along`], for a route that was planned without full knowledge of the map. The agent walks it as far as it is
    /// legal, and there arrives with `is_partial`.
    pub fn along_until_blocked(route: &Route) -> Self {
        Self { stops_at_obstacle: true, ..Self::along(route) }
    }

    /// Follows the flow field of an entity with a [`FieldRequest::to`](crate::FieldRequest::to), whose
    /// goals and lists of cells it takes on.
    ///
    /// That takes no search, unless the agent's size, profile or options differ from the field's.
    pub fn along_field(field: Entity) -> Self {
        Self::new(Goal::Field(field))
    }

    /// Ends on the centre of the cheapest cell within `range` cells of the goal, which may be solid.
    /// This has no effect on [`Self::away_from`].
    #[must_use]
    pub fn within(self, range: f32) -> Self {
        self.with_condition(GoalCondition::Within(FloatOrd(range)))
    }

    fn with_condition(self, reach: GoalCondition) -> Self {
        if self.flees() { self } else { Self { reach, ..self } }
    }

    /// As [`Self::within`], and with a [line of sight](crate::Grid::line_of_sight) to the goal.
    #[must_use]
    pub fn within_sight(self, range: f32) -> Self {
        self.with_condition(GoalCondition::InSight(FloatOrd(range)))
    }

    /// Ends where the agent's body is within `distance` world units of the goal's edge, on the side that is cheapest
    /// to get to.
    ///
    /// The edge of an entity is that of the cells which its `NavObstacle` covers, or else of its `NavBody`. A cell's
    /// is its outline. This takes the place of [`Self::within`], and has no effect on [`Self::away_from`].
    #[must_use]
    pub fn within_reach(self, distance: f32) -> Self {
        self.with_condition(GoalCondition::EdgeToEdge(FloatOrd(distance)))
    }

    /// Goes as near as possible to a goal that is blocked, cut off or over the cost limit: to the
    /// closest reachable cell, and of those that tie the cheapest. A goal outside the map still fails.
    #[must_use]
    pub fn allow_partial(mut self) -> Self {
        self.allow_partial = true;
        self
    }

    /// Fails with [`PathError::OverCostLimit`] if the way from where the agent stands costs more.
    /// Defaults to no limit.
    #[must_use]
    pub fn with_max_cost(mut self, cost: f32) -> Self {
        self.max_cost = Some(FloatOrd(cost));
        self
    }

    /// Takes a path with the fewest turns among the cheapest. This search is much slower.
    #[must_use]
    pub fn with_fewest_turns(mut self) -> Self {
        self.fewest_turns = true;
        self
    }

    /// Searches with a textbook algorithm, whose path may not be the cheapest, and may turn often. The
    /// default is a tuned search that always is the cheapest, and is much faster.
    #[must_use]
    pub fn with_algorithm(mut self, algorithm: Algorithm) -> Self {
        self.algorithm = Some(algorithm);
        self
    }

    /// Treats these cells as walls, such as enemies. Those that the agent starts on do not count.
    #[must_use]
    pub fn with_blocked_cells(
        mut self,
        cells: impl IntoIterator<Item = impl Into<NavCell>>,
    ) -> Self {
        self.blocked = collect_capped(cells);
        self
    }

    /// Crosses these cells but does not end on them, such as allies. Those that the agent starts on do
    /// not count.
    #[must_use]
    pub fn with_occupied_cells(
        mut self,
        cells: impl IntoIterator<Item = impl Into<NavCell>>,
    ) -> Self {
        self.occupied = collect_capped(cells);
        self
    }

    /// Sets the floor of goals that are positions. Defaults to the agent's floor when it asks.
    #[must_use]
    pub fn on_floor(mut self, floor: i32) -> Self {
        self.floor = Some(floor);
        self
    }

    /// Sets whose search comes first when requests must wait: the higher. Defaults to 0. Lower priorities
    /// keep a share of the budget, so every request is served.
    ///
    /// Inserting a request that differs only in its priority keeps the path, the checkpoints passed and
    /// any search under way.
    #[must_use]
    pub fn with_priority(mut self, priority: i32) -> Self {
        self.priority = priority;
        self
    }

    /// Whether the two are equal but for their priorities.
    pub(crate) fn asks_same_as(&self, other: &Self) -> bool {
        let Self {
            goal,
            reach,
            floor,
            allow_partial,
            max_cost,
            fewest_turns,
            algorithm,
            blocked,
            occupied,
            progress: _,
            priority: _,
            follows,
            stops_at_obstacle,
            is_short_of_goal,
        } = self;
        *goal == other.goal
            && *reach == other.reach
            && *floor == other.floor
            && *allow_partial == other.allow_partial
            && *max_cost == other.max_cost
            && *fewest_turns == other.fewest_turns
            && *algorithm == other.algorithm
            && *blocked == other.blocked
            && *occupied == other.occupied
            && *follows == other.follows
            && *stops_at_obstacle == other.stops_at_obstacle
            && *is_short_of_goal == other.is_short_of_goal
    }

    /// Whether the two have the same goals, and reach them in the same way.
    pub(crate) fn has_same_goals(&self, other: &Self) -> bool {
        (self.reach, self.floor) == (other.reach, other.floor) && self.goal == other.goal
    }

    /// How many checkpoints the two have in common, counted from the first.
    pub(crate) fn shared_checkpoints(&self, other: &Self) -> usize {
        let count = match (&self.goal, &other.goal) {
            _ if self.has_same_goals(other) => return usize::MAX,
            _ if (self.reach, self.floor) != (other.reach, other.floor) => 0,
            (Goal::Through(a), Goal::Through(b)) => a.len().min(b.len()).saturating_sub(1),
            (Goal::Patrol(a), Goal::Patrol(b)) => a.len().min(b.len()),
            _ => 0,
        };
        self.goals().iter().zip(other.goals()).take(count).take_while(|(a, b)| a == b).count()
    }

    /// Fixes the goals on a grid, unless they have been.
    pub(crate) fn pin(&mut self, owner: Option<Entity>, localize: impl Fn(NavPlace) -> NavPlace) {
        let is_position =
            |goal: &NavPlace| matches!(goal, NavPlace::Position(_) | NavPlace::Point(_));
        if self.progress.pinned_to != owner {
            let needs_pin = owner.is_some() && self.goals().iter().any(is_position);
            self.progress.pinned =
                self.goals().iter().filter(|_| needs_pin).copied().map(localize).collect();
            self.progress.pinned_to = owner;
        }
    }

    /// The goals in a grid's frame.
    pub(crate) fn goals_on(&self, owner: Option<Entity>) -> &[NavPlace] {
        let RequestProgress { pinned_to, pinned, .. } = &self.progress;
        if *pinned_to == owner && pinned.len() == self.goals().len() {
            pinned
        } else {
            self.goals()
        }
    }

    /// A path must cost less than this.
    pub(crate) fn limit(&self) -> PathCost {
        self.max_cost.map_or(PathCost::MAX, |cost| path_cost_over(cost.0))
    }

    /// The same request, without its range.
    pub(crate) fn onto_goal(self) -> Self {
        Self { reach: GoalCondition::On, ..self }
    }

    /// Whether the request has terms that only a search can honour.
    pub(crate) fn has_terms_for_search(&self) -> bool {
        self.max_cost.is_some() || !self.occupied.is_empty()
    }

    pub(crate) fn flees(&self) -> bool {
        matches!(self.reach, GoalCondition::Away(_))
    }

    /// Fails if a value is out of range.
    pub(crate) fn check(&self) -> Result<(), PathError> {
        let distance = match self.reach {
            GoalCondition::On => 0.0,
            GoalCondition::Within(cells)
            | GoalCondition::InSight(cells)
            | GoalCondition::Away(cells) => cells.0,
            GoalCondition::EdgeToEdge(distance) => distance.0,
        };
        let fewest_goals = match self.goal {
            Goal::Route(_) | Goal::Field(_) => 0,
            Goal::Nearest(_) | Goal::Through(_) => 1,
            Goal::Patrol(_) => 2,
        };
        let longest_list = self.goals().len().max(self.blocked.len()).max(self.occupied.len());
        let require =
            |holds: bool, cause| if holds { Ok(()) } else { Err(PathError::Invalid { cause }) };
        require(self.goals().len() >= fewest_goals, "there must be a goal, and for a patrol two")?;
        require(longest_list <= MAX_LIST, "a list may have at most 65536 items")?;
        require(
            !self.flees() || self.goals().len() <= MAX_THREATS,
            "there may be at most 256 threats",
        )?;
        require(distance >= 0.0, "a range or distance must be at least 0")?;
        require(self.max_cost.is_none_or(|cost| cost.0 >= 0.0), "a cost limit must be at least 0")?;
        require(
            self.algorithm.is_none_or(Algorithm::is_valid),
            "the weight of weighted A* must be finite and at least 1",
        )
    }
}

impl MapEntities for PathRequest {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        self.goal.map_entities(mapper);
        self.progress.map_entities(mapper);
    }
}
