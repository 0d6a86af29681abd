//! Waiting at doors: what an agent remembers of one, and how the game hears of it and lets the agent in.

use bevy::math::DVec2;
use bevy::prelude::*;
use smallvec::SmallVec;

use super::pose::Pose;
use crate::grid::agent::profile::NavProfile;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::collision::sweep::gap_from_cell;
use crate::grid::coordinates::cell::{LatticeCoord, NavCell};
use crate::map::by_grid::GridStates;
use crate::map::snapshot::Snapshot;
use crate::planning::agents_in_walls::WallState;
use crate::planning::path::Path;
use crate::planning::path::corridor::DoorStep;
use crate::spawn_order::{Postponed, SpawnOrder};
use crate::transforms::WorldTransforms;

/// A new path keeps an agent's place at a door if it enters that within this many steps.
const STEPS_TO_SAME_DOOR: u32 = 3;

/// Marks an agent with `Steering` or `Stepping` that has stopped before a [door](NavProfile::wait_at), or is passing it.
///
/// The agent waits until the game calls [`Self::let_in`], removes this, or takes the tag off the cell, as digging does. It is
/// never stuck meanwhile. The plugin removes this once the agent is clear of the door or goes elsewhere, so a door can stay open
/// while any agent names it. A wide body waits for each of its cells in turn.
#[derive(Component, Debug, Clone, Copy, PartialEq, Eq)]
#[component(clone_behavior = Ignore)]
pub struct AtDoor {
    cell: NavCell,
    is_let_in: bool,
}

impl AtDoor {
    /// The door's cell.
    pub const fn cell(&self) -> NavCell {
        self.cell
    }

    /// Lets the agent go on. That is no edit to the grid, and holds for this agent and this one passage.
    pub const fn let_in(&mut self) {
        self.is_let_in = true;
    }

    /// Whether the agent has been let in.
    pub const fn is_let_in(&self) -> bool {
        self.is_let_in
    }
}

#[derive(Component, Debug, Default)]
pub(crate) struct DoorState {
    passage: Option<Box<DoorPassage>>,
    /// The door that the agent's [`AtDoor`] names.
    announced: Option<LatticeCoord>,
    /// The step for which the agent stands still in this tick, at the door or in its queue.
    pub(super) awaited_step: Option<[LatticeCoord; 2]>,
    /// The agent ahead in that queue.
    pub(super) agent_ahead: Option<Entity>,
}

/// One agent's way through a door, from when it stops until it is clear.
#[derive(Debug)]
struct DoorPassage {
    step: DoorStep,
    /// The door that the agent waits for.
    awaited: Option<LatticeCoord>,
    /// The doors that it has been let into, with those in which it stands to wait. The latest is last.
    opened: SmallVec<[LatticeCoord; 2]>,
    is_open: bool,
    /// Whether a stepping agent has been taking the step in this tick.
    is_under_way: bool,
}

impl DoorState {
    /// Asks to take a step, before which the agent stands. Returns whether all of its doors are open.
    pub(super) fn request_step(&mut self, rule: &StepRule, step: DoorStep) -> bool {
        let passage = self.passage.get_or_insert_with(|| {
            let opened = default();
            Box::new(DoorPassage {
                step,
                awaited: None,
                opened,
                is_open: false,
                is_under_way: false,
            })
        });
        if passage.step.to != step.to {
            passage.opened.retain(|door| rule.covers(step.from, *door));
        }
        passage.step = step;
        passage.awaited =
            rule.doors_entered(step.from, step.to).find(|door| !passage.opened.contains(door));
        passage.is_open = passage.awaited.is_none();
        self.awaited_step = passage.awaited.map(|_| [step.from, step.to]);
        passage.is_open
    }

    /// Takes note that a stepping agent is between two cells, and will end its step whatever becomes of its path.
    pub(super) fn note_step_to(&mut self, to: LatticeCoord) {
        if let Some(passage) = &mut self.passage {
            passage.is_under_way = passage.step.to == to;
        }
    }

    /// Whether an agent on its way out of a wall may step on from `from`, which it may unless a door is shut.
    pub(super) fn may_leave(
        &mut self,
        rule: &StepRule,
        wall_state: &WallState,
        from: LatticeCoord,
    ) -> bool {
        let to = wall_state.way_out().and_then(|way| way.step_from(from));
        let shut = to.filter(|&to| StepRule { let_into: None, ..*rule }.is_shut(from, to));
        shut.is_none_or(|to| {
            self.request_step(rule, DoorStep { from, to, number: 0, path_tick: 0 })
        })
    }

    /// Whether the agent has already stopped for this step.
    pub(super) fn has_asked_for(&self, step: DoorStep) -> bool {
        self.passage.as_ref().is_some_and(|passage| passage.step.to == step.to)
    }

    /// Whether the agent is not yet clear of a door that it has been let into.
    pub(super) fn is_passing(&self) -> bool {
        self.passage.as_ref().is_some_and(|passage| !passage.opened.is_empty())
    }

    /// The door that the agent stands before, if it waits there and not in the queue.
    pub(super) fn awaited_door(&self) -> Option<LatticeCoord> {
        self.passage
            .as_ref()
            .filter(|_| self.awaited_step.is_some() && self.agent_ahead.is_none())?
            .awaited
    }

