//! One round of PIBT, priority inheritance with backtracking (Okumura et al., 2022).
//!
//! Agents choose their next cells in order of priority. An agent whose cell is chosen is pushed: it must
//! choose at once, and if it finds no cell, the one that pushed it tries its next best. Each agent needs the
//! distance from any cell to its goal, which a [`DistanceCache`] gives.

use bevy::math::IVec2;
use bevy::platform::collections::{HashMap, HashSet};
use smallvec::SmallVec;

use super::distance_cache::{DistanceCache, FAR, LocalSearch};
use crate::grid::agent::body::Footprint;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::cost::PathCost;
use crate::planning::path::Path;
use crate::rng::Rng;

/// The longest chain of agents that one can push, which bounds the stack.
const MAX_CHAIN: usize = 128;
/// In one of this many choices, an agent does not prefer free cells. Always preferring them can lead two
/// agents round the same loop for ever.
const IGNORE_OCCUPANTS_ODDS: u32 = 4;
/// An agent overtakes one whose rate is under this share of its own.
const OVERTAKE_SHARE: f32 = 0.8;
/// The most cells that an agent chooses among: eight neighbours, its own, and the far end of a portal.
const MAX_CANDIDATES: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mobility {
    /// The agent may move in this round.
    Free,
    /// The agent is in the middle of a step.
    Moving,
    /// The agent will not make way.
    Fixed,
}

pub(super) struct PibtAgent<'a> {
    pub(super) rule: StepRule<'a>,
    pub(super) distances: &'a mut DistanceCache,
    pub(super) path: Option<&'a Path>,
    /// Where the agent stands, or is stepping to.
    pub(super) coord: LatticeCoord,
    pub(super) mobility: Mobility,
    /// The next cell of the agent's route if it is on that, or its own if it is where it wants to be.
    pub(super) preferred: Option<LatticeCoord>,
    /// Whether the agent steps to no cell but the preferred one.
    pub(super) keeps_to_route: bool,
    /// The steps a second of an agent that walks a path at a steady rate.
    pub(super) rate: Option<f32>,
    /// Whether the agent swaps with none that is idle.
    pub(super) pushes_idlers: bool,
    /// Breaks ties.
    pub(super) rng: Rng,
    /// The cell that the agent has chosen in this round.
    pub(super) next: Option<LatticeCoord>,
}

impl PibtAgent<'_> {
    pub(super) fn is_wide(&self) -> bool {
        self.rule.footprint != Footprint::Cell
    }

    /// The cells that the agent's body would cover on `coord`.
    fn coords_at(&self, coord: LatticeCoord) -> impl Iterator<Item = LatticeCoord> + use<> {
        self.rule.footprint.offsets().map(move |offset| coord.offset(offset))
    }

    /// Whether others may push the agent, now or when it has finished its step.
    pub(super) fn is_pushable(&self) -> bool {
        self.mobility != Mobility::Fixed && !self.is_wide()
    }
}

/// The middle of a step, which is the same for two steps that swap cells or cross on diagonals.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Crossing {
    doubled_midpoint: IVec2,
    floor: i32,
}

impl Crossing {
    pub(super) fn of(from: LatticeCoord, to: LatticeCoord) -> Self {
        Self { doubled_midpoint: from.xy + to.xy, floor: to.floor }
    }
}

/// Which agent has each cell, by its index in the round.
#[derive(Default)]
pub(super) struct ReservationTable {
    /// The cells that agents have as the round begins.
    pub(super) occupied: HashMap<LatticeCoord, usize>,
    /// The cells that small agents are stepping out of. Another small one may follow at once.
    pub(super) being_left: HashMap<LatticeCoord, usize>,
    /// The cells that agents have chosen in the round.
    reserved: HashMap<LatticeCoord, usize>,
    /// The steps that are under way or have been chosen.
    pub(super) crossings: HashSet<Crossing>,
}

impl ReservationTable {
    pub(super) fn clear(&mut self) {
        self.occupied.clear();
        self.being_left.clear();
        self.reserved.clear();
        self.crossings.clear();
    }

    /// Gives an agent those cells of its body on `coord` that no other has yet.
    pub(super) fn occupy(&mut self, coord: LatticeCoord, footprint: Footprint, index: usize) {
        for offset in footprint.offsets() {
            self.occupied.entry(coord.offset(offset)).or_insert(index);
        }
    }
}

/// The memory that one round after another uses.
#[derive(Default)]
pub(super) struct PibtState {
    pub(super) table: ReservationTable,
    search: LocalSearch,
}

/// The cells that an agent may choose, best first.
type Candidates = SmallVec<[LatticeCoord; MAX_CANDIDATES]>;

/// What a step does for an agent. The best is first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Gain {
    Nearer,
    /// The step leads to a free lane beside a slower agent.
    PullsOut,
    BehindSlower,
    None,
}

/// How good a cell is for an agent. The least is best, and fields are compared in order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CandidateOrder {
    gain: Gain,
    /// The distance from the cell. For a cell that is nearer, the cost of the step counts too.
    cost: PathCost,
    /// Whether this is a step to a cell with no known way on. Staying is better than that.
    is_step_to_nowhere: bool,
    is_occupied: bool,
    is_not_preferred: bool,
    tie_break: u32,
    coord: LatticeCoord,
}

