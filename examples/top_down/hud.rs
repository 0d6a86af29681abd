//! The controls and search figures on screen, and the keys for the debug view.

use std::time::Duration;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::common::panels::{help, panel};

const CONTROLS: &str = "\
Left click   walk there          WASD, middle drag  pan    Space  add 1,000 agents
Right drag   build/remove walls  Wheel              zoom   G      debug view";

/// Figures that change every frame cannot be read.
const REFRESH: Duration = Duration::from_millis(500);

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn_panels).add_systems(Update, (show_figures, switch_debug_view));
}

#[derive(Component, Default)]
struct Figures {
    shown_at: Duration,
    frames_since: u32,
}

#[derive(Component)]
struct DebugLegend;

fn spawn_panels(mut commands: Commands, mut debug: ResMut<NavDebug>) {
    debug.enabled = false;
    commands.spawn(help(CONTROLS));
    commands.spawn((Figures::default(), panel("", IVec2::new(-1, 1))));
    commands.spawn((DebugLegend, panel("", IVec2::new(1, -1))));
}

fn show_figures(
    time: Res<Time<Real>>,
    stats: Res<NavStats>,
    debug: Res<NavDebug>,
    agents: Query<Has<Path>, With<Steering>>,
    panel: Single<(&mut Text, &mut Figures)>,
) {
    let (mut text, mut figures) = panel.into_inner();
    figures.frames_since += 1;
    let span = time.elapsed() - figures.shown_at;
    if span < REFRESH {
        return;
    }
    let searches = stats.searches();
    let per_search = |total: f64| total / searches.max(1) as f64;
    let rows = [
        ("Agents", agents.count() as f64),
        ("Walking", agents.iter().filter(|&walking| walking).count() as f64),
        ("Queued", stats.queued() as f64),
        ("Searches", searches as f64),
        ("Nodes a search", per_search(stats.expansions() as f64)),
        ("Microsec a search", per_search(stats.search_time().as_micros() as f64)),
    ];
    let frame_rate = ("Frames a second", f64::from(figures.frames_since) / span.as_secs_f64());
    let rows = rows.into_iter().chain(debug.enabled.then_some(frame_rate));
    text.0 =
        rows.map(|(name, value)| format!("{name:<17}{value:>7.0}")).collect::<Vec<_>>().join("\n");
    *figures = Figures { shown_at: time.elapsed(), frames_since: 0 };
}

fn switch_debug_view(
    keys: Res<ButtonInput<KeyCode>>,
    mut debug: ResMut<NavDebug>,
    legend: Single<(&mut Text, &mut Visibility), With<DebugLegend>>,
) {
    let (mut text, mut visibility) = legend.into_inner();
    let view = &mut *debug;
    view.enabled ^= keys.just_pressed(KeyCode::KeyG);
    if !view.enabled {
        visibility.set_if_neq(Visibility::Hidden);
        return;
    }
    let layers = [
        (KeyCode::Digit1, "1 cells", &mut view.cells),
        (KeyCode::Digit2, "2 costs", &mut view.costs),
        (KeyCode::Digit3, "3 regions", &mut view.regions),
        (KeyCode::Digit4, "4 paths", &mut view.paths),
    ];
    let rows = layers.map(|(key, name, shown)| {
        *shown ^= keys.just_pressed(key);
        format!("{name:<11}{}", if *shown { "on" } else { "off" })
    });
    text.set_if_neq(Text(rows.join("\n")));
    visibility.set_if_neq(Visibility::Inherited);
}
