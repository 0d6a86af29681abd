//! One round of PIBT, priority inheritance with backtracking (Okumura et al., 2022).
//!
//! Agents choose their next cells in order of urgency. One whose cell is chosen must choose at once,
//! and if it finds none, the first tries its next best.

use bevy::math::IVec2;
use bevy::platform::collections::{HashMap, HashSet};
use fastrand::Rng;
use smallvec::SmallVec;

use super::guide::{FAR, Guide, Scout};
use crate::grid::body::Footprint;
use crate::grid::cell::Site;
use crate::grid::cost::Price;
use crate::grid::rule::StepRule;
use crate::planning::path::Path;

/// The longest chain of agents that make way for one, which bounds the stack.
const MAX_CHAIN: usize = 128;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    /// It may move in this round.
    Free,
    /// It is in the middle of a step.
    Moving,
    /// It will not make way.
    Fixed,
}

pub(super) struct Pawn<'a> {
    pub(super) rule: StepRule<'a>,
    pub(super) guide: &'a mut Guide,
    pub(super) path: Option<&'a Path>,
    /// Where it stands, or is stepping to.
    pub(super) site: Site,
    pub(super) state: State,
    /// The next site of its route, if it is on that, or its own if it is where it wants to be.
    pub(super) onward: Option<Site>,
    /// It takes no site but that one.
    pub(super) is_strict: bool,
    pub(super) next: Option<Site>,
}

impl Pawn<'_> {
    pub(super) fn is_wide(&self) -> bool {
        self.rule.footprint != Footprint::Cell
    }

    pub(super) fn sites_at(&self, site: Site) -> impl Iterator<Item = Site> + use<> {
        self.rule.footprint.offsets().map(move |offset| site.offset(offset))
    }

    /// Whether others may ask it to move, now or when it has finished its step.
    pub(super) fn makes_way(&self) -> bool {
        self.state != State::Fixed && !self.is_wide()
    }
}

/// The middle of a step, which is the same for two that swap or that cross on diagonals.
pub(super) fn crossing(from: Site, to: Site) -> (IVec2, i32) {
    (from.xy + to.xy, to.floor)
}

/// Who is where. It keeps its memory between ticks.
pub(super) struct Board {
    pub(super) standing: HashMap<Site, usize>,
    pub(super) chosen: HashMap<Site, usize>,
    pub(super) crossings: HashSet<(IVec2, i32)>,
    scout: Scout,
    /// Breaks ties. Its seed is fixed, so runs repeat.
    pub(super) rng: Rng,
}

impl Default for Board {
    fn default() -> Self {
        let (standing, chosen, crossings, scout) = Default::default();
        Self { standing, chosen, crossings, scout, rng: Rng::with_seed(0) }
    }
}

pub(super) struct Round<'a> {
    pub(super) pawns: Vec<Pawn<'a>>,
    pub(super) board: &'a mut Board,
}

pub(super) type Choices = SmallVec<[Site; 10]>;

