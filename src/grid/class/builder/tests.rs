//! Checks class grids against the step rule, which works each answer out from the map's cells.

use bevy::math::{IVec2, UVec2};
use fastrand::Rng;

use super::*;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::changes::Changes;
use crate::{CellLayout, Diagonals, NavBody, NavFence, NavPortal, NavProfile, NavTerrain};

const WATER: NavTerrain = NavTerrain::from_bits(1);
const DOOR: NavTerrain = NavTerrain::from_bits(2);

/// Small, and across the corner where four pages meet.
const AREA: IRect = IRect { min: IVec2::new(54, 56), max: IVec2::new(73, 70) };

fn random_map(rng: &mut Rng) -> Grid {
    let layout = if rng.u8(..4) == 0 { CellLayout::HexRow } else { CellLayout::Square };
    let rules =
        [Diagonals::Never, Diagonals::NoCornerCutting, Diagonals::OneSideOpen, Diagonals::Always];
    let size = AREA.max.as_uvec2() + UVec2::ONE;
    let grid = Grid::from_fn(layout, size, |cell| AREA.contains(cell.xy()).then_some(1.0)).unwrap();
    grid.with_diagonals(rules[rng.usize(..4)])
}

fn edit(grid: &mut Grid, rng: &mut Rng) {
    let mut random_cell =
        || IVec2::new(rng.i32(AREA.min.x..AREA.max.x), rng.i32(AREA.min.y..AREA.max.y));
    let [cell, far] = [random_cell(), random_cell()];
    let beside = cell + if rng.bool() { IVec2::X } else { IVec2::Y };
    match rng.u8(..12) {
        0..3 => grid.set_blocked(cell, rng.bool()),
        3 | 4 => grid.set_cost(cell, [0.5, 1.0, 3.0][rng.usize(..3)]),
        5..8 => grid.set_terrain(cell, NavTerrain::from_bits(rng.u16(..4))),
        8 => grid.set_fence(NavFence::between(cell, beside), rng.u8(..4) > 0),
        9 => grid.set_fence(NavFence::ledge(cell, beside), true),
        10 => grid.set_fence(NavFence::ledge(beside, cell), true),
        _ => grid.add_portal(NavPortal::one_way(cell, far)),
    }
    .unwrap();
}

fn random_profile(rng: &mut Rng) -> NavProfile {
    match rng.u8(..6) {
        0 => NavProfile::flying().forbid(DOOR),
        1 => NavProfile::only(WATER),
        2 => NavProfile::default().allow(DOOR).with_cost(WATER, 0.25),
        3 => NavProfile::default().forbid(WATER).with_cost(DOOR, 4.0),
        _ => NavProfile::default(),
    }
}

#[test]
fn a_class_grid_agrees_with_the_step_rule_through_edits() {
    let mut open_cells = 0;
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let mut map = random_map(rng);
        let profile = random_profile(rng);
        let body = NavBody::new([0.3, 0.9, 1.4, 2.4][rng.usize(..4)]);
        let mut previous = None;
        for round in 0..8 {
            (0..rng.usize(1..9)).for_each(|_| edit(&mut map, rng));
            let rule = StepRule::new(&map, &body, Some(&profile)).unwrap();
            let class_grid = ClassGridBuilder::new(rule.class(), &map, previous.as_ref()).finish();
            let plain = StepRule::point(class_grid.grid());
            for cell in cells_in(AREA.inflate(1)) {
                let coord = map.layout.coord(cell.into());
                let at = format_args!("seed {seed}, round {round}, {cell}");
                assert_eq!(plain.fits(coord), rule.fits(coord), "{at}");
                if rule.fits(coord) {
                    open_cells += 1;
                    assert_eq!(plain.cost(coord), rule.cost(coord), "{at}");
                    assert_eq!(plain.moves(coord), rule.moves(coord), "{at}");
                    assert!(plain.portals(coord).eq(rule.portals(coord)), "{at}");
                }
            }
            previous = Some(class_grid);
        }
    }
    assert!(open_cells > 40_000, "only {open_cells} cells were open");
}

#[test]
fn a_class_shares_each_page_that_does_not_differ() {
    let mut map = Grid::from_fn(CellLayout::Square, UVec2::splat(192), |_| Some(1.0)).unwrap();
    let profile = NavProfile::default().forbid(WATER);
    let class = ClassRef { footprint: Footprint::Cell, profile: Some(&profile) };
    let own_pages = |map: &Grid| {
        let class_grid = map.class_grid(class).unwrap();
        map.store
            .loaded()
            .filter(|&(slot, _)| !class_grid.grid.store.shares_page(&map.store, slot))
            .count()
    };
    map.set_terrain((100, 100), DOOR).unwrap();
    assert_eq!(own_pages(&map), 0);
    map.set_terrain((30, 30), WATER).unwrap();
    assert_eq!(own_pages(&map), 1);
    map.set_blocked((128, 128), true).unwrap();
    assert_eq!(own_pages(&map), 1);
    map.set_terrain((30, 30), NavTerrain::NONE).unwrap();
    assert_eq!(own_pages(&map), 0);
}

#[test]
fn an_edit_is_for_the_better_exactly_where_a_class_gains_a_cell_a_step_or_a_lower_cost() {
    let mut gains = [0; 2];
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let mut map = random_map(rng);
        let profile = random_profile(rng).forbid(NavTerrain::from_bits(4));
        let body = NavBody::new([0.3, 0.9, 1.4][rng.usize(..3)]);
        for _ in 0..120 {
            let before = map.clone();
            edit(&mut map, rng);
            let [old, new] =
                [&before, &map].map(|grid| StepRule::new(grid, &body, Some(&profile)).unwrap());
            let has_gained =
                cells_in(AREA).map(|cell| map.layout.coord(cell.into())).any(|coord| {
                    new.fits(coord)
                        && (!old.fits(coord)
                            || new.cost(coord) < old.cost(coord)
                            || old.fenced_off(coord).except(new.fenced_off(coord)).count() > 0)
                });
            // For a body of one cell, a wall that loses a fence counts too.
            let has_lost_fence = |coord| {
                let [was, is] =
                    [&before, &map].map(|grid| grid.store.closed(grid.store.node(coord)));
                was.except(is).count() > 0
            };
            if cells_in(AREA).any(|cell| has_lost_fence(map.layout.coord(cell.into())))
                && !has_gained
            {
                continue;
            }
            let changes = Changes::between(&before, &map);
            assert_eq!(!changes.seen_by(new.class()).better.is_empty(), has_gained, "seed {seed}");
            gains[usize::from(has_gained)] += 1;
        }
    }
    assert!(gains.iter().all(|&count| count > 100), "{gains:?}");
}
