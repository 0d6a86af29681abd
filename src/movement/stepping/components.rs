//! How an agent goes from cell to cell.

use bevy::prelude::*;

use super::state::StepState;
use crate::grid::coordinates::cell::NavCell;
use crate::movement::doors::DoorState;
use crate::movement::velocity::DesiredVelocity;
use crate::planning::agents_in_walls::WallState;
use crate::planning::status::NavStatus;
use crate::spawn_order::SpawnOrder;

/// Makes an agent walk its `Path` from cell centre to cell centre, in place of `Steering`.
///
/// No two such agents share a cell, swap through each other or cross on diagonals. They make way for
/// each other, and an idle one then returns to its cell. A body wider than a cell neither makes way
/// nor is given it. An agent that others block for good fails with `PathError::Stuck`.
///
/// A rate that is negative or NaN gets one warning, and holds the agent still until it is corrected.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_navgrid::prelude::*;
/// fn spawn(mut commands: Commands) {
///     commands
///         .spawn((Stepping::new(4.0), PathRequest::to((7, 3))))
///         .observe(|step: On<CellEntered>| info!("on {:?}", step.to));
/// }
/// ```
// Saved format: the type path and the names of the fields are frozen.
#[derive(Component, Debug, Clone, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_navgrid"]
#[require(Transform, DesiredVelocity, StepState, WallState, DoorState, NavStatus, SpawnOrder)]
pub struct Stepping {
    pub(super) rate: f32,
    pub(super) on_command: bool,
    pub(super) holds_ground: bool,
    pub(super) paused: bool,
    pub(super) is_commanded: bool,
    #[reflect(ignore)]
    pub(super) is_under_way: bool,
}

/// A rate of one step a second.
impl Default for Stepping {
    fn default() -> Self {
        Self::new(1.0)
    }
}

impl Stepping {
    /// Takes `rate` steps a second, diagonal or not, at any frame rate. A rate above 60 takes at most one step
    /// in a tick.
    pub const fn new(rate: f32) -> Self {
        Self {
            rate,
            on_command: false,
            holds_ground: false,
            paused: false,
            is_commanded: false,
            is_under_way: false,
        }
    }

    /// Moves only when told to by [`Self::step`], as in a turn-based game.
    #[must_use]
    pub const fn on_command(mut self) -> Self {
        self.on_command = true;
        self
    }

    /// Stands fast while idle, so that others must go round. A paused agent always does.
    #[must_use]
    pub const fn hold_ground(mut self) -> Self {
        self.holds_ground = true;
        self
    }

    /// Gives an agent that moves [on command](Self::on_command) one turn, in which it steps, makes way or
    /// waits. If its path has yet to come, the turn is kept until then. Turns do not add up.
    pub const fn step(&mut self) {
        self.is_commanded = self.on_command;
    }

    /// Whether the agent is between two cells, or has a turn that it has not yet taken.
    pub const fn is_busy(&self) -> bool {
        self.is_commanded || self.is_under_way
    }

    /// The steps that the agent takes in a second.
    pub const fn rate(&self) -> f32 {
        self.rate
    }

    /// The rate, unless the agent moves on command.
    pub(crate) fn steady_rate(&self) -> Option<f32> {
        (!self.on_command).then_some(self.rate)
    }

    /// Changes the steps that the agent takes in a second, from the next one on.
    pub const fn set_rate(&mut self, rate: f32) {
        self.rate = rate;
    }

    /// True after [`Self::on_command`].
    pub const fn is_on_command(&self) -> bool {
        self.on_command
    }

    /// True after [`Self::hold_ground`].
    pub const fn holds_ground(&self) -> bool {
        self.holds_ground
    }

    /// Whether the agent is paused.
    pub const fn is_paused(&self) -> bool {
        self.paused
    }

    /// Stops the agent once it has finished the step that it is taking, or lets it go on.
    pub const fn set_paused(&mut self, paused: bool) {
        self.paused = paused;
    }
}

/// An agent with [`Stepping`] has finished a step. It goes to observers and is written as a message.
#[derive(EntityEvent, Message, Debug, Clone)]
#[non_exhaustive]
pub struct CellEntered {
    /// The agent.
    pub entity: Entity,
    /// The entity whose [`NavMap`](crate::NavMap) it is on, or `None` for the `NavGrid`.
    pub grid: Option<Entity>,
    /// The cell that it has left.
    pub from: NavCell,
    /// The cell that it stands on.
    pub to: NavCell,
}
