//! The class grids that are in use, within a limit on memory.

use std::cmp::Reverse;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::builder::ClassGridBuilder;
use super::class_grid::ClassGrid;
use crate::grid::Grid;
use crate::grid::agent::agent_class::{AgentClass, ClassRef};

/// The default limit on class grids and indexes together, in bytes. It gives the largest grid its
/// smallest index.
pub(crate) const INDEX_MEMORY: usize = 256 << 20;

/// The most classes that are remembered, which keeps a look-up short.
const MAX_CLASSES: usize = 256;

/// A class makes room for another only after this many look-ups of others. Were the least recently used
/// one always to go, more classes than fit would be derived over and over as they took turns.
const IDLE_LOOKUPS: u64 = 16 * MAX_CLASSES as u64;

/// What a cache has for a class.
pub(crate) enum Lookup {
    /// The class's grid, perhaps for another snapshot.
    Found(Arc<ClassGrid>),
    /// The class should be derived and inserted.
    Missing,
    /// There is no room for the class, so its searches must use the step rule.
    NoRoom,
}

#[derive(Debug, Clone)]
struct Entry {
    fingerprint: u64,
    class: AgentClass,
    /// `None` if it did not fit.
    grid: Option<Arc<ClassGrid>>,
    /// The bytes of its own pages, whether or not it fit.
    page_bytes: usize,
    last_lookup: u64,
    uses: u64,
}

/// Class grids, with what is needed to choose which to keep.
///
/// Pages come before indexes, since they gain far more for each byte. They may take half of the memory.
#[derive(Debug, Clone)]
pub(crate) struct ClassCache {
    entries: Vec<Entry>,
    lookups: u64,
    /// The value of `lookups` when unused classes were last forgotten.
    last_sweep: u64,
    memory: usize,
}

impl Default for ClassCache {
    fn default() -> Self {
        Self { entries: Vec::new(), lookups: 0, last_sweep: 0, memory: INDEX_MEMORY }
    }
}

impl ClassCache {
    /// Sets the limit on class grids and all indexes, the map's own too. A lower one empties the cache.
    pub(crate) fn set_memory(&mut self, memory: usize) {
        if memory < self.memory {
            self.entries.clear();
        }
        self.memory = memory;
    }

    /// Looks a class up, and counts that as a use.
    pub(crate) fn look_up(&mut self, class: ClassRef) -> Lookup {
        self.lookups += 1;
        let Some(index) = self.position(class) else {
            return if self.make_room(0) { Lookup::Missing } else { Lookup::NoRoom };
        };
        self.entries[index].last_lookup = self.lookups;
        self.entries[index].uses += 1;
        let entry = &self.entries[index];
        match entry.grid.clone() {
            Some(grid) => Lookup::Found(grid),
            None if self.make_room(entry.page_bytes) => Lookup::Missing,
            None => Lookup::NoRoom,
        }
    }

    /// A class's grid, without counting that as a use.
    pub(crate) fn get(&self, class: ClassRef) -> Option<&Arc<ClassGrid>> {
        self.entries[self.position(class)?].grid.as_ref()
    }

    /// Keeps a class's grid in place of any older one, if there is room.
    pub(crate) fn insert(&mut self, grid: Arc<ClassGrid>) {
        let page_bytes = grid.page_bytes;
        let known = self.position(grid.class()).map(|index| self.entries.swap_remove(index));
        let last_lookup = known.as_ref().map_or(self.lookups, |entry| entry.last_lookup);
        let uses = known.map_or(1, |entry| entry.uses);
        let fits = self.make_room(page_bytes);
        if self.entries.len() < MAX_CLASSES {
            let fingerprint = grid.class().fingerprint();
            let class = grid.class.clone();
            let grid = fits.then_some(grid);
            self.entries.push(Entry { fingerprint, class, grid, page_bytes, last_lookup, uses });
        }
    }

    /// As [`Self::insert`], for a grid that was derived while an index may have been built for its class.
    pub(crate) fn insert_keeping_index(&mut self, mut new: Arc<ClassGrid>) {
        if let Some(known) = self.get(new.class()).and_then(|known| known.grid.closest_index())
            && !new
                .grid
                .closest_index()
                .is_some_and(|own| own.index.is_from_same_build(&known.index))
        {
            new = Arc::new(new.with_index(Some(known.index.clone())));
        }
        self.insert(new);
    }

    /// Forgets the classes that have not been looked up since this was last called.
    pub(crate) fn forget_unused(&mut self) {
        self.entries.retain(|entry| entry.last_lookup > self.last_sweep);
        self.last_sweep = self.lookups;
    }

