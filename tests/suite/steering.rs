//! How agents move along their paths.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::Seed;
use crate::support::game::{FRAME, Game};
use crate::support::model::Model;
use crate::support::sketch::Sketch;
use crate::support::walls::{clearance, least_clearance};

/// A game with one agent that has planned its way from S to G.
fn journey(sketch: &str, diagonals: Diagonals, bundle: impl Bundle) -> (Game, Entity) {
    let sketch = Sketch(sketch);
    let mut game = Game::on(sketch.grid(diagonals));
    let agent = game.spawn_on(sketch.find('S'), (bundle, PathRequest::to(sketch.find('G'))));
    game.plan();
    (game, agent)
}

fn eight_way(sketch: &str, bundle: impl Bundle) -> (Game, Entity) {
    journey(sketch, Diagonals::NoCornerCutting, bundle)
}

fn strides(positions: &[Vec2]) -> impl Iterator<Item = f32> {
    positions.windows(2).map(|pair| pair[0].distance(pair[1]))
}

fn velocity(game: &Game, agent: Entity) -> Vec2 {
    **game.world().get::<DesiredVelocity>(agent).unwrap()
}

fn place(game: &mut Game, agent: Entity, position: Vec2) {
    game.agent(agent).get_mut::<Transform>().unwrap().translation = position.extend(0.0);
}

#[test]
fn a_body_keeps_its_radius_from_a_corner() {
    let (mut game, agent) = eight_way("S../.#./..G", (Steering::new(2.0), NavBody::new(0.4)));
    let positions = game.walk(agent);
    assert!(least_clearance(game.grid(), &positions) >= 0.4);
    assert_eq!((game.position(agent), game.outcomes(agent)), (Vec2::splat(2.0), vec![Ok(())]));
}

#[test]
fn smoothing_cuts_a_corner_only_where_the_rule_does() {
    let waypoints = |diagonals| {
        let (game, agent) = journey("S#/.G", diagonals, Steering::new(1.0));
        game.path(agent).unwrap().waypoints().to_vec()
    };
    let [_, bend, _] = waypoints(Diagonals::NoCornerCutting)[..] else {
        panic!("one bend will do")
    };
    // The lines from (0, 0) and (1, 1) that pass 0.3 from the corner meet 0.33 from it.
    assert!(bend.x < 0.5 && (0.33..0.36).contains(&bend.distance(Vec2::splat(0.5))), "{bend}");
    assert_eq!(waypoints(Diagonals::OneSideOpen), [Vec2::ZERO, Vec2::ONE]);
}

#[test]
fn open_ground_is_crossed_in_one_line() {
    for diagonals in [Diagonals::Never, Diagonals::NoCornerCutting] {
        let (game, agent) = journey("S......./......../.......G", diagonals, Steering::new(1.0));
        assert_eq!(game.path(agent).unwrap().waypoints(), [Vec2::ZERO, Vec2::new(7.0, 2.0)]);
    }
}

#[test]
fn smoothing_does_not_cut_through_mud() {
    let (mut game, agent) = eight_way("S999G/.999./.....", Steering::new(3.0));
    for position in game.walk(agent) {
        let depth = (Vec2::new(1.5, 1.0) - (position - Vec2::new(2.0, 0.5)).abs()).min_element();
        assert!(depth < 0.01, "in the mud at {position}");
    }
}

#[test]
fn a_fast_agent_carries_its_stride_round_corners() {
    let (mut game, agent) =
        journey("S../##./G..", Diagonals::Never, Steering::new(2.5).without_smoothing());
    game.set_frame_length(1.0);
    assert_eq!(
        game.walk(agent),
        [Vec2::ZERO, Vec2::new(2.0, 0.5), Vec2::new(1.0, 2.0), Vec2::new(0.0, 2.0)]
    );
}

#[test]
fn an_agent_stands_dead_still_after_arriving() {
    let (mut game, agent) = eight_way("S.G", Steering::new(7.0).with_acceleration(5.0));
    game.walk(agent);
    for _ in 0..100 {
        assert_eq!(
            (game.position(agent), velocity(&game, agent)),
            (Vec2::new(2.0, 0.0), Vec2::ZERO)
        );
        game.update();
    }
}

