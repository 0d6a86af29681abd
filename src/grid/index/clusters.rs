//! Cluster tables: the index of maps with terrain costs, four-way moves, corner cutting or hexes.
//!
//! The map is [divided](partition) into *leaves* of a few hundred open cells, and those are grouped into up to two
//! levels of larger *clusters*. Each has a [table](table::Table) of the costs between its border cells. It is the
//! overlay graph of Delling, Goldberg, Pajor and Werneck, "Customizable Route Planning" (2011), with
//! [landmarks](super::node_landmarks) on the borders.
//!
//! ```text
//!   ┌───┬───┬───────┬───────┐     A search floods the leaves of s and t. Between them it
//!   │ s→→→→→→→→     │       │     crosses each cluster in one step, by the largest that
//!   ├───┼───┤  ↘    ├───┬───┤     holds neither.
//!   │   │   │   →→→→→→→→→ t │
//!   └───┴───┴───────┴───┴───┘
//! ```
//!
//! **Invariant.** Every leaf has a table. Every table that there is holds the cheapest cost, by steps within its
//! cluster, between each two of its border cells. A cluster has a table only if all of its children do.
//!
//! **Why it is exact.** The clusters that a search uses cover every quad once. Cut a cheapest path at each of
//! their border cells. Each part then lies within one cluster, so it costs no less than that table's entry. The
//! first and last parts lie in the two leaves, where the floods find them. And every entry is a real walk.
//!
//! **Repair.** The leaves that an edit touches are solved again, and the landmarks' rows are lowered from there.
//! The clusters above those leaves lose their tables, so searches use their children until there is time to
//! [solve them again](ClusterTables::solve_upper_levels).

mod lowering;
mod partition;
mod seam;
pub(super) mod search;
mod solve;
mod table;
mod tile;
mod units;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bevy::math::IVec2;

use self::partition::{ClusterId, Partition};
use self::solve::{ClusterGraph, solve};
use self::table::Table;
use self::tile::Tile;
use self::units::Units;
use super::node_landmarks::{self, Neighbor, ReverseGraph, Rows};
use super::support::adjacency::Adjacency;
use super::support::area::Area;
use super::support::lanes::{FAR, Lanes, Row};
use super::support::sliced::Meter;
use crate::grid::Grid;
use crate::grid::coordinates::lattice::Lattice;
use crate::grid::cost::CellCost;
use crate::grid::storage::store::Node;

/// A row has four times this many landmarks.
const ROW_LANES: usize = 4;
/// The third level is kept only if the index then takes at most this many bytes for each cell. On open ground
/// it would take more, and gain little.
const MAX_BYTES_A_CELL_FOR_TOP_LEVEL: usize = 85;
/// A cluster with a longer border gets no table, which would be slower to use than those of its children.
const MAX_BORDER_CELLS: usize = 1024;

#[derive(Clone)]
pub(super) struct ClusterTables {
    area: Area,
    lattice: Lattice,
    units: Units,
    partition: Arc<Partition>,
    /// By cluster.
    tables: Vec<Option<Arc<Table>>>,
    /// The levels that are to have tables.
    levels: usize,
    /// By node: one for each open border cell.
    rows: Rows<ROW_LANES>,
    /// The nodes of border cells that have been blocked.
    vacant: Vec<u32>,
    table_bytes: usize,
    cheapest: CellCost,
    /// Whether every step costs the same both ways.
    is_symmetric: bool,
}

/// The node of each border cell of some tables.
type NodesByCell = BTreeMap<[u16; 2], u32>;

