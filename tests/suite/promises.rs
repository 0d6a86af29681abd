//! Random scenes, in which nobody may cross a standing wall and every request must end.

use std::time::Duration;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::Seed;
use crate::support::crowd::seeds;
use crate::support::game::Game;

const SIZE: IVec2 = IVec2::new(24, 16);
/// A wall on this column, and a fence below this row, have no gap. They cut the map into four quarters.
const DIVIDE: IVec2 = IVec2::new(12, 8);
const ZONE: NavTerrain = NavTerrain::from_bits(1);
const STUCK_TIME: f32 = 2.0;
/// The game meddles for this many seconds, and is then quiet.
const MEDDLING: f32 = 6.0;
/// The longest wait in a queue, and time for the slowest agent to walk round the map.
const BOUND: f32 = MEDDLING + 25.0 * STUCK_TIME + 60.0;

fn quarter(position: Vec2) -> [bool; 2] {
    [position.x > DIVIDE.x as f32, position.y > DIVIDE.y as f32 - 0.5]
}

fn any_cell(rng: &mut Rng) -> IVec2 {
    IVec2::new(rng.i32(0..SIZE.x), rng.i32(0..SIZE.y))
}

/// Mostly a cell in the same quarter.
fn cell_near(rng: &mut Rng, position: Vec2) -> IVec2 {
    let tries: [_; 8] = std::array::from_fn(|_| any_cell(rng));
    tries.into_iter().find(|cell| quarter(cell.as_vec2()) == quarter(position)).unwrap_or(tries[0])
}

fn map(rng: &mut Rng) -> Grid {
    let clutter = rng.u8(..4);
    let cost = |cell: NavCell| (cell.x != DIVIDE.x && rng.u8(..16) >= clutter).then_some(1.0);
    let mut grid = Grid::from_fn(CellLayout::Square, SIZE.as_uvec2(), cost).unwrap();
    for x in 0..SIZE.x {
        grid.set_fence(NavFence::between((x, DIVIDE.y - 1), (x, DIVIDE.y)), true).unwrap();
    }
    grid.with_diagonals([Diagonals::Never, Diagonals::NoCornerCutting][rng.usize(..2)])
}

fn spawn_agent(game: &mut Game, rng: &mut Rng, cell: IVec2) -> Entity {
    let radius = if rng.u8(..8) == 0 { 0.6 + 0.8 * rng.f32() } else { 0.1 + 0.38 * rng.f32() };
    let agent = game.spawn_on(cell, NavBody::new(radius));
    let speed = 1.5 + 6.0 * rng.f32();
    let avoidance = Avoidance::default().with_priority(rng.i32(0..3));
    let mut entity = game.agent(agent);
    match rng.u8(..10) {
        0 => entity.insert(Steering::new(speed)),
        1 => entity.insert((Steering::new(speed), avoidance.hold_ground())),
        2 => entity.insert((Steering::new(speed).with_acceleration(12.0), avoidance)),
        3 => entity.insert(Stepping::new(speed).hold_ground()),
        4 | 5 => entity.insert(Stepping::new(speed)),
        _ => entity.insert((Steering::new(speed), avoidance)),
    };
    if rng.u8(..12) == 0 {
        entity.insert(AddedVelocity((Vec2::new(rng.f32(), rng.f32()) - 0.5) * speed));
    } else if rng.u8(..8) == 0 {
        entity.insert(avoidance.with_groups(2, u32::MAX).hold_ground_against(1));
    }
    if rng.bool() {
        entity.insert(NavProfile::default().forbid(ZONE));
    }
    agent
}

fn give_order(game: &mut Game, rng: &mut Rng, agents: &[Entity], index: usize) {
    let position = game.position(agents[index]);
    let goal = cell_near(rng, position);
    let request = match rng.u8(..10) {
        // Each chases an earlier agent, so that no chase goes round in a circle.
        0 if index > 0 => PathRequest::to(agents[rng.usize(..index)]).within(1.5),
        1 => PathRequest::to(goal).allow_partial(),
        2 => PathRequest::to(goal).within(2.0),
        3 => PathRequest::through([goal, cell_near(rng, position)]),
        4 => PathRequest::to(goal).within_reach(rng.f32()),
        5 if index > 0 => PathRequest::away_from(agents[rng.usize(..index)], 5.0).allow_partial(),
        6 if index > 0 => PathRequest::follow(agents[rng.usize(..index)], 2.0),
        _ => PathRequest::to(goal),
    };
    game.agent(agents[index]).insert(request);
}

