//! Finds the nearest cells on which agents fit, and remembers which kinds of agent fit nowhere.
//!
//! Learning that a boat has no water takes a scan of the whole floor. After that, only the cells
//! that change are looked at.

use bevy::math::DVec2;

use crate::grid::agent::body::Footprint;
use crate::grid::agent::profile::NavProfile;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::changes::Changes;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::storage::dirty_rect::DirtyRect;
use crate::grid::storage::page::Bits;
use crate::grid::storage::page::PageKey;
use crate::map::snapshot::Snapshot;

/// The failed scans that a system keeps from tick to tick.
#[derive(Default)]
pub(super) struct FailedScans(Vec<FailedScan>);

/// A footprint and a profile that fit nowhere on a floor.
struct FailedScan {
    footprint: Footprint,
    profile: Option<NavProfile>,
    floor: i32,
    /// The last tick for which that is known.
    tick: u64,
}

/// The scans of one tick.
pub(super) struct NearestExits<'a> {
    failed: &'a mut Vec<FailedScan>,
    changes: &'a Changes,
    tick: u64,
}

impl<'a> NearestExits<'a> {
    pub(super) fn new(FailedScans(failed): &'a mut FailedScans, snapshot: &'a Snapshot) -> Self {
        let tick = snapshot.tick();
        let changes = snapshot.changes();
        // The changes of earlier ticks are gone, so an older scan cannot be brought up to date.
        failed.retain(|scan| scan.tick == tick || (scan.tick + 1 == tick && !changes.is_new_map));
        Self { failed, changes, tick }
    }

    /// As [`StepRule::exits_from_wall`]. The rule must have no blocked cells of its own.
    pub(super) fn find(&mut self, rule: &StepRule, feet: DVec2, floor: i32) -> Vec<LatticeCoord> {
        if self.still_fits_nowhere(rule, floor) {
            return Vec::new();
        }
        let exits = rule.exits_from_wall(feet, floor);
        if exits.is_empty() {
            let profile = rule.profile.cloned();
            let tick = self.tick;
            self.failed.push(FailedScan { footprint: rule.footprint, profile, floor, tick });
        }
        exits
    }

    pub(super) fn still_fits_nowhere(&mut self, rule: &StepRule, floor: i32) -> bool {
        let is_same = |scan: &FailedScan| {
            scan.footprint == rule.footprint
                && scan.floor == floor
                && scan.profile.as_ref() == rule.profile
        };
        let Some(index) = self.failed.iter().position(is_same) else { return false };
        let makes_room = |(key, cells): (PageKey, Bits)| {
            key.0.floor == floor
                && DirtyRect::around(key, &cells).is_some_and(|rect| rule.fits_touching(rect))
        };
        if self.failed[index].tick != self.tick && self.changes.edited_cells().any(makes_room) {
            self.failed.swap_remove(index);
            return false;
        }
        self.failed[index].tick = self.tick;
        true
    }
}

#[cfg(test)]
mod tests {
    use bevy::math::UVec2;

    use super::*;
    use crate::{CellLayout, Grid, NavBody, NavTerrain};

    #[test]
    fn a_failed_scan_is_repeated_only_for_a_change_that_makes_room() {
        const WATER: NavTerrain = NavTerrain::from_bits(1);
        let boat = NavProfile::only(WATER);
        let land = Grid::from_fn(CellLayout::Square, UVec2::splat(100), |_| Some(1.0)).unwrap();
        let mut failed = Vec::new();
        let mut tick = 0;
        let mut finds_exit = |grid: &Grid, changes: &Changes| {
            let rule = StepRule::new(grid, &NavBody::default(), Some(&boat)).unwrap();
            tick += 1;
            let mut exits = NearestExits { failed: &mut failed, changes, tick };
            !exits.find(&rule, DVec2::ZERO, 0).is_empty()
        };
        assert!(!finds_exit(&land, &Changes::default()));
        let mut dug = land.clone();
        dug.set_blocked((5, 5), true).unwrap();
        let mut pond = dug.clone();
        pond.set_terrain((90, 90), WATER).unwrap();
        // Only a scan could find a pond that is not among the changes.
        assert!(!finds_exit(&pond, &Changes::default()));
        assert!(!finds_exit(&pond, &Changes::between(&land, &dug)));
        assert!(finds_exit(&pond, &Changes::between(&dug, &pond)));
    }
}