/// One round. Agents are named by their indices in `agents`.
pub(super) struct Round<'a> {
    pub(super) agents: Vec<PibtAgent<'a>>,
    pub(super) table: &'a mut ReservationTable,
    search: &'a mut LocalSearch,
    has_mixed_rates: bool,
}

impl<'a> Round<'a> {
    /// The table must hold the cells that the agents occupy.
    pub(super) fn new(agents: Vec<PibtAgent<'a>>, state: &'a mut PibtState) -> Self {
        let PibtState { table, search } = state;
        let mut rates = agents.iter().filter_map(|agent| agent.rate);
        let has_mixed_rates = rates.next().is_some_and(|first| rates.any(|rate| rate != first));
        Self { agents, table, search, has_mixed_rates }
    }

    /// Has the `ready` agents choose in the order given, and with them any that they push.
    pub(super) fn run(&mut self, ready: &[usize]) {
        for &index in ready {
            self.choose_unpushed(index);
        }
        // An agent that is where it wants to be stays, now that nobody has pushed it.
        for &index in ready {
            let agent = &mut self.agents[index];
            if agent.preferred == Some(agent.coord) {
                agent.next.get_or_insert(agent.coord);
            }
        }
    }

    /// The cost from a cell to where an agent wants to be.
    pub(super) fn distance(&mut self, index: usize, coord: LatticeCoord) -> PathCost {
        let agent = &mut self.agents[index];
        agent.distances.distance(&agent.rule, agent.path, coord, self.search)
    }

    /// The other agents that occupy the cells which this one would cover on `coord`.
    pub(super) fn occupants(
        &self,
        index: usize,
        coord: LatticeCoord,
    ) -> impl Iterator<Item = usize> {
        let agent = &self.agents[index];
        let leaver = |coord| self.table.being_left.get(&coord).filter(|_| agent.is_wide());
        agent
            .coords_at(coord)
            .filter_map(move |coord| {
                self.table.occupied.get(&coord).or_else(|| leaver(coord)).copied()
            })
            .filter(move |&other| other != index)
    }

    /// One of the [`Self::occupants`] that this agent cannot push.
    pub(super) fn unpushable_occupant(&self, index: usize, coord: LatticeCoord) -> Option<usize> {
        self.occupants(index, coord)
            .find(|&other| !self.agents[other].is_pushable() || self.agents[index].is_wide())
    }

    /// The agent that has taken this one's cell, if this one goes elsewhere than it wanted to.
    pub(super) fn pusher_of(&self, index: usize) -> Option<usize> {
        let PibtAgent { coord, preferred, next, .. } = self.agents[index];
        let is_pushed = next.is_some_and(|next| next != coord) && next != preferred;
        self.table.reserved.get(&coord).copied().filter(|&other| is_pushed && other != index)
    }

    /// Whether a much slower agent with a path is on `coord`, or is leaving it.
    fn is_held_by_slower(&self, index: usize, coord: LatticeCoord) -> bool {
        let Some(rate) = self.agents[index].rate.filter(|_| self.has_mixed_rates) else {
            return false;
        };
        let holders = [&self.table.occupied, &self.table.being_left].map(|cells| cells.get(&coord));
        holders.into_iter().flatten().any(|&other| {
            self.agents[other].rate.is_some_and(|theirs| theirs < OVERTAKE_SHARE * rate)
        })
    }

    /// The agent's own cell and those a step away, best first.
    fn candidates(&mut self, index: usize) -> Candidates {
        let PibtAgent { rule, coord: here, preferred, keeps_to_route, .. } = self.agents[index];
        if keeps_to_route || !rule.fits(here) {
            return preferred.into_iter().chain([here]).collect();
        }
        let prefers_free_cells = self.agents[index].rng.below(IGNORE_OCCUPANTS_ODDS) > 0;
        let own_distance = self.distance(index, here);
        let mut ordered = SmallVec::<[CandidateOrder; MAX_CANDIDATES]>::new();
        let mut held_up_along = None;
        // `None` stands for staying.
        for step in rule.free_moves(here).map(Some).chain([None]) {
            let coord = step.map_or(here, |step| here.step(step));
            // Nobody jumps off a ledge to make way.
            let is_reversible = step.is_none_or(|step| rule.moves(coord).has(step.opposite()));
            if !is_reversible && Some(coord) != preferred {
                continue;
            }
            let distance = self.distance(index, coord);
            let step_cost = step.map_or(0, |step| rule.step_cost(here, step));
            let is_nearer = distance < own_distance;
            let gain = match is_nearer {
                true if self.is_held_by_slower(index, coord) => Gain::BehindSlower,
                true => Gain::Nearer,
                false => Gain::None,
            };
            if gain == Gain::BehindSlower {
                held_up_along = step;
            }
            ordered.push(CandidateOrder {
                gain,
                cost: if is_nearer { step_cost + distance } else { distance },
                is_step_to_nowhere: distance == FAR && coord != here,
                is_occupied: prefers_free_cells
                    && self.table.occupied.get(&coord).is_some_and(|&other| other != index),
                is_not_preferred: Some(coord) != preferred,
                tie_break: self.agents[index].rng.below(u32::MAX),
                coord,
            });
        }
        if let Some(ahead) = held_up_along {
            let is_free = |coord| {
                self.occupants(index, coord).next().is_none()
                    && !self.table.being_left.contains_key(&coord)
            };
            for order in ordered.iter_mut().filter(|order| order.gain == Gain::None) {
                let aside = order.coord;
                let is_sideways = rule
                    .grid
                    .lattice()
                    .dot((aside.xy - here.xy).as_dvec2(), ahead.offset().as_dvec2())
                    >= 0.0;
                if aside != here
                    && is_sideways
                    && rule.moves(aside).has(ahead)
                    && is_free(aside)
                    && is_free(aside.step(ahead))
                {
                    order.gain = Gain::PullsOut;
                }
            }
        }
        ordered.sort_unstable();
        let mut candidates: Candidates = ordered.into_iter().map(|order| order.coord).collect();
        // A portal's far end is no neighbour.
        if let Some(preferred) = preferred
            && !candidates.contains(&preferred)
        {
            candidates.insert(0, preferred);
        }
        candidates
    }

