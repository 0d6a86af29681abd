//! Follows [`NavFence`] components.

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;

use crate::grid::coordinates::direction::Directions;
use crate::grid::editing::fence::NavFence;
use crate::map::NavGrid;
use crate::map::overlays::{Effect, Effects, Overlays, Source};

/// A fence whose cells are not on the map is kept, and stands once they are.
pub(crate) fn follow_fences(
    fences: Query<(NameOrEntity, &NavFence)>,
    changed: Query<Entity, Changed<NavFence>>,
    grid: Res<NavGrid>,
    mut overlays: Single<&mut Overlays>,
    mut has_warned: Local<EntityHashMap<bool>>,
) {
    let are_the_same = fences.count() == has_warned.len()
        && has_warned.keys().all(|&entity| fences.contains(entity));
    if !overlays.is_reset && changed.is_empty() && are_the_same {
        return;
    }
    has_warned.retain(|&entity, _| {
        if !fences.contains(entity) {
            overlays.set(Source::Fence, entity, Effects::new());
        }
        fences.contains(entity)
    });
    for (name, fence) in &fences {
        if !overlays.is_reset
            && has_warned.contains_key(&name.entity)
            && !changed.contains(name.entity)
        {
            continue;
        }
        let closing =
            |(coord, step)| (coord, Effect { closed: Directions::NONE.with(step), ..default() });
        let effects = fence.exits(&grid).map(|exits| exits.map(closing).collect::<Effects>());
        let has_warned = has_warned.entry(name.entity).or_default();
        let error = effects.clone().and(grid.check_inside(fence.cells())).err();
        if let Some(error) =
            error.filter(|_| !grid.is_empty() && !std::mem::replace(has_warned, true))
        {
            warn!("fence {name} closes nothing: {error}");
        }
        let mut effects = effects.unwrap_or_default();
        effects.sort_by_key(|&(coord, _)| coord);
        overlays.set(Source::Fence, name.entity, effects);
    }
}
