//! What an agent remembers of the crowd from tick to tick.

use bevy::prelude::*;
use smallvec::SmallVec;

use crate::grid::coordinates::cell::LatticeCoord;
use crate::movement::stuck::Patience;

/// The most retreats that are made at once. Agents take theirs with them when they are despawned.
const MAX_BATCH: usize = 256;

/// Who gives way to whom: the lower does. Fields are compared in order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    pub(super) is_walking: bool,
    pub(super) is_cornered: bool,
    pub(super) is_insistent: bool,
    pub(super) priority: i32,
    /// Whoever is winning gets nearer to its goal, and so goes on winning.
    pub(super) nearness: i32,
    pub(super) seniority: u32,
    /// How many more times it can be lent.
    pub(super) loans: u8,
}

impl Rank {
    pub(super) const LOANS: u8 = 24;

    /// That of a body that the game moves.
    pub(super) const IRRESISTIBLE: Self = Self {
        is_walking: true,
        is_cornered: true,
        is_insistent: true,
        priority: i32::MAX,
        nearness: i32::MAX,
        seniority: 0,
        loans: Self::LOANS,
    };

    /// The rank of one who makes room for this one: just beneath it. It wears out faster among the
    /// settled, or one latecomer would stir a whole gathering.
    pub(super) fn lent(self, is_lender_settled: bool) -> Option<Self> {
        Some(Self { loans: self.loans.checked_sub(1 + u8::from(is_lender_settled))?, ..self })
    }
}

/// What an agent last did among others, which they react to.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct PushState {
    /// The velocity that it was trying for, if it was touching anyone.
    pub(super) pressing: Vec2,
    pub(super) borrowed: Option<Rank>,
    /// The agent for whom it was going out of its way.
    pub(super) winner: Option<Entity>,
    /// When it, or anyone joined to it by touch, last made progress.
    pub(super) hope: f64,
}

/// Backing out of a narrow place to let another by.
#[derive(Debug)]
pub(super) struct Retreat {
    pub(super) winner: Entity,
    pub(super) rank: Rank,
    /// Where it leaves the winner's route, and where it waits. `None` until they are chosen.
    pub(super) turning: Option<[LatticeCoord; 2]>,
    /// The fewest steps that the winner has had left, and when that was.
    pub(super) winner_progress: (u32, f64),
    /// The points that are still to come, last first.
    pub(super) way_back: SmallVec<[Vec2; 8]>,
}

/// Retreats that are not in use. Few agents need one at a time, so none has room for its own.
#[derive(Default)]
pub(super) struct SpareRetreats {
    #[expect(clippy::vec_box, reason = "the boxes are what is kept")]
    spare: Vec<Box<Retreat>>,
    /// The stock doubles when it runs out, as a list would.
    next_batch: usize,
}

impl SpareRetreats {
    pub(super) fn begin(&mut self, winner: Entity, rank: Rank, now: f64) -> Box<Retreat> {
        let winner_progress = (u32::MAX, now);
        let fresh = |way_back| Retreat { winner, rank, turning: None, winner_progress, way_back };
        let Some(mut retreat) = self.spare.pop() else {
            self.spare.resize_with(self.next_batch, || Box::new(fresh(default())));
            self.next_batch = (2 * self.next_batch).clamp(1, MAX_BATCH);
            return Box::new(fresh(default()));
        };
        retreat.way_back.clear();
        *retreat = fresh(std::mem::take(&mut retreat.way_back));
        retreat
    }

    pub(super) fn keep(&mut self, ended: Option<Box<Retreat>>) {
        self.spare.extend(ended);
    }
}

#[derive(Component, Debug, Default)]
pub(crate) struct AvoidanceState {
    /// Its number in the crowd, when it was last in it.
    pub(super) member: u32,
    /// Anything below is in use, so the agent needs attention even if nobody is near.
    pub(super) is_stirred: bool,
    /// Its velocity aside from the way that it wants to go.
    pub(super) swerve: Vec2,
    /// The way round those who have its goal.
    pub(super) skirt: Vec2,
    pub(super) bearing: PushState,
    /// The goal that it has arrived for.
    pub(super) settled_at: Option<Vec2>,
    pub(super) patience: Patience,
    pub(super) retreat: Option<Box<Retreat>>,
    /// When it may next look for a refuge.
    pub(super) next_search: f64,
    pub(super) cornered_until: f64,
    /// When it was last cornered, the one who pushed it was too, so neither can make way.
    pub(super) is_at_impasse: bool,
}
