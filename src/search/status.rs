//! The result of one slice of a search.

use crate::route::Route;

/// Where a search stands after it has been given some work.
pub(super) enum SearchStatus {
    /// The work ran out before the search ended.
    Paused,
    Found(Route),
    /// No goal can be reached within the cost limit.
    NoRoute,
}
