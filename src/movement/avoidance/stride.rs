//! Chooses one agent's stride: its preferred one, bent by swerves and pushes, within its constraints.

use bevy::math::FloatOrd;
use bevy::prelude::*;

use super::body::{CrowdBody, Role};
use super::contact_constraints::ContactResponse;
use super::crowd::Crowd;
use super::half_plane_solver::{ClearStride, Constraints, shortened};
use super::jam_policy::BlockCause;
use super::rank::{PushState, Rank};
use super::state::{AvoidanceState, Signal};
use super::tuning::{
    BACK_OFF_ROTATION, CLUSTER_SWERVE, HELD_UP_SHARE, MAX_CONSTRAINTS_WHEN_PINNED,
    MAX_STRIDE_TOLERANCE, MAX_SWERVE, MIN_SWERVE, PUSH_LAG, PUSH_THROUGH_AFTER, ROUNDING_SHARE,
    SMALL_CHANGE, STOPPED_SHARE, SWERVE_LAG,
};
use super::yielding::consider_retreat;
use crate::grid::agent::body::Footprint;
use crate::grid::agent::step_rule::StepRule;
use crate::movement::steering::intent::Intent;

/// All that one agent's solve reads and writes.
pub(super) struct AgentSolve<'a> {
    pub(super) crowd: &'a Crowd,
    /// The agent's index in the crowd.
    pub(super) index: usize,
    pub(super) rule: StepRule<'a>,
    pub(super) intent: &'a Intent,
    pub(super) state: &'a mut AvoidanceState,
    /// The entity that the agent chases.
    pub(super) prey: Option<Entity>,
    /// The length of the tick.
    pub(super) seconds: f32,
}

pub(super) struct AvoidedStride {
    pub(super) stride: Vec2,
    /// Whether a wall has changed the stride.
    pub(super) has_met_wall: bool,
    pub(super) block_cause: BlockCause,
    pub(super) meets_oncoming: bool,
}

