//! Cuts a piece of the map in two along a *seam*: the line across it that has the fewest open cells.
//!
//! A table grows with the square of its cluster's border, so seams that follow walls and pass through doorways
//! save both memory and time. A breadth-first search with costs of 0 and 1 finds one, within a band round the middle.

use std::ops::RangeInclusive;

use bevy::math::{IRect, IVec2, Vec2Swizzles};

use crate::grid::index::support::area::Area;
use crate::grid::index::support::sliced::Meter;
use crate::grid::storage::store::Store;

/// A seam stays between these percentiles of the open cells, or of the side.
const BAND: [usize; 2] = [30, 70];

/// A quad's piece, and in the lowest bit whether its lowest cell is open.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Quad(u32);

impl Quad {
    fn new(piece: u32, is_open: bool) -> Self {
        Self(piece << 1 | u32::from(is_open))
    }

    pub(super) fn piece(self) -> u32 {
        self.0 >> 1
    }

    fn is_open(self) -> bool {
        self.0 & 1 != 0
    }
}

/// A set of quads.
pub(super) struct Piece {
    pub(super) id: u32,
    pub(super) bounds: IRect,
    pub(super) open_cells: usize,
    /// By axis, the open cells at each coordinate from `counted_from` on.
    counts: [Vec<u32>; 2],
    counted_from: IVec2,
}

impl Piece {
    /// A piece without quads, which may get any within `bounds`.
    fn empty(id: u32, bounds: IRect) -> Self {
        let counts = (bounds.size() + 1).to_array().map(|side| vec![0; side as usize]);
        Self { id, bounds: IRect::EMPTY, open_cells: 0, counts, counted_from: bounds.min }
    }

    #[inline(always)]
    fn add(&mut self, xy: IVec2, is_open: bool) -> Quad {
        let offset = xy - self.counted_from;
        self.bounds = IRect { min: self.bounds.min.min(xy), max: self.bounds.max.max(xy) };
        self.open_cells += usize::from(is_open);
        self.counts[0][offset.x as usize] += u32::from(is_open);
        self.counts[1][offset.y as usize] += u32::from(is_open);
        Quad::new(self.id, is_open)
    }

    /// The coordinate below which this percentage of the open cells lie.
    fn percentile(&self, axis: usize, percent: usize) -> i32 {
        let mut below = 0;
        let before = self.counts[axis].iter().take_while(|&&count| {
            below += count as usize;
            100 * below <= percent * self.open_cells
        });
        self.counted_from[axis] + before.count() as i32
    }

    fn open_cells_below(&self, axis: usize, coordinate: i32) -> usize {
        let counts = &self.counts[axis][..(coordinate - self.counted_from[axis]) as usize];
        counts.iter().sum::<u32>() as usize
    }
}

/// The piece of every quad.
pub(super) struct Quads {
    width: usize,
    quads: Vec<Quad>,
    piece_count: u32,
}

