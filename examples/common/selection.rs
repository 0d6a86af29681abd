//! Selects units with a drag of the mouse.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use super::cursor::Cursor;

/// How near a click must be to someone's feet, in world units.
const CLICK_REACH: f32 = 7.0;

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Update, select.before(NavSystems::Map))
        .add_systems(Update, ring_selected.after(NavSystems::Move));
}

#[derive(Component)]
pub(crate) struct Selectable;

#[derive(Component)]
pub(crate) struct Selected;

fn select(
    mut commands: Commands,
    cursor: Cursor,
    people: Query<(Entity, &Transform), With<Selectable>>,
    mut anchor: Local<Option<Vec2>>,
    mut gizmos: Gizmos,
) {
    *anchor = cursor.clicked(MouseButton::Left).or(*anchor);
    let Some((from, to)) = anchor.zip(cursor.position()) else { return };
    let area = Rect::from_corners(from, to);
    gizmos.rect_2d(area.center(), area.size(), Color::WHITE);
    if cursor.buttons.pressed(MouseButton::Left) {
        return;
    }
    *anchor = None;
    for (person, transform) in &people {
        if area.inflate(CLICK_REACH).contains(transform.translation.xy()) {
            commands.entity(person).try_insert(Selected);
        } else {
            commands.entity(person).try_remove::<Selected>();
        }
    }
}

fn ring_selected(
    selected: Query<(&Transform, Option<&NavBody>), With<Selected>>,
    mut gizmos: Gizmos,
) {
    for (transform, body) in &selected {
        let radius = body.and_then(NavBody::radius).unwrap_or(5.0);
        gizmos.ellipse_2d(transform.translation.xy(), Vec2::new(1.0, 0.5) * radius, Color::WHITE);
    }
}
