//! The names that a saved game stores, private ones included.

use std::collections::BTreeSet;

use bevy::prelude::*;
use bevy::reflect::TypeInfo;
use bevy_navgrid::prelude::*;

use crate::support::game::Game;

/// Each type's path after `bevy_navgrid::`, then its fields or variants, as version 0.1 has them.
///
/// Names may be added, but never changed or removed. The paths of five private types name the
/// modules that held them in 0.1.
const SAVED_NAMES: &[&str] = &[
    "AddedVelocity: 0",
    "Avoidance: priority holds_ground groups avoided foes",
    "CellLayout: Square Diamond Staggered HexRow HexRowEven HexRowOdd HexColumn HexColumnEven HexColumnOdd",
    "CostLayer:",
    "CostLayerId: Entity Number",
    "DesiredVelocity: 0",
    "Diagonals: Never NoCornerCutting OneSideOpen Always",
    "FieldRequest: terms is_range",
    "GridMembers: 0",
    "NavBody: radius offset",
    "NavCell: x y floor",
    "NavFence: from to is_ledge",
    "NavFloor: 0",
    "NavHeading: direction is_walking average_velocity",
    "NavIgnore:",
    "NavObstacle: shape solid cost terrain sight is_bridge",
    "NavPlace: Position Point Cell Entity",
    "NavPlane: XY XZ",
    "NavPortal: from to is_two_way cost",
    "NavProfile: forbidden allowed only flies costs factors doors layers",
    "NavSettings: close_empty_cells search_budget index_memory deterministic stuck_time",
    "NavSight: SeeThrough Opaque",
    "NavTerrain: 0",
    "OnGrid: 0",
    "PathRequest: goal reach floor allow_partial max_cost fewest_turns algorithm blocked occupied progress priority follows stops_at_obstacle is_short_of_goal",
    "Steering: speed acceleration arrival_distance facing smoothing moved_by_game paused waits_at_portals turn_rate",
    "Stepping: rate on_command holds_ground paused is_commanded",
    "graph::Algorithm: BreadthFirst Dijkstra AStar WeightedAStar Greedy",
    "map::obstacle::Shape: Rectangle size Capsule radius length Polyline Polygon",
    "search::request::Goal: Nearest Through Patrol Route Field",
    "search::request::Progress: passed asked_on pinned_to pinned",
    "search::request::Reach: On Within InSight Away EdgeToEdge",
    #[cfg(feature = "tilemap")]
    "NavOrigin:",
    #[cfg(feature = "tilemap")]
    "TileBridge:",
    #[cfg(feature = "tilemap")]
    "TileCollider:",
    #[cfg(feature = "tilemap")]
    "TileCost: cost",
    #[cfg(feature = "tilemap")]
    "TileRules: all_solid textures",
    #[cfg(feature = "tilemap")]
    "adapters::tilemap::markers::TextureRule: solid cost terrain sight is_bridge",
    #[cfg(any(feature = "tiled", feature = "ldtk"))]
    "LevelRules: is_exclusive solid costs terrain sight bridges",
    #[cfg(feature = "serialize")]
    "NavGrid:",
    #[cfg(feature = "serialize")]
    "NavMap:",
    #[cfg(feature = "avian2d")]
    "NavColliderLayers: 0",
    #[cfg(feature = "debug")]
    "NavDebug: enabled cells costs regions paths floor height",
];

fn member_names(info: &TypeInfo) -> Vec<String> {
    let mut names = Vec::new();
    match info {
        TypeInfo::Struct(info) => names.extend(info.iter().map(|field| field.name().to_owned())),
        TypeInfo::TupleStruct(info) => {
            names.extend(info.iter().map(|field| field.index().to_string()))
        }
        TypeInfo::Enum(info) => {
            for variant in info.iter() {
                names.push(variant.name().to_owned());
                if let Ok(fields) = variant.as_struct_variant() {
                    names.extend(fields.iter().map(|field| field.name().to_owned()));
                }
            }
        }
        // Such a type writes itself, and a fixture guards its format.
        TypeInfo::Opaque(_) => {}
        _ => panic!("{} is neither a struct nor an enum", info.type_path()),
    }
    names
}

#[test]
fn saved_types_keep_their_paths_fields_and_variants() {
    let mut game = Game::new(default());
    // No saved type of the plugin holds these, but a game's own may.
    game.register_type::<CellLayout>().register_type::<Diagonals>().register_type::<NavPlane>();
    #[cfg(feature = "debug")]
    game.register_type::<NavDebug>();

    let mut found = BTreeSet::new();
    for registration in game.world().resource::<AppTypeRegistry>().read().iter() {
        let info = registration.type_info();
        if let Some(path) = info.type_path().strip_prefix("bevy_navgrid::") {
            let line = format!("{path}: {}", member_names(info).join(" "));
            found.insert(line.trim_end().to_owned());
        }
    }
    let expected: BTreeSet<_> = SAVED_NAMES.iter().map(|&line| line.to_owned()).collect();
    let differences: Vec<_> = found.symmetric_difference(&expected).collect();
    assert!(differences.is_empty(), "only in the table or only in the crate: {differences:#?}");
}
