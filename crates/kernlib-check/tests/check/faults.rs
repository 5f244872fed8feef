//! The checker catches functions that are made wrong on purpose.

use crate::{case, cases, quick};
use kernlib_builtins::{Accuracy, Bound, Limit};
use kernlib_check::{BuildOptions, Shard, Subject, Sweep};
use kernlib_check::{Case, Column, Contract, Implementation, Interpreter, Machine, Number, Plan, Report, Result};
use kernlib_ir::Primitive::{self, Double, Float, Half};
use kernlib_ir::Profile;

/// A call and its last result.
struct Outcome {
    args: Vec<f64>,
    result: Number,
}

impl Outcome {
    fn value(&self) -> f64 {
        self.result.to_f64()
    }

    /// The result, or `spoilt` if `condition` holds.
    fn unless(&self, condition: bool, spoilt: f64) -> Number {
        if condition { Number::nearest(self.result.ty, spoilt) } else { self.result }
    }

    /// The result, moved away from zero by `steps` if `condition` holds.
    fn moved_if(&self, condition: bool, steps: u64) -> Number {
        Number::wrapping(self.result.ty, self.result.bits + if condition { steps } else { 0 })
    }

    fn is_subnormal(&self, x: f64) -> bool {
        x != 0.0 && x.abs() < 2f64.powi(1 - self.max_exponent())
    }

    fn max_exponent(&self) -> i32 {
        self.result.ty.format().unwrap().max_exponent()
    }
}

type Fault = fn(&Outcome) -> Number;

struct Spoilt(Box<dyn Implementation>, Fault);

impl Implementation for Spoilt {
    fn run(&self, args: &[Column], results: &mut [Column]) -> Result<()> {
        self.0.run(args, results)?;
        let last = results.last_mut().unwrap();
        for index in 0..last.len() {
            let args = args.iter().map(|column| column.get(index).to_f64()).collect();
            last.set(index, self.1(&Outcome { args, result: last.get(index) }).bits);
        }
        Ok(())
    }
}

fn spoilt(case: &Case, fault: Fault) -> Subject {
    let sound = Interpreter::default().subjects(case, &[Accuracy::Precise]).unwrap().remove(0);
    Subject { implementation: Box::new(Spoilt(sound.implementation, fault)), ..sound }
}

fn check(name: &str, ty: Primitive, fault: Fault) -> Report {
    let case = case(name, ty);
    Sweep::new(&case, &[spoilt(&case, fault)], quick()).run().unwrap().remove(0)
}

const FLUSHED_RESULT: Fault = |call| call.unless(call.is_subnormal(call.value()), 0f64.copysign(call.value()));

#[test]
fn a_few_ulp_are_caught_and_measured() {
    for ty in Primitive::FLOATS {
        let report = check("exp", ty, |call| call.moved_if((2.0..2.5).contains(&call.args[0]), 3));
        assert!(!report.holds() && (3.0..=4.0).contains(&report.tally.max_ulp), "{report}");
        assert!(report.tally.worst.unwrap().input[0].ends_with("p+1"));
    }
}

#[test]
fn an_absolute_bound_holds_only_where_the_entry_puts_it() {
    // An eighth of the floor's last place, and thousands of the result's.
    let far: Fault =
        |call| call.unless(call.args[0] > 8.0 && call.args[0] < 9.0 && call.value().abs() < 1e-5, call.value() + 2e-9);
    let near: Fault =
        |call| call.unless(call.args[0] < 8.0 && call.args[0] > 0.0 && call.value().abs() < 1e-5, call.value() + 2e-9);
    assert!(check("j0", Float, far).holds());
    assert!(!check("j0", Float, near).holds());
    // Three last places of the floor.
    assert!(
        !check("j0", Float, |call| call
            .unless(call.args[0] > 8.0 && call.args[0] < 9.0 && call.value().abs() < 1e-5, call.value() + 4.5e-8))
        .holds()
    );
}

