//! A grid as a [`Graph`], for the generic searches.

use super::Grid;
use super::agent::step_rule::StepRule;
use super::coordinates::cell::NavCell;
use super::cost::{STRAIGHT, path_cost_to_f32};
use crate::graph::heuristic::{DIAGONAL_LENGTH, Heuristic};
use crate::graph::successors::Graph;

/// The open cells, joined by the legal steps of a body that fits one cell.
impl Graph for Grid {
    type Node = NavCell;
    type Cost = f64;

    fn successors(&self, cell: &NavCell) -> impl IntoIterator<Item = (NavCell, f64)> {
        let coord = self.layout.coord(*cell);
        let rule = StepRule::point(self);
        let steps = rule.moves(coord).map(move |step| {
            let length =
                if self.lattice().step_length(step) == STRAIGHT { 1.0 } else { DIAGONAL_LENGTH };
            (
                self.layout.cell(coord.step(step)),
                length * f64::from(rule.cost(coord.step(step)).to_f32()),
            )
        });
        // Portals come last among the neighbours.
        let portals = self.neighbors(*cell).skip(rule.moves(coord).count());
        steps.chain(portals.map(|(cell, cost)| (cell, cost.into())))
    }
}

impl Grid {
    /// The cells that are one legal step away, each with the cost of that step. Portals count.
    pub fn neighbors(&self, cell: impl Into<NavCell>) -> impl Iterator<Item = (NavCell, f32)> {
        let coord = self.layout.coord(cell.into());
        let rule = StepRule::point(self);
        let steps =
            rule.moves(coord).map(move |step| (coord.step(step), rule.step_cost(coord, step)));
        let portals =
            self.portals.leaving(coord).filter(move |link| rule.fits(coord) && rule.fits(link.to));
        steps
            .chain(portals.map(|link| (link.to, link.cost)))
            .map(|(coord, cost)| (self.layout.cell(coord), path_cost_to_f32(cost)))
    }

    /// Estimates the cost between two cells, allowing for this grid's layout and its cheapest terrain.
    /// The estimate ignores portals, so with them it may be too high.
    pub fn estimate(
        &self,
        heuristic: Heuristic,
        from: impl Into<NavCell>,
        to: impl Into<NavCell>,
    ) -> f64 {
        let from = self.layout.coord(from.into()).xy;
        let to = self.layout.coord(to.into()).xy;
        let distance = match heuristic {
            Heuristic::Euclidean if self.layout.is_hex() => {
                self.lattice().distance((to - from).as_dvec2())
            }
            _ => heuristic.distance(from, to),
        };
        distance * f64::from(self.cost_range.cheapest.to_f32())
    }
}
