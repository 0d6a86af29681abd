//! Text on screen.

use bevy::prelude::*;

/// Text on a dark card, in the corner of the window that `corner` points to (y is up).
pub(crate) fn panel(text: impl Into<String>, corner: IVec2) -> impl Bundle {
    let margin = |near: bool| if near { px(10) } else { Val::Auto };
    (
        Text::new(text),
        TextFont::from_font_size(14.0),
        TextColor(Color::srgb_u8(255, 243, 220)),
        BackgroundColor(Color::srgba_u8(32, 26, 42, 240)),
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
