//! A `Grid` through serde.

use std::collections::BTreeSet;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::game::Game;
use crate::support::layered_model::{AgentModel, LayeredModel};
use crate::support::shapes::{BLOCK, ground};
use crate::support::{Seed, assert_cost};

const FIRST_FORMAT: &str = include_str!("../fixtures/grid_1.ron");

fn reloaded(grid: &Grid) -> Grid {
    ron::from_str(&ron::to_string(grid).unwrap()).unwrap()
}

/// All that can be read of a grid.
fn facts(grid: &Grid) -> BTreeSet<String> {
    let cells = grid.cells().map(|cell| {
        format!(
            "{:?}",
            (
                cell,
                grid.position_of(cell),
                grid.cost(cell),
                grid.ground_cost(cell),
                grid.terrain(cell),
                grid.is_opaque(cell)
            )
        )
    });
    let whole = format!("{:?}", (grid.layout(), grid.diagonals(), grid.plane()));
    cells
        .chain([whole])
        .chain(grid.fences().map(|fence| format!("{fence:?}")))
        .chain(grid.portals().map(|portal| format!("{portal:?}")))
        .collect()
}

#[test]
fn a_random_grid_comes_back_whole_and_gives_the_cheapest_paths() {
    for seed in 0..150 {
        let _seed = Seed(seed);
        let rng = &mut Rng::with_seed(seed);
        let mut map = LayeredModel::random(rng, if seed % 10 == 0 { 80 } else { 14 });
        let turned = map
            .grid
            .clone()
            .with_placement(Vec2::new(rng.f32(), -7.0), Vec2::new(3.0, -0.7))
            .unwrap()
            .with_rotation(Rot2::radians(rng.f32()))
            .unwrap();
        assert_eq!(facts(&reloaded(&turned)), facts(&turned));
        map.add_layers_and_sight(rng);
        let loaded = reloaded(&map.grid);
        assert_eq!(facts(&loaded), facts(&map.grid));
        let agent = AgentModel::random(rng, &map);
        let profile = agent.profile();
        let query = loaded.query().with_body(agent.body(&loaded)).with_profile(&profile);
        let Some(start) = map.random_standing_cell(rng, &agent) else { continue };
        for (goal, cost) in map.distances(&agent, start).into_iter().step_by(17) {
            assert_cost(query.find_path(start, &PathRequest::to(goal)).unwrap().cost(), cost);
        }
    }
}

#[test]
fn what_components_do_to_a_grid_is_not_saved_with_it() {
    let mut game = Game::on(ground(4, 1));
    game.add((
        BLOCK,
        NavFence::between((2, 0), (3, 0)),
        NavPortal::between((1, 0), (3, 0)),
        CostLayer::banning_all(),
    ));
    game.update();
    let loaded = reloaded(game.grid());
    assert_ne!(facts(game.grid()), facts(&ground(4, 1)));
    assert_eq!((facts(&loaded), loaded.layers().count()), (facts(&ground(4, 1)), 0));
}

#[test]
fn the_first_format_loads_however_its_lines_end() {
    for text in [FIRST_FORMAT.to_owned(), FIRST_FORMAT.replace('\n', "\r\n\r\n")] {
        let grid: Grid = ron::from_str(&text).unwrap();
        let attic = NavCell::new(-1, 0).on_floor(1);
        assert_eq!(
            (grid.cells().count(), grid.plane(), grid.position_of((3, 0))),
            (5, NavPlane::XZ, Vec2::new(16.0, 20.0))
        );
        assert_eq!(
            (
                grid.cost((2, 0)),
                grid.ground_cost((2, 0)),
                grid.terrain((2, 0)).bits(),
                grid.is_opaque((2, 0))
            ),
            (None, Some(2.5), 4, false)
        );
        assert_eq!(Vec::from_iter(grid.fences()), [NavFence::ledge((0, 0), (1, 0))]);
        let wary = NavProfile::default().heed(7);
        assert_eq!(
            grid.query()
                .with_profile(&wary)
                .find_path((0, 0), &PathRequest::to(attic))
                .unwrap()
                .cost(),
            4.5
        );
    }
}

#[test]
fn a_file_that_is_cut_short_inconsistent_or_past_a_limit_is_refused_with_the_cause() {
    for length in 0..FIRST_FORMAT.trim_end().len() {
        assert!(ron::from_str::<Grid>(&FIRST_FORMAT[..length]).is_err());
    }
    let page = |index| format!("(x: 0, y: 0, floor: {}, runs: [(4096, 1)]),", 2 + index);
    let many_pages = format!("pages: [{}", String::from_iter((0..100_000).map(page)));
    let cells = String::from_iter((0..5000).map(|floor| format!("(0, 0, {floor}, None),")));
    let many_layers = format!(
        "layers: [{}",
        String::from_iter((10..60).map(|number| format!("({number}, (false, [{cells}])),")))
    );
    for (right, wrong, cause) in [
        ("version: 1,", "version: 2, later: 0,", "format version 2"),
        ("(2.0, 0.0, 0.0, 2.0", "(NaN, 0.0, 0.0, 2.0", "not finite"),
        ("cost: 2.5", "cost: -1.0", "cost -1"),
        ("(4092, 0)", "(65535, 0)", "4096 cells"),
        ("(1, 2)", "(1, 3)", "not listed"),
        ("x: -64, y: 0, floor: 1", "x: 0, y: 0, floor: 0", "comes twice"),
        ("x: -64,", "x: -63,", "multiple of 64"),
        ("x: -64,", "x: -2147483648,", "too far"),
        ("x: -64,", "x: 16777280,", "16777216 cells"),
        ("(x: 0, y: 0, floor: 0))]", "(x: 3, y: 0, floor: 0))]", "do not share an edge"),
        ("closed: [((x: 1, y: 0", "closed: [((x: 0, y: 1", "outside the map"),
        ("3.0)]", "inf)]", "portal cost"),
        ("Some(0.5)", "Some(-0.5)", "extra cost"),
        ("layers: [", "layers: [(7, (true, [])),", "layer 7 comes twice"),
        ("pages: [", &many_pages, "8192 pages"),
        ("layers: [", &many_layers, "cost layers"),
    ] {
        let error = ron::from_str::<Grid>(&FIRST_FORMAT.replacen(right, wrong, 1))
            .expect_err(cause)
            .to_string();
        assert!(error.contains(cause), "{error}, and not {cause}");
    }
}
