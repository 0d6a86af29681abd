//! Rounding to integers. Without SSE 4.1, the standard `floor` and `ceil` are calls into the C library.

/// The same as `value.floor() as i32`.
#[inline]
pub(crate) fn round_down(value: f64) -> i32 {
    let truncated = value as i32;
    truncated.saturating_sub(i32::from(value < f64::from(truncated)))
}

/// The same as `value.ceil() as i32`.
#[inline]
pub(crate) fn round_up(value: f64) -> i32 {
    let truncated = value as i32;
    truncated.saturating_add(i32::from(value > f64::from(truncated)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_standard_library() {
        let sizes = [0.0, 1e-300, 0.5, 1.0, 2.75, 2_147_483_647.5, 1e300, f64::INFINITY, f64::NAN];
        for value in sizes.into_iter().flat_map(|size| [size, -size]) {
            assert_eq!(round_down(value), value.floor() as i32, "{value}");
            assert_eq!(round_up(value), value.ceil() as i32, "{value}");
        }
    }
}
