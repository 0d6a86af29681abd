//! One unit moves at a time, along exactly the route that was shown.

use bevy::{input::common_conditions::input_just_pressed, prelude::*};
use bevy_navgrid::prelude::*;

use crate::{
    common::cursor::{Hover, follow_mouse},
    level::GROUND,
    units::Unit,
};

pub(crate) fn plugin(app: &mut App) {
    app.insert_resource(Hover(GROUND.position(IVec2::new(13, 11))))
        .init_resource::<Round>()
        .add_systems(
            Update,
            (
                follow_mouse,
                begin_turn.run_if(not(resource_exists::<Turn>).and_then(nobody_walks)),
                preview.run_if(resource_exists::<Turn>),
                walk.run_if(
                    resource_exists::<Turn>.and_then(input_just_pressed(MouseButton::Left)),
                ),
                pass.run_if(input_just_pressed(KeyCode::Space)),
            )
                .chain()
                .run_if(nav_grid_ready)
                .after(NavSystems::Map)
                .before(NavSystems::Plan),
        )
        .add_observer(|failed: On<PathFailed>| warn!("a move was cut short: {}", failed.error));
}

/// How many turns have begun.
#[derive(Resource, Default)]
struct Round(usize);

/// Exists while the player chooses a move.
#[derive(Resource)]
pub(crate) struct Turn {
    pub(crate) unit: Entity,
    pub(crate) range: DistanceField,
    /// The way to the cell under the cursor, if that is in range.
    pub(crate) route: Option<Route>,
}

fn nobody_walks(walkers: Query<(), With<PathRequest>>) -> bool {
    walkers.is_empty()
}

fn begin_turn(
    mut commands: Commands,
    grid: Res<NavGrid>,
    mut round: ResMut<Round>,
    units: Query<(Entity, &Unit, &NavBody, &NavProfile)>,
) -> Result {
    let due = round.0 % units.count();
    round.0 += 1;
    let (entity, unit, &body, profile) =
        units.iter().find(|(_, unit, ..)| unit.initiative == due).ok_or("no unit is due")?;
    let cells_of = |bandits: bool| {
        let side = units.iter().filter(move |(_, other, ..)| other.is_bandit == bandits);
        side.flat_map(|(_, other, ..)| other.footprint(other.cell))
    };

    // A unit can pass through its friends but not stop on them, and cannot pass its enemies.
    let request = FieldRequest::range(unit.cell, unit.moves)
        .with_occupied_cells(cells_of(unit.is_bandit))
        .with_blocked_cells(cells_of(!unit.is_bandit));
    let query = grid.query().with_body(body).with_profile(profile);
    let range = query.field(&request)?;
    if !unit.is_bandit {
        commands.insert_resource(Turn { unit: entity, range, route: None });
        return Ok(());
    }

    // A bandit heads for the nearest hero, as far as its range allows.
    let chase = PathRequest::to_nearest(cells_of(false))
        .within(1.0)
        .allow_partial()
        .with_occupied_cells(cells_of(true))
        .with_blocked_cells(cells_of(false));
    // Shut in on a floor with no hero, it has nowhere nearer to go.
    let Ok(way) = query.find_path(unit.cell, &chase) else { return Ok(()) };
    if let Some(route) = way.cells().filter_map(|cell| range.route(cell)).last() {
        send(commands.entity(entity), &route);
    }
    Ok(())
}

fn preview(
    grid: Res<NavGrid>,
    hover: Res<Hover>,
    keys: Res<ButtonInput<KeyCode>>,
    units: Query<&Unit>,
    mut turn: ResMut<Turn>,
) -> Result {
    let position = hover.0 - units.get(turn.unit)?.offset();
    let top = i32::from(!keys.any_pressed([KeyCode::ShiftLeft, KeyCode::ShiftRight]));
    let mut cells = (0..=top).rev().filter_map(|floor| grid.cell_on_floor(position, floor));
    turn.route = cells.find_map(|cell| turn.range.route(cell));
    Ok(())
}

fn walk(mut commands: Commands, turn: Res<Turn>) {
    if let Some(route) = &turn.route {
        send(commands.entity(turn.unit), route);
        commands.remove_resource::<Turn>();
    }
}

fn pass(mut commands: Commands) {
    commands.remove_resource::<Turn>();
}

fn send(mut unit: EntityCommands, route: &Route) {
    let end = route.end();
    unit.insert(PathRequest::along(route)).entry::<Unit>().and_modify(move |mut unit| {
        unit.cell = end;
    });
}
