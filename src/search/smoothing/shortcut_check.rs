//! Tests whether a straight line is a shortcut, as [`StepRule::is_shortcut`] does, but a piece at a time.
//!
//! The cost of a line reads a wide body's whole footprint in every cell, so one long line can take
//! longer than a tick.

use super::candidates::CandidatePoint;
use crate::grid::agent::step_rule::StepRule;

/// About the most work for one piece of a line.
const PIECE_WORK: u64 = 2_000;
/// The work of any sweep, for each cell of the body's width.
const SWEEP_WORK: u64 = 6;

/// How far the test of one line has come.
#[derive(Default)]
pub(super) struct LineTest {
    /// The pieces that have been found clear.
    pieces_done: u64,
    cost: f64,
}

impl LineTest {
    /// Tests the next piece, and adds to `work`. Returns the answer once there is one.
    pub(super) fn advance(
        &mut self,
        rule: &StepRule,
        from: &CandidatePoint,
        to: &CandidatePoint,
        floor: i32,
        work: &mut u64,
    ) -> Option<bool> {
        let offset = rule.lattice_point(to.position) - rule.lattice_point(from.position);
        let cells = offset.abs().element_sum() as u64;
        let width = body_width(rule);
        if self.pieces_done == 0 {
            let contact = rule.contact(&rule.sweep(floor), from.position, to.position);
            let swept = (contact.map_or(1.0, |contact| contact.share) * cells as f64) as u64;
            *work += SWEEP_WORK * width + swept * (width + 16) / 32;
            if contact.is_some() {
                return Some(false);
            }
        }
        let line_work = line_work(rule, cells);
        let pieces = line_work.div_ceil(PIECE_WORK).max(1);
        *work += line_work / pieces;
        let cut = |piece: u64| from.position.lerp(to.position, piece as f64 / pieces as f64);
        let Some(cost) = rule.line_cost(cut(self.pieces_done), cut(self.pieces_done + 1), floor)
        else {
            return Some(false);
        };
        self.cost += cost;
        self.pieces_done += 1;
        if self.cost > (to.cost - from.cost) * (1.0 + 1e-6) {
            Some(false)
        } else {
            (self.pieces_done == pieces).then_some(true)
        }
    }
}

/// About the work of [`StepRule::line_cost`] over this many cells.
pub(super) fn line_work(rule: &StepRule, cells: u64) -> u64 {
    let width = body_width(rule);
    let reads_cells = width > 1 || !rule.cost_range().is_uniform();
    if reads_cells { cells * (cost_work(rule) + width / 2) } else { 1 }
}

/// The width of the body's footprint, in cells.
pub(super) fn body_width(rule: &StepRule) -> u64 {
    let (low, high) = rule.footprint.span();
    u64::from(high.abs_diff(low)) + 1
}

/// About the work of [`StepRule::cost`], which reads three cells of a footprint for two units.
pub(super) fn cost_work(rule: &StepRule) -> u64 {
    if rule.cost_range().is_uniform() { 1 } else { (2 * body_width(rule).pow(2)).div_ceil(3) }
}
