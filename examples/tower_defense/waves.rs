//! Raiders. They all follow one flow field, so none of them needs a search of its own.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::{
    combat::{Health, Score},
    common::sprites::Sprites,
    level::{DOOR, GATES},
};

const WAVE_SIZE: u32 = 24;
const SECONDS_APART: f32 = 0.5;

/// In world units a second.
const SPEED: f32 = 36.0;

pub(crate) fn plugin(app: &mut App) {
    // The plugin keeps a `DistanceField` on this entity, and renews it after each edit.
    app.world_mut().spawn(FieldRequest::to([DOOR]));
    app.insert_resource(Wave { number: 1, waiting: 0, wait: 0.0 })
        .add_observer(open_with_a_wave)
        .add_observer(reach_door)
        .add_systems(Update, send_waves.before(NavSystems::Plan));
}

#[derive(Resource)]
pub(crate) struct Wave {
    pub(crate) number: u32,
    /// The raiders that have yet to set out.
    waiting: u32,
    /// Seconds until the next one does.
    wait: f32,
}

#[derive(Component)]
pub(crate) struct Raider;

fn raider(position: Vec2, field: Entity, wave: &Wave, sprites: &Sprites) -> impl Bundle + use<> {
    (
        Raider,
        Health::new(4 + 3 * wave.number),
        sprites.villager(4 * wave.number as usize),
        Transform::from_translation(position.extend(0.0)),
        Steering::new(SPEED),
        PathRequest::along_field(field),
    )
}

/// The first wave is already on its way when the game opens.
fn open_with_a_wave(
    added: On<Add, DistanceField>,
    mut commands: Commands,
    fields: Query<&DistanceField>,
    grid: Res<NavGrid>,
    wave: Res<Wave>,
    sprites: Res<Sprites>,
) -> Result {
    let field = fields.get(added.entity)?;
    for (route, length) in GATES.into_iter().filter_map(|gate| field.route(gate)).zip([17, 3]) {
        for cell in route.cells().take(length).step_by(2) {
            commands.spawn(raider(grid.position_of(cell), added.entity, &wave, &sprites));
        }
    }
    commands.entity(added.observer()).despawn();
    Ok(())
}

fn send_waves(
    mut commands: Commands,
    time: Res<Time>,
    grid: Res<NavGrid>,
    sprites: Res<Sprites>,
    field: Single<Entity, With<DistanceField>>,
    raiders: Query<(), With<Raider>>,
    mut wave: ResMut<Wave>,
) {
    if wave.waiting == 0 && raiders.is_empty() {
        *wave = Wave { number: wave.number + 1, waiting: WAVE_SIZE, wait: 0.0 };
    }
    wave.wait -= time.delta_secs();
    if wave.waiting > 0 && wave.wait <= 0.0 {
        (wave.waiting, wave.wait) = (wave.waiting - 1, SECONDS_APART);
        let gate = GATES[wave.waiting as usize % GATES.len()];
        commands.spawn(raider(grid.position_of(gate), *field, &wave, &sprites));
    }
}

fn reach_door(arrived: On<Arrived>, mut commands: Commands, mut score: ResMut<Score>) {
    score.got_through += 1;
    commands.entity(arrived.entity).try_despawn();
}
