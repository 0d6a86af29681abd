//! Follows [`CostLayer`] components.

use bevy::prelude::*;

use crate::grid::layers::CostLayerId;
use crate::grid::layers::cost_layer::CostLayer;
use crate::map::grids::GridsMut;
use crate::map::membership::Membership;

/// Keeps the grid's layers in step with the components. The two share their pages, so comparing pointers also notices
/// when the game has put in another grid.
pub(crate) fn follow_layers(
    layers: Query<(Entity, &CostLayer)>,
    membership: Membership,
    mut grids: GridsMut,
) {
    for (entity, layer) in &layers {
        if let Some(mut grid) = grids.get(membership.of_part(entity))
            && !grid.layer(entity).is_some_and(|placed| placed.is_clone_of(layer))
        {
            grid.place_layer(entity.into(), Some(layer.clone()));
        }
    }
    for (owner, mut grid) in grids.iter() {
        let is_gone = |id: &CostLayerId| match *id {
            CostLayerId::Entity(entity) => {
                !layers.contains(entity) || membership.of_part(entity) != owner
            }
            CostLayerId::Number(_) => false,
        };
        for id in Vec::from_iter(grid.layers().filter(is_gone)) {
            grid.place_layer(id, None);
        }
    }
}
