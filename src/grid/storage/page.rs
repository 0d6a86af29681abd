//! A block of 64 × 64 cells: the unit of storage, and of copying on write.

use std::sync::{Arc, LazyLock, OnceLock};

use bevy::math::{IRect, IVec2};
use bevy::platform::collections::HashMap;

use super::cell_state::{CellState, OverlaidCell};
use crate::grid::cell_properties::CellProperties;
use crate::grid::cell_properties::NavSight;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::direction::{Direction, Directions};
use crate::grid::cost::{CellCost, CostRange};
use crate::grid::terrain::NavTerrain;

/// Cells along a page's side: one row is one machine word.
pub(crate) const SIDE: usize = 64;
/// Cells in a page.
pub(crate) const AREA: usize = SIDE * SIDE;

pub(crate) const SIGHTS: [NavSight; 2] = [NavSight::SeeThrough, NavSight::Opaque];

/// Names a page by its lowest corner.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct PageKey(pub(crate) LatticeCoord);

impl PageKey {
    #[inline]
    pub(crate) fn of(coord: LatticeCoord) -> Self {
        Self(LatticeCoord { xy: coord.xy & !(SIDE as i32 - 1), ..coord })
    }

    #[inline]
    pub(crate) fn coord(self, local: LocalIndex) -> LatticeCoord {
        self.0.offset(local.xy())
    }

    /// The page's cells. Both corners are inside it.
    pub(crate) fn area(self) -> IRect {
        IRect { min: self.0.xy, max: self.0.xy + (SIDE as i32 - 1) }
    }

    pub(crate) fn shifted(self, pages: IVec2) -> Self {
        Self(self.0.offset(pages * SIDE as i32))
    }
}

/// A cell's place within its page.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct LocalIndex(u32);

impl LocalIndex {
    /// Wraps lattice coordinates into the page.
    #[inline]
    pub(crate) fn of(xy: IVec2) -> Self {
        Self(((xy.y & 63) << 6 | xy.x & 63) as u32)
    }

    #[inline]
    pub(crate) fn from_index(index: usize) -> Self {
        Self((index % AREA) as u32)
    }

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        (0..AREA as u32).map(Self)
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize % AREA
    }

    #[inline]
    pub(crate) fn x(self) -> usize {
        self.index() % SIDE
    }

    #[inline]
    pub(crate) fn y(self) -> usize {
        self.index() / SIDE
    }

    #[inline]
    pub(crate) fn xy(self) -> IVec2 {
        IVec2::new(self.x() as i32, self.y() as i32)
    }

    /// Whether all eight neighbours are in the same page.
    #[inline]
    pub(crate) fn is_inner(self) -> bool {
        self.x().wrapping_sub(1) < SIDE - 2 && self.y().wrapping_sub(1) < SIDE - 2
    }

    /// The row or column through this cell along a straight direction, and how far along it the cell is.
    #[inline]
    pub(crate) fn along(self, direction: Direction) -> (usize, usize) {
        let is_horizontal = direction.index() & 1 == 0;
        let line = if is_horizontal { self.y() } else { self.x() };
        let place = if is_horizontal { self.x() } else { self.y() };
        (line, if direction.index() & 2 == 0 { place } else { SIDE - 1 - place })
    }
}

/// One bit for each cell of a page.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Bits(pub(crate) [u64; SIDE]);

impl Bits {
    /// The rows that cross a box within this page, and the mask of its columns. Both corners are inside the box.
    #[inline]
    fn rows_in(&self, area: IRect) -> (&[u64], u64) {
        let [low, high] = [area.min, area.max].map(LocalIndex::of);
        (&self.0[low.y()..=high.y()], u64::MAX >> (SIDE - 1 - (high.x() - low.x())) << low.x())
    }

    #[inline]
    pub(crate) fn has_any_in(&self, area: IRect) -> bool {
        let (rows, columns) = self.rows_in(area);
        rows.iter().any(|row| row & columns != 0)
    }

    #[inline]
    pub(crate) fn has_all_in(&self, area: IRect) -> bool {
        let (rows, columns) = self.rows_in(area);
        rows.iter().fold(columns, |all, row| all & row) == columns
    }

