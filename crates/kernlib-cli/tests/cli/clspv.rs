//! Our files inside clspv, whose output runs on lavapipe.

use crate::{LOOSENING, Workshop, assert_refused, kernlib};
use kernlib_builtins::{Accuracy, Builtin, Chapter};
use kernlib_check::{BuildOptions, Call, Clspv, Column, Implementation, Interpreter, Machine, Number};
use kernlib_ir::Primitive::{self, Double, Float, Half};
use kernlib_libclc::{Release, Target};
use kernlib_testkit::clspv::Lavapipe::{self, CondaForge, Debian};
use kernlib_testkit::clspv::{DRIVER_VARIABLE, install};
use kernlib_testkit::stdout_of;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

static FAST: LazyLock<PathBuf> = LazyLock::new(|| clspv_at(Accuracy::Fast));

fn clspv_at(level: Accuracy) -> PathBuf {
    let library = |name| Target::find(name).unwrap().library(level, Release::default()).unwrap();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("clspv-{}", level.name()));
    install(&folder, Some([&library("clspv--"), &library("clspv64--")]))
}

fn check(lavapipe: Lavapipe, clspv: &Path, args: &str, options: &str) -> Command {
    let mut check = kernlib(&format!("check {args}"));
    check.env(DRIVER_VARIABLE, lavapipe.driver()).arg("--clspv").arg(clspv).args(["--build-options", options]);
    check
}

/// Asserts that each math function of the files is within what OpenCL allows at `ty` under `options`.
fn assert_within_limits(lavapipe: Lavapipe, clspv: &Path, ty: Primitive, samples: u32, options: &str) {
    let exports = Target::find("clspv--").unwrap().exports();
    let is_ours = |builtin: &&Builtin| exports.iter().any(|export| export.overload.name == builtin.name);
    let cases = kernlib_builtins::math().iter().filter(is_ours).flat_map(kernlib_check::Case::all).flatten();
    let names: Vec<&str> = cases.filter(|case| case.ty == ty && case.is_covered()).map(|case| case.name()).collect();
    let report = stdout_of(check(lavapipe, clspv, &format!("--type {ty} --samples {samples}"), options).args(&names));
    print!("{report}");
    assert_eq!(report.lines().filter(|line| line.contains("clspv llvmpipe")).count(), names.len());
}

#[test]
fn float_is_within_opencls_limits() {
    assert_within_limits(Debian, &FAST, Float, 20_000, "");
}

#[test]
fn float_with_mad_enabled_is_within_opencls_limits() {
    assert_within_limits(Debian, &FAST, Float, 20_000, "-cl-mad-enable");
}

#[test]
#[ignore = "needs conda-forge's lavapipe"]
fn float_with_mad_enabled_is_within_opencls_limits_on_conda_forge_lavapipe() {
    assert_within_limits(CondaForge, &FAST, Float, 20_000, "-cl-mad-enable");
}

/// Between them these take the magnitude, the sign and the nearest integer of a double.
#[test]
#[ignore = "needs conda-forge's lavapipe"]
fn double_gets_past_the_faults_of_clspv_and_of_conda_forge_lavapipe() {
    stdout_of(&mut check(CondaForge, &FAST, "pow tgamma modf fract --type double --samples 5000", "-cl-mad-enable"));
}

#[test]
#[ignore = "`cargo xtask clspv` runs it"]
fn every_type_is_within_opencls_limits_in_each_mode() {
    // clspv has only the options that OpenCL names.
    let loosening = LOOSENING.into_iter().filter(|option| option.starts_with("-cl-"));
    for options in loosening.chain(["", "-arch=spir64"]) {
        for (ty, samples) in [(Float, 200_000), (Half, 50_000), (Double, 20_000)] {
            assert_within_limits(CondaForge, &FAST, ty, samples, options);
        }
    }
}

#[test]
#[ignore = "`cargo xtask clspv` runs it"]
fn the_other_levels_are_within_opencls_limits() {
    for clspv in [Accuracy::Precise, Accuracy::Exact].map(clspv_at) {
        for options in ["", "-cl-mad-enable", "-cl-fast-relaxed-math"] {
            [Float, Half, Double]
                .into_iter()
                .for_each(|ty| assert_within_limits(CondaForge, &clspv, ty, 20_000, options));
        }
    }
}

