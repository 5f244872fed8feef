//! The Bessel functions of any integer order, by the recurrence C(k − 1) + C(k + 1) = (2k/x)·C(k).
//!
//! It is stable towards higher orders for Y, and for J as far as the order x. Beyond that J comes from above, by Miller's
//! method. The time grows with the order, unless the result is far out of range.

use super::bessel::{ORDERS, tiny, y0, y1};
use crate::math::exponent::ldexp;
use crate::math::kit::*;
use crate::{Accuracy, Builtin, Special, floats};
use kernlib_ir::trace::*;
use std::f64::consts::{E, LOG2_E};

pub fn builtins() -> Vec<Builtin> {
    let wave = |formula| {
        Special::of(formula, [(2.0, 10.0), (0.01, 50.0)])
            .with_error_floor("if(abs(x) < abs(n), 0, sqrt(cbrt(1 + abs(n)) / (1 + abs(x))))")
            .with_fast_error_floor("if(abs(x) < abs(n), 0, 3 * sqrt((2 + abs(n)) / (1 + abs(x))))")
    };
    let (j, y) = (wave("jn(n, x)"), wave("yn(n, x)").with_poles("x == 0"));
    vec![
        j.entry("jn", "Jₙ(x), the Bessel function of the first kind and order n.", [4.0, 4.0], floats!(jn)),
        y.entry("yn", "Yₙ(x), the Bessel function of the second kind and order n.", [4.0, 4.0], floats!(yn)),
    ]
}

pub fn jn<F: Float>(n: Val<i32>, x: Val<F>, level: Accuracy) -> Val<F> {
    let (level, a, order) = (level_that_holds(level), x.abs(), order_that_counts(n, x));
    let is_fading = a.below(order.cast::<F>()) & order.above(1);
    let rising = || {
        let seeds = ORDERS.each_ref().map(|each| each.first_kind(a, level));
        let climbed = climb(is_fading.select(0, order), a, seeds, level, false);
        // The low words of J₁ would underflow.
        a.below(tiny::<F>()).select(order.equals(0).select(1.0, a * 0.5), climbed)
    };
    let magnitude = if_else(is_fading, || fading(order, harmless(is_fading, a, 1.0), is_fading), rising);
    (order.has_any(1) & (n.below(0) ^ x.sign_bit())).select(-magnitude, magnitude)
}

pub fn yn<F: Float>(n: Val<i32>, x: Val<F>, level: Accuracy) -> Val<F> {
    let (level, order) = (level_that_holds(level), order_that_counts(n, x));
    let ordinary = x.at_least(tiny::<F>());
    let (a, steps) = (ordinary.select(x, 1.0), ordinary.select(order, 0));
    // Where Y grows it inherits the relative error of the seeds, and that of `fast` leaves no room.
    let seeds = ORDERS.each_ref().map(|each| each.second_kind(a, Accuracy::Precise));
    let magnitude = unless_rare(ordinary, climb(steps, a, seeds, level, true), || {
        let first = y0(harmless(!ordinary, x, 1.0), Accuracy::Precise);
        let second = y1(harmless(!ordinary & order.equals(1), x, 1.0), Accuracy::Precise);
        let higher = harmless(order.above(1), first, 0.0) * F::MAX_FINITE;
        order.equals(0).select(first, order.equals(1).select(second, higher))
    });
    (order.has_any(1) & n.below(0)).select(-magnitude, magnitude)
}

/// |n|, or only its last two bits where x is so great that the functions repeat with that period, or is a NaN.
fn order_that_counts<F: Float>(n: Val<i32>, x: Val<F>) -> Val<u32> {
    let order = n.below(0).select(-n, n).bits();
    magnitude_below(x, power_of_two(F::FRACTION_BITS + 66)).select(order, order & 3)
}

/// Whether the recurrence of `F` can run in one word of a wider type.
fn has_wider<F: Float>() -> bool {
    F::WIDTH == 32 && profile().fp64
}

/// How many words the recurrence keeps of each value.
#[derive(Clone, Copy, PartialEq)]
enum Words {
    One,
    Two,
}

