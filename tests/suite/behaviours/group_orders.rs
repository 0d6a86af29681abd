//! Orders that send many agents to one place.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::crowd::{Crowd, SLOWEST, mixed};
use crate::support::scenes::{at_each_rate, ground, jitter, open_ground};
use crate::support::warnings::{assert_one, warnings};

fn order(crowd: &mut Crowd, order: GroupOrder) {
    crowd.world_mut().commands().queue(order);
    crowd.world_mut().flush();
}

/// Adds agents of mixed sizes, speeds and priorities, in a loose square about `middle`.
fn spawn_members(crowd: &mut Crowd, rng: &mut Rng, count: usize, middle: Vec2) -> Vec<Entity> {
    let side = (count as f32).sqrt().ceil() as usize;
    let agent = |index| {
        let offset =
            Vec2::new((index % side) as f32, (index / side) as f32) - (side - 1) as f32 / 2.0;
        let start = middle + offset * 1.4 + jitter(rng, 0.2);
        crowd.add(start, mixed(rng))
    };
    (0..count).map(agent).collect()
}

fn bounds(positions: &[Vec2]) -> Rect {
    positions.iter().fold(Rect::EMPTY, |rect, &position| rect.union_point(position))
}

/// Runs to the end, showing `watch` each tick. Returns the seconds from the first arrival to the last.
#[track_caller]
fn march(crowd: &mut Crowd, limit: f32, mut watch: impl FnMut(&mut Crowd)) -> f32 {
    let mut first = f32::INFINITY;
    while crowd.agents.iter().any(|&agent| crowd.world().get::<PathRequest>(agent).is_some()) {
        assert!(crowd.seconds < limit, "only {} have arrived", crowd.all_outcomes().len());
        crowd.tick();
        watch(crowd);
        if !crowd.all_outcomes().is_empty() {
            first = first.min(crowd.seconds);
        }
    }
    crowd.assert_all_arrive_within(limit);
    crowd.seconds - first
}

#[test]
fn a_hundred_mixed_units_march_as_a_block_and_arrive_together() {
    at_each_rate(|rng, rate| {
        let mut crowd = Crowd::at_rate(open_ground(70, 50), rate);
        let members = spawn_members(&mut crowd, rng, 100, Vec2::new(12.0, 20.0));
        let goal = Vec2::new(55.0, 20.0 + 12.0 * rng.f32());
        order(&mut crowd, GroupOrder::new(members, goal).at_slowest_pace());
        let spread = march(&mut crowd, 1.15 * 45.0 / SLOWEST, |crowd| {
            assert!(bounds(&crowd.positions()).size().max_element() < 17.0);
        });
        assert!(spread <= 3.0, "{spread} s");
        let middle = crowd.positions().iter().sum::<Vec2>() / 100.0;
        assert!(middle.distance(goal) < 0.2, "{middle}");
    });
}

#[test]
fn a_line_stands_across_the_way_and_no_two_ways_cross() {
    at_each_rate(|rng, rate| {
        let mut crowd = Crowd::at_rate(open_ground(50, 30), rate);
        let mut rows: Vec<_> = (0..12).collect();
        rng.shuffle(&mut rows);
        let start = |row: &i32| Vec2::new(6.0 + 3.0 * rng.f32(), 4.0 + 2.0 * *row as f32);
        let starts: Vec<_> = rows.iter().map(start).collect();
        let members: Vec<_> = starts.iter().map(|&start| crowd.add(start, ())).collect();
        order(
            &mut crowd,
            GroupOrder::new(members, Vec2::new(40.0, 15.0)).in_formation(Formation::Line),
        );
        march(&mut crowd, 13.0, |_| {});
        for (row, end) in rows.into_iter().zip(crowd.positions()) {
            assert!(
                end.distance(Vec2::new(40.0, 15.0 + 0.9 * (row as f32 - 5.5))) < 0.1,
                "{row} ends at {end}"
            );
        }
    });
}

#[test]
fn an_arrangement_is_kept_round_a_bend() {
    at_each_rate(|rng, rate| {
        let mut crowd =
            Crowd::at_rate(ground(50, 50, |cell| cell.x < 30 && (20..30).contains(&cell.y)), rate);
        let members = spawn_members(&mut crowd, rng, 14, Vec2::splat(10.0));
        let before = crowd.positions();
        let goal = Vec2::new(10.0, 40.0);
        let shift = goal - before.iter().sum::<Vec2>() / 14.0;
        order(
            &mut crowd,
            GroupOrder::new(members, goal).in_formation(Formation::AsTheyStand).at_slowest_pace(),
        );
        let spread = march(&mut crowd, 55.0, |_| {});
        assert!(spread <= 3.0, "{spread} s");
        for (start, end) in before.into_iter().zip(crowd.positions()) {
            assert!(end.distance(start + shift) < 0.3, "{start} to {end}");
        }
    });
}

