//! Movement ranges, flow fields, and other questions about many cells.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::game::Game;
use crate::support::sketch::Sketch;

fn cost_in_field(game: &Game, holder: Entity, cell: (i32, i32)) -> Option<f32> {
    game.world().get::<DistanceField>(holder)?.cost(cell)
}

#[test]
fn a_range_has_exactly_the_cells_within_the_budget() {
    let grid = Sketch("S3./.#./...").four_way();
    let range = grid.query().field(&FieldRequest::range((0, 0), 3.0)).unwrap();
    let found: BTreeMap<_, _> =
        range.cells().map(|(cell, cost)| ((cell.x, cell.y), cost)).collect();
    assert_eq!(
        found,
        [((0, 0), 0.0), ((0, 1), 1.0), ((0, 2), 2.0), ((1, 2), 3.0), ((1, 0), 3.0)].into()
    );
    for (cell, cost) in found {
        assert_eq!(grid.find_path((0, 0), cell).unwrap().cost(), cost);
    }
    assert!(matches!(
        grid.query().field(&FieldRequest::range((0, 0), f32::NAN)),
        Err(PathError::Invalid { .. })
    ));
    assert!(matches!(
        grid.query().field(&FieldRequest::range((1, 1), 3.0)),
        Err(PathError::StartBlocked { .. })
    ));
}

#[test]
fn fields_follow_edits_and_moving_goals_and_report_each_failure_once() {
    let mut game = Game::on(Sketch("...../.###./.....").four_way());
    let player = game.spawn_on((4, 0), ());
    let flow = game.world_mut().spawn(FieldRequest::to([player])).id();
    let range = game.world_mut().spawn(FieldRequest::range(player, 20.0)).id();
    let shows = |game: &mut Game, cost| {
        game.run_until(|game| {
            [flow, range].map(|field| cost_in_field(game, field, (0, 0))) == [cost; 2]
        })
    };
    shows(&mut game, Some(4.0));
    game.grid_mut().set_blocked((2, 0), true).unwrap();
    shows(&mut game, Some(8.0));
    game.agent(player).insert(Transform::from_xyz(0.0, 2.0, 0.0));
    shows(&mut game, Some(2.0));

    #[derive(Component, Default)]
    struct Failures(usize);
    game.agent(flow)
        .insert(Failures(0))
        .observe(|_: On<FieldFailed>, mut count: Single<&mut Failures>| count.0 += 1);
    game.grid_mut().set_blocked((0, 2), true).unwrap();
    shows(&mut game, None);
    game.grid_mut().set_blocked((2, 0), false).unwrap();
    game.run_frames(5);
    game.grid_mut().set_blocked((0, 2), false).unwrap();
    shows(&mut game, Some(2.0));
    assert_eq!(game.world().get::<Failures>(flow).unwrap().0, 1);

    game.agent(flow).remove::<FieldRequest>();
    assert!(game.world().get::<DistanceField>(flow).is_none());
}

#[test]
fn followers_of_a_field_need_no_search_even_after_edits() {
    let mut game = Game::on(Sketch("........./.#######./.........").four_way());
    let field = game.world_mut().spawn(FieldRequest::to([(8, 0)])).id();
    let agents: Vec<_> = (0..50)
        .map(|_| game.spawn_on((0, 0), (Steering::new(6.0), PathRequest::along_field(field))))
        .collect();
    assert_eq!(game.planned_cost(agents[0]), 8.0);
    for (blocked, cost) in [(true, 12.0), (false, 8.0), (true, 12.0)] {
        game.grid_mut().set_blocked((4, 0), blocked).unwrap();
        assert_eq!(game.planned_cost(agents[49]), cost);
    }
    game.run_until(|game| game.all_outcomes().len() == agents.len());
    assert!(agents.iter().all(|&agent| game.outcomes(agent) == [Ok(())]));
    assert_eq!(game.world().resource::<NavStats>().expansions(), 0);

    let flier = game.spawn_on((0, 0), (NavProfile::flying(), PathRequest::along_field(field)));
    assert_eq!(game.planned_cost(flier), 8.0, "it keeps its own rules");
    game.agent(field).insert(FieldRequest::to([(2, 0)]));
    assert_eq!(game.planned_cost(flier), 2.0);
    game.agent(field).despawn();
    game.plan();
    assert_eq!(game.outcomes(flier), [Err(PathError::TargetGone)]);
}

#[test]
fn a_tower_that_would_seal_the_route_is_known_beforehand() {
    let grid = Sketch("S...G/.###./.....").four_way();
    let blocks =
        |walls: &[(i32, i32)]| grid.query().would_block(walls.iter().copied(), [(0, 0)], [(4, 0)]);
    assert_eq!(
        [blocks(&[(2, 0)]), blocks(&[(2, 0), (2, 2)]), blocks(&[(0, 0)])],
        [Ok(false), Ok(true), Ok(true)]
    );
    assert!(grid.is_open((2, 0)));
    assert_eq!(grid.query().would_block([(2, 0)], [(9, 0)], [(4, 0)]), Err(PathError::OutsideMap));
}

#[test]
fn the_nearest_open_cell_is_one_that_the_body_fits() {
    let grid = Sketch(".##../###..").four_way();
    let nearest =
        |radius, x| grid.query().with_body(NavBody::new(radius)).nearest_open_cell(vec2(x, 0.0));
    assert_eq!(
        [nearest(0.3, 1.2), nearest(0.3, 1e9), nearest(0.9, 0.0)],
        [(0, 0), (4, 0), (3, 0)].map(|cell| Some(cell.into()))
    );
    assert_eq!([nearest(2.0, 0.0), nearest(0.3, f32::NAN)], [None, None]);
}

#[test]
fn random_cells_repeat_by_seed_and_cover_the_region() {
    let grid = Sketch("..#../..#..").four_way();
    let cells = || (0..100).map(|seed| grid.query().random_reachable_cell((0, 0), seed).unwrap());
    assert!(cells().eq(cells()));
    assert_eq!(
        cells().collect::<BTreeSet<_>>(),
        [(0, 0), (0, 1), (1, 0), (1, 1)].map(NavCell::from).into()
    );
}

#[test]
fn a_field_with_too_many_cells_in_range_of_too_many_goals_is_refused() {
    let grid = Grid::from_fn(CellLayout::Square, UVec2::splat(256), |_| Some(1.0)).unwrap();
    let field = |goals: i32| {
        grid.query()
            .field(&FieldRequest::to((0..goals).map(|x| (x % 256, 0))).within(f32::INFINITY))
    };
    assert_eq!(field(3).unwrap().cost((200, 200)), Some(0.0));
    assert!(matches!(field(1000), Err(PathError::Invalid { .. })));
}

#[test]
fn fields_that_nobody_waits_for_do_not_hold_up_the_next() {
    let grid = Grid::from_fn(CellLayout::Square, UVec2::splat(256), |_| Some(1.0)).unwrap();
    let plugin = NavGridPlugin::default().with_search_budget(default()).deterministic();
    let mut game = Game::new(plugin.in_schedule(Update));
    game.insert_resource(NavGrid::from(grid));
    let mut holder = game.world_mut().spawn_empty().id();
    for x in 0..50 {
        game.agent(holder).despawn();
        holder = game.world_mut().spawn(FieldRequest::to([(x, 0)])).id();
        game.update();
    }
    // One flood takes 17 slices.
    game.run_frames(25);
    assert_eq!(game.world().get::<DistanceField>(holder).unwrap().cost((49, 3)), Some(3.0));
}
