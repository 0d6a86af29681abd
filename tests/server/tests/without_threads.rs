//! Without `multi_threaded`, tasks run within the frame.

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_navgrid::prelude::*;

const _: () = assert!(!bevy::tasks::cfg::multi_threaded!());

fn game(plugin: NavGridPlugin, grid: Grid) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, plugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(16)))
        .insert_resource(NavGrid::from(grid));
    app
}

/// The cost of the path from cell (0, 0), and the expansions in each frame, with the least budget.
fn search_slowly(grid: Grid, goal: (i32, i32)) -> (f32, Vec<u64>) {
    let mut app = game(NavGridPlugin::default().with_search_budget(Duration::ZERO), grid);
    let agent = app.world_mut().spawn(PathRequest::to(goal)).id();
    let total = |app: &App| app.world().resource::<NavStats>().expansions();
    let mut expansions = Vec::new();
    loop {
        if let Some(path) = app.world().get::<Path>(agent) {
            return (path.cost(), expansions);
        }
        assert!(expansions.len() < 1000, "no path came");
        let before = total(&app);
        app.update();
        expansions.push(total(&app) - before);
    }
}

fn assert_is_sliced(expansions: &[u64]) {
    let (most, total) = (expansions.iter().max().unwrap(), expansions.iter().sum::<u64>());
    assert!(most * 5 < total, "{most} of {total} expansions in one frame");
}

#[test]
fn a_request_gives_one_path_and_one_arrival() {
    #[derive(Resource, Default)]
    struct Seen(Vec<f32>, usize);

    let mut app = game(default(), Grid::from_drawing(CellLayout::Square, "S..G").unwrap());
    let watch = |paths: Query<&Path, Changed<Path>>,
                 mut arrivals: MessageReader<Arrived>,
                 mut seen: ResMut<Seen>| {
        seen.0.extend(paths.iter().map(Path::cost));
        seen.1 += arrivals.read().count();
    };
    app.init_resource::<Seen>().add_systems(Last, watch);
    app.world_mut().spawn((Steering::new(3.0), PathRequest::to((3, 0))));
    (0..200).for_each(|_| app.update());
    let seen = app.world().resource::<Seen>();
    assert_eq!((&seen.0[..], seen.1), (&[3.0][..], 1));
}

#[test]
fn a_long_search_is_sliced_over_frames() {
    // One corridor that winds through the whole map. Four-way moves rule out JPS.
    const SIDE: i32 = 1401;
    let cost = |cell: NavCell| {
        let gap = if cell.y % 4 == 1 { SIDE - 1 } else { 0 };
        (cell.y % 2 == 0 || cell.x == gap).then_some(1.0)
    };
    let grid = Grid::from_fn(CellLayout::Square, UVec2::splat(SIDE as u32), cost).unwrap();
    let (cost, expansions) = search_slowly(grid.with_diagonals(Diagonals::Never), (0, SIDE - 1));
    assert_is_sliced(&expansions);
    // 700 rows, each walked from end to end, and two steps from each to the next.
    assert_eq!(cost, 700.0 * 1402.0);
}

#[test]
fn a_search_of_few_but_long_jumps_is_sliced_too() {
    // Open ground with some pillars, and a wall before the goal that leaves a gap at the far side.
    const SIDE: i32 = 1401;
    let cost = |cell: NavCell| {
        let is_pillar = cell.x % 50 == cell.y / 50 + 10 && cell.y % 50 == cell.x / 50 + 10;
        let is_wall = cell.y == SIDE - 2 && cell.x < SIDE - 1;
        (!is_pillar && !is_wall).then_some(1.0)
    };
    let grid = Grid::from_fn(CellLayout::Square, UVec2::splat(SIDE as u32), cost).unwrap();
    assert_is_sliced(&search_slowly(grid, (0, SIDE - 1)).1);
}

#[test]
fn the_index_and_fields_are_built() {
    let grid = Grid::from_fn(CellLayout::Square, UVec2::splat(64), |_| Some(1.0)).unwrap();
    let mut app = game(default(), grid.with_diagonals(Diagonals::Never));
    let holder = app.world_mut().spawn(FieldRequest::to([(0, 0)])).id();
    let is_done = |app: &App| {
        app.world().resource::<NavGrid>().is_settled()
            && app.world().get::<DistanceField>(holder).is_some()
    };
    for frame in 0.. {
        assert!(frame < 10_000, "the work never ended");
        app.update();
        if is_done(&app) {
            break;
        }
    }
    assert_eq!(app.world().get::<DistanceField>(holder).unwrap().cost((63, 63)), Some(126.0));
}
