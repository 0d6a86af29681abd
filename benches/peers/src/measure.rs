//! Timing, counting memory, and printing the results.

use std::fmt;
use std::hint::black_box;
use std::time::Instant;

use cpu_time::ProcessTime;

use crate::ALLOCATOR;

/// Each contender takes this many turns, and its best counts.
pub(crate) const ROUNDS: usize = 3;

/// The result of `work`, and the seconds that it took.
pub(crate) fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let started = Instant::now();
    let result = black_box(work());
    (result, started.elapsed().as_secs_f64())
}

/// As [`timed`], in the CPU time of this process, which other processes disturb less.
pub(crate) fn cpu_timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let started = ProcessTime::now();
    let result = black_box(work());
    (result, started.elapsed().as_secs_f64())
}

/// Runs `work`, and lowers `best` to its CPU time if that is less.
pub(crate) fn take_turn<T>(best: &mut f64, work: impl FnOnce() -> T) -> T {
    let (result, seconds) = cpu_timed(work);
    *best = best.min(seconds);
    result
}

pub(crate) fn live_bytes() -> f64 {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated as f64 - stats.bytes_deallocated as f64
}

/// The result of `work`, and the bytes that it left allocated.
pub(crate) fn weighed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let before = live_bytes();
    let result = work();
    (result, live_bytes() - before)
}

pub(crate) fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    total(values) / values.len() as f64
}

pub(crate) fn total(values: &[f64]) -> f64 {
    values.iter().sum()
}

pub(crate) fn highest(values: &[f64]) -> f64 {
    quantile(values, 1.0)
}

pub(crate) fn lowest(values: &[f64]) -> f64 {
    quantile(values, 0.0)
}

pub(crate) fn quantile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.get((share * (values.len() as f64 - 1.0)).round() as usize).copied().unwrap_or(f64::NAN)
}

/// A table, then one `key value` line for each figure.
#[derive(Default)]
pub(crate) struct Report {
    rows: Vec<(String, Vec<(&'static str, f64)>)>,
    figures: Vec<(String, f64)>,
}

impl Report {
    pub(crate) fn row(&mut self, name: impl Into<String>, cells: Vec<(&'static str, f64)>) {
        self.rows.push((name.into(), cells));
    }

    pub(crate) fn figure(&mut self, key: impl Into<String>, value: f64) {
        self.figures.push((key.into(), value));
    }

    /// Adds a figure that sums up a column, if the table has it.
    pub(crate) fn sum_up(&mut self, key: &str, column: &str, fold: fn(&[f64]) -> f64) {
        let cells = self.rows.iter().flat_map(|(_, cells)| cells);
        let values: Vec<f64> = cells.filter(|cell| cell.0 == column).map(|cell| cell.1).collect();
        if !values.is_empty() {
            self.figure(key, fold(&values));
        }
    }
}

fn rounded(value: f64) -> String {
    let is_whole = value.fract() == 0.0 || value.abs() >= 100.0;
    let decimals = if is_whole { 0 } else { 2 + usize::from(value.abs() < 1.0) };
    format!("{value:.decimals$}")
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let first = self.rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        let width = |heading: &str| heading.chars().count().max(6) + 2;
        write!(f, "{:first$}", "")?;
        for (heading, _) in self.rows.iter().take(1).flat_map(|(_, cells)| cells) {
            write!(f, "{heading:>0$}", width(heading))?;
        }
        for (name, cells) in &self.rows {
            write!(f, "\n{name:first$}")?;
            for &(heading, value) in cells {
                write!(f, "{:>1$}", rounded(value), width(heading))?;
            }
        }
        writeln!(f, "\n")?;
        self.figures.iter().try_for_each(|(key, value)| writeln!(f, "{key} {}", rounded(*value)))
    }
}
