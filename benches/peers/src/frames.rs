//! The `frames` command: the plugin in a real app, paced at 60 Hz.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::measure::{Report, highest, quantile};
use crate::paced;

const AGENTS: usize = 10_000;
/// The farthest that a goal is on either axis, so that both maps get the same trips.
const TRIP: i32 = 200;

pub(crate) fn run(tiles: bool) -> Report {
    let mut report = Report::default();
    for side in [512, 1620] {
        let mut bench = Bench::new(side, tiles);
        bench.run_until(|bench| bench.app.world().resource::<NavGrid>().is_settled());
        bench.frames.clear();
        bench.run_until(|bench| bench.frames.len() >= 120);
        bench.report(&mut report, "idle");

        let agents = bench.spawn_agents();
        bench.run_until(|bench| bench.waits.len() >= AGENTS);
        bench.report(&mut report, "burst");

        for agent in agents {
            bench.app.world_mut().entity_mut(agent).insert(Steering::new(3.0));
        }
        bench.update();
        bench.run_until(|bench| bench.app.world().resource::<NavStats>().queued() == 0);
        bench.frames.clear();
        bench.edit_every_frame(600);
        bench.report(&mut report, "edits");

        bench.run_until(|bench| bench.app.world().resource::<NavGrid>().is_settled());
        report.figure(format!("rebuild_{side}_frames"), bench.frames.len() as f64);
        bench.report(&mut report, "rebuild");

        let mut bench = Bench::new(side, tiles);
        bench.run_until(|bench| bench.app.world().resource::<NavGrid>().is_settled());
        for agent in bench.spawn_agents() {
            let walker = (Steering::new(3.0), Avoidance::default());
            bench.app.world_mut().entity_mut(agent).insert(walker);
        }
        bench.run_until(|bench| bench.waits.len() >= AGENTS);
        bench.frames.clear();
        bench.waits.clear();
        bench.edit_every_frame(300);
        bench.report(&mut report, "avoidance");

        let mut bench = Bench::new(side, tiles);
        for _ in 0..AGENTS {
            let place = Transform::from_translation(bench.open_cell(None).as_vec2().extend(0.0));
            bench.app.world_mut().spawn((place, NavObstacle::circle(0.7)));
        }
        bench.run_until(|bench| bench.app.world().resource::<NavGrid>().is_settled());
        bench.frames.clear();
        bench.run_until(|bench| bench.frames.len() >= 120);
        bench.report(&mut report, "obstacles");
    }
    report
}

/// The frame in which an agent asked, until it has its path.
#[derive(Component)]
struct Asked(usize);

struct Bench {
    app: App,
    side: i32,
    rng: Rng,
    /// Row by row, if the map is made of them.
    tiles: Vec<Entity>,
    frame: usize,
    /// Milliseconds in each frame.
    frames: Vec<f64>,
    /// Frames from each request to its answer.
    waits: Vec<f64>,
}

/// Rooms of 32 × 32 with two doors in each wall, and scattered pillars.
pub(crate) fn is_wall(cell: IVec2) -> bool {
    let local = cell % 32;
    let is_door = |along: i32| (6..9).contains(&along) || (22..25).contains(&along);
    let is_pillar = Rng::with_seed((cell.y as u64) << 32 | cell.x as u64).u8(..100) == 0;
    (local.x == 0 && !is_door(local.y)) || (local.y == 0 && !is_door(local.x)) || is_pillar
}

impl Bench {
    fn new(side: i32, with_tiles: bool) -> Self {
        let mut app = paced::app();
        let (world, mut tiles) = (app.world_mut(), Vec::new());
        if with_tiles {
            let size = TilemapSize::new(side as u32, side as u32);
            let shape = (size, TilemapGridSize::new(1.0, 1.0), TilemapType::Square);
            let map = world.spawn((shape, Transform::default())).id();
            for cell in (0..side * side).map(|index| IVec2::new(index % side, index / side)) {
                let mut tile = world.spawn((TilePos::from(cell.as_uvec2()), TilemapId(map)));
                if is_wall(cell) {
                    tile.insert(TileCollider);
                }
                tiles.push(tile.id());
            }
        } else {
            let cost = |cell: NavCell| (!is_wall(cell.xy())).then_some(1.0);
            let grid = Grid::from_fn(CellLayout::Square, UVec2::splat(side as u32), cost);
            world.insert_resource(NavGrid::from(grid.expect("the size is within the limit")));
        }
        let (frames, waits) = default();
        Self { app, side, rng: Rng::with_seed(4), tiles, frame: 0, frames, waits }
    }

