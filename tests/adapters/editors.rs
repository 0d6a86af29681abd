//! Levels from Tiled and LDtk, through their real loaders.

#[path = "../../examples/common/headless_assets.rs"]
mod headless_assets;
#[cfg(feature = "ldtk")]
mod ldtk;
#[cfg(feature = "ldtk")]
mod ldtk_files;
#[cfg(feature = "tiled")]
mod tiled_edits;
#[cfg(feature = "tiled")]
mod tiled_files;
#[cfg(feature = "tiled")]
mod tiled_meaning;
#[cfg(feature = "tiled")]
mod tiled_model;
#[cfg(feature = "tiled")]
mod tiled_placing;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::game::Game;

const ASSETS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../assets");
const WATER: NavTerrain = NavTerrain::from_bits(1);

fn shared_file(name: &str) -> PathBuf {
    let folder = std::env::var_os("NAVGRID_TEST_DATA");
    let folder = folder.expect("NAVGRID_TEST_DATA must name the data folder");
    // Cargo runs these tests in `examples`, but a relative path is meant from the repository's root.
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder).join(name)
}

/// A file in a folder of its own, which goes with it.
struct TempFile(PathBuf);

impl TempFile {
    fn new(name: &str, text: &str) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let folder =
            format!("level-{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(folder);
        std::fs::create_dir_all(&folder).unwrap();
        let file = Self(folder.join(name));
        file.write(text);
        file
    }

    fn write(&self, text: &str) {
        std::fs::write(&self.0, text).unwrap();
    }
}

impl Drop for TempFile {
    fn drop(&mut self) {
        std::fs::remove_dir_all(self.0.parent().unwrap()).ok();
    }
}

fn four_way() -> NavGridPlugin {
    NavGridPlugin::default().with_diagonals(Diagonals::Never)
}

impl Game {
    /// Spawns what `level` makes of a file's handle, and waits for the grid.
    #[track_caller]
    fn open_level<A: Asset, B: Bundle>(
        &mut self,
        file: &Path,
        level: impl FnOnce(Handle<A>) -> B,
    ) -> Entity {
        let assets = self.world().resource::<AssetServer>().clone();
        let handle = assets.load(file.to_owned());
        let entity = self.world_mut().spawn(level(handle.clone())).id();
        self.run_until(|game| {
            let state = assets.recursive_dependency_load_state(&handle);
            assert!(!state.is_failed(), "{state:?}");
            !game.grid().is_empty()
        });
        entity
    }

    /// The grid in the notation of a sketch, top row first, with `w` for [`WATER`].
    fn drawing(&self) -> String {
        let grid = self.grid();
        let bounds = grid.cells().fold(IRect::EMPTY, |bounds, cell| bounds.union_point(cell.xy()));
        let symbol = |cell: (i32, i32)| match grid.cost(cell) {
            _ if !grid.contains(cell) => ' ',
            _ if !grid.is_open(cell) => '#',
            _ if grid.terrain(cell) == WATER => 'w',
            Some(1.0) => '.',
            cost => char::from_digit(cost.unwrap() as u32, 10).unwrap(),
        };
        let row = |y| String::from_iter((bounds.min.x..=bounds.max.x).map(|x| symbol((x, y))));
        Vec::from_iter((bounds.min.y..=bounds.max.y).rev().map(row)).join("/")
    }

    /// The drawing, one frame after `bundle` is inserted.
    fn drawing_with(&mut self, entity: Entity, bundle: impl Bundle) -> String {
        self.agent(entity).insert(bundle);
        self.update();
        self.drawing()
    }

    /// An agent that has set off from one cell for the position of another.
    fn set_off(&mut self, start: (i32, i32), goal: (i32, i32)) -> Entity {
        let request = PathRequest::to(self.grid().position_of(goal));
        let agent = self.spawn_on(start, (Steering::new(32.0), request));
        self.plan();
        self.run_frames(5);
        assert!(self.path(agent).is_some());
        agent
    }

    /// Saves a new version of a file, and waits with time stopped until the grid is `expected`.
    #[track_caller]
    fn hot_reload(&mut self, file: &TempFile, text: &str, expected: &str) {
        file.write(text);
        self.world().resource::<AssetServer>().reload(file.0.clone());
        self.set_frame_length(0.0);
        self.run_until(|game| game.drawing() == expected);
        self.set_frame_length(crate::support::game::FRAME);
    }

    /// Asserts that the agent arrives, with no failure first and no step into a wall.
    #[track_caller]
    fn assert_gets_there(&mut self, agent: Entity) {
        let positions = self.walk(agent);
        assert_eq!(self.outcomes(agent), [Ok(())]);
        let is_open =
            |&at: &Vec2| self.grid().cell_at(at).is_some_and(|at| self.grid().is_open(at));
        assert!(positions.iter().all(is_open));
    }
}
