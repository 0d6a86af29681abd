//! Small maps drawn in one line of text.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

/// Rows separated by `/`. `#` is solid, a digit is a cost, and a letter names a cell.
///
/// The first row is y = 0 and cells are one unit wide, so (x, y) is both a place in the text and
/// the position of that cell's centre.
#[derive(Clone, Copy)]
pub(crate) struct Sketch<'a>(pub(crate) &'a str);

impl Sketch<'_> {
    pub(crate) fn symbols(self) -> impl Iterator<Item = (IVec2, char)> {
        let rows = self.0.split('/').zip(0..);
        rows.flat_map(|(row, y)| {
            row.chars().zip(0..).map(move |(symbol, x)| (IVec2::new(x, y), symbol))
        })
    }

    pub(crate) fn find(self, letter: char) -> IVec2 {
        self.symbols().find(|&(_, symbol)| symbol == letter).expect("the letter is in the sketch").0
    }

    pub(crate) fn grid(self, diagonals: Diagonals) -> Grid {
        let rows: Vec<&str> = self.0.split('/').rev().collect();
        Grid::from_drawing(CellLayout::Square, &rows.join("\n")).unwrap().with_diagonals(diagonals)
    }

    pub(crate) fn four_way(self) -> Grid {
        self.grid(Diagonals::Never)
    }

    pub(crate) fn eight_way(self) -> Grid {
        self.grid(Diagonals::NoCornerCutting)
    }
}