    fn open_cell(&mut self, near: Option<IVec2>) -> IVec2 {
        let (low, high) = near.map_or((IVec2::ZERO, IVec2::MAX), |near| (near - TRIP, near + TRIP));
        let (low, high) = (low.max(IVec2::ZERO), high.min(IVec2::splat(self.side)));
        loop {
            let cell = IVec2::new(self.rng.i32(low.x..high.x), self.rng.i32(low.y..high.y));
            if !is_wall(cell) {
                return cell;
            }
        }
    }

    fn spawn_agent(&mut self) -> Entity {
        let start = self.open_cell(None);
        let request = PathRequest::to(self.open_cell(Some(start)));
        let transform = Transform::from_translation(start.as_vec2().extend(0.0));
        self.app.world_mut().spawn((transform, request, Asked(self.frame))).id()
    }

    fn spawn_agents(&mut self) -> Vec<Entity> {
        (0..AGENTS).map(|_| self.spawn_agent()).collect()
    }

    fn set_blocked(&mut self, cell: IVec2, blocked: bool) {
        let world = self.app.world_mut();
        match self.tiles.get((cell.y * self.side + cell.x) as usize) {
            Some(&tile) if blocked => _ = world.entity_mut(tile).insert(TileCollider),
            Some(&tile) => _ = world.entity_mut(tile).remove::<TileCollider>(),
            None => world
                .resource_mut::<NavGrid>()
                .set_blocked(cell, blocked)
                .expect("it is on the map"),
        }
    }

    /// In turn blocks a cell, opens it again, and digs a wall that was never open.
    fn edit_every_frame(&mut self, frames: usize) {
        for _ in 0..frames / 3 {
            let door = self.open_cell(None);
            let wall = self.standing_wall();
            for (cell, blocked) in [(door, true), (door, false), (wall, false)] {
                self.set_blocked(cell, blocked);
                // A newcomer shows how long a request waits meanwhile.
                self.spawn_agent();
                self.update();
                let grid = self.app.world().resource::<NavGrid>();
                assert_eq!(grid.is_open(cell), !blocked, "the edit of {cell} has taken effect");
            }
        }
    }

    fn standing_wall(&mut self) -> IVec2 {
        loop {
            let cell = IVec2::new(self.rng.i32(0..self.side), self.rng.i32(0..self.side));
            if !self.app.world().resource::<NavGrid>().is_open(cell) {
                return cell;
            }
        }
    }

    fn update(&mut self) {
        self.frames.push(paced::run_frame(&mut self.app));
        self.frame += 1;
        let world = self.app.world_mut();

        let mut answered =
            world.query_filtered::<(Entity, &Asked), Or<(With<Path>, Without<PathRequest>)>>();
        let answered: Vec<_> = answered.iter(world).map(|(agent, at)| (agent, at.0)).collect();
        for (agent, asked) in answered {
            self.waits.push((self.frame - asked) as f64);
            world.entity_mut(agent).remove::<Asked>();
        }
    }

    fn run_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        while !is_done(self) {
            self.update();
        }
    }

    fn report(&mut self, report: &mut Report, scene: &str) {
        let (frames, mut waits) =
            (std::mem::take(&mut self.frames), std::mem::take(&mut self.waits));
        if waits.is_empty() {
            waits.push(0.0);
        }
        let name = format!("{scene}_{}", self.side);
        let cells = vec![
            ("median_ms", quantile(&frames, 0.5)),
            ("worst_ms", highest(&frames)),
            ("median_frames_to_path", quantile(&waits, 0.5)),
            ("worst_frames_to_path", highest(&waits)),
        ];
        cells.iter().for_each(|(key, value)| report.figure(format!("{name}_{key}"), *value));
        report.row(name, cells);
    }
}
