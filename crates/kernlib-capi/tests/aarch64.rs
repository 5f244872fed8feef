//! The installed library on AArch64, as gcc and clang use it. `cargo xtask neon` runs these under qemu.

#![cfg(all(target_arch = "aarch64", target_os = "linux"))]

#[path = "capi/every_function.rs"]
mod every_function;
#[path = "capi/installed.rs"]
mod installed;

use every_function::EveryFunction;
use installed::{Installed, emulated};
use kernlib_testkit::package;
use std::collections::BTreeSet;

const GCC: &str = "aarch64-linux-gnu-gcc";
const CLANG: &str = "clang-22 --target=aarch64-linux-gnu";

/// Runs the program that was built last, and gives the vector functions that it calls.
fn vector_calls(installed: &Installed) -> BTreeSet<String> {
    let bound = installed.run(&mut emulated(&installed.path("program")));
    bound.into_iter().filter(|name| name.starts_with("_ZGVn")).collect()
}

#[test]
fn plain_loops_vectorised_by_gcc_call_the_names_of_libmvec_and_get_right_results() {
    let installed = Installed::new();
    installed.build(GCC, r#"-O3 -ffast-math -include "$SOURCES/libmvec.h""#, "plain_loops.c", 4);
    let calls = vector_calls(&installed);
    assert_eq!(calls.len(), 52, "{calls:?}");
    assert!(["_ZGVnN4v_sinf", "_ZGVnN2v_exp", "_ZGVnN4vv_powf"].iter().all(|&name| calls.contains(name)), "{calls:?}");
}

#[test]
fn a_call_keeps_the_registers_that_gcc_expects_it_to() {
    let installed = Installed::new();
    installed.shell(&format!(r#"flags kernlib {GCC} -O2 "$SOURCES/kept_registers.c" -o program"#));
    assert_eq!(Vec::from_iter(vector_calls(&installed)), ["_ZGVnN2v_kernlib_exact_sinf", "_ZGVnN2vv_pow"]);
}

#[test]
fn plain_loops_with_the_header_are_within_one_ulp() {
    let installed = Installed::new();
    for compiler in [GCC, CLANG] {
        installed.build(compiler, "-O3 -D_GNU_SOURCE= -include kernlib_math.h", "plain_loops.c", 1);
        assert_eq!(vector_calls(&installed).len(), 52, "{compiler}");
    }
}

#[test]
fn gcc_and_clang_vectorise_every_function_to_the_bits_of_the_array_functions() {
    let installed = Installed::new();
    let every = EveryFunction::write(&installed, "");
    for compiler in [GCC, CLANG] {
        assert_eq!(every.build(&installed, compiler, "-O3"), [""; 0], "{compiler}");
        assert!(vector_calls(&installed).contains("_ZGVnN4v_kernlib_precise_expf"));
    }
}

#[test]
fn conda_forge_gcc_calls_the_masked_forms_under_a_condition_and_idle_lanes_raise_nothing() {
    let installed = Installed::new();
    let gcc = package("gcc_impl_linux-aarch64").join("bin/aarch64-conda-linux-gnu-gcc");
    installed.shell(&format!(r#"'{}' -O3 -DTRAPS -Iinclude -c "$SOURCES/conditions.c""#, gcc.display()));
    installed.shell(&format!("flags kernlib {GCC} conditions.o -lm -o program"));
    let calls = vector_calls(&installed);
    assert_eq!(calls.iter().filter(|name| name.starts_with("_ZGVnM")).count(), 6, "{calls:?}");
}

#[test]
fn a_static_program_links_without_a_warning() {
    let installed = Installed::new();
    let link = format!(r#"flags "--static kernlib" {GCC} -static -O3 -include kernlib_math.h "$SOURCES/mixed.c""#);
    assert_eq!(installed.shell(&format!("{link} -o program 2>&1")), "");
    assert!(emulated(&installed.path("program")).status().unwrap().success());
}
