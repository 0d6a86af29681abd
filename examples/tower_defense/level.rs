//! The meadow, the two roads into it, and the house to defend.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::common::{
    scenery::{Drawing, Scenery, is_prop},
    sprites::Prop,
    tileset::TILE,
};

/// `t` is a tower that stands from the start, and `x` is the ground beneath the house.
pub(crate) const MEADOW: Drawing = Drawing(&[
    "YTYYTYTYYTYYTYYTYTYYTYYTYYY",
    "TYT.*.Y~~~~~~.T*.Y..T.Y.TYT",
    "YY.....~~~~~......t.......Y",
    "Y.......t.........t.......T",
    "====....t.........t...xxxx*",
    "T.......t....t....t...xxxxY",
    "Y...o...t....t....t...xxxxT",
    "T.......t....t........b==.Y",
    "Y.......t....t....t....==.T",
    "T............t....t.......Y",
    "====.........t....~~~..%%.T",
    "Y.......%%...t...~~~~~%%%.Y",
    "T......%%%%..t...~~~~~....T",
    "Y*.o.*.~~~~~~~~~~~~~~.*o*YY",
    "YYTYTYY~~~~~~~~~~~~~~YTYYTY",
]);

/// Where raiders come from.
pub(crate) const GATES: [NavCell; 2] = [NavCell::new(0, 10), NavCell::new(0, 4)];

/// Where they are going.
pub(crate) const DOOR: NavCell = NavCell::new(23, 7);

/// Marks the tilemap.
#[derive(Component)]
pub(crate) struct Meadow;

pub(crate) fn spawn_level(mut scenery: Scenery) {
    let mark = |symbol, tile: &mut EntityCommands| {
        tile.insert_if(TileCollider, || matches!(symbol, '~' | 'x') || is_prop(symbol))
            .insert_if(TileCost::new(3.0), || symbol == '%');
    };
    scenery.ground(MEADOW, 0.0, mark).insert(Meadow);
    scenery.prop(Prop::RedHouse, MEADOW.position(DOOR.xy()) + Vec2::new(TILE / 2.0, TILE));
}
