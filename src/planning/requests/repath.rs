//! Decides whether a path must be planned again, after the map is edited or its inputs change.

use bevy::math::{DAffine2, DMat2, DVec2};

use super::state::Repath;
use crate::grid::Grid;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::changes::{Changes, SeenChanges};
use crate::grid::storage::dirty_rect::{DirtyRect, overlap};
use crate::grid::storage::page::PageKey;
use crate::planning::inputs::PlanInputs;
use crate::planning::path::Path;
use crate::planning::path::bounds::PathBounds;
use crate::planning::path::corridor::Segment;
use crate::planning::path::cursor::Cursor;
use crate::request::path_request::Goal;
use crate::request::place::Location;
use crate::route::{Corner, step_cost, stride};
use crate::search::multi_stage::CellMasks;
use crate::search::smoothing::PointKind;

/// Checks a path against `changes`, which led to `grid`. It is moved with the map, and cut short of any
/// new wall.
///
/// Looking for shortcuts is skipped if a search is `already_needed`, since that will find them.
#[inline(always)]
pub(super) fn check_after_edits(
    path: &mut Path,
    inputs: &PlanInputs,
    grid: &Grid,
    changes: &Changes,
    already_needed: Repath,
) -> Repath {
    let Ok(rule) = inputs.rule(grid) else { return Repath::Required };
    let seen = inputs.relevant(changes, &rule);
    if let Some(moved) = changes.moved {
        path.transform(moved);
    }
    // Every path comes here after every edit, so most are dealt with by the first two of its cache lines.
    let may_need_sight = !inputs.ends_on_goal && !seen.worse.is_empty();
    if (is_near_edit(path, &rule, &seen) && has_got_worse(path, &rule, &seen))
        || (may_need_sight && has_lost_sight(path, &rule))
    {
        path.mark_stale();
        Repath::Required
    } else if changes.moved.is_some_and(|moved| !survives_map_move(path, moved)) {
        Repath::Required
    } else if seen.opens() && already_needed == Repath::NotNeeded {
        check_after_opening(path, inputs, &rule, &seen)
    } else {
        Repath::NotNeeded
    }
}

/// Makes a path that was planned on `old` inputs safe to walk until one comes for the `new`.
pub(super) fn adapt_to_inputs(path: &mut Path, old: &PlanInputs, new: &PlanInputs, grid: &Grid) {
    path.is_for_current_request &= old.request.has_same_goals(&new.request);
    path.shared_checkpoints =
        path.shared_checkpoints.min(old.request.shared_checkpoints(&new.request));
    let (Ok(before), Ok(rule)) = (old.rule(grid), new.rule(grid)) else { return path.halt() };
    let cursor = path.cursor();
    let here = rule.coord_at(cursor.position, path.leg_floor(cursor.next));
    let masks = CellMasks::new(&rule, &new.resolved, Some(here));
    let end = path.route.last().coord;
    let is_end_occupied = masks
        .occupied
        .is_some_and(|cells| rule.footprint.offsets().any(|by| cells.contains(end.offset(by))));
    let is_same_size = rule.footprint == before.footprint;
    if is_same_size
        && !is_end_occupied
        && !path.is_partial()
        && old.resolved.has_same_goals(&new.resolved)
    {
        path.mark_stale_with_same_end();
    } else {
        path.mark_stale();
    }
    if old.has_same_walls(new) {
        return;
    }
    let blocked_before = std::mem::replace(&mut path.blocked, masks.blocked.clone());
    let before = before.blocking(blocked_before.as_deref());
    let radius =
        if new.has_outgrown(old, grid) { rule.radius } else { rule.radius.min(before.radius) };
    let rule = StepRule { radius, ..rule.blocking(masks.blocked.as_deref()) };
    let passed_before = |key, y| if radius > before.radius { 0 } else { before.solid_row(key, y) };
    let new_doors = |key, y| rule.door_row(key, y) & !before.door_row(key, y);
    let new_walls = |key, y| (rule.solid_row(key, y) & !passed_before(key, y)) | new_doors(key, y);
    let wall =
        path.legs_from(cursor).find_map(|leg| first_obstruction(path, &rule, leg, new_walls));
    if let Some(wall) = wall {
        path.cut(wall);
    }
}

