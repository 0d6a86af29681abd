//! Who takes part, and how each of them moves.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::{
    common::{sprites::Sprites, tileset::TILE},
    level::{GROUND, TOWER},
};

#[derive(Component)]
#[require(NavProfile, NavFloor)]
pub(crate) struct Unit {
    pub(crate) name: &'static str,
    /// Its place in the round.
    pub(crate) initiative: usize,
    pub(crate) is_bandit: bool,
    /// The cost that it can pay in one turn.
    pub(crate) moves: f32,
    /// The side of the block that it takes up, in cells.
    pub(crate) size: i32,
    /// The lower left cell of that block, which is also how a route names a 2 × 2 body's place.
    pub(crate) cell: NavCell,
}

impl Unit {
    /// The cells that it would take up at `cell`.
    pub(crate) fn footprint(&self, cell: NavCell) -> impl Iterator<Item = NavCell> + use<> {
        let size = self.size;
        (0..size * size)
            .map(move |i| NavCell::new(cell.x + i % size, cell.y + i / size).on_floor(cell.floor))
    }

    /// From the centre of its cell to the centre of its block.
    pub(crate) fn offset(&self) -> Vec2 {
        Vec2::splat((self.size - 1) as f32 * TILE / 2.0)
    }

    fn placed(self) -> impl Bundle {
        let (position, size) = (GROUND.position(self.cell.xy()) + self.offset(), self.size as f32);
        (
            Transform::from_translation(position.extend(0.0))
                .with_scale(Vec3::new(size, size, 1.0)),
            NavBody::new(0.4 * TILE * size),
            Steering::new(5.0 * TILE),
            self,
        )
    }
}

pub(crate) fn spawn_units(mut commands: Commands, sprites: Res<Sprites>) {
    let unit = |initiative, name, moves, (x, y)| {
        let cell = NavCell::new(x, y);
        Unit { name, initiative, is_bandit: false, moves, size: 1, cell }
    };
    commands.spawn((unit(0, "Scout", 9.0, (10, 6)).placed(), sprites.player()));
    commands
        .spawn((Unit { size: 2, ..unit(1, "Giant", 6.0, (6, 5)) }.placed(), sprites.villager(7)));

    let carpet = |color, width, height, z| {
        (Sprite::from_color(color, Vec2::new(width, height)), Transform::from_xyz(0.0, -1.0, z))
    };
    commands.spawn((
        unit(2, "Flier", 7.0, (7, 9)).placed(),
        NavProfile::flying().forbid(TOWER),
        sprites.villager(5),
        children![
            carpet(Color::srgb_u8(250, 204, 80), 18.0, 8.0, -0.002),
            carpet(Color::srgb_u8(190, 40, 70), 14.0, 6.0, -0.001),
        ],
    ));

    for (initiative, cell) in [(3, (20, 6)), (4, (19, 2))] {
        let bandit = Unit { is_bandit: true, ..unit(initiative, "Bandit", 4.0, cell) };
        commands.spawn((bandit.placed(), sprites.villager(4)));
    }
}
