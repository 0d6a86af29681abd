//! Decides when an agent whose goal is taken has come near enough.
//!
//! The agents that have arrived at one goal form a cluster. A latecomer arrives when it touches the cluster
//! within the disc that the cluster needs, or has tried for long enough to get there. Until then it goes
//! round to the emptier side.

use std::cell::LazyCell;

use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::body::{CrowdBody, Role};
use super::chokepoint::is_narrower_than;
use super::contact_constraints::Separation;
use super::crowd::Crowd;
use super::tuning::{
    COMPETE_SECONDS, DOOR_RADII, DOOR_SAMPLE_SPACING, GO_ROUND_WITHIN, MAX_DOOR_SAMPLES,
    MAX_TRY_FACTOR, PACKING_DENSITY, QUEUE_TIMEOUT, TRY_FACTOR_PER_RADIUS, TRY_SECONDS,
};
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;

/// What an agent does about others that have its goal.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Approach {
    Direct,
    /// There is more room on the far side of the cluster, and this direction leads round to it.
    GoRound(Vec2),
    NearEnough,
}

/// The agents that have arrived at goals in one cell.
#[derive(Debug, Clone, Copy, Default)]
struct Cluster {
    sum_of_squared_radii: f32,
    /// The sum of the agents' offsets from their goals, which points to the fuller side.
    sum_of_offsets: Vec2,
}

impl Cluster {
    /// How far a body is outside the cluster's disc, in radii of that disc. Negative inside it.
    fn radii_outside(&self, from_goal: Vec2, body_radius: f32) -> f32 {
        let radius = (self.sum_of_squared_radii / PACKING_DENSITY).sqrt() + body_radius;
        from_goal.length() / radius - 1.0
    }

    fn go_round(&self, from_goal: Vec2) -> Approach {
        let side = self.sum_of_offsets.perp_dot(from_goal).signum();
        Approach::GoRound(from_goal.perp().normalize_or_zero() * side)
    }
}

/// The clusters on one grid, by the cells of their goals.
#[derive(Component, Default)]
pub(crate) struct ArrivalClusters {
    /// Filled when first needed in a tick.
    by_goal: HashMap<LatticeCoord, Cluster>,
    is_filled: bool,
    /// When each cluster that is still growing was last joined by an agent on its own side of any door.
    last_joined: HashMap<LatticeCoord, f64>,
}

impl ArrivalClusters {
    pub(super) fn begin_tick(&mut self, now: f64) {
        self.last_joined.retain(|_, time| now - *time < QUEUE_TIMEOUT);
        self.by_goal.clear();
        self.is_filled = false;
    }

    fn at(&mut self, crowd: &Crowd, rule: &StepRule, goal: Vec2, floor: i32) -> Option<Cluster> {
        let coord = |position: Vec2, floor| rule.coord_at(position.as_dvec2(), floor);
        if !self.is_filled {
            self.is_filled = true;
            for (goal, body) in crowd.arrived() {
                let cluster = self.by_goal.entry(coord(goal, body.floor)).or_default();
                cluster.sum_of_squared_radii += body.radius * body.radius;
                cluster.sum_of_offsets += body.feet - goal;
            }
        }
        self.by_goal.get(&coord(goal, floor)).copied()
    }

    /// How the body at `index` in the crowd is to approach its goal.
    #[inline]
    pub(super) fn approach(
        &mut self,
        crowd: &Crowd,
        index: usize,
        rule: &StepRule,
        goal: Vec2,
        seconds_held_up: f32,
    ) -> Approach {
        if seconds_held_up == 0.0 && !crowd.touches_parked(index) {
            return Approach::Direct;
        }
        let own = &crowd.bodies[index];
        match self.approach_among_others(crowd, index, rule, goal, seconds_held_up) {
            // In a door, going round would only press the agent against the frame.
            Approach::GoRound(way) if is_chokepoint(rule, own, own.feet, way) => Approach::Direct,
            approach => approach,
        }
    }

