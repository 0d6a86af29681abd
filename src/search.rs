//! Tuned searches on a [`Grid`]. The technique is chosen for the caller, and never changes the cost.

pub(crate) mod error;
mod frontier;
mod jump;
mod neighbors;
mod pruning;
mod queue;
pub(crate) mod route;
pub(crate) mod searcher;
pub(crate) mod smooth;
pub(crate) mod survey;
mod textbook;

use std::cell::RefCell;

use self::error::PathError;
use self::route::Route;
use self::searcher::Searcher;
use crate::grid::Grid;
use crate::grid::cell::NavCell;
use crate::grid::rule::StepRule;

thread_local! {
    /// Serves the synchronous queries of this thread.
    static SEARCHER: RefCell<Searcher> = RefCell::default();
}

impl Grid {
    /// Finds the cheapest route between two cells for a body that fits one cell, on this thread.
    ///
    /// # Errors
    ///
    /// Either cell is outside the map or blocked, or no route joins them.
    pub fn find_path(
        &self,
        start: impl Into<NavCell>,
        goal: impl Into<NavCell>,
    ) -> Result<Route, PathError> {
        let (start, goal) = (self.layout.site(start.into()), self.layout.site(goal.into()));
        let rule = StepRule::point(self);
        SEARCHER.with_borrow_mut(|searcher| {
            let search = searcher.begin(&rule, start, goal, None)?;
            searcher.advance(&rule, &search, u64::MAX).unwrap_or(Err(PathError::Unreachable))
        })
    }
}
