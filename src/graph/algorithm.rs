//! The textbook algorithms, each of which is an order for the open list of one best-first loop.

use bevy::math::FloatOrd;
use bevy::reflect::Reflect;

use super::cost::Cost;

/// The order in which a search takes nodes. *g* is the cost so far, and *h* the estimate of the rest.
// Saved format: the type path and the names of the variants are frozen.
#[derive(Debug, Clone, Copy, Default, Reflect)]
#[type_path = "bevy_navgrid::graph"]
#[non_exhaustive]
pub enum Algorithm {
    /// First in, first out. It finds the fewest steps, whatever they cost.
    BreadthFirst,
    /// By *g* (Dijkstra, 1959). It finds the cheapest path, and needs no heuristic.
    Dijkstra,
    /// By *g* + *h* (Hart, Nilsson and Raphael, 1968). It finds the cheapest path if *h* never
    /// overestimates.
    #[default]
    AStar,
    /// By *g* + *w*·*h* (Pohl, 1970), for a finite weight of at least 1. The path costs at most *w*
    /// times the cheapest if *h* never overestimates.
    WeightedAStar(f32),
    /// By *h* alone (Doran and Michie, 1966). It promises nothing.
    Greedy,
}

impl PartialEq for Algorithm {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            // A request with a weight of NaN must still equal itself, or it could never be finished.
            (Self::WeightedAStar(a), Self::WeightedAStar(b)) => FloatOrd(*a) == FloatOrd(*b),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl Algorithm {
    pub(crate) fn is_valid(self) -> bool {
        !matches!(self, Self::WeightedAStar(weight) if !(1.0..=f32::MAX).contains(&weight))
    }

    /// Whether the algorithm uses the heuristic.
    pub(super) fn is_informed(self) -> bool {
        !matches!(self, Self::BreadthFirst | Self::Dijkstra)
    }

    /// The key of the open list, *f*, or `None` on overflow.
    #[inline]
    pub(super) fn priority<C: Cost>(self, g: C, h: C) -> Option<C> {
        match self {
            Self::BreadthFirst | Self::Dijkstra => Some(g),
            Self::AStar => g.plus(h),
            Self::WeightedAStar(weight) => g.plus(h.weighted(weight)),
            Self::Greedy => Some(h),
        }
    }

    /// Whether a node that was reached at cost `old` takes a new way there.
    #[inline]
    pub(super) fn prefers<C: Cost>(self, new: C, old: C, is_open: bool) -> bool {
        match self {
            Self::BreadthFirst => false,
            Self::Greedy => is_open && new < old,
            _ => new < old && (is_open || old.exceeds(new)),
        }
    }
}
