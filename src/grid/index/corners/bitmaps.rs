//! Bitmaps of walls and corners, and the scan that finds the corners in direct reach of a cell.
//!
//! A scan looks along the four straight directions, and then into each quadrant. There it walks the diagonal,
//! and casts a ray along each axis from every step:
//!
//! ```text
//!   · · · · · / · ·      The ray from the first step ends on corner a. Later rays
//!   · · · · / → b ·      must be shorter than that, or a would lie in their
//!   · · · / → → → ·      parallelogram. So b is in direct reach, and what lies
//!   · · / → → → → a      beyond it is not.
//!   · s → → → → → → → #
//! ```
//!
//! A ray that ends on a wall can be ignored: a later ray could pass that wall only beyond its corner, on which
//! some ray would have ended. So the diagonals have bitmaps of their own, which say whose rays end on a corner,
//! and a scan casts those alone.

use bevy::math::{IRect, IVec2};

use super::turns::{obstacles, usable_obstacles};
use crate::grid::coordinates::direction::{Direction, Directions};
use crate::grid::index::support::cow_vec::CowVec;
use crate::grid::storage::page::{ones, set_bit};

/// 64 cells of a row or a column.
#[derive(Clone, Copy, Default, PartialEq)]
struct LineWord {
    open: u64,
    /// By slope, the corners that are usable for it.
    corners: [u64; 2],
}

impl LineWord {
    /// The cells that end a ray. It passes corners that its slope cannot use.
    #[inline(always)]
    fn stops(&self, slope: usize) -> u64 {
        !self.open | self.corners[slope]
    }
}

/// 64 cells of a diagonal, in the order in which one quadrant walks them.
#[derive(Clone, Copy, Default, PartialEq)]
struct DiagonalWord {
    /// By axis, the cells whose ray ends on a corner.
    hits: [u64; 2],
    /// The cells where a walk ends: usable corners, and those with no step onward.
    ends: u64,
}

/// The diagonal direction of a quadrant, which is numbered from 0 to 3. Opposite quadrants share a *slope*,
/// which is the lowest bit of their numbers.
const fn diagonal_of(quadrant: usize) -> Direction {
    Direction::from_index(4 + quadrant)
}

#[derive(Clone)]
pub(super) struct Bitmaps {
    size: IVec2,
    /// The words in a row, and in a column.
    words: [usize; 2],
    /// The rows, and the columns.
    lines: [CowVec<LineWord, 64>; 2],
    /// By quadrant. A diagonal that leaves one side of the area goes on at the other, so that all are as long.
    diagonals: [CowVec<DiagonalWord, 64>; 4],
}

