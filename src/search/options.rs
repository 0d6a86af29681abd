//! The parts of a request that affect how one search runs.

use crate::graph::algorithm::Algorithm;
use crate::grid::cost::PathCost;
use crate::request::path_request::PathRequest;

/// The options of one search.
#[derive(Clone, Copy)]
pub(super) struct SearchOptions {
    /// A path must cost less than this.
    pub(super) limit: PathCost,
    pub(super) allow_partial: bool,
    pub(super) fewest_turns: bool,
    pub(super) algorithm: Option<Algorithm>,
}

impl SearchOptions {
    pub(super) const DEFAULT: Self =
        Self { limit: PathCost::MAX, allow_partial: false, fewest_turns: false, algorithm: None };

    pub(super) fn has_limit(&self) -> bool {
        self.limit != PathCost::MAX
    }
}

impl From<&PathRequest> for SearchOptions {
    fn from(request: &PathRequest) -> Self {
        let &PathRequest { allow_partial, fewest_turns, algorithm, .. } = request;
        Self { limit: request.limit(), allow_partial, fewest_turns, algorithm }
    }
}
