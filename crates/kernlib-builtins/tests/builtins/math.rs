//! What users count on beyond an error bound. kernlib-check measures the bounds.

use kernlib_builtins::{Accuracy, find};
use kernlib_ir::{Linkage, Primitive, interpret::evaluate};
use std::f64::consts::FRAC_PI_2;

/// Calls `check` with each of `inputs` and its result, at float and double, on every target's arithmetic.
fn for_each_result(name: &str, inputs: impl Fn(Primitive) -> Vec<f64>, check: impl Fn(f64, f64) -> bool) {
    for ty in [Primitive::Float, Primitive::Double] {
        let format = ty.format().unwrap();
        let column: Vec<u64> = inputs(ty).into_iter().map(|x| format.encode(x)).collect();
        let targets = kernlib_libclc::TARGETS.iter().map(|target| target.profile);
        for profile in targets.filter(|profile| profile.fp64 || ty == Primitive::Float) {
            for level in Accuracy::ALL {
                let function = find(name).unwrap().at(ty).unwrap().trace(profile, level).lower(name, Linkage::Internal);
                for (&x, &y) in column.iter().zip(&evaluate(&function, profile, &[&column]).unwrap()[0]) {
                    let (x, y) = (format.decode(x), format.decode(y));
                    assert!(check(x, y), "{name}({x:e}) = {y:e} for {ty} at {level:?} on {profile:?}");
                }
            }
        }
    }
}

/// The 6000 points around `centre` between which a sine stays within a few ULP of its peak.
fn around(centre: f64) -> impl Fn(Primitive) -> Vec<f64> {
    move |ty| {
        let step = if ty == Primitive::Float { f32::EPSILON.into() } else { 1.234567e-11 };
        (-3000..3000).map(|count| centre + f64::from(count) * step).collect()
    }
}

#[test]
fn sines_and_cosines_never_exceed_one() {
    for (name, peak) in [("sin", FRAC_PI_2), ("sin", -3.0 * FRAC_PI_2), ("cos", 0.0), ("cos", 4.0 * FRAC_PI_2)] {
        for_each_result(name, around(peak), |_, y| (0.999..=1.0).contains(&y));
    }
    for (name, peak) in [("sinpi", 0.5), ("cospi", 0.0)] {
        for_each_result(name, around(peak), |_, y| (0.999..=1.0).contains(&y));
    }
}

#[test]
fn a_right_angle_has_a_sine_of_one() {
    for_each_result("sin", |_| vec![FRAC_PI_2], |_, y| y == 1.0);
    for_each_result("sinpi", |_| vec![0.5, 2.5, -1.5], |_, y| y == 1.0);
}

#[test]
fn powers_of_two_are_exact_both_ways() {
    let exponents = || (-126..128).map(f64::from);
    for_each_result("exp2", |_| exponents().collect(), |x, y| y == x.exp2());
    for_each_result("log2", |_| exponents().map(f64::exp2).collect(), |x, y| y == x.log2());
}
