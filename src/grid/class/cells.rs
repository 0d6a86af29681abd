//! The cells of a class's grid: the step rule, applied to a whole rectangle of the map at once.
//!
//! A cell is open if the body fits there, costs as much as the most expensive cell under the body, and is
//! closed in each direction that a fence or a door forbids to any cell under the body.

use bevy::math::{IRect, IVec2};

use super::dilation::Window;
use crate::grid::Grid;
use crate::grid::agent::agent_class::ClassRef;
use crate::grid::agent::body::{Footprint, FootprintRow};
use crate::grid::agent::doors::diagonals_by_doors;
use crate::grid::agent::profile::NavProfile;
use crate::grid::coordinates::direction::{Direction, Directions};
use crate::grid::cost::CellCost;
use crate::grid::storage::cell_state::CellState;
use crate::grid::storage::page::{LocalIndex, cells_in, split_by_page};
use crate::grid::storage::store::{Node, Store};
use crate::grid::terrain::NavTerrain;
use smallvec::SmallVec;

/// Stands for the cost of a cell that the body may not enter. It is more than any cost.
const BLOCKED: u32 = u32::MAX;

/// A rectangle of a class's cells, on one floor.
pub(crate) struct ClassCells {
    /// In thousandths, or [`BLOCKED`].
    costs: Window<u32>,
    /// `None` if no fence or door is near.
    closed: Option<Window<Directions>>,
}

impl ClassCells {
    pub(crate) fn new(map: &Grid, class: ClassRef, area: IRect, floor: i32) -> Self {
        let mut cells = Self::without_doors(map, class, area, floor);
        if let Some(diagonals) = closed_by_doors(map, class, area, floor) {
            let closed = cells.closed.get_or_insert_with(|| Window::new(area));
            cells_in(area).for_each(|xy| closed.set(xy, closed.get(xy).or(diagonals.get(xy))));
        }
        cells
    }

    fn without_doors(map: &Grid, class: ClassRef, area: IRect, floor: i32) -> Self {
        let store = &map.store;
        let lattice = map.lattice();
        let (low, high) = class.footprint.span();
        let under_body = IRect { min: area.min + low, max: area.max + high };
        let costs = entry_costs(map, class.profile, under_body, floor);
        let is_near_fence = !class.profile.is_some_and(NavProfile::flies)
            && split_by_page(under_body.inflate(1), floor)
                .any(|(key, _)| store.page_at(key).fences.is_some());
        let read = |edges: &dyn Fn(Node) -> Directions| edges_in(store, under_body, floor, edges);
        if class.footprint == Footprint::Cell {
            return Self { costs, closed: is_near_fence.then(|| read(&|node| store.closed(node))) };
        }

        let rows: Vec<_> = class.footprint.rows().collect();
        let mut cells = Self { costs: costs.dilate(area, &rows, u32::max), closed: None };
        if is_near_fence {
            let forbidden = read(&|node| store.fenced_off(lattice, node));
            cells.closed = Some(forbidden.dilate(area, &rows, Directions::or));
            // A wide body may straddle a ledge on its way down, but never a fence.
            let fences = read(&|node| {
                let is_two_way =
                    |step: Direction| store.closed(store.step(node, step)).has(step.opposite());
                store.closed(node).only(is_two_way)
            });
            for step in lattice.faces().filter(|step| step.index() < step.opposite().index()) {
                let inside = fences.clone().dilate(area, &edges_under(&rows, step), Directions::or);
                for xy in cells_in(area).filter(|&xy| inside.get(xy).has(step)) {
                    cells.costs.set(xy, BLOCKED);
                }
            }
            if let Some(closed) = &mut cells.closed {
                for xy in cells_in(area).filter(|&xy| cells.costs.get(xy) == BLOCKED) {
                    closed.set(xy, Directions::NONE);
                }
            }
        }
        cells
    }

