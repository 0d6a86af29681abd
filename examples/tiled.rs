//! Click to walk across a Tiled map, whose walls and costs were all set in the editor.
//!
//! Name a TMX file to open it: `cargo run --features tiled --example tiled -- FILE`.

mod common;

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::regex::Regex;
use bevy_ecs_tiled::prelude::tiled::{Layer, Orientation, TileLayer};
use bevy_ecs_tiled::prelude::*;
use bevy_navgrid::prelude::*;

use common::level_viewer::{Editor, LevelFile, LevelFlags};

/// The most that a grid takes from one map. The loader would spend minutes on more.
const MAX_CELLS: u64 = 4096 * 4096;

fn main() -> AppExit {
    Editor { name: "tiled", own_level: "tiled/farm.tmx", plugin, check, layers: layer_names }.run()
}

fn plugin(app: &mut App) {
    app.add_plugins((TiledPlugin::default(), NavGridPlugin::default()))
        .add_systems(Update, spawn_map.run_if(not(any_with_component::<TiledMap>)));
}

/// Spawns the map once it has loaded, since its kind decides how it is drawn.
fn spawn_map(
    mut commands: Commands,
    file: Res<LevelFile<TiledMapAsset>>,
    maps: Res<Assets<TiledMapAsset>>,
    flags: Res<LevelFlags>,
) {
    let Some(asset) = maps.get(&file.0) else { return };
    let drawing = match asset.map.orientation {
        // Row by row from the back, so that tall tiles hide what is behind them.
        Orientation::Isometric => {
            TilemapRenderSettings { render_chunk_size: UVec2::new(64, 1), y_sort: true }
        }
        _ => default(),
    };
    commands.spawn((
        TiledMap(file.0.clone()),
        drawing,
        // The camera would see only ten layers at the loader's own spacing.
        TiledMapLayerZOffset(2.0),
        // This is optional. Collision shapes, properties and layers such as "Walls" need no rules.
        flags.rules(LevelRules::default().with_cost(["Crop"], 6.0)),
    ));
}

fn layer_names(asset: &TiledMapAsset) -> Result<Vec<String>, String> {
    Ok(all_layers(asset.map.layers()).iter().map(|layer| layer.name.clone()).collect())
}

fn all_layers<'a>(layers: impl Iterator<Item = Layer<'a>>) -> Vec<Layer<'a>> {
    let with_inner = |layer: Layer<'a>| {
        let inner = layer.as_group_layer().map(|group| all_layers(group.layers()));
        [layer].into_iter().chain(inner.unwrap_or_default())
    };
    layers.flat_map(with_inner).collect()
}

/// Refuses the maps on which bevy_ecs_tiled panics or stalls.
fn check(file: &std::path::Path) -> Result<(), String> {
    // From the text, since this is the cause to name even if the rest does not parse either.
    let bytes = std::fs::read(file).map_err(|error| error.to_string())?;
    let text = String::from_utf8_lossy(&bytes);
    if text.trim_start_matches('\u{feff}').trim_start().starts_with('{') {
        return Err(
            "it is JSON, which bevy_ecs_tiled does not read; save it as TMX in Tiled".into()
        );
    }
    let unsupported =
        Regex::new(r#"<map\s[^>]*orientation\s*=\s*["'](staggered|oblique)"#).unwrap();
    if let Some(found) = unsupported.captures(&text) {
        return Err(format!("bevy_ecs_tiled does not support {} maps", &found[1]));
    }
    let map = tiled::Loader::new().load_tmx_map(file).map_err(|error| explain(&error, &text))?;
    let mut size = UVec2::new(map.width, map.height).as_u64vec2();
    if map.infinite() {
        let bounds = chunk_bounds(map.layers())
            .ok_or("bevy_ecs_tiled needs an infinite map to have tiles outside its groups")?;
        // The loader's bounds always reach right and down to the first chunk.
        let bounds = IRect { max: bounds.max.max(IVec2::ZERO), ..bounds };
        if chunk_bounds(all_layers(map.layers())).is_some_and(|all| bounds.union(all) != bounds) {
            return Err("bevy_ecs_tiled does not support an infinite map whose groups reach \
                farther than its other layers"
                .into());
        }
        size = (bounds.size() + 1).as_u64vec2() * u64::from(tiled::ChunkData::WIDTH);
    }
    if !(1..=MAX_CELLS).contains(&size.x.saturating_mul(size.y)) {
        return Err(format!(
            "it has {} by {} cells, and a map has 1 to {MAX_CELLS}",
            size.x, size.y
        ));
    }
    Ok(())
}

/// The parser takes an embedded tileset without `tilecount` for a link to a file, and asks for its `source`.
fn explain(error: &tiled::Error, map: &str) -> String {
    let tags = Regex::new(r"<tileset\s[^>]*>").unwrap();
    let is_old = |tag: &str| !tag.contains("source") && !tag.contains("tilecount");
    let cause = error.to_string();
    if cause.contains("tilecount") || tags.find_iter(map).any(|tag| is_old(tag.as_str())) {
        return "a tileset has no `tilecount`, which bevy_ecs_tiled needs; save the map and its tilesets in a current Tiled".into();
    }
    cause
}

fn chunk_bounds<'a>(layers: impl IntoIterator<Item = Layer<'a>>) -> Option<IRect> {
    let mut chunks = Vec::new();
    for layer in layers {
        if let Some(TileLayer::Infinite(layer)) = layer.as_tile_layer() {
            chunks.extend(layer.chunks().map(|(chunk, _)| IVec2::from(chunk)));
        }
    }
    chunks.into_iter().map(|chunk| IRect { min: chunk, max: chunk }).reduce(|a, b| a.union(b))
}
