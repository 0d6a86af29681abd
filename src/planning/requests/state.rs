//! Whether a request is idle, waits for a search or has one running, and every transition between those.
//!
//! ```text
//!        request              start
//! Idle ──────────▶ Waiting ──────────▶ Searching
//!  ▲                  ▲                    │
//!  │                  └────────────────────┤ cancelled, or it ended and another is needed
//!  └───────────────────────────────────────┘ it ended
//! ```

use crate::planning::tasks::cancel_token::{CancelOnDrop, CancelToken};

/// Whether an agent needs a new path. A later variant includes the earlier ones.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Repath {
    #[default]
    NotNeeded,
    /// The path can still be walked, but an edit may have opened a shortcut.
    IfCheaper,
    /// There is no path, or it is blocked, or it leads to the wrong place.
    Required,
}

/// How a search has ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum SearchEnd {
    /// The worker had no time for the search. `is_long` if it has proved long.
    NotRun { is_long: bool },
    /// The answer to [`Repath::IfCheaper`]. `repath` allows for the edits made during the search.
    Shortcut { repath: Repath },
    /// There is a path. `repath` is what the edits made during the search mean for it.
    Found { repath: Repath },
    /// There is no good path round other agents, which says nothing about the direct one.
    NoDetour,
    /// There is no path. `is_outdated` if the map or the agent has changed in a way that might give one.
    Failed { is_outdated: bool },
}

#[derive(Debug, Default)]
enum Phase {
    /// The agent has the path that it needs.
    #[default]
    Idle,
    /// Never holds [`Repath::NotNeeded`].
    Waiting(Repath),
    Searching(InFlightJob),
}

/// A job that a worker has. Dropping this cancels it.
#[derive(Debug)]
struct InFlightJob {
    guard: CancelOnDrop,
    /// Why it was started.
    purpose: Repath,
    /// What has been asked for since.
    next: Repath,
    /// The request has changed since, so a path from this job serves only until the next one.
    is_superseded: bool,
}

/// Where one request is in its life.
#[derive(Debug, Default)]
pub(super) struct RequestState {
    phase: Phase,
    /// The last job was cancelled by a change to the request, so the next one is left to finish.
    was_cancelled: bool,
    /// A failure has been put down to an outdated map once, so the next one counts.
    has_retried: bool,
    /// The search that is needed has proved long, so it waits among the long ones.
    is_long: bool,
    /// The tick that the request's flow field must catch up with before a search may start.
    awaited_field_tick: Option<u64>,
}

impl RequestState {
    /// Whether a search is needed or running.
    #[inline]
    pub(super) fn is_pending(&self) -> bool {
        !matches!(self.phase, Phase::Idle)
    }

    /// The search that is needed and has not started.
    pub(super) fn needed(&self) -> Repath {
        match &self.phase {
            Phase::Idle => Repath::NotNeeded,
            Phase::Waiting(repath) => *repath,
            Phase::Searching(job) => job.next,
        }
    }

    /// The most pressing search that is needed or running.
    pub(super) fn purpose(&self) -> Repath {
        match &self.phase {
            Phase::Searching(job) => job.purpose.max(job.next),
            _ => self.needed(),
        }
    }

    /// The search that can start now.
    pub(super) fn ready(&self) -> Repath {
        match self.phase {
            Phase::Waiting(repath) if self.awaited_field_tick.is_none() => repath,
            _ => Repath::NotNeeded,
        }
    }

    pub(super) fn is_long(&self) -> bool {
        self.is_long
    }

    /// Whether the request is waiting for the job that has this token.
    pub(super) fn awaits(&self, token: &CancelToken) -> bool {
        matches!(&self.phase, Phase::Searching(job) if job.guard.issued(token))
    }

    /// Whether the request has changed since its running search started.
    pub(super) fn is_superseded(&self) -> bool {
        matches!(&self.phase, Phase::Searching(job) if job.is_superseded)
    }

