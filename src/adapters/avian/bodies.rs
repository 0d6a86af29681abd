//! Agents that physics moves.

use avian2d::prelude::*;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use crate::grid::agent::body::NavBody;
use crate::map::NavGrid;
use crate::movement::steering::components::Steering;
use crate::movement::steering::motion::Motion;
use crate::movement::stepping::components::Stepping;
use crate::movement::velocity::DesiredVelocity;
use crate::transforms::WorldTransforms;

/// Without a limit on acceleration, an agent shakes off a shove as fast as its own speed in this time.
const RECOVERY_SECONDS: f32 = 0.15;
/// The room, in cells, that a body whose corners stick out is left on either side in a gap.
const ELBOW_ROOM: f32 = 0.05;
/// A collider's size must differ by this share of a cell to count, since a new body means a new search.
const REFIT: f32 = 0.01;

/// What has been done to a rigid body on behalf of steering.
#[derive(Component, Default)]
pub(crate) struct Drive {
    /// The part of its velocity that steering has given it.
    velocity: Vec2,
    /// The `NavBody` that it was given from its colliders. Any other is the game's.
    fitted: Option<NavBody>,
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Candidate {
    entity: Entity,
    motion: &'static mut Motion,
    drive: Option<&'static mut Drive>,
    steering: Option<&'static Steering>,
    is_stepper: Has<Stepping>,
    rigid_body: Option<&'static RigidBody>,
    body: Option<&'static NavBody>,
}

type IsPhysical = Or<(With<RigidBody>, With<Drive>)>;

/// Tells steering which agents physics moves, and gives those without a `NavBody` their colliders' size.
pub(crate) fn prepare_bodies(
    mut agents: Query<Candidate, IsPhysical>,
    fitter: BodyFitter,
    time: Option<Res<Time<Fixed>>>,
    mut commands: Commands,
) {
    let step = time.map(|time| time.timestep().as_secs_f64());
    for mut agent in &mut agents {
        let is_driven = agent.rigid_body.is_some_and(|body| !body.is_static())
            && agent.steering.is_some_and(|steering| !steering.moved_by_game)
            && !agent.is_stepper;
        agent.motion.bypass_change_detection().physics_step = step.filter(|_| is_driven);

        let fitted = agent.drive.as_ref().and_then(|drive| drive.fitted);
        let is_ours = agent.body.is_none_or(|&body| Some(body) == fitted);
        let fit = is_ours.then(|| fitter.refit(agent.entity, agent.body)).flatten();
        if let Some(body) = fit {
            commands.entity(agent.entity).try_insert(body);
        }
        match &mut agent.drive {
            Some(drive) => drive.fitted = fit.or(fitted),
            None => {
                _ = commands.entity(agent.entity).try_insert(Drive { fitted: fit, ..default() })
            }
        }
    }
}

/// Measures the colliders of rigid bodies.
#[derive(SystemParam)]
pub(crate) struct BodyFitter<'w, 's> {
    bodies: Query<'w, 's, (&'static RigidBodyColliders, Option<&'static LockedAxes>)>,
    colliders: Query<'w, 's, &'static Collider, (Without<Sensor>, Without<ColliderDisabled>)>,
    transforms: WorldTransforms<'w, 's>,
    grid: Res<'w, NavGrid>,
}

impl BodyFitter<'_, '_> {
    /// The body that suits an agent's colliders, unless `worn` is near enough.
    fn refit(&self, agent: Entity, worn: Option<&NavBody>) -> Option<NavBody> {
        let (parts, locks) = self.bodies.get(agent).ok().filter(|_| !self.grid.is_empty())?;
        let (_, rotation, translation) = self.transforms.of(agent).to_scale_rotation_translation();
        // Each collider as a box and as a circle, about the agent and as if that had not turned.
        let measures = parts.iter().filter_map(|part| {
            let (shape, affine) =
                (self.colliders.get(part).ok()?.shape(), self.transforms.of(part));
            let axes = Mat3::from_quat(rotation.inverse()) * Mat3::from(affine.matrix3);
            let (axes, shift) =
                (Mat2::from_mat3(axes), Vec3::from(affine.translation) - translation);
            let place = |point| axes * Vec2::from_array(point) + (rotation.inverse() * shift).xy();
            let (aabb, ball) = (shape.compute_local_aabb(), shape.compute_local_bounding_sphere());
            let half = axes.abs() * Vec2::from_array(aabb.half_extents().to_array());
            let radius = ball.radius * axes.x_axis.length().max(axes.y_axis.length());
            let bounds =
                Rect::from_center_half_size(place(aabb.center().to_array()), half.max(Vec2::ZERO));
            Some((bounds, place(ball.center.to_array()), radius))
        });
        let bounds = measures.clone().map(|(bounds, ..)| bounds).reduce(|a, b| a.union(b))?;
        // The offset of a `NavBody` does not turn with the agent.
        let is_upright = locks.is_some_and(LockedAxes::is_rotation_locked);
        let feet = if is_upright { bounds.center() } else { Vec2::ZERO };
        let half_width = (bounds.max - feet).max(feet - bounds.min).max_element();
        let reach =
            measures.map(|(_, centre, radius)| centre.distance(feet) + radius).fold(0.0, f32::max);

        // Allow for corners, but not so much that the body takes more cells than its width needs.
        let width = self.grid.cell_width();
        let widest = ((2.0 * half_width / width).ceil() / 2.0 - ELBOW_ROOM) * width;
        let radius = reach.min(widest.max(half_width));
        let offset = (rotation * feet.extend(0.0)).xy();
        let is_near = |worn: &NavBody| {
            worn.radius().is_some_and(|old| (old - radius).abs() <= REFIT * width)
                && worn.offset().abs_diff_eq(offset, REFIT * width)
        };
        (radius.is_finite() && offset.is_finite() && !worn.is_some_and(is_near))
            .then_some(NavBody::new(radius).with_offset(offset))
    }
}

type Driven<'a> =
    (&'a mut LinearVelocity, &'a mut Drive, &'a DesiredVelocity, Option<&'a Steering>, &'a Motion);

/// Whatever else has changed the velocity is kept, and braked, so that a shove is felt.
pub(crate) fn drive_bodies(mut agents: Query<Driven>, time: Res<Time>) {
    let seconds = time.delta_secs();
    for (mut velocity, mut drive, desired, steering, motion) in
        agents.iter_mut().filter(|_| seconds > 0.0)
    {
        let (desired, braking) = match steering.filter(|_| motion.physics_step.is_some()) {
            Some(steering) if steering.is_valid() => {
                (**desired, steering.acceleration.unwrap_or(steering.speed / RECOVERY_SECONDS))
            }
            // What steering has given is taken back, and then the body is the game's.
            _ if drive.velocity != Vec2::ZERO => (Vec2::ZERO, 0.0),
            _ => continue,
        };
        let shove = shove(velocity.0, drive.velocity).move_towards(Vec2::ZERO, braking * seconds);
        // Any write wakes a sleeping body.
        if (desired + shove).is_finite() {
            velocity.set_if_neq(LinearVelocity(desired + shove));
            drive.velocity = desired;
        }
    }
}

/// The part of a body's velocity that something else has given it.
fn shove(velocity: Vec2, driven: Vec2) -> Vec2 {
    // Whatever a wall, friction or damping leaves of a velocity is in the disc that has it as diameter.
    // Taking that for a shove would make the body recoil.
    let is_only_hindered = velocity.distance(driven / 2.0) <= 0.55 * driven.length();
    if is_only_hindered { Vec2::ZERO } else { velocity - driven }
}
