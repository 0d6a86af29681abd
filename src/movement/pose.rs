//! Where an agent is in the grid's plane, and the `Transform` that takes it somewhere else.

use bevy::ecs::query::QueryData;
use bevy::math::Affine3A;
use bevy::math::DVec2;
use bevy::prelude::*;

use crate::grid::Grid;
use crate::grid::agent::body::NavBody;
use crate::grid::agent::profile::NavProfile;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::floor::NavFloor;
use crate::grid::coordinates::placement::NavPlane;
use crate::map::by_grid::AssignedGrid;
use crate::transforms::WorldTransforms;

#[derive(QueryData)]
pub(crate) struct Pose {
    pub(crate) transform: &'static Transform,
    parent: Option<&'static ChildOf>,
    body: Option<&'static NavBody>,
    profile: Option<&'static NavProfile>,
    floor: Option<&'static NavFloor>,
    pub(crate) assigned: Option<&'static AssignedGrid>,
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
        (grid.plane.project(transforms.translation(grid.owner, self.transform, self.parent))
            + self.body().offset())
        .as_dvec2()
    }

    /// The change of local translation that takes the feet from one world position to another. `None` if
    /// the result is not finite.
    #[inline(always)]
    pub(crate) fn move_feet(
        &self,
        grid: &Grid,
        transforms: &WorldTransforms,
        from: DVec2,
        to: DVec2,
    ) -> Option<LocalMove> {
        let now = self.transform.translation;
        let plane = grid.plane;
        let next = match transforms.parent_space(grid.owner, self.parent) {
            Some(space) => now + to_local(space, plane, (to - from).as_vec2()),
            None => plane.lift(to.as_vec2() - self.body().offset(), plane.height(now)),
        };
        Vec3A::from(next).is_finite().then_some(LocalMove { from: now, to: next })
    }

    /// A vector of the grid's plane, as the agent's parent has it.
    pub(crate) fn to_local(&self, grid: &Grid, transforms: &WorldTransforms, vector: Vec2) -> Vec2 {
        transforms
            .parent_space(grid.owner, self.parent)
            .map_or(vector, |space| grid.plane.project(to_local(space, grid.plane, vector)))
    }
}

/// A move between two values of an agent's `Transform::translation`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct LocalMove {
    pub(crate) from: Vec3,
    pub(crate) to: Vec3,
}

/// A vector of the grid's plane, in the space that `space` takes to the grid.
#[inline(never)]
fn to_local(space: Affine3A, plane: NavPlane, vector: Vec2) -> Vec3 {
    space.inverse().transform_vector3(plane.lift(vector, 0.0))
}

/// A rotation within a plane, in half the room of a `Quat`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PlaneRotation {
    /// The sine and cosine of half the angle.
    half: Vec2,
    plane: NavPlane,
}

impl PlaneRotation {
    /// The rotation that turns `forward` along `heading`. It uses square roots and no trigonometry, so that
    /// every platform gets the same bits.
    pub(crate) fn between(forward: Dir2, heading: Dir2, plane: NavPlane) -> Self {
        let sine = forward.perp_dot(*heading);
        let cosine = forward.dot(*heading);
        let half = if cosine >= 0.0 {
            Vec2::new(sine, 1.0 + cosine)
        } else {
            Vec2::new(1.0 - cosine, sine)
        };
        Self { half: half.normalize(), plane }
    }

    pub(crate) fn to_quat(self) -> Quat {
        let axis = self.plane.lift(Vec2::X, 0.0).cross(self.plane.lift(Vec2::Y, 0.0));
        Quat::from_vec4((axis * self.half.x).extend(self.half.y))
    }
}
