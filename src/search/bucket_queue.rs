//! The open list of the best-first loop: a bucket queue (Dial, 1969).
//!
//! A ring of buckets covers the keys just above the lowest, and each bucket is a linked list. Keys
//! beyond the ring wait in a binary heap. Keys should not fall: one below the lowest bucket is put
//! in that bucket.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::grid::cost::PathCost;
use crate::grid::storage::store::Node;

/// Buckets in the ring.
const RING: usize = 4096;
const WORDS: usize = RING / 64;
const NO_ENTRY: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct BucketEntry {
    key: PathCost,
    node: Node,
    /// The next entry of the same bucket, or of the free list.
    next: u32,
}

/// Yields nodes by key, to within a bucket's width. In a bucket the last in is first out, which
/// breaks ties towards the goal.
///
/// The order is not exact, so a search must reopen nodes, and go on until [`Self::pop_below`] finds
/// nothing under its best answer.
pub(super) struct BucketQueue {
    /// The newest entry of each occupied bucket.
    heads: Box<[u32; RING]>,
    /// One bit for each bucket of the ring.
    occupied: [u64; WORDS],
    /// The words of `occupied` that are not zero, and perhaps the current one.
    occupied_words: u64,
    entries: Vec<BucketEntry>,
    /// The head of the list of unused entries.
    free: u32,
    /// Keys beyond the ring.
    overflow: BinaryHeap<Reverse<(PathCost, Node)>>,
    /// The lowest bucket that may be occupied, counted from key zero and not wrapped.
    current: u64,
    width_log2: u32,
}

impl Default for BucketQueue {
    fn default() -> Self {
        Self {
            heads: Box::new([NO_ENTRY; RING]),
            occupied: [0; WORDS],
            occupied_words: 0,
            entries: Vec::new(),
            free: NO_ENTRY,
            overflow: BinaryHeap::new(),
            current: 0,
            width_log2: 0,
        }
    }
}

impl BucketQueue {
    /// Empties the queue. A bucket spans the greatest power of two up to `widest_bucket`.
    pub(super) fn reset(&mut self, widest_bucket: PathCost, first_key: PathCost) {
        self.occupied = [0; WORDS];
        self.occupied_words = 0;
        self.entries.clear();
        self.free = NO_ENTRY;
        self.overflow.clear();
        self.width_log2 = widest_bucket.max(1).ilog2();
        self.current = first_key >> self.width_log2;
    }

    #[inline(always)]
    pub(super) fn push(&mut self, key: PathCost, node: Node) {
        let bucket = (key >> self.width_log2).max(self.current);
        if bucket - self.current >= RING as u64 {
            self.overflow.push(Reverse((key, node)));
            return;
        }
        let bucket = bucket as usize % RING;
        let word = bucket / 64;
        let bit = 1 << (bucket % 64);
        let next = if self.occupied[word] & bit == 0 { NO_ENTRY } else { self.heads[bucket] };
        self.occupied[word] |= bit;
        self.occupied_words |= 1 << word;
        let entry = BucketEntry { key, node, next };
        if let Some(reused) = self.entries.get_mut(self.free as usize) {
            self.heads[bucket] = self.free;
            self.free = reused.next;
            *reused = entry;
        } else {
            self.heads[bucket] = self.entries.len() as u32;
            self.entries.push(entry);
        }
    }

    /// Takes a node from the lowest bucket, discarding those whose key is not below `limit`.
    #[inline(always)]
    pub(super) fn pop_below(&mut self, limit: PathCost) -> Option<Node> {
        loop {
            let bucket = self.current as usize % RING;
            let word = bucket / 64;
            let bit = 1 << (bucket % 64);
            if self.occupied[word] & bit == 0 {
                self.advance()?;
                if self.current << self.width_log2 >= limit {
                    return None;
                }
                continue;
            }
            let head = self.heads[bucket];
            let entry = self.entries[head as usize];
            self.entries[head as usize].next = self.free;
            self.free = head;
            self.heads[bucket] = entry.next;
            self.occupied[word] ^= if entry.next == NO_ENTRY { bit } else { 0 };
            if entry.key < limit {
                return Some(entry.node);
            }
        }
    }

