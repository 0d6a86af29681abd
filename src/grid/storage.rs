//! Copy-on-write pages of cells.

pub(crate) mod cell_set;
pub(crate) mod cell_state;
pub(crate) mod dirty_rect;
pub(crate) mod page;
pub(crate) mod page_diff;
pub(crate) mod portal_links;
pub(crate) mod store;