#[test]
fn the_absolute_error_that_nvidia_allows_is_caught_where_our_bound_is_widest() {
    let fault: Fault = |call| {
        let error = if call.result.ty == Float { 2.2e-6 } else { 5e-12 };
        call.unless(call.args == [8.0] || call.args == [128.0, 128.0], call.value() + error)
    };
    for name in ["j0", "j1", "y0", "y1", "jn", "yn"] {
        for case in cases().filter(|case| case.name() == name && case.ty != Half) {
            let subject = Subject { contract: case.promise(Accuracy::Fast, Profile::IEEE), ..spoilt(&case, fault) };
            let report = Sweep::new(&case, &[subject], Plan { samples: 0, ..quick() }).run().unwrap().remove(0);
            assert_eq!(report.tally.violations, 1, "{report}");
        }
    }
}

#[test]
fn a_lost_sign_of_zero_is_caught_and_named() {
    let report = check("sin", Float, |call| call.unless(call.value() == 0.0, 0.0));
    assert!(!report.holds());
    assert!(report.to_string().contains("sin(-0x0p+0) gave 0x0p+0, expected -0x0p+0"), "{report}");
}

#[test]
fn a_subnormal_has_the_ulp_of_subnormals() {
    let report = check("exp2", Float, |call| call.moved_if(call.args[0] == -140.0, 2));
    assert_eq!((report.tally.violations, report.tally.max_ulp), (1, 2.0));
}

#[test]
fn a_prescribed_result_must_be_exact_though_within_the_bound() {
    let below_one: Fault = |call| call.unless(call.args[0] == 0.0, 1.0 - 2f64.powi(-24));
    assert!(!check("exp", Float, below_one).holds());
    assert!(!check("cospi", Float, |call| call.unless(call.value() == 0.0, -0.0)).holds());
    assert!(!check("hypot", Double, |call| call.moved_if(call.args == [0.1, 0.0], 1)).holds());
}

#[test]
fn a_nan_in_place_of_a_number_and_the_reverse_are_caught() {
    assert!(!check("atan", Double, |call| call.unless(call.args[0].is_infinite(), f64::NAN)).holds());
    assert!(!check("log", Float, |call| call.unless(call.args[0] < 0.0, f64::NEG_INFINITY)).holds());
    assert!(!check("exp", Float, |call| call.unless(call.args[0] > 89.0, f32::MAX.into())).holds());
}

#[test]
fn a_wrong_second_result_is_caught() {
    let three_bits: Fault = |call| call.unless(true, call.value() % 8.0);
    assert_eq!(check("remquo", Float, three_bits).tally.wrong.unwrap().result, 1);
    assert!(!check("frexp", Double, |call| call.unless(call.value() < -1021.0, -1021.0)).holds());
    assert!(!check("lgamma_r", Float, |call| call.unless(true, call.value().abs())).holds());
    assert!(!check("sincos", Float, |call| call.moved_if(call.args[0] == 3.0, 3)).holds());
}

#[test]
fn an_fma_that_rounds_twice_is_caught() {
    let by_double: Fault = |call| call.unless(true, call.args[0] * call.args[1] + call.args[2]);
    assert!(!check("fma", Float, by_double).holds());
    let by_float: Fault =
        |call| call.unless(true, (call.args[0] as f32 * call.args[1] as f32 + call.args[2] as f32).into());
    assert!(!check("fma", Half, by_float).holds());
}

#[test]
fn an_angle_that_is_reduced_with_one_double_is_caught() {
    let roughly: Fault = |call| call.unless(call.args[0].is_finite(), (call.args[0] % std::f64::consts::TAU).sin());
    assert!(check("sin", Float, roughly).tally.max_ulp > 1e6);
}

#[test]
fn one_wrong_float_is_found_among_all() {
    let case = case("exp", Float);
    let subjects = [spoilt(&case, |call| call.moved_if(call.args[0] == f64::from(f32::from_bits(12345)), 2))];
    let plan = Plan { exhaustive: true, shard: Shard { number: 1, of: 8192 }, ..quick() };
    let report = Sweep::new(&case, &subjects, plan).run().unwrap().remove(0);
    assert_eq!((report.tally.violations, report.setup.planned), (1, 1 << 32));
}

