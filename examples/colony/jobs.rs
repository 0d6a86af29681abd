//! Who lives here, and what each does next.

use bevy::prelude::*;
use bevy_navgrid::{NavQuery, prelude::*};
use fastrand::Rng;

use crate::{
    common::tileset::TILE,
    doors::{SECONDS_TO_DIG, SECONDS_TO_OPEN},
    land::{DOOR, Land, ROCK, Rooms, symbol},
};

const CELLS_A_SECOND: f32 = 4.0;
/// How far an item is carried at most, in cells.
const LONGEST_HAUL: i32 = 40;
/// Random rooms to try for an item, before a hauler leaves that to the next tick.
const TRIES: usize = 30;

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Stock>()
        .insert_resource(Dice(Rng::with_seed(1)))
        .add_systems(Update, (assign_hauls, assign_mining, assign_raids).before(NavSystems::Map))
        .add_observer(pick_up_or_deliver)
        .add_observer(give_up);
}

#[derive(Resource, Deref, DerefMut)]
pub(crate) struct Dice(Rng);

#[derive(Resource, Default)]
pub(crate) struct Stock {
    /// The items and the gold that nobody has claimed.
    items: Vec<(Entity, NavCell)>,
    gold: Vec<NavCell>,
    pub(crate) delivered: usize,
    pub(crate) failed: usize,
}

#[derive(Component, Clone, Copy, PartialEq, Debug)]
pub(crate) enum Role {
    Hauler,
    Miner,
    Raider,
}

#[derive(Component)]
pub(crate) struct Item;

#[derive(Component)]
pub(crate) struct Haul {
    pub(crate) item: Entity,
    from: NavCell,
    to: NavCell,
    pub(crate) is_carrying: bool,
}

fn place(grid: &Grid, cell: NavCell) -> Transform {
    Transform::from_translation(grid.position_of(cell).extend(0.0))
}

pub(crate) fn populate(
    mut commands: Commands,
    (land, rooms, grid): (Res<Land>, Res<Rooms>, Res<NavGrid>),
    danger: Single<Entity, With<CostLayer>>,
    mut stock: ResMut<Stock>,
    mut dice: ResMut<Dice>,
) {
    // A delay is the cells that could have been walked in that time.
    let colonist =
        NavProfile::default().heed(*danger).wait_at(DOOR, SECONDS_TO_OPEN * CELLS_A_SECOND);
    let miner = colonist.clone().allow(ROCK).wait_at(ROCK, SECONDS_TO_DIG * CELLS_A_SECOND);
    let raider = NavProfile::default().forbid(DOOR);

    let mut roads = Vec::from_iter(grid.cells().filter(|&cell| symbol(cell) == '='));
    dice.shuffle(&mut roads);
    let colonists = (0..land.colonists).map(|number| {
        if number % 5 == 4 { (Role::Miner, &miner) } else { (Role::Hauler, &colonist) }
    });
    let raiders = std::iter::repeat_n((Role::Raider, &raider), land.colonists / 5);
    for ((role, profile), cell) in colonists.chain(raiders).zip(roads) {
        commands.spawn((
            role,
            place(&grid, cell),
            profile.clone(),
            Steering::new(CELLS_A_SECOND * TILE),
            Avoidance::default(),
        ));
    }

    let floors = rooms.concat();
    for _ in 0..land.items {
        let cell = floors[dice.usize(..floors.len())];
        stock.items.push((commands.spawn((Item, place(&grid, cell))).id(), cell));
    }
    stock.gold = grid.cells().filter(|&cell| symbol(cell) == 'G').collect();
}

type Idle<'w, 's> = Query<
    'w,
    's,
    (Entity, &'static Role, &'static Transform, &'static NavProfile),
    Without<PathRequest>,
>;

/// Each idle agent with a role: its entity, its cell, and a query that sees the map as it does.
fn idle<'a>(
    agents: &'a Idle,
    role: Role,
    grid: &'a Grid,
) -> impl Iterator<Item = (Entity, NavCell, NavQuery<'a>)> {
    agents.iter().filter(move |agent| *agent.1 == role).filter_map(
        |(agent, _, transform, profile)| {
            Some((
                agent,
                grid.cell_at(transform.translation.xy())?,
                grid.query().with_profile(profile),
            ))
        },
    )
}

