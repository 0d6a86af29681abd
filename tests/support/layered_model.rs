//! A plain model of a map with floors, terrain, fences, portals, cost layers, sight and bridges, and of who may pass on it. It
//! shares no step code with the crate.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use super::game::Game;
use super::model::Model;

/// The model, and a `Grid` that gets the same edits.
pub(crate) struct LayeredModel {
    pub(crate) floors: Vec<Model>,
    tags: BTreeMap<NavCell, u16>,
    /// The steps across an edge that are forbidden.
    closed: BTreeSet<[NavCell; 2]>,
    portals: Vec<(NavCell, NavCell, f64)>,
    /// Each layer's extra costs, with `None` for a ban. There are no layers until [`Self::add_rules`].
    layers: Vec<BTreeMap<NavCell, Option<f32>>>,
    /// Whether a cell is opaque, where that is stated.
    sight: BTreeMap<NavCell, bool>,
    bridges: BTreeSet<NavCell>,
    pub(crate) grid: Grid,
}

/// The footprint, profile and blocked cells of an agent.
#[derive(Debug, Clone, Default)]
pub(crate) struct AgentModel {
    pub(crate) side: i32,
    forbidden: u16,
    allowed: u16,
    only: Option<u16>,
    flies: bool,
    tag_costs: Vec<(u16, f32)>,
    factors: Vec<(u16, f32)>,
    delays: Vec<(u16, f32)>,
    layers: Vec<usize>,
    pub(crate) blocked: Vec<NavCell>,
}

/// A step to a cell: its cost, and its offset unless it is a portal.
pub(crate) type Step = (NavCell, f64, Option<IVec2>);

impl AgentModel {
    /// The default body and profile.
    pub(crate) fn small() -> Self {
        Self { side: 1, ..default() }
    }

    pub(crate) fn random(rng: &mut Rng, map: &LayeredModel) -> Self {
        let wide = if map.floors[0].is_hex() { 3 } else { rng.i32(2..=3) };
        let mut agent = Self { side: if rng.u8(..4) == 0 { wide } else { 1 }, ..default() };
        if rng.bool() {
            agent.forbidden = rng.choice([0, 0, 1]).unwrap();
            agent.allowed = rng.choice([0, 0, 2, 6]).unwrap();
            agent.only = (rng.u8(..8) == 0).then_some(7);
            agent.flies = agent.only.is_none() && rng.u8(..6) == 0;
            let tag_costs = [(2, rng.choice([0.25, 9.0]).unwrap()), (4, 10_000.0)];
            agent.tag_costs = tag_costs.into_iter().filter(|_| rng.bool()).collect();
        }
        if !map.layers.is_empty() {
            agent.factors = [(1, 0.2), (4, 3.0)].into_iter().filter(|_| rng.u8(..3) == 0).collect();
            agent.delays = [(2, 4.0), (4, 0.5)].into_iter().filter(|_| rng.u8(..3) == 0).collect();
            agent.layers = (0..map.layers.len()).filter(|_| rng.bool()).collect();
        }
        agent
    }

    pub(crate) fn profile(&self) -> NavProfile {
        let tags = NavTerrain::from_bits;
        let base = match self.only {
            Some(only) => NavProfile::only(tags(only)),
            None if self.flies => NavProfile::flying(),
            None => NavProfile::default(),
        };
        let base = base.forbid(tags(self.forbidden)).allow(tags(self.allowed));
        let with = |profile,
                    values: &[(u16, f32)],
                    set: fn(NavProfile, NavTerrain, f32) -> NavProfile| {
            values.iter().fold(profile, |profile, &(bits, value)| set(profile, tags(bits), value))
        };
        let profile = with(base, &self.tag_costs, NavProfile::with_cost);
        let profile = with(profile, &self.factors, NavProfile::with_cost_factor);
        let profile = with(profile, &self.delays, NavProfile::wait_at);
        self.layers.iter().fold(profile, |profile, &number| profile.heed(number as u32))
    }