fn meddle(game: &mut Game, rng: &mut Rng, agents: &[Entity]) {
    let index = rng.usize(..agents.len());
    let position = game.position(agents[index]);
    let size = Vec2::new(rng.f32(), rng.f32()) * 4.0 + 0.5;
    match rng.u8(..7) {
        0 => _ = game.spawn_at(position, NavObstacle::rectangle(size)),
        1 => {
            _ = game.spawn_at(position, NavObstacle::rectangle(size).with_terrain(ZONE).passable())
        }
        2 => _ = game.agent(agents[index]).insert(NavBody::new(0.2 + 0.7 * rng.f32())),
        3 => {
            let members = agents.iter().copied().filter(|&agent| {
                quarter(game.position(agent)) == quarter(position) || rng.u8(..8) == 0
            });
            let order = GroupOrder::new(members.collect::<Vec<_>>(), cell_near(rng, position));
            let order = order.in_formation(
                [Formation::Block, Formation::Line, Formation::AsTheyStand][rng.usize(..3)],
            );
            let order = if rng.bool() { order.at_slowest_pace() } else { order };
            game.world_mut().commands().queue(order);
            game.world_mut().flush();
        }
        _ => give_order(game, rng, agents, index),
    }
}

fn play(seed: u64) {
    let _seed = Seed(seed);
    let rng = &mut Rng::with_seed(seed);
    let mut game = Game::repeatable(map(rng));
    game.world_mut().resource_mut::<NavSettings>().stuck_time = Duration::from_secs_f32(STUCK_TIME);
    let frame = 1.0 / [7.0, 10.0, 30.0, 60.0, 144.0][rng.usize(..5)];
    game.set_frame_length(frame);
    let mut cells: Vec<_> = game.grid().cells().filter(|&cell| game.grid().is_open(cell)).collect();
    rng.shuffle(&mut cells);
    let agents: Vec<_> = cells[..rng.usize(4..40)]
        .iter()
        .map(|cell| spawn_agent(&mut game, rng, cell.xy()))
        .collect();
    let quarters: Vec<_> = agents.iter().map(|&agent| quarter(game.position(agent))).collect();
    (0..agents.len()).for_each(|index| give_order(&mut game, rng, &agents, index));
    let follows: Vec<_> = agents.iter().map(|&leader| PathRequest::follow(leader, 2.0)).collect();
    for tick in 0.. {
        let seconds = tick as f32 * frame;
        if seconds < MEDDLING && rng.f32() < 3.0 * frame {
            meddle(&mut game, rng, &agents);
        }
        game.update();
        let describe = |index: usize| {
            let agent = game.world().entity(agents[index]);
            let mover = (
                agent.get::<Steering>().map(Steering::speed),
                agent.get::<Stepping>().map(Stepping::rate),
            );
            let path = agent.get::<Path>().map(Path::remaining_waypoints);
            format!(
                "agent {index} at {} after {seconds} s: {mover:?} {:?} {path:?}",
                game.position(agents[index]),
                agent.get::<NavBody>()
            )
        };
        for (index, &agent) in agents.iter().enumerate() {
            let position = game.position(agent);
            // A wide stepper that was spawned across the fence may leave along it.
            let is_on_fence = position.y == DIVIDE.y as f32 - 0.5;
            assert!(quarter(position) == quarters[index] || is_on_fence, "{}", describe(index));
        }
        let should_end = |request: &PathRequest| !follows.contains(request);
        match agents.iter().position(|&agent| game.world().get(agent).is_some_and(should_end)) {
            Some(index) => assert!(seconds < BOUND, "{}", describe(index)),
            None if seconds > MEDDLING => break,
            None => {}
        }
    }
}

#[test]
fn nobody_crosses_a_standing_wall_and_every_request_ends() {
    (0..10 * seeds().end).for_each(play);
}
