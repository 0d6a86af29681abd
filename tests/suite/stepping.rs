//! Agents with `Stepping`.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::Seed;
use crate::support::model::Model;
use crate::support::sketch::Sketch;
use crate::support::stepping_crowd::SteppingCrowd;
use crate::support::walls::clearance;
use crate::support::warnings::{assert_one, warnings};

#[derive(Resource, Default)]
struct Entered(Vec<(IVec2, IVec2)>);

fn recording(grid: Grid) -> SteppingCrowd {
    let mut crowd = SteppingCrowd::on(grid);
    crowd.init_resource::<Entered>().add_observer(
        |step: On<CellEntered>, mut log: ResMut<Entered>| {
            log.0.push((step.from.xy(), step.to.xy()))
        },
    );
    crowd
}

fn entered(crowd: &SteppingCrowd) -> Vec<(i32, i32)> {
    crowd.world().resource::<Entered>().0.iter().map(|&(_, cell)| cell.into()).collect()
}

fn walker(goal: impl Into<NavPlace>) -> impl Bundle {
    (Stepping::new(6.0), PathRequest::to(goal))
}

fn holder(crowd: &SteppingCrowd, cell: (i32, i32)) -> Option<Entity> {
    crowd.world().resource::<Reservations>().holder(cell)
}

#[test]
fn it_announces_each_cell_and_keeps_its_rate() {
    let mut crowd = recording(Sketch("S../##./G..").four_way());
    let agent = crowd.add((0, 0), walker((0, 2)));
    crowd.plan();
    assert_eq!(crowd.run_to(&[IVec2::new(0, 2)], 100), 61);
    assert_eq!(entered(&crowd), [(1, 0), (2, 0), (2, 1), (2, 2), (1, 2), (0, 2)]);
    assert_eq!((crowd.position(agent), crowd.outcomes(agent)), (Vec2::new(0.0, 2.0), vec![Ok(())]));
}

#[test]
fn on_command_it_takes_one_step_a_turn() {
    let mut crowd = recording(Sketch("....").four_way());
    let agent = crowd.add((0, 0), (Stepping::new(6.0).on_command(), PathRequest::to((3, 0))));
    crowd.turn();
    crowd.run_frames(60);
    assert_eq!(entered(&crowd), [(1, 0)]);
    assert_eq!(crowd.path(agent).unwrap().remaining_cost(), 2.0);
    crowd.agent(agent).insert(PathRequest::to((0, 0)));
    crowd.turn();
    crowd.run_frames(60);
    assert_eq!((entered(&crowd), crowd.outcomes(agent)), (vec![(1, 0), (0, 0)], vec![Ok(())]));
}

#[test]
fn a_pause_and_a_new_rate_take_effect_after_the_step_under_way() {
    let mut crowd = recording(Sketch("....").four_way());
    let agent = crowd.add((0, 0), walker((3, 0)));
    crowd.plan();
    crowd.run_frames(5);
    let mut stepping = crowd.agent(agent).into_mut::<Stepping>().unwrap();
    stepping.set_paused(true);
    stepping.set_rate(2.0);
    assert_eq!((stepping.is_paused(), stepping.rate()), (true, 2.0));
    crowd.run_frames(7);
    assert_eq!(crowd.position(agent), Vec2::X);
    crowd.run_frames(600);
    assert_eq!((entered(&crowd), crowd.outcomes(agent)), (vec![(1, 0)], vec![]));

    crowd.agent(agent).into_mut::<Stepping>().unwrap().set_paused(false);
    let frames = crowd.run_to(&[IVec2::new(3, 0)], 100);
    assert!((60..=62).contains(&frames), "two steps of half a second took {frames} frames");
}

#[test]
fn of_two_at_a_crossroads_one_waits() {
    let mut crowd = SteppingCrowd::on(Sketch("#B#/A../#.#").four_way());
    crowd.add((0, 1), walker((2, 1)));
    crowd.add((1, 0), walker((1, 2)));
    crowd.run_to(&[IVec2::new(2, 1), IVec2::new(1, 2)], 60);
}

