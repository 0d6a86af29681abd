//! Who yields to whom, by priority inheritance.
//!
//! An agent that is pushed inherits the rank of the one that pushes it, and so can push others in turn.
//! This is the idea of PIBT (Okumura et al., 2022), without cells.

use bevy::prelude::*;

/// Of two bodies, the one with the lower rank yields. Fields are compared in order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    pub(super) is_walking: bool,
    /// Whether the agent has lately found nowhere to yield to.
    pub(super) is_cornered: bool,
    /// False while the agent backs off from a jam.
    pub(super) is_advancing: bool,
    /// Whether the agent is on its way out of a passage that has a signal.
    pub(super) has_right_of_way: bool,
    /// As set in the agent's `Avoidance`.
    pub(super) priority: i32,
    /// Higher with less far to go. An agent that goes first gets closer still, so the order is stable.
    pub(super) closeness_to_goal: i32,
    /// Higher for agents that come earlier in the crowd.
    pub(super) tie_break: u32,
    /// How many more times the rank can be inherited.
    pub(super) hops_left: u8,
}

impl Rank {
    /// The longest chain of agents that one agent can push.
    pub(super) const MAX_HOPS: u8 = 24;

    /// The rank of a body that the game moves.
    pub(super) const HIGHEST: Self = Self {
        is_walking: true,
        is_cornered: true,
        is_advancing: true,
        has_right_of_way: true,
        priority: i32::MAX,
        closeness_to_goal: i32::MAX,
        tie_break: 0,
        hops_left: Self::MAX_HOPS,
    };

    /// The rank that a pushed agent inherits, which is just below this one.
    ///
    /// A hop from an agent that has arrived counts twice, or one latecomer would shift a whole cluster.
    pub(super) fn inherited(self, has_pusher_arrived: bool) -> Option<Self> {
        let hops_left = self.hops_left.checked_sub(1 + u8::from(has_pusher_arrived))?;
        Some(Self { hops_left, ..self })
    }
}

/// What an agent's last solve passes on to the agents that touch it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct PushState {
    /// The velocity that the agent tried for, or zero if it touched nobody.
    pub(super) velocity: Vec2,
    pub(super) inherited_rank: Option<Rank>,
    /// The agent for whose sake this one left its own way.
    pub(super) yields_to: Option<Entity>,
    /// When the agent, or anyone in the chain of those that it waits for, last made progress.
    pub(super) last_progress_time: f64,
}