impl Quads {
    /// The whole area as one piece.
    pub(super) async fn read(store: &Store, area: &Area, meter: &Meter) -> (Self, Piece) {
        let width = area.size.x as usize;
        let mut whole = Piece::empty(0, IRect { min: IVec2::ZERO, max: area.size - 1 });
        let mut quads = Vec::with_capacity(area.cell_count());
        for y in 0..area.size.y {
            area.for_each_cell(store, area.row(y), |xy, page, local| {
                quads.push(whole.add(xy, page.open.get(local)));
            });
            meter.spend(5 * width).await;
        }
        (Self { width, quads, piece_count: 1 }, whole)
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = &[Quad]> {
        self.quads.chunks(self.width)
    }

    /// Tries a seam across each axis, and takes the shorter for its balance.
    pub(super) async fn halve_open_cells(&mut self, piece: &Piece, meter: &Meter) -> [Piece; 2] {
        let mut seams = Vec::new();
        for axis in 0..2 {
            let [low, high] = BAND.map(|percent| piece.percentile(axis, percent));
            seams.push(self.find_seam(piece, axis, low..=high, meter).await);
        }
        let sides = |seam: &Seam| [seam.open_before, piece.open_cells - seam.open_before];
        let badness = |seam: &Seam| {
            let [near, far] = sides(seam).map(|cells| cells as f64);
            f64::from(2 * seam.open_cells + 1) / (near * far)
        };
        seams.retain(|seam| sides(seam).iter().all(|cells| 10 * cells >= piece.open_cells));
        match seams.iter().min_by(|a, b| badness(a).total_cmp(&badness(b))) {
            Some(seam) => self.cut(piece, seam, meter).await,
            None => self.halve_longer_side(piece, meter).await,
        }
    }

    /// The piece must have two quads or more.
    pub(super) async fn halve_longer_side(&mut self, piece: &Piece, meter: &Meter) -> [Piece; 2] {
        let size = piece.bounds.size();
        let axis = usize::from(size.y > size.x);
        // Neither half is empty: the first quads lie before the band, and the last ones beyond the seam.
        let at = |percent| piece.bounds.min[axis] + 1 + (size[axis] - 1) * percent as i32 / 100;
        let seam = self.find_seam(piece, axis, at(BAND[0])..=at(BAND[1]), meter).await;
        self.cut(piece, &seam, meter).await
    }

    async fn find_seam(
        &self,
        piece: &Piece,
        axis: usize,
        band: RangeInclusive<i32>,
        meter: &Meter,
    ) -> Seam {
        let mut origin = piece.bounds.min;
        origin[axis] = *band.start();
        let width = band.count();
        let length = piece.bounds.size()[1 - axis] as usize + 1;
        let mut search = SeamSearch::new(width);
        for along in 0..length {
            search.add_line(self.line(piece, axis, origin, along, width));
            meter.spend(2 * width).await;
        }
        search.begin();
        let end = loop {
            if let Some(end) = search.advance() {
                break end;
            }
            meter.spend(8 * SeamSearch::BATCH).await;
        };
        meter.spend(4 * SeamSearch::BATCH.min(width * length) + width * length).await;
        let is_beyond = search.sides(end);
        let in_band = search
            .is_open
            .iter()
            .zip(&is_beyond)
            .filter(|&(&is_open, &is_beyond)| is_open && !is_beyond);
        let open_before = piece.open_cells_below(axis, origin[axis]) + in_band.count();
        Seam { axis, origin, width, is_beyond, open_cells: search.open_cells, open_before }
    }

    /// Which cells of one line across a band are open cells of the piece.
    #[inline]
    fn line(
        &self,
        piece: &Piece,
        axis: usize,
        origin: IVec2,
        along: usize,
        width: usize,
    ) -> impl Iterator<Item = bool> {
        let strides = [1, self.width];
        let first = origin.y as usize * self.width + origin.x as usize + along * strides[1 - axis];
        let open = Quad::new(piece.id, true);
        (0..width).map(move |across| self.quads[first + across * strides[axis]] == open)
    }

    async fn cut(&mut self, piece: &Piece, seam: &Seam, meter: &Meter) -> [Piece; 2] {
        let mut halves = [piece.id, self.piece_count].map(|id| Piece::empty(id, piece.bounds));
        self.piece_count += 1;
        for y in piece.bounds.min.y..=piece.bounds.max.y {
            self.cut_row(piece, seam, y, &mut halves);
            meter.spend(4 * (piece.bounds.width() + 1) as usize).await;
        }
        halves
    }

    fn cut_row(&mut self, piece: &Piece, seam: &Seam, y: i32, halves: &mut [Piece; 2]) {
        for x in piece.bounds.min.x..=piece.bounds.max.x {
            let quad = &mut self.quads[y as usize * self.width + x as usize];
            if quad.piece() == piece.id {
                let xy = IVec2::new(x, y);
                *quad = halves[usize::from(seam.is_before(xy))].add(xy, quad.is_open());
            }
        }
    }
}

struct Seam {
    /// The axis that it divides.
    axis: usize,
    /// The lowest quad of its band.
    origin: IVec2,
    width: usize,
    /// For each quad of the band, line by line.
    is_beyond: Vec<bool>,
    /// The open cells on it, and those of the piece before it.
    open_cells: u32,
    open_before: usize,
}

impl Seam {
    /// Whether the seam comes before a quad.
    #[inline(always)]
    fn is_before(&self, xy: IVec2) -> bool {
        let offset = if self.axis == 0 { xy - self.origin } else { (xy - self.origin).yx() };
        let Ok(across) = usize::try_from(offset.x) else { return false };
        across >= self.width || self.is_beyond[offset.y as usize * self.width + across]
    }
}

/// The search over the cells of a band, from its first line to one past its last.
struct SeamSearch {
    width: usize,
    is_open: Vec<bool>,
    /// The cell before each that has been reached. Those of the first line have themselves.
    parents: Vec<u32>,
    /// The cells reached over `open_cells` open ones, and over one more.
    queues: [Vec<u32>; 2],
    expanded: usize,
    open_cells: u32,
}

impl SeamSearch {
    const BATCH: usize = 2048;
    const UNREACHED: u32 = u32::MAX;

