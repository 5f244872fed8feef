//! What holds of the special functions beyond the sweeps.

use crate::{case, cases};
use kernlib_builtins::{Accuracy, Bound, catalogue, find, special};
use kernlib_check::{Interpreter, Machine, Number};
use kernlib_ir::Primitive::{Double, Float};
use kernlib_ir::{Format, Primitive, Profile};

/// The result of a call such as `jn 3 0.5`, as a double.
fn evaluate(machine: &Interpreter, call: &str, ty: Primitive, level: Accuracy) -> f64 {
    let mut words = call.split_whitespace();
    let name = words.next().unwrap();
    let case = kernlib_check::Case::all(find(name).unwrap()).unwrap().into_iter().find(|case| case.ty == ty).unwrap();
    let args = Vec::from_iter(words.zip(&case.definition.params).map(|(word, &ty)| Number::parse(word, ty).unwrap()));
    machine.evaluate(case.call(), level, &args).unwrap()[0].to_f64()
}

/// Calls `test` with each row of `table`, what it expects and what comes out, at each type and level and on each profile.
fn for_each_row(table: &str, test: impl Fn(f64, f64, Format, Accuracy) -> bool) {
    for (call, expected) in table.split([';', '\n']).filter_map(|row| row.split_once(" = ")) {
        for (machine, ty) in Interpreter::all().iter().flat_map(|machine| [(machine, Float), (machine, Double)]) {
            for level in [Accuracy::Fast, Accuracy::Precise].into_iter().filter(|_| machine.has(ty)) {
                let got = evaluate(machine, call, ty, level);
                let holds = test(expected.parse().unwrap(), got, ty.format().unwrap(), level);
                assert!(holds, "{call} is {got:e}, not {expected}, as {ty} at {level:?} on {}", machine.name());
            }
        }
    }
}

/// From mpmath, at 40 digits. MPFR has no I₀ or I₁, and the sweeps keep to low orders.
const FROM_MPMATH: &str = "
    i0 0.75 = 1.1456467780440014
    i0 7.5 = 268.16131151518937
    i0 80 = 2.4751784043341704e+33
    i1 -0.75 = -0.4019924615809222
    i1 7.5 = 249.58436542268814
    i1 80 = 2.459659579567541e+33
    jn 1000 900 = 5.084110085041299e-16
    jn 1000 1000.5 = 0.046778033080712406
    jn -1001 -3000 = 0.013324719014287742
    jn 10000 9990 = 0.012459424680947
    yn 25 13.226545333862305 = -4093.387432460452
    yn 1000 900 = -1436445878009.4958
    yn -1001 1001.5 = 0.0738845005304827
    yn 10000 9990 = -0.05277239729982772";

#[test]
fn high_orders_and_the_modified_functions_agree_with_mpmath() {
    for_each_row(FROM_MPMATH, |expected, got, format, level| {
        let ulp = (expected.abs().log2().floor() - f64::from(format.fraction_bits())).exp2();
        (got - expected).abs() <= ulp * if level == Accuracy::Fast { 4.0 } else { 1.0 }
    });
}

/// From POSIX, and from the symmetries and limits of the functions.
const EXTREMES: &str = "j0 -inf = 0; j1 -0 = -0; j1 -inf = -0; y0 -0 = -inf; y1 0 = -inf; y0 -1 = nan; y1 inf = 0
    jn 0 0 = 1; jn -3 0 = -0; jn -3 -0 = 0; jn 2147483647 -1000 = -0; jn -2147483648 1e6 = 0; jn 2147483647 inf = 0
    jn 2147483647 nan = nan; yn 2147483647 1000 = -inf; yn -2147483647 1 = inf; yn -2147483648 0 = -inf
    yn 2147483647 -1 = nan; yn 2147483647 inf = 0; i0 -inf = inf; i1 -inf = -inf; i1 -0 = -0; digamma 0 = -inf
    digamma -0 = inf; digamma -2 = nan; digamma inf = inf; digamma -inf = nan; rcbrt -0 = -inf; rcbrt -inf = -0";

#[test]
fn extreme_arguments_and_orders_give_the_limits() {
    for_each_row(EXTREMES, |expected, got, _, _| {
        got.to_bits() == expected.to_bits() || got.is_nan() && expected.is_nan()
    });
}

#[test]
fn fast_is_within_the_bounds_that_nvidia_documents() {
    // From the CUDA Programming Guide, for float and double. They count from the correctly rounded result.
    const NVIDIA: &str =
        "j0 9 7; j1 9 7; y0 9 7; y1 9 7; i0 6 6; i1 6 6; erfinv 2 5; erfcinv 4 6; erfcx 4 4; normcdf 5 5
        normcdfinv 5 8; rcbrt 1 1; rhypot 2 1; norm3d 3 2; norm4d 3 2; rnorm3d 2 1; rnorm4d 2 1; sincospi 1 2";
    for row in NVIDIA.split([';', '\n']) {
        let mut words = row.split_whitespace();
        let builtin = find(words.next().unwrap()).unwrap();
        for (format, theirs) in [Format::Single, Format::Double].into_iter().zip(words) {
            let Bound::Ulp(ours) = builtin.limit.bound(format, Accuracy::Fast) else { panic!("{row}: no bound") };
            assert!(ours <= theirs.parse::<f64>().unwrap() + 0.5, "{row}: {ours}");
        }
    }
}

#[test]
fn opencl_c_has_none_of_them() {
    assert!(special().iter().all(|function| catalogue().all(|builtin| builtin.name != function.name)));
    let symbols = kernlib_libclc::Target::find("nvptx64--nvidiacl").unwrap().symbols();
    let has = |name: &str| symbols.iter().any(|symbol| symbol.starts_with(&format!("_Z{}{name}", name.len())));
    assert!(has("cbrt") && !special().iter().any(|function| has(&function.name)));
}

#[test]
fn only_a_function_whose_hard_cases_were_sought_has_an_exact_form() {
    let list = include_str!("../../../kernlib-builtins/src/math/hard_cases.txt");
    let searched = Vec::from_iter(list.lines().filter_map(|line| line.strip_prefix("searched ")));
    let is_exact = |case: &kernlib_check::Case| {
        case.builtin.level(case.definition, Profile::IEEE, Accuracy::Exact) == Accuracy::Exact
    };
    for case in cases().filter(|case| case.ty == Float && case.builtin.limit.opencl(Format::Single) != Bound::Exact) {
        let parts = match case.name() {
            "sincos" => vec!["sin", "cos"],
            "sincospi" => vec!["sinpi", "cospi"],
            "lgamma_r" => vec!["lgamma"],
            name => vec![name],
        };
        assert_eq!(is_exact(&case), parts.iter().all(|part| searched.contains(part)), "{}", case.name());
    }
    assert!(is_exact(&case("cbrt", Float)) && !is_exact(&case("j0", Float)));
}
