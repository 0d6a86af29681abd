//! A plain model of a map, with a plain Dijkstra. It shares no code with the crate.
