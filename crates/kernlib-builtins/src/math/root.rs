//! Square and cube roots, and the hypotenuse.

use super::exponent::{decompose, is_finite_nonzero, two_to};
use super::fitted::root::CBRT_SEED;
use super::kit::*;
use crate::{Accuracy, Builtin, Definition, Limit, at, floats};
use kernlib_ir::trace::*;
use kernlib_ir::{Estimate, Estimates};

pub fn builtins() -> Vec<Builtin> {
    // The root of a half can lie within a float's last place of a tie.
    let half_sqrt = Definition::new(|x: Val<f32>| sqrt(x, Accuracy::Precise)).for_half();
    let square_roots = [half_sqrt].into_iter().chain(at!(sqrt: f32 f64));
    vec![
        Builtin::new("sqrt", "√x.", Limit::Ulp([0.0, 3.0, 0.0]), square_roots),
        Builtin::new("rsqrt", "1/√x.", Limit::Ulp([1.0, 2.0, 2.0]), floats!(rsqrt)),
        Builtin::new("cbrt", "∛x.", Limit::Ulp([2.0; 3]), floats!(cbrt)),
        Builtin::new("hypot", "√(x² + y²), without overflow on the way.", Limit::Ulp([2.0, 4.0, 4.0]), floats!(hypot)),
    ]
}

pub fn sqrt<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    match level {
        Accuracy::Fast => full_estimate(x, Estimate::Sqrt, 2).unwrap_or_else(|| x.sqrt()),
        _ if profile().exact_division || F::WIDTH == 64 => x.sqrt(),
        _ => root_of_any(x, x, 2, rounded_root, Val::sqrt),
    }
}

/// y·(1 − e)^-½, where y is a guess and e = 1 − x·y².
pub fn rsqrt<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    /// ((1 − e)^-½ − 1)/e, by the binomial theorem.
    const SERIES: [f64; 4] = [1.0 / 2.0, 3.0 / 8.0, 5.0 / 16.0, 35.0 / 128.0];
    /// What the whole series makes of a seed.
    const SEEDED_BITS: u32 = 21;

    let improved = |y: Val<F>, error: Val<F>, terms| (y * error).mad(polynomial(error, terms), y);
    let estimate_bits = profile().estimates.correct_bits(Estimate::ReciprocalSqrt, F::FORMAT);
    // A double's root and quotient take longer than both series.
    let is_seeded = estimate_bits.is_none() && F::WIDTH == 64 && profile().fma;
    let estimate_bits = estimate_bits.or(is_seeded.then_some(SEEDED_BITS));
    let guess = |x: Val<F>| {
        if !is_seeded {
            return x.estimate(Estimate::ReciprocalSqrt).unwrap_or_else(|| 1.0 / x.sqrt());
        }
        // A float's bits are nearly its logarithm. A fifteenth of a binade less centres the error, at 3.5%.
        let seed: Val<F> = (F::bits_of(1.0) / 2 * 3 - F::FRACTION_MASK / 15 - (x.bits() >> 1)).reinterpret();
        improved(seed, (-x * seed).mad(seed, 1.0), &SERIES[..])
    };
    if level == Accuracy::Fast {
        if let Some(estimate) = full_estimate(x, Estimate::ReciprocalSqrt, -2) {
            return estimate;
        }
        if estimate_bits.is_none() && profile().exact_division {
            return guess(x);
        }
    }
    let guess_bits = estimate_bits.map_or(F::FRACTION_BITS - 3, i64::from);
    let terms = &SERIES[..((F::FRACTION_BITS + 1) / (guess_bits - 1)) as usize];
    let refined = |x: Val<F>| {
        let y = guess(x);
        let error = if level == Accuracy::Fast {
            (-x * y).mad(y, 1.0)
        } else {
            let root = Pair::product(-x, y);
            root.lo.mad(y, cancel(root.hi, y, 1.0))
        };
        improved(y, error, terms)
    };
    root_of_any(x, x, -2, refined, |x| {
        raise(Exception::DivideByZero, x.equals(0.0));
        raise(Exception::Invalid, x.below(0.0));
        let of_number = x.equals(0.0).select(Val::new(f64::INFINITY).copysign(x), f64::NAN);
        if profile().estimates == Estimates::Fine && F::WIDTH == 32 {
            guess(x)
        } else {
            x.above(0.0).select(0.0, of_number)
        }
    })
}

/// The estimate of x^(1/degree), if the machine has one of full precision.
fn full_estimate<F: Float>(x: Val<F>, estimate: Estimate, degree: i64) -> Option<Val<F>> {
    profile().estimates.correct_bits(estimate, F::FORMAT).filter(|&bits| i64::from(bits) >= F::FRACTION_BITS)?;
    let root = |x: Val<F>| x.estimate(estimate).expect("the profile has it");
    Some(if profile().subnormals { root_of_magnified(x, degree, root) } else { root(x) })
}