    pub(crate) fn body(&self, grid: &Grid) -> NavBody {
        NavBody::new(grid.cell_width() * (self.side as f32 / 2.0 - 0.4))
    }
}

impl LayeredModel {
    fn on(ground: Model) -> Self {
        Self {
            grid: ground.grid(),
            floors: vec![ground],
            tags: default(),
            closed: default(),
            portals: default(),
            layers: default(),
            sight: default(),
            bridges: default(),
        }
    }

    pub(crate) fn random(rng: &mut Rng, longest_side: i32) -> Self {
        let mut map = Self::on(Model::random(rng, longest_side));
        for floor in 1..rng.choice([1, 1, 2, 3]).unwrap() {
            let Model { layout, diagonals, size, .. } = map.floors[0];
            let upper_floor =
                Model::new(layout, diagonals, size, |_| (rng.u8(..8) > 0).then_some(1.0));
            map.grid.set_floor(floor, &upper_floor.grid()).unwrap();
            map.floors.push(upper_floor);
        }
        let area = map.floors[0].size.element_product() as usize;
        for _ in 0..rng.choice([0, area / 4, 2 * area]).unwrap() {
            map.retag(rng);
        }
        for _ in 0..rng.choice([0, 0, 2, area / 6]).unwrap() {
            map.toggle_fence(rng);
        }
        for _ in 0..rng.choice([0, 1, 6]).unwrap() + 2 * (map.floors.len() - 1) {
            map.add_portal(rng);
        }
        map
    }

    /// Eight-way squares of one cost, but for a few patches, fences and tags.
    pub(crate) fn mostly_even(rng: &mut Rng, side: i32) -> Self {
        let size = IVec2::splat(side);
        let noise = rng.choice([0.0, 0.03, 0.15]).unwrap();
        let cost = |_| (rng.f32() >= noise).then_some(1.0);
        let mut ground = Model::new(CellLayout::Square, Diagonals::NoCornerCutting, size, cost);
        for _ in 0..rng.u8(..4) {
            let corner = ground.random_cell(rng);
            let extent = IVec2::new(rng.i32(1..5), rng.i32(1..5)).min(size - corner);
            let cost = rng.choice([0.5, 1.001, 1.5, 3.0]);
            for index in 0..extent.element_product() {
                ground.set(corner + IVec2::new(index % extent.x, index / extent.x), cost);
            }
        }
        let mut map = Self::on(ground);
        (0..rng.u8(..6)).for_each(|_| map.toggle_fence(rng));
        (0..rng.u8(..8)).for_each(|_| map.retag(rng));
        map
    }

    /// Adds two cost layers and exceptions to sight. Later agents and edits use them, and doors too.
    pub(crate) fn add_layers_and_sight(&mut self, rng: &mut Rng) {
        self.layers = vec![default(); 2];
        let area = self.floors[0].size.element_product();
        for _ in 0..rng.choice([1, area / 8, area]).unwrap() {
            self.paint(rng);
        }
        for _ in 0..rng.choice([0, area / 3]).unwrap() {
            self.change_sight(rng);
        }
    }

    /// The same, and at times bridges.
    pub(crate) fn add_rules(&mut self, rng: &mut Rng) {
        self.add_layers_and_sight(rng);
        if rng.u8(..4) == 0 {
            self.bridges = (0..self.floors[0].size.element_product() / 5)
                .map(|_| self.random_cell(rng))
                .collect();
            self.grid = Grid::clone(self.game().grid());
        }
    }

    /// A game on the map, with a shape for each bridge.
    pub(crate) fn game(&self) -> Game {
        let mut game = Game::on(self.grid.clone());
        for &cell in &self.bridges {
            game.spawn_on(cell, (NavObstacle::circle(0.1).bridge(), NavFloor(cell.floor)));
        }
        game.update();
        game
    }

