//! Building and selling towers. A site is tried before anything is built on it.

use bevy::{ecs::system::SystemParam, input::common_conditions::input_just_pressed, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_navgrid::prelude::*;

use crate::{
    combat::{Score, Weapon},
    common::{
        cursor::{Hover, follow_mouse},
        sprites::{Sprites, Upright},
    },
    level::{self, DOOR, GATES, MEADOW, Meadow},
    waves::Raider,
};

pub(crate) const TOWER_COST: u32 = 10;

pub(crate) fn plugin(app: &mut App) {
    app.insert_resource(Hover(MEADOW.position(IVec2::new(18, 7))))
        .init_resource::<Site>()
        .add_systems(Startup, build_first_towers.after(level::spawn_level))
        .add_systems(
            Update,
            (
                follow_mouse,
                check_site,
                build.run_if(input_just_pressed(MouseButton::Left)),
                sell.run_if(input_just_pressed(MouseButton::Right)),
            )
                .chain()
                .before(NavSystems::Map),
        );
}

/// The cell under the cursor, and why no tower may be built there.
#[derive(Resource, Default)]
pub(crate) struct Site {
    pub(crate) cell: Option<NavCell>,
    pub(crate) refusal: Option<&'static str>,
}

#[derive(Component)]
struct Tower(NavCell);

fn check_site(
    grid: Res<NavGrid>,
    hover: Res<Hover>,
    score: Res<Score>,
    raiders: Query<&Transform, With<Raider>>,
    mut site: ResMut<Site>,
) -> Result {
    site.cell = grid.cell_at(hover.0);
    let Some(cell) = site.cell else { return Ok(()) };
    let raiders = || raiders.iter().filter_map(|raider| grid.cell_at(raider.translation.xy()));
    // Raiders on their way count as starts too, so that none can be walled in.
    let starts = raiders().filter(|&cell| grid.is_open(cell)).chain(GATES);
    site.refusal = if !grid.is_open(cell) {
        Some("taken")
    } else if grid.query().would_block([cell], GATES, [DOOR])? {
        Some("would seal the route")
    } else if grid.query().would_block([cell], starts, [DOOR])? {
        Some("would trap a raider")
    } else {
        (score.gold < TOWER_COST).then_some("not enough gold")
    };
    Ok(())
}

#[derive(SystemParam)]
struct Builder<'w, 's> {
    commands: Commands<'w, 's>,
    assets: Res<'w, AssetServer>,
    sprites: Res<'w, Sprites>,
    tiles: Single<'w, 's, &'static TileStorage, With<Meadow>>,
}

impl Builder<'_, '_> {
    fn tile(&mut self, cell: NavCell) -> Result<EntityCommands<'_>> {
        let tile = self.tiles.checked_get(&cell.xy().as_uvec2().into());
        Ok(self.commands.entity(tile.ok_or("the cell has no tile")?))
    }

    fn build(&mut self, cell: NavCell) -> Result {
        // This is the whole edit: the grid, the field and the raiders follow by themselves.
        self.tile(cell)?.insert(TileCollider);

        let pillar = Some(Rect::new(0.0, 0.0, 16.0, 16.0));
        self.commands.spawn((
            Tower(cell),
            Weapon::default(),
            Sprite { image: self.assets.load("walls.png"), rect: pillar, ..default() },
            Upright,
            Transform::from_translation(MEADOW.position(cell.xy()).extend(0.0)),
            children![(
                self.sprites.figure(5),
                Transform::from_xyz(0.0, 6.0, 0.001).with_scale(Vec3::splat(2.0 / 3.0)),
            )],
        ));
        Ok(())
    }
}

fn build_first_towers(mut builder: Builder) -> Result {
    let mut sites = MEADOW.tiles().filter(|&(_, symbol)| symbol == 't');
    sites.try_for_each(|(at, _)| builder.build(at.into()))
}

fn build(site: Res<Site>, mut score: ResMut<Score>, mut builder: Builder) -> Result {
    if let Some(cell) = site.cell.filter(|_| site.refusal.is_none()) {
        score.gold -= TOWER_COST;
        builder.build(cell)?;
    }
    Ok(())
}

fn sell(
    site: Res<Site>,
    towers: Query<(Entity, &Tower)>,
    mut score: ResMut<Score>,
    mut builder: Builder,
) -> Result {
    if let Some((entity, tower)) = towers.iter().find(|(_, tower)| Some(tower.0) == site.cell) {
        score.gold += TOWER_COST;
        builder.tile(tower.0)?.remove::<TileCollider>();
        builder.commands.entity(entity).despawn();
    }
    Ok(())
}
