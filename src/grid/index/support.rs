//! Containers and arithmetic that the corner graph and the cluster tables share.

pub(super) mod adjacency;
pub(super) mod area;
pub(super) mod cow_vec;
pub(super) mod lanes;
pub(crate) mod runs;
pub(crate) mod sliced;
