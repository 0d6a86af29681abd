//! Draws the colony.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::{
    common::{
        scenery::Scenery,
        sprites::{Prop, Sprites},
        tileset::TILE,
        window,
    },
    doors::Progress,
    jobs::{Haul, Item, Role},
    land::PLOT,
};

const WOOD: Color = Color::srgb_u8(160, 96, 48);
const STONE: Color = Color::srgb_u8(112, 108, 122);
const GOLD: Color = Color::srgb_u8(255, 208, 64);
const DANGER: Color = Color::srgba_u8(225, 20, 40, 205);

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn_scenery)
        .add_systems(
            Update,
            (dress, carry_items, show_progress, show_danger).after(NavSystems::Move),
        )
        .add_observer(remove_dug_rock);
}

/// The picture of a door or of rock.
#[derive(Component)]
struct Barrier(NavCell);

#[derive(Component)]
struct DangerMark;

fn spawn_scenery(mut scenery: Scenery) {
    // The game builds its own grid, so these are only pictures.
    scenery.ground(PLOT, 0.0, |_, _| {}).insert(NavIgnore);
    scenery.walls(PLOT, 1.0).insert(NavIgnore);
    scenery.commands.spawn(window::camera(2.0));
    for (cell, symbol) in PLOT.tiles() {
        let (color, size) = match symbol {
            'D' => (WOOD, TILE - 2.0),
            'R' | 'G' => (STONE.darker(0.015 * ((cell.x * 7 + cell.y * 3) % 4) as f32), TILE),
            _ => continue,
        };
        let place = Transform::from_translation(PLOT.position(cell).extend(2.0));
        let mut barrier = scenery.commands.spawn((
            Barrier(cell.into()),
            Sprite::from_color(color, Vec2::splat(size)),
            place,
        ));
        if symbol == 'G' {
            barrier.with_child((
                Sprite::from_color(GOLD, Vec2::splat(5.0)),
                Transform::from_xyz(0.0, 0.0, 0.1),
            ));
        }
    }
}

fn dress(
    mut commands: Commands,
    people: Query<(Entity, &Role), Without<Sprite>>,
    items: Query<Entity, (With<Item>, Without<Sprite>)>,
    sprites: Res<Sprites>,
) {
    for (person, role) in &people {
        let look = match role {
            Role::Hauler => 1,
            Role::Miner => 4,
            Role::Raider => 7,
        };
        commands.entity(person).insert(sprites.villager(look));
    }
    for item in &items {
        commands.entity(item).insert(sprites.prop(Prop::Barrel));
    }
}

fn carry_items(
    haulers: Query<(&Haul, &Transform), Without<Item>>,
    mut items: Query<&mut Transform, With<Item>>,
) {
    for mut item in &mut items {
        item.scale = Vec3::new(0.5, 0.5, 1.0);
    }
    for (haul, hauler) in haulers.iter().filter(|(haul, _)| haul.is_carrying) {
        if let Ok(mut item) = items.get_mut(haul.item) {
            item.translation = hauler.translation + Vec3::Y * 17.0;
        }
    }
}

fn show_progress(mut barriers: Query<(&Barrier, &mut Transform)>, progress: Res<Progress>) {
    for (barrier, mut transform) in &mut barriers {
        transform.scale = Vec3::splat(1.0 - 0.85 * progress.get(&barrier.0).unwrap_or(&0.0));
    }
}

fn remove_dug_rock(
    changed: On<NavGridChanged>,
    mut commands: Commands,
    barriers: Query<(Entity, &Barrier)>,
    grid: Res<NavGrid>,
) {
    for (entity, &Barrier(cell)) in &barriers {
        if changed.touches(cell) && grid.terrain(cell) == NavTerrain::NONE {
            commands.entity(entity).despawn();
        }
    }
}

fn show_danger(
    mut commands: Commands,
    danger: Single<&CostLayer, Changed<CostLayer>>,
    marks: Query<Entity, With<DangerMark>>,
    grid: Res<NavGrid>,
) {
    marks.iter().for_each(|mark| commands.entity(mark).despawn());
    for (cell, _) in danger.cells() {
        let place = Transform::from_translation(grid.position_of(cell).extend(3.0));
        commands.spawn((DangerMark, Sprite::from_color(DANGER, Vec2::splat(TILE)), place));
    }
}
