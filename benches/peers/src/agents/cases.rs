//! The cases of the `agents` command. Each is set up twice: on our grid, and on the peer's map.

use bevy::math::IVec2;
use bevy_navgrid::NavQuery;
use bevy_navgrid::prelude::*;
use clap::ValueEnum;
use fastrand::Rng;

use super::peer::{Feature, Peer};
use crate::level::Level;

const TAG: NavTerrain = NavTerrain::from_bits(1);
const PATCHES: usize = 5;
/// The number of doors, and of blocked cells.
const SCATTERED: usize = 30;
const ROAD_SPACING: i32 = 97;
const LAYER_CELLS: usize = 3000;
const LAYER_COST: u8 = 9;
const PROFILES: u8 = 100;
const SHORT_TRIP: i32 = 16;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
#[value(rename_all = "snake_case")]
pub(crate) enum Case {
    /// The map as it is
    Plain,
    /// Five patches of 5 × 5 at cost 3
    Mud,
    /// One fence
    Fence,
    /// One portal
    Portal,
    /// A profile forbids five tagged patches
    Forbid,
    /// A profile allows 30 solid door cells
    Key,
    /// A body of 2 × 2
    Wide,
    /// `within(1.5)`
    Within,
    /// Every 97th row and column costs 0.5
    Roads,
    /// `with_blocked_cells` of 30 scattered cells
    Units,
    /// A cost layer adds 9 to a patch of 3,000 cells, which moves before every 100 trips
    Layer,
    /// 100 profiles in turn, each with its own cost for five patches, on trips of up to 16 cells
    ProfilesShort,
    /// The same profiles, on trips across the map
    ProfilesLong,
}

impl Case {
    pub(super) fn name(self) -> String {
        self.to_possible_value().expect("no case is hidden").get_name().into()
    }
}

pub(super) struct Agent {
    body: NavBody,
    profile: Option<NavProfile>,
    blocked: Vec<IVec2>,
    range: Option<f32>,
    pub(super) peer: Peer,
}

impl Agent {
    fn plain(level: &Level) -> Self {
        let peer = Peer::new(level.plain.clone());
        Self { body: NavBody::default(), profile: None, blocked: Vec::new(), range: None, peer }
    }

    pub(super) fn query<'a>(&'a self, grid: &'a Grid) -> NavQuery<'a> {
        let query = grid.query().with_body(self.body);
        self.profile.as_ref().map_or(query, |profile| query.with_profile(profile))
    }

    pub(super) fn request(&self, goal: IVec2) -> PathRequest {
        let mut request = PathRequest::to(goal);
        if let Some(range) = self.range {
            request = request.within(range);
        }
        if !self.blocked.is_empty() {
            request = request.with_blocked_cells(self.blocked.iter().copied());
        }
        request
    }

    fn set_peer_costs(&mut self, cells: &[IVec2], cost: u8) {
        cells.iter().for_each(|&cell| self.peer.map.set_cost(cell, cost));
    }
}

pub(super) struct Scene {
    case: Case,
    /// The cells that the case is about. All are open on the map as it was read.
    cells: Vec<IVec2>,
    /// Where a layer is when the grid is settled, before it moves to those.
    earlier_cells: Vec<IVec2>,
    pub(super) agents: Vec<Agent>,
    /// The farthest that a goal is on either axis, if there is a limit.
    pub(super) longest_trip: Option<i32>,
}

impl Scene {
    pub(super) fn new(level: &Level, case: Case) -> Self {
        let cells = choose_cells(level, case);
        let agents = match case {
            Case::ProfilesShort | Case::ProfilesLong => {
                (0..PROFILES).map(|index| agent_with_cost(level, &cells, 2 + index)).collect()
            }
            _ => vec![agent_of(level, case, &cells)],
        };
        let longest_trip = (case == Case::ProfilesShort).then_some(SHORT_TRIP);
        let earlier_cells = if case == Case::Layer { patch(level, 2) } else { Vec::new() };
        Self { case, cells, earlier_cells, agents, longest_trip }
    }

    /// A new grid, which has been asked nothing.
    pub(super) fn grid(&self, level: &Level) -> Grid {
        let mut grid = level.grid();
        self.edit(&mut grid).expect("the cells are on the map");
        grid
    }

    /// Moves the layer, if there is one, to its earlier cells or back.
    pub(super) fn move_layer(&self, grid: &mut Grid, is_earlier: bool) {
        if self.case == Case::Layer {
            paint(grid, if is_earlier { &self.earlier_cells } else { &self.cells });
        }
    }

