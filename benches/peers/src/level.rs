//! A map and a sample of its queries.

use std::error::Error;
use std::path::Path;

use bevy::math::{IVec2, UVec2};
use bevy_navgrid::prelude::{CellLayout, Diagonals, Grid};

use crate::map_files::{self, Answer, Map};
use crate::plain::PlainMap;

const SAMPLE: usize = 200;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Rule {
    Eight,
    Four,
    Hex,
}

/// A reachable goal, and the reference cost.
#[derive(Clone, Copy)]
pub(crate) struct Query {
    pub(crate) start: IVec2,
    pub(crate) goal: IVec2,
    pub(crate) cost: f64,
}

pub(crate) struct Level {
    pub(crate) name: String,
    pub(crate) map: Map,
    pub(crate) plain: PlainMap,
    pub(crate) queries: Vec<Query>,
    rule: Rule,
}

impl Level {
    pub(crate) fn load(file: &Path, rule: Rule) -> Result<Self, Box<dyn Error>> {
        let map = map_files::read_map(file)?;
        let is_terrain = file.extension().is_some_and(|end| end.eq_ignore_ascii_case("txt"));
        let beside =
            if is_terrain { file.with_extension("tsv") } else { file.with_added_extension("scen") };
        let cell = |cell: (u32, u32)| UVec2::from(cell).as_ivec2();
        let all: Vec<Query> = (map_files::read_queries(&beside, &map)?.into_iter())
            .filter(|query| query.rule == map_files::Rule::Eight)
            .filter_map(|query| match query.answer? {
                Answer::Cost(cost) => {
                    Some(Query { start: cell(query.start), goal: cell(query.goal), cost })
                }
                Answer::Unreachable => None,
            })
            .collect();
        if all.is_empty() {
            return Err(format!("{} has no reachable eight-way query", beside.display()).into());
        }
        let count = all.len().min(SAMPLE);
        let mut queries: Vec<_> = (0..count).map(|index| all[index * all.len() / count]).collect();
        let plain = PlainMap::new(&map, rule);
        if rule != Rule::Eight {
            // What is reachable without cutting corners is reachable under any rule.
            for query in &mut queries {
                query.cost = plain.find(query).map_or(f64::NAN, |(_, cost)| cost);
            }
        }
        let name = file.file_stem().unwrap_or_default().to_string_lossy().into();
        Ok(Self { name, map, plain, queries, rule })
    }

    pub(crate) fn size(&self) -> UVec2 {
        UVec2::new(self.map.width, self.map.height)
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = IVec2> {
        self.map.cells().map(|(x, y, _)| UVec2::new(x, y).as_ivec2())
    }

    pub(crate) fn grid(&self) -> Grid {
        self.grid_of(self.size(), |x, y| self.map.cost(x, y))
    }

    /// The map, and beyond a wall one open cell that nothing reaches.
    pub(crate) fn grid_with_island(&self) -> (Grid, IVec2) {
        let island = UVec2::new(0, self.map.height + 1);
        let cost = |x, y| if UVec2::new(x, y) == island { Some(1.0) } else { self.map.cost(x, y) };
        (self.grid_of(self.size() + UVec2::new(0, 2), cost), island.as_ivec2())
    }

    fn grid_of(&self, size: UVec2, cost: impl Fn(u32, u32) -> Option<f32>) -> Grid {
        let (layout, diagonals) = match self.rule {
            Rule::Eight => (CellLayout::Square, Diagonals::NoCornerCutting),
            Rule::Four => (CellLayout::Square, Diagonals::Never),
            Rule::Hex => (CellLayout::HexRow, Diagonals::Never),
        };
        Grid::from_fn(layout, size, |cell| cost(cell.x as u32, cell.y as u32))
            .expect("the map's size and costs were checked when it was read")
            .with_diagonals(diagonals)
    }
}
