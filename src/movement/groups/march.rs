//! Leads the members of each group along their lanes, and keeps them abreast.

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::query::QueryData;
use bevy::math::DVec2;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;

use super::formation::Formation;
use super::group_plan::{GroupPlan, MemberBody, plan_group, seen_from};
use super::order::GroupOrder;
use super::order::GroupOrders;
use crate::grid::Grid;
use crate::grid::agent::step_rule::StepRule;
use crate::map::by_grid::{AssignedGrid, GridStates};
use crate::map::snapshot::Snapshot;
use crate::movement::pose::Pose;
use crate::movement::steering::components::Steering;
use crate::movement::stepping::components::Stepping;
use crate::planning::path::{Path, Purpose};
use crate::planning::positions::Positions;
use crate::planning::requests::active_request::ActiveRequest;
use crate::request::path_request::PathRequest;
use crate::request::place::Location;
use crate::transforms::Frame;

/// A member is sent farther when it is this many cells from the point that it heads for.
const LEAD_CELLS: f64 = 3.0;
/// A fast member is sent farther this many seconds before it would get there, so that its next path comes in time.
const LEAD_SECONDS: f64 = 0.5;
/// A member goes by itself if its lane would make its way this many times as long, and the group's radius more.
const MAX_DETOUR: f64 = 1.15;
/// A member that is this many cells ahead of its place in the formation goes at its slowest.
const CATCH_UP_CELLS: f64 = 3.0;
/// That slowest speed, as a share of the one at which it would arrive with the last. One that went slower would hold up
/// those behind it, and so have to wait for longer still.
const MIN_PACE: f64 = 0.6;
/// The same while others are at a gap. No member goes at less than this share of the group's pace.
const WAITING_PACE: f64 = 0.1;
/// Members exchange places in one of this many ticks.
const EXCHANGE_TICKS: u64 = 16;

/// The groups on one grid.
#[derive(Component, Default)]
pub(crate) struct Groups {
    /// Those that have yet to be given a route.
    pub(super) orders: Vec<GroupOrder>,
    marching: Vec<Group>,
}

impl Groups {
    pub(super) fn dismiss(&mut self, members: &EntityHashSet) {
        for order in &mut self.orders {
            order.members.retain(|member| !members.contains(member));
        }
        for group in &mut self.marching {
            group.members.retain(|member| !members.contains(&member.entity));
        }
    }
}

struct Group {
    plan: GroupPlan,
    /// Where the grid was when the order came, so that equal places make equal requests.
    frame: Frame,
    members: Vec<Member>,
    /// Whether the places keep their offsets in the world, and do not turn with the route.
    is_rigid: bool,
    keeps_pace: bool,
    /// How far the farthest place is from the middle.
    radius: f64,
    first_tick: u64,
}

struct Member {
    entity: Entity,
    /// The request that it has been given. With any other, it has left.
    request: PathRequest,
    /// From the middle of the formation to the member's place, at the goal.
    offset: DVec2,
    stage: Stage,
    /// Where it was when it last had a path.
    feet: DVec2,
    /// How far it has to go, in world units. `None` until it has a path.
    remaining: Option<f64>,
    /// In world units a second. Zero while it is paused.
    top_speed: f64,
}

