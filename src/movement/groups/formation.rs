//! The places of a formation, and who gets which.
//!
//! An offset is from the formation's middle, with x forwards and y to the left.

use bevy::math::{DVec2, FloatOrd};
use bevy::platform::collections::HashMap;

use crate::grid::agent::step_rule::StepRule;
use crate::search::nearby_cells::nearby_cells;

/// The most cells round a goal that are looked at for places.
const MAX_CELLS: usize = 1 << 14;
/// A place is behind a wall if the walk to it takes this many times the steps of a straight line, and [`SPARE_STEPS`] more.
const MAX_WINDING: f64 = 1.5;
const SPARE_STEPS: f64 = 3.0;
/// The most rounds of exchanging places. Few formations need over three.
const MAX_ROUNDS: usize = 8;

/// How the members of a [`GroupOrder`](crate::GroupOrder) are arranged.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Formation {
    /// About as many ranks as files, facing the way that the group goes.
    #[default]
    Block,
    /// Side by side, in one rank.
    Line,
    /// As they stand when the order is given. The arrangement does not turn.
    AsTheyStand,
}

/// The offsets of `count` places in ranks of this many files. The last rank is centred.
pub(super) fn ranks(count: usize, files: usize, spacing: f64) -> Vec<DVec2> {
    let last_rank = (count - 1) / files;
    let offset = |index: usize| {
        let rank = index / files;
        let abreast = files.min(count - rank * files);
        let forwards = last_rank as f64 / 2.0 - rank as f64;
        DVec2::new(forwards, (index % files) as f64 - (abreast - 1) as f64 / 2.0) * spacing
    };
    (0..count).map(offset).collect()
}

/// Moves each place that is in a wall, or behind one, to free ground as near to `middle` as can be.
pub(super) fn fit_to_ground(
    rule: &StepRule,
    middle: DVec2,
    floor: i32,
    spacing: f64,
    places: &mut [DVec2],
) {
    let start = rule.coord_at(middle, floor);
    let fits = |place: DVec2| rule.fits(rule.coord_at(place, floor));
    let is_in_view = |place: DVec2| fits(place) && rule.is_clear(middle, place, floor);
    if !rule.fits(start) || places.iter().all(|&place| is_in_view(place)) {
        return;
    }
    let cells_each = (2.0 * spacing / rule.grid.placement.width).powi(2).ceil() as usize;
    let count = places.len().saturating_mul(4 * cells_each).min(MAX_CELLS);
    let nearby: Vec<_> = nearby_cells(rule, start, f64::INFINITY).take(count).collect();
    let steps: HashMap<_, _> = nearby.iter().copied().collect();
    let is_near = |place: DVec2| {
        let coord = rule.coord_at(place, floor);
        let straight = f64::from((coord.xy - start.xy).abs().element_sum());
        steps
            .get(&coord)
            .is_some_and(|&steps| f64::from(steps) <= MAX_WINDING * straight + SPARE_STEPS)
    };
    let (good, bad): (Vec<_>, Vec<_>) =
        (0..places.len()).partition(|&index| is_near(places[index]) || is_in_view(places[index]));
    let mut taken: Vec<_> = good.into_iter().map(|index| places[index]).collect();
    let mut centres = nearby.iter().map(|&(coord, _)| rule.centre(coord));
    for index in bad {
        let is_free =
            |centre: &DVec2| taken.iter().all(|other| other.distance(*centre) > 0.9 * spacing);
        // Those for whom there is no room stop beside the others.
        places[index] = centres.find(is_free).unwrap_or(middle);
        taken.push(places[index]);
    }
}

/// For each member, the index of its place. Both are offsets.
///
/// The front members get the front places. Then any two exchange theirs while that lowers the sum of the squared
/// distances, which keeps members that move in step from meeting (Turpin, Michael and Kumar, 2014).
pub(super) fn assign(members: &[DVec2], places: &[DVec2], files: usize) -> Vec<usize> {
    let in_ranks = |offsets: &[DVec2]| {
        let mut order: Vec<_> = (0..offsets.len()).collect();
        order.sort_by_key(|&index| FloatOrd(-offsets[index].x as f32));
        for rank in order.chunks_mut(files) {
            rank.sort_by_key(|&index| FloatOrd(offsets[index].y as f32));
        }
        order
    };
    let mut assigned = vec![0; members.len()];
    for (member, place) in in_ranks(members).into_iter().zip(in_ranks(places)) {
        assigned[member] = place;
    }
    for _ in 0..MAX_ROUNDS {
        let mut has_changed = false;
        for a in 0..members.len() {
            for b in 0..a {
                if (members[a] - members[b]).dot(places[assigned[a]] - places[assigned[b]]) < 0.0 {
                    assigned.swap(a, b);
                    has_changed = true;
                }
            }
        }
        if !has_changed {
            break;
        }
    }
    assigned
}
