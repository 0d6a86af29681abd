//! Tests a heuristic against a whole graph.

use bevy::platform::collections::HashMap;

use super::cost::{Arithmetic, is_valid};
use super::error::SearchError;
use super::search::Search;
use super::successors::{Graph, from_fn};

/// Where a heuristic goes wrong, if anywhere.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct HeuristicReport<N> {
    /// A node whose estimate is more than the cheapest path from it to a goal.
    pub overestimated: Option<N>,
    /// An edge along which the estimate drops by more than the edge costs.
    pub inconsistent_edge: Option<(N, N)>,
}

impl<N> HeuristicReport<N> {
    /// Whether it never overestimates, so that A* finds the cheapest path.
    pub fn is_admissible(&self) -> bool {
        self.overestimated.is_none()
    }

    /// Whether it is zero at goals and drops along no edge by more than that costs, so that A* also
    /// reopens nothing.
    pub fn is_consistent(&self) -> bool {
        self.is_admissible() && self.inconsistent_edge.is_none()
    }
}

/// Checks a heuristic on `nodes` and on all that they lead to, which must be finitely many.
///
/// With float costs, a difference within rounding error does not count.
///
/// # Errors
///
/// A cost or an estimate is negative or NaN, or a distance overflows.
pub fn check_heuristic<G: Graph>(
    graph: G,
    nodes: impl IntoIterator<Item = G::Node>,
    is_goal: impl Fn(&G::Node) -> bool,
    heuristic: impl Fn(&G::Node) -> G::Cost,
) -> Result<HeuristicReport<G::Node>, SearchError<G::Node>> {
    let estimate = |node: &G::Node| {
        let h = heuristic(node);
        if is_valid(h) { Ok(h) } else { Err(SearchError::InvalidEstimate { node: node.clone() }) }
    };
    // The reversed graph, with `None` as a source that leads to every goal.
    let mut reversed: HashMap<Option<G::Node>, Vec<_>> = HashMap::from_iter([(None, Vec::new())]);
    let mut unread = Vec::new();
    for node in nodes {
        if reversed.try_insert(Some(node.clone()), Vec::new()).is_ok() {
            unread.push(node);
        }
    }
    let mut inconsistent_edge = None;
    while let Some(from) = unread.pop() {
        if is_goal(&from) {
            reversed.entry(None).or_default().push((Some(from.clone()), G::Cost::NOTHING));
        }
        let before = estimate(&from)?;
        for (to, cost) in graph.successors(&from) {
            if !is_valid(cost) {
                return Err(SearchError::InvalidCost { from: from.clone(), to });
            }
            if cost.plus(estimate(&to)?).is_some_and(|by_edge| before.exceeds(by_edge)) {
                inconsistent_edge.get_or_insert_with(|| (from.clone(), to.clone()));
            }
            let arriving = reversed.entry(Some(to.clone())).or_insert_with(|| {
                unread.push(to);
                Vec::new()
            });
            arriving.push((Some(from.clone()), cost));
        }
    }
    let distances =
        match Search::new(from_fn(|node| reversed[node].iter().cloned()), None).explore() {
            Ok(distances) => distances,
            Err(SearchError::Overflow { node: Some(node) }) => {
                return Err(SearchError::Overflow { node });
            }
            Err(_) => unreachable!("the costs are valid, and there is no limit"),
        };
    let overestimated = distances
        .closed()
        .find_map(|visit| visit.node.clone().filter(|node| heuristic(node).exceeds(visit.g)));
    Ok(HeuristicReport { overestimated, inconsistent_edge })
}