#[test]
fn an_infinite_speed_arrives_in_one_tick() {
    let (mut game, agent) = eight_way("S../##./G..", Steering::new(f32::INFINITY));
    assert_eq!(game.walk(agent), [Vec2::ZERO, Vec2::new(0.0, 2.0)]);
}

#[test]
fn a_bad_speed_holds_the_agent_until_it_is_corrected() {
    for speed in [f32::NAN, -1.0, 0.0] {
        let (mut game, agent) = eight_way("S.G", Steering::new(speed));
        game.run_frames(5);
        assert_eq!(game.position(agent), Vec2::ZERO);
        game.agent(agent).get_mut::<Steering>().unwrap().set_speed(9.0);
        assert_eq!(game.walk(agent).last(), Some(&Vec2::new(2.0, 0.0)));
    }
}

#[test]
fn acceleration_limits_speeding_up_and_braking() {
    let (mut game, agent) = eight_way("S.........G", Steering::new(4.0).with_acceleration(4.0));
    let positions = game.walk(agent);
    let speeds: Vec<f32> = [0.0]
        .into_iter()
        .chain(strides(&positions).map(|stride| stride / FRAME))
        .chain([0.0])
        .collect();
    for pair in speeds.windows(2) {
        assert!((pair[1] - pair[0]).abs() <= 4.0 * FRAME * 1.01, "from {} to {}", pair[0], pair[1]);
    }
    // A second to speed up and a second to brake cover four cells, and the other six take 1.5 s.
    assert!((positions.len() as f32 * FRAME - 3.5).abs() < 0.1, "took {} frames", positions.len());
}

#[test]
fn an_agent_stops_at_its_arrival_distance() {
    let (mut game, agent) = eight_way("S....G", Steering::new(40.0).with_arrival_distance(1.5));
    game.walk(agent);
    assert_eq!((game.position(agent), game.outcomes(agent)), (Vec2::new(3.5, 0.0), vec![Ok(())]));
}

#[test]
fn a_position_is_reached_exactly_or_as_near_as_the_body_fits() {
    for (goal, end) in
        [(Vec2::new(2.2, 1.1), Vec2::new(2.2, 1.1)), (Vec2::new(3.45, 1.0), Vec2::new(3.2, 1.0))]
    {
        let mut game = Game::on(Sketch("....#/....#/....#").eight_way());
        let agent = game.spawn_at(Vec2::new(0.1, 0.2), (Steering::new(9.0), PathRequest::to(goal)));
        game.walk(agent);
        assert!(game.position(agent).abs_diff_eq(end, if goal == end { 0.0 } else { 0.002 }));
    }
}

#[test]
fn an_agent_keeps_its_height_puts_its_feet_on_the_goal_and_faces_its_way() {
    let mut game = Game::on(Sketch("S/./G").eight_way());
    let (steering, body) = (
        Steering::new(5.0).with_facing(Dir2::X),
        NavBody::new(0.3).with_offset(Vec2::new(0.0, -4.0)),
    );
    let agent = game
        .world_mut()
        .spawn((Transform::from_xyz(0.0, 4.0, 7.0), steering, body, PathRequest::to((0, 2))))
        .id();
    game.walk(agent);
    let transform = *game.agent(agent).get::<Transform>().unwrap();
    assert_eq!(transform.translation, Vec3::new(0.0, 6.0, 7.0));
    assert!((transform.rotation * Vec3::X).abs_diff_eq(Vec3::Y, 1e-5));
}

#[test]
fn on_the_ground_plane_an_agent_keeps_its_y_and_turns_about_it() {
    let mut game = Game::on(Sketch("S.G").eight_way().with_plane(NavPlane::XZ));
    let (steering, request) =
        (Steering::new(5.0).with_facing(Dir2::NEG_Y), PathRequest::to(Vec3::new(2.0, 9.0, 0.0)));
    let agent =
        game.world_mut().spawn((Transform::from_xyz(0.0, 1.5, 0.0), steering, request)).id();
    game.walk(agent);
    let transform = *game.agent(agent).get::<Transform>().unwrap();
    assert_eq!(transform.translation, Vec3::new(2.0, 1.5, 0.0));
    assert!(
        transform.forward().abs_diff_eq(Vec3::X, 1e-5) && transform.up().abs_diff_eq(Vec3::Y, 1e-5)
    );
}