#[derive(Clone, Copy)]
enum Stage {
    /// The member waits for its own path to its place, which the lane is then measured against.
    Joining,
    /// It heads for the point of its lane that is this far along the route.
    InLane(f64),
    /// It heads straight for its place.
    Alone,
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Marcher {
    request: &'static mut PathRequest,
    active: &'static mut ActiveRequest,
    path: Option<&'static mut Path>,
    steering: Option<&'static Steering>,
    stepping: Option<&'static Stepping>,
    pose: Pose,
}

impl MarcherItem<'_, '_> {
    fn top_speed(&self, grid: &Grid) -> f64 {
        let speed = match (self.stepping, self.steering) {
            (Some(stepping), _) => stepping
                .steady_rate()
                .filter(|_| !stepping.is_paused())
                .map(|rate| rate * grid.cell_width()),
            (None, Some(steering)) => (!steering.paused).then_some(steering.speed),
            (None, None) => None,
        };
        speed.filter(|speed| speed.is_finite()).map_or(0.0, |speed| speed.max(0.0).into())
    }
}

pub(crate) fn lead_groups(
    mut agents: Query<Marcher>,
    positions: Positions,
    mut new_orders: Single<&mut GroupOrders>,
    mut states: GridStates<(&'static Snapshot, &'static mut Groups)>,
) {
    let mut by_owner = HashMap::<_, Vec<_>>::new();
    for order in new_orders.0.drain(..) {
        let owners = HashSet::<_>::from_iter(
            order.members.iter().map(|&member| positions.membership.of_body(member)),
        );
        owners.into_iter().for_each(|owner| by_owner.entry(owner).or_default().push(order.clone()));
    }
    for (owner, (snapshot, mut groups)) in states.write().with_owners() {
        groups.orders.extend(by_owner.remove(&owner).into_iter().flatten());
        lead_on_grid(snapshot, &mut groups, &mut agents, &positions);
    }
}

fn lead_on_grid(
    snapshot: &Snapshot,
    Groups { orders, marching }: &mut Groups,
    agents: &mut Query<Marcher>,
    positions: &Positions,
) {
    let grid = &**snapshot.grid();
    let has_lost_route = snapshot.changes().is_new_map || snapshot.changes().moved.is_some();
    marching.retain_mut(|group| {
        group.members.retain(|member| {
            let Ok(mut agent) = agents.get_mut(member.entity) else { return false };
            if AssignedGrid::owner(agent.pose.assigned) != grid.owner {
                return false;
            }
            let stays = agent.request.asks_same_as(&member.request) && !has_lost_route;
            if !stays {
                agent.active.leave_group();
            }
            stays
        });
        if group.plan.lanes.is_cut(grid, snapshot.changes()) {
            group.reroute(grid, agents, positions);
        }
        if snapshot.tick().wrapping_sub(group.first_tick).is_multiple_of(EXCHANGE_TICKS)
            && !group.is_rigid
        {
            group.exchange_places();
        }

        group.lead(grid, agents);
        !group.members.is_empty()
    });
    if !grid.is_empty() {
        marching.extend(
            orders.drain(..).filter_map(|order| Group::new(&order, snapshot, agents, positions)),
        );
    }
}

/// `None` for an agent that is off the map, or whose body is out of range.
fn body_of<'a>(
    entity: Entity,
    grid: &'a Grid,
    agents: &'a Query<Marcher>,
    positions: &Positions,
) -> Option<MemberBody<'a>> {
    let agent = agents.get(entity).ok()?;
    let (feet, floor) = positions.feet(grid, entity)?;
    grid.coord_at(feet, floor)?;
    Some(MemberBody {
        rule: agent.pose.rule(grid)?,
        feet: feet.as_dvec2(),
        floor,
        steps: agent.stepping.is_some(),
    })
}

impl Group {
    /// Gives each member the request for its place. Without a route, they keep the one for the goal itself.
    fn new(
        order: &GroupOrder,
        snapshot: &Snapshot,
        agents: &mut Query<Marcher>,
        positions: &Positions,
    ) -> Option<Self> {
        let grid = &**snapshot.grid();
        let first_request = order.first_request();
        let member = |&entity: &Entity| {
            agents.get(entity).ok().filter(|agent| agent.request.asks_same_as(&first_request))?;
            Some((entity, body_of(entity, grid, agents, positions)?))
        };
        let (entities, bodies): (Vec<_>, Vec<_>) = order.members.iter().filter_map(member).unzip();
        let frame = *positions.transforms.frame(grid.owner);
        let request = match frame.localize(grid.plane, order.goal).locate(
            grid.plane,
            bodies.first()?.floor,
            |entity| positions.location(grid, entity),
        ) {
            Location::Position(position, floor) => PathRequest::to(position).on_floor(floor),
            Location::Cell(cell) => PathRequest::to(cell),
            Location::Gone => return None,
        };
        let plan = plan_group(grid, &bodies, &request.allow_partial(), order.formation)?;
        let mut members = Vec::new();
        for (entity, &place) in entities.into_iter().zip(&plan.places) {
            let Ok(mut agent) = agents.get_mut(entity) else { continue };
            let request = plan.request_for(place - plan.middle, grid, &frame);
            *agent.request = request.clone();
            agent.active.leave_group();
            let offset = place - plan.middle;
            members.push(Member {
                entity,
                request,
                offset,
                stage: Stage::Joining,
                feet: place,
                remaining: None,
                top_speed: 0.0,
            });
        }
        let radius = members.iter().map(|member| member.offset.length()).fold(0.0, f64::max);
        let is_rigid = order.formation == Formation::AsTheyStand;
        Some(Self {
            plan,
            frame,
            members,
            is_rigid,
            keeps_pace: order.keeps_pace,
            radius,
            first_tick: snapshot.tick(),
        })
    }

