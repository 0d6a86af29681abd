use bevy::math::{DAffine2, DMat2, DVec2, IVec2};

use super::{Sweep, WallContact};
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::placement::Placement;
use crate::grid::storage::cell_set::CellSet;

const SAMPLES: u32 = 300;
const TOLERANCE: f64 = 1e-7;

/// Unit squares, flipped oblongs, turned diamonds, and hexes both regular and squashed.
fn placements() -> [(DAffine2, bool); 5] {
    let affine = |axes: [f64; 4], angle: f64| {
        let axes = DMat2::from_angle(angle) * DMat2::from_cols_array(&axes);
        DAffine2::from_mat2_translation(axes, DVec2::new(3.5, -20.25))
    };
    [
        (DAffine2::IDENTITY, false),
        (affine([2.0, 0.0, 0.0, -1.0], 0.0), false),
        (affine([16.0, -8.0, 16.0, 8.0], 0.3), false),
        (affine([1.0, 0.0, 0.5, 0.75_f64.sqrt()], 0.0), true),
        (affine([3.0, 1.0, 0.0, 2.0], 1.0), true),
    ]
}

/// A cell's corners in the world. A hex's corner is the mean of the three centres that meet there.
fn outline(to_world: DAffine2, is_hex: bool, cell: IVec2) -> Vec<DVec2> {
    let corners = if is_hex {
        let around = [[1, 0], [0, 1], [-1, 1], [-1, 0], [0, -1], [1, -1]].map(IVec2::from);
        (0..6).map(|at| (around[at] + around[(at + 1) % 6]).as_dvec2() / 3.0).collect()
    } else {
        [[0.5, 0.5], [-0.5, 0.5], [-0.5, -0.5], [0.5, -0.5]].map(DVec2::from).to_vec()
    };
    corners.iter().map(|&corner| to_world.transform_point2(cell.as_dvec2() + corner)).collect()
}

/// The distance from a point to a convex outline, which is zero inside it.
fn distance_to(outline: &[DVec2], point: DVec2) -> f64 {
    let mut nearest = f64::INFINITY;
    let mut edges_to_the_left = 0;
    for (at, &start) in outline.iter().enumerate() {
        let edge = outline[(at + 1) % outline.len()] - start;
        let along = ((point - start).dot(edge) / edge.length_squared()).clamp(0.0, 1.0);
        nearest = nearest.min(point.distance(start + edge * along));
        edges_to_the_left += usize::from(edge.perp_dot(point - start) < 0.0);
    }
    if edges_to_the_left == 0 || edges_to_the_left == outline.len() { 0.0 } else { nearest }
}

fn first_contact(sweep: &Sweep, walls: &[IVec2], from: DVec2, to: DVec2) -> Option<WallContact> {
    let walls: CellSet = walls.iter().map(|&xy| LatticeCoord { xy, floor: 0 }).collect();
    sweep.first_contact(from, to, |key, y| walls.row(key, y))
}

/// Sweeps random lines among random walls, and compares each with distances sampled along it.
fn check_against_sampling(to_world: DAffine2, is_hex: bool, radius_in_cells: f64) {
    let mut rng = fastrand::Rng::with_seed(3);
    let placement = Placement::new(to_world, is_hex);
    let radius = radius_in_cells * placement.width;
    let sweep = Sweep { placement: &placement, radius, floor: 0 };
    let mut hits = 0;
    let mut misses = 0;
    // Four pages meet at the origin, and the longest lines are swept in several pieces.
    for extent in [4, 8, 30].repeat(30) {
        let mut cell = || IVec2::new(rng.i32(-extent..extent), rng.i32(-extent..extent));
        let walls = [cell(), cell(), cell(), cell(), cell()];
        let outlines = walls.map(|wall| outline(to_world, is_hex, wall));
        let clearance = |point| {
            outlines.iter().map(|wall| distance_to(wall, point)).fold(f64::INFINITY, f64::min)
        };
        let mut jitter = || DVec2::new(rng.f64(), rng.f64()) * 2.0 - 1.0;
        let from = to_world.transform_point2(jitter() * f64::from(extent));
        // Lines are aimed near a wall, so that many graze it. Some stop short.
        let aim = walls[0].as_dvec2() + jitter() * (1.0 + radius_in_cells);
        let to = from.lerp(to_world.transform_point2(aim), 0.3 + 1.2 * rng.f64());
        if clearance(from) <= radius {
            continue;
        }

        let contact = first_contact(&sweep, &walls, from, to);
        let case =
            format!("{to_world}, radius {radius}, {from} to {to} among {walls:?}: {contact:?}");
        let stop = from.lerp(to, contact.map_or(1.0, |contact| contact.share));
        for sample in 0..=SAMPLES {
            let point = from.lerp(stop, f64::from(sample) / f64::from(SAMPLES));
            assert!(clearance(point) > radius - TOLERANCE, "passed through a wall: {case}");
        }
        let Some(contact) = contact else {
            misses += 1;
            continue;
        };
        hits += 1;
        assert!((0.0..=1.0).contains(&contact.share), "off the line: {case}");
        assert!(clearance(stop) < radius + TOLERANCE, "stopped short: {case}");
        assert!((contact.normal.length() - 1.0).abs() < TOLERANCE, "not a unit normal: {case}");
        assert!(clearance(stop - contact.normal * radius) < TOLERANCE, "wrong normal: {case}");
        assert_eq!(contact.depth, 0.0, "{case}");
    }
    assert!(hits >= 5 && misses >= 5, "{hits} hits and {misses} misses prove too little");
}

#[test]
fn contacts_agree_with_sampled_distances() {
    for (to_world, is_hex) in placements() {
        for radius in [0.01, 0.3, 0.5, 1.7] {
            check_against_sampling(to_world, is_hex, radius);
        }
    }
}

#[test]
fn overlapping_body_may_leave_a_wall_but_go_no_deeper() {
    let placement = Placement::new(DAffine2::IDENTITY, false);
    let sweep = Sweep { placement: &placement, radius: 0.4, floor: 0 };
    // The wall's face is at x = 0.5, so the body is 0.1 inside.
    let from = DVec2::new(0.8, 0.0);
    let moving = |by| first_contact(&sweep, &[IVec2::ZERO], from, from + by);

    assert!(moving(DVec2::X).is_none());
    assert!(moving(DVec2::Y).is_none());
    let contact = moving(DVec2::new(-0.1, 0.3)).unwrap();
    assert_eq!(contact.share, 0.0);
    assert!(contact.normal.abs_diff_eq(DVec2::X, TOLERANCE));
    assert!((contact.depth - 0.1).abs() < TOLERANCE);
}
