//! What a body may cross on its way out: what covers it, and no wall or fence that stood before.

use bevy::math::{DVec2, IVec2};

use crate::grid::agent::body::Footprint;
use crate::grid::agent::profile::NavProfile;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::direction::Direction;
use crate::grid::storage::store::Node;

/// A point that is less than this many cells from a centre, on both axes, is on that cell or its edge.
const ON_EDGE: f64 = 0.505;

pub(crate) struct Passable<'a> {
    /// The body as the search sees it, on the map as it is now.
    now: StepRule<'a>,
    cover: Cover<'a>,
    /// One cell, for a body that cannot get out at its full size.
    pub(super) footprint: Footprint,
    /// Where a body of that footprint stands.
    pub(super) start: LatticeCoord,
    /// From the cell that the real body stands on to `start`.
    pub(super) offset: IVec2,
}

/// What has covered a body. Where that is not known, it is whatever keeps the body off its own cell.
enum Cover<'a> {
    /// All that has changed since this rule, by which the body did fit.
    ChangesSince(StepRule<'a>),
    /// Nothing: the body is only too large.
    Cramped,
    /// A cost layer, on ground that the profile allows.
    Ban,
    ForbiddenGround,
    Obstacle,
    Wall,
}

impl Cover<'_> {
    /// Higher if the body may cross more. One that is on the edge of several cells gets the least.
    fn leeway(&self) -> u8 {
        match self {
            Self::ChangesSince(_) | Self::Cramped => 0,
            Self::Ban => 1,
            Self::ForbiddenGround => 2,
            Self::Obstacle => 3,
            Self::Wall => 4,
        }
    }
}

impl<'a> Passable<'a> {
    /// `before` is the body's rule when it last fit somewhere, on the map of that time.
    pub(crate) fn new(
        rule: &StepRule<'a>,
        before: Option<StepRule<'a>>,
        here: LatticeCoord,
        feet: DVec2,
    ) -> Self {
        if let Some(before) = before.filter(|before| before.fits(here)) {
            let cover = Cover::ChangesSince(before);
            return Self {
                now: *rule,
                cover,
                footprint: rule.footprint,
                start: here,
                offset: IVec2::ZERO,
            };
        }
        let now = StepRule { footprint: Footprint::Cell, tables: None, ..*rule };
        let own = now.coord_at(feet, here.floor);
        // The middle of an even block is a corner of four cells, and a body right there is on them all.
        let middle = if rule.footprint.middle() == DVec2::ZERO {
            Footprint::Cell
        } else {
            Footprint::Block(2)
        };
        let cells = [own].into_iter().chain(middle.offsets().map(|offset| here.offset(offset)));
        let is_under_feet = |coord: LatticeCoord| {
            (now.lattice_point(feet) - coord.xy.as_dvec2()).abs().max_element() < ON_EDGE
                && !now.is_fenced_between(feet, now.centre(coord), here.floor)
        };
        let store = &rule.grid.store;
        let cover_of = |coord: LatticeCoord| match store.node(coord) {
            _ if now.fits(coord) => Cover::Cramped,
            node if is_passable_without_layers(rule, node) => Cover::Ban,
            node if store.is_open(node) => Cover::ForbiddenGround,
            node if store.base(node).is_open() => Cover::Obstacle,
            _ => Cover::Wall,
        };
        let under_feet = cells.filter(|&coord| coord == own || is_under_feet(coord));
        let start = under_feet.min_by_key(|&coord| cover_of(coord).leeway()).unwrap_or(own);
        let cover = cover_of(start);
        Self { now, cover, footprint: Footprint::Cell, start, offset: start.xy - here.xy }
    }

    /// Whether the body may take a step across one of a cell's edges.
    pub(super) fn allows(&self, from: LatticeCoord, step: Direction) -> bool {
        let to = from.step(step);
        let store = &self.now.grid.store;
        let node = store.node(to);
        let is_fenced = |rule: &StepRule| rule.fenced_off(from).has(step);
        let is_cover = match &self.cover {
            Cover::ChangesSince(before) => {
                return !(is_fenced(&self.now) && is_fenced(before))
                    && (before.fits(to) || self.now.fits(to));
            }
            Cover::Cramped => false,
            Cover::Ban => is_passable_without_layers(&self.now, node),
            Cover::ForbiddenGround => store.is_open(node),
            Cover::Obstacle => store.base(node).is_open(),
            Cover::Wall => store.is_inside(node),
        };
        !is_fenced(&self.now) && (is_cover || self.now.fits(to))
    }
}

fn is_passable_without_layers(rule: &StepRule, node: Node) -> bool {
    let local = node.local();
    let row = |profile: &NavProfile| {
        profile.passable_row(rule.grid.store.page(node), std::iter::empty(), local.y())
    };
    rule.profile.is_some_and(|profile| row(profile) >> local.x() & 1 != 0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{CellLayout, Grid, NavBody, NavProfile, NavTerrain};

    #[test]
    fn a_wide_body_on_the_edge_of_forbidden_ground_and_a_wall_may_not_cross_the_wall() {
        let zone = NavTerrain::from_bits(1);
        let mut grid = Grid::from_drawing(CellLayout::Square, "....\n.##.\n..#.\n....").unwrap();
        grid.set_terrain((1, 1), zone).unwrap();
        let profile = NavProfile::default().forbid(zone);
        let rule = StepRule::new(&grid, &NavBody::new(0.6), Some(&profile)).unwrap();
        let feet = DVec2::new(1.3, 1.502);
        let passable = Passable::new(&rule, None, rule.coord_at(feet, 0), feet);
        assert_eq!(passable.start.xy, IVec2::ONE);
        assert!(!passable.allows(passable.start, Direction::of(IVec2::X).unwrap()));
        assert!(passable.allows(passable.start, Direction::of(IVec2::NEG_X).unwrap()));
    }
}
