//! Makes a route of cells that a game has chosen.

use super::path_search::check_start;
use super::query::NavQuery;
use crate::grid::coordinates::cell::NavCell;
use crate::request::error::PathError;
use crate::route::Route;

/// The most cells, so that an endless list ends.
const MAX_CELLS: usize = 1 << 20;

impl NavQuery<'_> {
    /// The route through exactly these cells, if this agent can take each step: on foot or by a portal, whichever is cheaper.
    ///
    /// ```
    /// # use bevy_navgrid::prelude::*;
    /// let grid = Grid::from_drawing(CellLayout::Square, ".3#")?;
    /// assert_eq!(grid.query().route_through([(0, 0), (1, 0)])?.cost(), 3.0);
    /// assert!(grid.query().route_through([(1, 0), (2, 0)]).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The first cell is blocked or outside the map, a step is illegal, or there are no cells or over 2²⁰.
    pub fn route_through(
        &self,
        cells: impl IntoIterator<Item = impl Into<NavCell>>,
    ) -> Result<Route, PathError> {
        let invalid = PathError::Invalid { cause: "a route must have from 1 to 1048576 cells" };
        let rule = self.rule()?;
        let layout = self.grid.layout;
        let mut cells = cells.into_iter().map(Into::into).fuse();
        let start = layout.coord(cells.next().ok_or(invalid.clone())?);
        check_start(&rule, start)?;
        let mut route = Route::starting_at(layout, start);
        for cell in cells.by_ref().take(MAX_CELLS - 1) {
            let coord = layout.coord(cell);
            let step = |is_portal| {
                Some((rule.cost_between(route.last().coord, coord, is_portal)?, is_portal))
            };
            let (cost, is_portal) = [false, true]
                .into_iter()
                .filter_map(step)
                .min()
                .ok_or(PathError::RouteBlocked { cell })?;
            route.push(coord, cost, is_portal);
        }
        if cells.next().is_some() { Err(invalid) } else { Ok(route) }
    }
}
