//! The constants that shape a crowd's behaviour.
//!
//! Each is in seconds, in cells or body radii, or a share of a speed, so that it holds for any size, speed and
//! tick rate. `tests/suite/crowds` varies all three.

use bevy::math::Vec2;

// Looking for neighbours

/// A body looks for others as far ahead as it could go in this many seconds.
pub(super) const LOOK_AHEAD_SECONDS: f32 = 0.3;
/// A small body looks at most this many cells ahead, however fast it is.
pub(super) const MAX_LOOK_AHEAD_CELLS: f32 = 1.5;
/// A large body looks at most this many of its radii ahead, however fast it is.
pub(super) const MAX_LOOK_AHEAD_RADII: f32 = 4.0;
/// The seconds for which a list of neighbours is kept. A body that turns looks the old way meanwhile.
pub(super) const NEIGHBOR_LIST_SECONDS: f32 = 0.055;
/// The longest stride among others, in cells. A longer one would make everybody a neighbour.
pub(super) const MAX_STRIDE_CELLS: f32 = 2.0;
/// A rank tells distances to the goal apart to one part in this many of a cell.
pub(super) const CLOSENESS_PER_CELL: f32 = 16.0;
/// Bodies whose centres are nearer than this share of the sum of their radii are in a pile, as when they
/// are spawned on one spot. They may pass through each other to get out of it.
pub(super) const PILE_DISTANCE: f32 = 0.8;
/// A body in a pile looks at no more than this many others there, which bounds the work.
pub(super) const MAX_PILED: u8 = 8;
/// Bodies that are nearer than this many times the sum of their radii can push each other.
pub(super) const CONTACT_DISTANCE: f32 = 1.5;
/// The contact distance for two that walk against each other, and so keep no gap as those in a queue do.
pub(super) const HEAD_ON_CONTACT_DISTANCE: f32 = 1.15;

// Swerving

/// Two bodies aim to pass with their centres this many times the sum of their radii apart.
pub(super) const PASSING_DISTANCE: f32 = 1.1;
/// A collision that is more than this many seconds ahead is not yet avoided.
pub(super) const TIME_HORIZON: f32 = 1.5;
/// A swerve is spread over at least this many seconds.
pub(super) const MIN_SWERVE_SECONDS: f32 = 0.15;
/// Two bodies on like courses both keep right if they would miss by less than this share of their radii.
pub(super) const KEEP_RIGHT_BIAS: f32 = 0.15;
/// The same share for two that meet head-on. Always keeping right is what forms lanes in a doorway.
pub(super) const HEAD_ON_KEEP_RIGHT_BIAS: f32 = 1.0;

// Choosing a stride

/// Seconds in which a swerve builds up or dies away.
pub(super) const SWERVE_LAG: f32 = 0.06;
/// A swerve round bodies is at most this share of the agent's speed.
pub(super) const MAX_SWERVE: f32 = 0.9;
/// A swerve that is no longer needed ends when it is under this share of the agent's speed.
pub(super) const MIN_SWERVE: f32 = 0.02;
/// The swerve round an arrival cluster, as a share of the agent's speed. Over 1, it outweighs the way in.
pub(super) const CLUSTER_SWERVE: f32 = 1.4;
/// Seconds of being held up, after which an agent stops swerving round parked bodies and pushes through.
pub(super) const PUSH_THROUGH_AFTER: f32 = 1.0;
/// An agent that gets less than this share of its stride is held up.
pub(super) const HELD_UP_SHARE: f32 = 0.25;
/// An agent that gets less than this share of its stride has been stopped.
pub(super) const STOPPED_SHARE: f32 = 0.05;
/// Turns and scales the stride of an agent that backs off from a jam: slowly, and a little to one side.
pub(super) const BACK_OFF_ROTATION: Vec2 = Vec2::new(-0.4, 0.1);
/// Seconds in which an agent takes up a push.
pub(super) const PUSH_LAG: f32 = 0.04;
/// A change of push under this share of the longest stride is taken up at once.
pub(super) const SMALL_CHANGE: f32 = 0.02;
/// Strides that differ by less than this share of the longest stride differ only by rounding.
pub(super) const ROUNDING_SHARE: f32 = 1e-4;
/// Rounding may make a stride at full speed up to this many times the longest stride.
pub(super) const MAX_STRIDE_TOLERANCE: f32 = 1.001;
/// An agent stopped at a wall by more constraints than this is in a dense crowd, where a retreat is no help.
pub(super) const MAX_CONSTRAINTS_WHEN_PINNED: usize = 4;

