//! A grid that moves with its entity.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use super::{game_with, searches, voyage};
use crate::support::Seed;
use crate::support::game::{Game, Outcome};
use crate::support::layered_model::{AgentModel, LayeredModel};
use crate::support::scenes::{at_each_rate, ground, open_ground};
use crate::support::shapes::BLOCK;

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Resource,
    StillEntity,
    MovingEntity,
}

/// One agent in one tick: its position, the cost of its path, and how its requests have ended.
type Record = (Vec2, Option<f32>, Vec<Outcome>);

/// Plays a random scene, and returns the records of every tick and the number of searches.
fn play(seed: u64, place: Place) -> (Vec<Record>, u64) {
    let rng = &mut Rng::with_seed(seed);
    let mut map = LayeredModel::random(rng, 16);
    let mut game = Game::repeatable(default());
    game.set_frame_length(rng.choice([0.1, 0.02]).unwrap());
    let owner = (place != Place::Resource).then(|| game.add(voyage(0)));
    let set_grid = |game: &mut Game, grid: &Grid| match owner {
        Some(owner) => _ = game.agent(owner).insert(NavMap::from(grid.clone())),
        None => _ = game.insert_resource(NavGrid::from(grid.clone())),
    };
    set_grid(&mut game, &map.grid);
    let mut spawn = |cell: NavCell| {
        let entity = game.spawn_at(map.grid.position_of(cell), NavFloor(cell.floor));
        if let Some(owner) = owner {
            game.agent(entity).insert(ChildOf(owner));
        }
        entity
    };
    let [block, field, fence] = [(); 3].map(|()| spawn(map.random_cell(rng)));
    let agents = [(); 8].map(|()| spawn(map.random_cell(rng)));
    let corner = map.random_cell(rng);
    game.agent(block).insert(BLOCK);
    game.agent(fence).insert(NavFence::between(corner, NavCell::new(corner.x, corner.y + 1)));
    game.agent(field).insert(FieldRequest::to([map.random_cell(rng)]));
    for agent in agents {
        let model = AgentModel::random(rng, &map);
        let speed = 2.0 + 6.0 * rng.f32();
        let request = match rng.u8(..5) {
            0 => PathRequest::along_field(field),
            1 => PathRequest::to(agents[rng.usize(..agents.len())]).within(1.5),
            _ => PathRequest::to(map.random_cell(rng)).allow_partial(),
        };
        let mut agent = game.agent(agent);
        agent.insert((model.profile(), request));
        match rng.u8(..4) {
            0 => agent.insert(Stepping::new(speed)),
            1 => agent.insert((Steering::new(speed), model.body(&map.grid))),
            _ => agent.insert((Steering::new(speed), Avoidance::default())),
        };
    }
    let mut records = Vec::new();
    for tick in 0..90 {
        if let (Some(owner), Place::MovingEntity) = (owner, place) {
            game.agent(owner).insert(voyage(tick));
        }
        if tick % 20 == 10 {
            map.edit(rng);
            set_grid(&mut game, &map.grid);
        }
        game.update();
        records.extend(agents.map(|agent| {
            (game.position(agent), game.path(agent).map(Path::cost), game.outcomes(agent))
        }));
    }
    (records, searches(&game))
}

#[test]
fn a_scene_plays_the_same_on_the_resource_on_a_still_entity_and_on_a_moving_one() {
    let mut arrivals = 0;
    for seed in 0..40 {
        let _seed = Seed(seed);
        let (expected, expected_searches) = play(seed, Place::Resource);
        for place in [Place::StillEntity, Place::MovingEntity] {
            let (records, searches) = play(seed, place);
            for (index, (found, expected)) in records.iter().zip(&expected).enumerate() {
                assert_eq!(found, expected, "record {index}");
            }
            assert_eq!(searches, expected_searches);
        }
        arrivals += expected.iter().rev().take(8).filter(|record| record.2 == [Ok(())]).count();
    }
    assert!(arrivals > 80, "only {arrivals} arrived");
}

