//! Follows [`NavFence`] components.

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;

use crate::grid::coordinates::direction::Directions;
use crate::grid::editing::nav_fence::NavFence;
use crate::map::NavGrid;
use crate::map::overlays::{Effect, Effects, Overlays, Source};
use crate::warn_once::WarnOnce;

/// Turns fences into overlays. A fence whose cells are not on the map is kept, and stands once they are.
///
/// `known` has an entry for each fence as of the last run.
pub(crate) fn follow_fences(
    fences: Query<(NameOrEntity, &NavFence)>,
    changed: Query<Entity, Changed<NavFence>>,
    grid: Res<NavGrid>,
    mut overlays: Single<&mut Overlays>,
    mut known: Local<EntityHashMap<WarnOnce>>,
) {
    let are_the_same =
        fences.count() == known.len() && known.keys().all(|&entity| fences.contains(entity));
    if !overlays.is_reset && changed.is_empty() && are_the_same {
        return;
    }
    known.retain(|&entity, _| {
        if !fences.contains(entity) {
            overlays.set(Source::Fence, entity, Effects::new());
        }
        fences.contains(entity)
    });
    for (name, fence) in &fences {
        if !overlays.is_reset && known.contains_key(&name.entity) && !changed.contains(name.entity)
        {
            continue;
        }
        let closing =
            |(coord, step)| (coord, Effect { closed: Directions::NONE.with(step), ..default() });
        let effects = fence.exits(&grid).map(|exits| exits.map(closing).collect::<Effects>());
        let warning = known.entry(name.entity).or_default();
        let error = effects.as_ref().err().cloned().or(grid.check_inside(fence.cells()).err());
        if let Some(error) = error
            && !grid.is_empty()
        {
            warning.warn(format_args!("fence {name} closes nothing: {error}"));
        }
        let mut effects = effects.unwrap_or_default();
        effects.sort_by_key(|&(coord, _)| coord);
        overlays.set(Source::Fence, name.entity, effects);
    }
}