    fn new(width: usize) -> Self {
        let queues = [Vec::new(), Vec::new()];
        Self { width, is_open: Vec::new(), parents: Vec::new(), queues, expanded: 0, open_cells: 0 }
    }

    fn add_line(&mut self, is_open: impl Iterator<Item = bool>) {
        self.is_open.extend(is_open);
        self.parents.resize(self.is_open.len(), Self::UNREACHED);
    }

    fn begin(&mut self) {
        self.add_line(std::iter::repeat_n(false, self.width));
        // A tie goes to the middle of the band.
        let mut starts: Vec<_> = (0..self.width).collect();
        starts.sort_by_key(|start| start.abs_diff(self.width / 2));
        starts.into_iter().for_each(|start| self.reach(start, start));
    }

    #[inline(always)]
    fn reach(&mut self, cell: usize, parent: usize) {
        if self.parents[cell] == Self::UNREACHED {
            self.parents[cell] = parent as u32;
            self.queues[usize::from(self.is_open[cell])].push(cell as u32);
        }
    }

    /// Expands a batch of cells. Returns the end of the seam once that is found.
    fn advance(&mut self) -> Option<usize> {
        for _ in 0..Self::BATCH {
            if self.expanded == self.queues[0].len() {
                self.queues[0].clear();
                self.queues.swap(0, 1);
                self.expanded = 0;
                self.open_cells += 1;
            }
            let cell = self.queues[0][self.expanded];
            let across = (cell % self.width as u32) as usize;
            let cell = cell as usize;
            self.expanded += 1;
            if cell + self.width >= self.parents.len() {
                return Some(cell);
            }
            self.reach(cell + self.width, cell);
            if across + 1 < self.width {
                self.reach(cell + 1, cell);
            }
            if across > 0 {
                self.reach(cell - 1, cell);
            }
            if cell >= self.width {
                self.reach(cell - self.width, cell);
            }
        }
        None
    }

    /// For each quad, whether the seam that ends at `cell` crosses its line an odd number of times before it.
    fn sides(&self, mut cell: usize) -> Vec<bool> {
        let mut is_beyond = vec![false; self.parents.len()];
        while cell != self.parents[cell] as usize {
            let parent = self.parents[cell] as usize;
            if parent.abs_diff(cell) == self.width {
                let quad = parent.min(cell);
                let line_end = (quad / self.width + 1) * self.width;
                is_beyond[quad..line_end].iter_mut().for_each(|is_beyond| *is_beyond ^= true);
            }
            cell = parent;
        }
        is_beyond
    }
}
