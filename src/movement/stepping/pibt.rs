//! One round of PIBT, priority inheritance with backtracking (Okumura et al., 2022).
//!
//! Agents choose their next cells in order of urgency. One whose cell is chosen must choose at once,
//! and if it finds none, the first tries its next best.

use bevy::math::IVec2;
use bevy::platform::collections::{HashMap, HashSet};
use fastrand::Rng;
use smallvec::SmallVec;

use super::distance_cache::{DistanceCache, FAR, LocalSearch};
use crate::grid::agent::body::Footprint;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::cost::PathCost;
use crate::planning::path::Path;

/// The longest chain of agents that make way for one, which bounds the stack.
const MAX_CHAIN: usize = 128;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mobility {
    /// It may move in this round.
    Free,
    /// It is in the middle of a step.
    Moving,
    /// It will not make way.
    Fixed,
}

pub(super) struct PibtAgent<'a> {
    pub(super) rule: StepRule<'a>,
    pub(super) guide: &'a mut DistanceCache,
    pub(super) path: Option<&'a Path>,
    /// Where it stands, or is stepping to.
    pub(super) coord: LatticeCoord,
    pub(super) state: Mobility,
    /// The next cell of its route, if it is on that, or its own if it is where it wants to be.
    pub(super) onward: Option<LatticeCoord>,
    /// It takes no cell but that one.
    pub(super) is_strict: bool,
    pub(super) next: Option<LatticeCoord>,
}

impl PibtAgent<'_> {
    pub(super) fn is_wide(&self) -> bool {
        self.rule.footprint != Footprint::Cell
    }

    pub(super) fn coords_at(
        &self,
        coord: LatticeCoord,
    ) -> impl Iterator<Item = LatticeCoord> + use<> {
        self.rule.footprint.offsets().map(move |offset| coord.offset(offset))
    }

    /// Whether others may ask it to move, now or when it has finished its step.
    pub(super) fn makes_way(&self) -> bool {
        self.state != Mobility::Fixed && !self.is_wide()
    }
}

/// The middle of a step, which is the same for two that swap or that cross on diagonals.
pub(super) fn crossing(from: LatticeCoord, to: LatticeCoord) -> (IVec2, i32) {
    (from.xy + to.xy, to.floor)
}

/// Who is where. It keeps its memory between ticks.
pub(super) struct ReservationTable {
    pub(super) standing: HashMap<LatticeCoord, usize>,
    pub(super) chosen: HashMap<LatticeCoord, usize>,
    pub(super) crossings: HashSet<(IVec2, i32)>,
    scout: LocalSearch,
    /// Breaks ties. Its seed is fixed, so runs repeat.
    pub(super) rng: Rng,
}

impl Default for ReservationTable {
    fn default() -> Self {
        let (standing, chosen, crossings, scout) = Default::default();
        Self { standing, chosen, crossings, scout, rng: Rng::with_seed(0) }
    }
}

pub(super) struct Round<'a> {
    pub(super) pawns: Vec<PibtAgent<'a>>,
    pub(super) board: &'a mut ReservationTable,
}

pub(super) type Choices = SmallVec<[LatticeCoord; 10]>;

