//! Real maps with reference answers. `NAVGRID_TEST_DATA` names their folder.

#[path = "../../examples/common/map_files.rs"]
mod map_files;

use std::path::PathBuf;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use self::map_files::{Answer, Map, Rule, read_map, read_queries};
use crate::support::crowd::Crowd;
use crate::support::game::Game;
use crate::support::model::Model;
use crate::support::stepping_crowd::SteppingCrowd;
use crate::support::visibility::{assert_taut, excess_lengths};
use crate::support::walls::clearance;

fn folder(name: &str) -> PathBuf {
    PathBuf::from(
        std::env::var_os("NAVGRID_TEST_DATA").expect("NAVGRID_TEST_DATA must name the data folder"),
    )
    .join(name)
}

fn model(map: &Map, rule: Rule) -> Model {
    let (layout, diagonals) = match rule {
        Rule::Four => (CellLayout::Square, Diagonals::Never),
        Rule::Eight => (CellLayout::Square, Diagonals::NoCornerCutting),
        Rule::EightCut => (CellLayout::Square, Diagonals::OneSideOpen),
        Rule::EightSqueeze => (CellLayout::Square, Diagonals::Always),
        Rule::Hex => (CellLayout::HexRow, Diagonals::Never),
    };
    Model::new(layout, diagonals, UVec2::new(map.width, map.height).as_ivec2(), |cell| {
        map.cost(cell.x as u32, cell.y as u32)
    })
}

/// Sends every query of each map in a folder through the plugin: with a new index, a much repaired one, and none.
/// Returns how many there were.
fn check_answers(name: &str, map_extension: &str, queries_extension: &str) -> usize {
    let files = folder(name).read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut count = 0;
    for file in
        files.filter(|file| file.extension().is_some_and(|extension| extension == map_extension))
    {
        println!("{}", file.display());
        let map = read_map(&file).unwrap();
        let queries = read_queries(file.with_extension(queries_extension), &map).unwrap();
        for rule in Rule::ALL {
            let answers = queries.iter().filter(|query| query.rule == rule).map(|query| {
                (
                    [query.start, query.goal].map(|cell| UVec2::from(cell).as_ivec2()),
                    query.answer.unwrap(),
                )
            });
            let answers: Vec<_> = answers.collect();
            if !answers.is_empty() {
                let model = model(&map, rule);
                let mut game = Game::on(model.grid());
                game.run_until(|game| game.grid().is_settled());
                check_map(&mut game, &model, &answers);
                edit_and_undo(&mut game.grid_mut(), &model);
                check_map(&mut game, &model, &answers);
                game.world_mut().resource_mut::<NavSettings>().index_memory = 0;
                check_map(&mut game, &model, &answers);
                count += answers.len();
            }
        }
    }
    count
}

/// Blocks or digs 300 cells and then puts each back, with a repair of the index after every edit.
fn edit_and_undo(grid: &mut Grid, model: &Model) {
    let rng = &mut Rng::with_seed(300);
    let cells: Vec<_> = (0..300).map(|_| model.random_cell(rng)).collect();
    for &cell in cells.iter().chain(&cells) {
        grid.set_blocked(cell, grid.is_open(cell)).unwrap();
        assert!(grid.repair_index(), "after the edit of {cell}");
    }
}

fn check_map(game: &mut Game, model: &Model, answers: &[([IVec2; 2], Answer)]) {
    let agents: Vec<_> = answers
        .iter()
        .map(|&([start, goal], _)| game.spawn_on(start, PathRequest::to(goal)))
        .collect();
    game.plan();
    for (agent, &(ends, answer)) in agents.into_iter().zip(answers) {
        match answer {
            Answer::Cost(cost) => model.assert_route(game.path(agent).unwrap().route(), ends, cost),
            Answer::Unreachable => assert_eq!(game.outcomes(agent), [Err(PathError::Unreachable)]),
        }
        game.agent(agent).despawn();
    }
}

#[test]
#[ignore = "needs NAVGRID_TEST_DATA"]
fn moving_ai_queries_have_their_published_costs() {
    assert_eq!(check_answers("movingai", "map", "map.scen"), 27_450);
}

#[test]
#[ignore = "needs NAVGRID_TEST_DATA"]
fn walked_lines_on_game_maps_are_taut() {
    for name in
        ["AR0011SR", "Aftershock", "arena", "brc202d", "den520d", "Berlin_0_512", "16room_000"]
    {
        println!("{name}");
        let map = read_map(folder("movingai").join(name).with_extension("map")).unwrap();
        assert_taut(excess_lengths(model(&map, Rule::Eight).grid(), 500, &mut Rng::with_seed(16)));
    }
}

