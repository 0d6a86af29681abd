//! The heuristic and the goal test for any request: many goals, ranges, fleeing, portals and floors.
//!
//! An *end* is a cell on which the search may finish, since the body has reached a goal there. A *stop*
//! is a cell that a jump must not pass over: one that may be an end, or is next to a blocked cell.
//!
//! The estimate is the distance to the nearest box round the goals or, if that is less, the distance
//! to the nearest portal plus the least that can follow one. Landmarks (ALT) raise it where they apply.
//! For an agent that flees, it is how much further from the threat the agent has yet to get.

use bevy::math::{FloatOrd, IRect, IVec2};
use smallvec::SmallVec;

use super::SearchHeuristic;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::lattice::HEX_AXIS_STRETCH;
use crate::grid::coordinates::lattice::Lattice;
use crate::grid::cost::{CellCost, PathCost, STRAIGHT};
use crate::grid::index::cell_landmarks::{LandmarkBound, Landmarks};
use crate::grid::storage::page::SIDE;
use crate::grid::storage::store::Node;
use crate::request::path_request::GoalCondition;
use crate::search::goal_set::GoalSet;
use crate::search::stop_cells::StopCells;

/// More than any path costs, with room to add to it.
const OUT_OF_REACH: PathCost = 1 << 62;

/// When the ends are too many to list, a square round each goal is marked as stops, one row of one
/// page at a time. Past this many rows, testing every node for a goal is quicker.
const MAX_LINES_TO_MARK: f64 = (1 << 19) as f64;

/// With more ends than this, reading their landmark distances takes longer than it saves.
pub(crate) const MAX_ENDS_FOR_LANDMARKS: usize = 512;

/// Up to this many cells get a bounding box each.
const MAX_SEPARATE_BOXES: usize = 4;

/// [`GoalBounds`], with what they borrow while a search runs.
pub(crate) struct GeneralHeuristic<'a> {
    bounds: &'a GoalBounds,
    goal_set: &'a GoalSet,
    rule: &'a StepRule<'a>,
    lattice: Lattice,
    landmarks: Option<(&'a Landmarks, &'a LandmarkBound)>,
}

impl<'a> GeneralHeuristic<'a> {
    pub(crate) fn new(
        bounds: &'a GoalBounds,
        goal_set: &'a GoalSet,
        rule: &'a StepRule<'a>,
    ) -> Self {
        let landmarks = rule.landmarks().zip(bounds.landmark_bound.as_ref());
        Self { bounds, goal_set, rule, lattice: rule.grid.lattice(), landmarks }
    }
}

impl SearchHeuristic for GeneralHeuristic<'_> {
    const DEFERS_RELAXATION: bool = true;

    #[inline(always)]
    fn estimate(&self, node: Node, xy: IVec2) -> PathCost {
        let bounds = self.bounds;
        let estimate = match bounds.only_box {
            Some(area) => bounds.cheapest.times(self.lattice.walk_length_to_box(xy, area)),
            None => {
                let floor = self.rule.grid.store.slots()[node.slot()].key.0.floor;
                self.distance(LatticeCoord { xy, floor })
            }
        };
        match self.landmarks {
            Some((landmarks, bound)) => estimate.max(landmarks.estimate(bound, node)),
            None => estimate,
        }
    }

    #[inline(always)]
    fn is_goal(&self, node: Node) -> bool {
        let bounds = self.bounds;
        match &bounds.goal_test {
            GoalTest::IsStop => bounds.stops.contains(node),
            GoalTest::Listed(ends) => {
                bounds.stops.contains(node) && ends.binary_search(&node).is_ok()
            }
            GoalTest::AmongStops => bounds.stops.contains(node) && self.has_reached(node),
            GoalTest::Anywhere => self.has_reached(node),
        }
    }

    #[inline(always)]
    fn is_stop(&self, node: Node) -> bool {
        matches!(self.bounds.goal_test, GoalTest::Anywhere) | self.bounds.stops.contains(node)
    }
}

