//! Drawing on the map, and the keys.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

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
        "Left drag: draw or erase walls, move start or goal   Right drag: mud   \
         H: heuristic   Space: pause   S: step   R: restart",
    ));
}

/// `stroke` is the drag that is under way, and where the cursor was in the last frame.
pub(crate) fn use_mouse(
    cursor: Cursor,
    mut race: ResMut<Race>,
    mut stroke: Local<Option<(Drag, Vec2)>>,
) {
    let Some(position) = cursor.position() else {
        *stroke = None;
        return;
    };
    for (button, brush) in [(MouseButton::Left, None), (MouseButton::Right, Some(MUD))] {
        if let Some(cell) = cursor.clicked(button).and_then(cell_at) {
            let end = race.ends.iter().position(|&end| end == cell);
            let paint = Drag::Paint(if race.grid.cost(cell) == brush { Some(1.0) } else { brush });
            *stroke = Some((end.map_or(paint, Drag::End), position));
        }
    }
    let Some((drag, from)) = stroke.take() else { return };

    // A quick drag skips cells, which would leave gaps in a wall.
    let pixels = from.distance(position).ceil().max(1.0);
    let line = (0..=pixels as u32).map(|pixel| from.lerp(position, pixel as f32 / pixels));
    let mut has_changed = false;
    for cell in line.filter_map(cell_at) {
        has_changed |= apply(drag, cell, &mut race);
    }
    if has_changed {
        race.restart();
    }
    *stroke = cursor.buttons.get_pressed().next().map(|_| (drag, position));
}

/// Returns whether anything changed.
fn apply(drag: Drag, cell: NavCell, race: &mut Race) -> bool {
    let cost = race.grid.cost(cell);
    match drag {
        _ if race.ends.contains(&cell) => return false,
        Drag::End(which) if cost.is_some() => race.ends[which] = cell,
        Drag::Paint(brush) if brush != cost => {
            let edited = race.grid.set_blocked(cell, brush.is_none());
            edited.and(race.grid.set_cost(cell, brush.unwrap_or(1.0))).expect("it is on the map");
        }
        _ => return false,
    }
    true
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