    /// Asks for a search. A required one cancels a running search for a shortcut.
    pub(super) fn request(&mut self, repath: Repath) {
        match &mut self.phase {
            Phase::Searching(job) if repath <= job.purpose => job.next = job.next.max(repath),
            _ => self.wait_for(self.needed().max(repath)),
        }
    }

    /// Asks for a path after a change to the request, the body or the profile.
    ///
    /// Cancelling on every change would leave an agent whose goal moves in every frame with no path at all.
    /// So the job after a cancelled one runs to its end.
    pub(super) fn change_inputs(&mut self) {
        self.has_retried = false;
        // A new goal may be near. But a request that keeps changing must not lose its place each time.
        self.is_long &= self.was_cancelled;
        if let Phase::Searching(job) = &mut self.phase
            && job.purpose == Repath::Required
        {
            if self.was_cancelled {
                job.is_superseded = true;
                job.next = Repath::Required;
                return;
            }
            self.was_cancelled = true;
        }
        self.wait_for(Repath::Required);
    }

    /// Cancels any running search, and waits to run it again.
    pub(super) fn restart_search(&mut self) {
        if let Phase::Searching(job) = &self.phase {
            self.wait_for(job.purpose.max(job.next));
        }
    }

    /// Holds searches back until the request's flow field includes every edit up to the tick in which they
    /// became needed. Call it in every tick. `is_current_as_of` is `None` for a request without a field.
    pub(super) fn wait_for_field(
        &mut self,
        tick: u64,
        is_current_as_of: Option<impl Fn(u64) -> bool>,
    ) {
        self.awaited_field_tick = match (is_current_as_of, &self.phase) {
            (None, _) => None,
            (Some(is_current_as_of), Phase::Waiting(_)) => {
                let awaited = self.awaited_field_tick.unwrap_or(tick);
                (!is_current_as_of(awaited)).then_some(awaited)
            }
            // A search may yet become needed later in this tick.
            (Some(_), _) => Some(tick),
        };
    }

    /// Starts the search that is [ready](Self::ready), and returns the token for its job.
    pub(super) fn start(&mut self) -> CancelToken {
        let guard = CancelOnDrop::default();
        let token = guard.token();
        let purpose = self.ready();
        self.phase = Phase::Searching(InFlightJob {
            guard,
            purpose,
            next: Repath::NotNeeded,
            is_superseded: false,
        });
        token
    }

    /// Ends the running search. Returns whether the request has failed for good.
    #[must_use]
    pub(super) fn end_search(&mut self, end: SearchEnd) -> bool {
        let Phase::Searching(InFlightJob { purpose, next, is_superseded, .. }) = self.phase else {
            return false;
        };
        self.is_long = end == SearchEnd::NotRun { is_long: true };
        if !is_superseded && !matches!(end, SearchEnd::NotRun { .. }) {
            self.was_cancelled = false;
        }
        let repath = match end {
            _ if is_superseded => Repath::Required,
            SearchEnd::NotRun { .. } => purpose.max(next),
            SearchEnd::Shortcut { repath } => repath.max(next),
            SearchEnd::NoDetour => Repath::Required,
            // What was asked for meanwhile concerned the path that this one replaces.
            SearchEnd::Found { repath } => {
                self.has_retried = false;
                repath
            }
            SearchEnd::Failed { is_outdated: true } if !self.has_retried => {
                self.has_retried = true;
                Repath::Required
            }
            SearchEnd::Failed { .. } => {
                self.phase = Phase::Idle;
                return true;
            }
        };
        self.wait_for(repath);
        false
    }