#[test]
fn a_block_narrows_at_a_gap_and_forms_up_beyond_it() {
    at_each_rate(|rng, rate| {
        let mut crowd = Crowd::at_rate(
            ground(80, 30, |cell| cell.x == 22 && !(14..16).contains(&cell.y)),
            rate,
        );
        let members = spawn_members(&mut crowd, rng, 36, Vec2::new(8.0, 12.0));
        order(&mut crowd, GroupOrder::new(members, Vec2::new(72.0, 15.0)).at_slowest_pace());
        let spread = march(&mut crowd, 65.0, |crowd| {
            let area = bounds(&crowd.positions());
            if area.center().x > 50.0 {
                assert!(area.width() < 9.0 && (5.5..9.0).contains(&area.height()), "{area:?}");
            }
        });
        assert!(spread <= 3.0, "{spread} s");
    });
}

#[test]
fn a_group_takes_one_of_two_ramps_but_a_member_far_from_it_takes_its_own() {
    at_each_rate(|rng, rate| {
        let is_ramp = |y| [12, 13, 14, 22, 23, 24, 56, 57].contains(&y);
        let mut crowd = Crowd::at_rate(
            ground(60, 60, |cell| (28..32).contains(&cell.x) && !is_ramp(cell.y)),
            rate,
        );
        let mut members = spawn_members(&mut crowd, rng, 36, Vec2::new(10.0, 17.0));
        members.push(crowd.add(Vec2::new(26.0, 57.0), ()));
        order(&mut crowd, GroupOrder::new(members, Vec2::new(50.0, 18.0)));
        let mut crossings = [None; 37];
        march(&mut crowd, 50.0, |crowd| {
            for (crossing, position) in crossings.iter_mut().zip(crowd.positions()) {
                if position.x > 30.0 {
                    crossing.get_or_insert(position.y as i32 / 10);
                }
            }
        });
        assert!(crossings[..36].iter().all(|&ramp| ramp == crossings[0]), "{crossings:?}");
        assert_eq!(crossings[36], Some(5));
    });
}

#[test]
fn members_can_die_or_leave_and_the_rest_then_speed_up() {
    at_each_rate(|_, rate| {
        let mut crowd = Crowd::at_rate(open_ground(70, 20), rate);
        let speeds = [4.0, 4.0, 4.0, 4.0, 0.5, 1.0];
        let members = [0, 1, 2, 3, 4, 5].map(|index| {
            crowd.add(Vec2::new(4.0, 7.0 + index as f32), Steering::new(speeds[index]))
        });
        order(&mut crowd, GroupOrder::new(members, (60, 10)).at_slowest_pace());
        crowd.run_for(6.0);
        assert!(crowd.positions().iter().all(|position| position.x < 9.0));
        crowd.agent(members[4]).despawn();
        crowd.agents.remove(4);
        crowd.agent(members[5]).remove::<PathRequest>();
        crowd.agent(members[3]).insert(PathRequest::to((8, 18)));
        crowd.run_for(3.0);
        assert_eq!(
            (crowd.outcomes(members[3]), crowd.position(members[3])),
            (vec![Ok(())], Vec2::new(8.0, 18.0))
        );
        march(&mut crowd, 22.0, |_| {});
        assert_eq!((crowd.all_outcomes().len(), crowd.outcomes(members[5])), (4, vec![]));
    });
}

#[test]
fn places_in_and_behind_walls_are_moved_to_free_ground() {
    at_each_rate(|rng, rate| {
        let mut crowd = Crowd::at_rate(
            ground(50, 24, |cell| (cell.y == 10 && cell.x > 12) || cell.x == 41),
            rate,
        );
        let members = spawn_members(&mut crowd, rng, 25, Vec2::new(6.0, 16.0));
        order(&mut crowd, GroupOrder::new(members, (41, 11)).at_slowest_pace());
        march(&mut crowd, 40.0, |_| {});
        let area = bounds(&crowd.positions());
        assert!(area.min.cmpgt(Vec2::new(30.0, 10.5)).all() && area.max.x < 41.0, "{area:?}");
    });
}

