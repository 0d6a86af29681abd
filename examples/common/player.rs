//! A player who walks to where the user clicks.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use super::{cursor::Cursor, panels::panel};

const ROUTE_COLOR: Color = Color::srgb(0.9, 0.15, 0.2);

/// Sends the [`Player`] to each left click, or as near as it can get, draws the route and reports how it went.
pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn_report)
        .add_systems(Update, send_player.before(NavSystems::Plan))
        .add_systems(Update, show_route.after(NavSystems::Move))
        .add_observer(report_arrival)
        .add_observer(report_failure);
}

/// Marks the agent that the user controls.
#[derive(Component)]
pub(crate) struct Player;

#[derive(Component)]
struct Report;

fn spawn_report(mut commands: Commands) {
    commands.spawn((Report, panel("Click somewhere to walk there", IVec2::ONE)));
}

fn send_player(mut commands: Commands, cursor: Cursor, player: Single<Entity, With<Player>>) {
    if let Some(goal) = cursor.clicked(MouseButton::Left) {
        commands.entity(*player).insert(PathRequest::to(goal).allow_partial());
    }
}

fn show_route(
    player: Single<(Entity, &Path), With<Player>>,
    transforms: TransformHelper,
    mut report: Single<&mut Text, With<Report>>,
    mut gizmos: Gizmos,
) {
    let (player, path) = *player;
    let Ok(transform) = transforms.compute_global_transform(player) else { return };
    let ahead = path.remaining_waypoints();
    let here = transform.translation().truncate();
    gizmos.linestrip_2d([here].iter().chain(ahead).copied(), ROUTE_COLOR);
    if let Some(&goal) = ahead.last() {
        gizmos.ellipse_2d(goal, Vec2::new(5.0, 3.5), ROUTE_COLOR);
    }
    let (left, cost) = (path.remaining_cost(), path.cost());
    report.0 = format!("Route cost {cost:.1}, {left:.1} to go");
}

fn report_arrival(
    arrived: On<Arrived>,
    player: Single<Entity, With<Player>>,
    mut report: Single<&mut Text, With<Report>>,
) {
    if arrived.entity == *player {
        report.0 = if arrived.is_partial { "This is as near as it gets" } else { "Arrived" }.into();
    }
}

fn report_failure(
    failed: On<PathFailed>,
    player: Single<Entity, With<Player>>,
    mut report: Single<&mut Text, With<Report>>,
) {
    if failed.entity == *player {
        report.0 = format!("Cannot go there: {}", failed.error);
    }
}