#[test]
fn the_child_of_a_moved_parent_walks_in_world_space() {
    let mut game = Game::on(Sketch("S#G/...").eight_way());
    let frame = Transform::from_xyz(30.0, -7.0, 2.0)
        .with_rotation(Quat::from_rotation_z(1.0))
        .with_scale(Vec3::splat(3.0));
    let parent = game.world_mut().spawn(frame).id();
    let local = Transform::from_translation(
        frame.compute_affine().inverse().transform_point3(Vec3::Z * 2.0),
    );
    let agent = game
        .world_mut()
        .spawn((local, ChildOf(parent), Steering::new(4.0), PathRequest::to((2, 0))))
        .id();
    let positions: Vec<Vec2> = game
        .walk(agent)
        .iter()
        .map(|at| frame.transform_point(at.extend(0.0)).truncate())
        .collect();
    assert!(least_clearance(game.grid(), &positions) >= 0.299);
    assert!(strides(&positions).all(|stride| stride <= 4.0 * FRAME + 1e-3));
    assert!(positions.last().unwrap().abs_diff_eq(Vec2::new(2.0, 0.0), 1e-3));
}

#[test]
fn a_game_can_move_the_agent_itself_even_sloppily() {
    for gain in [1.0, 0.6, 1.3] {
        let (mut game, agent) = eight_way("S#.../.#.#./...#G", Steering::new(5.0).moved_by_game());
        game.run_frames(3);
        assert_eq!(game.position(agent), Vec2::ZERO);
        game.run_until(|game| {
            let position = game.position(agent) + velocity(game, agent) * FRAME * gain;
            assert!(clearance(game.grid(), position) >= 0.27);
            place(game, agent, position);
            !game.outcomes(agent).is_empty()
        });
        assert_eq!(game.outcomes(agent), [Ok(())]);
        assert!(game.position(agent).abs_diff_eq(Vec2::new(4.0, 2.0), 0.011));
    }
}

#[test]
fn a_pause_or_a_new_speed_needs_no_new_search() {
    let (mut game, agent) = eight_way("S........G", Steering::new(1.0));
    game.run_frames(10);
    game.agent(agent).get_mut::<Steering>().unwrap().set_paused(true);
    let stunned_at = game.position(agent);
    game.run_frames(10);
    assert_eq!((game.position(agent), velocity(&game, agent)), (stunned_at, Vec2::ZERO));
    let mut steering = game.agent(agent).into_mut::<Steering>().unwrap();
    assert!(steering.is_paused());
    steering.set_paused(false);
    steering.set_speed(30.0);
    assert_eq!((steering.is_paused(), steering.speed()), (false, 30.0));
    game.update();
    assert!(velocity(&game, agent).abs_diff_eq(Vec2::X * 30.0, 1e-3));
    game.walk(agent);
    assert_eq!(
        (game.world().resource::<NavStats>().searches(), game.outcomes(agent)),
        (1, vec![Ok(())])
    );
}

#[test]
fn a_teleported_agent_carries_on_from_where_it_stands() {
    let (mut game, agent) = eight_way("S....G/.####./......", Steering::new(3.0));
    game.run_frames(10);
    place(&mut game, agent, Vec2::new(3.0, 2.0));
    let positions = game.walk(agent);
    assert!(
        least_clearance(game.grid(), &positions) >= 0.3
            && positions.iter().all(|position| position.x >= 3.0)
    );
    assert_eq!(game.position(agent), Vec2::new(5.0, 0.0));
}

#[test]
fn an_agent_thrown_off_the_map_fails() {
    for position in [Vec2::splat(40.0), Vec2::NAN, Vec2::MAX] {
        let (mut game, agent) = eight_way("S....G", Steering::new(1.0));
        place(&mut game, agent, position);
        game.walk(agent);
        assert_eq!(game.outcomes(agent), [Err(PathError::OutsideMap)]);
    }
}

