//! The way out for a body that stands where it does not fit: in a wall, on forbidden ground, or in too
//! small a space.
//!
//! The body may cross only what covers it, as a [`Passable`] says. Of the exits that it can get to, it takes
//! one with room, and then one on the side of its goal or that it came from, and then the nearest. It
//! waits at a door only if it must.

mod passable;
mod rooms;

use std::cmp::Reverse;

use bevy::math::{DVec2, IVec2};

pub(crate) use self::passable::Passable;
use self::rooms::{ROOMY, Rooms};
use crate::graph::algorithm::Algorithm;
use crate::graph::explorer::Explorer;
use crate::grid::agent::body::Footprint;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::direction::Direction;

/// The most cells that one search expands. A straight way out may be of any length.
const MAX_EXPANSIONS: u64 = 4096;

/// The cells from where a body stands to the first on which it fits.
#[derive(Debug)]
pub(crate) struct WayOut {
    /// Each shares an edge with the next. They are for a body of `footprint`.
    cells: Vec<LatticeCoord>,
    footprint: Footprint,
    /// From the cell that the real body stands on to the one in `cells`.
    offset: IVec2,
    /// Whether the body can go straight to the exit.
    is_straight: bool,
}

impl WayOut {
    /// Where the body stands at the end.
    pub(crate) fn exit(&self) -> LatticeCoord {
        self.cells[self.cells.len() - 1].offset(-self.offset)
    }

    /// Where a body that goes cell by cell steps from `coord`. `None` if that is not on the way.
    pub(crate) fn step_from(&self, coord: LatticeCoord) -> Option<LatticeCoord> {
        let next = self.cells.get(self.index_of(coord.offset(self.offset))? + 1)?;
        Some(next.offset(-self.offset))
    }

    /// The points that a body at `feet` has still to go through. `None` if it is not on the way.
    pub(crate) fn points_from(
        &self,
        rule: &StepRule,
        feet: DVec2,
        floor: i32,
    ) -> Option<impl Iterator<Item = DVec2>> {
        let crossing = StepRule { footprint: self.footprint, ..*rule };
        let index = self
            .index_of(crossing.coord_at(feet, floor))
            .or_else(|| self.index_of(rule.coord_at(feet, floor).offset(self.offset)))?;
        let turns = if self.is_straight { &[] } else { &self.cells[index + 1..] };
        Some(
            turns
                .iter()
                .map(move |&coord| crossing.centre(coord))
                .chain([rule.centre(self.exit())]),
        )
    }

    fn index_of(&self, coord: LatticeCoord) -> Option<usize> {
        self.cells.iter().position(|&cell| cell == coord)
    }
}

/// A body that has to get out.
pub(crate) struct Escape<'a> {
    pub(crate) rule: StepRule<'a>,
    pub(crate) passable: Passable<'a>,
    pub(crate) feet: DVec2,
    pub(crate) floor: i32,
    pub(crate) goal: Option<LatticeCoord>,
    pub(crate) came_from: Option<LatticeCoord>,
}

/// How good an exit is. The least is best, and fields are compared in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ExitOrder {
    /// The cells that can be reached, up to [`ROOMY`]. A room with the goal in it is roomy enough.
    room: Reverse<usize>,
    is_unknown_side: bool,
    passes_door: bool,
    /// Zero for the nearest exits in a straight line.
    steps: u32,
    misses_goal: bool,
    length_to_goal: u64,
}

impl ExitOrder {
    /// Whether no farther exit can be better.
    fn is_final(self) -> bool {
        self.room.0 == ROOMY && !self.is_unknown_side && !self.passes_door
    }
}

/// Keeps its memory between searches.
pub(crate) struct WayOutSearch {
    explorer: Explorer<LatticeCoord, u32>,
    rooms: Rooms,
    /// The cells that have been looked at since [`Self::begin_tick`].
    work: u64,
}

impl Default for WayOutSearch {
    fn default() -> Self {
        Self { explorer: Explorer::new(Algorithm::BreadthFirst), rooms: Rooms::default(), work: 0 }
    }
}

impl WayOutSearch {
    /// Forgets what holds for one snapshot only.
    pub(crate) fn begin_tick(&mut self) {
        self.rooms.clear();
        self.work = 0;
    }

    pub(crate) fn work(&self) -> u64 {
        self.work
    }

