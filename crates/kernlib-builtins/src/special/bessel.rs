//! The Bessel functions of orders 0 and 1.
//!
//! Below 8 each zero has a stretch of its own, so the error is relative. From there on a function is its modulus times
//! the sine of its phase, and the error near a zero is absolute.

#[path = "fitted/bessel.rs"]
mod fitted;

use super::log_ratio::log_ratio;
use crate::math::angle::{Grid, Reduced};
use crate::math::fitted::constants::{INVERSE_PI, LN_2, PI};
use crate::math::kit::*;
use crate::math::log::log1p_of_pair;
use crate::math::root::rsqrt;
use crate::{Accuracy, Builtin, Special, floats};
use fitted::*;
use kernlib_ir::{Estimate, Estimates, trace::*};
use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2};

pub fn builtins() -> Vec<Builtin> {
    let wave = |formula| {
        Special::of(formula, [(0.01, 50.0)])
            .with_error_floor("if(abs(x) < 8, 0, 0.5 / sqrt(abs(x)))")
            .with_fast_error_floor("if(abs(x) < 8, 0, 2 / sqrt(abs(x)))")
    };
    let (with_pole, bounds) = (|formula| wave(formula).with_poles("x == 0"), [4.0, 4.0]);
    vec![
        wave("j0(x)").entry("j0", "J₀(x), the Bessel function of the first kind and order 0.", bounds, floats!(j0)),
        wave("j1(x)").entry("j1", "J₁(x), the Bessel function of the first kind and order 1.", bounds, floats!(j1)),
        with_pole("y0(x)").entry(
            "y0",
            "Y₀(x), the Bessel function of the second kind and order 0.",
            bounds,
            floats!(y0),
        ),
        with_pole("y1(x)").entry(
            "y1",
            "Y₁(x), the Bessel function of the second kind and order 1.",
            bounds,
            floats!(y1),
        ),
    ]
}

fn j0<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    ORDERS[0].first_kind(x.abs(), level_that_holds(level)).value()
}

fn j1<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let level = level_that_holds(level);
    let magnitude = |a| ORDERS[1].first_kind(a, level).value();
    times_sign(if level == Accuracy::Fast { magnitude(x.abs()) } else { without_underflow(x.abs(), magnitude) }, x)
}

pub fn y0<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let level = level_that_holds(level);
    let shift = || LN_2.pair() * INVERSE_PI.pair() * -(2.0 * lift::<F>() as f64);
    second_kind_anywhere(x, &ORDERS[0], level, |lifted| (lifted + shift()).value())
}

pub fn y1<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    second_kind_anywhere(x, &ORDERS[1], level_that_holds(level), |lifted| lifted.value() * power_of_two(lift::<F>()))
}

/// Below this, Y₂ overflows, and Y₀ and Y₁ are their leading terms with many bits to spare.
pub fn tiny<F: Float>() -> f64 {
    power_of_two(F::MIN_EXPONENT / 2 - 3)
}

/// The binades by which a [`tiny`] number is lifted.
fn lift<F: Float>() -> i64 {
    F::FRACTION_BITS + 8
}

/// `lower` gives the function at a [`tiny`] x from its value at the lifted one.
fn second_kind_anywhere<F: Float>(
    x: Val<F>,
    order: &Order,
    level: Accuracy,
    lower: impl FnOnce(Pair<F>) -> Val<F>,
) -> Val<F> {
    let ordinary = x.at_least(tiny::<F>());
    unless_rare(ordinary, order.second_kind(harmless(ordinary, x, FAR[0]), level).value(), || {
        // A machine may flush a subnormal in the product and yet not in a comparison, so the product decides.
        let lifted = harmless(magnitude_below(x, tiny::<F>()), x, -tiny::<F>()) * power_of_two(lift::<F>());
        let is_positive = lifted.above(0.0) & magnitude_below(x, tiny::<F>());
        raise(Exception::DivideByZero, x.equals(0.0));
        raise(Exception::Invalid, x.below(0.0));
        unless_rare(!is_positive, lifted.equals(0.0).select(f64::NEG_INFINITY, f64::NAN), || {
            lower(order.about_first_zero(harmless(is_positive, lifted, 1.0), level))
        })
    })
}

