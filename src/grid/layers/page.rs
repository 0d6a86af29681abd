//! The extra costs and bans of 64 × 64 cells of a cost layer.

use crate::grid::storage::page::{AREA, Bits, LocalIndex};

/// Stands for the extra cost of a banned cell. It is more than any cost.
pub(super) const BANNED: u32 = u32::MAX;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct LayerPage {
    /// In thousandths, or [`BANNED`].
    pub(crate) extra: [u32; AREA],
    pub(crate) banned: Bits,
}

/// A page that does nothing.
pub(super) static FREE: LayerPage = LayerPage { extra: [0; AREA], banned: Bits::EMPTY };
pub(super) static ALL_BANNED: LayerPage = LayerPage { extra: [BANNED; AREA], banned: Bits::FULL };

impl LayerPage {
    pub(super) fn set(&mut self, local: LocalIndex, extra: u32) {
        self.extra[local.index()] = extra;
        self.banned.set(local, extra == BANNED);
    }
}