impl Words {
    fn sum<G: Float>(self, a: Pair<G>, b: Pair<G>) -> Pair<G> {
        if self == Self::One { (a.hi + b.hi).into() } else { a + b }
    }

    fn value<G: Float>(self, a: Pair<G>) -> Val<G> {
        if self == Self::One { a.hi } else { a.value() }
    }
}

/// Two neighbours in the recurrence, each divided by 2^`binades`.
#[derive(Clone, Copy)]
struct Rungs<G> {
    /// The order of `current`.
    order: Val<u32>,
    /// The same, as converting it in each step would be slow.
    k: Val<G>,
    previous: Pair<G>,
    current: Pair<G>,
    /// The sums of every second value before `current`: that which `current` would join, and the other.
    sums: [Pair<G>; 2],
    binades: Val<G>,
}

impl<G: Float> Bundle for Rungs<G> {
    fn map_values(&self, replace: &mut dyn FnMut(Dyn) -> Dyn) -> Self {
        let (order, [k, binades]) = (self.order, [self.k, self.binades]).map_values(replace);
        let ([previous, current], sums) = ([self.previous, self.current], self.sums).map_values(replace);
        Self { order, k, previous, current, sums, binades }
    }
}

impl<G: Float> Rungs<G> {
    fn new(order: Val<u32>, previous: Pair<G>, current: Pair<G>) -> Self {
        Self { order, k: order.cast(), previous, current, sums: [0.0.into(); 2], binades: Val::new(0.0) }
    }

    /// One order further in the `direction` 1 or −1. `ratio` is 2/x.
    fn step(self, direction: i64, ratio: Pair<G>, words: Words) -> Self {
        let next = match words {
            // Rounding the ratio would err the same way in each step.
            Words::One => self.k.mad(ratio.hi, self.k * ratio.lo).mad(self.current.hi, -self.previous.hi).into(),
            Words::Two => (ratio * self.k * self.current - self.previous).normalised(),
        };
        let sums = [self.sums[1], words.sum(self.sums[0], self.current)];
        Self {
            order: self.order + direction,
            k: self.k + direction as f64,
            previous: self.current,
            current: next,
            sums,
            ..self
        }
    }

    /// The same, scaled so that a step cannot overflow.
    fn with_room(self) -> Self {
        let has_room = magnitude_below(self.current.hi, power_of_two(G::MAX_EXPONENT / 4));
        unless_rare(has_room, self, || {
            let size = harmless(!has_room, self.current.hi.abs(), 1.0);
            let (binades, mantissa) = split_normal(size, 1.0);
            let scale: Val<G> = (mantissa.bits() - size.bits() + G::bits_of(1.0)).reinterpret();
            let scaled = |value: Pair<G>| value.map(|word| word * scale);
            let (previous, current, sums) = (scaled(self.previous), scaled(self.current), self.sums.map(scaled));
            Self { previous, current, sums, binades: self.binades + binades, ..self }
        })
    }
}

/// A number of `F` as one of `G`, which is the same type or has room for both words.
fn widened<F: Float, G: Float>(value: Pair<F>) -> Pair<G> {
    let words = Pair::new(value.hi.cast::<G>(), value.lo.cast::<G>());
    if F::WIDTH == G::WIDTH { words } else { words.value().into() }
}

/// 2/a.
fn ratio<F: Float, G: Float>(a: Val<F>) -> Pair<G> {
    let a = a.min(power_of_two(F::MAX_EXPONENT - 2)).cast::<G>();
    if F::WIDTH == G::WIDTH { (Pair::from(2.0) / a).normalised() } else { (reciprocal(a) * 2.0).into() }
}

