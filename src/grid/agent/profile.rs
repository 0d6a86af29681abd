//! Where one agent may go, and what it pays there.

use bevy::math::FloatOrd;
use bevy::prelude::*;

use crate::grid::cost::CellCost;
use crate::grid::storage::page::{LocalIndex, Page};
use crate::grid::terrain::NavTerrain;

/// How an agent treats [`NavTerrain`]. Changing it plans the agent's path again.
///
/// By default an agent enters the open cells, at their own costs. A cell counts as having a set of
/// tags if it has any one of them. An obstacle without tags stops all but fliers, whatever the tags
/// beneath it, and so does a wall without tags beneath an obstacle that has some.
// Saved format: the type path and the names of the fields are frozen.
#[derive(Component, Debug, Clone, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_navgrid"]
pub struct NavProfile {
    forbidden: NavTerrain,
    allowed: NavTerrain,
    only: Option<NavTerrain>,
    flies: bool,
    costs: Vec<(NavTerrain, FloatOrd)>,
}

impl NavProfile {
    /// Passes over walls, fences and ledges, and pays 1 for every cell that [`Self::with_cost`] does
    /// not give another cost.
    pub fn flying() -> Self {
        Self { flies: true, ..default() }
    }

    /// Enters only cells with these tags, whether they are open or blocked: a boat.
    pub fn only(terrain: NavTerrain) -> Self {
        Self { only: Some(terrain), ..default() }
    }

    /// Never enters cells with these tags, whatever else they have.
    #[must_use]
    pub fn forbid(mut self, terrain: NavTerrain) -> Self {
        self.forbidden = self.forbidden | terrain;
        self
    }

    /// Also enters cells with these tags, even blocked ones: a key holder at a door.
    #[must_use]
    pub fn allow(mut self, terrain: NavTerrain) -> Self {
        self.allowed = self.allowed | terrain;
        self
    }

    /// Pays `cost` for cells with these tags, in place of their own cost. Where several apply, the
    /// most expensive does. A cost that is not from 0.01 to 10,000 fails the agent's requests.
    #[must_use]
    pub fn with_cost(mut self, terrain: NavTerrain, cost: f32) -> Self {
        self.costs.retain(|&(known, _)| known != terrain);
        self.costs.push((terrain, FloatOrd(cost)));
        self
    }

    pub(crate) fn is_default(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn is_valid(&self) -> bool {
        self.tag_costs().count() == self.costs.len()
    }

    pub(crate) fn flies(&self) -> bool {
        self.flies
    }

    /// Whether the agent can enter any cell that the default agent cannot.
    pub(super) fn passes_walls(&self) -> bool {
        self.flies || self.only.is_some() || self.allowed != NavTerrain::NONE
    }

    /// The costs from [`Self::with_cost`], without those that are out of range.
    pub(crate) fn tag_costs(&self) -> impl Iterator<Item = (NavTerrain, CellCost)> {
        self.costs
            .iter()
            .filter_map(|&(terrain, cost)| Some((terrain, CellCost::new(cost.0).ok()?)))
    }

    /// A hash that is equal for equal valid profiles.
    #[inline]
    pub(super) fn fingerprint(&self) -> u64 {
        let tags = [self.forbidden, self.allowed, self.only.unwrap_or_default()];
        let tags = tags
            .iter()
            .fold(u64::from(self.flies), |hash, tags| hash << 16 | u64::from(tags.bits()));
        self.costs.iter().fold(tags, |hash, (tags, cost)| {
            (hash ^ u64::from(tags.bits()) << 32 ^ u64::from(cost.0.to_bits()))
                .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        })
    }

    /// False if the agent treats every cell of a page as the default agent does.
    pub(crate) fn may_affect(&self, page: &Page) -> bool {
        self.flies || self.only.is_some() || page.terrain.is_some()
    }

    /// What the agent pays to enter a cell.
    #[inline]
    pub(crate) fn cost_in(&self, page: &Page, local: LocalIndex) -> CellCost {
        let has_any = |tags| page.tagged_row(tags, local.y()) >> local.x() & 1 != 0;
        let costs = self.costs.iter().filter(|&&(tags, _)| has_any(tags));
        let own = if self.flies { CellCost::ONE } else { page.costs[local.index()] };
        costs.filter_map(|(_, cost)| CellCost::new(cost.0).ok()).max().unwrap_or(own)
    }

    /// The cells of one row of a page that the agent may enter.
    #[inline]
    pub(crate) fn passable_row(&self, page: &Page, y: usize) -> u64 {
        let usual = match self.only {
            Some(terrain) => page.tagged_row(terrain, y),
            None if self.flies => page.inside.0[y],
            None => page.open.0[y],
        };
        let sealed = if self.flies { 0 } else { page.sealed_row(y) };
        (usual | page.tagged_row(self.allowed, y)) & !(sealed | page.tagged_row(self.forbidden, y))
    }
}
