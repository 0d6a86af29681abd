//! Selects people with the mouse, and sends them all to one point.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::common::cursor::Cursor;
use crate::people::Person;

/// How near a click must be to someone's feet, in world units.
const CLICK_REACH: f32 = 7.0;

#[derive(Component)]
struct Selected;

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Update, (select, send).chain().before(NavSystems::Map))
        .add_systems(Update, ring_selected.after(NavSystems::Move));
}

fn select(
    mut commands: Commands,
    cursor: Cursor,
    people: Query<(Entity, &Transform), With<Person>>,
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

/// They all get the same goal, and settle round it by themselves.
fn send(mut commands: Commands, cursor: Cursor, selected: Query<Entity, With<Selected>>) {
    let Some(goal) = cursor.clicked(MouseButton::Right) else { return };
    for person in &selected {
        commands.entity(person).try_insert(PathRequest::to(goal).allow_partial());
    }
}

fn ring_selected(selected: Query<&Transform, With<Selected>>, mut gizmos: Gizmos) {
    for transform in &selected {
        gizmos.ellipse_2d(transform.translation.xy(), Vec2::new(5.0, 2.5), Color::WHITE);
    }
}
