//! Things that Bevy lets any game do.

use std::time::Duration;

use bevy::ecs::template::FromTemplate;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::game::Game;
use crate::support::sketch::Sketch;

fn corridor() -> Grid {
    Sketch("........").four_way()
}

#[test]
fn requests_and_settings_may_come_before_the_plugin() {
    let mut app = App::new();
    let mut settings = NavSettings::default();
    settings.stuck_time = Duration::from_secs(3);
    app.insert_resource(settings).insert_resource(NavGrid::from(corridor()));
    let early = app.world_mut().spawn((PathRequest::to((7, 0)), FieldRequest::to([(7, 0)]))).id();
    app.add_plugins((MinimalPlugins, NavGridPlugin::default().deterministic().in_schedule(Update)));
    let late = app.world_mut().spawn((PathRequest::to((7, 0)), FieldRequest::to([(7, 0)]))).id();
    (0..4).for_each(|_| app.update());
    for agent in [early, late].map(|agent| app.world().entity(agent)) {
        assert!(agent.contains::<Path>() && agent.contains::<DistanceField>());
    }
    let settings = app.world().resource::<NavSettings>();
    assert_eq!((settings.stuck_time.as_secs(), settings.deterministic), (3, true));
}

#[test]
fn without_the_grid_a_request_waits_for_the_next() {
    let mut game = Game::repeatable(corridor());
    let agent = game.spawn_on((0, 0), (Steering::new(3.0), PathRequest::to((7, 0))));
    game.run_frames(5);
    game.world_mut().remove_resource::<NavGrid>();
    game.run_frames(5);
    assert!(game.path(agent).is_none());
    game.insert_resource(NavGrid::from(corridor()));
    game.walk(agent);
    assert_eq!(game.outcomes(agent), [Ok(())]);
}

#[test]
fn an_observer_may_despawn_an_entity_that_loses_its_field_or_path() {
    let mut game = Game::repeatable(corridor());
    game.add_observer(
        |removed: crate::compat::OnRemove<(DistanceField, Path)>, mut commands: Commands| {
            commands.entity(removed.entity).try_despawn();
        },
    );
    let holder = game.world_mut().spawn(FieldRequest::to([(7, 0)])).id();
    let agents =
        [1, 7].map(|x| game.spawn_on((0, 0), (Steering::new(6.0), PathRequest::to((x, 0)))));
    game.run_frames(4);
    game.world_mut().commands().entity(holder).remove::<FieldRequest>();
    game.world_mut().commands().entity(agents[1]).remove::<PathRequest>();
    game.run_frames(30);
    assert!(
        [holder, agents[0], agents[1]]
            .iter()
            .all(|&entity| game.world().get_entity(entity).is_err())
    );
}

#[test]
fn a_disabling_component_of_the_games_own_works_as_disabled_does() {
    #[derive(Component)]
    struct Asleep;
    for frames_awake in [1, 5] {
        let mut app = App::new();
        app.world_mut().register_disabling_component::<Asleep>();
        let mut game =
            Game::in_app(app, NavGridPlugin::default().deterministic().in_schedule(Update), ());
        game.insert_resource(NavGrid::from(Sketch("......./.......").four_way())).update();
        let agent = game.spawn_on((0, 0), (Steering::new(3.0), PathRequest::to((6, 0))));
        game.run_frames(frames_awake);
        game.agent(agent).insert(Asleep);
        game.grid_mut().set_blocked((3, 0), true).unwrap();
        game.run_frames(5);
        game.agent(agent).remove::<Asleep>();
        assert!(game.walk(agent).iter().all(|position| position.round() != vec2(3.0, 0.0)));
        assert_eq!(game.outcomes(agent), [Ok(())]);
    }
}

#[test]
fn in_post_update_global_transforms_are_current() {
    let mut game = Game::new(NavGridPlugin::default().in_schedule(PostUpdate));
    game.configure_sets(PostUpdate, NavSystems::Map.after(TransformSystems::Propagate));
    game.insert_resource(NavGrid::from(corridor()));
    let agent = game.spawn_on((0, 0), (Steering::new(6.0), PathRequest::to((7, 0))));
    let hat = game.spawn_at(Vec2::Y, ChildOf(agent));
    game.run_until(|game| {
        let global =
            |entity| game.world().get::<GlobalTransform>(entity).unwrap().translation().xy();
        assert_eq!([global(agent), global(hat) - Vec2::Y], [game.position(agent); 2]);
        !game.outcomes(agent).is_empty()
    });
}

#[test]
fn the_clone_of_an_agent_at_a_portal_is_not_left_waiting() {
    let mut grid = Sketch("..#..").four_way();
    grid.add_portal(NavPortal::between((1, 0), (3, 0))).unwrap();
    let mut game = Game::repeatable(grid);
    let agent =
        game.spawn_on((0, 0), (Steering::new(6.0).wait_at_portals(), PathRequest::to((4, 0))));
    game.run_until(|game| game.world().entity(agent).contains::<AtPortal>());
    let clone = game.agent(agent).clone_and_spawn();
    game.agent(clone).insert(PathRequest::to((0, 0)));
    game.walk(clone);
    assert_eq!(game.outcomes(clone), [Ok(())]);
    assert!(!game.world().entity(clone).contains::<AtPortal>());
}

#[test]
fn a_grid_that_replaces_another_is_a_new_map_and_agents_walk_on() {
    #[derive(Resource, Default)]
    struct NewMaps(usize);
    let mut game = Game::repeatable(corridor());
    game.init_resource::<NewMaps>().add_observer(
        |changed: On<NavGridChanged>, mut count: ResMut<NewMaps>| {
            count.0 += usize::from(changed.is_new_map());
        },
    );
    let agent = game.spawn_on((0, 0), (Steering::new(6.0), PathRequest::to((7, 0))));
    for _ in 0..90 {
        game.insert_resource(NavGrid::from(corridor())).update();
    }
    assert_eq!((game.world().resource::<NewMaps>().0, game.outcomes(agent)), (90, vec![Ok(())]));
}

#[test]
fn components_can_be_built_from_templates() {
    /// A scene patches the template's default, so that must be the component itself.
    fn patched<C: FromTemplate<Template = C> + Default + PartialEq>(value: C) -> bool {
        value != C::default()
    }
    assert!(patched(Steering::new(3.0)) && patched(Stepping::new(3.0)));
    assert!(patched(PathRequest::to((1, 1))) && patched(FieldRequest::to([(1, 1)])));
    assert!(patched(NavObstacle::circle(2.0)));
    assert!(
        patched(NavFence::between((0, 0), (0, 1))) && patched(NavPortal::between((0, 0), (4, 4)))
    );
    #[cfg(feature = "tilemap")]
    assert!(patched(TileCost::new(2.0)));
}
