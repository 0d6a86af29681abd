//! Round bodies that move in straight lines among walls.

pub(crate) mod corners;
pub(crate) mod sweep;
pub(crate) mod walls;