    fn wait_for(&mut self, repath: Repath) {
        self.phase = match repath {
            Repath::NotNeeded => Phase::Idle,
            _ => Phase::Waiting(repath),
        };
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::Repath::{IfCheaper, NotNeeded, Required};
    use super::*;

    const FOUND: SearchEnd = SearchEnd::Found { repath: NotNeeded };
    const OUTDATED: SearchEnd = SearchEnd::Failed { is_outdated: true };

    fn searching(purpose: Repath) -> (RequestState, CancelToken) {
        let mut state = RequestState::default();
        state.request(purpose);
        let token = state.start();
        (state, token)
    }

    #[test]
    fn a_found_path_leaves_the_request_idle() {
        let (mut state, token) = searching(Required);
        assert!(state.is_pending() && state.awaits(&token));
        assert_eq!(state.ready(), NotNeeded);
        assert!(!state.end_search(FOUND));
        assert!(!state.is_pending() && !state.awaits(&token));
    }

    #[test]
    fn only_a_search_for_a_shortcut_is_cancelled_by_a_required_one() {
        for (purpose, asked, cancels) in [
            (IfCheaper, Required, true),
            (IfCheaper, IfCheaper, false),
            (Required, Required, false),
            (Required, IfCheaper, false),
        ] {
            let (mut state, token) = searching(purpose);
            state.request(asked);
            assert_eq!(token.is_cancelled(), cancels, "{asked:?} during {purpose:?}");
            assert_eq!(state.needed(), asked);
        }
    }

    #[test]
    fn an_opening_during_a_search_for_a_shortcut_is_looked_at_afterwards() {
        let (mut state, _token) = searching(IfCheaper);
        state.request(IfCheaper);
        assert!(!state.end_search(SearchEnd::Shortcut { repath: NotNeeded }));
        assert_eq!(state.ready(), IfCheaper);
    }

    #[test]
    fn a_goal_that_changes_during_every_search_still_gets_paths() {
        let (mut state, first) = searching(Required);
        state.change_inputs();
        assert!(first.is_cancelled());
        for _ in 0..3 {
            let token = state.start();
            state.change_inputs();
            assert!(state.awaits(&token) && state.is_superseded());
            assert!(!state.end_search(SearchEnd::Failed { is_outdated: false }));
            assert_eq!(state.ready(), Required);
        }
    }

    #[test]
    fn an_outdated_failure_is_retried_once_for_each_path() {
        let (mut state, _token) = searching(Required);
        assert!(!state.end_search(OUTDATED));
        state.start();
        assert!(!state.end_search(SearchEnd::Found { repath: Required }));
        state.start();
        assert!(!state.end_search(OUTDATED));
        state.start();
        assert!(state.end_search(OUTDATED));
    }

    #[test]
    fn a_search_waits_for_the_field_of_the_tick_in_which_it_became_needed() {
        let field_of = |field_tick: u64| Some(move |tick| field_tick >= tick);
        let mut state = RequestState::default();
        state.wait_for_field(5, field_of(4));
        state.request(Required);
        state.wait_for_field(6, field_of(4));
        assert_eq!(state.ready(), NotNeeded);
        state.wait_for_field(7, field_of(5));
        assert_eq!(state.ready(), Required);
    }

    #[test]
    fn a_required_path_stays_pending_until_a_search_on_the_latest_inputs_ends() {
        for seed in 0..200 {
            let rng = &mut Rng::with_seed(seed);
            let mut state = RequestState::default();
            let mut running: Option<(CancelToken, u32)> = None;
            let mut inputs = 0;
            let mut answered = 0;
            for _ in 0..60 {
                match rng.u8(..6) {
                    0 => {
                        inputs += 1;
                        state.change_inputs();
                    }
                    1 => state.request([NotNeeded, IfCheaper, Required][rng.usize(..3)]),
                    2 => state.restart_search(),
                    3 if state.ready() != NotNeeded => running = Some((state.start(), inputs)),
                    _ => {
                        let Some((token, started_on)) = running.take() else { continue };
                        assert_eq!(state.awaits(&token), !token.is_cancelled(), "seed {seed}");
                        if state.awaits(&token) {
                            let end = if rng.bool() {
                                FOUND
                            } else {
                                SearchEnd::NotRun { is_long: false }
                            };
                            assert!(!state.end_search(end));
                            answered = if end == FOUND { started_on } else { answered };
                        }
                    }
                }
                assert!(state.is_pending() || answered == inputs, "seed {seed}");
            }
        }
    }
}
