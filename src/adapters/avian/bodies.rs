//! Agents that physics moves.

use avian2d::prelude::*;
use bevy::prelude::*;

use crate::grid::body::NavBody;
use crate::steering::components::{DesiredVelocity, Steering};
use crate::steering::motion::Motion;

/// Without a limit on acceleration, an agent shakes off a shove as fast as its own speed in this time.
const RECOVERY_SECONDS: f32 = 0.15;

/// The part of a body's velocity that steering has given it.
#[derive(Component, Default)]
pub(crate) struct Drive(Vec2);

type Unprepared = (With<Steering>, With<RigidBody>, Without<Drive>);

/// Tells steering which agents physics moves, and gives those without a `NavBody` their collider's size.
pub(crate) fn prepare_bodies(
    newcomers: Query<(Entity, &Transform, Option<&Collider>), Unprepared>,
    mut agents: Query<
        (&mut Motion, &Steering, Option<&RigidBody>),
        Or<(With<RigidBody>, With<Drive>)>,
    >,
    time: Option<Res<Time<Fixed>>>,
    mut commands: Commands,
) {
    for (entity, transform, collider) in &newcomers {
        let mut agent = commands.entity(entity);
        agent.try_insert(Drive::default());
        if let Some(collider) = collider {
            let half_size =
                Vec2::from_array(collider.shape().compute_local_aabb().half_extents().to_array());
            agent.try_insert_if_new(NavBody::new(
                (half_size * transform.scale.truncate().abs()).max_element(),
            ));
        }
    }
    let step = time.map(|time| time.timestep().as_secs_f64());
    for (mut motion, steering, body) in &mut agents {
        let is_driven = body.is_some_and(|body| !body.is_static()) && !steering.moved_by_game;
        motion.bypass_change_detection().physics_step = step.filter(|_| is_driven);
    }
}

/// Whatever else has changed the velocity is kept, and braked, so that a shove is felt.
pub(crate) fn drive_bodies(
    mut agents: Query<(&mut LinearVelocity, &mut Drive, &DesiredVelocity, &Steering, &Motion)>,
    time: Res<Time>,
) {
    for (mut velocity, mut drive, desired, steering, motion) in &mut agents {
        if motion.physics_step.is_none() || !steering.is_valid() || time.delta_secs() <= 0.0 {
            continue;
        }
        let braking = steering.acceleration.unwrap_or(steering.speed / RECOVERY_SECONDS);
        let shove = (velocity.0 - drive.0).move_towards(Vec2::ZERO, braking * time.delta_secs());
        // Any write wakes a sleeping body.
        if (**desired + shove).is_finite() {
            velocity.set_if_neq(LinearVelocity(**desired + shove));
            drive.0 = **desired;
        }
    }
}
