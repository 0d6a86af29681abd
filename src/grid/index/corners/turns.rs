//! What a corner is, and which turns a shortest path can take at one.
//!
//! ```text
//!   · · ·      c is a corner: its obstacle is the blocked diagonal whose two sides are open. A path that
//!   · c ·      runs north-east or south-west can bend round this one, so c is *usable* for that slope. On
//!   · · #      the other slope the obstacle is straight ahead or behind, and a path has no cause to visit c.
//! ```

use bevy::math::IVec2;

use crate::grid::coordinates::diagonals::Diagonals;
use crate::grid::coordinates::direction::{Direction, Directions};
use crate::grid::coordinates::lattice::Lattice;
use crate::grid::index::support::runs::direct_runs;

/// The only lattice that has a corner graph.
pub(crate) const LATTICE: Lattice = Lattice::Square(Diagonals::NoCornerCutting);

/// The obstacles of a cell with these moves. It is a corner if it has any.
#[inline(always)]
pub(super) fn obstacles(moves: Directions) -> Directions {
    let straight = moves.0 & 0x0f;
    let between_open_sides = (straight & (straight >> 1 | straight << 3)) << 4;
    Directions(between_open_sides).except(moves)
}

/// The obstacles that make a corner usable for a slope: 0 rises towards the east, and 1 falls.
#[inline(always)]
pub(super) const fn usable_obstacles(slope: usize) -> Directions {
    Directions([0b1010_0000, 0b0101_0000][slope])
}

/// The one or two directions of the steps of a direct walk.
#[inline(always)]
pub(super) fn steps_of(offset: IVec2) -> Directions {
    let [diagonal, straight] = direct_runs(LATTICE, offset);
    let bit = |steps, direction: Direction| u8::from(steps > 0) << direction.index();
    Directions(bit(diagonal.steps, diagonal.direction) | bit(straight.steps, straight.direction))
}

/// The same steps, taken backwards.
pub(super) fn reversed(steps: Directions) -> Directions {
    Directions((steps.0 & 0x33) << 2 | (steps.0 & 0xcc) >> 2)
}

/// Whether a corner is usable for an edge with these steps, so that a path can go on from it. A straight edge
/// lies on both slopes.
pub(super) fn is_taut(obstacles: Directions, steps: Directions) -> bool {
    let mut diagonals = steps.except(Directions::STRAIGHT);
    diagonals.all(|step| obstacles.and(usable_obstacles(step.index() & 1)) != Directions::NONE)
}

/// The steps that no shortest path takes from a corner, on the edge after one with the steps `arrival`.
///
/// The steps of an edge can be taken in any order. So if any step in and any step out differ by more than 45°,
/// they can be made to meet at the corner, and one step then cuts the turn. The exception is two straight steps
/// round the corner's own obstacle. A cut path is strictly cheaper, so a search may drop such turns even though
/// it remembers only one of the cheapest ways to each corner.
#[inline(always)]
pub(super) fn banned_steps(obstacles: Directions, arrival: Directions) -> Directions {
    BANNED[usize::from(obstacles.0 >> 4)][usize::from(arrival.0)]
}

static BANNED: [[Directions; 256]; 16] = {
    let mut table = [[Directions::NONE; 256]; 16];
    let mut entry = 0;
    while entry < 16 * 256 {
        let obstacles = Directions(((entry / 256) << 4) as u8);
        let arrival = entry % 256;
        // Each set of steps is a smaller one, and its lowest step.
        if arrival != 0 {
            let lowest = Direction::from_index((arrival as u8).trailing_zeros() as usize);
            let of_others = table[entry / 256][arrival & (arrival - 1)];
            table[entry / 256][arrival] = of_others.or(banned_after(obstacles, lowest));
        }
        entry += 1;
    }
    table
};

const fn banned_after(obstacles: Directions, step: Direction) -> Directions {
    let index = step.index();
    let mut allowed = Directions::NONE.with(step);
    if step.is_diagonal() {
        let sides = [Direction::from_index(index - 4), Direction::from_index((index - 3) % 4)];
        return Directions::ALL.except(allowed.with(sides[0]).with(sides[1]));
    }
    let ahead = step.turns();
    let behind = step.opposite().turns();
    let mut turn = 0;
    while turn < 2 {
        allowed = allowed.with(ahead[turn].1);
        let (side, obstacle) = behind[turn];
        if obstacles.has(obstacle) {
            allowed = allowed.with(side);
        }
        turn += 1;
    }
    Directions::ALL.except(allowed)
}