#[test]
fn two_do_not_cross_on_diagonals() {
    let mut crowd = SteppingCrowd::on(Sketch("../..").eight_way());
    crowd.add((0, 0), walker((1, 1)));
    crowd.add((1, 0), walker((0, 1)));
    crowd.run_to(&[IVec2::new(1, 1), IVec2::new(0, 1)], 60);
}

#[test]
fn two_pass_in_a_corridor_wherever_its_bay_is() {
    for (bay, diagonals) in
        (1..29).flat_map(|bay| [(bay, Diagonals::Never), (bay, Diagonals::NoCornerCutting)])
    {
        println!("bay at {bay}");
        let cost = |cell: NavCell| (cell.y == 0 || cell.x == bay).then_some(1.0);
        let mut crowd = SteppingCrowd::on(
            Grid::from_fn(CellLayout::Square, UVec2::new(30, 2), cost)
                .unwrap()
                .with_diagonals(diagonals),
        );
        crowd.add((0, 0), walker((29, 0)));
        crowd.add((29, 0), walker((0, 0)));
        crowd.run_to(&[IVec2::new(29, 0), IVec2::ZERO], 1000);
    }
}

#[test]
fn an_idle_agent_makes_way_and_returns() {
    let mut crowd = SteppingCrowd::on(Sketch("......./####.##").four_way());
    crowd.add((0, 0), walker((6, 0)));
    crowd.add((2, 0), Stepping::new(6.0));
    crowd.run_to(&[IVec2::new(6, 0), IVec2::new(2, 0)], 200);
}

#[test]
fn one_that_holds_its_ground_is_gone_round_or_reported() {
    for (sketch, outcome) in [("S.X.G/.###./.....", Ok(())), ("S.X.G", Err(PathError::Stuck))] {
        let mut crowd = SteppingCrowd::on(Sketch(sketch).four_way());
        let agent = crowd.add((0, 0), walker((4, 0)));
        let guard = crowd.add((2, 0), Stepping::new(6.0).hold_ground());
        (0..900).for_each(|_| crowd.tick());
        assert_eq!((crowd.outcomes(agent), crowd.cell(guard)), (vec![outcome], IVec2::new(2, 0)));
    }
}

#[test]
fn two_in_a_corridor_without_a_bay_both_come_to_an_end() {
    let mut crowd = SteppingCrowd::on(Sketch("......").four_way());
    crowd.add((0, 0), walker((5, 0)));
    crowd.add((5, 0), walker((0, 0)));
    (0..3000).for_each(|_| crowd.tick());
    assert_eq!(crowd.all_outcomes().len(), 2);
    assert!(crowd.all_outcomes().iter().any(|(_, outcome)| *outcome == Err(PathError::Stuck)));
}

#[test]
fn many_sent_to_one_cell_all_arrive_and_then_stand_still() {
    let mut crowd = SteppingCrowd::on(
        Grid::from_fn(CellLayout::Square, UVec2::splat(20), |_| Some(1.0)).unwrap(),
    );
    (0..20).for_each(|x| _ = crowd.add((x, 0), walker((10, 10))));
    (0..1500).for_each(|_| crowd.tick());
    assert!(crowd.agents.iter().all(|&agent| crowd.outcomes(agent) == [Ok(())]));
    let settled = crowd.cells();
    for _ in 0..100 {
        crowd.tick();
        assert_eq!(crowd.cells(), settled);
    }
}

#[test]
fn agents_spawned_on_one_cell_spread_out() {
    let mut crowd = SteppingCrowd::on(
        Grid::from_fn(CellLayout::Square, UVec2::splat(9), |_| Some(1.0)).unwrap(),
    );
    (0..20).for_each(|_| _ = crowd.add((4, 4), Stepping::new(6.0)));
    crowd.run_frames(200);
    crowd.tick();
    assert_eq!(crowd.world().resource::<Reservations>().cells().count(), 20);
}