impl Bitmaps {
    /// An area of solid wall.
    pub(super) fn new(size: IVec2) -> Self {
        let words = size.to_array().map(|side| (side as usize).div_ceil(64));
        let line_words = [size.y as usize * words[0], size.x as usize * words[1]];
        Self {
            size,
            words,
            lines: line_words.map(|count| CowVec::filled(LineWord::default(), count)),
            diagonals: std::array::repeat(CowVec::filled(DiagonalWord::default(), line_words[1])),
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.lines.iter().map(CowVec::bytes).chain(self.diagonals.iter().map(CowVec::bytes)).sum()
    }

    /// The word of a line that holds a cell, and the cell's bit in it.
    #[inline(always)]
    fn line_bit(&self, axis: usize, xy: IVec2) -> (usize, usize) {
        let along = xy[axis] as usize;
        (xy[1 - axis] as usize * self.words[axis] + along / 64, along % 64)
    }

    /// The first word of a cell's diagonal, and how far along that the cell is.
    #[inline(always)]
    fn diagonal_place(&self, quadrant: usize, xy: IVec2) -> (usize, usize) {
        let is_forwards = diagonal_of(quadrant).offset().cmpgt(IVec2::ZERO);
        let mirrored = IVec2::select(is_forwards, xy, self.size - 1 - xy);
        let diagonal = (mirrored.x - mirrored.y).rem_euclid(self.size.x);
        (diagonal as usize * self.words[1], mirrored.y as usize)
    }

    /// Writes a row from the moves of its cells, and tells `on_change` of each column that differs. Those
    /// columns then need [`Self::cast_rays`]. A cell without moves is as good as a wall.
    pub(super) fn set_row(&mut self, y: i32, moves: &[Directions], mut on_change: impl FnMut(i32)) {
        for (word, moves) in moves.chunks(64).enumerate() {
            let mut new = LineWord::default();
            for (bit, &moves) in moves.iter().enumerate() {
                new.open |= u64::from(moves != Directions::NONE) << bit;
                for slope in 0..2 {
                    let usable = obstacles(moves).and(usable_obstacles(slope));
                    new.corners[slope] |= u64::from(usable != Directions::NONE) << bit;
                }
            }
            let index = y as usize * self.words[0] + word;
            let old = self.lines[0][index];
            self.lines[0].replace_if_different(index, new);
            let differing = (old.open ^ new.open)
                | (old.corners[0] ^ new.corners[0])
                | (old.corners[1] ^ new.corners[1]);
            for bit in ones(differing) {
                let x = (word * 64 + bit) as i32;
                let (index, place) = self.line_bit(1, IVec2::new(x, y));
                let column = &mut self.lines[1][index];
                set_bit(&mut column.open, place, new.open >> bit & 1 != 0);
                for slope in 0..2 {
                    set_bit(&mut column.corners[slope], place, new.corners[slope] >> bit & 1 != 0);
                }
                on_change(x);
            }
        }
        for (x, &moves) in moves.iter().enumerate() {
            if moves != Directions::NONE {
                self.set_diagonal_ends(IVec2::new(x as i32, y), moves);
            }
        }
        self.cast_rays(0, y);
    }

    fn set_diagonal_ends(&mut self, xy: IVec2, moves: Directions) {
        for quadrant in 0..4 {
            let is_end = !moves.has(diagonal_of(quadrant))
                || obstacles(moves).and(usable_obstacles(quadrant & 1)) != Directions::NONE;
            self.update_diagonal(quadrant, xy, |word, bit| set_bit(&mut word.ends, bit, is_end));
        }
    }

    #[inline(always)]
    fn update_diagonal(
        &mut self,
        quadrant: usize,
        xy: IVec2,
        change: impl FnOnce(&mut DiagonalWord, usize),
    ) {
        let (first, place) = self.diagonal_place(quadrant, xy);
        let mut word = self.diagonals[quadrant][first + place / 64];
        change(&mut word, place % 64);
        self.diagonals[quadrant].replace_if_different(first + place / 64, word);
    }

    /// Works out which rays of one row (axis 0) or column end on a corner.
    pub(super) fn cast_rays(&mut self, axis: usize, line: i32) {
        let length = self.size[axis];
        for quadrant in 0..4 {
            let is_forwards = diagonal_of(quadrant).offset()[axis] > 0;
            let mut ends_on_corner = false;
            // Against the ray, so that each cell's answer follows from the next one's.
            for step in 0..length {
                let mut xy = IVec2::splat(line);
                xy[axis] = if is_forwards { length - 1 - step } else { step };
                let (index, bit) = self.line_bit(axis, xy);
                let word = self.lines[axis][index];
                let is_open = word.open >> bit & 1 != 0;
                if is_open {
                    self.update_diagonal(quadrant, xy, |diagonal, bit| {
                        set_bit(&mut diagonal.hits[axis], bit, ends_on_corner);
                    });
                }
                let is_corner = word.corners[quadrant & 1] >> bit & 1 != 0;
                ends_on_corner = is_corner || (is_open && ends_on_corner);
            }
        }
    }

    /// The steps from a cell to the first stop of a ray. Any result over `limit` means that it is further.
    #[inline(always)]
    fn ray(&self, xy: IVec2, axis: usize, is_forwards: bool, slope: usize, limit: i32) -> i32 {
        let first_word = xy[1 - axis] as usize * self.words[axis];
        let mut steps = 1;
        loop {
            let place = (if is_forwards { xy[axis] + steps } else { xy[axis] - steps }) as usize;
            let stops = self.lines[axis][first_word + place / 64].stops(slope);
            let passed = if is_forwards { place % 64 } else { 63 - place % 64 };
            let ahead = if is_forwards { stops >> passed } else { stops << passed };
            if ahead != 0 {
                let free = if is_forwards { ahead.trailing_zeros() } else { ahead.leading_zeros() };
                return steps + free as i32;
            }
            steps += 64 - passed as i32;
            if steps > limit {
                return steps;
            }
        }
    }

    /// Adds to `found` the nearest corner in each straight direction from an open cell, and each corner in direct
    /// reach that is usable for the slope towards it. Returns a box round all the cells on which that depends.
    #[inline]
    pub(super) fn scan(&self, from: IVec2, moves: Directions, found: &mut Vec<IVec2>) -> IRect {
        let straight = |slope| {
            let ray = |axis, is_forwards| self.ray(from, axis, is_forwards, slope, i32::MAX);
            StraightRays {
                forwards: IVec2::new(ray(0, true), ray(1, true)),
                backwards: IVec2::new(ray(0, false), ray(1, false)),
            }
        };
        let rays = [straight(0), straight(1)];
        let forwards = rays[0].forwards.min(rays[1].forwards);
        let backwards = rays[0].backwards.min(rays[1].backwards);
        for (axis, steps) in
            [(0, forwards.x), (1, forwards.y), (0, -backwards.x), (1, -backwards.y)]
        {
            let end = from + IVec2::AXES[axis] * steps;
            let (index, bit) = self.line_bit(axis, end);
            if self.lines[axis][index].open >> bit & 1 != 0 {
                found.push(end);
            }
        }
        let reaches = [
            self.scan_quadrant::<0>(from, moves, rays[0], found),
            self.scan_quadrant::<1>(from, moves, rays[1], found),
            self.scan_quadrant::<2>(from, moves, rays[0], found),
            self.scan_quadrant::<3>(from, moves, rays[1], found),
        ];
        // Whether a cell is a corner depends on its neighbours.
        reaches.into_iter().fold(IRect::EMPTY, |bounds, far| bounds.union_point(far)).inflate(1)
    }

    /// Returns the far corner of a box round all that it looked at.
    #[inline(always)]
    fn scan_quadrant<const QUADRANT: usize>(
        &self,
        from: IVec2,
        moves: Directions,
        rays: StraightRays,
        found: &mut Vec<IVec2>,
    ) -> IVec2 {
        let slope = QUADRANT & 1;
        let stride = diagonal_of(QUADRANT).offset();
        let lengths = IVec2::select(stride.cmpgt(IVec2::ZERO), rays.forwards, rays.backwards);
        if !moves.has(diagonal_of(QUADRANT)) {
            return from + stride * lengths;
        }
        let mut limits = lengths - 1;
        let (first_word, start) = self.diagonal_place(QUADRANT, from);
        let mut word_start = (start + 1) / 64 * 64;
        let mut walked = u64::MAX << ((start + 1) % 64);
        loop {
            let word = &self.diagonals[QUADRANT][first_word + word_start / 64];
            let steps_to = |bit: usize| (word_start + bit - start) as i32;
            let ends = word.ends & walked;
            let length = steps_to(ends.trailing_zeros() as usize);
            if ends != 0 {
                let end = from + stride * length;
                let (index, bit) = self.line_bit(0, end);
                walked &= ends ^ (ends - 1);
                if self.lines[0][index].corners[slope] >> bit & 1 != 0 {
                    found.push(end);
                    walked &= !ends;
                }
            }
            for axis in 0..2 {
                for bit in ones(word.hits[axis] & walked) {
                    if limits[axis] == 0 {
                        break;
                    }
                    let mut xy = from + stride * steps_to(bit);
                    let steps = self.ray(xy, axis, stride[axis] > 0, slope, limits[axis]);
                    if steps <= limits[axis] {
                        limits[axis] = steps - 1;
                        xy[axis] += stride[axis] * steps;
                        found.push(xy);
                    }
                }
            }
            if ends != 0 {
                return from + stride * (lengths + length);
            }
            word_start += 64;
            walked = u64::MAX;
        }
    }
}

/// The lengths of the four straight rays from a cell, for one slope.
#[derive(Clone, Copy)]
struct StraightRays {
    forwards: IVec2,
    backwards: IVec2,
}
