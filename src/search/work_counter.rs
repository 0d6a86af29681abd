//! Counts what searches do, so that they can pause after about the same time whatever the technique.

/// An expansion takes about as long as this many glances.
const GLANCES_AN_EXPANSION: u64 = 8;
/// An expansion on a heap and a hash table takes about as long as this many tuned ones.
pub(crate) const WORK_OF_SLOW_EXPANSION: u64 = 8;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct WorkCounter {
    pub(crate) expansions: u64,
    /// Cells run over and words scanned. One expansion may take none, or thousands.
    pub(crate) glances: u64,
}

impl WorkCounter {
    /// All that has been done, as the number of plain expansions that take as long.
    #[inline(always)]
    pub(crate) fn work(&self) -> u64 {
        self.expansions + self.glances / GLANCES_AN_EXPANSION
    }

    pub(crate) fn count_slow_expansion(&mut self) {
        self.expansions += 1;
        self.glances += (WORK_OF_SLOW_EXPANSION - 1) * GLANCES_AN_EXPANSION;
    }
}
