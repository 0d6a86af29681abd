//! What lies where, before any of it becomes tiles.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use crate::common::{
    map_files::Map,
    sprites::Prop,
    tileset::{Ground, TILE},
};

const ROAD_COST: f32 = 1.0;
const GRASS_COST: f32 = 2.0;
const FIELD_COST: f32 = 4.0;
const MUD_COST: f32 = 6.0;

/// One square of a level.
#[derive(Clone, Copy)]
pub(crate) struct Plot {
    pub(crate) ground: Ground,
    /// `None` where water or a prop blocks the way for good.
    pub(crate) cost: Option<f32>,
    /// Whether the level starts with a wall here, which the player may remove.
    pub(crate) wall: bool,
    /// A prop whose front left corner is here, and its width in tiles.
    pub(crate) prop: Option<(Prop, u8)>,
}

impl Plot {
    fn open(ground: Ground, cost: f32) -> Self {
        Self { cost: Some(cost), ..Self::solid(ground) }
    }

    fn solid(ground: Ground) -> Self {
        Self { ground, cost: None, wall: false, prop: None }
    }

    fn with_wall(self) -> Self {
        Self { wall: true, ..self }
    }

    fn with_prop(self, prop: Prop, width: u8) -> Self {
        let prop = Some((prop, width));
        Self { prop, ..self }
    }

    /// The legend of `village.txt`.
    fn from_symbol(symbol: char) -> Self {
        let (grass, paving) = (Self::solid(Ground::Grass), Self::solid(Ground::Paving));
        match symbol {
            '=' => Self::open(Ground::Road, ROAD_COST),
            '+' => Self::open(Ground::Paving, ROAD_COST),
            'n' => Self::open(Ground::BridgeNorth, ROAD_COST),
            'u' => Self::open(Ground::BridgeSouth, ROAD_COST),
            'w' => Self::open(Ground::Wheat, FIELD_COST),
            'c' => Self::open(Ground::Cabbages, FIELD_COST),
            '%' => Self::open(Ground::Mud, MUD_COST),
            '#' => Self::open(Ground::Grass, GRASS_COST).with_wall(),
            '~' => Self::solid(Ground::Water),
            'A' => grass.with_prop(Prop::RedHouse, 4),
            'B' => grass.with_prop(Prop::BlueHouse, 4),
            'C' => grass.with_prop(Prop::Cottage, 4),
            'D' => grass.with_prop(Prop::PurpleHouse, 4),
            'T' => grass.with_prop(Prop::Oak, 1),
            'a' => grass.with_prop(Prop::AppleTree, 1),
            'O' => grass.with_prop(Prop::Maple, 1),
            'P' => grass.with_prop(Prop::CherryTree, 1),
            'Y' => grass.with_prop(Prop::Pine, 1),
            '*' => grass.with_prop(Prop::Bush, 1),
            'o' => grass.with_prop(Prop::Rock, 1),
            'b' => grass.with_prop(Prop::Barrel, 1),
            'h' => grass.with_prop(Prop::Haystack, 1),
            '-' => grass.with_prop(Prop::Fence, 1),
            'F' => paving.with_prop(Prop::Fountain, 2),
            'S' => paving.with_prop(Prop::RedStall, 2),
            'Z' => paving.with_prop(Prop::GreenStall, 2),
            // The rest of the ground that a wide prop covers.
            'x' => grass,
            'X' => paving,
            _ => Self::open(Ground::Grass, GRASS_COST),
        }
    }
}

#[derive(Resource)]
pub(crate) struct Level {
    pub(crate) size: TilemapSize,
    /// Row by row from the top, as in a file, whereas a `TilePos` counts from the bottom.
    plots: Vec<Plot>,
    /// Where the player starts and first walks to, if the level says.
    pub(crate) opening_walk: Option<[TilePos; 2]>,
    /// Where sheep start.
    pub(crate) pastures: Vec<TilePos>,
}

impl Level {
    pub(crate) fn village() -> Self {
        let rows = include_str!("village.txt").lines();
        let height = rows.clone().count() as u32;
        let plots: Vec<_> = rows.flat_map(str::chars).map(Plot::from_symbol).collect();
        Self {
            size: TilemapSize::new(plots.len() as u32 / height, height),
            plots,
            opening_walk: Some([TilePos::new(14, 21), TilePos::new(47, 11)]),
            pastures: vec![TilePos::new(14, 16), TilePos::new(33, 15)],
        }
    }

    pub(crate) fn from_map(map: &Map) -> Self {
        let plots = map.cells().map(|(_, _, cost)| match cost {
            None => Plot::open(Ground::Grass, 1.0).with_wall(),
            Some(1.0) => Plot::open(Ground::Grass, 1.0),
            Some(cost) => Plot::open(Ground::Mud, cost),
        });
        Self {
            size: TilemapSize::new(map.width, map.height),
            plots: plots.collect(),
            opening_walk: None,
            pastures: Vec::new(),
        }
    }

    /// The plot at `tile`. Past the edge it is the nearest one, so that roads seem to run on.
    pub(crate) fn plot(&self, tile: IVec2) -> Plot {
        let x = tile.x.clamp(0, self.size.x as i32 - 1) as u32;
        let y = tile.y.clamp(0, self.size.y as i32 - 1) as u32;
        self.plots[((self.size.y - 1 - y) * self.size.x + x) as usize]
    }

    pub(crate) fn plots(&self) -> impl Iterator<Item = (IVec2, Plot)> {
        let (width, height) = (self.size.x as i32, self.size.y as i32);
        let tiles = (0..height).flat_map(move |y| (0..width).map(move |x| IVec2::new(x, y)));
        tiles.map(|tile| (tile, self.plot(tile)))
    }

    /// The level's size in the world, where it is centred on the origin.
    pub(crate) fn extent(&self) -> Vec2 {
        Vec2::from(self.size) * TILE
    }

    /// An empty layer of this level.
    pub(crate) fn layer(&self, texture: Handle<Image>, z: f32) -> TilemapBundle {
        TilemapBundle {
            size: self.size,
            storage: TileStorage::empty(self.size),
            texture: TilemapTexture::Single(texture),
            tile_size: TilemapTileSize::new(TILE, TILE),
            grid_size: TilemapGridSize::new(TILE, TILE),
            anchor: TilemapAnchor::Center,
            transform: Transform::from_xyz(0.0, 0.0, z),
            ..default()
        }
    }
}
