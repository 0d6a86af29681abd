//! Sends the selected people all to one point.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::common::{
    cursor::Cursor,
    selection::{self, Selected},
};

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins(selection::plugin).add_systems(Update, send.before(NavSystems::Map));
}

/// They all get the same goal, and settle round it by themselves.
fn send(mut commands: Commands, cursor: Cursor, selected: Query<Entity, With<Selected>>) {
    let Some(goal) = cursor.clicked(MouseButton::Right) else { return };
    for person in &selected {
        commands.entity(person).try_insert(PathRequest::to(goal).allow_partial());
    }
}
