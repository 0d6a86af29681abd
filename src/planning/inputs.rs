//! All that decides a path or a field, apart from the map and where entities stand.

use std::sync::Arc;

use bevy::prelude::*;

use crate::grid::Grid;
use crate::grid::agent::body::NavBody;
use crate::grid::agent::profile::NavProfile;
use crate::grid::agent::step_rule::{InvalidAgent, StepRule};
use crate::grid::changes::{Changes, SeenChanges};
use crate::request::field_request::FieldRequest;
use crate::request::path_request::{Goal, GoalCondition, PathRequest};
use crate::request::place::NavPlace;
use crate::search::smoothing::Smoothing;

/// A body that has grown by this many cells may still walk its old path, past the corners that it just cleared.
const BRUSH_CELLS: f64 = 0.02;

/// How many cells the middles of a body and a goal may be farther apart than their edges.
const LARGE_GOAL_CELLS: f32 = 8.0;

/// How an agent's paths are smoothed. Whatever moves the agent sets it.
#[derive(Component, Debug, Default)]
pub(crate) struct PathSmoothing(pub(crate) Smoothing);

/// The part of [`PlanInputs`] that comes from the agent's other components.
#[derive(Clone, Copy)]
pub(super) struct AgentInputs<'a> {
    pub(super) body: NavBody,
    /// `None` for the default.
    pub(super) profile: Option<&'a NavProfile>,
    pub(super) smoothing: Smoothing,
}

/// The inputs of a distance field.
#[derive(Debug, PartialEq)]
pub(super) struct FieldInputs {
    pub(super) request: FieldRequest,
    pub(super) body: NavBody,
    /// `None` for the default.
    pub(super) profile: Option<NavProfile>,
    pub(super) floor: i32,
}

impl FieldInputs {
    pub(super) fn rule<'a>(&'a self, grid: &'a Grid) -> Result<StepRule<'a>, InvalidAgent> {
        StepRule::new(grid, &self.body, self.profile.as_ref())
    }
}

/// The inputs of a path. It is cheap to clone, since each job takes a copy.
#[derive(Debug, Clone)]
pub(crate) struct PlanInputs {
    /// The request as the game gave it. The game may have changed its priority since.
    pub(crate) request: Arc<PathRequest>,
    /// The request with the goals of the flow field that it follows, if it follows one.
    pub(super) resolved: Arc<PathRequest>,
    pub(super) field: Option<Arc<FieldInputs>>,
    body: NavBody,
    profile: Option<Arc<NavProfile>>,
    smoothing: Smoothing,
    /// The floor of goals that are given as positions: the agent's when it asked.
    pub(super) floor: i32,
    /// Whether the request chases an entity or follows a field.
    pub(super) has_moving_goal: bool,
    /// False if it is enough to come near a goal, to see it, or to get away from it.
    pub(super) ends_on_goal: bool,
}

impl PlanInputs {
    pub(super) fn new(
        request: &PathRequest,
        field: Option<&Arc<FieldInputs>>,
        agent: AgentInputs,
        floor: i32,
    ) -> Self {
        let request = Arc::new(request.clone());
        let resolved = match field {
            Some(field) => Arc::new(with_goals_of(&request, &field.request)),
            // The agent keeps its distance along the way, so that way must lead to the leader.
            None if request.follows
                && agent.smoothing != Smoothing::Off
                && request.check().is_ok() =>
            {
                Arc::new(PathRequest::clone(&request).onto_goal())
            }
            None => request.clone(),
        };
        let is_chase = request.goals().iter().any(|goal| goal.is_entity());
        Self {
            has_moving_goal: is_chase || matches!(request.goal, Goal::Field(_)),
            ends_on_goal: resolved.reach == GoalCondition::On,
            floor: field.map_or(floor, |field| field.floor),
            field: field.cloned(),
            request,
            resolved,
            body: agent.body,
            profile: agent.profile.cloned().map(Arc::new),
            smoothing: agent.smoothing,
        }
    }

    /// Whether these inputs were made for an agent like this one.
    #[inline(always)]
    pub(super) fn is_for(&self, agent: AgentInputs) -> bool {
        self.smoothing == agent.smoothing
            && self.body == agent.body
            && self.profile.as_deref() == agent.profile
    }