    #[inline(never)]
    fn approach_among_others(
        &mut self,
        crowd: &Crowd,
        index: usize,
        rule: &StepRule,
        goal: Vec2,
        seconds_held_up: f32,
    ) -> Approach {
        let own = &crowd.bodies[index];
        let from_goal = own.feet - goal;
        let is_on_last_leg = own.distance_to_required_point.is_finite()
            && own.distance_to_required_point + own.radius > from_goal.length();
        let is_cut_off = LazyCell::new(|| !is_on_last_leg || crosses_chokepoint(rule, own, goal));
        let goal_coord = || rule.coord_at(goal.as_dvec2(), own.floor);
        let mut approach = Approach::Direct;
        for (other_index, other) in crowd.contacts(index) {
            let covers_goal = |position: Vec2| position.distance(goal) < own.radius + other.radius;
            let is_close = || {
                Separation::between((index, own), (other_index, other)).is_close(own, other)
                    && !is_fenced_off(rule, own, other)
            };
            // Agents that compete for one goal can keep each other off it for ever, so that no cluster forms.
            let is_competing = other.heading_for().is_some_and(covers_goal)
                && seconds_held_up > COMPETE_SECONDS
                && covers_goal(own.feet);
            if is_competing && is_close() {
                return Approach::NearEnough;
            }
            let shared_goal = other.arrived_at().filter(|&theirs| covers_goal(theirs));
            let is_goal_taken = other.is_parked && covers_goal(other.feet);
            // Beyond a wall or a door, nearness means nothing, and a queue that still moves is worth the wait.
            let is_queueing = || {
                (seconds_held_up < TRY_SECONDS || self.last_joined.contains_key(&goal_coord()))
                    && *is_cut_off
            };
            if !is_goal_taken && (shared_goal.is_none() || is_queueing()) {
                continue;
            }
            let cluster = shared_goal.and_then(|theirs| self.at(crowd, rule, theirs, own.floor));
            let outside = cluster.map(|cluster| cluster.radii_outside(from_goal, own.radius));
            let try_factor = outside
                .map_or(1.0, |radii| (1.0 + TRY_FACTOR_PER_RADIUS * radii).min(MAX_TRY_FACTOR));
            let cannot_get_nearer = seconds_held_up > TRY_SECONDS * try_factor
                || (is_goal_taken && (cluster.is_some() || other.role == Role::Fixed));
            if cannot_get_nearer || outside.is_some_and(|radii| radii < 0.0) {
                if is_close() {
                    if !*is_cut_off {
                        self.last_joined.insert(goal_coord(), crowd.now);
                    }
                    return Approach::NearEnough;
                }
            } else if is_on_last_leg && let Some(cluster) = cluster {
                approach = cluster.go_round(from_goal);
            }
        }
        // The agents behind go round too, or they would pin the front row to the near side.
        if approach == Approach::Direct
            && seconds_held_up > 0.0
            && is_on_last_leg
            && let Some(cluster) = self.at(crowd, rule, goal, own.floor)
            && (0.0..GO_ROUND_WITHIN).contains(&cluster.radii_outside(from_goal, own.radius))
            && cluster.sum_of_offsets.dot(from_goal) > 0.0
        {
            return cluster.go_round(from_goal);
        }
        approach
    }
}

/// Whether a fence is between two bodies. They can touch across it, and still be a long walk apart.
pub(super) fn is_fenced_off(rule: &StepRule, own: &CrowdBody, other: &CrowdBody) -> bool {
    rule.is_fenced_between(own.feet.as_dvec2(), other.feet.as_dvec2(), own.floor)
}

/// Whether the straight way to a goal leads through a narrow place.
fn crosses_chokepoint(rule: &StepRule, own: &CrowdBody, goal: Vec2) -> bool {
    let heading = (goal - own.feet).normalize_or_zero();
    let spacing = DOOR_SAMPLE_SPACING * rule.grid.cell_width();
    (0..MAX_DOOR_SAMPLES)
        .map(|sample| f32::from(sample) * spacing)
        .take_while(|&along| along < goal.distance(own.feet))
        .any(|along| is_chokepoint(rule, own, own.feet + heading * along, heading.perp()))
}

fn is_chokepoint(rule: &StepRule, own: &CrowdBody, position: Vec2, sideways: Vec2) -> bool {
    is_narrower_than(rule, position.as_dvec2(), own.floor, sideways * (DOOR_RADII * own.radius))
}
