//! What an edit means for a path that was planned before it.

use bevy::math::{DMat2, DVec2};

use super::active_request::Repath;
use super::inputs::PlanInputs;
use crate::grid::Grid;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::changes::{Changes, DirtyRect, SeenChanges, overlap};
use crate::planning::path::Path;
use crate::planning::path::bounds::PathBounds;
use crate::request::path_request::Goal;
use crate::request::place::Location;
use crate::route::{Corner, step_cost, stride};
use crate::search::goal_set::GoalSet;
use crate::search::smoothing::PointKind;

/// Brings a path up to date with `changes`, which led to `grid`. Returns what it needs, or may return
/// less if that is no more than it `awaits` already.
pub(crate) fn review(
    path: &mut Path,
    terms: &PlanInputs,
    grid: &Grid,
    changes: &Changes,
    awaits: Repath,
) -> Repath {
    let Ok(rule) = terms.rule(grid) else { return Repath::Path };
    let blocked = path.blocked.clone();
    let (rule, seen) = (&rule.blocking(blocked.as_deref()), &changes.seen_by(&rule));
    let has_left_goal = changes.moved.is_some() && !carry_along(path, changes);
    if is_worse(path, rule, seen) {
        path.is_stale = true;
        Repath::Path
    } else if has_left_goal {
        Repath::Path
    } else if seen.opens() && awaits == Repath::Nothing {
        need_after_opening(path, terms, rule, seen)
    } else {
        Repath::Nothing
    }
}

/// Moves a path with its map. Returns whether it still serves.
fn carry_along(path: &mut Path, changes: &Changes) -> bool {
    let moved = changes.moved.unwrap_or_default();
    path.carry(moved);
    let is_rigid = (moved.matrix2.transpose() * moved.matrix2).abs_diff_eq(DMat2::IDENTITY, 1e-4);
    is_rigid && path.goals.iter().all(|goal| matches!(goal, Location::Cell(_)))
}

/// How far from its cell a body can feel an edit: its own cells, and those beside a diagonal.
fn margin(rule: &StepRule) -> i32 {
    rule.footprint.span().1 + 1
}

/// Whether any of the path has become illegal or more expensive. It is cut short of whatever is in the way.
fn is_worse(path: &mut Path, rule: &StepRule, changes: &SeenChanges) -> bool {
    let is_hidden = |(goal_set, end): &(GoalSet, _)| goal_set.reached(rule, *end).is_none();
    let has_lost_sight = !changes.worse.is_empty() && path.sight_lines.iter().any(is_hidden);
    // A shove can take the first leg outside the route's bounds.
    let (bounds, margin) = (
        path.outline.bounds.union_point(rule.lattice_point(path.position).as_ivec2()),
        margin(rule),
    );

    let nearby =
        || changes.worse.iter().filter(|dirty| overlap(bounds, dirty.area.inflate(margin + 1)));
    let may_concern = |dirty: &DirtyRect| {
        let [here, next] = [path.position, path.point(path.next)].map(|at| rule.lattice_point(at));
        passes(dirty, margin, here, next) || path.outline.may_cross(dirty.area.inflate(margin + 1))
    };
    if !changes.all.portal_removed && !nearby().any(may_concern) {
        return has_lost_sight;
    }
    let passes_edit =
        |floor, a, b| nearby().any(|dirty| dirty.floor == floor && passes(dirty, margin, a, b));
    let route_is_worse = route_is_worse(path, rule, passes_edit);
    cut_at_new_wall(path, rule, changes, passes_edit) || route_is_worse || has_lost_sight
}

/// Whether the line between two lattice points comes within `margin` cells of a patch.
#[inline]
fn passes(dirty: &DirtyRect, margin: i32, a: DVec2, b: DVec2) -> bool {
    let (low, high) = (dirty.area.min.as_dvec2(), dirty.area.max.as_dvec2());
    let half_size = (high - low) / 2.0 + f64::from(margin) + 0.7;
    let (offset, half_line) = ((a + b - low - high) / 2.0, (b - a) / 2.0);
    offset.abs().cmple(half_size + half_line.abs()).all()
        && offset.perp_dot(half_line).abs() <= half_size.dot(half_line.perp().abs())
}