    fn paint(&mut self, rng: &mut Rng) {
        let number = rng.usize(..self.layers.len());
        let cell = self.random_cell(rng);
        let extra =
            rng.choice([None, Some(0.0), Some(0.5), Some(6.0), Some(6.0), Some(10_000.0)]).unwrap();
        let mut layer = self.grid.layer(number as u32).cloned().unwrap_or_default();
        match extra {
            Some(extra) => layer.set_cost(cell, extra).unwrap(),
            None => layer.ban(cell).unwrap(),
        }
        self.grid.set_layer(number as u32, Some(layer));
        self.layers[number].insert(cell, extra);
    }

    fn change_sight(&mut self, rng: &mut Rng) {
        let cell = self.random_cell(rng);
        let is_opaque = rng.bool();
        self.sight.insert(cell, is_opaque);
        self.grid
            .set_sight(cell, Some(if is_opaque { NavSight::Opaque } else { NavSight::SeeThrough }))
            .unwrap();
    }

    pub(crate) fn is_opaque(&self, cell: NavCell) -> bool {
        let is_wall = self.floors[cell.floor as usize].cost(cell.xy()).is_none();
        !self.bridges.contains(&cell) && self.sight.get(&cell).copied().unwrap_or(is_wall)
    }

    pub(crate) fn line_of_sight(&self, from: NavCell, to: NavCell) -> bool {
        self.floors[0].line_of_sight(from.xy(), to.xy(), |cell| {
            self.is_opaque(NavCell::from(cell).on_floor(to.floor))
        })
    }

    fn has_tags(&self, cell: NavCell, bits: u16) -> bool {
        !self.bridges.contains(&cell) && self.tags.get(&cell).is_some_and(|tags| tags & bits != 0)
    }

    pub(crate) fn is_door(&self, agent: &AgentModel, cell: NavCell) -> bool {
        agent.delays.iter().any(|&(bits, _)| self.has_tags(cell, bits))
    }

    pub(crate) fn edit(&mut self, rng: &mut Rng) {
        if !self.layers.is_empty() && rng.u8(..3) == 0 {
            return if rng.u8(..4) == 0 { self.change_sight(rng) } else { self.paint(rng) };
        }
        match rng.u8(..6) {
            0 => self.retag(rng),
            1 => self.toggle_fence(rng),
            2 => self.add_portal(rng),
            3 if !self.portals.is_empty() => {
                let (from, to, cost) = self.portals.swap_remove(rng.usize(..self.portals.len()));
                self.grid.remove_portal(NavPortal::one_way(from, to).with_cost(cost as f32));
            }
            _ => {
                let (cell, cost) = (self.random_cell(rng), rng.bool().then_some(1.0));
                self.floors[cell.floor as usize].set(cell.xy(), cost);
                self.grid
                    .set_cost(cell, 1.0)
                    .and(self.grid.set_blocked(cell, cost.is_none()))
                    .unwrap();
            }
        }
    }

    fn retag(&mut self, rng: &mut Rng) {
        let (cell, bits) = (self.random_cell(rng), rng.choice([1, 2, 2, 4, 6]).unwrap());
        self.tags.insert(cell, bits);
        self.grid.set_terrain(cell, NavTerrain::from_bits(bits)).unwrap();
    }

    fn toggle_fence(&mut self, rng: &mut Rng) {
        let (a, faces) = (self.random_cell(rng), if self.floors[0].is_hex() { 6 } else { 4 });
        let b = self.shifted(a, self.floors[0].offsets()[rng.usize(..faces)].into());
        let (is_ledge, stands) = (rng.u8(..3) == 0, !self.closed.contains(&[b, a]));
        let fence = if is_ledge { NavFence::ledge(a, b) } else { NavFence::between(a, b) };
        if self.grid.set_fence(fence, stands).is_ok() {
            for step in [[b, a], [a, b]].into_iter().take(if is_ledge { 1 } else { 2 }) {
                _ = if stands { self.closed.insert(step) } else { self.closed.remove(&step) };
            }
        }
    }

