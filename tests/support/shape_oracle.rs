//! An overlap test of the suite's own: it clips outlines to each cell in the world.

use std::f32::consts::{PI, TAU};

use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::Seed;
use crate::support::game::Game;
use crate::support::model::LAYOUTS;
use crate::support::walls::outline;

const CELL: Vec2 = Vec2::new(20.0, 14.0);

#[derive(Debug, Clone)]
pub(crate) enum Shape {
    Rectangle(Vec2),
    Circle(f32),
    Capsule {
        radius: f32,
        length: f32,
    },
    Polyline(Vec<Vec2>),
    /// Every corner can be seen from the origin.
    Star(Vec<Vec2>),
}

fn between(rng: &mut Rng, low: f32, high: f32) -> f32 {
    low + rng.f32() * (high - low)
}

impl Shape {
    fn random(rng: &mut Rng, kind: u64) -> Self {
        let (a, b, count) = (between(rng, 2.0, 45.0), between(rng, 2.0, 45.0), rng.u8(4..12));
        let turn = if rng.bool() { TAU } else { -TAU } / f32::from(count);
        let points = (0..count)
            .map(|index| Vec2::from_angle(f32::from(index) * turn) * between(rng, 5.0, 70.0))
            .collect();
        match kind % 5 {
            0 => Self::Rectangle(Vec2::new(a, b) * 2.0),
            1 => Self::Circle(a),
            2 => Self::Capsule { radius: a / 2.0, length: 2.0 * b },
            3 => Self::Polyline(points),
            _ => Self::Star(points),
        }
    }

    /// Convex pieces that make it up.
    fn pieces(&self) -> Vec<Vec<Vec2>> {
        match *self {
            Self::Rectangle(size) => {
                vec![outline(CellLayout::Square).iter().map(|&at| Vec2::from(at) * size).collect()]
            }
            Self::Circle(radius) => Self::Capsule { radius, length: 0.0 }.pieces(),
            Self::Capsule { radius, length } => {
                let cap = (0..=48).map(|step| Vec2::from_angle(step as f32 * PI / 48.0) * radius);
                let cap = cap.map(|point| point + Vec2::Y * length / 2.0);
                vec![cap.clone().chain(cap.map(|point| -point)).collect()]
            }
            Self::Polyline(ref points) => points.windows(2).map(<[Vec2]>::to_vec).collect(),
            Self::Star(ref points) => sides(points).map(|(a, b)| vec![Vec2::ZERO, a, b]).collect(),
        }
    }
}

fn sides<T: Copy>(corners: &[T]) -> impl Iterator<Item = (T, T)> {
    (0..corners.len()).map(|index| (corners[index], corners[(index + 1) % corners.len()]))
}

/// Whether Sutherland and Hodgman's clipping leaves anything of `piece` in a convex window about `centre`.
fn shows_through(piece: &[DVec2], window: &[DVec2], centre: DVec2) -> bool {
    let left = sides(window).fold(piece.to_vec(), |piece, (a, b)| {
        let depth = |point: DVec2| (b - a).perp_dot(point - a) / (b - a).perp_dot(centre - a);
        let kept = sides(&piece).flat_map(|(from, to)| {
            let (near, far) = (depth(from), depth(to));
            [
                (near >= 0.0).then_some(from),
                (near * far < 0.0).then(|| from.lerp(to, near / (near - far))),
            ]
        });
        kept.flatten().collect()
    });
    !left.is_empty()
}

/// Lays random shapes, moved, turned, stretched and mirrored, over every layout, and checks each cell.
pub(crate) fn check_random_shapes<B: Bundle>(game: &mut Game, bundle: impl Fn(Shape) -> B) {
    let mut blocked = 0;
    for seed in 0..450 {
        let (_seed, rng) = (Seed(seed), &mut Rng::with_seed(seed));
        let layout = LAYOUTS[seed as usize % LAYOUTS.len()];
        let grid = Grid::from_fn(layout, UVec2::splat(14), |_| Some(1.0)).unwrap();
        let grid = grid.with_placement(Vec2::new(-90.0, 31.0), CELL).unwrap();
        let centre = grid.position_of((rng.i32(0..14), rng.i32(0..14))) + CELL * rng.f32();
        let scale = Vec3::new(between(rng, 0.5, 1.5), between(rng, 0.5, 1.5), 1.0);
        let transform = Transform::from_translation(centre.extend(0.0))
            .with_rotation(Quat::from_rotation_z(between(rng, 0.0, TAU)))
            .with_scale(if rng.bool() { scale } else { scale.with_x(-scale.x) });
        let shape = Shape::random(rng, seed);
        game.insert_resource(NavGrid::from(grid.clone()));
        let entity = game.add((transform, bundle(shape.clone())));
        game.update();

        let to_world = |&point: &Vec2| transform.transform_point(point.extend(0.0)).xy().as_dvec2();
        let pieces: Vec<Vec<_>> =
            shape.pieces().iter().map(|piece| piece.iter().map(to_world).collect()).collect();
        for cell in grid.cells() {
            let centre = grid.position_of(cell).as_dvec2();
            let overlaps = |share: f32| {
                let corner = |&at: &[f32; 2]| centre + (Vec2::from(at) * CELL * share).as_dvec2();
                let window: Vec<_> = outline(layout).iter().map(corner).collect();
                pieces.iter().any(|piece| shows_through(piece, &window, centre))
            };
            // A shape that ends within a hair of the cell's edge may go either way.
            let is_open = game.grid().is_open(cell);
            let is_right = if is_open { !overlaps(0.99) } else { overlaps(1.01) };
            assert!(is_right, "{cell} of {layout:?} is open: {is_open}; {shape:?} {transform:?}");
            blocked += usize::from(!is_open);
        }
        game.agent(entity).despawn();
    }
    assert!(blocked > 4500, "only {blocked} cells were blocked");
}
