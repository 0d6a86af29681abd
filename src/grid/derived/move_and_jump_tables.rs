//! Derives a page's move table, and its jump table for JPS, from its cells.
//!
//! The move table holds the legal steps from each cell for a body that fits one cell. The jump table holds
//! each row and column as bits, so that a jump scans 64 cells at once, as in Harabor and Grastien,
//! "Improving Jump Point Search" (2014). Both depend on a cell's eight neighbours.

use bevy::math::{IRect, IVec2};

use crate::grid::Grid;
use crate::grid::coordinates::direction::{Direction, Directions};
use crate::grid::coordinates::lattice::Lattice;
use crate::grid::storage::page::{Bits, LocalIndex, SIDE, set_bit};
use crate::grid::storage::store::{Node, Store};

/// Brings the tables of one page up to date within `area`, which is in the page's own coordinates.
pub(crate) fn refresh(grid: &mut Grid, slot: usize, area: IRect) {
    let lattice = grid.lattice();
    derive_steps(&mut grid.store, lattice, slot, area);
    if grid.has_fences() {
        close_fences(&mut grid.store, lattice, slot, area);
    }
    mark_entrances(grid, slot, area);
    mark_uneven(&mut grid.store, slot, area);
}

fn local_indices(area: IRect) -> impl Iterator<Item = LocalIndex> {
    (area.min.y..=area.max.y)
        .flat_map(move |y| (area.min.x..=area.max.x).map(move |x| LocalIndex::of(IVec2::new(x, y))))
}

fn derive_steps(store: &mut Store, lattice: Lattice, slot: usize, area: IRect) {
    for y in area.min.y..=area.max.y {
        let [below, level, above] = [y - 1, y, y + 1].map(|y| padded_row(store, slot, y));
        let page = store.page_mut(slot);
        for x in area.min.x..=area.max.x {
            let [below, level, above] = [below, level, above].map(|row| (row >> x) as u8);
            let open = |row: u8, column: u8| row >> column & 1;
            let neighbours = Directions(
                open(level, 2)
                    | open(above, 1) << 1
                    | open(level, 0) << 2
                    | open(below, 1) << 3
                    | open(above, 2) << 4
                    | open(above, 0) << 5
                    | open(below, 0) << 6
                    | open(below, 2) << 7,
            );
            let local = LocalIndex::of(IVec2::new(x, y));
            let is_open = open(level, 1) != 0;
            page.moves[local.index()] =
                if is_open { lattice.moves(neighbours) } else { Directions::NONE };
            for (index, jump_lines) in page.jump_lines.iter_mut().enumerate() {
                let travel = Direction::from_index(index);
                let (line, place) = local.along(travel);
                let is_jump_point = is_open && has_forced_neighbour(travel, neighbours);
                set_bit(&mut jump_lines[line].stops, place, is_jump_point || !is_open);
                set_bit(&mut jump_lines[line].jump_points, place, is_jump_point);
            }
        }
    }
}

/// Takes the steps that fences forbid out of the move table.
fn close_fences(store: &mut Store, lattice: Lattice, slot: usize, area: IRect) {
    for local in local_indices(area) {
        let closed = store.fenced_off(lattice, Node::new(slot, local));
        if closed != Directions::NONE {
            let moves = &mut store.page_mut(slot).moves[local.index()];
            *moves = moves.except(closed);
        }
    }
}

/// Marks the cells that a portal leaves, and makes them jump points.
fn mark_entrances(grid: &mut Grid, slot: usize, area: IRect) {
    let key = grid.store.slots()[slot].key;
    let page = grid.store.page_mut(slot);
    if grid.portals.is_empty() && page.entrances.is_empty() {
        return;
    }
    let length = area.width() + 1;
    let columns = u64::MAX >> (SIDE as i32 - length) << area.min.x;
    for y in area.min.y..=area.max.y {
        page.entrances.0[y as usize] &= !columns;
        let first = key.0.offset(IVec2::new(area.min.x, y));
        for entrance in grid.portals.entrances_in_row(first, length) {
            let local = LocalIndex::of(entrance.xy);
            if !page.open.get(local) {
                continue;
            }
            page.entrances.set(local, true);
            for travel in Directions::STRAIGHT {
                let (line, place) = local.along(travel);
                let jump_line = &mut page.jump_lines[travel.index()][line];
                set_bit(&mut jump_line.stops, place, true);
                set_bit(&mut jump_line.jump_points, place, true);
            }
        }
    }
}

/// Marks the cells that have a step into a cell of another cost.
fn mark_uneven(store: &mut Store, slot: usize, area: IRect) {
    let slots = store.slots();
    let own = &store.slots()[slot];
    let mut around = Directions::ALL.map(|pages| &slots[own.beside(pages.offset())].page);
    let mut uneven = Bits::EMPTY;
    if own.page.has_costs() || around.any(|page| page.has_costs()) {
        uneven = own.page.uneven.clone();
        for local in local_indices(area) {
            let node = Node::new(slot, local);
            let differs = store
                .moves(node)
                .any(|step| store.cost(store.step(node, step)) != store.cost(node));
            uneven.set(node.local(), differs);
        }
    }
    store.page_mut(slot).uneven = uneven;
}

/// Whether a cell has a forced neighbour: a side is open here that was walled one step back.
#[inline]
fn has_forced_neighbour(travel: Direction, open: Directions) -> bool {
    travel.opposite().turns().iter().any(|&(side, behind)| open.has(side) && !open.has(behind))
}

/// The open cells from x = -1 to 64 of a row from -1 to 64.
fn padded_row(store: &Store, slot: usize, y: i32) -> u128 {
    let slots = store.slots();
    let [west, middle, east] = [-1, 0, 1].map(|x| {
        let page = &slots[slots[slot].beside(IVec2::new(x, y >> 6))].page;
        u128::from(page.open.0[y as usize % SIDE])
    });
    west >> (SIDE - 1) | middle << 1 | east << (SIDE + 1)
}
