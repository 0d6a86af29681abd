//! Why a search of a graph gave no path.

/// Why a search gave no path.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SearchError<N> {
    /// Every node that the start leads to has been expanded, and none is a goal.
    #[error("no path leads to a goal")]
    NoPath,
    /// The limit on expansions came first, so a path may still exist.
    #[error("the search reached its limit on expansions")]
    LimitReached,
    /// An edge's cost is negative or NaN.
    #[error("the cost of the edge from {from:?} to {to:?} is negative or NaN")]
    #[non_exhaustive]
    InvalidCost {
        /// Where the edge starts.
        from: N,
        /// Where it ends.
        to: N,
    },
    /// The heuristic gave a value that is negative or NaN.
    #[error("the estimate for {node:?} is negative or NaN")]
    #[non_exhaustive]
    InvalidEstimate {
        /// The node estimated.
        node: N,
    },
    /// The cost of a way to a node, or that plus its estimate, is infinite or too large for its type.
    #[error("the cost of a path through {node:?} overflows")]
    #[non_exhaustive]
    Overflow {
        /// The node reached.
        node: N,
    },
    /// The weight of weighted A* is below 1 or not finite.
    #[error("the weight of weighted A* must be finite and at least 1")]
    InvalidWeight,
}
