//! The other agents that a request's paths go round.
//!
//! A mover proposes a detour, and says how much longer it may be. It is kept if a search finds one that
//! short, and lapses when the bodies that caused it have gone.

use bevy::prelude::*;
use smallvec::SmallVec;

use crate::grid::Grid;
use crate::grid::agent::body::Footprint;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::planning::path::Path;
use crate::planning::positions::Positions;

/// The most bodies that a path goes round. The oldest are forgotten.
pub(crate) const MAX_BLOCKERS: usize = 512;
/// A body that has moved this many cells no longer blocks the cells that it did.
const GONE_CELLS: f32 = 0.5;
/// A detour that is at most this many steps longer is taken without waiting.
const SHORT_DETOUR_STEPS: f32 = 8.0;
/// After this share of `NavSettings::stuck_time`, any detour is better than waiting on.
const ANY_DETOUR_AFTER: f32 = 1.0 / 3.0;

/// A body that stands in the way.
#[derive(Debug, Clone)]
pub(crate) struct Blocker {
    pub(crate) entity: Entity,
    pub(crate) feet: Vec2,
    pub(crate) floor: i32,
    pub(crate) cells: SmallVec<[LatticeCoord; 2]>,
}

/// How long a mover has been held up.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Delay {
    /// The steps that it could have taken meanwhile.
    pub(crate) steps_lost: f32,
    pub(crate) share_of_stuck_time: f32,
}

impl Delay {
    /// Waiting for as long as the detour would take loses at most twice what knowing the future would.
    fn max_extra_steps(self) -> f32 {
        if self.share_of_stuck_time < ANY_DETOUR_AFTER {
            SHORT_DETOUR_STEPS + self.steps_lost
        } else {
            f32::INFINITY
        }
    }
}

#[derive(Debug)]
struct Proposal {
    blockers: Vec<Blocker>,
    delay: Delay,
    /// Whether a search has begun with it.
    is_sent: bool,
}

/// The cells round a goal that others have taken.
#[derive(Debug, PartialEq)]
pub(crate) struct TakenCells {
    /// Where they have been looked for. What was found elsewhere before, as round another goal, still counts.
    pub(crate) area: IRect,
    /// Those that a path must not end on.
    pub(crate) ends: Vec<LatticeCoord>,
    /// Those of them that bodies stand on. A path goes round these, if it can.
    pub(crate) bodies: Vec<LatticeCoord>,
    /// A free end is worth at most this many steps more.
    pub(crate) max_extra_steps: f32,
}

impl TakenCells {
    /// A box round every cell that may be in range of the same goal as `end`, or next to one that is.
    pub(crate) fn area_round(end: LatticeCoord, range: f32, footprint: Footprint) -> IRect {
        // On hexes, a cell can be a sixth farther off along an axis than in a straight line.
        let cells =
            (2.5 * range).min(LatticeCoord::LIMIT as f32) as i32 + 3 * footprint.span().1 + 2;
        IRect::from_corners(end.xy, end.xy).inflate(cells)
    }
}

#[derive(Debug, Default, PartialEq)]
enum TakenEnds {
    #[default]
    None,
    /// `has_path` once one has been found that ends on none of the cells.
    Avoided { cells: Box<TakenCells>, goes_round: bool, has_path: bool },
    /// Every end is taken, so any will do.
    All,
}

#[derive(Debug, Default)]
pub(super) struct Detour {
    blockers: Vec<Blocker>,
    proposal: Option<Box<Proposal>>,
    taken_ends: TakenEnds,
}

/// The cells that one search avoids on account of other agents.
#[derive(Default)]
pub(crate) struct DetourCells {
    pub(crate) blocked: Vec<LatticeCoord>,
    pub(crate) occupied: Vec<LatticeCoord>,
}

impl DetourCells {
    pub(crate) fn count(&self) -> usize {
        self.blocked.len() + self.occupied.len()
    }
}

impl Detour {
    #[inline]
    pub(super) fn has_blockers(&self) -> bool {
        !self.blockers.is_empty()
    }

    /// Whether a search has yet to say what comes of the last proposal.
    pub(super) fn is_undecided(&self) -> bool {
        self.proposal.is_some()
            || matches!(self.taken_ends, TakenEnds::Avoided { has_path: false, .. })
    }

