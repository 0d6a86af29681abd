//! Decides which stepping agents set out in this tick, and to where.

use std::cmp::Reverse;

use bevy::ecs::query::QueryData;
use bevy::math::DVec2;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::components::{Footing, Step, Stepping};
use super::reservations::Reservations;
use super::round::{Board, Pawn, Round, State, crossing};
use crate::grid::body::Footprint;
use crate::grid::cell::Site;
use crate::grid::rule::StepRule;
use crate::planning::order::{Need, Order};
use crate::planning::path::Path;
use crate::planning::planner::Planner;
use crate::search::error::PathError;
use crate::search::request::Goal;
use crate::steering::pose::Pose;
use crate::transforms::WorldTransforms;

/// The turns in a row without a move by an agent or the one in its way, after which it gives up.
const MAX_DEADLOCKED: u32 = 40;
/// After this many turns of delay, an agent loses some of its urgency in one turn out of this many.
const RESHUFFLE: (u32, u32) = (32, 16);
/// The turns for which others may keep an agent from getting nearer than it has been.
const MAX_DELAY: u32 = 500;

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Stepper {
    entity: Entity,
    stepping: &'static mut Stepping,
    footing: &'static mut Footing,
    order: Option<&'static mut Order>,
    path: Option<&'static mut Path>,
}

/// An agent that is on the map, as it begins the tick.
struct Entrant<'a> {
    agent: StepperItem<'a, 'a>,
    rule: StepRule<'a>,
    feet: DVec2,
    translation: Vec2,
    site: Site,
    state: State,
    onward: Option<Site>,
}

/// What a round has decided for one agent.
#[derive(Clone, Copy)]
struct Decision {
    next: Option<Site>,
    /// The site that it wanted and did not get, and whether whoever is there has stayed there.
    thwarted: Option<(Site, bool)>,
    /// Whoever is there will not make way for it.
    is_barred: bool,
}

/// Keeps its memory between ticks.
#[derive(Default)]
pub(crate) struct Scratch {
    board: Board,
    /// The agent that each idle one's cell belongs to.
    homes: HashMap<Site, usize>,
    /// The seconds until whoever is leaving a site has reached the next.
    vacated: HashMap<Site, f32>,
}

pub(crate) fn decide_steps(
    mut agents: Query<(Stepper, Pose)>,
    transforms: WorldTransforms,
    (planner, time): (Res<Planner>, Res<Time>),
    mut reservations: ResMut<Reservations>,
    mut scratch: Local<Scratch>,
    mut commands: Commands,
) {
    let grid = &**planner.grid();
    let mut entrants = Vec::new();
    for (mut agent, pose) in &mut agents {
        let feet = pose.feet(grid, &transforms);
        let Some(rule) =
            pose.rule(grid).filter(|_| grid.site_at(feet.as_vec2(), pose.floor()).is_some())
        else {
            *agent.footing = default();
            // The search then says what is wrong.
            if let (Some(order), Some(path)) = (&mut agent.order, &mut agent.path) {
                path.bypass_change_detection().is_stale = true;
                order.want(Need::Path);
            }
            continue;
        };
        let (site, translation) =
            (rule.site_at(feet, pose.floor()), grid.plane.project(pose.transform.translation));
        let mut entrant =
            Entrant { agent, rule, feet, translation, site, state: State::Fixed, onward: None };
        entrant.find_footing(&planner);
        entrant.follow_path(&mut commands);
        entrant.state = entrant.state(time.delta_secs());
        entrants.push(entrant);
    }
    if entrants.is_empty() && reservations.holders.is_empty() {
        return;
    }
    scratch.set_up(&mut entrants);
    let decisions = play_round(&mut entrants, &mut scratch.board);
    for (entrant, decision) in entrants.iter_mut().zip(&decisions) {
        entrant.act_on(decision, &mut scratch.board, &mut commands);
    }
    keep_distance(&mut entrants, &mut scratch.vacated);

    reservations.layout = grid.layout;
    reservations.holders.clear();
    for Entrant { agent, rule, site, .. } in entrants.iter().rev() {
        let site = agent.footing.step.map_or(*site, |step| step.to);
        reservations
            .holders
            .extend(rule.footprint.offsets().map(|offset| (site.offset(offset), agent.entity)));
    }
}

