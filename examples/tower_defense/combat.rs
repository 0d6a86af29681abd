//! Towers shoot, raiders fall, and the score is kept.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::common::tileset::TILE;

const RANGE: f32 = 2.5 * TILE;
const RELOAD_SECONDS: f32 = 1.0;
const FLASH_SECONDS: f32 = 0.12;
const BOUNTY: u32 = 2;

/// From the feet, or the foot of a tower, to where shots fly.
const CHEST: Vec2 = Vec2::new(0.0, 7.0);

pub(crate) fn plugin(app: &mut App) {
    app.insert_resource(Score { gold: 100, got_through: 0 })
        .add_systems(Update, (shoot, show_health).chain().after(NavSystems::Move));
}

#[derive(Resource)]
pub(crate) struct Score {
    pub(crate) gold: u32,
    pub(crate) got_through: u32,
}

#[derive(Component)]
pub(crate) struct Health {
    left: u32,
    full: u32,
}

impl Health {
    pub(crate) fn new(full: u32) -> Self {
        Self { left: full, full }
    }
}

#[derive(Component, Default)]
pub(crate) struct Weapon {
    /// Seconds until it can shoot again.
    reload: f32,
    /// Where the last shot went.
    target: Vec2,
}

fn shoot(
    mut commands: Commands,
    time: Res<Time>,
    mut towers: Query<(&Transform, &mut Weapon)>,
    mut raiders: Query<(Entity, &Transform, &Path, &mut Health)>,
    mut score: ResMut<Score>,
    mut gizmos: Gizmos,
) {
    for (tower, mut weapon) in &mut towers {
        let tower = tower.translation.xy();
        weapon.reload -= time.delta_secs();
        // The raider with the least way left is the greatest danger.
        if weapon.reload <= 0.0
            && let Some((raider, place, _, mut health)) = (raiders.iter_mut())
                .filter(|(_, place, _, health)| {
                    health.left > 0 && place.translation.xy().distance(tower) <= RANGE
                })
                .min_by(|a, b| a.2.remaining_cost().total_cmp(&b.2.remaining_cost()))
        {
            *weapon = Weapon { reload: RELOAD_SECONDS, target: place.translation.xy() };
            health.left -= 1;
            if health.left == 0 {
                score.gold += BOUNTY;
                commands.entity(raider).try_despawn();
            }
        }
        if weapon.reload > RELOAD_SECONDS - FLASH_SECONDS {
            gizmos.line_2d(tower + CHEST, weapon.target + CHEST, Color::srgb(1.0, 0.85, 0.3));
        }
    }
}

fn show_health(raiders: Query<(&Transform, &Health)>, mut gizmos: Gizmos) {
    for (place, health) in raiders.iter().filter(|(_, health)| health.left < health.full) {
        let left = place.translation.xy() + Vec2::new(-5.0, 18.0);
        let along = |points| left + Vec2::X * 10.0 * points as f32 / health.full as f32;
        gizmos.line_2d(left, along(health.left), Color::srgb(0.9, 0.15, 0.2));
        gizmos.line_2d(along(health.left), along(health.full), Color::srgb_u8(32, 26, 42));
    }
}
