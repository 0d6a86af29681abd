//! Notices an agent that makes no progress, and decides what it tries next.

use fastrand::Rng;

/// Coming this many cells nearer than ever before is progress.
const PROGRESS: f32 = 0.25;
/// In a jam, a new path that is within this many cells of the old one is measured as the same. Each
/// little hook at its start would otherwise pass for progress.
const SAME_PATH: f32 = 2.0;
/// Seconds of being held up, after which an agent may be part of a wedge.
const WEDGED: f32 = 1.0;
/// It then backs off for this many seconds at a time, in one of this many such spells.
const BACKING_OFF: (f32, u32) = (0.4, 3);
/// Seconds against a body that will not move, after which an agent plans round it.
const BARRED: f32 = 0.5;
/// Seconds in a jam in which nobody gets anywhere, after which it plans round that.
const JAMMED: f32 = 5.0;
/// Seconds between such plans.
const RETRY: f64 = 1.0;
/// Seconds of either, after which it gives up.
const STUCK: f32 = 12.0;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Patience {
    /// The cells that it has left now, and the fewest that it has had.
    remaining: Option<[f32; 2]>,
    /// Seconds for which it has been held up since it last made progress.
    stalled: f32,
    /// Those of them that it spent against a body that will not move, or at an impasse with another.
    barred: f32,
    /// Seconds left of the present spell, and whether it is backing off in it.
    spell: (f32, bool),
    next_detour: f64,
}

/// What keeps an agent from its stride.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum BlockCause {
    None,
    /// It is making way for a higher rank.
    Outranked,
    /// Those in front may move, but have not.
    Jam,
    /// A body that will not move.
    Barrier,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum StuckAction {
    GoOn,
    GoRound,
    GiveUp,
}

impl Patience {
    /// Notes how far there is to go, and returns whether that is progress. A new path is none.
    #[inline]
    pub(crate) fn measure(&mut self, remaining: f32, is_new_path: bool) -> bool {
        let [last, fewest] = self.remaining.get_or_insert([remaining, f32::INFINITY]);
        if is_new_path && (self.stalled == 0.0 || (remaining - *last).abs() > SAME_PATH) {
            *fewest += remaining - *last;
        }
        *last = remaining;
        let is_progress = remaining < *fewest - PROGRESS;
        if is_progress {
            (*fewest, self.stalled, self.barred) = (remaining, 0.0, 0.0);
        }
        is_progress
    }

    pub(crate) fn stalled(&self) -> f32 {
        self.stalled
    }

    /// Pushing only makes a wedge tighter, so those in one let up now and then.
    pub(crate) fn is_backing_off(&self) -> bool {
        self.spell.1
    }

    /// `hope` is when anyone in the same jam last made progress. `member` tells agents apart.
    pub(crate) fn endure(
        &mut self,
        hindrance: BlockCause,
        is_at_impasse: bool,
        seconds: f32,
        now: f64,
        hope: f64,
        member: usize,
    ) -> StuckAction {
        self.spell.0 -= seconds;
        if self.spell.0 <= 0.0 {
            let is_wedged = match hindrance {
                BlockCause::None | BlockCause::Barrier => false,
                BlockCause::Outranked => self.stalled.min((now - hope) as f32) > WEDGED,
                BlockCause::Jam => self.stalled > WEDGED,
            };
            let draw = || Rng::with_seed(now.to_bits() ^ member as u64).u32(..BACKING_OFF.1);
            self.spell = if is_wedged { (BACKING_OFF.0, draw() == 0) } else { (0.0, false) };
        }
        if hindrance == BlockCause::None {
            return StuckAction::GoOn;
        }
        self.stalled += seconds;
        // Two at an impasse push each other to and fro, and each gain would renew their hope.
        self.barred +=
            if hindrance == BlockCause::Barrier || is_at_impasse { seconds } else { 0.0 };
        let jammed = self.stalled.min((now - hope) as f32);
        if jammed.max(self.barred) > STUCK {
            StuckAction::GiveUp
        } else if (jammed > JAMMED || (self.barred > BARRED && hindrance == BlockCause::Barrier))
            && now >= self.next_detour
        {
            self.next_detour = now + RETRY;
            StuckAction::GoRound
        } else {
            StuckAction::GoOn
        }
    }
}
