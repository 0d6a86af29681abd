//! Agents that step from cell to cell, watched on every frame for conflicts.

use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use super::game::Game;
use super::model::Model;

#[derive(Deref, DerefMut)]
pub(crate) struct SteppingCrowd {
    #[deref]
    pub(crate) game: Game,
    pub(crate) agents: Vec<Entity>,
}

impl SteppingCrowd {
    pub(crate) fn on(grid: Grid) -> Self {
        Self { game: Game::repeatable(grid), agents: Vec::new() }
    }

    pub(crate) fn add(&mut self, cell: impl Into<NavCell>, bundle: impl Bundle) -> Entity {
        let agent = self.game.spawn_on(cell, bundle);
        self.agents.push(agent);
        agent
    }

    pub(crate) fn cell(&self, agent: Entity) -> IVec2 {
        self.grid().cell_at(self.position(agent)).unwrap().xy()
    }

    pub(crate) fn cells(&self) -> Vec<IVec2> {
        self.agents.iter().map(|&agent| self.cell(agent)).collect()
    }

    /// Judges by the model's step rule, which knows neither fences nor portals.
    fn is_legal_step(&self, from: IVec2, to: IVec2) -> bool {
        let grid = self.grid();
        let rule = Model::new(grid.layout(), grid.diagonals(), IVec2::ZERO, |_| None);
        rule.steps_with(from, |cell| grid.cost(cell)).any(|(cell, _)| cell == to)
    }

    /// Runs a frame, in which every move must be legal, and no two may share a cell, swap or cross.
    pub(crate) fn tick(&mut self) {
        let before = self.cells();
        self.game.update();
        let (after, mut crossings) = (self.cells(), HashMap::new());
        assert_eq!(
            after.iter().collect::<HashSet<_>>().len(),
            after.len(),
            "two share a cell: {after:?}"
        );
        for (&from, &to) in before.iter().zip(&after).filter(|(from, to)| from != to) {
            assert!(self.is_legal_step(from, to), "no step leads from {from} to {to}");
            let middle = (self.grid().position_of(from) + self.grid().position_of(to)) * 100.0;
            assert_eq!(
                crossings.insert(middle.round().as_ivec2(), from),
                None,
                "two cross between {from} and {to}"
            );
        }
    }

    /// Gives everyone a turn, and runs until all have taken it.
    pub(crate) fn turn(&mut self) {
        for &agent in &self.agents {
            self.game.agent(agent).get_mut::<Stepping>().unwrap().step();
        }
        for _ in 0..1000 {
            self.tick();
            if !self
                .agents
                .iter()
                .any(|&agent| self.world().get::<Stepping>(agent).unwrap().is_busy())
            {
                return;
            }
        }
        panic!("the turn never ended");
    }

    /// Runs frames until everyone stands on their goal, and returns how many that took.
    #[track_caller]
    pub(crate) fn run_to(&mut self, goals: &[IVec2], frames: usize) -> usize {
        let mut has_ended = |_: &usize| {
            self.tick();
            self.cells() == goals
                && self.agents.iter().all(|&agent| self.world().get::<PathRequest>(agent).is_none())
        };
        let taken = (1..=frames).find(|frame| has_ended(frame));
        let off_goal: Vec<_> =
            self.cells().into_iter().zip(goals).filter(|(cell, goal)| cell != *goal).collect();
        assert!(
            self.all_outcomes().iter().all(|(_, outcome)| outcome.is_ok()),
            "some failed; not on their goals: {off_goal:?}"
        );
        taken.unwrap_or_else(|| panic!("not on their goals: {off_goal:?}"))
    }
}
