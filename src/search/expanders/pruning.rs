//! Successor pruning for JPS and A*: which steps are worth taking from a cell, given the step that
//! led there.
//!
//! A step is left out if the cell before has a way to the same place that is cheaper, or as cheap and
//! takes its diagonal first: the canonical ordering of Sturtevant and Rabin (2016).

use std::sync::LazyLock;

use bevy::math::IVec2;

use crate::grid::Grid;
use crate::grid::coordinates::direction::{Direction, Directions};
use crate::grid::coordinates::lattice::{Diagonals, Lattice};

/// The steps to take, indexed by whether the ground is uneven, the last step, and the cell's moves.
pub(super) struct Pruning([[[Directions; 256]; 8]; 2]);

static TABLES: LazyLock<[Pruning; 3]> = LazyLock::new(|| {
    [Lattice::Square(Diagonals::NoCornerCutting), Lattice::Square(Diagonals::Always), Lattice::Hex]
        .map(Pruning::new)
});

/// The same for a grid with fences. One beside an uneven cell may close the other path that pruning counts
/// on, so nothing is pruned there.
static TABLES_WITH_FENCES: LazyLock<[Pruning; 3]> = LazyLock::new(|| {
    let every_move = [std::array::from_fn(|moves| Directions(moves as u8)); 8];
    TABLES.each_ref().map(|table| Pruning([table.0[0], every_move]))
});

impl Pruning {
    pub(super) fn of(grid: &Grid) -> &'static Self {
        let tables = if grid.has_fences() { &*TABLES_WITH_FENCES } else { &*TABLES };
        &tables[match grid.lattice() {
            Lattice::Square(Diagonals::NoCornerCutting) => 0,
            Lattice::Square(_) => 1,
            Lattice::Hex => 2,
        }]
    }

    fn new(lattice: Lattice) -> Self {
        Self([false, true].map(|is_uneven| {
            std::array::from_fn(|arrival| {
                std::array::from_fn(|moves| {
                    let arrival = Direction::from_index(arrival);
                    let moves = Directions(moves as u8);
                    if !is_uneven && lattice == Lattice::Square(Diagonals::NoCornerCutting) {
                        moves.and(canonical(arrival, moves))
                    } else {
                        moves.only(|step| !doubles_back(lattice, arrival.offset() + step.offset()))
                    }
                })
            })
        }))
    }

    /// The `moves` that are worth taking after `arrival`. `is_uneven` says whether any of them
    /// enters a cell of another cost, or a fence is near.
    #[inline(always)]
    pub(super) fn onward(
        &self,
        arrival: Direction,
        moves: Directions,
        is_uneven: bool,
    ) -> Directions {
        self.0[usize::from(is_uneven)][arrival.index()][usize::from(moves.0)]
    }
}

/// Whether two steps end on or next to the cell that they left, which one step does for less.
fn doubles_back(lattice: Lattice, both: IVec2) -> bool {
    both == IVec2::ZERO || Direction::of(both).is_some_and(|step| lattice.faces().has(step))
}

/// The natural and forced neighbours of JPS: straight on, either part of a diagonal, and round any
/// corner that a straight step has just passed.
fn canonical(arrival: Direction, moves: Directions) -> Directions {
    Directions::ALL.only(|step| {
        let forwards = step.offset().dot(arrival.offset());
        let behind = Direction::of(step.offset() - arrival.offset() * (forwards + 1));
        if arrival.is_diagonal() {
            forwards > 0
        } else {
            step == arrival || (forwards >= 0 && behind.is_some_and(|behind| !moves.has(behind)))
        }
    })
}
