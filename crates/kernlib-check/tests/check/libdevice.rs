//! The forms in kernlib's libdevice hold NVIDIA's bounds, with subnormals kept and flushed.

use crate::{case, cases, quick};
use kernlib_builtins::{Accuracy, Bound, Limit, cuda};
use kernlib_check::{Call, Case, Contract, Libdevice, Machine, Number, Ptx, Subject, Sweep};
use kernlib_ir::Primitive::{Float, Half, Int};

unsafe extern "C" {
    safe fn jn(n: i32, x: f64) -> f64;
    safe fn yn(n: i32, x: f64) -> f64;
}

fn failures(case: &Case, subjects: &[Subject]) -> Vec<String> {
    let reports = Sweep::new(case, subjects, quick()).run().unwrap();
    assert!(!reports.is_empty(), "{} was not tried", case.name());
    reports.iter().filter(|report| !report.holds()).map(ToString::to_string).collect()
}

#[test]
fn each_function_with_a_bound_holds_it() {
    let machines = Libdevice::in_both_modes(None);
    let bounded = cases().filter(|case| case.ty != Half && cuda::bounded().any(|name| name == case.name()));
    let failures = Vec::from_iter(bounded.flat_map(|case| {
        failures(&case, &Vec::from_iter(machines.iter().flat_map(|machine| machine.subjects(&case, &[]).unwrap())))
    }));
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

/// CUDA differs from OpenCL in `ilogb` of a NaN, and in `nextafter` where subnormals are flushed.
#[test]
fn each_exact_function_with_a_form_of_its_own_is_exact() {
    let has_form = |case: &Case| cuda::form(case.builtin, case.definition).id() != case.definition.id();
    let exact = Vec::from_iter(cases().filter(|case| case.builtin.limit == Limit::Exact).filter(has_form));
    assert!(exact.len() > 10);
    for case in exact.iter().filter(|case| case.name() != "ilogb") {
        let subject = |machine: &Libdevice| Subject {
            place: machine.name(),
            level: "exact",
            contract: Contract { bound: Bound::Exact, flushes: !machine.profile().subnormals },
            tree: None,
            implementation: machine.load(case.call(), Accuracy::Fast).unwrap(),
        };
        let machines = Libdevice::in_both_modes(None);
        let modes =
            machines.iter().take(if case.name() == "nextafter" { 1 } else { 2 }).filter(|mode| mode.has(case.ty));
        assert_eq!(failures(case, &Vec::from_iter(modes.map(subject))), [""; 0]);
    }
}

fn evaluate(machine: &Libdevice, call: Call, args: &[f64]) -> f64 {
    let args = Vec::from_iter(call.definition.params.iter().zip(args).map(|(&ty, &x)| Number::nearest(ty, x)));
    machine.evaluate(call, Accuracy::Fast, &args).unwrap()[0].to_f64()
}

#[test]
fn ilogb_and_nextafter_follow_cuda() {
    let [keeping, flushing] = Libdevice::in_both_modes(None);
    let [least, greatest] = [i32::MIN, i32::MAX].map(f64::from);
    for (x, exponent) in [(f64::NAN, least), (-0.0, least), (f64::NEG_INFINITY, greatest), (-1e-40, -133.0), (6.0, 2.0)]
    {
        assert_eq!(evaluate(&keeping, case("ilogb", Float).call(), &[x]), exponent);
    }
    let (nextafter, least_normal) = (case("nextafter", Float).call(), f64::from(f32::MIN_POSITIVE));
    assert_eq!(evaluate(&flushing, nextafter, &[0.0, -1.0]), -least_normal);
    assert_eq!(evaluate(&flushing, nextafter, &[least_normal, -1.0]), 0.0);
}

/// Its bounds for these depend on the order: 2.2e-6, or for `yn` below its order, ⌈2 + 2.5n⌉ steps.
#[test]
fn bessel_functions_of_floats_keep_nvidias_bounds_at_each_order() {
    let ([machine, _], mut random) = (Libdevice::in_both_modes(None), fastrand::Rng::with_seed(1));
    for (name, truth) in [("jn", jn as extern "C" fn(i32, f64) -> f64), ("yn", yn)] {
        let implementation = machine.load(case(name, Float).call(), Accuracy::Fast).unwrap();
        for n in (0..=16).chain([64, 128]) {
            for x in (0..200).map(|_| (random.f32() * 0.95 + 0.05) * (2 * n + 8) as f32) {
                let args =
                    [Number::nearest(Int, n.into()), Number::nearest(Float, x.into())].map(kernlib_check::Column::of);
                let mut results = [kernlib_check::Column::of(Number::nearest(Float, 0.0))];
                implementation.run(&args, &mut results).unwrap();
                let (got, expected) = (results[0].get(0).to_f64() as f32, truth(n, x.into()) as f32);
                let holds = if name == "yn" && x < n as f32 {
                    f64::from(got.to_bits().abs_diff(expected.to_bits())) <= (2.0 + 2.5 * f64::from(n)).ceil()
                } else {
                    (got - expected).abs() <= 2.2e-6
                };
                assert!(holds, "{name}({n}, {x}) gave {got}, expected {expected}");
            }
        }
    }
}

#[test]
fn the_kernels_for_a_gpu_compile_for_each_shape_of_call() {
    let cases = ["sincos", "jn", "norm4d"].map(|name| case(name, Float));
    let ptx = serde_json::to_string(&Ptx::compile_for_libdevice(&cases.each_ref().map(Case::call)).unwrap()).unwrap();
    assert_eq!(ptx.matches(".entry").count(), 6);
}
