//! Runs the common case of a system on all compute threads, and the rest on the system's own.

use bevy::ecs::query::{IterQueryData, QueryFilter};
use bevy::prelude::*;
use bevy::tasks::ComputeTaskPool;
use bevy::utils::Parallel;

/// With fewer agents than this, waking other threads takes longer than they save.
const MIN_AGENTS_IN_PARALLEL: usize = 2048;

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
    /// Gives each agent to `quick`, and those that it leaves to `in_full`, in an order that does not depend on
    /// timing. Returns how many `quick` has counted.
    #[inline(always)]
    pub(crate) fn run<'s, D: IterQueryData, F: QueryFilter>(
        &mut self,
        agents: &mut Query<'_, 's, D, F>,
        quick: impl Fn(&mut D::Item<'_, 's>) -> Quick + Send + Sync,
        mut in_full: impl FnMut(D::Item<'_, 's>),
    ) -> usize {
        let has_threads = ComputeTaskPool::try_get().is_some_and(|pool| pool.thread_num() > 1);
        if has_threads && agents.iter().size_hint().0 >= MIN_AGENTS_IN_PARALLEL {
            return self.run_in_parallel(agents, quick, in_full);
        }
        let mut counted = 0;
        for mut agent in agents.iter_mut() {
            match quick(&mut agent) {
                Quick::Done => {}
                Quick::Counted => counted += 1,
                Quick::Left(_) => in_full(agent),
            }
        }
        counted
    }

    fn run_in_parallel<'s, D: IterQueryData, F: QueryFilter>(
        &mut self,
        agents: &mut Query<'_, 's, D, F>,
        quick: impl Fn(&mut D::Item<'_, 's>) -> Quick + Send + Sync,
        mut in_full: impl FnMut(D::Item<'_, 's>),
    ) -> usize {
        let mut counted = 0;
        agents.par_iter_mut().for_each_init(
            || self.by_thread.borrow_local_mut(),
            |result, mut agent| match quick(&mut agent) {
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
        for entity in self.left.drain(..) {
            if let Ok(agent) = agents.get_mut(entity) {
                in_full(agent);
            }
        }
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
            let quick = |&mut (entity, number): &mut (Entity, &Number)| match number.0 % 3 {
                0 => Quick::Left(entity),
                1 => Quick::Counted,
                _ => Quick::Done,
            };
            let mut pass = QuickPass::default();
            [(); 2].map(|()| {
                let mut left = Vec::new();
                (pass.run_in_parallel(&mut agents, quick, |(entity, _)| left.push(entity)), left)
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
