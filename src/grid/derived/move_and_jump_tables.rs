//! Derives a page's move table, and its jump table for JPS, from its cells.
//!
//! The move table holds the legal steps from each cell for a body that fits one cell. The jump table holds
//! each row and column as bits, so that a jump scans 64 cells at once, as in Harabor and Grastien,
//! "Improving Jump Point Search" (2014). Both depend on a cell's eight neighbours.

use bevy::math::{IRect, IVec2};

use crate::grid::Grid;
use crate::grid::coordinates::direction::{Direction, Directions};
use crate::grid::coordinates::lattice::Lattice;
use crate::grid::storage::page::{LocalIndex, Page, SIDE, cells_in, set_bit};
use crate::grid::storage::store::{Node, Store};

/// Brings the tables of one page up to date within `area`, which is in the page's own coordinates.
pub(crate) fn refresh(grid: &mut Grid, slot: usize, area: IRect) {
    let lattice = grid.lattice();
    let lone_corners_before = count_lone_corners(&grid.store, slot, area);
    derive_steps(&mut grid.store, lattice, slot, area);
    let slots = grid.store.slots();
    let around = || Directions::ALL.map(Direction::offset).chain([IVec2::ZERO]);
    let pages = || around().map(|pages| &slots[slots[slot].beside(pages)].page);
    let is_near_fence = grid.has_fences() && pages().any(|page| page.fences.is_some());
    let is_near_costs = pages().any(|page| page.has_costs());
    if is_near_fence {
        close_fences(&mut grid.store, lattice, slot, area);
    }
    grid.cells_by_lone_corners += count_lone_corners(&grid.store, slot, area);
    grid.cells_by_lone_corners -= lone_corners_before;
    mark_entrances(grid, slot, area);
    let page = &grid.store.slots()[slot].page;
    if is_near_fence || is_near_costs || !page.entrances.is_empty() || !page.uneven.is_empty() {
        mark_uneven(grid, slot, area, is_near_fence);
    }
}

/// The cells of `area` that have every move but one diagonal.
fn count_lone_corners(store: &Store, slot: usize, area: IRect) -> usize {
    let rows = store.slots()[slot]
        .page
        .moves
        .chunks(SIDE)
        .take(area.max.y as usize + 1)
        .skip(area.min.y as usize);
    let cells = rows.flat_map(|row| &row[area.min.x as usize..=area.max.x as usize]);
    cells.filter(|moves| matches!(!moves.0, 0x10 | 0x20 | 0x40 | 0x80)).count()
}

fn local_indices(area: IRect) -> impl Iterator<Item = LocalIndex> {
    cells_in(area).map(LocalIndex::of)
}

fn derive_steps(store: &mut Store, lattice: Lattice, slot: usize, area: IRect) {
    for y in area.min.y..=area.max.y {
        let [below, level, above] = [y - 1, y, y + 1].map(|y| padded_row(store, slot, y));
        let page = store.page_mut(slot);
        for x in area.min.x..=area.max.x {
            let [below, level, above] = [below, level, above].map(|row| (row >> x) as u8);
            let open = |row: u8, column: u8| row >> column & 1;
            let neighbors = Directions(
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
                if is_open { lattice.moves(neighbors) } else { Directions::NONE };
            for (index, jump_lines) in page.jump_lines.iter_mut().enumerate() {
                let travel = Direction::from_index(index);
                let (line, place) = local.along(travel);
                let is_jump_point = is_open && has_forced_neighbor(travel, neighbors);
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

/// Marks the cells that a portal leaves.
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
            if page.open.get(local) {
                page.entrances.set(local, true);
            }
        }
    }
}

/// Marks the cells round which the ground is [uneven](Page::uneven), and makes them jump points. So a
/// fence, a portal or a change of cost stops jumps where it is, and nowhere else.
fn mark_uneven(grid: &mut Grid, slot: usize, area: IRect, is_near_fence: bool) {
    let store = &grid.store;
    let page = &store.slots()[slot].page;
    let mut uneven = page.uneven.clone();
    let count_before = uneven.count();
    for local in local_indices(area) {
        let node = Node::new(slot, local);
        let differs = |step| store.cost(store.step(node, step)) != store.cost(node);
        let has_fence = |node| store.closed(node) != Directions::NONE;
        let is_beside_fence = || {
            has_fence(node)
                || Directions::ALL.into_iter().any(|step| has_fence(store.step(node, step)))
        };
        let is_uneven = page.entrances.get(local)
            || store.moves(node).any(differs)
            || (is_near_fence && store.is_open(node) && is_beside_fence());
        uneven.set(local, is_uneven);
    }
    grid.uneven_cells = grid.uneven_cells + uneven.count() - count_before;
    let page = grid.store.page_mut(slot);
    for local in local_indices(area).filter(|&local| uneven.get(local)) {
        make_jump_point(page, local);
    }
    page.uneven = uneven;
}

#[inline]
fn make_jump_point(page: &mut Page, local: LocalIndex) {
    for travel in Directions::STRAIGHT {
        let (line, place) = local.along(travel);
        let jump_line = &mut page.jump_lines[travel.index()][line];
        jump_line.stops |= 1 << place;
        jump_line.jump_points |= 1 << place;
    }
}

/// Whether a cell has a forced neighbour: a side is open here that was walled one step back.
#[inline]
fn has_forced_neighbor(travel: Direction, open: Directions) -> bool {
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
