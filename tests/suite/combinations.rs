//! Random maps, bodies, profiles and goals, each compared with a brute-force search.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;
use bevy_navgrid::graph::Algorithm;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::game::Game;
use crate::support::keep::{Keep, Visitor};
use crate::support::{Seed, assert_cost};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Reach {
    On,
    Within(f32),
    InSight(f32),
    Away(f32),
}

#[derive(Debug)]
struct Question {
    visitor: Visitor,
    start: NavCell,
    goals: Vec<NavCell>,
    reach: Reach,
    occupied: Vec<NavCell>,
    is_partial_allowed: bool,
    limit: Option<f32>,
}

impl Question {
    fn random(rng: &mut Rng, keep: &Keep) -> Option<Self> {
        let mut visitor = Visitor::random(rng, keep);
        let start = keep.random_standing_cell(rng, &visitor)?;
        let range = rng.choice([0.0, 1.0, 1.5, 3.2, 24.5]).unwrap();
        let reach = rng
            .choice([
                Reach::On,
                Reach::On,
                Reach::Within(range),
                Reach::InSight(range),
                Reach::Away(range),
            ])
            .unwrap();
        let own = keep.covered(&visitor, start);
        let mut others = || {
            let count = rng.choice([0, 0, 6]).unwrap();
            (0..count)
                .map(|_| keep.random_cell(rng))
                .filter(|cell| !own.contains(cell))
                .collect::<Vec<_>>()
        };
        let occupied = others();
        visitor.blocked = others();
        let count =
            if matches!(reach, Reach::Away(_)) { 1 } else { rng.choice([1, 1, 3, 9]).unwrap() };
        let goals: Vec<_> = (0..count).map(|_| keep.random_cell(rng)).collect();
        let limit = (rng.u8(..4) == 0).then(|| rng.f32() * 30.0);
        let question =
            Self { visitor, start, goals, reach, occupied, is_partial_allowed: rng.bool(), limit };
        // Where a wide body stands to cover a cramped goal has a test of its own.
        let is_roomy = |&goal: &NavCell| {
            keep.cost(&question.visitor, goal).is_some() && question.is_free(keep, goal)
        };
        (reach != Reach::On || question.visitor.side == 1 || question.goals.iter().all(is_roomy))
            .then_some(question)
    }

    fn request(&self) -> PathRequest {
        let nearest = PathRequest::to_nearest(self.goals.clone());
        let mut request = match self.reach {
            Reach::On => nearest,
            Reach::Within(range) => nearest.within(range),
            Reach::InSight(range) => nearest.within_sight(range),
            Reach::Away(distance) => PathRequest::away_from(self.goals[0], distance),
        };
        if self.is_partial_allowed {
            request = request.allow_partial();
        }
        if let Some(limit) = self.limit {
            request = request.with_max_cost(limit);
        }
        request
            .with_blocked_cells(self.visitor.blocked.clone())
            .with_occupied_cells(self.occupied.clone())
    }

    fn is_free(&self, keep: &Keep, cell: NavCell) -> bool {
        keep.covered(&self.visitor, cell).iter().all(|cell| !self.occupied.contains(cell))
    }

    fn meets(&self, keep: &Keep, cell: NavCell, goal: NavCell) -> bool {
        let cells = keep.covered(&self.visitor, cell);
        let is_within = |cell: NavCell, range: f32| {
            cell.floor == goal.floor && keep.distance(cell, goal) <= f64::from(range) + 1e-6
        };
        match self.reach {
            Reach::On => cell == goal,
            Reach::Within(range) => cells.iter().any(|&cell| is_within(cell, range)),
            Reach::InSight(range) => cells
                .iter()
                .any(|&cell| is_within(cell, range) && keep.grid.line_of_sight(cell, goal)),
            Reach::Away(least) => cells.iter().all(|&cell| !is_within(cell, least - 1e-4)),
        }
    }

    /// Floors apart, then distance squared. Less is closer.
    fn shortfall(&self, keep: &Keep, cell: NavCell) -> (u32, i64) {
        let sign = if matches!(self.reach, Reach::Away(_)) { -1 } else { 1 };
        let to = |&goal: &NavCell| {
            let gaps = keep
                .covered(&self.visitor, cell)
                .into_iter()
                .map(|cell| keep.distance(cell, goal).powi(2).round() as i64);
            (cell.floor.abs_diff(goal.floor), sign * gaps.min().unwrap())
        };
        self.goals.iter().map(to).min().unwrap()
    }

    /// The cells that may be ended on, with their costs.
    fn ends(&self, keep: &Keep) -> BTreeMap<NavCell, f64> {
        let mut ends = keep.distances(&self.visitor, self.start);
        ends.retain(|&cell, &mut cost| {
            self.is_free(keep, cell) && self.limit.is_none_or(|limit| cost <= limit.into())
        });
        ends
    }

