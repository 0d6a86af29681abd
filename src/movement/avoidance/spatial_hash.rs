//! A spatial hash that finds the pairs of discs that overlap.
//!
//! Discs are counting-sorted into square buckets that are as wide as most of them, so each need only be
//! compared with those in the buckets next to its own. The few that are wider search a larger area.

use std::ops::Range;

use bevy::math::{Mat4, UVec2, Vec2, Vec4};

use crate::grid::coordinates::rounding::round_wrapping;
use crate::grid::storage::page::ones;

/// Discs are compared this many at a time, since a branch for each would mostly be mispredicted.
const LANES: usize = 4;
/// Buckets suit discs of up to this many times the mean radius. A few giants must not make them large.
const MAX_RADIUS_OVER_MEAN: f32 = 3.0;
/// The fewest buckets. With fewer, a bucket's neighbours could wrap round to the bucket itself.
const MIN_BUCKETS: u32 = 64;
/// An odd multiplier that puts each floor in other rows of the table.
const FLOOR_MULTIPLIER: u32 = 0x9e37_79b9;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Disc {
    pub(super) centre: Vec2,
    pub(super) radius: f32,
    pub(super) floor: i32,
}

/// Whether to go on looking for the pairs of one disc.
pub(super) type KeepLooking = bool;

/// Where buckets lie in the world. The buckets of a row follow one another, and rows wrap round the table.
#[derive(Clone, Copy)]
struct BucketLayout {
    /// The width of a bucket, in world units.
    side: f32,
    /// The reciprocal of `side`.
    per_unit: f64,
    /// The buckets in a row, a power of two.
    row: u32,
    /// The buckets in all, a power of two.
    count: u32,
}

impl BucketLayout {
    fn new(discs: &[Disc]) -> Self {
        let mut total = 0.0;
        let mut largest = 0.0;
        for disc in discs {
            total += disc.radius;
            largest = if disc.radius > largest { disc.radius } else { largest };
        }
        let radius = f32::min(largest, MAX_RADIUS_OVER_MEAN * total / discs.len() as f32);
        let side = (2.0 * radius).max(f32::MIN_POSITIVE);
        // Half as many buckets again as discs keeps distant discs from sharing one.
        let count = (3 * discs.len() as u32 / 2).next_power_of_two().max(MIN_BUCKETS);
        Self { side, per_unit: f64::from(side).recip(), row: 1 << count.ilog2().div_ceil(2), count }
    }

    #[inline]
    fn square(&self, position: Vec2) -> UVec2 {
        UVec2::from((position.as_dvec2() * self.per_unit).to_array().map(round_wrapping))
    }

    #[inline]
    fn bucket(&self, square: UVec2, floor: i32) -> u32 {
        let row = square.y.wrapping_add((floor as u32).wrapping_mul(FLOOR_MULTIPLIER));
        row.wrapping_mul(self.row).wrapping_add(square.x) & (self.count - 1)
    }
}

/// A disc's number and bucket.
#[derive(Debug, Clone, Copy, Default)]
struct Tag {
    id: u32,
    bucket: u32,
}

#[derive(Default)]
pub(super) struct SpatialHash {
    /// The discs of this tick, numbered in this order.
    pub(super) discs: Vec<Disc>,
    /// The discs that fit a bucket.
    small: Vec<Tag>,
    /// The numbers of the discs that are wider than a bucket.
    wide: Vec<u32>,
    /// The small discs in order of bucket. The first buckets are repeated at the end, so that no span
    /// of them wraps round, and [`LANES`] of padding follow.
    sorted: Vec<Disc>,
    /// One for each disc in `sorted`.
    tags: Vec<Tag>,
    /// Where each bucket begins in `sorted`.
    starts: Vec<u32>,
}

impl SpatialHash {
    /// Calls `visit` once with the numbers of each pair of discs that overlap on one floor.
    pub(super) fn for_each_pair(&mut self, mut visit: impl FnMut(u32, u32) -> KeepLooking) {
        let layout = BucketLayout::new(&self.discs);
        self.sort(layout);
        let sorted = SortedDiscs { discs: &self.sorted, tags: &self.tags };
        let row = layout.row as usize;
        let small = self.sorted.iter().zip(&self.tags).take(self.small.len());
        for (index, (disc, tag)) in small.enumerate() {
            // Looking only at the rest of this bucket, the next, and the three above finds each pair once.
            let starts = &self.starts[tag.bucket as usize..][..row + 3];
            let onwards = index + 1..starts[2] as usize;
            let above = starts[row - 1] as usize..starts[row + 2] as usize;
            sorted.for_each_overlap(disc, [onwards, above], |other| visit(tag.id, other));
        }
        for (index, &id) in self.wide.iter().enumerate() {
            let disc = &self.discs[id as usize];
            for span in self.spans_near(disc, layout) {
                sorted.for_each_overlap(disc, [span, 0..0], |other| {
                    // The small discs do not look for wide ones, so stopping early would hide this from them.
                    visit(id, other);
                    true
                });
            }
            for &other_id in &self.wide[index + 1..] {
                let other = &self.discs[other_id as usize];
                let reach = disc.radius + other.radius;
                let overlaps = other.floor == disc.floor
                    && other.centre.distance_squared(disc.centre) < reach * reach;
                if overlaps && !visit(id, other_id) {
                    break;
                }
            }
        }
    }

