//! Turns a route over cells into the straight legs that a body walks (path smoothing).
//!
//! The candidate points are the start, the centre of each cell, and the end. From each point that is
//! kept, the next leg goes to a far candidate that the body can reach in a straight line, at no
//! extra cost. [`string_pulling`] then takes the legs off the centres, and round the corners.
//!
//! Smoothing can pause after a given amount of work, since a route may have millions of cells.

mod candidates;
mod shortcut_check;
mod string_pulling;

use bevy::math::{DVec2, Vec2};
use smallvec::SmallVec;

use self::candidates::{CandidateList, Section, SectionEnd};
use self::shortcut_check::LineTest;
use self::string_pulling::{StringPuller, Waypoint};
use super::multi_stage::Plan;
use crate::grid::agent::step_rule::StepRule;
use crate::route::{Corner, Route, stride};
use std::ops::Range;

/// Points that are closer than this many cell widths are the same point.
pub(crate) const SAME_POINT: f64 = 1e-3;

/// The work of beginning a section, for each cell of the body's width.
const SECTION_WORK: u64 = 10;

/// How far the legs may leave the centres of the route's cells.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Smoothing {
    #[default]
    Off,
    Taut,
    /// As `Taut`, but with room to spare at corners.
    Roomy,
}

/// Straight legs over a route. Each is clear for the body, or runs along the route's own steps.
#[derive(Debug, Clone, Default)]
pub(crate) struct Legs {
    /// At least two points: the start first, and the end last.
    pub(crate) points: SmallVec<[Vec2; 8]>,
    /// What is known of each point, in the same order.
    pub(crate) info: SmallVec<[WaypointInfo; 8]>,
    /// The length from each point to the goal, once the legs belong to a path. A cut does not shorten it.
    pub(crate) lengths_left: SmallVec<[f32; 8]>,
}

impl Legs {
    /// Whether a point is a mere corner: no checkpoint, no end of a portal or of a step into a door, and not the last.
    #[inline]
    pub(crate) fn may_skip(&self, index: usize) -> bool {
        let leads_on = |after: &WaypointInfo| !after.kind.is_crossing();
        self.info[index].kind == PointKind::Corner && self.info.get(index + 1).is_some_and(leads_on)
    }

    /// Puts points in front, by which the body gets to the first.
    pub(crate) fn prepend(&mut self, points: &[DVec2]) {
        self.points.insert_many(0, points.iter().map(|point| point.as_vec2()));
        self.info.insert_many(0, std::iter::repeat_n(self.info[0], points.len()));
    }

    /// Fills in `lengths_left`. A portal counts as `portal_length`.
    pub(crate) fn measure(&mut self, portal_length: f32) {
        self.lengths_left.clear();
        self.lengths_left.resize(self.points.len(), 0.0);
        for end in (1..self.points.len()).rev() {
            let length = match self.info[end].kind {
                PointKind::PortalExit => portal_length,
                _ => self.points[end - 1].distance(self.points[end]),
            };
            self.lengths_left[end - 1] = self.lengths_left[end] + length;
        }
    }

    fn push(&mut self, point: DVec2, info: WaypointInfo) {
        self.points.push(point.as_vec2());
        self.info.push(info);
    }
}

/// What a path knows of one of its points.
#[derive(Debug, Clone, Copy)]
pub(crate) struct WaypointInfo {
    /// The step of the route that lies beneath the point.
    pub(crate) step: u32,
    pub(crate) floor: i32,
    pub(crate) kind: PointKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PointKind {
    Corner,
    /// One of the request's points, which must not be cut.
    Checkpoint,
    /// The leg that ends here is not walked.
    PortalExit,
    /// The leg that ends here is one step into a door, and is walked once the game has let the agent in.
    Door,
}

impl PointKind {
    /// Whether the leg that ends here goes through a portal or into a door, so that it must be taken from its start.
    #[inline]
    pub(crate) fn is_crossing(self) -> bool {
        matches!(self, Self::PortalExit | Self::Door)
    }
}

/// The memory of smoothing, which is kept from one route to the next.
#[derive(Default)]
pub(crate) struct Smoother {
    candidates: CandidateList,
    /// The indices of the candidates that the legs join.
    kept: Vec<usize>,
    puller: StringPuller,
}

/// How far a plan has been smoothed. It goes on only with the same [`Smoother`], plan and rule.
pub(crate) struct SmoothingProgress {
    legs: Legs,
    smoothing: Smoothing,
    is_endless: bool,
    /// Where the next section starts.
    from: SectionEnd,
    /// The index of the stage that is being smoothed.
    stage: usize,

