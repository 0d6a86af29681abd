//! Rounding to integers. Without SSE 4.1, the standard `floor` and `ceil` are calls into the C library,
//! and a cast has to check its range.

/// Adding this leaves a float no bits for a fraction, and its whole part in the lowest ones.
const SHIFT: f64 = (3_u64 << 51) as f64;

/// The nearest integer, modulo 2³². Past 2⁵¹, it is merely the same for the same value.
#[inline]
pub(crate) fn round_wrapping(value: f64) -> u32 {
    (value + SHIFT).to_bits() as u32
}

/// The same as `value.floor() as i32`.
#[inline]
pub(crate) fn round_down(value: f64) -> i32 {
    let (value, nearest) = nearest(value);
    nearest.wrapping_sub(i32::from(value < f64::from(nearest)))
}

/// The same as `value.ceil() as i32`.
#[inline]
pub(crate) fn round_up(value: f64) -> i32 {
    let (value, nearest) = nearest(value);
    nearest.wrapping_add(i32::from(value > f64::from(nearest)))
}

/// A value brought within range, and the integer nearest to that.
#[inline]
fn nearest(value: f64) -> (f64, i32) {
    let value = value.clamp(i32::MIN.into(), i32::MAX.into());
    (value, round_wrapping(value) as i32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_standard_library() {
        let sizes = [
            0.0,
            1e-300,
            0.5,
            1.0,
            1.5,
            2.25,
            2.75,
            2_147_483_647.5,
            1e300,
            f64::INFINITY,
            f64::NAN,
        ];
        for value in sizes.into_iter().flat_map(|size| [size, -size]) {
            assert_eq!(round_down(value), value.floor() as i32, "{value}");
            assert_eq!(round_up(value), value.ceil() as i32, "{value}");
        }
    }
}
