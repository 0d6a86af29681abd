//! Pan and zoom.

use bevy::{
    input::mouse::{AccumulatedMouseScroll, MouseScrollUnit},
    prelude::*,
};

use crate::{common::window, level::Level};

/// In pixels of the window a second.
const PAN_SPEED: f32 = 700.0;

/// Pixels of the window for each pixel of art.
const START_ZOOM: f32 = 2.0;
const MIN_ZOOM: f32 = 0.125;
const MAX_ZOOM: f32 = 8.0;

/// How far a touchpad scrolls to match one notch of a wheel.
const PIXELS_PER_NOTCH: f32 = 50.0;

const PAN_KEYS: [([KeyCode; 2], Vec2); 4] = [
    ([KeyCode::KeyW, KeyCode::ArrowUp], Vec2::Y),
    ([KeyCode::KeyA, KeyCode::ArrowLeft], Vec2::NEG_X),
    ([KeyCode::KeyS, KeyCode::ArrowDown], Vec2::NEG_Y),
    ([KeyCode::KeyD, KeyCode::ArrowRight], Vec2::X),
];

pub(crate) fn plugin(app: &mut App) {
    app.insert_resource(ClearColor(Color::srgb_u8(21, 48, 46)))
        .add_systems(Startup, spawn_camera)
        .add_systems(Update, (pan, drag, zoom, keep_level_in_view).chain());
}

fn spawn_camera(mut commands: Commands) {
    commands.spawn(window::camera(START_ZOOM));
}

fn pan(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    mut camera: Single<&mut Transform, With<Camera>>,
) {
    let held = PAN_KEYS.iter().filter(|(pair, _)| keys.any_pressed(*pair));
    let direction: Vec2 = held.map(|(_, direction)| direction).sum();
    let step = direction * PAN_SPEED * camera.scale.x * time.delta_secs();
    camera.translation += step.extend(0.0);
}

fn drag(
    buttons: Res<ButtonInput<MouseButton>>,
    window: Single<&Window>,
    mut camera: Single<&mut Transform, With<Camera>>,
    mut grip: Local<Option<Vec3>>,
) {
    let cursor = cursor_offset(&window).filter(|_| buttons.pressed(MouseButton::Middle));
    if let Some((from, to)) = grip.zip(cursor) {
        let step = (from - to) * camera.scale.x;
        camera.translation += step;
    }
    *grip = cursor;
}

fn zoom(
    scroll: Res<AccumulatedMouseScroll>,
    window: Single<&Window>,
    mut camera: Single<&mut Transform, With<Camera>>,
) {
    let notches = match scroll.unit {
        MouseScrollUnit::Line => scroll.delta.y,
        MouseScrollUnit::Pixel => scroll.delta.y / PIXELS_PER_NOTCH,
    };
    let old = camera.scale.x;
    let new = (old * (-notches / 4.0).exp2()).clamp(1.0 / MAX_ZOOM, 1.0 / MIN_ZOOM);
    // What lies under the cursor stays there.
    camera.translation += cursor_offset(&window).unwrap_or_default() * (old - new);
    camera.scale = Vec3::new(new, new, 1.0);
}

fn keep_level_in_view(level: Res<Level>, mut camera: Single<&mut Transform, With<Camera>>) {
    let reach = (level.extent() / 2.0).extend(0.0);
    camera.translation = camera.translation.clamp(-reach, reach);
}

/// From the middle of the window to the cursor, in pixels, with y up.
fn cursor_offset(window: &Window) -> Option<Vec3> {
    let offset = window.cursor_position()? - window.size() / 2.0;
    Some(Vec3::new(offset.x, -offset.y, 0.0))
}