impl<'a> AgentSolve<'a> {
    #[inline]
    pub(super) fn body(&self) -> &'a CrowdBody {
        &self.crowd.bodies[self.index]
    }

    /// Whether the agent has only to swerve, as most in the open do. Its solve then neither depends on that of
    /// another, nor affects one.
    #[inline(always)]
    pub(super) fn is_untouched(&self) -> bool {
        let body = self.body();
        !self.crowd.has_contacts(self.index)
            & (body.push.velocity == Vec2::ZERO)
            & body.rank.is_advancing
            & self.state.retreat.is_none()
            & self.state.kept_place.is_none()
            & !self.state.signal.is_holding()
            & (self.state.jam.seconds_held_up() == 0.0)
            & self.is_within_reach(self.intent.stride)
    }

    #[inline]
    fn is_within_reach(&self, stride: Vec2) -> bool {
        let reach = MAX_STRIDE_TOLERANCE * self.body().max_stride;
        stride.length_squared() <= reach * reach
    }

    /// What [`Self::solve_in_full`] comes to for an untouched agent, apart from rounding.
    #[inline(always)]
    pub(super) fn solve_untouched(&mut self, constraints: &mut Constraints) -> AvoidedStride {
        let preferred = self.swerving_stride();
        constraints.half_planes.clear();
        let ClearStride { stride, has_met_wall } = self.constrain(preferred, false, constraints);
        let last_progress_time = self.body().push.last_progress_time;
        self.state.push = PushState { last_progress_time, ..default() };
        self.state.needs_solve = self.state.swerve != Vec2::ZERO;
        AvoidedStride { stride, has_met_wall, block_cause: BlockCause::None, meets_oncoming: false }
    }

    pub(super) fn solve_in_full(&mut self, constraints: &mut Constraints) -> AvoidedStride {
        let body = self.body();
        let preferred = self.preferred_stride();
        let response = ContactResponse::new(
            self.crowd,
            self.index,
            preferred,
            self.prey,
            self.seconds,
            constraints,
        );
        if self.state.signal == Signal::Approach && response.is_at_queue {
            self.state.signal = Signal::Wait { is_moving: true };
        }
        let target = self.smoothed(response.target_stride);
        let is_touching = !constraints.half_planes.is_empty() || response.is_overlapping;
        let is_pushed = response.push.is_some();
        let ClearStride { stride, has_met_wall } = self.constrain(target, is_pushed, constraints);

        let is_stopped =
            stride.length_squared() < STOPPED_SHARE * STOPPED_SHARE * target.length_squared();
        if let Some(push) = &response.push {
            let is_pinned = is_stopped
                && has_met_wall
                && constraints.half_planes.len() <= MAX_CONSTRAINTS_WHEN_PINNED;
            consider_retreat(self.state, body, &self.rule, push, is_pinned, self.crowd.now);
        }
        // An agent that is pushed into the notch between two bodies must push both.
        let is_in_notch = is_stopped && body.role == Role::Idle && is_pushed;
        let attempted = if is_in_notch { constraints.deflected(target) } else { target };
        let push_velocity = if is_touching { attempted / self.seconds } else { Vec2::ZERO };
        self.set_push(&response, push_velocity);

        let is_giving_way = self.state.retreat.is_some() || !body.rank.is_advancing;
        let place = self.state.kept_place.as_mut().filter(|_| self.intent.progress.is_none());
        let is_returning = place.is_some_and(|place| {
            place.move_to(body.feet + stride, body.radius);
            place.is_returning()
        });
        self.state.needs_solve =
            is_touching || is_giving_way || is_returning || self.state.swerve != Vec2::ZERO;
        // An agent that backs away is held up even if it backs away freely.
        let wanted = if is_giving_way { self.intent.stride } else { preferred };
        let is_held_up = stride.dot(wanted)
            < HELD_UP_SHARE * wanted.length().min(body.max_stride) * wanted.length();
        let block_cause = if !(is_held_up && is_touching) || self.state.signal.is_holding() {
            BlockCause::None
        } else if response.is_at_fixed_body {
            BlockCause::FixedBody
        } else if response.is_outranked {
            BlockCause::Outranked
        } else {
            BlockCause::Jam
        };
        AvoidedStride { stride, has_met_wall, block_cause, meets_oncoming: response.meets_oncoming }
    }

    /// The stride that the agent would take if nobody touched it.
    #[inline(always)]
    fn preferred_stride(&mut self) -> Vec2 {
        let body = self.body();
        let retreating = self.state.retreat.as_mut().and_then(|retreat| {
            retreat.stride(body.feet, body.max_stride, self.rule.grid.cell_width())
        });
        let stride = retreating
            .or(self.state.signal.stride(body.feet, body.max_stride))
            .or_else(|| self.stride_back_to_place())
            .unwrap_or_else(|| self.swerving_stride());
        if body.rank.is_advancing || retreating.is_some() {
            stride
        } else {
            BACK_OFF_ROTATION.rotate(stride)
        }
    }

    #[inline(always)]
    fn stride_back_to_place(&mut self) -> Option<Vec2> {
        let body = self.body();
        let place = self.state.kept_place.as_mut().filter(|_| self.intent.progress.is_none())?;
        let is_free = self
            .crowd
            .contacts(self.index)
            .all(|(_, other)| other.preferred_velocity == Vec2::ZERO);
        self.state.swerve = Vec2::ZERO;
        Some(place.stride(body.feet, body.max_stride, is_free, self.seconds))
    }

    /// Eases the agent's swerve towards the one that it needs, and adds it to the stride along the path.
    #[inline(always)]
    fn swerving_stride(&mut self) -> Vec2 {
        // Parked agents make room only for one that walks at them.
        let pushes_through = self.state.jam.seconds_held_up() > PUSH_THROUGH_AFTER
            && self.crowd.touches_parked(self.index);
        let speed = self.body().preferred_velocity.length();
        let predicted = self.crowd.needed_swerve(self.index);
        let round_bodies = if pushes_through {
            Vec2::ZERO
        } else {
            predicted.clamp_length_max(MAX_SWERVE * speed)
        };
        let needed = round_bodies + self.state.round_cluster * (speed * CLUSTER_SWERVE);
        self.state.round_cluster = Vec2::ZERO;
        let swerve = &mut self.state.swerve;
        *swerve = swerve.lerp(needed, self.seconds / (self.seconds + SWERVE_LAG));
        let has_died_away =
            (speed == 0.0) | (swerve.length_squared() < (MIN_SWERVE * speed).powi(2));
        if (needed == Vec2::ZERO) & has_died_away {
            *swerve = Vec2::ZERO;
            return self.intent.stride;
        }
        shortened(self.intent.stride + *swerve * self.seconds, speed * self.seconds)
    }

    /// Eases from the stride that the agent last tried for to a new one. Pushes come and go from tick to
    /// tick, and following each at once would make it tremble.
    #[inline(always)]
    fn smoothed(&self, mut target: Vec2) -> Vec2 {
        let body = self.body();
        let last = body.push.velocity * self.seconds;
        if last != Vec2::ZERO && !last.abs_diff_eq(target, SMALL_CHANGE * body.max_stride) {
            let share = self.seconds / (self.seconds + PUSH_LAG);
            target = last.lerp(target, share).clamp_length_max(body.max_stride);
        }
        // Rounding must not take an agent that nothing hinders off its path.
        if target.abs_diff_eq(self.intent.stride, ROUNDING_SHARE * body.max_stride) {
            target = self.intent.stride;
        }
        target
    }

    /// The stride nearest to `target` that the bodies in `constraints`, walls and ledges allow.
    #[inline(always)]
    fn constrain(
        &self,
        target: Vec2,
        is_pushed: bool,
        constraints: &mut Constraints,
    ) -> ClearStride {
        let rule = &self.rule;
        let Intent { floor, stride: planned, .. } = *self.intent;
        let feet = self.intent.feet.as_dvec2();
        // The legs of a path are known to be clear of walls.
        let is_on_legs = self.intent.progress.is_some() & !self.intent.has_deviated;
        let may_keep_to_legs =
            is_on_legs & constraints.allow(planned) & self.is_within_reach(planned);
        if (target == Vec2::ZERO) | (may_keep_to_legs & (target == planned)) {
            return ClearStride::meeting_no_wall(target);
        }
        if rule.is_in_the_open(feet, floor, target.abs().element_sum().into()) {
            return ClearStride::meeting_no_wall(constraints.nearest(target));
        }
        let one_cell = StepRule { footprint: Footprint::Cell, tables: None, ..*rule };
        if self.intent.is_in_wall || !one_cell.fits(one_cell.coord_at(feet, floor)) {
            return ClearStride::meeting_no_wall(planned);
        }
        let ClearStride { stride, has_met_wall } =
            constraints.nearest_among_walls(rule, feet, floor, target);
        // A leg may squeeze past a corner where no other line is clear.
        if has_met_wall
            && may_keep_to_legs
            && self.state.retreat.is_none()
            && !is_pushed
            && stride.dot(planned) < HELD_UP_SHARE * planned.length_squared()
        {
            return ClearStride::meeting_no_wall(planned);
        }
        if rule.footprint != Footprint::Cell && !self.has_clearance(stride) {
            let slides = [stride * Vec2::X, stride * Vec2::Y].into_iter().filter(|&slide| {
                constraints.allow(slide)
                    && self.has_clearance(slide)
                    && !self.jumps_down(slide)
                    && rule.is_clear(feet, feet + slide.as_dvec2(), floor)
            });
            let stride =
                slides.max_by_key(|slide| FloatOrd(slide.length_squared())).unwrap_or_default();
            return ClearStride { stride, has_met_wall: true };
        }
        let is_unplanned_jump = self.jumps_down(stride)
            && !self.intent.progress.is_some_and(|progress| self.jumps_down(progress.to_next));
        ClearStride { stride: if is_unplanned_jump { Vec2::ZERO } else { stride }, has_met_wall }
    }

    fn has_clearance(&self, stride: Vec2) -> bool {
        let Intent { feet, floor, .. } = *self.intent;
        self.rule.has_clearance(feet.as_dvec2(), (feet + stride).as_dvec2(), floor)
    }

    fn jumps_down(&self, line: Vec2) -> bool {
        let Intent { feet, floor, .. } = *self.intent;
        self.rule.is_fenced_between((feet + line).as_dvec2(), feet.as_dvec2(), floor)
    }

    /// Sets what the agent passes on to those that touch it.
    #[inline(always)]
    fn set_push(&mut self, response: &ContactResponse, velocity: Vec2) {
        let last_progress_time = response.last_progress_time;
        if response.push.is_none() & self.state.retreat.is_none() & !response.is_overlapping {
            self.state.push = PushState { velocity, last_progress_time, ..default() };
            return;
        }
        let mut inherited_rank = response.push.map(|push| push.rank);
        let mut yields_to = response.push.filter(|push| push.is_opposed).map(|push| push.source);
        if let Some(retreat) = &self.state.retreat {
            inherited_rank = inherited_rank.max(Some(retreat.rank));
            yields_to = Some(retreat.yields_to);
        }
        // Others must make room for an agent to get out of an overlap, even if it is idle.
        if response.is_overlapping {
            let raised = Rank { is_walking: true, is_cornered: true, ..self.body().rank };
            inherited_rank = inherited_rank.max(Some(raised));
        }
        self.state.push = PushState { velocity, inherited_rank, yields_to, last_progress_time };
    }
}

