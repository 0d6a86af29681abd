//! What belongs to which grid, and what happens when that changes.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_navgrid::GridMembers;
use bevy_navgrid::prelude::*;

use super::game_with;
use crate::support::game::Game;
use crate::support::scenes::{ground, open_ground};
use crate::support::shapes::{BLOCK, at};

#[test]
fn shapes_fences_portals_and_layers_count_on_their_own_grid_and_go_with_the_relationship() {
    let (mut game, [first, second]) = game_with([(); 2].map(|()| open_ground(6, 2)));
    game.insert_resource(NavGrid::from(open_ground(6, 2)));
    let holder = game.add((
        Transform::default(),
        OnGrid(first),
        children![
            (BLOCK, at(1.0, 0.0)),
            NavFence::between((2, 0), (3, 0)),
            NavPortal::one_way((0, 0), (5, 0)),
            CostLayer::default()
        ],
    ));
    let counts = |grid: &Grid| {
        [
            usize::from(!grid.is_open((1, 0))),
            grid.fences().count(),
            grid.portals().count(),
            grid.layers().count(),
        ]
    };
    let assert_on = |game: &mut Game, expected: [usize; 3]| {
        game.update();
        assert_eq!(
            [&**game.grid(), game.map(first), game.map(second)].map(counts),
            expected.map(|count| [count; 4])
        );
    };
    assert_on(&mut game, [0, 1, 0]);
    game.agent(holder).insert(OnGrid(second));
    assert_on(&mut game, [0, 0, 1]);
    game.agent(holder).remove::<OnGrid>();
    assert_on(&mut game, [1, 0, 0]);
    game.agent(holder).insert(ChildOf(first));
    assert_on(&mut game, [0, 1, 0]);
    game.agent(first).insert(Disabled);
    game.update();
    game.agent(holder).despawn();
    game.update();
    game.agent(first).remove::<Disabled>();
    assert_on(&mut game, [0, 0, 0]);
}

#[test]
fn agents_avoid_only_those_on_their_own_grid_and_events_and_reservations_say_which() {
    #[derive(Resource, Default)]
    struct Seen(Vec<Option<Entity>>);

    for is_stepper in [false, true] {
        let (mut game, owners) = game_with([(); 2].map(|()| open_ground(9, 1)));
        game.init_resource::<Seen>()
            .add_observer(|changed: On<NavGridChanged>, mut seen: ResMut<Seen>| {
                seen.0.push(changed.grid())
            })
            .add_observer(|arrived: On<Arrived>, mut seen: ResMut<Seen>| seen.0.push(arrived.grid));
        let agents = [(owners[0], 0), (owners[1], 8)].map(|(owner, x)| {
            let agent =
                game.spawn_at(Vec2::X * x as f32, (OnGrid(owner), PathRequest::to((8 - x, 0))));
            if is_stepper {
                game.agent(agent).insert(Stepping::new(4.0));
            } else {
                game.agent(agent).insert((
                    Steering::new(4.0),
                    NavBody::new(0.45),
                    Avoidance::default(),
                ));
            }
            agent
        });
        game.run_until(|game| game.all_outcomes().len() == 2);
        assert_eq!(agents.map(|agent| game.position(agent).x), [8.0, 0.0]);
        assert_eq!(game.world().resource::<Seen>().0, owners.map(Some).repeat(2));
        let taken = game.world().resource::<Reservations>();
        assert_eq!(
            [taken, taken.on(owners[0]), taken.on(owners[1])].map(|taken| taken.holder((8, 0))),
            [None, is_stepper.then_some(agents[0]), None]
        );
    }
}

#[test]
fn an_agent_plans_again_on_another_grid_and_waits_while_its_own_is_gone() {
    let (mut game, [open, walled]) =
        game_with([open_ground(30, 5), ground(30, 5, |cell| cell.x == 20 && cell.y < 4)]);
    game.insert_resource(NavGrid::from(open_ground(30, 5)));
    let agent = game.spawn_on((0, 0), (OnGrid(open), Steering::new(3.0), PathRequest::to((29, 0))));
    assert_eq!(game.planned_cost(agent), 29.0);
    game.agent(agent).insert(OnGrid(walled));
    assert!(game.planned_cost(agent) > 32.0);

    let assert_waits = |game: &mut Game| {
        let position = game.position(agent);
        game.run_frames(20);
        assert_eq!(
            (game.position(agent), game.path(agent).is_some(), game.outcomes(agent)),
            (position, false, vec![])
        );
        assert_eq!(
            game.world().get::<NavStatus>(agent).unwrap().activity(),
            NavActivity::WaitingForMap
        );
        assert_eq!(**game.world().get::<DesiredVelocity>(agent).unwrap(), Vec2::ZERO);
    };
    game.run_frames(20);
    let map = game.agent(walled).take::<NavMap>().unwrap();
    assert_waits(&mut game);
    game.agent(walled).insert(map);
    assert!(game.planned_cost(agent) > 30.0);
    game.run_frames(20);
    game.agent(walled).despawn();
    assert_waits(&mut game);
    game.agent(agent).remove::<OnGrid>();
    game.walk(agent);
    assert_eq!(game.outcomes(agent), [Ok(())]);
}

