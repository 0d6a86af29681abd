//! Finds the pairs of discs that overlap, with a hashed grid that keeps its memory.

use std::ops::Range;

use bevy::math::{IVec2, Vec2, Vec4};

use crate::grid::page::ones;
use crate::grid::rounding::round_down;

/// Discs are compared this many at a time, since a branch for each would mostly be mispredicted.
const LANES: usize = 8;

#[derive(Debug, Clone, Copy)]
pub(super) struct Disc {
    pub(super) centre: Vec2,
    pub(super) radius: f32,
    pub(super) floor: i32,
}

/// Whether to go on looking for the pairs of one disc.
pub(super) type GoOn = bool;

/// Discs in order of bucket. The buckets of a row follow one another, and rows wrap round the table.
#[derive(Default)]
pub(super) struct Neighbors {
    discs: Vec<Disc>,
    /// The bucket of each of `discs`.
    buckets: Vec<u32>,
    /// Where each bucket begins in `sorted`. An extra one at the end has the discs that are too wide.
    starts: Vec<u32>,
    /// The numbers of the discs.
    sorted: Vec<u32>,
    /// The x, y and radius of each of `sorted`, padded by [`LANES`].
    columns: [Vec<f32>; 3],
    side: f32,
    row: u32,
}

impl Neighbors {
    /// Calls `meet` once with the numbers of each pair of discs that overlap on one floor.
    pub(super) fn for_each_pair(
        &mut self,
        discs: impl Iterator<Item = Disc>,
        mut meet: impl FnMut(u32, u32) -> GoOn,
    ) {
        self.discs.clear();
        self.discs.extend(discs);
        self.sort();
        let small = self.starts[self.bucket_count() as usize] as usize;
        for (index, &id) in self.sorted[..small].iter().enumerate() {
            let bucket = self.buckets[id as usize];
            // Looking only onwards and upwards finds each pair from one side.
            let [onwards, wrapped] = self.span(bucket, 2);
            let [above, wrapped_above] = self.span(bucket + self.row - 1, 3);
            _ = self.meet_all(id, [index + 1..onwards.end, above], &mut meet)
                && self.meet_all(id, [wrapped, wrapped_above], &mut meet);
        }
        for (index, &id) in self.sorted.iter().enumerate().skip(small) {
            let disc = &self.discs[id as usize];
            let reach = disc.radius + self.side / 2.0;
            let [low, high] = [-reach, reach].map(|by| self.square(disc.centre + by));
            let size = high.saturating_sub(low).saturating_add(IVec2::ONE).as_uvec2();
            let mut meet_all = |spans| _ = self.meet_all(id, spans, &mut |a, b| meet(a, b) | true);
            if size.max_element() >= self.row {
                meet_all([0..small, 0..0]);
            } else {
                let first = self.bucket(low, disc.floor);
                (0..size.y).map(|y| self.span(first + y * self.row, size.x)).for_each(meet_all);
            }
            self.meet_all(id, [index + 1..self.sorted.len(), 0..0], &mut meet);
        }
    }

    /// Calls `meet` for those in two spans of `sorted` that overlap one disc.
    #[inline(always)]
    fn meet_all(
        &self,
        id: u32,
        [mut first, mut second]: [Range<usize>; 2],
        meet: &mut impl FnMut(u32, u32) -> GoOn,
    ) -> GoOn {
        let disc = &self.discs[id as usize];
        while first.len() + second.len() > 0 {
            let starts = [first.start, second.start];
            let hits =
                self.take_hits(disc, &mut first) | self.take_hits(disc, &mut second) << LANES;
            for hit in ones(hits) {
                let other = self.sorted[starts[hit / LANES] + hit % LANES];
                if self.discs[other as usize].floor == disc.floor && !meet(id, other) {
                    return false;
                }
            }
        }
        true
    }

