//! Grids that are entities, and the relationship that puts things on them.

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::relationship::Relationship;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;

use crate::grid::Grid;

/// Makes an entity a grid of its own, beside the [`NavGrid`](crate::NavGrid). It dereferences to [`Grid`].
///
/// The entity's descendants belong to it, as does whatever is [`OnGrid`] it. Tilemaps that belong to it fill it, with the diagonal
/// rule and plane of the grid that it holds. It follows the entity's transform, and moving it causes no work.
///
/// The grid's own positions are in the entity's space, as a child's `Transform` is. So are the speeds, radii and velocities of
/// its agents. Goals and [`Path::waypoints`](crate::Path::waypoints) are world positions.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_navgrid::prelude::*;
/// fn spawn_ship(mut commands: Commands) -> Result {
///     let deck = NavMap::from(Grid::from_drawing(CellLayout::Square, "......")?);
///     commands.spawn((deck, children![(Steering::new(2.0), PathRequest::to((5, 0)))]));
///     Ok(())
/// }
/// ```
// Saved format: the type path is frozen.
#[derive(Component, Debug, Clone, Default, Deref, DerefMut)]
#[require(Transform)]
#[cfg_attr(
    feature = "serialize",
    derive(Reflect, serde::Serialize, serde::Deserialize),
    serde(transparent),
    reflect(opaque),
    reflect(Component, Default, Clone, Serialize, Deserialize),
    type_path = "bevy_navgrid"
)]
pub struct NavMap(pub(super) Grid);

impl From<Grid> for NavMap {
    fn from(grid: Grid) -> Self {
        Self(grid)
    }
}

/// Puts an entity and its descendants on the grid of an entity with a [`NavMap`]. It overrides the grid of any ancestor.
///
/// An agent that comes onto another grid plans again there. While the grid is missing or despawned, it waits. This carries nothing
/// along when the grid moves: for that, make the entity a child.
// Saved format: the type path and the one field are frozen.
#[derive(Component, Debug, Clone, Copy, PartialEq, Eq, Reflect)]
#[component(immutable, on_insert = join_grid, on_discard = <Self as Relationship>::on_discard)]
#[reflect(Component)]
#[type_path = "bevy_navgrid"]
pub struct OnGrid(#[entities] pub Entity);

// The derives would take `OnGrid` off an entity whose grid is despawned, and so drop it onto the `NavGrid`.
impl Relationship for OnGrid {
    type RelationshipTarget = GridMembers;
    const ALLOW_SELF_REFERENTIAL: bool = true;

    fn get(&self) -> Entity {
        self.0
    }

    fn from(grid: Entity) -> Self {
        Self(grid)
    }

    fn set_risky(&mut self, grid: Entity) {
        self.0 = grid;
    }
}

fn join_grid(world: DeferredWorld, context: HookContext) {
    if world.get(context.entity).is_some_and(|&OnGrid(grid)| world.get_entity(grid).is_ok()) {
        <OnGrid as Relationship>::on_insert(world, context);
    }
}

/// The entities that are [`OnGrid`] this one.
// Saved format: the type path and the one field are frozen.
#[derive(Component, Debug, Default, Reflect)]
#[component(clone_behavior = Ignore)]
#[reflect(Component, Default)]
#[type_path = "bevy_navgrid"]
pub struct GridMembers(#[entities] Vec<Entity>);

impl RelationshipTarget for GridMembers {
    const LINKED_SPAWN: bool = false;
    type Relationship = OnGrid;
    type Collection = Vec<Entity>;

    fn collection(&self) -> &Vec<Entity> {
        &self.0
    }

    fn collection_mut_risky(&mut self) -> &mut Vec<Entity> {
        &mut self.0
    }

    fn from_collection_risky(members: Vec<Entity>) -> Self {
        Self(members)
    }
}
