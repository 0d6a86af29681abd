//! Tilemaps that belong to grids of their own.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_navgrid::prelude::*;

use super::level::{TILE, game, shifted};

fn walls(grid: &Grid) -> Vec<i32> {
    grid.cells().filter(|&cell| !grid.is_open(cell)).map(|cell| cell.x).collect()
}

#[test]
fn each_grid_has_its_own_layout_and_takes_its_own_tilemaps_as_they_change_hands() {
    let mut game = game();
    game.spawn_level("#...", ());
    let island =
        game.spawn_level("..#.", (NavMap::default(), TilemapType::Hexagon(HexCoordSystem::Row)));
    let ship = game
        .add((NavMap::from(Grid::default().with_diagonals(Diagonals::Always)), shifted(0.5, 9.3)));
    let deck = game.spawn_level(".#..", ChildOf(ship));
    assert_eq!(game.next_frame(), "#...");
    let summary = |grid: &Grid| (grid.layout(), grid.diagonals(), walls(grid));
    assert_eq!(summary(game.map(ship)), (CellLayout::Square, Diagonals::Always, vec![1]));
    assert_eq!(
        summary(game.map(island.map)),
        (CellLayout::HexRow, Diagonals::NoCornerCutting, vec![2])
    );

    game.edit(deck.tile(3, 0)).insert(TileCollider);
    assert_eq!((game.next_frame(), walls(game.map(ship))), ("#...".into(), vec![1, 3]));
    game.edit(deck.map).remove::<ChildOf>();
    assert_eq!((game.next_frame(), game.map(ship).is_empty()), ("##.#".into(), true));
    game.edit(deck.map).insert(ChildOf(ship));
    assert_eq!((game.next_frame(), walls(game.map(ship))), ("#...".into(), vec![1, 3]));
    game.edit(ship)
        .insert(Disabled)
        .get_mut::<NavMap>()
        .unwrap()
        .set_blocked((0, 0), true)
        .unwrap();
    game.update();
    game.edit(ship).remove::<Disabled>();
    assert_eq!((game.next_frame(), walls(game.map(ship))), ("#...".into(), vec![0, 1, 3]));
    game.edit(ship).insert(NavMap::default());
    assert_eq!((game.next_frame(), walls(game.map(ship))), ("#...".into(), vec![1, 3]));
    game.edit(ship).despawn();
    assert_eq!(game.next_frame(), "#...");
}

#[test]
fn a_deck_of_tiles_that_sails_is_not_changed() {
    let mut game = game();
    let ship = game.add(NavMap::default());
    game.spawn_level("..#../.....", (ChildOf(ship), shifted(-2.0, 0.0)));
    game.update();
    let sailor =
        game.spawn_aboard(ship, (0, 0), (Steering::new(4.0 * TILE), PathRequest::to((4, 0))));
    let mut changes = game.world().resource::<Messages<NavGridChanged>>().get_cursor_current();
    game.run_until(|game| {
        game.edit(ship)
            .get_mut::<Transform>()
            .unwrap()
            .rotate_around(Vec3::X * 900.0, Quat::from_rotation_z(0.03));
        assert_eq!(changes.read(game.world().resource()).count(), 0);
        !game.outcomes(sailor).is_empty()
    });
    assert_eq!(game.position(sailor), Vec2::X * 2.0 * TILE);
    assert_eq!(game.world().resource::<NavStats>().searches(), 1);
}
