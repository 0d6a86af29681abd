//! The cells on which idle agents rest.

use bevy::platform::collections::HashMap;

use crate::grid::Grid;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::planning::path::Path;
use crate::planning::requests::active_request::ActiveRequest;
use crate::planning::requests::detour::TakenCells;

/// The index of the agent that has each home.
#[derive(Default)]
pub(super) struct Homes(pub(super) HashMap<LatticeCoord, usize>);

impl Homes {
    /// If a path to within a range ends on a home, asks for one that does not. Taking the cell would push its
    /// owner out of range. Returns whether such a path may come.
    pub(super) fn send_to_free_end(
        &self,
        grid: &Grid,
        path: &Path,
        request: &mut ActiveRequest,
    ) -> bool {
        let end = path.route.last().coord;
        let Some(range) = request.inputs().and_then(|inputs| inputs.range(grid)) else {
            return false;
        };
        if path.is_partial() || !self.0.contains_key(&end) {
            return false;
        }
        // On hexes, a cell can be a sixth farther off along an axis than in a straight line.
        let is_near = |home: &LatticeCoord| {
            home.floor == end.floor && (home.xy - end.xy).abs().max_element() as f32 <= 2.5 * range
        };
        request.awaits_detour()
            || request.avoid_ends(TakenCells {
                ends: self.0.keys().copied().filter(is_near).collect(),
                bodies: Vec::new(),
                max_extra_steps: f32::INFINITY,
            })
    }
}
