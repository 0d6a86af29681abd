//! When an agent whose goal is taken has come near enough.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::members::{Crowd, Member, Role};
use super::pressure::Touch;
use crate::grid::cell::Site;
use crate::grid::rule::StepRule;

/// The share of the ground round a goal that is covered by those who have arrived.
const PACKING: f32 = 0.55;
/// Seconds for which a latecomer tries to get nearer than that leaves room for.
const SQUEEZING: f32 = 1.5;

/// The sum of the squared radii of those who have arrived for each cell. It is counted when first
/// needed in a tick.
#[derive(Default)]
pub(super) struct Gatherings(HashMap<Site, f32>);

impl Gatherings {
    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    /// Whether a member on its last stretch touches someone who keeps it from its goal for good.
    pub(super) fn has_come_near_enough(
        &mut self,
        crowd: &Crowd,
        index: usize,
        rule: &StepRule,
        goal: Vec2,
        stalled: f32,
    ) -> bool {
        let own = &crowd.members[index];
        let site = |position: Vec2| rule.site_at(position.as_dvec2(), 0);
        let covers_goal =
            |other: &Member, position: Vec2| position.distance(goal) < own.radius + other.radius;
        crowd.contacts(index).any(|(other_index, other)| {
            let is_fellow = other.settled_at.is_some_and(|theirs| covers_goal(other, theirs));
            let is_squatter = other.role != Role::Walking && covers_goal(other, other.feet);
            if !(is_fellow || is_squatter)
                || !Touch::between((index, own), (other_index, other)).is_close(own, other)
            {
                return false;
            }
            if stalled > SQUEEZING || (is_squatter && (is_fellow || other.role == Role::Fixed)) {
                return true;
            }
            if self.0.is_empty() {
                for (theirs, radius) in crowd
                    .members
                    .iter()
                    .filter_map(|member| Some((member.settled_at?, member.radius)))
                {
                    *self.0.entry(site(theirs)).or_default() += radius * radius;
                }
            }
            let covered = other
                .settled_at
                .and_then(|theirs| self.0.get(&site(theirs)))
                .copied()
                .unwrap_or(0.0);
            is_fellow && own.feet.distance(goal) < (covered / PACKING).sqrt() + own.radius
        })
    }
}
