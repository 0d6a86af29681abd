//! Lets the Tiled and LDtk loaders run with no window and no renderer.

use bevy::asset::UnapprovedPathMode;
use bevy::image::{CompressedImageFormats, ImageLoader};
use bevy::prelude::*;
use bevy_ecs_tilemap::TilemapPlugin;

/// Add this after `MinimalPlugins` and before the loader. It loads files from any folder.
pub(crate) fn plugin(app: &mut App) {
    let assets = AssetPlugin { unapproved_path_mode: UnapprovedPathMode::Allow, ..default() };
    app.add_plugins((assets, ImagePlugin::default(), UndrawnTilemaps))
        // The renderer would add these, and a map waits for its pictures.
        .register_asset_loader(ImageLoader::new(CompressedImageFormats::NONE))
        .init_asset::<TextureAtlasLayout>()
        .init_resource::<ClearColor>();
}

/// Takes the name of `TilemapPlugin`, which the loaders would add and which needs a renderer.
struct UndrawnTilemaps;

impl Plugin for UndrawnTilemaps {
    fn build(&self, _: &mut App) {}

    fn name(&self) -> &str {
        std::any::type_name::<TilemapPlugin>()
    }
}
