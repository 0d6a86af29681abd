//! A plain model of a map, with a plain Dijkstra. It shares no code with the crate.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bevy::math::{DVec2, FloatOrd};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

pub(crate) const LAYOUTS: [CellLayout; 9] = [
    CellLayout::Square,
    CellLayout::Diamond,
    CellLayout::Staggered,
    CellLayout::HexRow,
    CellLayout::HexRowEven,
    CellLayout::HexRowOdd,
    CellLayout::HexColumn,
    CellLayout::HexColumnEven,
    CellLayout::HexColumnOdd,
];

pub(crate) const DIAGONALS: [Diagonals; 4] =
    [Diagonals::Never, Diagonals::NoCornerCutting, Diagonals::OneSideOpen, Diagonals::Always];

const SQUARE_STEPS: [[i32; 2]; 8] =
    [[1, 0], [0, 1], [-1, 0], [0, -1], [1, 1], [-1, 1], [-1, -1], [1, -1]];
const HEX_STEPS: [[i32; 2]; 6] = [[2, 0], [-2, 0], [1, 1], [-1, 1], [1, -1], [-1, -1]];

#[derive(Debug, Clone)]
pub(crate) struct Model {
    pub(crate) layout: CellLayout,
    pub(crate) diagonals: Diagonals,
    pub(crate) size: IVec2,
    /// Row by row. `None` is a wall.
    costs: Vec<Option<f32>>,
}

impl Model {
    pub(crate) fn new(
        layout: CellLayout,
        diagonals: Diagonals,
        size: IVec2,
        cost: impl FnMut(IVec2) -> Option<f32>,
    ) -> Self {
        let cells = (0..size.x * size.y).map(|index| IVec2::new(index % size.x, index / size.x));
        Self { layout, diagonals, size, costs: cells.map(cost).collect() }
    }

    /// Half of these are eight-way squares, and half have one cost, since those have searches of their own.
    pub(crate) fn random(rng: &mut Rng, longest_side: i32) -> Self {
        let (layout, diagonals) = if rng.bool() {
            (CellLayout::Square, Diagonals::NoCornerCutting)
        } else {
            (rng.choice(LAYOUTS).unwrap(), rng.choice(DIAGONALS).unwrap())
        };
        let size = IVec2::new(rng.i32(1..=longest_side), rng.i32(1..=longest_side));
        let palettes: [&[f32]; 6] = [
            &[1.0],
            &[1.0],
            &[2.5],
            &[1.0, 1.0, 3.0],
            &[0.25, 1.0, 1.001, 7.0],
            &[0.01, 1.0, 10_000.0],
        ];
        let (palette, noise) =
            (rng.choice(palettes).unwrap(), rng.choice([0.0, 0.02, 0.1, 0.3, 0.4]).unwrap());
        let is_speckled = rng.bool();
        let mut model = Self::new(layout, diagonals, size, |_| {
            (rng.f32() >= noise)
                .then(|| if is_speckled { *rng.choice(palette).unwrap() } else { palette[0] })
        });
        for _ in 0..rng.i32(0..=size.element_product() / 150 + 1) {
            let (corner, mut extent) =
                (model.random_cell(rng), IVec2::new(rng.i32(1..30), rng.i32(1..30)));
            let cost = rng.bool().then(|| *rng.choice(palette).unwrap());
            if cost.is_none() {
                extent[rng.usize(..2)] = rng.i32(1..3);
            }
            for cell in
                (0..extent.y).flat_map(|y| (0..extent.x).map(move |x| corner + IVec2::new(x, y)))
            {
                model.set(cell.min(size - 1), cost);
            }
        }
        model
    }

    pub(crate) fn grid(&self) -> Grid {
        Grid::from_fn(self.layout, self.size.as_uvec2(), |cell| self.cost(cell.xy()))
            .unwrap()
            .with_diagonals(self.diagonals)
    }

