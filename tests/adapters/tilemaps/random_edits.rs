//! After any edits, the grid is what a plain reading of the tiles and tilemaps gives.

use std::collections::BTreeMap;

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use super::level::{TILE, game, tile, tilemap};
use crate::support::game::Game;

/// Tilemaps lie round cell (0, 0), where four pages meet.
const SPAN: i32 = 4;

/// The model's copy of a tilemap's `TileRules`, which cannot be read back.
#[derive(Component, Clone, Copy)]
struct Rules {
    solid: u32,
    costly: u32,
}
const RULE_COST: f32 = 6.0;

/// The cost of each cell of the map, or `None` for a wall, by its place in the world.
type Cells = BTreeMap<[i32; 2], Option<f32>>;

fn model(world: &mut World) -> Cells {
    #[derive(Default)]
    struct Cell {
        has_tile: bool,
        is_solid: bool,
        /// Heights and costs.
        costs: Vec<(f32, f32)>,
    }
    let mut cells = BTreeMap::<[i32; 2], Cell>::new();
    let mut maps = world
        .query_filtered::<(Entity, &TilemapSize, &Transform, Option<&Rules>), Without<NavIgnore>>();
    let mut tiles = world.query::<(
        &TilemapId,
        &TilePos,
        &TileTextureIndex,
        Has<TileCollider>,
        Option<&TileCost>,
    )>();
    for (map, size, transform, rules) in maps.iter(world) {
        let origin = (transform.translation.truncate() / TILE).as_ivec2();
        for (x, y) in (0..size.x).flat_map(|x| (0..size.y).map(move |y| (x, y))) {
            let cell = cells.entry([origin.x + x as i32, origin.y + y as i32]).or_default();
            for (home, position, texture, is_solid, cost) in tiles.iter(world) {
                if home.0 == map && *position == (TilePos { x, y }) {
                    cell.has_tile = true;
                    cell.is_solid |= is_solid || rules.is_some_and(|r| r.solid == texture.0);
                    let by_rule = rules.filter(|r| r.costly == texture.0).map(|_| RULE_COST);
                    let cost = cost.map(TileCost::get).filter(|&cost| cost > 0.0).or(by_rule);
                    cell.costs.extend(cost.map(|cost| (transform.translation.z, cost)));
                }
            }
        }
    }
    let closes = world.resource::<NavSettings>().close_empty_cells;
    let cost = |cell: Cell| {
        let top = cell.costs.into_iter().max_by(|a, b| a.partial_cmp(b).unwrap());
        (!cell.is_solid && (cell.has_tile || !closes)).then(|| top.map_or(1.0, |(_, cost)| cost))
    };
    cells.into_iter().map(|(place, cell)| (place, cost(cell))).collect()
}

fn observed(grid: &Grid) -> Cells {
    let place = |cell| (grid.position_of(cell) / TILE).round().as_ivec2().to_array();
    grid.cells().map(|cell| (place(cell), grid.cost(cell))).collect()
}

fn toggle<C: Component>(entity: &mut EntityWorldMut, component: C) {
    if entity.contains::<C>() {
        entity.remove::<C>();
    } else {
        entity.insert(component);
    }
}

struct Editor {
    random: Rng,
    maps: Vec<Entity>,
    tiles: Vec<Entity>,
}

impl Editor {
    fn pose(&mut self) -> Transform {
        let [x, y] = [(); 2].map(|()| self.random.i32(-SPAN..SPAN) as f32 * TILE);
        Transform::from_xyz(x, y, self.random.i32(0..3) as f32)
    }

    /// A tile's position, or a map's size less one.
    fn pair(&mut self) -> UVec2 {
        UVec2::new(self.random.u32(..SPAN as u32), self.random.u32(..SPAN as u32))
    }

    fn edit(&mut self, game: &mut Game) {
        match self.random.u32(..40) {
            0 => game.world_mut().resource_mut::<NavSettings>().close_empty_cells ^= true,
            _ if self.maps.is_empty() => self.add_map(game),
            1 if self.maps.len() < 4 => self.add_map(game),
            1..10 => self.edit_map(game),
            10..20 => self.add_tile(game),
            _ if self.tiles.is_empty() => {}
            _ => self.edit_tile(game),
        }
    }

    fn add_map(&mut self, game: &mut Game) {
        let size = self.pair() + 1;
        let pose = self.pose();
        self.maps.push(game.world_mut().spawn(tilemap(size.x, size.y)).insert(pose).id());
    }

    fn add_tile(&mut self, game: &mut Game) {
        let (map, at) = (*self.random.choice(&self.maps).unwrap(), self.pair());
        self.tiles.push(game.world_mut().spawn(tile(map, at.x, at.y)).id());
    }

    fn edit_map(&mut self, game: &mut Game) {
        let index = self.random.usize(..self.maps.len());
        let mut map = game.edit(self.maps[index]);
        match self.random.u32(..12) {
            0 => {
                map.despawn();
                self.maps.swap_remove(index);
            }
            1 => toggle(&mut map, Disabled),
            2 => toggle(&mut map, NavIgnore),
            3 => toggle(&mut map, NavOrigin),
            4 => _ = map.remove::<(Rules, TileRules, Disabled, NavIgnore)>(),
            5..8 => _ = map.insert(self.pose()),
            8..10 => _ = map.insert(TilemapSize::from(self.pair() + 1)),
            _ => {
                let rules = Rules { solid: self.random.u32(..4), costly: self.random.u32(..4) };
                let real = TileRules::default().with_solid([rules.solid]);
                map.insert((rules, real.with_cost([rules.costly], RULE_COST)));
            }
        }
    }

    fn edit_tile(&mut self, game: &mut Game) {
        let index = self.random.usize(..self.tiles.len());
        let mut tile = game.edit(self.tiles[index]);
        match self.random.u32(..11) {
            0..3 => {
                tile.despawn();
                self.tiles.swap_remove(index);
            }
            3 => toggle(&mut tile, Disabled),
            4 => toggle(&mut tile, TileCollider),
            5 => _ = tile.remove::<TileCost>(),
            6 => _ = tile.insert(TilePos::from(self.pair())),
            7 => _ = tile.insert(TileTextureIndex(self.random.u32(..4))),
            8 => _ = tile.insert(TilemapId(*self.random.choice(&self.maps).unwrap())),
            // Zero is invalid.
            _ => _ = tile.insert(TileCost::new(self.random.u32(..9) as f32)),
        }
    }
}

#[test]
fn grid_matches_a_plain_model_after_every_frame_of_random_edits() {
    for seed in 0..20 {
        let mut game = game();
        let mut editor = Editor { random: Rng::with_seed(seed), maps: vec![], tiles: vec![] };
        for frame in 0..150 {
            (0..editor.random.u32(..8)).for_each(|_| editor.edit(&mut game));
            game.update();
            let expected = model(game.world_mut());
            assert_eq!(observed(game.grid()), expected, "seed {seed}, frame {frame}");
        }
    }
}