#[cfg(test)]
mod tests {
    use std::f32::consts::TAU;

    use fastrand::Rng;

    use super::*;
    use crate::grid::Grid;
    use crate::grid::agent::body::NavBody;
    use crate::movement::avoidance::half_plane_solver::HalfPlane;
    use crate::movement::steering::intent::PathProgress;
    use crate::planning::path::Purpose;

    const RADIUS: f32 = 0.3;
    const TOP_SPEED: f32 = 4.0;

    fn walker(feet: Vec2, preferred_velocity: Vec2, seconds: f32) -> CrowdBody {
        CrowdBody {
            feet,
            preferred_velocity,
            radius: RADIUS,
            max_stride: TOP_SPEED * seconds,
            distance_to_required_point: f32::INFINITY,
            role: Role::Walking,
            is_parked: false,
            rank: Rank { is_walking: true, is_advancing: true, ..default() },
            push: PushState { last_progress_time: 7.0, ..default() },
            ..CrowdBody::absent()
        }
    }

    #[test]
    fn the_short_cut_for_an_untouched_agent_agrees_with_the_full_solve() {
        let grid = Grid::from_drawing(default(), "#####\n#...#\n#...#\n#...#\n#####").unwrap();
        let rule = StepRule::new(&grid, &NavBody::new(RADIUS), None).unwrap();
        let mut swerved = 0;
        let mut met_wall = 0;
        for seed in 0..600 {
            let rng = &mut Rng::with_seed(seed);
            let seconds = [1.0 / 15.0, 1.0 / 60.0, 1.0 / 144.0][seed as usize % 3];
            let feet = grid.position_of((2, 2)) + (Vec2::new(rng.f32(), rng.f32()) - 0.5) * 2.38;
            let heading = Vec2::from_angle(TAU * rng.f32());
            let velocity = heading * TOP_SPEED * if rng.bool() { 1.0 } else { rng.f32() };
            let mut crowd = Crowd::default();
            crowd.begin_tick(0, seconds, 1.0);
            crowd.add(walker(feet, velocity, seconds), true);
            if rng.bool() {
                let oncoming = walker(feet + heading * 2.0, -velocity, seconds);
                crowd.add(oncoming, true);
            }
            crowd.find_neighbors();
            let intent = Intent {
                feet,
                radius: RADIUS,
                stride: velocity * seconds,
                top_speed: TOP_SPEED,
                has_deviated: rng.bool(),
                progress: Some(PathProgress {
                    next: 1,
                    remaining: 9.0,
                    distance_to_required_point: f32::INFINITY,
                    to_next: heading,
                    end: feet + heading * 9.0,
                    ends_in_arrival: true,
                    new_path: None,
                    has_own_walls: false,
                    purpose: Purpose::Goal,
                }),
                ..default()
            };
            let swerve = if rng.bool() { Vec2::ZERO } else { Vec2::from_angle(TAU * rng.f32()) };
            let run = |in_full: bool| {
                let mut state = AvoidanceState { swerve, ..default() };
                let mut solve = AgentSolve {
                    crowd: &crowd,
                    index: 0,
                    rule,
                    intent: &intent,
                    state: &mut state,
                    prey: None,
                    seconds,
                };
                assert!(solve.is_untouched(), "seed {seed}");
                // The agent that was solved before leaves its constraints behind.
                let stale = HalfPlane { normal: heading, distance: 0.0 };
                let constraints = &mut Constraints { half_planes: vec![stale] };
                let solution = if in_full {
                    solve.solve_in_full(constraints)
                } else {
                    solve.solve_untouched(constraints)
                };
                (solution, state)
            };
            let (short, short_state) = run(false);
            let (full, full_state) = run(true);
            assert!(short.stride.distance(full.stride) < 1e-3 * TOP_SPEED * seconds, "seed {seed}");
            assert_eq!(short.has_met_wall, full.has_met_wall, "seed {seed}");
            assert_eq!(short.block_cause, full.block_cause, "seed {seed}");
            assert_eq!(short_state.swerve, full_state.swerve, "seed {seed}");
            assert_eq!(short_state.push, full_state.push, "seed {seed}");
            assert_eq!(short_state.needs_solve, full_state.needs_solve, "seed {seed}");
            swerved += usize::from(full.stride != intent.stride);
            met_wall += usize::from(full.has_met_wall);
        }
        assert!(swerved > 200 && met_wall > 10, "{swerved} swerved, {met_wall} met a wall");
    }
}
