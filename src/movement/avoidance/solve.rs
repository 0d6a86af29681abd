//! Gives each agent that has met another its stride for the tick.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::arrival::{Approach, ArrivalClusters};
use super::constraints::{Limits, shortened};
use super::contacts::{ContactResponse, Touch};
use super::crowd::{Crowd, Member, Role};
use super::state::{AvoidanceState, PushState, Rank, SpareRetreats};
use super::yielding::is_too_narrow;
use crate::grid::agent::body::Footprint;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::map::snapshot::Snapshot;
use crate::movement::pose::Pose;
use crate::movement::steering::agent::{SteeredAgent, SteeredAgentItem, Stride};
use crate::movement::steering::intent::Intent;
use crate::movement::steering::motion::Deviation;
use crate::movement::stuck::{BlockCause, StuckAction};
use crate::planning::path::cursor::{Arrival, Cursor, PathUpdate};
use crate::request::error::PathError;
use crate::transforms::WorldTransforms;

/// Seconds in which a swerve builds up or dies away.
const SWERVE_LAG: f32 = 0.06;
/// A swerve is at most this share of the agent's speed, and under the second share is dropped.
const SWERVE_RANGE: [f32; 2] = [0.9, 0.02];
/// An agent that gets less than this share of its stride is held up.
const HELD_UP: f32 = 0.25;
/// And with less than this share, it has been stopped.
const STOPPED: f32 = 0.05;
/// Seconds for which one that is held up tries to swerve round those who have arrived.
const SHOULDERING: f32 = 1.0;
/// Turns and scales the wish of one who backs out of a wedge: slowly, and a little to one side.
const BACKING_OFF: Vec2 = Vec2::new(-0.4, 0.1);
/// Seconds between an agent's looks for a refuge.
const REFUGE_INTERVAL: f64 = 0.25;
/// Seconds between checks of a jostled agent's line. It runs out faster near a wall or a corner.
const LINE_CHECK: f32 = 0.4;
/// Seconds in which an agent takes up a push.
const PRESSURE_LAG: f32 = 0.04;
/// How much more it wants to go round a gathering than into it.
const SKIRT: f32 = 1.4;
/// One that is pinned by no more bodies and walls than this is not merely in a crush.
const FEW_LIMITS: usize = 4;

/// Keeps its memory between ticks.
#[derive(Default)]
pub(crate) struct Scratch {
    limits: Limits,
    gatherings: ArrivalClusters,
}

#[derive(SystemParam)]
pub(crate) struct AvoidParams<'w, 's> {
    transforms: WorldTransforms<'w, 's>,
    snapshot: Single<'w, 's, &'static Snapshot>,
    time: Res<'w, Time>,
}

pub(crate) fn avoid(
    mut agents: Query<(Entity, SteeredAgent, Pose, &Intent, &mut AvoidanceState)>,
    world: AvoidParams,
    mut crowd: Single<&mut Crowd>,
    mut scratch: Local<Scratch>,
    mut commands: Commands,
) {
    let _span = info_span!("avoid").entered();
    let (crowd, grid, seconds) = (&mut **crowd, &**world.snapshot.grid(), world.time.delta_secs());
    crowd.meet();
    let mut spare_retreats = std::mem::take(&mut crowd.spare_retreats);
    scratch.gatherings.begin_tick(crowd.now);
    for (entity, mut agent, pose, intent, mut jostle) in &mut agents {
        let index = jostle.member as usize;
        if !crowd.needs_attention(index, entity) {
            continue;
        }
        let Some(rule) = pose.rule(grid) else { continue };
        let mut turn = Turn {
            crowd,
            index,
            rule,
            intent,
            jostle: jostle.bypass_change_detection(),
            spare_retreats: &mut spare_retreats,
            seconds,
        };
        let limits = &mut scratch.limits;
        let outcome = if turn.is_untouched() { turn.take_alone(limits) } else { turn.take(limits) };
        if outcome.stride != intent.stride {
            let from = intent.feet.as_dvec2();
            let stride = Stride::walk(from, from + outcome.stride.as_dvec2());
            agent.set_stride(stride, &pose, grid.plane, &world.transforms, seconds.into());
        }
        turn.update_progress(&mut agent, &outcome);
        turn.seek_an_end(&mut agent, &outcome, &mut scratch.gatherings, &mut commands);
        let member = &mut crowd.members[index];
        (member.feet, member.bearing) = (member.feet + outcome.stride, jostle.bearing);
        crowd.retreating.extend(jostle.retreat.as_ref().map(|_| entity));
    }
    crowd.spare_retreats = spare_retreats;
}

