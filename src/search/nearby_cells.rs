//! Lists the cells that a body can walk to, the fewest steps first (breadth-first search).

use std::collections::VecDeque;

use bevy::platform::collections::HashSet;

use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;

/// The cells that a body on `start` can walk to without getting over `distance` cells from it, or taking a portal. Each comes with
/// its number of steps.
pub(crate) fn nearby_cells(
    rule: &StepRule,
    start: LatticeCoord,
    distance: f64,
) -> impl Iterator<Item = (LatticeCoord, u32)> {
    let mut seen = HashSet::from([start]);
    let mut queue = VecDeque::from([(start, 0)]);
    std::iter::from_fn(move || {
        let (coord, steps) = queue.pop_front()?;
        for next in rule.moves(coord).map(|step| coord.step(step)) {
            let is_near = rule.grid.lattice().distance((next.xy - start.xy).as_dvec2()) <= distance;
            if is_near && seen.insert(next) {
                queue.push_back((next, steps + 1));
            }
        }
        Some((coord, steps))
    })
}
