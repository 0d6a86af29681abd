//! Gives each idle agent a home: a cell of its own, to which it returns after making way.

use super::agent::StepAgent;
use super::homes::Homes;
use super::pibt::ReservationTable;
use super::state::StepState;

/// Why an idle agent wants a cell as its home.
#[derive(Clone, Copy, PartialEq, Eq)]
enum HomeReason {
    JustArrived,
    AlreadyHome,
    StandsThere,
}

impl HomeReason {
    const STRONGEST_FIRST: [Self; 3] = [Self::JustArrived, Self::AlreadyHome, Self::StandsThere];

    fn of(state: &StepState) -> Self {
        if state.arrived_on.is_some() {
            Self::JustArrived
        } else if state.distances.home().is_some() {
            Self::AlreadyHome
        } else {
            Self::StandsThere
        }
    }
}

pub(super) fn assign_homes(
    agents: &mut [StepAgent],
    table: &ReservationTable,
    Homes(owners): &mut Homes,
) {
    owners.clear();
    for reason in HomeReason::STRONGEST_FIRST {
        for (index, agent) in agents.iter_mut().enumerate() {
            let state = &mut *agent.components.state;
            if agent.components.request.is_some() || HomeReason::of(state) != reason {
                continue;
            }
            let has_own_cell = table.occupied.get(&agent.coord) == Some(&index);
            let wanted = match reason {
                HomeReason::JustArrived => state.arrived_on.take(),
                HomeReason::AlreadyHome => state.distances.home(),
                HomeReason::StandsThere => has_own_cell.then_some(agent.coord),
            };
            let mut home = None;
            if let Some(wanted) = wanted
                && agent.rule.fits(wanted)
                && *owners.entry(wanted).or_insert(index) == index
            {
                home = Some(wanted);
            }
            state.distances.set_home(home);
            if agent.preferred.is_none() && home == Some(agent.coord) {
                agent.preferred = home;
            }
        }
    }
}