    fn add_portal(&mut self, rng: &mut Rng) {
        let (a, b, cost) =
            (self.random_cell(rng), self.random_cell(rng), rng.choice([0.0, 1.0, 2.5]).unwrap());
        let is_two_way = rng.bool();
        let portal = if is_two_way { NavPortal::between(a, b) } else { NavPortal::one_way(a, b) };
        self.grid.add_portal(portal.with_cost(cost)).unwrap();
        let ways = [(a, b, cost.into()), (b, a, cost.into())];
        self.portals.extend(ways.into_iter().take(1 + usize::from(is_two_way)));
    }

    pub(crate) fn random_cell(&self, rng: &mut Rng) -> NavCell {
        NavCell::from(self.floors[0].random_cell(rng))
            .on_floor(rng.i32(0..self.floors.len() as i32))
    }

    pub(crate) fn random_standing_cell(
        &self,
        rng: &mut Rng,
        agent: &AgentModel,
    ) -> Option<NavCell> {
        (0..40).map(|_| self.random_cell(rng)).find(|&cell| self.cost(agent, cell).is_some())
    }

    fn shifted(&self, cell: NavCell, by: IVec2) -> NavCell {
        NavCell::from(self.floors[0].shifted(cell.xy(), by)).on_floor(cell.floor)
    }

    pub(crate) fn covered(&self, agent: &AgentModel, cell: NavCell) -> Vec<NavCell> {
        if agent.side == 1 {
            return vec![cell];
        }
        self.floors[0].footprint(agent.side).into_iter().map(|by| self.shifted(cell, by)).collect()
    }

    fn cell_cost(&self, agent: &AgentModel, cell: NavCell) -> Option<f32> {
        let model = &self.floors[cell.floor as usize];
        let is_inside = cell.xy() == cell.xy().clamp(IVec2::ZERO, model.size - 1);
        let has = |bits: u16| self.has_tags(cell, bits);
        let ground = if self.bridges.contains(&cell) { Some(1.0) } else { model.cost(cell.xy()) };
        let is_usual = agent.only.map_or(agent.flies || ground.is_some(), has);
        let may_enter = is_inside && (is_usual || has(agent.allowed)) && !has(agent.forbidden);
        let largest = |values: &[(u16, f32)]| {
            values.iter().filter(|&&(bits, _)| has(bits)).map(|&(_, value)| value).reduce(f32::max)
        };
        let own = ground.filter(|_| !agent.flies).unwrap_or(1.0);
        let product =
            largest(&agent.tag_costs).unwrap_or(own) * largest(&agent.factors).unwrap_or(1.0);
        let mut cost = (f64::from(product) * 1000.0).round().max(10.0) as f32 / 1000.0
            + largest(&agent.delays).unwrap_or(0.0);
        for &number in &agent.layers {
            cost += self.layers[number].get(&cell).copied().unwrap_or(Some(0.0))?;
        }
        (may_enter && !agent.blocked.contains(&cell)).then_some(cost.min(10_000.0))
    }

    fn is_closed(&self, agent: &AgentModel, from: NavCell, to: NavCell) -> bool {
        !agent.flies && self.closed.contains(&[from, to])
    }

    /// What an agent pays for each unit of length into a cell, if it fits there.
    pub(crate) fn cost(&self, agent: &AgentModel, cell: NavCell) -> Option<f64> {
        let cells = self.covered(agent, cell);
        let highest = cells
            .iter()
            .try_fold(0.0, |most, &cell| Some(self.cell_cost(agent, cell)?.max(most)))?;
        let is_fence = |a, b| self.is_closed(agent, a, b) && self.is_closed(agent, b, a);
        (!cells.iter().any(|&a| cells.iter().any(|&b| is_fence(a, b)))).then_some(highest.into())
    }

