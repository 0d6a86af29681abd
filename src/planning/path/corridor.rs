//! The geometry of a path's legs as seen from a cursor, and the repairs that keep them walkable.
//!
//! A leg is the straight line between two waypoints, and has the index of the one that ends it. A stretch
//! is the legs up to the next checkpoint, portal or shut door, which an agent must not skip.

use std::ops::Range;

use bevy::math::DVec2;

use super::Path;
use super::cursor::Cursor;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::collision::sweep::nearest_on_line;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::search::smoothing::{PointKind, WaypointInfo};

/// A leg, or the part of it that is ahead of a cursor.
#[derive(Clone, Copy)]
pub(crate) struct Segment {
    pub(crate) index: usize,
    pub(crate) start: DVec2,
    pub(crate) end: DVec2,
}

/// A step of a path's route into a door.
#[derive(Debug, Clone, Copy)]
pub(crate) struct DoorStep {
    pub(crate) from: LatticeCoord,
    pub(crate) to: LatticeCoord,
    /// Which step of the route it is, counted from 1.
    pub(crate) number: u32,
    /// The [`Path::tick`] of that route.
    pub(crate) path_tick: u64,
}

/// The place on a path that is nearest to some position.
pub(crate) struct Nearest {
    pub(crate) cursor: Cursor,
    pub(crate) distance: f64,
}

impl Path {
    /// The legs ahead of `cursor`, those through portals too.
    pub(crate) fn legs_from(&self, cursor: Cursor) -> impl Iterator<Item = Segment> {
        (cursor.next..=self.last_index()).map(move |index| Segment {
            index,
            start: if index == cursor.next { cursor.position } else { self.point(index - 1) },
            end: self.point(index),
        })
    }

    /// The entrance and the exit of a portal, if the leg with this index goes through one.
    #[inline]
    pub(crate) fn portal_to(&self, index: usize) -> Option<[LatticeCoord; 2]> {
        if self.kind(index) != PointKind::PortalExit {
            return None;
        }
        let exit = self.legs.info[index].step;
        Some([exit - 1, exit].map(|step| self.route.at(step).coord))
    }

    /// The index of the first waypoint from `cursor` on that lies in a door which is still shut to the agent.
    pub(crate) fn next_door(&self, cursor: Cursor) -> Option<usize> {
        let indices = cursor.next..self.legs.info.len();
        indices
            .take_while(|_| self.has_limits)
            .find(|&index| self.legs.info[index].kind == PointKind::Door)
    }

    /// The step of the route that the leg with this index takes into a door.
    pub(crate) fn door_step(&self, index: usize) -> DoorStep {
        self.step_to(self.legs.info[index].step)
    }

    /// The step of the route with this number, counted from 1.
    pub(crate) fn step_to(&self, number: u32) -> DoorStep {
        let [from, to] = [number - 1, number].map(|step| self.route.at(step).coord);
        DoorStep { from, to, number, path_tick: self.tick }
    }

    /// Makes a leg into a door an ordinary one.
    pub(crate) fn open_door(&mut self, index: usize) {
        self.edit_legs(|legs| legs.info[index].kind = PointKind::Corner);
    }

    /// Whether the agent may head for the waypoint after this one, and so cut this one out.
    #[inline]
    pub(crate) fn may_skip(&self, index: usize) -> bool {
        self.legs.may_skip(index)
    }

    /// Whether no checkpoint, portal or shut door is ahead of `cursor`.
    pub(crate) fn is_on_last_stretch(&self, cursor: Cursor) -> bool {
        self.legs.info[cursor.next..].iter().all(|info| info.kind == PointKind::Corner)
    }

    /// The step of the route at the next checkpoint or portal, or at the end.
    pub(crate) fn end_of_stretch(&self, cursor: Cursor) -> u32 {
        let is_end =
            |info: &&WaypointInfo| !matches!(info.kind, PointKind::Corner | PointKind::Door);
        match self.legs.info[cursor.next..].iter().find(is_end) {
            Some(exit) if exit.kind == PointKind::PortalExit => exit.step - 1,
            Some(checkpoint) => checkpoint.step,
            None => self.route.last().step,
        }
    }

    /// The steps from the agent to its next checkpoint, or to the end.
    pub(crate) fn steps_to_checkpoint(&self) -> u32 {
        let checkpoint = self.legs.info[self.cursor.next..]
            .iter()
            .find(|info| info.kind == PointKind::Checkpoint);
        checkpoint.map_or(self.route.last().step, |info| info.step) - self.step()
    }

