//! Agents that avoid each other, watched on every frame for overlaps and walls.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use super::game::{FRAME, Game};
use super::walls::clearance;

pub(crate) const RADIUS: f32 = 0.3;
pub(crate) const SPEED: f32 = 3.0;
/// In radii. Any overlap below this rounds to the 0.02 that the manual publishes.
const MAX_OVERLAP: f32 = 0.025;

/// The seeds of a crowd scene: two, or as many as `NAVGRID_SEEDS` says.
pub(crate) fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("NAVGRID_SEEDS").map_or(2, |count| count.parse().unwrap())
}

/// The slowest speed that [`mixed`] gives.
pub(crate) const SLOWEST: f32 = 1.5;

/// A random size, speed and priority.
pub(crate) fn mixed(rng: &mut Rng) -> (NavBody, Steering, Avoidance) {
    let priority = Avoidance::default().with_priority(rng.i32(0..3));
    (NavBody::new(0.2 + 0.25 * rng.f32()), Steering::new(SLOWEST + 4.0 * rng.f32()), priority)
}

#[derive(Deref, DerefMut)]
pub(crate) struct Crowd {
    #[deref]
    pub(crate) game: Game,
    pub(crate) agents: Vec<Entity>,
    pub(crate) seconds: f32,
    /// The deepest so far, in radii of the smaller body.
    pub(crate) worst_overlap: f32,
    frame: f32,
    /// One for each agent.
    radii: Vec<f32>,
}

impl Crowd {
    pub(crate) fn on(grid: Grid) -> Self {
        Self::at_rate(grid, FRAME.recip())
    }

    /// A crowd with this many ticks a second.
    pub(crate) fn at_rate(grid: Grid, rate: f32) -> Self {
        let mut game = Game::repeatable(grid);
        let frame = rate.recip();
        game.set_frame_length(frame);
        Self {
            game,
            agents: Vec::new(),
            seconds: 0.0,
            worst_overlap: 0.0,
            frame,
            radii: Vec::new(),
        }
    }

    /// Adds an agent with the usual size and speed, then inserts `extra` on it.
    pub(crate) fn add(&mut self, position: Vec2, extra: impl Bundle) -> Entity {
        let agent = self.game.spawn_at(position, (Steering::new(SPEED), Avoidance::default()));
        self.game.agent(agent).insert(extra);
        self.agents.push(agent);
        self.radii
            .push(self.world().get::<NavBody>(agent).and_then(NavBody::radius).unwrap_or(RADIUS));
        agent
    }

    pub(crate) fn positions(&self) -> Vec<Vec2> {
        self.agents.iter().map(|&agent| self.position(agent)).collect()
    }

    pub(crate) fn tick(&mut self) {
        self.game.update();
        self.seconds += self.frame;
        let mut bodies: Vec<_> =
            self.positions().into_iter().zip(self.radii.iter().copied()).collect();
        bodies.sort_by(|a, b| a.0.x.total_cmp(&b.0.x));
        let widest = self.radii.iter().copied().fold(0.0, f32::max);
        for (index, &(position, radius)) in bodies.iter().enumerate() {
            let room = clearance(self.grid(), position);
            assert!(
                room >= radius - 1e-3,
                "{room} from a wall at {position}, after {} s",
                self.seconds
            );
            let others = bodies[index + 1..]
                .iter()
                .take_while(|other| other.0.x - position.x < radius + widest);
            for &(other, its) in others {
                let overlap = (radius + its - other.distance(position)) / radius.min(its);
                self.worst_overlap = self.worst_overlap.max(overlap);
            }
        }
    }

    pub(crate) fn run_for(&mut self, seconds: f32) {
        (0..(seconds / self.frame) as u32).for_each(|_| self.tick());
    }

    fn walkers(&self) -> Vec<Vec2> {
        let has_request = |agent: &&Entity| self.world().get::<PathRequest>(**agent).is_some();
        self.agents.iter().filter(has_request).map(|&agent| self.position(agent)).collect()
    }

    /// Runs until every request has ended.
    #[track_caller]
    pub(crate) fn finish_within(&mut self, seconds: f32) {
        while !self.walkers().is_empty() {
            assert!(
                self.seconds < seconds,
                "{} still walk: {:.1?}",
                self.walkers().len(),
                self.walkers()
            );
            self.tick();
        }
    }

    /// Runs until every request has ended, and asserts that all arrived and kept apart.
    #[track_caller]
    pub(crate) fn assert_all_arrive_within(&mut self, seconds: f32) {
        self.finish_within(seconds);
        let worst = self.worst_overlap;
        println!("all ended by {:.1} s; worst overlap {worst:.3} radii", self.seconds);
        let failures: Vec<_> =
            self.all_outcomes().iter().filter(|(_, outcome)| outcome.is_err()).collect();
        assert!(failures.is_empty(), "{} failed: {:?}", failures.len(), failures[0]);
        assert!(worst < MAX_OVERLAP, "two overlapped by {worst} radii");
    }

    #[track_caller]
    pub(crate) fn assert_still(&mut self) {
        let before = self.positions();
        self.run_for(2.0);
        assert_eq!(self.positions(), before);
    }
}
