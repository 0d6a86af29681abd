//! The goals of one search, and its *ends*: the cells on which a body has reached one of them.

pub(super) mod distance;
pub(crate) mod edges;
mod kd_tree;

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use bevy::math::{DVec2, FloatOrd, IVec2};
use smallvec::SmallVec;

use self::distance::{CellBounds, GoalDistance};
use self::edges::{GoalOutline, Outline, range_in_cells};
use self::kd_tree::KdTree;
use crate::grid::agent::body::Footprint;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::lattice::HEX_AXIS_STRETCH;
use crate::grid::storage::cell_set::CellSet;
use crate::grid::storage::page::{PageKey, SIDE};
use crate::grid::storage::store::{Store, VOID};
use crate::request::error::PathError;
use crate::request::path_request::GoalCondition;
use crate::request::place::Location;

/// The relative error allowed in a range, so that √2 rounded to `f32` still takes in a diagonal.
pub(super) const TOLERANCE: f64 = 1e-6;
/// Up to this many goals are always scanned one by one.
const MAX_UNINDEXED_GOALS: usize = 16;
/// Building a k-d tree takes about as long as this many scans of its goals.
const SCANS_BEFORE_INDEXING: u32 = 8;

/// A goal that has been located on the map.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ResolvedGoal {
    pub(super) cell: LatticeCoord,
    /// Where the feet should end up, if they can.
    pub(super) wanted: DVec2,
    /// The position of the goal in the request's list.
    pub(super) index: usize,
    /// The radius of its edge about `wanted`. `None` if its edge is that of its cell.
    radius: Option<f64>,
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
        let radius = matches!(location, Location::Position(..)).then_some(0.0);
        place
            .map(|(cell, wanted)| Self { cell, wanted, index, radius })
            .ok_or(PathError::OutsideMap)
    }
}

/// An end must be this many cells nearer to `start` than to any threat.
#[derive(Debug, Clone, Copy)]
pub(super) struct Lead {
    pub(super) start: LatticeCoord,
    pub(super) cells: f64,
}

/// A k-d tree that is built once the goals have been scanned often enough to pay for it.
#[derive(Debug, Default)]
struct LazyKdTree {
    scans: AtomicU32,
    tree: OnceLock<KdTree>,
}

/// The goals of one search.
#[derive(Debug, Clone)]
pub(crate) struct GoalSet {
    /// Never empty.
    pub(super) goals: SmallVec<[ResolvedGoal; 1]>,
    pub(super) condition: GoalCondition,
    /// No end is more cells than this from its goal, if the condition is to come near one.
    range: Option<f64>,
    /// Cells that a path may cross, but not end on.
    occupied: Option<Arc<CellSet>>,
    /// Narrows the ends of a body that flees.
    pub(super) lead: Option<Lead>,
    /// Whether a wide body is on a goal wherever it covers it, and not only where it is nearest.
    takes_any_cover: bool,
    /// `None` for a few goals, and for threats.
    kd_tree: Option<Arc<LazyKdTree>>,
}

impl GoalSet {
    /// Leaves out the goals that are gone or off the map, and fails if none is left.
    pub(super) fn new(
        rule: &StepRule,
        locations: impl Iterator<Item = (usize, Location)>,
        condition: GoalCondition,
        occupied: Option<Arc<CellSet>>,
    ) -> Result<Self, PathError> {
        Self::with_outlines(rule, locations, &[], condition, occupied)
    }

