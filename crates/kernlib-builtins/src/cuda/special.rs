//! Special functions.

use super::fitted::*;
use super::power::power_by_squaring;
use super::{Form, estimate, form_of};
use crate::Accuracy::Fast;
use crate::Definition;
use crate::math::kit::*;
use crate::special::bessel::{ORDERS, tiny};
use crate::special::bessel_recurrence;
use kernlib_ir::{Estimate, trace::*};

/// Up to this order, the recurrences of the Bessel functions need only one word.
const LOW_ORDER: i64 = 12;

pub fn forms() -> Vec<Form> {
    vec![
        form_of("erfinv", erfinv),
        ("jn", Definition::new(jn::<f32>)),
        ("jn", Definition::new(jn::<f64>)),
        ("yn", Definition::new(yn::<f32>)),
        ("yn", Definition::new(yn::<f64>)),
    ]
}

/// x·G(1 − x²), where G is nearly linear in the logarithm. In the tail, 1 − |x| is never tiny.
fn erfinv(x: Val<f32>) -> Val<f32> {
    // The estimate errs by more the further it is from zero, so its zero is moved to where G is steep.
    let middle = x.mad(ERFINV_MIDDLE.at(estimate(x.mad(-x, 1.0) * 4.0, Estimate::Log2), Fast), x);
    let tail = || {
        let rest = 1.0 - x.abs();
        let binades = Rounded::product(-estimate(rest, Estimate::Log2), 1.0, 0);
        let mantissa: Val<f32> = (rest.bits() + binades.as_exponent()).reinterpret();
        ERFINV_TAIL.at(binades.value - ERFINV_TAIL_CENTRE[0] - estimate(mantissa, Estimate::Log2), Fast)
    };
    unless_rare(x.abs().below(ERFINV_MIDDLE_END[0]), middle, tail).copysign(x)
}

fn jn<F: Float>(n: Val<i32>, x: Val<F>) -> Val<F> {
    let (a, order) = (x.abs(), n.bits());
    let of_low_order = || {
        let rising = || climb(order, a, ORDERS.each_ref().map(|each| each.first_kind(a, Fast).hi));
        negate_if_bit(
            if_else(a.below(n.cast::<F>()) & order.above(1), || fading(n, a), rising),
            (x.bits() >> (F::WIDTH - 1)) & order.cast(),
            0,
        )
    };
    unless_unusual(order.at_most(LOW_ORDER), of_low_order, || bessel_recurrence::jn(n, x, Fast))
}

fn yn<F: Float>(n: Val<i32>, x: Val<F>) -> Val<F> {
    let ordinary = n.bits().at_most(LOW_ORDER) & x.at_least(tiny::<F>());
    let seeds = || ORDERS.each_ref().map(|each| each.second_kind(x, Fast).hi);
    // Past overflow the steps give NaN.
    let climbed = || climb(n.bits(), x, seeds()).max(f64::NEG_INFINITY);
    unless_unusual(ordinary, climbed, || bessel_recurrence::yn(n, x, Fast))
}

/// As [`unless_rare`], where the `common` way is too long to take in vain.
fn unless_unusual<F: Float>(
    ordinary: Val<bool>,
    common: impl FnOnce() -> Val<F>,
    rare: impl FnOnce() -> Val<F>,
) -> Val<F> {
    unless_rare(ordinary, if_else(ordinary, common, || Val::new(0.0)), rare)
}

/// The function of `order` whose orders 0 and 1 are `seeds`, by C(k + 1) = (2k/a)·C(k) − C(k − 1).
fn climb<F: Float>(order: Val<u32>, a: Val<F>, seeds: [Val<F>; 2]) -> Val<F> {
    // Rounding the ratio would err the same way in each step.
    let ratio = Pair::from(2.0) / limited_to(a, power_of_two(F::MAX_EXPONENT - 2));
    let step = |(done, k, [previous, current]): (Val<u32>, Val<F>, [Val<F>; 2])| {
        (done + 1, k + 1.0, [current, k.mad(ratio.hi, k * ratio.lo).mad(current, -previous)])
    };
    let (.., [_, top]) = repeat_while((Val::new(1), Val::new(1.0), seeds), |state| state.0.below(order), step);
    order.equals(0).select(seeds[0], top)
}

/// J of an order n above a, by Miller's method on u(k) = J(k)/(a/2)^k. With q = a²/4 its steps are
/// u(k − 1) = k·u(k) − q·u(k + 1), which grow no faster than a factorial, and u(0) + 2·Σ q^j·u(2j) = 1 gives the scale.
fn fading<F: Float>(n: Val<i32>, a: Val<F>) -> Val<F> {
    let (half, start) = (a * 0.5, (n + n + by_format::<F, _>(8, 18)) & -2);
    let q = half * half;
    // Two steps from an even order, with the sum from there up and the value that is wanted.
    let descend = |(order, [k, above, even], [sum, wanted]): (Val<i32>, [Val<F>; 3], [Val<F>; 2])| {
        let odd = k.mad(even, -q * above);
        let below = (k - 1.0).mad(odd, -q * even);
        let wanted = order.equals(n).select(even, (order - 1).equals(n).select(odd, wanted));
        (order - 2, [k - 2.0, odd, below], [(sum + even) * q, wanted])
    };
    let (zero, seed) = (Val::new(0.0), Val::new(power_of_two(-F::MAX_EXPONENT / 2)));
    let first = (start, [start.cast(), zero, seed], [zero, zero]);
    let (_, [.., lowest], [sum, wanted]) = repeat_while(first, |state| state.0.above(0), descend);
    quotient(wanted, sum.mad(2.0, lowest)) * power_by_squaring(half, n.max(0))
}
