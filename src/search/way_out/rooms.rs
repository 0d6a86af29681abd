//! Tells a sealed pocket from open country, by a small flood.

use bevy::platform::collections::HashMap;

use crate::grid::agent::agent_class::AgentClass;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;

/// A room of this many cells is no pocket, and is not measured further.
pub(super) const ROOMY: usize = 128;

/// The floods of one class on one snapshot. Many agents under one building share them.
#[derive(Default)]
pub(super) struct Rooms {
    class: Option<AgentClass>,
    /// An index into `sizes`.
    room_by_cell: HashMap<LatticeCoord, usize>,
    sizes: Vec<usize>,
    queue: Vec<LatticeCoord>,
}

impl Rooms {
    pub(super) fn clear(&mut self) {
        self.room_by_cell.clear();
        self.sizes.clear();
    }

    /// The cells that the body can reach from `start`, up to [`ROOMY`].
    pub(super) fn room_of(
        &mut self,
        rule: &StepRule,
        start: LatticeCoord,
        work: &mut u64,
    ) -> usize {
        if self.class.as_ref().is_none_or(|class| class.as_ref() != rule.class()) {
            self.class = Some(rule.class().to_owned());
            self.clear();
        }
        if let Some(&room) = self.room_by_cell.get(&start) {
            return self.sizes[room];
        }
        let room = self.sizes.len();
        self.room_by_cell.insert(start, room);
        self.queue.clear();
        self.queue.push(start);
        let mut next = 0;
        let mut is_roomy = false;
        while !is_roomy && let Some(&coord) = self.queue.get(next) {
            next += 1;
            let exits = rule.portals(coord).map(|link| link.to);
            for neighbor in rule.moves(coord).map(|step| coord.step(step)).chain(exits) {
                match self.room_by_cell.get(&neighbor) {
                    Some(&other) => is_roomy |= self.sizes.get(other) == Some(&ROOMY),
                    None => {
                        self.room_by_cell.insert(neighbor, room);
                        self.queue.push(neighbor);
                    }
                }
            }
            is_roomy |= self.queue.len() >= ROOMY;
        }
        *work += next as u64;
        self.sizes.push(if is_roomy { ROOMY } else { self.queue.len() });
        self.sizes[room]
    }

    /// Whether a cell that has been measured leads to another. Between two large rooms it may err towards yes.
    pub(super) fn leads_to(&self, rule: &StepRule, from: LatticeCoord, to: LatticeCoord) -> bool {
        let pocket =
            |coord| self.room_by_cell.get(&coord).filter(|&&room| self.sizes[room] < ROOMY);
        match (pocket(from), pocket(to)) {
            (None, None) => rule
                .at_most_reachable_from(from)
                .is_none_or(|cells| cells.contains(rule.grid.store.node(to))),
            (here, there) => here == there,
        }
    }
}