// Contacts and queues

/// Two agents go the same way if the cosine of the angle between their velocities is over this.
pub(super) const SAME_WAY_COSINE: f32 = 0.5;
/// Bodies may overlap by this share of the smaller radius, since perfectly hard ones lock solid.
pub(super) const ALLOWED_OVERLAP: f32 = 0.02;
/// Bodies that overlap by more than this share of the smaller radius move apart.
pub(super) const CORRECTED_OVERLAP: f32 = 0.04;
/// Bodies are close if one stride can bring the gap under this share of the sum of their radii.
pub(super) const CLOSE_GAP: f32 = 0.08;
/// A pushed agent steps aside at this share of the speed of the push.
pub(super) const SIDESTEP_SHARE: f32 = 0.7;
/// A pushed agent goes along with the push at this share of its speed, and so slides along a wall.
pub(super) const CARRY_SHARE: f32 = 0.3;
/// An agent that follows another keeps this share of the smaller radius behind. That leaves a queue loose
/// enough for those that come the other way to get through it.
pub(super) const QUEUE_GAP: f32 = 0.9;
/// An agent in a queue drops back if it has less than this share of its gap.
pub(super) const DROP_BACK_BELOW: f32 = 0.9;
/// Seconds in which a body closes the last of a gap. Stopping dead against another would be a jolt.
pub(super) const CLOSING_LAG: f32 = 0.017;

// Jams

/// An agent that is pushed back farther than this many cells counts as moving when it regains the rest, so
/// that those who wait for it meanwhile do not give up.
pub(super) const MAX_SETBACK_CELLS: f32 = 2.0;
/// Seconds of being held up, after which an agent may be wedged between others.
pub(super) const WEDGED_AFTER: f32 = 1.0;
/// Seconds between a wedged agent's choices of whether to back off.
pub(super) const BACK_OFF_PERIOD: f32 = 0.4;
/// A wedged agent backs off in one of this many periods, at random, so that its neighbours rarely do too.
pub(super) const BACK_OFF_ODDS: u32 = 3;
/// Seconds against a body that will not move, after which an agent plans a detour.
pub(super) const DETOUR_AT_FIXED_BODY_AFTER: f32 = 0.5;
/// Seconds in a jam in which nobody makes progress, after which an agent plans a detour.
pub(super) const DETOUR_IN_JAM_AFTER: f32 = 5.0;
/// The fewest seconds between an agent's detours.
pub(super) const DETOUR_INTERVAL: f64 = 1.0;

// Returning to the path, and detours

/// Seconds between checks that a deviated agent's line to its next waypoint is clear.
pub(super) const LINE_CHECK_INTERVAL: f32 = 0.4;
/// The line is checked this many times as often at a wall or near the waypoint.
pub(super) const URGENT_CHECK_RATE: f32 = 8.0;
/// An agent is near a waypoint within its own width and this many cells.
pub(super) const NEAR_WAYPOINT_CELLS: f64 = 0.5;
/// An agent accelerates again from at most this many times the speed that others have left it.
pub(super) const MAX_SPEED_KEPT: f32 = 2.0;
/// A detour avoids the cells whose centres are within this many cells of a body in the way.
pub(super) const DETOUR_MARGIN_CELLS: f64 = 0.45;
/// A line of bodies that stand fast is followed for this many cells from the agent.
pub(super) const MAX_LINE_CELLS: f32 = 256.0;
/// Seconds without progress by anyone ahead, after which a queue no longer counts as moving.
pub(super) const QUEUE_STALLED_AFTER: f64 = 3.0;

// Taking turns at a passage

