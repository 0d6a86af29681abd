//! Notices an agent that makes no progress, and decides what it tries next.

/// Coming this many cells nearer than ever before is progress.
const PROGRESS: f32 = 0.25;
/// Seconds of pushing in vain, after which an agent lets others go first for as long.
const INSISTENCE: f32 = 0.75;
/// Seconds against a body that will not move, after which an agent plans round it.
const BARRED: f32 = 0.5;
/// Seconds in a jam in which nobody gets anywhere, after which it plans round that.
const JAMMED: f32 = 5.0;
/// Seconds between such plans.
const RETRY: f64 = 1.0;
/// Seconds of either, after which it gives up.
const STUCK: f32 = 12.0;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Patience {
    /// The cells that it has left now, and the fewest that it has had.
    remaining: Option<[f32; 2]>,
    /// Seconds for which it has been held up since it last made progress.
    stalled: f32,
    /// Those of them that it spent against a body that will not move.
    barred: f32,
    /// Seconds for which it has pushed without getting anywhere.
    pushed_in_vain: f32,
    next_detour: f64,
}

/// What keeps an agent from its stride.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Hindrance {
    None,
    /// It is making way for a higher rank.
    Outranked,
    /// Those in front may move, but have not.
    Jam,
    /// A body that will not move.
    Barrier,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    GoOn,
    GoRound,
    GiveUp,
}

impl Patience {
    /// Notes how far there is to go, and returns whether that is progress. A new path is none.
    #[inline]
    pub(super) fn measure(&mut self, remaining: f32, is_new_path: bool) -> bool {
        let [last, fewest] = self.remaining.get_or_insert([remaining, f32::INFINITY]);
        if is_new_path {
            *fewest += remaining - *last;
        }
        *last = remaining;
        let is_progress = remaining < *fewest - PROGRESS;
        if is_progress {
            (*fewest, self.stalled, self.barred) = (remaining, 0.0, 0.0);
        }
        is_progress
    }

    pub(super) fn stalled(&self) -> f32 {
        self.stalled
    }

    /// An agent at the back of a wedge can only make it tighter, so it lets up now and then.
    pub(super) fn is_insistent(&self) -> bool {
        self.pushed_in_vain < INSISTENCE
    }

    /// `hope` is when anyone in the same jam last made progress.
    pub(super) fn endure(
        &mut self,
        hindrance: Hindrance,
        seconds: f32,
        now: f64,
        hope: f64,
    ) -> Verdict {
        let is_in_vain = matches!(hindrance, Hindrance::Jam | Hindrance::Barrier);
        self.pushed_in_vain = match is_in_vain || !self.is_insistent() {
            true => (self.pushed_in_vain + seconds) % (2.0 * INSISTENCE),
            false => 0.0,
        };
        if hindrance == Hindrance::None {
            return Verdict::GoOn;
        }
        self.stalled += seconds;
        self.barred += if hindrance == Hindrance::Barrier { seconds } else { 0.0 };
        let jammed = self.stalled.min((now - hope) as f32);
        if jammed.max(self.barred) > STUCK {
            Verdict::GiveUp
        } else if (jammed > JAMMED || (self.barred > BARRED && hindrance == Hindrance::Barrier))
            && now >= self.next_detour
        {
            self.next_detour = now + RETRY;
            Verdict::GoRound
        } else {
            Verdict::GoOn
        }
    }
}
