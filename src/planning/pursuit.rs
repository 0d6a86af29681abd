//! Keeps the paths of agents that chase or follow an entity ending on it, once they are near.
//!
//! A search takes a tick or more, so its path leads to where the target was. Near the target, the last waypoint is moved
//! with it instead, as Detour moves the end of a corridor. A search is needed only when no straight line will do.

use bevy::math::DVec2;
use bevy::prelude::*;

use super::inputs::PlanInputs;
use super::path::Path;
use super::path::approach::Braking;
use super::positions::Positions;
use super::requests::active_request::ActiveRequest;
use crate::grid::agent::step_rule::StepRule;
use crate::map::by_grid::GridStates;
use crate::map::snapshot::Snapshot;
use crate::request::path_request::GoalCondition;

/// A path follows its target once the agent has at most this many cells to go. Farther off, a search may know better.
const NEAR_CELLS: f64 = 8.0;
/// A line to a target may bend on the centre of a cell that is at most this many cells from it.
const BEND_CELLS: f64 = 3.0;
/// A target counts as moving for this many seconds after its last move, since it may move in another schedule.
const STILL_AFTER: f32 = 0.25;
/// A follower stops at this share of its range, and uses the rest to match its leader's speed.
const REST_SHARE: f64 = 0.5;
/// A follower stops at least this many times the sum of the two radii from its leader.
const REST_RADII: f64 = 1.25;
/// A follower that has stopped among others sets out again on a new path, or when its leader has gone this many cells.
const SET_OUT_CELLS: f64 = 0.5;

/// The agents whose goals may be entities, as intake has found them in this tick.
#[derive(Component, Default, Deref, DerefMut)]
pub(crate) struct Pursuers(Vec<Entity>);

/// What a request remembers of its target.
#[derive(Debug)]
pub(crate) struct TrackedTarget {
    position: DVec2,
    seconds_still: f32,
    /// Where the leader was when others kept its follower from getting nearer.
    rested_at: Option<DVec2>,
}

impl TrackedTarget {
    pub(super) fn rest(&mut self) {
        self.rested_at.get_or_insert(self.position);
    }
}

pub(crate) fn pursue(
    mut agents: Query<(&mut ActiveRequest, &mut Path)>,
    positions: Positions,
    mut states: GridStates<(&'static Snapshot, &'static mut Pursuers)>,
    time: Res<Time>,
) {
    let pursuers = states.write().into_values().flat_map(|(snapshot, pursuers)| {
        pursuers.into_inner().drain(..).map(|entity| (&**snapshot.grid(), entity))
    });
    for (grid, entity) in pursuers {
        let Ok((mut request, mut path)) = agents.get_mut(entity) else { continue };
        let request = request.bypass_change_detection();
        let path = path.bypass_change_detection();
        let kept_up = std::mem::take(&mut path.approach.keeps_up);
        let (Some(inputs), Some(target)) = (&request.inputs, path.approach.target) else {
            continue;
        };
        let Some(rule) = inputs.rule(grid).ok().filter(|_| path.is_for_current_request) else {
            continue;
        };
        let on_map = |&(position, floor): &(Vec2, i32)| grid.coord_at(position, floor).is_some();
        let Some((position, floor)) = positions.feet(grid, target).filter(on_map) else {
            // Intake has not looked at the target, and a search tells what has become of it.
            if kept_up {
                path.mark_stale();
                request.replan_for_target();
            }
            continue;
        };
        let position = position.as_dvec2();
        let tracked_target = request.tracked_target.get_or_insert_with(|| {
            Box::new(TrackedTarget { position, seconds_still: STILL_AFTER, rested_at: None })
        });
        let has_moved = std::mem::replace(&mut tracked_target.position, position) != position;
        tracked_target.seconds_still =
            if has_moved { 0.0 } else { tracked_target.seconds_still + time.delta_secs() };
        tracked_target.rested_at.take_if(|at| {
            path.fresh.is_some() || at.distance(position) > SET_OUT_CELLS * grid.placement.width
        });

        let blocked = path.blocked.clone();
        let rule = rule.blocking(blocked.as_deref());
        let radii = rule.radius + positions.radius(grid, target);
        let mut pursuit = Pursuit { path, inputs, rule, tracked_target, floor, radii, has_moved };
        let needs_search = if inputs.request.follows { pursuit.follow() } else { pursuit.chase() };
        if needs_search && !path.is_stale() {
            path.mark_stale();
            request.replan_for_target();
        }
    }
}

/// One agent and its target, in one tick.
struct Pursuit<'a> {
    path: &'a mut Path,
    inputs: &'a PlanInputs,
    rule: StepRule<'a>,
    tracked_target: &'a TrackedTarget,
    /// The target's floor.
    floor: i32,
    /// The sum of the two bodies' radii.
    radii: f64,
    has_moved: bool,
}

