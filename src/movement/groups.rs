//! Group orders: many agents that go to one place, in formation.
//!
//! An [`order`] gives each member a request of its own, for its place in the [`formation`]. One route is found for all, with
//! [`lanes`] along it that narrow where the ground does. On the [`march`], each member is sent to a point a little way
//! ahead in its lane, and is slowed if it is ahead of the rest.

pub(crate) mod formation;
mod group_plan;
mod lanes;
pub(crate) mod march;
pub(crate) mod order;
