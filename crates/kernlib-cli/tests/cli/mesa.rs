//! `kernlib check --on opencl`, on Rusticl with our file in place of libclc.

use crate::{LOOSENING, Workshop};
use kernlib_testkit::rusticl::Mesa;
use kernlib_testkit::stdout_of;

/// Asserts that each math function of Mesa's file, built at `level`, is within OpenCL's limit at type `ty`,
/// in kernels that are built with `options`.
fn assert_within_limits(level: &str, ty: &str, samples: u32, options: &str) {
    let shop = Workshop::new();
    stdout_of(&mut shop.kernlib(&format!("build --target spirv64-mesa3d- --accuracy {level} -o .")));
    let ours = kernlib_builtins::math().iter().filter(|builtin| kernlib_libclc::mesa::defines(&builtin.name));
    let at_type = ours.filter(|builtin| builtin.definitions.iter().any(|each| each.params[0].name() == ty));
    // Mesa never looks up the fma of double, and on the CPU its own is unfused or crashes.
    let names = at_type.map(|builtin| builtin.name.as_str()).filter(|&name| (name, ty) != ("fma", "double"));
    let names: Vec<&str> = names.collect();

    let mut check = Mesa::under_test().command(&shop.path("spirv64-mesa3d-.spv"), env!("CARGO_BIN_EXE_kernlib"));
    check.args(["check", "--on", "opencl", "--type", ty, "--samples", &samples.to_string()]).args(&names);
    let report = stdout_of(check.args(["--build-options", options]));
    print!("{report}");
    assert_eq!(report.lines().filter(|line| line.contains("llvmpipe")).count(), names.len());
}

#[test]
fn float_is_within_opencls_limits() {
    assert_within_limits("fast", "float", 20_000, "");
}

#[test]
#[ignore = "`cargo xtask mesa` runs it"]
fn float_at_precise_is_within_opencls_limits() {
    assert_within_limits("precise", "float", 20_000, "");
}

#[test]
#[ignore = "`cargo xtask mesa` runs it"]
fn float_is_no_looser_than_each_build_option_allows() {
    LOOSENING.into_iter().for_each(|options| assert_within_limits("fast", "float", 20_000, options));
}

#[cfg(feature = "mpfr")]
#[test]
#[ignore = "needs Mesa 25; `cargo xtask mesa --debian trixie` runs it"]
fn double_is_within_opencls_limits() {
    assert_within_limits("fast", "double", 5_000, "");
}

#[test]
#[ignore = "needs Mesa 26; `cargo xtask mesa --debian sid` runs it"]
fn half_is_within_opencls_limits() {
    assert_within_limits("fast", "half", 20_000, "");
}
