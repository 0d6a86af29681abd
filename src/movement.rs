//! Moves agents along their paths: by steering, with or without avoidance, or by stepping.

pub(crate) mod avoidance;
pub(crate) mod pose;
pub(crate) mod steering;
pub(crate) mod stepping;
pub(crate) mod stuck;
pub(crate) mod unsteered;
