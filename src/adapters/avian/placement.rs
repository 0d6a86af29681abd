//! Where avian has a collider, when that is not where its `Transform` says.
//!
//! avian mirrors and stretches shapes in its own way, and a game can set a `Position` or a scale by hand.
//! But avian hears of a new `Transform` only in its next step, so until then the `Transform` counts.

use std::time::Duration;

use avian2d::physics_transform::PhysicsTransformConfig;
use avian2d::prelude::*;
use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::system::SystemParam;
use bevy::math::{Affine2, Affine3A, DAffine2};
use bevy::prelude::*;

use crate::transforms::WorldTransforms;

/// avian itself ignores a difference of a tenth of a degree.
const AXIS_TOLERANCE: f32 = 2e-3;
/// As a share of the distance from the origin, for rounding.
const POSITION_TOLERANCE: f32 = 1e-5;

struct Seen {
    transform: Affine3A,
    /// The time of physics when the transform was first seen.
    since: Duration,
    correction: Option<DAffine2>,
}

/// Compares each collider's `Transform` with avian's own state.
#[derive(SystemParam)]
pub(crate) struct Placements<'w, 's> {
    poses: Query<'w, 's, (&'static Position, &'static Rotation)>,
    transforms: WorldTransforms<'w, 's>,
    time: Option<Res<'w, Time<Physics>>>,
    config: Option<Res<'w, PhysicsTransformConfig>>,
    seen: Local<'s, EntityHashMap<Seen>>,
}

pub(super) struct Placement {
    /// Takes `Collider::shape_scaled` to the entity's own space. `None` if the `Transform` has it right.
    pub(super) correction: Option<DAffine2>,
    pub(super) is_changed: bool,
}

impl Placements<'_, '_> {
    pub(super) fn of(&mut self, entity: Entity, collider: &Collider) -> Placement {
        let transform = self.transforms.of(entity);
        let now = self.time.as_ref().map_or(Duration::ZERO, |time| time.elapsed());
        let seen =
            self.seen.entry(entity).or_insert(Seen { transform, since: now, correction: None });
        if seen.transform != transform {
            seen.transform = transform;
            seen.since = now;
        }
        let follows_transform =
            self.config.as_ref().is_none_or(|config| config.transform_to_position);
        let is_current = now > seen.since || !follows_transform;
        let pose = self.poses.get(entity).ok().filter(|_| is_current);
        let correction = pose.and_then(|(position, rotation)| {
            let x_axis = *rotation * Vec2::X;
            correction(
                transform,
                Affine2::from_cols(x_axis, x_axis.perp(), position.0),
                collider.scale(),
            )
        });
        let is_changed = correction != seen.correction;
        seen.correction = correction;
        Placement { correction, is_changed }
    }

    pub(super) fn forget_removed(&mut self) {
        self.seen.retain(|&entity, _| self.poses.contains(entity));
    }
}

fn correction(transform: Affine3A, pose: Affine2, scale: Vec2) -> Option<DAffine2> {
    let own = Affine2::from_cols(
        transform.x_axis.xy(),
        transform.y_axis.xy(),
        transform.translation.xy(),
    );
    let axes = pose.matrix2 * Mat2::from_diagonal(scale.abs());
    let reach = own.translation.abs().max_element().max(1.0);
    let agrees = own.matrix2.abs_diff_eq(axes, AXIS_TOLERANCE * scale.abs().max_element())
        && own.translation.abs_diff_eq(pose.translation, POSITION_TOLERANCE * reach)
        && scale.min_element() > 0.0;
    let widen = |affine: Affine2| DAffine2::from_cols_array(&affine.to_cols_array().map(f64::from));
    Some(widen(own).inverse() * widen(pose)).filter(|correction| !agrees && correction.is_finite())
}
