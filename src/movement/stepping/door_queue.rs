//! Has the stepping agents behind one that waits at a door wait too, so that they neither push it aside nor lose time.

use super::agent::StepAgent;
use super::pibt::{Mobility, ReservationTable};

/// An agent queues if one that waits for the same door has the cell that it wants. Queues grow from their heads in each
/// tick, so no two wait for each other.
pub(super) fn queue_at_doors(agents: &mut [StepAgent], table: &ReservationTable) {
    if agents.iter().all(|agent| agent.components.doors.awaited_step.is_none()) {
        return;
    }
    let mut approaching = Vec::new();
    for (index, agent) in
        agents.iter().enumerate().filter(|(_, agent)| agent.mobility == Mobility::Free)
    {
        if let (Some(path), Some(next), None) =
            (&agent.components.path, agent.preferred, agent.components.doors.awaited_step)
            && let Some(step) = path.next_door(path.cursor()).map(|door| path.door_step(door))
        {
            let holders = agent
                .rule
                .footprint
                .offsets()
                .filter_map(|offset| table.occupied.get(&next.offset(offset)));
            approaching.extend(
                holders
                    .filter(|&&holder| holder != index)
                    .map(|&holder| (index, holder, [step.from, step.to])),
            );
        }
    }
    loop {
        let count = approaching.len();
        approaching.retain(|&(index, holder, step)| {
            let ahead = &agents[holder].components;
            let agent_ahead = (ahead.doors.awaited_step == Some(step)).then_some(ahead.entity);
            if agent_ahead.is_some() {
                let agent = &mut agents[index];
                agent.components.doors.awaited_step = Some(step);
                agent.components.doors.agent_ahead = agent_ahead;
                agent.preferred = Some(agent.coord);
            }
            agent_ahead.is_none()
        });
        if approaching.len() == count {
            return;
        }
    }
}
