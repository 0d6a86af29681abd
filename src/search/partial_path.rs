//! Finds where a partial path ends: on the reachable cells that come closest to the goals.
//!
//! Where region labels prove what can be reached, a branch and bound over squares of cells looks
//! only at those near the goals. Otherwise a flood looks at every reachable cell.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bevy::math::IVec2;
use smallvec::SmallVec;

use super::goal_set::GoalSet;
use super::goal_set::distance::{CellBounds, GoalDistance};
use super::options::SearchOptions;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::storage::page::{Bits, LocalIndex, SIDE, ones};
use crate::grid::storage::store::{Node, Store};
use crate::request::path_request::GoalCondition;

/// A square with this side is not split further, but measured cell by cell.
const SMALLEST_SIDE: usize = 8;

/// The cells that tie for closest to the goals, of those that have been considered so far.
pub(super) struct ClosestCells {
    distance: GoalDistance,
    pub(super) cells: SmallVec<[LatticeCoord; 1]>,
}

impl ClosestCells {
    pub(super) fn new(rule: &StepRule, goal_set: &GoalSet, start: LatticeCoord) -> Self {
        let (distance, _) = goal_set.closest(rule, start);
        Self { distance, cells: [start].into() }
    }

    #[inline]
    pub(super) fn consider(&mut self, rule: &StepRule, goal_set: &GoalSet, coord: LatticeCoord) {
        if let Some((distance, _)) = goal_set.closest_within(rule, coord, self.distance)
            && goal_set.is_free(rule, coord)
        {
            self.add(coord, distance);
        }
    }

    /// Considers free cells that lie together, with one look-up of the goals near them. A cell may
    /// be added once for each goal that it is closest to.
    fn consider_all(&mut self, rule: &StepRule, goal_set: &GoalSet, cells: &[LatticeCoord]) {
        let bounds = cells.iter().map(|&coord| CellBounds::of(coord));
        let Some(area) = bounds.reduce(CellBounds::union) else { return };
        goal_set.visit_near(rule, area, self.distance, |position, limit| {
            let goal = goal_set.goals[position].cell;
            for &coord in cells {
                self.add(coord, GoalDistance::between(rule, coord, goal));
            }
            *limit = self.distance;
        });
    }

    #[inline]
    fn add(&mut self, coord: LatticeCoord, distance: GoalDistance) {
        if distance < self.distance {
            self.distance = distance;
            self.cells.clear();
        }
        if distance == self.distance {
            self.cells.push(coord);
        }
    }
}

/// A square of cells within one page.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Square {
    /// The lowest corner.
    corner: Node,
    side: usize,
}

impl Square {
    fn bounds(self, store: &Store) -> CellBounds {
        let lowest = store.coord(self.corner);
        let highest = lowest.offset(IVec2::splat(self.side as i32 - 1));
        CellBounds::of(lowest).union(CellBounds::of(highest))
    }

    fn quarters(self, store: &Store) -> [Self; 4] {
        let side = self.side / 2;
        [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE]
            .map(|by| Self { corner: store.offset(self.corner, by * side as i32), side })
    }

    /// The square's nodes that are set in `cells`, which covers its page.
    fn nodes_in(self, cells: &Bits) -> impl Iterator<Item = Node> {
        let corner = self.corner.local();
        let columns = u64::MAX >> (SIDE - self.side) << corner.x();
        (corner.y()..corner.y() + self.side).flat_map(move |y| {
            ones(cells.0[y] & columns)
                .map(move |x| Node::new(self.corner.slot(), LocalIndex::from_index(y * SIDE + x)))
        })
    }
}

/// The reachable cells that come closest to the goals, or none if region labels cannot tell.
pub(super) fn closest_by_regions(
    rule: &StepRule,
    goal_set: &GoalSet,
    start: LatticeCoord,
    options: &SearchOptions,
) -> Vec<LatticeCoord> {
    if options.has_limit() || matches!(goal_set.condition, GoalCondition::Away(_)) {
        return Vec::new();
    }
    let Some(reachable) = rule.reachable_from(start) else { return Vec::new() };
    let store = &rule.grid.store;
    let mut closest = ClosestCells::new(rule, goal_set, start);
    let open_entry = |square: Square, limit: GoalDistance| {
        square.nodes_in(reachable.open(square.corner.slot())).next()?;
        let lower_bound = goal_set.lower_bound_within(rule, square.bounds(store), limit)?;
        Some(Reverse((lower_bound, square)))
    };
    let mut open_list: BinaryHeap<_> = store
        .loaded()
        .filter(|&(slot, _)| reachable.may_touch(slot))
        .map(|(slot, _)| Square { corner: Node::new(slot, LocalIndex::from_index(0)), side: SIDE })
        .filter_map(|page| open_entry(page, closest.distance))
        .collect();
    let mut cells = Vec::new();
    while let Some(Reverse((lower_bound, square))) = open_list.pop()
        && lower_bound <= closest.distance
    {
        if square.side > SMALLEST_SIDE {
            let quarters = square.quarters(store).into_iter();
            open_list.extend(quarters.filter_map(|quarter| open_entry(quarter, closest.distance)));
            continue;
        }
        let nodes = square.nodes_in(reachable.open(square.corner.slot()));
        let coords = nodes.filter(|&node| reachable.contains(node)).map(|node| store.coord(node));
        cells.clear();
        cells.extend(coords.filter(|&coord| goal_set.is_free(rule, coord)));
        closest.consider_all(rule, goal_set, &cells);
    }
    let mut ends = closest.cells.into_vec();
    ends.sort_unstable();
    ends.dedup();
    ends
}

#[cfg(test)]
mod tests;
