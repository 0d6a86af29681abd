//! The walls of each scene, and who goes where. Places are in cells from the middle of the window.

use std::f32::consts::TAU;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::common::{
    scenery::{Drawing, Scenery},
    tileset::{TILE, wall_frame},
};
use crate::{Choice, InScene};

/// From the middle cell to the corner of the outer wall.
const REACH: IVec2 = IVec2::new(19, 9);

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub(crate) enum Layout {
    Door,
    Corridor,
    Crossing,
    Circle,
    Send,
}

pub(crate) struct Trip {
    pub(crate) team: usize,
    pub(crate) start: IVec2,
    pub(crate) goal: IVec2,
}

/// The cells of a box, corners included.
fn cells(low: IVec2, high: IVec2) -> impl Iterator<Item = IVec2> {
    (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| IVec2::new(x, y)))
}

impl Layout {
    fn is_wall(self, at: IVec2) -> bool {
        let is_inner_wall = match self {
            Self::Door => at.x == 0 && !(0..=1).contains(&at.y),
            Self::Corridor => at.x.abs() <= 12 && at.y != 0 && at != ivec2(3, 1),
            Self::Crossing => at.x.abs() >= 4 && at.y.abs() >= 4,
            Self::Circle => false,
            Self::Send => (at.x == -3 && at.y > -3) || (at.x == 5 && (-5..4).contains(&at.y)),
        };
        is_inner_wall || at.abs().cmpge(REACH).any()
    }

    pub(crate) fn trips(self) -> Vec<Trip> {
        // Two teams, each of which ends where the other began.
        let swap = |team: usize, low: IVec2, high: IVec2| {
            cells(low, high).flat_map(move |start| {
                let goal = start - low - high;
                [Trip { team, start, goal }, Trip { team: team + 1, start: goal, goal: start }]
            })
        };
        match self {
            Self::Door => swap(0, ivec2(-10, -4), ivec2(-6, 4)).collect(),
            Self::Corridor => swap(0, ivec2(-11, 0), ivec2(-11, 0)).collect(),
            Self::Crossing => swap(0, ivec2(-10, -2), ivec2(-7, 2))
                .chain(swap(2, ivec2(-2, -8), ivec2(2, -6)))
                .collect(),
            Self::Circle => (0..32)
                .map(|index| {
                    let start = (Vec2::from_angle(index as f32 * TAU / 32.0) * 8.0).round();
                    Trip { team: index / 8, start: start.as_ivec2(), goal: -start.as_ivec2() }
                })
                .collect(),
            Self::Send => cells(ivec2(-16, -2), ivec2(-9, 3))
                .map(|start| Trip { team: 0, start, goal: ivec2(12, 0) })
                .collect(),
        }
    }
}

pub(crate) fn spawn_lawn(mut scenery: Scenery) {
    const LAWN: Drawing = Drawing(&["........................................."; 23]);
    scenery.ground(LAWN, 0.0, |_, _| {}).insert(NavIgnore);
}

pub(crate) fn build(
    mut commands: Commands,
    choice: Res<Choice>,
    assets: Res<AssetServer>,
) -> Result {
    let is_wall = |at: IVec2| at.abs().cmple(REACH).all() && choice.scene.is_wall(at);
    let cost = |cell: NavCell| (!is_wall(cell.xy() - REACH)).then_some(1.0);
    let grid = Grid::from_fn(CellLayout::Square, (2 * REACH + 1).as_uvec2(), cost)?
        .with_placement(-REACH.as_vec2() * TILE, Vec2::splat(TILE))?;
    commands.insert_resource(NavGrid::from(grid));

    for at in cells(-REACH, REACH).filter(|&at| is_wall(at)) {
        let frame = wall_frame(at, is_wall).0;
        let corner = uvec2(frame % 4, frame / 4).as_vec2() * TILE;
        let rect = Some(Rect::from_corners(corner, corner + TILE));
        commands.spawn((
            InScene,
            Sprite { rect, ..Sprite::from_image(assets.load("walls.png")) },
            Transform::from_translation((at.as_vec2() * TILE).extend(1.0)),
        ));
    }
    Ok(())
}