impl Round<'_> {
    pub(super) fn distance(&mut self, who: usize, site: Site) -> Price {
        let pawn = &mut self.pawns[who];
        pawn.guide.distance(&pawn.rule, pawn.path, site, &mut self.board.scout)
    }

    /// The others that stand where a pawn would on `site`.
    pub(super) fn in_the_way(&self, who: usize, site: Site) -> impl Iterator<Item = (Site, usize)> {
        let standing = self.pawns[who]
            .sites_at(site)
            .filter_map(|site| Some((site, *self.board.standing.get(&site)?)));
        standing.filter(move |&(_, other)| other != who)
    }

    /// One in the way on `site` whom the pawn cannot ask to move.
    pub(super) fn barrier(&self, who: usize, site: Site) -> Option<usize> {
        let mut others = self.in_the_way(who, site).map(|(_, other)| other);
        others.find(|&other| !self.pawns[other].makes_way() || self.pawns[who].is_wide())
    }

    /// Its own site and those a step away, best first.
    pub(super) fn choices(&mut self, who: usize) -> Choices {
        let Pawn { rule, site: here, onward, is_strict, .. } = self.pawns[who];
        if is_strict || !rule.fits(here) {
            return onward.into_iter().chain([here]).collect();
        }

        // Always preferring a free cell can lead two agents round the same loop for ever.
        let minds_others = self.board.rng.u8(..4) > 0;
        let own_rest = self.distance(who, here);
        let mut ranked: SmallVec<[_; 10]> = SmallVec::new();
        for (site, step) in
            rule.moves(here).map(|step| (here.step(step), Some(step))).chain([(here, None)])
        {
            // Nobody jumps off a ledge to make way.
            let can_return = step.is_none_or(|step| rule.moves(site).has(step.opposite()));
            if !can_return && Some(site) != onward {
                continue;
            }
            let rest = self.distance(who, site);
            let is_taken =
                minds_others && self.board.standing.get(&site).is_some_and(|&other| other != who);
            let luck = self.board.rng.u32(..);
            // Among the steps that lead nearer, their own price counts too.
            let detour = step.map_or(0, |step| rule.step_price(here, step)) + rest;
            let is_nearer = rest < own_rest;
            ranked.push((
                (
                    !is_nearer,
                    if is_nearer { detour } else { rest },
                    rest == FAR && site != here,
                    is_taken,
                    Some(site) != onward,
                    luck,
                ),
                site,
            ));
        }
        ranked.sort_unstable();
        let mut choices: Choices = ranked.into_iter().map(|(_, site)| site).collect();
        // A portal's far end is no neighbour.
        if let Some(onward) = onward.filter(|onward| !choices.contains(onward)) {
            choices.insert(0, onward);
        }
        choices
    }

    /// Lets a free pawn choose, unless the site that it wants is about to have someone on it whom it
    /// can ask to move.
    pub(super) fn lead(&mut self, who: usize) {
        let is_at_home = |pawn: &Pawn| {
            pawn.onward == Some(pawn.site) && self.board.standing.get(&pawn.site) == Some(&who)
        };
        if self.pawns[who].next.is_some() || is_at_home(&self.pawns[who]) {
            return;
        }
        let onward = self.pawns[who].onward;
        if let Some(site) = onward.filter(|&site| self.in_the_way(who, site).next().is_none())
            && !self.is_corridor(who, site)
            && self.claim(who, site)
        {
            return;
        }
        // Distances know nothing of those who will not move, so only a new path leads round them.
        let choices = match onward.filter(|&site| self.barrier(who, site).is_some()) {
            Some(site) => [site, self.pawns[who].site].into_iter().collect(),
            None => self.choices(who),
        };
        let is_moving = |(_, other): (Site, usize)| self.pawns[other].state == State::Moving;
        if !choices.first().is_some_and(|&best| self.in_the_way(who, best).any(is_moving)) {
            self.choose(who, choices, 0);
        }
    }

    /// Has a pawn that nobody has asked to move, and that is where it wants to be, stay there.
    pub(super) fn stay(&mut self, who: usize) {
        let pawn = &mut self.pawns[who];
        if pawn.onward == Some(pawn.site) {
            pawn.next.get_or_insert(pawn.site);
        }
    }

    /// Returns whether the pawn has left its site.
    fn choose(&mut self, who: usize, mut choices: Choices, chain: usize) -> bool {
        let here = self.pawns[who].site;
        let best = choices.first().copied();
        let partner = best.and_then(|best| self.swap_partner(who, best));
        if let Some(partner) = partner {
            // Best of all is a free cell beside the partner's way.
            let theirs = self.pawns[partner].site;
            choices.reverse();
            choices.sort_by_cached_key(|&site| {
                let is_no_way_back = site == here || site == theirs || Some(site) == best;
                (
                    is_no_way_back,
                    self.is_nearer(partner, site, here),
                    self.board.standing.contains_key(&site),
                )
            });
        }
        for site in choices {
            let other = self.in_the_way(who, site).next().map(|(_, other)| other);
            let may_ask = site != here && !self.pawns[who].is_wide() && chain < MAX_CHAIN;
            let is_open = other
                .map(|other| &self.pawns[other])
                .is_none_or(|other| may_ask && other.makes_way() && other.state == State::Free);
            if !is_open || !self.claim(who, site) {
                continue;
            }
            if let Some(other) = other.filter(|&other| self.pawns[other].next.is_none()) {
                let choices = self.choices(other);
                if !self.choose(other, choices, chain + 1) {
                    self.board.crossings.remove(&crossing(here, site));
                    continue;
                }
            }
            if let Some(partner) = partner.filter(|&partner| {
                site != here && Some(site) != best && self.pawns[partner].next.is_none()
            }) {
                self.claim(partner, here);
            }
            return site != here;
        }
        self.pawns[who].next = Some(here);
        if self.board.standing.get(&here) == Some(&who) {
            self.board.chosen.insert(here, who);
        }
        false
    }

    /// Takes a site for the next step, unless it has been chosen or the way there is crossed.
    fn claim(&mut self, who: usize, site: Site) -> bool {
        let (pawn, board) = (&mut self.pawns[who], &mut *self.board);
        let is_free = pawn
            .sites_at(site)
            .all(|site| board.chosen.get(&site).is_none_or(|&other| other == who));
        if !is_free || (site != pawn.site && !board.crossings.insert(crossing(pawn.site, site))) {
            return false;
        }
        board.chosen.extend(pawn.sites_at(site).map(|site| (site, who)));
        pawn.next = Some(site);
        true
    }
}
