//! What the edits between two snapshots mean for one class of agent.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use bevy::math::{IRect, IVec2};
use bevy::platform::collections::HashMap;

use super::cells::ClassCells;
use crate::grid::Grid;
use crate::grid::agent::agent_class::{AgentClass, ClassRef};
use crate::grid::agent::body::Footprint;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::layers::changes::LayerChange;
use crate::grid::storage::cell_set::CellSet;
use crate::grid::storage::cell_state::CellState;
use crate::grid::storage::dirty_rect::DirtyRect;
use crate::grid::storage::page::{PageKey, cells_in};
use crate::grid::storage::page_diff::PageChanges;

/// The most classes for which one set of changes is worked out. Any further class takes every edit to be
/// for both the better and the worse, which is safe.
const MAX_CLASSES: usize = 256;

/// Where cells have got worse and better for one class.
#[derive(Debug, Default)]
pub(crate) struct ClassChanges {
    /// Bounds on the cells that have become blocked, more expensive or fenced in, one for each page.
    pub(crate) worse: Vec<DirtyRect>,
    /// Those cells themselves. The default agent's are in [`PageChanges`] instead.
    pub(crate) worse_cells: CellSet,
    /// Bounds on the cells on which the class can now do something new, or for less.
    pub(crate) better: Vec<DirtyRect>,
}

/// The [`ClassChanges`] of each class that has been asked about, for one pair of snapshots.
#[derive(Debug, Default)]
pub(crate) struct ClassChangesCache {
    /// The old and the new snapshot. `None` if they have the same cells and layers.
    grids: Option<Box<[Grid; 2]>>,
    known: Mutex<Vec<(AgentClass, Arc<ClassChanges>)>>,
    all: OnceLock<Arc<ClassChanges>>,
}

impl ClassChangesCache {
    pub(crate) fn new(old: &Grid, new: &Grid) -> Self {
        Self { grids: Some(Box::new([old.cells_only(), new.cells_only()])), ..Self::default() }
    }

    pub(crate) fn get(
        &self,
        class: ClassRef,
        pages: &HashMap<PageKey, PageChanges>,
        layers: &[LayerChange],
    ) -> Arc<ClassChanges> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, changes)) = known.iter().find(|(other, _)| other.as_ref() == class) {
            return changes.clone();
        }
        match &self.grids {
            Some(grids) if known.len() < MAX_CLASSES => {
                let heeded = layers.iter().filter(|change| class.layers().contains(&change.id));
                let changes =
                    Arc::new(ClassChanges::between(grids, class, pages).with_layers(heeded));
                known.push((class.to_owned(), changes.clone()));
                changes
            }
            _ => self.get_all(pages, layers),
        }
    }

    /// Every edit, as both for the better and for the worse.
    pub(crate) fn get_all(
        &self,
        pages: &HashMap<PageKey, PageChanges>,
        layers: &[LayerChange],
    ) -> Arc<ClassChanges> {
        let all = || {
            let bounds: Vec<_> = edited(pages).collect();
            let cells = pages.iter().map(|(&key, page)| (key, page.any.clone()));
            ClassChanges {
                worse: bounds.clone(),
                worse_cells: CellSet::from_pages(cells),
                better: bounds,
            }
            .with_layers(layers.iter())
        };
        self.all.get_or_init(|| Arc::new(all())).clone()
    }
}

fn edited(pages: &HashMap<PageKey, PageChanges>) -> impl Iterator<Item = DirtyRect> {
    pages.iter().filter_map(|(&key, page)| DirtyRect::around(key, &page.any))
}

impl ClassChanges {
    /// Adds changes to cost layers. Each is taken as it is, whatever the map and the other layers make of its cells,
    /// since that needs only a few words for each row.
    fn with_layers<'a>(mut self, changes: impl Iterator<Item = &'a LayerChange>) -> Self {
        for change in changes {
            self.worse.extend(DirtyRect::around(change.key, &change.worse));
            self.better.extend(DirtyRect::around(change.key, &change.better));
            self.worse_cells.add_page(change.key, &change.worse);
        }
        self
    }

    fn between(grids: &[Grid; 2], class: ClassRef, pages: &HashMap<PageKey, PageChanges>) -> Self {
        // A wide body that is off the centre of its cells can touch a new wall that costs its class no cell.
        let one_cell = ClassRef { footprint: Footprint::Cell, ..class };
        let mut changes = Self::default();
        for DirtyRect { area, floor } in edited(pages) {
            let cells_of = |class, area| {
                grids.each_ref().map(|grid| ClassCells::new(grid, class, area, floor))
            };
            let [old, new] = cells_of(one_cell, area);
            let mut worse = IRect::EMPTY;
            // A new door stops a body, even if it costs less than the ground did.
            let [before, now] = grids
                .each_ref()
                .map(|grid| StepRule { profile: class.profile, ..StepRule::point(grid) });
            let is_new_door = |&xy: &IVec2| {
                let coord = LatticeCoord { xy, floor };
                now.is_door(coord) && !before.is_door(coord)
            };
            let new_doors = now.has_doors().then(|| cells_in(area).filter(is_new_door));
            for xy in better_cells(&old, &new, area).chain(new_doors.into_iter().flatten()) {
                worse = worse.union_point(xy);
                changes.worse_cells.set(LatticeCoord { xy, floor }, true);
            }
            let bounds = |old: &ClassCells, new: &ClassCells, area| {
                better_cells(new, old, area).fold(IRect::EMPTY, |bounds, xy| bounds.union_point(xy))
            };
            let mut better = bounds(&old, &new, area);
            if class != one_cell && better != IRect::EMPTY {
                let area = better.inflate(class.footprint.reach());
                let [old, new] = cells_of(class, area);
                better = bounds(&old, &new, area);
            }
            for (list, area) in [(&mut changes.worse, worse), (&mut changes.better, better)] {
                if area != IRect::EMPTY {
                    list.push(DirtyRect { area, floor });
                }
            }
        }
        changes
    }
}

/// The cells of `area` that are better in `these` than in `those`.
fn better_cells<'a>(
    these: &'a ClassCells,
    those: &'a ClassCells,
    area: IRect,
) -> impl Iterator<Item = IVec2> + 'a {
    let state = |cells: &ClassCells, xy| cells.apply(xy, CellState::OUTSIDE);
    cells_in(area).filter(move |&xy| state(these, xy).is_better_than(state(those, xy)))
}