/// Seconds between updates of the signals. Agents go less than a cell meanwhile.
pub(super) const SIGNAL_INTERVAL: f64 = 0.125;
/// A place is narrow if it is at most this many radii wide. A wider one has room for a lane in each direction.
pub(super) const NARROW_RADII: f32 = 16.0;
/// This many agents must be jammed head-on in one place for a signal. Fewer sort themselves out.
pub(super) const MIN_JAMMED: usize = 4;
/// They count as in one place within this many radii.
pub(super) const JAM_RADII: f32 = 12.0;
/// A prime, by which the search for a passage steps through the jammed agents, so that it soon tries every jam.
pub(super) const JAM_STRIDE: usize = 7919;
/// A signal goes when fewer agents than this are bound through its passage.
pub(super) const MIN_TRAVELLERS: u32 = 6;
/// Seconds in which nobody has to wait, after which a signal goes.
pub(super) const SIGNAL_UNUSED_AFTER: f64 = 10.0;
/// The most cells of a passage and its rim. A larger one would take too long to empty.
pub(super) const MAX_PASSAGE_CELLS: usize = 512;
/// An agent heeds a signal from this many steps before the passage, which takes in a queue of hundreds.
pub(super) const SIGNAL_RANGE_STEPS: usize = 40;
/// An agent within this many steps of a passage keeps its direction's turn going.
pub(super) const SIGNAL_NEAR_STEPS: usize = 8;
/// Those who wait keep this many steps from a mouth, so that the others can get out and spread.
pub(super) const KEEP_CLEAR_STEPS: u16 = 3;
/// An agent keeps its right of way for this many cells beyond a passage, to get through those who wait there.
pub(super) const LEAVING_CELLS: usize = 16;
/// The seconds of a direction's turn, while others wait.
pub(super) const GREEN_SECONDS: f64 = 15.0;
/// The seconds more for each step of the passage's length, since it must empty between turns.
pub(super) const GREEN_SECONDS_A_STEP: f64 = 2.5;
/// Seconds without progress, after which a direction loses its turn.
pub(super) const SIGNAL_STALLED_AFTER: f64 = 4.0;

// Backing out

/// Seconds between a pushed agent's checks of whether it must retreat.
pub(super) const RETREAT_CHECK_INTERVAL: f64 = 0.25;
/// Seconds for which an agent with nowhere to yield to outranks others.
pub(super) const CORNERED_SECONDS: f64 = 2.0;
/// The steps of the passing agent's route that must be left free.
pub(super) const STEPS_KEPT_FREE: usize = 256;
/// Seconds for which an agent waits for a passing agent that makes no progress.
pub(super) const MAX_WAIT: f64 = 3.0;
/// A retreating agent heads for the next waypoint once it is within this many cells of one.
pub(super) const WAYPOINT_REACH: f32 = 0.4;

// Arriving beside others

/// The share of a cluster's disc that its bodies cover. It is half of what they could cover, since they
/// often all come from one side.
pub(super) const PACKING_DENSITY: f32 = 0.4;
/// Seconds for which a latecomer that is held up at the edge of a cluster's disc tries to get nearer.
pub(super) const TRY_SECONDS: f32 = 1.5;
/// A latecomer tries for this many times [`TRY_SECONDS`] more, for each radius that it is outside the disc.
pub(super) const TRY_FACTOR_PER_RADIUS: f32 = 20.0;
/// A latecomer tries for at most this many times [`TRY_SECONDS`].
pub(super) const MAX_TRY_FACTOR: f32 = 3.0;
/// Agents that queue within this many of a cluster's radii outside its disc go round it.
pub(super) const GO_ROUND_WITHIN: f32 = 3.0;
/// Seconds without an arrival, after which the agents that queue for a cluster arrive where they are.
pub(super) const QUEUE_TIMEOUT: f64 = 6.0;
/// A place is a door if a body can go fewer than this many of its radii from side to side.
pub(super) const DOOR_RADII: f32 = 6.0;
/// The most points on the way to a goal that are tested for a door.
pub(super) const MAX_DOOR_SAMPLES: u8 = 16;
/// The cells between those points. It is under one, so that no wall fits between two.
pub(super) const DOOR_SAMPLE_SPACING: f32 = 0.9;
/// Seconds for which an agent that is held up within a body's width of its goal competes for the goal itself.
pub(super) const COMPETE_SECONDS: f32 = 0.5;

// Surrounding a goal

/// An agent claims its place in range of a goal when it has this many cells left to go.
pub(super) const CLAIM_CELLS: f32 = 8.0;
/// Seconds of being held up on the way to a free place, after which an agent settles for one beside others.
pub(super) const PLACE_TIMEOUT: f32 = 3.0;
/// A free place is worth this many steps more for each cell of the range, which is enough to go half way round.
pub(super) const STEPS_ROUND_A_CELL: f32 = 4.0;
/// An agent that is pushed more than this many cells off its place stays where it is.
pub(super) const MAX_RETURN_CELLS: f32 = 2.0;
/// Seconds for which an agent tries to get back to its place.
pub(super) const RETURN_SECONDS: f32 = 2.0;
