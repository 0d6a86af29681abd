//! The `--screenshot` flag.

use std::path::{Path, PathBuf};

use bevy::{
    prelude::*,
    render::view::screenshot::{Screenshot, ScreenshotCaptured},
};

/// Enough for a slow machine to load and draw the art.
const WAIT_FRAMES: u32 = 15;

/// Enough for the agents to set off.
const WAIT_SECONDS: f32 = 2.0;

/// A system that lets the example settle, saves a picture and exits.
pub(super) fn save_and_exit(file: PathBuf) -> impl FnMut(Commands, Res<Time>) {
    let mut file = Some(file);
    let mut frames = 0;
    move |mut commands, time| {
        frames += 1;
        let settled = frames >= WAIT_FRAMES && time.elapsed_secs() >= WAIT_SECONDS;
        let Some(file) = file.take_if(|_| settled) else {
            return;
        };
        commands.spawn(Screenshot::primary_window()).observe(
            move |captured: On<ScreenshotCaptured>, mut exit: MessageWriter<AppExit>| {
                exit.write(match save(&captured.image, &file) {
                    Ok(()) => AppExit::Success,
                    Err(error) => {
                        eprintln!("error: cannot save {}: {error}", file.display());
                        AppExit::error()
                    }
                });
            },
        );
    }
}

/// Unlike Bevy's `save_to_disk`, this reports failure to the caller.
fn save(image: &Image, file: &Path) -> Result<(), Box<dyn std::error::Error>> {
    Ok(image.clone().try_into_dynamic()?.to_rgb8().save(file)?)
}