    pub(crate) const EMPTY: Self = Self([0; SIDE]);
    pub(crate) const FULL: Self = Self([u64::MAX; SIDE]);

    #[inline]
    pub(crate) fn get(&self, local: LocalIndex) -> bool {
        self.0[local.y()] >> local.x() & 1 != 0
    }

    #[inline]
    pub(crate) fn set(&mut self, local: LocalIndex, value: bool) {
        set_bit(&mut self.0[local.y()], local.x(), value);
    }

    pub(crate) fn count(&self) -> usize {
        self.0.iter().map(|row| row.count_ones() as usize).sum()
    }

    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::EMPTY
    }

    pub(crate) fn local_indices(&self) -> impl Iterator<Item = LocalIndex> {
        (0..SIDE).flat_map(|y| ones(self.0[y]).map(move |x| LocalIndex::from_index(y * SIDE + x)))
    }
}

#[inline]
pub(crate) fn set_bit(word: &mut u64, bit: usize, value: bool) {
    *word = *word & !(1 << bit) | u64::from(value) << bit;
}

/// The places of a word's set bits, lowest first.
#[inline]
pub(crate) fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        (word != 0).then(|| {
            let lowest = word.trailing_zeros() as usize;
            word &= word - 1;
            lowest
        })
    })
}

/// Where a JPS jump along one row or column ends. Bits run in the direction of travel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct JumpLine {
    /// Walls and jump points.
    pub(crate) stops: u64,
    /// Jump points alone: open cells just past the corner of a wall.
    pub(crate) jump_points: u64,
}

/// The components of one page, taken by itself: the cells that two-way steps join.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct LocalRegions {
    /// Each cell's component, counted from zero. Meaningful for open cells only.
    pub(crate) labels: [u16; AREA],
    pub(crate) count: usize,
    /// The components that a step within the page leaves and enters, if it cannot be taken back.
    pub(crate) one_way_steps: Vec<[u16; 2]>,
}

/// The closed edges of a page.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Fences {
    /// The closed edges of each cell.
    pub(crate) exits: [Directions; AREA],
    /// The cells that have a closed edge.
    pub(crate) cells: Bits,
}

/// Pages without costs share these.
static DEFAULT_COSTS: LazyLock<Arc<[CellCost; AREA]>> =
    LazyLock::new(|| Arc::new([CellCost::ONE; AREA]));

/// A block of cells, with the tables that searches derive from them.
#[derive(Debug, Clone)]
pub(crate) struct Page {
    pub(crate) inside: Bits,
    pub(crate) open: Bits,
    /// Shared separately, so that building a wall does not copy it.
    pub(crate) costs: Arc<[CellCost; AREA]>,
    /// The costs of the open cells.
    pub(crate) cost_range: CostRange,
    /// The costs of all cells on the map.
    pub(crate) cost_range_with_walls: CostRange,
    /// The cells that have each tag.
    pub(crate) terrain: Option<Arc<[Bits; NavTerrain::TAGS]>>,
    /// The cells whose tags let nobody in.
    pub(crate) sealed: Option<Arc<Bits>>,
    /// The cells that are see-through, and those that are opaque, whether or not they are solid.
    pub(crate) sight: Option<Arc<[Bits; 2]>>,
    pub(crate) fences: Option<Arc<Fences>>,
    /// The cells that have an overlay. The other fields hold the two merged.
    pub(crate) overlaid: Option<Arc<HashMap<LocalIndex, OverlaidCell>>>,
    /// The cells that a portal leaves.
    pub(crate) entrances: Bits,
    /// The steps that a one-cell body can take from each cell.
    pub(crate) moves: [Directions; AREA],
    /// The open cells that are not like open ground: those with a step into a cell of another cost, a portal,
    /// or a fence on or beside them. Searches prune less there, and never pass over them.
    pub(crate) uneven: Bits,
    /// The jump table for JPS: by straight direction, then by row or column.
    pub(crate) jump_lines: [[JumpLine; SIDE]; 4],
    /// Labelled by the first query that needs them.
    pub(crate) local_regions: OnceLock<Arc<LocalRegions>>,
}

