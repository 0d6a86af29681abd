//! A layer of walls to build and remove. Its tiles come and go, and the grid follows by itself.

use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_navgrid::prelude::*;

use crate::{
    common::{
        cursor::Cursor,
        tileset::{SIDES, wall_frame},
    },
    level::Level,
};

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn_walls).add_systems(Update, edit_walls.before(NavSystems::Map));
}

#[derive(Component)]
struct WallLayer;

pub(crate) fn spawn_walls(
    mut commands: Commands,
    level: Res<Level>,
    assets: Option<Res<AssetServer>>,
) {
    let texture = assets.map(|assets| assets.load("walls.png"));
    let mut layer = level.layer(texture.unwrap_or_default(), 1.0);
    let map = commands.spawn_empty().id();
    for (at, _) in level.plots().filter(|(_, plot)| plot.wall) {
        let tile = TileBundle {
            texture_index: wall_frame(at, |next| level.plot(next).wall),
            ..wall_tile(map, at)
        };
        let position = tile.position;
        layer.storage.set(&position, commands.spawn(tile).id());
    }
    commands.entity(map).insert((layer, WallLayer, TileRules::solid_layer()));
}

fn wall_tile(map: Entity, at: IVec2) -> TileBundle {
    TileBundle { position: at.as_uvec2().into(), tilemap_id: TilemapId(map), ..default() }
}

#[derive(SystemParam)]
struct Walls<'w, 's> {
    commands: Commands<'w, 's>,
    level: Res<'w, Level>,
    layer: Single<'w, 's, (Entity, &'static mut TileStorage), With<WallLayer>>,
}

impl Walls<'_, '_> {
    fn get(&self, at: IVec2) -> Option<Entity> {
        let position = TilePos::from_i32_pair(at.x, at.y, &self.level.size)?;
        self.layer.1.get(&position)
    }

    fn set(&mut self, at: IVec2, build: bool) {
        let position = TilePos::from(at.as_uvec2());
        match self.get(at) {
            None if build && self.level.plot(at).cost.is_some() => {
                let wall = self.commands.spawn(wall_tile(self.layer.0, at)).id();
                self.layer.1.set(&position, wall);
            }
            Some(wall) if !build => {
                self.commands.entity(wall).despawn();
                self.layer.1.remove(&position);
            }
            _ => return,
        }
        for at in SIDES.map(|side| at + side).into_iter().chain([at]) {
            if let Some(wall) = self.get(at) {
                let frame = wall_frame(at, |next| self.get(next).is_some());
                self.commands.entity(wall).insert(frame);
            }
        }
    }
}

/// A drag of the right button. It builds unless it began on a wall.
struct Stroke {
    build: bool,
    at: IVec2,
}

fn edit_walls(
    cursor: Cursor,
    grid: Res<NavGrid>,
    mut walls: Walls,
    mut stroke: Local<Option<Stroke>>,
) {
    let cell = cursor.position().and_then(|point| grid.cell_at(point));
    if let Some(target) = cell.map(|cell| IVec2::new(cell.x, cell.y)) {
        if cursor.buttons.just_pressed(MouseButton::Right) {
            let build = walls.get(target).is_none();
            walls.set(target, build);
            *stroke = Some(Stroke { build, at: target });
        }
        // A quick drag skips cells, which would leave gaps in the wall.
        while let Some(stroke) = stroke.as_mut().filter(|stroke| stroke.at != target) {
            let gap = target - stroke.at;
            let axis = usize::from(gap.y.abs() > gap.x.abs());
            stroke.at[axis] += gap[axis].signum();
            walls.set(stroke.at, stroke.build);
        }
    }
    if !cursor.buttons.pressed(MouseButton::Right) {
        *stroke = None;
    }
}
