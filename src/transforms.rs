//! Transforms that are up to date whether or not propagation has run, in the world or in a grid's own frame.
//!
//! An `owner` is the entity of a [`NavMap`](crate::NavMap), or `None` for the `NavGrid`, whose frame is the world's. Everywhere
//! else in the crate, "the world" of a grid is its frame.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::prelude::*;

use crate::grid::coordinates::floor::NavFloor;
use crate::grid::coordinates::placement::NavPlane;
use crate::request::place::NavPlace;

/// Where a grid's frame is in the world, in this tick.
#[derive(Component, Debug, Clone, Copy, Default, PartialEq)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Frame {
    pub(crate) to_world: Affine3A,
    pub(crate) from_world: Affine3A,
}

impl Frame {
    const WORLD: Self = Self { to_world: Affine3A::IDENTITY, from_world: Affine3A::IDENTITY };

    pub(crate) fn new(to_world: Affine3A) -> Self {
        // A 2D game may scale z by zero.
        let mut solid = to_world;
        if solid.z_axis == Vec3A::ZERO {
            solid.z_axis = Vec3A::Z;
        }
        Self { to_world, from_world: solid.inverse() }
    }

    pub(crate) fn is_world(&self) -> bool {
        self.to_world == Affine3A::IDENTITY
    }

    /// A place that a game has named, as the grid has it.
    pub(crate) fn localize(&self, plane: NavPlane, place: NavPlace) -> NavPlace {
        let point = match place {
            _ if self.is_world() => return place,
            NavPlace::Position(position) => {
                plane.lift(position, plane.height(self.to_world.translation.into()))
            }
            NavPlace::Point(point) => point,
            NavPlace::Cell(_) | NavPlace::Entity(_) => return place,
        };
        NavPlace::Point(self.from_world.transform_point3(point))
    }
}

/// Computes transforms and floors from the hierarchy. Unlike Bevy's `TransformHelper`, this accepts
/// an ancestor without a `Transform`.
#[derive(SystemParam)]
pub(crate) struct WorldTransforms<'w, 's> {
    nodes: Query<'w, 's, (&'static Transform, Option<&'static ChildOf>), Allow<Disabled>>,
    floors: Query<'w, 's, AnyOf<(&'static NavFloor, &'static ChildOf)>, Allow<Disabled>>,
    frames: Query<'w, 's, &'static Frame>,
}

/// Ends the walk up a hierarchy that loops.
pub(crate) const MAX_DEPTH: usize = 1024;

impl WorldTransforms<'_, '_> {
    pub(crate) fn of(&self, entity: Entity) -> Affine3A {
        self.in_frame(None, entity)
    }

    /// For a descendant of `owner`, no bit of this depends on where that is.
    pub(crate) fn in_frame(&self, owner: Option<Entity>, entity: Entity) -> Affine3A {
        let mut below = Affine3A::IDENTITY;
        let mut next = Some(entity);
        for _ in 0..MAX_DEPTH {
            if next == owner {
                return below;
            }
            let Some(Ok((transform, parent))) = next.map(|entity| self.nodes.get(entity)) else {
                break;
            };
            below = transform.compute_affine() * below;
            next = parent.map(ChildOf::parent);
        }
        if owner.is_some() { self.frame(owner).from_world * below } else { below }
    }

    pub(crate) fn frame(&self, owner: Option<Entity>) -> &Frame {
        owner.and_then(|owner| self.frames.get(owner).ok()).unwrap_or(&Frame::WORLD)
    }

    /// The floor of an entity, or else of its nearest ancestor that has one.
    pub(crate) fn floor(&self, entity: Entity) -> i32 {
        let chain = std::iter::successors(self.floors.get(entity).ok(), |(_, parent)| {
            self.floors.get((*parent)?.parent()).ok()
        });
        chain.take(MAX_DEPTH).find_map(|(floor, _)| floor).map_or(0, |floor| floor.0)
    }

    /// What takes the `Transform` of an entity with this parent to a grid's frame. `None` if it is in that already.
    #[inline]
    pub(crate) fn parent_space(
        &self,
        owner: Option<Entity>,
        parent: Option<&ChildOf>,
    ) -> Option<Affine3A> {
        match parent.map(ChildOf::parent) {
            parent if parent == owner => None,
            Some(parent) => Some(self.in_frame(owner, parent)),
            None => Some(self.frame(owner))
                .filter(|frame| !frame.is_world())
                .map(|frame| frame.from_world),
        }
    }

    /// Where an entity with this transform and parent is, in a grid's frame.
    #[inline]
    pub(crate) fn translation(
        &self,
        owner: Option<Entity>,
        transform: &Transform,
        parent: Option<&ChildOf>,
    ) -> Vec3 {
        let translation = transform.translation;
        self.parent_space(owner, parent)
            .map_or(translation, |space| space.transform_point3(translation))
    }
}