    /// How many of these waypoints are checkpoints.
    pub(crate) fn checkpoints_in(&self, indices: Range<usize>) -> usize {
        indices.filter(|&index| self.kind(index) == PointKind::Checkpoint).count()
    }

    /// Whether a leg has a step that is legal although the body touches a wall, as one that cuts a corner is.
    pub(crate) fn is_tight(&self, index: usize, rule: &StepRule) -> bool {
        let first = self.legs.info[index - 1].step;
        let last = self.legs.info[index].step;
        (first.min(last.saturating_sub(1))..last).any(|step| {
            let from = self.route.at(step).coord;
            let to = self.route.at(step + 1).coord;
            rule.cost_between(from, to, false).is_some()
                && !rule.is_shut(from, to)
                && !rule.is_clear(rule.centre(from), rule.centre(to), from.floor)
        })
    }

    /// The step of the route that `cursor` is level with.
    pub(crate) fn step_at(&self, cursor: Cursor) -> u32 {
        let first = self.legs.info[cursor.next - 1].step;
        if self.kind(cursor.next) == PointKind::PortalExit {
            return first;
        }
        let last = self.legs.info[cursor.next].step;
        let start = self.point(cursor.next - 1);
        let end = self.point(cursor.next);
        let share_left =
            (cursor.position.distance_squared(end) / start.distance_squared(end)).sqrt();
        last - (f64::from(last - first) * share_left.min(1.0) + 0.5) as u32
    }

    /// The cursor of an agent that goes cell by cell, and has come to a step of the route.
    pub(crate) fn cursor_at_step(&self, step: u32, position: DVec2) -> Cursor {
        let last = self.last_index();
        let next = (self.cursor.next..last).find(|&index| self.legs.info[index].step > step);
        Cursor { position, next: next.unwrap_or(last) }
    }

    /// The place on the stretch ahead of `cursor` that is nearest to `position`.
    ///
    /// One on the next two legs that is within `near_enough` wins, however near a later leg passes.
    pub(crate) fn nearest(&self, cursor: Cursor, position: DVec2, near_enough: f64) -> Nearest {
        let mut nearest = Nearest { cursor, distance: f64::INFINITY };
        for leg in self.legs_from(cursor) {
            let on_leg = nearest_on_line(leg.start, leg.end, position);
            let distance = on_leg.distance(position);
            if distance <= nearest.distance {
                nearest =
                    Nearest { cursor: Cursor { next: leg.index, position: on_leg }, distance };
            }
            let is_near_enough = leg.index > cursor.next && nearest.distance <= near_enough;
            if is_near_enough || !self.may_skip(leg.index) {
                break;
            }
        }
        nearest
    }

    /// Adds a waypoint, level with a step of the route, in front of the one with this index.
    pub(crate) fn insert_point(&mut self, index: usize, point: DVec2, step: u32) {
        let info = WaypointInfo { step, floor: self.leg_floor(index), kind: PointKind::Corner };
        self.edit_legs(|legs| {
            legs.points.insert(index, point.as_vec2());
            legs.info.insert(index, info);
            let length = legs.points[index].distance(legs.points[index + 1]);
            legs.lengths_left.insert(index, legs.lengths_left[index] + length);
        });
        self.bounds.mask = None;
    }

    /// Makes `end` the last waypoint, and the path stale. The waypoints that the agent has passed stay.
    pub(crate) fn cut(&mut self, end: Cursor) {
        let index = end.next.max(self.cursor.next);
        let step = self.step_at(Cursor { next: index, ..end });
        let info = WaypointInfo { step, floor: self.leg_floor(index), kind: PointKind::Corner };
        self.edit_legs(|legs| {
            legs.lengths_left[index] += legs.points[index].distance(end.position.as_vec2());
            legs.lengths_left.truncate(index + 1);
            legs.points.truncate(index);
            legs.points.push(end.position.as_vec2());
            legs.info.truncate(index);
            legs.info.push(info);
        });
        self.mark_stale();
    }

    /// Leaves nothing to walk until a new path comes.
    pub(crate) fn halt(&mut self) {
        self.cut(self.cursor);
    }

    /// As [`Self::halt`], for an agent that has been moved, perhaps to another floor. Returns its cursor.
    pub(crate) fn halt_at(&mut self, place: Cursor, floor: i32) -> Cursor {
        self.cut(place);
        let last = self.last_index();
        self.edit_legs(|legs| legs.info[last - 1..].iter_mut().for_each(|info| info.floor = floor));
        Cursor { next: last, ..place }
    }
}