impl Entrant<'_> {
    /// Notices a teleport, or a wall built where it is heading.
    fn find_footing(&mut self, planner: &Planner) {
        let footing = &mut *self.agent.footing;
        if planner.is_on_new_map() {
            *footing = default();
        } else if planner.has_news() {
            footing.guide.forget_surroundings();
        }
        footing.step.take_if(|step| step.translation != self.translation);
        if let Some(step) = &mut footing.step {
            if self.site != step.to
                && !step.is_portal
                && self.rule.fits(step.from)
                && step.from != step.to
                && self.rule.price_between(step.from, step.to, false).is_none()
            {
                *step = Step {
                    to: step.from,
                    start: self.rule.standpoint(self.feet),
                    seconds: step.elapsed,
                    elapsed: 0.0,
                    ..*step
                };
            }
            self.site = step.to;
        } else if footing.site != Some(self.site) {
            footing.guide.set_home(None);
            footing.has_replanned = false;
        }
        footing.site = Some(self.site);
    }

    /// Finds the agent on its route, and ends its request if it stands at the end.
    fn follow_path(&mut self, commands: &mut Commands) {
        let (agent, rule, site) = (&mut self.agent, &self.rule, self.site);
        let footing = &mut *agent.footing;
        if let (Some(path), Some(order)) = (&mut agent.path, &mut agent.order) {
            footing.guide.set_home(None);
            footing.arrived_on = None;
            if path.is_changed() {
                footing.guide.forget();
            }
            let path = path.bypass_change_detection();
            let step = footing.guide.locate(path, site);
            if let Some(step) = step.filter(|_| footing.step.is_none()) {
                path.stand_on(step, self.feet);
                order.pass_checkpoints(agent.entity, path, commands);
                if footing.guide.catch_up(path, step) {
                    footing.nearest = None;
                }
                let is_centred =
                    rule.centre(site).distance(self.feet) < 0.01 * rule.grid.placement.width;
                if step == path.route.last().step
                    && path.ends_in_arrival()
                    && is_centred
                    && !agent.stepping.paused
                {
                    (footing.urgency, footing.nearest, footing.arrived_on) = (0, None, Some(site));
                    order.end(agent.entity, Ok(()), commands);
                }
            }
            let onward = step.map(|step| path.route.at(step + 1));
            let is_legal = |to: Site, by_portal| {
                to == site || rule.price_between(site, to, by_portal).is_some()
            };
            self.onward =
                onward.filter(|next| is_legal(next.site, next.is_portal)).map(|next| next.site);
        }
        if !rule.fits(site) {
            self.onward = rule.ways_out(self.feet, site.floor).first().copied();
        }
    }

    fn state(&mut self, seconds: f32) -> State {
        let (agent, stepping) = (&mut self.agent.footing, &*self.agent.stepping);
        if (stepping.rate.is_nan() || stepping.rate < 0.0)
            && !std::mem::replace(&mut agent.has_warned, true)
        {
            warn!(
                "agent {} stands still: its rate of steps must be at least 0, not {}",
                self.agent.entity, stepping.rate
            );
        }
        agent.rest -= seconds;
        let is_idle = self.agent.order.is_none() && self.rule.fits(self.site);
        let may_move = stepping.rate > 0.0
            && seconds > 0.0
            && !stepping.paused
            && (stepping.is_commanded || !stepping.on_command);
        match agent.step {
            Some(_) => State::Moving,
            None if may_move && !(is_idle && stepping.holds_ground) => State::Free,
            None => State::Fixed,
        }
    }

    /// Whether it chooses a site in this round without being asked to.
    fn takes_turn(&self) -> bool {
        let is_usable = |path: &Path| !(path.is_stale() && self.agent.stepping.on_command);
        let awaits_path =
            self.agent.order.is_some() && !self.agent.path.as_deref().is_some_and(is_usable);
        self.state == State::Free && !awaits_path && self.agent.footing.rest <= 0.0
    }

    fn act_on(&mut self, decision: &Decision, board: &mut Board, commands: &mut Commands) {
        let (agent, rule) = (&mut self.agent, &self.rule);
        let Some(next) = decision.next else {
            // A turn is lost on one that cannot take it, but kept by one that waits for a path or a neighbour.
            agent.stepping.bypass_change_detection().is_commanded &= self.state != State::Fixed;
            return;
        };
        let (footing, stepping) = (&mut *agent.footing, agent.stepping.bypass_change_detection());
        let (start, seconds) = (rule.standpoint(self.feet), stepping.rate.recip());
        let is_off_centre =
            agent.order.is_some() && start.distance(self.site.xy.as_dvec2()) > 0.005;
        if next != self.site || is_off_centre {
            let is_portal = next != self.site
                && rule.fits(self.site)
                && rule.price_between(self.site, next, false).is_none();
            footing.step = Some(Step {
                from: self.site,
                to: next,
                start,
                is_portal,
                seconds,
                elapsed: 0.0,
                translation: self.translation,
            });
            footing.site = Some(next);
        } else if self.onward != Some(next) && !stepping.on_command {
            footing.rest = seconds * 0.95;
        }
        // A turn on which it finds its way barred is given back once, to take on a path round that.
        let is_refunded = decision.is_barred
            && next == self.site
            && agent.path.is_some()
            && !footing.was_refunded;
        (stepping.is_commanded, footing.was_refunded) =
            (stepping.on_command && is_refunded, is_refunded);
        let is_content =
            agent.path.is_none() && footing.guide.home().is_some_and(|home| home == next);
        footing.urgency = if is_content { 0 } else { footing.urgency.saturating_add(1) };
        // A few agents can swap round a junction for ever, unless their order of choosing is upset.
        let delay = footing.nearest.map_or(footing.astray, |(_, turns)| turns);
        if delay >= RESHUFFLE.0 && board.rng.u32(..RESHUFFLE.1) == 0 {
            footing.urgency = board.rng.u32(..=footing.urgency);
        }
        let is_deadlocked =
            decision.thwarted.is_some_and(|(_, has_stayed)| has_stayed && next == self.site);
        footing.deadlocked = if is_deadlocked { footing.deadlocked + 1 } else { 0 };

        let Some(order) = &mut agent.order else {
            footing.nearest = None;
            footing.astray = if is_content { 0 } else { footing.astray.saturating_add(1) };
            if footing.deadlocked > MAX_DEADLOCKED || footing.astray > MAX_DELAY {
                footing.astray = 0;
                footing.guide.set_home(None);
            }
            return;
        };
        let Some(path) = &mut agent.path else { return };
        // A new route starts where the agent was. Asking at every step, it could pace between two for ever.
        let is_off_route = self.onward.is_none();
        if is_off_route && !footing.has_replanned {
            order.want(Need::Path);
        }
        footing.has_replanned = is_off_route && next != self.site;
        let left = path.route.last().step - path.step();
        let (fewest, turns) = footing.nearest.get_or_insert((left, 0));
        (*fewest, *turns) = if left < *fewest {
            (left, 0)
        } else {
            (*fewest, *turns + u32::from(decision.thwarted.is_some() || is_off_route))
        };
        if footing.deadlocked > MAX_DEADLOCKED || *turns > MAX_DELAY {
            (footing.deadlocked, footing.nearest) = (0, None);
            order.end(agent.entity, Err(PathError::Stuck), commands);
        } else if let Some((site, _)) = decision.thwarted.filter(|_| decision.is_barred) {
            let is_taken = |site| board.standing.contains_key(&site);
            let taken =
                rule.footprint.offsets().map(|offset| site.offset(offset)).filter(|&site| {
                    is_taken(site) && !rule.footprint.covers(site.xy - self.site.xy)
                });
            path.bypass_change_detection().is_stale |= order.go_round(taken, is_taken);
        }
    }
}

