//! A game that does everything at random, for as many frames as `NAVGRID_SOAK_FRAMES` says.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::Seed;
use crate::support::game::{FRAME, Game};
use crate::support::walls::clearance;

const AGENTS: usize = 14;
const RADIUS: f32 = 0.3;
/// Frames of random actions, after which all is left alone until every request has ended.
const RANDOM_FRAMES: usize = 400;

struct Agent {
    entity: Entity,
    has_request: bool,
}

struct Soak {
    game: Game,
    rng: Rng,
    map: Option<Entity>,
    /// The entity whose grid the agents and the map are on, unless that is the `NavGrid`. It sails, and goes with the map.
    ship: Option<Entity>,
    has_ships: bool,
    size: IVec2,
    /// Each tile, and its cost unless it is solid.
    tiles: HashMap<IVec2, (Entity, Option<f32>)>,
    agents: Vec<Agent>,
    frames: usize,
    /// Arrivals and failures.
    endings: [usize; 2],
}

impl Soak {
    fn new(plugin: NavGridPlugin, seed: u64, has_ships: bool) -> Self {
        let (game, rng) = (Game::new(plugin), Rng::with_seed(seed));
        let (map, size, tiles, agents, frames, endings) = default();
        let mut soak =
            Self { game, rng, map, ship: None, has_ships, size, tiles, agents, frames, endings };
        soak.replace_map();
        soak.agents = (0..AGENTS).map(|_| soak.spawn_agent()).collect();
        soak
    }

    fn any_cell(&mut self) -> IVec2 {
        IVec2::new(self.rng.i32(0..self.size.x), self.rng.i32(0..self.size.y))
    }

    fn any_position(&mut self) -> Vec2 {
        self.any_cell().as_vec2() + Vec2::new(self.rng.f32(), self.rng.f32()) * 0.9 - 0.45
    }

    fn remove_map(&mut self) {
        self.map.take().map(|map| self.game.world_mut().despawn(map));
        self.tiles.clear();
        if let Some(ship) = self.ship {
            self.game.agent(ship).remove::<NavMap>();
        }
    }

    fn replace_map(&mut self) {
        self.remove_map();
        self.size = IVec2::new(self.rng.i32(12..18), self.rng.i32(9..13));
        let shape = (
            TilemapSize::from(self.size.as_uvec2()),
            TilemapGridSize::new(1.0, 1.0),
            TilemapType::Square,
        );
        let map = self.game.add((shape, Transform::default()));
        self.map = Some(map);
        let old_ship = self.ship;
        self.ship =
            (self.has_ships && self.rng.u8(..4) > 0).then(|| self.game.add(NavMap::default()));
        for entity in Vec::from_iter(self.agents.iter().map(|agent| agent.entity).chain([map])) {
            self.embark(entity);
        }
        old_ship.map(|ship| self.game.world_mut().despawn(ship));
        for index in 0..self.size.element_product() {
            self.lay_tile(IVec2::new(index % self.size.x, index / self.size.x));
        }
    }

    fn embark(&mut self, entity: Entity) {
        match self.ship {
            Some(ship) => self.game.agent(entity).insert(ChildOf(ship)),
            None => self.game.agent(entity).remove::<ChildOf>(),
        };
    }

    /// `None` while the ship has no grid.
    fn grid(&self) -> Option<&Grid> {
        self.ship.map_or(Some(self.game.grid()), |ship| {
            self.game.world().get::<NavMap>(ship).map(|map| &**map)
        })
    }

    /// Spawns a tile anew or changes it in place.
    fn lay_tile(&mut self, cell: IVec2) {
        let (Some(map), world) = (self.map, self.game.world_mut()) else { return };
        let old = self.tiles.get(&cell).map(|tile| tile.0);
        let kept = old.filter(|&tile| self.rng.bool() || !world.despawn(tile));
        let spawn =
            || world.spawn((TilePos::from(cell.as_uvec2()), TilemapId(map), ChildOf(map))).id();
        let tile = kept.unwrap_or_else(spawn);
        let cost = [None, None, Some(0.5), Some(4.0)]
            .get(self.rng.usize(..11))
            .copied()
            .unwrap_or(Some(1.0));
        match cost {
            Some(cost) => {
                world.entity_mut(tile).remove::<TileCollider>().insert(TileCost::new(cost))
            }
            None => world.entity_mut(tile).insert(TileCollider),
        };
        self.tiles.insert(cell, (tile, cost));
    }

