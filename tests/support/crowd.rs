//! Agents that avoid each other, watched on every frame for overlaps and walls.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use super::game::{FRAME, Game};
use super::walls::clearance;

pub(crate) const RADIUS: f32 = 0.3;
pub(crate) const SPEED: f32 = 3.0;

/// The seeds of a crowd scene: two, or as many as `NAVGRID_SEEDS` says.
pub(crate) fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("NAVGRID_SEEDS").map_or(2, |count| count.parse().unwrap())
}

#[derive(Deref, DerefMut)]
pub(crate) struct Crowd {
    #[deref]
    pub(crate) game: Game,
    pub(crate) agents: Vec<Entity>,
    pub(crate) seconds: f32,
    /// The deepest so far, in radii.
    pub(crate) worst_overlap: f32,
    /// Pairs that overlapped at all, and by more than 0.05 of a radius, summed over frames.
    overlaps: [u64; 2],
    pub(crate) removes_arrivals: bool,
}

impl Crowd {
    pub(crate) fn on(grid: Grid) -> Self {
        Self {
            game: Game::repeatable(grid),
            agents: Vec::new(),
            seconds: 0.0,
            worst_overlap: 0.0,
            overlaps: [0; 2],
            removes_arrivals: false,
        }
    }

    /// Adds an agent with the usual size and speed, then inserts `extra` on it.
    pub(crate) fn add(&mut self, position: Vec2, extra: impl Bundle) -> Entity {
        let agent = self.game.spawn_at(position, (Steering::new(SPEED), Avoidance::default()));
        self.game.agent(agent).insert(extra);
        self.agents.push(agent);
        agent
    }

    pub(crate) fn positions(&self) -> Vec<Vec2> {
        self.agents.iter().map(|&agent| self.position(agent)).collect()
    }

    pub(crate) fn tick(&mut self) {
        let ended = self.all_outcomes().len();
        self.game.update();
        self.seconds += FRAME;
        if self.removes_arrivals {
            let arrivals: Vec<_> =
                self.all_outcomes()[ended..].iter().map(|ending| ending.0).collect();
            for agent in arrivals {
                self.game.agent(agent).despawn();
                self.agents.retain(|&other| other != agent);
            }
        }
        let mut positions = self.positions();
        positions.sort_by(|a, b| a.x.total_cmp(&b.x));
        for (index, &position) in positions.iter().enumerate() {
            let room = clearance(self.grid(), position);
            assert!(
                room >= RADIUS - 1e-3,
                "{room} from a wall at {position}, after {} s",
                self.seconds
            );
            let others = positions[index + 1..]
                .iter()
                .take_while(|other| other.x - position.x < 2.0 * RADIUS);
            for overlap in others.map(|other| 2.0 - other.distance(position) / RADIUS) {
                self.worst_overlap = self.worst_overlap.max(overlap);
                self.overlaps[0] += u64::from(overlap > 0.0);
                self.overlaps[1] += u64::from(overlap > 0.05);
            }
        }
    }

    pub(crate) fn run_for(&mut self, seconds: f32) {
        (0..(seconds / FRAME) as u32).for_each(|_| self.tick());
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
        let (worst, [touching, deep]) = (self.worst_overlap, self.overlaps);
        println!("all ended by {:.1} s; worst overlap {worst:.3} radii", self.seconds);
        let failures: Vec<_> =
            self.all_outcomes().iter().filter(|(_, outcome)| outcome.is_err()).collect();
        assert!(failures.is_empty(), "{} failed: {:?}", failures.len(), failures[0]);
        assert!(
            worst <= 0.2 && deep * 100 <= touching,
            "worst {worst}; {deep} of {touching} over 0.05"
        );
    }

    #[track_caller]
    pub(crate) fn assert_still(&mut self) {
        let before = self.positions();
        self.run_for(2.0);
        assert_eq!(self.positions(), before);
    }
}