#[test]
fn a_flushing_device_may_lose_subnormals_and_nothing_else() {
    let holds = |name, fault| {
        let case = case(name, Float);
        let subject = spoilt(&case, fault);
        let subject = Subject { contract: Contract { flushes: true, ..subject.contract }, ..subject };
        Sweep::new(&case, &[subject], quick()).run().unwrap()[0].holds()
    };
    assert!(holds("exp", FLUSHED_RESULT));
    assert!(holds("log", |call| call.unless(call.is_subnormal(call.args[0]), f64::NEG_INFINITY)));
    assert!(!holds("exp", |call| call.unless(call.is_subnormal(call.value() / 2.0), 0.0)));
    assert!(!holds("log", |call| call.unless(call.is_subnormal(call.args[0]), -87.0)));
    assert!(!holds("sin", |call| call.unless(call.value() == 0.0, 0.0)));
}

/// Asserts that `fault` is caught in every function of one result, but for those that are `immune` by their nature.
fn assert_caught_everywhere(fault: Fault, immune: &str) {
    let has_bound = |case: &Case| !matches!(case.builtin.limit, Limit::Native | Limit::Reduced);
    let cases = || cases().filter(|case| case.builtin.special().is_none());
    let mut missed = Vec::new();
    for case in cases().filter(|case| has_bound(case) && case.definition.results == [case.ty] && case.ty != Half) {
        let subject = spoilt(&case, fault);
        assert_ne!(subject.contract.bound, Bound::None);
        let is_immune = immune.split_whitespace().any(|name| name == case.name());
        if !is_immune && Sweep::new(&case, &[subject], Plan { samples: 3000, ..quick() }).run().unwrap()[0].holds() {
            missed.push(format!("{} {}", case.name(), case.ty));
        }
    }
    assert!(missed.is_empty(), "{missed:?}");
}

#[test]
fn a_flushed_subnormal_result_is_searched_for_in_every_function() {
    let never_subnormal =
        "acos acosh acospi cbrt ceil cos cosh cospi floor lgamma log log10 log2 logb nan rint round rsqrt sqrt trunc";
    assert_caught_everywhere(FLUSHED_RESULT, never_subnormal);
}

#[test]
fn a_mishandled_subnormal_operand_is_searched_for_in_every_function() {
    assert_caught_everywhere(|call| call.unless(call.is_subnormal(call.args[0]), 3.0), "nan");
}

#[test]
fn a_wrong_sign_of_zero_is_searched_for_in_every_function() {
    assert_caught_everywhere(|call| call.unless(call.value() == 0.0, -call.value()), "cos cosh nan");
}

#[test]
fn an_early_overflow_is_searched_for_in_every_function() {
    let never_large = "acos acosh acospi asin asinh asinpi atan atan2 atan2pi atanh atanpi cbrt cos cospi erf erfc log \
        log10 log1p log2 logb nan remainder rsqrt sin sinpi sqrt tan tanh tanpi";
    let overflow: Fault = |call| call.unless(call.value().abs() > 2f64.powi(call.max_exponent()), call.value() * 2.0);
    assert_caught_everywhere(overflow, never_large);
}

#[test]
fn an_error_at_huge_arguments_is_searched_for_in_every_function() {
    assert_caught_everywhere(|call| call.unless(call.args[0].is_finite() && call.args[0] > 1e30, 0.3), "nan");
}

#[test]
fn an_error_just_inside_one_is_searched_for_in_every_function() {
    assert_caught_everywhere(|call| call.unless((1.0 - 1e-6..1.0).contains(&call.args[0]), 0.3), "nan");
}

