//! Draws the grid and the paths with gizmos.

mod agent_view;
mod canvas;

use bevy::color::palettes::tailwind::{
    AMBER_400, CYAN_300, GREEN_400, RED_500, ROSE_300, VIOLET_400,
};
use bevy::math::DVec2;
use bevy::math::FloatOrd;
use bevy::prelude::*;

use self::agent_view::{draw_agent, draw_causes};
use self::canvas::{Canvas, Canvases};
use crate::grid::Grid;
use crate::grid::agent::body::{Footprint, NavBody};
use crate::grid::agent::profile::NavProfile;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::placement::NavPlane;
use crate::grid::cost::CellCost;
use crate::grid::storage::page::AREA;
use crate::grid::storage::page::SIDE;
use crate::grid::storage::store::Node;
use crate::map::NavGrid;
use crate::map::by_grid::AssignedGrid;
use crate::planning::path::Path;
use crate::planning::path::corridor::Segment;
use crate::search::smoothing::PointKind;

/// The cells drawn, by the pages nearest to the camera's focus. More would be too small to read, and slow.
const MAX_CELLS: usize = 9 * AREA;
/// How far ahead of a camera its focus can be, in multiples of its height above the plane.
const FARTHEST_FOCUS: f32 = 4.0;

/// Draws walls, costs, regions and paths with gizmos. [`NavDebug`] chooses which.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_navgrid::prelude::*;
/// fn plugin(app: &mut App) {
///     app.add_plugins((NavGridPlugin::default(), NavGridDebugPlugin));
/// }
/// ```
#[derive(Debug, Clone, Default)]
pub struct NavGridDebugPlugin;

impl Plugin for NavGridDebugPlugin {
    fn build(&self, app: &mut App) {
        let is_wanted = |debug: Res<NavDebug>| debug.enabled;
        let can_draw = resource_exists::<GizmoConfigStore>.and_then(resource_exists::<NavGrid>);
        app.init_resource::<NavDebug>().register_type::<NavDebug>().add_systems(
            PostUpdate,
            (draw_cells, draw_portals, draw_paths, draw_agent)
                .chain()
                .run_if(can_draw.and_then(is_wanted)),
        );
    }
}

/// What [`NavGridDebugPlugin`] draws. All are on by default.
///
/// On a large map, cells are drawn for about 190 × 190 round where the active camera looks.
// Saved format: the type path and the names of the fields are frozen.
#[derive(Resource, Debug, Clone, PartialEq, Reflect)]
#[reflect(Resource, Default)]
#[type_path = "bevy_navgrid"]
#[non_exhaustive]
pub struct NavDebug {
    /// Whether to draw anything.
    pub enabled: bool,
    /// Outlines blocked cells and fences in red, and joins the ends of portals in violet.
    pub cells: bool,
    /// Marks expensive cells in amber and cheap ones in green: the farther from 1, the larger.
    pub costs: bool,
    /// Marks open cells, in one colour for those that can reach each other.
    pub regions: bool,
    /// Draws what remains of each path, in amber while it is stale.
    pub paths: bool,
    /// The floor to draw. Defaults to 0.
    pub floor: i32,
    /// How far above the grid's plane to draw, which matters in 3D. Defaults to 0.
    pub height: f32,
    /// Draws the map as this agent sees it, with its tags, layers and doors, and the agent's radius, goals and status. Other agents'
    /// paths are left out. Defaults to none, and is not saved.
    #[reflect(ignore)]
    pub agent: Option<Entity>,
}

impl Default for NavDebug {
    fn default() -> Self {
        Self {
            enabled: true,
            cells: true,
            costs: true,
            regions: true,
            paths: true,
            floor: 0,
            height: 0.0,
            agent: None,
        }
    }
}

fn draw_cells(
    canvases: Canvases,
    debug: Res<NavDebug>,
    cameras: Query<(&Camera, &GlobalTransform)>,
    agents: Query<(Option<&NavBody>, Option<&NavProfile>, Option<&AssignedGrid>)>,
    mut gizmos: Gizmos,
) {
    let camera = cameras
        .iter()
        .filter(|(camera, _)| camera.is_active)
        .min_by_key(|(camera, _)| camera.order);
    let chosen = debug.agent.and_then(|agent| agents.get(agent).ok());
    let mut pages = Vec::new();
    for canvas in canvases.all().into_values().flatten() {
        let grid = canvas.grid;
        if chosen.is_some_and(|(.., assigned)| AssignedGrid::owner(assigned) != canvas.owner) {
            continue;
        }
        let focus = camera.map_or(Vec2::ZERO, |(_, eye)| focus_of(eye, grid.plane, debug.height));
        for (number, slot) in
            grid.store.loaded().filter(|(_, slot)| slot.key.0.floor == debug.floor)
        {
            let middle =
                canvas.lift(grid.placement.world(slot.key.0.xy.as_dvec2() + SIDE as f64 / 2.0));
            pages.push((
                FloatOrd(grid.plane.project(middle).distance(focus)),
                canvas,
                number,
                slot,
            ));
        }
    }
    pages.sort_by_key(|page| page.0);
    let mut drawn = 0;
    for (_, canvas, number, slot) in pages {
        if drawn >= MAX_CELLS {
            break;
        }
        let grid = canvas.grid;
        let chosen = chosen.and_then(|(body, profile, _)| {
            StepRule::new(grid, &body.copied().unwrap_or_default(), profile).ok()
        });
        let class_grid = chosen.and_then(|rule| grid.class_grid(rule.class()));
        let rule = chosen
            .map_or(StepRule::point(grid), |rule| rule.with_class_grid(class_grid.as_deref()));
        for local in slot.page.inside.local_indices() {
            let coord = slot.key.coord(local);
            drawn += 1;
            draw_cell(&rule, &canvas, &debug, Node::new(number, local), coord, &mut gizmos);
            if chosen.is_some() {
                draw_causes(&rule, &canvas, coord, &mut gizmos);
            }
        }
    }
}

