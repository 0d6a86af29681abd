//! The [`Steering`] component: how fast and how an agent walks its path.

use bevy::prelude::*;

use super::intent::Intent;
use super::state::Motion;
use crate::movement::doors::DoorState;
use crate::movement::stepping::components::Stepping;
use crate::movement::velocity::DesiredVelocity;
use crate::planning::agents_in_walls::WallState;
use crate::planning::inputs::PathSmoothing;
use crate::planning::status::NavStatus;
use crate::search::smoothing::Smoothing;
use crate::spawn_order::SpawnOrder;

/// Makes an agent walk its `Path`.
///
/// It goes in straight lines wherever its body fits and that costs no more, stops dead on the goal,
/// and keeps its height. If the game shoves or teleports it, it carries on from there. With or without
/// a request, an agent that finds itself in a wall leaves it, but through no wall that stood before.
///
/// A speed, acceleration, turn rate or distance that is negative or NaN gets one warning, and holds the agent
/// still until it is corrected.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_navgrid::prelude::*;
/// fn spawn(mut commands: Commands) {
///     commands.spawn((Steering::new(90.0).with_acceleration(400.0), PathRequest::to(Vec2::new(200.0, 40.0))));
/// }
/// ```
// Saved format: the type path and the names of the fields are frozen.
#[derive(Component, Debug, Clone, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_navgrid"]
#[require(
    Transform,
    DesiredVelocity,
    Motion,
    PathSmoothing,
    WallState,
    DoorState,
    NavStatus,
    SpawnOrder
)]
pub struct Steering {
    pub(crate) speed: f32,
    pub(crate) acceleration: Option<f32>,
    pub(crate) arrival_distance: f32,
    pub(crate) facing: Option<Dir2>,
    pub(crate) smoothing: bool,
    pub(crate) moved_by_game: bool,
    pub(crate) paused: bool,
    pub(crate) waits_at_portals: bool,
    #[reflect(default)]
    pub(crate) turn_rate: Option<f32>,
}

/// A speed of one world unit a second.
impl Default for Steering {
    fn default() -> Self {
        Self::new(1.0)
    }
}

impl Steering {
    /// Walks at `speed` world units a second, whatever the terrain costs.
    pub const fn new(speed: f32) -> Self {
        Self {
            speed,
            acceleration: None,
            arrival_distance: 0.0,
            facing: None,
            smoothing: true,
            moved_by_game: false,
            paused: false,
            waits_at_portals: false,
            turn_rate: None,
        }
    }

    /// Limits how fast the agent speeds up and brakes, in world units a second squared. It must be
    /// above zero. Turns stay sharp, so that the body keeps clear of walls. Defaults to no limit.
    #[must_use]
    pub const fn with_acceleration(mut self, acceleration: f32) -> Self {
        self.acceleration = Some(acceleration);
        self
    }

    /// Sets how near the goal counts as arriving, in world units along the path.
    ///
    /// Defaults to zero: the agent stops on the goal itself.
    #[must_use]
    pub const fn with_arrival_distance(mut self, distance: f32) -> Self {
        self.arrival_distance = distance;
        self
    }

    /// Turns the agent to face the way that it means to go, whatever shoves it. `forward` is the way that it faces when unrotated, in
    /// the grid's plane: `Dir2::X` for a sprite that looks right, `Dir2::NEG_Y` for a model that looks
    /// along -Z. By default the rotation is left alone.
    #[must_use]
    pub const fn with_facing(mut self, forward: Dir2) -> Self {
        self.facing = Some(forward);
        self
    }

    /// Limits how fast the agent turns, in radians a second. It must be above zero. This holds for
    /// [`Self::with_facing`] and a [`NavHeading`](crate::NavHeading), and leaves the way that is walked as it is.
    ///
    /// By default an agent turns at once or, with `Avoidance`, at two full turns a second.
    #[must_use]
    pub const fn with_turn_rate(mut self, radians_a_second: f32) -> Self {
        self.turn_rate = Some(radians_a_second);
        self
    }

    /// Walks from cell centre to cell centre, and cuts across nothing.
    #[must_use]
    pub const fn without_smoothing(mut self) -> Self {
        self.smoothing = false;
        self
    }

