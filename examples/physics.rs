//! A yard whose only walls are avian colliders, and a player who is a rigid body.

mod common;

use avian2d::prelude::*;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use common::{
    cursor::Cursor,
    panels::help,
    player::{self, Player},
    scenery::{Drawing, Scenery, is_prop},
    sprites::Prop,
    tileset::TILE,
    window,
};

const YARD: Drawing = Drawing(&[
    "................................",
    ".##############################.",
    ".#.........#..................#.",
    ".#..T......#....o........Y....#.",
    ".#.........#..............Y...#.",
    ".#..................#.........#.",
    ".#.........#........#.........#.",
    ".#.....o...#........#####.#####.",
    ".#.........#........#+++++++++#.",
    ".####..#####........#+++++++++#.",
    ".#..................#+++++++++#.",
    ".#...................+++++++++#.",
    ".#..*.........O.....#+++++++++#.",
    ".#.......T..........#+++++++++#.",
    ".#..................#+++++++++#.",
    ".##############################.",
    "................................",
]);

const BARRELS: [(i32, i32); 5] = [(14, 10), (15, 8), (17, 7), (25, 5), (26, 4)];

/// A blast gives this speed at its middle, and none from this far away.
const BLAST_SPEED: f32 = 400.0;
const BLAST_REACH: f32 = 5.0 * TILE;

#[derive(Component)]
struct Gate;

fn main() -> AppExit {
    window::run("physics", |app: &mut App| {
        app.add_plugins((
            PhysicsPlugins::default().with_length_unit(TILE),
            NavGridPlugin::default().in_schedule(FixedUpdate),
            NavGridDebugPlugin,
            player::plugin,
        ))
        .insert_resource(Gravity::ZERO)
        .insert_resource(ClearColor(Color::srgb_u8(32, 26, 42)))
        .add_systems(Startup, (spawn_yard, spawn_player))
        .add_systems(Update, (blast, work_gate));
    })
}

fn spawn_yard(mut scenery: Scenery, mut debug: ResMut<NavDebug>) -> Result {
    // The tiles are only a picture. The grid is open ground, on which the colliders stand.
    scenery.ground(YARD, 0.0, |_, _| {}).insert(NavIgnore);
    scenery.walls(YARD, 1.0).insert(NavIgnore);
    let area = Rect::from_center_half_size(Vec2::ZERO, TILE / 2.0 - YARD.position(IVec2::ZERO));
    scenery.commands.insert_resource(NavGrid::from(Grid::covering(area, TILE)?));
    (debug.regions, debug.paths) = (false, false);

    let on = |at: IVec2| Transform::from_translation(YARD.position(at).extend(2.0));
    for (at, symbol) in YARD.tiles() {
        let collider = match symbol {
            '#' => Collider::rectangle(TILE, TILE),
            _ if is_prop(symbol) => Collider::circle(0.45 * TILE),
            _ => continue,
        };
        scenery.commands.spawn((RigidBody::Static, collider, on(at)));
    }
    // Dynamic bodies are no obstacles, so the player pushes these aside.
    for at in BARRELS {
        scenery.prop(Prop::Barrel, YARD.position(at.into())).insert((
            RigidBody::Dynamic,
            Collider::circle(5.0),
            LockedAxes::ROTATION_LOCKED,
            LinearDamping(5.0),
        ));
    }
    scenery.prop(Prop::Fence, YARD.position(IVec2::new(25, 9))).insert((
        Gate,
        RigidBody::Static,
        Collider::rectangle(TILE, 4.0),
    ));
    Ok(())
}

fn spawn_player(mut scenery: Scenery) {
    scenery.commands.spawn(window::camera(2.0));
    scenery.commands.spawn(help(
        "Left click: walk there   Right click: blast   G: open or shut the gate\n\
         Red cells are those that static colliders block.",
    ));
    scenery.commands.spawn((
        Player,
        scenery.sprites.player(),
        Transform::from_translation(YARD.position(IVec2::new(4, 10)).extend(0.0)),
        RigidBody::Dynamic,
        Collider::circle(5.0),
        LockedAxes::ROTATION_LOCKED,
        Steering::new(80.0),
        PathRequest::to(YARD.position(IVec2::new(28, 3))),
    ));
}

fn blast(cursor: Cursor, mut bodies: Query<(&RigidBody, &Position, &mut LinearVelocity)>) {
    let Some(middle) = cursor.clicked(MouseButton::Right) else { return };
    for (_, position, mut velocity) in bodies.iter_mut().filter(|(body, ..)| body.is_dynamic()) {
        let (away, distance) = (position.0 - middle).normalize_and_length();
        velocity.0 += away * BLAST_SPEED * (1.0 - distance / BLAST_REACH).max(0.0);
    }
}

fn work_gate(
    mut commands: Commands,
    keys: Res<ButtonInput<KeyCode>>,
    gate: Single<(Entity, Has<ColliderDisabled>), With<Gate>>,
) {
    if !keys.just_pressed(KeyCode::KeyG) {
        return;
    }
    let (mut gate, is_open) = (commands.entity(gate.0), gate.1);
    if is_open {
        gate.remove::<ColliderDisabled>().insert(Visibility::Inherited);
    } else {
        gate.insert((ColliderDisabled, Visibility::Hidden));
    }
}