/// The function of `order` whose orders 0 and 1 are `seeds`. Only Y `may_grow`, once the order passes a.
fn climb<F: Float>(order: Val<u32>, a: Val<F>, seeds: [Pair<F>; 2], level: Accuracy, may_grow: bool) -> Val<F> {
    /// In so many steps the errors of single words stay within the bound of `fast`, while the function waves.
    const FEW: i64 = 256;

    if has_wider::<F>() {
        return climb_in::<F, f64>(order, a, seeds, Words::One, may_grow);
    }
    let carefully = |order| climb_in::<F, F>(order, a, seeds, Words::Two, may_grow);
    if level != Accuracy::Fast {
        return carefully(order);
    }
    let is_easy = order.at_most(FEW) & !a.below(order.cast::<F>());
    let quickly = || climb_in::<F, F>(is_easy.select(order, 0), a, seeds, Words::One, false);
    if_else(is_easy, quickly, || carefully(is_easy.select(0, order)))
}

fn climb_in<F: Float, G: Float>(
    order: Val<u32>,
    a: Val<F>,
    seeds: [Pair<F>; 2],
    words: Words,
    may_grow: bool,
) -> Val<F> {
    let ([first, second], ratio) = (seeds.map(widened::<F, G>), ratio(harmless(order.above(1), a, 1.0)));
    let start = Rungs::new(Val::new(1), first, second);
    let top = if may_grow {
        let goes_on = |rungs: Rungs<G>| rungs.order.below(order) & rungs.binades.at_most((F::MAX_EXPONENT + 1) as f64);
        let top = repeat_while(start.with_room(), goes_on, |rungs| rungs.step(1, ratio, words).with_room());
        let value = words.value(top.current);
        unless_rare(top.binades.equals(0.0), value, || ldexp(value, top.binades.cast_in_range()))
    } else {
        words.value(repeat_while(start, |rungs| rungs.order.below(order), |rungs| rungs.step(1, ratio, words)).current)
    };
    order.equals(0).select(seeds[0].value(), top.cast())
}

/// J of an `order` above a, where that is `wanted`.
fn fading<F: Float>(order: Val<u32>, a: Val<F>, wanted: Val<bool>) -> Val<F> {
    // J is below (e·a/2n)^n, and ln m ≤ m − 1.
    let n = order.max(1).cast::<F>();
    let (binades, mantissa) = split_normal(rough_quotient(a * (E / 2.0), n), 0.75);
    let shows = (n * (mantissa - 1.0).mad(LOG2_E, binades)).above((F::MIN_EXPONENT - F::FRACTION_BITS - 3) as f64);
    let (order, a) = ((shows & wanted).select(order, 0), shows.select(a, 1.0));
    let value =
        if has_wider::<F>() { descend::<F, f64>(order, a, Words::One) } else { descend::<F, F>(order, a, Words::Two) };
    shows.select(value, 0.0)
}

/// Miller's method: far above the order any start will do, and J₀ + 2·J₂ + 2·J₄ + … = 1 gives the scale.
fn descend<F: Float, G: Float>(order: Val<u32>, a: Val<F>, words: Words) -> Val<F> {
    // J has fallen by the precision some multiple of ∛a above the order a, and this is no less.
    let [slope, least] = by_format::<F, _>([3.5, 8.0], [5.6, 12.0]);
    let margin = a.cast::<f32>().sqrt().mad(slope, least).cast_in_range::<i32>().bits();
    let ratio = ratio::<F, G>(a);
    let down_to = |start, stop: Val<u32>, words| {
        repeat_while(start, |rungs: Rungs<G>| rungs.order.above(stop), |rungs| rungs.step(-1, ratio, words).with_room())
    };
    let start = Rungs::new(order + margin, 0.0.into(), 1.0.into());
    // The errors of the first steps die away.
    let start = if words == Words::Two { down_to(start, order + (margin >> 2), Words::One) } else { start };
    let wanted = down_to(start, order, words);
    let bottom = down_to(wanted, Val::new(0), words);
    let total = words.sum(bottom.sums[0].map(|word| word + word), bottom.current);
    let value = if words == Words::One {
        rough_quotient(wanted.current.hi, total.hi)
    } else {
        (wanted.current / total.normalised()).value()
    };
    let binades = wanted.binades - bottom.binades;
    unless_rare(binades.equals(0.0), value, || ldexp(value, binades.cast_in_range())).cast()
}