    /// Leaves the translation to the game, which reads [`DesiredVelocity`] and moves the agent itself.
    /// Such an agent arrives within a hundredth of a cell, or its arrival distance if that is more.
    #[must_use]
    pub const fn moved_by_game(mut self) -> Self {
        self.moved_by_game = true;
        self
    }

    /// Stops at each portal with an [`AtPortal`](crate::AtPortal), until the game removes that.
    /// By default the agent crosses at once.
    #[must_use]
    pub const fn wait_at_portals(mut self) -> Self {
        self.waits_at_portals = true;
        self
    }

    /// The top speed, in world units a second.
    pub const fn speed(&self) -> f32 {
        self.speed
    }

    /// Changes the top speed. The path stays as it is.
    pub const fn set_speed(&mut self, speed: f32) {
        self.speed = speed;
    }

    /// What [`Self::with_acceleration`] has set.
    pub const fn acceleration(&self) -> Option<f32> {
        self.acceleration
    }

    /// What [`Self::with_arrival_distance`] has set.
    pub const fn arrival_distance(&self) -> f32 {
        self.arrival_distance
    }

    /// What [`Self::with_facing`] has set.
    pub const fn facing(&self) -> Option<Dir2> {
        self.facing
    }

    /// What [`Self::with_turn_rate`] has set.
    pub const fn turn_rate(&self) -> Option<f32> {
        self.turn_rate
    }

    /// False after [`Self::without_smoothing`].
    pub const fn has_smoothing(&self) -> bool {
        self.smoothing
    }

    /// True after [`Self::moved_by_game`].
    pub const fn is_moved_by_game(&self) -> bool {
        self.moved_by_game
    }

    /// True after [`Self::wait_at_portals`].
    pub const fn waits_at_portals(&self) -> bool {
        self.waits_at_portals
    }

    /// Whether the agent is paused.
    pub const fn is_paused(&self) -> bool {
        self.paused
    }

    /// Stops the agent at once, or lets it go on. A paused agent's path is still kept valid.
    pub const fn set_paused(&mut self, paused: bool) {
        self.paused = paused;
    }

    /// The speed, kept finite so that a tick of zero seconds gives a stride of zero and not NaN.
    #[inline]
    pub(crate) fn top_speed(&self) -> f64 {
        self.speed.min(f32::MAX).into()
    }

    /// How far before its goal the agent may begin to stop, with ticks of this many seconds.
    pub(super) fn stopping_distance(&self, seconds: f32) -> f32 {
        let braking =
            self.acceleration.map_or(0.0, |limit| self.speed * self.speed / (2.0 * limit));
        self.arrival_distance + braking + 2.0 * self.speed * seconds
    }

    #[inline]
    pub(crate) fn is_valid(&self) -> bool {
        self.speed >= 0.0
            && self.arrival_distance >= 0.0
            && self.acceleration.is_none_or(|limit| limit > 0.0)
            && self.turn_rate.is_none_or(|limit| limit > 0.0)
    }
}

/// A velocity of the game's own, such as wind or flocking, which is added to that of a steered agent.
///
/// It is in world units a second, in the grid's plane. Avoidance and walls have their say afterwards. It moves an idle agent
/// too, but not one that is paused, in a wall, waiting at a portal or a door, or about to stop on its goal. One that is not finite has no effect.
// Saved format: the type path and the one field are frozen.
#[derive(Component, Debug, Clone, Copy, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_navgrid"]
pub struct AddedVelocity(pub Vec2);

/// Tells planning how each agent wants its paths smoothed.
pub(crate) fn set_smoothing(
    mut agents: Query<(&Steering, &mut PathSmoothing, Has<Stepping>, Has<Intent>)>,
) {
    for (steering, mut smoothing, steps, is_in_crowd) in &mut agents {
        smoothing.bypass_change_detection().0 = match (steering.smoothing && !steps, is_in_crowd) {
            (false, _) => Smoothing::Off,
            (true, false) => Smoothing::Taut,
            (true, true) => Smoothing::Roomy,
        };
    }
}
