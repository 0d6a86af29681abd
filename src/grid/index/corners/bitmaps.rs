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

use super::turns::{LATTICE, obstacles, usable_obstacles};
use crate::grid::coordinates::direction::{Direction, Directions};
use crate::grid::index::support::cow_vec::CowVec;
use crate::grid::index::support::runs::direct_runs;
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
#[repr(align(32))]
struct DiagonalWord {
    /// By axis, the cells whose ray ends on a corner.
    hits: [u64; 2],
    /// The corners that are usable for the quadrant's slope.
    corners: u64,
    /// The cells with no step onward.
    dead_ends: u64,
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
        let mut diagonal = mirrored.x - mirrored.y;
        diagonal += self.size.x * i32::from(diagonal < 0);
        if diagonal < 0 {
            diagonal = diagonal.rem_euclid(self.size.x);
        }
        (diagonal as usize * self.words[1], mirrored.y as usize)
    }

    /// Writes a cell from its moves. A cell without any is as good as a wall. Its row and its column then need
    /// [`Self::cast_rays`].
    #[inline]
    pub(super) fn set_cell(&mut self, xy: IVec2, moves: Directions) {
        let is_usable =
            [0, 1].map(|slope| obstacles(moves).and(usable_obstacles(slope)) != Directions::NONE);
        for axis in 0..2 {
            let (index, bit) = self.line_bit(axis, xy);
            let mut word = self.lines[axis][index];
            set_bit(&mut word.open, bit, moves != Directions::NONE);
            set_bit(&mut word.corners[0], bit, is_usable[0]);
            set_bit(&mut word.corners[1], bit, is_usable[1]);
            self.lines[axis].replace_if_different(index, word);
        }
        for quadrant in 0..4 {
            let (first, place) = self.diagonal_place(quadrant, xy);
            let mut word = self.diagonals[quadrant][first + place / 64];
            set_bit(&mut word.corners, place % 64, is_usable[quadrant & 1]);
            set_bit(&mut word.dead_ends, place % 64, !moves.has(diagonal_of(quadrant)));
            self.diagonals[quadrant].replace_if_different(first + place / 64, word);
        }
    }

    /// Brings the hits of one row (axis 0) or column up to date. Until now they are those of `before`. Returns how
    /// many it has changed.
    pub(super) fn cast_rays(&mut self, before: &Self, axis: usize, line: i32) -> usize {
        let mut changed = 0;
        for quadrant in 0..4 {
            let [old, new] = [before, self].map(|bitmaps| bitmaps.hits(quadrant, axis, line));
            for (word, (old, new)) in old.into_iter().zip(new).enumerate() {
                for bit in ones(old ^ new) {
                    let mut xy = IVec2::splat(line);
                    xy[axis] = (64 * word + bit) as i32;
                    let (first, place) = self.diagonal_place(quadrant, xy);
                    self.diagonals[quadrant][first + place / 64].hits[axis] ^= 1 << (place % 64);
                    changed += 1;
                }
            }
        }
        changed
    }

    /// The cells of a line whose rays into a quadrant end on a corner.
    fn hits(&self, quadrant: usize, axis: usize, line: i32) -> Vec<u64> {
        let count = self.words[axis];
        // Carries run upwards, so a line whose rays do is mirrored.
        let is_mirrored = diagonal_of(quadrant).offset()[axis] > 0;
        let mirror = |bits: u64| if is_mirrored { bits.reverse_bits() } else { bits };
        let mut hits = vec![0; count];
        let mut carry = false;
        for turn in 0..count {
            let index = if is_mirrored { count - 1 - turn } else { turn };
            let word = &self.lines[axis][line as usize * count + index];
            let corners = mirror(word.corners[quadrant & 1]);
            let free = mirror(!word.stops(quadrant & 1));
            // A one that is added just past a corner carries through the free cells there, and into the next stop.
            let (sum, overflows) = free.carrying_add(corners << 1, carry);
            hits[index] = mirror(sum ^ free);
            carry = overflows || corners >> 63 != 0;
        }
        hits
    }

    /// The steps from a cell to the first of the `stops`. Any result over `limit` means that it is further.
    #[inline(always)]
    fn ray(
        &self,
        xy: IVec2,
        axis: usize,
        is_forwards: bool,
        stops: impl Fn(&LineWord) -> u64,
        limit: i32,
    ) -> i32 {
        let first_word = xy[1 - axis] as usize * self.words[axis];
        let mut steps = 1;
        loop {
            let place = (if is_forwards { xy[axis] + steps } else { xy[axis] - steps }) as usize;
            let stops = stops(&self.lines[axis][first_word + place / 64]);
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

    /// Reads the first words that a scan from a cell will need. Their cache misses then overlap, which within the
    /// scan its branches would prevent.
    #[inline]
    pub(super) fn prefetch(&self, xy: IVec2) {
        let mut bits = 0;
        for axis in 0..2 {
            bits ^= self.lines[axis][self.line_bit(axis, xy).0].open;
        }
        for quadrant in 0..4 {
            let (first, place) = self.diagonal_place(quadrant, xy);
            bits ^= self.diagonals[quadrant][first + place / 64].corners;
        }
        std::hint::black_box(bits);
    }

    /// Whether the walk from one open cell to another that takes its diagonal first is clear.
    #[inline]
    pub(super) fn is_direct(&self, from: IVec2, to: IVec2) -> bool {
        let [diagonal, straight] = direct_runs(LATTICE, to - from);
        let quadrant = diagonal.direction.index() % 4;
        let (first_word, start) = self.diagonal_place(quadrant, from);
        let end = start + diagonal.steps as usize;
        let mut place = start;
        while place < end {
            let ahead = self.diagonals[quadrant][first_word + place / 64].dead_ends >> (place % 64);
            if ahead != 0 && place + (ahead.trailing_zeros() as usize) < end {
                return false;
            }
            place = place / 64 * 64 + 64;
        }
        let axis = straight.direction.index() % 2;
        let is_forwards = straight.direction.index() < 2;
        let steps = straight.steps as i32;
        self.ray(from + diagonal.offset(), axis, is_forwards, |word| !word.open, steps) > steps
    }

    /// Adds to `found` the nearest corner in each straight direction from an open cell, and each corner in direct
    /// reach that is usable for the slope towards it. Returns a box round all the cells on which that depends.
    #[inline]
    pub(super) fn scan(&self, from: IVec2, found: &mut Vec<IVec2>) -> IRect {
        let straight = |slope| {
            let ray = |axis, is_forwards| {
                self.ray(from, axis, is_forwards, |word| word.stops(slope), i32::MAX)
            };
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
            self.scan_quadrant::<0>(from, rays[0], found),
            self.scan_quadrant::<1>(from, rays[1], found),
            self.scan_quadrant::<2>(from, rays[0], found),
            self.scan_quadrant::<3>(from, rays[1], found),
        ];
        // Whether a cell is a corner depends on its neighbours.
        reaches.into_iter().fold(IRect::EMPTY, |bounds, far| bounds.union_point(far)).inflate(1)
    }

    /// Returns the far corner of a box round all that it looked at.
    #[inline(always)]
    fn scan_quadrant<const QUADRANT: usize>(
        &self,
        from: IVec2,
        rays: StraightRays,
        found: &mut Vec<IVec2>,
    ) -> IVec2 {
        let slope = QUADRANT & 1;
        let stride = diagonal_of(QUADRANT).offset();
        let lengths = IVec2::select(stride.cmpgt(IVec2::ZERO), rays.forwards, rays.backwards);
        let mut limits = lengths - 1;
        let (first_word, start) = self.diagonal_place(QUADRANT, from);
        let mut word_start = start / 64 * 64;
        // The cells of the present word that the walk may step from, and those that it may step onto.
        let mut left = u64::MAX << (start % 64);
        let mut walked = left << 1;
        loop {
            let word = &self.diagonals[QUADRANT][first_word + word_start / 64];
            let steps_to = |bit: usize| (word_start + bit - start) as i32;
            let ends = word.corners & walked | word.dead_ends & left;
            let length = steps_to(ends.trailing_zeros() as usize);
            if ends != 0 {
                walked &= ends ^ (ends - 1);
                if word.corners & walked != 0 {
                    found.push(from + stride * length);
                    walked &= !ends;
                }
            }
            for axis in 0..2 {
                for bit in ones(word.hits[axis] & walked) {
                    if limits[axis] == 0 {
                        break;
                    }
                    let mut xy = from + stride * steps_to(bit);
                    let steps = self.ray(
                        xy,
                        axis,
                        stride[axis] > 0,
                        |word| word.stops(slope),
                        limits[axis],
                    );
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
            left = u64::MAX;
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
