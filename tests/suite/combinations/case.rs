//! A random request, and its answer by brute force.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::assert_cost;
use crate::support::layered_model::{AgentModel, LayeredModel};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum GoalCondition {
    On,
    Within(f32),
    InSight(f32),
    Away(f32),
}

#[derive(Debug)]
pub(super) struct Case {
    pub(super) agent_model: AgentModel,
    pub(super) start: NavCell,
    pub(super) goals: Vec<NavCell>,
    pub(super) condition: GoalCondition,
    pub(super) occupied: Vec<NavCell>,
    pub(super) is_partial_allowed: bool,
    pub(super) limit: Option<f32>,
}

impl Case {
    pub(super) fn random(rng: &mut Rng, map: &LayeredModel) -> Option<Self> {
        let mut agent_model = AgentModel::random(rng, map);
        let start = map.random_standing_cell(rng, &agent_model)?;
        let range = rng.choice([0.0, 1.0, 1.5, 3.2, 24.5]).unwrap();
        let condition = rng
            .choice([
                GoalCondition::On,
                GoalCondition::On,
                GoalCondition::Within(range),
                GoalCondition::InSight(range),
                GoalCondition::Away(range),
            ])
            .unwrap();
        let own = map.covered(&agent_model, start);
        let mut others = || {
            let count = rng.choice([0, 0, 6]).unwrap();
            (0..count)
                .map(|_| map.random_cell(rng))
                .filter(|cell| !own.contains(cell))
                .collect::<Vec<_>>()
        };
        let occupied = others();
        agent_model.blocked = others();
        let count = if matches!(condition, GoalCondition::Away(_)) {
            1
        } else {
            rng.choice([1, 1, 3, 9]).unwrap()
        };
        let goals: Vec<_> = (0..count).map(|_| map.random_cell(rng)).collect();
        let limit = (rng.u8(..4) == 0).then(|| rng.f32() * 30.0);
        let case = Self {
            agent_model,
            start,
            goals,
            condition,
            occupied,
            is_partial_allowed: rng.bool(),
            limit,
        };
        // Where a wide body stands to cover a cramped goal has a test of its own.
        let is_roomy = |&goal: &NavCell| {
            map.cost(&case.agent_model, goal).is_some() && case.is_free(map, goal)
        };
        (condition != GoalCondition::On
            || case.agent_model.side == 1
            || case.goals.iter().all(is_roomy))
        .then_some(case)
    }

    pub(super) fn request(&self) -> PathRequest {
        let nearest = PathRequest::to_nearest(self.goals.clone());
        let mut request = match self.condition {
            GoalCondition::On => nearest,
            GoalCondition::Within(range) => nearest.within(range),
            GoalCondition::InSight(range) => nearest.within_sight(range),
            GoalCondition::Away(distance) => PathRequest::away_from(self.goals[0], distance),
        };
        if self.is_partial_allowed {
            request = request.allow_partial();
        }
        if let Some(limit) = self.limit {
            request = request.with_max_cost(limit);
        }
        request
            .with_blocked_cells(self.agent_model.blocked.clone())
            .with_occupied_cells(self.occupied.clone())
    }

    fn is_free(&self, map: &LayeredModel, cell: NavCell) -> bool {
        map.covered(&self.agent_model, cell).iter().all(|cell| !self.occupied.contains(cell))
    }

    fn meets(&self, map: &LayeredModel, cell: NavCell, goal: NavCell) -> bool {
        let cells = map.covered(&self.agent_model, cell);
        let is_within = |cell: NavCell, range: f32| {
            cell.floor == goal.floor && map.distance(cell, goal) <= f64::from(range) + 1e-6
        };
        match self.condition {
            GoalCondition::On => cell == goal,
            GoalCondition::Within(range) => cells.iter().any(|&cell| is_within(cell, range)),
            GoalCondition::InSight(range) => {
                cells.iter().any(|&cell| is_within(cell, range) && map.line_of_sight(cell, goal))
            }
            GoalCondition::Away(least) => cells.iter().all(|&cell| !is_within(cell, least - 1e-4)),
        }
    }