#[test]
fn a_click_stays_on_the_deck_and_waypoints_are_in_the_world_while_sailing_causes_no_work() {
    at_each_rate(|_, rate| {
        let (mut game, [ship]) = game_with([open_ground(12, 5)]);
        game.set_frame_length(rate.recip());
        game.agent(ship).insert(voyage(0));
        let spot = Vec3::new(10.25, 3.0, 0.0);
        let click = voyage(0).transform_point(spot).xy();
        game.spawn_aboard(ship, (5, 2), BLOCK);
        let field = game.add((ChildOf(ship), FieldRequest::to([click])));
        let sailor = game.spawn_aboard(ship, (0, 1), (Steering::new(4.0), PathRequest::to(click)));
        game.plan();
        game.run_until(|game| game.world().get::<DistanceField>(field).is_some());
        let field_changed = |game: &Game| {
            game.world().entity(field).get_ref::<DistanceField>().unwrap().last_changed()
        };
        let before = (searches(&game), field_changed(&game));
        let mut changes = game.world().resource::<Messages<NavGridChanged>>().get_cursor_current();
        for tick in 1.. {
            game.agent(ship).insert(voyage(tick));
            game.agent(sailor).insert(PathRequest::to(click));
            game.update();
            assert_eq!(changes.read(game.world().resource()).count(), 0);
            let Some(path) = game.path(sailor) else { break };
            let end = *path.remaining_waypoints().last().unwrap();
            assert!(
                end.abs_diff_eq(voyage(tick).transform_point(spot).xy(), 1e-2),
                "{end} in tick {tick}"
            );
        }
        assert_eq!((searches(&game), field_changed(&game)), before);
        assert_eq!(game.outcomes(sailor), [Ok(())]);
        assert!(game.position(sailor).abs_diff_eq(spot.xy(), 1e-3));
    });
}

#[test]
fn an_agent_that_is_no_child_walks_a_grid_that_is_turned_and_scaled() {
    for is_stepper in [false, true] {
        let (mut game, [owner]) = game_with([ground(9, 5, |cell| cell.x == 4 && cell.y < 4)]);
        let place = voyage(9).with_scale(Vec3::new(16.0, 16.0, 0.0));
        game.agent(owner).insert(place);
        let in_world = |x, y| place.transform_point(Vec3::new(x, y, 0.0)).xy();
        let agent =
            game.spawn_at(in_world(0.0, 0.0), (OnGrid(owner), PathRequest::to(in_world(8.0, 0.0))));
        if is_stepper {
            game.agent(agent).insert(Stepping::new(6.0));
        } else {
            game.agent(agent).insert(Steering::new(6.0).with_facing(Dir2::X));
        }
        let positions = game.walk(agent);
        assert_eq!(game.outcomes(agent), [Ok(())]);
        assert!(positions.iter().any(|position| position.distance(in_world(4.0, 4.0)) < 8.0));
        assert!(game.position(agent).distance(in_world(8.0, 0.0)) < 0.2);
    }
}

#[test]
fn a_group_forms_up_on_a_deck_that_sails() {
    let (mut game, [ship]) = game_with([open_ground(30, 12)]);
    game.agent(ship).insert(voyage(0));
    let crew = Vec::from_iter((0..9).map(|index| {
        game.spawn_aboard(
            ship,
            (2 + index % 3, 4 + index / 3),
            (Steering::new(5.0), Avoidance::default()),
        )
    }));
    let spot = Vec3::new(24.0, 6.0, 0.0);
    game.world_mut()
        .commands()
        .queue(GroupOrder::new(crew.clone(), voyage(0).transform_point(spot)));
    game.world_mut().flush();
    let mut tick = 0;
    game.run_until(|game| {
        tick += 1;
        game.agent(ship).insert(voyage(tick));
        game.all_outcomes().len() == 9
    });
    let middle = crew.iter().map(|&member| game.position(member)).sum::<Vec2>() / 9.0;
    assert!(
        middle.distance(spot.xy()) < 0.3
            && game.all_outcomes().iter().all(|(_, outcome)| outcome.is_ok()),
        "{middle}"
    );
}
