//! What `NavGridDebugPlugin` draws.

use bevy::gizmos::GizmoPlugin;
use bevy::mesh::MeshPlugin;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::game::Game;
use crate::support::shapes::{BLOCK, ground};

#[test]
fn gizmos_lie_in_the_plane_where_the_camera_looks() {
    let plugins = (AssetPlugin::default(), MeshPlugin, GizmoPlugin, NavGridDebugPlugin);
    let mut game = Game::with_plugins(default(), plugins);
    game.insert_resource(NavGrid::from(ground(2, 1500).with_plane(NavPlane::XZ)));
    let mut debug = game.world_mut().resource_mut::<NavDebug>();
    (debug.height, debug.regions) = (0.25, false);
    let wall = Vec3::new(1.0, 0.0, 700.0);
    game.add((
        Camera::default(),
        Transform::from_xyz(0.0, 400.0, 1400.0).looking_at(wall, Vec3::Y),
    ));
    game.add((BLOCK, Transform::from_translation(wall)));
    game.add((Transform::from_xyz(0.0, 3.0, 2.0), PathRequest::to((0, 9))));
    game.plan();
    game.update();

    let drawn = game.world().resource::<Assets<GizmoAsset>>().iter().flat_map(|(_, gizmo)| {
        gizmo.buffer().list_positions.iter().chain(&gizmo.buffer().strip_positions)
    });
    let points: Vec<_> = drawn.filter(|point| point.is_finite()).collect();
    assert!(points.iter().all(|point| point.y == 0.25), "{points:?}");
    assert!(points.contains(&&Vec3::new(0.0, 0.25, 9.0)), "{points:?}");
    assert!(points.iter().filter(|point| point.distance(wall) < 0.75).count() >= 4, "{points:?}");
}

#[test]
fn the_view_of_a_chosen_agent_marks_the_cells_that_its_layer_bans() {
    let plugins = (AssetPlugin::default(), MeshPlugin, GizmoPlugin, NavGridDebugPlugin);
    let mut game = Game::with_plugins(default(), plugins);
    game.insert_resource(NavGrid::from(ground(40, 1)));
    let mut fire = CostLayer::default();
    fire.ban((30, 0)).unwrap();
    let fire = game.add(fire);
    let agent = game.add((Steering::new(1.0), NavProfile::default().heed(fire)));
    for chosen in [None, Some(agent)] {
        let mut debug = game.world_mut().resource_mut::<NavDebug>();
        debug.agent = chosen;
        debug.regions = false;
        game.run_frames(2);
        let assets = game.world().resource::<Assets<GizmoAsset>>();
        let mut points = assets.iter().flat_map(|(_, gizmo)| &gizmo.buffer().strip_positions);
        assert_eq!(points.any(|point| point.distance(Vec3::X * 30.0) < 0.75), chosen.is_some());
    }
}

#[test]
fn a_grid_that_is_an_entity_is_drawn_where_that_is() {
    let plugins = (AssetPlugin::default(), MeshPlugin, GizmoPlugin, NavGridDebugPlugin);
    let mut game = Game::with_plugins(default(), plugins);
    let ship = game.add((NavMap::from(ground(4, 1)), Transform::from_xyz(100.0, 0.0, 0.0)));
    game.spawn_aboard(ship, (0, 0), PathRequest::to((3, 0)));
    game.plan();
    game.update();
    let assets = game.world().resource::<Assets<GizmoAsset>>();
    let drawn = assets.iter().flat_map(|(_, gizmo)| {
        gizmo.buffer().list_positions.iter().chain(&gizmo.buffer().strip_positions)
    });
    let points = Vec::from_iter(drawn.filter(|point| point.is_finite()));
    assert!(
        points.contains(&&(Vec3::X * 103.0))
            && points.len() > 16
            && points.iter().all(|point| point.x > 99.0),
        "{points:?}"
    );
}
