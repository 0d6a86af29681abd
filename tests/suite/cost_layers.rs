//! Cost layers as components. `combinations` checks their costs on random maps.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::game::Game;
use crate::support::scenes::{at_each_rate, open_ground};
use crate::support::sketch::Sketch;

fn paint(
    game: &mut Game,
    layer: Entity,
    edit: impl FnOnce(&mut CostLayer) -> Result<(), GridError>,
) {
    edit(&mut game.agent(layer).get_mut::<CostLayer>().unwrap()).unwrap();
}

fn heeding(layer: Entity) -> NavProfile {
    NavProfile::default().heed(layer)
}

#[test]
fn layers_add_to_the_terrain_open_no_wall_and_end_with_their_entities() {
    let mut game = Game::on(Sketch(".3.#.").four_way());
    let layers = [2.0, 0.5].map(|extra| {
        let layer = game.add(CostLayer::default());
        paint(&mut game, layer, |layer| {
            layer.set_cost((1, 0), extra).and(layer.set_cost((3, 0), extra))
        });
        layer
    });
    let profile = heeding(layers[0]).heed(layers[1]);
    let wary = game.spawn_on((0, 0), (profile.clone(), PathRequest::to((2, 0))));
    let bold = game.spawn_on((0, 0), PathRequest::to((2, 0)));
    assert_eq!([wary, bold].map(|agent| game.planned_cost(agent)), [6.5, 4.0]);
    assert!(!game.grid().query().with_profile(&profile).is_reachable((0, 0), (4, 0)));
    game.agent(layers[0]).despawn();
    assert_eq!(game.planned_cost(wary), 4.5);
}

#[test]
fn a_change_disturbs_only_those_who_heed_the_layer_and_whose_way_it_changes() {
    let mut game = Game::repeatable(open_ground(150, 90));
    let layer = game.add(CostLayer::default());
    let walkers = [(5, heeding(layer)), (5, default()), (80, heeding(layer))]
        .map(|(y, profile)| game.spawn_on((0, y), (profile, PathRequest::to((149, y)))));
    game.plan();
    let mut changes = game.world().resource::<Messages<NavGridChanged>>().get_cursor_current();
    for round in 0..4 {
        let searches = game.world().resource::<NavStats>().searches();
        paint(&mut game, layer, |layer| {
            layer.clear();
            (0..3000).try_for_each(|index| {
                layer.set_cost((20 + 9 * round + index % 75, index / 75), 2.0 + round as f32)
            })
        });
        game.update();
        assert_eq!(changes.read(game.world().resource()).count(), 0);
        let costs = walkers.map(|agent| game.planned_cost(agent));
        assert!(costs[0] > 149.0 && costs[1..] == [149.0; 2], "{costs:?}");
        assert!(game.world().resource::<NavStats>().searches() <= searches + 1);
    }
    paint(&mut game, layer, |layer| {
        layer.clear();
        Ok(())
    });
    assert_eq!(game.planned_cost(walkers[0]), 149.0);
}

#[test]
fn a_walker_keeps_off_a_ban_that_appears_and_leaves_one_that_covers_it() {
    at_each_rate(|rng, rate| {
        let mut game = Game::repeatable(open_ground(30, 9));
        game.set_frame_length(rate.recip());
        let layer = game.add(CostLayer::default());
        let walker = game.spawn_on(
            (0, 3),
            (heeding(layer), Steering::new(3.0 + 5.0 * rng.f32()), PathRequest::to((29, 3))),
        );
        let idler = game.spawn_on((15, 1), (heeding(layer), Steering::new(3.0)));
        game.run_until(|game| game.position(walker).x > 9.0);
        paint(&mut game, layer, |layer| {
            (0..35).try_for_each(|index| layer.ban((13 + index % 5, index / 5)))
        });
        let fire = Rect::new(12.5, -0.5, 17.5, 6.5);
        assert!(game.walk(walker).iter().all(|&position| !fire.contains(position)));
        assert_eq!(game.outcomes(walker), [Ok(())]);
        assert!(!fire.contains(game.position(idler)));
    });
}

#[test]
fn an_allowed_zone_draws_in_an_agent_and_keeps_it() {
    let mut game = Game::on(open_ground(100, 9));
    let zone = game.add(CostLayer::banning_all());
    paint(&mut game, zone, |zone| {
        (0..30).try_for_each(|index| zone.set_cost((70 + index % 6, index / 6), 0.0))
    });
    let agent =
        game.spawn_on((60, 2), (heeding(zone), Steering::new(20.0), PathRequest::to((75, 4))));
    game.walk(agent);
    game.agent(agent).insert(PathRequest::to((80, 4)));
    game.walk(agent);
    assert!(
        matches!(game.outcomes(agent)[..], [Ok(()), Err(PathError::GoalBlocked { .. })]),
        "{:?}",
        game.outcomes(agent)
    );
}

#[test]
fn bad_values_are_refused_with_their_cause() {
    let mut layer = CostLayer::default();
    for cost in [-1.0, f32::NAN, f32::INFINITY, 10_001.0] {
        assert!(matches!(layer.set_cost((0, 0), cost), Err(GridError::InvalidExtraCost { .. })));
    }
    assert_eq!(layer, CostLayer::default());
    for far in [i32::MIN, i32::MAX] {
        layer.ban(NavCell::new(far, far).on_floor(far)).unwrap();
    }
    for layout in [CellLayout::Square, CellLayout::Staggered, CellLayout::HexRowOdd] {
        let mut grid = Grid::from_drawing(layout, "...\n...\n...").unwrap();
        grid.set_layer(0, Some(layer.clone()));
        assert!(
            grid.query().with_profile(&NavProfile::default().heed(0)).is_reachable((0, 0), (0, 1))
        );
    }
    assert_eq!((2..9000).try_for_each(|page| layer.ban((64 * page, 0))), Err(GridError::LayerFull));

    let tag = NavTerrain::from_bits(1);
    let plain = NavProfile::default;
    for (profile, word) in [
        (plain().with_cost_factor(tag, 0.0), "factors"),
        (plain().wait_at(tag, f32::NAN), "delays"),
        ((0..65_u32).fold(plain(), NavProfile::heed), "64 layers"),
    ] {
        let error = open_ground(2, 1)
            .query()
            .with_profile(&profile)
            .find_path((0, 0), &PathRequest::to((1, 0)))
            .unwrap_err();
        assert!(error.to_string().contains(word), "{error}");
    }
}
