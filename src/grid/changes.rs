//! What differs between two snapshots of a grid.

use std::ops::Deref;
use std::sync::Arc;

use bevy::math::{DAffine2, IRect};
use bevy::platform::collections::HashMap;

use super::Grid;
use super::agent::agent_class::ClassRef;
use super::agent::body::Footprint;
use super::class::changes::{ClassChanges, ClassChangesCache};
use super::coordinates::cell::LatticeCoord;
use super::layers::changes::LayerChange;
use super::storage::dirty_rect::DirtyRect;
use super::storage::page::Bits;
use super::storage::page::{LocalIndex, PageKey};
use super::storage::page_diff::{PageChanges, compare_pages};

/// What differs between two snapshots of a grid.
#[derive(Debug, Default)]
pub(crate) struct Changes {
    /// The numbering or the step rule differs, or one grid is empty, so no path carries over.
    pub(crate) is_new_map: bool,
    /// The game has put in a grid that it built anew. Unless that is a new map too, paths carry over.
    pub(crate) is_replaced: bool,
    /// Carries old world positions along with the map, if it has moved.
    pub(crate) moved: Option<DAffine2>,
    pub(crate) pages: HashMap<PageKey, PageChanges>,
    pub(crate) layers: Vec<LayerChange>,
    /// A box round the changed cells of all pages.
    bounds: Option<IRect>,
    /// The changes as the default agent sees them.
    for_default: ClassChanges,
    /// The same for other classes, each worked out when it is first asked for.
    by_class: ClassChangesCache,
    pub(crate) portal_added: bool,
    pub(crate) portal_removed: bool,
}

impl Changes {
    pub(crate) fn between(old: &Grid, new: &Grid) -> Self {
        if old.is_empty() && new.is_empty() {
            return Self::default();
        }
        let is_same_map = old.is_empty() == new.is_empty()
            && old.layout == new.layout
            && old.lattice() == new.lattice()
            && old.plane == new.plane
            && old.epoch == new.epoch;
        if !is_same_map {
            return Self { is_new_map: true, ..Self::default() };
        }
        let mut changes = Self {
            is_replaced: old.identity != new.identity,
            portal_added: new.portals.has_any_not_in(&old.portals),
            portal_removed: old.portals.has_any_not_in(&new.portals),
            ..Self::default()
        };
        if old.placement.to_world != new.placement.to_world {
            changes.moved = Some(new.placement.to_world * old.placement.to_lattice);
        }
        changes.layers = LayerChange::all_since(&old.layers, new);
        let has_other_cells = !old.store.is_same(&new.store);
        if has_other_cells || !changes.layers.is_empty() {
            changes.by_class = ClassChangesCache::new(old, new);
        }
        if has_other_cells {
            for (key, page) in
                compare_pages(&old.store, &new.store).filter(|(_, page)| !page.any.is_empty())
            {
                changes.for_default.worse.extend(DirtyRect::around(key, &page.worse));
                changes.for_default.better.extend(DirtyRect::around(key, &page.better));
                let edited = DirtyRect::around(key, &page.any).map(|dirty| dirty.area);
                changes.bounds = changes.bounds.into_iter().chain(edited).reduce(|a, b| a.union(b));
                changes.pages.insert(key, page);
            }
        }
        changes
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.layers.is_empty() && self.is_same_map()
    }

    /// Whether nothing differs but cost layers.
    pub(crate) fn is_same_map(&self) -> bool {
        !self.is_new_map
            && !self.is_replaced
            && self.moved.is_none()
            && self.pages.is_empty()
            && !self.portal_added
            && !self.portal_removed
    }

    pub(crate) fn touches(&self, coord: LatticeCoord) -> bool {
        self.pages
            .get(&PageKey::of(coord))
            .is_some_and(|page| page.any.get(LocalIndex::of(coord.xy)))
    }

    /// The cells that may have changed for some agent, by page. A page may come more than once.
    pub(crate) fn edited_cells(&self) -> impl Iterator<Item = (PageKey, Bits)> {
        let of_map = self.pages.iter().map(|(&key, page)| (key, page.any.clone()));
        of_map.chain(self.layers.iter().map(|change| (change.key, change.cells())))
    }

    /// Whether a layer that a class heeds has changed.
    pub(crate) fn has_layer_of(&self, class: ClassRef) -> bool {
        !class.layers().is_empty()
            && self.layers.iter().any(|change| class.layers().contains(&change.id))
    }

    /// False if no cell of the map under a body on `coord` has changed.
    #[inline]
    pub(crate) fn may_touch(&self, coord: LatticeCoord, footprint: Footprint) -> bool {
        let reach = footprint.span().1;
        let has_changed =
            |xy: [i32; 2]| self.pages.contains_key(&PageKey::of(coord.offset(xy.into())));
        self.bounds.is_some_and(|bounds| bounds.inflate(reach).contains(coord.xy))
            && if reach == 0 {
                has_changed([0, 0])
            } else {
                [-reach, 0, reach]
                    .into_iter()
                    .any(|y| [-reach, 0, reach].into_iter().any(|x| has_changed([x, y])))
            }
    }

    /// The same changes as one class of agent sees them. An edit that changes nothing for the class is left out.
    #[inline]
    pub(crate) fn seen_by(&self, class: ClassRef) -> SeenChanges<'_> {
        let is_as_default =
            class.is_default() || (self.pages.is_empty() && !self.has_layer_of(class));
        let of_class =
            (!is_as_default).then(|| self.by_class.get(class, &self.pages, &self.layers));
        SeenChanges { all: self, of_class }
    }

    /// As [`Self::seen_by`], for a body whose goal depends on lines of sight. Those do not go by where the body
    /// can walk, so any edit may be for the better or the worse.
    pub(crate) fn seen_by_viewer(&self, class: ClassRef) -> SeenChanges<'_> {
        if self.pages.is_empty() {
            return self.seen_by(class);
        }
        SeenChanges { all: self, of_class: Some(self.by_class.get_all(&self.pages, &self.layers)) }
    }
}

/// The changes that are for the worse, and for the better, for one body.
pub(crate) struct SeenChanges<'a> {
    pub(crate) all: &'a Changes,
    /// `None` for the default agent.
    of_class: Option<Arc<ClassChanges>>,
}

impl Deref for SeenChanges<'_> {
    type Target = ClassChanges;

    #[inline]
    fn deref(&self) -> &ClassChanges {
        self.of_class.as_deref().unwrap_or(&self.all.for_default)
    }
}

impl SeenChanges<'_> {
    /// The cells of one row of a page that have got worse.
    pub(crate) fn worse_row(&self, key: PageKey, y: usize) -> u64 {
        match &self.of_class {
            Some(class) => class.worse_cells.row(key, y),
            None => self.all.pages.get(&key).map_or(0, |page| page.worse.0[y]),
        }
    }

    /// Whether every answer for this class is as it was.
    pub(crate) fn is_empty(&self) -> bool {
        let all = self.all;
        let is_in_place = !all.is_new_map && all.moved.is_none();
        // A cell that joins or leaves the map can change an error, even if it is a wall.
        let has_same_extent = || all.pages.values().all(|page| page.extent.is_empty());
        is_in_place
            && self.worse.is_empty()
            && !all.portal_removed
            && !self.opens()
            && has_same_extent()
    }

    pub(crate) fn opens(&self) -> bool {
        !self.better.is_empty() || self.all.portal_added
    }
}
