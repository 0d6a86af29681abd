//! A camera, a player and the debug overlay, for a level of any size.

use bevy::input::mouse::AccumulatedMouseScroll;
use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use super::cursor::Cursor;
use super::panels::help;
use super::player::{self, Player};
use super::sprites::Sprites;
use super::tileset::TILE;
use super::window;

/// In cells a second.
const SPEED: f32 = 5.0;

/// For each notch of the wheel.
const ZOOM_STEP: f32 = 1.15;

pub(super) fn plugin(app: &mut App) {
    let mut overlay = NavDebug::default();
    (overlay.regions, overlay.paths) = (false, false);
    let start = (frame_level, spawn_player).run_if(nav_grid_ready.and_then(run_once));
    app.insert_resource(overlay)
        .insert_resource(ClearColor(Color::srgb_u8(32, 26, 42)))
        .add_plugins((NavGridDebugPlugin, player::plugin))
        .add_systems(Startup, spawn_camera)
        .add_systems(Update, (start.after(NavSystems::Map), toggle_overlay, zoom));
}

/// Before the level: with no camera, bevy_ecs_tiled repeats an image layer without end.
fn spawn_camera(mut commands: Commands) {
    commands.spawn(window::camera(1.0));
    commands.spawn(help(
        "Left click: walk there   Wheel: zoom   G: overlay\nRed blocks, amber is expensive and green is cheap.",
    ));
}

fn frame_level(
    grid: Res<NavGrid>,
    window: Single<&Window>,
    camera: Single<(&mut Transform, &mut Projection)>,
) {
    let (mut transform, mut projection) = camera.into_inner();
    let Projection::Orthographic(view) = &mut *projection else { return };
    let positions = grid.cells().map(|cell| grid.position_of(cell));
    let bounds = positions.fold(Rect::EMPTY, |bounds, position| bounds.union_point(position));
    let fit = (window.size() / (bounds.size() + grid.cell_width())).min_element();
    // Pixel art is sharp only at a whole zoom.
    view.scale = 1.0 / if fit > 1.0 { fit.floor() } else { fit };
    transform.translation = bounds.center().extend(0.0);
}

/// Sends the player across the largest open area.
fn spawn_player(mut commands: Commands, grid: Res<NavGrid>, sprites: Res<Sprites>) {
    let mut seen = HashSet::new();
    let open = grid.cells().filter(|&cell| grid.is_open(cell));
    let areas = open.map(|cell| flood(&grid, cell, &mut seen));
    let Some(area) = areas.max_by_key(Vec::len) else { return };
    let (start, goal) = (area[area.len() / 8], area[area.len() * 7 / 8]);
    commands.spawn((
        Player,
        sprites.player(),
        Transform::from_translation(grid.position_of(start).extend(0.0))
            .with_scale(Vec3::splat(grid.cell_width() / TILE)),
        Steering::new(SPEED * grid.cell_width()),
        PathRequest::to(goal),
    ));
}

/// The cells that `start` leads to and that are not yet `seen`, nearest first.
fn flood(grid: &Grid, start: NavCell, seen: &mut HashSet<NavCell>) -> Vec<NavCell> {
    let mut area = Vec::from_iter(seen.insert(start).then_some(start));
    let mut next = 0;
    while let Some(&cell) = area.get(next) {
        area.extend(grid.neighbors(cell).map(|(cell, _)| cell).filter(|&cell| seen.insert(cell)));
        next += 1;
    }
    area
}

fn toggle_overlay(keys: Res<ButtonInput<KeyCode>>, mut overlay: ResMut<NavDebug>) {
    overlay.enabled ^= keys.just_pressed(KeyCode::KeyG);
}

/// Keeps the point under the cursor still, so that the wheel also pans.
fn zoom(
    wheel: Res<AccumulatedMouseScroll>,
    cursor: Cursor,
    camera: Single<(&mut Transform, &mut Projection)>,
) {
    let (mut transform, mut projection) = camera.into_inner();
    let Some(pivot) = cursor.position().filter(|_| wheel.delta.y != 0.0) else { return };
    let Projection::Orthographic(view) = &mut *projection else { return };
    let scale = (view.scale * ZOOM_STEP.powf(-wheel.delta.y.signum())).clamp(0.05, 100.0);
    let offset = (transform.translation.xy() - pivot) * scale / view.scale;
    (transform.translation, view.scale) = ((pivot + offset).extend(0.0), scale);
}
