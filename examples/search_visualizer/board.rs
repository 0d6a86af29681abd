//! Draws each search as a picture.

use bevy::asset::RenderAssetUsages;
use bevy::color::palettes::tailwind::*;
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use bevy_navgrid::prelude::*;

use crate::race::{ALGORITHMS, HEURISTICS, Race, Runner, SIZE};

/// A cell's side in pixels, with the line between it and the next.
const CELL: i32 = 13;

const GROUND: Srgba = STONE_100;
const WALL: Srgba = SLATE_700;
const MUD: Srgba = YELLOW_800;
const OPEN: Srgba = GREEN_400;
const CLOSED: Srgba = SKY_300;
const PATH: Srgba = ORANGE_500;
const ENDS: [Srgba; 2] = [VIOLET_600, RED_600];

/// Marks the picture and the caption of the search with this number.
#[derive(Component)]
pub(crate) struct Board(usize);

#[derive(Component)]
pub(crate) struct Status;

fn centre(board: usize) -> Vec2 {
    Vec2::new((board % 3) as f32 * 415.0 - 415.0, 212.0 - (board / 3) as f32 * 322.0)
}

/// The cell under a position, on whichever board that is.
pub(crate) fn cell_at(position: Vec2) -> Option<NavCell> {
    let cells = (0..ALGORITHMS.len()).map(|board| {
        ((position - centre(board)) / CELL as f32 + SIZE.as_vec2() / 2.0).floor().as_ivec2()
    });
    cells.into_iter().find(|&cell| cell == cell.clamp(IVec2::ZERO, SIZE - 1)).map(NavCell::from)
}

pub(crate) fn spawn_boards(mut commands: Commands, mut images: ResMut<Assets<Image>>) {
    commands.spawn(Camera2d);
    let font = TextFont::from_font_size(15.0);
    let at = |position: Vec2| Transform::from_translation(position.extend(0.0));
    for board in 0..ALGORITHMS.len() {
        let pixels = (SIZE * CELL).as_uvec2();
        let image = Image::new_fill(
            Extent3d { width: pixels.x, height: pixels.y, ..default() },
            TextureDimension::D2,
            &SLATE_400.to_u8_array(),
            TextureFormat::Rgba8UnormSrgb,
            RenderAssetUsages::all(),
        );
        let sprite = Sprite::from_image(images.add(image));
        commands.spawn((Board(board), sprite, at(centre(board))));
        let below = centre(board) - Vec2::Y * 154.0;
        let layout = TextLayout::justify(Justify::Center);
        commands.spawn((Board(board), Text2d::default(), layout, font.clone(), at(below)));
    }
    let key = centre(ALGORITHMS.len());
    commands.spawn((Status, Text2d::default(), font.clone(), at(key + Vec2::Y * 100.0)));
    let names = ["start", "goal", "OPEN", "CLOSED", "path", "mud (cost 5)", "wall"];
    let colors = [ENDS[0], ENDS[1], OPEN, CLOSED, PATH, MUD, WALL];
    for (row, (name, color)) in names.into_iter().zip(colors).enumerate() {
        let place = key + Vec2::new(-70.0, 50.0 - row as f32 * 26.0);
        let side = if color == MUD { 10.0 } else { 18.0 };
        let swatch =
            (Sprite::from_color(color, Vec2::splat(side)), Transform::from_xyz(0.0, 0.0, 1.0));
        commands.spawn((
            Sprite::from_color(GROUND, Vec2::splat(18.0)),
            at(place),
            children![swatch],
        ));
        let label = (Text2d::new(name), font.clone(), bevy::sprite::Anchor::CENTER_LEFT);
        commands.spawn((label, at(place + Vec2::X * 20.0)));
    }
}

pub(crate) fn draw(
    race: Res<Race>,
    pictures: Query<(&Board, &Sprite)>,
    mut captions: Query<(&Board, &mut Text2d)>,
    mut status: Single<&mut Text2d, (With<Status>, Without<Board>)>,
    mut images: ResMut<Assets<Image>>,
) {
    for (board, sprite) in &pictures {
        if let Some(mut image) = images.get_mut(&sprite.image) {
            paint(&mut image, &race, &race.runners[board.0]);
        }
    }
    for (board, mut caption) in &mut captions {
        let runner = &race.runners[board.0];
        let outcome = match &runner.answer {
            None => "searching".into(),
            Some(Ok(found)) => format!("cost {:.2}", found.cost),
            Some(Err(_)) => "no path".into(),
        };
        let (name, expanded) = (ALGORITHMS[board.0].0, runner.search.expanded());
        caption.0 = format!("{name}\n{expanded} expansions, {outcome}");
    }
    let paused = if race.is_paused { " (paused)" } else { "" };
    status.0 = format!("Heuristic: {:?}{paused}", HEURISTICS[race.heuristic]);
}

fn paint(image: &mut Image, race: &Race, runner: &Runner) {
    let Some(bytes) = &mut image.data else { return };
    let (pixels, _) = bytes.as_chunks_mut();
    let mut fill = |cell: NavCell, color: Srgba, inset: i32| {
        let corner = IVec2::new(cell.x, SIZE.y - 1 - cell.y) * CELL + inset;
        let side = CELL - 1 - 2 * inset;
        for y in corner.y..corner.y + side {
            let first = (y * SIZE.x * CELL + corner.x) as usize;
            pixels[first..][..side as usize].fill(color.to_u8_array());
        }
    };
    for cell in race.grid.cells() {
        fill(cell, if race.grid.is_open(cell) { GROUND } else { WALL }, 0);
    }
    runner.search.closed().for_each(|visit| fill(*visit.node, CLOSED, 0));
    runner.search.open().for_each(|visit| fill(*visit.node, OPEN, 0));
    for &cell in runner.answer.iter().flatten().flat_map(|found| &found.path) {
        fill(cell, PATH, 0);
    }
    race.ends.into_iter().zip(ENDS).for_each(|(cell, color)| fill(cell, color, 0));
    // Mud is a dot, so that the state of its cell shows round it.
    for cell in race.grid.cells().filter(|&cell| race.grid.cost(cell) > Some(1.0)) {
        fill(cell, MUD, 3);
    }
}
