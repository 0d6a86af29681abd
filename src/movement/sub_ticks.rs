//! Divides a long tick, so that crowds and stepping agents behave as they do at a high frame rate.
//!
//! The first part runs in the plugin's own sets. The others follow at the end of `NavSystems::Move`.

use bevy::ecs::schedule::ScheduleLabel;
use bevy::prelude::*;

use super::steering::components::Steering;
use super::steering::intent::Intent;
use super::steering::state::Motion;
use super::stepping::components::Stepping;

/// The fewest times a second that a crowd is solved. A push passes on by one body each time.
const MIN_CROWD_RATE: f64 = 30.0;
/// The most parts of a crowd's tick, so that a slow frame does not make the next one slower still.
const MAX_CROWD_PARTS: u32 = 4;
/// A rate of more steps a second than this stands for one step in every tick.
const MAX_STEP_RATE: f32 = 60.0;
const MAX_STEPPING_PARTS: u32 = 32;
/// A tick may be this share of a part too long, since its length is rounded.
const ROUNDING: f64 = 1e-3;

/// A later part of a tick, for agents that avoid others.
#[derive(ScheduleLabel, Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct CrowdSubTick;

/// A later part of a tick, for stepping agents.
#[derive(ScheduleLabel, Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct SteppingSubTick;

/// How this tick is divided.
#[derive(Component, Debug, Default)]
pub(crate) struct SubTicks {
    seconds: f64,
    crowd_parts: u32,
    stepping_parts: u32,
    is_later_part: bool,
}

impl SubTicks {
    pub(super) fn whole_seconds(&self) -> f64 {
        self.seconds
    }

    pub(super) fn crowd_seconds(&self) -> f64 {
        self.seconds / f64::from(self.crowd_parts.max(1))
    }

    pub(super) fn stepping_seconds(&self) -> f32 {
        (self.seconds / f64::from(self.stepping_parts.max(1))) as f32
    }

    pub(super) fn is_later_part(&self) -> bool {
        self.is_later_part
    }
}

type InCrowd = (With<Intent>, Without<Stepping>);

pub(crate) fn divide_tick(
    crowd: Query<(&Steering, &Motion), InCrowd>,
    steppers: Query<&Stepping>,
    time: Res<Time>,
    mut ticks: Single<&mut SubTicks>,
) {
    let seconds = time.delta_secs_f64();
    let parts = |rate: f64, most: u32| ((seconds * rate - ROUNDING).ceil() as u32).clamp(1, most);
    let mut crowd_parts = parts(MIN_CROWD_RATE, MAX_CROWD_PARTS);
    // A velocity holds for the whole tick, so the game or physics could not follow the parts.
    let is_moved_by_velocity = |(steering, motion): (&Steering, &Motion)| {
        steering.moved_by_game || motion.physics_step.is_some()
    };
    if crowd_parts > 1 && (crowd.is_empty() || crowd.iter().any(is_moved_by_velocity)) {
        crowd_parts = 1;
    }
    let rates =
        steppers.iter().filter_map(Stepping::steady_rate).filter(|&rate| rate <= MAX_STEP_RATE);
    let stepping_parts = parts(rates.fold(0.0, f32::max).into(), MAX_STEPPING_PARTS);
    **ticks = SubTicks { seconds, crowd_parts, stepping_parts, is_later_part: false };
}

pub(crate) fn run_later_parts(mut ticks: Single<&mut SubTicks>, mut commands: Commands) {
    // The parts are spent if steering has been turned off since.
    if std::mem::replace(&mut ticks.is_later_part, true) {
        return;
    }
    for _ in 1..ticks.crowd_parts {
        commands.run_schedule(CrowdSubTick);
    }
    for _ in 1..ticks.stepping_parts {
        commands.run_schedule(SteppingSubTick);
    }
}