    fn edit(&self, grid: &mut Grid) -> Result<(), GridError> {
        let mut cells = self.cells.iter();
        match self.case {
            Case::Plain | Case::Wide | Case::Within | Case::Units => Ok(()),
            Case::Layer => {
                paint(grid, &self.earlier_cells);
                Ok(())
            }
            Case::Mud => cells.try_for_each(|&cell| grid.set_cost(cell, 3.0)),
            Case::Roads => cells.try_for_each(|&cell| grid.set_cost(cell, 0.5)),
            Case::Fence => grid.set_fence(NavFence::between(self.cells[0], self.cells[1]), true),
            Case::Portal => grid.add_portal(NavPortal::between(self.cells[0], self.cells[1])),
            Case::Forbid | Case::ProfilesShort | Case::ProfilesLong => {
                cells.try_for_each(|&cell| grid.set_terrain(cell, TAG))
            }
            Case::Key => cells.try_for_each(|&cell| {
                grid.set_terrain(cell, TAG)?;
                grid.set_blocked(cell, true)
            }),
        }
    }
}

fn paint(grid: &mut Grid, cells: &[IVec2]) {
    let mut layer = CostLayer::default();
    cells
        .iter()
        .try_for_each(|&cell| layer.set_cost(cell, LAYER_COST.into()))
        .expect("the cost is in range");
    grid.set_layer(0, Some(layer));
}

fn shuffled_open_cells(level: &Level, seed: u64) -> Vec<IVec2> {
    let mut open: Vec<IVec2> = level.cells().filter(|&cell| level.plain.is_open(cell)).collect();
    Rng::with_seed(seed).shuffle(&mut open);
    open
}

/// The open cells that are nearest to a random one.
fn patch(level: &Level, seed: u64) -> Vec<IVec2> {
    let mut cells = shuffled_open_cells(level, seed);
    let centre = cells[0];
    cells.sort_by_key(|cell| cell.distance_squared(centre));
    cells.truncate(LAYER_CELLS);
    cells
}

fn choose_cells(level: &Level, case: Case) -> Vec<IVec2> {
    let open = shuffled_open_cells(level, 1);
    let shuffled = open.iter().copied();
    match case {
        Case::Plain | Case::Wide | Case::Within => Vec::new(),
        Case::Mud | Case::Forbid | Case::ProfilesShort | Case::ProfilesLong => {
            let is_in_patch = |&cell: &IVec2| {
                open.iter().take(PATCHES).any(|&centre| (cell - centre).abs().max_element() <= 2)
            };
            shuffled.filter(is_in_patch).collect()
        }
        Case::Fence => {
            let west = open.iter().find(|&&cell| level.plain.is_open(cell + IVec2::X));
            let &west = west.expect("the map has two open cells side by side");
            vec![west, west + IVec2::X]
        }
        Case::Layer => patch(level, 1),
        Case::Portal => shuffled.take(2).collect(),
        Case::Key | Case::Units => shuffled.take(SCATTERED).collect(),
        Case::Roads => shuffled.filter(|&cell| (cell % ROAD_SPACING).min_element() == 0).collect(),
    }
}

fn agent_with_cost(level: &Level, tagged: &[IVec2], cost: u8) -> Agent {
    let mut agent = Agent::plain(level);
    agent.profile = Some(NavProfile::default().with_cost(TAG, cost.into()));
    agent.set_peer_costs(tagged, cost);
    agent
}

fn agent_of(level: &Level, case: Case, cells: &[IVec2]) -> Agent {
    let mut agent = Agent::plain(level);
    let map = &level.plain;
    match case {
        Case::Plain | Case::ProfilesShort | Case::ProfilesLong => {}
        Case::Mud => agent.set_peer_costs(cells, 3),
        Case::Fence => agent.peer.add_fence(cells[0]),
        Case::Portal => {
            agent.peer.feature = Feature::Portal([map.node(cells[0]), map.node(cells[1])]);
        }
        Case::Forbid => {
            agent.profile = Some(NavProfile::default().forbid(TAG));
            agent.set_peer_costs(cells, 0);
        }
        // To a key holder, the map is as it was before the doors were shut.
        Case::Key => agent.profile = Some(NavProfile::default().allow(TAG)),
        Case::Wide => {
            agent.body = NavBody::new(1.0);
            for cell in level.cells() {
                let block = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE];
                let costs = block.map(|offset| map.cost(cell + offset));
                let cost = if costs.contains(&0) { 0 } else { costs.into_iter().fold(0, u8::max) };
                agent.peer.map.set_cost(cell, cost);
            }
        }
        Case::Within => {
            agent.range = Some(1.5);
            agent.peer.feature = Feature::Within;
        }
        Case::Roads => {
            agent.peer.unit = 2;
            level.cells().for_each(|cell| agent.peer.map.set_cost(cell, 2 * map.cost(cell)));
            agent.set_peer_costs(cells, 1);
        }
        Case::Layer => {
            agent.profile = Some(NavProfile::default().heed(0));
            cells
                .iter()
                .for_each(|&cell| agent.peer.map.set_cost(cell, map.cost(cell) + LAYER_COST));
        }
        Case::Units => {
            agent.blocked = cells.to_vec();
            agent.set_peer_costs(cells, 0);
        }
    }
    agent
}
