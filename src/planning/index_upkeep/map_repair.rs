//! Starts a repair of the map's index after each edit, and puts the result in place.

use std::sync::{Arc, Weak};

use crate::grid::Grid;
use crate::grid::index::Index;
use crate::map::snapshot::Snapshot;
use crate::planning::tasks::background::Background;
use crate::planning::tasks::budget::Budget;
use crate::planning::tasks::index_repair::{Repair, RepairStatus, RepairTurn};

/// One repair runs at a time. The next takes all the edits that have been made meanwhile.
#[derive(Default)]
pub(crate) struct MapRepair {
    under_way: Option<Arc<Repair>>,
    task: Background<RepairStatus>,
    /// The index that the last repair failed on. It waits for a new build, or for the edits to be undone.
    failed_on: Weak<Index>,
}

impl MapRepair {
    pub(crate) fn is_under_way(&self) -> bool {
        self.under_way.is_some()
    }

    /// Gives a finished repair to the snapshot and to the game's own grid.
    pub(super) fn collect(
        &mut self,
        snapshot: &mut Snapshot,
        live_grid: &mut Grid,
        budget: Budget,
    ) {
        match self.task.poll(budget).map(std::mem::take) {
            None | Some(RepairStatus::UnderWay) => {}
            Some(RepairStatus::Failed) => {
                let repair = self.under_way.take();
                let index = repair.as_ref().and_then(|repair| repair.grid.index_to_repair());
                self.failed_on = index.map(Arc::downgrade).unwrap_or_default();
            }
            Some(RepairStatus::Complete(repaired)) => {
                let Some(version) = repaired.closest_index() else { return };
                // A newer build, or one of the game's own, may have taken the old index's place.
                let install = |grid: &mut Grid| {
                    let is_wanted = grid
                        .closest_index()
                        .is_some_and(|own| own.index.is_from_same_build(&version.index));
                    if is_wanted {
                        grid.set_index(Some(version.index.clone()));
                    }
                };
                snapshot.edit_index(install);
                install(live_grid);
                self.under_way = None;
            }
        }
    }

    /// Begins a repair if the snapshot needs one.
    pub(super) fn begin(&mut self, grid: &Arc<Grid>) {
        match grid.index_to_repair() {
            None => self.failed_on = Weak::new(),
            Some(index)
                if self.under_way.is_none() && self.failed_on.as_ptr() != Arc::as_ptr(index) =>
            {
                self.under_way = Repair::of(grid).map(Arc::new);
            }
            Some(_) => {}
        }
    }

    /// Sends off this tick's turn. Returns it if this tick's searches can use its result.
    pub(crate) fn start(&mut self, snapshot: &Snapshot, budget: Budget) -> Option<RepairTurn> {
        let turn = RepairTurn { repair: self.under_way.clone()?, tick: snapshot.tick(), budget };
        let own_turn = turn.clone();
        self.task.send(budget, move |status| *status = own_turn.run());
        Arc::ptr_eq(&turn.repair.grid, snapshot.grid()).then_some(turn)
    }
}
