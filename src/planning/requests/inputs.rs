//! All that decides an agent's path, apart from the map and where things stand.

use std::sync::Arc;

use crate::grid::Grid;
use crate::grid::agent::body::NavBody;
use crate::grid::agent::profile::NavProfile;
use crate::grid::agent::step_rule::{InvalidAgent, StepRule};
use crate::planning::tasks::field_worker::FieldInputs;
use crate::request::path_request::{Goal, GoalCondition, PathRequest};

#[derive(Debug, Clone)]
pub(crate) struct PlanInputs {
    /// As the game gave it.
    pub(crate) request: Arc<PathRequest>,
    /// The same, but with the goals of any field that it follows.
    pub(crate) resolved: Arc<PathRequest>,
    pub(crate) field: Option<Arc<FieldInputs>>,
    pub(crate) body: NavBody,
    /// `None` for the default.
    pub(crate) profile: Option<Arc<NavProfile>>,
    /// Whether the agent would have its path smoothed.
    pub(crate) smooth: bool,
    /// The agent's floor when it asked.
    pub(crate) floor: i32,
    /// Whether it chases an entity or follows a field.
    pub(crate) has_moving_goal: bool,
    /// Whether its paths may end elsewhere than on a goal.
    pub(crate) has_reach: bool,
}

impl PlanInputs {
    pub(crate) fn new(
        request: &PathRequest,
        field: Option<&Arc<FieldInputs>>,
        (body, profile): (NavBody, Option<&NavProfile>),
        smooth: bool,
        floor: i32,
    ) -> Self {
        let request = Arc::new(request.clone());
        let resolved = field.map_or(request.clone(), |field| {
            let (mut own, theirs) = (PathRequest::clone(&request), &field.request.terms);
            (own.goal, own.reach) = (theirs.goal.clone(), theirs.reach);
            own.blocked.extend(&theirs.blocked);
            own.occupied.extend(&theirs.occupied);
            Arc::new(own)
        });
        let is_chase = request.goals().iter().any(|goal| goal.is_entity());
        Self {
            has_moving_goal: is_chase || matches!(request.goal, Goal::Field(_)),
            has_reach: resolved.reach != GoalCondition::On,
            floor: field.map_or(floor, |field| field.floor),
            profile: profile.cloned().map(Arc::new),
            field: field.cloned(),
            request,
            resolved,
            body,
            smooth,
        }
    }

    /// Whether they were made for an agent like this.
    #[inline(always)]
    pub(crate) fn suits(
        &self,
        body: Option<&NavBody>,
        profile: Option<&NavProfile>,
        smooth: bool,
    ) -> bool {
        self.smooth == smooth
            && self.body == body.copied().unwrap_or_default()
            && self.profile.as_deref() == profile.filter(|profile| !profile.is_default())
    }

    /// A route that was shown is walked as it was shown.
    pub(crate) fn is_smooth(&self) -> bool {
        self.smooth && !matches!(self.request.goal, Goal::Route(_))
    }

    pub(crate) fn rule<'a>(&'a self, grid: &'a Grid) -> Result<StepRule<'a>, InvalidAgent> {
        StepRule::new(grid, &self.body, self.profile.as_deref())
    }

    /// Whether legs that were checked on one set of terms are safe on the other.
    pub(crate) fn has_same_walls(&self, other: &Self) -> bool {
        (self.body, &self.profile) == (other.body, &other.profile)
            && self.resolved.blocked == other.resolved.blocked
    }

    /// Whether a field's routes are the ones that this agent would find by itself.
    pub(crate) fn agrees_with(&self, field: &FieldInputs, grid: &Grid) -> bool {
        let footprint = |body| StepRule::new(grid, body, None).ok().map(|rule| rule.footprint);
        let (own, theirs) = (&self.resolved, &field.request.terms);
        footprint(&self.body) == footprint(&field.body)
            && self.profile.as_deref() == field.profile.as_ref()
            && (&own.blocked, &own.occupied) == (&theirs.blocked, &theirs.occupied)
            && !own.fewest_turns
            && own.algorithm.is_none()
    }
}
