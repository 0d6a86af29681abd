//! The player and the wandering villagers. Nothing here replans: the plugin does that.

use bevy::{input::common_conditions::input_just_pressed, prelude::*};
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::{
    common::{player::Player, sprites::Sprites},
    level::Level,
};

/// In world units: about as wide as a person's feet.
pub(crate) const BODY_RADIUS: f32 = 5.0;

/// How far away a villager's next goal may be, in cells.
const WANDER_RANGE: f32 = 16.0;

pub(crate) fn plugin(app: &mut App) {
    app.insert_resource(Random(Rng::with_seed(7))).add_systems(
        Update,
        (
            spawn_player.run_if(run_once),
            invite_crowd.run_if(input_just_pressed(KeyCode::Space)),
            spawn_villagers.run_if(resource_changed::<Newcomers>),
            wander,
        )
            .chain()
            .after(NavSystems::Map)
            .before(NavSystems::Plan),
    );
}

/// How many villagers are yet to be spawned.
#[derive(Resource)]
pub(crate) struct Newcomers(pub(crate) usize);

#[derive(Resource, Deref, DerefMut)]
struct Random(Rng);

#[derive(Component)]
pub(crate) struct Wanderer {
    /// How far away the next goal may be, in cells.
    pub(crate) range: f32,
    /// Seconds left to stand about. They run down only between walks.
    pub(crate) rest: f32,
}

pub(crate) fn open_cells(grid: &NavGrid) -> Vec<NavCell> {
    grid.cells().filter(|&cell| grid.is_open(cell)).collect()
}

pub(crate) fn standing_on(cell: NavCell, grid: &NavGrid) -> Transform {
    Transform::from_translation(grid.position_of(cell).extend(0.0))
}

fn spawn_player(
    mut commands: Commands,
    grid: Res<NavGrid>,
    level: Res<Level>,
    sprites: Res<Sprites>,
) {
    let mut player = commands.spawn((
        Player,
        sprites.player(),
        Steering::new(80.0).with_acceleration(600.0),
        Avoidance::default().with_priority(1),
        NavBody::new(BODY_RADIUS),
    ));
    if let Some([start, goal]) = level.opening_walk {
        player.insert((standing_on(start.into(), &grid), PathRequest::to(goal)));
    } else if let Some(middle) =
        open_cells(&grid).into_iter().min_by_key(|&cell| grid.position_of(cell).length() as u32)
    {
        player.insert(standing_on(middle, &grid));
    }
}

fn invite_crowd(mut newcomers: ResMut<Newcomers>) {
    newcomers.0 += 1000;
}

fn spawn_villagers(
    mut commands: Commands,
    grid: Res<NavGrid>,
    sprites: Res<Sprites>,
    mut newcomers: ResMut<Newcomers>,
    mut random: ResMut<Random>,
) {
    let open = open_cells(&grid);
    for number in 0..std::mem::take(&mut newcomers.0) {
        let Some(&cell) = random.choice(&open) else {
            return;
        };
        commands.spawn((
            Wanderer { range: WANDER_RANGE, rest: 0.0 },
            sprites.villager(number),
            standing_on(cell, &grid),
            Steering::new(28.0 + 24.0 * random.f32()),
            NavBody::new(BODY_RADIUS),
            Avoidance::default(),
        ));
    }
}

/// A request goes when its agent arrives or finds no way, so a wanderer without one is idle.
fn wander(
    mut commands: Commands,
    time: Res<Time>,
    grid: Res<NavGrid>,
    mut random: ResMut<Random>,
    mut idle: Query<(Entity, &Transform, &mut Wanderer), Without<PathRequest>>,
) {
    for (entity, transform, mut wanderer) in &mut idle {
        wanderer.rest -= time.delta_secs();
        if wanderer.rest > 0.0 {
            continue;
        }
        wanderer.rest = 0.5 + 2.5 * random.f32();
        if let Ok(goal) =
            grid.query().random_cell_within(transform.translation, wanderer.range, random.u64(..))
        {
            commands.entity(entity).insert(PathRequest::to(goal));
        }
    }
}
