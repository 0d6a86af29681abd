//! Draws the range, the route under the cursor and its cost.

use std::collections::BTreeSet;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::{
    common::{
        panels::{help, label, panel, place_label},
        sprites::floor_z,
        tileset::TILE,
        window,
    },
    turns::Turn,
    units::Unit,
};

const ZOOM: f32 = 3.0;
const RANGE: Color = Color::srgba(1.0, 1.0, 1.0, 0.3);
const ROUTE: Color = Color::srgb(0.1, 0.3, 0.95);
const BANDIT: Color = Color::srgb(0.9, 0.15, 0.2);

const CONTROLS: &str = "\
Left click  move there    Space  pass    Hold Shift  point beneath the bridge
Grass and road cost 1, crops and stairs 2, mud 3. The flier crosses water, trees and fences.";

pub(crate) fn plugin(app: &mut App) {
    app.insert_resource(ClearColor(Color::srgb_u8(21, 48, 46)))
        .add_systems(Startup, spawn_panels)
        .add_systems(
            PostUpdate,
            (show_range, show_route, show_sides).before(TransformSystems::Propagate),
        );
}

#[derive(Component)]
struct Highlight;

#[derive(Component)]
struct Status;

#[derive(Component)]
struct CostLabel;

fn spawn_panels(mut commands: Commands, mut gizmos: ResMut<GizmoConfigStore>) {
    let line = &mut gizmos.config_mut::<DefaultGizmoConfigGroup>().0.line;
    (line.width, line.joints) = (4.0, GizmoLineJoint::Miter);
    commands.spawn(window::camera(ZOOM));
    commands.spawn(help(CONTROLS));
    commands.spawn((Status, panel("", IVec2::new(-1, 1))));
    commands.spawn((CostLabel, label(ZOOM)));
}

fn show_range(
    mut commands: Commands,
    grid: Res<NavGrid>,
    turn: Option<Res<Turn>>,
    units: Query<&Unit>,
    highlights: Query<Entity, With<Highlight>>,
    mut status: Single<&mut Text, With<Status>>,
    mut shown: Local<Option<Entity>>,
) -> Result {
    let active = turn.as_ref().map(|turn| turn.unit);
    if std::mem::replace(&mut *shown, active) == active {
        return Ok(());
    }
    highlights.iter().for_each(|highlight| commands.entity(highlight).despawn());
    let Some(turn) = turn else {
        status.0 = "Moving...".into();
        return Ok(());
    };
    let unit = units.get(turn.unit)?;
    status.0 = format!("{}'s turn: {} moves", unit.name, unit.moves);
    let cells: BTreeSet<_> =
        turn.range.cells().flat_map(|(cell, _)| unit.footprint(cell)).collect();
    for cell in cells {
        commands.spawn((
            Highlight,
            Sprite::from_color(RANGE, Vec2::splat(TILE - 2.0)),
            Transform::from_translation(grid.position_of(cell).extend(floor_z(cell.floor) + 2.0)),
        ));
    }
    Ok(())
}

fn show_route(
    grid: Res<NavGrid>,
    turn: Option<Res<Turn>>,
    units: Query<&Unit>,
    label: Single<(&mut Text2d, &mut Transform, &mut Visibility), With<CostLabel>>,
    mut gizmos: Gizmos,
) -> Result {
    let (mut text, mut transform, mut visibility) = label.into_inner();
    *visibility = Visibility::Hidden;
    let Some(turn) = turn else { return Ok(()) };
    let unit = units.get(turn.unit)?;
    let centre = |cell| grid.position_of(cell) + unit.offset();
    let block = Vec2::splat(unit.size as f32 * TILE - 1.0);
    let Some(route) = &turn.route else { return Ok(()) };

    gizmos.linestrip_2d(route.cells().map(centre), ROUTE);
    gizmos.rect_2d(centre(route.end()), block, ROUTE);
    let upstairs = if route.end().floor > 0 { ", upstairs" } else { "" };
    text.0 = format!(" cost {} of {}{upstairs} ", route.cost(), unit.moves);
    // The label keeps to the side that the route does not come from.
    let from_above = route.steps().last().is_some_and(|step| step.from.y > step.to.y);
    let side = if from_above { Vec2::NEG_Y } else { Vec2::Y };
    place_label(&mut transform, centre(route.end()) + side * (block.y / 2.0 + 6.0));
    *visibility = Visibility::Inherited;
    Ok(())
}

/// Puts a pointer over each bandit, and over the unit whose turn it is.
fn show_sides(
    turn: Option<Res<Turn>>,
    units: Query<(Entity, &Unit, &Transform)>,
    mut gizmos: Gizmos,
) {
    for (entity, unit, transform) in &units {
        if unit.is_bandit || turn.as_ref().is_some_and(|turn| turn.unit == entity) {
            let tip = transform.translation.truncate() + Vec2::Y * (17.0 * unit.size as f32 + 1.0);
            let points = [tip + Vec2::new(-2.5, 2.5), tip, tip + Vec2::splat(2.5)];
            gizmos.linestrip_2d(points, if unit.is_bandit { BANDIT } else { ROUTE });
        }
    }
}
