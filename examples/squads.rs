//! Squads of two sizes that march in formation, narrow at a gate and surround a target.

mod common;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use common::{
    cursor::Cursor,
    panels::{help, panel},
    scenery::{Drawing, Scenery, is_prop},
    selection::{self, Selectable, Selected},
    sprites::Prop,
    tileset::TILE,
    window,
};

const CONTROLS: &str = "Left drag: select   Right click: march there, or surround the haystack\n\
                        1 block   2 line   3 as they stand   P: pace";

const FIELD: Drawing = Drawing(&[
    "YT.Y.............#..........T....Y..YT.Y",
    "T................#.....................T",
    ".....o...........#......*...............",
    ".................#......................",
    ".................#..............~~~~....",
    ".................#.............~~~~~~...",
    ".................#.............~~~~~....",
    ".................#......................",
    ".................#......................",
    "........................................",
    "========================................",
    "========================................",
    "........................................",
    ".................#......................",
    ".................#......................",
    ".................#......................",
    ".................#......................",
    ".................#.......o..............",
    "...*.............#......................",
    ".................#...................O..",
    "Y................#......................",
    "TY...............#............Y......T.Y",
    "Y.T..Y...........#.........T......Y..YT.",
]);

/// The gap between a soldier and the target that counts as being at it, in world units.
const REACH: f32 = 4.0;

/// How the next order is given.
#[derive(Resource)]
struct Drill {
    formation: Formation,
    keeps_pace: bool,
}

#[derive(Component)]
struct Target;

#[derive(Component)]
struct Status;

fn main() -> AppExit {
    window::run("squads", |app: &mut App| {
        app.add_plugins((NavGridPlugin::default(), selection::plugin))
            .insert_resource(Drill { formation: Formation::Block, keeps_pace: true })
            .add_systems(Startup, (spawn_field, spawn_army))
            .add_systems(Update, (choose_drill, give_order).before(NavSystems::Map));
    })
}

fn spawn_field(mut scenery: Scenery) {
    scenery.ground(FIELD, 0.0, |symbol, tile| {
        tile.insert_if(TileCollider, || symbol == '~' || is_prop(symbol));
    });
    scenery.walls(FIELD, 1.0).insert(TileRules::solid_layer());
    let haystack = FIELD.position(IVec2::new(34, 7));
    scenery.prop(Prop::Haystack, haystack).insert((Target, NavObstacle::circle(TILE / 2.0)));
    scenery.commands.spawn(window::camera(2.0));
    scenery.commands.spawn(help(CONTROLS));
    scenery.commands.spawn((Status, panel("", IVec2::ONE)));
}

fn spawn_army(mut scenery: Scenery) {
    let spawn = |index: i32| {
        let is_giant = index % 5 == 2 && index / 5 % 2 == 0;
        let (scale, speed, look) = if is_giant { (1.7, 48.0, 7) } else { (1.0, 72.0, 4) };
        let position = FIELD.position(IVec2::new(4 + 2 * (index % 5), 7 + 2 * (index / 5)));
        let place =
            Transform::from_translation(position.extend(0.0)).with_scale(Vec3::splat(scale));
        let unit = (Steering::new(speed), NavBody::new(5.0 * scale), Avoidance::default());
        scenery
            .commands
            .spawn((scenery.sprites.villager(look), place, unit, Selectable, Selected))
            .id()
    };
    let army: Vec<_> = (0..25).map(spawn).collect();
    scenery
        .commands
        .queue(GroupOrder::new(army, FIELD.position(IVec2::new(27, 11))).at_slowest_pace());
}

fn choose_drill(
    keys: Res<ButtonInput<KeyCode>>,
    mut drill: ResMut<Drill>,
    mut status: Single<&mut Text, With<Status>>,
) {
    let formations = [
        (KeyCode::Digit1, Formation::Block),
        (KeyCode::Digit2, Formation::Line),
        (KeyCode::Digit3, Formation::AsTheyStand),
    ];
    if let Some(&(_, formation)) = formations.iter().find(|(key, _)| keys.just_pressed(*key)) {
        drill.formation = formation;
    }
    drill.keeps_pace ^= keys.just_pressed(KeyCode::KeyP);
    let pace = if drill.keeps_pace { "at the slowest pace" } else { "each at its own pace" };
    status.set_if_neq(Text(format!("{:?}, {pace}", drill.formation)));
}

fn give_order(
    mut commands: Commands,
    cursor: Cursor,
    drill: Res<Drill>,
    selected: Query<Entity, With<Selected>>,
    target: Single<(Entity, &Transform), With<Target>>,
) {
    let Some(click) = cursor.clicked(MouseButton::Right) else { return };
    let (target, place) = *target;
    if click.distance(place.translation.xy()) < TILE {
        // They spread round it by themselves.
        for unit in &selected {
            commands.entity(unit).insert(PathRequest::to(target).within_reach(REACH));
        }
        return;
    }
    let order = GroupOrder::new(selected, click).in_formation(drill.formation);
    commands.queue(if drill.keeps_pace { order.at_slowest_pace() } else { order });
}