impl ClusterTables {
    /// `None` if the costs do not suit tables, or the leaves alone do not fit in `memory` bytes.
    pub(super) async fn build(
        grid: &Grid,
        area: Area,
        memory: usize,
        meter: &Meter,
    ) -> Option<Self> {
        if area.cell_count() * size_of::<ClusterId>() > memory {
            return None;
        }
        let units = Units::of(grid, &area, meter).await?;
        let partition = Arc::new(Partition::new(&grid.store, &area, meter).await?);
        let mut index = Self {
            area,
            lattice: grid.lattice(),
            units,
            tables: vec![None; partition.clusters.len()],
            levels: partition.levels,
            partition: partition.clone(),
            rows: Rows::filled(Row::splat(FAR), 0),
            vacant: Vec::new(),
            table_bytes: 0,
            cheapest: grid.cost_range.cheapest,
            is_symmetric: is_symmetric(grid),
        };
        let mut nodes = NodesByCell::new();
        for leaf in partition.at_level(0) {
            let tile = index.read_tile(grid, leaf, meter).await?;
            index.solve_leaf(leaf, tile, &mut nodes, meter).await;
            if index.bytes() > memory {
                return None;
            }
        }
        index.measure_landmarks(grid, meter).await;
        index.solve_upper_levels(memory, meter).await;
        Some(index)
    }

    /// The tables of `grid`, which differs from the cells of these at the `changed` positions. `None` if a new
    /// cost does not suit their unit.
    pub(super) async fn repaired(
        &self,
        grid: &Grid,
        changed: &[IVec2],
        meter: &Meter,
    ) -> Option<Self> {
        let mut index = Self {
            cheapest: grid.cost_range.cheapest,
            is_symmetric: is_symmetric(grid),
            ..self.clone()
        };
        meter.spend(30 * self.tables.len() + 20 * changed.len()).await;
        let leaves: BTreeSet<_> =
            changed.iter().flat_map(|&xy| self.partition.leaves_around(xy)).collect();
        let old_nodes = nodes_by_cell(leaves.iter().map(|&leaf| self.leaf(leaf)));
        let mut nodes = old_nodes.clone();
        for &leaf in &leaves {
            let tile = self.read_tile(grid, leaf, meter).await?;
            if tile != self.leaf(leaf).tile {
                for id in self.partition.lineage(leaf) {
                    index.set_table(id, None);
                }
                index.solve_leaf(leaf, tile, &mut nodes, meter).await;
            }
        }
        // A cell that has been blocked has left all of its leaves at once.
        let kept = nodes_by_cell(leaves.iter().map(|&leaf| index.leaf(leaf)));
        let gone = old_nodes.iter().filter(|(cell, _)| !kept.contains_key(*cell));
        index.vacant.extend(gone.map(|(_, &node)| node));
        let mut rows = index.rows.clone();
        lowering::lower_rows(&mut rows, |leaf| index.leaf(leaf), &leaves, self.tables.len(), meter)
            .await;
        Some(Self { rows, ..index })
    }

    /// Gives a table to each cluster above the leaves that lacks one. A level that does not fit in `memory` bytes
    /// is given up, with those above it.
    pub(super) async fn solve_upper_levels(&mut self, memory: usize, meter: &Meter) {
        let partition = self.partition.clone();
        let mut memory = memory;
        for level in 1..self.levels {
            if level > 1 {
                memory = memory.min(MAX_BYTES_A_CELL_FOR_TOP_LEVEL * self.area.cell_count());
            }
            for id in partition.at_level(level) {
                if self.tables[usize::from(id)].is_none() {
                    let table = self.solve_from_children(id, meter).await;
                    self.set_table(id, table);
                }
                if self.bytes() > memory {
                    let given_up = (level..self.levels).flat_map(|level| partition.at_level(level));
                    given_up.for_each(|id| self.set_table(id, None));
                    self.levels = level;
                    return;
                }
            }
        }
    }

    pub(super) fn area(&self) -> &Area {
        &self.area
    }

    pub(super) fn bytes(&self) -> usize {
        self.partition.bytes() + self.table_bytes + self.rows.bytes()
    }

    #[inline(always)]
    fn table(&self, id: ClusterId) -> Option<&Table> {
        self.tables[usize::from(id)].as_deref()
    }

    #[inline(always)]
    fn leaf(&self, id: ClusterId) -> &Table {
        self.table(id).expect("every leaf has a table")
    }

    #[inline(always)]
    fn row(&self, node: u32) -> &[Lanes] {
        &self.rows[node as usize].0
    }

