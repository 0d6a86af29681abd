//! Agents that physics moves.

use avian2d::dynamics::rigid_body::sleeping::SleepTimer;
use avian2d::prelude::*;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use crate::grid::agent::body::NavBody;
use crate::map::by_grid::AssignedGrid;
use crate::map::grids::Grids;
use crate::map::membership::Membership;
use crate::movement::steering::components::Steering;
use crate::movement::steering::state::{Motion, PhysicsStep};
use crate::movement::stepping::components::Stepping;
use crate::movement::velocity::DesiredVelocity;
use crate::transforms::WorldTransforms;

/// Without a limit on acceleration, the seconds that an agent takes to brake a push of its own speed.
const RECOVERY_SECONDS: f32 = 0.15;
/// The clearance, in cells, that a body whose corners stick out keeps on either side in a gap.
const GAP_CLEARANCE: f32 = 0.05;
/// A collider's size must differ by this share of a cell to count, since a new body means a new search.
const REFIT_THRESHOLD: f32 = 0.01;

/// What has been done to a rigid body on behalf of steering.
#[derive(Component, Default)]
pub(crate) struct Drive {
    /// The part of the body's velocity that steering has given it.
    velocity: Vec2,
    /// The `NavBody` that was fitted to the colliders. Any other is the game's.
    fitted: Option<NavBody>,
    /// Whether `drive_bodies` has run in this tick.
    is_fresh: bool,
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct PhysicsAgent {
    entity: Entity,
    motion: &'static mut Motion,
    desired: &'static DesiredVelocity,
    drive: Option<&'static mut Drive>,
    steering: Option<&'static Steering>,
    has_stepping: Has<Stepping>,
    rigid_body: Option<&'static RigidBody>,
    body: Option<&'static NavBody>,
}

type IsPhysical = Or<(With<RigidBody>, With<Drive>)>;

/// Tells steering which agents physics moves, and gives those without a `NavBody` their colliders' size.
pub(crate) fn prepare_bodies(
    mut agents: Query<PhysicsAgent, IsPhysical>,
    fitter: BodyFitter,
    time: Option<Res<Time<Fixed>>>,
    physics_time: Option<Res<Time<Physics>>>,
    mut commands: Commands,
) {
    let rate = physics_time
        .map_or(1.0, |time| if time.is_paused() { 0.0 } else { time.relative_speed_f64() });
    let step = time.map(|time| PhysicsStep { seconds: time.timestep().as_secs_f64(), rate });
    for mut agent in &mut agents {
        let is_driven = agent.rigid_body.is_some_and(|body| !body.is_static())
            && agent.steering.is_some_and(|steering| !steering.moved_by_game)
            && !agent.has_stepping;
        agent.motion.bypass_change_detection().physics_step = if is_driven { step } else { None };

        let fitted = agent.drive.as_ref().and_then(|drive| drive.fitted);
        let is_ours = agent.body.is_none_or(|&body| Some(body) == fitted);
        let fit = if is_ours { fitter.refit(agent.entity, agent.body) } else { None };
        if let Some(body) = fit {
            commands.entity(agent.entity).try_insert(body);
        }
        match &mut agent.drive {
            Some(drive) => drive.fitted = fit.or(fitted),
            None => {
                // A body that is loaded in mid-walk has this velocity from steering, and not from a push.
                let velocity = if is_driven { **agent.desired } else { Vec2::ZERO };
                commands.entity(agent.entity).try_insert(Drive {
                    fitted: fit,
                    velocity,
                    is_fresh: false,
                });
            }
        }
    }
}

/// One collider's bounding box and bounding circle, about its agent and as if the agent had not turned.
struct ColliderBounds {
    aabb: Rect,
    centre: Vec2,
    radius: f32,
}

/// Measures the colliders of rigid bodies.
#[derive(SystemParam)]
pub(crate) struct BodyFitter<'w, 's> {
    bodies: Query<'w, 's, (&'static RigidBodyColliders, Option<&'static LockedAxes>)>,
    colliders: Query<'w, 's, &'static Collider, (Without<Sensor>, Without<ColliderDisabled>)>,
    transforms: WorldTransforms<'w, 's>,
    grids: Grids<'w, 's>,
    membership: Membership<'w, 's>,
}

impl BodyFitter<'_, '_> {
    /// The body that suits an agent's colliders, unless `current` is near enough.
    fn refit(&self, agent: Entity, current: Option<&NavBody>) -> Option<NavBody> {
        let owner = self.membership.of_body(agent);
        let grid = self.grids.get(owner).filter(|grid| !grid.is_empty())?;
        let (parts, locks) = self.bodies.get(agent).ok()?;
        let (_, rotation, translation) =
            self.transforms.in_frame(owner, agent).to_scale_rotation_translation();
        let measures = parts.iter().filter_map(|part| {
            let shape = self.colliders.get(part).ok()?.shape();
            let affine = self.transforms.in_frame(owner, part);
            let axes = Mat3::from_quat(rotation.inverse()) * Mat3::from(affine.matrix3);
            let axes = Mat2::from_mat3(axes);
            let shift = Vec3::from(affine.translation) - translation;
            let place = |point| axes * Vec2::from_array(point) + (rotation.inverse() * shift).xy();
            let aabb = shape.compute_local_aabb();
            let ball = shape.compute_local_bounding_sphere();
            let half = axes.abs() * Vec2::from_array(aabb.half_extents().to_array());
            let radius = ball.radius * axes.x_axis.length().max(axes.y_axis.length());
            Some(ColliderBounds {
                aabb: Rect::from_center_half_size(
                    place(aabb.center().to_array()),
                    half.max(Vec2::ZERO),
                ),
                centre: place(ball.center.to_array()),
                radius,
            })
        });
        let bounds = measures.clone().map(|part| part.aabb).reduce(|a, b| a.union(b))?;
        // The offset of a `NavBody` does not turn with the agent.
        let is_upright = locks.is_some_and(LockedAxes::is_rotation_locked);
        let feet = if is_upright { bounds.center() } else { Vec2::ZERO };
        let half_width = (bounds.max - feet).max(feet - bounds.min).max_element();
        let reach =
            measures.map(|part| part.centre.distance(feet) + part.radius).fold(0.0, f32::max);

        // Allow for corners, but not so much that the body takes more cells than its width needs.
        let width = grid.cell_width();
        let widest = ((2.0 * half_width / width).ceil() / 2.0 - GAP_CLEARANCE) * width;
        let radius = reach.min(widest.max(half_width));
        let offset = (rotation * feet.extend(0.0)).xy();
        let is_near = |current: &NavBody| {
            current.radius().is_some_and(|old| (old - radius).abs() <= REFIT_THRESHOLD * width)
                && current.offset().abs_diff_eq(offset, REFIT_THRESHOLD * width)
        };
        if !radius.is_finite() || !offset.is_finite() || current.is_some_and(is_near) {
            return None;
        }
        Some(NavBody::new(radius).with_offset(offset))
    }
}

type Driven<'a> = (
    &'a mut LinearVelocity,
    &'a mut Drive,
    &'a DesiredVelocity,
    Option<&'a Steering>,
    &'a Motion,
    Option<&'a AssignedGrid>,
    Option<&'a mut SleepTimer>,
);

