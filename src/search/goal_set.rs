//! The goals of one search, and its *ends*: the cells on which a body has reached one of them.

use std::sync::Arc;

use bevy::math::{DVec2, FloatOrd, IVec2};
use smallvec::SmallVec;

use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::storage::cell_set::CellSet;
use crate::grid::storage::page::SIDE;
use crate::request::error::PathError;
use crate::request::path_request::GoalCondition;
use crate::request::place::Location;

/// The relative error allowed in a range, so that √2 rounded to `f32` still takes in a diagonal.
const TOLERANCE: f64 = 1e-6;

/// A goal that has been located on the map.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ResolvedGoal {
    pub(super) cell: LatticeCoord,
    /// Where the feet should end up, if they can.
    pub(super) wanted: DVec2,
    /// The position of the goal in the request's list.
    pub(super) index: usize,
}

impl ResolvedGoal {
    fn new(rule: &StepRule, index: usize, location: Location) -> Result<Self, PathError> {
        let grid = rule.grid;
        let place = match location {
            Location::Gone => return Err(PathError::TargetGone),
            Location::Position(position, floor) => {
                grid.coord_at(position, floor).map(|coord| (coord, position.as_dvec2()))
            }
            Location::Cell(cell) => {
                let coord = grid.layout.coord(cell);
                grid.contains(cell).then(|| (coord, rule.centre(coord)))
            }
        };
        place.map(|(cell, wanted)| Self { cell, wanted, index }).ok_or(PathError::OutsideMap)
    }
}

/// How far a cell is from meeting a goal. Less is closer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct GoalDistance {
    floors: u32,
    /// The square of the distance in cells. It is negated for a threat, where farther is better.
    squared: i64,
}

/// The goals of one search.
#[derive(Debug, Clone)]
pub(crate) struct GoalSet {
    /// Never empty.
    pub(super) goals: SmallVec<[ResolvedGoal; 1]>,
    pub(super) condition: GoalCondition,
    /// Cells that a path may cross, but not end on.
    occupied: Option<Arc<CellSet>>,
}

impl GoalSet {
    /// Leaves out the goals that are gone or off the map, and fails if none is left.
    pub(super) fn new(
        rule: &StepRule,
        locations: impl Iterator<Item = (usize, Location)>,
        condition: GoalCondition,
        occupied: Option<Arc<CellSet>>,
    ) -> Result<Self, PathError> {
        let mut goals = SmallVec::new();
        let mut error = PathError::TargetGone;
        for (index, location) in locations {
            match ResolvedGoal::new(rule, index, location) {
                Ok(goal) => goals.push(goal),
                Err(PathError::TargetGone) => {}
                Err(other) => error = other,
            }
        }
        if goals.is_empty() { Err(error) } else { Ok(Self { goals, condition, occupied }) }
    }

    /// The same set, with just one of its goals.
    pub(super) fn only(&self, goal: ResolvedGoal) -> Self {
        Self { goals: [goal].into(), condition: self.condition, occupied: self.occupied.clone() }
    }

    /// The error for goals that leave nowhere to stand.
    pub(super) fn blocked_error(&self, rule: &StepRule) -> PathError {
        PathError::GoalBlocked { cell: rule.grid.layout.cell(self.goals[0].cell) }
    }

    /// The range in cells, if the condition is to come within one.
    pub(super) fn range(&self) -> Option<f64> {
        match self.condition {
            GoalCondition::Within(range) | GoalCondition::InSight(range) => {
                Some(f64::from(range.0) * (1.0 + TOLERANCE))
            }
            GoalCondition::On | GoalCondition::Away(_) => None,
        }
    }

    /// Whether a body on `coord` covers no occupied cell.
    pub(super) fn is_free(&self, rule: &StepRule, coord: LatticeCoord) -> bool {
        let covers = |cells: &Arc<CellSet>| {
            rule.footprint.offsets().any(|by| cells.contains(coord.offset(by)))
        };
        !self.occupied.as_ref().is_some_and(covers)
    }

    /// The goal that a body on `coord` has reached, if any.
    pub(crate) fn reached(&self, rule: &StepRule, coord: LatticeCoord) -> Option<ResolvedGoal> {
        let goal = self.goals.iter().find(|goal| self.reaches(rule, coord, goal))?;
        self.is_free(rule, coord).then_some(*goal)
    }

