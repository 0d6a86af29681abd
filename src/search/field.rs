//! Distance fields: flow fields and movement ranges.

pub(crate) mod distance_field;
pub(crate) mod flood;
