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
    // One corridor that winds through the whole map, with a dear cell to rule out jumps.
    const SIDE: i32 = 501;
    let cost = |cell: NavCell| {
        let gap = if cell.y % 4 == 1 { SIDE - 1 } else { 0 };
        (cell.y % 2 == 0 || cell.x == gap).then_some(if cell.xy() == IVec2::ZERO {
            2.0
        } else {
            1.0
        })
    };
    let grid = Grid::from_fn(CellLayout::Square, UVec2::splat(SIDE as u32), cost).unwrap();
    let mut app = game(NavGridPlugin::default().with_search_budget(Duration::ZERO), grid);
    let agent = app.world_mut().spawn(PathRequest::to((0, SIDE - 1))).id();
    let mut expansions = vec![0];
    while app.world().get::<Path>(agent).is_none() {
        assert!(expansions.len() < 1000, "no path came");
        app.update();
        expansions.push(app.world().resource::<NavStats>().expansions());
    }
    let most = expansions.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap();
    assert!(most * 5 < expansions[expansions.len() - 1], "{most} expansions in one frame");
    // 250 rows, each walked from end to end, and two steps from each to the next.
    assert_eq!(app.world().get::<Path>(agent).unwrap().cost(), 250.0 * 502.0);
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
