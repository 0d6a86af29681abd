//! What the overlay adds for one chosen agent.

use bevy::color::palettes::tailwind::{FUCHSIA_400, LIME_400, SKY_400};
use bevy::math::DVec2;
use bevy::prelude::*;

use super::NavDebug;
use super::canvas::{Canvas, Canvases};
use crate::grid::agent::body::NavBody;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::storage::page::{LocalIndex, PageKey, ones};
use crate::map::by_grid::AssignedGrid;
use crate::planning::positions::Positions;
use crate::planning::status::NavStatus;
use crate::request::path_request::PathRequest;
use crate::request::place::Location;

/// The most goals that are marked.
const MAX_GOALS: usize = 256;
/// The height of the status's letters, in cells.
const TEXT_CELLS: f32 = 0.7;

/// Marks why a cell differs for the agent: a stroke for each tag, a slash for a layer's cost, a cross for its ban, and a frame for
/// a door.
pub(super) fn draw_causes(
    rule: &StepRule,
    canvas: &Canvas,
    coord: LatticeCoord,
    gizmos: &mut Gizmos,
) {
    let grid = rule.grid;
    let lift =
        |x: f64, y: f64| canvas.lift(grid.placement.world(coord.xy.as_dvec2() + DVec2::new(x, y)));
    for (place, tag) in ones(grid.terrain(grid.layout.cell(coord)).bits().into()).enumerate() {
        let x = -0.3 + 0.04 * (3 * place).min(15) as f64;
        // The golden angle keeps the hues of successive tags far apart.
        gizmos.line(lift(x, 0.1), lift(x, 0.35), Color::hsl(tag as f32 * 137.5 % 360.0, 0.9, 0.7));
    }
    let local = LocalIndex::of(coord.xy);
    for layer in
        rule.profile.iter().flat_map(|profile| profile.layer_pages(grid, PageKey::of(coord)))
    {
        if layer.extra[local.index()] > 0 {
            gizmos.line(lift(-0.3, -0.3), lift(0.3, 0.3), FUCHSIA_400);
        }
        if layer.banned.get(local) {
            gizmos.line(lift(-0.3, 0.3), lift(0.3, -0.3), FUCHSIA_400);
        }
    }
    if rule.is_door(coord) {
        let centre = grid.placement.centre(coord.xy);
        gizmos.lineloop(
            grid.placement.corners.iter().map(|&corner| canvas.lift(centre + corner)),
            SKY_400,
        );
    }
}

type Chosen<'a> = (
    Entity,
    Option<&'a NavBody>,
    Option<&'a PathRequest>,
    Option<&'a NavStatus>,
    Option<&'a AssignedGrid>,
);

/// Draws the chosen agent's body, goals and status.
pub(super) fn draw_agent(
    canvases: Canvases,
    debug: Res<NavDebug>,
    agents: Query<Chosen>,
    positions: Positions,
    mut gizmos: Gizmos,
) {
    let Some(Ok((agent, body, request, status, assigned))) =
        debug.agent.map(|agent| agents.get(agent))
    else {
        return;
    };
    let Some(&Some(canvas)) = canvases.all().get(assigned) else { return };
    let grid = canvas.snapshot;
    let Some((feet, floor)) = positions.feet(grid, agent) else { return };
    let normal =
        canvas.to_world.transform_vector3(grid.plane.lift(Vec2::ZERO, 1.0)).normalize_or(Vec3::Z);
    let scale = canvas.to_world.x_axis.length();
    let width = grid.cell_width();
    let place = |position: Vec2| {
        Isometry3d::new(canvas.lift(position.as_dvec2()), Quat::from_rotation_arc(Vec3::Z, normal))
    };
    if let Some(radius) = body.copied().unwrap_or_default().radius_on(width.into()) {
        gizmos.circle(place(feet), radius as f32 * scale, Color::WHITE);
    }
    for goal in
        request.iter().flat_map(|request| positions.goals(grid, request, floor)).take(MAX_GOALS)
    {
        let position = match goal {
            Location::Cell(cell) if cell.floor == debug.floor => grid.position_of(cell),
            Location::Position(position, floor) if floor == debug.floor => position,
            _ => continue,
        };
        gizmos.circle(place(position), 0.45 * width * scale, LIME_400);
    }
    if let Some(status) = status {
        let text = status.activity().to_string();
        gizmos.text(
            place(feet),
            &text,
            TEXT_CELLS * width * scale,
            Vec2::new(0.0, 1.5),
            Color::WHITE,
        );
    }
}
