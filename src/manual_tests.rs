//! Runs the snippets of the manual as doctests.
//!
//! The pages that need a feature or the renderer are in `tests/adapters/manual.rs`.

#[doc = include_str!("../docs/requests.md")]
mod requests {}

#[doc = include_str!("../docs/movement.md")]
mod movement {}

#[doc = include_str!("../docs/crowds.md")]
mod crowds {}

#[doc = include_str!("../docs/behaviours.md")]
mod behaviours {}

#[doc = include_str!("../docs/colony.md")]
mod colony {}

#[doc = include_str!("../docs/grids.md")]
mod grids {}

#[doc = include_str!("../docs/graph.md")]
mod graph {}

#[doc = include_str!("../docs/shapes.md")]
mod shapes {}

#[doc = include_str!("../docs/shipping.md")]
mod shipping {}

#[doc = include_str!("../docs/from-northstar.md")]
mod from_northstar {}