    fn spawn_agent(&mut self) -> Agent {
        let (position, speed) = (self.any_position(), 4.0 + 12.0 * self.rng.f32());
        let (entity, steering) = (self.game.spawn_at(position, ()), Steering::new(speed));
        self.embark(entity);
        let mut agent = self.game.agent(entity);
        match self.rng.u8(..6) {
            0 => agent.insert(steering),
            1 => agent.insert(steering.without_smoothing().with_acceleration(30.0)),
            2 => agent.insert(Stepping::new(speed)),
            _ => agent.insert((steering, Avoidance::default())),
        };
        Agent { entity, has_request: false }
    }

    fn any_request(&mut self) -> PathRequest {
        match self.rng.u8(..6) {
            0 => PathRequest::to(self.any_cell()).allow_partial(),
            1 => PathRequest::to(self.any_cell()).within(2.0),
            2 => PathRequest::to_nearest([self.any_cell(), self.any_cell()]),
            3 => PathRequest::through([self.any_cell(), self.any_cell()]),
            _ => PathRequest::to(self.any_position()),
        }
    }

    fn set_paused(&mut self, agent: Entity, paused: bool) {
        let mut agent = self.game.agent(agent);
        agent.get_mut::<Steering>().iter_mut().for_each(|steering| steering.set_paused(paused));
        agent.get_mut::<Stepping>().iter_mut().for_each(|stepping| stepping.set_paused(paused));
    }

    fn make_mischief(&mut self) {
        let (index, cell, position) =
            (self.rng.usize(..AGENTS), self.any_cell(), self.any_position());
        let (entity, request) = (self.agents[index].entity, self.any_request());
        match self.rng.u32(..1000) {
            0..300 => self.lay_tile(cell),
            300..500 => {
                self.game.agent(entity).insert(request);
                self.agents[index].has_request = true;
            }
            500..520 => {
                self.game.agent(entity).remove::<PathRequest>();
                self.agents[index].has_request = false;
            }
            520..540 => {
                self.game.agent(entity).despawn();
                self.agents[index] = self.spawn_agent();
            }
            540..570 => {
                _ = self
                    .game
                    .agent(entity)
                    .insert(Transform::from_translation(position.extend(0.0)))
            }
            roll @ 570..630 => self.set_paused(entity, roll < 585),
            roll @ 630..650 => self.game.set_frame_length([0.0, 0.1, 0.25, 3.0][roll as usize % 4]),
            650..653 => self.replace_map(),
            653 => self.remove_map(),
            654..700 if self.map.is_none() => self.replace_map(),
            _ => {}
        }
    }

    fn run_frame(&mut self) {
        let before: Vec<_> =
            self.agents.iter().map(|agent| self.game.position(agent.entity)).collect();
        if let Some(ship) = self.ship {
            self.game
                .agent(ship)
                .get_mut::<Transform>()
                .unwrap()
                .rotate_around(Vec3::X * 50.0, Quat::from_rotation_z(0.05));
        }
        self.game.update();
        self.game.set_frame_length(FRAME);
        self.frames += 1;
        for (entity, outcome) in self.game.take_outcomes() {
            let agent = self.agents.iter_mut().find(|agent| agent.entity == entity).unwrap();
            assert!(std::mem::take(&mut agent.has_request), "{outcome:?} for no request");
            self.endings[usize::from(outcome.is_err())] += 1;
        }
        let frame = self.frames;
        for (agent, before) in self.agents.iter().zip(before) {
            assert_eq!(
                self.game.world().get::<PathRequest>(agent.entity).is_some(),
                agent.has_request
            );
            let after = self.game.position(agent.entity);
            if after != before {
                // A body on which a wall was built may brush it on the way out, but not enter another.
                let [had, has] =
                    [before, after].map(|position| clearance(self.grid().unwrap(), position));
                let least = if had >= RADIUS - 1e-3 { RADIUS - 2e-3 } else { had.min(0.0) };
                assert!(has >= least, "from {before} to {after}: {}", self.describe(agent.entity));
            }
        }
        if frame.is_multiple_of(8) {
            self.assert_grid_is_as_if_fresh();
        }
    }

