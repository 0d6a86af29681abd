//! A walk over cells, as runs of steps in one direction.

use bevy::math::IVec2;

use crate::grid::coordinates::diagonals::Diagonals;
use crate::grid::coordinates::direction::Direction;
use crate::grid::coordinates::lattice::Lattice;
use crate::grid::cost::PathCost;
use crate::grid::storage::store::{Node, Store};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Run {
    pub(crate) direction: Direction,
    pub(crate) steps: u32,
}

impl Run {
    #[inline(always)]
    pub(crate) fn offset(&self) -> IVec2 {
        self.direction.offset() * self.steps as i32
    }
}

/// No run is empty, and none has the direction of the one before.
#[derive(Debug, Default)]
pub(crate) struct Walk(pub(crate) Vec<Run>);

impl Walk {
    #[inline(always)]
    pub(crate) fn push(&mut self, run: Run) {
        match self.0.last_mut() {
            Some(last) if last.direction == run.direction => last.steps += run.steps,
            _ if run.steps > 0 => self.0.push(run),
            _ => {}
        }
    }
}

/// The two runs of a shortest walk by `offset` over open ground, any diagonal first. Either may be empty.
#[inline(always)]
pub(crate) fn direct_runs(lattice: Lattice, offset: IVec2) -> [Run; 2] {
    let is_westward = usize::from(offset.x < 0);
    let is_southward = usize::from(offset.y < 0);
    let run = |direction, steps| Run { direction: Direction::from_index(direction), steps };
    let across = run(2 * is_westward, offset.x.unsigned_abs());
    let along = run(1 + 2 * is_southward, offset.y.unsigned_abs());
    let has_diagonal = match lattice {
        Lattice::Square(diagonals) => diagonals != Diagonals::Never,
        Lattice::Hex => is_westward != is_southward,
    };
    if !has_diagonal {
        return [across, along];
    }
    let diagonal = 4 + 2 * is_southward + (is_westward ^ is_southward);
    let longer = if across.steps > along.steps { across } else { along };
    [
        run(diagonal, across.steps.min(along.steps)),
        Run { steps: across.steps.abs_diff(along.steps), ..longer },
    ]
}

/// The cost of taking `runs` from `node`, or `None` if a step is not allowed.
#[inline]
pub(crate) fn cost_of_runs(
    store: &Store,
    lattice: Lattice,
    mut node: Node,
    runs: &[Run],
) -> Option<PathCost> {
    let mut total = 0;
    for run in runs {
        let mut costs = 0;
        for _ in 0..run.steps {
            if !store.moves(node).has(run.direction) {
                return None;
            }
            node = store.step(node, run.direction);
            costs += store.cost(node).times(1);
        }
        total += costs * lattice.step_length(run.direction);
    }
    Some(total)
}