#[test]
fn a_reservation_goes_with_a_teleport_or_a_despawn() {
    let mut crowd = SteppingCrowd::on(Sketch("........").four_way());
    let agent = crowd.add((0, 0), walker((3, 0)));
    crowd.plan();
    crowd.run_frames(2);
    assert_eq!(holder(&crowd, (1, 0)), Some(agent));
    let taken = crowd.world().resource::<Reservations>().cells();
    let round_it = PathRequest::to((4, 0)).with_blocked_cells(taken);
    assert_eq!(crowd.grid().query().find_path((0, 0), &round_it), Err(PathError::Unreachable));

    crowd.agent(agent).insert(Transform::from_xyz(7.0, 0.0, 0.0));
    crowd.update();
    assert_eq!(holder(&crowd, (1, 0)), None);
    crowd.run_to(&[IVec2::new(3, 0)], 100);
    crowd.agent(agent).despawn();
    crowd.update();
    assert_eq!(crowd.world().resource::<Reservations>().cells().count(), 0);
}

#[test]
fn one_that_starts_off_centre_does_not_cut_a_corner() {
    let mut crowd = SteppingCrowd::on(Sketch("#./..").four_way());
    let agent = crowd.spawn_at(Vec2::new(0.55, 0.85), walker((1, 0)));
    for _ in 0..30 {
        crowd.update();
        assert!(clearance(crowd.grid(), crowd.position(agent)) >= 0.3);
    }
    assert_eq!((crowd.position(agent), crowd.outcomes(agent)), (Vec2::X, vec![Ok(())]));
}

#[test]
fn it_turns_back_from_a_new_wall_and_steps_out_of_one() {
    let mut crowd = SteppingCrowd::on(Sketch("S..G/....").four_way());
    let agent = crowd.add((0, 0), walker((3, 0)));
    crowd.plan();
    crowd.run_frames(3);
    crowd.grid_mut().set_blocked((1, 0), true).unwrap();
    crowd.run_to(&[IVec2::new(3, 0)], 100);
    crowd.grid_mut().set_blocked((3, 0), true).unwrap();
    crowd.run_frames(30);
    assert!(crowd.grid().is_open(crowd.cell(agent)));
}

#[test]
fn it_passes_checkpoints_and_takes_stairs() {
    let mut grid = Sketch("....").four_way();
    grid.set_floor(1, &grid.clone()).unwrap();
    grid.add_portal(NavPortal::between((0, 0), NavCell::new(2, 0).on_floor(1))).unwrap();
    let mut crowd = recording(grid);
    let stops = [NavCell::new(2, 0), NavCell::new(3, 0).on_floor(1)];
    let agent = crowd.add((1, 0), (Stepping::new(6.0), PathRequest::through(stops)));
    crowd.walk(agent);
    assert_eq!(entered(&crowd), [(2, 0), (1, 0), (0, 0), (2, 0), (3, 0)]);
    assert_eq!(
        (crowd.outcomes(agent), crowd.world().get(agent)),
        (vec![Ok(())], Some(&NavFloor(1)))
    );
}

#[test]
fn a_wide_body_reserves_all_of_its_cells() {
    let mut crowd = SteppingCrowd::on(Sketch("......../......../......../........").four_way());
    let ogre = crowd.spawn_at(Vec2::splat(0.5), (NavBody::new(1.0), walker((6, 0))));
    let scout = crowd.add((7, 1), walker((0, 0)));
    crowd.run_until(|game| {
        assert!((game.position(ogre) - game.position(scout)).abs().max_element() > 0.99);
        game.all_outcomes().len() == 2
    });
    assert_eq!([crowd.outcomes(ogre), crowd.outcomes(scout)], [[Ok(())], [Ok(())]]);
    assert_eq!([(6, 0), (7, 0), (6, 1), (7, 1)].map(|cell| holder(&crowd, cell)), [Some(ogre); 4]);
}

