//! All that differs between Bevy 0.19 and 0.20. `build.rs` sets the `cfg` for the package in `bevy_0_20`.

pub(crate) use version::*;

#[cfg(not(bevy_0_20))]
mod version {
    use bevy::prelude::*;

    pub(crate) type OnAdd<'w, 't, B> = On<'w, 't, Add, B>;
    pub(crate) type OnRemove<'w, 't, B> = On<'w, 't, Remove, B>;

    #[cfg(feature = "tiled")]
    pub(crate) fn object_entity(
        map: &bevy_ecs_tiled::prelude::TiledMapStorage,
        id: u32,
    ) -> Option<Entity> {
        map.get_object_entity(id)
    }

    /// The answer of parry's `intersection_test`.
    #[cfg(feature = "avian2d")]
    pub(crate) fn is_intersecting(answer: bool) -> bool {
        answer
    }
}

#[cfg(bevy_0_20)]
mod version {
    use bevy::prelude::*;

    pub(crate) type OnAdd<'w, 't, B> = On<'w, 't, Add<B>>;
    pub(crate) type OnRemove<'w, 't, B> = On<'w, 't, Remove<B>>;

    #[cfg(feature = "tiled")]
    pub(crate) fn object_entity(
        map: &bevy_ecs_tiled::prelude::TiledMapStorage,
        id: u32,
    ) -> Option<Entity> {
        map.object_entity(id)
    }

    #[cfg(feature = "avian2d")]
    pub(crate) fn is_intersecting(answer: avian2d::parry::query::ShapeIntersection) -> bool {
        answer.intersecting
    }
}
