//! An endless marsh, made of Bevy's own `TilemapChunk`s, which come and go round the player.

mod common;

use bevy::image::{ImageArrayLayout, ImageLoaderSettings};
use bevy::prelude::*;
use bevy::sprite_render::{TileData, TilemapChunk, TilemapChunkTileData};
use bevy_navgrid::prelude::*;

use common::{
    panels::{help, panel},
    player::{self, Player},
    sprites::{Sprites, Upright},
    tileset::{Ground, TILE, ground_frame},
    window,
};

/// The side of a chunk in tiles, and how many are loaded on each side of the player's. Both are
/// small, so that chunks can be seen to come and go.
const SIDE: i32 = 6;
const LOADED: IVec2 = IVec2::new(3, 2);

#[derive(Resource)]
struct Tileset(Handle<Image>);

/// Which chunk of the world this is.
#[derive(Component)]
struct Chunk(IVec2);

#[derive(Component)]
struct StatusText;

fn main() -> AppExit {
    window::run("streaming", |app: &mut App| {
        app.add_plugins((NavGridPlugin::default(), player::plugin))
            .insert_resource(ClearColor(Color::srgb_u8(32, 26, 42)))
            .add_systems(Startup, set_up)
            .add_systems(Update, stream_chunks.before(NavSystems::Map))
            .add_systems(Update, (follow_player, count_cells).after(NavSystems::Move));
    })
}

fn set_up(mut commands: Commands, sprites: Res<Sprites>, assets: Res<AssetServer>) {
    let as_layers = |settings: &mut ImageLoaderSettings| {
        settings.array_layout = Some(ImageArrayLayout::GridCount { columns: 16, rows: 16 });
    };
    commands.insert_resource(Tileset(
        assets.load_builder().with_settings(as_layers).load("ground.png"),
    ));
    commands.spawn(window::camera(1.5));
    commands
        .spawn(help("Left click: walk there, as far as you like\nWater blocks, and mud costs 3."));
    commands.spawn((StatusText, panel("", IVec2::new(-1, 1))));
    commands
        .spawn((
            Player,
            sprites.player(),
            Transform::from_xyz(0.0, 0.0, 10.0),
            Steering::new(90.0),
            PathRequest::to(Vec2::new(18.0, 6.0) * TILE).allow_partial(),
        ))
        // Depth by y would leave the camera's range on a long walk.
        .remove::<Upright>();
}

/// The plugin needs no word of this: the grid has whichever chunks exist.
fn stream_chunks(
    mut commands: Commands,
    player: Single<&Transform, With<Player>>,
    chunks: Query<(Entity, &Chunk)>,
    tileset: Res<Tileset>,
) {
    let here = (player.translation.xy() / (SIDE as f32 * TILE)).floor().as_ivec2();
    for (entity, chunk) in &chunks {
        if (chunk.0 - here).abs().cmpgt(LOADED).any() {
            commands.entity(entity).despawn();
        }
    }
    let near =
        (-LOADED.y..=LOADED.y).flat_map(|y| (-LOADED.x..=LOADED.x).map(move |x| ivec2(x, y)));
    for index in near.map(|offset| here + offset) {
        if chunks.iter().all(|(_, chunk)| chunk.0 != index) {
            commands.spawn(chunk(index, &tileset));
        }
    }
}

fn chunk(index: IVec2, tileset: &Tileset) -> impl Bundle {
    let (mut tiles, mut rules) = (Vec::new(), TileRules::default());
    for at in (0..SIDE * SIDE).map(|tile| index * SIDE + ivec2(tile % SIDE, tile / SIDE)) {
        let frame = ground_frame(at, ground);
        tiles.push(Some(TileData::from_tileset_index(frame as u16)));
        rules = match ground(at) {
            Ground::Water => rules.with_solid([frame]),
            Ground::Mud => rules.with_cost([frame], 3.0),
            _ => rules,
        };
    }
    let middle = ((index * SIDE).as_vec2() + (SIDE - 1) as f32 / 2.0) * TILE;
    let shape = TilemapChunk {
        chunk_size: UVec2::splat(SIDE as u32),
        tile_display_size: UVec2::splat(TILE as u32),
        tileset: tileset.0.clone(),
        ..default()
    };
    let place = Transform::from_translation(middle.extend(0.0));
    (Chunk(index), shape, TilemapChunkTileData(tiles), rules, place)
}

/// Waves that never quite repeat make ponds in the hollows, and mud on the humps.
fn ground(at: IVec2) -> Ground {
    let waves = [vec2(0.43, 0.17), vec2(-0.21, 0.53), vec2(0.13, -0.29), vec2(0.61, 0.47)];
    match waves.map(|wave| ops::sin(wave.dot(at.as_vec2()))).iter().sum() {
        ..-1.0_f32 => Ground::Water,
        1.6.. => Ground::Mud,
        _ => Ground::Grass,
    }
}

fn follow_player(
    player: Single<&Transform, With<Player>>,
    mut camera: Single<&mut Transform, (With<Camera>, Without<Player>)>,
) {
    camera.translation = player.translation.with_z(0.0);
}

fn count_cells(
    grid: Res<NavGrid>,
    player: Single<&Transform, With<Player>>,
    mut status: Single<&mut Text, With<StatusText>>,
) {
    let (tile, cells) = ((player.translation.xy() / TILE).round().as_ivec2(), grid.cells().count());
    status.set_if_neq(Text(format!("At {tile}, with {cells} cells loaded")));
}
