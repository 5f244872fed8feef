//! The inverse trigonometric functions. Each finds a whole number of eighth turns and a short arc from there.

use super::fitted::{constants::*, inverse_trig::*};
use super::kit::*;
use crate::{Accuracy, Accuracy::Precise, Builtin, Limit, floats};
use kernlib_ir::{Estimate, Estimates, trace::*};
use std::f64::consts::{FRAC_PI_2, SQRT_2};

pub fn builtins() -> Vec<Builtin> {
    let [four, five, six] = [4.0, 5.0, 6.0].map(|ulp| Limit::Ulp([2.0, ulp, ulp]));
    vec![
        Builtin::new("asin", "The arc sine of x, in radians.", four, floats!(asin)),
        Builtin::new("acos", "The arc cosine of x, in radians.", four, floats!(acos)),
        Builtin::new("atan", "The arc tangent of x, in radians.", five, floats!(atan)),
        Builtin::new("atan2", "The angle of the point (x, y), given y first, in radians.", six, floats!(atan2)),
        Builtin::new("asinpi", "The arc sine of x, divided by π.", five, floats!(asinpi)),
        Builtin::new("acospi", "The arc cosine of x, divided by π.", five, floats!(acospi)),
        Builtin::new("atanpi", "The arc tangent of x, divided by π.", five, floats!(atanpi)),
        Builtin::new("atan2pi", "The angle of the point (x, y), given y first, divided by π.", six, floats!(atan2pi)),
    ]
}

fn asin<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let (steep, arc) = short_arc(x.abs(), level);
    steep.select(from_pole(arc, level).value(), arc.value()).copysign(x)
}

fn asinpi<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    if level == Accuracy::Fast {
        let (steep, arc) = arc_by_root(x.abs(), level, |versine| rounded_root(versine).into());
        return over_pi(steep.select(from_pole(arc, level).value(), arc.value()).copysign(x));
    }
    let magnitude = without_underflow(x.abs(), |a| {
        let (steep, arc) = short_arc(a, Precise);
        in_half_turns(select(steep, from_pole(arc, Precise), arc)).value()
    });
    magnitude.copysign(x)
}

fn acos<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    arccosine(x, level).value()
}

fn acospi<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    if level == Accuracy::Fast { over_pi(acos(x, level)) } else { in_half_turns(arccosine(x, Precise)).value() }
}

fn arccosine<F: Float>(x: Val<F>, level: Accuracy) -> Pair<F> {
    let (steep, arc) = short_arc(x.abs(), level);
    let gain = times_sign(steep.select(2.0, -1.0), x);
    // A steep arc starts from 0 or from π.
    let right_angle = F::nearest(FRAC_PI_2);
    turned(steep.select(gain.mad(right_angle * -0.5, right_angle), right_angle), gain, arc, level)
}

/// Whether a is steep, and an arc of at most π/6: asin a, or for a steep one half of acos a, whose sine is √((1 − a)/2).
fn short_arc<F: Float>(a: Val<F>, level: Accuracy) -> (Val<bool>, Pair<F>) {
    if level == Accuracy::Fast && F::WIDTH == 32 && profile().estimates == Estimates::Medium {
        return rough_arc(a);
    }
    arc_by_root(a, level, |versine| Pair::from(versine).sqrt())
}

fn arc_by_root<F: Float>(a: Val<F>, level: Accuracy, root: impl FnOnce(Val<F>) -> Pair<F>) -> (Val<bool>, Pair<F>) {
    let a = within_domain(a, a.above(1.0));
    let (steep, versine) = (a.above(0.5), a.mad(-0.5, 0.5));
    let (square, sine) = select(steep, (versine, root(versine)), (a * a, a.into()));
    let (cube, series) = (square * sine.hi, ASIN.at(square, level));
    (
        steep,
        if level == Accuracy::Fast { cube.mad(series, sine.hi).into() } else { sine.plus_low_product(cube, series) },
    )
}

