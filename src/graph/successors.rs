//! What a search needs to know of a graph.

use std::hash::Hash;
use std::marker::PhantomData;

use super::cost::Cost;

/// A directed graph, known only by the edges that leave each node. It may be infinite.
pub trait Graph {
    /// Names a node. It is cloned into results, so it should be small.
    type Node: Clone + Eq + Hash;
    /// Any primitive integer up to 64 bits, or a float.
    type Cost: Cost;

    /// The nodes one edge away, each with the cost of that edge.
    fn successors(&self, node: &Self::Node) -> impl IntoIterator<Item = (Self::Node, Self::Cost)>;
}

impl<G: Graph> Graph for &G {
    type Node = G::Node;
    type Cost = G::Cost;

    fn successors(&self, node: &G::Node) -> impl IntoIterator<Item = (G::Node, G::Cost)> {
        G::successors(self, node)
    }
}

/// The graph whose edges a closure gives, as [`Graph::successors`] does.
pub fn from_fn<N, C, I>(successors: impl Fn(&N) -> I) -> impl Graph<Node = N, Cost = C>
where
    N: Clone + Eq + Hash,
    C: Cost,
    I: IntoIterator<Item = (N, C)>,
{
    FromFn(successors, PhantomData)
}

struct FromFn<F, N>(F, PhantomData<fn(&N)>);

impl<F, N, C, I> Graph for FromFn<F, N>
where
    F: Fn(&N) -> I,
    N: Clone + Eq + Hash,
    C: Cost,
    I: IntoIterator<Item = (N, C)>,
{
    type Node = N;
    type Cost = C;

    fn successors(&self, node: &N) -> impl IntoIterator<Item = (N, C)> {
        self.0(node)
    }
}
