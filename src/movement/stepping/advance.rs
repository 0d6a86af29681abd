//! Moves stepping agents along the steps that they have begun.

use bevy::math::DVec2;
use bevy::prelude::*;

use super::components::{CellEntered, Step, StepState, Stepping};
use crate::grid::coordinates::floor::NavFloor;
use crate::map::snapshot::Snapshot;
use crate::movement::pose::Pose;
use crate::movement::velocity::DesiredVelocity;
use crate::transforms::WorldTransforms;

/// Works out where each agent's step takes it in this tick.
pub(crate) fn pace_steps(
    mut agents: Query<(&mut StepState, &mut DesiredVelocity, Pose), With<Stepping>>,
    transforms: WorldTransforms,
    snapshot: Single<&Snapshot>,
    time: Res<Time>,
) {
    let (grid, seconds) = (&**snapshot.grid(), time.delta_secs());
    for (mut footing, mut velocity, pose) in &mut agents {
        let footing = footing.bypass_change_detection();
        let (Some(step), Some(rule), true) = (&mut footing.step, pose.rule(grid), seconds > 0.0)
        else {
            velocity.set_if_neq(DesiredVelocity(Vec2::ZERO));
            continue;
        };
        step.elapsed += seconds;
        // Ending on the nearest tick, and not a little later each, keeps those who began together in time.
        if step.seconds - step.elapsed < seconds / 2.0 {
            step.seconds = step.elapsed;
        }
        let feet = pose.feet(grid, &transforms);
        let target = grid.placement.world(step.point() + rule.footprint.middle());
        footing.destination =
            pose.move_feet(grid.plane, &transforms, feet, target).map(|step| step.to);
        velocity.0 = if step.is_portal { Vec2::ZERO } else { (target - feet).as_vec2() / seconds };
    }
}

impl Step {
    fn is_over(&self) -> bool {
        self.elapsed >= self.seconds
    }

    /// Where on the lattice the step has got to.
    fn point(&self) -> DVec2 {
        let (start, via, end) = (self.start, self.via, self.to.xy.as_dvec2());
        let share = match f64::from(self.elapsed / self.seconds) {
            _ if self.is_over() => return end,
            _ if self.is_portal => return start,
            // On the very edge, one that enters a cell and one that leaves it could both be counted in it.
            0.495..0.505 => 0.505,
            share => share,
        };
        let lead = start.distance(via);
        let walked = share * (lead + via.distance(end));
        if walked < lead {
            start.move_towards(via, walked)
        } else {
            via.move_towards(end, walked - lead)
        }
    }
}

pub(crate) fn move_steppers(
    mut agents: Query<(Entity, &mut Transform, &mut StepState, &mut Stepping)>,
    snapshot: Single<&Snapshot>,
    mut entered: MessageWriter<CellEntered>,
    mut commands: Commands,
) {
    let grid = snapshot.grid();
    for (entity, mut transform, mut footing, mut stepping) in &mut agents {
        let footing = footing.bypass_change_detection();
        let destination = footing.destination.take();
        footing.step.take_if(|step| step.translation != grid.plane.project(transform.translation));
        if let (Some(step), Some(destination)) = (&mut footing.step, destination) {
            (transform.translation, step.translation) =
                (destination, grid.plane.project(destination));
        }
        if let Some(Step { from, to, .. }) = footing
            .step
            .take_if(|step| step.is_over() && destination.is_some())
            .filter(|step| step.from != step.to)
        {
            if from.floor != to.floor {
                commands.entity(entity).try_insert(NavFloor(to.floor));
            }
            let event =
                CellEntered { entity, from: grid.layout.cell(from), to: grid.layout.cell(to) };
            entered.write(event.clone());
            commands.trigger(event);
        }
        stepping.bypass_change_detection().is_under_way = footing.step.is_some();
    }
}

/// Stops an agent that has lost its [`Stepping`].
pub(crate) fn stop_stepping(
    removed: On<Remove, Stepping>,
    mut agents: Query<(&mut DesiredVelocity, &mut StepState)>,
) {
    if let Ok((mut velocity, mut state)) = agents.get_mut(removed.entity) {
        *velocity = default();
        *state = default();
    }
}
