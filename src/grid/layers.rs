//! Cost layers: extra costs and bans that hold only for the agents that heed them.
//!
//! A layer makes nothing cheaper and opens nothing, so the map's own index stays a lower bound for those agents.

pub(crate) mod changes;
pub(crate) mod cost_layer;
pub(crate) mod page;

use std::sync::Arc;

use bevy::ecs::entity::MapEntities;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use self::cost_layer::CostLayer;
use self::page::LayerPage;
use super::Grid;
use super::storage::page::PageKey;

/// Names a [`CostLayer`]. It converts from `Entity` and from `u32`.
// Saved format: the type path and the names of the variants are frozen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Reflect)]
#[type_path = "bevy_navgrid"]
#[non_exhaustive]
pub enum CostLayerId {
    /// The layer that an entity has as a component.
    Entity(Entity),
    /// The layer that [`Grid::set_layer`] has given this number.
    Number(u32),
}

impl From<Entity> for CostLayerId {
    fn from(entity: Entity) -> Self {
        Self::Entity(entity)
    }
}

impl From<u32> for CostLayerId {
    fn from(number: u32) -> Self {
        Self::Number(number)
    }
}

impl MapEntities for CostLayerId {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        if let Self::Entity(entity) = self {
            entity.map_entities(mapper);
        }
    }
}

#[derive(Debug, Clone)]
struct PlacedLayer {
    given: CostLayer,
    /// The same by lattice coordinates. On most layouts the two share their pages.
    on_lattice: CostLayer,
}

/// The layers of one grid. A clone is a cheap snapshot.
#[derive(Debug, Clone, Default)]
pub(crate) struct Layers(Arc<HashMap<CostLayerId, PlacedLayer>>);

impl Layers {
    /// One page of a layer. `None` if it does nothing there, or does not exist.
    pub(crate) fn page(&self, id: CostLayerId, key: PageKey) -> Option<&LayerPage> {
        self.0.get(&id)?.on_lattice.page(key)
    }

    /// True only if neither has changed the layer since one was cloned from the other.
    pub(crate) fn has_same_layer(&self, other: &Self, id: CostLayerId) -> bool {
        match (self.0.get(&id), other.0.get(&id)) {
            (Some(own), Some(theirs)) => own.given.is_clone_of(&theirs.given),
            (own, theirs) => own.is_none() && theirs.is_none(),
        }
    }

    /// The layers that may differ between the two.
    fn differing<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = CostLayerId> {
        let gone = other.0.keys().filter(|id| !self.0.contains_key(*id));
        let ids = (!Arc::ptr_eq(&self.0, &other.0)).then(|| self.0.keys().chain(gone));
        ids.into_iter().flatten().copied().filter(|&id| !self.has_same_layer(other, id))
    }
}

impl Grid {
    /// Adds or replaces the cost layer with this number, or with `None` removes it. As a component, a [`CostLayer`] needs no
    /// call and is saved with the game.
    pub fn set_layer(&mut self, number: u32, layer: Option<CostLayer>) {
        self.place_layer(number.into(), layer);
    }

    /// One of the grid's cost layers. That of an entity is as of the last `NavSystems::Map`.
    pub fn layer(&self, id: impl Into<CostLayerId>) -> Option<&CostLayer> {
        self.layers.0.get(&id.into()).map(|layer| &layer.given)
    }

    /// The names of the grid's cost layers, in no stated order.
    pub fn layers(&self) -> impl Iterator<Item = CostLayerId> {
        self.layers.0.keys().copied()
    }

    pub(crate) fn place_layer(&mut self, id: CostLayerId, layer: Option<CostLayer>) {
        let layers = Arc::make_mut(&mut self.layers.0);
        match layer {
            Some(given) => {
                layers.insert(id, PlacedLayer { on_lattice: given.on_lattice(self.layout), given })
            }
            None => layers.remove(&id),
        };
    }
}
