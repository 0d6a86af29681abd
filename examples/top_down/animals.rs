//! A dog that follows the player, and sheep that run from both.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::common::{
    player::Player,
    sprites::{Animal, Sprites},
    tileset::TILE,
};
use crate::level::Level;
use crate::people::{BODY_RADIUS, Wanderer, standing_on};

/// A sheep takes fright at this many cells, and runs until it is at twice that.
const FRIGHT_RANGE: f32 = 4.0;
const GRAZING_SPEED: f32 = 14.0;
const RUNNING_SPEED: f32 = 96.0;

pub(crate) fn plugin(app: &mut App) {
    let systems = ((spawn_dog, spawn_sheep.run_if(run_once)), take_fright).chain();
    app.add_systems(Update, systems.after(NavSystems::Map).before(NavSystems::Plan));
}

#[derive(Component)]
struct Dog;

#[derive(Component)]
struct Sheep;

fn spawn_dog(
    mut commands: Commands,
    player: Single<(Entity, &Transform), Added<Player>>,
    sprites: Res<Sprites>,
) {
    let (player, &place) = *player;
    commands.spawn((
        Dog,
        sprites.animal(Animal::Dog),
        place,
        (Steering::new(110.0), NavBody::new(4.0), Avoidance::default()),
        PathRequest::follow(player, 3.0),
    ));
}

fn spawn_sheep(
    mut commands: Commands,
    grid: Res<NavGrid>,
    level: Res<Level>,
    sprites: Res<Sprites>,
) {
    for (seed, &pasture) in (0..).zip(level.pastures.iter().cycle().take(4 * level.pastures.len()))
    {
        let Ok(cell) = grid.query().random_cell_within(pasture, 2.0, seed) else { continue };
        commands.spawn((
            Sheep,
            sprites.animal(Animal::Sheep),
            standing_on(cell, &grid),
            (Steering::new(GRAZING_SPEED), NavBody::new(BODY_RADIUS), Avoidance::default()),
            Wanderer { range: 2.0, rest: 0.0 },
        ));
    }
}

type IsThreat = Or<(With<Player>, With<Dog>)>;

fn take_fright(
    mut commands: Commands,
    threats: Query<(Entity, &Transform), IsThreat>,
    mut flock: Query<(Entity, &Transform, &mut Steering, Has<PathRequest>), With<Sheep>>,
) {
    for (sheep, place, mut steering, is_busy) in &mut flock {
        let is_near = |(_, threat): (_, &Transform)| {
            threat.translation.xy().distance(place.translation.xy()) < FRIGHT_RANGE * TILE
        };
        if threats.iter().any(is_near) {
            // Inserting an equal request again changes nothing.
            let flight = PathRequest::away_from_all(
                threats.iter().map(|(threat, _)| threat),
                2.0 * FRIGHT_RANGE,
            );
            commands.entity(sheep).insert(flight.allow_partial());
            steering.set_speed(RUNNING_SPEED);
        } else if !is_busy {
            steering.set_speed(GRAZING_SPEED);
        }
    }
}