    /// Floors apart, then distance squared. Less is closer.
    fn goal_distance(&self, map: &LayeredModel, cell: NavCell) -> (u32, i64) {
        let sign = if matches!(self.condition, GoalCondition::Away(_)) { -1 } else { 1 };
        let to = |&goal: &NavCell| {
            let gaps = map
                .covered(&self.agent_model, cell)
                .into_iter()
                .map(|cell| map.distance(cell, goal).powi(2).round() as i64);
            (cell.floor.abs_diff(goal.floor), sign * gaps.min().unwrap())
        };
        self.goals.iter().map(to).min().unwrap()
    }

    /// The cells that may be ended on, with their costs.
    pub(super) fn ends(&self, map: &LayeredModel) -> BTreeMap<NavCell, f64> {
        let GoalCondition::Away(distance) = self.condition else {
            return self.ends_for(map, &self.agent_model);
        };
        // The manual's rule for the margin that an escape gives its threat.
        let threat = self.goals[0];
        let gap = |cell| (-self.goal_distance(map, cell).1 as f64).sqrt();
        let mut cornered = None;
        for share in [0.8, 0.6, 0.4, 0.2, 0.0] {
            let margin = share * gap(self.start).min(distance.into()).min(24.0);
            let mut wary = self.agent_model.clone();
            let is_near = |cell: &NavCell| {
                [cell.floor, self.start.floor] == [threat.floor; 2]
                    && map.distance(*cell, threat) < margin - 1e-9
            };
            wary.blocked.extend(map.grid.cells().filter(is_near));
            let ends = self.ends_for(map, &wary);
            let is_worthwhile = |cell| {
                self.is_partial_allowed
                    && share > 0.0
                    && gap(cell) >= 1.5 * gap(self.start).max(1.0)
            };
            if ends.keys().any(|&cell| self.meets(map, cell, threat) || is_worthwhile(cell)) {
                return ends;
            }
            cornered.get_or_insert(ends);
        }
        cornered.unwrap()
    }

    pub(super) fn ends_for(
        &self,
        map: &LayeredModel,
        agent_model: &AgentModel,
    ) -> BTreeMap<NavCell, f64> {
        let mut ends = map.distances(agent_model, self.start);
        ends.retain(|&cell, &mut cost| {
            self.is_free(map, cell) && self.limit.is_none_or(|limit| cost <= limit.into())
        });
        ends
    }

    #[track_caller]
    pub(super) fn assert_answer(
        &self,
        map: &LayeredModel,
        ends: &BTreeMap<NavCell, f64>,
        answer: Result<&Route, &PathError>,
    ) {
        // A wide body that cannot get its middle onto any goal may end wherever it covers one.
        let reachable = || map.distances(&self.agent_model, self.start);
        let may_cover = self.condition == GoalCondition::On
            && self.agent_model.side > 1
            && !reachable().keys().any(|cell| self.goals.contains(cell));
        let meets = |cell, goal| {
            self.meets(map, cell, goal)
                || (may_cover && map.covered(&self.agent_model, cell).contains(&goal))
        };
        let is_goal = |cell| self.goals.iter().any(|&goal| meets(cell, goal));
        let cheapest = ends.iter().filter(|end| is_goal(*end.0)).map(|end| *end.1).reduce(f64::min);
        let Ok(route) = answer else {
            assert!(cheapest.is_none() && !self.is_partial_allowed, "{answer:?} for {self:?}");
            return;
        };
        map.assert_legal(&self.agent_model, route);
        assert!(
            route.start() == self.start && ends.contains_key(&route.end()),
            "{route:?} for {self:?}"
        );
        assert_eq!(route.is_partial(), cheapest.is_none(), "{route:?} for {self:?}");
        if let Some(cheapest) = cheapest {
            assert!(meets(route.end(), self.goals[route.goal_index()]), "{route:?} for {self:?}");
            return assert_cost(route.cost(), cheapest);
        }
        let ranked =
            ends.iter().map(|(&cell, cost)| (self.goal_distance(map, cell), cost.to_bits()));
        let (closest, cost) = ranked.min().unwrap();
        assert!(
            self.is_partial_allowed && self.goal_distance(map, route.end()) == closest,
            "{route:?} for {self:?}"
        );
        assert_cost(route.cost(), f64::from_bits(cost));
    }
}
