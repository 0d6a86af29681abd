//! Tells why a goal is unreachable, by asking again for agents with fewer and fewer limits.

use bevy::prelude::*;

use super::query::NavQuery;
use crate::grid::agent::body::NavBody;
use crate::grid::agent::profile::NavProfile;
use crate::grid::coordinates::cell::NavCell;
use crate::grid::terrain::NavTerrain;
use crate::request::error::PathError;
use crate::request::path_request::PathRequest;
use crate::request::place::NavPlace;
use crate::route::Route;

/// High, so that the route of an agent that may enter all tagged cells crosses as few as it can.
const TAGGED_COST: f32 = 100.0;

/// What keeps an agent from a goal, and where. There may be more than this one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Obstruction {
    /// The body is too wide. A small one gets there, by way of this cell.
    #[error("the body is too wide to get to {0}")]
    Size(NavCell),
    /// The profile forbids this cell, heeds a layer that bans it, or does not allow its tags. Another profile gets there.
    #[error("the profile does not let the agent into {0}")]
    Profile(NavCell),
    /// Nobody gets there on foot. This cell is a wall or lies just past a fence, where the agent comes closest. If nothing but
    /// the edge of the map or a change of floor is between, it is the goal's.
    #[error("walls keep the agent from {0}")]
    Walls(NavCell),
}

impl NavQuery<'_> {
    /// Why there is no route from one place to another, or `None` if there is one. It takes up to six searches, and may derive
    /// the grids of three more profiles.
    ///
    /// ```
    /// # use bevy_navgrid::{Obstruction, prelude::*};
    /// let grid = Grid::from_drawing(CellLayout::Square, "..#..")?;
    /// assert_eq!(grid.query().why_unreachable((0, 0), (4, 0))?, Some(Obstruction::Walls(NavCell::new(2, 0))));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The start is blocked, a place is outside the map or an entity, or a value is out of range.
    pub fn why_unreachable(
        &self,
        from: impl Into<NavPlace>,
        to: impl Into<NavPlace>,
    ) -> Result<Option<Obstruction>, PathError> {
        let from = from.into();
        let to = to.into();
        let request = PathRequest::to(to);
        match self.find_path(from, &request) {
            Ok(_) => return Ok(None),
            Err(PathError::Unreachable | PathError::GoalBlocked { .. }) => {}
            Err(error) => return Err(error),
        }
        let start = self.grid.layout.cell(self.coord(&self.rule()?, from)?);
        let small = self.with_body(NavBody::new(0.0));
        if let Ok(route) = small.find_path(start, &request) {
            return Ok(Some(Obstruction::Size(self.first_out_of_reach(start, &route))));
        }
        let all_tags = NavTerrain::from_bits(u16::MAX);
        let unlimited = self.profile.map_or_else(default, NavProfile::without_limits);
        let with_all_keys = unlimited.clone().allow(all_tags).with_cost(all_tags, TAGGED_COST);
        for profile in [&unlimited, &with_all_keys] {
            if let Ok(route) = small.with_profile(profile).find_path(start, &request) {
                return Ok(Some(Obstruction::Profile(small.first_out_of_reach(start, &route))));
            }
        }
        let on_foot = small.with_profile(&with_all_keys);
        let closest = on_foot.find_path(start, &request.clone().allow_partial())?.end();
        let cell = match small.with_profile(&NavProfile::flying()).find_path(closest, &request) {
            Ok(route) => on_foot.first_out_of_reach(start, &route),
            Err(_) => self.grid.layout.cell(small.on_floor(start.floor).coord(&small.rule()?, to)?),
        };
        Ok(Some(Obstruction::Walls(cell)))
    }

    /// The cell of another agent's route that follows the last one which this agent can reach.
    fn first_out_of_reach(&self, start: NavCell, route: &Route) -> NavCell {
        let cells = Vec::from_iter(route.cells());
        let beyond = cells.into_iter().rev().take_while(|&cell| !self.is_reachable(start, cell));
        beyond.last().unwrap_or(route.end())
    }
}
