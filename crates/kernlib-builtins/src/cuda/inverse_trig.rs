//! The inverse trigonometric functions.

use super::fitted::*;
use super::{Form, form_of, upper_magnitude};
use crate::Accuracy::{Fast, Precise};
use crate::Definition;
use crate::math::fitted::{constants::PI, inverse_trig::ATAN};
use crate::math::inverse_trig::{into_range, too_high};
use crate::math::kit::*;
use kernlib_ir::{Estimate, trace::*};

pub fn forms() -> Vec<Form> {
    vec![
        form_of("asin", asin::<f32>),
        form_of("asin", asin::<f64>),
        form_of("atan", float_atan),
        form_of("atan", double_atan),
        ("atan2", Definition::new(atan2)),
    ]
}

/// A steep arc is π/2 − 2·asin √((1 − a)/2). The root is taken from π/2 first, which is exact where it cancels.
fn asin<F: Float>(x: Val<F>) -> Val<F> {
    // The short second piece takes only the upper word of a double.
    let (a, [right_angle, shortfall]) = (x.abs(), PI.shifted(-1).pieces([F::FRACTION_BITS + 1, 21]));
    let (steep, versine) = (!magnitude_below(x, by_format::<F, _>(STEEP_SINE[0], STEEP_SINE[1])), a.mad(-0.5, 0.5));
    let rest = |square: Val<F>, sine: Val<F>, shortfall| (square * sine).mad(ASIN_WIDE.at(square, Fast), shortfall);
    let (zero, shortfall) = (Val::new(0.0), Val::new(shortfall * -0.5));
    if let Some(root) = versine.estimate(Estimate::Sqrt) {
        let [square, sine, shortfall] = select(steep, [versine, root, shortfall], [x * x, a, zero]);
        let rest = rest(square, sine, shortfall);
        return steep.select(rest.mad(-2.0, root.mad(-2.0, right_angle)), a + rest).copysign(x);
    }
    // The root of a double is worth a branch.
    let from_pole = || {
        let root = Root::of(versine).value;
        [versine, root, shortfall, root.mad(-2.0, right_angle), Val::new(-2.0)]
    };
    let [square, sine, shortfall, start, gain] = if_else(steep, from_pole, || [x * x, a, zero, a, Val::new(1.0)]);
    rest(square, sine, shortfall).mad(gain, start).copysign(x)
}

fn float_atan(x: Val<f32>) -> Val<f32> {
    let steep = x.abs().above(1.0);
    let t = steep.select(reciprocal(x.abs()), x.abs());
    let square = t * t;
    let arc = (square * t).mad(ATAN.at(square, Fast), t);
    steep.select(PI.shifted(-1).nearest() - arc, arc).copysign(x)
}

/// The point (1, a) is turned back by the angle of the point (c, s), which is (1, 0), (1, 1) or (0, 1).
fn double_atan(x: Val<f64>) -> Val<f64> {
    let a = magnitude_limited_to(x, power_of_two(64));
    let (is_low, is_flat) = (magnitude_below(x, 2.0), magnitude_below(x, 0.5));
    let (c, s) = (is_low.select(1.0, 0.0), is_flat.select(0.0, 1.0));
    let half_turns = is_flat.select(0.0, is_low.select(0.25, 0.5));
    angle(half_turns, quotient(a.mad(c, -s), a.mad(s, c))).copysign(x)
}

fn atan2(y: Val<f64>, x: Val<f64>) -> Val<f64> {
    let steep = y.abs().above(x.abs());
    let (low, high) = select(steep, (x, y), (y, x));
    let [least, most] = [power_of_two(-960), too_high::<f64>()].map(|limit| f64::bits_of(limit) >> 32);
    let ordinary = upper_magnitude(low).at_least(least) & upper_magnitude(high).below(most);
    let (low, high) = unless_rare(ordinary, (low, high), || into_range(low.abs(), high.abs()));
    // tan(θ − π/4) = (low − high)/(low + high), and from a slope of a half on that difference is exact.
    let turn: Val<f64> = (upper_magnitude(low) + (1 << 20)).above(upper_magnitude(high)).select(1.0, 0.0);
    let tangent = quotient((-turn).mad(high.abs(), low.abs()), turn.mad(low.abs(), high.abs()));
    // Where the arc runs backward from its axis the whole angle is negated, and gets its sign anew.
    let axis = select(x.sign_bit(), steep.select(0.5, -1.0), steep.select(-0.5, 0.0));
    angle(turn.mad(0.25, axis), tangent).copysign(y)
}

/// half_turns·π + atan t, for |t| ≤ 1/2.
fn angle(half_turns: Val<f64>, t: Val<f64>) -> Val<f64> {
    let square = t * t;
    half_turns.mad(PI.nearest(), (square * t).mad(ATAN.at(square, Precise), t))
}
