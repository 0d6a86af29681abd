//! Real maps with reference answers. `NAVGRID_TEST_DATA` names their folder.

#[path = "../../examples/common/map_files.rs"]
mod map_files;

use std::path::PathBuf;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use self::map_files::{Answer, Map, Rule, read_map, read_queries};
use crate::support::game::Game;
use crate::support::model::Model;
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

/// Sends every query of each map in a folder through the plugin, and returns how many there were.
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
                check_map(&model(&map, rule), &answers, false);
                check_map(&model(&map, rule), &answers, true);
                count += answers.len();
            }
        }
    }
    count
}

fn check_map(model: &Model, answers: &[([IVec2; 2], Answer)], is_settled: bool) {
    let mut game = Game::on(model.grid());
    if is_settled {
        game.run_until(|game| game.grid().is_settled());
    } else {
        game.world_mut().resource_mut::<NavSettings>().index_memory = 0;
    }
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
    }
}

#[test]
#[ignore = "needs NAVGRID_TEST_DATA"]
fn moving_ai_queries_have_their_published_costs() {
    assert_eq!(check_answers("movingai", "map", "map.scen"), 27_450);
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