#[test]
fn what_clspv_refuses_is_reported() {
    let args = "exp --type float --samples 10";
    assert_refused(&mut check(Debian, Path::new("no-clspv"), args, ""), 1, &["no-clspv", "No such file"]);
    assert_refused(&mut check(Debian, Path::new("true"), args, ""), 1, &["no SPIR-V"]);
    assert_refused(&mut check(Debian, &FAST, args, "-no-such-option"), 1, &["-no-such-option"]);
}

#[test]
fn a_missing_vulkan_driver_is_reported() {
    let shop = Workshop::new();
    let mut check = shop.kernlib("check exp --clspv clspv");
    assert_refused(check.env(DRIVER_VARIABLE, shop.path("none.json")), 1, &["Vulkan driver"]);
}

/// Runs `test` with a device, in a process of its own as the driver is chosen by the environment.
fn on_lavapipe(lavapipe: Lavapipe, options: &[&str], test: impl Fn(&Clspv)) {
    const CLSPV_VARIABLE: &str = "KERNLIB_TEST_CLSPV";
    if let Some(clspv) = std::env::var_os(CLSPV_VARIABLE) {
        // SAFETY: this is clspv, and each kernel keeps to its arrays.
        let open = |options: &&str| unsafe { Clspv::open(&clspv, BuildOptions::new(options)) }.unwrap();
        return options.iter().map(open).for_each(|clspv| test(&clspv));
    }
    let mut alone = Command::new(std::env::current_exe().unwrap());
    alone.args(["--include-ignored", "--exact", std::thread::current().name().unwrap()]);
    assert!(stdout_of(alone.env(DRIVER_VARIABLE, lavapipe.driver()).env(CLSPV_VARIABLE, &*FAST)).contains("1 passed"));
}

fn column(ty: Primitive, values: impl IntoIterator<Item = u64>) -> Column {
    let (mut column, values) = (Column::new(ty), Vec::from_iter(values));
    column.resize(values.len());
    values.into_iter().enumerate().for_each(|(index, bits)| column.set(index, bits));
    column
}

/// Values of `ty` at and beside each power of two and the ties of each narrower type there, but no subnormal.
fn edges(ty: Primitive) -> Column {
    let beside = |bits: u64| [bits.wrapping_sub(1), bits, bits.wrapping_add(1)];
    let steps = [0, 1, 2, 11, 12, 24, 25, 53, 54];
    let Some(format) = ty.format() else {
        let ties = (0..64).flat_map(|top| steps.map(|step| 1_u64 << top | 1 << top >> step));
        return column(ty, ties.flat_map(beside).flat_map(|bits| [bits, bits.wrapping_neg()]));
    };
    let ties = (-30..70).flat_map(|top| steps.map(|step| f64::from(top).exp2() * (1.0 + f64::from(-step).exp2())));
    let values = ties.chain([0.0, 65504.0, 65520.0, 1e38, 1e300, f64::INFINITY]).flat_map(|x| [x, -x]);
    let is_kept = |&bits: &u64| {
        let x = Number::wrapping(ty, bits).to_f64();
        x == 0.0 || x.is_nan() || x.abs() >= f64::from(1 - format.max_exponent()).exp2()
    };
    column(ty, values.flat_map(|x| beside(format.encode(x))).filter(is_kept))
}

fn results(function: &dyn Implementation, args: &Column, ty: Primitive, count: usize) -> Vec<Number> {
    let mut results = [column(ty, vec![0; count])];
    function.run(std::slice::from_ref(args), &mut results).unwrap();
    (0..count).map(|index| results[0].get(index)).collect()
}

/// Asserts that `got` is what the interpreter makes of `args` with the conversion `name`.
fn assert_converted(name: &str, args: &Column, got: &[Number], context: &str) {
    let builtin = kernlib_builtins::find(name).unwrap();
    let call = Call { builtin, definition: builtin.at(args.ty()).unwrap() };
    let interpreted = Interpreter::default().load(call, Accuracy::Fast).unwrap();
    for (index, expected) in results(&*interpreted, args, got[0].ty, args.len()).into_iter().enumerate() {
        let is_same = got[index] == expected || got[index].to_f64().is_nan() && expected.to_f64().is_nan();
        assert!(is_same, "{name}({}) gave {}, not {expected}: {context}", args.get(index), got[index]);
    }
}

