//! A search that can be run to its end, or watched one expansion at a time.

use std::fmt;

use super::algorithm::Algorithm;
use super::cost::Arithmetic;
use super::error::SearchError;
use super::explorer::Explorer;
use super::successors::Graph;

type NoHeuristic<G> = fn(&<G as Graph>::Node) -> <G as Graph>::Cost;
type NoPredicate<G> = fn(&<G as Graph>::Node) -> bool;
type Answer<G> =
    Result<Solution<<G as Graph>::Node, <G as Graph>::Cost>, SearchError<<G as Graph>::Node>>;

/// A best-first search from one node.
///
/// `H` is the type of its heuristic, and `P` that of its goal predicate. Each setting but the limit
/// takes the search back to its start.
#[derive(Clone)]
#[must_use = "a search does nothing until it is run or stepped"]
pub struct Search<G: Graph, H = NoHeuristic<G>, P = NoPredicate<G>> {
    graph: G,
    start: G::Node,
    goal: Option<G::Node>,
    is_goal: P,
    heuristic: H,
    limit: usize,
    explorer: Explorer<G::Node, G::Cost>,
    /// Bad input, which every later step reports again.
    fault: Option<SearchError<G::Node>>,
}

/// A path that a search has found.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Solution<N, C> {
    /// The nodes from the start to the end.
    pub path: Vec<N>,
    /// The sum of the path's edges.
    pub cost: C,
    /// The expansions so far. A reopened node counts again, and the goal does not count.
    pub expanded: usize,
    /// How often a closed node has been reached more cheaply, and opened again.
    pub reopened: usize,
}

/// A node of the OPEN or CLOSED set.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Visit<'a, N, C> {
    /// The node.
    pub node: &'a N,
    /// The cost of the way there that the search holds.
    pub g: C,
    /// The estimate of the rest. It is zero for breadth-first search and Dijkstra.
    pub h: C,
    /// The value by which the algorithm orders nodes. For breadth-first search it is `g`.
    pub f: C,
}

impl<G: Graph> Search<G> {
    /// A* from `start`, with no goal, no limit and a heuristic of zero. Pass `&graph` to keep the graph.
    pub fn new(graph: G, start: G::Node) -> Self {
        let explorer = Explorer::new(Algorithm::default());
        let is_goal: NoPredicate<G> = |_| false;
        let heuristic: NoHeuristic<G> = |_| G::Cost::NOTHING;
        Self {
            graph,
            start,
            goal: None,
            is_goal,
            heuristic,
            limit: usize::MAX,
            explorer,
            fault: None,
        }
        .restart()
    }
}

