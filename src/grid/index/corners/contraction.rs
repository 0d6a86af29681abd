//! Builds a [`Hierarchy`], by always taking out the corner that needs the fewest shortcuts for its edges.
//!
//! Two neighbours of a corner need no shortcut if the turn between them is [banned](banned_steps), or if a short
//! *witness search* finds a way as cheap without the corner. A search that gives up only adds a needless shortcut.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::hierarchy::{Halves, Hierarchy, RankedCorner};
use super::search::{Edge, SearchGraph};
use super::turns::{banned_steps, reversed};
use crate::grid::coordinates::direction::Directions;
use crate::grid::index::support::lanes::{Cost, FAR};
use crate::grid::index::support::sliced::Meter;

/// A witness search expands this many corners to rank one, and this many to take it out.
const EXPANSIONS_TO_RANK: usize = 4;
const EXPANSIONS_TO_CONTRACT: usize = 40;
/// A corner with more edges than this stays in the core.
const MAX_DEGREE: usize = 48;
/// The nominal time that a hierarchy may take, for each cell of the map. One that takes longer has so many
/// shortcuts that it would be slower than the plain graph, as on sparse noise.
const MAX_NANOS_A_CELL: u64 = 2000;
/// The whole takes at least this many times as long as ranking every corner once, which foretells such a map.
const MIN_TIME_OVER_RANKING: u64 = 8;

#[derive(Clone, Copy)]
struct Link {
    edge: Edge,
    halves: Option<Halves>,
}

/// The hierarchy of `graph`, or `None` if it takes too long for a map of `cell_count` cells.
pub(super) async fn contract(
    graph: &impl SearchGraph,
    cell_count: usize,
    meter: &Meter,
) -> Option<Hierarchy> {
    let began = meter.spent();
    let allowance = MAX_NANOS_A_CELL * cell_count as u64;
    let count = graph.corner_count();
    let mut state = Contraction {
        hierarchy: Hierarchy {
            corners: Vec::with_capacity(count),
            edges: Vec::new(),
            halves: Vec::new(),
        },
        links: Vec::with_capacity(count),
        depths: vec![0; count],
        is_rank_outdated: vec![false; count],
        witness: WitnessSearch {
            costs: vec![FAR; count],
            to_beat: vec![0; count],
            ..WitnessSearch::default()
        },
        needed: Vec::new(),
    };
    for id in 0..count as u32 {
        let vertex = graph.vertex(id);
        state.links.push(vertex.edges.iter().map(|&edge| Link { edge, halves: None }).collect());
        state.hierarchy.corners.push(RankedCorner {
            xy: graph.position(id).as_u16vec2(),
            first_edge: 0,
            edge_count: 0,
            obstacles: vertex.obstacles,
            is_core: true,
        });
        meter.spend(80).await;
    }
    let mut queue = BinaryHeap::with_capacity(count);
    for id in 0..count {
        queue.push(Reverse((state.rank(id), id)));
        meter.spend(state.witness.take_nanos()).await;
        if MIN_TIME_OVER_RANKING * (meter.spent() - began) > allowance {
            return None;
        }
    }
    while let Some(Reverse((_, id))) = queue.pop() {
        if meter.spent() - began > allowance {
            return None;
        }
        if state.links[id].len() > MAX_DEGREE {
            continue;
        }
        // Ranks are brought up to date only when their corners come up.
        let new_rank =
            std::mem::take(&mut state.is_rank_outdated[id]).then(|| (state.rank(id), id));
        match new_rank {
            Some(entry) if queue.peek().is_some_and(|next| next.0 < entry) => {
                queue.push(Reverse(entry))
            }
            _ => state.take_out(id),
        }
        meter.spend(200 + state.witness.take_nanos()).await;
    }
    for id in 0..count {
        if state.hierarchy.corners[id].is_core {
            state.keep_edges(id)?;
        }
    }
    state.hierarchy.edges.shrink_to_fit();
    state.hierarchy.halves.shrink_to_fit();
    Some(state.hierarchy)
}

struct Contraction {
    hierarchy: Hierarchy,
    /// The edges among the corners that are left.
    links: Vec<Vec<Link>>,
    /// How many levels of the hierarchy lie beneath each corner.
    depths: Vec<usize>,
    is_rank_outdated: Vec<bool>,
    witness: WitnessSearch,
    /// The pairs of one corner's links that need a shortcut.
    needed: Vec<[usize; 2]>,
}

impl Contraction {
    /// Lower goes first. Depth counts so that corners go evenly over the map, which keeps the hierarchy shallow.
    fn rank(&mut self, id: usize) -> usize {
        let degree = self.links[id].len();
        if degree > MAX_DEGREE {
            return 400 * degree;
        }
        self.find_needed_shortcuts(id, EXPANSIONS_TO_RANK);
        400 * self.needed.len() / (degree + 1) + 10 * degree + 60 * self.depths[id]
    }

