//! The copy of the grid that a tick works on, and what has changed since the tick before.

use std::sync::{Arc, Weak};

use bevy::ecs::change_detection::Tick;
use bevy::prelude::*;

use super::NavGridChanged;
use crate::grid::Grid;
use crate::grid::changes::Changes;
use crate::map::by_grid::GridStates;
use crate::map::grids::Grids;

/// The points of a tick that need to know what has changed, in the order in which they run.
#[derive(Clone, Copy)]
pub(crate) enum Reader {
    Overlays,
    ChangeEvent,
    Planning,
}

/// Compares the grid with its last snapshot, once for all readers.
///
/// It is compared again only if it is written between two readers, as it is when an obstacle moves or
/// an observer of [`NavGridChanged`] edits it.
#[derive(Component)]
pub(crate) struct Snapshot {
    latest: Arc<Grid>,
    /// When the grid had last been written, as of `latest`.
    written_at: Option<Tick>,
    /// The grid as each [`Reader`] last saw it.
    seen: [Arc<Grid>; 3],
    /// The last comparison with `latest`.
    diff: Option<Diff>,
    /// What planning has to catch up with in this tick.
    changes: Arc<Changes>,
    grid_before: Option<Arc<Grid>>,
    /// Whether snapshots go without the index that the plugin has built, until it has built another.
    hides_index: bool,
    tick: u64,
}

struct Diff {
    /// Weak, so that a map that has been replaced is freed.
    from: Weak<Grid>,
    changes: Arc<Changes>,
}

impl Default for Snapshot {
    fn default() -> Self {
        let empty = Arc::<Grid>::default();
        Self {
            seen: std::array::from_fn(|_| empty.clone()),
            latest: empty,
            written_at: None,
            diff: None,
            changes: default(),
            grid_before: None,
            hides_index: false,
            tick: 0,
        }
    }
}

impl Snapshot {
    /// The grid as of this tick's planning, which every path has been checked against.
    pub(crate) fn grid(&self) -> &Arc<Grid> {
        &self.seen[Reader::Planning as usize]
    }

    /// How [`Self::grid`] differs from that of the tick before.
    pub(crate) fn changes(&self) -> &Changes {
        &self.changes
    }

    /// The cells of the tick before, if they have changed but the map is the same.
    pub(crate) fn grid_before(&self) -> Option<&Arc<Grid>> {
        self.grid_before.as_ref()
    }

    /// The number of this tick, counted from 1.
    pub(crate) fn tick(&self) -> u64 {
        self.tick
    }

    /// What has changed since `reader` last asked, if anything has.
    pub(crate) fn catch_up(
        &mut self,
        reader: Reader,
        owner: Option<Entity>,
        grids: &Grids,
    ) -> Option<Arc<Changes>> {
        let grid = grids.with_ticks(owner)?;
        if self.written_at != Some(grid.last_changed()) {
            self.written_at = Some(grid.last_changed());
            let hides_index = self.hides_index && grid.index_from_game.is_none();
            let mut latest = if hides_index { grid.cells_only() } else { grid.without_classes() };
            latest.owner = owner;
            self.latest = Arc::new(latest);
            self.diff = None;
        }
        let seen = &mut self.seen[reader as usize];
        if Arc::ptr_eq(seen, &self.latest) {
            return None;
        }
        let before = std::mem::replace(seen, self.latest.clone());
        let from = Arc::downgrade(&before);
        let changes = match &self.diff {
            Some(diff) if diff.from.ptr_eq(&from) => diff.changes.clone(),
            _ => Arc::new(Changes::between(&before, &self.latest)),
        };
        self.diff = Some(Diff { from, changes: changes.clone() });
        (!changes.is_empty()).then_some(changes)
    }

    pub(crate) fn set_index_hidden(&mut self, is_hidden: bool) {
        self.hides_index = is_hidden;
    }

