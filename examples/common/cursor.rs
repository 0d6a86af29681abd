//! Where the mouse points.

use bevy::{ecs::system::SystemParam, prelude::*};

/// The mouse, seen through the only camera.
#[derive(SystemParam)]
pub(crate) struct Cursor<'w, 's> {
    window: Single<'w, 's, &'static Window>,
    camera: Single<'w, 's, (&'static Camera, &'static GlobalTransform)>,
    pub(crate) buttons: Res<'w, ButtonInput<MouseButton>>,
}

impl Cursor<'_, '_> {
    /// The position in the world, unless the cursor is outside the window.
    pub(crate) fn position(&self) -> Option<Vec2> {
        let (camera, transform) = *self.camera;
        let pixel = self.window.cursor_position()?;
        camera.viewport_to_world_2d(transform, pixel).ok()
    }

    /// The position in the world, if `button` went down in this frame.
    pub(crate) fn clicked(&self, button: MouseButton) -> Option<Vec2> {
        self.position().filter(|_| self.buttons.just_pressed(button))
    }
}
