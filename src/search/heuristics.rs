//! What a search heads for, and the estimates that guide it there.

use bevy::math::{FloatOrd, IRect, IVec2};
use bevy::platform::collections::HashSet;
use smallvec::SmallVec;

use super::best_first::Target;
use super::goal_set::GoalSet;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::lattice::Lattice;
use crate::grid::cost::{CellCost, PathCost, STRAIGHT};
use crate::grid::derived::landmarks::{Bound, Landmarks};
use crate::grid::storage::store::Node;
use crate::request::path_request::GoalCondition;

/// One goal on a map without portals, estimated by the walk across open ground of the cheapest kind.
pub(crate) struct SingleGoal {
    node: Node,
    xy: IVec2,
    lattice: Lattice,
    cheapest: CellCost,
}

impl SingleGoal {
    pub(crate) fn new(rule: &StepRule, node: Node) -> Self {
        let (xy, lattice) = (rule.grid.store.coord(node).xy, rule.grid.lattice());
        Self { node, xy, lattice, cheapest: rule.cost_range().cheapest }
    }
}

impl Target for SingleGoal {
    const IS_SINGLE_GOAL: bool = true;

    #[inline(always)]
    fn estimate(&self, _: Node, xy: IVec2) -> PathCost {
        self.cheapest.times(self.lattice.walk_length(self.xy - xy))
    }

    #[inline(always)]
    fn is_goal(&self, node: Node) -> bool {
        node == self.node
    }
}

/// The same, estimated by the landmarks as well.
pub(crate) struct LandmarkHeuristic<'a> {
    pub(crate) goal: SingleGoal,
    pub(crate) table: &'a Landmarks,
    pub(crate) bound: Bound,
}

impl Target for LandmarkHeuristic<'_> {
    const READS_INDEX: bool = true;
    const IS_SINGLE_GOAL: bool = true;

    #[inline(always)]
    fn estimate(&self, node: Node, xy: IVec2) -> PathCost {
        self.goal.estimate(node, xy).max(self.table.estimate(&self.bound, node))
    }

    #[inline(always)]
    fn is_goal(&self, node: Node) -> bool {
        self.goal.is_goal(node)
    }
}

/// Boxes round some cells, with their floors: one for each cell if they are few, or else for each floor.
struct Zones(SmallVec<[(IRect, i32); 4]>);

impl Zones {
    fn around(coords: impl Iterator<Item = LatticeCoord> + Clone) -> Self {
        let are_few = coords.clone().nth(4).is_none();
        let mut zones = SmallVec::<[(IRect, i32); 4]>::new();
        for coord in coords {
            match zones.iter_mut().find(|zone| !are_few && zone.1 == coord.floor) {
                Some((area, _)) => *area = area.union_point(coord.xy),
                None => zones.push((IRect { min: coord.xy, max: coord.xy }, coord.floor)),
            }
        }
        Self(zones)
    }

    /// A lower bound on the length of a walk to any of them. `None` if none is on this floor.
    #[inline]
    fn walk_length(&self, lattice: Lattice, coord: LatticeCoord) -> Option<u64> {
        let level = self.0.iter().filter(|zone| zone.1 == coord.floor);
        level.map(|&(area, _)| lattice.walk_length_to_box(coord.xy, area)).min()
    }
}

/// More than any path costs, with room to add to it.
const OUT_OF_REACH: PathCost = 1 << 62;

/// Any goals, on any map.
pub(crate) struct Goals {
    /// `None` if there are too many to list, and each node is put to the aim.
    ends: Option<HashSet<Node>>,
    /// The end, if there is just one.
    pub(crate) only_end: Option<Node>,
    zones: Zones,
    /// How much shorter than to a zone the walk to an end may be.
    slack: u64,
    cheapest: CellCost,
    /// Where portals leave, and a lower bound on the rest of any path from its last portal.
    portals: Option<(Zones, PathCost)>,
    bound: Option<Bound>,
}

