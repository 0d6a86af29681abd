//! What the tests share.

pub(crate) mod crowd;
pub(crate) mod game;
pub(crate) mod layered_model;
pub(crate) mod model;
pub(crate) mod scenes;
pub(crate) mod shape_oracle;
pub(crate) mod shapes;
pub(crate) mod sketch;
pub(crate) mod stepping_crowd;
pub(crate) mod visibility;
pub(crate) mod walls;
pub(crate) mod warnings;

/// Asserts that two costs agree, to the precision of `f32` and of published lengths.
#[track_caller]
pub(crate) fn assert_cost(found: f32, expected: f64) {
    assert!(is_same_cost(found.into(), expected), "cost {found}, expected {expected}");
}

pub(crate) fn is_same_cost(found: f64, expected: f64) -> bool {
    (found - expected).abs() <= f64::max(1e-4, 1e-5 * expected)
}

/// Names the seed of a property test if the test fails while this is alive.
pub(crate) struct Seed(pub(crate) u64);

impl Drop for Seed {
    fn drop(&mut self) {
        if std::thread::panicking() {
            println!("failed on seed {}", self.0);
        }
    }
}
