//! Writes small TMX files, and loads them.

use std::path::Path;

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::*;
use bevy_navgrid::prelude::*;

use super::{ASSETS, TempFile, four_way, headless_assets};
use crate::support::game::Game;

pub(super) const SQUARE: &str = r#"orientation="orthogonal" tilewidth="16" tileheight="16""#;

/// The symbols of the first tileset, in order of tile id, each with its class and its content.
const TILES: [(char, &str, &str); 11] = [
    ('g', "", ""),
    ('#', "", r#"<objectgroup><object x="0" y="0" width="16" height="16"/></objectgroup>"#),
    ('s', "", r#"<properties><property name="Solid" type="bool" value="true"/></properties>"#),
    ('3', "", r#"<properties><property name="cost" type="int" value="3"/></properties>"#),
    ('w', "", r#"<properties><property name="terrain" value="Deep, Water"/></properties>"#),
    ('L', "Lava", ""),
    // A shape, on a tile that says it is open.
    (
        'o',
        "",
        r#"<properties><property name="collides" value="false"/></properties>
        <objectgroup><object x="0" y="0" width="16" height="16"/></objectgroup>"#,
    ),
    // A shape that says so itself.
    (
        't',
        "",
        r#"<objectgroup><object x="0" y="0" width="16" height="16">
        <properties><property name="solid" type="bool" value="false"/></properties>
        </object></objectgroup>"#,
    ),
    // A shape two cells to the right and one down, which each flip takes somewhere else.
    ('k', "", r#"<objectgroup><object x="36" y="20" width="8" height="8"/></objectgroup>"#),
    // A shape that strays one pixel to the left and two to the right.
    ('n', "", r#"<objectgroup><object x="-1" y="4" width="19" height="8"/></objectgroup>"#),
    // A slanted ellipse.
    (
        'e',
        "",
        r#"<objectgroup><object x="5" y="-3" width="30" height="9" rotation="35"><ellipse/></object>
        </objectgroup>"#,
    ),
];

/// The only tile of a second tileset, `T`: 48 pixels square, with a shape at its bottom left.
pub(super) const TALL: u32 = 17;

/// Any symbol that is not a tile's is an empty cell.
pub(super) fn gid(symbol: char) -> u32 {
    let id = TILES.iter().position(|tile| tile.0 == symbol);
    if symbol == 'T' { TALL } else { id.map_or(0, |id| id as u32 + 1) }
}

pub(super) fn csv(sketch: &str) -> String {
    Vec::from_iter(sketch.replace('/', "").chars().map(|symbol| gid(symbol).to_string())).join(",")
}

fn size(sketch: &str) -> String {
    let (width, height) = (sketch.split('/').next().unwrap().len(), sketch.split('/').count());
    format!(r#"width="{width}" height="{height}""#)
}

/// `attributes` follow the layer's name.
pub(super) fn layer_with(name: &str, attributes: &str, sketch: &str) -> String {
    let (size, csv) = (size(sketch), csv(sketch));
    format!(
        r#"<layer id="?" name="{name}" {attributes} {size}><data encoding="csv">{csv}</data></layer>"#
    )
}

pub(super) fn layer(name: &str, sketch: &str) -> String {
    layer_with(name, "", sketch)
}

/// Each object is its attributes and its content.
pub(super) fn objects(name: &str, objects: &[(&str, &str)]) -> String {
    let objects =
        objects.iter().map(|(tag, body)| format!(r#"<object id="?" {tag}>{body}</object>"#));
    format!(r#"<objectgroup id="?" name="{name}">{}</objectgroup>"#, String::from_iter(objects))
}

/// A map as large as its first layer, in which each `id="?"` has been given a number.
pub(super) fn tmx(kind: &str, layers: &[String]) -> String {
    let tiles = String::from_iter(TILES.iter().enumerate().map(|(id, (_, class, content))| {
        format!(r#"<tile id="{id}" type="{class}">{content}</tile>"#)
    }));
    let layers = layers.join("\n");
    let size = &layers[layers.find("width=").unwrap()..];
    let size = &size[..size.find('>').unwrap()];
    let mut parts = layers.split('?');
    let first = parts.next().unwrap();
    let rest = String::from_iter(parts.zip(1..).map(|(part, id)| format!("{id}{part}")));
    format!(
        r#"<map version="1.10" {kind} {size}>
        <tileset firstgid="1" name="small" tilewidth="16" tileheight="16" tilecount="16" columns="4">
        <image source="{ASSETS}/walls.png" width="64" height="64"/>{tiles}</tileset>
        <tileset firstgid="{TALL}" name="tall" tilewidth="48" tileheight="48" tilecount="1" columns="1">
        <image source="{ASSETS}/walls.png" width="64" height="64"/>
        <tile id="0"><objectgroup><object x="2" y="34" width="28" height="12"/></objectgroup></tile>
        </tileset>{first}{rest}</map>"#
    )
}

/// A game with one map.
#[derive(Deref, DerefMut)]
pub(super) struct Loaded {
    #[deref]
    pub(super) game: Game,
    pub(super) map: Entity,
}

impl Loaded {
    pub(super) fn open(plugin: NavGridPlugin, file: &Path, extra: impl Bundle) -> Self {
        let mut game =
            Game::with_plugins(plugin, (headless_assets::plugin, TiledPlugin::default()));
        let map = game.open_level(file, |handle| (TiledMap(handle), extra));
        Self { game, map }
    }

    pub(super) fn text(text: &str, extra: impl Bundle) -> Self {
        Self::open(four_way(), &TempFile::new("map.tmx", text).0, extra)
    }

    pub(super) fn square(layers: &[String]) -> Self {
        Self::text(&tmx(SQUARE, layers), ())
    }

    /// The drawing, one frame after `bundle` is put on the map.
    pub(super) fn with(&mut self, bundle: impl Bundle) -> String {
        self.game.drawing_with(self.map, bundle)
    }

    /// Each tile, with the centre and the size of its picture as the loader has it drawn.
    pub(super) fn pictures(&mut self) -> Vec<(TilePos, Vec2, Vec2)> {
        let mut tiles = self.world_mut().query::<(&TilePos, &TilemapId)>();
        let picture = |(tile, tilemap): (&TilePos, &TilemapId)| {
            let map = self.world().entity(tilemap.0);
            let (size, grid_size, &tile_size, kind, anchor, transform) = map.components::<(
                &TilemapSize,
                &TilemapGridSize,
                &TilemapTileSize,
                &TilemapType,
                &TilemapAnchor,
                &GlobalTransform,
            )>();
            let centre = tile.center_in_world(size, grid_size, &tile_size, kind, anchor);
            (*tile, transform.transform_point(centre.extend(0.0)).xy(), tile_size.into())
        };
        tiles.iter(self.world()).map(picture).collect()
    }
}