impl Scratch {
    /// Puts everyone on the board, and gives each idle agent a cell of its own to return to.
    fn set_up(&mut self, entrants: &mut [Entrant]) {
        let Self { board, homes, .. } = self;
        board.standing.clear();
        board.chosen.clear();
        board.crossings.clear();
        homes.clear();
        // Of two on one cell, the one that can leave is the intruder.
        for is_free in [false, true] {
            for (who, entrant) in entrants
                .iter()
                .enumerate()
                .filter(|(_, entrant)| (entrant.state == State::Free) == is_free)
            {
                let (step, footprint) = (entrant.agent.footing.step, entrant.rule.footprint);
                board.crossings.extend(step.map(|step| crossing(step.from, step.to)));
                let left = step.filter(|_| footprint != Footprint::Cell).map(|step| step.from);
                for site in left.into_iter().chain([entrant.site]) {
                    footprint
                        .offsets()
                        .for_each(|offset| _ = board.standing.try_insert(site.offset(offset), who));
                }
            }
        }
        // One that has just arrived takes the cell from whoever had it, and one with no home comes last.
        for precedence in [(true, false), (false, true), (false, false)] {
            for (who, entrant) in entrants.iter_mut().enumerate() {
                let footing = &mut *entrant.agent.footing;
                let (arrived_on, home) = (footing.arrived_on, footing.guide.home());
                if entrant.agent.order.is_some()
                    || (arrived_on.is_some(), home.is_some() && arrived_on.is_none()) != precedence
                {
                    continue;
                }
                let here =
                    (board.standing.get(&entrant.site) == Some(&who)).then_some(entrant.site);
                let home = footing.arrived_on.take().or(home).or(here);
                let home = home.filter(|&home| {
                    entrant.rule.fits(home) && *homes.entry(home).or_insert(who) == who
                });
                footing.guide.set_home(home);
                entrant.onward = entrant.onward.or(home.filter(|&home| home == entrant.site));
            }
        }
    }
}

