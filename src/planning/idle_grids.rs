//! Counts the ticks for which each `NavMap` has been idle, so that planning and movement can pass it over.

use bevy::prelude::*;

use super::classes::IndexMemory;
use super::fields::FieldTask;
use super::index_upkeep::Indexer;
use super::requests::dispatch::PathWorkers;
use crate::map::by_grid::{GridSlot, MainGrid};
use crate::map::snapshot::Snapshot;

type Activity<'a> = (
    &'a mut GridSlot,
    &'a Snapshot,
    Ref<'a, IndexMemory>,
    &'a PathWorkers,
    &'a FieldTask,
    &'a Indexer,
);

pub(crate) fn count_idle_ticks(mut grids: Query<Activity, Without<MainGrid>>) {
    for (mut slot, snapshot, memory, workers, fields, indexer) in &mut grids {
        let has_work = || {
            workers.is_behind()
                || fields.has_work()
                || indexer.has_build()
                || indexer.repair.is_under_way()
        };
        let is_active = !snapshot.changes().is_empty()
            || memory.is_changed()
            || (slot.is_awake() && has_work());
        slot.ticks_idle = if is_active { 0 } else { slot.ticks_idle.wrapping_add(1) };
    }
}
