//! Opens a door, or digs rock, for whoever waits before it.

use bevy::{platform::collections::HashMap, prelude::*};
use bevy_navgrid::prelude::*;

use crate::land::ROCK;

pub(crate) const SECONDS_TO_OPEN: f32 = 0.8;
pub(crate) const SECONDS_TO_DIG: f32 = 1.5;

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Progress>().add_systems(Update, open_and_dig.before(NavSystems::Map));
}

/// How far each door has opened, or each rock has been dug, from 0 to 1. Others are shut.
#[derive(Resource, Default, Deref, DerefMut)]
pub(crate) struct Progress(HashMap<NavCell, f32>);

fn open_and_dig(
    mut agents: Query<&mut AtDoor>,
    mut progress: ResMut<Progress>,
    mut grid: ResMut<NavGrid>,
    time: Res<Time>,
) -> Result {
    let before = std::mem::take(&mut **progress);
    for mut at_door in &mut agents {
        let cell = at_door.cell();
        let is_rock = grid.terrain(cell) == ROCK;
        let seconds = if is_rock { SECONDS_TO_DIG } else { SECONDS_TO_OPEN };
        let share = before.get(&cell).unwrap_or(&0.0) + time.delta_secs() / seconds;
        progress.insert(cell, share.min(1.0));
        if share >= 1.0 && is_rock {
            grid.edit(|cells| {
                cells.set_blocked(cell, false).and(cells.set_terrain(cell, NavTerrain::NONE))
            })?;
        } else if share >= 1.0 {
            at_door.let_in();
        }
    }
    Ok(())
}