/// The fits of one order. Its methods take a [level that holds](level_that_holds), and give one word at `fast`.
pub struct Order {
    number: i64,
    j: &'static [Stretch],
    y_zero: Zero,
    y_factor: LongFit,
    y_rest: [Stretch; 1],
    y: &'static [Stretch],
    modulus: LongFit,
    phase: LongFit,
}

#[rustfmt::skip]
pub static ORDERS: [Order; 2] = [
    Order { number: 0, j: &J0, y_zero: Y0_ZERO, y_factor: Y0_FACTOR, y_rest: Y0_REST, y: &Y0, modulus: MODULUS_0, phase: PHASE_0 },
    Order { number: 1, j: &J1, y_zero: Y1_ZERO, y_factor: Y1_FACTOR, y_rest: Y1_REST, y: &Y1, modulus: MODULUS_1, phase: PHASE_1 },
];

impl Order {
    /// J(a), for any a that is not negative.
    pub fn first_kind<F: Float>(&self, a: Val<F>, level: Accuracy) -> Pair<F> {
        self.near_or_far(a, 1, level, |a| self.times_power(of_square(self.j, a, level), a, level))
    }

    /// Y(a), for an a from [`tiny`] on, or a NaN.
    pub fn second_kind<F: Float>(&self, a: Val<F>, level: Accuracy) -> Pair<F> {
        self.near_or_far(a, -1, level, |a| {
            let beyond = || Stretch::among(self.y, a, level, &|zero| Offset::of(a, zero));
            either(a.below(self.y_rest[0].end.sqrt()), level, || self.about_first_zero(a, level), beyond)
        })
    }

    /// Far out, the function of order 0 is a sine that is `eighths` of a turn ahead.
    fn near_or_far<F: Float>(
        &self,
        a: Val<F>,
        eighths: i64,
        level: Accuracy,
        near: impl FnOnce(Val<F>) -> Pair<F>,
    ) -> Pair<F> {
        let is_near = magnitude_below(a, FAR[0]);
        let far = || self.far(harmless(!is_near, a, FAR[0]), eighths - 2 * self.number, level);
        either(is_near, level, || near(harmless(is_near, a, 1.0)), far)
    }

    /// y·a^order.
    fn times_power<F: Float>(&self, y: Pair<F>, a: Val<F>, level: Accuracy) -> Pair<F> {
        match (self.number, level) {
            (0, _) => y,
            (_, Accuracy::Fast) => (y.hi * a).into(),
            _ => y * a,
        }
    }

    /// Y(a) = ln(a/z)·a^order·P(a²) + R(a²)/a^order, where both terms vanish at the first zero z.
    fn about_first_zero<F: Float>(&self, a: Val<F>, level: Accuracy) -> Pair<F> {
        let zero = self.y_zero.words::<F>();
        let (binades, mantissa) = split_normal(a, zero[0] * FRAC_1_SQRT_2);
        let binades = if self.number == 0 { binades } else { binades - 1.0 };
        let offset = Offset::of(mantissa, zero.map(Val::new));
        let rest = of_square(&self.y_rest, a, level);
        if level == Accuracy::Fast {
            let inverse = F::nearest(zero[0].recip());
            let shortfall = zero[0].mul_add(-inverse, 1.0) - zero[1] * inverse;
            let excess = offset.times(Pair::new(inverse, shortfall * inverse), level);
            let factor = self.times_power(self.y_factor.high.at(a * a, level).into(), a, level);
            let rest = if self.number == 0 { rest.hi } else { quotient(rest.hi, a) };
            return log1p_of_pair(excess, Some(binades), level).mad(factor.hi, rest).into();
        }
        let logarithm = log_ratio(binades, Pair::new(zero[0], zero[1]), offset.whole());
        let factor = self.times_power(self.y_factor.at(Pair::product(a, a), level), a, level);
        logarithm * factor + if self.number == 0 { rest } else { rest / a }
    }

