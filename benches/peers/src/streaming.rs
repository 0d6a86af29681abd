//! The `streaming` command: an agent walks one way across chunks that come and go.

use std::collections::VecDeque;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_navgrid::prelude::*;

use crate::frames::is_wall;
use crate::measure::{Report, highest, live_bytes, quantile};
use crate::paced;

const CHUNKS: i32 = 1000;
const SIDE: i32 = 32;
/// The chunks that are loaded at a time. The agent heads for the last.
const LOADED: i32 = 4;

fn spawn_chunk(world: &mut World, number: i32) -> Entity {
    let (size, corner) = (UVec2::splat(SIDE as u32), IVec2::new(number * SIDE, 0));
    let shape = (TilemapSize::from(size), TilemapGridSize::new(1.0, 1.0), TilemapType::Square);
    let map = world.spawn((shape, Transform::from_xyz(corner.x as f32, 0.0, 0.0))).id();
    for tile in (0..SIDE * SIDE).map(|index| IVec2::new(index % SIDE, index / SIDE)) {
        let mut spawned =
            world.spawn((TilePos::from(tile.as_uvec2()), TilemapId(map), ChildOf(map)));
        if is_wall(corner + tile) {
            spawned.insert(TileCollider);
        }
    }
    map
}

pub(crate) fn run() -> Report {
    let (mut app, mut report, mut frames) = (paced::app(), Report::default(), Vec::new());
    let mut chunks: VecDeque<_> = (0..LOADED).map(|at| spawn_chunk(app.world_mut(), at)).collect();
    let agent =
        app.world_mut().spawn((Transform::from_xyz(2.0, 7.0, 0.0), Steering::new(900.0))).id();
    for number in 1..=CHUNKS {
        let last = number + LOADED - 2;
        app.world_mut()
            .entity_mut(agent)
            .insert(PathRequest::to((last * SIDE + 30, 7)).allow_partial());
        while app
            .world()
            .get::<Transform>(agent)
            .is_some_and(|at| at.translation.x < (number * SIDE) as f32)
        {
            frames.push(paced::run_frame(&mut app));
            assert!(
                app.world().get::<PathRequest>(agent).is_some(),
                "it has stopped in chunk {number}"
            );
        }
        chunks.push_back(spawn_chunk(app.world_mut(), last + 1));
        chunks.pop_front().map(|behind| app.world_mut().despawn(behind));
        if number % (CHUNKS / 4) == 0 {
            let cells = vec![
                ("median_ms", quantile(&frames, 0.5)),
                ("worst_ms", highest(&frames)),
                ("heap_mb", live_bytes() / 1e6),
            ];
            report.row(format!("to_chunk_{number}"), cells);
            frames.clear();
        }
    }
    report.sum_up("streaming_median_ms", "median_ms", highest);
    report.sum_up("streaming_heap_mb", "heap_mb", highest);
    report
}
