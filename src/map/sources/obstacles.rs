//! Shapes that block cells, tag them or change their cost.

use bevy::math::{DAffine2, DVec2};
use bevy::prelude::*;

use super::shape_tracker::ShapeTracker;
use crate::grid::cell_properties::CellProperties;
use crate::grid::cell_properties::NavSight;
use crate::grid::cost::CellCost;
use crate::grid::error::GridError;
use crate::grid::terrain::NavTerrain;
use crate::map::overlays::Source;
use crate::map::rasterize::Polygon;

/// The most points of a polygon or a polyline.
const MAX_POINTS: usize = 4096;

/// Blocks every cell that its shape overlaps. Touching a cell's edge is no overlap.
///
/// The shape lies in the grid's plane about its entity, in the entity's own units, and follows it as it
/// moves, turns, scales, changes floor or is disabled. One with no extent, a value that is not finite,
/// a cost out of range or over 4,096 points gets one warning and has no effect.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_navgrid::prelude::*;
/// fn spawn(mut commands: Commands) {
///     commands.spawn((NavObstacle::rectangle(Vec2::new(64.0, 32.0)), Transform::from_xyz(100.0, 0.0, 0.0)));
///     commands.spawn((NavObstacle::circle(24.0).with_cost(4.0), Transform::from_xyz(0.0, 80.0, 0.0)));
/// }
/// ```
// Saved format: the type path and the names of the fields are frozen.
#[derive(Component, Debug, Clone, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_navgrid"]
#[require(Transform)]
pub struct NavObstacle {
    shape: ObstacleShape,
    solid: bool,
    cost: Option<f32>,
    terrain: NavTerrain,
    #[reflect(default)]
    sight: Option<NavSight>,
    #[reflect(default)]
    is_bridge: bool,
}

/// The outline of a [`NavObstacle`].
// Saved format: the type path and the names of the variants are frozen.
#[derive(Debug, Clone, PartialEq, Reflect)]
#[type_path = "bevy_navgrid::map::obstacle"]
#[type_name = "Shape"]
#[non_exhaustive]
pub enum ObstacleShape {
    /// From [`NavObstacle::rectangle`].
    #[non_exhaustive]
    Rectangle {
        /// The width and height.
        size: Vec2,
    },
    /// From [`NavObstacle::capsule`] or [`NavObstacle::circle`].
    #[non_exhaustive]
    Capsule {
        /// The radius of the caps.
        radius: f32,
        /// The length between the caps, which is zero for a circle.
        length: f32,
    },
    /// From [`NavObstacle::polyline`].
    Polyline(Vec<Vec2>),
    /// From [`NavObstacle::polygon`].
    Polygon(Vec<Vec2>),
}

/// A square of one world unit.
impl Default for NavObstacle {
    fn default() -> Self {
        Self::rectangle(Vec2::ONE)
    }
}

impl NavObstacle {
    const fn new(shape: ObstacleShape) -> Self {
        Self {
            shape,
            solid: true,
            cost: None,
            terrain: NavTerrain::NONE,
            sight: None,
            is_bridge: false,
        }
    }

    /// A rectangle of this width and height, centred on the entity.
    pub const fn rectangle(size: Vec2) -> Self {
        Self::new(ObstacleShape::Rectangle { size })
    }

    /// A disc, centred on the entity.
    pub const fn circle(radius: f32) -> Self {
        Self::capsule(radius, 0.0)
    }

    /// An upright capsule, centred on the entity. `length` is without the two caps, as in `Capsule2d`.
    pub const fn capsule(radius: f32, length: f32) -> Self {
        Self::new(ObstacleShape::Capsule { radius, length })
    }

    /// A line with no thickness. Where it runs exactly between cells it blocks none: use a
    /// [`NavFence`](crate::NavFence) there.
    pub fn polyline(points: impl IntoIterator<Item = Vec2>) -> Self {
        Self::new(ObstacleShape::Polyline(points.into_iter().take(MAX_POINTS + 1).collect()))
    }

