//! Lets two agents change places in a corridor, by the swap of LaCAM* (Okumura, 2023).
//!
//! Where pushing would drive the other into a dead end, or past a goal of its own, an agent backs
//! out instead and draws the other after it, as far as a junction.

use super::round::{Round, State};
use crate::grid::cell::Site;

/// The most cells of a corridor that are looked along.
const MAX_CORRIDOR: usize = 512;

/// What lies beyond a site, for one who has come from another.
enum Beyond {
    DeadEnd,
    Corridor(Site),
    Junction,
}

impl Round<'_> {
    fn beyond(&self, who: usize, from: Site, site: Site) -> Beyond {
        let rule = &self.pawns[who].rule;
        let is_of_use = |&next: &Site| {
            let holder = self.board.standing.get(&next).map(|&other| &self.pawns[other]);
            let is_closed = holder.is_some_and(|holder| {
                !holder.makes_way()
                    || (holder.onward == Some(next) && rule.moves(next).count() == 1)
            });
            next != from && !is_closed
        };
        let mut exits = rule.moves(site).map(|step| site.step(step)).filter(is_of_use);
        match (exits.next(), exits.next()) {
            (None, _) => Beyond::DeadEnd,
            (Some(next), None) => Beyond::Corridor(next),
            _ => Beyond::Junction,
        }
    }

    /// Whether a step to `site` may shut in someone who is following.
    pub(super) fn is_corridor(&self, who: usize, site: Site) -> bool {
        let Some(pawn) = self.pawns.get(who).filter(|pawn| pawn.site != site) else { return false };
        let has_neighbor = || {
            pawn.rule
                .moves(pawn.site)
                .any(|step| self.board.standing.contains_key(&pawn.site.step(step)))
        };
        pawn.rule.moves(site).count() <= 2 && has_neighbor()
    }

    pub(super) fn is_nearer(&mut self, who: usize, site: Site, than: Site) -> bool {
        self.distance(who, site) < self.distance(who, than)
    }

    /// Whether `pusher`, going from one site into the next and on, would leave `other` on the wrong side.
    fn is_swap_needed(
        &mut self,
        pusher: usize,
        other: usize,
        [mut behind, mut ahead]: [Site; 2],
    ) -> bool {
        for _ in 0..MAX_CORRIDOR {
            if !self.is_nearer(pusher, ahead, behind) {
                break;
            }
            match self.beyond(pusher, behind, ahead) {
                Beyond::Junction => return false,
                Beyond::DeadEnd => break,
                Beyond::Corridor(next) => (behind, ahead) = (ahead, next),
            }
        }
        self.is_nearer(other, behind, ahead)
            && (self.distance(pusher, behind) == 0 || self.is_nearer(pusher, ahead, behind))
    }

    /// Whether backing away from one site through the other leads to a junction.
    fn is_swap_possible(&self, who: usize, [origin, mut site]: [Site; 2]) -> bool {
        let mut from = origin;
        for _ in 0..MAX_CORRIDOR {
            match self.beyond(who, from, site) {
                Beyond::Junction => return true,
                Beyond::Corridor(next) if next != origin => (from, site) = (site, next),
                _ => break,
            }
        }
        false
    }

    /// The agent that `who` should draw after it, in place of going to its `best` site.
    pub(super) fn swap_partner(&mut self, who: usize, best: Site) -> Option<usize> {
        let (rule, here) = (self.pawns[who].rule, self.pawns[who].site);
        if best == here || self.pawns[who].is_strict || !self.pawns[who].makes_way() {
            return None;
        }
        for site in [best]
            .into_iter()
            .chain(rule.moves(here).map(|step| here.step(step)).filter(|&site| site != best))
        {
            let Some(&other) = self.board.standing.get(&site) else { continue };
            let pawn = &self.pawns[other];
            let can_follow = pawn.makes_way()
                && pawn.state == State::Free
                && !pawn.is_strict
                && pawn.rule.price_between(site, here, false).is_some();
            let is_needed = can_follow
                && match site == best {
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
