//! Draws the flow field, the site under the cursor and the score.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::{
    building::{Site, TOWER_COST},
    combat::Score,
    common::{
        panels::{help, label, panel, place_label},
        tileset::TILE,
        window,
    },
    level::MEADOW,
    waves::Wave,
};

const ZOOM: f32 = 3.0;
const ALLOWED: Color = Color::WHITE;
const REFUSED: Color = Color::srgb(0.9, 0.15, 0.2);

pub(crate) fn plugin(app: &mut App) {
    app.insert_resource(ClearColor(Color::srgb_u8(21, 48, 46)))
        .add_systems(Startup, (spawn_panels, spawn_arrows))
        .add_systems(Update, (show_field, show_site, show_score).after(NavSystems::Plan));
}

/// Points along the field at this cell.
#[derive(Component)]
struct Arrow(NavCell);

#[derive(Component)]
struct Status;

#[derive(Component)]
struct SiteLabel;

fn spawn_panels(mut commands: Commands, mut gizmos: ResMut<GizmoConfigStore>) {
    gizmos.config_mut::<DefaultGizmoConfigGroup>().0.line.width = 4.0;
    commands.spawn(window::camera(ZOOM));
    commands.spawn(help(format!(
        "Left click  build a tower for {TOWER_COST} gold    Right click  sell it\n\
         The arrows are the flow field. Mud costs 3."
    )));
    commands.spawn((Status, panel("", IVec2::new(-1, 1))));
    commands.spawn((SiteLabel, label(ZOOM)));
}

fn spawn_arrows(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<ColorMaterial>>,
) {
    let [tip, left, right] = [(4.0, 0.0), (-3.0, 1.4), (-3.0, -1.4)].map(Vec2::from);
    let mesh = Mesh2d(meshes.add(Triangle2d::new(tip, left, right)));
    let material = MeshMaterial2d(materials.add(Color::WHITE.with_alpha(0.35)));
    for (at, _) in MEADOW.tiles() {
        let place = Transform::from_translation(MEADOW.position(at).extend(1.0));
        commands.spawn((
            Arrow(at.into()),
            mesh.clone(),
            material.clone(),
            place,
            Visibility::Hidden,
        ));
    }
}

fn show_field(
    field: Single<&DistanceField, Changed<DistanceField>>,
    mut arrows: Query<(&Arrow, &mut Transform, &mut Visibility)>,
) {
    for (&Arrow(cell), mut transform, mut visibility) in &mut arrows {
        *visibility = Visibility::Hidden;
        if let Some(next) = field.next_step(cell) {
            transform.rotation =
                Quat::from_rotation_z((next.xy() - cell.xy()).as_vec2().to_angle());
            *visibility = Visibility::Inherited;
        }
    }
}

fn show_site(
    site: Res<Site>,
    label: Single<(&mut Text2d, &mut Transform), With<SiteLabel>>,
    mut gizmos: Gizmos,
) {
    let (mut text, mut transform) = label.into_inner();
    text.0 = site.refusal.map(|refusal| format!(" {refusal} ")).unwrap_or_default();
    let Some(cell) = site.cell else { return };
    let centre = MEADOW.position(cell.xy());
    place_label(&mut transform, centre + Vec2::Y * (TILE - 2.0));
    let color = if site.refusal.is_some() { REFUSED } else { ALLOWED };
    gizmos.rect_2d(centre, Vec2::splat(TILE - 1.0), color);
}

fn show_score(score: Res<Score>, wave: Res<Wave>, mut status: Single<&mut Text, With<Status>>) {
    let Score { gold, got_through } = *score;
    status.set_if_neq(Text(format!(
        "Wave {}    Gold {gold}    Got through {got_through}",
        wave.number
    )));
}
