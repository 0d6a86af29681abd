//! Which cells will do as the end of a path, and how near the others come.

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

/// Forgives a range such as √2 for being rounded to `f32`.
const TOLERANCE: f64 = 1e-6;

/// One goal, on the map.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ResolvedGoal {
    pub(crate) cell: LatticeCoord,
    /// Where the feet should end up, if they can.
    pub(crate) wanted: DVec2,
    /// Its place in the request.
    pub(crate) index: usize,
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

/// How far a cell falls short: floors apart, then the square of the distance in cells. Less is closer.
pub(crate) type GoalDistance = (u32, i64);

/// The goals of one search.
#[derive(Debug, Clone)]
pub(crate) struct GoalSet {
    /// Never empty.
    pub(crate) marks: SmallVec<[ResolvedGoal; 1]>,
    pub(crate) reach: GoalCondition,
    occupied: Option<Arc<CellSet>>,
}

impl GoalSet {
    /// Passes over goals that are not on the map, unless all are.
    pub(crate) fn new(
        rule: &StepRule,
        goals: impl Iterator<Item = (usize, Location)>,
        reach: GoalCondition,
        occupied: Option<Arc<CellSet>>,
    ) -> Result<Self, PathError> {
        let (mut marks, mut error) = (SmallVec::new(), PathError::TargetGone);
        for (index, location) in goals {
            match ResolvedGoal::new(rule, index, location) {
                Ok(mark) => marks.push(mark),
                Err(PathError::TargetGone) => {}
                Err(other) => error = other,
            }
        }
        if marks.is_empty() { Err(error) } else { Ok(Self { marks, reach, occupied }) }
    }

    /// The same aim, at one of its goals.
    pub(crate) fn only(&self, mark: ResolvedGoal) -> Self {
        Self { marks: [mark].into(), reach: self.reach, occupied: self.occupied.clone() }
    }

    /// The error for goals that leave nowhere to stand.
    pub(crate) fn blocked(&self, rule: &StepRule) -> PathError {
        PathError::GoalBlocked { cell: rule.grid.layout.cell(self.marks[0].cell) }
    }

    /// In cells, if the goal is to come within a range.
    pub(crate) fn range(&self) -> Option<f64> {
        match self.reach {
            GoalCondition::Within(range) | GoalCondition::InSight(range) => {
                Some(f64::from(range.0) * (1.0 + TOLERANCE))
            }
            GoalCondition::On | GoalCondition::Away(_) => None,
        }
    }

    pub(crate) fn is_free(&self, rule: &StepRule, coord: LatticeCoord) -> bool {
        let covers = |cells: &Arc<CellSet>| {
            rule.footprint.offsets().any(|by| cells.contains(coord.offset(by)))
        };
        !self.occupied.as_ref().is_some_and(covers)
    }

    /// The goal that a body on `coord` has reached, if any.
    pub(crate) fn reached(&self, rule: &StepRule, coord: LatticeCoord) -> Option<ResolvedGoal> {
        let mark = self.marks.iter().find(|mark| self.reaches(rule, coord, mark))?;
        self.is_free(rule, coord).then_some(*mark)
    }

    fn reaches(&self, rule: &StepRule, coord: LatticeCoord, mark: &ResolvedGoal) -> bool {
        let is_level = coord.floor == mark.cell.floor;
        let mut cells = rule.footprint.offsets().map(|offset| coord.offset(offset));
        let distance =
            |cell: LatticeCoord| rule.grid.lattice().distance((cell.xy - mark.cell.xy).as_dvec2());
        let in_range = |cell| self.range().is_some_and(|range| distance(cell) <= range);
        match self.reach {
            GoalCondition::On => {
                is_level
                    && rule.footprint.covers(mark.cell.xy - coord.xy)
                    && self.coord_on(rule, mark) == Some(coord)
            }
            GoalCondition::Within(_) => is_level && cells.any(in_range),
            GoalCondition::InSight(_) => {
                is_level && cells.any(|cell| in_range(cell) && rule.grid.sees(cell, mark.cell))
            }
            GoalCondition::Away(FloatOrd(least)) => {
                !is_level
                    || cells.all(|cell| distance(cell) >= f64::from(least) * (1.0 - TOLERANCE))
            }
        }
    }

    /// A wide body stands as near as it can while it covers the goal.
    fn coord_on(&self, rule: &StepRule, mark: &ResolvedGoal) -> Option<LatticeCoord> {
        let covering = rule.footprint.offsets().map(|offset| mark.cell.offset(-offset));
        let distance = |&coord: &LatticeCoord| rule.centre(coord).distance_squared(mark.wanted);
        covering
            .filter(|&coord| rule.fits(coord) && self.is_free(rule, coord))
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    /// Every cell that will do, or `None` if finding them means looking at more than `effort`.
    pub(crate) fn ends(&self, rule: &StepRule, effort: f64) -> Option<SmallVec<[LatticeCoord; 1]>> {
        if self.reach == GoalCondition::On {
            return Some(self.marks.iter().filter_map(|mark| self.coord_on(rule, mark)).collect());
        }
        // On hexes a cell within range can be 1.155 times as far off along an axis.
        let span = (self.range()? * 1.155).min(f64::from(2 * LatticeCoord::LIMIT)) as i32
            + rule.footprint.span().1;
        if (2.0 * f64::from(span) + 1.0).powi(2) * self.marks.len() as f64 > effort {
            return None;
        }
        let mut ends = SmallVec::new();
        for mark in &self.marks {
            for (_, slot) in
                rule.grid.store.loaded().filter(|(_, slot)| slot.key.0.floor == mark.cell.floor)
            {
                let low = (mark.cell.xy - span).max(slot.key.0.xy);
                let high = (mark.cell.xy + span).min(slot.key.0.xy + (SIDE as i32 - 1));
                let cells =
                    (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| IVec2::new(x, y)));
                ends.extend(cells.map(|xy| LatticeCoord { xy, ..mark.cell }).filter(|&coord| {
                    rule.fits(coord) && self.is_free(rule, coord) && self.reaches(rule, coord, mark)
                }));
            }
        }
        Some(ends)
    }

    /// The goal that `coord` comes closest to, and how close.
    pub(crate) fn closest(
        &self,
        rule: &StepRule,
        coord: LatticeCoord,
    ) -> (GoalDistance, ResolvedGoal) {
        let shortfall = |mark: &ResolvedGoal| {
            let gaps = rule
                .footprint
                .offsets()
                .map(|offset| (coord.xy + offset - mark.cell.xy).as_dvec2());
            let squared =
                gaps.map(|gap| rule.grid.lattice().dot(gap, gap) as i64).min().unwrap_or(0);
            let sign = if matches!(self.reach, GoalCondition::Away(_)) { -1 } else { 1 };
            ((coord.floor.abs_diff(mark.cell.floor), sign * squared), *mark)
        };
        let nearer = |best: (GoalDistance, ResolvedGoal), next: (GoalDistance, ResolvedGoal)| {
            if next.0 < best.0 { next } else { best }
        };
        self.marks[1..].iter().map(shortfall).fold(shortfall(&self.marks[0]), nearer)
    }
}
