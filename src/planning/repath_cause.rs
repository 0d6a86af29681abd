//! Why an agent has planned.

/// Why an agent's path was planned.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RepathCause {
    /// The request is new, or has been replaced.
    #[default]
    NewRequest,
    /// The agent's body, its profile or its way of moving has changed.
    AgentChanged,
    /// The map or a cost layer has changed in a way that concerns the path, or the map is new.
    MapChanged,
    /// An edit has opened a cheaper way.
    Shortcut,
    /// The goal or a threat has moved, as the next point of a patrol or of a march does.
    GoalMoved,
    /// The agent has come off its path, or was in a wall.
    Strayed,
    /// Other agents are in the way or on the goal, or no longer are.
    OtherAgents,
}
