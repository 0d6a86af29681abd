//! The grid builds itself from bevy_ecs_tilemap tiles, and follows them.

mod bridges_and_sight;
mod building;
mod change_events;
mod chunks;
mod following;
mod level;
mod many_grids;
mod placing;
mod random_edits;
mod refusals;
mod shapes;
mod streaming;