#[test]
fn a_bad_rate_gets_one_warning() {
    for rate in [f32::NAN, -1.0] {
        let mut crowd = SteppingCrowd::on(Sketch("...").four_way());
        let agent = crowd.add((0, 0), (Stepping::new(rate), PathRequest::to((2, 0))));
        assert_one(&warnings(|| crowd.run_frames(30)), &["rate"]);
        assert_eq!(crowd.position(agent), Vec2::ZERO);
    }
}

#[test]
fn agents_of_differing_rates_on_random_maps_never_conflict_and_all_arrive() {
    for seed in 0..30 {
        let (_seed, rng) = (Seed(seed), &mut Rng::with_seed(seed));
        let layout = [CellLayout::Square, CellLayout::HexRowOdd][usize::from(seed % 3 == 0)];
        let diagonals = [Diagonals::Never, Diagonals::NoCornerCutting][rng.usize(..2)];
        let model = Model::new(layout, diagonals, IVec2::splat(16), |_| {
            (rng.u8(..10) > 0).then(|| f32::from(rng.u8(1..3)))
        });
        let mut crowd = SteppingCrowd::on(model.grid());
        let mut cells: Vec<_> =
            crowd.grid().cells().filter(|&cell| crowd.grid().neighbors(cell).count() > 1).collect();
        rng.shuffle(&mut cells);
        for ends in cells.chunks(2).take(40) {
            if crowd.grid().is_reachable(ends[0], ends[1]) {
                crowd.add(
                    ends[0],
                    (Stepping::new([4.0, 7.0, 20.0][rng.usize(..3)]), PathRequest::to(ends[1])),
                );
            }
        }
        for _ in 0..6000 {
            crowd.tick();
            if crowd.all_outcomes().len() == crowd.agents.len() {
                break;
            }
        }
        assert_eq!(
            crowd.all_outcomes().iter().filter(|(_, outcome)| outcome.is_ok()).count(),
            crowd.agents.len()
        );
    }
}

#[test]
fn one_that_is_put_off_its_route_does_not_dither_between_two_ways() {
    for seed in 0..150 {
        let (_seed, mut rng) = (Seed(seed), Rng::with_seed(seed));
        let wall = rng.i32(1..4)..rng.i32(8..11);
        let cost = |cell: NavCell| (cell.x != 5 || !wall.contains(&cell.y)).then_some(1.0);
        let mut crowd =
            recording(Grid::from_fn(CellLayout::Square, UVec2::splat(12), cost).unwrap());
        let (goal, rate) = (IVec2::new(11, rng.i32(4..8)), [8.0, 30.0, 60.0][rng.usize(..3)]);
        let agent = crowd
            .add((rng.i32(0..3), rng.i32(0..12)), (Stepping::new(rate), PathRequest::to(goal)));
        crowd.run_frames(3);
        let put_on = IVec2::new(rng.i32(3..5), rng.i32(4..8));
        crowd.agent(agent).insert(Transform::from_translation(put_on.as_vec2().extend(0.0)));
        let before = entered(&crowd).len();
        crowd.run_to(&[goal], 400);
        let fewest = crowd.grid().find_path(put_on, goal).unwrap().step_count();
        assert!(entered(&crowd).len() - before <= fewest + 4, "{:?}", entered(&crowd));
    }
}

#[test]
fn a_chaser_arrives_next_to_a_target_that_steps_too() {
    let mut crowd = SteppingCrowd::on(Sketch("......./......./.......").four_way());
    let player = crowd.add((5, 1), Stepping::new(8.0));
    crowd.add((0, 1), (Stepping::new(8.0), PathRequest::to(player)));
    crowd.run_to(&[IVec2::new(5, 1), IVec2::new(4, 1)], 60);
}
