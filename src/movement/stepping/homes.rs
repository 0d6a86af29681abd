//! The cells on which idle agents rest.

use bevy::platform::collections::HashMap;

use crate::grid::agent::step_rule::StepRule;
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
        rule: &StepRule,
        path: &Path,
        request: &mut ActiveRequest,
    ) -> bool {
        let end = path.route.last().coord;
        let Some(range) = request.inputs().and_then(|inputs| inputs.range(rule.grid)) else {
            return false;
        };
        if path.is_partial() || !self.0.contains_key(&end) {
            return false;
        }
        let area = TakenCells::area_round(end, range, rule.footprint);
        let is_near = |home: &LatticeCoord| home.floor == end.floor && area.contains(home.xy);
        request.awaits_detour()
            || request.avoid_ends(TakenCells {
                area,
                ends: self.0.keys().copied().filter(is_near).collect(),
                bodies: Vec::new(),
                max_extra_steps: f32::INFINITY,
            })
    }
}
