//! A headless app with manual time, which records how requests end.

use std::time::{Duration, Instant};

use bevy::app::Plugins;
use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_navgrid::prelude::*;

/// Seconds in a frame, unless a test sets another length.
pub(crate) const FRAME: f32 = 1.0 / 60.0;

/// Ends a wait that would never end. It is no measure of speed.
const DEADLINE: Duration = Duration::from_secs(120);
/// Ends a wait sooner, once [`MANY_FRAMES`] have run too. A loaded machine runs fewer, and so gets longer.
const EARLY_DEADLINE: Duration = Duration::from_secs(20);
const MANY_FRAMES: u32 = 20_000;

/// How a request ended.
pub(crate) type Outcome = Result<(), PathError>;

#[derive(Resource, Default)]
struct Outcomes(Vec<(Entity, Outcome)>);

#[derive(Deref, DerefMut)]
pub(crate) struct Game(App);

impl Game {
    /// A game with no map yet.
    pub(crate) fn new(plugin: NavGridPlugin) -> Self {
        Self::with_plugins(plugin, ())
    }

    pub(crate) fn with_plugins<M>(plugin: NavGridPlugin, others: impl Plugins<M>) -> Self {
        Self::in_app(App::new(), plugin, others)
    }

    pub(crate) fn in_app<M>(mut app: App, plugin: NavGridPlugin, others: impl Plugins<M>) -> Self {
        app.add_plugins((MinimalPlugins, TransformPlugin, plugin))
            .add_plugins(others)
            .init_resource::<Outcomes>()
            .add_observer(|arrived: On<Arrived>, mut log: ResMut<Outcomes>| {
                log.0.push((arrived.entity, Ok(())))
            })
            .add_observer(|failed: On<PathFailed>, mut log: ResMut<Outcomes>| {
                log.0.push((failed.entity, Err(failed.error.clone())));
            });
        // Handing such small systems to other threads takes longer than running them.
        for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
        app.finish();
        let mut game = Self(app);
        game.set_frame_length(FRAME);
        game
    }

    /// A game on `grid`, past the first frame, in which no time passes.
    pub(crate) fn on(grid: Grid) -> Self {
        Self::on_with(NavGridPlugin::default(), grid)
    }

    /// The same, where paths come on fixed frames, so that a long run repeats exactly.
    pub(crate) fn repeatable(grid: Grid) -> Self {
        Self::on_with(NavGridPlugin::default().deterministic().in_schedule(Update), grid)
    }

    fn on_with(plugin: NavGridPlugin, grid: Grid) -> Self {
        let mut game = Self::new(plugin);
        game.insert_resource(NavGrid::from(grid));
        game.update();
        game
    }

    pub(crate) fn set_frame_length(&mut self, seconds: f32) {
        self.world_mut().resource_mut::<Time<Virtual>>().set_max_delta(Duration::from_secs(3600));
        self.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs_f32(seconds)));
    }

    pub(crate) fn grid(&self) -> &NavGrid {
        self.world().resource()
    }

    pub(crate) fn grid_mut(&mut self) -> Mut<'_, NavGrid> {
        self.world_mut().resource_mut()
    }

    pub(crate) fn map(&self, owner: Entity) -> &NavMap {
        self.world().get(owner).unwrap()
    }

    /// Spawns a child of a `NavMap`, on the centre of one of its cells.
    pub(crate) fn spawn_aboard(
        &mut self,
        owner: Entity,
        cell: impl Into<NavCell>,
        bundle: impl Bundle,
    ) -> Entity {
        self.spawn_at(self.map(owner).position_of(cell), (ChildOf(owner), bundle))
    }

    /// Spawns an agent on the centre of a cell.
    pub(crate) fn spawn_on(&mut self, cell: impl Into<NavCell>, bundle: impl Bundle) -> Entity {
        self.spawn_at(self.grid().position_of(cell), bundle)
    }

    pub(crate) fn spawn_at(&mut self, position: Vec2, bundle: impl Bundle) -> Entity {
        self.world_mut().spawn((Transform::from_translation(position.extend(0.0)), bundle)).id()
    }

    pub(crate) fn agent(&mut self, agent: Entity) -> EntityWorldMut<'_> {
        self.world_mut().entity_mut(agent)
    }

    /// The agent's local translation.
    pub(crate) fn position(&self, agent: Entity) -> Vec2 {
        self.world().get::<Transform>(agent).unwrap().translation.truncate()
    }

    pub(crate) fn path(&self, agent: Entity) -> Option<&Path> {
        self.world().get(agent)
    }

    /// How each of the agent's requests has ended so far.
    pub(crate) fn outcomes(&self, agent: Entity) -> Vec<Outcome> {
        self.all_outcomes()
            .iter()
            .filter(|(entity, _)| *entity == agent)
            .map(|(_, outcome)| outcome.clone())
            .collect()
    }

    pub(crate) fn all_outcomes(&self) -> &[(Entity, Outcome)] {
        &self.world().resource::<Outcomes>().0
    }

    /// The outcomes since this was last called.
    #[allow(dead_code, reason = "only `tests/adapters` uses it")]
    pub(crate) fn take_outcomes(&mut self) -> Vec<(Entity, Outcome)> {
        std::mem::take(&mut self.world_mut().resource_mut::<Outcomes>().0)
    }

    pub(crate) fn run_frames(&mut self, frames: usize) {
        (0..frames).for_each(|_| self.update());
    }

    /// Runs frames until `is_done`, which sees the game after each of them.
    #[track_caller]
    pub(crate) fn run_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        let started = Instant::now();
        for frame in 0.. {
            self.update();
            if is_done(self) {
                return;
            }
            let deadline = if frame < MANY_FRAMES { DEADLINE } else { EARLY_DEADLINE };
            assert!(started.elapsed() < deadline, "the condition is false after {frame} frames");
            if self.world().resource::<NavStats>().queued() > 0 {
                std::thread::yield_now();
            }
        }
    }

    /// Runs frames in which no time passes, until no agent waits for a search.
    #[track_caller]
    pub(crate) fn plan(&mut self) {
        let running = self.world_mut().remove_resource::<TimeUpdateStrategy>().unwrap();
        self.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
        // Steering may ask for a search, which the next frame counts.
        self.update();
        self.run_until(|game| game.world().resource::<NavStats>().queued() == 0);
        self.insert_resource(running);
    }

    /// Plans, and returns the cost of the agent's path.
    #[track_caller]
    pub(crate) fn planned_cost(&mut self, agent: Entity) -> f32 {
        self.plan();
        self.path(agent).unwrap_or_else(|| panic!("no path, but {:?}", self.outcomes(agent))).cost()
    }

    /// Runs until the agent's request ends, and returns each position that it took on the way.
    #[track_caller]
    pub(crate) fn walk(&mut self, agent: Entity) -> Vec<Vec2> {
        let mut positions = vec![self.position(agent)];
        self.run_until(|game| {
            positions.push(game.position(agent));
            game.world().get::<PathRequest>(agent).is_none()
        });
        positions
    }
}