/// Where a camera's line of sight meets the plane, or else the position beneath the camera.
fn focus_of(eye: &GlobalTransform, plane: NavPlane, height: f32) -> Vec2 {
    let distance = (height - plane.height(eye.translation())) / plane.height(*eye.forward());
    // Towards the horizon, what is near matters more.
    let distance = distance.min(FARTHEST_FOCUS * (plane.height(eye.translation()) - height).abs());
    plane.project(eye.translation() + eye.forward() * distance.max(0.0))
}

fn draw_cell(
    rule: &StepRule,
    canvas: &Canvas,
    debug: &NavDebug,
    node: Node,
    coord: LatticeCoord,
    gizmos: &mut Gizmos,
) {
    let grid = rule.grid;
    let centre = grid.placement.centre(coord.xy);
    let lift = |point: DVec2| canvas.lift(centre + point);
    if debug.cells && rule.is_blocked_by_fences() {
        for face in grid.store.closed(node) {
            let [a, b] = grid.placement.edge(face);
            gizmos.line(lift(a * 0.9), lift(b * 0.9), RED_500);
        }
    }
    let mut outline = |scale: f64, color: Color| {
        let corner = |&corner: &DVec2| lift(corner * scale);
        gizmos.lineloop(grid.placement.corners.iter().map(corner), color);
    };
    if !rule.fits(coord) {
        if debug.cells {
            let is_cramped = StepRule { footprint: Footprint::Cell, ..*rule }.fits(coord);
            outline(
                if is_cramped { 0.6 } else { 0.9 },
                if is_cramped { ROSE_300 } else { RED_500 }.into(),
            );
        }
        return;
    }
    let cost = rule.cost(coord);
    if debug.costs && cost != CellCost::ONE {
        let size = 0.3 + 0.15 * ops::log2(cost.to_f32()).abs().min(3.5);
        outline(size.into(), if cost > CellCost::ONE { AMBER_400 } else { GREEN_400 }.into());
    }
    if debug.regions
        && let Some(region) = rule.tables.and_then(|tables| tables.region(node))
    {
        // The golden angle keeps the hues of successive regions far apart.
        outline(0.08, Color::hsl((210.0 + region.0 as f32 * 137.5) % 360.0, 0.9, 0.65));
    }
}

fn draw_portals(canvases: Canvases, debug: Res<NavDebug>, mut gizmos: Gizmos) {
    for canvas in canvases.all().into_values().flatten().filter(|_| debug.cells) {
        let Grid { portals, placement, .. } = canvas.grid;
        for link in portals.links().filter(|link| link.from.floor == debug.floor) {
            let [from, to] = [link.from, link.to].map(|coord| placement.centre(coord.xy));
            gizmos.lineloop(
                placement.corners.iter().map(|corner| canvas.lift(from + corner * 0.6)),
                VIOLET_400,
            );
            gizmos.line(canvas.lift(from), canvas.lift(to), VIOLET_400);
        }
    }
}

fn draw_paths(
    canvases: Canvases,
    debug: Res<NavDebug>,
    paths: Query<(Entity, &Path, Option<&AssignedGrid>)>,
    mut gizmos: Gizmos,
) {
    if !debug.paths {
        return;
    }
    let canvases = canvases.all();
    for (_, path, assigned) in
        paths.iter().filter(|&(entity, ..)| debug.agent.is_none_or(|agent| agent == entity))
    {
        let Some(Some(canvas)) = canvases.get(assigned) else { continue };
        let color = if path.is_stale() { AMBER_400 } else { CYAN_300 };
        let is_walked =
            |next| path.kind(next) != PointKind::PortalExit && path.leg_floor(next) == debug.floor;
        for Segment { start, end, .. } in
            path.legs_from(path.cursor()).filter(|leg| is_walked(leg.index))
        {
            gizmos.line(canvas.lift(start), canvas.lift(end), color);
        }
    }
}