/// y·(1 − e)^-⅓, where y = x·s for a guess s of |x|^-⅔, and e = 1 − y³/x.
pub fn cbrt<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    /// ((1 − e)^-⅓ − 1)/e, by the binomial theorem.
    const SERIES: [f64; 2] = [1.0 / 3.0, 2.0 / 9.0];

    let refined = |x: Val<F>| {
        let s = power_minus_two_thirds(x.abs());
        let y = x * s;
        let square = y * y;
        let residual = if level == Accuracy::Fast { (-square).mad(y, x) } else { cancel(-square, y, x) };
        let series = polynomial((-square).mad(s, 1.0), &SERIES[..by_format::<F, _>(1, 2)]);
        residual.mad(s * series, y)
    };
    root_of_any(x, x.abs(), 3, refined, |x| x)
}

/// x^-⅔ for a positive normal x, to 15 bits in float and 20 in double.
fn power_minus_two_thirds<F: Float>(x: Val<F>) -> Val<F> {
    if let Some(power) = x.estimate(Estimate::Log2).and_then(|log| (log * (-2.0 / 3.0)).estimate(Estimate::Exp2)) {
        return power;
    }
    // A float's bits are nearly its logarithm, so a third of them gives r ≈ x^-⅓, and x^-⅔ = r²·(x·r³)^-⅔.
    let half_width = F::WIDTH / 2;
    let third = (x.bits() >> half_width) * ((1 << half_width) / 3);
    let r: Val<F> = (F::bits_of(1.0) / 3 * 4 - third).reinterpret();
    let square = r * r;
    square * CBRT_SEED.at(x * r * square, Accuracy::Fast)
}

/// The least number for which the residual of a root is normal.
pub fn least_ordinary<F: Float>() -> f64 {
    power_of_two(F::MIN_EXPONENT + F::FRACTION_BITS + 6)
}

/// x^(1/degree) from a `root` that takes all but tiny numbers. It has no branch, which would cost a GPU more.
fn root_of_magnified<F: Float>(x: Val<F>, degree: i64, root: impl FnOnce(Val<F>) -> Val<F>) -> Val<F> {
    let tiny = magnitude_below(x, least_ordinary::<F>());
    let y = root(tiny.select(x * power_of_two(degree.abs() * F::FRACTION_BITS), x));
    tiny.select(y * power_of_two(-degree.signum() * F::FRACTION_BITS), y)
}

/// x^(1/degree) from a `root` that takes only x of an ordinary `magnitude`. Any that has no finite root but zero goes to
/// `special`.
pub fn root_of_any<F: Float>(
    x: Val<F>,
    magnitude: Val<F>,
    degree: i64,
    root: impl Fn(Val<F>) -> Val<F>,
    special: impl FnOnce(Val<F>) -> Val<F>,
) -> Val<F> {
    if profile().estimates == Estimates::Fine && profile().fma && F::WIDTH == 32 {
        // With fusing nothing overflows, and only a special x gives a zero or a NaN.
        return root_of_magnified(x, degree, |x| {
            let y = root(x);
            y.abs().above(0.0).select(y, special(x))
        });
    }
    // The residual of a reciprocal root is relative, and with fusing nothing on the way to it is small.
    let least = if degree < 0 && profile().fma { F::MIN_NORMAL } else { least_ordinary::<F>() };
    let ordinary = is_within(magnitude, least, power_of_two(F::MAX_EXPONENT));
    unless_rare(ordinary, root(harmless(ordinary, x, 1.0)), || {
        let is_regular = is_finite_nonzero(x) & !magnitude.sign_bit();
        unless_rare(!is_regular, special(x), || {
            let (mantissa, exponent) = decompose(harmless(is_regular & !ordinary, x, 1.0));
            let step = F::MAX_EXPONENT / 2 / degree;
            let shift = exponent.below(0).select(-step, step);
            root(mantissa * two_to::<F>(exponent - shift * degree)) * two_to::<F>(shift)
        })
    })
}

pub fn hypot<F: Float>(x: Val<F>, y: Val<F>, level: Accuracy) -> Val<F> {
    // The three leading bits of the greater exponent choose a scale at which the squares and their low words are normal.
    let (band, middle) = (0b111 << (F::WIDTH - 4), (1 << (F::WIDTH - 5)) - (1 << F::FRACTION_BITS));
    let factor = (x.signed_bits() & band).max(y.signed_bits() & band) + middle;
    let scale: Val<F> = (F::bits_of(1.0) - factor + F::bits_of(1.0)).reinterpret();
    let (a, b) = (x * scale, y * scale);
    let is_infinite = x.is_infinite() | y.is_infinite();
    // The root must be rounded well, for hypot(x, 0) to be |x|.
    let root = if level == Accuracy::Fast {
        // The addend never shows, and spares processors a slow subnormal square.
        let square = a.mad(a, b.mad(b, F::MIN_NORMAL));
        if is_correction_dear::<F>() {
            // One plain step of Newton's keeps the bound.
            let root = square.sqrt();
            (a.equals(0.0) | b.equals(0.0)).select((a + b).abs(), (square - root * root).mad(0.5 / root, root))
        } else {
            rounded_root(square)
        }
    } else {
        let [a, b] = [a, b].map(|side| harmless(!is_infinite, side, 0.0));
        (Pair::product(a, a) + Pair::product(b, b)).sqrt().value()
    };
    is_infinite.select(f64::INFINITY, root * factor.reinterpret::<F>())
}
