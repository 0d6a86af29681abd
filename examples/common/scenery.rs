//! Turns a drawing into tilemaps and props. What they mean for pathfinding is left to the example.

use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_ecs_tilemap::prelude::*;

use super::{
    sprites::{Prop, Sprites},
    tileset::{Ground, TILE, ground_frame, ripples, wall_frame},
};

/// Rows of symbols, the top one first. In the world it is centred on the origin.
///
/// The ground is `=` road, `+` paving, `n` and `u` the halves of a bridge, `%` mud, `~` water, `w`
/// wheat or `c` cabbages. On grass stand `#` walls and the [`PROPS`]. A space has no tile.
#[derive(Clone, Copy)]
pub(crate) struct Drawing(pub(crate) &'static [&'static str]);

const PROPS: [(char, Prop); 8] = [
    ('T', Prop::Oak),
    ('Y', Prop::Pine),
    ('O', Prop::Maple),
    ('P', Prop::CherryTree),
    ('*', Prop::Bush),
    ('o', Prop::Rock),
    ('b', Prop::Barrel),
    ('h', Prop::Haystack),
];

/// Whether a tree, a rock or the like stands on this symbol.
pub(crate) fn is_prop(symbol: char) -> bool {
    PROPS.iter().any(|&(known, _)| known == symbol)
}

impl Drawing {
    fn size(self) -> IVec2 {
        IVec2::new(self.0[0].len() as i32, self.0.len() as i32)
    }

    /// The middle of a tile, in the world.
    pub(crate) fn position(self, at: IVec2) -> Vec2 {
        (at.as_vec2() - (self.size() - 1).as_vec2() / 2.0) * TILE
    }

    /// Every tile with its symbol.
    pub(crate) fn tiles(self) -> impl Iterator<Item = (IVec2, char)> {
        let rows = self.0.iter().rev().zip(0..);
        rows.flat_map(|(row, y)| (0..).map(move |x| IVec2::new(x, y)).zip(row.chars()))
            .filter(|&(_, symbol)| symbol != ' ')
    }

    /// Past the edge it is the nearest one, so that roads seem to run on.
    fn symbol(self, at: IVec2) -> char {
        let at = at.clamp(IVec2::ZERO, self.size() - 1);
        self.0[self.0.len() - 1 - at.y as usize].as_bytes()[at.x as usize].into()
    }

    fn ground(self, at: IVec2) -> Ground {
        match self.symbol(at) {
            '=' => Ground::Road,
            '+' => Ground::Paving,
            'n' => Ground::BridgeNorth,
            'u' => Ground::BridgeSouth,
            '%' => Ground::Mud,
            '~' => Ground::Water,
            'w' => Ground::Wheat,
            'c' => Ground::Cabbages,
            _ => Ground::Grass,
        }
    }
}

#[derive(SystemParam)]
pub(crate) struct Scenery<'w, 's> {
    pub(crate) commands: Commands<'w, 's>,
    pub(crate) sprites: Res<'w, Sprites>,
    assets: Res<'w, AssetServer>,
}

impl Scenery<'_, '_> {
    /// Spawns the ground and the props, and returns the tilemap. `mark` gets each tile and its symbol.
    pub(crate) fn ground(
        &mut self,
        drawing: Drawing,
        z: f32,
        mark: impl Fn(char, &mut EntityCommands),
    ) -> EntityCommands<'_> {
        for (at, symbol) in drawing.tiles() {
            if let Some(&(_, prop)) = PROPS.iter().find(|&&(known, _)| known == symbol) {
                self.prop(prop, drawing.position(at));
            }
        }
        self.layer(drawing, "ground.png", z, drawing.tiles(), |at, symbol, tile| {
            let frame = ground_frame(at, |next| drawing.ground(next));
            tile.insert(TileTextureIndex(frame)).insert_if(ripples(frame), || symbol == '~');
            mark(symbol, tile);
        })
    }

    /// Spawns a tilemap that holds only the walls, and returns it.
    pub(crate) fn walls(&mut self, drawing: Drawing, z: f32) -> EntityCommands<'_> {
        let walls = drawing.tiles().filter(|&(_, symbol)| symbol == '#');
        self.layer(drawing, "walls.png", z, walls, |at, _, tile| {
            tile.insert(wall_frame(at, |next| drawing.symbol(next) == '#'));
        })
    }

    pub(crate) fn prop(&mut self, prop: Prop, position: Vec2) -> EntityCommands<'_> {
        let place = Transform::from_translation(position.extend(0.0));
        self.commands.spawn((self.sprites.prop(prop), place))
    }

    fn layer(
        &mut self,
        drawing: Drawing,
        texture: &'static str,
        z: f32,
        tiles: impl Iterator<Item = (IVec2, char)>,
        finish: impl Fn(IVec2, char, &mut EntityCommands),
    ) -> EntityCommands<'_> {
        let size = TilemapSize::from(drawing.size().as_uvec2());
        let map = self.commands.spawn_empty().id();
        let mut storage = TileStorage::empty(size);
        for (at, symbol) in tiles {
            let position = TilePos::from(at.as_uvec2());
            let tile = TileBundle { position, tilemap_id: TilemapId(map), ..default() };
            let mut tile = self.commands.spawn(tile);
            finish(at, symbol, &mut tile);
            storage.set(&position, tile.id());
        }
        let mut map = self.commands.entity(map);
        map.insert(TilemapBundle {
            size,
            storage,
            texture: TilemapTexture::Single(self.assets.load(texture)),
            tile_size: TilemapTileSize::new(TILE, TILE),
            grid_size: TilemapGridSize::new(TILE, TILE),
            anchor: TilemapAnchor::Center,
            transform: Transform::from_xyz(0.0, 0.0, z),
            ..default()
        });
        map
    }
}
