//! Open ground to put obstacles on, and checks of the grid that results.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::game::Game;
use crate::support::sketch::Sketch;

/// An obstacle that fills one cell of a sketch exactly.
pub(crate) const BLOCK: NavObstacle = NavObstacle::rectangle(Vec2::ONE);

pub(crate) fn at(x: f32, y: f32) -> Transform {
    Transform::from_xyz(x, y, 0.0)
}

/// Open ground, where a cell's number is also the position of its centre.
pub(crate) fn ground(width: u32, height: u32) -> Grid {
    let grid = Grid::from_fn(CellLayout::Square, UVec2::new(width, height), |_| Some(1.0));
    grid.unwrap().with_diagonals(Diagonals::Never)
}

impl Game {
    pub(crate) fn add(&mut self, bundle: impl Bundle) -> Entity {
        self.world_mut().spawn(bundle).id()
    }

    /// Runs one frame, and asserts that the grid has the walls and costs of a sketch.
    #[track_caller]
    pub(crate) fn assert_next(&mut self, sketch: &str) {
        self.update();
        let mut symbols = Sketch(sketch).symbols().map(|(cell, _)| match self.grid().cost(cell) {
            None => '#',
            Some(1.0) => '.',
            Some(cost) => char::from_digit(cost as u32, 10).unwrap(),
        });
        let found =
            sketch.chars().map(|symbol| if symbol == '/' { '/' } else { symbols.next().unwrap() });
        assert_eq!(found.collect::<String>(), sketch);
    }

    /// The cost of the way from (0, 0) to a cell, as a new agent finds it.
    pub(crate) fn cost_to(&mut self, goal: (i32, i32)) -> Result<f32, PathError> {
        let agent = self.spawn_on((0, 0), PathRequest::to(goal));
        self.plan();
        let cost = self.path(agent).map(Path::cost);
        self.agent(agent).despawn();
        cost.ok_or_else(|| self.outcomes(agent).remove(0).unwrap_err())
    }
}
