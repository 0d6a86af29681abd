//! Turns agents to face the way that they mean to go, and tells the game that way and whether they walk.

use std::f32::consts::{FRAC_PI_2, TAU};

use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use super::pose::{PlaneRotation, Pose};
use super::steering::components::Steering;
use super::steering::intent::Intent;
use super::steering::state::Motion;
use super::stepping::components::Stepping;
use super::velocity::DesiredVelocity;
use crate::map::by_grid::GridStates;
use crate::map::snapshot::Snapshot;
use crate::transforms::WorldTransforms;

/// The radians a second at which an agent in a crowd turns by default. Pushes often change its way to a waypoint.
const CROWD_TURN_RATE: f32 = 2.0 * TAU;
/// Seconds over which a velocity is averaged, so that jitter in a crowd cancels.
const AVERAGE_LAG: f32 = 0.15;
/// An agent begins to walk at this share of the speed that it wants.
const STARTS_AT: f32 = 0.3;
/// An agent stands again at this share.
const STOPS_AT: f32 = 0.1;

/// Which way an agent faces and whether it walks, steady enough to drive a sprite.
///
/// Add it to an agent with `Steering` or `Stepping`, and read it after `NavSystems::Steer`. It counts as changed only
/// when one of the two answers does.
// Saved format: the type path and the names of the fields are frozen.
#[derive(Component, Debug, Clone, Copy, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_navgrid"]
pub struct NavHeading {
    direction: Dir2,
    is_walking: bool,
    average_velocity: Vec2,
}

/// Faces down the screen, towards the player of a 2D game.
impl Default for NavHeading {
    fn default() -> Self {
        Self::new(Dir2::NEG_Y)
    }
}

impl NavHeading {
    /// An agent that stands and faces this way, until it first walks.
    pub const fn new(direction: Dir2) -> Self {
        Self { direction, is_walking: false, average_velocity: Vec2::ZERO }
    }

    /// The way that the agent faces, in the grid's plane. It turns at `Steering`'s turn rate, and no shove changes it.
    pub const fn direction(&self) -> Dir2 {
        self.direction
    }

    /// Whether the agent is getting somewhere. One that jostles on the spot is not.
    pub const fn is_walking(&self) -> bool {
        self.is_walking
    }
}

/// Turns `from` towards `to` by at most an angle. It uses no trigonometry, so that every platform gets the same bits.
fn turn_towards(from: Vec2, to: Vec2, max_angle: f32) -> Option<Dir2> {
    let to = Dir2::new(to).ok()?;
    let half = max_angle / 2.0;
    let Some(from) = from.try_normalize().filter(|_| half < FRAC_PI_2) else { return Some(to) };
    // A Padé approximant of the tangent, from which the rotation follows exactly.
    let tangent = half * (15.0 - half * half) / (15.0 - 6.0 * half * half);
    let most = Vec2::new(1.0 - tangent * tangent, 2.0 * tangent) / (1.0 + tangent * tangent);
    if from.dot(*to) >= most.x {
        return Some(to);
    }
    let side = if from.perp_dot(*to) >= 0.0 { 1.0 } else { -1.0 };
    Dir2::new(most.with_y(most.y * side).rotate(from)).ok()
}

/// The most that a steered agent turns in this many seconds.
fn max_turn(steering: &Steering, is_in_crowd: bool, seconds: f32) -> f32 {
    let rate = steering.turn_rate.or(is_in_crowd.then_some(CROWD_TURN_RATE));
    rate.map_or(f32::INFINITY, |rate| rate * seconds)
}

/// Decides the rotations of agents `with_facing`.
pub(crate) fn turn_agents(
    mut agents: Query<(&Steering, &mut Motion, Pose, Has<Intent>), Without<Stepping>>,
    transforms: WorldTransforms,
    snapshots: GridStates<&'static Snapshot>,
    time: Res<Time>,
) {
    let snapshots = snapshots.read();
    for (steering, mut motion, pose, is_in_crowd) in &mut agents {
        let Some(forward) = steering.facing else { continue };
        let Some(snapshot) = snapshots.get(pose.assigned) else { continue };
        let plane = snapshot.grid().plane;
        let motion = motion.bypass_change_detection();
        let now = plane.project(pose.transform.rotation * plane.lift(*forward, 0.0));
        let wanted = pose.to_local(snapshot.grid(), &transforms, motion.intended);
        let turned = turn_towards(now, wanted, max_turn(steering, is_in_crowd, time.delta_secs()));
        motion.rotation = turned.map(|turned| PlaneRotation::between(forward, turned, plane));
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct HeadedAgent {
    heading: &'static mut NavHeading,
    velocity: &'static DesiredVelocity,
    steered: Option<(&'static Steering, &'static Motion)>,
    steps: Has<Stepping>,
    is_in_crowd: Has<Intent>,
}

pub(crate) fn update_headings(mut agents: Query<HeadedAgent>, time: Res<Time>) {
    let seconds = time.delta_secs();
    if seconds <= 0.0 {
        return;
    }
    for mut agent in &mut agents {
        let velocity = agent.velocity.0;
        let old = *agent.heading;
        let new = match agent.steered.filter(|_| !agent.steps) {
            Some((steering, &Motion { intended, .. })) => {
                let is_still = velocity == Vec2::ZERO && intended == Vec2::ZERO;
                let share = seconds / (seconds + AVERAGE_LAG);
                let average = old.average_velocity.lerp(velocity, share);
                let average_velocity = if is_still { Vec2::ZERO } else { average };
                let wanted =
                    if intended == Vec2::ZERO { steering.speed } else { intended.length() };
                let threshold = if old.is_walking { STOPS_AT } else { STARTS_AT };
                let max_turn = max_turn(steering, agent.is_in_crowd, seconds);
                NavHeading {
                    direction: turn_towards(*old.direction, intended, max_turn)
                        .unwrap_or(old.direction),
                    is_walking: average_velocity.length() > threshold * wanted,
                    average_velocity,
                }
            }
            // Nothing shoves a stepper.
            None => NavHeading {
                direction: Dir2::new(velocity).unwrap_or(old.direction),
                is_walking: velocity != Vec2::ZERO,
                average_velocity: velocity,
            },
        };
        *agent.heading.bypass_change_detection() = new;
        if (new.direction, new.is_walking) != (old.direction, old.is_walking) {
            agent.heading.set_changed();
        }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    #[test]
    fn a_turn_agrees_with_trigonometry() {
        let mut rng = Rng::with_seed(0);
        for _ in 0..1000 {
            let [from, to] = [(); 2].map(|()| Vec2::from_angle(TAU * rng.f32()));
            let most = 4.0 * rng.f32() * rng.f32();
            let turned = turn_towards(from, to * 3.0, most).unwrap();
            let error = turned.angle_to(from.rotate_towards(to, most)).abs();
            assert!(error < 0.002 + 0.01 * most, "{from} to {to} by {most}: {error}");
        }
        assert_eq!(turn_towards(Vec2::X, Vec2::ZERO, 1.0), None);
    }
}
