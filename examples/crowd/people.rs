//! The agents, and a tally of how they fare.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::common::{panels::panel, selection::Selectable, sprites::Sprites, tileset::TILE};
use crate::{Choice, InScene};

const CELLS_A_SECOND: f32 = 3.0;

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub(crate) enum Movement {
    /// Freely, with avoidance
    Steering,
    /// From cell to cell
    Stepping,
}

#[derive(Component, Default)]
struct Tally {
    arrived: usize,
    failed: usize,
    last_error: String,
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Update, show_tally.after(NavSystems::Move))
        .add_observer(|_: On<Arrived>, mut tally: Single<&mut Tally>| tally.arrived += 1)
        .add_observer(|failed: On<PathFailed>, mut tally: Single<&mut Tally>| {
            tally.failed += 1;
            tally.last_error = format!(" ({})", failed.error);
        });
}

pub(crate) fn spawn(mut commands: Commands, choice: Res<Choice>, sprites: Res<Sprites>) {
    commands.spawn((InScene, Tally::default(), panel("", IVec2::ONE)));
    for trip in choice.scene.trips() {
        let mut person = commands.spawn((
            InScene,
            Selectable,
            sprites.villager(trip.team),
            Transform::from_translation((trip.start.as_vec2() * TILE).extend(0.0)),
            PathRequest::to(trip.goal.as_vec2() * TILE),
        ));
        match choice.movement {
            Movement::Steering => {
                person.insert((Steering::new(CELLS_A_SECOND * TILE), Avoidance::default()))
            }
            Movement::Stepping => person.insert(Stepping::new(CELLS_A_SECOND)),
        };
    }
}

fn show_tally(
    choice: Res<Choice>,
    walking: Query<(), With<PathRequest>>,
    panel: Single<(&Tally, &mut Text)>,
) {
    let (Tally { arrived, failed, last_error }, mut text) = panel.into_inner();
    let (Choice { scene, movement }, walking) = (&*choice, walking.count());
    text.set_if_neq(Text(format!(
        "{scene:?}, {movement:?}: {walking} walking, {arrived} arrived, {failed} failed{last_error}"
    )));
}
