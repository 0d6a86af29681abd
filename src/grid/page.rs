//! A block of 64 × 64 cells: the unit of storage, and of copying on write.

use std::sync::{Arc, LazyLock, OnceLock};

use bevy::math::IVec2;
use bevy::platform::collections::HashMap;

use super::cell::Site;
use super::cost::{CellCost, CostRange};
use super::direction::{Direction, Directions};
use super::state::{CellState, Overlay};
use super::terrain::NavTerrain;

/// Cells along a page's side: one row is one machine word.
pub(crate) const SIDE: usize = 64;
/// Cells in a page.
pub(crate) const AREA: usize = SIDE * SIDE;

/// Names a page by its lowest corner.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct PageKey(pub(crate) Site);

impl PageKey {
    #[inline]
    pub(crate) fn of(site: Site) -> Self {
        Self(Site { xy: site.xy & !(SIDE as i32 - 1), ..site })
    }

    #[inline]
    pub(crate) fn site(self, spot: Spot) -> Site {
        self.0.offset(spot.xy())
    }

    pub(crate) fn shifted(self, pages: IVec2) -> Self {
        Self(self.0.offset(pages * SIDE as i32))
    }
}

/// A cell's place within its page.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Spot(u32);

impl Spot {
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
    pub(crate) fn get(&self, spot: Spot) -> bool {
        self.0[spot.y()] >> spot.x() & 1 != 0
    }

    #[inline]
    pub(crate) fn set(&mut self, spot: Spot, value: bool) {
        set_bit(&mut self.0[spot.y()], spot.x(), value);
    }

    pub(crate) fn count(&self) -> usize {
        self.0.iter().map(|row| row.count_ones() as usize).sum()
    }

    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::EMPTY
    }

    pub(crate) fn spots(&self) -> impl Iterator<Item = Spot> {
        (0..SIDE).flat_map(|y| ones(self.0[y]).map(move |x| Spot::from_index(y * SIDE + x)))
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
pub(crate) struct Lane {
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
    pub(crate) covered: Option<Arc<HashMap<Spot, (CellState, Overlay)>>>,
    /// The cells that a portal leaves.
    pub(crate) entrances: Bits,
    /// The steps that a one-cell body can take from each cell.
    pub(crate) moves: [Directions; AREA],
    /// The open cells with a step into one of another cost.
    pub(crate) uneven: Bits,
    /// By straight direction, then by row or column.
    pub(crate) lanes: [[Lane; SIDE]; 4],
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
            lanes: [[Lane { stops: u64::MAX, jump_points: 0 }; SIDE]; 4],
            islands: OnceLock::new(),
        }
    }

    pub(crate) fn has_costs(&self) -> bool {
        !Arc::ptr_eq(&self.costs, &DEFAULT_COSTS)
    }

    pub(super) fn measure_costs(&self) -> [CostRange; 2] {
        [&self.open, &self.inside].map(|cells| {
            if self.has_costs() {
                let costs = cells.spots().map(|spot| CostRange::of(self.costs[spot.index()]));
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
    pub(crate) fn closed(&self, spot: Spot) -> Directions {
        self.fences.as_ref().map_or(Directions::NONE, |fences| fences.exits[spot.index()])
    }

    #[inline]
    pub(crate) fn state(&self, spot: Spot) -> CellState {
        let tags = self.terrain.iter().flat_map(|tags| tags.iter().rev());
        CellState {
            inside: self.inside.get(spot),
            open: self.open.get(spot),
            cost: self.costs[spot.index()],
            terrain: NavTerrain::from_bits(
                tags.fold(0, |bits, tag| bits << 1 | u16::from(tag.get(spot))),
            ),
            is_sealed: self.sealed.as_ref().is_some_and(|sealed| sealed.get(spot)),
            closed: self.closed(spot),
        }
    }

    /// Copies only the shared parts that differ from `old`.
    pub(super) fn set_state(&mut self, spot: Spot, old: CellState, new: CellState) {
        self.inside.set(spot, new.inside);
        self.open.set(spot, new.open);
        if old.cost != new.cost {
            Arc::make_mut(&mut self.costs)[spot.index()] = new.cost;
        }
        if old.is_sealed != new.is_sealed {
            Arc::make_mut(self.sealed.get_or_insert_with(|| Arc::new(Bits::EMPTY)))
                .set(spot, new.is_sealed);
        }
        for tag in ones((old.terrain.bits() ^ new.terrain.bits()).into()) {
            let tags =
                self.terrain.get_or_insert_with(|| Arc::new([Bits::EMPTY; NavTerrain::TAGS]));
            Arc::make_mut(tags)[tag].set(spot, new.terrain.bits() >> tag & 1 != 0);
        }
        if old.closed != new.closed {
            let none = || Arc::new(Fences { exits: [Directions::NONE; AREA], cells: Bits::EMPTY });
            let fences = Arc::make_mut(self.fences.get_or_insert_with(none));
            fences.exits[spot.index()] = new.closed;
            fences.cells.set(spot, new.closed != Directions::NONE);
            self.fences.take_if(|fences| fences.cells.is_empty());
        }
    }
}

/// Splits `length` cells eastwards from `first` by page: the page, its row, and the cells' bits.
#[inline]
pub(crate) fn row_spans(
    mut first: Site,
    mut length: i32,
) -> impl Iterator<Item = (PageKey, usize, u64)> {
    std::iter::from_fn(move || {
        (length > 0).then(|| {
            let (key, spot) = (PageKey::of(first), Spot::of(first.xy));
            let count = length.min((SIDE - spot.x()) as i32);
            first.xy.x += count;
            length -= count;
            (key, spot.y(), u64::MAX >> (SIDE as i32 - count) << spot.x())
        })
    })
}