/// Where a leg first meets one of `walls`, a fence or a lost portal.
fn first_obstruction(
    path: &Path,
    rule: &StepRule,
    leg: Segment,
    walls: impl Fn(PageKey, usize) -> u64,
) -> Option<Cursor> {
    if let Some([entrance, exit]) = path.portal_to(leg.index) {
        let is_gone = rule.cost_between(entrance, exit, true).is_none();
        return is_gone.then_some(Cursor { next: leg.index, position: leg.start });
    }
    let sweep = rule.sweep(path.leg_floor(leg.index));
    let wall = sweep.first_contact(leg.start, leg.end, walls);
    let contacts = wall.into_iter().chain(rule.fence_contact(&sweep, leg.start, leg.end));
    let share = contacts.map(|contact| contact.share).min_by(f64::total_cmp)?;
    // What is left of a cut leg is walked without a stop.
    let share = if path.kind(leg.index) == PointKind::Door { 0.0 } else { share };
    Some(Cursor { next: leg.index, position: leg.start.lerp(leg.end, share) })
}

/// Whether a path that has moved with its map still fits the body and ends on its goal. A goal that is
/// a world position stays behind.
fn survives_map_move(path: &Path, moved: DAffine2) -> bool {
    let is_rigid = (moved.matrix2.transpose() * moved.matrix2).abs_diff_eq(DMat2::IDENTITY, 1e-4);
    is_rigid && path.goals.iter().all(|goal| matches!(goal, Location::Cell(_)))
}

fn has_lost_sight(path: &Path, rule: &StepRule) -> bool {
    let rule = rule.blocking(path.blocked.as_deref());
    path.sight_lines.iter().any(|(goals, end)| goals.reached(&rule, *end).is_none())
}

/// The edits for the worse that lie within the path's bounds.
#[inline(always)]
fn nearby_edits<'a>(
    path: &Path,
    rule: &StepRule,
    changes: &'a SeenChanges,
) -> impl Iterator<Item = &'a DirtyRect> + Clone + use<'a> {
    // A shove can take the present leg outside the route's bounds.
    let here = rule.lattice_point(path.cursor().position).as_ivec2();
    let bounds = path.bounds.rect.union_point(here);
    let margin = rule.footprint.reach() + 1;
    changes.worse.iter().filter(move |dirty| overlap(bounds, dirty.area.inflate(margin)))
}

/// False only if nothing has got worse on the path.
#[inline(always)]
fn is_near_edit(path: &Path, rule: &StepRule, changes: &SeenChanges) -> bool {
    let margin = rule.footprint.reach();
    let may_concern = |dirty: &DirtyRect| {
        let cursor = path.cursor();
        let [here, next] =
            [cursor.position, path.point(cursor.next)].map(|point| rule.lattice_point(point));
        passes(dirty, margin, here, next) || path.bounds.may_cross(dirty.area.inflate(margin + 1))
    };
    changes.all.portal_removed
        || (!changes.worse.is_empty() && nearby_edits(path, rule, changes).any(may_concern))
}

/// Whether any of the path has become illegal or more expensive. It is cut short of whatever is in the way.
#[inline(never)]
fn has_got_worse(path: &mut Path, rule: &StepRule, changes: &SeenChanges) -> bool {
    let blocked = path.blocked.clone();
    let rule = &rule.blocking(blocked.as_deref());
    let margin = rule.footprint.reach();
    let nearby = nearby_edits(path, rule, changes);
    let passes_edit = |floor, a, b| {
        nearby.clone().any(|dirty| dirty.floor == floor && passes(dirty, margin, a, b))
    };
    let is_route_worse = is_route_worse(path, rule, passes_edit);
    cut_at_new_wall(path, rule, changes, passes_edit) || is_route_worse
}

/// Whether the line between two lattice points comes within `margin` cells of a dirty rectangle, by the
/// separating axis test.
#[inline]
fn passes(dirty: &DirtyRect, margin: i32, a: DVec2, b: DVec2) -> bool {
    let low = dirty.area.min.as_dvec2();
    let high = dirty.area.max.as_dvec2();
    // The corners are cell centres, and a hex reaches two thirds of a cell beyond its own.
    let half_size = (high - low) / 2.0 + f64::from(margin) + 0.7;
    let offset = (a + b - low - high) / 2.0;
    let half_line = (b - a) / 2.0;
    offset.abs().cmple(half_size + half_line.abs()).all()
        && offset.perp_dot(half_line).abs() <= half_size.dot(half_line.perp().abs())
}