#[test]
#[ignore = "needs NAVGRID_TEST_DATA"]
fn terrain_queries_have_their_reference_costs() {
    assert_eq!(check_answers("terrain", "txt", "tsv"), 3_000);
}

#[test]
#[ignore = "needs NAVGRID_TEST_DATA"]
fn a_thousand_agents_cross_a_real_map_and_touch_no_wall() {
    let model = model(&read_map(folder("movingai").join("den520d.map")).unwrap(), Rule::Eight);
    let (mut game, rng) = (Game::on(model.grid()), &mut Rng::with_seed(520));
    let mut cell = || model.random_open_cell(rng).unwrap();
    let agents: Vec<_> = (0..1000)
        .map(|_| game.spawn_on(cell(), (Steering::new(12.0), PathRequest::to(cell()))))
        .collect();
    game.run_until(|game| {
        for position in agents.iter().map(|&agent| game.position(agent)) {
            assert!(clearance(game.grid(), position) >= 0.3, "in a wall at {position}");
        }
        game.all_outcomes().len() == agents.len()
    });
    assert!(agents.iter().all(|&agent| game.outcomes(agent) == [Ok(())]));
}

/// Each multi-agent map, with its starts and goals.
fn multi_agent_maps(rule: Rule) -> [(Grid, Vec<[IVec2; 2]>); 3] {
    ["random-32-32-10", "room-64-64-8", "warehouse-10-20-10-2-1"].map(|name| {
        let map = read_map(folder("mapf").join(format!("{name}.map"))).unwrap();
        let queries =
            read_queries(folder("mapf").join(format!("{name}-random-1.scen")), &map).unwrap();
        let trips = queries
            .iter()
            .map(|query| [query.start, query.goal].map(|cell| UVec2::from(cell).as_ivec2()));
        (model(&map, rule).grid(), trips.collect())
    })
}

#[test]
#[ignore = "needs NAVGRID_TEST_DATA"]
fn hundreds_of_steppers_all_stand_on_their_goals_at_once() {
    for (grid, trips) in [Rule::Four, Rule::Eight].into_iter().flat_map(multi_agent_maps) {
        for (count, is_turn_based) in [(200, true), (400, true), (200, false), (400, false)] {
            let (mut crowd, trips) = (SteppingCrowd::on(grid.clone()), &trips[..count]);
            // Two frames a step.
            let stepping =
                if is_turn_based { Stepping::new(30.0).on_command() } else { Stepping::new(30.0) };
            trips.iter().for_each(|&[start, goal]| {
                _ = crowd.add(start, (stepping.clone(), PathRequest::to(goal)))
            });
            crowd.plan();
            let (mut times, mut steps) = (vec![0; count], 0);
            loop {
                let off_goal: Vec<_> = crowd
                    .cells()
                    .into_iter()
                    .zip(trips)
                    .enumerate()
                    .filter(|(_, (cell, trip))| *cell != trip[1])
                    .collect();
                if off_goal.is_empty() {
                    break;
                }
                assert!(
                    steps < 500,
                    "{count} agents, {} not on their goals: {off_goal:?}",
                    off_goal.len()
                );
                steps += 1;
                off_goal.iter().for_each(|&(agent, _)| times[agent] = steps);
                if is_turn_based { crowd.turn() } else { (0..2).for_each(|_| crowd.tick()) }
            }
            let alone: usize = trips
                .iter()
                .map(|&[start, goal]| grid.find_path(start, goal).unwrap().step_count())
                .sum();
            let delay = times.iter().sum::<usize>() as f32 / alone as f32;
            println!(
                "{count} agents, {:?}, turns {is_turn_based}: {steps} steps, {delay:.2} times the lone total",
                grid.diagonals()
            );
            assert!(count > 200 || delay <= 2.0);
        }
    }
}

#[test]
#[ignore = "needs NAVGRID_TEST_DATA"]
fn two_hundred_who_move_freely_all_arrive_among_those_who_have_stopped() {
    for (grid, trips) in multi_agent_maps(Rule::Eight) {
        let mut crowd = Crowd::on(grid);
        trips[..200]
            .iter()
            .for_each(|&[start, goal]| _ = crowd.add(start.as_vec2(), PathRequest::to(goal)));
        crowd.assert_all_arrive_within(180.0);
    }
}