/// Sets each body's velocity to what steering wants. Velocity from any other cause is kept and braked, so
/// that a push has an effect.
pub(crate) fn drive_bodies(
    mut agents: Query<Driven>,
    transforms: WorldTransforms,
    time: Res<Time>,
) {
    let seconds = time.delta_secs();
    for (mut velocity, mut drive, desired, steering, motion, assigned, sleep_timer) in &mut agents {
        drive.is_fresh = true;
        let seconds = seconds * motion.physics_step.map_or(1.0, |step| step.rate as f32);
        if seconds <= 0.0 {
            continue;
        }
        let to_world = transforms.frame(AssignedGrid::owner(assigned)).to_world;
        let (desired, braking) = match steering {
            Some(steering) if motion.physics_step.is_some() && steering.is_valid() => (
                to_world.transform_vector3(desired.extend(0.0)).xy(),
                steering.acceleration.unwrap_or(steering.speed / RECOVERY_SECONDS),
            ),
            // Steering's share of the velocity is removed once, and the body is then left to the game.
            _ if drive.velocity != Vec2::ZERO => (Vec2::ZERO, 0.0),
            _ => continue,
        };
        // avian would take a slow walk for rest.
        if let Some(mut timer) = sleep_timer.filter(|_| desired != Vec2::ZERO) {
            timer.0 = 0.0;
        }
        let external = external_velocity(velocity.0, drive.velocity)
            .move_towards(Vec2::ZERO, braking * seconds);
        // Any write wakes a sleeping body.
        if (desired + external).is_finite() {
            velocity.set_if_neq(LinearVelocity(desired + external));
            drive.velocity = desired;
        }
    }
}

/// Takes steering's share from each body's velocity while the game has turned `NavSystems::Move` off, or the body would coast.
pub(crate) fn release_bodies(mut agents: Query<(&mut LinearVelocity, &mut Drive)>) {
    for (mut velocity, mut drive) in &mut agents {
        let is_fresh = std::mem::take(&mut drive.is_fresh);
        if !is_fresh && drive.velocity != Vec2::ZERO {
            velocity.0 = external_velocity(velocity.0, drive.velocity);
            drive.velocity = Vec2::ZERO;
        }
    }
}

/// The part of a body's velocity that something else has given it.
fn external_velocity(velocity: Vec2, driven: Vec2) -> Vec2 {
    // Whatever a wall, friction or damping leaves of a velocity is in the disc that has it as diameter.
    // Taking that for a push would make the body recoil.
    let is_only_hindered = velocity.distance(driven / 2.0) <= 0.55 * driven.length();
    if is_only_hindered { Vec2::ZERO } else { velocity - driven }
}
