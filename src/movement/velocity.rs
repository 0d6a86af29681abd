//! The velocity that steering and stepping report to the game.

use bevy::prelude::*;

/// The velocity that a steered agent wants this tick, in world units a second in the grid's plane.
///
/// It is written in `NavSystems::Steer`, and is zero while the agent has nowhere to go.
// Saved format: the type path and the one field are frozen.
#[derive(Component, Debug, Clone, Copy, Default, PartialEq, Deref, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_navgrid"]
pub struct DesiredVelocity(pub(crate) Vec2);
