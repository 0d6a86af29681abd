//! Where one agent may go, and what it pays there.

use bevy::math::FloatOrd;
use bevy::prelude::*;

use crate::grid::Grid;
use crate::grid::cost::CellCost;
use crate::grid::cost::CostRange;
use crate::grid::layers::CostLayerId;
use crate::grid::layers::page::LayerPage;
use crate::grid::storage::page::PageKey;
use crate::grid::storage::page::{LocalIndex, Page};
use crate::grid::storage::store::Slot;
use crate::grid::terrain::NavTerrain;

/// The most layers that one profile heeds. Each is looked up for every cell that the agent is asked about.
const MAX_LAYERS: usize = 64;

/// How an agent treats [`NavTerrain`] and cost layers. Changing it plans the agent's path again.
///
/// By default an agent enters the open cells, at their own costs. A cell counts as having a set of
/// tags if it has any one of them. An obstacle without tags stops all but fliers, whatever the tags
/// beneath it, and so does a wall without tags beneath an obstacle that has some.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_navgrid::prelude::*;
/// const WATER: NavTerrain = NavTerrain::from_bits(1);
///
/// fn spawn(mut commands: Commands) {
///     commands.spawn((Steering::new(90.0), NavProfile::default().forbid(WATER)));
///     commands.spawn((Steering::new(50.0), NavProfile::only(WATER)));
/// }
/// ```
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
    #[reflect(default)]
    factors: Vec<(NavTerrain, FloatOrd)>,
    #[reflect(default)]
    doors: Vec<(NavTerrain, FloatOrd)>,
    #[reflect(default)]
    #[entities]
    layers: Vec<CostLayerId>,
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
        set_value(&mut self.costs, terrain, cost);
        self
    }

    /// Multiplies the cost of cells with these tags. Where several factors apply, the largest does. One that is not from
    /// 0.01 to 10,000 fails the agent's requests, and a product stays within that range.
    #[must_use]
    pub fn with_cost_factor(mut self, terrain: NavTerrain, factor: f32) -> Self {
        set_value(&mut self.factors, terrain, factor);
        self
    }

    /// Treats cells with these tags as doors: the agent stops before each with an [`AtDoor`](crate::AtDoor), until the game lets
    /// it in. Blocked ones need [`Self::allow`] too.
    ///
    /// `delay` is added to the cell's cost, so it is the cells that the agent could have walked meanwhile. Where several apply,
    /// the longest does, and one that is not from 0.01 to 10,000 fails the agent's requests. No diagonal step enters, leaves or
    /// passes such a cell, and nothing pushes the agent into one.
    #[must_use]
    pub fn wait_at(mut self, terrain: NavTerrain, delay: f32) -> Self {
        set_value(&mut self.doors, terrain, delay);
        self
    }

    /// Obeys a [`CostLayer`](crate::CostLayer): that of an entity, or one that the grid has by number. A layer that does not
    /// exist does nothing. More than 64 fail the agent's requests.
    #[must_use]
    pub fn heed(mut self, layer: impl Into<CostLayerId>) -> Self {
        let layer = layer.into();
        // One too many is kept, so that the request fails and says why.
        if self.layers.len() <= MAX_LAYERS && !self.layers.contains(&layer) {
            self.layers.push(layer);
        }
        self
    }

    /// Whether it was made by [`Self::flying`].
    pub const fn flies(&self) -> bool {
        self.flies
    }

    /// The tags of [`Self::only`].
    pub const fn only_terrain(&self) -> Option<NavTerrain> {
        self.only
    }

    /// The tags of [`Self::forbid`].
    pub const fn forbidden(&self) -> NavTerrain {
        self.forbidden
    }

    /// The tags of [`Self::allow`].
    pub const fn allowed(&self) -> NavTerrain {
        self.allowed
    }

    /// What [`Self::with_cost`] has set.
    pub fn costs(&self) -> impl Iterator<Item = (NavTerrain, f32)> {
        as_given(&self.costs)
    }

    /// What [`Self::with_cost_factor`] has set.
    pub fn cost_factors(&self) -> impl Iterator<Item = (NavTerrain, f32)> {
        as_given(&self.factors)
    }

    /// What [`Self::wait_at`] has set.
    pub fn delays(&self) -> impl Iterator<Item = (NavTerrain, f32)> {
        as_given(&self.doors)
    }

    /// The layers of [`Self::heed`].
    pub fn layers(&self) -> &[CostLayerId] {
        &self.layers
    }

    pub(crate) fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// Which value is out of range, if any.
    pub(crate) fn fault(&self) -> Option<&'static str> {
        let is_bad = |values: &TagValues| in_range(values).count() < values.len();
        if is_bad(&self.costs) {
            Some("the costs of a NavProfile must be from 0.01 to 10000")
        } else if is_bad(&self.factors) {
            Some("the cost factors of a NavProfile must be from 0.01 to 10000")
        } else if is_bad(&self.doors) {
            Some("the delays of a NavProfile must be from 0.01 to 10000")
        } else {
            (self.layers.len() > MAX_LAYERS).then_some("a NavProfile may heed at most 64 layers")
        }
    }

    /// A profile that enters every cell that this or the default one does, at no costs of its own.
    pub(crate) fn without_limits(&self) -> Self {
        Self {
            allowed: self.allowed | self.only.unwrap_or_default(),
            flies: self.flies,
            ..default()
        }
    }

    /// Whether the agent can enter any cell that the default agent cannot.
    pub(super) fn passes_walls(&self) -> bool {
        self.flies || self.only.is_some() || self.allowed != NavTerrain::NONE
    }

    /// The tags of the cells before which the agent stops.
    #[inline]
    pub(crate) fn door_tags(&self) -> NavTerrain {
        self.doors.iter().fold(NavTerrain::NONE, |all, &(tags, _)| all | tags)
    }

    /// Whether the agent pays at least the cost of each cell, if none costs more than `most_expensive`.
    pub(super) fn is_nowhere_cheaper(&self, most_expensive: CellCost) -> bool {
        in_range(&self.costs).all(|(_, cost)| cost >= most_expensive)
            && in_range(&self.factors).all(|(_, factor)| factor >= CellCost::ONE)
    }

    /// Bounds on what the agent pays, for cells whose own costs are in this range.
    pub(super) fn cost_range(&self, own: CostRange) -> CostRange {
        let own = if self.flies { CostRange::of(CellCost::ONE) } else { own };
        let with = |values: &TagValues, range| {
            in_range(values).map(|(_, value)| CostRange::of(value)).fold(range, CostRange::union)
        };
        let costs = with(&self.costs, own);
        if self.factors.is_empty() && self.doors.is_empty() && self.layers.is_empty() {
            return costs;
        }
        let factors = with(&self.factors, CostRange::of(CellCost::ONE));
        CostRange {
            cheapest: costs.cheapest.scaled(factors.cheapest),
            most_expensive: CellCost::MAX,
        }
    }

    /// A hash that is equal for equal valid profiles.
    pub(super) fn fingerprint(&self) -> u64 {
        let tags = [self.forbidden, self.allowed, self.only.unwrap_or_default()];
        let tags = tags
            .iter()
            .fold(u64::from(self.flies), |hash, tags| hash << 16 | u64::from(tags.bits()));
        let values = self.costs.iter().chain(&self.factors).chain(&self.doors);
        let values =
            values.map(|(tags, value)| u64::from(tags.bits()) << 32 | u64::from(value.0.to_bits()));
        let layers = self.layers.iter().map(|&layer| match layer {
            CostLayerId::Entity(entity) => entity.to_bits(),
            CostLayerId::Number(number) => number.into(),
        });
        values
            .chain(layers)
            .fold(tags, |hash, part| (hash ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }

    /// False if the agent treats every cell of a page as the default agent does.
    pub(crate) fn may_affect(&self, grid: &Grid, slot: &Slot) -> bool {
        // A door closes diagonals on the pages beside its own.
        self.flies
            || self.only.is_some()
            || slot.page.terrain.is_some()
            || !self.doors.is_empty()
            || self.layer_pages(grid, slot.key).next().is_some()
    }

    /// One page of each layer that the agent heeds, unless the layer does nothing there.
    #[inline]
    pub(crate) fn layer_pages<'a>(
        &self,
        grid: &'a Grid,
        key: PageKey,
    ) -> impl Iterator<Item = &'a LayerPage> {
        self.layers.iter().filter_map(move |&id| grid.layers.page(id, key))
    }

    /// What the agent pays to enter a cell, given its [layers](Self::layer_pages) on that page.
    #[inline]
    pub(crate) fn cost_in<'a>(
        &self,
        page: &Page,
        layers: impl Iterator<Item = &'a LayerPage>,
        local: LocalIndex,
    ) -> CellCost {
        let largest = |values: &TagValues| {
            let applying = values
                .iter()
                .filter(|&&(tags, _)| page.tagged_row(tags, local.y()) >> local.x() & 1 != 0);
            applying.filter_map(|(_, value)| CellCost::new(value.0).ok()).max()
        };
        let own = if self.flies { CellCost::ONE } else { page.costs[local.index()] };
        let cost = largest(&self.costs).unwrap_or(own);
        let cost = largest(&self.factors).map_or(cost, |factor| cost.scaled(factor));
        let delay = largest(&self.doors).map_or(0, CellCost::thousandths);
        cost.plus(layers.map(|layer| layer.extra[local.index()]).fold(delay, u32::saturating_add))
    }

    /// The cells of one row of a page that the agent may enter, given its [layers](Self::layer_pages) on that page.
    pub(crate) fn passable_row<'a>(
        &self,
        page: &Page,
        layers: impl Iterator<Item = &'a LayerPage>,
        y: usize,
    ) -> u64 {
        let usual = match self.only {
            Some(terrain) => page.tagged_row(terrain, y),
            None if self.flies => page.inside.0[y],
            None => page.open.0[y],
        };
        let sealed = if self.flies { 0 } else { page.sealed_row(y) };
        let barred = layers.fold(sealed, |barred, layer| barred | layer.banned.0[y]);
        (usual | page.tagged_row(self.allowed, y)) & !(barred | page.tagged_row(self.forbidden, y))
    }
}

/// A cost, a factor or a delay for each of some sets of tags.
type TagValues = [(NavTerrain, FloatOrd)];

fn set_value(values: &mut Vec<(NavTerrain, FloatOrd)>, terrain: NavTerrain, value: f32) {
    values.retain(|&(known, _)| known != terrain);
    values.push((terrain, FloatOrd(value)));
}

fn as_given(values: &TagValues) -> impl Iterator<Item = (NavTerrain, f32)> {
    values.iter().map(|&(terrain, value)| (terrain, value.0))
}

fn in_range(values: &TagValues) -> impl Iterator<Item = (NavTerrain, CellCost)> {
    as_given(values).filter_map(|(terrain, value)| Some((terrain, CellCost::new(value).ok()?)))
}
