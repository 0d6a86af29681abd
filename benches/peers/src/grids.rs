//! The `grids` command: the same agents on one large grid, and on many small ones.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::frames::is_wall;
use crate::measure::{Report, quantile};
use crate::paced;

const SIDE: i32 = 64;
/// The small grids, or the parts of the large one, along each axis.
const ACROSS: i32 = 10;
const AGENTS_EACH: usize = 20;
const WARM_UP_TICKS: usize = 300;
/// The scenes take turns, and the best median of each counts.
const TURNS: usize = 8;
const TICKS_A_TURN: usize = 30;

#[derive(Clone, Copy, PartialEq)]
enum Scene {
    One,
    /// The agents are children of their grids.
    Children,
    Sailing,
    /// The agents have `OnGrid` and no parent, and the grids lie side by side.
    Related,
}

/// The first cell of the part of its grid that an agent keeps to.
#[derive(Component)]
struct Home(IVec2);

pub(crate) fn run() -> Report {
    let mut report = Report::default();
    let scenes = [
        ("one", Scene::One),
        ("children", Scene::Children),
        ("sailing", Scene::Sailing),
        ("on_grid", Scene::Related),
    ];
    let mut apps = scenes.map(|(_, scene)| [AGENTS_EACH, 0].map(|agents| warmed_up(scene, agents)));
    let mut best = [[f64::INFINITY; 2]; 4];
    for _ in 0..TURNS {
        for (app, best) in apps.as_flattened_mut().iter_mut().zip(best.as_flattened_mut()) {
            let ticks = Vec::from_iter((0..TICKS_A_TURN).map(|_| paced::run_frame(app)));
            *best = best.min(quantile(&ticks, 0.5));
        }
    }
    for ((name, _), [busy, idle]) in scenes.into_iter().zip(best) {
        report.row(name, vec![("ms", busy), ("× one", busy / best[0][0]), ("idle ms", idle)]);
    }
    report
}

fn grid(side: i32) -> Grid {
    Grid::from_fn(CellLayout::Square, UVec2::splat(side as u32), |cell| {
        (!is_wall(cell.xy() % SIDE)).then_some(1.0)
    })
    .expect("the size is in range")
}

fn open_cell(rng: &mut Rng) -> IVec2 {
    std::iter::repeat_with(|| IVec2::new(rng.i32(0..SIDE), rng.i32(0..SIDE)))
        .find(|&cell| !is_wall(cell))
        .expect("the list is endless")
}

fn warmed_up(scene: Scene, agents_each: usize) -> App {
    let mut app = paced::app();
    let mut rng = Rng::with_seed(1);
    if scene == Scene::One {
        app.insert_resource(NavGrid::from(grid(ACROSS * SIDE)));
    }
    for index in 0..ACROSS * ACROSS {
        let corner = IVec2::new(index % ACROSS, index / ACROSS) * SIDE;
        let at = |cell: IVec2| Transform::from_translation(cell.as_vec2().extend(0.0));
        let owner = (scene != Scene::One)
            .then(|| app.world_mut().spawn((NavMap::from(grid(SIDE)), at(corner))).id());
        for cell in (0..agents_each).map(|_| open_cell(&mut rng)) {
            let mut agent = app.world_mut().spawn((
                Steering::new(3.0),
                Avoidance::default(),
                Home(IVec2::ZERO),
                at(corner + cell),
            ));
            match owner {
                None => agent.insert(Home(corner)),
                Some(owner) if scene == Scene::Related => agent.insert(OnGrid(owner)),
                Some(owner) => agent.insert((ChildOf(owner), at(cell))),
            };
        }
    }
    let send = move |idle: Query<(Entity, &Home), Without<PathRequest>>, mut commands: Commands| {
        for (agent, home) in &idle {
            commands.entity(agent).insert(PathRequest::to(home.0 + open_cell(&mut rng)));
        }
    };
    app.add_systems(PreUpdate, send);
    if scene == Scene::Sailing {
        app.add_systems(PreUpdate, |mut ships: Query<&mut Transform, With<NavMap>>| {
            ships
                .iter_mut()
                .for_each(|mut ship| ship.rotate_around(Vec3::ZERO, Quat::from_rotation_z(0.01)))
        });
    }
    (0..WARM_UP_TICKS).for_each(|_| _ = paced::run_frame(&mut app));
    app
}
