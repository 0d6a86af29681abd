//! An agent finds its way round a wall.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_navgrid::prelude::*;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, TilemapPlugin, NavGridPlugin::default()))
        .add_systems(Startup, setup)
        .run();
}

fn setup(mut commands: Commands, mut images: ResMut<Assets<Image>>) {
    commands.spawn(Camera2d);

    let size = TilemapSize::new(15, 9);
    let map = commands.spawn_empty().id();
    let mut storage = TileStorage::empty(size);
    for position in (0..size.x * size.y).map(|i| TilePos::new(i % size.x, i / size.x)) {
        let mut tile =
            commands.spawn(TileBundle { position, tilemap_id: TilemapId(map), ..default() });
        if position.x == 7 && position.y < 7 {
            tile.insert((TileCollider, TileColor(Color::BLACK)));
        }
        storage.set(&position, tile.id());
    }
    commands.entity(map).insert(TilemapBundle {
        size,
        storage,
        texture: TilemapTexture::Single(images.add(Image::default())), // One white pixel
        tile_size: TilemapTileSize::new(1.0, 1.0),
        grid_size: TilemapGridSize::new(1.0, 1.0),
        anchor: TilemapAnchor::Center,
        transform: Transform::from_scale(Vec3::splat(64.0)),
        ..default()
    });

    commands
        .spawn((
            Sprite::from_color(Color::srgb(0.9, 0.2, 0.2), Vec2::splat(28.0)),
            Transform::from_xyz(-384.0, -192.0, 1.0),
            Steering::new(200.0),
            PathRequest::to(Vec2::new(384.0, -192.0)),
        ))
        .observe(|_: On<Arrived>| info!("arrived"));
}