    pub(crate) fn steps(&self, agent: &AgentModel, from: NavCell) -> Vec<Step> {
        let model = &self.floors[0];
        let step = |by: IVec2| {
            let (to, is_straight) =
                (self.shifted(from, by), model.is_hex() || by.x == 0 || by.y == 0);
            let cost = self.cost(agent, to)?;
            let sides = [by.with_x(0), by.with_y(0)];
            let is_fenced = |&cell: &NavCell| {
                let (end, closed) = (self.shifted(cell, by), |a, b| self.is_closed(agent, a, b));
                let by_side = |side: &IVec2| {
                    closed(cell, self.shifted(cell, *side))
                        || closed(self.shifted(cell, *side), end)
                };
                if is_straight { closed(cell, end) } else { sides.iter().any(by_side) }
            };
            let open_sides = || {
                sides
                    .iter()
                    .filter(|&&side| self.cost(agent, self.shifted(from, side)).is_some())
                    .count()
            };
            let has_room = is_straight
                || match model.diagonals {
                    Diagonals::Always => true,
                    Diagonals::OneSideOpen => open_sides() >= 1,
                    Diagonals::NoCornerCutting => open_sides() == 2,
                    _ => false,
                };
            let is_by_door = |&cell: &NavCell| {
                !is_straight
                    && [IVec2::ZERO, by, sides[0], sides[1]]
                        .iter()
                        .any(|&by| self.is_door(agent, self.shifted(cell, by)))
            };
            let length = if is_straight { 1.0 } else { std::f64::consts::SQRT_2 };
            (has_room
                && !self
                    .covered(agent, from)
                    .iter()
                    .any(|cell| is_fenced(cell) || is_by_door(cell)))
            .then_some((to, cost * length, Some(by)))
        };
        let portals = self
            .portals
            .iter()
            .filter(|portal| portal.0 == from && self.cost(agent, portal.1).is_some());
        let portals = portals.map(|&(_, to, cost)| (to, cost, None));
        model.offsets().iter().filter_map(|&by| step(by.into())).chain(portals).collect()
    }

    /// The cost from `start` to each cell that it reaches.
    pub(crate) fn distances(&self, agent: &AgentModel, start: NavCell) -> BTreeMap<NavCell, f64> {
        let (mut settled, mut open) = (BTreeMap::new(), BinaryHeap::from([Reverse((0, start))]));
        while let Some(Reverse((bits, cell))) = open.pop() {
            if let std::collections::btree_map::Entry::Vacant(entry) = settled.entry(cell) {
                let cost = *entry.insert(f64::from_bits(bits));
                open.extend(
                    self.steps(agent, cell)
                        .into_iter()
                        .map(|(to, step, _)| Reverse(((cost + step).to_bits(), to))),
                );
            }
        }
        settled
    }

    /// Asserts that each step of a route is legal, and that it and the whole cost what they say.
    #[track_caller]
    pub(crate) fn assert_legal(&self, agent: &AgentModel, route: &Route) {
        let mut total = 0.0;
        for step in route.steps() {
            let is_it = |&(to, cost, by): &Step| {
                (to, by.is_none()) == (step.to, step.is_portal)
                    && super::is_same_cost(step.cost.into(), cost)
            };
            assert!(
                self.steps(agent, step.from).iter().any(is_it),
                "{step:?} is illegal for {agent:?}"
            );
            total += f64::from(step.cost);
        }
        super::assert_cost(route.cost(), total);
        assert!(route.cells().skip(1).eq(route.steps().map(|step| step.to)));
    }

    /// The straight line between two cells, whatever their floors.
    pub(crate) fn distance(&self, a: NavCell, b: NavCell) -> f64 {
        self.floors[0].centre(a.xy()).distance(self.floors[0].centre(b.xy()))
    }
}
