//! A bucket queue (Dial, 1969) for the open list.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::grid::cost::PathCost;
use crate::grid::storage::store::Node;

/// Buckets in the ring.
const RING: usize = 4096;
const WORDS: usize = RING / 64;
const NO_ENTRY: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Entry {
    key: PathCost,
    node: Node,
    next: u32,
}

/// Yields nodes by key, to within a bucket's width. In a bucket the last in is first out, which
/// breaks ties towards the goal.
///
/// The order is not exact, so a search must reopen nodes, and go on until [`Self::pop_below`] finds
/// nothing under its best answer.
pub(crate) struct BucketQueue {
    /// The newest entry of each occupied bucket.
    heads: Box<[u32; RING]>,
    occupied: [u64; WORDS],
    /// Which words of `occupied` are not zero.
    occupied_words: u64,
    entries: Vec<Entry>,
    free: u32,
    /// Keys beyond the ring.
    distant: BinaryHeap<Reverse<(PathCost, Node)>>,
    /// The lowest bucket that may be occupied.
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
            distant: BinaryHeap::new(),
            current: 0,
            width_log2: 0,
        }
    }
}

impl BucketQueue {
    pub(crate) fn reset(&mut self, widest_bucket: PathCost, first_key: PathCost) {
        self.occupied = [0; WORDS];
        self.occupied_words = 0;
        self.entries.clear();
        self.free = NO_ENTRY;
        self.distant.clear();
        self.width_log2 = widest_bucket.max(1).ilog2();
        self.current = first_key >> self.width_log2;
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, key: PathCost, node: Node) {
        let bucket = (key >> self.width_log2).max(self.current);
        if bucket - self.current >= RING as u64 {
            self.distant.push(Reverse((key, node)));
            return;
        }
        let bucket = bucket as usize % RING;
        let (word, bit) = (bucket / 64, 1 << (bucket % 64));
        let next = if self.occupied[word] & bit == 0 { NO_ENTRY } else { self.heads[bucket] };
        self.occupied[word] |= bit;
        self.occupied_words |= 1 << word;
        let entry = Entry { key, node, next };
        if let Some(spare) = self.entries.get_mut(self.free as usize) {
            self.heads[bucket] = self.free;
            self.free = std::mem::replace(spare, entry).next;
        } else {
            self.heads[bucket] = self.entries.len() as u32;
            self.entries.push(entry);
        }
    }

    /// Takes a node from the lowest bucket, discarding those whose key is not below `limit`.
    #[inline(always)]
    pub(crate) fn pop_below(&mut self, limit: PathCost) -> Option<Node> {
        loop {
            let bucket = self.current as usize % RING;
            let (word, bit) = (bucket / 64, 1 << (bucket % 64));
            if self.occupied[word] & bit == 0 {
                self.advance()?;
                if self.current << self.width_log2 >= limit {
                    return None;
                }
                continue;
            }
            let head = self.heads[bucket];
            let entry = self.entries[head as usize];
            self.entries[head as usize].next = std::mem::replace(&mut self.free, head);
            self.heads[bucket] = entry.next;
            self.occupied[word] ^= if entry.next == NO_ENTRY { bit } else { 0 };
            if entry.key < limit {
                return Some(entry.node);
            }
        }
    }

    /// Moves on to the next occupied bucket, if there is one.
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
                self.current = self.distant.peek()?.0.0 >> self.width_log2;
            } else {
                let words =
                    self.occupied_words.rotate_right(word as u32 + 1).trailing_zeros() as usize + 1;
                let within = self.occupied[(word + words) % WORDS].trailing_zeros() as usize;
                self.current += (words * 64 + within - bucket % 64) as u64;
            }
        }
        while let Some(&Reverse((key, node))) = self.distant.peek()
            && key >> self.width_log2 < self.current + RING as u64
        {
            self.distant.pop();
            self.push(key, node);
        }
        Some(())
    }
}