/// The short arc in terms of twice the square, which trades multiplications for additions.
fn rough_arc<F: Float>(a: Val<F>) -> (Val<bool>, Pair<F>) {
    let a = within_domain(a, a.above(1.0));
    let (steep, rest) = (a.above(0.5), 1.0 - a);
    let inverse = (rest + (rest + F::MIN_NORMAL)).estimate(Estimate::ReciprocalSqrt).expect("the machine has one");
    // The product of these two is near a half, which is the factor that Newton's step needs.
    let root = rest * inverse;
    let (doubled, sine) = select(steep, (rest, root * (-root).mad(inverse, 1.5)), ((a + a) * a, a));
    let halved = ASIN.coefficients::<F>(Accuracy::Fast).iter().zip(1..).map(|(each, n)| each * power_of_two(-n));
    (steep, (doubled * sine).mad(polynomial(doubled, &Vec::from_iter(halved)), sine).into())
}

/// π/2 − 2·arc.
fn from_pole<F: Float>(arc: Pair<F>, level: Accuracy) -> Pair<F> {
    turned(Val::new(FRAC_PI_2), Val::new(-2.0), arc, level)
}

/// start + gain·arc, where `start` is a multiple of π/2 as `F` rounds it, and the product is exact.
fn turned<F: Float>(start: Val<F>, gain: Val<F>, arc: Pair<F>, level: Accuracy) -> Pair<F> {
    let hi = arc.hi.mad(gain, start);
    if level == Accuracy::Fast {
        return hi.into();
    }
    let [first, second] = PI.split::<f64, 2>();
    let shortfall = (first - F::nearest(first) + second) / first;
    Pair::new(hi, arc.hi.mad(gain, start - hi)).plus_low(arc.lo.mad(gain, start * shortfall))
}

/// Whether roots and quotients at `fast` come from estimates, whose errors leave no room in the bound for one more rounding.
fn rests_on_estimates<F: Float>() -> bool {
    F::WIDTH == 32 && matches!(profile().estimates, Estimates::Medium | Estimates::Fine)
}

fn over_pi<F: Float>(radians: Val<F>) -> Val<F> {
    // Both pieces are positive, so a zero keeps its sign.
    let [hi, lo] = INVERSE_PI.split::<F, 2>();
    radians.mad(hi, radians * lo)
}

fn in_half_turns<F: Float>(radians: Pair<F>) -> Pair<F> {
    radians.normalised() * INVERSE_PI.pair()
}

fn atan<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let magnitude =
        if has_tables() { atan_by_table(x.abs(), level) } else { arctangent(x.abs(), level).radians(level) };
    unless_flushed(x, magnitude.copysign(x))
}

/// atan a = atan c + atan((a − c)/(1 + a·c)), for an anchor c near a.
fn atan_by_table<F: Float>(a: Val<F>, level: Accuracy) -> Val<F> {
    let index = widening_part(a, ANCHORS.index_bits::<F>());
    let (a, anchor, angle) = (short_of_right_angle(a), ANCHORS.at(index), ANCHOR_ANGLES.at(index));
    if level == Accuracy::Fast {
        let t = quotient(a - anchor, a.mad(anchor, 1.0));
        let square = t * t;
        return angle + (square * t).mad(ATAN_STEP.at(square, level), t);
    }
    let t = Pair::from(a - anchor) / Pair::mad(a, anchor, 1.0);
    let square = t.hi * t.hi;
    Pair::from(angle).plus_smaller(t.plus_low_product(square * t.hi, ATAN_STEP.at(square, level))).value()
}

/// The tangent a, or one beyond which the angle no longer changes and whose reciprocal is still normal.
fn short_of_right_angle<F: Float>(a: Val<F>) -> Val<F> {
    limited_to(a, power_of_two(2 * F::FRACTION_BITS))
}

fn atanpi<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    if level == Accuracy::Fast {
        return over_pi(atan(x, level));
    }
    without_underflow(x.abs(), |a| arctangent(a, Precise).half_turns()).copysign(x)
}

fn atan2<F: Float>(y: Val<F>, x: Val<F>, level: Accuracy) -> Val<F> {
    direction(y, x, level, |angle| angle.radians(level))
}

