//! World transforms that are up to date, whether or not propagation has run.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::prelude::*;

use crate::grid::coordinates::floor::NavFloor;

/// Computes world transforms and floors from the hierarchy. Unlike Bevy's `TransformHelper`, this accepts
/// an ancestor without a `Transform`.
#[derive(SystemParam)]
pub(crate) struct WorldTransforms<'w, 's> {
    nodes: Query<'w, 's, (&'static Transform, Option<&'static ChildOf>), Allow<Disabled>>,
    floors: Query<'w, 's, AnyOf<(&'static NavFloor, &'static ChildOf)>, Allow<Disabled>>,
}

impl WorldTransforms<'_, '_> {
    /// Ends the walk up a hierarchy that loops.
    const MAX_DEPTH: usize = 1024;

    pub(crate) fn of(&self, entity: Entity) -> Affine3A {
        let chain = std::iter::successors(self.nodes.get(entity).ok(), |(_, parent)| {
            self.nodes.get((*parent)?.parent()).ok()
        });
        chain
            .take(Self::MAX_DEPTH)
            .fold(Affine3A::IDENTITY, |below, (transform, _)| transform.compute_affine() * below)
    }

    /// The floor of an entity, or else of its nearest ancestor that has one.
    pub(crate) fn floor(&self, entity: Entity) -> i32 {
        let chain = std::iter::successors(self.floors.get(entity).ok(), |(_, parent)| {
            self.floors.get((*parent)?.parent()).ok()
        });
        chain.take(Self::MAX_DEPTH).find_map(|(floor, _)| floor).map_or(0, |floor| floor.0)
    }

    /// Where an entity with this transform and parent is.
    #[inline]
    pub(crate) fn translation(&self, transform: &Transform, parent: Option<&ChildOf>) -> Vec3 {
        parent.map_or(transform.translation, |parent| {
            self.of(parent.parent()).transform_point3(transform.translation)
        })
    }
}