impl Goals {
    /// Any `ends` must be in the region of the start, if the body keeps to regions.
    pub(crate) fn new(rule: &StepRule, aim: &GoalSet, ends: Option<&[LatticeCoord]>) -> Self {
        let grid = rule.grid;
        let nodes = || ends.into_iter().flatten().map(|&coord| grid.store.node(coord));
        let (zones, slack) = match ends {
            Some(ends) => (Zones::around(ends.iter().copied()), 0),
            None => {
                // No walk across open ground is more than √2 times as long as the straight line.
                let cells =
                    aim.range().unwrap_or(0.0) * 1.4143 + f64::from(2 * rule.footprint.span().1);
                (
                    Zones::around(aim.marks.iter().map(|mark| mark.cell)),
                    (cells * STRAIGHT as f64).ceil() as u64,
                )
            }
        };
        let table = grid.landmarks().filter(|_| ends.is_some() && rule.can_use_landmarks());
        let mut goals = Self {
            ends: ends.map(|_| nodes().collect()),
            only_end: nodes().next().filter(|_| nodes().nth(1).is_none()),
            zones,
            slack,
            cheapest: rule.cost_range().cheapest,
            portals: None,
            bound: table.map(|table| table.towards(nodes())),
        };
        let rest =
            grid.portals.links().map(|link| link.cost + goals.on_foot(rule, aim, link.to)).min();
        goals.portals =
            rest.map(|rest| (Zones::around(grid.portals.links().map(|link| link.from)), rest));
        goals
    }

    /// A textbook algorithm keeps to the textbook's estimate.
    pub(crate) fn without_index(self) -> Self {
        Self { bound: None, ..self }
    }

    /// A lower bound on the cost of a path that takes no portal.
    #[inline]
    fn on_foot(&self, rule: &StepRule, aim: &GoalSet, coord: LatticeCoord) -> PathCost {
        let (lattice, threat) = (rule.grid.lattice(), aim.marks[0].cell);
        let length = match aim.reach {
            GoalCondition::Away(FloatOrd(least)) if self.ends.is_none() => {
                let short =
                    f64::from(least) * 0.999 - lattice.distance((coord.xy - threat.xy).as_dvec2());
                let cells = if coord.floor == threat.floor {
                    short.clamp(0.0, LatticeCoord::LIMIT.into())
                } else {
                    0.0
                };
                Some((cells * STRAIGHT as f64) as u64)
            }
            _ => self
                .zones
                .walk_length(lattice, coord)
                .map(|length| length.saturating_sub(self.slack)),
        };
        length.map_or(OUT_OF_REACH, |length| self.cheapest.times(length))
    }
}

/// [`Goals`], with what they borrow while a search runs.
pub(crate) struct MultiGoalHeuristic<'a> {
    pub(crate) goals: &'a Goals,
    pub(crate) aim: &'a GoalSet,
    pub(crate) rule: &'a StepRule<'a>,
}

impl Target for MultiGoalHeuristic<'_> {
    #[inline]
    fn estimate(&self, node: Node, _: IVec2) -> PathCost {
        let (goals, grid) = (self.goals, self.rule.grid);
        let coord = grid.store.coord(node);
        let mut estimate = goals.on_foot(self.rule, self.aim, coord);
        if let Some((entrances, rest)) = &goals.portals
            && let Some(length) = entrances.walk_length(grid.lattice(), coord)
        {
            estimate = estimate.min(goals.cheapest.times(length) + rest);
        }
        let surveyed = goals.bound.as_ref().zip(grid.landmarks());
        surveyed.map_or(0, |(bound, table)| table.estimate(bound, node)).max(estimate)
    }

    #[inline]
    fn is_goal(&self, node: Node) -> bool {
        match (self.goals.only_end, &self.goals.ends) {
            (Some(end), _) => node == end,
            (_, Some(ends)) => ends.contains(&node),
            _ => self.aim.reached(self.rule, self.rule.grid.store.coord(node)).is_some(),
        }
    }
}