fn atan2pi<F: Float>(y: Val<F>, x: Val<F>, level: Accuracy) -> Val<F> {
    if is_rough(level) && profile().exact_division && !rests_on_estimates::<F>() {
        return over_pi(atan2(y, x, level));
    }
    direction(y, x, Precise, Angle::half_turns)
}

/// The angle base·π + arc + square·arc·series, where base is a multiple of 1/4.
struct Angle<F> {
    base: Val<F>,
    arc: Pair<F>,
    square: Val<F>,
    series: Val<F>,
}

impl<F: Float> Angle<F> {
    fn fine_arc(&self) -> Pair<F> {
        self.arc.plus_low_product(self.square * self.arc.hi, self.series)
    }

    fn radians(self, level: Accuracy) -> Val<F> {
        if level == Accuracy::Fast {
            return self.base.mad(PI.nearest(), (self.square * self.arc.hi).mad(self.series, self.arc.hi));
        }
        // Two bits short, so that its product with the base is exact.
        let [hi, lo] = PI.pieces([F::FRACTION_BITS - 1, F::FRACTION_BITS + 1]);
        let arc = self.fine_arc().plus_low_product(self.base, lo);
        Pair::from(self.base * hi).plus_smaller(arc).value()
    }

    /// Only of a `precise` angle: dividing a `fast` one by π would take it past its bound.
    fn half_turns(self) -> Val<F> {
        Pair::from(self.base).plus_smaller(in_half_turns(self.fine_arc())).value()
    }
}

fn arctangent<F: Float>(a: Val<F>, level: Accuracy) -> Angle<F> {
    if !has_middle_sector::<F>(level) {
        let steep = a.above(1.0);
        let inverse = match profile().estimates {
            Estimates::Fine => -reciprocal(a),
            // As integers, a NaN is the greater.
            _ => -1.0 / a.bits().max(F::bits_of(1.0)).reinterpret::<F>(),
        };
        return tangent_angle(steep.select(0.5, 0.0), steep.select(inverse, a).into(), level);
    }
    // The point (1, a) is turned back by the angle of the point (c, s), which is (1, 0), (1, 1) or (0, 1).
    let (a, start) = (short_of_right_angle(a), middle_sector_start(level));
    let [c, s] = [a.below(start.recip()), a.above(start)].map(|is_one| is_one.select(1.0, 0.0));
    let tangent = if level == Accuracy::Fast {
        quotient(a.mad(c, -s), a.mad(s, c)).into()
    } else {
        Pair::from(a.mad(c, -s)) / Pair::ordered_sum(c, a * s)
    };
    tangent_angle((s - c).mad(0.25, 0.25), tangent, level)
}

/// The least tangent that is measured from π/4. From a half on, its difference from 1 is exact.
fn middle_sector_start(level: Accuracy) -> f64 {
    if level == Accuracy::Fast { SQRT_2 - 1.0 } else { 0.5 }
}

/// Whether angles near π/4 are measured from there, which shortens the arcs and so the series.
fn has_middle_sector<F: Float>(level: Accuracy) -> bool {
    F::WIDTH == 64 || level != Accuracy::Fast
}

/// atan(low/high) for 0 ≤ low ≤ high, as a base and the tangent of the arc from there.
fn octant<F: Float>(low: Val<F>, high: Val<F>, level: Accuracy) -> (Val<F>, Pair<F>) {
    if !has_middle_sector::<F>(level) {
        let slope = if is_correction_dear::<F>() { low / high } else { rough_quotient(low, high) };
        return (Val::new(0.0), slope.into());
    }
    // tan(θ − π/4) = (low − high)/(low + high).
    let turn = low.above(high * middle_sector_start(level)).select(1.0, 0.0);
    let (n, d) = ((-turn).mad(high, low), Pair::ordered_sum(high, turn * low));
    let tangent = if level == Accuracy::Fast { quotient(n, d.hi).into() } else { Pair::from(n) / d };
    (turn * 0.25, tangent)
}