    #[track_caller]
    fn assert_answer(
        &self,
        keep: &Keep,
        ends: &BTreeMap<NavCell, f64>,
        answer: Result<&Route, &PathError>,
    ) {
        let is_goal = |cell| self.goals.iter().any(|&goal| self.meets(keep, cell, goal));
        let cheapest = ends.iter().filter(|end| is_goal(*end.0)).map(|end| *end.1).reduce(f64::min);
        let Ok(route) = answer else {
            assert!(cheapest.is_none() && !self.is_partial_allowed, "{answer:?} for {self:?}");
            return;
        };
        keep.assert_legal(&self.visitor, route);
        assert!(
            route.start() == self.start && ends.contains_key(&route.end()),
            "{route:?} for {self:?}"
        );
        assert_eq!(route.is_partial(), cheapest.is_none(), "{route:?} for {self:?}");
        if let Some(cheapest) = cheapest {
            assert!(
                self.meets(keep, route.end(), self.goals[route.goal_index()]),
                "{route:?} for {self:?}"
            );
            return assert_cost(route.cost(), cheapest);
        }
        let ranked = ends.iter().map(|(&cell, cost)| (self.shortfall(keep, cell), cost.to_bits()));
        let (closest, cost) = ranked.min().unwrap();
        assert!(
            self.is_partial_allowed && self.shortfall(keep, route.end()) == closest,
            "{route:?} for {self:?}"
        );
        assert_cost(route.cost(), f64::from_bits(cost));
    }
}

fn keeps(seeds: std::ops::Range<u64>, mut check: impl FnMut(&mut Rng, Keep)) {
    for seed in seeds {
        let _seed = Seed(seed);
        let rng = &mut Rng::with_seed(seed);
        let keep = Keep::random(rng, if seed % 16 == 0 { 75 } else { 16 });
        check(rng, keep);
    }
}

#[test]
fn every_kind_of_request_gets_the_brute_force_answer_fresh_and_settled() {
    let mut kinds = BTreeSet::new();
    keeps(0..600, |rng, mut keep| {
        for round in 0..6 {
            if round % 3 == 1 {
                keep.grid.settle();
            } else if round > 0 {
                keep.edit(rng);
            }
            let Some(question) = Question::random(rng, &keep) else { continue };
            let (ends, profile) = (question.ends(&keep), question.visitor.profile());
            let query = keep
                .grid
                .query()
                .with_body(question.visitor.body(&keep.grid))
                .with_profile(&profile);
            let request = question.request();
            for request in [
                request.clone().with_fewest_turns(),
                request.clone().with_algorithm(Algorithm::AStar),
                request,
            ] {
                let answer = query.find_path(question.start, &request);
                question.assert_answer(&keep, &ends, answer.as_ref());
                let takes_portal =
                    |route: Route| (route.is_partial(), route.steps().any(|step| step.is_portal));
                kinds.insert(
                    answer.map(takes_portal).map_err(|error| error.to_string()[..4].to_owned()),
                );
            }
        }
    });
    assert_eq!(
        kinds.len(),
        6,
        "whole and partial, with and without portals, and failures: {kinds:?}"
    );
}

#[test]
fn plain_paths_and_reachability_hold_among_fences_and_portals() {
    keeps(1000..1500, |rng, mut keep| {
        let visitor = Visitor::small();
        for round in 0..4 {
            if round == 1 {
                keep.grid.settle()
            } else {
                keep.edit(rng)
            }
            let Some(start) = keep.random_standing_cell(rng, &visitor) else { continue };
            let distances = keep.distances(&visitor, start);
            for goal in (0..10).map(|_| keep.random_cell(rng)) {
                assert_eq!(keep.grid.is_reachable(start, goal), distances.contains_key(&goal));
                let route = keep.grid.find_path(start, goal).ok();
                assert_eq!(route.is_some(), distances.contains_key(&goal));
                if let Some(route) = route {
                    keep.assert_legal(&visitor, &route);
                    assert_cost(route.cost(), distances[&goal]);
                }
            }
            let cell = keep.grid.query().random_reachable_cell(start, rng.u64(..)).unwrap();
            assert!(distances.contains_key(&cell));
        }
    });
}

