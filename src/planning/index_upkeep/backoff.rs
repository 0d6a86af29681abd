//! When an index is worth building.
//!
//! A build is wasted if it fails, is spoilt, or does not stay settled for as long as it took. So builds back off:
//! each one that is wasted doubles the quiet time that the next one waits for.

/// An index that is still of use is settled again after this many ticks without an edit.
const LONG_QUIET: u32 = 30;
/// The longest back-off, in ticks.
const MAX_BACKOFF: u32 = 240;

/// What has happened to one class's cells in a tick.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Edits {
    None,
    /// An index of the cells before can be repaired, or its bounds still hold.
    Harmless,
    Spoiling,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum IndexState {
    Settled,
    /// Edits have made it slower.
    Usable,
    /// Its repairs have taken as long as a new one would.
    Worn,
    /// There is none, or it does not hold for the cells.
    Unusable,
}

/// The back-off of one class's index.
#[derive(Default)]
pub(super) struct Backoff {
    ticks_since_edit: u32,
    ticks_since_spoiling: u32,
    /// The quiet ticks that a build waits for.
    wait: u32,
    /// A build counts as wasted unless it stays settled for as long as it took. This many ticks of that are left.
    ticks_to_pay_off: u32,
    /// No index of the present cells fits in this many bytes.
    too_little_memory: usize,
    /// A class's index is not built again until searches have done this much work in all: as much more as its last build took.
    /// A layer that keeps changing would otherwise keep a thread busy for a handful of short trips.
    pub(super) paid_off_at: u64,
}

impl Backoff {
    pub(super) fn tick(&mut self, edits: Edits, state: IndexState) {
        self.ticks_since_edit = self.ticks_since_edit.saturating_add(1);
        self.ticks_since_spoiling = self.ticks_since_spoiling.saturating_add(1);
        if edits != Edits::None {
            self.ticks_since_edit = 0;
            self.too_little_memory = 0;
        }
        if edits == Edits::Spoiling {
            self.ticks_since_spoiling = 0;
        }
        if self.ticks_to_pay_off > 0 && state != IndexState::Settled {
            self.note_wasted();
        } else if self.ticks_to_pay_off > 0 {
            self.ticks_to_pay_off -= 1;
            if self.ticks_to_pay_off == 0 {
                self.wait /= 4;
            }
        }
    }

    pub(super) fn note_wasted(&mut self) {
        self.wait = (2 * self.wait).clamp(2, MAX_BACKOFF);
        self.ticks_to_pay_off = 0;
    }

    pub(super) fn note_built(&mut self, ticks_taken: u32) {
        self.ticks_to_pay_off = ticks_taken;
    }

    pub(super) fn note_too_large(&mut self, memory: usize) {
        self.too_little_memory = memory;
        self.ticks_since_spoiling = 0;
        self.note_wasted();
    }

    /// Whether an index should be built now, in `memory` bytes.
    pub(super) fn is_due(&self, state: IndexState, memory: usize) -> bool {
        let has_waited = match state {
            IndexState::Settled => false,
            IndexState::Usable => self.ticks_since_edit >= LONG_QUIET.max(self.wait),
            IndexState::Worn | IndexState::Unusable => self.ticks_since_spoiling >= self.wait,
        };
        has_waited && memory > self.too_little_memory
    }
}

#[cfg(test)]
mod tests {
    use super::IndexState::*;
    use super::*;

    /// The ticks after a spoiling edit until a build is due.
    fn ticks_until_due(backoff: &mut Backoff) -> usize {
        backoff.tick(Edits::Spoiling, Unusable);
        let mut ticks = 0;
        while !backoff.is_due(Unusable, 1) {
            backoff.tick(Edits::Harmless, Unusable);
            ticks += 1;
        }
        ticks
    }

    #[test]
    fn each_wasted_build_doubles_the_wait_and_one_that_pays_off_shortens_it() {
        let mut backoff = Backoff::default();
        for expected in [0, 2, 4, 8, 16, 32, 64, 128, 240, 240] {
            assert_eq!(ticks_until_due(&mut backoff), expected);
            backoff.note_built(10);
        }
        (0..10).for_each(|_| backoff.tick(Edits::None, Settled));
        assert_eq!(ticks_until_due(&mut backoff), 60);
    }

    #[test]
    fn under_constant_digging_only_a_worn_index_is_built_again() {
        let mut backoff = Backoff::default();
        (0..1000).for_each(|_| backoff.tick(Edits::Harmless, Usable));
        assert!(!backoff.is_due(Usable, 1) && backoff.is_due(Worn, 1));
    }

    #[test]
    fn an_index_that_was_too_large_waits_for_more_memory_or_an_edit() {
        let mut backoff = Backoff::default();
        backoff.note_too_large(100);
        assert!(!backoff.is_due(Unusable, 101));
        (0..2).for_each(|_| backoff.tick(Edits::None, Unusable));
        assert!(!backoff.is_due(Unusable, 100) && backoff.is_due(Unusable, 101));
        backoff.tick(Edits::Harmless, Unusable);
        assert!(backoff.is_due(Unusable, 100));
    }
}