    /// Changes the index of [`Self::grid`], which is no change to its cells and so concerns no reader.
    pub(crate) fn edit_index<T>(&mut self, edit: impl FnOnce(&mut Grid) -> T) -> T {
        let old = self.grid().clone();
        let mut new = Grid::clone(&old);
        let result = edit(&mut new);
        let new = Arc::new(new);
        for grid in self.seen.iter_mut().chain([&mut self.latest]) {
            if Arc::ptr_eq(grid, &old) {
                *grid = new.clone();
            }
        }
        result
    }
}

pub(crate) fn announce_changes(
    grids: Grids,
    mut snapshots: GridStates<&'static mut Snapshot>,
    mut messages: MessageWriter<NavGridChanged>,
    mut commands: Commands,
) {
    for (owner, mut snapshot) in snapshots.write_all().with_owners() {
        let changes = snapshot.catch_up(Reader::ChangeEvent, owner, &grids);
        if let Some(changes) = changes.filter(|changes| !changes.is_same_map()) {
            let event = NavGridChanged::new(changes, &snapshot.latest);
            messages.write(event.clone());
            commands.trigger(event);
        }
    }
}

/// Fixes the grids that the rest of the tick plans and moves on.
pub(crate) fn take_snapshot(grids: Grids, mut snapshots: GridStates<&'static mut Snapshot>) {
    for (owner, mut snapshot) in snapshots.write_all().with_owners() {
        snapshot.tick += 1;
        let before = snapshot.grid().clone();
        match snapshot.catch_up(Reader::Planning, owner, &grids) {
            Some(changes) => snapshot.changes = changes,
            None if !snapshot.changes.is_empty() => snapshot.changes = default(),
            None => {}
        }
        let has_new_cells =
            !snapshot.changes.pages.is_empty() || !snapshot.changes.layers.is_empty();
        snapshot.grid_before = has_new_cells.then(|| Arc::new(before.cells_only()));
        // The comparison keeps the old cells alive, and no reader is left for it.
        snapshot.diff = None;
    }
}

#[cfg(test)]
mod tests {
    use bevy::ecs::system::RunSystemOnce;

    use super::*;
    use crate::map::NavGrid;

    fn read(world: &mut World, reader: Reader) -> Option<Arc<Changes>> {
        let system = move |grids: Grids, mut snapshot: Single<&mut Snapshot>| {
            snapshot.catch_up(reader, None, &grids)
        };
        world.run_system_once(system).unwrap()
    }

    /// A world in which every reader has seen an open row of cells.
    fn world() -> World {
        let mut world = World::new();
        world.insert_resource(NavGrid::from(Grid::from_drawing(default(), "....").unwrap()));
        world.spawn(Snapshot::default());
        for reader in [Reader::Overlays, Reader::ChangeEvent, Reader::Planning] {
            assert!(read(&mut world, reader).unwrap().is_new_map);
        }
        world
    }

    fn block(world: &mut World, x: i32) {
        world.resource_mut::<NavGrid>().set_blocked((x, 0), true).unwrap();
    }

    fn touched(changes: Option<Arc<Changes>>) -> Vec<i32> {
        let event = NavGridChanged {
            grid: None,
            changes: changes.unwrap_or_default(),
            layout: default(),
            new_map: None,
        };
        (0..4).filter(|&x| event.touches((x, 0))).collect()
    }

    #[test]
    fn readers_share_one_comparison() {
        let mut world = world();
        block(&mut world, 1);
        let first = read(&mut world, Reader::Overlays).unwrap();
        for reader in [Reader::ChangeEvent, Reader::Planning] {
            assert!(Arc::ptr_eq(&first, &read(&mut world, reader).unwrap()));
            assert!(read(&mut world, reader).is_none());
        }
    }

    #[test]
    fn every_reader_hears_once_of_an_edit_between_readers() {
        let mut world = world();
        block(&mut world, 1);
        assert_eq!(touched(read(&mut world, Reader::ChangeEvent)), [1]);
        block(&mut world, 2);
        assert_eq!(touched(read(&mut world, Reader::Planning)), [1, 2]);
        assert_eq!(touched(read(&mut world, Reader::ChangeEvent)), [2]);
        assert!(read(&mut world, Reader::Planning).is_none());
    }
}
