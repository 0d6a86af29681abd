//! Which cells will do as the end of a path, and how near the others come.

use std::sync::Arc;

use bevy::math::{DVec2, FloatOrd, IVec2};
use smallvec::SmallVec;

use super::error::PathError;
use super::place::Location;
use super::request::Reach;
use crate::grid::cell::Site;
use crate::grid::cell_set::CellSet;
use crate::grid::page::SIDE;
use crate::grid::rule::StepRule;

/// Forgives a range such as √2 for being rounded to `f32`.
const TOLERANCE: f64 = 1e-6;

/// One goal, on the map.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Mark {
    pub(crate) cell: Site,
    /// Where the feet should end up, if they can.
    pub(crate) wanted: DVec2,
    /// Its place in the request.
    pub(crate) index: usize,
}

impl Mark {
    fn new(rule: &StepRule, index: usize, location: Location) -> Result<Self, PathError> {
        let grid = rule.grid;
        let place = match location {
            Location::Gone => return Err(PathError::TargetGone),
            Location::Position(position, floor) => {
                grid.site_at(position, floor).map(|site| (site, position.as_dvec2()))
            }
            Location::Cell(cell) => {
                let site = grid.layout.site(cell);
                grid.contains(cell).then(|| (site, rule.centre(site)))
            }
        };
        place.map(|(cell, wanted)| Self { cell, wanted, index }).ok_or(PathError::OutsideMap)
    }
}

/// How far a cell falls short: floors apart, then the square of the distance in cells. Less is closer.
pub(super) type Shortfall = (u32, i64);

/// The goals of one search.
#[derive(Debug, Clone)]
pub(crate) struct Aim {
    /// Never empty.
    pub(super) marks: SmallVec<[Mark; 1]>,
    pub(super) reach: Reach,
    occupied: Option<Arc<CellSet>>,
}

impl Aim {
    /// Passes over goals that are not on the map, unless all are.
    pub(super) fn new(
        rule: &StepRule,
        goals: impl Iterator<Item = (usize, Location)>,
        reach: Reach,
        occupied: Option<Arc<CellSet>>,
    ) -> Result<Self, PathError> {
        let (mut marks, mut error) = (SmallVec::new(), PathError::TargetGone);
        for (index, location) in goals {
            match Mark::new(rule, index, location) {
                Ok(mark) => marks.push(mark),
                Err(PathError::TargetGone) => {}
                Err(other) => error = other,
            }
        }
        if marks.is_empty() { Err(error) } else { Ok(Self { marks, reach, occupied }) }
    }

    /// The same aim, at one of its goals.
    pub(super) fn only(&self, mark: Mark) -> Self {
        Self { marks: [mark].into(), reach: self.reach, occupied: self.occupied.clone() }
    }

    /// The error for goals that leave nowhere to stand.
    pub(super) fn blocked(&self, rule: &StepRule) -> PathError {
        PathError::GoalBlocked { cell: rule.grid.layout.cell(self.marks[0].cell) }
    }

    /// In cells, if the goal is to come within a range.
    pub(super) fn range(&self) -> Option<f64> {
        match self.reach {
            Reach::Within(range) | Reach::InSight(range) => {
                Some(f64::from(range.0) * (1.0 + TOLERANCE))
            }
            Reach::On | Reach::Away(_) => None,
        }
    }

    pub(super) fn is_free(&self, rule: &StepRule, site: Site) -> bool {
        let covers = |cells: &Arc<CellSet>| {
            rule.footprint.offsets().any(|by| cells.contains(site.offset(by)))
        };
        !self.occupied.as_ref().is_some_and(covers)
    }

    /// The goal that a body on `site` has reached, if any.
    pub(crate) fn reached(&self, rule: &StepRule, site: Site) -> Option<Mark> {
        let mark = self.marks.iter().find(|mark| self.reaches(rule, site, mark))?;
        self.is_free(rule, site).then_some(*mark)
    }

    fn reaches(&self, rule: &StepRule, site: Site, mark: &Mark) -> bool {
        let is_level = site.floor == mark.cell.floor;
        let mut cells = rule.footprint.offsets().map(|offset| site.offset(offset));
        let distance =
            |cell: Site| rule.grid.lattice().distance((cell.xy - mark.cell.xy).as_dvec2());
        let in_range = |cell| self.range().is_some_and(|range| distance(cell) <= range);
        match self.reach {
            Reach::On => {
                is_level
                    && rule.footprint.covers(mark.cell.xy - site.xy)
                    && self.site_on(rule, mark) == Some(site)
            }
            Reach::Within(_) => is_level && cells.any(in_range),
            Reach::InSight(_) => {
                is_level && cells.any(|cell| in_range(cell) && rule.grid.sees(cell, mark.cell))
            }
            Reach::Away(FloatOrd(least)) => {
                !is_level
                    || cells.all(|cell| distance(cell) >= f64::from(least) * (1.0 - TOLERANCE))
            }
        }
    }

    /// A wide body stands as near as it can while it covers the goal.
    fn site_on(&self, rule: &StepRule, mark: &Mark) -> Option<Site> {
        let covering = rule.footprint.offsets().map(|offset| mark.cell.offset(-offset));
        let distance = |&site: &Site| rule.centre(site).distance_squared(mark.wanted);
        covering
            .filter(|&site| rule.fits(site) && self.is_free(rule, site))
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    /// Every site that will do, or `None` if finding them means looking at more than `effort`.
    pub(super) fn ends(&self, rule: &StepRule, effort: f64) -> Option<SmallVec<[Site; 1]>> {
        if self.reach == Reach::On {
            return Some(self.marks.iter().filter_map(|mark| self.site_on(rule, mark)).collect());
        }
        // On hexes a cell within range can be 1.155 times as far off along an axis.
        let span = (self.range()? * 1.155).min(f64::from(2 * Site::LIMIT)) as i32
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
                ends.extend(cells.map(|xy| Site { xy, ..mark.cell }).filter(|&site| {
                    rule.fits(site) && self.is_free(rule, site) && self.reaches(rule, site, mark)
                }));
            }
        }
        Some(ends)
    }

    /// The goal that `site` comes closest to, and how close.
    pub(super) fn closest(&self, rule: &StepRule, site: Site) -> (Shortfall, Mark) {
        let shortfall = |mark: &Mark| {
            let gaps =
                rule.footprint.offsets().map(|offset| (site.xy + offset - mark.cell.xy).as_dvec2());
            let squared =
                gaps.map(|gap| rule.grid.lattice().dot(gap, gap) as i64).min().unwrap_or(0);
            let sign = if matches!(self.reach, Reach::Away(_)) { -1 } else { 1 };
            ((site.floor.abs_diff(mark.cell.floor), sign * squared), *mark)
        };
        let nearer = |best: (Shortfall, Mark), next: (Shortfall, Mark)| {
            if next.0 < best.0 { next } else { best }
        };
        self.marks[1..].iter().map(shortfall).fold(shortfall(&self.marks[0]), nearer)
    }
}