    /// Finds new lanes to the same places. If there are none, the members go on by the old ones as far as they can.
    fn reroute(&mut self, grid: &Grid, agents: &mut Query<Marcher>, positions: &Positions) {
        let bodies: Vec<_> = self
            .members
            .iter()
            .filter_map(|member| body_of(member.entity, grid, agents, positions))
            .collect();
        if !self.plan.reroute(grid, &bodies) {
            return;
        }
        for member in &mut self.members {
            member.stage = Stage::Joining;
            member.remaining = None;
            if let Ok(mut agent) = agents.get_mut(member.entity) {
                agent.active.leave_group();
            }
        }
    }

    fn lead(&mut self, grid: &Grid, agents: &mut Query<Marcher>) {
        let mut members = std::mem::take(&mut self.members);
        for member in &mut members {
            let Ok(mut agent) = agents.get_mut(member.entity) else { continue };
            member.top_speed = agent.top_speed(grid);
            if let Some(rule) = agent.pose.rule(grid) {
                self.lead_member(member, &rule, &mut agent);
            }
        }
        self.members = members;
        if self.keeps_pace {
            self.set_paces(grid, agents);
        }
    }

    /// A member's place as it is at some point of the route: x forwards, and y to the left.
    fn offset_at(&self, member: &Member, along: f64) -> DVec2 {
        let heading =
            if self.is_rigid { self.plan.lanes.heading(along) } else { self.plan.heading };
        seen_from(heading, member.offset)
    }

    /// Measures how far a member has to go, and sends it farther along its lane when that is due.
    fn lead_member(&self, member: &mut Member, rule: &StepRule, agent: &mut MarcherItem) {
        let is_answered = agent
            .active
            .inputs()
            .is_some_and(|inputs| inputs.request.asks_same_as(&member.request))
            && !agent.active.awaits_path();
        let Some(path) = agent.path.as_deref().filter(|path| is_answered && !path.is_stale())
        else {
            return;
        };
        let width = rule.grid.placement.width;
        let lanes = &self.plan.lanes;
        let lead = f64::max(LEAD_CELLS * width, LEAD_SECONDS * member.top_speed);
        let walk = f64::from(path.length_left());
        member.feet = path.cursor().position;
        let mut along = match member.stage {
            Stage::Joining => {
                member.remaining = Some(walk);
                lanes.nearest(member.feet) + 2.0 * lead
            }
            // The point was out of reach.
            Stage::InLane(along) if path.purpose != Purpose::Via => along + lead,
            Stage::InLane(along) => {
                let remaining = walk + self.plan.length + self.offset_at(member, along).x - along;
                let allowed = |before: f64| MAX_DETOUR * before + self.radius + lead;
                let is_detour = member.remaining.is_some_and(|before| remaining > allowed(before));
                member.remaining = Some(remaining);
                if is_detour {
                    f64::INFINITY
                } else if walk < lead {
                    along + lead
                } else {
                    return;
                }
            }
            Stage::Alone => {
                member.remaining = Some(walk);
                agent
                    .path
                    .iter_mut()
                    .for_each(|path| path.bypass_change_detection().purpose = Purpose::Place);
                return;
            }
        };
        let end = |along| lanes.length() + self.offset_at(member, along).x.min(0.0) - lead;
        let point = |along| lanes.point(along, self.offset_at(member, along).y);
        while along < end(along) && !rule.fits(rule.coord_at(point(along), lanes.floor)) {
            along += width;
        }
        let via =
            (along < end(along)).then(|| Location::Position(point(along).as_vec2(), lanes.floor));
        if via.is_some() || agent.active.via().is_some() {
            agent.active.set_via(via);
        }
        member.stage = if via.is_some() { Stage::InLane(along) } else { Stage::Alone };
        if via.is_none() {
            member.request = self
                .plan
                .request_for(member.offset, rule.grid, &self.frame)
                .with_priority(agent.request.priority);
            agent.request.set_if_neq(member.request.clone());
        }
    }

