//! A map laid out for the `pathfinding` crate, which also walks other searches' answers again.

use arrayvec::ArrayVec;
use bevy::math::IVec2;
use bevy_navgrid::prelude::{NavCell, Route};
use pathfinding::prelude::astar;

use crate::level::{Query, Rule};
use crate::map_files::Map;

pub(crate) const STRAIGHT: u32 = 5741;
const DIAGONAL: u32 = 8119;
pub(crate) const SIDES: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];

/// Padded with walls, in rows whose length is a power of two.
#[derive(Clone)]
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
    pub(crate) fn cell(&self, node: u32) -> IVec2 {
        IVec2::new((node & ((1 << self.shift) - 1)) as i32, (node >> self.shift) as i32) - 1
    }

    /// One more than the highest node.
    pub(crate) fn node_count(&self) -> usize {
        self.costs.len()
    }

    /// Zero for a wall. The cell may be one step off the map.
    pub(crate) fn cost(&self, cell: IVec2) -> u8 {
        self.costs[self.node(cell) as usize]
    }

    pub(crate) fn set_cost(&mut self, cell: IVec2, cost: u8) {
        let node = self.node(cell);
        self.costs[node as usize] = cost;
    }

    pub(crate) fn is_open(&self, cell: IVec2) -> bool {
        self.cost(cell) > 0
    }

    /// Whether the cell is a wall that shares an edge with an open cell.
    pub(crate) fn is_exposed_wall(&self, cell: IVec2) -> bool {
        !self.is_open(cell) && SIDES.iter().any(|&side| self.is_open(cell + side))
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
    pub(crate) fn estimate(&self, from: u32, to: u32) -> u32 {
        let mask = (1 << self.shift) - 1;
        let x = (from & mask) as i32 - (to & mask) as i32;
        let y = (from >> self.shift) as i32 - (to >> self.shift) as i32;
        let (wide, tall) = (x.unsigned_abs(), y.unsigned_abs());
        match self.rule {
            Rule::Eight => octile(wide, tall),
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

    /// The cost of the cells, if they are a legal walk from the start to the goal.
    pub(crate) fn walk(&self, query: &Query, cells: impl Iterator<Item = IVec2>) -> Option<f64> {
        let nodes: Vec<u32> = cells.map(|cell| self.node(cell)).collect();
        if nodes.first() != Some(&self.node(query.start))
            || nodes.last() != Some(&self.node(query.goal))
        {
            return None;
        }
        cost_of_walk(&nodes, |node| self.successors(node))
    }

    /// Whether the route is a legal walk from the start to the goal, and both has and states the
    /// reference cost.
    pub(crate) fn confirms(&self, query: &Query, route: &Route) -> bool {
        let walked = self.walk(query, route.cells().map(NavCell::xy));
        is_same_cost(route.cost().into(), query.cost)
            && walked.is_some_and(|cost| is_same_cost(cost, query.cost))
    }
}

#[inline]
pub(crate) fn octile(wide: u32, tall: u32) -> u32 {
    wide.max(tall) * STRAIGHT + wide.min(tall) * (DIAGONAL - STRAIGHT)
}

/// `None` if a step is not among the successors.
pub(crate) fn cost_of_walk<Steps: IntoIterator<Item = (u32, u32)>>(
    nodes: &[u32],
    successors: impl Fn(u32) -> Steps,
) -> Option<f64> {
    let step_cost = |pair: &[u32]| {
        let steps = successors(pair[0]).into_iter().filter(|&(to, _)| to == pair[1]);
        steps.map(|(_, integer_cost)| u64::from(integer_cost)).min()
    };
    nodes.windows(2).map(step_cost).sum::<Option<u64>>().map(PlainMap::cost_of)
}

/// To the precision of the published lengths.
pub(crate) fn is_same_cost(found: f64, reference: f64) -> bool {
    (found - reference).abs() <= f64::max(1e-4, 1e-5 * reference)
}
