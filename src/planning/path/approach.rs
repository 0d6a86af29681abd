//! The end of a path that leads to a moving entity.

use bevy::math::DVec2;
use bevy::prelude::*;

use super::Path;
use crate::grid::agent::step_rule::StepRule;
use crate::search::smoothing::{PointKind, WaypointInfo};

/// How an agent comes to the end of its path.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Approach {
    /// The entity that the path leads to.
    pub(crate) target: Option<Entity>,
    /// How far before the last waypoint the agent stops, in world units.
    pub(crate) stop_short: f32,
    pub(crate) braking: Braking,
    /// Whether the target's moves so far call for no search.
    pub(crate) keeps_up: bool,
    is_aimed: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) enum Braking {
    /// As the agent's acceleration allows.
    #[default]
    ToStop,
    /// The end will have moved on by the time that the agent is there.
    Never,
    /// From full speed, over at least this many world units.
    Over(f32),
}

impl Path {
    /// Whether the legs have left the route, to end on a target that has moved.
    pub(crate) fn is_aimed(&self) -> bool {
        self.approach.is_aimed
    }

    /// Ends the legs with those through `points`, which start at the waypoint with the index `from`. Without one, they start
    /// where the agent is. No checkpoint or portal may be ahead.
    pub(crate) fn aim(
        &mut self,
        rule: &StepRule,
        from: Option<usize>,
        points: impl Iterator<Item = DVec2>,
    ) {
        let floor = self.leg.floor;
        let last = WaypointInfo { step: self.route.last().step, floor, kind: PointKind::Corner };
        if from.is_none() {
            self.legs.info[0] = WaypointInfo { step: self.step(), ..last };
            self.legs.points[0] = self.cursor.position.as_vec2();
            self.cursor.next = 1;
        }
        let kept = from.map_or(1, |index| index + 1);
        self.edit_legs(|legs| {
            legs.points.truncate(kept);
            legs.points.extend(points.map(|point| point.as_vec2()));
            legs.info.truncate(kept);
            legs.info.resize(legs.points.len(), last);
            legs.measure(rule.grid.cell_width());
        });
        for point in &self.legs.points[kept..] {
            self.bounds.rect =
                self.bounds.rect.union_point(rule.coord_at(point.as_dvec2(), floor).xy);
        }
        self.bounds.mask = None;
        self.approach.is_aimed = true;
        self.end_has_moved = true;
        self.goal_has_moved = false;
        self.is_partial = false;
        self.route.is_partial = false;
    }
}
