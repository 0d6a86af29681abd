//! What an edit means for a path that was planned before it.

use bevy::math::{DMat2, DVec2};

use super::order::Need;
use super::outline::Outline;
use super::path::Path;
use super::terms::Terms;
use crate::grid::Grid;
use crate::grid::changes::{Changes, Patch, SeenChanges, overlap};
use crate::grid::rule::StepRule;
use crate::search::aim::Aim;
use crate::search::place::Location;
use crate::search::request::Goal;
use crate::search::route::{Corner, step_price, stride};
use crate::search::smooth::PointKind;

/// Brings a path up to date with `changes`, which led to `grid`. Returns what it needs, or may return
/// less if that is no more than it `awaits` already.
pub(super) fn review(
    path: &mut Path,
    terms: &Terms,
    grid: &Grid,
    changes: &Changes,
    awaits: Need,
) -> Need {
    let Ok(rule) = terms.rule(grid) else { return Need::Path };
    let blocked = path.blocked.clone();
    let (rule, seen) = (&rule.blocking(blocked.as_deref()), &changes.seen_by(&rule));
    let has_left_goal = changes.moved.is_some() && !carry_along(path, changes);
    if is_worse(path, rule, seen) {
        path.is_stale = true;
        Need::Path
    } else if has_left_goal {
        Need::Path
    } else if seen.opens() && awaits == Need::Nothing {
        need_after_opening(path, terms, rule, seen)
    } else {
        Need::Nothing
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

/// Whether any of the path has become illegal or dearer. It is cut short of whatever is in the way.
fn is_worse(path: &mut Path, rule: &StepRule, changes: &SeenChanges) -> bool {
    let is_hidden = |(aim, end): &(Aim, _)| aim.reached(rule, *end).is_none();
    let has_lost_sight = !changes.worse.is_empty() && path.sightings.iter().any(is_hidden);
    // A shove can take the first leg outside the route's bounds.
    let (bounds, margin) =
        (path.outline.bounds.union_point(rule.standpoint(path.position).as_ivec2()), margin(rule));

    let nearby =
        || changes.worse.iter().filter(|patch| overlap(bounds, patch.area.inflate(margin + 1)));
    let may_concern = |patch: &Patch| {
        let [here, next] = [path.position, path.point(path.next)].map(|at| rule.standpoint(at));
        passes(patch, margin, here, next) || path.outline.may_cross(patch.area.inflate(margin + 1))
    };
    if !changes.all.portal_removed && !nearby().any(may_concern) {
        return has_lost_sight;
    }
    let passes_edit =
        |floor, a, b| nearby().any(|patch| patch.floor == floor && passes(patch, margin, a, b));
    let route_is_worse = route_is_worse(path, rule, passes_edit);
    cut_at_new_wall(path, rule, changes, passes_edit) || route_is_worse || has_lost_sight
}

/// Whether the line between two lattice points comes within `margin` cells of a patch.
#[inline]
fn passes(patch: &Patch, margin: i32, a: DVec2, b: DVec2) -> bool {
    let (low, high) = (patch.area.min.as_dvec2(), patch.area.max.as_dvec2());
    let half_size = (high - low) / 2.0 + f64::from(margin) + 0.7;
    let (offset, half_line) = ((a + b - low - high) / 2.0, (b - a) / 2.0);
    offset.abs().cmple(half_size + half_line.abs()).all()
        && offset.perp_dot(half_line).abs() <= half_size.dot(half_line.perp().abs())
}

/// Whether a step that is still to take has become illegal or dearer.
fn route_is_worse(
    path: &Path,
    rule: &StepRule,
    passes_edit: impl Fn(i32, DVec2, DVec2) -> bool,
) -> bool {
    let reached = path.step();
    let is_worse = |from: Corner, to: Corner| {
        let (stride, price) = (stride(from, to), step_price(from, to));
        (reached.saturating_sub(from.step)..to.step - from.step).any(|taken| {
            let site = from.site.offset(stride * taken as i32);
            let next = if to.is_portal { to.site } else { site.offset(stride) };
            rule.price_between(site, next, to.is_portal).is_none_or(|now| now > price)
        })
    };
    path.route.corners_from(reached).windows(2).any(|run| {
        let (from, to) = (run[0], run[1]);
        (to.is_portal || passes_edit(to.site.floor, from.site.xy.as_dvec2(), to.site.xy.as_dvec2()))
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
    let here = rule.site_at(path.position, path.floor());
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
            let price = rule.price_between(entrance, exit, true);
            return price.is_none().then_some((next, start));
        }
        let floor = path.floor_before(next);
        if !passes_edit(floor, rule.standpoint(start), rule.standpoint(end)) {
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
fn need_after_opening(path: &Path, terms: &Terms, rule: &StepRule, changes: &SeenChanges) -> Need {
    if path.is_partial() {
        return Need::Path;
    }
    // Without portals, a cheaper path would have to walk by way of a cell that got better.
    let (&Outline { start, end, price, goal_count, .. }, lattice) =
        (&path.outline, rule.grid.lattice());
    let could_help = |patch: &Patch| {
        let area = patch.area.inflate(margin(rule));
        let onward = if goal_count == 1 && !terms.has_reach {
            lattice.walk_length_to_box(end.xy, area.inflate(margin(rule) - 1))
        } else {
            0
        };
        let by_way_of_it = |from| {
            rule.cost_range().cheapest.times(lattice.walk_length_to_box(from, area) + onward)
        };
        patch.floor == end.floor && by_way_of_it(start) < price && {
            let here = path.route.at(path.step());
            by_way_of_it(here.site.xy) < price - here.price
        }
    };
    let is_unbounded = !rule.grid.portals.is_empty() || !path.sightings.is_empty();
    if !is_unbounded && !changes.better.iter().any(could_help) {
        return Need::Nothing;
    }
    match terms.resolved.goal {
        Goal::Route(_) => Need::Nothing,
        Goal::Through(_) | Goal::Patrol(_) => Need::Path,
        _ => Need::Shortcut,
    }
}
