//! Follows [`CostLayer`] components.

use bevy::prelude::*;

use crate::grid::layers::CostLayerId;
use crate::grid::layers::cost_layer::CostLayer;
use crate::map::NavGrid;

/// Keeps the grid's layers in step with the components. The two share their pages, so comparing pointers also notices
/// when the game has put in another grid.
pub(crate) fn follow_layers(layers: Query<(Entity, &CostLayer)>, mut grid: ResMut<NavGrid>) {
    for (entity, layer) in &layers {
        if !grid.layer(entity).is_some_and(|placed| placed.is_clone_of(layer)) {
            grid.place_layer(entity.into(), Some(layer.clone()));
        }
    }
    let is_gone =
        |id: &CostLayerId| matches!(*id, CostLayerId::Entity(entity) if !layers.contains(entity));
    for id in Vec::from_iter(grid.layers().filter(is_gone)) {
        grid.place_layer(id, None);
    }
}
