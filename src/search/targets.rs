//! What a search heads for, and the estimates that guide it there.

use bevy::math::{FloatOrd, IRect, IVec2};
use bevy::platform::collections::HashSet;
use smallvec::SmallVec;

use super::aim::Aim;
use super::frontier::Target;
use super::request::Reach;
use crate::grid::cell::Site;
use crate::grid::cost::{CellCost, Price, STRAIGHT};
use crate::grid::landmarks::{Bound, Landmarks};
use crate::grid::lattice::Lattice;
use crate::grid::rule::StepRule;
use crate::grid::store::Node;

/// One goal on a map without portals, estimated by the walk across open ground of the cheapest kind.
pub(super) struct SingleGoal {
    node: Node,
    xy: IVec2,
    lattice: Lattice,
    cheapest: CellCost,
}

impl SingleGoal {
    pub(super) fn new(rule: &StepRule, node: Node) -> Self {
        let (xy, lattice) = (rule.grid.store.site(node).xy, rule.grid.lattice());
        Self { node, xy, lattice, cheapest: rule.cost_range().cheapest }
    }
}

impl Target for SingleGoal {
    const IS_SINGLE_GOAL: bool = true;

    #[inline(always)]
    fn estimate(&self, _: Node, xy: IVec2) -> Price {
        self.cheapest.times(self.lattice.walk_length(self.xy - xy))
    }

    #[inline(always)]
    fn is_goal(&self, node: Node) -> bool {
        node == self.node
    }
}

/// The same, estimated by the landmarks as well.
pub(super) struct Surveyed<'a> {
    pub(super) goal: SingleGoal,
    pub(super) table: &'a Landmarks,
    pub(super) bound: Bound,
}

impl Target for Surveyed<'_> {
    const READS_INDEX: bool = true;
    const IS_SINGLE_GOAL: bool = true;

    #[inline(always)]
    fn estimate(&self, node: Node, xy: IVec2) -> Price {
        self.goal.estimate(node, xy).max(self.table.estimate(&self.bound, node))
    }

    #[inline(always)]
    fn is_goal(&self, node: Node) -> bool {
        self.goal.is_goal(node)
    }
}

/// Boxes round some sites, with their floors: one for each site if they are few, or else for each floor.
struct Zones(SmallVec<[(IRect, i32); 4]>);

impl Zones {
    fn around(sites: impl Iterator<Item = Site> + Clone) -> Self {
        let are_few = sites.clone().nth(4).is_none();
        let mut zones = SmallVec::<[(IRect, i32); 4]>::new();
        for site in sites {
            match zones.iter_mut().find(|zone| !are_few && zone.1 == site.floor) {
                Some((area, _)) => *area = area.union_point(site.xy),
                None => zones.push((IRect { min: site.xy, max: site.xy }, site.floor)),
            }
        }
        Self(zones)
    }

    /// A lower bound on the length of a walk to any of them. `None` if none is on this floor.
    #[inline]
    fn walk_length(&self, lattice: Lattice, site: Site) -> Option<u64> {
        let level = self.0.iter().filter(|zone| zone.1 == site.floor);
        level.map(|&(area, _)| lattice.walk_length_to_box(site.xy, area)).min()
    }
}

/// More than any path costs, with room to add to it.
const OUT_OF_REACH: Price = 1 << 62;

/// Any goals, on any map.
pub(super) struct Goals {
    /// `None` if there are too many to list, and each node is put to the aim.
    ends: Option<HashSet<Node>>,
    /// The end, if there is just one.
    pub(super) only_end: Option<Node>,
    zones: Zones,
    /// How much shorter than to a zone the walk to an end may be.
    slack: u64,
    cheapest: CellCost,
    /// Where portals leave, and a lower bound on the rest of any path from its last portal.
    portals: Option<(Zones, Price)>,
    bound: Option<Bound>,
}

impl Goals {
    /// Any `ends` must be in the region of the start, if the body keeps to regions.
    pub(super) fn new(rule: &StepRule, aim: &Aim, ends: Option<&[Site]>) -> Self {
        let grid = rule.grid;
        let nodes = || ends.into_iter().flatten().map(|&site| grid.store.node(site));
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
        let table = grid.landmarks().filter(|_| ends.is_some() && rule.suits_index());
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
            grid.portals.links().map(|link| link.price + goals.on_foot(rule, aim, link.to)).min();
        goals.portals =
            rest.map(|rest| (Zones::around(grid.portals.links().map(|link| link.from)), rest));
        goals
    }

    /// A textbook algorithm keeps to the textbook's estimate.
    pub(super) fn without_index(self) -> Self {
        Self { bound: None, ..self }
    }

    /// A lower bound on the price of a path that takes no portal.
    #[inline]
    fn on_foot(&self, rule: &StepRule, aim: &Aim, site: Site) -> Price {
        let (lattice, threat) = (rule.grid.lattice(), aim.marks[0].cell);
        let length = match aim.reach {
            Reach::Away(FloatOrd(least)) if self.ends.is_none() => {
                let short =
                    f64::from(least) * 0.999 - lattice.distance((site.xy - threat.xy).as_dvec2());
                let cells = if site.floor == threat.floor {
                    short.clamp(0.0, Site::LIMIT.into())
                } else {
                    0.0
                };
                Some((cells * STRAIGHT as f64) as u64)
            }
            _ => self
                .zones
                .walk_length(lattice, site)
                .map(|length| length.saturating_sub(self.slack)),
        };
        length.map_or(OUT_OF_REACH, |length| self.cheapest.times(length))
    }
}

/// [`Goals`], with what they borrow while a search runs.
pub(super) struct Pursuit<'a> {
    pub(super) goals: &'a Goals,
    pub(super) aim: &'a Aim,
    pub(super) rule: &'a StepRule<'a>,
}

impl Target for Pursuit<'_> {
    #[inline]
    fn estimate(&self, node: Node, _: IVec2) -> Price {
        let (goals, grid) = (self.goals, self.rule.grid);
        let site = grid.store.site(node);
        let mut estimate = goals.on_foot(self.rule, self.aim, site);
        if let Some((entrances, rest)) = &goals.portals
            && let Some(length) = entrances.walk_length(grid.lattice(), site)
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
            _ => self.aim.reached(self.rule, self.rule.grid.store.site(node)).is_some(),
        }
    }
}
