//! What a game asks for.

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

/// The most goals or points of a request, and the most cells in each of its lists.
const MAX_LIST: usize = 1 << 16;

/// A standing order to find, and keep, the cheapest way to a goal.
///
/// It yields any number of [`Path`](crate::Path)s, then at most one [`Arrived`](crate::Arrived) or
/// [`PathFailed`](crate::PathFailed), after which it is gone. It waits while there is no map.
/// Inserting an equal request changes nothing, a different one replaces it, and removing it stops the
/// agent; none of these sends an event. [`NavQuery::find_path`](crate::NavQuery::find_path) answers
/// one at once instead. A clone of one that is under way resumes it; the one in an event starts afresh.
///
/// Distances are straight lines in cells, from the nearest cell of the body. A value that is out of
/// range, or a list of over 65,536 items, fails the request with [`PathError::Invalid`].
#[derive(Component, Debug, Clone, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_navgrid"]
#[require(Transform)]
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
    pub(crate) progress: RequestProgress,
}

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
#[derive(Debug, Clone, Copy, PartialEq, Reflect)]
#[type_path = "bevy_navgrid::search::request"]
#[type_name = "Reach"]
pub(crate) enum GoalCondition {
    On,
    Within(FloatOrd),
    InSight(FloatOrd),
    Away(FloatOrd),
}

/// What has become of a request. It is kept there so that a saved game carries on.
#[derive(Debug, Clone, Copy, Default, Reflect)]
#[type_path = "bevy_navgrid::search::request"]
#[type_name = "Progress"]
pub(crate) struct RequestProgress {
    /// The points or cells passed so far.
    pub(crate) passed: u32,
    /// The agent's floor when it asked.
    pub(crate) asked_on: Option<i32>,
}

impl PartialEq for RequestProgress {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// One more than the limit is kept, so that an endless list is refused and not collected.
pub(crate) fn listed<T, C: FromIterator<T>>(items: impl IntoIterator<Item = impl Into<T>>) -> C {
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
        }
    }

    /// Asks for the way to a position or a cell, or to chase an entity.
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
        Self::new(Goal::Nearest(listed(goals)))
    }

    /// Asks for the way to the cheapest cell that is at least `distance` cells from a threat, or on
    /// another floor.
    pub fn away_from(threat: impl Into<NavPlace>, distance: f32) -> Self {
        Self { reach: GoalCondition::Away(FloatOrd(distance)), ..Self::to(threat) }
    }

    /// Asks for the way through each point in turn, with a
    /// [`CheckpointReached`](crate::CheckpointReached) at each and no stop. Each part is the cheapest
    /// from the end of the one before.
    pub fn through(points: impl IntoIterator<Item = impl Into<NavPlace>>) -> Self {
        Self::new(Goal::Through(listed(points)))
    }

    /// As [`Self::through`], round and round. It needs two points, and never arrives.
    pub fn patrol(points: impl IntoIterator<Item = impl Into<NavPlace>>) -> Self {
        Self::new(Goal::Patrol(listed(points)))
    }

    /// Walks exactly the cells of a route, unsmoothed, from wherever on it the agent stands.
    ///
    /// It fails if a step that is still to take becomes illegal, or if the agent is more than one step
    /// off the route. Options that choose among routes do not apply.
    pub fn along(route: &Route) -> Self {
        let steps = route.steps().map(|step| (step.to, step.is_portal));
        Self::new(Goal::Route([(route.start(), false)].into_iter().chain(steps).collect()))
    }

    /// Follows the flow field of an entity with a [`FieldRequest::to`](crate::FieldRequest::to), whose
    /// goals and lists of cells it takes on.
    ///
    /// That takes no search, unless the agent's size, profile or options differ from the field's.
    pub fn along_field(field: Entity) -> Self {
        Self::new(Goal::Field(field))
    }

    /// Ends on the centre of the cheapest cell within `range` cells of the goal, which may be solid.
    /// It has no effect on [`Self::away_from`].
    #[must_use]
    pub fn within(self, range: f32) -> Self {
        self.reaching(GoalCondition::Within(FloatOrd(range)))
    }

    fn reaching(self, reach: GoalCondition) -> Self {
        if matches!(self.reach, GoalCondition::Away(_)) { self } else { Self { reach, ..self } }
    }

    /// As [`Self::within`], and with a [line of sight](crate::Grid::line_of_sight) to the goal.
    #[must_use]
    pub fn within_sight(self, range: f32) -> Self {
        self.reaching(GoalCondition::InSight(FloatOrd(range)))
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

    /// Of the cheapest paths, takes one with the fewest turns. This search is much slower.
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
        self.blocked = listed(cells);
        self
    }

    /// Crosses these cells but does not end on them, such as allies. Those that the agent starts on do
    /// not count.
    #[must_use]
    pub fn with_occupied_cells(
        mut self,
        cells: impl IntoIterator<Item = impl Into<NavCell>>,
    ) -> Self {
        self.occupied = listed(cells);
        self
    }

    /// Sets the floor of goals that are positions. Defaults to the agent's floor when it asks.
    #[must_use]
    pub fn on_floor(mut self, floor: i32) -> Self {
        self.floor = Some(floor);
        self
    }

    /// The goals, points or threat as they were given. A route or a field has none.
    pub fn goals(&self) -> &[NavPlace] {
        match &self.goal {
            Goal::Nearest(places) => places,
            Goal::Through(places) | Goal::Patrol(places) => places,
            Goal::Route(_) | Goal::Field(_) => &[],
        }
    }

    /// The least cost that is too much.
    pub(crate) fn limit(&self) -> PathCost {
        self.max_cost.map_or(PathCost::MAX, |cost| path_cost_over(cost.0))
    }

    pub(crate) fn has_checkpoints(&self) -> bool {
        matches!(self.goal, Goal::Through(_) | Goal::Patrol(_))
    }

    pub(crate) fn check(&self) -> Result<(), PathError> {
        let distance = match self.reach {
            GoalCondition::On => 0.0,
            GoalCondition::Within(cells)
            | GoalCondition::InSight(cells)
            | GoalCondition::Away(cells) => cells.0,
        };
        let fewest_goals = match self.goal {
            Goal::Route(_) | Goal::Field(_) => 0,
            Goal::Nearest(_) | Goal::Through(_) => 1,
            Goal::Patrol(_) => 2,
        };
        let lists = [self.goals().len(), self.blocked.len(), self.occupied.len()];
        let rules = [
            (lists[0] >= fewest_goals, "there must be a goal, and for a patrol two"),
            (lists.iter().all(|&length| length <= MAX_LIST), "a list may have at most 65536 items"),
            (distance >= 0.0, "a range or distance must be at least 0"),
            (self.max_cost.is_none_or(|cost| cost.0 >= 0.0), "a cost limit must be at least 0"),
            (
                self.algorithm.is_none_or(Algorithm::is_valid),
                "the weight of weighted A* must be finite and at least 1",
            ),
        ];
        let broken = rules.into_iter().find(|&(holds, _)| !holds);
        broken.map_or(Ok(()), |(_, cause)| Err(PathError::Invalid { cause }))
    }
}

impl MapEntities for PathRequest {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        self.goal.map_entities(mapper);
    }
}