impl GeneralHeuristic<'_> {
    /// The estimate without landmarks, on any floor and by way of any portal.
    #[inline]
    fn distance(&self, coord: LatticeCoord) -> PathCost {
        let bounds = self.bounds;
        let on_foot = bounds.on_foot(self.lattice, self.goal_set, coord);
        match &bounds.portals {
            // No portal helps a node that is nearer to a goal than every exit is.
            Some(portals) if portals.least_remaining < on_foot => {
                let length = portals.entrances.walk_length(self.lattice, coord);
                length.map_or(on_foot, |length| {
                    on_foot.min(bounds.cheapest.times(length) + portals.least_remaining)
                })
            }
            _ => on_foot,
        }
    }

    #[inline(never)]
    fn has_reached(&self, node: Node) -> bool {
        self.goal_set.reached(self.rule, self.rule.grid.store.coord(node)).is_some()
    }
}

/// How to tell whether a node is an end, from the quickest test to the slowest.
enum GoalTest {
    /// The stops are the ends.
    IsStop,
    /// The ends, sorted. All are stops, and so are the cells round blocked ones.
    Listed(Vec<Node>),
    /// There are too many ends to list, so each stop is tested against the goal set.
    AmongStops,
    /// The ends are not among the stops, so every node is tested.
    Anywhere,
}

/// What [`GeneralHeuristic`] works out once for a search, and keeps while that is paused.
pub(crate) struct GoalBounds {
    goal_test: GoalTest,
    /// The box round the ends, if the distance to that is the whole estimate.
    only_box: Option<IRect>,
    boxes: BoundingBoxes,
    /// How much shorter the walk to an end may be than the walk to a box.
    slack: u64,
    cheapest: CellCost,
    portals: Option<PortalBound>,
    landmark_bound: Option<LandmarkBound>,
    /// The cells on or near the ends, and those round the request's blocked cells.
    pub(in crate::search) stops: StopCells,
}

/// Bounds the cost of the paths that take a portal.
struct PortalBound {
    entrances: BoundingBoxes,
    /// A lower bound on the cost of any path from the entrance of its last portal.
    least_remaining: PathCost,
}

impl GoalBounds {
    /// `ends` is `None` if they are too many to list. Those that region labels show to be out of
    /// reach must be left out, since landmark distances compare only within a region.
    pub(crate) fn new(rule: &StepRule, goal_set: &GoalSet, ends: Option<&[LatticeCoord]>) -> Self {
        let grid = rule.grid;
        let nodes = || ends.into_iter().flatten().map(|&coord| grid.store.node(coord));
        let (boxes, slack) = match ends {
            Some(ends) => (BoundingBoxes::around(ends.iter().copied()), 0),
            None => {
                // No walk across open ground is more than √2 times as long as the straight line.
                let range = goal_set.range().unwrap_or(0.0) * 1.4143;
                let cells = range + f64::from(2 * rule.footprint.span().1);
                let boxes = BoundingBoxes::around(goal_set.goals.iter().map(|goal| goal.cell));
                (boxes, (cells * STRAIGHT as f64).ceil() as u64)
            }
        };
        let landmark_bound = match rule.landmarks() {
            Some(landmarks) if ends.is_some_and(|ends| ends.len() <= MAX_ENDS_FOR_LANDMARKS) => {
                Some(landmarks.towards(nodes()))
            }
            _ => None,
        };
        let goal_test = match ends {
            Some(_) if rule.blocked.is_none() => GoalTest::IsStop,
            Some(_) => {
                let mut ends: Vec<_> = nodes().collect();
                ends.sort_unstable();
                GoalTest::Listed(ends)
            }
            None if end_distance(rule, goal_set).is_some() => GoalTest::AmongStops,
            None => GoalTest::Anywhere,
        };
        // Without portals, a search never leaves the floor of the ends that it can reach.
        let only_box = match &boxes.0[..] {
            [only] if ends.is_some() && grid.portals.is_empty() => Some(only.area),
            _ => None,
        };
        let mut bounds = Self {
            goal_test,
            only_box,
            boxes,
            slack,
            cheapest: rule.cost_range().cheapest,
            portals: None,
            landmark_bound,
            stops: stop_cells(rule, goal_set, ends),
        };
        let links = grid.portals.links();
        let remaining =
            links.clone().map(|link| link.cost + bounds.on_foot(grid.lattice(), goal_set, link.to));
        if let Some(least_remaining) = remaining.min() {
            let entrances = BoundingBoxes::around(links.map(|link| link.from));
            bounds.portals = Some(PortalBound { entrances, least_remaining });
        }
        bounds
    }

