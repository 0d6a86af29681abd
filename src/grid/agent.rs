//! An agent's size and terrain profile, and the steps that they allow.

pub(crate) mod agent_class;
pub(crate) mod body;
mod clearance;
pub(crate) mod doors;
pub(crate) mod profile;
pub(crate) mod step_rule;
