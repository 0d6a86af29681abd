//! The shape of a narrow passage: its cells, its mouths, and the ground in front of each.

use bevy::math::{IRect, IVec2};
use bevy::platform::collections::HashMap;

use super::tuning::{KEEP_CLEAR_STEPS, MAX_PASSAGE_CELLS};
use crate::grid::agent::step_rule::StepRule;
use crate::grid::changes::Changes;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::direction::Directions;

/// A place with more mouths is a maze, where each direction would wait for too many others.
pub(super) const MAX_MOUTHS: usize = 4;

/// The index of one of a passage's openings.
pub(super) type Mouth = usize;

#[derive(Debug, Clone, Copy)]
enum Place {
    Inside {
        steps_to_mouth: [u16; MAX_MOUTHS],
    },
    /// In front of a mouth. The cells that touch the passage are zero steps away.
    Outside {
        mouth: Mouth,
        steps_away: u16,
    },
}

/// A connected set of narrow cells.
#[derive(Debug)]
pub(super) struct Passage {
    places: HashMap<LatticeCoord, Place>,
    pub(super) bounds: IRect,
    pub(super) floor: i32,
    /// The most steps from a cell inside to a mouth.
    pub(super) length: u16,
}

/// How a route goes through a passage.
#[derive(Debug, Clone, Copy)]
pub(super) struct Transit {
    pub(super) steps_to_entry: usize,
    pub(super) exit: Mouth,
}

/// Whether the open ground through a cell is at most `max_width` cells across, along any axis.
pub(super) fn is_narrow(rule: &StepRule, coord: LatticeCoord, max_width: usize) -> bool {
    let run = |step| {
        let next = |&coord: &LatticeCoord| rule.moves(coord).has(step).then(|| coord.step(step));
        std::iter::successors(Some(coord), next).skip(1).take(max_width).count()
    };
    rule.fits(coord)
        && rule.grid.lattice().faces().any(|step| run(step) + run(step.opposite()) < max_width)
}

fn neighbors(rule: &StepRule, coord: LatticeCoord) -> impl Iterator<Item = LatticeCoord> + use<> {
    rule.moves(coord).and(rule.grid.lattice().faces()).map(move |step| coord.step(step))
}

impl Passage {
    /// The passage that has a narrow cell. `None` if it is too large, or has too few or too many mouths.
    pub(super) fn around(rule: &StepRule, start: LatticeCoord, max_width: usize) -> Option<Self> {
        const UNMEASURED: Place = Place::Inside { steps_to_mouth: [u16::MAX; MAX_MOUTHS] };
        let bounds = IRect::from_corners(start.xy, start.xy);
        let mut passage =
            Self { places: [(start, UNMEASURED)].into(), bounds, floor: start.floor, length: 0 };
        let mut rim = Vec::new();
        let mut open = vec![start];
        while let Some(coord) = open.pop() {
            passage.bounds = passage.bounds.union_point(coord.xy);
            for next in neighbors(rule, coord) {
                if passage.places.contains_key(&next) || rim.contains(&next) {
                    continue;
                } else if is_narrow(rule, next, max_width) {
                    passage.places.insert(next, UNMEASURED);
                    open.push(next);
                } else {
                    rim.push(next);
                }
            }
            if passage.places.len() + rim.len() > MAX_PASSAGE_CELLS {
                return None;
            }
        }
        let mouths = group_touching(rim);
        if !(2..=MAX_MOUTHS).contains(&mouths.len()) {
            return None;
        }
        for (mouth, cells) in mouths.iter().enumerate() {
            passage.places.extend(
                cells.iter().map(|&coord| (coord, Place::Outside { mouth, steps_away: 0 })),
            );
        }
        for (mouth, cells) in mouths.into_iter().enumerate() {
            passage.measure_from(rule, mouth, cells);
        }
        Some(passage)
    }