    /// As [`Self::new`]. `outlines` are in order of their goals.
    pub(super) fn with_outlines(
        rule: &StepRule,
        locations: impl Iterator<Item = (usize, Location)>,
        outlines: &[GoalOutline],
        condition: GoalCondition,
        occupied: Option<Arc<CellSet>>,
    ) -> Result<Self, PathError> {
        let mut goals = SmallVec::<[ResolvedGoal; 1]>::new();
        let mut error = PathError::TargetGone;
        for (index, location) in locations {
            match ResolvedGoal::new(rule, index, location) {
                Ok(goal) => match outlines
                    .binary_search_by_key(&index, |it| it.index)
                    .map(|at| &outlines[at].outline)
                {
                    Ok(&Outline::Disc(radius)) => {
                        goals.push(ResolvedGoal { radius: Some(radius), ..goal })
                    }
                    // A body that can enter an obstacle goes to the entity itself.
                    Ok(Outline::Cells(cells))
                        if condition != GoalCondition::On || !rule.fits(goal.cell) =>
                    {
                        let part = |&cell| ResolvedGoal {
                            cell,
                            wanted: rule.centre(cell),
                            index,
                            radius: None,
                        };
                        goals.extend(cells.iter().map(part));
                    }
                    _ => goals.push(goal),
                },
                Err(PathError::TargetGone) => {}
                Err(other) => error = other,
            }
        }
        if goals.is_empty() {
            return Err(error);
        }
        let is_threat = matches!(condition, GoalCondition::Away(_));
        let kd_tree = (goals.len() > MAX_UNINDEXED_GOALS && !is_threat).then(Arc::default);
        let range = match condition {
            GoalCondition::Within(range) | GoalCondition::InSight(range) => {
                Some(f64::from(range.0) * (1.0 + TOLERANCE))
            }
            GoalCondition::EdgeToEdge(reach) => {
                let widest = goals.iter().filter_map(|goal| goal.radius).fold(0.0, f64::max);
                Some(range_in_cells(rule, reach.0.into(), widest))
            }
            GoalCondition::On | GoalCondition::Away(_) => None,
        };
        Ok(Self { goals, condition, range, occupied, lead: None, takes_any_cover: false, kd_tree })
    }

    /// The same set, with just one of its goals.
    pub(super) fn only(&self, goal: ResolvedGoal) -> Self {
        let occupied = self.occupied.clone();
        Self { goals: [goal].into(), occupied, kd_tree: None, ..*self }
    }

    /// Lets a wide body end wherever it covers a goal. Returns whether that is a change.
    pub(super) fn allow_any_cover(&mut self, rule: &StepRule) -> bool {
        let matters = self.condition == GoalCondition::On && rule.footprint != Footprint::Cell;
        matters && !std::mem::replace(&mut self.takes_any_cover, true)
    }

    /// The error for goals that leave nowhere to stand.
    pub(super) fn blocked_error(&self, rule: &StepRule) -> PathError {
        PathError::GoalBlocked { cell: rule.grid.layout.cell(self.goals[0].cell) }
    }

    /// The range in cells, if the condition is to come within one.
    pub(super) fn range(&self) -> Option<f64> {
        self.range
    }

    /// Where the feet should be on an end of this goal.
    pub(super) fn place_on(
        &self,
        rule: &StepRule,
        end: LatticeCoord,
        goal: &ResolvedGoal,
    ) -> DVec2 {
        match self.condition {
            GoalCondition::On => Some(goal.wanted),
            GoalCondition::EdgeToEdge(reach) => goal.place_in_reach(rule, end, reach.0.into()),
            _ => None,
        }
        .unwrap_or_else(|| rule.centre(end))
    }

    /// Whether a body on `coord` covers no occupied cell, and has the lead that it needs.
    pub(super) fn is_free(&self, rule: &StepRule, coord: LatticeCoord) -> bool {
        let covers = |cells: &Arc<CellSet>| {
            rule.footprint.offsets().any(|by| cells.contains(coord.offset(by)))
        };
        let lacks = |Lead { start, cells }| {
            self.nearest_threat(rule, coord).0.cells()
                < GoalDistance::between(rule, coord, start).cells() + cells
        };
        !self.occupied.as_ref().is_some_and(covers) && !self.lead.is_some_and(lacks)
    }

    /// Calls `visit` with the position in `goals` of every goal that is within `limit` of a body
    /// somewhere in `area`, and perhaps of others. `visit` may lower the limit.
    #[inline]
    pub(super) fn visit_near(
        &self,
        rule: &StepRule,
        area: CellBounds,
        mut limit: GoalDistance,
        mut visit: impl FnMut(usize, &mut GoalDistance),
    ) {
        if let Some(tree) = self.kd_tree(rule) {
            tree.visit_near(&area.covered_by(rule.footprint), &mut limit, &mut visit);
        } else {
            (0..self.goals.len()).for_each(|position| visit(position, &mut limit));
        }
    }

    #[inline]
    fn kd_tree(&self, rule: &StepRule) -> Option<&KdTree> {
        let LazyKdTree { scans, tree } = self.kd_tree.as_deref()?;
        if tree.get().is_none() && scans.fetch_add(1, Ordering::Relaxed) < SCANS_BEFORE_INDEXING {
            return None;
        }
        let cells = self.goals.iter().map(|goal| goal.cell);
        Some(tree.get_or_init(|| KdTree::new(cells, rule.grid.layout.is_hex())))
    }