    /// Lets an agent choose by itself. If another is still stepping into its best cell, it keeps its own and waits for a
    /// later round, in which it can push that one.
    fn choose_unpushed(&mut self, index: usize) {
        let PibtAgent { coord: here, preferred, next, .. } = self.agents[index];
        if next.is_some() {
            return;
        }
        if preferred == Some(here) && self.table.occupied.get(&here) == Some(&index) {
            return;
        }
        // Most agents get their preferred cell, which needs no distances.
        if let Some(coord) = preferred
            && self.occupants(index, coord).next().is_none()
            && !self.may_need_swap(index, coord)
            && !self.is_held_by_slower(index, coord)
            && self.reserve(index, coord)
        {
            return;
        }
        let candidates = match preferred {
            // Distances know nothing of agents that will not move, so only a new path leads round them.
            Some(coord) if self.unpushable_occupant(index, coord).is_some() => {
                [coord, here].into_iter().collect()
            }
            _ => self.candidates(index),
        };
        let is_moving = |other: usize| self.agents[other].mobility == Mobility::Moving;
        if !candidates.first().is_some_and(|&best| self.occupants(index, best).any(is_moving)) {
            self.choose(index, candidates, 0);
        } else if self.table.occupied.get(&here) == Some(&index) {
            // If those of lower priority could push it meanwhile, two groups would drive each other to and fro.
            self.table.reserved.insert(here, index);
        }
    }

    /// PIBT's recursion: takes the first candidate that is free, or whose occupant can be pushed away.
    /// `chain` counts the pushes that have led here. Returns whether the agent leaves its cell.
    fn choose(&mut self, index: usize, mut candidates: Candidates, chain: usize) -> bool {
        let here = self.agents[index].coord;
        let best = candidates.first().copied();
        let mut partner = None;
        if let Some(best) = best {
            partner = self.swap_partner(index, best);
            if let Some(partner) = partner {
                self.order_for_swap(&mut candidates, index, partner, best);
            }
        }
        for coord in candidates {
            let occupant = self.occupants(index, coord).next();
            let may_push = coord != here && !self.agents[index].is_wide() && chain < MAX_CHAIN;
            let is_available = occupant.is_none_or(|other| {
                let other = &self.agents[other];
                may_push && other.is_pushable() && other.mobility == Mobility::Free
            });
            if !is_available || !self.reserve(index, coord) {
                continue;
            }
            if let Some(other) = occupant
                && self.agents[other].next.is_none()
            {
                let candidates = self.candidates(other);
                if !self.choose(other, candidates, chain + 1) {
                    self.table.crossings.remove(&Crossing::of(here, coord));
                    continue;
                }
            }
            // Having backed away, the agent draws its partner after it.
            if let Some(partner) = partner
                && coord != here
                && Some(coord) != best
                && self.agents[partner].next.is_none()
                && !self.agents[partner].rule.is_shut(self.agents[partner].coord, here)
            {
                self.reserve(partner, here);
            }
            return coord != here;
        }
        self.agents[index].next = Some(here);
        if self.table.occupied.get(&here) == Some(&index) {
            self.table.reserved.insert(here, index);
        }
        false
    }

    /// Takes a cell for the agent's next step, unless another has reserved it or crosses the way there.
    fn reserve(&mut self, index: usize, coord: LatticeCoord) -> bool {
        let agent = &mut self.agents[index];
        let table = &mut *self.table;
        let is_free = agent
            .coords_at(coord)
            .all(|coord| table.reserved.get(&coord).is_none_or(|&other| other == index));
        if !is_free {
            return false;
        }
        if coord != agent.coord && !table.crossings.insert(Crossing::of(agent.coord, coord)) {
            return false;
        }
        table.reserved.extend(agent.coords_at(coord).map(|coord| (coord, index)));
        agent.next = Some(coord);
        true
    }
}