fn tangent_angle<F: Float>(base: Val<F>, tangent: Pair<F>, level: Accuracy) -> Angle<F> {
    let square = tangent.hi * tangent.hi;
    // The arc tangent has the slope 1 − t².
    let arc = Pair::new(tangent.hi, (-square).mad(tangent.lo, tangent.lo));
    // On a CPU, a float's long chain after a division would leave the units idle.
    let is_split = !has_middle_sector::<F>(level) && profile().cheap_table_bytes > 0 && !has_tables();
    let series = if is_split { long_polynomial } else { polynomial };
    Angle { base, arc, square, series: series(square, ATAN.coefficients::<F>(level)) }
}

/// The angle of the point (x, y), in the unit that `measure` gives.
fn direction<F: Float>(y: Val<F>, x: Val<F>, level: Accuracy, measure: impl Fn(Angle<F>) -> Val<F>) -> Val<F> {
    let steep = y.abs().above(x.abs());
    let (low, high) = select(steep, (x.abs(), y.abs()), (y.abs(), x.abs()));
    let (behind, one) = (x.sign_bit(), Val::<F>::new(1.0));
    // A divider needs no help with a small quotient. Other ways to one have words that would underflow.
    let is_direct = level == Accuracy::Fast && divides_directly::<F>();
    let ordinary = if is_direct {
        is_within(high, F::MIN_NORMAL, too_high::<F>())
    } else {
        low.above(high.mad(least_slope::<F>(), least_slope::<F>())) & magnitude_below(high, too_high::<F>())
    };
    let (low, high, factor) = unless_rare(ordinary, (low, high, one), || {
        let (low, high) = into_range(low, high);
        if is_direct {
            return (low, high, one);
        }
        // A tiny angle is linear in the slope, and does not show beside a right angle.
        let (is_flat, gain) = (low.below(high * least_slope::<F>()), gain::<F>());
        (low * is_flat.select(gain, 1.0), high, (is_flat & !steep & !behind).select(gain.recip(), 1.0))
    });
    let (base, tangent) = octant(low, high, level);
    let axis = steep.select(0.5, behind.select(1.0, 0.0));
    let turned = |word: Val<F>| (steep ^ behind).select(-word, word);
    let base = if has_middle_sector::<F>(level) { axis + turned(base) } else { axis };
    let magnitude = measure(tangent_angle(base, tangent.map(turned), level));
    if is_direct { magnitude } else { magnitude * factor }.copysign(y)
}

/// Whether [`octant`] at `fast` takes its quotient from one division or one product.
fn divides_directly<F: Float>() -> bool {
    match profile().estimates {
        Estimates::Fine => F::WIDTH == 32,
        _ => F::WIDTH == 64 || profile().exact_division || is_correction_dear::<F>(),
    }
}

/// Below this, a coordinate's reciprocal and its sum with the other are normal.
pub fn too_high<F: Float>() -> f64 {
    power_of_two(F::MAX_EXPONENT - 4)
}

/// From this on, a quotient has a normal low word, in half turns too.
fn least_slope<F: Float>() -> f64 {
    power_of_two(F::MIN_EXPONENT + F::FRACTION_BITS + 8)
}

/// A factor that takes any subnormal past [`least_slope`], and that to an angle which is still tiny.
fn gain<F: Float>() -> f64 {
    power_of_two(3 * F::FRACTION_BITS)
}

/// A point in the direction of (high, low) whose coordinates are neither tiny nor huge. A NaN stays one.
pub fn into_range<F: Float>(low: Val<F>, high: Val<F>) -> (Val<F>, Val<F>) {
    let scale = high.below(1.0).select(gain::<F>(), high.below(too_high::<F>()).select(1.0, 1.0 / 32.0));
    let (low, high) = (low * scale, high * scale);
    let low = low.equals(f64::INFINITY).select(1.0, (high.equals(f64::INFINITY) & !low.is_nan()).select(0.0, low));
    (low, (high.equals(0.0) | high.equals(f64::INFINITY)).select(1.0, high))
}
