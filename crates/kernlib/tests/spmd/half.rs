//! Half floats, against IEEE 754's definition of their values.

use crate::Case;
use kernlib::{F16, HalfMath, InstructionSet, Isa, Vector, foreach};
use std::sync::LazyLock;

const INFINITY: u16 = 0x7c00;
const SIGN: u16 = 0x8000;

/// The value of each positive half, where infinity stands for the power of two that it follows from.
static VALUES: LazyLock<Vec<f64>> = LazyLock::new(|| {
    let value = |exponent: i32, fraction: f64| match exponent {
        0 => fraction * 2_f64.powi(-24),
        _ => (1024.0 + fraction) * 2_f64.powi(exponent - 25),
    };
    (0..=INFINITY).map(|bits| value((bits >> 10).into(), (bits % 1024).into())).collect()
});

fn value(half: F16) -> f64 {
    let magnitude = match half.to_bits() & !SIGN {
        bits @ ..INFINITY => VALUES[usize::from(bits)],
        INFINITY => f64::INFINITY,
        _ => f64::NAN,
    };
    if half.to_bits() & SIGN == 0 { magnitude } else { -magnitude }
}

fn nearest(x: f64) -> F16 {
    let above = VALUES.partition_point(|&value| value < x.abs()).clamp(1, INFINITY.into());
    let middle = VALUES[above - 1].midpoint(VALUES[above]);
    let magnitude = above as u16 - u16::from(x.abs() < middle || x.abs() == middle && above % 2 == 1);
    F16::from_bits(if x.is_nan() { INFINITY + 1 } else { magnitude | if x.is_sign_negative() { SIGN } else { 0 } })
}

fn same(found: f64, expected: f64) -> bool {
    found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan()
}

kernlib::simd! {
    dispatch fn convert<S: Isa, T: kernlib::Element, U: kernlib::Element>(isa: S, from: &[T]) -> Vec<U> {
        let mut to = vec![U::default(); from.len()];
        for span in foreach(isa, 0..from.len()) {
            span.store(span.load(from).cast::<U>(), &mut to);
        }
        to
    }
}

#[test]
fn every_half_widens_to_its_value() {
    let halves = Vec::from_iter((0..=u16::MAX).map(F16::from_bits));
    for set in InstructionSet::available() {
        for (&half, float) in halves.iter().zip(convert::<F16, f32>(set, &halves)) {
            assert!(same(float.into(), value(half)) && same(half.to_f32().into(), value(half)), "{half} on {set}");
        }
    }
}

#[test]
fn floats_and_doubles_at_and_beside_ties_round_once_to_the_nearest_half() {
    let ties = || VALUES.windows(2).rev().step_by(7).map(|two| two[0].midpoint(two[1])).chain([0.0, 1e30, f64::NAN]);
    let doubles = Vec::from_iter(ties().flat_map(|tie| [tie.next_down(), tie, -tie.next_up()]));
    let floats = Vec::from_iter(ties().flat_map(|tie| [-(tie as f32).next_down(), tie as f32, (tie as f32).next_up()]));
    for set in InstructionSet::available() {
        let from_doubles = doubles.iter().copied().zip(convert::<f64, F16>(set, &doubles));
        let from_floats = floats.iter().map(|&float| float.into()).zip(convert::<f32, F16>(set, &floats));
        for (x, half) in from_doubles.chain(from_floats) {
            assert!(same(value(half), value(nearest(x))), "{x:e} gives {half} on {set}");
        }
    }
}

property!(arithmetic_on_halves_is_correctly_rounded = arithmetic);

fn arithmetic<S: Isa>(case: &mut Case<S>) {
    let ((x, a), (y, b), (whole, wholes)) = (case.vector::<F16>(), case.vector::<F16>(), case.small::<i64>(70_000));
    let check = |what, found, on_numbers: fn(F16, F16) -> F16, model: fn(f64, f64) -> f64| {
        case.assert_lanes(what, found, |i| nearest(model(value(a[i]), value(b[i]))));
        case.assert_lanes(what, found, |i| on_numbers(a[i], b[i]));
    };
    check("+", x + y, |a, b| a + b, |a, b| a + b);
    check("-", -x - y, |a, b| -a - b, |a, b| -a - b);
    check("*", x * y, |a, b| a * b, |a, b| a * b);
    check("/", x / y, |a, b| a / b, |a, b| a / b);
    check("recip", x.recip(), |a, _| a.recip(), |a, _| a.recip());
    check("sqrt", x.sqrt(), |a, _| a.sqrt(), |a, _| a.sqrt());
    // Squaring hides which of two zeros was chosen.
    check("min", x.min(y) * x.min(y), |a, b| a.min(b) * a.min(b), |a, b| a.min(b).powi(2));
    check("max", x.max(y) * x.max(y), |a, b| a.max(b) * a.max(b), |a, b| a.max(b).powi(2));
    case.assert_lanes("bits", Vector::from_bits(x.to_bits() ^ SIGN), |i| nearest(-value(a[i])));
    case.assert_lanes("as i16", x.cast::<i16>(), |i| value(a[i]) as i16);
    case.assert_lanes("from i64", whole.cast::<F16>(), |i| nearest(wholes[i] as f64));
    case.assert_lanes("from u32", whole.cast::<u32>().cast::<F16>(), |i| nearest(wholes[i] as f64));

    for (found, model, ulp) in [(x.exp(), f64::exp as fn(f64) -> f64, 1), (x.recip_estimate(), f64::recip, 2)] {
        for (found, &a) in found.lanes().zip(&a) {
            let expected = nearest(model(value(a)));
            assert!(same(value(found), value(expected)) || found.to_bits().abs_diff(expected.to_bits()) <= ulp, "{a}");
        }
    }
}
