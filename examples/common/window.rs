//! Opens an example's window.

use std::path::PathBuf;

use bevy::{
    asset::{AssetMetaCheck, UnapprovedPathMode},
    prelude::*,
    render::RenderPlugin,
};
use bevy_ecs_tilemap::TilemapPlugin;
use clap::Parser;

use super::{screenshot, sprites};

/// Absolute, so that a binary also finds it when started without Cargo. On the web it is beside the page.
const ASSETS: &str = if cfg!(target_family = "wasm") {
    "assets"
} else {
    concat!(env!("CARGO_MANIFEST_DIR"), "/../assets")
};

/// A bevy_navgrid example. Its controls are on screen.
#[derive(Parser)]
pub(crate) struct WindowFlags {
    /// Save a picture of the window as a PNG file, then exit
    #[arg(long, value_name = "FILE")]
    pub(crate) screenshot: Option<PathBuf>,
}

/// Whether there is a display to open a window on. Without one, `DefaultPlugins` panics.
pub(crate) fn has_display() -> bool {
    // The examples are built for X11, which Wayland desktops serve too.
    cfg!(any(windows, target_os = "macos", target_family = "wasm"))
        || std::env::var_os("DISPLAY").is_some_and(|name| !name.is_empty())
}

/// Runs an example that needs a window and has no flags of its own.
pub(crate) fn run(title: &str, example: impl Plugin) -> AppExit {
    let flags = WindowFlags::parse();
    if !has_display() {
        eprintln!("error: this example needs a display, and DISPLAY is not set");
        return AppExit::error();
    }
    app(title, flags).add_plugins(example).run()
}

/// An app with a window that draws tilemaps and the shared pixel art.
pub(crate) fn app(title: &str, flags: WindowFlags) -> App {
    let mut app = App::new();
    app.add_plugins((
        DefaultPlugins
            .set(ImagePlugin::default_nearest())
            .set(AssetPlugin {
                file_path: ASSETS.into(),
                meta_check: AssetMetaCheck::Never,
                // Some examples open a file that the user names, from any folder.
                unapproved_path_mode: UnapprovedPathMode::Allow,
                ..default()
            })
            .set(RenderPlugin {
                // A screenshot would miss whatever is still waiting for its shader.
                synchronous_pipeline_compilation: flags.screenshot.is_some(),
                ..default()
            })
            .set(WindowPlugin {
                primary_window: Some(Window {
                    title: format!("bevy_navgrid: {title}"),
                    ..default()
                }),
                ..default()
            }),
        TilemapPlugin,
        sprites::plugin,
    ));
    if let Some(file) = flags.screenshot {
        app.add_systems(Update, screenshot::save_and_exit(file));
    }
    app
}

/// A camera that shows each pixel of the art `zoom` pixels wide.
pub(crate) fn camera(zoom: f32) -> impl Bundle {
    (
        Camera2d,
        // Multisampling opens seams between tiles.
        Msaa::Off,
        Transform::from_scale(Vec2::splat(1.0 / zoom).extend(1.0)),
    )
}
