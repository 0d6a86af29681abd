//! A k-d tree (Bentley, 1975) of goals, which finds those near a box of cells without looking at
//! the rest.

use super::distance::{CellBounds, GoalDistance};
use crate::grid::coordinates::cell::LatticeCoord;

/// The most goals in a leaf.
const LEAF_SIZE: usize = 8;

#[derive(Debug)]
pub(super) struct KdTree {
    /// The goals of each subtree lie together, and its children have half of them each.
    entries: Vec<Entry>,
    /// The box round each subtree. The root is 0, and the children of `i` are `2i + 1` and `2i + 2`.
    bounds: Vec<CellBounds>,
    is_hex: bool,
}

#[derive(Debug, Clone, Copy)]
struct Entry {
    cell: LatticeCoord,
    /// The position of the goal among those that the tree was built from.
    position: u32,
}

impl KdTree {
    /// There must be at least one cell.
    pub(super) fn new(cells: impl Iterator<Item = LatticeCoord>, is_hex: bool) -> Self {
        let mut entries: Vec<_> =
            cells.zip(0..).map(|(cell, position)| Entry { cell, position }).collect();
        let leaves = entries.len().div_ceil(LEAF_SIZE).next_power_of_two();
        let mut bounds = vec![CellBounds::of(entries[0].cell); 2 * leaves - 1];
        build(0, &mut entries, &mut bounds);
        Self { entries, bounds, is_hex }
    }

    /// Calls `visit` with the position of each goal that may be within `limit` of `area`, roughly
    /// nearest first. `visit` may lower the limit.
    pub(super) fn visit_near(
        &self,
        area: &CellBounds,
        limit: &mut GoalDistance,
        visit: &mut impl FnMut(usize, &mut GoalDistance),
    ) {
        if area.distance_to(&self.bounds[0], self.is_hex) <= *limit {
            self.visit_subtree(0, &self.entries, area, limit, visit);
        }
    }

    fn visit_subtree(
        &self,
        subtree: usize,
        entries: &[Entry],
        area: &CellBounds,
        limit: &mut GoalDistance,
        visit: &mut impl FnMut(usize, &mut GoalDistance),
    ) {
        if entries.len() <= LEAF_SIZE {
            for entry in entries {
                if area.distance_to(&CellBounds::of(entry.cell), self.is_hex) <= *limit {
                    visit(entry.position as usize, limit);
                }
            }
            return;
        }
        let (lower, upper) = entries.split_at(entries.len() / 2);
        let halves = [lower, upper];
        let children = [2 * subtree + 1, 2 * subtree + 2];
        let distances = children.map(|child| area.distance_to(&self.bounds[child], self.is_hex));
        let order = if distances[0] <= distances[1] { [0, 1] } else { [1, 0] };
        for side in order {
            if distances[side] <= *limit {
                self.visit_subtree(children[side], halves[side], area, limit, visit);
            }
        }
    }
}

/// Splits `entries` at the median: by floor while they span several, and then by the longer axis.
fn build(subtree: usize, entries: &mut [Entry], bounds: &mut [CellBounds]) {
    let cells = entries.iter().map(|entry| CellBounds::of(entry.cell));
    let Some(around) = cells.reduce(CellBounds::union) else { return };
    bounds[subtree] = around;
    if entries.len() <= LEAF_SIZE {
        return;
    }
    let middle = entries.len() / 2;
    let is_wide = around.max.x - around.min.x > around.max.y - around.min.y;
    entries.select_nth_unstable_by_key(middle, |Entry { cell, .. }| {
        (cell.floor, if is_wide { cell.xy.x } else { cell.xy.y })
    });
    let (lower, upper) = entries.split_at_mut(middle);
    build(2 * subtree + 1, lower, bounds);
    build(2 * subtree + 2, upper, bounds);
}
