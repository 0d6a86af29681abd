//! Runs the common case of a system on all compute threads, and the rest on the system's own.

use bevy::ecs::query::{IterQueryData, QueryFilter};
use bevy::prelude::*;
use bevy::tasks::ComputeTaskPool;
use bevy::utils::Parallel;

/// With fewer agents than this, waking other threads takes longer than they save.
const MIN_AGENTS_IN_PARALLEL: usize = 2048;

/// Walks each of a query's tables in a tight loop, for passes that do little with an agent. A `for` loop tests
/// for the next table at every item, and the compiler leaves a call in the loop of `for_each`.
#[inline(always)]
pub(crate) fn for_each_inlined<'a, 's, D: IterQueryData, F: QueryFilter>(
    agents: &'a mut Query<'_, 's, D, F>,
    mut visit: impl FnMut(D::Item<'a, 's>),
) {
    agents.iter_mut().fold(
        (),
        #[inline(always)]
        |(), agent| visit(agent),
    );
}

/// What the quick case has made of an agent.
pub(crate) enum Quick {
    Done,
    /// As `Done`, and the agent is one of those that the pass counts.
    Counted,
    Left(Entity),
}

/// The memory of one system's pass.
#[derive(Default)]
pub(crate) struct QuickPass {
    by_thread: Parallel<ThreadResult>,
    left: Vec<Entity>,
}

#[derive(Default)]
struct ThreadResult {
    counted: usize,
    left: Vec<Entity>,
}

impl QuickPass {
    /// Gives each agent to `quick`. Returns how many it has counted.
    #[inline(always)]
    pub(crate) fn run<'s, D: IterQueryData, F: QueryFilter>(
        &mut self,
        agents: &mut Query<'_, 's, D, F>,
        quick: impl Fn(D::Item<'_, 's>) -> Quick + Send + Sync,
    ) -> usize {
        let has_threads = ComputeTaskPool::try_get().is_some_and(|pool| pool.thread_num() > 1);
        if has_threads && agents.iter().size_hint().0 >= MIN_AGENTS_IN_PARALLEL {
            return self.run_in_parallel(agents, quick);
        }
        let mut counted = 0;
        for_each_inlined(
            agents,
            #[inline(always)]
            |agent| match quick(agent) {
                Quick::Done => {}
                Quick::Counted => counted += 1,
                Quick::Left(entity) => self.left.push(entity),
            },
        );
        counted
    }

    /// The agents that the last run has left, in an order that does not depend on timing.
    pub(crate) fn take_left(&mut self) -> impl Iterator<Item = Entity> {
        self.left.drain(..)
    }

    #[inline(never)]
    fn run_in_parallel<'s, D: IterQueryData, F: QueryFilter>(
        &mut self,
        agents: &mut Query<'_, 's, D, F>,
        quick: impl Fn(D::Item<'_, 's>) -> Quick + Send + Sync,
    ) -> usize {
        let mut counted = 0;
        agents.par_iter_mut().for_each_init(
            || self.by_thread.borrow_local_mut(),
            |result, agent| match quick(agent) {
                Quick::Done => {}
                Quick::Counted => result.counted += 1,
                Quick::Left(entity) => result.left.push(entity),
            },
        );
        for result in self.by_thread.iter_mut() {
            counted += std::mem::take(&mut result.counted);
            self.left.append(&mut result.left);
        }
        self.left.sort_unstable();
        counted
    }
}

#[cfg(test)]
mod tests {
    use bevy::ecs::system::RunSystemOnce;
    use bevy::tasks::TaskPool;

    use super::*;

    #[derive(Component)]
    struct Number(usize);

    #[test]
    fn a_parallel_pass_takes_each_agent_once_and_leaves_the_rest_in_order() {
        ComputeTaskPool::get_or_init(TaskPool::new);
        let mut world = World::new();
        let agents: Vec<_> = world.spawn_batch((0..9000).map(Number)).collect();
        let system = |mut agents: Query<(Entity, &Number)>| {
            let quick = |(entity, number): (Entity, &Number)| match number.0 % 3 {
                0 => Quick::Left(entity),
                1 => Quick::Counted,
                _ => Quick::Done,
            };
            let mut pass = QuickPass::default();
            [(); 2].map(|()| {
                (pass.run_in_parallel(&mut agents, quick), Vec::from_iter(pass.take_left()))
            })
        };
        let mut every_third: Vec<_> = agents.into_iter().step_by(3).collect();
        every_third.sort();
        assert_eq!(
            world.run_system_once(system).unwrap(),
            [(3000, every_third.clone()), (3000, every_third)]
        );
    }
}
