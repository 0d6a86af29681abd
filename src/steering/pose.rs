//! Where an agent is in the grid's plane, and the `Transform` that takes it somewhere else.

use bevy::ecs::query::QueryData;
use bevy::math::{Affine3A, DVec2};
use bevy::prelude::*;

use crate::grid::Grid;
use crate::grid::body::NavBody;
use crate::grid::floor::NavFloor;
use crate::grid::placement::NavPlane;
use crate::grid::profile::NavProfile;
use crate::grid::rule::StepRule;
use crate::transforms::WorldTransforms;

#[derive(QueryData)]
pub(crate) struct Pose {
    pub(crate) transform: &'static Transform,
    parent: Option<&'static ChildOf>,
    body: Option<&'static NavBody>,
    profile: Option<&'static NavProfile>,
    floor: Option<&'static NavFloor>,
}

impl<'w> PoseItem<'w, '_> {
    fn body(&self) -> NavBody {
        self.body.copied().unwrap_or_default()
    }

    pub(crate) fn floor(&self) -> i32 {
        self.floor.map_or(0, |floor| floor.0)
    }

    /// `None` if the body or the profile is out of range.
    #[inline(always)]
    pub(crate) fn rule<'a>(&self, grid: &'a Grid) -> Option<StepRule<'a>>
    where
        'w: 'a,
    {
        StepRule::new(grid, &self.body(), self.profile).ok()
    }

    #[inline]
    pub(crate) fn feet(&self, grid: &Grid, transforms: &WorldTransforms) -> DVec2 {
        (grid.plane.project(transforms.translation(self.transform, self.parent))
            + self.body().offset())
        .as_dvec2()
    }

    fn to_local(&self, transforms: &WorldTransforms) -> Option<Affine3A> {
        self.parent.map(|parent| transforms.of(parent.parent()).inverse())
    }

    /// The local translation now, and the one that takes the feet from one world position to another.
    #[inline]
    pub(crate) fn step(
        &self,
        plane: NavPlane,
        transforms: &WorldTransforms,
        [from, to]: [DVec2; 2],
    ) -> Option<[Vec3; 2]> {
        let now = self.transform.translation;
        let next = match self.to_local(transforms) {
            Some(to_local) => {
                now + to_local.transform_vector3(plane.lift((to - from).as_vec2(), 0.0))
            }
            None => plane.lift(to.as_vec2() - self.body().offset(), plane.height(now)),
        };
        next.is_finite().then_some([now, next])
    }

    /// The local rotation that turns `forward` along `velocity`.
    pub(crate) fn facing(
        &self,
        plane: NavPlane,
        transforms: &WorldTransforms,
        forward: Dir2,
        velocity: Vec2,
    ) -> Option<Quat> {
        let to_local = |to_local: Affine3A| {
            plane.project(to_local.transform_vector3(plane.lift(velocity, 0.0)))
        };
        let heading = self.to_local(transforms).map_or(velocity, to_local).try_normalize()?;
        // Half the angle's sine and cosine, by square roots alone, which every platform rounds alike.
        let (sine, cosine) = (forward.perp_dot(heading), forward.dot(heading));
        let half = if cosine >= 0.0 {
            Vec2::new(sine, 1.0 + cosine)
        } else {
            Vec2::new(1.0 - cosine, sine)
        }
        .normalize();
        let axis = plane.lift(Vec2::X, 0.0).cross(plane.lift(Vec2::Y, 0.0));
        Some(Quat::from_vec4((axis * half.x).extend(half.y)))
    }
}