    /// A filled polygon, which may be concave and go round either way.
    pub fn polygon(corners: impl IntoIterator<Item = Vec2>) -> Self {
        Self::new(ObstacleShape::Polygon(corners.into_iter().take(MAX_POINTS + 1).collect()))
    }

    /// Gives the cells a cost from 0.01 to 10,000 in place of their own, and does not block them. Of
    /// several on one cell the highest above the plane decides, and on a tie the more expensive.
    #[must_use]
    pub fn with_cost(self, cost: f32) -> Self {
        Self { cost: Some(cost), ..self.passable() }
    }

    /// Adds terrain tags to the cells. They are still blocked, as a door is, unless it is also
    /// [passable](Self::passable).
    #[must_use]
    pub fn with_terrain(self, terrain: NavTerrain) -> Self {
        Self { terrain, ..self }
    }

    /// Does not block the cells.
    #[must_use]
    pub fn passable(self) -> Self {
        Self { solid: false, ..self }
    }

    /// Lets sight through although it blocks the cells, or stops sight although it is [passable](Self::passable).
    #[must_use]
    pub fn with_sight(self, sight: NavSight) -> Self {
        Self { sight: Some(sight), ..self }
    }

    /// Opens the cells. It hides all tiles there, with their costs and tags, and the shapes that are lower above the plane.
    #[must_use]
    pub fn bridge(self) -> Self {
        Self { is_bridge: true, ..self.passable() }
    }

    /// The outline.
    pub const fn shape(&self) -> &ObstacleShape {
        &self.shape
    }

    /// Whether it blocks its cells.
    pub const fn is_solid(&self) -> bool {
        self.solid
    }

    /// What [`Self::with_cost`] has set.
    pub const fn cost(&self) -> Option<f32> {
        self.cost
    }

    /// What [`Self::with_terrain`] has set.
    pub const fn terrain(&self) -> NavTerrain {
        self.terrain
    }

    /// What [`Self::with_sight`] has set.
    pub const fn sight(&self) -> Option<NavSight> {
        self.sight
    }

    /// Whether it is a [bridge](Self::bridge).
    pub const fn is_bridge(&self) -> bool {
        self.is_bridge
    }

    fn properties(&self) -> Result<CellProperties, GridError> {
        let cost = self.cost.map(CellCost::new).transpose()?;
        let Self { solid, terrain, sight, is_bridge, .. } = *self;
        Ok(CellProperties { solid, cost, terrain, sight, is_bridge })
    }

    /// `None` if the shape has no extent, is not finite, or has too many points.
    fn to_polygon(&self) -> Option<Polygon> {
        let polygon = match &self.shape {
            ObstacleShape::Rectangle { size } if size.min_element() > 0.0 => {
                Polygon::rectangle(size.as_dvec2() / -2.0, size.as_dvec2() / 2.0)
            }
            &ObstacleShape::Capsule { radius, length } if radius > 0.0 && length >= 0.0 => {
                Polygon::capsule(
                    [-0.5, 0.5].map(|end| DVec2::new(0.0, end * f64::from(length))),
                    radius.into(),
                )
            }
            ObstacleShape::Polyline(points) | ObstacleShape::Polygon(points)
                if points.len() <= MAX_POINTS =>
            {
                Polygon::chain(
                    points.iter().map(|point| point.as_dvec2()),
                    matches!(self.shape, ObstacleShape::Polygon(_)),
                )
            }
            _ => return None,
        };
        polygon.is_valid().then_some(polygon)
    }
}

pub(crate) fn follow_obstacles(
    obstacles: Query<(NameOrEntity, Ref<NavObstacle>)>,
    mut shapes: ShapeTracker,
) {
    for (name, obstacle) in &obstacles {
        shapes.update(Source::Obstacle, &name, obstacle.is_changed(), |target| {
            let polygon = obstacle
                .to_polygon()
                .ok_or("its shape has no extent, is not finite, or has over 4096 points")?;
            let properties = obstacle.properties().map_err(|error| error.to_string())?;
            target.draw(&polygon, DAffine2::IDENTITY, properties)
        });
    }
    shapes.remove_unseen(Source::Obstacle);
}