impl Page {
    /// A page that is all outside the map.
    pub(super) fn void() -> Self {
        Self {
            inside: Bits::EMPTY,
            open: Bits::EMPTY,
            costs: DEFAULT_COSTS.clone(),
            cost_range: CostRange::EMPTY,
            cost_range_with_walls: CostRange::EMPTY,
            terrain: None,
            sealed: None,
            sight: None,
            fences: None,
            overlaid: None,
            entrances: Bits::EMPTY,
            moves: [Directions::NONE; AREA],
            uneven: Bits::EMPTY,
            jump_lines: [[JumpLine { stops: u64::MAX, jump_points: 0 }; SIDE]; 4],
            local_regions: OnceLock::new(),
        }
    }

    pub(crate) fn has_costs(&self) -> bool {
        !Arc::ptr_eq(&self.costs, &DEFAULT_COSTS)
    }

    /// Brings both ranges of costs up to date, and returns whether either has changed.
    pub(crate) fn update_cost_ranges(&mut self) -> bool {
        let open = self.cost_range_of(&self.open);
        let all = self.cost_range_of(&self.inside);
        let has_changed = open != self.cost_range || all != self.cost_range_with_walls;
        self.cost_range = open;
        self.cost_range_with_walls = all;
        has_changed
    }

    fn cost_range_of(&self, cells: &Bits) -> CostRange {
        if self.has_costs() {
            let costs = cells.local_indices().map(|local| CostRange::of(self.costs[local.index()]));
            costs.fold(CostRange::EMPTY, CostRange::union)
        } else if cells.is_empty() {
            CostRange::EMPTY
        } else {
            CostRange::of(CellCost::ONE)
        }
    }

    /// The cells of a row that have any of these tags.
    #[inline]
    pub(crate) fn tagged_row(&self, terrain: NavTerrain, y: usize) -> u64 {
        let Some(tags) = &self.terrain else { return 0 };
        ones(terrain.bits().into()).fold(0, |row, tag| row | tags[tag].0[y])
    }

    #[inline]
    pub(crate) fn sealed_row(&self, y: usize) -> u64 {
        self.sealed.as_ref().map_or(0, |sealed| sealed.0[y])
    }

    #[inline]
    /// The cells of a row that have this [`NavSight`].
    pub(crate) fn sight_row(&self, sight: NavSight, y: usize) -> u64 {
        self.sight.as_ref().map_or(0, |cells| cells[sight as usize].0[y])
    }

    /// Whether a cell stops sight, as one outside the map does.
    pub(crate) fn is_opaque(&self, local: LocalIndex) -> bool {
        let y = local.y();
        let clear = self.open.0[y] | self.sight_row(NavSight::SeeThrough, y);
        (!clear | self.sight_row(NavSight::Opaque, y)) >> local.x() & 1 != 0
    }

    pub(crate) fn closed(&self, local: LocalIndex) -> Directions {
        self.fences.as_ref().map_or(Directions::NONE, |fences| fences.exits[local.index()])
    }

    #[inline]
    pub(crate) fn state(&self, local: LocalIndex) -> CellState {
        let tags = self.terrain.iter().flat_map(|tags| tags.iter().rev());
        let tags = tags.fold(0, |bits, tag| bits << 1 | u16::from(tag.get(local)));
        let mut state = self.passage(local);
        state.properties.terrain = NavTerrain::from_bits(tags);
        state.properties.sight = SIGHTS
            .into_iter()
            .find(|&sight| self.sight_row(sight, local.y()) >> local.x() & 1 != 0);
        state.is_sealed = self.sealed.as_ref().is_some_and(|sealed| sealed.get(local));
        state
    }

    /// A cell without its tags and sight, which mean nothing to the steps of the default agent.
    #[inline]
    pub(crate) fn passage(&self, local: LocalIndex) -> CellState {
        CellState {
            inside: self.inside.get(local),
            properties: CellProperties {
                solid: !self.open.get(local),
                cost: self.costs[local.index()],
                ..CellProperties::NONE.of_cell()
            },
            is_sealed: false,
            closed: self.closed(local),
        }
    }

