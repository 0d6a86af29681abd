//! Text on screen.

use bevy::prelude::*;

const INK: Color = Color::srgb_u8(255, 243, 220);
const CARD: Color = Color::srgba_u8(32, 26, 42, 240);

/// Text on a dark card, in the corner of the window that `corner` points to (y is up).
pub(crate) fn panel(text: impl Into<String>, corner: IVec2) -> impl Bundle {
    let margin = |near: bool| if near { px(10) } else { Val::Auto };
    (
        Text::new(text),
        TextFont::from_font_size(14.0),
        TextColor(INK),
        BackgroundColor(CARD),
        Node {
            position_type: PositionType::Absolute,
            left: margin(corner.x < 0),
            right: margin(corner.x > 0),
            top: margin(corner.y > 0),
            bottom: margin(corner.y < 0),
            padding: UiRect::axes(px(12), px(8)),
            border_radius: BorderRadius::all(px(6)),
            ..default()
        },
    )
}

/// An example's controls, at the bottom left.
pub(crate) fn help(text: impl Into<String>) -> impl Bundle {
    panel(text, IVec2::new(-1, -1))
}

/// A short note in the world, in front of everything, for a camera with this zoom.
pub(crate) fn label(zoom: f32) -> impl Bundle {
    (
        Text2d::default(),
        TextFont::from_font_size(16.0),
        TextColor(INK),
        TextBackgroundColor(CARD),
        Transform::from_xyz(0.0, 0.0, 990.0).with_scale(Vec3::splat(1.0 / zoom)),
    )
}

/// Moves a [`label`] as near to `position` as keeps it inside a window of the default size, for a camera
/// on the origin.
pub(crate) fn place_label(label: &mut Transform, position: Vec2) {
    let reach = Vec2::new(520.0, 345.0) * label.scale.xy();
    label.translation = position.clamp(-reach, reach).extend(label.translation.z);
}