    /// The spans of `sorted` that have every small disc which a wide one could overlap.
    fn spans_near(&self, disc: &Disc, layout: BucketLayout) -> impl Iterator<Item = Range<usize>> {
        let reach =
            (f64::from(disc.radius) * layout.per_unit + 0.5).min(layout.row.into()) as u32 + 1;
        let corner = layout.square(disc.centre).wrapping_sub(UVec2::splat(reach));
        let side = 2 * reach + 1;
        // An area that would wrap round the table onto itself is searched as one span of every bucket.
        let fits_table = side <= layout.count / layout.row;
        let first = if fits_table { layout.bucket(corner, disc.floor) } else { 0 };
        let rows = if fits_table { side } else { 1 };
        let length = if fits_table { side } else { layout.count };
        (0..rows).map(move |y| {
            let first = (first + y * layout.row) & (layout.count - 1);
            self.starts[first as usize] as usize..self.starts[(first + length) as usize] as usize
        })
    }

    fn sort(&mut self, layout: BucketLayout) {
        let Self { discs, small, wide, sorted, tags, starts } = self;
        let count = layout.count as usize;
        // The farthest that a disc looks ahead is to the end of the three buckets above it.
        let repeated = layout.row as usize + 3;
        small.clear();
        wide.clear();
        starts.clear();
        starts.resize(count + repeated, 0);
        for (id, disc) in (0..).zip(&*discs) {
            if 2.0 * disc.radius > layout.side {
                wide.push(id);
            } else {
                let bucket = layout.bucket(layout.square(disc.centre), disc.floor);
                small.push(Tag { id, bucket });
                starts[bucket as usize] += 1;
            }
        }
        let mut end = 0;
        for start in &mut starts[..count] {
            end += *start;
            *start = end;
        }
        // Room for all to be repeated, so that no tick allocates for how they happen to stand.
        sorted.resize(2 * discs.len() + LANES, Disc::default());
        tags.resize(sorted.len(), Tag::default());
        for &tag in small.iter().rev() {
            let start = &mut starts[tag.bucket as usize];
            *start -= 1;
            sorted[*start as usize] = discs[tag.id as usize];
            tags[*start as usize] = tag;
        }
        sorted.copy_within(..starts[repeated] as usize, small.len());
        tags.copy_within(..starts[repeated] as usize, small.len());
        for bucket in 0..repeated {
            starts[count + bucket] = starts[bucket] + end;
        }
    }
}

struct SortedDiscs<'a> {
    discs: &'a [Disc],
    tags: &'a [Tag],
}

impl SortedDiscs<'_> {
    /// Calls `visit` with the number of each disc in two spans that overlaps one disc.
    #[inline(always)]
    fn for_each_overlap(
        &self,
        disc: &Disc,
        [mut first, mut second]: [Range<usize>; 2],
        mut visit: impl FnMut(u32) -> KeepLooking,
    ) {
        loop {
            let starts = [first.start, second.start];
            let hits =
                self.take_hits(disc, &mut first) | self.take_hits(disc, &mut second) << LANES;
            for hit in ones(hits) {
                let index = starts[hit / LANES] + hit % LANES;
                if self.discs[index].floor == disc.floor && !visit(self.tags[index].id) {
                    return;
                }
            }
            if first.is_empty() & second.is_empty() {
                return;
            }
        }
    }

    /// Takes up to [`LANES`] discs off a span, and returns a bit for each that is near enough.
    #[inline(always)]
    fn take_hits(&self, disc: &Disc, span: &mut Range<usize>) -> u64 {
        let others = &self.discs[span.start..span.start + LANES];
        let [a, b, c, d] = std::array::from_fn(|lane| {
            let Disc { centre, radius, floor } = others[lane];
            // The floor is only there so that each disc is one load.
            Vec4::new(centre.x, centre.y, radius, f32::from_bits(floor as u32))
        });
        let columns = Mat4::from_cols(a, b, c, d).transpose();
        let x = columns.x_axis - disc.centre.x;
        let y = columns.y_axis - disc.centre.y;
        let reach = columns.z_axis + disc.radius;
        let taken = (span.end - span.start).min(LANES);
        span.start += taken;
        u64::from((x * x + y * y).cmplt(reach * reach).bitmask()) & ((1 << taken) - 1)
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    #[test]
    fn finds_exactly_the_pairs_that_comparing_all_finds() {
        let mut index = SpatialHash::default();
        for seed in 0..200 {
            let rng = &mut Rng::with_seed(seed);
            let spread = [3.0, 40.0, 400.0][rng.usize(..3)];
            let disc = |_| {
                let centre = Vec2::new(rng.f32() - 0.5, rng.f32() - 0.5) * spread;
                let radius = rng.f32() * if rng.u8(..20) == 0 { 60.0 } else { 2.0 };
                Disc { centre, radius, floor: rng.i32(-1..1) }
            };
            let discs: Vec<_> = (0..seed).map(disc).collect();
            let overlap = |&(a, b): &(u32, u32)| {
                let (a, b) = (discs[a as usize], discs[b as usize]);
                a.floor == b.floor && a.centre.distance(b.centre) < a.radius + b.radius
            };
            let count = discs.len() as u32;
            let pairs = (0..count).flat_map(|a| (a + 1..count).map(move |b| (a, b)));
            let expected: Vec<_> = pairs.filter(overlap).collect();
            let mut found = Vec::new();
            index.discs.clone_from(&discs);
            index.for_each_pair(|a, b| {
                found.push((a.min(b), a.max(b)));
                true
            });
            found.sort_unstable();
            assert_eq!(found, expected, "seed {seed}");
        }
    }
}
