//! The command line of the examples that open a level editor's files.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bevy::asset::RecursiveDependencyLoadState;
use bevy::log::{Level, LogPlugin};
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use clap::Parser;

use super::window::{self, WindowFlags};
use super::{headless_assets, level_window};

/// A loader spawns a level within three frames of loading it.
const SPAWN_FRAMES: usize = 8;

/// Walk about a level from an editor. The controls are on screen.
#[derive(Parser, Resource, Clone)]
pub(crate) struct LevelFlags {
    /// The level to open, in place of the example's own
    file: Option<PathBuf>,
    /// Let only this layer block
    #[arg(long, value_name = "LAYER")]
    collision: Option<String>,
    /// Open no window, and print how many cells are blocked
    #[arg(long, conflicts_with = "screenshot")]
    pub(crate) headless: bool,
    /// Save a picture of the window as a PNG file, then exit
    #[arg(long, value_name = "FILE")]
    screenshot: Option<PathBuf>,
}

impl LevelFlags {
    /// The rules that `--collision` asks for, or else `own` for the example's level and none for a user's.
    pub(crate) fn rules(&self, own: LevelRules) -> LevelRules {
        match (&self.collision, &self.file) {
            (Some(layer), _) => LevelRules::only_solid([layer]),
            (None, Some(_)) => LevelRules::default(),
            (None, None) => own,
        }
    }
}

/// The file that is being opened.
#[derive(Resource)]
pub(crate) struct LevelFile<A: Asset>(pub(crate) Handle<A>);

/// What differs between editors.
pub(crate) struct Editor<A> {
    pub(crate) name: &'static str,
    /// Under `assets`.
    pub(crate) own_level: &'static str,
    /// Adds the loader and `NavGridPlugin`, and spawns the [`LevelFile`].
    pub(crate) plugin: fn(&mut App),
    /// Refuses a file that the loader must not be given.
    pub(crate) check: fn(&Path) -> Result<(), String>,
    /// The names that `--collision` accepts, or why the loaded file must not be spawned.
    pub(crate) layers: fn(&A) -> Result<Vec<String>, String>,
}

impl<A: Asset> Editor<A> {
    pub(crate) fn run(&self) -> AppExit {
        let flags = LevelFlags::parse();
        let own =
            Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("assets").join(self.own_level);
        let file = flags.file.clone().unwrap_or(own);
        self.open(&file, flags).unwrap_or_else(|cause| {
            report(&file, &cause);
            AppExit::error()
        })
    }

    fn open(&self, file: &Path, flags: LevelFlags) -> Result<AppExit, String> {
        let file = std::path::absolute(file).map_err(|error| error.to_string())?;
        if !file.metadata().map_err(|error| error.to_string())?.is_file() {
            return Err("it is not a file".into());
        }
        // The loaders panic on some damaged files, so even a window waits for a trial without one.
        let (usual_hook, named) = (std::panic::take_hook(), file.clone());
        std::panic::set_hook(Box::new(move |info| {
            let cause = info.payload_as_str().unwrap_or("no cause given");
            let place = info.location().map(ToString::to_string).unwrap_or_default();
            report(&named, &format!("it is damaged or not supported ({cause}, at {place})"));
            std::process::exit(1);
        }));
        let grid = self.load_grid(&file, &flags);
        std::panic::set_hook(usual_hook);
        let grid = grid?;

        if flags.headless {
            let blocked = grid.cells().filter(|&cell| !grid.is_open(cell)).count();
            println!("blocked {blocked} of {}", grid.cells().count());
            return Ok(AppExit::Success);
        }
        if !window::has_display() {
            return Err("DISPLAY is not set; use --headless to do without a window".into());
        }
        let mut app = window::app(self.name, WindowFlags { screenshot: flags.screenshot.clone() });
        self.add_level(&mut app, &file, &flags);
        Ok(app.add_plugins(level_window::plugin).run())
    }

    fn add_level(&self, app: &mut App, file: &Path, flags: &LevelFlags) -> Handle<A> {
        app.insert_resource(flags.clone()).add_plugins(self.plugin);
        // As a path and not as text, in which `#` would start a label.
        let handle = app.world().load_asset(file.to_owned());
        app.insert_resource(LevelFile(handle.clone()));
        handle
    }

    fn load_grid(&self, file: &Path, flags: &LevelFlags) -> Result<NavGrid, String> {
        (self.check)(file)?;
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, headless_assets::plugin));
        if flags.headless {
            let filter = "off,bevy_navgrid=warn".into();
            app.add_plugins(LogPlugin { level: Level::WARN, filter, ..default() });
        }
        let handle = self.add_level(&mut app, file, flags);
        app.finish();
        loop {
            app.update();
            match app.world().resource::<AssetServer>().recursive_dependency_load_state(&handle) {
                RecursiveDependencyLoadState::Loaded => break,
                RecursiveDependencyLoadState::Failed(error) => return Err(error.to_string()),
                _ => std::thread::sleep(Duration::from_millis(1)),
            }
        }
        let asset = app.world().resource::<Assets<A>>().get(&handle).ok_or("it did not load")?;
        let (layers, folded) = ((self.layers)(asset)?, |name: &str| name.trim().to_lowercase());
        if let Some(wanted) = &flags.collision
            && !layers.iter().any(|layer| folded(layer) == folded(wanted))
        {
            return Err(format!(
                "no layer that can block is named {wanted:?}; there are {layers:?}"
            ));
        }
        (0..SPAWN_FRAMES).for_each(|_| app.update());
        let grid = app.world().resource::<NavGrid>();
        if grid.is_empty() {
            return Err("it has no layer of cells, or none of a size that a grid can hold".into());
        }
        Ok(grid.clone())
    }
}

fn report(file: &Path, cause: &str) {
    // Bevy may add a backtrace to a loader's error.
    let cause = cause.lines().next().unwrap_or_default();
    eprintln!("error: cannot open {}: {cause}", file.display());
}