    /// Returns whether the proposal has any cell that is not avoided already.
    pub(super) fn propose(&mut self, mut blockers: Vec<Blocker>, delay: Delay) -> bool {
        let is_known = |new: &Blocker| {
            new.cells.iter().all(|cell| {
                self.blockers.iter().any(|old| old.entity == new.entity && old.cells.contains(cell))
            })
        };
        blockers.retain(|blocker| !is_known(blocker));
        let is_new = self.proposal.is_none() && !blockers.is_empty();
        if is_new {
            self.proposal = Some(Box::new(Proposal { blockers, delay, is_sent: false }));
        }
        is_new
    }

    /// Returns false if a search has shown that no end is free.
    pub(super) fn avoid_ends(&mut self, mut cells: TakenCells) -> bool {
        if let TakenEnds::Avoided { cells: before, .. } = &self.taken_ends {
            let area = cells.area;
            cells.ends.extend(before.ends.iter().filter(|end| !area.contains(end.xy)));
        }
        let may_help = self.taken_ends != TakenEnds::All;
        if may_help {
            self.taken_ends = TakenEnds::Avoided {
                goes_round: !cells.bodies.is_empty(),
                cells: Box::new(cells),
                has_path: false,
            };
        }
        may_help
    }

    pub(super) fn has_no_free_end(&self) -> bool {
        self.taken_ends == TakenEnds::All
    }

    pub(super) fn knows_of_body_on(&self, coord: LatticeCoord) -> bool {
        matches!(&self.taken_ends, TakenEnds::Avoided { cells, .. } if cells.bodies.contains(&coord))
    }

    pub(super) fn forget_ends(&mut self) {
        self.taken_ends = TakenEnds::None;
    }

    /// Forgets the bodies that have gone. Returns whether there were any.
    pub(super) fn drop_lapsed(&mut self, grid: &Grid, positions: &Positions) -> bool {
        let count = self.blockers.len();
        self.blockers.retain(|blocker| {
            positions.feet(grid, blocker.entity).is_some_and(|(feet, floor)| {
                floor == blocker.floor
                    && feet.distance(blocker.feet) < GONE_CELLS * grid.cell_width()
            })
        });
        self.blockers.len() < count
    }

    /// The cells for a search that begins now.
    pub(super) fn begin_search(&mut self) -> DetourCells {
        let proposed = self.proposal.iter_mut().flat_map(|proposal| {
            proposal.is_sent = true;
            &proposal.blockers
        });
        let blockers = self.blockers.iter().chain(proposed);
        let mut avoided = DetourCells {
            blocked: blockers.flat_map(|blocker| blocker.cells.iter().copied()).collect(),
            occupied: Vec::new(),
        };
        if let TakenEnds::Avoided { cells, goes_round, .. } = &self.taken_ends {
            avoided.occupied.clone_from(&cells.ends);
            avoided.blocked.extend(cells.bodies.iter().filter(|_| *goes_round));
        }
        avoided
    }

    /// Takes the path that a search has found in place of the `old` one, unless waiting is better.
    pub(super) fn accept(&mut self, path: &Path, old: Option<&Path>) -> bool {
        let extra = old
            .map_or(0, |old| path.steps_to_checkpoint().saturating_sub(old.steps_to_checkpoint()));
        if let Some(proposal) = self.proposal.take_if(|proposal| proposal.is_sent) {
            if extra as f32 > proposal.delay.max_extra_steps() {
                return false;
            }
            self.blockers.extend(proposal.blockers);
            self.blockers.drain(..self.blockers.len().saturating_sub(MAX_BLOCKERS));
        }
        if let TakenEnds::Avoided { cells, has_path: has_path @ false, .. } = &mut self.taken_ends {
            if extra as f32 > cells.max_extra_steps {
                self.give_up();
                return false;
            }
            *has_path = true;
        }
        true
    }

    /// Drops the newest of what a search has failed to get round.
    pub(super) fn give_up(&mut self) {
        if self.proposal.take_if(|proposal| proposal.is_sent).is_some() {
            return;
        }
        match &mut self.taken_ends {
            TakenEnds::Avoided { goes_round: goes_round @ true, .. } => *goes_round = false,
            TakenEnds::Avoided { .. } => self.taken_ends = TakenEnds::All,
            TakenEnds::None | TakenEnds::All => self.blockers.clear(),
        }
    }
}
