//! An agent that has arrived on a place in range or in a formation walks back to it when latecomers have pushed it off.

use bevy::prelude::*;

use super::tuning::{MAX_RETURN_CELLS, RETURN_SECONDS};

#[derive(Debug, Clone, Copy)]
pub(super) struct KeptPlace {
    at: Vec2,
    /// The seconds for which the agent has tried to get back. `None` until it has been pushed.
    seconds_returning: Option<f32>,
}

impl KeptPlace {
    pub(super) fn new(at: Vec2) -> Self {
        Self { at, seconds_returning: None }
    }

    pub(super) fn is_returning(&self) -> bool {
        self.seconds_returning.is_some()
    }

    /// Whether the agent is still to keep the place. It is not if the game has moved it, or it cannot get back.
    pub(super) fn holds(&self, feet: Vec2, radius: f32, cell_width: f32) -> bool {
        match self.seconds_returning {
            Some(seconds) => {
                seconds < RETURN_SECONDS
                    && feet.distance(self.at) < MAX_RETURN_CELLS * cell_width + radius
            }
            None => feet.distance(self.at) <= radius / 2.0,
        }
    }

    /// The stride back, which is none while a walker is beside the agent.
    pub(super) fn stride(
        &mut self,
        feet: Vec2,
        max_stride: f32,
        is_free: bool,
        seconds: f32,
    ) -> Vec2 {
        match &mut self.seconds_returning {
            Some(tried) if is_free => {
                *tried += seconds;
                (self.at - feet).clamp_length_max(max_stride)
            }
            _ => Vec2::ZERO,
        }
    }

    /// Notes where a stride takes the agent.
    pub(super) fn move_to(&mut self, feet: Vec2, radius: f32) {
        let is_back = feet.distance(self.at) <= 1e-3 * radius;
        self.seconds_returning = if is_back { None } else { self.seconds_returning.or(Some(0.0)) };
    }
}