    phase: Phase,
}

enum Phase {
    BetweenSections,
    Listing(Section),
    Joining(Section, LegSearch),
    Pulling(Section),
    Complete,
}

impl SmoothingProgress {
    /// Begins the legs from `start`, in or near the route's first cell, through the end of each stage.
    /// With `smoothing`, they cut across wherever the body fits and that costs no more. The last stage of
    /// an endless plan ends on a checkpoint like the others.
    pub(crate) fn new(plan: &Plan, start: DVec2, smoothing: Smoothing, is_endless: bool) -> Self {
        let floor = plan.route.corners[0].coord.floor;
        let mut legs = Legs::default();
        legs.push(start, WaypointInfo { step: 0, floor, kind: PointKind::Corner });
        let from = SectionEnd { step: 0, position: start };
        let is_endless = is_endless && !plan.is_held;
        Self { legs, smoothing, is_endless, from, stage: 0, phase: Phase::BetweenSections }
    }

    pub(crate) fn is_complete(&self) -> bool {
        matches!(self.phase, Phase::Complete)
    }

    pub(crate) fn into_legs(self) -> Legs {
        self.legs
    }

    /// The part of the route up to the next portal, door or end of a stage.
    fn next_section(&self, rule: &StepRule, plan: &Plan, work: &mut u64) -> Section {
        let route = &plan.route;
        let stage_end = plan.stage_ends[self.stage];
        let crossing = first_crossing(rule, route, self.from.step..stage_end.step, work);
        let step = crossing.map_or(stage_end.step, |beyond| beyond.step - 1);
        let coord = route.at(step).coord;
        let position = match crossing {
            Some(_) => rule.centre(coord),
            None => rule.nearest_clear_point(coord, stage_end.wanted),
        };
        Section {
            start: self.from,
            end: SectionEnd { step, position },
            floor: coord.floor,
            crossing,
        }
    }

    /// Takes the portal or the door, or marks the checkpoint, at the end of a section whose legs have been added.
    fn end_section(&mut self, rule: &StepRule, plan: &Plan, section: Section) {
        let legs = &mut self.legs;
        self.phase = Phase::BetweenSections;
        if let Some(exit) = section.crossing {
            self.from = SectionEnd { step: exit.step, position: rule.centre(exit.coord) };
            let floor = exit.coord.floor;
            let kind = if exit.is_portal { PointKind::PortalExit } else { PointKind::Door };
            let info = WaypointInfo { step: exit.step, floor, kind };
            legs.push(self.from.position, info);
            return;
        }
        self.from = section.end;
        self.stage += 1;
        let last = legs.info.len() - 1;
        let is_end = self.stage == plan.stage_ends.len();
        if self.is_endless && is_end {
            // Only a point with another after it can be passed.
            legs.push(section.end.position, legs.info[last]);
        }
        if self.is_endless || !is_end {
            legs.info[last].kind = PointKind::Checkpoint;
        }
        if is_end {
            self.phase = Phase::Complete;
        }
    }
}

/// Where the first of these steps leads that goes through a portal or into a door.
fn first_crossing(
    rule: &StepRule,
    route: &Route,
    steps: Range<u32>,
    work: &mut u64,
) -> Option<Corner> {
    let runs = route.corners_from(steps.start).array_windows();
    for &[from, to] in runs.take_while(|[from, _]| from.step < steps.end) {
        if to.is_portal {
            return Some(to);
        }
        if !rule.has_doors() {
            continue;
        }
        let coord = |step: u32| from.coord.offset(stride(from, to) * (step - from.step) as i32);
        for step in from.step.max(steps.start)..to.step.min(steps.end) {
            *work += shortcut_check::body_width(rule);
            if rule.is_shut(coord(step), coord(step + 1)) {
                return Some(route.at(step + 1));
            }
        }
    }
    None
}

impl Smoother {
    /// Smooths on for about `max_work`, or to the end. Returns the work done.
    pub(crate) fn advance(
        &mut self,
        rule: &StepRule,
        plan: &Plan,
        progress: &mut SmoothingProgress,
        max_work: u64,
    ) -> u64 {
        let mut work = 0;
        while work < max_work {
            match &mut progress.phase {
                Phase::BetweenSections => {
                    let section = progress.next_section(rule, plan, &mut work);
                    self.candidates.begin(rule, &plan.route, &section);
                    work += SECTION_WORK * shortcut_check::body_width(rule);
                    progress.phase = Phase::Listing(section);
                }
                &mut Phase::Listing(section) => {
                    if self.candidates.advance(rule, &plan.route, &section, &mut work) {
                        self.kept.clear();
                        self.kept.push(0);
                        progress.phase = Phase::Joining(section, self.leg_search_from(rule, 0));
                    }
                }
                Phase::Joining(section, search) => {
                    let section = *section;
                    if self.join(
                        rule,
                        &section,
                        progress.smoothing != Smoothing::Off,
                        search,
                        &mut work,
                    ) {
                        self.begin_pulling(rule, &section, progress.smoothing);
                        progress.phase = Phase::Pulling(section);
                    }
                }
                &mut Phase::Pulling(section) => {
                    let floor = section.floor;
                    if let Some(waypoints) = self.puller.advance(rule, floor, &mut work) {
                        for &Waypoint { position, step, .. } in &waypoints[1..] {
                            let info = WaypointInfo { step, floor, kind: PointKind::Corner };
                            progress.legs.push(position, info);
                        }
                        progress.end_section(rule, plan, section);
                    }
                }
                Phase::Complete => break,
            }
        }
        work
    }

