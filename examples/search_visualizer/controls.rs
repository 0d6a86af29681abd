//! Drawing on the map, and the keys.

use bevy::prelude::*;

use crate::board::cell_at;
use crate::common::{cursor::Cursor, panels::help};
use crate::race::{HEURISTICS, MUD, Race};

/// What the drag that is under way does.
#[derive(Clone, Copy)]
pub(crate) enum Drag {
    /// Moves the start or the goal.
    End(usize),
    /// Gives cells this cost, or with `None` makes them walls.
    Paint(Option<f32>),
}

pub(crate) fn spawn_help(mut commands: Commands) {
    commands.spawn(help(
        "Left drag: walls, start, goal   Right drag: mud   H: heuristic   Space: pause   S: step   R: restart",
    ));
}

pub(crate) fn use_mouse(cursor: Cursor, mut race: ResMut<Race>, mut drag: Local<Option<Drag>>) {
    if cursor.buttons.get_pressed().next().is_none() {
        *drag = None;
    }
    let Some(cell) = cursor.position().and_then(cell_at) else { return };
    let (end, cost) = (race.ends.iter().position(|&end| end == cell), race.grid.cost(cell));
    for (button, brush) in [(MouseButton::Left, None), (MouseButton::Right, Some(MUD))] {
        if cursor.buttons.just_pressed(button) {
            let paint = Drag::Paint(if cost == brush { Some(1.0) } else { brush });
            *drag = Some(end.map_or(paint, Drag::End));
        }
    }
    match drag.filter(|_| end.is_none()) {
        Some(Drag::End(which)) if cost.is_some() => race.ends[which] = cell,
        Some(Drag::Paint(brush)) if brush != cost => {
            let edited = race.grid.set_blocked(cell, brush.is_none());
            edited.and(race.grid.set_cost(cell, brush.unwrap_or(1.0))).expect("it is on the map");
        }
        _ => return,
    }
    race.restart();
}

pub(crate) fn use_keys(keys: Res<ButtonInput<KeyCode>>, mut race: ResMut<Race>) {
    for key in keys.get_just_pressed() {
        match key {
            KeyCode::Space => race.is_paused ^= true,
            KeyCode::KeyS => {
                race.is_paused = true;
                race.step();
            }
            KeyCode::KeyH => {
                race.heuristic = (race.heuristic + 1) % HEURISTICS.len();
                race.restart();
            }
            KeyCode::KeyR => race.restart(),
            _ => {}
        }
    }
}