    /// Moves on to the next occupied bucket, if there is one, and takes in the overflow that the
    /// ring then covers.
    #[inline]
    fn advance(&mut self) -> Option<()> {
        let bucket = self.current as usize % RING;
        let word = bucket / 64;
        let ahead = self.occupied[word] >> (bucket % 64);
        if ahead != 0 {
            self.current += u64::from(ahead.trailing_zeros());
        } else {
            if self.occupied[word] == 0 {
                self.occupied_words &= !(1 << word);
            }
            if self.occupied_words == 0 {
                let &Reverse((lowest_key, _)) = self.overflow.peek()?;
                self.current = lowest_key >> self.width_log2;
            } else {
                let words =
                    self.occupied_words.rotate_right(word as u32 + 1).trailing_zeros() as usize + 1;
                let within = self.occupied[(word + words) % WORDS].trailing_zeros() as usize;
                self.current += (words * 64 + within - bucket % 64) as u64;
            }
        }
        while let Some(&Reverse((key, node))) = self.overflow.peek()
            && key >> self.width_log2 < self.current + RING as u64
        {
            self.overflow.pop();
            self.push(key, node);
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use fastrand::Rng;

    use super::*;

    const SPAN: PathCost = RING as PathCost;

    /// A queue whose node numbers are indices into `keys`.
    fn queue_of(width: PathCost, first_key: PathCost, keys: &[PathCost]) -> BucketQueue {
        let mut queue = BucketQueue::default();
        queue.reset(width, first_key);
        for (index, &key) in keys.iter().enumerate() {
            queue.push(key, Node(index as u32));
        }
        queue
    }

    fn drain(queue: &mut BucketQueue, limit: PathCost) -> Vec<u32> {
        std::iter::from_fn(|| queue.pop_below(limit)).map(|node| node.0).collect()
    }

    #[test]
    fn within_a_bucket_the_last_in_is_first_out() {
        let mut queue = queue_of(8, 0, &[9, 15, 8, 7, 16]);
        assert_eq!(drain(&mut queue, PathCost::MAX), [3, 2, 1, 0, 4]);
    }

    #[test]
    fn keys_that_wrap_round_the_ring_stay_in_order() {
        // The last two share a word of the bitmap with the first, a whole lap later.
        let first = SPAN - 10;
        let keys = [first, SPAN - 1, SPAN, SPAN + 70, first + SPAN - 2, first + SPAN - 1];
        let mut queue = queue_of(1, first, &keys);
        assert!(queue.overflow.is_empty());
        assert_eq!(drain(&mut queue, PathCost::MAX), [0, 1, 2, 3, 4, 5]);
    }

    #[test]
    fn keys_beyond_the_ring_wait_in_the_overflow_heap() {
        let mut queue = queue_of(1, 0, &[1 << 60, SPAN, 0, 3 * SPAN + 1, SPAN - 1, 3 * SPAN]);
        assert_eq!(queue.overflow.len(), 4);
        assert_eq!(drain(&mut queue, PathCost::MAX), [2, 4, 1, 5, 3, 0]);
    }

    #[test]
    fn a_key_below_the_lowest_bucket_comes_next() {
        let mut queue = queue_of(1, 100, &[100, 101, 3]);
        assert_eq!(drain(&mut queue, PathCost::MAX), [2, 0, 1]);
    }

    #[test]
    fn only_keys_below_the_limit_come_out() {
        let mut queue = queue_of(8, 0, &[2, 11, 12, 13, 16, 100 * SPAN]);
        assert_eq!(drain(&mut queue, 12), [0, 1]);
    }

    #[test]
    fn random_use_agrees_with_a_sorted_set() {
        // One queue serves every case, and is left part full, so this also tests `reset`.
        let mut queue = BucketQueue::default();
        for seed in 0..60 {
            let mut rng = Rng::with_seed(seed);
            let width = 1 << rng.u32(0..12);
            let spread = width * [3, 200, SPAN, 5 * SPAN, 1000 * SPAN][seed as usize % 5];
            let mut last_key = rng.u64(..1 << 40);
            queue.reset(width, last_key);
            let mut keys = Vec::new();
            let mut sorted = BTreeSet::new();
            for _ in 0..rng.usize(100..3000) {
                if rng.bool() {
                    let key = last_key + rng.u64(..=spread);
                    let node = Node(keys.len() as u32);
                    queue.push(key, node);
                    sorted.insert((key / width, node));
                    keys.push(key);
                    continue;
                }
                let lowest_bucket = sorted.first().map(|&(bucket, _)| bucket);
                let popped = queue.pop_below(PathCost::MAX);
                assert_eq!(
                    popped.map(|node| keys[node.index()] / width),
                    lowest_bucket,
                    "seed {seed}"
                );
                if let Some(node) = popped {
                    last_key = keys[node.index()];
                    assert!(sorted.remove(&(last_key / width, node)), "seed {seed}: popped twice");
                }
            }
        }
    }
}
