//! A crew works on the deck of a ship that sails and turns, while others walk on an island of hexes.

mod common;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use common::{
    cursor::Cursor,
    island::{self, MOUNTAIN, WATER},
    panels::help,
    player::{self, Player},
    sprites::{Prop, Sprites},
    tileset::TILE,
    window,
};

/// `#` is the sea, and `b` a barrel.
const DECK: [&str; 6] = [
    "#.........####",
    "...b...b....##",
    ".......b......",
    "...b..........",
    "...b...b....##",
    "#.........####",
];
const PLANKS: Color = Color::srgb_u8(190, 134, 82);
const HULL: Color = Color::srgb_u8(92, 56, 36);
/// The half axes of the ship's course round the island.
const COURSE: Vec2 = Vec2::new(400.0, 215.0);

#[derive(Component)]
struct Wanderer;

fn main() -> AppExit {
    window::run("ship", |app: &mut App| {
        app.add_plugins((NavGridPlugin::default(), player::plugin))
            .insert_resource(island::SEA)
            .add_systems(Startup, (spawn_island, spawn_ship))
            .add_systems(
                Update,
                (sail, board_or_land, keep_upright, wander).chain().before(NavSystems::Map),
            );
    })
}

fn person(sprites: &Sprites, number: usize, position: Vec2) -> impl Bundle {
    (
        Wanderer,
        sprites.villager(number),
        Transform::from_translation(position.extend(0.0)),
        Steering::new(36.0),
        NavBody::new(5.0),
        Avoidance::default(),
    )
}

/// What belongs to no `NavMap` is on the `NavGrid`.
fn spawn_island(mut commands: Commands, assets: Res<AssetServer>, sprites: Res<Sprites>) {
    let map = island::spawn(&mut commands, &assets);
    commands.entity(map).insert(TileRules::default().with_solid([WATER, MOUNTAIN]));
    for number in 0..9 {
        commands.spawn(person(&sprites, number, Vec2::new(-180.0 + 45.0 * number as f32, 48.0)));
    }
    commands.spawn(window::camera(1.25));
    commands.spawn(help("Left click: walk there, on the deck or on the island"));
}

fn spawn_ship(mut commands: Commands, sprites: Res<Sprites>) -> Result {
    let corner = -TILE * Vec2::new(DECK[0].len() as f32 - 1.0, DECK.len() as f32 - 1.0) / 2.0;
    let deck = Grid::from_drawing(CellLayout::Square, &DECK.join("\n"))?
        .with_placement(corner, Vec2::splat(TILE))?;
    let mut ship = commands.spawn(Visibility::default());
    // Its children are on its grid, whose positions are their translations.
    for cell in deck.cells().filter(|&cell| deck.is_open(cell)) {
        let place = |z| Transform::from_translation(deck.position_of(cell).extend(z));
        ship.with_child((Sprite::from_color(HULL, Vec2::splat(TILE + 8.0)), place(1.0)));
        ship.with_child((
            Sprite::from_color(PLANKS.darker(0.03 * (cell.y % 2) as f32), Vec2::splat(TILE)),
            place(2.0),
        ));
        if DECK[DECK.len() - 1 - cell.y as usize].as_bytes()[cell.x as usize] == b'b' {
            ship.with_child((sprites.prop(Prop::Barrel), NavObstacle::circle(6.0), place(0.0)));
        }
    }
    for number in 0..5 {
        ship.with_child(person(&sprites, number, deck.position_of((1 + 2 * number as i32, 0))));
    }
    ship.with_child((
        Player,
        sprites.player(),
        Steering::new(60.0),
        NavBody::new(5.0),
        Avoidance::default(),
    ));
    ship.insert(NavMap::from(deck));
    Ok(())
}

fn sail(mut ship: Single<&mut Transform, With<NavMap>>, time: Res<Time>) {
    let round = Vec2::from_angle(0.4 + 0.09 * time.elapsed_secs());
    ship.translation = (COURSE * round).extend(0.0);
    ship.rotation = Quat::from_rotation_z((COURSE * round.perp()).to_angle());
}

/// Puts the player on the grid that is clicked. The click itself is a goal in the world, as anywhere.
fn board_or_land(
    mut commands: Commands,
    cursor: Cursor,
    player: Single<(Entity, Has<ChildOf>), With<Player>>,
    ship: Single<(Entity, &NavMap, &Transform)>,
    island: Res<NavGrid>,
) {
    let Some(click) = cursor.clicked(MouseButton::Left) else { return };
    let (player, is_aboard) = *player;
    let (ship, deck, place) = *ship;
    let on_deck = place.compute_affine().inverse().transform_point3(click.extend(0.0));
    let is_deck_clicked = deck.cell_at(on_deck.xy()).is_some();
    if is_deck_clicked && !is_aboard {
        commands.entity(player).insert((ChildOf(ship), Transform::default()));
    } else if !is_deck_clicked
        && is_aboard
        && let Some(beach) = island.query().nearest_open_cell(place.translation.xy())
    {
        commands
            .entity(player)
            .remove::<ChildOf>()
            .insert(Transform::from_translation(island.position_of(beach).extend(0.0)));
    }
}

type Standing = (With<ChildOf>, Without<NavMap>, Or<(With<Steering>, With<NavObstacle>)>);

fn keep_upright(
    ship: Single<&Transform, With<NavMap>>,
    mut aboard: Query<&mut Transform, Standing>,
) {
    aboard.iter_mut().for_each(|mut transform| transform.rotation = ship.rotation.inverse());
}

type Idle = (With<Wanderer>, Without<PathRequest>);

fn wander(
    mut commands: Commands,
    people: Query<(Entity, &Transform, Has<ChildOf>), Idle>,
    deck: Single<&NavMap>,
    island: Res<NavGrid>,
) {
    for (person, transform, is_aboard) in &people {
        let grid: &Grid = if is_aboard { &deck } else { &island };
        if let Ok(cell) =
            grid.query().random_cell_within(transform.translation, 8.0, fastrand::u64(..))
        {
            commands.entity(person).insert(PathRequest::to(cell));
        }
    }
}