impl<G, H, P> Search<G, H, P>
where
    G: Graph,
    H: Fn(&G::Node) -> G::Cost,
    P: Fn(&G::Node) -> bool,
{
    /// Ends the search at this node.
    pub fn to(self, goal: G::Node) -> Self {
        Self { goal: Some(goal), ..self }.restart()
    }

    /// Ends the search at any node for which `is_goal` holds, as well as at one given to [`Self::to`].
    pub fn until<Q: Fn(&G::Node) -> bool>(self, is_goal: Q) -> Search<G, H, Q> {
        let Self { graph, start, goal, heuristic, limit, explorer, fault, .. } = self;
        Search { graph, start, goal, is_goal, heuristic, limit, explorer, fault }.restart()
    }

    /// Sets the estimate of the cost from a node to the nearest goal. It is asked once for each node.
    pub fn with_heuristic<I: Fn(&G::Node) -> G::Cost>(self, heuristic: I) -> Search<G, I, P> {
        let Self { graph, start, goal, is_goal, limit, explorer, fault, .. } = self;
        Search { graph, start, goal, is_goal, heuristic, limit, explorer, fault }.restart()
    }

    /// Sets the algorithm. Defaults to A*.
    pub fn with_algorithm(mut self, algorithm: Algorithm) -> Self {
        self.explorer.algorithm = algorithm;
        self.restart()
    }

    /// Limits the total of expansions. A search that has reached its limit goes on if it is raised.
    pub fn with_limit(self, expansions: usize) -> Self {
        Self { limit: expansions, ..self }
    }

    fn restart(mut self) -> Self {
        self.explorer.clear();
        self.fault = self.explorer.start(self.start.clone(), &self.heuristic).err();
        self
    }

    /// Expands one node and returns `None`, or returns the answer if the search has ended.
    #[inline]
    pub fn step(&mut self) -> Option<Answer<G>> {
        if let Some(fault) = &self.fault {
            return Some(Err(fault.clone()));
        }
        let Some(index) = self.explorer.peek() else { return Some(Err(SearchError::NoPath)) };
        let node = self.explorer.node(index);
        if self.goal.as_ref() == Some(node) || (self.is_goal)(node) {
            return Some(Ok(self.solution(index)));
        }
        if self.explorer.expanded >= self.limit {
            return Some(Err(SearchError::LimitReached));
        }
        let node = node.clone();
        self.fault =
            self.explorer.expand(index, self.graph.successors(&node), &self.heuristic).err();
        None
    }

    /// Runs to the end. On an infinite graph with no limit, that may never come.
    ///
    /// # Errors
    ///
    /// There is no path, the limit is reached, or a cost, estimate or weight is out of range.
    pub fn run(&mut self) -> Answer<G> {
        loop {
            if let Some(answer) = self.step() {
                return answer;
            }
        }
    }

    /// Runs until a goal is found or, with none, until every node that can be reached is closed.
    /// [`Self::closed`] and [`Self::path_to`] then give the distances and the paths.
    ///
    /// # Errors
    ///
    /// The limit is reached, or a cost, estimate or weight is out of range.
    pub fn explore(mut self) -> Result<Self, SearchError<G::Node>> {
        match self.run() {
            Ok(_) | Err(SearchError::NoPath) => Ok(self),
            Err(error) => Err(error),
        }
    }

    /// The way that the search holds to a node, if it has reached it.
    pub fn path_to(&self, node: &G::Node) -> Option<Solution<G::Node, G::Cost>> {
        self.explorer.index_of(node).map(|index| self.solution(index))
    }

    /// The nodes that have been reached and wait to be expanded, in the order in which they were first reached.
    pub fn open(&self) -> impl Iterator<Item = Visit<'_, G::Node, G::Cost>> {
        self.visits(true)
    }

    /// The nodes that have been expanded, and not reopened since, in the order in which they were first reached.
    pub fn closed(&self) -> impl Iterator<Item = Visit<'_, G::Node, G::Cost>> {
        self.visits(false)
    }

    /// The expansions so far.
    pub fn expanded(&self) -> usize {
        self.explorer.expanded
    }

    /// How often a closed node has been opened again so far.
    pub fn reopened(&self) -> usize {
        self.explorer.reopened
    }

    fn visits(&self, are_open: bool) -> impl Iterator<Item = Visit<'_, G::Node, G::Cost>> {
        self.explorer.reached.iter().filter(move |reached| reached.is_open == are_open).filter_map(
            |reached| {
                let f = self.explorer.algorithm.priority(reached.g, reached.h)?;
                Some(Visit { node: &reached.node, g: reached.g, h: reached.h, f })
            },
        )
    }

    fn solution(&self, index: usize) -> Solution<G::Node, G::Cost> {
        let ancestry: Vec<_> = self.explorer.ancestry(index).collect();
        let cost =
            ancestry.iter().rev().try_fold(G::Cost::NOTHING, |sum, reached| sum.plus(reached.edge));
        Solution {
            path: ancestry.iter().rev().map(|reached| reached.node.clone()).collect(),
            // The sum is at most `g`, so it cannot overflow.
            cost: cost.unwrap_or(self.explorer.cost(index)),
            expanded: self.expanded(),
            reopened: self.reopened(),
        }
    }
}

impl<G: Graph, H, P> fmt::Debug for Search<G, H, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Search")
            .field("algorithm", &self.explorer.algorithm)
            .field("expanded", &self.explorer.expanded)
            .finish_non_exhaustive()
    }
}
