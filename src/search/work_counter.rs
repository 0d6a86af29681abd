//! Counts what searches do, so that they can pause after about the same time whatever the technique.

/// One unit of work, which is one plain expansion, takes about this long in an optimised build. That is with
/// cold caches, as in a game's frame, and with the main thread's part of the job.
pub(crate) const NANOS_PER_WORK: u64 = 100;
/// An expansion takes about as long as this many scans.
const SCANS_PER_EXPANSION: u64 = 8;
/// An expansion on a binary heap and a hash table takes about as long as this many tuned ones.
pub(super) const WORK_OF_SLOW_EXPANSION: u64 = 8;

/// The work that searches have done.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct WorkCounter {
    pub(crate) expansions: u64,
    /// Cells passed in runs, and words read by JPS. One expansion may take none, or thousands.
    pub(super) scans: u64,
}

impl WorkCounter {
    /// All the work, as the number of plain expansions that take as long.
    #[inline(always)]
    pub(crate) fn work(&self) -> u64 {
        self.expansions + self.scans / SCANS_PER_EXPANSION
    }

    /// What has been done since the counter stood at `earlier`.
    pub(crate) fn since(self, earlier: Self) -> Self {
        Self { expansions: self.expansions - earlier.expansions, scans: self.scans - earlier.scans }
    }

    /// Counts work that is no expansion.
    pub(super) fn add_work(&mut self, work: u64) {
        self.scans += work * SCANS_PER_EXPANSION;
    }

    pub(super) fn count_slow_expansion(&mut self) {
        self.expansions += 1;
        self.scans += (WORK_OF_SLOW_EXPANSION - 1) * SCANS_PER_EXPANSION;
    }
}