    /// The wave whose phase tends to a + eighths·π/4. It is zero at infinity.
    fn far<F: Float>(&self, a: Val<F>, eighths: i64, level: Accuracy) -> Pair<F> {
        let ordinary = magnitude_below(a, by_format::<F, _>(65536.0, power_of_two(34)));
        let moderate = harmless(ordinary, a, FAR[0]);
        let common = self.wave(moderate, Angle::of_moderate(moderate, eighths), level);
        let rare = || {
            let huge = harmless(a.is_finite() & !ordinary, a, FAR[0]);
            let wave = self.wave(huge, Angle::of_any(huge, eighths), level);
            wave.map(|word| a.is_finite().select(word, a.is_nan().select(a, 0.0)))
        };
        if level == Accuracy::Fast {
            unless_rare(ordinary, common.hi, || rare().hi).into()
        } else {
            unless_rare(ordinary, common, rare)
        }
    }

    fn wave<F: Float>(&self, a: Val<F>, angle: Angle<F>, level: Accuracy) -> Pair<F> {
        let root = inverse_root(a);
        let inverse = root * root;
        let square = inverse * inverse;
        let small = inverse.mad(self.phase.high.at(square, level), angle.r.lo);
        let modulus = self.modulus.falling_at(square.into(), level);
        let signed_root = negate_if_bit(root, angle.half_turns, 0);
        if level == Accuracy::Fast {
            let r = angle.r.hi + small;
            return (SINE.high.at(r * r, level) * r * (modulus.hi * signed_root)).into();
        }
        let r = Pair::sum(angle.r.hi, small);
        let product = Pair::product(-a, root);
        let residual = product.lo.mad(root, cancel(product.hi, root, 1.0));
        SINE.falling_at(r * r, level) * r * (modulus.plus_low_product(modulus.hi * 0.5, residual) * signed_root)
    }
}

/// A function of a², by its `stretches`.
fn of_square<F: Float>(stretches: &[Stretch], a: Val<F>, level: Accuracy) -> Pair<F> {
    Stretch::among(stretches, a * a, level, &|zero| Offset::of_square(a, zero, level))
}

/// 1/√a to about 1 ULP, for a finite a above 1.
pub fn inverse_root<F: Float>(a: Val<F>) -> Val<F> {
    match a.estimate(Estimate::ReciprocalSqrt).filter(|_| profile().estimates == Estimates::Fine) {
        Some(estimate) if F::WIDTH == 64 => {
            let error = (-a * estimate).mad(estimate, 1.0);
            (estimate * error).mad(error.mad(0.375, 0.5), estimate)
        }
        Some(estimate) => estimate,
        None if profile().exact_division => 1.0 / a.sqrt(),
        None => rsqrt(a, Accuracy::Fast),
    }
}

/// An angle as some half turns, of which only the parity is right, plus an r of up to π/2.
struct Angle<F: Float> {
    half_turns: Val<F::Unsigned>,
    /// Not normalised.
    r: Pair<F>,
}

impl<F: Float> Angle<F> {
    /// a + eighths·π/4, to an absolute error only.
    fn of_moderate(a: Val<F>, eighths: i64) -> Self {
        let ahead = eighths as f64 / 4.0;
        let k = Rounded::product(a.mad(FRAC_1_PI, ahead), 1.0, 0);
        // The multiple has two bits of fraction, and the first piece leaves room for them.
        let [first, second] = PI.pieces([F::FRACTION_BITS, F::FRACTION_BITS + 1]);
        let multiple = k.value - ahead;
        Self { half_turns: k.bits, r: Pair::new(cancel(multiple, -first, a), multiple * -second) }
    }

    /// The same for any finite a, where `eighths` is odd.
    fn of_any(a: Val<F>, eighths: i64) -> Self {
        let Reduced { k, r } = Reduced::of(a, Grid::Axes, Accuracy::Precise);
        let eighths = k + k + (eighths + 1);
        Self { half_turns: eighths >> 2, r: r + PI.shifted(-2).pair().map(|word| negate_if_bit(-word, eighths, 1)) }
    }
}
