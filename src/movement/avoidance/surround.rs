//! Spreads the agents that are sent within range of a goal over the places in range.
//!
//! Each claims the last cell of its path. One that finds that cell taken, or a body in its way, asks for a path round
//! those who stand there, to a cell that nobody has claimed.

use bevy::math::FloatOrd;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::body::CrowdBody;
use super::crowd::Crowd;
use super::tuning::{CLAIM_CELLS, STEPS_ROUND_A_CELL};
use crate::grid::Grid;
use crate::grid::agent::body::Footprint;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::map::by_grid::GridStates;
use crate::map::snapshot::Snapshot;
use crate::movement::pose::Pose;
use crate::planning::path::Path;
use crate::planning::path::cursor::PathUpdate;
use crate::planning::requests::active_request::ActiveRequest;
use crate::planning::requests::detour::TakenCells;

/// Who has a cell.
#[derive(Clone, Copy)]
pub(crate) struct Claim {
    /// The index in the crowd.
    body: usize,
    is_there: bool,
}

impl Claim {
    /// Whether this keeps the body at `index` off the cell.
    fn is_against(self, index: usize, crowd: &Crowd) -> bool {
        self.body != index
            && crowd.bodies[self.body].avoidance.collides_with(&crowd.bodies[index].avoidance)
    }
}

type Claimant = (&'static mut ActiveRequest, &'static mut Path, &'static mut PathUpdate, Pose);

pub(crate) fn claim_places(
    mut agents: Query<Claimant>,
    states: GridStates<(&'static Snapshot, &'static Crowd)>,
    mut claims: Local<HashMap<LatticeCoord, Claim>>,
    mut claimants: Local<Vec<(FloatOrd, usize)>>,
) {
    for (snapshot, crowd) in states.read().into_values() {
        claim_on_grid(snapshot.grid(), crowd, &mut agents, &mut claims, &mut claimants);
    }
}

fn claim_on_grid(
    grid: &Grid,
    crowd: &Crowd,
    agents: &mut Query<Claimant>,
    claims: &mut HashMap<LatticeCoord, Claim>,
    claimants: &mut Vec<(FloatOrd, usize)>,
) {
    claimants.extend(crowd.closing_in.iter().filter_map(|&index| {
        let (request, path, ..) = agents.get(crowd.bodies[index as usize].entity).ok()?;
        let has_place = !path.is_aimed() && !request.has_no_free_end() && !request.awaits_detour();
        has_place.then_some((FloatOrd(path.length_left()), index as usize))
    }));
    if claimants.is_empty() {
        return;
    }
    let ground = StepRule::point(grid);
    claims.clear();
    for (index, body) in crowd.bodies.iter().enumerate().filter(|(_, body)| stands(body)) {
        claims.extend(
            cells_under(&ground, body).map(|coord| (coord, Claim { body: index, is_there: true })),
        );
    }
    // The nearest to its place has the best claim.
    claimants.sort_unstable();
    let mut losers = Vec::new();
    for (_, index) in claimants.drain(..) {
        let own = &crowd.bodies[index];
        let Ok((request, path, _, pose)) = agents.get(own.entity) else { continue };
        let (Some(rule), Some(range)) =
            (pose.rule(grid), request.inputs().and_then(|inputs| inputs.range(grid)))
        else {
            continue;
        };
        let end = path.route.last().coord;
        let area = TakenCells::area_round(end, range, rule.footprint);
        let place = || rule.footprint.offsets().map(|offset| end.offset(offset));
        let is_in_way = |(_, other): (usize, &CrowdBody)| {
            let is_news = |coord: LatticeCoord| {
                coord.floor == end.floor
                    && area.contains(coord.xy)
                    && !request.knows_of_body_on(coord)
            };
            stands(other)
                && (other.feet - own.feet).dot(own.preferred_velocity) > 0.0
                && other.feet.distance(own.feet) < path.length_left()
                && cells_under(&ground, other).any(is_news)
        };
        if place()
            .any(|coord| claims.get(&coord).is_some_and(|claim| claim.is_against(index, crowd)))
            || crowd.contacts(index).any(is_in_way)
        {
            losers.push((index, area, end.floor, range));
        } else {
            claims.extend(place().map(|coord| (coord, Claim { body: index, is_there: false })));
        }
    }
    for (index, area, floor, range) in losers {
        let own = &crowd.bodies[index];
        let Ok((mut request, mut path, mut update, _)) = agents.get_mut(own.entity) else {
            continue;
        };
        let taken = claims.iter().filter(|&(&coord, claim)| {
            coord.floor == floor && area.contains(coord.xy) && claim.is_against(index, crowd)
        });
        request.avoid_ends(TakenCells {
            area,
            ends: taken.clone().map(|(&coord, _)| coord).collect(),
            bodies: taken.filter(|(_, claim)| claim.is_there).map(|(&coord, _)| coord).collect(),
            max_extra_steps: CLAIM_CELLS + STEPS_ROUND_A_CELL * range,
        });
        path.bypass_change_detection().mark_stale();
        update.arrival = None;
    }
}

/// Whether a body will stay where it is.
fn stands(body: &CrowdBody) -> bool {
    body.is_parked
        && !body.is_waiting
        && body.preferred_velocity == Vec2::ZERO
        && body.feet.is_finite()
}

/// The cell of a body's feet, and those whose centres it covers.
fn cells_under(ground: &StepRule, body: &CrowdBody) -> impl Iterator<Item = LatticeCoord> {
    // One that has been pushed a little off its place goes back to it.
    let place =
        body.arrived_at().filter(|place| place.distance(body.feet) < ground.grid.cell_width());
    let feet = place.unwrap_or(body.feet).as_dvec2();
    let radius = f64::from(body.radius);
    let middle = ground.coord_at(feet, body.floor);
    let side = 2 * (radius / ground.grid.placement.width + 0.5) as i32 + 1;
    let cells = Footprint::Block(side).offsets().map(move |offset| middle.offset(offset));
    cells.filter(move |&coord| coord == middle || ground.centre(coord).distance(feet) < radius)
}