    pub(crate) fn is_hex(&self) -> bool {
        !matches!(self.layout, CellLayout::Square | CellLayout::Diamond | CellLayout::Staggered)
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = IVec2> + use<> {
        let size = self.size;
        (0..size.y).flat_map(move |y| (0..size.x).map(move |x| IVec2::new(x, y)))
    }

    pub(crate) fn random_cell(&self, rng: &mut Rng) -> IVec2 {
        IVec2::new(rng.i32(0..self.size.x), rng.i32(0..self.size.y))
    }

    pub(crate) fn random_open_cell(&self, rng: &mut Rng) -> Option<IVec2> {
        (0..50).map(|_| self.random_cell(rng)).find(|&cell| self.cost(cell).is_some())
    }

    fn index(&self, cell: IVec2) -> Option<usize> {
        (cell.cmpge(IVec2::ZERO).all() && cell.cmplt(self.size).all())
            .then(|| (cell.y * self.size.x + cell.x) as usize)
    }

    pub(crate) fn cost(&self, cell: IVec2) -> Option<f32> {
        self.costs[self.index(cell)?]
    }

    pub(crate) fn set(&mut self, cell: IVec2, cost: Option<f32>) {
        let index = self.index(cell).unwrap();
        self.costs[index] = cost;
    }

    /// Makes the same edit here and to a grid.
    pub(crate) fn edit(&mut self, grid: &mut Grid, cell: IVec2, cost: Option<f32>) {
        self.set(cell, cost);
        grid.set_blocked(cell, cost.is_none()).unwrap();
        if let Some(cost) = cost {
            grid.set_cost(cell, cost).unwrap();
        }
    }

    /// The cell that lies `by` away on the unprojected map. On hexes, `by` is in half cells along the
    /// rows (or columns), then in whole rows.
    pub(crate) fn shifted(&self, cell: IVec2, by: IVec2) -> IVec2 {
        use CellLayout::*;
        let half_cells = |row: i32| match self.layout {
            HexRow | HexColumn => row,
            HexRowEven | HexColumnEven => 1 - row.rem_euclid(2),
            _ => row.rem_euclid(2),
        };
        let along_rows = |cell: IVec2| {
            let row = cell.y + by.y;
            IVec2::new((2 * cell.x + half_cells(cell.y) + by.x - half_cells(row)) / 2, row)
        };
        match self.layout {
            Square | Diamond => cell + by,
            Staggered => cell + IVec2::new(by.x, by.y - by.x),
            HexRow | HexRowEven | HexRowOdd => along_rows(cell),
            _ => along_rows(cell.yx()).yx(),
        }
    }

    /// The legal steps from an open cell, each with its cost.
    pub(crate) fn steps(&self, from: IVec2) -> impl Iterator<Item = (IVec2, f64)> {
        self.steps_with(from, |cell| self.cost(cell))
    }

    /// The same, with walls and costs from `cost_of` in place of the model's own.
    pub(crate) fn steps_with(
        &self,
        from: IVec2,
        cost_of: impl Fn(IVec2) -> Option<f32>,
    ) -> impl Iterator<Item = (IVec2, f64)> {
        self.offsets().iter().filter_map(move |&[x, y]| {
            let to = self.shifted(from, IVec2::new(x, y));
            let cost = f64::from(cost_of(to)?);
            if self.is_hex() || x == 0 || y == 0 {
                return Some((to, cost));
            }
            let is_open = |by: &IVec2| cost_of(self.shifted(from, *by)).is_some();
            let open_sides =
                [IVec2::new(x, 0), IVec2::new(0, y)].into_iter().filter(is_open).count();
            let needed = match self.diagonals {
                Diagonals::Always => 0,
                Diagonals::OneSideOpen => 1,
                Diagonals::NoCornerCutting => 2,
                _ => 3,
            };
            (open_sides >= needed).then_some((to, cost * std::f64::consts::SQRT_2))
        })
    }

    /// The cost from `start` to each cell that it reaches.
    pub(crate) fn distances(&self, start: IVec2) -> HashMap<IVec2, f64> {
        let mut settled = HashMap::new();
        // The bits of floats that are not negative sort as the floats do.
        let mut open = BinaryHeap::from([Reverse((0, start.to_array()))]);
        while let Some(Reverse((bits, cell))) = open.pop() {
            let (cost, cell) = (f64::from_bits(bits), IVec2::from(cell));
            if settled.try_insert(cell, cost).is_ok() {
                open.extend(
                    self.steps(cell)
                        .map(|(to, step)| Reverse(((cost + step).to_bits(), to.to_array()))),
                );
            }
        }
        settled
    }

    /// Walks the cells again and adds up their cost. `None` if any step is illegal.
    pub(crate) fn walk(&self, cells: impl Iterator<Item = NavCell>) -> Option<f64> {
        let cells: Vec<IVec2> = cells.map(NavCell::xy).collect();
        self.cost(*cells.first()?)?;
        cells
            .windows(2)
            .map(|pair| self.steps(pair[0]).find(|&(to, _)| to == pair[1]).map(|(_, cost)| cost))
            .sum()
    }

    /// Asserts that a route is legal, joins `start` to `goal`, and costs what it says and `expected`.
    #[track_caller]
    pub(crate) fn assert_route(&self, route: &Route, [start, goal]: [IVec2; 2], expected: f64) {
        let cells: Vec<_> = route.cells().collect();
        assert_eq!([cells[0].xy(), cells[route.step_count()].xy()], [start, goal]);
        assert_eq!([route.start().xy(), route.end().xy()], [start, goal]);
        let walked =
            self.walk(route.cells()).unwrap_or_else(|| panic!("illegal step in {cells:?}"));
        for found in [walked, route.cost().into()] {
            assert!(
                super::is_same_cost(found, expected),
                "{start} to {goal} costs {found}, not {expected}"
            );
        }
    }

    /// The centre of a cell on the unprojected map, where neighbours are 1 apart.
    pub(crate) fn centre(&self, cell: IVec2) -> DVec2 {
        use CellLayout::*;
        let IVec2 { x, y } = if matches!(self.layout, HexColumn | HexColumnEven | HexColumnOdd) {
            cell.yx()
        } else {
            cell
        };
        let half_cells = match self.layout {
            Square | Diamond => return cell.as_dvec2(),
            Staggered => return IVec2::new(x, y + x).as_dvec2(),
            HexRow | HexColumn => y,
            HexRowEven | HexColumnEven => 1 - y.rem_euclid(2),
            _ => y.rem_euclid(2),
        };
        DVec2::new(f64::from(2 * x + half_cells) / 2.0, f64::from(y) * 0.75f64.sqrt())
    }

    /// Whether the line between two centres, shifted slightly to one side or the other, crosses no opaque
    /// cell but the two ends.
    pub(crate) fn line_of_sight(
        &self,
        from: IVec2,
        to: IVec2,
        is_opaque: impl Fn(IVec2) -> bool,
    ) -> bool {
        let (start, end) = (self.centre(from), self.centre(to));
        let (low, high) = (from.min(to) - 1, from.max(to) + 1);
        let nearby = (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| IVec2::new(x, y)));
        let walls = nearby.filter(|&cell| cell != from && cell != to && is_opaque(cell));
        [1e-6, -1e-6].into_iter().any(|side| {
            let shift = (end - start).perp().normalize_or_zero() * side;
            !walls.clone().any(|wall| self.crosses(wall, start + shift, end + shift))
        })
    }

