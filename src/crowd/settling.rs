//! When an agent whose goal is taken has come near enough.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::members::{Crowd, Member, Role};
use super::pressure::Touch;
use crate::grid::cell::Site;
use crate::grid::rule::StepRule;

/// The share of the ground round a goal that is covered by those who have arrived. It is half of what
/// they could cover, since they often all come from one side.
const PACKING: f32 = 0.42;
/// Seconds for which a latecomer tries to get nearer than that leaves room for.
const SQUEEZING: f32 = 1.5;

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
struct Gathering {
    squared_radii: f32,
    /// The sum of their offsets from their goals.
    bulge: Vec2,
}

/// They are counted when first needed in a tick.
#[derive(Default)]
pub(super) struct Gatherings(HashMap<Site, Gathering>);

impl Gatherings {
    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    fn at(&mut self, crowd: &Crowd, rule: &StepRule, goal: Vec2) -> Gathering {
        let site = |position: Vec2| rule.site_at(position.as_dvec2(), 0);
        if self.0.is_empty() {
            for (goal, member) in
                crowd.members.iter().filter_map(|member| Some((member.settled_at?, member)))
            {
                let gathering = self.0.entry(site(goal)).or_default();
                gathering.squared_radii += member.radius * member.radius;
                gathering.bulge += member.feet - goal;
            }
        }
        self.0.get(&site(goal)).copied().unwrap_or_default()
    }

    /// `stalled` is the seconds for which the member has been held up.
    pub(super) fn approach(
        &mut self,
        crowd: &Crowd,
        index: usize,
        rule: &StepRule,
        goal: Vec2,
        stalled: f32,
    ) -> Approach {
        let (own, mut approach) = (&crowd.members[index], Approach::Open);
        let covers_goal =
            |other: &Member, position: Vec2| position.distance(goal) < own.radius + other.radius;
        for (other_index, other) in crowd.contacts(index) {
            let shared_goal = other.settled_at.filter(|&theirs| covers_goal(other, theirs));
            let is_on_goal = other.is_parked && covers_goal(other, other.feet);
            if shared_goal.is_none() && !is_on_goal {
                continue;
            }
            let gathering = shared_goal.map(|theirs| self.at(crowd, rule, theirs));
            let outwards = own.feet - goal;
            let is_inside = |gathering: Gathering| {
                outwards.length() < (gathering.squared_radii / PACKING).sqrt() + own.radius
            };
            let has_no_hope = stalled > SQUEEZING
                || (is_on_goal && (gathering.is_some() || other.role == Role::Fixed));
            if has_no_hope || gathering.is_some_and(is_inside) {
                if Touch::between((index, own), (other_index, other)).is_close(own, other) {
                    return Approach::NearEnough;
                }
            } else if let Some(Gathering { bulge, .. }) = gathering {
                approach = Approach::Skirt(
                    outwards.perp().normalize_or_zero() * bulge.perp_dot(outwards).signum(),
                );
            }
        }
        approach
    }
}
