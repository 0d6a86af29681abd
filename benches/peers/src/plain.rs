//! A map laid out for the `pathfinding` crate, which also walks other searches' answers again.

use arrayvec::ArrayVec;
use bevy::math::IVec2;
use pathfinding::prelude::astar;

use crate::level::{Query, Rule};
use crate::map_files::Map;

const STRAIGHT: u32 = 5741;
const DIAGONAL: u32 = 8119;

/// Padded with walls, in rows whose length is a power of two.
pub(crate) struct PlainMap {
    /// Zero for a wall.
    costs: Vec<u8>,
    shift: u32,
    rule: Rule,
}

impl PlainMap {
    pub(crate) fn new(map: &Map, rule: Rule) -> Self {
        let shift = (map.width + 2).next_power_of_two().ilog2();
        let mut plain = Self { costs: vec![0; (map.height as usize + 2) << shift], shift, rule };
        for (x, y, cost) in map.cells() {
            let node = plain.node(IVec2::new(x as i32, y as i32));
            plain.costs[node as usize] = cost.unwrap_or(0.0) as u8;
        }
        plain
    }

    pub(crate) fn node(&self, cell: IVec2) -> u32 {
        ((cell.y + 1) << self.shift | (cell.x + 1)) as u32
    }

    #[inline]
    pub(crate) fn successors(&self, node: u32) -> ArrayVec<(u32, u32), 8> {
        let row = 1 << self.shift;
        let cost = |by: i32| u32::from(self.costs[node.wrapping_add_signed(by) as usize]);
        let mut steps = ArrayVec::new();
        let mut step = |by: i32, length: u32| {
            if cost(by) > 0 {
                steps.push((node.wrapping_add_signed(by), length * cost(by)));
            }
        };
        [1, -1, row, -row].into_iter().for_each(|by| step(by, STRAIGHT));
        match self.rule {
            Rule::Four => {}
            Rule::Hex => [1 - row, row - 1].into_iter().for_each(|by| step(by, STRAIGHT)),
            Rule::Eight => {
                for (x, y) in [(1, row), (-1, row), (1, -row), (-1, -row)] {
                    if cost(x) > 0 && cost(y) > 0 {
                        step(x + y, DIAGONAL);
                    }
                }
            }
        }
        steps
    }

    #[inline]
    fn estimate(&self, from: u32, to: u32) -> u32 {
        let mask = (1 << self.shift) - 1;
        let x = (from & mask) as i32 - (to & mask) as i32;
        let y = (from >> self.shift) as i32 - (to >> self.shift) as i32;
        let (wide, tall) = (x.unsigned_abs(), y.unsigned_abs());
        match self.rule {
            Rule::Eight => wide.max(tall) * STRAIGHT + wide.min(tall) * (DIAGONAL - STRAIGHT),
            Rule::Four => (wide + tall) * STRAIGHT,
            Rule::Hex => (wide + tall + (x + y).unsigned_abs()) / 2 * STRAIGHT,
        }
    }

    pub(crate) fn find(&self, query: &Query) -> Option<(Vec<u32>, f64)> {
        let (start, goal) = (self.node(query.start), self.node(query.goal));
        let (successors, estimate) =
            (|&node: &u32| self.successors(node), |&node: &u32| self.estimate(node, goal));
        let (nodes, integer_cost) = astar(&start, successors, estimate, |&node| node == goal)?;
        Some((nodes, Self::cost_of(integer_cost.into())))
    }

    pub(crate) fn cost_of(integer_cost: u64) -> f64 {
        integer_cost as f64 / f64::from(STRAIGHT)
    }

    /// Whether the cells are a legal walk from the start to the goal, at the reference cost.
    pub(crate) fn confirms(&self, query: &Query, cells: impl Iterator<Item = IVec2>) -> bool {
        let nodes: Vec<u32> = cells.map(|cell| self.node(cell)).collect();
        let step = |pair: &[u32]| {
            let found = self.successors(pair[0]).into_iter().find(|step| step.0 == pair[1]);
            found.map(|(_, integer_cost)| u64::from(integer_cost))
        };
        let integer_cost: Option<u64> = nodes.windows(2).map(step).sum();
        nodes.first() == Some(&self.node(query.start))
            && nodes.last() == Some(&self.node(query.goal))
            && integer_cost
                .is_some_and(|integer_cost| is_same_cost(Self::cost_of(integer_cost), query.cost))
    }
}

/// To the precision of the published lengths.
pub(crate) fn is_same_cost(found: f64, reference: f64) -> bool {
    (found - reference).abs() <= f64::max(1e-4, 1e-5 * reference)
}
