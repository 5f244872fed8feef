//! The relatives of the error function that neither core-math nor MPFR has, from their `erf` and `erfc`.

use super::Real;

/// The function `name` of x, if it is one of these.
pub fn apply<R: Real>(name: &str, x: R) -> Option<R> {
    let one = || R::of(1.0);
    match name {
        "erfcx" => Some(erfcx(x)),
        "erfinv" => Some(inverse(x.clone(), one() - call("abs", x))),
        "erfcinv" if x < one() => Some(inverse(one() - x.clone(), x)),
        "erfcinv" => Some(inverse(one() - x.clone(), R::of(2.0) - x)),
        _ => None,
    }
}

fn call<R: Real>(name: &str, x: R) -> R {
    R::apply(name, &[x]).expect("every kind has the elementary functions")
}

fn root_pi<R: Real>() -> R {
    call("sqrt", R::apply("pi", &[]).expect("every kind has π"))
}

fn erfcx<R: Real>(x: R) -> R {
    /// From here on, so many terms of the asymptotic series give over 120 bits.
    const FAR: (f64, u32) = (20.0, 36);

    let square = x.clone() * x.clone();
    if x < R::of(FAR.0) {
        return call("exp", square) * call("erfc", x);
    }
    let nested = |rest: R, n: u32| R::of(1.0) - rest * R::of(f64::from(n) - 0.5) / square.clone();
    (1..=FAR.1).rev().fold(R::of(1.0), nested) / root_pi() / x
}

/// The r for which erf r = x, given also the `rest` 1 − |x|. The lesser of the two must be exact.
fn inverse<R: Real>(x: R, rest: R) -> R {
    /// After a step this small beside the root, a double is settled. One more doubles its bits.
    const SETTLED: f64 = 1e-9;

    let (signed, rough_rest) = (x.to_double(), rest.to_double());
    if signed == 0.0 {
        return x;
    }
    if rough_rest.is_nan() || rough_rest <= 0.0 {
        return R::of(if rough_rest == 0.0 { f64::INFINITY * signed } else { f64::NAN });
    }
    let (mut rough, mut before) = (if signed.abs() < 0.5 { 0.0 } else { (-rough_rest.ln()).sqrt() }, f64::MAX);
    while (rough - before).abs() > (SETTLED * rough).max(f64::MIN_POSITIVE) {
        (rough, before) = (newton_step(rough, signed.abs(), rough_rest), rough);
    }
    newton_step(R::of(rough), call("abs", x), rest) * R::of(signed.signum())
}

/// A step on erf r = x, or for a large x on ln erfc r = ln rest. Both are concave, so that no step overshoots twice.
fn newton_step<R: Real>(r: R, x: R, rest: R) -> R {
    let square = r.clone() * r.clone();
    let change = if x < R::of(0.5) {
        (x - call("erf", r.clone())) * call("exp", square)
    } else {
        let scaled = erfcx(r.clone());
        (call("log", scaled.clone()) - square - call("log", rest)) * scaled
    };
    r + change * root_pi() / R::of(2.0)
}

#[cfg(all(test, feature = "mpfr"))]
mod tests {
    use super::*;
    use rug::Float;

    fn assert_close(found: Float, expected: Float) {
        assert!((found.clone() / &expected - 1u8).abs() < 1e-27, "{found} is not {expected}");
    }

    #[test]
    fn the_inverses_undo_mpfrs_functions() {
        for x in [1e-300, 1e-9, 0.3, 0.499, 0.5, 0.9, 1.0 - 1e-16, -0.7].map(Float::of) {
            assert_close(apply("erfinv", x.clone()).unwrap().erf(), x);
        }
        for y in [5e-324, 1e-100, 1e-5, 0.5, 0.51, 0.999, 1.3, 1.9999].map(Float::of) {
            assert_close(apply("erfcinv", y.clone()).unwrap().erfc(), y);
        }
    }

    #[test]
    fn the_asymptotic_series_meets_the_product() {
        for x in [20.0, 33.0, 1000.0].map(Float::of) {
            assert_close(erfcx(x.clone()), x.clone().square().exp() * x.erfc());
        }
    }
}