#[test]
#[ignore = "`cargo xtask clspv` runs it"]
fn every_conversion_agrees_with_the_interpreter() {
    on_lavapipe(CondaForge, &["-rounding-mode-rte=16,32,64", "-rounding-mode-rte=16,32,64 -cl-mad-enable"], |clspv| {
        for (from, to) in Primitive::numbers().flat_map(|from| Primitive::numbers().map(move |to| (from, to))) {
            let leads_there = |builtin: &&Builtin| builtin.at(from).unwrap().results[0] == to;
            let names =
                Vec::from_iter(Chapter::Conversion.builtins().iter().filter(leads_there).map(|each| &each.name));
            let count = names.len();
            let body: String = (0..count).map(|n| format!("y[i * {count} + {n}] = {}(x[i]);", names[n])).collect();
            let (kernel, args) =
                (clspv.kernel(&format!("global {from} *x, global {to} *y"), &body).unwrap(), edges(from));
            let got = results(&*kernel, &args, to, args.len() * count);
            for (n, name) in names.into_iter().enumerate() {
                let own: Vec<Number> = got.iter().copied().skip(n).step_by(count).collect();
                assert_converted(name, &args, &own, &format!("from {from} on {}", clspv.name()));
            }
        }
    });
}

/// Asserts that `stem`, with each ending, stores a vector of `lanes` in each row of `room` halves.
fn assert_stores(clspv: &Clspv, stem: &str, from: Primitive, [lanes, room]: [usize; 2]) {
    let (width, args) = (if lanes == 1 { String::new() } else { lanes.to_string() }, edges(from));
    for ending in ["", "_rte", "_rtz", "_rtp", "_rtn"] {
        let body =
            format!("{stem}{width}{ending}(({from}{width})({}x[i]), i, (global half *)y);", "1, ".repeat(lanes - 1));
        let kernel = clspv.kernel(&format!("global {from} *x, global uint *y"), &body).unwrap();
        let got = results(&*kernel, &args, Half, args.len() * room);
        assert!(got.chunks(room).all(|row| row[..lanes - 1].iter().all(|lane| lane.to_f64() == 1.0)), "{body}");
        let last: Vec<Number> = got.chunks(room).map(|row| row[lanes - 1]).collect();
        assert_converted(&format!("convert_half{ending}"), &args, &last, &format!("{body} on {}", clspv.name()));
    }
}

#[test]
fn vstore_half_rounds_as_its_name_says() {
    on_lavapipe(Debian, &["-fp16=0"], |clspv| {
        assert_stores(clspv, "vstore_half", Float, [1, 1]);
        assert_stores(clspv, "vstorea_half", Double, [3, 4]);
    });
}

#[test]
#[ignore = "`cargo xtask clspv` runs it"]
fn every_vstore_half_rounds_as_its_name_says() {
    on_lavapipe(CondaForge, &["-long-vector -fp16=0 -cl-mad-enable", "-long-vector -no-16bit-storage=ssbo"], |clspv| {
        for (from, lanes) in [Float, Double].into_iter().flat_map(|from| [1, 2, 3, 4, 8, 16].map(|lanes| (from, lanes)))
        {
            assert_stores(clspv, "vstore_half", from, [lanes, lanes]);
            if lanes > 1 {
                assert_stores(clspv, "vstorea_half", from, [lanes, lanes.next_power_of_two()]);
            }
        }
    });
}

#[test]
fn lengths_neither_overflow_nor_underflow() {
    on_lavapipe(Debian, &["", "-cl-fast-relaxed-math"], |clspv| {
        for ty in Primitive::FLOATS {
            let format = ty.format().unwrap();
            let scales =
                Vec::from_iter((3 - format.max_exponent()..format.max_exponent() - 4).map(|n| f64::from(n).exp2()));
            let body = format!(
                "y[2 * i] = length(({ty}3)(2, 3, 6) * x[i]); y[2 * i + 1] = distance(({ty}2)(1, 9) * x[i], ({ty}2)(4, 5) * x[i]);"
            );
            let kernel = clspv.kernel(&format!("global {ty} *x, global {ty} *y"), &body).unwrap();
            let args = column(ty, scales.iter().map(|&scale| format.encode(scale)));
            let expected = scales.iter().flat_map(|scale| [7.0 * scale, 5.0 * scale]);
            for (got, expected) in results(&*kernel, &args, ty, 2 * scales.len()).into_iter().zip(expected) {
                assert!(got.bits.abs_diff(format.encode(expected)) <= 1, "{got} for {expected} on {}", clspv.name());
            }
        }
    });
}
