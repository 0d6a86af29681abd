//! Spawns tilemaps from sketches, and reads the grid back as one.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::game::Game;
use crate::support::sketch::Sketch;

/// The width of a tile, in world units.
pub(super) const TILE: f32 = 16.0;

/// A tilemap and its tiles.
pub(super) struct Level {
    pub(super) map: Entity,
    tiles: HashMap<IVec2, Entity>,
}

impl Level {
    pub(super) fn tile(&self, x: i32, y: i32) -> Entity {
        self.tiles[&IVec2::new(x, y)]
    }
}

pub(super) fn four_way() -> NavGridPlugin {
    NavGridPlugin::default().with_diagonals(Diagonals::Never)
}

pub(super) fn game() -> Game {
    Game::new(four_way())
}

/// A transform that is `x` and `y` tiles from the origin.
pub(super) fn shifted(x: f32, y: f32) -> Transform {
    Transform::from_xyz(x * TILE, y * TILE, 0.0)
}

pub(super) fn at_height(z: f32) -> Transform {
    Transform::from_xyz(0.0, 0.0, z)
}

/// A square tilemap without tiles.
pub(super) fn tilemap(x: u32, y: u32) -> TilemapBundle {
    TilemapBundle {
        size: TilemapSize { x, y },
        grid_size: Vec2::splat(TILE).into(),
        tile_size: Vec2::splat(TILE).into(),
        ..default()
    }
}

pub(super) fn tile(map: Entity, x: u32, y: u32) -> TileBundle {
    TileBundle { position: TilePos { x, y }, tilemap_id: TilemapId(map), ..default() }
}

impl Game {
    /// Spawns a square tilemap with its tiles as children, then inserts `extra` on it.
    ///
    /// A space has no tile, and `a` to `e` have the textures 1 to 5.
    pub(super) fn spawn_level(&mut self, sketch: &str, extra: impl Bundle) -> Level {
        let size = Sketch(sketch).symbols().fold(IVec2::ZERO, |size, (xy, _)| size.max(xy + 1));
        let world = self.world_mut();
        let map = world.spawn(tilemap(size.x as u32, size.y as u32)).insert(extra).id();
        let mut tiles = HashMap::new();
        for (xy, symbol) in Sketch(sketch).symbols().filter(|&(_, symbol)| symbol != ' ') {
            let mut tile = world.spawn((tile(map, xy.x as u32, xy.y as u32), ChildOf(map)));
            match symbol {
                '#' => tile.insert(TileCollider),
                '1'..='9' => tile.insert(TileCost::new(f32::from(symbol as u8 - b'0'))),
                'a'..='e' => tile.insert(TileTextureIndex(symbol as u32 - 'a' as u32 + 1)),
                _ => &mut tile,
            };
            tiles.insert(xy, tile.id());
        }
        Level { map, tiles }
    }

    pub(super) fn edit(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.world_mut().entity_mut(entity)
    }

    /// Runs one frame, and draws the grid from cell (0, 0), or from any lower one. A space is outside.
    pub(super) fn next_frame(&mut self) -> String {
        self.update();
        let grid = self.grid();
        let Some(high) = grid.cells().map(NavCell::xy).reduce(IVec2::max) else {
            return String::new();
        };
        let low = grid.cells().map(NavCell::xy).fold(IVec2::ZERO, IVec2::min);
        let symbol = |cell: (i32, i32)| match grid.cost(cell) {
            Some(1.0) => ".".to_owned(),
            Some(cost) => cost.to_string(),
            None if grid.contains(cell) => "#".to_owned(),
            None => " ".to_owned(),
        };
        let row = |y| (low.x..=high.x).map(|x| symbol((x, y))).collect::<String>();
        (low.y..=high.y).map(row).collect::<Vec<_>>().join("/")
    }
}