    pub(crate) fn without_landmarks(self) -> Self {
        Self { landmark_bound: None, ..self }
    }

    /// A lower bound on the cost of a path that takes no portal.
    #[inline]
    fn on_foot(&self, lattice: Lattice, goal_set: &GoalSet, coord: LatticeCoord) -> PathCost {
        let length = match goal_set.condition {
            GoalCondition::Away(FloatOrd(least))
                if matches!(self.goal_test, GoalTest::Anywhere) =>
            {
                let threat = goal_set.goals[0].cell;
                let distance = lattice.distance((coord.xy - threat.xy).as_dvec2());
                let cells = if coord.floor == threat.floor {
                    // A little is taken off, so that rounding cannot make this an overestimate.
                    (f64::from(least) * 0.999 - distance).clamp(0.0, LatticeCoord::LIMIT.into())
                } else {
                    0.0
                };
                Some((cells * STRAIGHT as f64) as u64)
            }
            _ => self
                .boxes
                .walk_length(lattice, coord)
                .map(|length| length.saturating_sub(self.slack)),
        };
        length.map_or(OUT_OF_REACH, |length| self.cheapest.times(length))
    }
}

/// How far from its goal an end can be along an axis, unless marking all that ground would take too long.
pub(crate) fn end_distance(rule: &StepRule, goal_set: &GoalSet) -> Option<i32> {
    let stretch = if rule.grid.layout.is_hex() { HEX_AXIS_STRETCH } else { 1.0 };
    let distance = goal_set.range()? * stretch + f64::from(rule.footprint.span().1);
    let side = 2.0 * distance + 1.0;
    let lines = side * (1.0 + side / SIDE as f64) * goal_set.goals.len() as f64;
    (lines <= MAX_LINES_TO_MARK).then_some(distance as i32)
}

fn stop_cells(rule: &StepRule, goal_set: &GoalSet, ends: Option<&[LatticeCoord]>) -> StopCells {
    let store = &rule.grid.store;
    let mut stops = StopCells::new(store);
    let mut add_around = |cell: LatticeCoord, below: i32, above: i32| {
        stops.add(store, IRect { min: cell.xy - below, max: cell.xy + above }, cell.floor);
    };
    if let Some(ends) = ends {
        ends.iter().for_each(|&end| add_around(end, 0, 0));
    } else if let Some(distance) = end_distance(rule, goal_set) {
        goal_set.goals.iter().for_each(|goal| add_around(goal.cell, distance, distance));
    }
    // Without tables, every cell is expanded by the step rule anyway.
    if let (Some(blocked), Some(_)) = (rule.blocked, rule.tables) {
        let (low, high) = rule.footprint.span();
        blocked.iter().for_each(|cell| add_around(cell, high + 1, 1 - low));
    }
    stops
}

/// Boxes round some cells: one for each cell if they are few, or else one for each floor.
struct BoundingBoxes(SmallVec<[FloorBox; MAX_SEPARATE_BOXES]>);

struct FloorBox {
    area: IRect,
    floor: i32,
}

impl BoundingBoxes {
    fn around(coords: impl Iterator<Item = LatticeCoord> + Clone) -> Self {
        let are_many = coords.clone().nth(MAX_SEPARATE_BOXES).is_some();
        let mut boxes = Self(SmallVec::new());
        for LatticeCoord { xy, floor } in coords {
            if are_many && let Some(shared) = boxes.0.iter_mut().find(|it| it.floor == floor) {
                shared.area = shared.area.union_point(xy);
            } else {
                boxes.0.push(FloorBox { area: IRect { min: xy, max: xy }, floor });
            }
        }
        boxes
    }

    /// A lower bound on the length of a walk to any of the boxes. `None` if none is on this floor.
    #[inline]
    fn walk_length(&self, lattice: Lattice, coord: LatticeCoord) -> Option<u64> {
        let on_floor = self.0.iter().filter(|it| it.floor == coord.floor);
        on_floor.map(|it| lattice.walk_length_to_box(coord.xy, it.area)).min()
    }
}
