//! All that the grid knows of one cell, and what obstacles lay over it.

use crate::grid::cell_properties::CellProperties;
use crate::grid::cell_properties::NavSight;
use crate::grid::coordinates::direction::Directions;
use crate::grid::cost::CellCost;
use crate::grid::terrain::NavTerrain;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct CellState {
    /// The cell is part of a map.
    pub(crate) inside: bool,
    /// A solid cell keeps its cost. A cell outside the map is solid.
    pub(crate) properties: CellProperties<CellCost>,
    /// The cell has tags, but something without tags blocks it too, so the tags let nobody in.
    pub(crate) is_sealed: bool,
    /// The edges by which the cell cannot be left.
    pub(crate) closed: Directions,
}

impl CellState {
    pub(crate) const OUTSIDE: Self = Self {
        inside: false,
        properties: CellProperties::WALL.of_cell(),
        is_sealed: false,
        closed: Directions::NONE,
    };

    /// A cell of the map without fences. It costs 1 unless `properties` has a cost.
    pub(crate) fn new(properties: CellProperties) -> Self {
        Self { inside: true, properties: properties.of_cell(), ..Self::OUTSIDE }
    }

    #[inline]
    pub(crate) fn is_open(self) -> bool {
        !self.properties.solid
    }

    /// Takes on what differs from `before` to `after`, and keeps the game's direct edits to the rest.
    #[cfg(feature = "tilemap")]
    pub(crate) fn updated(self, before: Self, after: Self) -> Self {
        fn pick<T: PartialEq>(own: T, before: T, after: T) -> T {
            if before == after { own } else { after }
        }
        if !after.inside {
            return after;
        }
        let own = self.properties;
        let before = before.properties;
        let after = after.properties;
        let properties = CellProperties {
            solid: pick(own.solid, before.solid, after.solid),
            cost: pick(own.cost, before.cost, after.cost),
            terrain: pick(own.terrain, before.terrain, after.terrain),
            sight: pick(own.sight, before.sight, after.sight),
            is_bridge: false,
        };
        Self { inside: true, properties, ..self }
    }

    /// Whether the default agent can do something here that it could not in `before`, or for less.
    pub(crate) fn is_better_than(self, before: Self) -> bool {
        let is_cheaper = self.properties.cost < before.properties.cost;
        let has_new_exit = before.closed.except(self.closed) != Directions::NONE;
        if self.is_open() {
            !before.is_open() || is_cheaper || has_new_exit
        } else {
            // Where corners may be cut, the closed edge of a wall forbids the diagonal that passes it.
            has_new_exit
        }
    }
}

/// What obstacles and fences do to a cell.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Overlay {
    pub(crate) properties: CellProperties,
    /// One of the solid obstacles has no tags.
    pub(crate) has_untagged_wall: bool,
    pub(crate) closed: Directions,
}

/// A cell and its overlay, kept apart so that the cell returns when the obstacles go.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct OverlaidCell {
    pub(crate) base: CellState,
    pub(crate) overlay: Overlay,
}

impl OverlaidCell {
    /// The cell as searches see it.
    pub(crate) fn merged(self) -> CellState {
        let above = self.overlay.properties;
        let below =
            if above.is_bridge { CellProperties::NONE.of_cell() } else { self.base.properties };
        let solid = below.solid || above.solid;
        let sight = if above.solid || above.sight.is_some() {
            NavSight::exception(below.is_opaque() || above.is_opaque(), solid)
        } else {
            below.sight
        };
        let properties = CellProperties {
            solid,
            sight,
            is_bridge: false,
            cost: above.cost.unwrap_or(below.cost),
            terrain: below.terrain | above.terrain,
        };
        let has_untagged_wall = below.is_untagged_wall() || self.overlay.has_untagged_wall;
        CellState {
            inside: self.base.inside,
            properties,
            is_sealed: properties.terrain != NavTerrain::NONE && has_untagged_wall,
            closed: self.base.closed.or(self.overlay.closed),
        }
    }
}