impl Pursuit<'_> {
    /// How near the agent is to come to the target's middle, in world units.
    fn range(&self) -> f64 {
        let width = self.rule.grid.placement.width;
        match self.inputs.request.reach {
            GoalCondition::Within(cells) | GoalCondition::InSight(cells) => {
                (f64::from(cells.0) + self.rule.footprint.inner_radius() - 0.5) * width
            }
            GoalCondition::EdgeToEdge(reach) => f64::from(reach.0) + self.radii,
            GoalCondition::On | GoalCondition::Away(_) => 0.0,
        }
    }

    /// From the last waypoint to the target.
    fn shortfall(&self) -> f64 {
        if self.path.route.last().coord.floor != self.floor {
            return f64::INFINITY;
        }
        self.path.point(self.path.last_index()).distance(self.tracked_target.position)
    }

    /// Returns whether the agent needs a new path at once.
    fn chase(&mut self) -> bool {
        let is_moving = self.tracked_target.seconds_still < STILL_AFTER;
        self.path.approach.braking = if is_moving { Braking::Never } else { Braking::ToStop };
        // Round a target that stands, each agent has a place of its own to go to.
        let may_aim = is_moving || (self.path.is_aimed() && self.inputs.ends_on_goal);
        let range = self.range();
        if !(may_aim && self.aim(range)) {
            return self.path.is_aimed();
        }
        self.path.approach.stop_short = (range - self.shortfall()).max(0.0) as f32;
        self.path.approach.keeps_up = true;
        self.path.has_limits = true;
        false
    }

    /// Returns whether the agent needs a new path at once.
    fn follow(&mut self) -> bool {
        let range = self.range();
        if !self.inputs.is_smooth() {
            self.path.approach.keeps_up = self.shortfall() <= range;
            return false;
        }
        let is_aimed = self.aim(range);
        let shortfall = self.shortfall();
        let at_rest = f64::max(REST_SHARE * range, REST_RADII * self.radii);
        let is_in_range =
            shortfall <= at_rest && f64::from(self.path.length_left()) + shortfall <= range;
        let approach = &mut self.path.approach;
        approach.stop_short = match self.tracked_target.rested_at {
            Some(_) => f32::INFINITY,
            None => (at_rest - shortfall).max(0.0) as f32,
        };
        approach.braking = Braking::Over(f64::max(range - at_rest, self.radii) as f32);
        approach.keeps_up = is_aimed || is_in_range;
        self.path.has_limits = true;
        self.path.is_aimed() && !self.path.approach.keeps_up
    }

    /// Makes the legs end on the target, if it is near and a straight line from one of them will do.
    fn aim(&mut self, range: f64) -> bool {
        let Self { path, rule, floor, .. } = self;
        let floor = *floor;
        let cursor = path.cursor();
        let near = range + NEAR_CELLS * rule.grid.placement.width;
        let coord = rule.coord_at(self.tracked_target.position, floor);
        if !self.inputs.is_smooth()
            || path.is_stale()
            || path.leg_floor(cursor.next) != floor
            || !path.is_on_last_stretch(cursor)
            || !rule.fits(coord)
            || self.inputs.request.has_terms_for_search()
        {
            return false;
        }
        if path.is_aimed() && !self.has_moved {
            return rule.coord_at(path.point(path.last_index()), floor) == coord;
        }
        let end = rule.nearest_clear_point(coord, self.tracked_target.position);
        let needs_sight = matches!(self.inputs.request.reach, GoalCondition::InSight(_));
        let last = path.last_index();
        let waypoints = (cursor.next.max(last - 1)..=last).filter(|_| !needs_sight).map(Some);
        let is_direct = |from: DVec2, to: DVec2| {
            let [here, there] = [from, to].map(|point| rule.coord_at(point, floor));
            let cells =
                rule.grid.lattice().distance(rule.lattice_point(to) - rule.lattice_point(from));
            // The line may cross nothing that costs more than the ground at its ends.
            let cost = cells * f64::from(rule.cost(here).max(rule.cost(there)).to_f32());
            rule.fits(here)
                && rule.is_shortcut(from, to, floor, cost)
                && (!needs_sight || rule.grid.has_line_of_sight(here, there))
        };
        // A target that has just turned a corner is out of view even from where it was, but not from the centre of that cell.
        let centres =
            [rule.coord_at(path.point(last), floor), coord].map(|coord| Some(rule.centre(coord)));
        let bends = [None].into_iter().chain(centres.into_iter().filter(|_| !needs_sight));
        let mut ways = bends.flat_map(|via| {
            [None].into_iter().chain(waypoints.clone()).map(move |from| (from, via))
        });
        let leads_there = |&(from, via): &(Option<usize>, Option<DVec2>)| {
            let start = from.map_or(cursor.position, |index| path.point(index));
            let walked = from.map_or(0.0, |_| path.length_left());
            f64::from(walked) + start.distance(end) <= near
                && via.is_none_or(|via| {
                    via.distance(end) < BEND_CELLS * rule.grid.placement.width
                        && is_direct(start, via)
                })
                && is_direct(via.unwrap_or(start), end)
        };
        let Some((from, via)) = ways.find(leads_there) else { return false };
        path.aim(rule, from, via.into_iter().chain([end]));
        true
    }
}
