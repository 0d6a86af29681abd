//! Stops a steered agent before a door, and opens the way once the game has let it in.

use super::path_following::{Follower, NEAR_CHECKPOINT};
use super::rejoin::{FOLLOWING, STRAYED};
use super::speed_and_braking::NEAR_ENOUGH;
use crate::movement::doors::DoorState;
use crate::planning::path::cursor::Cursor;

/// Why an agent does not walk on towards a door.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum DoorWait {
    AtDoor,
    InQueue,
}

impl Follower<'_> {
    /// Returns `None` if the agent may walk.
    pub(super) fn wait_for_door(
        &mut self,
        doors: &mut DoorState,
        is_in_queue: bool,
    ) -> Option<DoorWait> {
        let door = self
            .path
            .next_door(self.cursor)
            .filter(|&door| is_in_queue || door <= self.cursor.next + 1)?;
        let step = self.path.door_step(door);
        if !self.is_before(door, doors) {
            doors.awaited_step = is_in_queue.then_some([step.from, step.to]);
            return is_in_queue.then_some(DoorWait::InQueue);
        }
        if !doors.request_step(&self.rule, step) {
            return Some(DoorWait::AtDoor);
        }
        self.path.open_door(door);
        self.rule = doors.apply(self.rule);
        // An agent that has planned again on its way in need not go back first.
        if self.cursor.next < door
            && self.rule.is_clear(self.feet, self.path.point(door), self.floor)
        {
            self.cursor = Cursor { position: self.feet, next: door };
        }
        None
    }

    /// Whether the agent is near enough to the start of the leg into a door.
    fn is_before(&self, door: usize, doors: &DoorState) -> bool {
        if door > self.cursor.next + 1 || self.floor != self.path.leg_floor(door) {
            return false;
        }
        let width = self.rule.grid.placement.width;
        let distance = self.path.point(door - 1).distance(self.feet);
        if doors.has_asked_for(self.path.door_step(door)) {
            // One that has been jostled keeps its place.
            return distance <= STRAYED * width;
        }
        let is_near = if self.motion.deviation.is_some() {
            distance <= f64::max(NEAR_CHECKPOINT * self.rule.radius, FOLLOWING * width)
        } else {
            door == self.cursor.next && distance <= FOLLOWING * width
        };
        // Asking gives up the door before, so the body must first be within the cells on which it is to wait.
        let room = self.rule.footprint.inner_radius() * width - self.rule.radius;
        is_near && (!doors.is_passing() || distance <= room.max(2.0 * NEAR_ENOUGH * width))
    }
}