    /// Lets any two members exchange places if they stand the other way round, as after a gap. Otherwise one would have to
    /// get past the other.
    fn exchange_places(&mut self) {
        let GroupPlan { lanes, heading, length, spacing, .. } = &self.plan;
        // Each member's index, and where it stands: how far along the route, and how far to the left.
        let in_lanes = self.members.iter().enumerate().filter_map(|(index, member)| {
            let remaining =
                member.remaining.filter(|_| matches!(member.stage, Stage::InLane(_)))?;
            let along = length + heading.dot(member.offset) - remaining;
            Some((
                index,
                DVec2::new(
                    along,
                    lanes.heading(along).perp_dot(member.feet - lanes.point(along, 0.0)),
                ),
            ))
        });
        let in_lanes: Vec<_> = in_lanes.collect();
        for (count, &(a, first)) in in_lanes.iter().enumerate() {
            for &(b, second) in &in_lanes[..count] {
                let Ok([a, b]) = self.members.get_disjoint_mut([a, b]) else { continue };
                let between = seen_from(*heading, a.offset - b.offset);
                // The margin keeps two that stand abreast from changing back and forth.
                if (first - second).dot(between) < -0.25 * spacing * spacing {
                    std::mem::swap(&mut a.offset, &mut b.offset);
                    a.remaining = a.remaining.map(|remaining| remaining - between.x);
                    b.remaining = b.remaining.map(|remaining| remaining + between.x);
                }
            }
        }
    }

    /// Whether a member is at a gap, or so little beyond it that the rest need its room.
    fn is_at_gap(&self, member: &Member, width: f64) -> bool {
        let Some(remaining) = member.remaining else { return false };
        let forwards = self.offset_at(member, self.plan.length - remaining).x;
        let along = self.plan.length + forwards - remaining;
        let margin = self.radius + LEAD_CELLS * width;
        along - self.plan.lanes.last_narrow(along + margin) < margin + forwards
    }

    /// Slows the members that are ahead of the one that will be last, and hurries those that are behind it.
    fn set_paces(&self, grid: &Grid, agents: &mut Query<Marcher>) {
        let width = grid.placement.width;
        let walkers = || self.members.iter().filter(|member| member.top_speed > 0.0);
        let pace = walkers().map(|member| member.top_speed).fold(f64::INFINITY, f64::min);
        let seconds = walkers()
            .filter_map(|member| Some(member.remaining? / member.top_speed))
            .fold(0.0, f64::max);
        let is_waiting = walkers().any(|member| self.is_at_gap(member, width));
        for member in walkers() {
            let Ok(mut agent) = agents.get_mut(member.entity) else { continue };
            let least = if is_waiting { WAITING_PACE } else { MIN_PACE };
            // A stepper cannot speed up in the middle of a step.
            let slowest = pace * if agent.stepping.is_some() { MIN_PACE } else { WAITING_PACE };
            let speed = match member.remaining.filter(|_| seconds > 0.0) {
                None => pace,
                Some(_) if self.is_at_gap(member, width) => f64::INFINITY,
                Some(remaining) => {
                    let ahead = (pace * seconds - remaining) / (CATCH_UP_CELLS * width);
                    let in_time = f64::min(remaining / seconds, pace);
                    f64::max(pace * (1.0 - ahead), least * in_time).max(slowest)
                }
            };
            agent.active.bypass_change_detection().march.get_or_insert_default().speed_limit =
                Some(speed as f32);
            if let Some(path) = &mut agent.path {
                path.bypass_change_detection().has_limits = true;
            }
        }
    }
}