#[test]
fn a_chase_across_grids_fails_with_its_own_cause_and_a_follower_waits() {
    let (mut game, [deck, shore]) = game_with([(); 2].map(|()| open_ground(20, 3)));
    let target = game.spawn_aboard(deck, (19, 0), ());
    let field = game.add((OnGrid(shore), FieldRequest::to([(19, 0)])));
    let [chaser, follower, stray] = [
        PathRequest::to(target),
        PathRequest::follow(target, 2.0),
        PathRequest::along_field(field),
    ]
    .map(|request| game.spawn_aboard(deck, (0, 0), (Steering::new(5.0), request)));
    game.run_frames(30);
    game.agent(target).insert(ChildOf(shore));
    game.run_frames(60);
    assert_eq!(
        [chaser, follower, stray].map(|agent| game.outcomes(agent)),
        [vec![Err(PathError::OtherGrid)], vec![], vec![Err(PathError::OtherGrid)]]
    );
    assert!(game.position(follower).x < 4.0);
    game.agent(follower).insert(ChildOf(shore));
    game.run_until(|game| game.position(follower).x > 17.0);
}

#[test]
fn a_ship_is_an_agent_at_sea_while_its_crew_walks_its_deck() {
    let (mut game, [ship]) = game_with([open_ground(4, 1)]);
    game.insert_resource(NavGrid::from(open_ground(20, 20)));
    game.agent(ship).insert((Steering::new(9.0).with_facing(Dir2::X), PathRequest::to((15, 9))));
    let sailor = game.spawn_aboard(ship, (0, 0), (Steering::new(3.0), PathRequest::to((3, 0))));
    game.run_until(|game| game.all_outcomes().len() == 2);
    assert_eq!(
        [ship, sailor].map(|agent| game.position(agent)),
        [Vec2::new(15.0, 9.0), Vec2::new(3.0, 0.0)]
    );
}

#[test]
fn a_grid_whose_transform_is_zero_or_not_finite_causes_no_panic() {
    for place in [Transform::from_scale(Vec3::ZERO), Transform::from_translation(Vec3::NAN)] {
        let (mut game, [owner]) = game_with([open_ground(4, 1)]);
        game.agent(owner).insert(place);
        let child = game.spawn_aboard(owner, (0, 0), (Steering::new(9.0), PathRequest::to((3, 0))));
        let other = game.add((
            OnGrid(owner),
            Steering::new(9.0),
            Avoidance::default(),
            PathRequest::to(Vec2::X),
        ));
        game.run_until(|game| game.all_outcomes().len() == 2);
        assert_eq!(
            [child, other].map(|agent| game.outcomes(agent)),
            [[Ok(())], [Err(PathError::OutsideMap)]]
        );
    }
}

#[test]
fn a_clone_of_another_grid_brings_none_of_its_obstacles_and_a_despawned_grid_takes_no_newcomer_to_the_resource()
 {
    let (mut game, [first, second]) = game_with([(); 2].map(|()| open_ground(3, 1)));
    game.insert_resource(NavGrid::from(open_ground(3, 1)));
    game.spawn_aboard(first, (0, 0), BLOCK);
    game.spawn_aboard(second, (2, 0), BLOCK);
    game.update();
    let clone = game.map(first).clone();
    game.agent(second).insert(clone);
    game.agent(first).despawn();
    game.add((OnGrid(first), BLOCK));
    game.assert_next("...");
    assert_eq!([0, 2].map(|x| game.map(second).is_open((x, 0))), [true, false]);
    let member = game.add(OnGrid(second));
    assert!(game.world().get::<GridMembers>(second).unwrap().iter().eq([member]));
}