    /// Whether the default agent, and every table, is the same on both pages.
    pub(crate) fn has_same_passage(&self, other: &Self) -> bool {
        self.open == other.open
            && self.inside == other.inside
            && self.entrances == other.entrances
            && self.uneven == other.uneven
            && self.moves == other.moves
            && self.jump_lines == other.jump_lines
            && self.costs == other.costs
            && self.fences == other.fences
    }

    /// The bytes of a labelled page that it does not share with `other`.
    pub(crate) fn bytes_beyond(&self, other: &Self) -> usize {
        if std::ptr::eq(self, other) {
            return 0;
        }
        let has_own_costs = self.has_costs() && !Arc::ptr_eq(&self.costs, &other.costs);
        size_of::<Self>()
            + size_of::<LocalRegions>()
            + usize::from(has_own_costs) * size_of::<[CellCost; AREA]>()
            + usize::from(self.fences.is_some()) * size_of::<Fences>()
    }

    /// Writes one cell, and copies only the shared parts that differ from `old`.
    pub(crate) fn set_state(&mut self, local: LocalIndex, old: CellState, new: CellState) {
        self.inside.set(local, new.inside);
        self.open.set(local, new.is_open());
        if old.properties.cost != new.properties.cost {
            Arc::make_mut(&mut self.costs)[local.index()] = new.properties.cost;
        }
        if old.properties.sight != new.properties.sight {
            let cells = Arc::make_mut(self.sight.get_or_insert_with(|| Arc::new([Bits::EMPTY; 2])));
            for sight in SIGHTS {
                cells[sight as usize].set(local, new.properties.sight == Some(sight));
            }
        }
        if old.is_sealed != new.is_sealed {
            Arc::make_mut(self.sealed.get_or_insert_with(|| Arc::new(Bits::EMPTY)))
                .set(local, new.is_sealed);
        }
        for tag in ones((old.properties.terrain.bits() ^ new.properties.terrain.bits()).into()) {
            let tags =
                self.terrain.get_or_insert_with(|| Arc::new([Bits::EMPTY; NavTerrain::TAGS]));
            Arc::make_mut(tags)[tag].set(local, new.properties.terrain.bits() >> tag & 1 != 0);
        }
        if old.closed != new.closed {
            let none = || Arc::new(Fences { exits: [Directions::NONE; AREA], cells: Bits::EMPTY });
            let fences = Arc::make_mut(self.fences.get_or_insert_with(none));
            fences.exits[local.index()] = new.closed;
            fences.cells.set(local, new.closed != Directions::NONE);
            if fences.cells.is_empty() {
                self.fences = None;
            }
        }
    }
}

/// A run of cells in one row of one page.
pub(crate) struct RowSpan {
    pub(crate) key: PageKey,
    /// The row within the page.
    pub(crate) y: usize,
    /// One bit for each cell of the run.
    pub(crate) mask: u64,
}

/// Splits the `length` cells eastwards from `first` by page.
#[inline]
pub(crate) fn row_spans(mut first: LatticeCoord, mut length: i32) -> impl Iterator<Item = RowSpan> {
    std::iter::from_fn(move || {
        (length > 0).then(|| {
            let key = PageKey::of(first);
            let local = LocalIndex::of(first.xy);
            let count = length.min((SIDE - local.x()) as i32);
            first.xy.x += count;
            length -= count;
            RowSpan { key, y: local.y(), mask: u64::MAX >> (SIDE as i32 - count) << local.x() }
        })
    })
}

/// The cells of a rectangle whose corners are both inside it, row by row.
#[inline]
pub(crate) fn cells_in(area: IRect) -> impl Iterator<Item = IVec2> {
    (area.min.y..=area.max.y)
        .flat_map(move |y| (area.min.x..=area.max.x).map(move |x| IVec2::new(x, y)))
}

/// Splits a rectangle of cells by page, loaded or not.
#[inline]
pub(crate) fn split_by_page(area: IRect, floor: i32) -> impl Iterator<Item = (PageKey, IRect)> {
    let first = PageKey::of(LatticeCoord { xy: area.min, floor });
    let pages = IRect { min: IVec2::ZERO, max: (area.max - first.0.xy) / SIDE as i32 };
    cells_in(pages).map(move |pages| {
        let key = first.shifted(pages);
        (key, IRect { min: area.min.max(key.area().min), max: area.max.min(key.area().max) })
    })
}
