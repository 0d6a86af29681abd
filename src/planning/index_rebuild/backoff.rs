//! When an index is worth building.
//!
//! An edit that opens a way makes the index unusable, and spoils a build that is under way. So builds
//! back off: each one that is wasted doubles the quiet time that the next one waits for.

/// An index that new walls have only made less tight is built again after this many ticks without an edit.
const LONG_QUIET: u32 = 30;
/// The longest back-off, in ticks.
const MAX_BACKOFF: u32 = 240;

/// What has happened to one class's cells in a tick.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Edits {
    None,
    /// Cells have changed, but none for the better.
    Closing,
    Opening,
}

/// The back-off of one class's index.
#[derive(Default)]
pub(super) struct Backoff {
    ticks_since_edit: u32,
    ticks_since_opening: u32,
    /// The ticks without an opening that a build waits for.
    wait: u32,
    /// A build counts as wasted unless its index lasts as long as it took. This many ticks of that are left.
    ticks_to_pay_off: u32,
    /// No index of the present cells fits in this many bytes.
    too_little_memory: usize,
}

impl Backoff {
    /// `is_usable` is whether there is an index whose bounds hold.
    pub(super) fn tick(&mut self, edits: Edits, is_usable: bool) {
        self.ticks_since_edit = self.ticks_since_edit.saturating_add(1);
        self.ticks_since_opening = self.ticks_since_opening.saturating_add(1);
        if edits != Edits::None {
            self.ticks_since_edit = 0;
            self.too_little_memory = 0;
        }
        if edits == Edits::Opening {
            self.ticks_since_opening = 0;
        }
        if self.ticks_to_pay_off > 0 && !is_usable {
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
    }

    /// Whether an index that has not caught up with every edit should be built now, in `memory` bytes.
    pub(super) fn is_due(&self, is_usable: bool, memory: usize) -> bool {
        let has_waited = if is_usable {
            self.ticks_since_edit >= LONG_QUIET.max(self.wait)
        } else {
            self.ticks_since_opening >= self.wait
        };
        has_waited && memory > self.too_little_memory
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The quiet ticks after an opening until a build is due.
    fn ticks_until_due(backoff: &mut Backoff) -> usize {
        backoff.tick(Edits::Opening, false);
        let mut ticks = 0;
        while !backoff.is_due(false, 1) {
            backoff.tick(Edits::Closing, false);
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
        (0..10).for_each(|_| backoff.tick(Edits::None, true));
        assert_eq!(ticks_until_due(&mut backoff), 60);
    }

    #[test]
    fn an_index_that_was_too_large_waits_for_more_memory_or_an_edit() {
        let mut backoff = Backoff::default();
        backoff.note_too_large(100);
        backoff.tick(Edits::None, false);
        assert!(!backoff.is_due(false, 100) && backoff.is_due(false, 101));
        backoff.tick(Edits::Closing, false);
        assert!(backoff.is_due(false, 100));
    }
}