#[test]
fn arrivals_are_partial_only_if_the_group_cannot_get_to_its_goal() {
    #[derive(Resource, Default)]
    struct Partial(Vec<bool>);

    at_each_rate(|rng, rate| {
        for (goal, is_partial) in [((17, 8), false), ((25, 8), true)] {
            let mut crowd = Crowd::at_rate(ground(30, 16, |cell| cell.x == 20), rate);
            crowd.init_resource::<Partial>().add_observer(
                |arrived: On<Arrived>, mut log: ResMut<Partial>| log.0.push(arrived.is_partial),
            );
            let members = spawn_members(&mut crowd, rng, 6, Vec2::new(5.0, 8.0));
            order(&mut crowd, GroupOrder::new(members, goal));
            march(&mut crowd, 20.0, |_| {});
            assert_eq!(crowd.world().resource::<Partial>().0, [is_partial; 6]);
        }
    });
}

#[test]
fn a_wall_that_is_built_across_the_route_is_gone_round() {
    at_each_rate(|rng, rate| {
        let mut crowd = Crowd::at_rate(open_ground(60, 40), rate);
        let members = spawn_members(&mut crowd, rng, 16, Vec2::new(6.0, 10.0));
        order(&mut crowd, GroupOrder::new(members, (52, 10)).at_slowest_pace());
        crowd.run_for(2.0);
        (0..34).for_each(|y| crowd.grid_mut().set_blocked((30, y), true).unwrap());
        march(&mut crowd, 65.0, |_| {});
        assert!(
            crowd.positions().iter().all(|position| position.distance(Vec2::new(52.0, 10.0)) < 4.0)
        );
    });
}

#[test]
fn steppers_get_a_cell_each_and_keep_pace() {
    at_each_rate(|rng, rate| {
        let mut crowd = Crowd::at_rate(open_ground(50, 50), rate);
        let members: Vec<_> = (0..16)
            .map(|index| {
                crowd.spawn_on(
                    (3 + index % 4 * 2, 3 + index / 4 * 2),
                    Stepping::new(3.0 + 5.0 * rng.f32()),
                )
            })
            .collect();
        order(
            &mut crowd,
            GroupOrder::new(members.clone(), (40, 20 + rng.i32(0..20))).at_slowest_pace(),
        );
        let mut first = f32::INFINITY;
        while crowd.all_outcomes().len() < 16 {
            crowd.tick();
            first = first.min(if crowd.all_outcomes().is_empty() {
                f32::INFINITY
            } else {
                crowd.seconds
            });
            assert!(crowd.seconds < 25.0);
        }
        assert!(members.iter().all(|&member| crowd.outcomes(member) == [Ok(())]));
        assert!(crowd.seconds - first <= 3.0, "{} s", crowd.seconds - first);
    });
}

#[test]
fn odd_orders_end_as_single_requests_would() {
    let mut crowd = Crowd::on(open_ground(40, 40));
    let members = [1.0, 2.0].map(|x| crowd.add(Vec2::new(x, 1.0), ()));
    let gone = crowd.spawn_at(Vec2::ZERO, ());
    crowd.agent(gone).despawn();
    order(&mut crowd, GroupOrder::new([], (5, 5)));
    for goal in [Vec2::NAN, Vec2::splat(-9.0)] {
        order(&mut crowd, GroupOrder::new([members[0], gone, members[0], members[1]], goal));
        crowd.run_for(0.2);
    }
    assert_eq!(
        crowd.outcomes(members[0]),
        [Err(PathError::OutsideMap), Err(PathError::OutsideMap)]
    );
    // A later request wins, even within one tick.
    order(&mut crowd, GroupOrder::new(members, (30, 30)));
    crowd.agent(members[1]).insert(PathRequest::to((2, 5)));
    crowd.finish_within(20.0);
    assert_eq!(crowd.positions(), [Vec2::splat(30.0), Vec2::new(2.0, 5.0)]);

    let horde: Vec<_> = (0..1025).map(|_| crowd.spawn_on((9, 9), ())).collect();
    let logged = warnings(|| order(&mut crowd, GroupOrder::new(horde.clone(), (9, 12))));
    assert_one(&logged, &["1025", "at most 1024"]);
    assert_eq!(crowd.planned_cost(horde[1024]), 3.0);
}

#[test]
fn an_arrival_distance_counts_only_at_the_goal() {
    let mut crowd = Crowd::on(open_ground(50, 9));
    let member = crowd.add(Vec2::new(2.0, 4.0), Steering::new(4.0).with_arrival_distance(5.0));
    order(&mut crowd, GroupOrder::new([member], (45, 4)));
    march(&mut crowd, 10.0, |_| {});
    assert!(crowd.position(member).distance(Vec2::new(40.0, 4.0)) < 1e-3);
}
