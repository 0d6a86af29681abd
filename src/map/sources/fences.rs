//! Follows [`NavFence`] components.

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;

use crate::grid::coordinates::direction::Directions;
use crate::grid::editing::nav_fence::NavFence;
use crate::map::grids::Grids;
use crate::map::membership::Membership;
use crate::map::overlays::AllOverlays;
use crate::map::overlays::{Effect, Effects, Source};
use crate::warn_once::WarnOnce;

/// What is remembered of one fence.
#[derive(Default)]
pub(crate) struct KnownFence {
    owner: Option<Entity>,
    warning: WarnOnce,
}

/// Turns fences into overlays. A fence whose cells are not on the map is kept, and stands once they are.
///
/// `known` has an entry for each fence as of the last run.
pub(crate) fn follow_fences(
    fences: Query<(NameOrEntity, Ref<NavFence>)>,
    membership: Membership,
    grids: Grids,
    mut overlays: AllOverlays,
    mut known: Local<EntityHashMap<KnownFence>>,
) {
    known.retain(|&entity, fence| {
        let stays = fences.contains(entity) && membership.of_part(entity) == fence.owner;
        if !stays {
            overlays.clear(fence.owner, Source::Fence, entity);
        }
        stays
    });
    let are_all_known = fences.count() == known.len();
    for (name, fence) in &fences {
        let owner = membership.of_part(name.entity);
        let Some(overlays) = overlays.get(owner) else { continue };
        if !overlays.is_reset
            && !fence.is_changed()
            && (are_all_known || known.contains_key(&name.entity))
        {
            continue;
        }
        let Some(grid) = grids.get(owner) else {
            overlays.set(Source::Fence, name.entity, Effects::new());
            known.remove(&name.entity);
            continue;
        };
        let closing =
            |(coord, step)| (coord, Effect { closed: Directions::NONE.with(step), ..default() });
        let effects = fence.exits(grid).map(|exits| exits.map(closing).collect::<Effects>());
        let warning =
            &mut known.entry(name.entity).or_insert(KnownFence { owner, ..default() }).warning;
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
