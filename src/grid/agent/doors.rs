//! The cells before which a body must stop: doors, and rock that is still to dig.
//!
//! A search passes through them, by straight steps only. To a body that moves freely they are walls, apart from those that it
//! stands on or has been let into. So no shortcut and no push takes it through one.

use bevy::math::{DVec2, IVec2};

use super::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::direction::Directions;
use crate::grid::coordinates::lattice::Lattice;
use crate::grid::storage::page::{LocalIndex, PageKey, row_spans};
use crate::grid::terrain::NavTerrain;

/// The diagonal steps from a cell that would enter, leave or pass a door. `is_door` takes an offset from the cell.
pub(crate) fn diagonals_by_doors(lattice: Lattice, is_door: impl Fn(IVec2) -> bool) -> Directions {
    let diagonals = lattice.moves(Directions::ALL).except(lattice.faces());
    diagonals.only(|step| {
        let by = step.offset();
        [IVec2::ZERO, by, by.with_x(0), by.with_y(0)].into_iter().any(&is_door)
    })
}

impl StepRule<'_> {
    #[inline]
    fn door_tags(&self) -> NavTerrain {
        self.profile.map_or(NavTerrain::NONE, |profile| profile.door_tags())
    }

    #[inline]
    pub(crate) fn has_doors(&self) -> bool {
        self.door_tags() != NavTerrain::NONE
    }

    pub(crate) fn door_row(&self, key: PageKey, y: usize) -> u64 {
        self.grid.store.page_at(key).tagged_row(self.door_tags(), y)
    }

    pub(crate) fn is_door(&self, coord: LatticeCoord) -> bool {
        let local = LocalIndex::of(coord.xy);
        self.door_row(PageKey::of(coord), local.y()) >> local.x() & 1 != 0
    }

    /// The doors that the body covers on `to`, and not on `from`.
    pub(crate) fn doors_entered(
        &self,
        from: LatticeCoord,
        to: LatticeCoord,
    ) -> impl Iterator<Item = LatticeCoord> {
        let cells = self.footprint.offsets().map(move |offset| to.offset(offset));
        cells.filter(move |&cell| !self.covers(from, cell) && self.is_door(cell))
    }

    /// Whether a door keeps a body on `from` off `to`, until the game lets it in.
    #[inline]
    pub(crate) fn is_shut(&self, from: LatticeCoord, to: LatticeCoord) -> bool {
        self.has_doors()
            && self
                .doors_entered(from, to)
                .any(|door| self.let_into.is_none_or(|coord| !self.covers(coord, door)))
    }

    /// The steps from a cell that the body may take without stopping.
    pub(crate) fn free_moves(&self, coord: LatticeCoord) -> Directions {
        let moves = self.moves(coord);
        if self.has_doors() {
            moves.only(|step| !self.is_shut(coord, coord.step(step)))
        } else {
            moves
        }
    }

    #[inline]
    pub(super) fn diagonals_by_doors(&self, coord: LatticeCoord) -> Directions {
        if !self.has_doors() {
            return Directions::NONE;
        }
        let cells = self.footprint.offsets().map(|offset| coord.offset(offset));
        cells
            .map(|cell| diagonals_by_doors(self.grid.lattice(), |by| self.is_door(cell.offset(by))))
            .fold(Directions::NONE, Directions::or)
    }

    /// For each row of a page, the cells that a body at `position` must not touch: walls, and doors that are shut to it.
    pub(crate) fn obstacle_rows(
        &self,
        position: DVec2,
        floor: i32,
    ) -> impl Fn(PageKey, usize) -> u64 {
        let solid_row = self.solid_rows();
        let standing_on = self.has_doors().then(|| self.coord_at(position, floor));
        #[inline(always)]
        move |key, y| {
            solid_row(key, y) | standing_on.map_or(0, |coord| self.shut_row(coord, key, y))
        }
    }

    /// Whether the body, on a straight line, runs into one of the doors that it would cover on `coord`.
    pub(crate) fn meets_door_under(&self, coord: LatticeCoord, from: DVec2, to: DVec2) -> bool {
        let doors = |key, y| self.door_row(key, y) & self.covered_row(coord, key, y);
        self.sweep(coord.floor).first_contact(from, to, doors).is_some()
    }

    fn shut_row(&self, standing_on: LatticeCoord, key: PageKey, y: usize) -> u64 {
        let doors = self.door_row(key, y);
        let places = [standing_on].into_iter().chain(self.let_into).filter(|_| doors != 0);
        places.fold(doors, |shut, coord| shut & !self.covered_row(coord, key, y))
    }

    /// The cells of one row of a page that the body covers on `coord`.
    fn covered_row(&self, coord: LatticeCoord, key: PageKey, y: usize) -> u64 {
        let up = key.0.xy.y + y as i32 - coord.xy.y;
        let Some(row) = self.footprint.rows().find(|row| row.y == up) else { return 0 };
        row_spans(coord.offset(IVec2::new(row.first_x, up)), row.last_x - row.first_x + 1)
            .find(|span| span.key == key)
            .map_or(0, |span| span.mask)
    }

    /// Whether the body covers a cell when it stands on `coord`.
    pub(crate) fn covers(&self, coord: LatticeCoord, cell: LatticeCoord) -> bool {
        coord.floor == cell.floor && self.footprint.covers(cell.xy - coord.xy)
    }
}
