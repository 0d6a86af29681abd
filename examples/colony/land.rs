//! The map, its rooms and its danger zone.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::common::{
    scenery::{Drawing, is_prop},
    tileset::TILE,
};

pub(crate) const DOOR: NavTerrain = NavTerrain::from_bits(1 << 0);
pub(crate) const ROCK: NavTerrain = NavTerrain::from_bits(1 << 1);

/// A larger map repeats this. `D` is a door, `R` rock, `G` rock with gold in it, and `!` is dangerous at first.
pub(crate) const PLOT: Drawing = Drawing(&[
    "YT.Y...........T.........~~....RRRRRRRRR",
    "T........................~~...RRRRRGRRRR",
    "...#############.........~~...RRGRRRRRGR",
    "...#+++++#+++++#.........~~....RRRRRRRRR",
    "...#+++++D+++++#.........~~....RRRRGRRRR",
    "...#+++++#+++++D=========nn===..RRRRRRGR",
    "...#+++++#+++++#.....====uu===...RRGRRRR",
    "...###D#########.....=...~~.......RRRRRR",
    "......=..............=...~~.........RRGR",
    "......=....!!!!......=...~~...........RR",
    "......=...!!!!!!.....=...~~~............",
    "......=====!!!!!======....~~....*.......",
    "......=....!!!!......=....~~............",
    "......=..............=....~~...#######..",
    "..####D####......####D###.~~...#+++++#..",
    "..#+++++++#......#++++++#.~~...#+++++#..",
    "..#+++++++D======D++++++#.nn===D+++++#..",
    "..#+++++++#......#++++++#.uu...#+++++#..",
    "..#########......########.~~...#######..",
    "..........................~~............",
    "Y.....*...................~~..........O.",
    "TY............o...........~~.......Y...T",
    "Y.T..Y..........T.........~~..T......YT.",
]);

/// A larger region than this, in cells, is the outdoors.
const LARGEST_ROOM: usize = 50;

#[derive(Resource)]
pub(crate) struct Land {
    pub(crate) size: UVec2,
    pub(crate) colonists: usize,
    pub(crate) items: usize,
}

/// The cells of each room.
#[derive(Resource, Deref)]
pub(crate) struct Rooms(Vec<Vec<NavCell>>);

pub(crate) fn symbol(cell: NavCell) -> char {
    let row = PLOT.0[PLOT.0.len() - 1 - cell.y as usize % PLOT.0.len()];
    row.as_bytes()[cell.x as usize % row.len()].into()
}

pub(crate) fn build(mut commands: Commands, land: Res<Land>) -> Result {
    let cost = |cell| match symbol(cell) {
        '#' | '~' | 'R' | 'G' => None,
        '=' | 'n' | 'u' => Some(0.8),
        symbol => (!is_prop(symbol)).then_some(1.0),
    };
    let mut grid = Grid::from_fn(CellLayout::Square, land.size, cost)?
        .with_placement(PLOT.position(IVec2::ZERO), Vec2::splat(TILE))?;
    let mut danger = CostLayer::default();
    let all = Vec::from_iter(grid.cells());
    grid.edit(|cells| {
        all.into_iter().try_for_each(|cell| match symbol(cell) {
            'D' => cells.set_terrain(cell, DOOR),
            'R' | 'G' => cells.set_terrain(cell, ROCK),
            '~' => cells.set_sight(cell, Some(NavSight::SeeThrough)),
            '!' => danger.ban(cell),
            _ => Ok(()),
        })
    })?;
    commands.insert_resource(NavGrid::from(grid));
    commands.spawn(danger);
    Ok(())
}

pub(crate) fn find_rooms(mut commands: Commands, grid: Res<NavGrid>) -> Result {
    let regions = grid.query().with_profile(&NavProfile::default().forbid(DOOR)).regions()?;
    let rooms = (0..regions.count()).filter(|&region| regions.size(region) <= LARGEST_ROOM);
    let rooms = rooms.map(|room| Vec::from_iter(regions.cells(room)));
    // Trees close off a few corners, which have no floor.
    commands.insert_resource(Rooms(rooms.filter(|cells| symbol(cells[0]) == '+').collect()));
    Ok(())
}