/// The index of the nearest of some cells that can be reached.
fn nearest(cells: impl Iterator<Item = NavCell>, here: NavCell, query: NavQuery) -> Option<usize> {
    let mut best = (i32::MAX, None);
    for (index, cell) in cells.enumerate() {
        let distance = cell.xy().distance_squared(here.xy());
        if distance < best.0 && query.is_reachable(here, cell) {
            best = (distance, Some(index));
        }
    }
    best.1
}

/// A cell of a room near this one, which is not in that room.
fn other_room_cell(rooms: &Rooms, near: NavCell, dice: &mut Rng) -> Option<NavCell> {
    let is_nearby = |room: &&Vec<NavCell>| {
        (room[0].xy() - near.xy()).abs().max_element() <= LONGEST_HAUL && !room.contains(&near)
    };
    let nearby = Vec::from_iter(rooms.iter().filter(is_nearby));
    let room = dice.choice(nearby)?;
    dice.choice(room).copied()
}

fn assign_hauls(
    mut commands: Commands,
    agents: Idle,
    rooms: Res<Rooms>,
    grid: Res<NavGrid>,
    mut stock: ResMut<Stock>,
    mut dice: ResMut<Dice>,
) {
    for (hauler, here, query) in idle(&agents, Role::Hauler, &grid) {
        let Some(index) = nearest(stock.items.iter().map(|&(_, cell)| cell), here, query) else {
            continue;
        };
        let (item, from) = stock.items[index];
        let mut places = (0..TRIES).filter_map(|_| other_room_cell(&rooms, from, &mut dice));
        let Some(to) = places.find(|&to| query.is_reachable(here, to)) else { continue };
        stock.items.swap_remove(index);
        commands
            .entity(hauler)
            .insert((Haul { item, from, to, is_carrying: false }, PathRequest::to(from)));
    }
}

fn assign_mining(
    mut commands: Commands,
    agents: Idle,
    grid: Res<NavGrid>,
    mut stock: ResMut<Stock>,
) {
    for (miner, here, query) in idle(&agents, Role::Miner, &grid) {
        if let Some(index) = nearest(stock.gold.iter().copied(), here, query) {
            commands.entity(miner).insert(PathRequest::to(stock.gold.swap_remove(index)));
        } else {
            commands.entity(miner).insert(Role::Hauler);
        }
    }
}

fn assign_raids(
    mut commands: Commands,
    agents: Idle,
    rooms: Res<Rooms>,
    grid: Res<NavGrid>,
    mut dice: ResMut<Dice>,
) {
    for (raider, here, _) in idle(&agents, Role::Raider, &grid) {
        if let Some(loot) = other_room_cell(&rooms, here, &mut dice) {
            commands.entity(raider).insert(PathRequest::to(loot).allow_partial());
        }
    }
}

fn pick_up_or_deliver(
    arrived: On<Arrived>,
    mut commands: Commands,
    mut hauls: Query<&mut Haul>,
    grid: Res<NavGrid>,
    mut stock: ResMut<Stock>,
) {
    let Ok(mut haul) = hauls.get_mut(arrived.entity) else { return };
    if haul.is_carrying {
        stock.delivered += 1;
        stock.items.push((haul.item, haul.to));
        commands.entity(haul.item).insert(place(&grid, haul.to));
        commands.entity(arrived.entity).remove::<Haul>();
    } else {
        haul.is_carrying = true;
        commands.entity(arrived.entity).insert(PathRequest::to(haul.to));
    }
}

fn give_up(
    failed: On<PathFailed>,
    mut commands: Commands,
    hauls: Query<&Haul>,
    grid: Res<NavGrid>,
    mut stock: ResMut<Stock>,
) {
    stock.failed += 1;
    if let Ok(haul) = hauls.get(failed.entity) {
        stock.items.push((haul.item, haul.from));
        commands.entity(haul.item).insert(place(&grid, haul.from));
        commands.entity(failed.entity).remove::<Haul>();
    }
}