    /// Whether any of a segment is left after clipping it to each edge of a cell.
    fn crosses(&self, cell: IVec2, start: DVec2, end: DVec2) -> bool {
        let centre = self.centre(cell);
        let edges = if self.is_hex() { 6 } else { 4 };
        let mut enters = 0.0_f64;
        let mut leaves = 1.0_f64;
        for &by in &self.offsets()[..edges] {
            // Each edge lies half way to a neighbour.
            let normal = self.centre(self.shifted(cell, by.into())) - centre;
            let depth = 0.5 - (start - centre).dot(normal);
            let outward = (end - start).dot(normal);
            if outward > 0.0 {
                leaves = leaves.min(depth / outward);
            } else if outward < 0.0 {
                enters = enters.max(depth / outward);
            } else if depth < 0.0 {
                return false;
            }
        }
        enters < leaves
    }

    /// The offsets, as [`Self::shifted`] takes them, to the neighbours that share an edge and then the rest.
    pub(crate) fn offsets(&self) -> &'static [[i32; 2]] {
        if self.is_hex() { &HEX_STEPS } else { &SQUARE_STEPS }
    }

    /// The offsets of a square block with this side, or on hexes of `side / 2` rings.
    pub(crate) fn footprint(&self, side: i32) -> Vec<IVec2> {
        let mut offsets = Vec::new();
        let span = if self.is_hex() { -side..=side } else { -(side - 1) / 2..=side / 2 };
        for (x, y) in span.clone().flat_map(|y| span.clone().map(move |x| (x, y))) {
            let rings = y.abs().max((x.abs() + y.abs()) / 2);
            if !self.is_hex() || ((x + y) % 2 == 0 && rings <= side / 2) {
                offsets.push(IVec2::new(x, y));
            }
        }
        offsets
    }

    /// The same map as a body sees it that has this footprint.
    pub(crate) fn widened(&self, side: i32) -> Self {
        let offsets = self.footprint(side);
        Self::new(self.layout, self.diagonals, self.size, |cell| {
            let costs: Option<Vec<f32>> =
                offsets.iter().map(|&by| self.cost(self.shifted(cell, by))).collect();
            costs?.into_iter().max_by_key(|&cost| FloatOrd(cost))
        })
    }
}
