//! Finds the pairs of discs that overlap, with a hashed grid that keeps its memory.

use std::ops::Range;

use bevy::math::{Mat4, UVec2, Vec2, Vec4};

use crate::grid::coordinates::rounding::round_wrapping;
use crate::grid::storage::page::ones;

/// Discs are compared this many at a time, since a branch for each would mostly be mispredicted.
const LANES: usize = 4;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Disc {
    pub(super) centre: Vec2,
    pub(super) radius: f32,
    pub(super) floor: i32,
}

/// Whether to go on looking for the pairs of one disc.
pub(super) type GoOn = bool;

/// Where buckets lie in the world. Those of a row follow one another, and rows wrap round the table.
#[derive(Clone, Copy)]
struct Table {
    side: f32,
    per_unit: f64,
    /// The buckets in a row and in all, both powers of two.
    row: u32,
    count: u32,
}

impl Table {
    fn suiting(discs: &[Disc]) -> Self {
        let (total, largest) = discs.iter().fold((0.0, 0.0), |(total, largest), disc| {
            (total + disc.radius, if disc.radius > largest { disc.radius } else { largest })
        });
        // A few giants must not make the buckets large for everyone.
        let side =
            (2.0 * f32::min(largest, 3.0 * total / discs.len() as f32)).max(f32::MIN_POSITIVE);
        let count = (3 * discs.len() as u32 / 2).next_power_of_two().max(64);
        Self { side, per_unit: f64::from(side).recip(), row: 1 << count.ilog2().div_ceil(2), count }
    }

    #[inline]
    fn square(&self, position: Vec2) -> UVec2 {
        UVec2::from((position.as_dvec2() * self.per_unit).to_array().map(round_wrapping))
    }

    #[inline]
    fn bucket(&self, square: UVec2, floor: i32) -> u32 {
        let row = square.y.wrapping_add((floor as u32).wrapping_mul(0x9e37_79b9));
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
    /// Those that fit a bucket, and the numbers of those that are too wide.
    small: Vec<Tag>,
    wide: Vec<u32>,
    /// The small discs in order of bucket. The first buckets are repeated at the end, so that no span
    /// of them wraps round, and [`LANES`] of padding follow.
    sorted: Vec<Disc>,
    tags: Vec<Tag>,
    /// Where each bucket begins in `sorted`.
    starts: Vec<u32>,
}

impl SpatialHash {
    /// Calls `meet` once with the numbers of each pair of discs that overlap on one floor.
    pub(super) fn for_each_pair(&mut self, mut meet: impl FnMut(u32, u32) -> GoOn) {
        let table = Table::suiting(&self.discs);
        self.sort(table);
        let (sorted, row) = (Sorted { discs: &self.sorted, tags: &self.tags }, table.row as usize);
        let small = self.sorted.iter().zip(&self.tags).take(self.small.len());
        for (index, (disc, tag)) in small.enumerate() {
            // Looking only onwards and upwards finds each pair from one side.
            let starts = &self.starts[tag.bucket as usize..][..row + 3];
            let [onwards, above, end] = [2, row - 1, row + 2].map(|ahead| starts[ahead] as usize);
            sorted.meet_all(disc, [index + 1..onwards, above..end], |other| meet(tag.id, other));
        }
        for (index, &id) in self.wide.iter().enumerate() {
            let disc = &self.discs[id as usize];
            for span in self.spans_near(disc, table) {
                sorted.meet_all(disc, [span, 0..0], |other| meet(id, other) | true);
            }
            let overlaps = |&&other: &&u32| {
                let other = &self.discs[other as usize];
                let reach = disc.radius + other.radius;
                other.floor == disc.floor
                    && other.centre.distance_squared(disc.centre) < reach * reach
            };
            _ = self.wide[index + 1..].iter().filter(overlaps).all(|&other| meet(id, other));
        }
    }

    /// The spans of `sorted` that have every small disc which a wide one could overlap.
    fn spans_near(&self, disc: &Disc, table: Table) -> impl Iterator<Item = Range<usize>> {
        let reach =
            (f64::from(disc.radius) * table.per_unit + 0.5).min(table.row.into()) as u32 + 1;
        let (corner, side) =
            (table.square(disc.centre).wrapping_sub(UVec2::splat(reach)), 2 * reach + 1);
        let (first, rows, length) = if side <= table.count / table.row {
            (table.bucket(corner, disc.floor), side, side)
        } else {
            (0, 1, table.count)
        };
        (0..rows).map(move |y| {
            let first = (first + y * table.row) & (table.count - 1);
            let [start, end] = [first, first + length].map(|bucket| self.starts[bucket as usize]);
            start as usize..end as usize
        })
    }

    fn sort(&mut self, table: Table) {
        let Self { discs, small, wide, sorted, tags, starts } = self;
        let (count, repeated) = (table.count as usize, table.row as usize + 3);
        small.clear();
        wide.clear();
        starts.clear();
        starts.resize(count + repeated, 0);
        for (id, disc) in (0..).zip(&*discs) {
            if 2.0 * disc.radius > table.side {
                wide.push(id);
            } else {
                let bucket = table.bucket(table.square(disc.centre), disc.floor);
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
            (sorted[*start as usize], tags[*start as usize]) = (discs[tag.id as usize], tag);
        }
        sorted.copy_within(..starts[repeated] as usize, small.len());
        tags.copy_within(..starts[repeated] as usize, small.len());
        for bucket in 0..repeated {
            starts[count + bucket] = starts[bucket] + end;
        }
    }
}

struct Sorted<'a> {
    discs: &'a [Disc],
    tags: &'a [Tag],
}

impl Sorted<'_> {
    /// Calls `meet` with the number of each disc in two spans that overlaps one disc.
    #[inline(always)]
    fn meet_all(
        &self,
        disc: &Disc,
        [mut first, mut second]: [Range<usize>; 2],
        mut meet: impl FnMut(u32) -> GoOn,
    ) {
        loop {
            let starts = [first.start, second.start];
            let hits =
                self.take_hits(disc, &mut first) | self.take_hits(disc, &mut second) << LANES;
            for hit in ones(hits) {
                let index = starts[hit / LANES] + hit % LANES;
                if self.discs[index].floor == disc.floor && !meet(self.tags[index].id) {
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
        let (x, y) = (columns.x_axis - disc.centre.x, columns.y_axis - disc.centre.y);
        let (reach, taken) = (columns.z_axis + disc.radius, (span.end - span.start).min(LANES));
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