    /// Forgets the classes that would have to be derived afresh for `map` anyway.
    pub(crate) fn forget_other_maps(&mut self, map: &Grid) {
        self.entries
            .retain(|entry| entry.grid.as_ref().is_none_or(|grid| grid.can_catch_up_with(map)));
    }

    /// The class grids that have been looked up at least this often and could use a new index, the most
    /// recently used first.
    pub(crate) fn wanting_index(&self, uses: u64) -> Vec<Arc<ClassGrid>> {
        let wants = |entry: &&Entry| {
            entry.uses >= uses && entry.grid.as_ref().is_some_and(|grid| grid.wants_index())
        };
        let mut entries: Vec<_> = self.entries.iter().filter(wants).collect();
        entries.sort_by_key(|entry| Reverse(entry.last_lookup));
        entries.into_iter().filter_map(|entry| entry.grid.clone()).collect()
    }

    pub(crate) fn grids(&self) -> impl Iterator<Item = &Arc<ClassGrid>> {
        self.entries.iter().filter_map(|entry| entry.grid.as_ref())
    }

    /// The memory that the classes' pages leave for all indexes.
    pub(crate) fn memory_for_indexes(&self) -> usize {
        self.memory.saturating_sub(self.page_bytes())
    }

    /// The memory that neither pages nor indexes take.
    pub(crate) fn free_memory(&self, map_index_bytes: usize) -> usize {
        self.memory_for_indexes().saturating_sub(map_index_bytes + self.index_bytes())
    }

    fn index_bytes(&self) -> usize {
        self.grids().map(|grid| grid.index_bytes()).sum()
    }

    /// Drops the indexes of the least recently used classes, until the rest fit beside the map's own.
    pub(crate) fn trim_indexes(&mut self, map_index_bytes: usize) {
        let room = self.memory_for_indexes().saturating_sub(map_index_bytes);
        let mut bytes = self.index_bytes();
        if bytes > room {
            self.entries.sort_by_key(|entry| entry.last_lookup);
        }
        for grid in self.entries.iter_mut().filter_map(|entry| entry.grid.as_mut()) {
            if bytes > room && grid.index_bytes() > 0 {
                bytes -= grid.index_bytes();
                *grid = Arc::new(grid.with_index(None));
            }
        }
    }

    fn position(&self, class: ClassRef) -> Option<usize> {
        let fingerprint = class.fingerprint();
        self.entries
            .iter()
            .position(|entry| entry.fingerprint == fingerprint && entry.class.as_ref() == class)
    }

    fn page_bytes(&self) -> usize {
        self.grids().map(|grid| grid.page_bytes).sum()
    }

    /// Drops idle classes until one more with this many bytes fits. Returns whether it does.
    fn make_room(&mut self, page_bytes: usize) -> bool {
        let limit = self.memory / 2;
        while self.entries.len() >= MAX_CLASSES || self.page_bytes() + page_bytes >= limit {
            let oldest = self.entries.iter().enumerate().min_by_key(|(_, entry)| entry.last_lookup);
            match oldest {
                Some((index, entry))
                    if page_bytes < limit && self.lookups - entry.last_lookup > IDLE_LOOKUPS =>
                {
                    self.entries.swap_remove(index);
                }
                _ => return false,
            }
        }
        true
    }
}

/// The cache of one [`Grid`] value, which its synchronous queries fill through `&self`.
///
/// A clone has its own cache with the same class grids, so edits to one do not thrash the other's.
#[derive(Debug, Default)]
pub(crate) struct SharedClassCache(Mutex<ClassCache>);

impl Clone for SharedClassCache {
    fn clone(&self) -> Self {
        Self(Mutex::new(self.lock().clone()))
    }
}

impl SharedClassCache {
    pub(crate) fn lock(&self) -> MutexGuard<'_, ClassCache> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Grid {
    /// The current grid of a class, which is derived or brought up to date on this thread if need be.
    /// `None` for the default class, and for one that there is no room for.
    #[inline]
    pub(crate) fn class_grid(&self, class: ClassRef) -> Option<Arc<ClassGrid>> {
        if class.is_default() {
            return None;
        }
        let lookup = self.classes.lock().look_up(class);
        let previous = match lookup {
            Lookup::Found(grid) if grid.is_current_for(self) => return Some(grid),
            Lookup::Found(grid) => Some(grid),
            Lookup::Missing => None,
            Lookup::NoRoom => return None,
        };
        // The lock is not held meanwhile, so other threads' queries go on.
        let grid = Arc::new(ClassGridBuilder::new(class, self, previous.as_deref()).finish());
        let mut cache = self.classes.lock();
        cache.insert(grid.clone());
        cache.trim_indexes(self.index_bytes());
        Some(grid)
    }
}
