//! An agent's size, and the cells that it takes up.
//!
//! Clearance is not stored with the cells. Each [`Footprint`] gets [a grid of its own](crate::grid::class).

use bevy::ecs::prelude::*;
use bevy::math::{DVec2, FloatOrd, IVec2, Vec2};
use bevy::reflect::Reflect;
use bevy::reflect::std_traits::ReflectDefault;

use crate::spawn_order::SpawnOrder;

/// An agent's radius, and where its feet are. Planning and steering both use it.
///
/// Without one, the radius is 0.3 of a cell's width and the feet are at the `Transform`. A cell's
/// width is that of its inscribed circle in the world. Up to half of that, a body fits any open
/// cell. A wider one takes the smallest square block of cells that holds it (on hexes, the fewest
/// rings), goes only where the whole block is open, and pays for the most expensive cell in the block.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_navgrid::prelude::*;
/// fn spawn(mut commands: Commands) {
///     // On cells of 16, this needs gaps of two.
///     commands.spawn((Steering::new(60.0), NavBody::new(14.0)));
/// }
/// ```
// Saved format: the type path and the names of the fields are frozen.
#[derive(Component, Debug, Clone, Copy, Default, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_navgrid"]
#[require(SpawnOrder)]
pub struct NavBody {
    radius: Option<f32>,
    offset: Vec2,
}

impl PartialEq for NavBody {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        // A body with a NaN must still equal itself, or its request would be replaced every tick.
        let parts = |body: &Self| (body.radius.map(FloatOrd), body.offset.to_array().map(FloatOrd));
        (self.radius, self.offset) == (other.radius, other.offset) || parts(self) == parts(other)
    }
}

impl NavBody {
    /// A body with a radius in world units, from zero to 32 cells. Any other fails its requests.
    pub const fn new(radius: f32) -> Self {
        Self { radius: Some(radius), offset: Vec2::ZERO }
    }

    /// Sets the offset from the `Transform` to the feet, in world units. It does not turn or scale
    /// with the agent. Defaults to zero.
    #[must_use]
    pub const fn with_offset(mut self, offset: Vec2) -> Self {
        self.offset = offset;
        self
    }

    /// The radius in world units, or `None` for the default of 0.3 cells.
    pub const fn radius(&self) -> Option<f32> {
        self.radius
    }

    /// The offset from the `Transform` to the feet, in world units.
    pub const fn offset(&self) -> Vec2 {
        self.offset
    }

    /// The radius on a grid whose cells are `cell_width` across, unless it is out of range.
    #[inline]
    pub(crate) fn radius_on(&self, cell_width: f64) -> Option<f64> {
        let radius = self.radius.map_or(0.3 * cell_width, f64::from);
        (0.0..=32.0 * cell_width).contains(&radius).then_some(radius)
    }
}

/// The cells that a body takes up, about the one that it stands on: the clearance that it needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Footprint {
    Cell,
    /// A square with this side. An even one reaches one cell farther up and right than down and left.
    Block(i32),
    /// A hex and this many rings round it.
    Rings(i32),
}

/// One row of a [`Footprint`], as offsets from the cell stood on. Both ends are part of the row.
pub(crate) struct FootprintRow {
    pub(crate) y: i32,
    pub(crate) first_x: i32,
    pub(crate) last_x: i32,
}

impl Footprint {
    /// The smallest footprint that holds a radius given in cell widths.
    pub(super) fn holding(radius: f64, hex: bool) -> Self {
        // A radius of exactly half a cell must not be lost to rounding.
        let holds = |footprint: &Self| footprint.inner_radius() >= radius * (1.0 - 1e-5);
        let mut wider =
            (1..).map(|extra| if hex { Self::Rings(extra) } else { Self::Block(extra + 1) });
        if holds(&Self::Cell) { Self::Cell } else { wider.find(holds).unwrap_or(Self::Cell) }
    }

    /// The radius of the largest circle inside, in cell widths.
    pub(crate) fn inner_radius(self) -> f64 {
        match self {
            Self::Cell => 0.5,
            Self::Block(side) => f64::from(side) / 2.0,
            Self::Rings(rings) => {
                // The nearest notch in the outline, in units of a hex's edge.
                let outwards = f64::from(3 * rings + 1) / 2.0;
                let sideways_squared = if rings % 2 == 0 { 0.75 } else { 0.0 };
                ((outwards * outwards + sideways_squared) / 3.0).sqrt()
            }
        }
    }

    /// From the cell stood on to the middle of the footprint, on the lattice.
    #[inline]
    pub(crate) fn middle(self) -> DVec2 {
        match self {
            Self::Block(side) if side % 2 == 0 => DVec2::splat(0.5),
            _ => DVec2::ZERO,
        }
    }

    /// The lowest and highest offset on either axis.
    pub(crate) fn span(self) -> (i32, i32) {
        match self {
            Self::Cell => (0, 0),
            Self::Block(side) => (-((side - 1) / 2), side / 2),
            Self::Rings(rings) => (-rings, rings),
        }
    }

    /// How many cells from its own an edit can affect a body: its footprint, and those beside a diagonal.
    pub(crate) fn reach(self) -> i32 {
        self.span().1 + 1
    }

    /// The footprint row by row, from the bottom.
    pub(crate) fn rows(self) -> impl Iterator<Item = FootprintRow> {
        let (low, high) = self.span();
        (low..=high).map(move |y| match self {
            Self::Rings(_) => {
                FootprintRow { y, first_x: low.max(low - y), last_x: high.min(high - y) }
            }
            _ => FootprintRow { y, first_x: low, last_x: high },
        })
    }

    pub(crate) fn covers(self, offset: IVec2) -> bool {
        let (low, high) = self.span();
        let third = if matches!(self, Self::Rings(_)) { offset.element_sum() } else { 0 };
        [offset.x, offset.y, third].iter().all(|along| (low..=high).contains(along))
    }

    pub(crate) fn offsets(self) -> impl Iterator<Item = IVec2> {
        self.rows().flat_map(|row| (row.first_x..=row.last_x).map(move |x| IVec2::new(x, row.y)))
    }
}
