//! Answers a file of queries through the plugin: `cargo run --example solve -- MAP QUERIES`.

#[path = "common/map_files.rs"]
mod map_files;

use std::{
    error::Error,
    io::{self, BufWriter, ErrorKind, Write},
    path::PathBuf,
    process::ExitCode,
    thread,
    time::Duration,
};

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_navgrid::prelude::*;
use clap::Parser;

use map_files::{Map, Rule};

/// Leaves the processor to the searches between frames.
const FRAME_GAP: Duration = Duration::from_millis(1);

/// Prints the cost of the cheapest path for each query, or `unreachable`.
#[derive(Parser)]
struct Flags {
    /// A Moving AI `.map`, or rows of `#` (solid) and costs from 1 to 9
    map: PathBuf,
    /// A Moving AI `.scen`, or a table of rule, start_x, start_y, goal_x and goal_y
    queries: PathBuf,
}

/// The query that an agent stands for.
#[derive(Component)]
struct QueryIndex(usize);

/// One for each query, and `None` where no path was found.
#[derive(Resource)]
struct Costs(Vec<Option<f32>>);

fn main() -> ExitCode {
    match run(&Flags::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(flags: &Flags) -> Result<(), Box<dyn Error>> {
    let map = map_files::read_map(&flags.map)?;
    let queries = map_files::read_queries(&flags.queries, &map)?;
    match print(&solve(&map, &queries)) {
        // A reader such as `head` may leave early.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn print(costs: &[Option<f32>]) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    for cost in costs {
        match cost {
            Some(cost) => writeln!(out, "{cost:.5}")?,
            None => writeln!(out, "unreachable")?,
        }
    }
    out.flush()
}

fn solve(map: &Map, queries: &[map_files::Query]) -> Vec<Option<f32>> {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin, NavGridPlugin::default()))
        .insert_resource(Costs(vec![None; queries.len()]))
        .add_systems(Update, collect_costs.after(NavSystems::Plan));
    app.finish();
    let tilemap = spawn_tiles(app.world_mut(), map);
    let mut waiting = app.world_mut().query::<&PathRequest>();

    for rule in Rule::ALL {
        if queries.iter().all(|query| query.rule != rule) {
            continue;
        }
        set_rule(&mut app, tilemap, rule);
        let world = app.world_mut();
        for (index, query) in queries.iter().enumerate() {
            let grid = world.resource::<NavGrid>();
            let [start, goal] = [query.start, query.goal].map(|(x, y)| TilePos::new(x, y));
            // An agent would step out of a wall, but no path begins in one.
            if query.rule == rule && grid.is_open(start) {
                let place = Transform::from_translation(grid.position_of(start).extend(0.0));
                world.spawn((QueryIndex(index), place, PathRequest::to(goal)));
            }
        }
        // A request that fails is removed, which leaves its cost at `None`.
        while waiting.iter(app.world()).next().is_some() {
            app.update();
            thread::sleep(FRAME_GAP);
        }
    }
    app.world().resource::<Costs>().0.clone()
}

fn spawn_tiles(world: &mut World, map: &Map) -> Entity {
    let size = TilemapSize::new(map.width, map.height);
    let tilemap = world.spawn_empty().id();
    let mut storage = TileStorage::empty(size);
    for (x, y, cost) in map.cells() {
        let position = TilePos::new(x, y);
        let tile = (position, TilemapId(tilemap));
        let tile = match cost {
            None => world.spawn((tile, TileCollider)),
            Some(1.0) => world.spawn(tile),
            Some(cost) => world.spawn((tile, TileCost::new(cost))),
        };
        storage.set(&position, tile.id());
    }
    world.entity_mut(tilemap).insert(TilemapBundle {
        size,
        storage,
        tile_size: TilemapTileSize::new(16.0, 16.0),
        grid_size: TilemapGridSize::new(16.0, 16.0),
        ..default()
    });
    tilemap
}

/// Lays the same tiles out for `rule`, and runs a frame so that the grid follows.
fn set_rule(app: &mut App, tilemap: Entity, rule: Rule) {
    let world = app.world_mut();
    let diagonals = match rule {
        Rule::Four => Diagonals::Never,
        Rule::Eight | Rule::Hex => Diagonals::NoCornerCutting,
        Rule::EightCut => Diagonals::OneSideOpen,
        Rule::EightSqueeze => Diagonals::Always,
    };
    world.resource_mut::<NavGrid>().set_diagonals(diagonals);
    if let Some(mut layout) = world.get_mut::<TilemapType>(tilemap) {
        layout.set_if_neq(match rule {
            Rule::Hex => TilemapType::Hexagon(HexCoordSystem::Row),
            _ => TilemapType::Square,
        });
    }
    app.update();
}

fn collect_costs(
    mut commands: Commands,
    paths: Query<(Entity, &QueryIndex, &Path)>,
    mut costs: ResMut<Costs>,
) {
    for (agent, index, path) in &paths {
        costs.0[index.0] = Some(path.cost());
        commands.entity(agent).despawn();
    }
}