    /// Breadth-first search from a mouth's cells, into the passage and out in front of it.
    fn measure_from(&mut self, rule: &StepRule, mouth: Mouth, mut frontier: Vec<LatticeCoord>) {
        for steps in 1.. {
            for coord in std::mem::take(&mut frontier) {
                for next in neighbors(rule, coord) {
                    match self.places.get_mut(&next) {
                        Some(Place::Inside { steps_to_mouth }) if steps_to_mouth[mouth] > steps => {
                            steps_to_mouth[mouth] = steps;
                            self.length = self.length.max(steps);
                        }
                        None if steps <= KEEP_CLEAR_STEPS => {
                            self.places.insert(next, Place::Outside { mouth, steps_away: steps });
                        }
                        _ => continue,
                    }
                    frontier.push(next);
                }
            }
            if frontier.is_empty() {
                break;
            }
        }
    }

    pub(super) fn contains(&self, coord: LatticeCoord) -> bool {
        matches!(self.places.get(&coord), Some(Place::Inside { .. }))
    }

    pub(super) fn is_touched_by(&self, changes: &Changes) -> bool {
        let is_changed = |&coord: &LatticeCoord| {
            Directions::ALL.into_iter().any(|step| changes.touches(coord.step(step)))
        };
        changes.is_new_map || (!changes.pages.is_empty() && self.places.keys().any(is_changed))
    }

    /// `None` unless the route leaves the passage within `max_steps` of entering it, and enters within as many.
    /// `is_inside` says that the agent is in it already, wherever its route begins.
    pub(super) fn transit(
        &self,
        route: impl Iterator<Item = LatticeCoord>,
        is_inside: bool,
        max_steps: usize,
    ) -> Option<Transit> {
        let mut steps_to_entry = is_inside.then_some(0);
        for (steps, coord) in route.enumerate().take(max_steps + 2 * usize::from(self.length)) {
            match (self.places.get(&coord), steps_to_entry) {
                (Some(Place::Inside { .. }), None) => steps_to_entry = Some(steps),
                (Some(&Place::Outside { mouth, .. }), Some(entry)) if steps > 0 || !is_inside => {
                    return Some(Transit { steps_to_entry: entry, exit: mouth });
                }
                (_, None) if steps > max_steps => break,
                _ => {}
            }
        }
        None
    }

    /// The next cell for an agent that is to leave the passage by `mouth`, or to clear the ground in front of
    /// the mouth that it is at. `None` once it has.
    pub(super) fn step_out_of_way(
        &self,
        rule: &StepRule,
        coord: LatticeCoord,
        mouth: Mouth,
    ) -> Option<LatticeCoord> {
        let steps_left = |coord| match self.places.get(&coord) {
            Some(Place::Inside { steps_to_mouth }) => {
                steps_to_mouth[mouth].saturating_add(KEEP_CLEAR_STEPS)
            }
            Some(Place::Outside { steps_away, .. }) => KEEP_CLEAR_STEPS - steps_away,
            None => 0,
        };
        let is_other_mouth = |next| {
            self.contains(coord)
                && matches!(self.places.get(&next), Some(Place::Outside { mouth: other, .. }) if *other != mouth)
        };
        // Outside, the sides are farthest from the stream that comes out.
        let centre = self.bounds.center();
        let ways = neighbors(rule, coord)
            .filter(|&next| steps_left(next) < steps_left(coord) && !is_other_mouth(next));
        ways.min_by_key(|next| (next.xy - centre).length_squared())
    }
}

/// Splits cells into the groups that touch, by an edge or a corner.
fn group_touching(mut cells: Vec<LatticeCoord>) -> Vec<Vec<LatticeCoord>> {
    let mut groups = Vec::new();
    while let Some(first) = cells.pop() {
        let mut group = vec![first];
        let mut next = 0;
        while let Some(&coord) = group.get(next) {
            next += 1;
            group.extend(
                cells.extract_if(.., |other| (other.xy - coord.xy).abs().cmple(IVec2::ONE).all()),
            );
        }
        groups.push(group);
    }
    groups
}
