//! Cell addresses, directions, and how cells lie in the world.

pub(crate) mod cell;
pub(crate) mod diagonals;
pub(crate) mod direction;
pub(crate) mod floor;
pub(crate) mod lattice;
pub(crate) mod placement;
pub(crate) mod rounding;
pub(crate) mod square_iso_hex;
