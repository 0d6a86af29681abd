//! The life of a request, from its insertion to the event that ends it.

mod changing;
mod endings;
mod load;
mod replacing;
mod waiting;

use std::time::Duration;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::game::Game;
use crate::support::sketch::Sketch;

fn game_on(sketch: &str) -> Game {
    Game::on(Sketch(sketch).four_way())
}

fn walker(goal: impl Into<NavPlace>) -> impl Bundle {
    (Steering::new(6.0), PathRequest::to(goal))
}

fn stats(game: &Game) -> &NavStats {
    game.world().resource()
}

fn has_request(game: &Game, agent: Entity) -> bool {
    game.world().entity(agent).contains::<PathRequest>()
}

/// Every `Path` that has been inserted, in order.
#[derive(Resource, Default)]
struct Deliveries(Vec<(Entity, Path)>);

fn record_deliveries(game: &mut Game) {
    let world = game.init_resource::<Deliveries>().world_mut();
    world.register_component_hooks::<Path>().on_insert(|mut world, new| {
        let path = world.get::<Path>(new.entity).unwrap().clone();
        world.resource_mut::<Deliveries>().0.push((new.entity, path));
    });
}

fn deliveries(game: &Game) -> &[(Entity, Path)] {
    &game.world().resource::<Deliveries>().0
}

fn delivered_costs(game: &Game) -> Vec<f32> {
    deliveries(game).iter().map(|(_, path)| path.cost()).collect()
}

/// The corner of [`slow_game`] that is farthest from (0, 0), and the cost of going there.
const FAR: (i32, i32) = (383, 383);
const FAR_COST: f32 = 766.0;

/// A game in which the search from (0, 0) to [`FAR`] takes dozens of ticks on any machine.
///
/// One very cheap cell blunts the heuristic, and a budget of zero allows one slice of work a tick.
fn slow_game() -> Game {
    let cost = |cell: NavCell| Some(if cell.xy() == IVec2::ZERO { 0.01 } else { 1.0 });
    let grid = Grid::from_fn(CellLayout::Square, UVec2::splat(384), cost).unwrap();
    let mut game = Game::on(grid.with_diagonals(Diagonals::Never));
    game.world_mut().resource_mut::<NavSettings>().search_budget = Duration::ZERO;
    game
}

/// Spawns an agent in [`slow_game`], and runs until its search is under way.
fn start_long_search(game: &mut Game) -> Entity {
    let before = stats(game).expansions();
    let agent = game.spawn_on((0, 0), PathRequest::to(FAR));
    game.run_until(|game| stats(game).expansions() > before);
    assert!(game.path(agent).is_none(), "the search is not a long one");
    agent
}
