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

/// Where the mouse last pointed in the world. It starts wherever the example likes, so that there is
/// something to see before the mouse moves.
#[derive(Resource)]
pub(crate) struct Hover(pub(crate) Vec2);

pub(crate) fn follow_mouse(
    cursor: Cursor,
    mut hover: ResMut<Hover>,
    mut last: Local<Option<Vec2>>,
) {
    let Some(pixel) = cursor.window.cursor_position() else { return };
    let has_moved = last.replace(pixel).is_some_and(|last| last != pixel);
    let is_used = has_moved || cursor.buttons.get_just_pressed().next().is_some();
    if let Some(position) = cursor.position().filter(|_| is_used) {
        hover.0 = position;
    }
}