    /// The agent's rule, with the doors that it has been let into.
    #[inline(always)]
    pub(super) fn apply<'a>(&self, rule: StepRule<'a>) -> StepRule<'a> {
        if rule.profile.is_none() {
            return rule;
        }
        let open = self.passage.as_ref().filter(|passage| passage.is_open);
        StepRule { let_into: open.map(|passage| passage.step.to), ..rule }
    }
}

impl DoorPassage {
    /// Whether a path has yet to take the step.
    fn lies_ahead_on(&mut self, path: &Path) -> bool {
        if path.tick != self.step.path_tick {
            let mut numbers = 1..=STEPS_TO_SAME_DOOR.min(path.route.last().step);
            let Some(number) = numbers.find(|&number| path.route.at(number).coord == self.step.to)
            else {
                return false;
            };
            self.step = path.step_to(number);
        }
        path.step() <= self.step.number
    }

    /// Whether a body is in a door that has been opened for it.
    fn holds(&self, rule: &StepRule, feet: DVec2, floor: i32) -> bool {
        let placement = &rule.grid.placement;
        let here = rule.coord_at(feet, floor);
        self.opened.iter().any(|&door| {
            let gap = gap_from_cell(placement, feet - placement.centre(door.xy));
            rule.covers(here, door)
                || (door.floor == floor && gap.is_none_or(|gap| gap.length() < rule.radius))
        })
    }

    /// Whether the legs lead through the open doors. The route does not tell, as an agent in a crowd may head for a waypoint
    /// that is well beyond a door before it has entered that.
    fn is_crossed_by(&self, path: &Path, rule: &StepRule) -> bool {
        let cursor = path.cursor();
        let mut legs = path.legs_from(cursor).take_while(|leg| !path.kind(leg.index).is_crossing());
        self.is_open
            && path.leg_floor(cursor.next) == self.step.to.floor
            && legs.any(|leg| rule.meets_door_under(self.step.to, leg.start, leg.end))
    }

    /// The door that the agent's [`AtDoor`] is to name.
    fn named_door(&self) -> Option<LatticeCoord> {
        self.awaited.or(self.opened.last().copied())
    }
}

type MayBeAtDoor = Or<(With<NavProfile>, With<AtDoor>)>;

/// Takes note of the agents that the game has let in.
pub(crate) fn admit_agents(mut agents: Query<(&mut DoorState, Option<&AtDoor>), MayBeAtDoor>) {
    for (mut state, at_door) in &mut agents {
        let DoorState { passage, announced, .. } = state.bypass_change_detection();
        if let (Some(passage), Some(door)) = (passage, *announced)
            && passage.awaited == Some(door)
            && at_door.is_none_or(AtDoor::is_let_in)
            && !passage.opened.contains(&door)
        {
            passage.opened.push(door);
        }
    }
}

type DoorAgent<'a> =
    (Entity, &'a SpawnOrder, &'a mut DoorState, &'a WallState, Option<&'a Path>, Pose);

/// Ends the passages that are over, and brings each [`AtDoor`] up to date.
pub(crate) fn announce_doors(
    mut agents: Query<DoorAgent, MayBeAtDoor>,
    transforms: WorldTransforms,
    snapshots: GridStates<&'static Snapshot>,
    mut changed_doors: Local<Postponed<(Entity, Option<AtDoor>)>>,
    mut commands: Commands,
) {
    let snapshots = snapshots.read();
    for (entity, order, mut state, wall_state, path, pose) in &mut agents {
        let state = state.bypass_change_detection();
        if state.passage.is_none() && state.announced.is_none() {
            continue;
        }
        let Some(snapshot) = snapshots.get(pose.assigned) else { continue };
        let grid = snapshot.grid();
        let rule = pose.rule(grid).filter(|_| !snapshot.changes().is_new_map);
        state.passage.take_if(|passage| {
            let Some(rule) = rule else { return true };
            let feet = pose.feet(grid, &transforms);
            let way_out = wall_state
                .way_out()
                .and_then(|way| way.step_from(rule.coord_at(feet, pose.floor())));
            let is_ahead = std::mem::take(&mut passage.is_under_way)
                || way_out == Some(passage.step.to)
                || path.is_some_and(|path| {
                    passage.lies_ahead_on(path) || passage.is_crossed_by(path, &rule)
                });
            passage.awaited = passage.awaited.filter(|_| is_ahead);
            !is_ahead && !passage.holds(&rule, feet, pose.floor())
        });
        let named = state.passage.as_ref().zip(rule).and_then(|(passage, rule)| {
            let door = passage.named_door().filter(|&door| rule.is_door(door))?;
            let is_let_in = passage.opened.contains(&door);
            Some((door, AtDoor { cell: grid.layout.cell(door), is_let_in }))
        });
        let (door, at_door) = named.unzip();
        if std::mem::replace(&mut state.announced, door) != door {
            changed_doors.push(*order, (entity, at_door));
        }
    }
    for (entity, at_door) in changed_doors.drain() {
        let mut agent = commands.entity(entity);
        agent.try_remove::<AtDoor>();
        if let Some(at_door) = at_door {
            agent.try_insert(at_door);
        }
    }
}
