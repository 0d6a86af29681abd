//! Lets the player paint danger, and ask what someone is doing.

use bevy::{ecs::query::QueryData, math::FloatOrd, prelude::*};
use bevy_navgrid::prelude::*;

use crate::{
    common::{
        cursor::Cursor,
        panels::{help, panel},
        tileset::TILE,
    },
    jobs::{Role, Stock},
};

const CONTROLS: &str =
    "Left click: see the map as someone does   Right drag: paint or erase danger";

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Startup, set_up)
        .add_systems(Update, (choose, paint).before(NavSystems::Map))
        .add_systems(Update, report.after(NavSystems::Move));
}

#[derive(Component)]
struct Report;

fn set_up(mut commands: Commands, mut debug: ResMut<NavDebug>) {
    commands.spawn(help(CONTROLS));
    commands.spawn((Report, panel("", IVec2::new(1, -1))));
    debug.enabled = false;
    debug.costs = false;
}

fn choose(
    cursor: Cursor,
    people: Query<(Entity, &Transform), With<Role>>,
    mut debug: ResMut<NavDebug>,
) {
    let Some(click) = cursor.clicked(MouseButton::Left) else { return };
    let distances = people
        .iter()
        .map(|(person, transform)| (FloatOrd(transform.translation.xy().distance(click)), person));
    debug.agent =
        distances.min().filter(|(distance, _)| distance.0 < 2.0 * TILE).map(|(_, person)| person);
    debug.enabled = debug.agent.is_some();
}

/// A drag that begins on danger erases it.
fn paint(
    cursor: Cursor,
    grid: Res<NavGrid>,
    mut danger: Single<&mut CostLayer>,
    mut is_erasing: Local<bool>,
) -> Result {
    let Some(cell) = cursor.position().and_then(|position| grid.cell_at(position)) else {
        return Ok(());
    };
    if cursor.buttons.just_pressed(MouseButton::Right) {
        *is_erasing = danger.cost(cell).is_none();
    }
    if cursor.buttons.pressed(MouseButton::Right) {
        if *is_erasing { danger.set_cost(cell, 0.0)? } else { danger.ban(cell)? }
    }
    Ok(())
}

#[derive(QueryData)]
struct Person {
    role: &'static Role,
    status: &'static NavStatus,
    transform: &'static Transform,
    profile: &'static NavProfile,
    request: Option<&'static PathRequest>,
}

fn report(
    people: Query<Person>,
    debug: Res<NavDebug>,
    stock: Res<Stock>,
    grid: Res<NavGrid>,
    mut text: Single<&mut Text, With<Report>>,
) {
    let mut lines = vec![format!("Delivered {}", stock.delivered)];
    if let Some(person) = debug.agent.and_then(|agent| people.get(agent).ok()) {
        lines.push(format!("{:?}: {}", person.role, person.status.activity()));
        lines.extend(
            person.status.last_repath().map(|cause| format!("Last planned for: {cause:?}")),
        );
        if let Some(&goal) = person.request.and_then(|request| request.goals().first())
            && let Ok(Some(why)) = grid
                .query()
                .with_profile(person.profile)
                .why_unreachable(person.transform.translation, goal)
        {
            lines.push(format!("No way there: {why}"));
        }
    }
    text.set_if_neq(Text(lines.join("\n")));
}
