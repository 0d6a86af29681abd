//! Lets two agents change places in a corridor, by the swap of LaCAM* (Okumura, 2023).
//!
//! Where pushing would drive the other into a dead end, or past a goal of its own, an agent backs
//! out instead and draws the other after it, as far as a junction.

use super::pibt::{Mobility, Round};
use crate::grid::coordinates::cell::LatticeCoord;

/// The most cells of a corridor that are looked along.
const MAX_CORRIDOR: usize = 512;

/// What lies beyond a cell, for an agent that has come from another.
enum CorridorAhead {
    DeadEnd,
    /// The only way on leads to this cell.
    Corridor(LatticeCoord),
    Junction,
}

/// How good a cell is to back away to. The least is best, and fields are compared in order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct BackingOrder {
    does_not_back_away: bool,
    is_in_partners_way: bool,
    is_occupied: bool,
}

impl Round<'_> {
    /// Whether a step to `coord` leads into a corridor, where it may shut in an agent that follows.
    pub(super) fn may_need_swap(&self, index: usize, coord: LatticeCoord) -> bool {
        let agent = &self.agents[index];
        let has_neighbor = || {
            let mut steps = agent.rule.moves(agent.coord);
            steps.any(|step| self.table.occupied.contains_key(&agent.coord.step(step)))
        };
        coord != agent.coord && agent.rule.moves(coord).count() <= 2 && has_neighbor()
    }

    /// The agent that this one should draw after it, in place of going to its `best` cell.
    pub(super) fn swap_partner(&mut self, index: usize, best: LatticeCoord) -> Option<usize> {
        let agent = &self.agents[index];
        let rule = agent.rule;
        let here = agent.coord;
        // Two that meet at a portal pass through it at once.
        if rule.cost_between(here, best, false).is_none()
            || agent.keeps_to_route
            || !agent.is_pushable()
        {
            return None;
        }
        let neighbors = rule.moves(here).map(|step| here.step(step));
        for coord in [best].into_iter().chain(neighbors.filter(|&coord| coord != best)) {
            let Some(&other) = self.table.occupied.get(&coord) else { continue };
            let neighbor = &self.agents[other];
            let can_follow = neighbor.is_pushable()
                && neighbor.mobility == Mobility::Free
                && !neighbor.keeps_to_route
                && !(self.agents[index].pushes_idlers && neighbor.path.is_none())
                && neighbor.rule.cost_between(coord, here, false).is_some();
            if !can_follow {
                continue;
            }
            // This agent would push the one ahead, and be pushed by any other that follows it.
            let is_needed = if coord == best {
                neighbor.next.is_none() && self.is_swap_needed(index, other, here, best)
            } else {
                self.is_swap_needed(other, index, here, best)
            };
            if is_needed && self.is_swap_possible(index, best, here) {
                return Some(other);
            }
        }
        None
    }

    /// Reorders an agent's candidates so that it backs away from `best`, to a free cell beside its
    /// partner's way if there is one.
    pub(super) fn order_for_swap(
        &mut self,
        candidates: &mut [LatticeCoord],
        index: usize,
        partner: usize,
        best: LatticeCoord,
    ) {
        let here = self.agents[index].coord;
        let partners_coord = self.agents[partner].coord;
        candidates.reverse();
        candidates.sort_by_cached_key(|&coord| BackingOrder {
            does_not_back_away: coord == here || coord == partners_coord || coord == best,
            is_in_partners_way: self.is_nearer(partner, coord, here),
            is_occupied: self.table.occupied.contains_key(&coord),
        });
    }

    /// Whether two agents in a corridor must change order. They must if `pusher`, by driving `pushed` from the cell
    /// `behind` through `ahead` and on, would reach no junction and leave it wanting to come back.
    fn is_swap_needed(
        &mut self,
        pusher: usize,
        pushed: usize,
        mut behind: LatticeCoord,
        mut ahead: LatticeCoord,
    ) -> bool {
        for _ in 0..MAX_CORRIDOR {
            if !self.is_nearer(pusher, ahead, behind) {
                break;
            }
            match self.corridor_ahead(pusher, behind, ahead) {
                CorridorAhead::Junction => return false,
                CorridorAhead::DeadEnd => break,
                CorridorAhead::Corridor(next) => {
                    behind = ahead;
                    ahead = next;
                }
            }
        }
        self.is_nearer(pushed, behind, ahead)
            && (self.distance(pusher, behind) == 0 || self.is_nearer(pusher, ahead, behind))
    }

    /// Whether an agent that backs down a corridor, from `origin` through `coord`, comes to a junction where two can pass.
    fn is_swap_possible(
        &self,
        index: usize,
        origin: LatticeCoord,
        mut coord: LatticeCoord,
    ) -> bool {
        let mut from = origin;
        for _ in 0..MAX_CORRIDOR {
            match self.corridor_ahead(index, from, coord) {
                CorridorAhead::Junction => return true,
                CorridorAhead::Corridor(next) if next != origin => {
                    from = coord;
                    coord = next;
                }
                _ => break,
            }
        }
        false
    }

    fn corridor_ahead(
        &self,
        index: usize,
        from: LatticeCoord,
        coord: LatticeCoord,
    ) -> CorridorAhead {
        let rule = &self.agents[index].rule;
        let is_exit = |&next: &LatticeCoord| {
            let occupant = self.table.occupied.get(&next).map(|&other| &self.agents[other]);
            // An agent that is at home in a dead end closes it, as one that will not move does.
            let is_closed = occupant.is_some_and(|occupant| {
                !occupant.is_pushable()
                    || (occupant.preferred == Some(next) && rule.moves(next).count() == 1)
            });
            next != from && !is_closed
        };
        let mut exits = rule.moves(coord).map(|step| coord.step(step)).filter(is_exit);
        match (exits.next(), exits.next()) {
            (None, _) => CorridorAhead::DeadEnd,
            (Some(next), None) => CorridorAhead::Corridor(next),
            _ => CorridorAhead::Junction,
        }
    }

    /// Whether one cell is nearer than another to where an agent wants to be.
    fn is_nearer(&mut self, index: usize, coord: LatticeCoord, than: LatticeCoord) -> bool {
        self.distance(index, coord) < self.distance(index, than)
    }
}
