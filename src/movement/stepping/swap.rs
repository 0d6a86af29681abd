//! Lets two agents change places in a corridor, by the swap of LaCAM* (Okumura, 2023).
//!
//! Where pushing would drive the other into a dead end, or past a goal of its own, an agent backs
//! out instead and draws the other after it, as far as a junction.

use super::pibt::{Mobility, Round};
use crate::grid::coordinates::cell::LatticeCoord;

/// The most cells of a corridor that are looked along.
const MAX_CORRIDOR: usize = 512;

/// What lies beyond a cell, for one who has come from another.
enum CorridorAhead {
    DeadEnd,
    Corridor(LatticeCoord),
    Junction,
}

impl Round<'_> {
    fn beyond(&self, who: usize, from: LatticeCoord, coord: LatticeCoord) -> CorridorAhead {
        let rule = &self.pawns[who].rule;
        let is_of_use = |&next: &LatticeCoord| {
            let holder = self.board.standing.get(&next).map(|&other| &self.pawns[other]);
            let is_closed = holder.is_some_and(|holder| {
                !holder.makes_way()
                    || (holder.onward == Some(next) && rule.moves(next).count() == 1)
            });
            next != from && !is_closed
        };
        let mut exits = rule.moves(coord).map(|step| coord.step(step)).filter(is_of_use);
        match (exits.next(), exits.next()) {
            (None, _) => CorridorAhead::DeadEnd,
            (Some(next), None) => CorridorAhead::Corridor(next),
            _ => CorridorAhead::Junction,
        }
    }

    /// Whether a step to `coord` may shut in someone who is following.
    pub(super) fn is_corridor(&self, who: usize, coord: LatticeCoord) -> bool {
        let Some(pawn) = self.pawns.get(who).filter(|pawn| pawn.coord != coord) else {
            return false;
        };
        let has_neighbor = || {
            pawn.rule
                .moves(pawn.coord)
                .any(|step| self.board.standing.contains_key(&pawn.coord.step(step)))
        };
        pawn.rule.moves(coord).count() <= 2 && has_neighbor()
    }

    pub(super) fn is_nearer(
        &mut self,
        who: usize,
        coord: LatticeCoord,
        than: LatticeCoord,
    ) -> bool {
        self.distance(who, coord) < self.distance(who, than)
    }

    /// Whether `pusher`, going from one cell into the next and on, would leave `other` on the wrong side.
    fn is_swap_needed(
        &mut self,
        pusher: usize,
        other: usize,
        [mut behind, mut ahead]: [LatticeCoord; 2],
    ) -> bool {
        for _ in 0..MAX_CORRIDOR {
            if !self.is_nearer(pusher, ahead, behind) {
                break;
            }
            match self.beyond(pusher, behind, ahead) {
                CorridorAhead::Junction => return false,
                CorridorAhead::DeadEnd => break,
                CorridorAhead::Corridor(next) => (behind, ahead) = (ahead, next),
            }
        }
        self.is_nearer(other, behind, ahead)
            && (self.distance(pusher, behind) == 0 || self.is_nearer(pusher, ahead, behind))
    }

    /// Whether backing away from one cell through the other leads to a junction.
    fn is_swap_possible(&self, who: usize, [origin, mut coord]: [LatticeCoord; 2]) -> bool {
        let mut from = origin;
        for _ in 0..MAX_CORRIDOR {
            match self.beyond(who, from, coord) {
                CorridorAhead::Junction => return true,
                CorridorAhead::Corridor(next) if next != origin => (from, coord) = (coord, next),
                _ => break,
            }
        }
        false
    }

    /// The agent that `who` should draw after it, in place of going to its `best` cell.
    pub(super) fn swap_partner(&mut self, who: usize, best: LatticeCoord) -> Option<usize> {
        let (rule, here) = (self.pawns[who].rule, self.pawns[who].coord);
        if best == here || self.pawns[who].is_strict || !self.pawns[who].makes_way() {
            return None;
        }
        for coord in [best]
            .into_iter()
            .chain(rule.moves(here).map(|step| here.step(step)).filter(|&coord| coord != best))
        {
            let Some(&other) = self.board.standing.get(&coord) else { continue };
            let pawn = &self.pawns[other];
            let can_follow = pawn.makes_way()
                && pawn.state == Mobility::Free
                && !pawn.is_strict
                && pawn.rule.cost_between(coord, here, false).is_some();
            let is_needed = can_follow
                && match coord == best {
                    true => pawn.next.is_none() && self.is_swap_needed(who, other, [here, best]),
                    false => self.is_swap_needed(other, who, [here, best]),
                };
            if is_needed && self.is_swap_possible(who, [best, here]) {
                return Some(other);
            }
        }
        None
    }
}