impl Round<'_> {
    pub(super) fn distance(&mut self, who: usize, coord: LatticeCoord) -> PathCost {
        let pawn = &mut self.pawns[who];
        pawn.guide.distance(&pawn.rule, pawn.path, coord, &mut self.board.scout)
    }

    /// The others that stand where a pawn would on `coord`.
    pub(super) fn in_the_way(
        &self,
        who: usize,
        coord: LatticeCoord,
    ) -> impl Iterator<Item = (LatticeCoord, usize)> {
        let standing = self.pawns[who]
            .coords_at(coord)
            .filter_map(|coord| Some((coord, *self.board.standing.get(&coord)?)));
        standing.filter(move |&(_, other)| other != who)
    }

    /// One in the way on `coord` whom the pawn cannot ask to move.
    pub(super) fn barrier(&self, who: usize, coord: LatticeCoord) -> Option<usize> {
        let mut others = self.in_the_way(who, coord).map(|(_, other)| other);
        others.find(|&other| !self.pawns[other].makes_way() || self.pawns[who].is_wide())
    }

    /// Its own cell and those a step away, best first.
    pub(super) fn choices(&mut self, who: usize) -> Choices {
        let PibtAgent { rule, coord: here, onward, is_strict, .. } = self.pawns[who];
        if is_strict || !rule.fits(here) {
            return onward.into_iter().chain([here]).collect();
        }

        // Always preferring a free cell can lead two agents round the same loop for ever.
        let minds_others = self.board.rng.u8(..4) > 0;
        let own_rest = self.distance(who, here);
        let mut ranked: SmallVec<[_; 10]> = SmallVec::new();
        for (coord, step) in
            rule.moves(here).map(|step| (here.step(step), Some(step))).chain([(here, None)])
        {
            // Nobody jumps off a ledge to make way.
            let can_return = step.is_none_or(|step| rule.moves(coord).has(step.opposite()));
            if !can_return && Some(coord) != onward {
                continue;
            }
            let rest = self.distance(who, coord);
            let is_taken =
                minds_others && self.board.standing.get(&coord).is_some_and(|&other| other != who);
            let luck = self.board.rng.u32(..);
            // Among the steps that lead nearer, their own cost counts too.
            let detour = step.map_or(0, |step| rule.step_cost(here, step)) + rest;
            let is_nearer = rest < own_rest;
            ranked.push((
                (
                    !is_nearer,
                    if is_nearer { detour } else { rest },
                    rest == FAR && coord != here,
                    is_taken,
                    Some(coord) != onward,
                    luck,
                ),
                coord,
            ));
        }
        ranked.sort_unstable();
        let mut choices: Choices = ranked.into_iter().map(|(_, coord)| coord).collect();
        // A portal's far end is no neighbour.
        if let Some(onward) = onward.filter(|onward| !choices.contains(onward)) {
            choices.insert(0, onward);
        }
        choices
    }

    /// Lets a free pawn choose, unless the cell that it wants is about to have someone on it whom it
    /// can ask to move.
    pub(super) fn lead(&mut self, who: usize) {
        let is_at_home = |pawn: &PibtAgent| {
            pawn.onward == Some(pawn.coord) && self.board.standing.get(&pawn.coord) == Some(&who)
        };
        if self.pawns[who].next.is_some() || is_at_home(&self.pawns[who]) {
            return;
        }
        let onward = self.pawns[who].onward;
        if let Some(coord) = onward.filter(|&coord| self.in_the_way(who, coord).next().is_none())
            && !self.is_corridor(who, coord)
            && self.claim(who, coord)
        {
            return;
        }
        // Distances know nothing of those who will not move, so only a new path leads round them.
        let choices = match onward.filter(|&coord| self.barrier(who, coord).is_some()) {
            Some(coord) => [coord, self.pawns[who].coord].into_iter().collect(),
            None => self.choices(who),
        };
        let is_moving =
            |(_, other): (LatticeCoord, usize)| self.pawns[other].state == Mobility::Moving;
        if !choices.first().is_some_and(|&best| self.in_the_way(who, best).any(is_moving)) {
            self.choose(who, choices, 0);
        }
    }

    /// Has a pawn that nobody has asked to move, and that is where it wants to be, stay there.
    pub(super) fn stay(&mut self, who: usize) {
        let pawn = &mut self.pawns[who];
        if pawn.onward == Some(pawn.coord) {
            pawn.next.get_or_insert(pawn.coord);
        }
    }

    /// Returns whether the pawn has left its cell.
    fn choose(&mut self, who: usize, mut choices: Choices, chain: usize) -> bool {
        let here = self.pawns[who].coord;
        let best = choices.first().copied();
        let partner = best.and_then(|best| self.swap_partner(who, best));
        if let Some(partner) = partner {
            // Best of all is a free cell beside the partner's way.
            let theirs = self.pawns[partner].coord;
            choices.reverse();
            choices.sort_by_cached_key(|&coord| {
                let is_no_way_back = coord == here || coord == theirs || Some(coord) == best;
                (
                    is_no_way_back,
                    self.is_nearer(partner, coord, here),
                    self.board.standing.contains_key(&coord),
                )
            });
        }
        for coord in choices {
            let other = self.in_the_way(who, coord).next().map(|(_, other)| other);
            let may_ask = coord != here && !self.pawns[who].is_wide() && chain < MAX_CHAIN;
            let is_open = other
                .map(|other| &self.pawns[other])
                .is_none_or(|other| may_ask && other.makes_way() && other.state == Mobility::Free);
            if !is_open || !self.claim(who, coord) {
                continue;
            }
            if let Some(other) = other.filter(|&other| self.pawns[other].next.is_none()) {
                let choices = self.choices(other);
                if !self.choose(other, choices, chain + 1) {
                    self.board.crossings.remove(&crossing(here, coord));
                    continue;
                }
            }
            if let Some(partner) = partner.filter(|&partner| {
                coord != here && Some(coord) != best && self.pawns[partner].next.is_none()
            }) {
                self.claim(partner, here);
            }
            return coord != here;
        }
        self.pawns[who].next = Some(here);
        if self.board.standing.get(&here) == Some(&who) {
            self.board.chosen.insert(here, who);
        }
        false
    }

    /// Takes a cell for the next step, unless it has been chosen or the way there is crossed.
    fn claim(&mut self, who: usize, coord: LatticeCoord) -> bool {
        let (pawn, board) = (&mut self.pawns[who], &mut *self.board);
        let is_free = pawn
            .coords_at(coord)
            .all(|coord| board.chosen.get(&coord).is_none_or(|&other| other == who));
        if !is_free || (coord != pawn.coord && !board.crossings.insert(crossing(pawn.coord, coord)))
        {
            return false;
        }
        board.chosen.extend(pawn.coords_at(coord).map(|coord| (coord, who)));
        pawn.next = Some(coord);
        true
    }
}
