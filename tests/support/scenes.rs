//! Plays a scene at several rates, on plain ground.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use super::Seed;
use super::crowd::seeds;

/// Ticks a second.
pub(crate) const RATES: [f32; 3] = [10.0, 60.0, 144.0];

/// Plays a scene on each seed, at each rate.
pub(crate) fn at_each_rate(mut play: impl FnMut(&mut Rng, f32)) {
    for seed in seeds() {
        let _seed = Seed(seed);
        for rate in RATES {
            println!("seed {seed} at {rate} Hz");
            play(&mut Rng::with_seed(seed), rate);
        }
    }
}

pub(crate) fn ground(width: u32, height: u32, is_wall: impl Fn(IVec2) -> bool) -> Grid {
    let cost = |cell: NavCell| (!is_wall(cell.xy())).then_some(1.0);
    Grid::from_fn(CellLayout::Square, UVec2::new(width, height), cost).unwrap()
}

pub(crate) fn open_ground(width: u32, height: u32) -> Grid {
    ground(width, height, |_| false)
}

/// Up to this far along each axis.
pub(crate) fn jitter(rng: &mut Rng, size: f32) -> Vec2 {
    (Vec2::new(rng.f32(), rng.f32()) - 0.5) * 2.0 * size
}
