//! Movement as a player sees it: straight lines, chases, flight, surrounding and formations.

mod added_velocity;
mod chasing;
mod facing;
mod fleeing;
mod following;
mod group_orders;
mod reach;
mod sides;
mod surrounding;
mod taut_lines;
mod wandering;
