//! One agent's view of a map, prepared for the A* of the `pathfinding` crate.

use arrayvec::ArrayVec;
use bevy::math::IVec2;
use bevy_navgrid::prelude::Route;
use pathfinding::prelude::astar;

use crate::plain::{PlainMap, STRAIGHT, cost_of_walk, octile};

/// What the costs of cells cannot express.
pub(super) enum Feature {
    None,
    /// The steps that a fence forbids, as pairs of nodes with the lower first.
    Fence([[u32; 2]; 5]),
    /// The ends of a two-way portal of cost 1.
    Portal([u32; 2]),
    /// A path may end on the goal or on any of the eight cells round it.
    Within,
}

pub(super) struct Peer {
    pub(super) map: PlainMap,
    /// The map's costs are integers, and this one stands for a cost of 1.
    pub(super) unit: u8,
    pub(super) feature: Feature,
}

impl Peer {
    pub(super) fn new(map: PlainMap) -> Self {
        Self { map, unit: 1, feature: Feature::None }
    }

    /// Closes the edge east of `west`, and the diagonals past both ends of that edge.
    pub(super) fn add_fence(&mut self, west: IVec2) {
        let east = west + IVec2::X;
        let up = IVec2::Y;
        let steps = [
            [west, east],
            [west, east + up],
            [east, west + up],
            [west - up, east],
            [east - up, west],
        ];
        self.feature = Feature::Fence(steps.map(|step| step.map(|cell| self.map.node(cell))));
    }

    #[inline]
    fn successors(&self, node: u32) -> ArrayVec<(u32, u32), 9> {
        let mut steps: ArrayVec<_, 9> = self.map.successors(node).into_iter().collect();
        match self.feature {
            Feature::Fence(closed) if closed.as_flattened().contains(&node) => {
                steps.retain(|&mut (to, _)| !closed.contains(&[node.min(to), node.max(to)]));
            }
            Feature::Portal([a, b]) if node == a => steps.push((b, STRAIGHT)),
            Feature::Portal([a, b]) if node == b => steps.push((a, STRAIGHT)),
            _ => {}
        }
        steps
    }

    /// The cost of the cheapest path. Each feature has its own A*, so that none slows another.
    pub(super) fn find(&self, start: IVec2, goal: IVec2) -> Option<f64> {
        let map = &self.map;
        let from = map.node(start);
        let to = map.node(goal);
        let by_costs = |&node: &u32| map.successors(node);
        let by_feature = |&node: &u32| self.successors(node);
        let direct = |&node: &u32| map.estimate(node, to);
        let is_goal = |&node: &u32| node == to;
        let (_, integer_cost) = match self.feature {
            Feature::None => astar(&from, by_costs, direct, is_goal),
            Feature::Fence(_) => astar(&from, by_feature, direct, is_goal),
            Feature::Portal([a, b]) => {
                let after_a = STRAIGHT + direct(&b);
                let after_b = STRAIGHT + direct(&a);
                let estimate = |&node: &u32| {
                    let through_a = map.estimate(node, a) + after_a;
                    let through_b = map.estimate(node, b) + after_b;
                    direct(&node).min(through_a).min(through_b)
                };
                astar(&from, by_feature, estimate, is_goal)
            }
            Feature::Within => {
                let estimate = |&node: &u32| {
                    let gap = ((map.cell(node) - goal).abs() - 1).max(IVec2::ZERO).as_uvec2();
                    octile(gap.x, gap.y)
                };
                astar(&from, by_costs, estimate, |node| estimate(node) == 0)
            }
        }?;
        Some(PlainMap::cost_of(integer_cost.into()) / f64::from(self.unit))
    }

    /// The cost of the route, if it is a legal walk from the start to the goal.
    pub(super) fn walk(&self, start: IVec2, goal: IVec2, route: &Route) -> Option<f64> {
        let nodes: Vec<u32> = route.cells().map(|cell| self.map.node(cell.xy())).collect();
        let range = if matches!(self.feature, Feature::Within) { 1.5 } else { 0.0 };
        let end = self.map.cell(*nodes.last()?);
        if nodes[0] != self.map.node(start) || (end - goal).as_vec2().length() > range {
            return None;
        }
        Some(cost_of_walk(&nodes, |node| self.successors(node))? / f64::from(self.unit))
    }

    /// For each node, a label that its connected component shares. Walls have none.
    pub(super) fn label_regions(&self, open: &[IVec2]) -> Vec<Option<u32>> {
        let mut labels = vec![None; self.map.node_count()];
        for seed in open.iter().map(|&cell| self.map.node(cell)) {
            let mut stack = vec![seed];
            while let Some(node) = stack.pop() {
                if labels[node as usize].is_none() {
                    labels[node as usize] = Some(seed);
                    stack.extend(self.successors(node).into_iter().map(|(to, _)| to));
                }
            }
        }
        labels
    }
}