/// One member's part of a tick.
struct Turn<'a> {
    crowd: &'a Crowd,
    index: usize,
    rule: StepRule<'a>,
    intent: &'a Intent,
    jostle: &'a mut AvoidanceState,
    spare_retreats: &'a mut SpareRetreats,
    seconds: f32,
}

struct Avoided {
    stride: Vec2,
    has_met_wall: bool,
    hindrance: BlockCause,
}

impl<'a> Turn<'a> {
    fn member(&self) -> &'a Member {
        &self.crowd.members[self.index]
    }

    /// Most agents in the open only swerve, and nobody presses on them.
    fn is_untouched(&self) -> bool {
        let member = self.member();
        !self.crowd.has_contacts(self.index)
            & (member.bearing.pressing == Vec2::ZERO)
            & member.rank.is_insistent
            & self.jostle.retreat.is_none()
            & self.is_within_reach(self.intent.stride)
    }

    fn is_within_reach(&self, stride: Vec2) -> bool {
        let reach = 1.001 * self.member().longest_stride;
        stride.length_squared() <= reach * reach
    }

    /// What [`Self::take`] comes to for an untouched agent.
    fn take_alone(&mut self, limits: &mut Limits) -> Avoided {
        let wish = self.swerving_stride();
        limits.0.clear();
        let (stride, has_met_wall) = self.stride_among_walls(wish, false, limits);
        self.jostle.bearing = PushState { hope: self.member().bearing.hope, ..default() };
        self.jostle.is_stirred = self.jostle.swerve != Vec2::ZERO;
        Avoided { stride, has_met_wall, hindrance: BlockCause::None }
    }

    fn take(&mut self, limits: &mut Limits) -> Avoided {
        let (member, intent) = (self.member(), self.intent);
        let retreat = self.jostle.retreat.as_mut().and_then(|retreat| {
            retreat.stride(member.feet, member.longest_stride, self.rule.grid.cell_width())
        });
        let own_wish = retreat.unwrap_or_else(|| self.swerving_stride());
        let own_wish =
            if member.rank.is_insistent { own_wish } else { BACKING_OFF.rotate(own_wish) };
        let mut pressure =
            ContactResponse::on(self.crowd, self.index, own_wish, self.seconds, limits);
        // Pushes come and go from tick to tick, and following each at once would be a tremor.
        let before = member.bearing.pressing * self.seconds;
        if before != Vec2::ZERO && !before.abs_diff_eq(pressure.wish, 0.02 * member.longest_stride)
        {
            pressure.wish = before
                .lerp(pressure.wish, self.seconds / (self.seconds + PRESSURE_LAG))
                .clamp_length_max(member.longest_stride);
        }
        // Rounding in the sums above must not take an agent that nothing hinders off its path.
        if pressure.wish.abs_diff_eq(intent.stride, 1e-4 * member.longest_stride) {
            pressure.wish = intent.stride;
        }
        let is_touching = !limits.0.is_empty() || pressure.is_crushed;
        let (stride, has_met_wall) =
            self.stride_among_walls(pressure.wish, pressure.push.is_some(), limits);
        let is_stopped =
            stride.length_squared() < STOPPED * STOPPED * pressure.wish.length_squared();
        let is_pinned = is_stopped && has_met_wall && limits.0.len() <= FEW_LIMITS;
        self.consider_retreat(&pressure, is_pinned);
        // One that is pushed into the notch between two bodies must ask both to move.
        let is_in_notch = is_stopped && member.role == Role::Idle && pressure.push.is_some();
        let pressing = if is_in_notch { limits.skewed(pressure.wish) } else { pressure.wish };

        let (push, retreat) = (pressure.push, self.jostle.retreat.as_deref());
        let winner = retreat
            .map(|retreat| retreat.winner)
            .or(push.filter(|push| push.is_unwelcome).map(|push| push.winner));
        self.jostle.bearing = PushState {
            pressing: if is_touching { pressing / self.seconds } else { Vec2::ZERO },
            borrowed: push.map(|push| push.rank).max(retreat.map(|retreat| retreat.rank)).max(
                pressure.is_crushed.then_some(Rank {
                    is_walking: true,
                    is_cornered: true,
                    ..member.rank
                }),
            ),
            winner,
            hope: pressure.hope,
        };
        self.jostle.is_stirred = is_touching
            || retreat.is_some()
            || self.jostle.swerve != Vec2::ZERO
            || !member.rank.is_insistent;
        let aim =
            if retreat.is_some() || !member.rank.is_insistent { intent.stride } else { own_wish };
        let is_held_up =
            stride.dot(aim) < HELD_UP * aim.length().min(member.longest_stride) * aim.length();
        let hindrance = match (is_held_up && is_touching, pressure.is_barred, pressure.is_outranked)
        {
            (false, ..) => BlockCause::None,
            (_, true, _) => BlockCause::Barrier,
            (.., true) => BlockCause::Outranked,
            _ => BlockCause::Jam,
        };
        Avoided { stride, has_met_wall, hindrance }
    }

    #[inline(always)]
    fn swerving_stride(&mut self) -> Vec2 {
        // Those who have arrived make room only for one who walks at them.
        let is_shouldering =
            self.jostle.patience.stalled() > SHOULDERING && self.crowd.touches_parked(self.index);
        let (speed, swerve) = (self.member().velocity.length(), &mut self.jostle.swerve);
        let foreseen = self.crowd.encounters[self.index].swerve;
        let needed =
            if is_shouldering { Vec2::ZERO } else { shortened(foreseen, SWERVE_RANGE[0] * speed) };
        let needed = needed + std::mem::take(&mut self.jostle.skirt) * (speed * SKIRT);
        *swerve = swerve.lerp(needed, self.seconds / (self.seconds + SWERVE_LAG));
        let is_spent = (speed == 0.0) | (swerve.length() < SWERVE_RANGE[1] * speed);
        if (needed == Vec2::ZERO) & is_spent {
            *swerve = Vec2::ZERO;
            return self.intent.stride;
        }
        shortened(self.intent.stride + *swerve * self.seconds, speed * self.seconds)
    }

    /// Returns the stride, and whether a wall had a say in it.
    #[inline(always)]
    fn stride_among_walls(&self, wish: Vec2, is_pushed: bool, limits: &mut Limits) -> (Vec2, bool) {
        let (rule, Intent { feet, floor, stride: planned, .. }) = (&self.rule, *self.intent);
        let feet = feet.as_dvec2();
        // Its legs are known to be clear of walls.
        let is_on_legs = self.intent.progress.is_some() & !self.intent.has_deviated;
        let may_keep_to_legs = is_on_legs & limits.allow(planned) & self.is_within_reach(planned);
        if (wish == Vec2::ZERO) | (may_keep_to_legs & (wish == planned)) {
            return (wish, false);
        }
        if rule.is_in_the_open(feet, floor, wish.length().into()) {
            return (limits.nearest(wish), false);
        }
        let centre = StepRule { footprint: Footprint::Cell, ..*rule };
        if !centre.fits(centre.coord_at(feet, floor)) {
            // It is on its way out of a wall, which comes before all else.
            return (planned, false);
        }
        let (stride, has_met_wall) = limits.stride(rule, feet, floor, wish);
        // A legal step may squeeze past a corner where nothing else is clear.
        if has_met_wall
            && may_keep_to_legs
            && self.jostle.retreat.is_none()
            && !is_pushed
            && stride.dot(planned) < HELD_UP * planned.length_squared()
        {
            return (planned, false);
        }
        let jumps_down = |line: Vec2| rule.is_fenced_between(feet + line.as_dvec2(), feet, floor);
        let is_over_ledge = jumps_down(stride)
            && !self.intent.progress.is_some_and(|progress| jumps_down(progress.to_next));
        (if is_over_ledge { Vec2::ZERO } else { stride }, has_met_wall)
    }

    fn consider_retreat(&mut self, pressure: &ContactResponse, is_pinned: bool) {
        let (now, jostle) = (self.crowd.now, &mut *self.jostle);
        let Some(push) =
            pressure.push.filter(|push| push.is_unwelcome && now >= jostle.next_search)
        else {
            return;
        };
        if push.winner == self.crowd.members[self.index].entity
            || jostle.retreat.as_ref().is_some_and(|retreat| retreat.winner == push.winner)
        {
            return;
        }
        jostle.next_search = now + REFUGE_INTERVAL;
        if is_pinned
            || is_too_narrow(&self.rule, self.intent.feet.as_dvec2(), self.intent.floor, &push)
        {
            self.spare_retreats.keep(jostle.retreat.take());
            jostle.retreat = Some(self.spare_retreats.begin(push.winner, push.rank, now));
        }
    }

    /// Replaces the progress that path following has proposed, if the agent goes elsewhere.
    fn update_progress(&self, agent: &mut SteeredAgentItem, outcome: &Avoided) {
        let motion = agent.motion.bypass_change_detection();
        let (Some(update), Some(progress)) = (&mut agent.update, self.intent.progress) else {
            motion.deviation = None;
            return;
        };
        let next = progress.next as usize;
        if outcome.stride == self.intent.stride {
            if let Some(deviation) = &mut motion.deviation {
                deviation.seconds_to_check = 0.0;
                if update.cursor.is_some_and(|cursor| cursor.next != next) {
                    motion.deviation = None;
                }
            }
            return;
        }
        let position = (self.intent.feet + outcome.stride).as_dvec2();
        *update.bypass_change_detection() =
            PathUpdate { cursor: Some(Cursor { position, next }), arrival: None };
        motion.speed = motion.speed.min(f64::from(2.0 * outcome.stride.length() / self.seconds));
        let near = 2.0 * self.rule.radius + 0.5 * self.rule.grid.placement.width;
        let to_next = (progress.to_next - outcome.stride).as_dvec2();
        let is_urgent = outcome.has_met_wall | (to_next.length_squared() < near * near);
        let deviation = motion
            .deviation
            .get_or_insert(Deviation { anchor: self.intent.feet, seconds_to_check: LINE_CHECK });
        deviation.seconds_to_check -= self.seconds * if is_urgent { 8.0 } else { 1.0 };
    }

    /// Arrives beside a goal that is taken, plans round a jam, or gives up.
    fn seek_an_end(
        &mut self,
        agent: &mut SteeredAgentItem,
        outcome: &Avoided,
        gatherings: &mut ArrivalClusters,
        commands: &mut Commands,
    ) {
        let (Some(path), Some(request), Some(progress)) =
            (&agent.path, &mut agent.request, self.intent.progress)
        else {
            return;
        };
        let (crowd, patience) = (self.crowd, &mut self.jostle.patience);
        let approach =
            gatherings.approach(crowd, self.index, &self.rule, progress.end, patience.stalled());
        if let Approach::Skirt(direction) = approach {
            (self.jostle.skirt, self.jostle.is_stirred) = (direction, true);
        }
        if approach == Approach::NearEnough
            && progress.ends_in_arrival
            && let Some(update) = &mut agent.update
            && path.is_on_last_stretch(update.cursor.unwrap_or(path.cursor()))
        {
            update.arrival.get_or_insert(Arrival::BesideOthers);
            self.jostle.settled_at = Some(progress.end);
            return;
        }
        match patience.endure(
            outcome.hindrance,
            crowd.members[self.index].rank.is_cornered && self.jostle.is_at_impasse,
            self.seconds,
            crowd.now,
            self.jostle.bearing.hope,
            self.index,
        ) {
            StuckAction::GoOn => {}
            StuckAction::GoRound => _ = request.detour_round(self.coords_in_the_way(), |_| true),
            StuckAction::GiveUp => {
                request.end(self.member().entity, Err(PathError::Stuck), commands)
            }
        }
    }

    /// The cells through which the agent would have to brush those in front of it.
    fn coords_in_the_way(&self) -> impl Iterator<Item = LatticeCoord> {
        let (own, floor) = (self.member(), self.intent.floor);
        let (cell, width) = (StepRule::point(self.rule.grid), self.rule.grid.placement.width);
        self.crowd.contacts(self.index).flat_map(move |(other_index, other)| {
            let towards = Touch::between((self.index, own), (other_index, other)).towards;
            let (feet, reach) = (other.feet.as_dvec2(), f64::from(other.radius) + 0.45 * width);
            let (middle, side) =
                (cell.coord_at(feet, floor), 2 * (reach / width).ceil() as i32 + 1);
            // From a cell that they share, the agent must not set out on the far side.
            let beyond = (middle == cell.coord_at(own.feet.as_dvec2(), floor))
                .then(|| cell.coord_at(feet + towards.as_dvec2() * width, floor));
            let around = Footprint::Block(side).offsets().map(move |offset| middle.offset(offset));
            let covered = around
                .filter(move |&coord| coord == middle || cell.centre(coord).distance(feet) < reach);
            covered.chain(beyond).filter(move |_| towards.dot(own.velocity) > 0.0)
        })
    }
}