/// Whether a step of the route that is still to take has become illegal or more expensive.
fn is_route_worse(
    path: &Path,
    rule: &StepRule,
    passes_edit: impl Fn(i32, DVec2, DVec2) -> bool,
) -> bool {
    let reached = path.step();
    let is_run_worse = |from: Corner, to: Corner| {
        let stride = stride(from, to);
        let planned = step_cost(from, to);
        (reached.saturating_sub(from.step)..to.step - from.step).any(|taken| {
            let coord = from.coord.offset(stride * taken as i32);
            let next = if to.is_portal { to.coord } else { coord.offset(stride) };
            rule.cost_between(coord, next, to.is_portal).is_none_or(|now| now > planned)
        })
    };
    path.route.corners_from(reached).array_windows().any(|&[from, to]| {
        let is_near_edit =
            || passes_edit(to.coord.floor, from.coord.xy.as_dvec2(), to.coord.xy.as_dvec2());
        (to.is_portal || is_near_edit()) && is_run_worse(from, to)
    })
}

/// Ends the legs before the first new wall, fence or lost portal in their way. Returns whether they
/// touch any cell that got worse.
fn cut_at_new_wall(
    path: &mut Path,
    rule: &StepRule,
    changes: &SeenChanges,
    passes_edit: impl Fn(i32, DVec2, DVec2) -> bool,
) -> bool {
    let cursor = path.cursor();
    let here = rule.coord_at(cursor.position, path.leg_floor(cursor.next));
    if passes_edit(here.floor, here.xy.as_dvec2(), here.xy.as_dvec2())
        && (changes.all.touches(here) || changes.all.has_layer_of(rule.class()))
        && !rule.fits(here)
    {
        path.halt();
        return true;
    }
    let mut is_worse = false;
    let worse = |key, y| changes.worse_row(key, y);
    let wall = path.legs_from(cursor).find_map(|leg| {
        if path.portal_to(leg.index).is_none() {
            let floor = path.leg_floor(leg.index);
            if !passes_edit(floor, rule.lattice_point(leg.start), rule.lattice_point(leg.end)) {
                return None;
            }
            is_worse |= rule.sweep(floor).first_contact(leg.start, leg.end, worse).is_some();
        }
        let new_walls = |key, y| worse(key, y) & (rule.solid_row(key, y) | rule.door_row(key, y));
        first_obstruction(path, rule, leg, new_walls)
    });
    if let Some(wall) = wall {
        path.cut(wall);
    }
    is_worse || wall.is_some()
}

/// What a path that can still be walked needs, when some way has opened or become cheaper.
#[inline(always)]
pub(super) fn check_after_opening(
    path: &Path,
    inputs: &PlanInputs,
    rule: &StepRule,
    changes: &SeenChanges,
) -> Repath {
    // An opening may let an escape give its threats a wider margin, at any cost.
    if path.is_partial() || inputs.request.flees() {
        return Repath::Required;
    }
    // Such legs no longer lie over the route, and are short.
    if path.is_aimed() {
        return Repath::NotNeeded;
    }
    // Without portals, a cheaper path has to walk by way of a cell that got better. The cost of that on
    // open ground is a lower bound, which rules most openings out.
    let PathBounds { start, end, cost, goal_count, .. } = path.bounds;
    let lattice = rule.grid.lattice();
    let could_help = |dirty: &DirtyRect| {
        let area = dirty.area.inflate(rule.footprint.reach());
        let onward = if goal_count == 1 && inputs.ends_on_goal {
            lattice.walk_length_to_box(end.xy, area.inflate(rule.footprint.reach() - 1))
        } else {
            0
        };
        let least_cost_from = |from| {
            rule.cost_range().cheapest.times(lattice.walk_length_to_box(from, area) + onward)
        };
        // The test from the start comes first because it does not read the route.
        if dirty.floor != end.floor || least_cost_from(start) >= cost {
            return false;
        }
        let here = path.route.at(path.step());
        least_cost_from(here.coord.xy) < cost - here.cost
    };
    let has_lower_bound =
        rule.grid.portals.is_empty() && (inputs.ends_on_goal || path.sight_lines.is_empty());
    if has_lower_bound && !changes.better.iter().any(could_help) {
        return Repath::NotNeeded;
    }
    match inputs.resolved.goal {
        Goal::Route(_) => Repath::NotNeeded,
        Goal::Through(_) | Goal::Patrol(_) => Repath::Required,
        _ => Repath::IfCheaper,
    }
}
