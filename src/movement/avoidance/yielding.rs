//! Where an agent backs out to, in a place too narrow for two, and when it comes out again.

use bevy::math::DVec2;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;

use super::contacts::Push;
use super::crowd::Crowd;
use super::state::{AvoidanceState, Retreat};
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::map::snapshot::Snapshot;
use crate::movement::pose::Pose;
use crate::planning::path::Path;
use crate::planning::path::cursor::{Cursor, PathUpdate};
use crate::transforms::WorldTransforms;

/// The steps of the winner's route that must be left free, and the most cells searched for a refuge.
const HORIZON: usize = 256;
/// Seconds for which one with nowhere to go outranks others.
const CORNERED: f64 = 2.0;
/// Seconds for which an agent waits for a winner that gets no nearer.
const COURTESY: f64 = 3.0;

/// Whether the walls leave an agent no room to let one who pushes it go by.
pub(super) fn is_too_narrow(rule: &StepRule, feet: DVec2, floor: i32, push: &Push) -> bool {
    is_narrower_than(rule, feet, floor, push.direction.perp() * (2.0 * push.radius))
}

/// Whether a body has less room to move from side to side than `across`.
pub(super) fn is_narrower_than(rule: &StepRule, feet: DVec2, floor: i32, across: Vec2) -> bool {
    let (sweep, across) = (rule.sliding_sweep(floor), across.as_dvec2());
    let free_share =
        |line: DVec2| rule.contact(&sweep, feet, feet + line).map_or(1.0, |wall| wall.share);
    free_share(across) + free_share(-across) < 1.0
}

/// Another agent's path, and where on it this tick takes that agent.
#[derive(Clone, Copy)]
struct PathAhead<'a> {
    path: &'a Path,
    cursor: Cursor,
}

/// Keeps its memory between searches.
#[derive(Default)]
pub(crate) struct YieldSearch {
    taken: HashSet<LatticeCoord>,
    winners_way: HashSet<LatticeCoord>,
    queue: Vec<LatticeCoord>,
    parents: HashMap<LatticeCoord, LatticeCoord>,
    /// The last search came upon a refuge that another agent has.
    has_met_taken: bool,
}

impl YieldSearch {
    /// Gives a retreat its way to a refuge. Returns whether there is one.
    fn choose(
        &mut self,
        retreat: &mut Retreat,
        rule: &StepRule,
        start: LatticeCoord,
        winner: PathAhead,
        must_return: bool,
    ) -> bool {
        // If the winner has nowhere to go either, even a dead end will do.
        let refuge = self.find(rule, start, winner, must_return).or_else(|| {
            (must_return && retreat.rank.is_cornered)
                .then(|| self.find(rule, start, winner, false))?
        });
        let Some(refuge) = refuge else { return false };
        let junction = self.trail(refuge).find(|coord| self.winners_way.contains(coord));
        retreat.turning = junction.map(|junction| [junction, refuge]);
        let coords = self.trail(refuge).filter(|&coord| coord != start);
        retreat.way_back.extend(coords.map(|coord| rule.centre(coord).as_vec2()));
        true
    }

    /// The nearest free cell off the winner's route that can be reached without passing the winner.
    fn find(
        &mut self,
        rule: &StepRule,
        start: LatticeCoord,
        winner: PathAhead,
        must_return: bool,
    ) -> Option<LatticeCoord> {
        self.winners_way.clear();
        self.winners_way.extend(
            winner.path.route.coords_from(winner.path.step_at(winner.cursor)).take(HORIZON),
        );
        let winners_coord =
            rule.coord_at(winner.cursor.position, winner.path.leg_floor(winner.cursor.next));
        // Beyond the winner's goal, it would be shut in by the winner.
        let is_closed = |coord| {
            coord == winners_coord || (must_return && coord == winner.path.route.last().coord)
        };
        self.parents.clear();
        self.parents.insert(start, start);
        self.queue.clear();
        self.queue.push(start);
        self.has_met_taken = false;
        for index in 0..2 * HORIZON {
            let coord = *self.queue.get(index)?;
            if coord != start && !self.winners_way.contains(&coord) {
                if self.taken.insert(coord) {
                    return Some(coord);
                }
                self.has_met_taken = true;
            }
            for step in rule.moves(coord).and(rule.grid.lattice().faces()) {
                let next = coord.step(step);
                let is_past_winner = coord == winners_coord
                    && (rule.centre(next) - rule.centre(coord))
                        .dot(winner.path.point(winner.cursor.next) - winner.cursor.position)
                        <= 0.0;
                let can_return = rule.moves(next).has(step.opposite());
                if can_return
                    && !is_past_winner
                    && !is_closed(next)
                    && self.parents.try_insert(next, coord).is_ok()
                {
                    self.queue.push(next);
                }
            }
        }
        None
    }

