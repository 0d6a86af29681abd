//! Every number that a game can pass, at every extreme.

use std::ops::RangeInclusive;

use bevy::prelude::*;
use bevy_navgrid::graph::Algorithm;
use bevy_navgrid::prelude::*;

use crate::support::game::Game;
use crate::support::sketch::Sketch;
use crate::support::warnings::warnings;

const MAP: Sketch = Sketch("......../...#..../...#2.../......../########/........");
const GOAL: (i32, i32) = (7, 1);
const MUD: NavTerrain = NavTerrain::from_bits(1);

const EXTREMES: [f32; 10] =
    [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 0.0, -1.0, 1e-40, 1e9, 1e30, f32::MAX, f32::MIN];
const FAR_CELLS: [i32; 4] = [i32::MIN, -1, 1 << 30, i32::MAX];

/// Puts a value on an agent that is bound for the goal.
type Misuse<T> = (&'static str, fn(&mut EntityWorldMut, T));

/// The same, with the range of values that the documentation allows.
type Amount = (&'static str, RangeInclusive<f32>, fn(&mut EntityWorldMut, f32));

const ABOVE_ZERO: f32 = 0.0_f32.next_up();
const NOT_NEGATIVE: RangeInclusive<f32> = 0.0..=f32::INFINITY;
const CELL_COST: RangeInclusive<f32> = 0.01..=10_000.0;

const AMOUNTS: &[Amount] = &[
    ("body radius", 0.0..=32.0, |agent, bad| _ = agent.insert(NavBody::new(bad))),
    ("profile cost", CELL_COST, |agent, bad| {
        _ = agent.insert(NavProfile::default().with_cost(MUD, bad))
    }),
    ("range", NOT_NEGATIVE, |agent, bad| _ = agent.insert(PathRequest::to(GOAL).within(bad))),
    ("sight", NOT_NEGATIVE, |agent, bad| _ = agent.insert(PathRequest::to(GOAL).within_sight(bad))),
    ("flight", NOT_NEGATIVE, |agent, bad| {
        _ = agent.insert(PathRequest::away_from(GOAL, bad).allow_partial())
    }),
    ("cost limit", NOT_NEGATIVE, |agent, bad| {
        _ = agent.insert(PathRequest::to(GOAL).with_max_cost(bad))
    }),
    ("weight", 1.0..=f32::MAX, |agent, bad| {
        agent.insert(PathRequest::to(GOAL).with_algorithm(Algorithm::WeightedAStar(bad)));
    }),
    ("speed", NOT_NEGATIVE, |agent, bad| _ = agent.remove::<Stepping>().insert(Steering::new(bad))),
    ("acceleration", ABOVE_ZERO..=f32::INFINITY, |agent, bad| {
        agent.remove::<Stepping>().insert(Steering::new(3.0).with_acceleration(bad));
    }),
    ("arrival distance", NOT_NEGATIVE, |agent, bad| {
        agent.remove::<Stepping>().insert(Steering::new(3.0).with_arrival_distance(bad));
    }),
    ("step rate", NOT_NEGATIVE, |agent, bad| _ = agent.insert(Stepping::new(bad))),
    ("portal cost", 0.0..=10_000.0, |agent, bad| {
        _ = agent.insert(NavPortal::between((0, 0), GOAL).with_cost(bad))
    }),
    ("obstacle cost", CELL_COST, |agent, bad| {
        _ = agent.insert(NavObstacle::circle(0.2).with_cost(bad))
    }),
    ("obstacle radius", ABOVE_ZERO..=f32::MAX, |agent, bad| {
        _ = agent.insert(NavObstacle::circle(bad).with_cost(2.0))
    }),
    ("obstacle length", 0.0..=f32::MAX, |agent, bad| {
        _ = agent.insert(NavObstacle::capsule(0.2, bad).with_cost(2.0))
    }),
    ("obstacle size", ABOVE_ZERO..=f32::MAX, |agent, bad| {
        agent.insert(NavObstacle::rectangle(Vec2::new(bad, 1.0)).with_cost(2.0));
    }),
    ("field budget", NOT_NEGATIVE, |agent, bad| {
        follow(agent, FieldRequest::to([GOAL]).with_max_cost(bad))
    }),
    ("field range", NOT_NEGATIVE, |agent, bad| follow(agent, FieldRequest::to([GOAL]).within(bad))),
];

/// Each takes no NaN.
const POSITIONS: &[Misuse<f32>] = &[
    ("start", |agent, bad| _ = agent.insert(Transform::from_xyz(bad, 1.0, 0.0))),
    ("feet", |agent, bad| _ = agent.insert(NavBody::default().with_offset(Vec2::splat(bad)))),
    ("goal", |agent, bad| _ = agent.insert(PathRequest::to(Vec2::splat(bad)).allow_partial())),
    ("goal in 3D", |agent, bad| _ = agent.insert(PathRequest::to(Vec3::new(7.0, 1.0, bad)))),
    ("threat", |agent, bad| _ = agent.insert(PathRequest::away_from(Vec2::splat(bad), 3.0))),
    ("checkpoint", |agent, bad| {
        _ = agent.insert(PathRequest::through([Vec2::ONE, Vec2::splat(bad)]))
    }),
    ("target", |agent, bad| {
        let place = Transform::from_xyz(bad, bad, 0.0);
        let target = agent.world_scope(|world| world.spawn((place, NavBody::default())).id());
        agent.insert(PathRequest::to(target));
    }),
    ("parent's scale", |agent, bad| {
        let parent =
            agent.world_scope(|world| world.spawn(Transform::from_scale(Vec3::splat(bad))).id());
        agent.insert(ChildOf(parent));
    }),
    ("polygon", |agent, bad| {
        agent.insert(NavObstacle::polygon([Vec2::X, Vec2::Y, Vec2::splat(bad)]).with_cost(2.0));
    }),
    ("field goal", |agent, bad| follow(agent, FieldRequest::to([Vec2::splat(bad)]))),
];

const CELLS: &[Misuse<i32>] = &[
    ("goal", |agent, far| {
        _ = agent.insert(PathRequest::to((far, far)).within(2.0).allow_partial())
    }),
    ("goal's floor", |agent, far| _ = agent.insert(PathRequest::to(Vec2::ONE).on_floor(far))),
    ("floor", |agent, far| _ = agent.insert(NavFloor(far))),
    ("fence", |agent, far| _ = agent.insert(NavFence::between((far, 0), (far.wrapping_add(1), 0)))),
    ("portal", |agent, far| _ = agent.insert(NavPortal::between((0, 0), (far, far)))),
    ("field goal", |agent, far| follow(agent, FieldRequest::to([(far, far)]))),
];

#[derive(Component, Debug)]
struct Complaint(PathError);

fn follow(agent: &mut EntityWorldMut, request: FieldRequest) {
    let complain = |failed: On<FieldFailed>, mut commands: Commands| {
        _ = commands.spawn(Complaint(failed.error.clone()))
    };
    let field = agent.world_scope(|world| world.spawn(request).observe(complain).id());
    agent.insert(PathRequest::along_field(field));
}

/// Asserts that a bystander arrives, and that there is at most one warning. Returns whether, for
/// every kind of agent, at the start and in mid-walk, there was a warning or a failure.
fn draws_complaint<T: Copy + std::fmt::Debug>((name, misuse): &Misuse<T>, value: T) -> bool {
    let complaints = [(false, 0), (false, 8), (true, 0), (true, 8)].map(|(steps, frames)| {
        println!("{name}: {value:?}, after {frames} frames, stepping: {steps}");
        let mut game = Game::repeatable(MAP.eight_way());
        let walker = (Steering::new(12.0), Avoidance::default());
        let bystander = game.spawn_on((0, 5), (walker.clone(), PathRequest::to((7, 5))));
        let agent = game.spawn_on((1, 1), (walker, PathRequest::to(GOAL)));
        if steps {
            game.agent(agent).insert(Stepping::new(12.0));
        }
        game.run_frames(frames);
        let logged = warnings(|| {
            misuse(&mut game.agent(agent), value);
            game.run_frames(45);
        });
        assert!(logged.len() <= 1, "{logged:?}");

        assert_eq!(game.outcomes(bystander), [Ok(())]);
        assert!(game.outcomes(agent).len() <= 1 + usize::from(frames > 0));
        assert!(game.position(agent).is_finite() || *name == "start");
        assert!(game.world().get::<DesiredVelocity>(agent).unwrap().is_finite());
        let of_fields: Vec<_> = game
            .world_mut()
            .query::<&Complaint>()
            .iter(game.world())
            .map(|complaint| complaint.0.clone())
            .collect();
        assert!(of_fields.len() <= 1, "{of_fields:?}");
        !logged.is_empty()
            || !of_fields.is_empty()
            || game.outcomes(agent).iter().any(Result::is_err)
    });
    complaints == [true; 4]
}

#[test]
fn an_amount_out_of_range_draws_one_complaint_and_harms_nobody() {
    let mut accepted = Vec::new();
    for (name, allowed, apply) in AMOUNTS {
        for value in EXTREMES {
            if !draws_complaint(&(name, *apply), value) && !allowed.contains(&value) {
                accepted.push((name, value));
            }
        }
    }
    assert!(accepted.is_empty(), "no complaint about {accepted:?}");
}

#[test]
fn a_position_that_is_not_finite_draws_one_complaint_and_harms_nobody() {
    for (misuse, value) in POSITIONS.iter().flat_map(|misuse| EXTREMES.map(|value| (misuse, value)))
    {
        assert!(draws_complaint(misuse, value) || value.is_finite(), "{} took {value}", misuse.0);
    }
}

#[test]
fn a_cell_far_off_the_map_draws_one_complaint_and_harms_nobody() {
    for (misuse, value) in CELLS.iter().flat_map(|misuse| FAR_CELLS.map(|value| (misuse, value))) {
        assert!(draws_complaint(misuse, value), "{} took {value}", misuse.0);
    }
}

#[test]
fn a_grid_of_any_layout_knows_nothing_of_far_cells() {
    use CellLayout::{HexColumnOdd, HexRowEven, Square, Staggered};
    for layout in [Square, Staggered, HexRowEven, HexColumnOdd] {
        let mut grid = Grid::from_fn(layout, UVec2::splat(4), |_| Some(1.0)).unwrap();
        let field = grid.query().field(&FieldRequest::to([(0, 0)])).unwrap();
        for cell in FAR_CELLS.into_iter().flat_map(|x| FAR_CELLS.map(|y| NavCell::new(x, y))) {
            assert!(grid.position_of(cell).is_finite());
            assert!(
                !grid.contains(cell)
                    && !grid.line_of_sight(cell, (0, 0))
                    && !grid.is_reachable((0, 0), cell)
            );
            assert_eq!((grid.cost(cell), grid.neighbors(cell).count()), (None, 0));
            assert_eq!(
                (field.cost(cell), field.next_step(cell), field.route(cell)),
                (None, None, None)
            );
            assert_eq!(grid.find_path(cell, cell), Err(PathError::OutsideMap));
            assert_eq!(grid.query().random_reachable_cell(cell, 0), Err(PathError::OutsideMap));
            assert_eq!(grid.query().would_block([cell], [(0, 0)], [(3, 3)]), Ok(false));
            let others =
                PathRequest::to((0, 1)).with_blocked_cells([cell]).with_occupied_cells([cell]);
            assert_eq!(grid.query().find_path((0, 0), &others).map(|route| route.cost()), Ok(1.0));
            assert!(grid.set_blocked(cell, true).is_err() && grid.set_terrain(cell, MUD).is_err());
            assert!(grid.set_fence(NavFence::between(cell, (0, 0)), true).is_err());
            assert!(grid.add_portal(NavPortal::between(cell, (0, 0))).is_err());
        }
    }
}

#[test]
fn synchronous_calls_take_any_number() {
    let grid = MAP.eight_way();
    let route = grid.find_path((0, 0), (7, 0)).unwrap();
    for value in EXTREMES {
        let (position, is_on_map) = (Vec2::splat(value), value.abs() < 0.5);
        assert_eq!(grid.cell_at(position).is_some(), is_on_map);
        assert_eq!(grid.query().find_path(position, &PathRequest::to(GOAL)).is_ok(), is_on_map);
        assert_eq!(grid.query().nearest_open_cell(position).is_some(), value.is_finite());
        let slid = grid.query().slide(Vec2::ONE, position);
        assert!(grid.cell_at(slid).is_some_and(|cell| grid.is_open(cell)), "{slid} by {value}");
        assert_eq!(grid.query().slide(position, Vec2::ZERO).is_finite(), value.is_finite());
        assert_eq!(route.cut_to_budget(value).step_count(), if value > 7.0 { 7 } else { 0 });
        assert_eq!(grid.query().field(&FieldRequest::range((0, 0), value)).is_ok(), value >= 0.0);
        assert!(grid.clone().set_cost((0, 0), value).is_err());
        assert!(Grid::covering(Rect::new(0.0, 0.0, 8.0, 8.0), value).is_err() || value > 8.0);
        // Whatever placement is accepted must work.
        for (origin, size) in [(position, Vec2::ONE), (Vec2::ZERO, position)] {
            if let Ok(placed) = grid.clone().with_placement(origin, size) {
                let mut game = Game::repeatable(placed);
                let speed = 20.0 * game.grid().cell_width();
                let agent = game.spawn_on(
                    (0, 0),
                    (Steering::new(speed), Avoidance::default(), PathRequest::to(GOAL)),
                );
                game.run_frames(60);
                assert_eq!(game.outcomes(agent), [Ok(())], "cells of {size} from {origin}");
            }
        }
    }
}

#[test]
fn an_endless_list_is_refused() {
    let (grid, endless) = (MAP.eight_way(), || std::iter::repeat(GOAL));
    for request in [
        PathRequest::to_nearest(endless()),
        PathRequest::patrol(endless()),
        PathRequest::to(GOAL).with_blocked_cells(endless()),
    ] {
        assert!(matches!(grid.query().find_path((0, 0), &request), Err(PathError::Invalid { .. })));
    }
}

#[test]
#[cfg(feature = "tilemap")]
fn an_endless_range_of_textures_gets_one_warning() {
    let logged = warnings(|| _ = TileRules::default().with_solid(8..));
    crate::support::warnings::assert_one(&logged, &["65536", "65544"]);
}

#[test]
fn an_endless_speed_can_give_way_to_acceleration_on_any_tick() {
    for frames in 0..8 {
        let mut game = Game::repeatable(MAP.eight_way());
        let agent = game.spawn_on(
            (0, 0),
            (Steering::new(f32::INFINITY), PathRequest::patrol([(7, 0), (0, 0)])),
        );
        game.run_frames(frames);
        game.agent(agent).insert(Steering::new(3.0).with_acceleration(5.0));
        game.run_frames(10);
        assert!(game.position(agent).is_finite());
    }
}