/// Whether a step that is still to take has become illegal or more expensive.
fn route_is_worse(
    path: &Path,
    rule: &StepRule,
    passes_edit: impl Fn(i32, DVec2, DVec2) -> bool,
) -> bool {
    let reached = path.step();
    let is_worse = |from: Corner, to: Corner| {
        let (stride, cost) = (stride(from, to), step_cost(from, to));
        (reached.saturating_sub(from.step)..to.step - from.step).any(|taken| {
            let coord = from.coord.offset(stride * taken as i32);
            let next = if to.is_portal { to.coord } else { coord.offset(stride) };
            rule.cost_between(coord, next, to.is_portal).is_none_or(|now| now > cost)
        })
    };
    path.route.corners_from(reached).windows(2).any(|run| {
        let (from, to) = (run[0], run[1]);
        (to.is_portal
            || passes_edit(to.coord.floor, from.coord.xy.as_dvec2(), to.coord.xy.as_dvec2()))
            && is_worse(from, to)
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
    let here = rule.coord_at(path.position, path.floor());
    if passes_edit(here.floor, here.xy.as_dvec2(), here.xy.as_dvec2())
        && changes.all.touches(here)
        && !rule.fits(here)
    {
        path.halt();
        return true;
    }
    let mut is_worse = false;
    let wall = path.remaining_legs().find_map(|(start, end, next)| {
        if path.kind(next) == PointKind::PortalExit {
            let [entrance, exit] = path.portal_to(next);
            let cost = rule.cost_between(entrance, exit, true);
            return cost.is_none().then_some((next, start));
        }
        let floor = path.floor_before(next);
        if !passes_edit(floor, rule.lattice_point(start), rule.lattice_point(end)) {
            return None;
        }
        let sweep = rule.sweep(floor);
        is_worse |= sweep.first_contact(start, end, |key, y| changes.worse_row(key, y)).is_some();
        let wall = sweep
            .first_contact(start, end, |key, y| changes.worse_row(key, y) & rule.solid_row(key, y));
        let contacts = wall.into_iter().chain(rule.fence_contact(&sweep, start, end));
        let share = contacts.map(|contact| contact.share).min_by(f64::total_cmp)?;
        Some((next, start.lerp(end, share)))
    });
    if let Some((next, position)) = wall {
        path.cut(next, position);
    }
    is_worse || wall.is_some()
}

/// What a sound path needs when some way has opened or become cheaper.
fn need_after_opening(
    path: &Path,
    terms: &PlanInputs,
    rule: &StepRule,
    changes: &SeenChanges,
) -> Repath {
    if path.is_partial() {
        return Repath::Path;
    }
    // Without portals, a cheaper path would have to walk by way of a cell that got better.
    let (&PathBounds { start, end, cost, goal_count, .. }, lattice) =
        (&path.outline, rule.grid.lattice());
    let could_help = |dirty: &DirtyRect| {
        let area = dirty.area.inflate(margin(rule));
        let onward = if goal_count == 1 && !terms.has_reach {
            lattice.walk_length_to_box(end.xy, area.inflate(margin(rule) - 1))
        } else {
            0
        };
        let by_way_of_it = |from| {
            rule.cost_range().cheapest.times(lattice.walk_length_to_box(from, area) + onward)
        };
        dirty.floor == end.floor && by_way_of_it(start) < cost && {
            let here = path.route.at(path.step());
            by_way_of_it(here.coord.xy) < cost - here.cost
        }
    };
    let is_unbounded = !rule.grid.portals.is_empty() || !path.sight_lines.is_empty();
    if !is_unbounded && !changes.better.iter().any(could_help) {
        return Repath::Nothing;
    }
    match terms.resolved.goal {
        Goal::Route(_) => Repath::Nothing,
        Goal::Through(_) | Goal::Patrol(_) => Repath::Path,
        _ => Repath::Shortcut,
    }
}
