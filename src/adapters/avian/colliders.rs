//! Static colliders as obstacles.

use avian2d::parry::math::{Pose, Vector};
use avian2d::parry::query::intersection_test;
use avian2d::parry::shape::{Shape as ParryShape, Triangle};
use avian2d::prelude::*;
use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::query::QueryData;
use bevy::math::{DAffine2, DVec2};
use bevy::prelude::*;

use super::placement::{Placement, Placements};
use crate::compat::is_intersecting;
use crate::grid::cell_properties::{CellProperties, NavSight};
use crate::map::NavIgnore;
use crate::map::overlays::Source;
use crate::map::rasterize::{Overlap, Shape};
use crate::map::sources::shape_tracker::ShapeTracker;
use crate::movement::velocity::DesiredVelocity;

/// A half-space has no bounds, and this is farther than any map reaches.
const FAR: f64 = 1e12;

/// The collision layers whose static colliders are obstacles. Defaults to all.
// Saved format: the type path and the names of the fields are frozen.
#[derive(Resource, Debug, Clone, Copy, PartialEq, Eq, Reflect)]
#[reflect(Resource, Default)]
#[type_path = "bevy_navgrid"]
pub struct NavColliderLayers(pub LayerMask);

impl Default for NavColliderLayers {
    fn default() -> Self {
        Self(LayerMask::ALL)
    }
}

/// A collider's shape, for the rasteriser.
struct ColliderShape<'a>(&'a dyn ParryShape);

impl ColliderShape<'_> {
    /// Whether the shape overlaps a triangle. `None` for a kind of shape that cannot be tested.
    fn meets(&self, corners: [DVec2; 3]) -> Option<bool> {
        let [a, b, c] = corners.map(|corner| Vector::from_array(corner.as_vec2().to_array()));
        // Against a box, parry finds overlaps that are not there unless the corners go anticlockwise.
        let is_anticlockwise = (corners[1] - corners[0]).perp_dot(corners[2] - corners[0]) > 0.0;
        let triangle =
            if is_anticlockwise { Triangle::new(a, b, c) } else { Triangle::new(a, c, b) };
        let meets = |shape: &dyn ParryShape| {
            intersection_test(&Pose::IDENTITY, shape, &Pose::IDENTITY, &triangle)
                .ok()
                .map(is_intersecting)
        };
        match self.0.as_heightfield() {
            Some(ground) => Some(ground.segments().any(|segment| meets(&segment) == Some(true))),
            None => meets(self.0),
        }
    }
}

impl Shape for ColliderShape<'_> {
    fn bounds(&self) -> [DVec2; 2] {
        let bounds = self.0.compute_local_aabb();
        [bounds.mins, bounds.maxs].map(|corner| {
            DVec2::from_array(corner.to_array().map(|along| f64::from(along).clamp(-FAR, FAR)))
        })
    }

    fn overlap(&self, corners: &[DVec2]) -> Overlap {
        let mut fan = corners[1..].windows(2).map(|pair| [corners[0], pair[0], pair[1]]);
        if fan.any(|triangle| self.meets(triangle) == Some(true)) {
            Overlap::Part
        } else {
            Overlap::None
        }
    }
}

#[derive(QueryData)]
pub(crate) struct ColliderParts {
    name: NameOrEntity,
    collider: Ref<'static, Collider>,
    layers: Option<&'static CollisionLayers>,
    sight: Option<Ref<'static, NavSight>>,
    body: Option<&'static ColliderOf>,
    parent: Option<&'static ChildOf>,
}

type CanBlock = (Without<Sensor>, Without<ColliderDisabled>, Without<NavIgnore>);

pub(crate) fn follow_colliders(
    colliders: Query<ColliderParts, CanBlock>,
    bodies: Query<&RigidBody, (Without<RigidBodyDisabled>, Without<NavIgnore>)>,
    agents: Query<(), With<DesiredVelocity>>,
    wanted: Res<NavColliderLayers>,
    mut shapes: ShapeTracker,
    mut placements: Placements,
    mut with_sight: Local<EntityHashSet>,
) {
    let had_sight = std::mem::take(&mut *with_sight);
    for parts in &colliders {
        let entity = parts.name.entity;
        let layers = parts.layers.copied().unwrap_or_default();
        // What is fixed to a grid's own body stands still on that grid.
        let is_static = parts.body.is_none_or(|of| {
            bodies.get(of.body).is_ok_and(RigidBody::is_static)
                || shapes.membership.of_body(entity) == Some(of.body)
        });
        // An agent would otherwise wall itself in.
        let is_agent = || {
            agents.contains(entity) || parts.parent.is_some_and(|of| agents.contains(of.parent()))
        };
        if !is_static || layers.memberships & wanted.0 == LayerMask::NONE || is_agent() {
            continue;
        }
        with_sight.extend(parts.sight.is_some().then_some(entity));
        let has_new_sight =
            parts.sight.as_ref().map_or(had_sight.contains(&entity), Ref::is_changed);
        let sight = parts.sight.as_deref().copied();
        let Placement { correction, is_changed } = placements.of(entity, &parts.collider);
        shapes.update(
            Source::Collider,
            &parts.name,
            is_changed || parts.collider.is_changed() || has_new_sight,
            |target| {
                let shape = if correction.is_some() {
                    parts.collider.shape_scaled()
                } else {
                    parts.collider.shape()
                };
                let shape = ColliderShape(&**shape);
                if shape.bounds().iter().any(|corner| corner.is_nan()) {
                    return Err("its collider is not finite".into());
                }
                shape
                    .meets([DVec2::ZERO, DVec2::X, DVec2::Y])
                    .ok_or("its kind of collider cannot be tested for overlap")?;
                target.draw(
                    &shape,
                    correction.unwrap_or(DAffine2::IDENTITY),
                    CellProperties { sight, ..CellProperties::WALL },
                )
            },
        );
    }
    shapes.remove_unseen(Source::Collider);
    placements.forget_removed();
}
