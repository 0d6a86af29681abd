//! Answers a search from the [index](crate::grid::index), with no search over the cells.
//!
//! The index may be of an easier map than the body's own: one without its blocked cells, its profile, or the walls
//! that have been built since. No trip is cheaper for the body than there. So if the body can take the index's
//! route at the same cost, that route is its cheapest too.

use bevy::math::IRect;

use super::options::SearchOptions;
use super::searcher::Searcher;
use super::status::SearchStatus;
use super::technique::{Objective, Technique, choose_technique};
use super::work_counter::NANOS_PER_WORK;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::cost::CellCost;
use crate::grid::index::support::runs::{Run, Walk, cost_of_runs};
use crate::grid::index::{Index, IndexKind};
use crate::grid::storage::cell_set::CellSet;
use crate::route::{Corner, Route};

/// Cluster tables flood two leaves however short the trip. Within this many cells, plain A* is mostly done sooner.
const SHORT_TRIP: i32 = 12;
/// It gets about as much work as those floods take.
const SHORT_TRIP_WORK: u64 = 300;
/// The steps that are given their costs, or checked by the tables, in one unit of work.
const STEPS_A_UNIT: u64 = 25;

impl Searcher {
    /// The cheapest route to any of `ends`. `None` if the index cannot tell.
    #[inline]
    pub(super) fn find_by_index(
        &mut self,
        rule: &StepRule,
        start: LatticeCoord,
        ends: &[LatticeCoord],
    ) -> Option<Route> {
        let (index, is_exact) = rule.index()?;
        if index.kind() == IndexKind::Clusters
            && let &[end] = ends
            && let Some(route) = self.try_short_trip(rule, start, end)
        {
            return Some(route);
        }
        let counter = &mut self.best_first.counter;
        let route = index.find(&mut self.index_search, start, ends).and_then(|walk| {
            let route = build_route(rule, index, start, walk);
            let steps = u64::from(route.last().step);
            counter.add_work(if is_exact || rule.tables.is_some() {
                steps / STEPS_A_UNIT
            } else {
                steps
            });
            (is_exact || can_take(rule, &route, walk)).then_some(route)
        });
        let work = self.index_search.take_work();
        counter.expansions += work.expansions;
        counter.add_work((work.nanos / NANOS_PER_WORK).saturating_sub(work.expansions));
        route
    }

    /// Gives plain A* a little time, if the end is near.
    fn try_short_trip(
        &mut self,
        rule: &StepRule,
        start: LatticeCoord,
        end: LatticeCoord,
    ) -> Option<Route> {
        if (end.xy - start.xy).abs().max_element() > SHORT_TRIP {
            return None;
        }
        let [start, end] = [start, end].map(|coord| rule.grid.store.node(coord));
        let Technique::SingleGoal { goal, expander } =
            choose_technique(rule, Objective::OneEnd(end), &SearchOptions::DEFAULT)
        else {
            return None;
        };
        self.begin_single_goal(rule, start, goal);
        match self.advance_single_goal(rule, goal, expander, SHORT_TRIP_WORK) {
            SearchStatus::Found(route) => Some(route),
            SearchStatus::Paused | SearchStatus::NoRoute => None,
        }
    }
}

/// The route of a walk, at the costs of the index's own cells.
#[inline]
fn build_route(rule: &StepRule, index: &Index, start: LatticeCoord, walk: &Walk) -> Route {
    let lattice = rule.grid.lattice();
    let mut last = Corner { coord: start, step: 0, cost: 0, is_portal: false };
    let after = |last: Corner, run: Run, cost: CellCost| Corner {
        coord: last.coord.offset(run.offset()),
        step: last.step + run.steps,
        cost: last.cost + cost.times(lattice.step_length(run.direction) * u64::from(run.steps)),
        is_portal: false,
    };
    // Changes of cost add about half as many corners again.
    let spare = if index.only_cost().is_some() { 0 } else { walk.0.len() / 2 };
    let mut corners = Vec::with_capacity(walk.0.len() + 1 + spare);
    corners.push(last);
    if let Some(cost) = index.only_cost() {
        corners.extend(walk.0.iter().map(|&run| {
            last = after(last, run, cost);
            last
        }));
        return Route::from_corners(rule.grid.layout, corners);
    }
    let store = index.basis();
    let mut node = store.node(start);
    for &Run { direction, steps } in &walk.0 {
        let mut cost_before = None;
        for _ in 0..steps {
            node = store.step(node, direction);
            let cost = store.cost(node);
            if cost_before.replace(cost) == Some(cost) {
                corners.pop();
            }
            last = after(last, Run { direction, steps: 1 }, cost);
            corners.push(last);
        }
    }
    Route::from_corners(rule.grid.layout, corners)
}

/// Whether the body can take every step of a route, and pays what the route says.
fn can_take(rule: &StepRule, route: &Route, walk: &Walk) -> bool {
    let start = route.corners[0].coord;
    let cost = match rule.tables {
        Some(tables) => {
            cost_of_runs(&tables.store, tables.lattice(), tables.store.node(start), &walk.0)
        }
        None => {
            let steps = route.coords_from(0).zip(route.coords_from(1).take(route.step_count()));
            steps.map(|(from, to)| rule.cost_between(from, to, false)).sum()
        }
    };
    cost == Some(route.last().cost)
        && rule.blocked.is_none_or(|blocked| avoids(rule, blocked, start, walk))
}

fn avoids(rule: &StepRule, blocked: &CellSet, mut from: LatticeCoord, walk: &Walk) -> bool {
    walk.0.iter().all(|run| {
        let first = from;
        from = from.offset(run.offset());
        let swept = IRect::from_corners(first.xy, from.xy).inflate(rule.footprint.reach());
        let is_allowed =
            |step| rule.moves(first.offset(run.direction.offset() * step)).has(run.direction);
        !blocked.has_any_in(swept, first.floor) || (0..run.steps as i32).all(is_allowed)
    })
}