    /// What is needed to make sense of a failure.
    fn describe(&self, agent: Entity) -> String {
        let mark = |x, y| if self.tiles[&IVec2::new(x, y)].1.is_some() { '.' } else { '#' };
        let row = |y| (0..self.size.x).map(|x| mark(x, y)).collect::<String>();
        let map: Vec<_> = (0..self.size.y).rev().map(row).collect();
        let (position, agent) = (self.game.position(agent), self.game.world().entity(agent));
        let gait = (agent.get::<Steering>(), agent.get::<Stepping>(), agent.get::<Avoidance>());
        let aim = (agent.get::<PathRequest>(), agent.get::<Path>());
        format!("frame {}, at {position}\n{}\n{gait:?}\n{aim:?}", self.frames, map.join("\n"))
    }

    fn assert_grid_is_as_if_fresh(&mut self) {
        let (start, goal) = (self.any_cell(), self.any_cell());
        assert!(self.ship.is_none() || self.game.grid().is_empty());
        let Some(grid) = self.grid() else { return };
        let cost = |cell: NavCell| self.tiles[&cell.xy()].1;
        assert_eq!(grid.cells().count(), self.tiles.len());
        if self.map.is_some() {
            let fresh = Grid::from_fn(CellLayout::Square, self.size.as_uvec2(), cost).unwrap();
            assert!(fresh.cells().all(|cell| grid.cost(cell) == fresh.cost(cell)));
            let [live, fresh] =
                [grid, &fresh].map(|grid| grid.find_path(start, goal).map(|route| route.cost()));
            assert_eq!(live, fresh);
        }
    }

    fn calm_down(&mut self) {
        if self.map.is_none() {
            self.replace_map();
        }
        (0..AGENTS).for_each(|index| self.set_paused(self.agents[index].entity, false));
        let mut seconds = 0.0;
        while let Some(agent) =
            self.agents.iter().find(|agent| agent.has_request).map(|agent| agent.entity)
        {
            assert!(seconds < 120.0, "a request never ended: {}", self.describe(agent));
            self.run_frame();
            // Frames come much faster than in a game, so they would outrun the searches.
            if self.game.world().resource::<NavStats>().queued() > 0 {
                std::thread::sleep(std::time::Duration::from_micros(200));
            }
            seconds += FRAME;
        }
    }

    fn run(&mut self, frames: usize) {
        while self.frames < frames {
            for _ in 0..RANDOM_FRAMES {
                self.make_mischief();
                self.run_frame();
            }
            self.calm_down();
        }
        assert!(self.endings.iter().all(|&count| count > frames / 200), "{:?}", self.endings);
    }
}

#[test]
fn seeded_mischief_breaks_no_promise() {
    for seed in crate::support::crowd::seeds() {
        let _seed = Seed(seed);
        for has_ships in [false, true] {
            Soak::new(
                NavGridPlugin::default().deterministic().in_schedule(Update),
                seed,
                has_ships,
            )
            .run(4000);
        }
    }
}

#[test]
fn nor_does_it_when_searches_come_at_any_time() {
    let frames = std::env::var("NAVGRID_SOAK_FRAMES").map_or(4000, |count| count.parse().unwrap());
    let mut soak = Soak::new(default(), 100, true);
    for quarter in 1..=4 {
        soak.run(frames * quarter / 4);
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let memory = status.lines().find(|line| line.starts_with("RssAnon")).unwrap_or_default();
        println!("{} frames, {:?} arrivals and failures, {memory}", soak.frames, soak.endings);
    }
}
