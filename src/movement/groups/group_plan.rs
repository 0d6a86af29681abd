//! Turns an order into a group: one route for all, and a place for each member.

use std::f64::consts::SQRT_2;

use bevy::math::{DVec2, FloatOrd};
use bevy::prelude::*;

use super::formation::{Formation, assign, fit_to_ground, ranks};
use super::lanes::Lanes;
use crate::grid::Grid;
use crate::grid::agent::body::NavBody;
use crate::grid::agent::step_rule::StepRule;
use crate::request::path_request::PathRequest;
use crate::search::smoothing::Legs;
use crate::transforms::Frame;

/// Places are this many of the widest member's radii apart, which lets a latecomer through to its own.
const SPACING_RADII: f64 = 3.0;
/// The route is tried for this many kinds of body, until one can get to the goal.
const MAX_GUIDES: usize = 3;

/// A member, as the order finds it.
pub(super) struct MemberBody<'a> {
    pub(super) rule: StepRule<'a>,
    pub(super) feet: DVec2,
    pub(super) floor: i32,
    pub(super) steps: bool,
}

/// What a group has to go by.
pub(super) struct GroupPlan {
    pub(super) lanes: Lanes,
    /// The length of the whole route, in world units.
    pub(super) length: f64,
    /// The way that the formation faces at the goal.
    pub(super) heading: DVec2,
    pub(super) middle: DVec2,
    pub(super) floor: i32,
    /// The distance between two places side by side.
    pub(super) spacing: f64,
    /// One position for each member.
    pub(super) places: Vec<DVec2>,
    /// Whether `middle` is only as near to the goal as the group can get.
    is_partial: bool,
}

/// `None` if no member has a way even part of the way to the goal. There must be a member.
pub(super) fn plan_group(
    grid: &Grid,
    bodies: &[MemberBody],
    request: &PathRequest,
    formation: Formation,
) -> Option<GroupPlan> {
    let width = grid.placement.width;
    let count = bodies.len();
    let centroid = centroid(bodies);
    let GroupRoute { guide, legs, is_partial } = find_route(grid, bodies, request)?;
    let mut lanes = Lanes::along(&legs, width);
    let length = f64::from(legs.lengths_left[0]);
    let [.., before, end] = legs.points[..] else { return None };
    let middle = end.as_dvec2();
    let floor = legs.info[legs.info.len() - 1].floor;
    let last_leg =
        (end - before).as_dvec2().try_normalize().filter(|_| length > lanes.length() + width);
    let heading = last_leg.unwrap_or(lanes.heading(length));

    let widest = bodies.iter().map(|body| body.rule.radius).fold(0.0, f64::max);
    // Steppers need a cell each, whichever way the formation faces.
    let cells = if bodies.iter().any(|body| body.steps) {
        SQRT_2 * (2.0 * widest / width).ceil().max(1.0)
    } else {
        0.5
    };
    let spacing = f64::max(SPACING_RADII * widest, cells * width);
    let files =
        if formation == Formation::Line { count } else { (count as f64).sqrt().ceil() as usize };
    let offsets = bodies.iter().map(|body| body.feet - centroid);
    let mut places: Vec<_> = match formation {
        Formation::AsTheyStand => offsets.clone().map(|offset| middle + offset).collect(),
        _ => ranks(count, files, spacing)
            .into_iter()
            .map(|offset| middle + heading.rotate(offset))
            .collect(),
    };
    fit_to_ground(&guide, middle, floor, spacing, &mut places);
    let mut half_width = places.iter().map(|place| place.distance(middle)).fold(0.0, f64::max);
    if formation != Formation::AsTheyStand {
        let members: Vec<_> = offsets.map(|offset| seen_from(lanes.heading(0.0), offset)).collect();
        let ends: Vec<_> = places.iter().map(|&place| seen_from(heading, place - middle)).collect();
        places = assign(&members, &ends, files).into_iter().map(|index| places[index]).collect();
        half_width = ends.iter().map(|end| end.y.abs()).fold(0.0, f64::max);
    }
    lanes.widen(&guide, half_width);
    Some(GroupPlan { lanes, length, heading, middle, floor, spacing, places, is_partial })
}

impl GroupPlan {
    /// The request for the place that is this far from the middle.
    pub(super) fn request_for(&self, offset: DVec2, grid: &Grid, frame: &Frame) -> PathRequest {
        let place = self.middle + offset;
        let in_world = grid.plane.flatten(frame.to_world).transform_point2(place);
        let mut request = PathRequest::to(in_world.as_vec2()).on_floor(self.floor).allow_partial();
        request.is_short_of_goal = self.is_partial;
        request.pin(grid.owner, |_| place.as_vec2().into());
        request
    }
    /// Replaces the lanes with some from where the members are now. Returns false if none lead to the goal.
    pub(super) fn reroute(&mut self, grid: &Grid, bodies: &[MemberBody]) -> bool {
        let request = PathRequest::to(self.middle.as_vec2()).on_floor(self.floor);
        let Some(GroupRoute { guide, legs, .. }) = find_route(grid, bodies, &request) else {
            return false;
        };
        let half_width = self.lanes.half_width;
        self.lanes = Lanes::along(&legs, grid.placement.width);
        self.lanes.widen(&guide, half_width);
        self.length = legs.lengths_left[0].into();
        true
    }
}

fn centroid(bodies: &[MemberBody]) -> DVec2 {
    bodies.iter().map(|body| body.feet).sum::<DVec2>() / bodies.len() as f64
}

/// A vector as it is for one who faces along `heading`: x forwards, and y to the left.
pub(super) fn seen_from(heading: DVec2, vector: DVec2) -> DVec2 {
    DVec2::new(heading.dot(vector), heading.perp_dot(vector))
}

struct GroupRoute<'a> {
    /// The rule of the body that the route was found for.
    guide: StepRule<'a>,
    legs: Legs,
    is_partial: bool,
}

/// The route of the widest body that can get to the goal, from the middle of the group.
fn find_route<'a>(
    grid: &Grid,
    bodies: &[MemberBody<'a>],
    request: &PathRequest,
) -> Option<GroupRoute<'a>> {
    let centroid = centroid(bodies);
    let mut order: Vec<_> =
        bodies.iter().filter(|it| it.rule.fits(it.rule.coord_at(it.feet, it.floor))).collect();
    order.sort_by_key(|it| {
        (
            FloatOrd(-it.rule.footprint.inner_radius() as f32),
            FloatOrd(it.feet.distance(centroid) as f32),
        )
    });
    let mut guides: Vec<&MemberBody> = Vec::new();
    let mut partial = None;
    for body @ &MemberBody { rule, feet, floor, .. } in order {
        if guides.len() == MAX_GUIDES
            || guides.iter().any(|guide| guide.rule.class() == rule.class())
        {
            continue;
        }
        guides.push(body);
        let is_middle_open =
            rule.fits(rule.coord_at(centroid, floor)) && rule.is_clear(feet, centroid, floor);
        let start = if is_middle_open { centroid } else { feet };
        let query = grid.query().with_body(NavBody::new(rule.radius as f32)).on_floor(floor);
        let query = rule.profile.map_or(query, |profile| query.with_profile(profile));
        let Ok((route, legs)) = query.find_legs(start.as_vec2(), request) else { continue };
        let found = GroupRoute { guide: rule, legs, is_partial: route.is_partial() };
        if !found.is_partial {
            return Some(found);
        }
        partial = Some(found);
    }
    partial
}
