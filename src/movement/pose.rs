//! Where an agent is in the grid's plane, and the `Transform` that takes it somewhere else.

use bevy::ecs::query::QueryData;
use bevy::math::DVec2;
use bevy::prelude::*;

use crate::grid::Grid;
use crate::grid::agent::body::NavBody;
use crate::grid::agent::profile::NavProfile;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::floor::NavFloor;
use crate::grid::coordinates::placement::NavPlane;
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

    #[inline(always)]
    pub(crate) fn feet(&self, grid: &Grid, transforms: &WorldTransforms) -> DVec2 {
        (grid.plane.project(transforms.translation(self.transform, self.parent))
            + self.body().offset())
        .as_dvec2()
    }

    /// The local translation now, and the one that takes the feet from one world position to another.
    #[inline(always)]
    pub(crate) fn step(
        &self,
        plane: NavPlane,
        transforms: &WorldTransforms,
        [from, to]: [DVec2; 2],
    ) -> Option<[Vec3; 2]> {
        let now = self.transform.translation;
        let next = match self.parent {
            Some(parent) => now + to_local(parent, transforms, plane, (to - from).as_vec2()),
            None => plane.lift(to.as_vec2() - self.body().offset(), plane.height(now)),
        };
        Vec3A::from(next).is_finite().then_some([now, next])
    }

    /// The local rotation that turns `forward` along `velocity`.
    #[inline(always)]
    pub(crate) fn facing(
        &self,
        plane: NavPlane,
        transforms: &WorldTransforms,
        forward: Dir2,
        velocity: Vec2,
    ) -> Option<PlaneRotation> {
        let local = |parent| plane.project(to_local(parent, transforms, plane, velocity));
        PlaneRotation::between(forward, self.parent.map_or(velocity, local), plane)
    }
}

/// A vector of the grid's plane, as a child of `parent` sees it.
#[inline(never)]
fn to_local(parent: &ChildOf, transforms: &WorldTransforms, plane: NavPlane, vector: Vec2) -> Vec3 {
    transforms.of(parent.parent()).inverse().transform_vector3(plane.lift(vector, 0.0))
}

/// A rotation within a plane, in half the room of a `Quat`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PlaneRotation {
    /// The sine and cosine of half the angle.
    half: Vec2,
    plane: NavPlane,
}

impl PlaneRotation {
    /// It takes square roots alone, which every platform rounds alike.
    pub(crate) fn between(forward: Dir2, heading: Vec2, plane: NavPlane) -> Option<Self> {
        let heading = heading.try_normalize()?;
        let (sine, cosine) = (forward.perp_dot(heading), forward.dot(heading));
        let half = if cosine >= 0.0 {
            Vec2::new(sine, 1.0 + cosine)
        } else {
            Vec2::new(1.0 - cosine, sine)
        };
        Some(Self { half: half.normalize(), plane })
    }

    pub(crate) fn to_quat(self) -> Quat {
        let axis = self.plane.lift(Vec2::X, 0.0).cross(self.plane.lift(Vec2::Y, 0.0));
        Quat::from_vec4((axis * self.half.x).extend(self.half.y))
    }
}