    fn find_needed_shortcuts(&mut self, id: usize, expansions: usize) {
        self.needed.clear();
        let links = &self.links[id];
        let obstacles = self.hierarchy.corners[id].obstacles;
        for (first, Link { edge: arrival, .. }) in links.iter().enumerate() {
            let banned = banned_steps(obstacles, reversed(arrival.first_steps));
            let onward = (first + 1..links.len()).filter(|&second| {
                let edge = links[second].edge;
                edge.first_steps.and(banned) == Directions::NONE && arrival.cost + edge.cost < FAR
            });
            for edge in onward.clone().map(|second| links[second].edge) {
                self.witness.add_target(edge.to, arrival.cost + edge.cost);
            }
            self.witness.run(&self.links, arrival.to, id as u32, expansions);
            for second in onward {
                if self.witness.take_unbeaten(links[second].edge.to) {
                    self.needed.push([first, second]);
                }
            }
        }
    }

    /// Moves a corner's links into the hierarchy. `None` if they are too many to count.
    fn keep_edges(&mut self, id: usize) -> Option<()> {
        let Hierarchy { corners, edges, halves } = &mut self.hierarchy;
        corners[id].first_edge = edges.len() as u32;
        corners[id].edge_count = self.links[id].len().try_into().ok()?;
        edges.extend(self.links[id].iter().map(|link| link.edge));
        halves.extend(self.links[id].iter().map(|link| link.halves));
        Some(())
    }

    fn take_out(&mut self, id: usize) {
        self.find_needed_shortcuts(id, EXPANSIONS_TO_CONTRACT);
        self.keep_edges(id);
        let corner = &mut self.hierarchy.corners[id];
        corner.is_core = false;
        let links = std::mem::take(&mut self.links[id]);
        for neighbor in links.iter().map(|link| link.edge.to as usize) {
            self.links[neighbor].retain(|link| link.edge.to as usize != id);
            self.is_rank_outdated[neighbor] = true;
            self.depths[neighbor] = self.depths[neighbor].max(self.depths[id] + 1);
        }
        for pair in self.needed.iter().flat_map(|&[a, b]| [[a, b], [b, a]]) {
            let [back, onward] = pair.map(|index| links[index].edge);
            let edges = pair.map(|index| corner.first_edge + index as u32);
            let edge = Edge {
                cost: back.cost + onward.cost,
                first_steps: reversed(back.last_steps),
                ..onward
            };
            let shortcut = Link { edge, halves: Some(Halves { middle: corner.xy, edges }) };
            let list = &mut self.links[back.to as usize];
            match list.iter_mut().find(|link| link.edge.to == edge.to) {
                Some(link) if edge.cost < link.edge.cost => *link = shortcut,
                Some(_) => {}
                None => list.push(shortcut),
            }
        }
    }
}

/// Dijkstra's algorithm from one neighbour of a corner, for ways to the others that avoid it.
#[derive(Default)]
struct WitnessSearch {
    costs: Vec<Cost>,
    /// By corner, the cost of the way that a witness must match. Zero if none is looked for.
    to_beat: Vec<Cost>,
    targets_left: usize,
    highest_to_beat: Cost,
    reached: Vec<u32>,
    open: BinaryHeap<Reverse<(Cost, u32)>>,
    nanos: usize,
}

impl WitnessSearch {
    fn add_target(&mut self, corner: u32, cost: Cost) {
        self.to_beat[corner as usize] = cost;
        self.targets_left += 1;
        self.highest_to_beat = self.highest_to_beat.max(cost);
    }

    /// Whether no witness was found for a target, which is then forgotten.
    fn take_unbeaten(&mut self, corner: u32) -> bool {
        std::mem::take(&mut self.to_beat[corner as usize]) != 0
    }

    fn take_nanos(&mut self) -> usize {
        std::mem::take(&mut self.nanos)
    }

    fn run(&mut self, links: &[Vec<Link>], from: u32, avoided: u32, mut expansions: usize) {
        for corner in [from, avoided] {
            self.costs[corner as usize] = 0;
            self.reached.push(corner);
        }
        self.open.clear();
        self.open.push(Reverse((0, from)));
        self.nanos += 30;
        while self.targets_left > 0
            && expansions > 0
            && let Some(Reverse((cost, corner))) = self.open.pop()
        {
            if cost == self.costs[corner as usize] {
                expansions -= 1;
                self.expand(cost, &links[corner as usize], expansions > 0);
            }
        }
        for corner in self.reached.drain(..) {
            self.costs[corner as usize] = FAR;
        }
        self.targets_left = 0;
        self.highest_to_beat = 0;
    }

    #[inline(always)]
    fn expand(&mut self, cost: Cost, links: &[Link], goes_on: bool) {
        self.nanos += 40 + 5 * links.len();
        for Link { edge, .. } in links {
            let cost = cost + edge.cost;
            let to = edge.to as usize;
            if cost >= self.costs[to] || cost > self.highest_to_beat {
                continue;
            }
            self.costs[to] = cost;
            self.reached.push(edge.to);
            if cost <= self.to_beat[to] {
                self.to_beat[to] = 0;
                self.targets_left -= 1;
            }
            if goes_on {
                self.open.push(Reverse((cost, edge.to)));
            }
        }
    }
}
