//! What path following hands to avoidance.

use bevy::prelude::*;

use crate::planning::path::cursor::Cursor;
use crate::planning::path::{CurrentLeg, Path, Purpose, RouteChange};

/// What an agent would do this tick if it were alone. Only agents that avoid others have one.
#[derive(Component, Debug, Clone, Copy, Default)]
pub(crate) struct Intent {
    /// NaN if the agent's position is not finite, or its body is out of range.
    pub(crate) feet: Vec2,
    pub(crate) floor: i32,
    pub(crate) radius: f32,
    /// The preferred displacement for this tick.
    pub(crate) stride: Vec2,
    /// Zero if the agent cannot be moved.
    pub(crate) top_speed: f32,
    /// Whether the stride ends its request or, for a follower, whether it is as near as it wants to be.
    pub(crate) is_arriving: bool,
    /// Whether the stride leads out of a wall, which comes before all else.
    pub(crate) is_in_wall: bool,
    /// Whether it stands before a door, or in the queue for one.
    pub(crate) waits_for_door: bool,
    /// Whether its `Motion` has a deviation, which saves reading that component.
    pub(crate) has_deviated: bool,
    /// `None` without a path.
    pub(crate) progress: Option<PathProgress>,
}

/// Where an agent is on its path, before this tick's stride.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PathProgress {
    /// The index of the waypoint ahead.
    pub(crate) next: u32,
    /// How many cells are left.
    pub(crate) remaining: f32,
    /// The distance to the next waypoint if the agent must touch that, or else infinity.
    pub(crate) distance_to_required_point: f32,
    /// From the agent to the next waypoint.
    pub(crate) to_next: Vec2,
    /// The last waypoint.
    pub(crate) end: Vec2,
    /// False while the agent waits for another path.
    pub(crate) ends_in_arrival: bool,
    /// Why the path came, if that was in this tick.
    pub(crate) new_path: Option<RouteChange>,
    pub(crate) purpose: Purpose,
    pub(crate) has_own_walls: bool,
}

impl PathProgress {
    /// `leg` is the one that `cursor` is on.
    #[inline(always)]
    pub(super) fn new(path: &Path, cursor: Cursor, leg: &CurrentLeg, cell_width: f64) -> Self {
        let to_next = leg.point - cursor.position.as_vec2();
        let distance = to_next.length();
        Self {
            next: cursor.next as u32,
            remaining: (distance + leg.length_beyond) / cell_width as f32,
            distance_to_required_point: if leg.may_skip { f32::INFINITY } else { distance },
            to_next,
            end: leg.last_point,
            ends_in_arrival: path.ends_in_arrival(),
            new_path: path.change(),
            purpose: path.purpose,
            has_own_walls: path.has_own_walls,
        }
    }
}
