//! Roots.

use super::{Form, estimate, form_of, upper_magnitude};
use crate::Definition;
use crate::math::kit::*;
use crate::math::root::root_of_any;
use kernlib_ir::{Estimate, trace::*};

/// ((1 − e)^-⅓ − 1)/e, by the binomial theorem.
const CUBE_ROOT_SERIES: [f64; 2] = [1.0 / 3.0, 2.0 / 9.0];

pub fn forms() -> Vec<Form> {
    vec![
        ("hypot", Definition::new(hypot)),
        form_of("cbrt", |x: Val<f64>| root_of_any(x, x.abs(), 3, cbrt, |x| x)),
        // The sum has a NaN in its upper word, which is all that the estimate reads.
        form_of("rcbrt", |x: Val<f64>| root_of_any(x, x.abs(), -3, rcbrt, |x| estimate(x + x, Estimate::Reciprocal))),
    ]
}

/// The root is rounded well, for hypot(x, 0) to be |x|.
fn hypot(x: Val<f64>, y: Val<f64>) -> Val<f64> {
    let sum_of_squares = |x: Val<f64>, y: Val<f64>| x.mad(x, y * y);
    let (sum, gain) = (sum_of_squares(x, y), power_of_two(600));
    let ordinary = is_within(sum, power_of_two(-900), f64::INFINITY);
    let (sum, factor) = unless_rare(ordinary, (sum, Val::new(1.0)), || {
        let (scale, undo) =
            select(magnitude_below(sum, 1.0), [gain, gain.recip()].map(Val::new), [gain.recip(), gain].map(Val::new))
                .into();
        let (sum, is_infinite) = (sum_of_squares(x * scale, y * scale), x.is_infinite() | y.is_infinite());
        let is_extreme = is_infinite | upper_magnitude(sum).equals(0);
        select(is_extreme, (Val::new(1.0), is_infinite.select(f64::INFINITY, 0.0)), (sum, undo))
    });
    let inverse = estimate(sum, Estimate::ReciprocalSqrt);
    let half_inverse = inverse * 0.5;
    (0..2).fold(sum * inverse, |root, _| (-root).mad(root, sum).mad(half_inverse, root)) * factor
}

/// y·(1 − e)^-⅓, where y = x·s for a guess s of |x|^-⅔, and e = 1 − y³/x.
fn cbrt(x: Val<f64>) -> Val<f64> {
    let s = inverse_power(x, 2);
    let y = x * s;
    let square = y * y;
    (-square).mad(y, x).mad(s * polynomial((-square).mad(s, 1.0), &CUBE_ROOT_SERIES), y)
}

/// y·(1 − e)^-⅓, where y is a guess and e = 1 − x·y³.
fn rcbrt(x: Val<f64>) -> Val<f64> {
    let y = inverse_power(x, 1).copysign(x);
    let error = (-y * y).mad(x * y, 1.0);
    (y * error).mad(polynomial(error, &CUBE_ROOT_SERIES), y)
}

/// |x|^(−thirds/3) for a normal x, to 19 bits and with no lower word.
fn inverse_power(x: Val<f64>, thirds: i64) -> Val<f64> {
    /// A third of the bias.
    const THIRD_OF_ONE: i64 = f64::MAX_EXPONENT / 3;

    // |x| = 2^3q·m, where m is below 8 and so a float.
    let upper = upper_magnitude(x);
    let third = ((upper >> 20) * 0x5556) >> 16;
    let mantissa: Val<f32> = (((upper - third * (3 << 20)) << 3) + f32::bits_of(1.0)).reinterpret();
    let guess = estimate(estimate(mantissa, Estimate::Log2) * (thirds as f64 / -3.0), Estimate::Exp2);
    let bias = f64::MAX_EXPONENT - f32::MAX_EXPONENT + thirds * THIRD_OF_ONE;
    (((guess.bits() >> 3) + (bias << 20) - third * (thirds << 20)).cast::<u64>() << 32).reinterpret()
}