    fn set_table(&mut self, id: ClusterId, table: Option<Table>) {
        self.table_bytes += table.as_ref().map_or(0, Table::bytes);
        let old = std::mem::replace(&mut self.tables[usize::from(id)], table.map(Arc::new));
        self.table_bytes -= old.map_or(0, |old| old.bytes());
    }

    async fn read_tile(&self, grid: &Grid, leaf: ClusterId, meter: &Meter) -> Option<Tile> {
        let tile = Tile::read(&grid.store, &self.area, &self.partition, &self.units, leaf)?;
        meter.spend(2000 + 25 * tile.cells.len()).await;
        Some(tile)
    }

    /// `nodes` must hold the border cells that the leaf shares with others that have tables.
    async fn solve_leaf(
        &mut self,
        leaf: ClusterId,
        tile: Tile,
        nodes: &mut NodesByCell,
        meter: &Meter,
    ) {
        let graph = ClusterGraph::of_leaf(&tile, &self.units);
        let mut table = Table { tile, ..solve(&graph, &self.partition, leaf, meter).await };
        let cells = table.cells.iter();
        table.nodes = cells
            .map(|cell| *nodes.entry(cell.to_array()).or_insert_with(|| self.new_node()))
            .collect();
        self.set_table(leaf, Some(table));
    }

    fn new_node(&mut self) -> u32 {
        if let Some(node) = self.vacant.pop() {
            self.rows[node as usize] = Row::splat(FAR);
            return node;
        }
        self.rows.push(Row::splat(FAR));
        self.rows.len() as u32 - 1
    }

    async fn solve_from_children(&self, id: ClusterId, meter: &Meter) -> Option<Table> {
        let children = self.partition.clusters[usize::from(id)].children.iter();
        let children: Vec<_> = children.map(|&child| self.table(child)).collect::<Option<_>>()?;
        let nodes = nodes_by_cell(children.iter().copied());
        let is_border = |&&[x, y]: &&[u16; 2]| {
            self.partition.leaves_outside(id, IVec2::new(x.into(), y.into())).next().is_some()
        };
        if nodes.keys().filter(is_border).count() > MAX_BORDER_CELLS {
            return None;
        }
        meter.spend(100 * nodes.len()).await;
        let graph = ClusterGraph::of_children(&children, meter).await;
        let table = solve(&graph, &self.partition, id, meter).await;
        Some(Table {
            nodes: table.cells.iter().map(|cell| nodes[&cell.to_array()]).collect(),
            ..table
        })
    }

    async fn measure_landmarks(&mut self, grid: &Grid, meter: &Meter) {
        let mut cells = vec![Node(0); self.rows.len()];
        let mut lists = vec![Vec::new(); self.rows.len()];
        for table in self.partition.at_level(0).map(|leaf| self.leaf(leaf)) {
            for (to, xy) in table.positions().enumerate() {
                let node = table.nodes[to] as usize;
                let sources = table.edges.of(to).iter().map(|&from| usize::from(from));
                cells[node] = self.area.node(&grid.store, xy);
                lists[node].extend(
                    sources.map(|from| Neighbor {
                        node: table.nodes[from],
                        cost: table.cost(from, to),
                    }),
                );
            }
            meter.spend(80 * table.nodes.len() + 4 * table.edges.items().len()).await;
        }
        let mut edges = Adjacency::default();
        for list in lists {
            edges.push(list);
            meter.spend(50).await;
        }
        let graph = ReverseGraph { cells: &cells, edges: &edges, last_edges: &edges };
        self.rows = node_landmarks::measure(grid, graph, meter).await;
    }
}

fn is_symmetric(grid: &Grid) -> bool {
    grid.cost_range.is_uniform() && !grid.has_fences()
}

fn nodes_by_cell<'a>(tables: impl Iterator<Item = &'a Table>) -> NodesByCell {
    tables
        .flat_map(|table| table.cells.iter().zip(&table.nodes))
        .map(|(cell, &node)| (cell.to_array(), node))
        .collect()
}