    /// `first_choices` are tried in a straight line before any search, and are mostly the answer.
    pub(crate) fn find(
        &mut self,
        escape: &Escape,
        first_choices: &[LatticeCoord],
    ) -> Option<WayOut> {
        let mut best: Option<(ExitOrder, WayOut)> = None;
        for &exit in first_choices {
            let Some(way) = escape.straight_to(exit) else { continue };
            self.work += way.cells.len() as u64;
            let order = self.rate(escape, exit, 0, false);
            if best.as_ref().is_none_or(|(best, _)| order < *best) {
                best = Some((order, way));
            }
        }
        let Escape { rule, passable, .. } = escape;
        self.explorer.clear();
        self.explorer.start(passable.start, |_| 0).ok()?;
        let max_work = self.work + MAX_EXPANSIONS;
        while !best.as_ref().is_some_and(|(best, _)| best.is_final())
            && self.work < max_work
            && let Some(index) = self.explorer.peek()
        {
            self.work += 1;
            let coord = *self.explorer.node(index);
            let exit = coord.offset(-passable.offset);
            let is_exit = rule.fits(exit);
            if is_exit {
                let is_door = |coord: LatticeCoord| coord != passable.start && rule.is_door(coord);
                let passes_door = rule.has_doors()
                    && self.explorer.ancestry(index).any(|reached| is_door(reached.node));
                let order = self.rate(escape, exit, self.explorer.cost(index) + 1, passes_door);
                if best.as_ref().is_none_or(|(best, _)| order < *best) {
                    let mut cells: Vec<_> =
                        self.explorer.ancestry(index).map(|reached| reached.node).collect();
                    cells.reverse();
                    best = Some((order, escape.way_by(cells, false)));
                }
            }
            let steps = rule
                .grid
                .lattice()
                .faces()
                .filter(|&step| !is_exit && passable.allows(coord, step));
            self.explorer.expand(index, steps.map(|step| (coord.step(step), 1)), |_| 0).ok()?;
        }
        best.map(|(_, way)| way)
    }

    fn rate(
        &mut self,
        escape: &Escape,
        exit: LatticeCoord,
        steps: u32,
        passes_door: bool,
    ) -> ExitOrder {
        let rule = &escape.rule;
        let room = self.rooms.room_of(rule, exit, &mut self.work);
        let [goal, came_from] =
            [escape.goal, escape.came_from].map(|side| side.filter(|&coord| rule.fits(coord)));
        let leads_to =
            |side: Option<_>| side.is_some_and(|coord| self.rooms.leads_to(rule, exit, coord));
        let leads_to_goal = leads_to(goal);
        let length_to = |goal: LatticeCoord| rule.grid.lattice().walk_length(goal.xy - exit.xy);
        ExitOrder {
            room: Reverse(if leads_to_goal { ROOMY } else { room }),
            is_unknown_side: goal.or(came_from).is_some() && !leads_to_goal && !leads_to(came_from),
            passes_door,
            steps,
            misses_goal: !leads_to_goal,
            length_to_goal: escape.goal.map_or(0, length_to),
        }
    }
}

impl Escape<'_> {
    /// The straight way to an exit, unless it crosses something that it must not.
    pub(crate) fn straight_to(&self, exit: LatticeCoord) -> Option<WayOut> {
        let Self { rule, passable, .. } = self;
        let crossing = StepRule { footprint: passable.footprint, ..*rule };
        let end = exit.offset(passable.offset);
        let mut cells = vec![passable.start];
        let from = crossing.lattice_point(self.feet);
        let to = crossing.lattice_point(rule.centre(exit));
        rule.grid.lattice().trace(from, to, |xy, _| {
            let last = cells[cells.len() - 1];
            if xy == last.xy {
                return true;
            }
            let step =
                Direction::of(xy - last.xy).filter(|&step| rule.grid.lattice().faces().has(step));
            // A body stops before a door, and so goes there cell by cell.
            let goes_on = last != end
                && !rule.is_shut(
                    last.offset(-passable.offset),
                    LatticeCoord { xy, ..last }.offset(-passable.offset),
                )
                && step.is_some_and(|step| passable.allows(last, step));
            if goes_on {
                cells.push(LatticeCoord { xy, floor: self.floor });
            }
            goes_on
        });
        (cells.last() == Some(&end)).then(|| self.way_by(cells, true))
    }

    fn way_by(&self, cells: Vec<LatticeCoord>, is_straight: bool) -> WayOut {
        WayOut {
            cells,
            footprint: self.passable.footprint,
            offset: self.passable.offset,
            is_straight,
        }
    }
}