#[cfg_attr(not(feature = "mpfr"), ignore = "needs the mpfr feature")]
#[test]
fn an_error_just_past_the_bound_is_searched_for_in_every_function() {
    assert_caught_everywhere(|call| call.moved_if(call.value().is_normal() && call.value().abs() < 1e30, 1), "nan");
}

/// Whether `fault` passes in the function `name` of float, under each of `options`.
fn passes_under<const N: usize>(name: &str, fault: Fault, options: [&str; N]) -> [bool; N] {
    options.map(|options| {
        let case = case(name, Float).under(&BuildOptions::new(options));
        Sweep::new(&case, &[spoilt(&case, fault)], quick()).run().unwrap()[0].holds()
    })
}

const RELAXED: &str = "-cl-fast-relaxed-math";

#[test]
fn each_build_option_excuses_its_own_fault_alone() {
    let options = [
        "-cl-denorms-are-zero",
        "-cl-finite-math-only",
        "-cl-no-signed-zeros",
        "-cl-mad-enable -DX=1",
        "-cl-unsafe-math-optimizations",
        RELAXED,
        "-ffast-math",
    ];
    let faults: [(&str, Fault); 3] = [
        ("exp", FLUSHED_RESULT),
        ("log", |call| call.unless(!call.value().is_finite() || call.args[0].is_nan(), 7.0)),
        ("sinh", |call| call.unless(call.value() == 0.0, 0.0)),
    ];
    for (own, (name, fault)) in faults.into_iter().enumerate() {
        assert_eq!(
            passes_under(name, fault, options),
            std::array::from_fn(|index| index == own || index > 3),
            "{name}"
        );
    }
}

#[test]
fn a_zero_argument_may_count_as_the_other_only_where_zeros_have_no_sign() {
    let fault: Fault = |call| call.unless(call.args[0] == 0.0 && call.args[1] < 0.0, std::f64::consts::PI);
    assert_eq!(passes_under("atan2", fault, ["-cl-no-signed-zeros", "-cl-mad-enable"]), [true, false]);
}

#[test]
fn relaxed_math_allows_what_opencls_table_does_and_no_more() {
    fn moved(call: &Outcome, near: f64, steps: u64) -> Number {
        call.moved_if((near..near * 1.01).contains(&call.args[0]), steps)
    }
    fn shifted(call: &Outcome, near: f64, exponent: f64) -> Number {
        call.unless((near..near * 1.01).contains(&call.args[0]), call.value() - exponent.exp2())
    }
    let rows: [(&str, Fault, Fault); 9] = [
        ("asin", |call| moved(call, 0.5, 4090), |call| moved(call, 0.5, 4100)),
        ("cbrt", |call| moved(call, 2.0, 8190), |call| moved(call, 2.0, 8200)),
        ("cosh", |call| moved(call, 88.1, 9000), |call| moved(call, 87.0, 9000)),
        ("exp", |call| moved(call, 10.0, 22), |call| moved(call, 10.0, 25)),
        ("log", |call| shifted(call, 1.0, -21.1), |call| shifted(call, 1.0, -20.9)),
        ("log2", |call| moved(call, 3.0, 2), |call| moved(call, 3.0, 4)),
        ("sin", |call| shifted(call, 3.12, -11.1), |call| shifted(call, 3.1, -10.9)),
        ("cos", |call| shifted(call, 3.2, 0.0), |call| call.unless(call.args[0] == 1.0, f64::NAN)),
        // It has no row.
        ("erf", |call| moved(call, 1.0, 14), |call| moved(call, 1.0, 18)),
    ];
    for (name, within, beyond) in rows {
        assert_eq!([within, beyond].map(|fault| passes_under(name, fault, [RELAXED])[0]), [true, false], "{name}");
    }
}

#[test]
fn relaxed_math_leaves_the_limits_of_half_and_double() {
    for (ty, limit) in [(Half, 2.0), (Double, 4.0)] {
        assert_eq!(case("sin", ty).under(&BuildOptions::new(RELAXED)).opencl(true).bound, Bound::Ulp(limit));
    }
}