    fn reaches(&self, rule: &StepRule, coord: LatticeCoord, goal: &ResolvedGoal) -> bool {
        let is_same_floor = coord.floor == goal.cell.floor;
        let mut cells = rule.footprint.offsets().map(|offset| coord.offset(offset));
        let distance =
            |cell: LatticeCoord| rule.grid.lattice().distance((cell.xy - goal.cell.xy).as_dvec2());
        let in_range = |cell| self.range().is_some_and(|range| distance(cell) <= range);
        match self.condition {
            GoalCondition::On => {
                is_same_floor
                    && rule.footprint.covers(goal.cell.xy - coord.xy)
                    && self.coord_on(rule, goal) == Some(coord)
            }
            GoalCondition::Within(_) => is_same_floor && cells.any(in_range),
            GoalCondition::InSight(_) => {
                is_same_floor
                    && cells
                        .any(|cell| in_range(cell) && rule.grid.has_line_of_sight(cell, goal.cell))
            }
            GoalCondition::Away(FloatOrd(least)) => {
                !is_same_floor
                    || cells.all(|cell| distance(cell) >= f64::from(least) * (1.0 - TOLERANCE))
            }
        }
    }

    /// The one cell on which the body counts as being on the goal. A wide body stands as near as it
    /// can while it covers the goal.
    fn coord_on(&self, rule: &StepRule, goal: &ResolvedGoal) -> Option<LatticeCoord> {
        let covering = rule.footprint.offsets().map(|offset| goal.cell.offset(-offset));
        let distance = |&coord: &LatticeCoord| rule.centre(coord).distance_squared(goal.wanted);
        covering
            .filter(|&coord| rule.fits(coord) && self.is_free(rule, coord))
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    /// Every end, or `None` if listing them means looking at more than `max_cells`.
    pub(super) fn ends(
        &self,
        rule: &StepRule,
        max_cells: f64,
    ) -> Option<SmallVec<[LatticeCoord; 1]>> {
        if self.condition == GoalCondition::On {
            return Some(self.goals.iter().filter_map(|goal| self.coord_on(rule, goal)).collect());
        }
        // On hexes a cell within range can be 1.155 times as far off along an axis.
        let span = (self.range()? * 1.155).min(f64::from(2 * LatticeCoord::LIMIT)) as i32
            + rule.footprint.span().1;
        if (2.0 * f64::from(span) + 1.0).powi(2) * self.goals.len() as f64 > max_cells {
            return None;
        }
        let mut ends = SmallVec::new();
        for goal in &self.goals {
            for (_, slot) in rule.grid.store.loaded() {
                if slot.key.0.floor != goal.cell.floor {
                    continue;
                }
                let low = (goal.cell.xy - span).max(slot.key.0.xy);
                let high = (goal.cell.xy + span).min(slot.key.0.xy + (SIDE as i32 - 1));
                let cells =
                    (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| IVec2::new(x, y)));
                ends.extend(cells.map(|xy| LatticeCoord { xy, ..goal.cell }).filter(|&coord| {
                    rule.fits(coord) && self.is_free(rule, coord) && self.reaches(rule, coord, goal)
                }));
            }
        }
        Some(ends)
    }

    /// The goal that `coord` comes closest to, and how close. Of goals that tie, the first.
    pub(super) fn closest(
        &self,
        rule: &StepRule,
        coord: LatticeCoord,
    ) -> (GoalDistance, ResolvedGoal) {
        let measure = |goal: &ResolvedGoal| {
            let gaps = rule
                .footprint
                .offsets()
                .map(|offset| (coord.xy + offset - goal.cell.xy).as_dvec2());
            let squared =
                gaps.map(|gap| rule.grid.lattice().dot(gap, gap) as i64).min().unwrap_or(0);
            let sign = if matches!(self.condition, GoalCondition::Away(_)) { -1 } else { 1 };
            let floors = coord.floor.abs_diff(goal.cell.floor);
            (GoalDistance { floors, squared: sign * squared }, *goal)
        };
        let nearer = |best: (GoalDistance, ResolvedGoal), next: (GoalDistance, ResolvedGoal)| {
            if next.0 < best.0 { next } else { best }
        };
        self.goals[1..].iter().map(measure).fold(measure(&self.goals[0]), nearer)
    }
}