    /// From a refuge that has just been found, back to the start.
    fn trail(&self, refuge: LatticeCoord) -> impl Iterator<Item = LatticeCoord> {
        std::iter::successors(Some(refuge), |coord| {
            self.parents.get(coord).copied().filter(|parent| parent != coord)
        })
    }
}

/// Chooses refuges for those that want one, and lets out those whose winner has gone by.
pub(crate) fn seek_refuges(
    mut agents: Query<(&mut AvoidanceState, Pose)>,
    paths: Query<(&Path, &PathUpdate)>,
    transforms: WorldTransforms,
    snapshot: Single<&Snapshot>,
    mut crowd: Single<&mut Crowd>,
    mut refuges: Local<YieldSearch>,
) {
    let (grid, now) = (snapshot.grid(), crowd.now);
    let Crowd { retreating, spare_retreats, .. } = &mut **crowd;
    let retreats = agents.iter_many(&*retreating).filter_map(|(jostle, _)| jostle.retreat.as_ref());
    refuges.taken.clear();
    refuges.taken.extend(retreats.filter_map(|retreat| retreat.turning).map(|[_, refuge]| refuge));
    for entity in retreating.drain(..) {
        let Ok((mut jostle, pose)) = agents.get_mut(entity) else { continue };
        let jostle = jostle.bypass_change_detection();
        let goes_on = |retreat: &mut Retreat| {
            let (Ok((path, update)), Some(rule)) = (paths.get(retreat.winner), pose.rule(grid))
            else {
                return false;
            };
            let winner = PathAhead { path, cursor: update.cursor.unwrap_or(path.cursor()) };
            if retreat.turning.is_none() {
                let start = rule.coord_at(pose.feet(grid, &transforms), pose.floor());
                if !refuges.choose(retreat, &rule, start, winner, paths.contains(entity)) {
                    jostle.cornered_until = now + CORNERED;
                    jostle.is_at_impasse = retreat.rank.is_cornered && !refuges.has_met_taken;
                }
            }
            retreat.is_still_needed(winner, now)
        };
        if !jostle.retreat.as_deref_mut().is_some_and(goes_on) {
            spare_retreats.keep(jostle.retreat.take());
        }
    }
}

impl Retreat {
    fn is_still_needed(&mut self, winner: PathAhead, now: f64) -> bool {
        let step = winner.path.step_at(winner.cursor);
        let left = winner.path.route.last().step - step;
        if left < self.winner_progress.0 {
            self.winner_progress = (left, now);
        }
        let has_yet_to_pass = |[junction, _]: [LatticeCoord; 2]| {
            winner.path.route.coords_from(step).take(HORIZON).any(|coord| coord == junction)
        };
        now < self.winner_progress.1 + COURTESY && self.turning.is_some_and(has_yet_to_pass)
    }

    /// `None` until the refuge has been chosen.
    pub(super) fn stride(&mut self, feet: Vec2, longest: f32, cell_width: f32) -> Option<Vec2> {
        while let [.., _, next] = self.way_back[..]
            && next.distance(feet) < longest.max(0.4 * cell_width)
        {
            self.way_back.pop();
        }
        Some((*self.way_back.last()? - feet).clamp_length_max(longest))
    }
}