#[test]
fn what_remains_of_a_path_shrinks_as_the_agent_goes() {
    let (mut game, agent) = journey("S.3/##./G..", Diagonals::Never, Steering::new(1.0));
    game.set_frame_length(1.0);
    game.run_frames(3);
    let path = game.path(agent).unwrap();
    assert_eq!((path.cost(), path.remaining_cost(), path.cells().count()), (8.0, 3.0, 7));
    assert!(path.remaining_cells().eq([(2, 1), (2, 2), (1, 2), (0, 2)].map(NavCell::from)));
    assert_eq!(path.remaining_waypoints().last(), Some(&Vec2::new(0.0, 2.0)));
}

#[test]
fn shoved_agents_arrive_on_any_map_without_clipping_a_wall() {
    let mut arrivals = 0;
    for seed in 0..300 {
        let _seed = Seed(seed);
        let rng = &mut Rng::with_seed(seed);
        let mut model = Model::random(rng, 20);
        // Where corners may be cut, a body does overlap the cells beside the diagonal.
        model.diagonals = rng.choice([Diagonals::Never, Diagonals::NoCornerCutting]).unwrap();
        let (Some(start), Some(goal)) = (model.random_open_cell(rng), model.random_open_cell(rng))
        else {
            continue;
        };
        if !model.distances(start).contains_key(&goal) {
            continue;
        }
        let mut game = Game::on(model.grid());
        let radius = game.grid().cell_width()
            * rng.choice([0.0f32, 0.1, 0.24, 0.5]).unwrap().min(if model.is_hex() {
                0.24
            } else {
                0.5
            });
        let speed = rng.choice([8.0, 30.0, 300.0]).unwrap();
        let steering = if rng.bool() {
            Steering::new(speed)
        } else {
            Steering::new(speed).with_acceleration(speed * 4.0)
        };
        let steering = if rng.bool() { steering } else { steering.without_smoothing() };
        let agent = game.spawn_on(start, (steering, NavBody::new(radius), PathRequest::to(goal)));
        let (mut shoves, mut before) = (rng.usize(..4), game.position(agent));
        game.run_until(|game| {
            let position = game.position(agent);
            assert!(
                position.distance(before) <= speed * FRAME + 2e-3,
                "jumped from {before} to {position}"
            );
            assert!(clearance(game.grid(), position) >= radius - 1e-3, "in a wall at {position}");
            let has_ended = !game.outcomes(agent).is_empty();
            if !has_ended && shoves > 0 && rng.usize(..8) == 0 {
                let shove = Vec2::from_angle(rng.f32() * 7.0) * rng.f32() * 3.0;
                let shoved =
                    game.grid().query().with_body(NavBody::new(radius)).slide(position, shove);
                place(game, agent, shoved);
                shoves -= 1;
            }
            before = game.position(agent);
            has_ended
        });
        assert_eq!(
            (game.position(agent), game.outcomes(agent)),
            (game.grid().position_of(goal), vec![Ok(())])
        );
        arrivals += 1;
    }
    assert!(arrivals > 150, "only {arrivals} maps had a route");
}

/// The wall is gone again before the agent has got far, and its way out led past another.
#[test]
fn an_agent_that_was_leaving_a_wall_heeds_the_others_once_it_is_free() {
    for has_request in [false, true] {
        let mut game = Game::repeatable(Sketch("##../###./####").eight_way());
        let agent = game.spawn_at(Vec2::new(1.1, 1.1), Steering::new(1.0));
        if has_request {
            game.agent(agent).insert(PathRequest::to((3, 1)));
        }
        game.run_frames(4);
        assert!(game.position(agent).x > 1.1);
        game.grid_mut().set_blocked((1, 1), false).unwrap();
        game.grid_mut().set_blocked((1, 2), false).unwrap();
        for _ in 0..400 {
            game.update();
            let position = game.position(agent);
            assert!(clearance(game.grid(), position) >= 0.299, "{has_request}: {position}");
        }
        assert_eq!(game.outcomes(agent).len(), usize::from(has_request));
    }
}