    fn leg_search_from(&self, rule: &StepRule, from: usize) -> LegSearch {
        LegSearch {
            from,
            reached: self.candidates.straight_to(rule, from),
            missed: self.candidates.last() + 1,
            leap: 1,
            tries_end: from == 0,
            line: None,
        }
    }

    /// Tests one line, or a piece of one. Returns whether the legs have reached the last candidate.
    fn join(
        &mut self,
        rule: &StepRule,
        section: &Section,
        smooth: bool,
        search: &mut LegSearch,
        work: &mut u64,
    ) -> bool {
        let candidates = &self.candidates;
        let last = candidates.last();
        let mut is_shortcut = |line: &mut Option<LineTest>, from: usize, to: usize| {
            let may_cut = smooth || candidates.step(from) == candidates.step(to);
            if !may_cut || (from == 0 && section.starts_in_wall(rule)) {
                return Some(false);
            }
            let test = line.get_or_insert_default();
            let [from, to] = [from, to].map(|index| candidates.point(rule, index));
            let answer = test.advance(rule, &from, &to, section.floor, work)?;
            *line = None;
            Some(answer)
        };
        if let Some(next) = search.next_to_try(last) {
            if let Some(reaches) = is_shortcut(&mut search.line, search.from, next) {
                search.record(next, reaches);
            }
            return false;
        }
        let to = search.reached;
        // What is hidden from one point can come back into view farther on.
        if let [.., before, _] = self.kept[..] {
            match is_shortcut(&mut search.line, before, to) {
                None => return false,
                Some(true) => _ = self.kept.pop(),
                Some(false) => {}
            }
        }
        *work += 1;
        self.kept.push(to);
        *search = self.leg_search_from(rule, to);
        to == last
    }

    fn begin_pulling(&mut self, rule: &StepRule, section: &Section, smoothing: Smoothing) {
        let smooth = smoothing != Smoothing::Off;
        let first_to_move = if section.starts_in_wall(rule) { 2 } else { 1 };
        self.puller.begin(
            smoothing,
            self.kept.iter().enumerate().map(|(place, &index)| {
                let point = self.candidates.point(rule, index);
                Waypoint::new(point.position, point.step, smooth && place >= first_to_move)
            }),
        );
    }
}

/// The search for a far candidate that a leg can reach: exponential, and then binary.
struct LegSearch {
    from: usize,
    /// The farthest candidate that is known to be in reach.
    reached: usize,
    /// The nearest candidate that is known to be out of reach, or the number of candidates.
    missed: usize,
    leap: usize,
    /// Whether the last candidate is tried first. It may be in view although those before it are not.
    tries_end: bool,
    /// The test that is under way.
    line: Option<LineTest>,
}

impl LegSearch {
    fn next_to_try(&self, last: usize) -> Option<usize> {
        if self.reached + 1 >= self.missed {
            None
        } else if self.tries_end {
            Some(last)
        } else if self.missed > last {
            Some(last.min(self.reached + self.leap))
        } else {
            Some(self.reached.midpoint(self.missed))
        }
    }

    fn record(&mut self, tried: usize, reaches: bool) {
        if std::mem::take(&mut self.tries_end) && !reaches {
            return;
        }
        if reaches {
            self.reached = tried;
            self.leap = self.leap.saturating_mul(3);
        } else {
            self.missed = tried;
        }
    }
}