    /// Whether the request is for the nearest of several goals, some of which are entities.
    pub(super) fn chooses_among_entities(&self) -> bool {
        self.has_moving_goal
            && matches!(&self.request.goal, Goal::Nearest(goals) if goals.len() > 1)
            && !self.request.flees()
    }

    /// The entity that a path to the goal with this index chases or follows.
    pub(super) fn target(&self, goal_index: usize) -> Option<Entity> {
        match &self.request.goal {
            Goal::Nearest(goals) if !self.request.flees() => match goals.get(goal_index)? {
                &NavPlace::Entity(entity) => Some(entity),
                _ => None,
            },
            _ => None,
        }
    }

    /// These inputs, for a path to a position on the way. Only the request's walls still count.
    pub(super) fn to_via_point(&self) -> Self {
        let mut resolved = PathRequest::to(Vec2::ZERO);
        resolved.blocked.clone_from(&self.resolved.blocked);
        Self { resolved: Arc::new(resolved), ..self.clone() }
    }

    /// The range in cells, if it is enough to come within one. From edge to edge, this allows for a large goal.
    pub(crate) fn range(&self, grid: &Grid) -> Option<f32> {
        match self.resolved.reach {
            GoalCondition::Within(range) | GoalCondition::InSight(range) => Some(range.0),
            GoalCondition::EdgeToEdge(reach) => {
                Some(reach.0 / grid.cell_width() + LARGE_GOAL_CELLS)
            }
            GoalCondition::On | GoalCondition::Away(_) => None,
        }
    }

    /// A route that the game has given is walked as it was given.
    pub(super) fn smoothing(&self) -> Smoothing {
        if matches!(self.request.goal, Goal::Route(_)) { Smoothing::Off } else { self.smoothing }
    }

    pub(crate) fn is_smooth(&self) -> bool {
        self.smoothing() != Smoothing::Off
    }

    #[inline(always)]
    pub(super) fn rule<'a>(&'a self, grid: &'a Grid) -> Result<StepRule<'a>, InvalidAgent> {
        StepRule::new(grid, &self.body, self.profile.as_deref())
    }

    /// The changes that can concern a path on these inputs. `rule` is [`Self::rule`].
    #[inline]
    pub(super) fn relevant<'a>(&self, changes: &'a Changes, rule: &StepRule) -> SeenChanges<'a> {
        if self.ends_on_goal || !matches!(self.resolved.reach, GoalCondition::InSight(_)) {
            changes.seen_by(rule.class())
        } else {
            changes.seen_by_viewer(rule.class())
        }
    }

    /// Whether a path that is clear of walls under these inputs is also clear under `other`.
    pub(super) fn has_same_walls(&self, other: &Self) -> bool {
        self.body == other.body
            && self.profile == other.profile
            && self.resolved.blocked == other.resolved.blocked
    }

    /// Whether the body is so much larger than it was that it must not brush the walls by the difference.
    pub(super) fn has_outgrown(&self, old: &Self, grid: &Grid) -> bool {
        let (Ok(now), Ok(before)) = (self.rule(grid), old.rule(grid)) else { return true };
        let slack = if now.footprint == before.footprint {
            BRUSH_CELLS * grid.placement.width
        } else {
            0.0
        };
        now.radius > before.radius + slack
    }

    /// Whether a field's routes are the ones that this agent would find by itself.
    pub(super) fn agrees_with(&self, field: &FieldInputs, grid: &Grid) -> bool {
        let footprint = |body| StepRule::new(grid, body, None).ok().map(|rule| rule.footprint);
        footprint(&self.body) == footprint(&field.body)
            && self.profile.as_deref() == field.profile.as_ref()
            && self.resolved.blocked == field.request.terms.blocked
            && self.resolved.occupied == field.request.terms.occupied
            && !self.resolved.fewest_turns
            && self.resolved.algorithm.is_none()
    }
}

/// `request`, with the goals and the lists of cells of the field that it follows.
fn with_goals_of(request: &PathRequest, field: &FieldRequest) -> PathRequest {
    let mut resolved = request.clone();
    resolved.goal = field.terms.goal.clone();
    resolved.reach = field.terms.reach;
    resolved.progress = field.terms.progress.clone();
    resolved.blocked.extend(&field.terms.blocked);
    resolved.occupied.extend(&field.terms.occupied);
    resolved
}
