//! A block of 64 × 64 cells: the unit of storage, and of copying on write.

use std::sync::{Arc, LazyLock, OnceLock};

use bevy::math::IVec2;
use bevy::platform::collections::HashMap;

use super::cell_state::{CellState, Overlay};
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::direction::{Direction, Directions};
use crate::grid::cost::{CellCost, CostRange};
use crate::grid::terrain::NavTerrain;

/// Cells along a page's side: one row is one machine word.
pub(crate) const SIDE: usize = 64;
/// Cells in a page.
pub(crate) const AREA: usize = SIDE * SIDE;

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

    /// The row or column through this spot along a straight direction, and how far along it is.
    #[inline]
    pub(crate) fn along(self, direction: Direction) -> (usize, usize) {
        let (line, place) =
            if direction.index() & 1 == 0 { (self.y(), self.x()) } else { (self.x(), self.y()) };
        (line, if direction.index() & 2 == 0 { place } else { SIDE - 1 - place })
    }
}

/// One bit for each cell of a page.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Bits(pub(crate) [u64; SIDE]);

impl Bits {
    pub(crate) const EMPTY: Self = Self([0; SIDE]);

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

/// Where a jump along one row or column ends. Bits run in the direction of travel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct JumpLine {
    /// Walls and jump points.
    pub(crate) stops: u64,
    /// Jump points alone: open cells just past the corner of a wall.
    pub(crate) jump_points: u64,
}

/// The parts of a page that are connected within it.
#[derive(Debug, Clone)]
pub(crate) struct Islands {
    /// Meaningful for open cells only.
    pub(crate) labels: [u16; AREA],
    pub(crate) count: usize,
    /// Whether some step within the page cannot be taken back.
    pub(crate) has_one_way_step: bool,
}

/// The closed edges of a page.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Fences {
    pub(crate) exits: [Directions; AREA],
    /// The cells that have any.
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
    /// Of the open cells, and of all.
    pub(crate) cost_ranges: [CostRange; 2],
    /// The cells that have each tag.
    pub(crate) terrain: Option<Arc<[Bits; NavTerrain::TAGS]>>,
    /// The cells whose tags let nobody in.
    pub(crate) sealed: Option<Arc<Bits>>,
    pub(crate) fences: Option<Arc<Fences>>,
    /// The cells that have an overlay, as they are beneath it.
    pub(crate) covered: Option<Arc<HashMap<LocalIndex, (CellState, Overlay)>>>,
    /// The cells that a portal leaves.
    pub(crate) entrances: Bits,
    /// The steps that a one-cell body can take from each cell.
    pub(crate) moves: [Directions; AREA],
    /// The open cells with a step into one of another cost.
    pub(crate) uneven: Bits,
    /// By straight direction, then by row or column.
    pub(crate) lanes: [[JumpLine; SIDE]; 4],
    /// Filled in by the first query that needs it.
    pub(crate) islands: OnceLock<Arc<Islands>>,
}

impl Page {
    /// A page that is all outside the map.
    pub(crate) fn void() -> Self {
        Self {
            inside: Bits::EMPTY,
            open: Bits::EMPTY,
            costs: DEFAULT_COSTS.clone(),
            cost_ranges: [CostRange::EMPTY; 2],
            terrain: None,
            sealed: None,
            fences: None,
            covered: None,
            entrances: Bits::EMPTY,
            moves: [Directions::NONE; AREA],
            uneven: Bits::EMPTY,
            lanes: [[JumpLine { stops: u64::MAX, jump_points: 0 }; SIDE]; 4],
            islands: OnceLock::new(),
        }
    }

    pub(crate) fn has_costs(&self) -> bool {
        !Arc::ptr_eq(&self.costs, &DEFAULT_COSTS)
    }

    pub(crate) fn measure_costs(&self) -> [CostRange; 2] {
        [&self.open, &self.inside].map(|cells| {
            if self.has_costs() {
                let costs =
                    cells.local_indices().map(|local| CostRange::of(self.costs[local.index()]));
                costs.fold(CostRange::EMPTY, CostRange::union)
            } else if cells.is_empty() {
                CostRange::EMPTY
            } else {
                CostRange::of(CellCost::ONE)
            }
        })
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
    pub(crate) fn closed(&self, local: LocalIndex) -> Directions {
        self.fences.as_ref().map_or(Directions::NONE, |fences| fences.exits[local.index()])
    }

    #[inline]
    pub(crate) fn state(&self, local: LocalIndex) -> CellState {
        let tags = self.terrain.iter().flat_map(|tags| tags.iter().rev());
        CellState {
            inside: self.inside.get(local),
            open: self.open.get(local),
            cost: self.costs[local.index()],
            terrain: NavTerrain::from_bits(
                tags.fold(0, |bits, tag| bits << 1 | u16::from(tag.get(local))),
            ),
            is_sealed: self.sealed.as_ref().is_some_and(|sealed| sealed.get(local)),
            closed: self.closed(local),
        }
    }

    /// Copies only the shared parts that differ from `old`.
    pub(crate) fn set_state(&mut self, local: LocalIndex, old: CellState, new: CellState) {
        self.inside.set(local, new.inside);
        self.open.set(local, new.open);
        if old.cost != new.cost {
            Arc::make_mut(&mut self.costs)[local.index()] = new.cost;
        }
        if old.is_sealed != new.is_sealed {
            Arc::make_mut(self.sealed.get_or_insert_with(|| Arc::new(Bits::EMPTY)))
                .set(local, new.is_sealed);
        }
        for tag in ones((old.terrain.bits() ^ new.terrain.bits()).into()) {
            let tags =
                self.terrain.get_or_insert_with(|| Arc::new([Bits::EMPTY; NavTerrain::TAGS]));
            Arc::make_mut(tags)[tag].set(local, new.terrain.bits() >> tag & 1 != 0);
        }
        if old.closed != new.closed {
            let none = || Arc::new(Fences { exits: [Directions::NONE; AREA], cells: Bits::EMPTY });
            let fences = Arc::make_mut(self.fences.get_or_insert_with(none));
            fences.exits[local.index()] = new.closed;
            fences.cells.set(local, new.closed != Directions::NONE);
            self.fences.take_if(|fences| fences.cells.is_empty());
        }
    }
}

/// Splits `length` cells eastwards from `first` by page: the page, its row, and the cells' bits.
#[inline]
pub(crate) fn row_spans(
    mut first: LatticeCoord,
    mut length: i32,
) -> impl Iterator<Item = (PageKey, usize, u64)> {
    std::iter::from_fn(move || {
        (length > 0).then(|| {
            let (key, local) = (PageKey::of(first), LocalIndex::of(first.xy));
            let count = length.min((SIDE - local.x()) as i32);
            first.xy.x += count;
            length -= count;
            (key, local.y(), u64::MAX >> (SIDE as i32 - count) << local.x())
        })
    })
}
