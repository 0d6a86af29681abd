//! Random traffic through doors, in which no body may be in a door that the game would draw shut.

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use super::{DOOR, Porter, at_door, key, move_by_velocity};
use crate::support::crowd::{Crowd, mixed};
use crate::support::game::Game;
use crate::support::scenes::{at_each_rate, ground, jitter};

const SIZE: IVec2 = IVec2::new(19, 10);
/// The first column of the wall between the two halls.
const WALL: i32 = 8;
const SECONDS: f32 = 30.0;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Movers {
    Alone,
    InCrowd,
    Wide,
    MovedByGame,
    Stepping,
}

/// Two halls with a passage between them, which has a door in each column where `columns` has a `D`.
fn halls(columns: &str, width: i32) -> (Grid, Vec<NavCell>) {
    let rows = 4..4 + width;
    let wall = WALL..WALL + columns.len() as i32;
    let is_wall = |cell: IVec2| wall.contains(&cell.x) && !rows.contains(&cell.y);
    let mut grid = ground(SIZE.x as u32, SIZE.y as u32, is_wall);
    let door_columns = columns.match_indices('D').map(|(x, _)| WALL + x as i32);
    let doors =
        Vec::from_iter(door_columns.flat_map(|x| rows.clone().map(move |y| NavCell::new(x, y))));
    doors.iter().for_each(|&door| grid.set_terrain(door, DOOR).unwrap());
    (grid, doors)
}

fn spawn(game: &mut Game, rng: &mut Rng, movers: Movers, number: i32) -> Entity {
    let cell = IVec2::new([1, 4, 13, 16][number as usize % 4], 1 + 3 * (number / 4));
    let agent = game.spawn_on(cell, key());
    let (body, mut steering, avoidance) = mixed(rng);
    if rng.bool() {
        steering = steering.with_acceleration(5.0 + 20.0 * rng.f32());
    }
    let mut entity = game.agent(agent);
    match movers {
        Movers::Alone => entity.insert((body, steering, AddedVelocity(jitter(rng, 0.5)))),
        Movers::InCrowd => entity.insert((body, steering, avoidance)),
        Movers::Wide => entity.insert((NavBody::new(0.6 + 0.3 * rng.f32()), steering, avoidance)),
        Movers::MovedByGame => entity.insert((body, steering.moved_by_game(), avoidance)),
        Movers::Stepping => entity.insert(Stepping::new(steering.speed())),
    };
    agent
}

/// Mostly to the other hall.
fn errand(game: &Game, rng: &mut Rng, agent: Entity, others: &[Entity]) -> PathRequest {
    let mut place = |is_east: bool| {
        let x = if is_east { rng.i32(WALL + 3..SIZE.x - 1) } else { rng.i32(1..WALL - 1) };
        IVec2::new(x, rng.i32(1..SIZE.y - 1))
    };
    let is_east = game.position(agent).x > WALL as f32;
    let [there, here] = [place(!is_east), place(is_east)];
    let other = *rng.choice(others).unwrap();
    match rng.u32(..12) {
        0 => PathRequest::to(here),
        1 => PathRequest::to((rng.i32(WALL - 1..WALL + 4), 4)),
        2 => PathRequest::through([there, here]),
        3 => PathRequest::patrol([there, here]),
        4 => PathRequest::to(other),
        5 => PathRequest::follow(other, 2.0),
        6 => PathRequest::away_from(other, 8.0),
        _ => PathRequest::to(there),
    }
}