#[test]
fn ranges_fields_and_trial_walls_agree_with_brute_force() {
    keeps(2000..2500, |rng, keep| {
        let Some(mut question) = Question::random(rng, &keep) else { return };
        let (visitor, start) = (question.visitor.clone(), question.start);
        let profile = visitor.profile();
        let query = keep.grid.query().with_body(visitor.body(&keep.grid)).with_profile(&profile);
        let among_units = |request: FieldRequest| {
            let request = request.with_max_cost(question.limit.unwrap_or(f32::INFINITY));
            query.field(
                &request
                    .with_blocked_cells(visitor.blocked.clone())
                    .with_occupied_cells(question.occupied.clone()),
            )
        };
        let (range, ends) =
            (among_units(FieldRequest::range(start, 0.0)).unwrap(), question.ends(&keep));
        assert!(
            range.cells().map(|(cell, _)| cell).collect::<BTreeSet<_>>().iter().eq(ends.keys())
        );
        for (cell, cost) in range.cells().filter(|_| rng.u8(..8) == 0) {
            let route = range.route(cell).unwrap();
            keep.assert_legal(&visitor, &route);
            assert_eq!((route.start(), route.end(), route.cost()), (start, cell, cost));
            assert_cost(cost, ends[&cell]);
        }

        let flow = FieldRequest::to(question.goals.clone());
        let field = match question.reach {
            Reach::On => among_units(flow),
            Reach::Within(range) => among_units(flow.within(range)),
            Reach::InSight(_) | Reach::Away(_) => return,
        };
        question.is_partial_allowed = false;
        let route = field.as_ref().ok().and_then(|field| field.route(start));
        question.assert_answer(&keep, &ends, route.as_ref().ok_or(&PathError::Unreachable));
        if let Some(route) = route {
            assert_eq!(field.unwrap().next_step(start), route.cells().nth(1));
        }
        if question.reach == Reach::On && visitor.side == 1 {
            let reached = keep.distances(&visitor, start);
            let is_cut_off = !question.goals.iter().any(|goal| reached.contains_key(goal));
            assert_eq!(query.would_block(visitor.blocked, [start], question.goals), Ok(is_cut_off));
        }
    });
}

#[test]
fn steered_agents_obey_every_rule_while_the_map_changes() {
    let mut arrivals = 0;
    keeps(3000..3400, |rng, mut keep| {
        let Some(mut question) = Question::random(rng, &keep) else { return };
        question.limit = None;
        let (visitor, start) = (&question.visitor, question.start);
        let mut game = Game::on(keep.grid.clone());
        game.set_frame_length(0.1);
        let middle = |cell| {
            let cells = keep.covered(visitor, cell);
            cells.iter().map(|&cell| keep.grid.position_of(cell)).sum::<Vec2>() / cells.len() as f32
        };
        let offset = middle(start) - keep.grid.position_of(start);
        let parts = (
            visitor.body(&keep.grid),
            visitor.profile(),
            NavFloor(start.floor),
            Steering::new(2.0),
        );
        let agent = game.spawn_at(middle(start), (parts, question.request()));
        let here = |game: &Game| {
            let floor = game.world().get::<NavFloor>(agent).unwrap().0;
            game.grid().cell_on_floor(game.position(agent) - offset, floor).unwrap()
        };
        // While no time passes, the path follows the edits.
        game.plan();
        for _ in 0..4 {
            if game.path(agent).is_none() || keep.cost(visitor, start).is_none() {
                return;
            }
            question.assert_answer(
                &keep,
                &question.ends(&keep),
                Ok(game.path(agent).unwrap().route()),
            );
            (0..3).for_each(|_| keep.edit(rng));
            **game.grid_mut() = keep.grid.clone();
            game.plan();
            let is_cramped = |&goal: &NavCell| keep.cost(visitor, goal).is_none();
            if visitor.side > 1 && question.goals.iter().any(is_cramped) {
                return;
            }
        }
        let Some(end) = game
            .path(agent)
            .map(|path| path.route().end())
            .filter(|_| keep.cost(visitor, start).is_some())
        else {
            return;
        };
        let mut before = start;
        game.run_until(|game| {
            let now = here(game);
            let is_step = |from| keep.steps(visitor, from).iter().any(|step| step.0 == now);
            let is_near = now == before
                || is_step(before)
                || keep.steps(visitor, before).iter().any(|step| is_step(step.0));
            // A step that cuts a corner may graze the cells beside it.
            if keep.cost(visitor, now).is_some() {
                assert!(
                    is_near || !game.grid().diagonals().eq(&Diagonals::NoCornerCutting),
                    "{before} to {now} for {question:?}"
                );
                before = now;
            } else {
                assert!(
                    visitor.side > 1
                        || matches!(
                            game.grid().diagonals(),
                            Diagonals::OneSideOpen | Diagonals::Always
                        ),
                    "in {now}"
                );
            }
            !game.outcomes(agent).is_empty()
        });
        assert_eq!((game.outcomes(agent), here(&game)), (vec![Ok(())], end));
        arrivals += 1;
    });
    assert!(arrivals > 150, "only {arrivals} walked");
}
