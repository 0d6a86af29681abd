//! When an agent whose goal is taken has come near enough.

use std::cell::LazyCell;

use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::contacts::Touch;
use super::crowd::{Crowd, Member, Role};
use super::yielding::is_narrower_than;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;

/// The share of the ground round a goal that is covered by those who have arrived. It is half of what
/// they could cover, since they often all come from one side.
const PACKING: f32 = 0.4;
/// Seconds for which a latecomer tries to get nearer than that leaves room for.
const SQUEEZING: f32 = 1.5;

/// That grows by the first factor for each share of excess, up to the second.
const EFFORT: (f32, f32) = (20.0, 3.0);
/// The excess up to which those who queue for a gathering go round it.
const OUTSKIRTS: f32 = 3.0;
/// Seconds without a newcomer, after which those who queue for a gathering settle where they are.
const QUEUE_STOPPED: f64 = 6.0;
/// A place is a door if a body can go fewer than this many radii from side to side.
const DOOR: f32 = 6.0;
/// The most cells ahead in which one is looked for.
const DOOR_LOOKS: u8 = 16;
/// Seconds for which one that is jostled a body's width from its goal tries for the goal itself.
const CONTESTING: f32 = 0.5;

/// How an agent stands to those who have its goal.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Approach {
    Open,
    /// There is more room on the far side of them, which lies this way.
    Skirt(Vec2),
    NearEnough,
}

/// Those who have arrived for one cell.
#[derive(Debug, Clone, Copy, Default)]
struct ArrivalCluster {
    squared_radii: f32,
    /// The sum of their offsets from their goals.
    bulge: Vec2,
}

impl ArrivalCluster {
    /// How far beyond the room that they need a body is, as a share of that room's radius.
    fn excess(&self, outwards: Vec2, radius: f32) -> f32 {
        outwards.length() / ((self.squared_radii / PACKING).sqrt() + radius) - 1.0
    }

    fn skirt(&self, outwards: Vec2) -> Approach {
        Approach::Skirt(
            outwards.perp().normalize_or_zero() * self.bulge.perp_dot(outwards).signum(),
        )
    }
}

/// They are counted when first needed in a tick.
#[derive(Default)]
pub(super) struct ArrivalClusters {
    by_goal: HashMap<LatticeCoord, ArrivalCluster>,
    is_counted: bool,
    /// When each that is still growing was last joined by someone on its own side of any door.
    joined: HashMap<LatticeCoord, f64>,
}

impl ArrivalClusters {
    pub(super) fn begin_tick(&mut self, now: f64) {
        self.joined.retain(|_, joined| now - *joined < QUEUE_STOPPED);
        self.by_goal.clear();
        self.is_counted = false;
    }

    fn at(
        &mut self,
        crowd: &Crowd,
        rule: &StepRule,
        goal: Vec2,
        floor: i32,
    ) -> Option<ArrivalCluster> {
        let coord = |position: Vec2, floor| rule.coord_at(position.as_dvec2(), floor);
        if !std::mem::replace(&mut self.is_counted, true) {
            for (goal, member) in crowd.settled() {
                let gathering = self.by_goal.entry(coord(goal, member.floor)).or_default();
                gathering.squared_radii += member.radius * member.radius;
                gathering.bulge += member.feet - goal;
            }
        }
        self.by_goal.get(&coord(goal, floor)).copied()
    }

    /// `stalled` is the seconds for which the member has been held up.
    #[inline]
    pub(super) fn approach(
        &mut self,
        crowd: &Crowd,
        index: usize,
        rule: &StepRule,
        goal: Vec2,
        stalled: f32,
    ) -> Approach {
        if stalled == 0.0 && !crowd.touches_parked(index) {
            return Approach::Open;
        }
        let own = &crowd.members[index];
        match self.hindered_approach(crowd, index, rule, goal, stalled) {
            // In a door, that would only press it against the frame.
            Approach::Skirt(way) if is_door(rule, own, own.feet, way) => Approach::Open,
            approach => approach,
        }
    }

    #[inline(never)]
    fn hindered_approach(
        &mut self,
        crowd: &Crowd,
        index: usize,
        rule: &StepRule,
        goal: Vec2,
        stalled: f32,
    ) -> Approach {
        let (own, mut approach) = (&crowd.members[index], Approach::Open);
        let outwards = own.feet - goal;
        let is_in_plain_view = own.room.is_finite() && own.room + own.radius > outwards.length();
        let is_cut_off = LazyCell::new(|| !is_in_plain_view || passes_door(rule, own, goal));
        let coord = || rule.coord_at(goal.as_dvec2(), own.floor);
        let covers_goal =
            |other: &Member, position: Vec2| position.distance(goal) < own.radius + other.radius;
        for (other_index, other) in crowd.contacts(index) {
            let shared_goal = other.settled_at().filter(|&theirs| covers_goal(other, theirs));
            let is_on_goal = other.is_parked && covers_goal(other, other.feet);
            let is_close =
                || Touch::between((index, own), (other_index, other)).is_close(own, other);
            // Rivals for one goal can keep each other off it for ever, so that no gathering begins.
            let is_rival = other.bound_for().is_some_and(|theirs| covers_goal(other, theirs));
            if is_rival && stalled > CONTESTING && covers_goal(other, own.feet) && is_close() {
                return Approach::NearEnough;
            }
            // Beyond a wall or a door, nearness means nothing, and a queue that still moves is worth the wait.
            let is_queueing =
                || (stalled < SQUEEZING || self.joined.contains_key(&coord())) && *is_cut_off;
            if !is_on_goal && (shared_goal.is_none() || is_queueing()) {
                continue;
            }
            let gathering = shared_goal.and_then(|theirs| self.at(crowd, rule, theirs, own.floor));
            let excess = gathering.map(|gathering| gathering.excess(outwards, own.radius));
            let effort = excess.map_or(1.0, |excess| (1.0 + EFFORT.0 * excess).min(EFFORT.1));
            let has_no_hope = stalled > SQUEEZING * effort
                || (is_on_goal && (gathering.is_some() || other.role == Role::Fixed));
            if has_no_hope || excess.is_some_and(|excess| excess < 0.0) {
                if is_close() {
                    self.joined.extend((!*is_cut_off).then(|| (coord(), crowd.now)));
                    return Approach::NearEnough;
                }
            } else if let Some(gathering) = gathering.filter(|_| is_in_plain_view) {
                approach = gathering.skirt(outwards);
            }
        }
        // Those behind go round too, or they would pin the front row to the near side.
        if approach == Approach::Open
            && stalled > 0.0
            && is_in_plain_view
            && let Some(gathering) = self.at(crowd, rule, goal, own.floor)
            && (0.0..OUTSKIRTS).contains(&gathering.excess(outwards, own.radius))
            && gathering.bulge.dot(outwards) > 0.0
        {
            return gathering.skirt(outwards);
        }
        approach
    }
}

/// Whether the straight way to a goal leads through a narrow place.
fn passes_door(rule: &StepRule, own: &Member, goal: Vec2) -> bool {
    let (heading, stride) = ((goal - own.feet).normalize_or_zero(), 0.9 * rule.grid.cell_width());
    let looks = (0..DOOR_LOOKS).map(|look| f32::from(look) * stride);
    looks
        .take_while(|&along| along < goal.distance(own.feet))
        .any(|along| is_door(rule, own, own.feet + heading * along, heading.perp()))
}

fn is_door(rule: &StepRule, own: &Member, position: Vec2, sideways: Vec2) -> bool {
    is_narrower_than(rule, position.as_dvec2(), own.floor, sideways * (DOOR * own.radius))
}