    /// Takes up to [`LANES`] discs off a span, and returns a bit for each that is near enough.
    #[inline(always)]
    fn take_hits(&self, disc: &Disc, span: &mut Range<usize>) -> u64 {
        let [xs, ys, radii] = self.columns.each_ref().map(|column| &column[span.start..][..LANES]);
        let four = |from: usize| {
            let [x, y, radius] = [xs, ys, radii].map(|column| Vec4::from_slice(&column[from..]));
            let (x, y, reach) = (x - disc.centre.x, y - disc.centre.y, radius + disc.radius);
            u64::from((x * x + y * y).cmplt(reach * reach).bitmask()) << from
        };
        let taken = span.len().min(LANES);
        span.start += taken;
        (four(0) | four(4)) & ((1 << taken) - 1)
    }

    fn sort(&mut self) {
        let radii = self.discs.iter().map(|disc| disc.radius);
        let (total, largest) = radii
            .fold((0.0, 0.0_f32), |(total, largest), radius| (total + radius, largest.max(radius)));
        // A few giants must not make the buckets large for everyone.
        self.side =
            (2.0 * largest.min(3.0 * total / self.discs.len() as f32)).max(f32::MIN_POSITIVE);
        self.row = (self.discs.len() as u32).isqrt().next_power_of_two().max(8);

        let mut buckets = std::mem::take(&mut self.buckets);
        buckets.clear();
        buckets.extend(self.discs.iter().map(|disc| {
            if 2.0 * disc.radius > self.side {
                self.bucket_count()
            } else {
                self.bucket(self.square(disc.centre), disc.floor)
            }
        }));
        self.starts.clear();
        self.starts.resize(self.bucket_count() as usize + 1, 0);
        buckets.iter().for_each(|&bucket| self.starts[bucket as usize] += 1);
        let mut end = 0;
        for start in &mut self.starts {
            end += *start;
            *start = end;
        }
        self.sorted.resize(self.discs.len(), 0);
        for (id, &bucket) in buckets.iter().enumerate().rev() {
            self.starts[bucket as usize] -= 1;
            self.sorted[self.starts[bucket as usize] as usize] = id as u32;
        }
        self.buckets = buckets;
        for (part, column) in self.columns.iter_mut().enumerate() {
            let parts = |disc: &Disc| [disc.centre.x, disc.centre.y, disc.radius];
            column.clear();
            column.extend(self.sorted.iter().map(|&id| parts(&self.discs[id as usize])[part]));
            column.extend([0.0; LANES]);
        }
    }

    #[inline]
    fn bucket_count(&self) -> u32 {
        self.row * self.row
    }

    #[inline]
    fn square(&self, position: Vec2) -> IVec2 {
        IVec2::from((position / self.side).to_array().map(|exact| round_down(exact.into())))
    }

    #[inline]
    fn bucket(&self, square: IVec2, floor: i32) -> u32 {
        let row = (square.y as u32).wrapping_add((floor as u32).wrapping_mul(0x9e37_79b9));
        row.wrapping_mul(self.row).wrapping_add(square.x as u32) & (self.bucket_count() - 1)
    }

    /// The discs of `count` buckets from `first`, before the table wraps round and after.
    #[inline]
    fn span(&self, first: u32, count: u32) -> [Range<usize>; 2] {
        let table = self.bucket_count();
        let (first, start) =
            (first & (table - 1), |bucket: u32| self.starts[bucket as usize] as usize);
        let (end, beyond) = ((first + count).min(table), (first + count).saturating_sub(table));
        [start(first)..start(end), 0..start(beyond)]
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    #[test]
    fn finds_exactly_the_pairs_that_comparing_all_finds() {
        let mut index = Neighbors::default();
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
            index.for_each_pair(discs.iter().copied(), |a, b| {
                found.push((a.min(b), a.max(b)));
                true
            });
            found.sort_unstable();
            assert_eq!(found, expected, "seed {seed}");
        }
    }
}