    /// `base`, a cell of the map, as the class has it.
    #[inline]
    pub(crate) fn apply(&self, xy: IVec2, mut base: CellState) -> CellState {
        match self.costs.get(xy) {
            // A blocked cell keeps the map's cost, so that more pages are equal to the map's.
            BLOCKED => base.properties.solid = true,
            thousandths => {
                base.properties.solid = false;
                base.properties.cost = CellCost::from_thousandths(thousandths);
            }
        }
        base.closed = self.closed.as_ref().map_or(Directions::NONE, |closed| closed.get(xy));
        base
    }
}

/// What a body of one cell pays to enter each cell.
fn entry_costs(map: &Grid, profile: Option<&NavProfile>, area: IRect, floor: i32) -> Window<u32> {
    let mut costs = Window::new(area);
    for (key, part) in split_by_page(area, floor) {
        let page = map.store.page_at(key);
        let layers: SmallVec<[_; 4]> =
            profile.iter().flat_map(|it| it.layer_pages(map, key)).collect();
        let layers = || layers.iter().copied();
        for y in part.min.y..=part.max.y {
            let row = (y - key.0.xy.y) as usize;
            let passable =
                profile.map_or(page.open.0[row], |it| it.passable_row(page, layers(), row));
            for xy in (part.min.x..=part.max.x).map(|x| IVec2::new(x, y)) {
                let local = LocalIndex::of(xy);
                let cost = || {
                    profile
                        .map_or(page.costs[local.index()], |it| it.cost_in(page, layers(), local))
                };
                let is_passable = passable >> local.x() & 1 != 0;
                costs.set(xy, if is_passable { cost().thousandths() } else { BLOCKED });
            }
        }
    }
    costs
}

/// The diagonal steps that doors forbid to the body on each cell. `None` if no door is near.
fn closed_by_doors(
    map: &Grid,
    class: ClassRef,
    area: IRect,
    floor: i32,
) -> Option<Window<Directions>> {
    let tags = class.profile.map(NavProfile::door_tags).filter(|&tags| tags != NavTerrain::NONE)?;
    let (low, high) = class.footprint.span();
    let under_body = IRect { min: area.min + low, max: area.max + high };
    let mut doors = Window::new(under_body.inflate(1));
    let mut is_near_door = false;
    for (key, part) in split_by_page(doors.area, floor) {
        let page = map.store.page_at(key);
        for xy in cells_in(part) {
            let local = LocalIndex::of(xy);
            let is_door = page.tagged_row(tags, local.y()) >> local.x() & 1 != 0;
            doors.set(xy, is_door);
            is_near_door |= is_door;
        }
    }
    is_near_door.then(|| {
        let mut closed = Window::new(under_body);
        for xy in cells_in(under_body) {
            closed.set(xy, diagonals_by_doors(map.lattice(), |by| doors.get(xy + by)));
        }
        closed.dilate(area, &Vec::from_iter(class.footprint.rows()), Directions::or)
    })
}

fn edges_in(
    store: &Store,
    area: IRect,
    floor: i32,
    edges: &dyn Fn(Node) -> Directions,
) -> Window<Directions> {
    let mut window = Window::new(area);
    for (key, part) in split_by_page(area, floor) {
        let slot = store.slot_of(key);
        for xy in cells_in(part) {
            window.set(xy, edges(Node::new(slot, LocalIndex::of(xy))));
        }
    }
    window
}

/// The cells of a footprint whose neighbour in one direction is in the footprint too.
fn edges_under(rows: &[FootprintRow], step: Direction) -> Vec<FootprintRow> {
    let by = step.offset();
    let trimmed = rows.iter().filter_map(|row| {
        let other = rows.iter().find(|other| other.y == row.y + by.y)?;
        Some(FootprintRow {
            y: row.y,
            first_x: row.first_x.max(other.first_x - by.x),
            last_x: row.last_x.min(other.last_x - by.x),
        })
    });
    trimmed.filter(|row| row.first_x <= row.last_x).collect()
}
