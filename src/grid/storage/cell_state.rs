//! All that the grid knows of one cell, and what obstacles lay over it.

use crate::grid::coordinates::direction::Directions;
use crate::grid::cost::CellCost;
use crate::grid::terrain::NavTerrain;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct CellState {
    pub(crate) inside: bool,
    pub(crate) open: bool,
    /// Kept while the cell is blocked.
    pub(crate) cost: CellCost,
    pub(crate) terrain: NavTerrain,
    /// It has tags, but is blocked by something else that has none, so they let nobody in.
    pub(crate) is_sealed: bool,
    /// The edges by which it cannot be left.
    pub(crate) closed: Directions,
}

impl CellState {
    pub(crate) const OUTSIDE: Self = Self {
        inside: false,
        open: false,
        cost: CellCost::ONE,
        terrain: NavTerrain::NONE,
        is_sealed: false,
        closed: Directions::NONE,
    };

    /// Takes on what differs from `before` to `after`, and keeps the game's direct edits to the rest.
    #[cfg(feature = "tilemap")]
    pub(crate) fn updated(self, before: Self, after: Self) -> Self {
        fn pick<T: PartialEq>(own: T, before: T, after: T) -> T {
            if before == after { own } else { after }
        }
        if !after.inside {
            return after;
        }
        Self {
            inside: true,
            open: pick(self.open, before.open, after.open),
            cost: pick(self.cost, before.cost, after.cost),
            terrain: pick(self.terrain, before.terrain, after.terrain),
            ..self
        }
    }

    /// Whether the default agent can do something here that it could not in `before`, or for less.
    pub(crate) fn is_better_than(self, before: Self) -> bool {
        let has_new_exit = before.closed.except(self.closed) != Directions::NONE;
        self.open && (!before.open || self.cost < before.cost || has_new_exit)
    }

    pub(crate) fn under(self, overlay: Overlay) -> Self {
        let (terrain, is_plain_wall) =
            (self.terrain | overlay.terrain, !self.open && self.terrain == NavTerrain::NONE);
        Self {
            inside: self.inside,
            open: self.open && !overlay.solid,
            cost: overlay.cost.unwrap_or(self.cost),
            terrain,
            is_sealed: terrain != NavTerrain::NONE && (is_plain_wall || overlay.is_plain_wall),
            closed: self.closed.or(overlay.closed),
        }
    }
}

/// What obstacles and fences do to a cell. The cell beneath is kept, and returns when they go.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Overlay {
    pub(crate) solid: bool,
    /// One of the solid obstacles has no tags.
    pub(crate) is_plain_wall: bool,
    pub(crate) cost: Option<CellCost>,
    pub(crate) terrain: NavTerrain,
    pub(crate) closed: Directions,
}
