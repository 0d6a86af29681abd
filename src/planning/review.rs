//! What an edit means for a path that was planned before it.

use bevy::math::{DMat2, DVec2, IRect};

use super::order::{Need, Terms};
use super::path::Path;
use super::request::NavPlace;
use crate::grid::changes::{Changes, Patch};
use crate::grid::cost::STRAIGHT;
use crate::grid::direction::Direction;
use crate::grid::lattice::Lattice;
use crate::grid::rule::StepRule;
use crate::search::route::stride;

/// Brings a path up to date with `changes`, which led to the grid of `rule`. Returns what it needs.
pub(super) fn review(path: &mut Path, terms: &Terms, rule: &StepRule, changes: &Changes) -> Need {
    let mut need = Need::Nothing;
    if let Some(moved) = changes.moved {
        for point in &mut path.legs.points {
            *point = moved.transform_point2(point.as_dvec2()).as_vec2();
        }
        path.position = moved.transform_point2(path.position);
        let is_rigid =
            (moved.matrix2.transpose() * moved.matrix2).abs_diff_eq(DMat2::IDENTITY, 1e-4);
        if !is_rigid || !matches!(terms.request.goal(), NavPlace::Cell(_)) {
            need = Need::Path;
        }
    }
    // How far from its cell a body can feel an edit: its own cells, and those beside a diagonal.
    let margin = rule.footprint.span().1 + 1;
    let floor = path.route.last().site.floor;
    let nearby = |bounds: IRect| {
        let overlaps =
            move |area: IRect| area.min.cmple(bounds.max).all() && area.max.cmpge(bounds.min).all();
        changes
            .worse
            .iter()
            .filter(move |patch| patch.floor == floor && overlaps(patch.area.inflate(margin + 1)))
    };
    // A shove can take the first leg outside the route's bounds.
    let bounds = path.bounds.union_point(rule.standpoint(path.position).as_ivec2());
    if nearby(bounds).next().is_some() {
        let passes_edit =
            |a: DVec2, b: DVec2| nearby(bounds).any(|patch| passes(patch, margin, a, b));
        let route_is_worse = route_is_worse(path, rule, passes_edit);
        if cut_at_new_wall(path, rule, changes, passes_edit) || route_is_worse {
            path.is_stale = true;
            return Need::Path;
        }
    }
    if need == Need::Nothing && may_have_shortcut(path, rule, &changes.better, margin) {
        need = Need::Shortcut;
    }
    need
}

/// Whether the line between two lattice points comes within `margin` cells of a patch.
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
    passes_edit: impl Fn(DVec2, DVec2) -> bool,
) -> bool {
    let reached = path.step();
    let runs = path.route.corners_from(reached).windows(2);
    runs.filter(|run| passes_edit(run[0].site.xy.as_dvec2(), run[1].site.xy.as_dvec2())).any(
        |run| {
            let (from, steps) = (run[0], run[1].step - run[0].step);
            let (stride, price) =
                (stride(from, run[1]), (run[1].price - from.price) / u64::from(steps));
            Direction::of(stride).is_some_and(|direction| {
                (reached.saturating_sub(from.step)..steps).any(|taken| {
                    let site = from.site.offset(stride * taken as i32);
                    !rule.moves(site).has(direction) || rule.step_price(site, direction) > price
                })
            })
        },
    )
}

/// Ends the legs before the first new wall in their way. Returns whether they touch any cell that
/// got worse.
fn cut_at_new_wall(
    path: &mut Path,
    rule: &StepRule,
    changes: &Changes,
    passes_edit: impl Fn(DVec2, DVec2) -> bool,
) -> bool {
    let floor = path.route.last().site.floor;
    let here = rule.site_at(path.position, floor);
    if changes.touches(here) && !rule.fits(here) {
        path.halt();
        return true;
    }
    let (sweep, mut is_worse) = (rule.sweep(floor), false);
    let wall = path.remaining_legs().find_map(|(start, end, next)| {
        if !passes_edit(rule.standpoint(start), rule.standpoint(end)) {
            return None;
        }
        sweep.first_contact(start, end, |key, y| changes.worse_row(key, y))?;
        is_worse = true;
        let contact = sweep.first_contact(start, end, |key, y| {
            changes.worse_row(key, y) & rule.solid_row(key, y)
        })?;
        Some((next, start.lerp(end, contact.share)))
    });
    if let Some((next, position)) = wall {
        path.cut(next, position);
    }
    is_worse
}

/// Whether a walk by way of some cell that got better could beat the rest of the route.
fn may_have_shortcut(path: &Path, rule: &StepRule, better: &[Patch], margin: i32) -> bool {
    if better.is_empty() {
        return false;
    }
    let (here, end, lattice) = (path.route.at(path.step()), path.route.last(), rule.grid.lattice());
    better.iter().filter(|patch| patch.floor == end.site.floor).any(|patch| {
        let area = patch.area.inflate(margin);
        let length = [here.site.xy, end.site.xy].map(|xy| {
            let gap = xy - xy.clamp(area.min, area.max);
            match lattice {
                Lattice::Square(_) => lattice.walk_length(gap),
                // The nearest hex of a box is not the clamped one.
                Lattice::Hex => u64::from(gap.abs().max_element().unsigned_abs()) * STRAIGHT,
            }
        });
        rule.grid.cost_range.cheapest.times(length[0] + length[1]) < end.price - here.price
    })
}