/// Returns how often a body has entered a door.
fn play(rng: &mut Rng, rate: f32, columns: &str, movers: Movers) -> usize {
    let width = if movers == Movers::Wide { 2 } else { 1 };
    let (grid, doors) = halls(columns, width + rng.i32(0..2));
    let mut game = Game::repeatable(grid);
    game.set_frame_length(rate.recip());
    game.add_systems(Update, move_by_velocity.after(NavSystems::Steer).before(NavSystems::Move));
    let count = if movers == Movers::Wide { 5 } else { 10 };
    let agents = Vec::from_iter((0..count).map(|number| spawn(&mut game, rng, movers, number)));
    let mut porter = Porter::new(if rng.bool() { 0.0 } else { 0.5 * rng.f32() });
    // For each agent, the doors that it has been let into since it last had no `AtDoor`.
    let mut opened = EntityHashMap::<Vec<NavCell>>::default();
    let mut inside = EntityHashMap::<bool>::default();
    let mut entries = 0;
    for tick in 0..(SECONDS * rate) as usize {
        porter.serve(&mut game);
        for &agent in &agents {
            match at_door(&game, agent) {
                None => opened.entry(agent).or_default().clear(),
                Some(at) => {
                    opened.entry(agent).or_default().extend(at.is_let_in().then(|| at.cell()))
                }
            }
            if !game.agent(agent).contains::<PathRequest>() || rng.f32() < 0.1 / rate {
                let request = errand(&game, rng, agent, &agents);
                game.agent(agent).insert(request);
            }
        }
        // Mud that comes and goes has agents plan again on their way through.
        if rng.f32() < 2.0 / rate {
            let cell = (rng.i32(WALL + 3..SIZE.x), rng.i32(3..7));
            game.grid_mut().set_cost(cell, if rng.bool() { 1.0 } else { 3.0 }).unwrap();
        }
        game.update();
        for &agent in &agents {
            let feet = game.position(agent);
            let radius =
                game.agent(agent).get::<NavBody>().and_then(NavBody::radius).unwrap_or(0.3);
            let named = at_door(&game, agent).map(|at| at.cell());
            let is_touched = |door: &&NavCell| {
                let centre = door.xy().as_vec2();
                feet.clamp(centre - 0.5, centre + 0.5).distance(feet) < radius - 0.01
            };
            let mut is_inside = false;
            for door in doors.iter().filter(is_touched) {
                // A body cannot wait for a door as near as this without standing in the other.
                let is_named = named
                    .is_some_and(|named| named.xy().chebyshev_distance(door.xy()) <= width as u32);
                assert!(
                    is_named && opened[&agent].contains(door),
                    "{agent} at {feet} is in {door} in tick {tick}, and names {named:?}; it was let into {:?}",
                    opened[&agent].last()
                );
                is_inside = true;
            }
            entries += usize::from(inside.insert(agent, is_inside) == Some(false) && is_inside);
        }
    }
    entries
}

fn play_all(movers: Movers) {
    at_each_rate(|rng, rate| {
        for columns in ["D", "DD", "D.D"] {
            println!("doors {columns}");
            assert!(play(rng, rate, columns, movers) >= 2);
        }
    });
}

#[test]
fn a_crowd_is_only_in_doors_that_it_names() {
    play_all(Movers::InCrowd);
}

#[test]
fn wide_bodies_are_only_in_doors_that_they_name() {
    play_all(Movers::Wide);
}

#[test]
fn agents_in_a_wind_are_only_in_doors_that_they_name() {
    play_all(Movers::Alone);
}

#[test]
fn agents_that_the_game_moves_are_only_in_doors_that_they_name() {
    play_all(Movers::MovedByGame);
}

#[test]
fn steppers_are_only_in_doors_that_they_name() {
    play_all(Movers::Stepping);
}

#[test]
fn a_crowd_of_any_size_of_body_gets_through_doors_that_follow_each_other() {
    at_each_rate(|rng, rate| {
        for columns in ["DD", "D.D"] {
            println!("doors {columns}");
            let mut crowd = Crowd::at_rate(halls(columns, 1).0, rate);
            for (index, radius) in (0..).zip([0.1, 0.2, 0.3, 0.4, 0.45, 0.5]) {
                let start = IVec2::new(2 + 3 * (index % 2), 2 + 2 * (index / 2));
                let request = PathRequest::to(start + IVec2::X * 12);
                let (_, steering, avoidance) = mixed(rng);
                let agent = (NavBody::new(radius), steering, avoidance, key(), request);
                crowd.add(start.as_vec2() + jitter(rng, 0.4), agent);
            }
            let mut porter = Porter::new(0.3);
            while crowd.all_outcomes().len() < 6 && crowd.seconds < 40.0 {
                porter.serve(&mut crowd);
                crowd.tick();
            }
            crowd.assert_all_arrive_within(40.0);
        }
    });
}
