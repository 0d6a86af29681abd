//! Random maps, layers, doors, bridges, bodies, profiles and goals, each compared with a brute-force search.

mod case;

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;
use bevy_navgrid::graph::Algorithm;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use self::case::{Case, GoalCondition};
use crate::support::game::Game;
use crate::support::layered_model::{AgentModel, LayeredModel};
use crate::support::{Seed, assert_cost};

fn for_random_maps(seeds: std::ops::Range<u64>, mut check: impl FnMut(&mut Rng, LayeredModel)) {
    for seed in seeds {
        let _seed = Seed(seed);
        let rng = &mut Rng::with_seed(seed);
        let mut map = LayeredModel::random(rng, if seed % 16 == 0 { 75 } else { 16 });
        if seed % 3 == 0 {
            map.add_rules(rng);
        }
        check(rng, map);
    }
}

#[test]
fn every_kind_of_request_gets_the_brute_force_answer_fresh_and_settled() {
    let mut kinds = BTreeSet::new();
    for_random_maps(0..600, |rng, mut map| {
        for round in 0..6 {
            if round % 3 == 1 {
                map.grid.settle();
            } else if round > 0 {
                map.edit(rng);
            }
            let Some(case) = Case::random(rng, &map) else { continue };
            let (ends, profile) = (case.ends(&map), case.agent_model.profile());
            let query =
                map.grid.query().with_body(case.agent_model.body(&map.grid)).with_profile(&profile);
            let request = case.request();
            for request in [
                request.clone().with_fewest_turns(),
                request.clone().with_algorithm(Algorithm::AStar),
                request,
            ] {
                let answer = query.find_path(case.start, &request);
                case.assert_answer(&map, &ends, answer.as_ref());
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

/// Asks about more classes than a grid remembers, for so long that it forgets all that it knew.
fn evict_classes(grid: &Grid) {
    let profile = |number: u16| NavProfile::default().forbid(NavTerrain::from_bits(number << 4));
    let profiles: Vec<_> = (1..=300).map(profile).collect();
    for profile in profiles.iter().cycle().take(5000) {
        grid.query().with_profile(profile).is_reachable((0, 0), (0, 0));
    }
}

#[test]
fn classes_that_are_new_current_outdated_or_evicted_give_the_brute_force_answer() {
    let mut answers = 0;
    for_random_maps(4000..4120, |rng, mut map| {
        let mut cases: Vec<_> = (0..3).filter_map(|_| Case::random(rng, &map)).collect();
        for _ in 0..10 {
            match rng.u8(..24) {
                0 => evict_classes(&map.grid),
                1..5 => map.grid.settle(),
                5..8 => cases.extend(Case::random(rng, &map)),
                _ => (0..rng.u8(1..4)).for_each(|_| map.edit(rng)),
            }
            for case in &cases {
                let fits = |&cell: &NavCell| map.cost(&case.agent_model, cell).is_some();
                let has_roomy_goals = case.agent_model.side == 1 || case.goals.iter().all(fits);
                // One that is skipped falls several edits behind.
                if !fits(&case.start) || !has_roomy_goals || rng.u8(..3) == 0 {
                    continue;
                }
                let profile = case.agent_model.profile();
                let body = case.agent_model.body(&map.grid);
                let query = map.grid.query().with_body(body).with_profile(&profile);
                let answer = query.find_path(case.start, &case.request());
                case.assert_answer(&map, &case.ends(&map), answer.as_ref());
                answers += 1;

                let mut unblocked = case.agent_model.clone();
                unblocked.blocked.clear();
                let distances = map.distances(&unblocked, case.start);
                for goal in (0..6).map(|_| map.random_cell(rng)) {
                    let is_reachable = query.is_reachable(case.start, goal);
                    let route = query.find_path(case.start, &PathRequest::to(goal));
                    assert_eq!(is_reachable, route.is_ok(), "{goal} for {case:?}");
                    if unblocked.side == 1 || map.cost(&unblocked, goal).is_some() {
                        assert_eq!(
                            is_reachable,
                            distances.contains_key(&goal),
                            "{goal} for {case:?}"
                        );
                    }
                }
            }
        }
    });
    assert!(answers > 1000, "only {answers} answers");
}

/// Where the other random maps have several costs or fences, they are mostly too uneven to get JPS.
#[test]
fn a_few_costs_fences_and_portals_keep_every_answer_the_cheapest() {
    for seed in 5000..5200 {
        let _seed = Seed(seed);
        let rng = &mut Rng::with_seed(seed);
        let mut map = LayeredModel::mostly_even(rng, if seed % 8 == 0 { 75 } else { 30 });
        if seed % 3 == 0 {
            map.add_rules(rng);
        }
        for round in 0..8 {
            map.edit(rng);
            if round == 4 {
                map.grid.settle();
            }
            let Some(case) = Case::random(rng, &map) else { continue };
            let profile = case.agent_model.profile();
            let body = case.agent_model.body(&map.grid);
            let query = map.grid.query().with_body(body).with_profile(&profile);
            let answer = query.find_path(case.start, &case.request());
            case.assert_answer(&map, &case.ends(&map), answer.as_ref());

            let Some(start) = map.random_standing_cell(rng, &AgentModel::small()) else { continue };
            for (&goal, &cost) in map.distances(&AgentModel::small(), start).iter().step_by(7) {
                assert_cost(map.grid.find_path(start, goal).unwrap().cost(), cost);
            }
        }
    }
}

#[test]
fn plain_paths_and_reachability_hold_among_fences_and_portals() {
    for_random_maps(1000..1500, |rng, mut map| {
        let agent_model = AgentModel::small();
        for round in 0..4 {
            if round == 1 {
                map.grid.settle()
            } else {
                map.edit(rng)
            }
            let Some(start) = map.random_standing_cell(rng, &agent_model) else { continue };
            let distances = map.distances(&agent_model, start);
            for goal in (0..10).map(|_| map.random_cell(rng)) {
                assert_eq!(map.grid.is_reachable(start, goal), distances.contains_key(&goal));
                let route = map.grid.find_path(start, goal).ok();
                assert_eq!(route.is_some(), distances.contains_key(&goal));
                if let Some(route) = route {
                    map.assert_legal(&agent_model, &route);
                    assert_cost(route.cost(), distances[&goal]);
                }
            }
            let cell = map.grid.query().random_reachable_cell(start, rng.u64(..)).unwrap();
            assert!(distances.contains_key(&cell));
        }
    });
}

#[test]
fn ranges_fields_and_trial_walls_agree_with_brute_force() {
    for_random_maps(2000..2500, |rng, map| {
        let Some(mut case) = Case::random(rng, &map) else { return };
        let (agent_model, start) = (case.agent_model.clone(), case.start);
        let profile = agent_model.profile();
        let query = map.grid.query().with_body(agent_model.body(&map.grid)).with_profile(&profile);
        let among_units = |request: FieldRequest| {
            let request = request.with_max_cost(case.limit.unwrap_or(f32::INFINITY));
            query.field(
                &request
                    .with_blocked_cells(agent_model.blocked.clone())
                    .with_occupied_cells(case.occupied.clone()),
            )
        };
        let (range, ends) = (
            among_units(FieldRequest::range(start, 0.0)).unwrap(),
            case.ends_for(&map, &case.agent_model),
        );
        assert!(
            range.cells().map(|(cell, _)| cell).collect::<BTreeSet<_>>().iter().eq(ends.keys())
        );
        for (cell, cost) in range.cells().filter(|_| rng.u8(..8) == 0) {
            let route = range.route(cell).unwrap();
            map.assert_legal(&agent_model, &route);
            assert_eq!((route.start(), route.end(), route.cost()), (start, cell, cost));
            assert_cost(cost, ends[&cell]);
        }

        let flow = FieldRequest::to(case.goals.clone());
        let field = match case.condition {
            GoalCondition::On => among_units(flow),
            GoalCondition::Within(range) => among_units(flow.within(range)),
            GoalCondition::InSight(_) | GoalCondition::Away(_) => return,
        };
        case.is_partial_allowed = false;
        let route = field.as_ref().ok().and_then(|field| field.route(start));
        case.assert_answer(&map, &ends, route.as_ref().ok_or(&PathError::Unreachable));
        if let Some(route) = route {
            assert_eq!(field.unwrap().next_step(start), route.cells().nth(1));
        }
        if case.condition == GoalCondition::On && agent_model.side == 1 {
            let reached = map.distances(&agent_model, start);
            let is_cut_off = !case.goals.iter().any(|goal| reached.contains_key(goal));
            assert_eq!(query.would_block(agent_model.blocked, [start], case.goals), Ok(is_cut_off));
        }
    });
}

#[test]
fn regions_are_the_cells_that_steps_join() {
    for_random_maps(6000..6300, |rng, mut map| {
        let agent_model = AgentModel::random(rng, &map);
        let profile = agent_model.profile();
        for _ in 0..2 {
            let query =
                map.grid.query().with_body(agent_model.body(&map.grid)).with_profile(&profile);
            let regions = query.regions().unwrap();
            let mut neighbors = BTreeMap::<_, Vec<_>>::new();
            for cell in map.grid.cells() {
                if map.cost(&agent_model, cell).is_none() {
                    assert_eq!(regions.at(cell), None);
                    continue;
                }
                neighbors.entry(cell).or_default();
                for (to, ..) in map.steps(&agent_model, cell) {
                    neighbors.entry(cell).or_default().push(to);
                    neighbors.entry(to).or_default().push(cell);
                }
            }
            let mut count = 0;
            while let Some(&first) = neighbors.keys().next() {
                let mut cells = BTreeSet::new();
                let mut open = vec![first];
                while let Some(cell) = open.pop() {
                    cells.insert(cell);
                    open.extend(neighbors.remove(&cell).into_iter().flatten());
                }
                let region = regions.at(first).unwrap();
                assert_eq!(
                    (regions.size(region), BTreeSet::from_iter(regions.cells(region))),
                    (cells.len(), cells)
                );
                count += 1;
            }
            assert_eq!(regions.count(), count);
            (0..5).for_each(|_| map.edit(rng));
        }
    });
}

#[test]
fn a_ray_between_centres_hits_if_sight_is_barred_and_there_is_an_obstruction_if_there_is_no_route()
{
    for_random_maps(7000..7300, |rng, map| {
        let agent_model = AgentModel::random(rng, &map);
        let profile = agent_model.profile();
        let query = map.grid.query().with_body(agent_model.body(&map.grid)).with_profile(&profile);
        let Some(start) = map.random_standing_cell(rng, &agent_model) else { return };
        for goal in (0..8).map(|_| map.random_cell(rng)) {
            assert_eq!(
                query.why_unreachable(start, goal).unwrap().is_none(),
                query.is_reachable(start, goal)
            );
            let goal = goal.on_floor(start.floor);
            let [from, to] = [start, goal].map(|cell| map.grid.position_of(cell));
            assert_eq!(map.grid.is_opaque(goal), map.is_opaque(goal));
            // On hexes, rounding moves a centre to one side of a line that grazes a corner.
            if map.floors[0].is_hex() {
                continue;
            }
            match query.on_floor(start.floor).cast_ray(from, to).unwrap() {
                Some(hit) => assert!(
                    map.is_opaque(hit.cell)
                        && (hit.cell == goal || !map.line_of_sight(start, goal))
                ),
                None => assert!(
                    map.line_of_sight(start, goal) && (start == goal || !map.is_opaque(goal))
                ),
            }
        }
    });
}

#[test]
fn steered_agents_obey_every_rule_while_the_map_changes() {
    let mut arrivals = 0;
    for_random_maps(3000..3400, |rng, mut map| {
        let Some(mut case) = Case::random(rng, &map) else { return };
        case.limit = None;
        let (agent_model, start) = (&case.agent_model, case.start);
        let mut game = map.game();
        game.set_frame_length(0.1);
        let middle = |cell| {
            let cells = map.covered(agent_model, cell);
            cells.iter().map(|&cell| map.grid.position_of(cell)).sum::<Vec2>() / cells.len() as f32
        };
        let offset = middle(start) - map.grid.position_of(start);
        let parts = (
            agent_model.body(&map.grid),
            agent_model.profile(),
            NavFloor(start.floor),
            Steering::new(2.0),
        );
        let agent = game.spawn_at(middle(start), (parts, case.request()));
        let here = |game: &Game| {
            let floor = game.world().get::<NavFloor>(agent).unwrap().0;
            game.grid().cell_on_floor(game.position(agent) - offset, floor).unwrap()
        };
        // While no time passes, the path follows the edits.
        game.plan();
        for _ in 0..4 {
            if game.path(agent).is_none() || map.cost(agent_model, start).is_none() {
                return;
            }
            case.assert_answer(&map, &case.ends(&map), Ok(game.path(agent).unwrap().route()));
            (0..3).for_each(|_| map.edit(rng));
            **game.grid_mut() = map.grid.clone();
            game.plan();
            let is_cramped = |&goal: &NavCell| map.cost(agent_model, goal).is_none();
            if agent_model.side > 1 && case.goals.iter().any(is_cramped) {
                return;
            }
        }
        let Some(end) = game
            .path(agent)
            .map(|path| path.route().end())
            .filter(|_| map.cost(agent_model, start).is_some())
        else {
            return;
        };
        let mut before = start;
        game.run_until(|game| {
            let now = here(game);
            if let Some(mut at_door) = game.agent(agent).get_mut::<AtDoor>() {
                assert!(map.is_door(agent_model, at_door.cell()));
                at_door.let_in();
            }
            let is_step = |from| map.steps(agent_model, from).iter().any(|step| step.0 == now);
            let is_near = now == before
                || is_step(before)
                || map.steps(agent_model, before).iter().any(|step| is_step(step.0));
            // A step that cuts a corner may graze the cells beside it.
            if map.cost(agent_model, now).is_some() {
                assert!(
                    is_near || !game.grid().diagonals().eq(&Diagonals::NoCornerCutting),
                    "{before} to {now} for {case:?}"
                );
                before = now;
            } else {
                assert!(
                    agent_model.side > 1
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
