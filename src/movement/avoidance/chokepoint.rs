//! Measures how much room the walls leave a body.

use bevy::math::{DVec2, Vec2};

use crate::grid::agent::step_rule::StepRule;

/// Whether a body at `feet` has less room to move from side to side than `across`.
pub(super) fn is_narrower_than(rule: &StepRule, feet: DVec2, floor: i32, across: Vec2) -> bool {
    let sweep = rule.sliding_sweep(floor);
    let across = across.as_dvec2();
    let free_share =
        |line: DVec2| rule.contact(&sweep, feet, feet + line).map_or(1.0, |wall| wall.share);
    free_share(across) + free_share(-across) < 1.0
}