fn play_round(entrants: &mut [Entrant], board: &mut Board) -> Vec<Decision> {
    let mut leaders: Vec<_> =
        (0..entrants.len()).filter(|&who| entrants[who].takes_turn()).collect();
    leaders.sort_by_key(|&who| Reverse(entrants[who].agent.footing.urgency));
    let pawns = entrants.iter_mut().map(|entrant| {
        let terms = entrant.agent.order.as_ref().and_then(|order| order.terms.as_ref());
        let path = entrant.agent.path.as_deref();
        Pawn {
            rule: entrant.rule,
            guide: &mut entrant.agent.footing.guide,
            path,
            site: entrant.site,
            state: entrant.state,
            onward: entrant.onward,
            is_strict: terms.is_some_and(|terms| matches!(terms.request.goal, Goal::Route(_))),
            next: None,
        }
    });
    let mut round = Round { pawns: pawns.collect(), board };
    leaders.iter().for_each(|&who| round.lead(who));
    leaders.iter().for_each(|&who| round.stay(who));
    let decide = |who: usize| {
        let Pawn { next, site, onward, .. } = round.pawns[who];
        let wanted =
            onward.filter(|&wanted| next.is_some_and(|next| next != wanted) && wanted != site);
        let other = wanted
            .and_then(|wanted| round.in_the_way(who, wanted).next())
            .map(|(_, other)| &round.pawns[other]);
        let has_stayed = other.is_some_and(|other| {
            other.state != State::Moving && other.next.is_none_or(|next| next == other.site)
        });
        // Of two walkers who cannot push each other, only one goes round, or they would mirror each other.
        let goes_round = |other: usize| {
            let precedence = |who: usize| (round.pawns[who].is_wide(), Reverse(who));
            let pawn = &round.pawns[other];
            pawn.state == State::Fixed || pawn.path.is_none() || precedence(other) > precedence(who)
        };
        let is_barred = has_stayed
            && wanted.and_then(|wanted| round.barrier(who, wanted)).is_some_and(goes_round);
        Decision { next, thwarted: wanted.map(|wanted| (wanted, has_stayed)), is_barred }
    };
    (0..round.pawns.len()).map(decide).collect()
}

/// Slows each step that has just begun until it cannot catch up with whoever is leaving that cell.
fn keep_distance(entrants: &mut [Entrant], vacated: &mut HashMap<Site, f32>) {
    let mut has_slowed = true;
    while std::mem::take(&mut has_slowed) {
        vacated.clear();
        let steps = entrants.iter().filter_map(|entrant| entrant.agent.footing.step);
        vacated.extend(
            steps
                .filter(|step| step.from != step.to)
                .map(|step| (step.from, step.seconds - step.elapsed)),
        );
        for entrant in entrants.iter_mut().filter(|entrant| entrant.state == State::Free) {
            if let Some(step) = &mut entrant.agent.footing.step
                && let Some(&seconds) =
                    vacated.get(&step.to).filter(|&&seconds| seconds > step.seconds)
            {
                (step.seconds, has_slowed) = (seconds, true);
            }
        }
    }
}