    /// The goal that a body on `coord` has reached, if any. Of several, the first. A body that flees must be far from all.
    pub(crate) fn reached(&self, rule: &StepRule, coord: LatticeCoord) -> Option<ResolvedGoal> {
        if matches!(self.condition, GoalCondition::Away(_)) {
            let (_, nearest) = self.nearest_threat(rule, coord);
            return (self.reaches(rule, coord, &nearest) && self.is_free(rule, coord))
                .then_some(nearest);
        }
        let squared = self.range().map_or(0, |range| (range * range + 1.0) as i64);
        let limit = GoalDistance { floors: 0, squared };
        let mut first = None;
        self.visit_near(rule, CellBounds::of(coord), limit, |position, _| {
            if first.is_none_or(|first| position < first)
                && self.reaches(rule, coord, &self.goals[position])
            {
                first = Some(position);
            }
        });
        let goal = self.goals[first?];
        self.is_free(rule, coord).then_some(goal)
    }

    fn reaches(&self, rule: &StepRule, coord: LatticeCoord, goal: &ResolvedGoal) -> bool {
        let GoalDistance { floors, squared } = GoalDistance::between(rule, coord, goal.cell);
        let distance = (squared as f64).sqrt();
        let in_range = |distance: f64| self.range().is_some_and(|range| distance <= range);
        let sees_goal = |cell: LatticeCoord| {
            in_range(rule.grid.lattice().distance((cell.xy - goal.cell.xy).as_dvec2()))
                && rule.grid.has_line_of_sight(cell, goal.cell)
        };
        match self.condition {
            GoalCondition::On => {
                floors == 0
                    && squared == 0
                    && (self.takes_any_cover || self.coord_on(rule, goal) == Some(coord))
            }
            GoalCondition::Within(_) => floors == 0 && in_range(distance),
            GoalCondition::InSight(_) => {
                floors == 0
                    && in_range(distance)
                    && rule.footprint.offsets().any(|offset| sees_goal(coord.offset(offset)))
            }
            GoalCondition::EdgeToEdge(FloatOrd(reach)) => {
                floors == 0
                    && in_range(distance)
                    && goal.place_in_reach(rule, coord, reach.into()).is_some()
            }
            GoalCondition::Away(FloatOrd(least)) => {
                floors > 0 || distance >= f64::from(least) * (1.0 - TOLERANCE)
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
        if self.condition == GoalCondition::On && !self.takes_any_cover {
            return Some(self.goals.iter().filter_map(|goal| self.coord_on(rule, goal)).collect());
        }
        let side = 2.0 * f64::from(self.span_of_ends(rule)?) + 1.0;
        if side * side * self.goals.len() as f64 > max_cells && !self.takes_any_cover {
            return None;
        }
        let mut ends = SmallVec::new();
        for goal in &self.goals {
            self.ends_of(rule, goal).for_each(|end| ends.push(end));
        }
        Some(ends)
    }

    /// Whether the goals leave the body nowhere to stand.
    pub(super) fn is_blocked(&self, rule: &StepRule) -> bool {
        !matches!(self.condition, GoalCondition::Away(_))
            && self.goals.iter().all(|goal| self.ends_of(rule, goal).next().is_none())
    }

    /// How far an end can be from its goal along either axis, if a goal has several.
    fn span_of_ends(&self, rule: &StepRule) -> Option<i32> {
        if self.takes_any_cover {
            return Some(rule.footprint.span().1);
        }
        let cells = (self.range()? * HEX_AXIS_STRETCH).min(f64::from(2 * LatticeCoord::LIMIT));
        Some(cells as i32 + rule.footprint.span().1)
    }

    /// The ends of one goal. Those of a threat are not listed.
    pub(super) fn ends_of(
        &self,
        rule: &StepRule,
        goal: &ResolvedGoal,
    ) -> impl Iterator<Item = LatticeCoord> {
        let has_one_end = self.condition == GoalCondition::On && !self.takes_any_cover;
        let only_end = has_one_end.then(|| self.coord_on(rule, goal)).flatten();
        let store = &rule.grid.store;
        let in_range = self.span_of_ends(rule).into_iter().flat_map(move |span| {
            slots_near(store, goal.cell, span).into_iter().flat_map(move |slot| {
                let corner = store.slots()[slot].key.0.xy;
                let low = (goal.cell.xy - span).max(corner);
                let high = (goal.cell.xy + span).min(corner + (SIDE as i32 - 1));
                points_between(low, high).map(|xy| LatticeCoord { xy, ..goal.cell })
            })
        });
        only_end.into_iter().chain(in_range.filter(|&coord| {
            rule.fits(coord) && self.is_free(rule, coord) && self.reaches(rule, coord, goal)
        }))
    }

    /// The goal that `coord` comes closest to, and how close. Of goals that tie, the first.
    pub(super) fn closest(
        &self,
        rule: &StepRule,
        coord: LatticeCoord,
    ) -> (GoalDistance, ResolvedGoal) {
        self.closest_within(rule, coord, GoalDistance::MAX).expect("a goal set is never empty")
    }

    /// As [`Self::closest`], or `None` if every goal is farther than `limit`.
    #[inline]
    pub(super) fn closest_within(
        &self,
        rule: &StepRule,
        coord: LatticeCoord,
        limit: GoalDistance,
    ) -> Option<(GoalDistance, ResolvedGoal)> {
        if matches!(self.condition, GoalCondition::Away(_)) {
            let (distance, threat) = self.nearest_threat(rule, coord);
            let distance = GoalDistance { squared: -distance.squared, ..distance };
            return (distance <= limit).then_some((distance, threat));
        }
        let mut best = None;
        self.visit_near(rule, CellBounds::of(coord), limit, |position, limit| {
            let distance = GoalDistance::between(rule, coord, self.goals[position].cell);
            if distance <= *limit && best.is_none_or(|best| (distance, position) < best) {
                best = Some((distance, position));
                *limit = distance;
            }
        });
        best.map(|(distance, position)| (distance, self.goals[position]))
    }

    fn nearest_threat(&self, rule: &StepRule, coord: LatticeCoord) -> (GoalDistance, ResolvedGoal) {
        let threats =
            self.goals.iter().map(|&goal| (GoalDistance::between(rule, coord, goal.cell), goal));
        threats.min_by_key(|&(distance, _)| distance).expect("a goal set is never empty")
    }

    /// A lower bound on how close a body in `area` comes to a goal, or `None` if that bound is
    /// above `limit`. The goals must not be threats.
    pub(super) fn lower_bound_within(
        &self,
        rule: &StepRule,
        area: CellBounds,
        limit: GoalDistance,
    ) -> Option<GoalDistance> {
        let covered = area.covered_by(rule.footprint);
        let mut least = None;
        self.visit_near(rule, area, limit, |position, limit| {
            let goal = CellBounds::of(self.goals[position].cell);
            let distance = covered.distance_to(&goal, rule.grid.layout.is_hex());
            if distance <= *limit {
                least = Some(distance);
                // Only a nearer goal matters now, and many may tie inside the area.
                *limit = GoalDistance { squared: distance.squared - 1, ..distance };
            }
        });
        least
    }
}

/// The slots of the pages that have a cell within `span` of `middle` on both axes, in order.
fn slots_near(store: &Store, middle: LatticeCoord, span: i32) -> SmallVec<[usize; 4]> {
    let first = PageKey::of(middle.offset(IVec2::splat(-span)));
    let last = PageKey::of(middle.offset(IVec2::splat(span)));
    let last_offset = (last.0.xy - first.0.xy) / SIDE as i32;
    if (last_offset + 1).as_u64vec2().element_product() > store.page_count() as u64 {
        let is_near = |PageKey(corner)| {
            corner.floor == middle.floor && corner.xy.clamp(first.0.xy, last.0.xy) == corner.xy
        };
        return store
            .loaded()
            .filter(|(_, slot)| is_near(slot.key))
            .map(|(slot, _)| slot)
            .collect();
    }
    let keys = points_between(IVec2::ZERO, last_offset).map(|pages| first.shifted(pages));
    let mut slots: SmallVec<_> =
        keys.map(|key| store.slot_of(key)).filter(|&slot| slot != VOID).collect();
    slots.sort_unstable();
    slots
}

/// The points of a box, row by row. Both corners are inside it.
fn points_between(low: IVec2, high: IVec2) -> impl Iterator<Item = IVec2> {
    (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| IVec2::new(x, y)))
}

#[cfg(test)]
pub(super) mod tests;
