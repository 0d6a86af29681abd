//! The route of a group, with the room that there is on either side of it.

use bevy::math::DVec2;

use crate::grid::Grid;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::changes::Changes;
use crate::search::smoothing::Legs;

/// The lanes end after this many cells, or at the first portal. Members go on from there each by itself.
const MAX_CELLS: usize = 4096;
/// The heading is that of a chord from this many cells behind to as many ahead, so that lanes bend gently.
const CHORD_CELLS: usize = 4;
/// Lanes narrow this many cells before a wall does, and widen as many after.
const FUNNEL_CELLS: usize = 2;
/// Ground that costs over this many times as much as the route beside it is kept off.
const MAX_COST_RATIO: f32 = 2.0;

/// A cross-section of the lanes. There is one for each cell of their length.
#[derive(Clone, Copy)]
struct Section {
    point: DVec2,
    heading: DVec2,
    /// How far to the left and to the right a member can stand, in world units.
    room: [f64; 2],
    /// The distance along the route of the last section, up to this one, that is too narrow for the formation.
    last_narrow: f64,
}

pub(super) struct Lanes {
    /// Never empty.
    sections: Vec<Section>,
    pub(super) floor: i32,
    /// The distance between two sections.
    step: f64,
    /// How far the outermost lanes are from the middle, where there is room.
    pub(super) half_width: f64,
}

impl Lanes {
    /// Lanes of no width along the legs.
    pub(super) fn along(legs: &Legs, step: f64) -> Self {
        let walked = legs.info.iter().take_while(|info| !info.kind.is_crossing()).count();
        let mut points = vec![legs.points[0].as_dvec2()];
        let mut along = step;
        for ends in legs.points[..walked].array_windows::<2>() {
            let [from, to] = ends.map(|point| point.as_dvec2());
            while along <= from.distance(to) && points.len() < MAX_CELLS {
                points.push(from.move_towards(to, along));
                along += step;
            }
            along -= from.distance(to);
        }
        let whole = (legs.points[walked - 1] - legs.points[0]).as_dvec2().normalize_or(DVec2::Y);
        let section = |index: usize| {
            let chord = points[(index + CHORD_CELLS).min(points.len() - 1)]
                - points[index.saturating_sub(CHORD_CELLS)];
            let heading = chord.normalize_or(whole);
            Section {
                point: points[index],
                heading,
                room: [0.0; 2],
                last_narrow: f64::NEG_INFINITY,
            }
        };
        Self {
            sections: (0..points.len()).map(section).collect(),
            floor: legs.info[0].floor,
            step,
            half_width: 0.0,
        }
    }

    /// Finds the room for lanes up to `half_width` from the middle. A tree or a rock takes none: members go round it.
    pub(super) fn widen(&mut self, rule: &StepRule, half_width: f64) {
        self.half_width = half_width;
        let reach = ((2.0 * half_width / self.step) as u32).saturating_add(1).min(u64::BITS - 3);
        for (side, sign) in [1.0, -1.0].into_iter().enumerate() {
            let blocked: Vec<_> = self
                .sections
                .iter()
                .map(|section| self.blocked_beside(rule, section, sign, reach + 2))
                .collect();
            let near = |index: Option<usize>| {
                index
                    .and_then(|index| blocked.get(index))
                    .map_or(0, |&bits| bits | bits << 1 | bits >> 1)
            };
            let free_cells = |index: usize| {
                let here = blocked[index];
                let [far_behind, behind, ahead, far_ahead] =
                    [-2, -1, 1, 2].map(|by| near(index.checked_add_signed(by)));
                let is_long = behind & (far_behind | ahead) | ahead & far_ahead;
                (here & (here >> 1 & here >> 2 | is_long)).trailing_zeros().min(reach)
            };
            let free: Vec<_> = (0..blocked.len()).map(free_cells).collect();
            for (index, section) in self.sections.iter_mut().enumerate() {
                let window = free
                    .iter()
                    .take(index + FUNNEL_CELLS + 1)
                    .skip(index.saturating_sub(FUNNEL_CELLS));
                section.room[side] = f64::from(window.copied().min().unwrap_or(0)) * self.step;
            }
        }
        let mut last_narrow = f64::NEG_INFINITY;
        for (index, section) in self.sections.iter_mut().enumerate() {
            if section.room[0] + section.room[1] < half_width {
                last_narrow = index as f64 * self.step;
            }
            section.last_narrow = last_narrow;
        }
    }

    /// One bit for each of the `count` cells on one side of a section, which is set if the body should not stand there.
    fn blocked_beside(&self, rule: &StepRule, section: &Section, sign: f64, count: u32) -> u64 {
        let max_cost =
            MAX_COST_RATIO * rule.cost(rule.coord_at(section.point, self.floor)).to_f32();
        let point = |cells: u32| {
            section.point + section.heading.perp() * (sign * f64::from(cells) * self.step)
        };
        let is_blocked = |&index: &u32| {
            let coord = rule.coord_at(point(index + 1), self.floor);
            !rule.fits(coord)
                || rule.cost(coord).to_f32() > max_cost
                || rule.is_fenced_between(point(index), point(index + 1), self.floor)
        };
        (0..count).filter(is_blocked).fold(0, |bits, index| bits | 1 << index)
    }

    /// Whether an edit has put a wall on the route.
    pub(super) fn is_cut(&self, grid: &Grid, changes: &Changes) -> bool {
        let ground = StepRule::point(grid);
        let mut coords =
            self.sections.iter().map(|section| ground.coord_at(section.point, self.floor));
        !changes.is_empty() && coords.any(|coord| changes.touches(coord) && !ground.fits(coord))
    }

    pub(super) fn length(&self) -> f64 {
        (self.sections.len() - 1) as f64 * self.step
    }

    fn at(&self, along: f64) -> &Section {
        &self.sections[((along / self.step + 0.5) as usize).min(self.sections.len() - 1)]
    }

    pub(super) fn heading(&self, along: f64) -> DVec2 {
        self.at(along).heading
    }

    /// The distance along the route of the last narrow place before this one.
    pub(super) fn last_narrow(&self, along: f64) -> f64 {
        self.at(along).last_narrow
    }

    /// The distance along the route of the section that is nearest to a position.
    pub(super) fn nearest(&self, position: DVec2) -> f64 {
        let distance = |&index: &usize| self.sections[index].point.distance_squared(position);
        (0..self.sections.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0)
            as f64
            * self.step
    }

    /// A point of the lane that is `left` of the middle. The lanes move over to keep off a wall, and close up between two.
    pub(super) fn point(&self, along: f64, left: f64) -> DVec2 {
        let &Section { point, heading, room: [to_left, to_right], .. } = self.at(along);
        let half_width = self.half_width.min(to_left.midpoint(to_right));
        let middle = f64::max(0.0, half_width - to_right).min(to_left - half_width);
        let share =
            if self.half_width > 0.0 { (left / self.half_width).clamp(-1.0, 1.0) } else { 0.0 };
        point + heading.perp() * (middle + share * half_width)
    }
}
