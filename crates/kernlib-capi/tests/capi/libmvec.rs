//! Unchanged programs, which call the names of libmvec and SVML.

use crate::{Installed, PROCESSORS, Processor};
use kernlib_testkit::{stdout_of, tool};
use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

fn vector_names(library: &Path) -> BTreeSet<String> {
    let listing = stdout_of(tool("nm").args(["--dynamic", "--defined-only", "--format=just-symbols"]).arg(library));
    listing
        .lines()
        .filter(|name| name.starts_with("_ZGV") && name[5..].starts_with('N') && !name.contains("kernlib"))
        .map(|name| name.split('@').next().unwrap().to_owned())
        .collect()
}

fn names_of_libmvec() -> BTreeSet<String> {
    vector_names(Path::new(stdout_of(tool("cc").arg("-print-file-name=libmvec.so.1")).trim()))
}

const GCC_VECTORISES: &str = "-ffast-math -fopenmp-simd -fno-builtin-sincos -fno-builtin-sincosf";

#[test]
fn the_library_has_all_216_names_of_libmvec() {
    let ours = vector_names(&Installed::new().path("lib/libkernlib_c.so"));
    assert_eq!(ours.len(), 216);
    assert_eq!(ours, names_of_libmvec());
}

#[test]
fn plain_loops_vectorised_by_gcc_call_the_names_of_libmvec_and_get_right_results() {
    let installed = Installed::new();
    for processor in Processor::all_here() {
        let program = installed.build("gcc", &format!("{} {GCC_VECTORISES}", processor.flags()), "plain_loops.c", 4);
        let mut expected = names_of_libmvec();
        expected.retain(|name| name.starts_with(&format!("_ZGV{}", processor.letter)));
        // With AVX alone gcc does not make eight pointers at once, and takes the narrower form of this one.
        if expected.remove("_ZGVcN8vvv_sincosf") {
            expected.insert("_ZGVbN4vvv_sincosf".to_owned());
        }
        assert_eq!(installed.run(&mut Command::new(program)), expected);
    }
}

#[test]
fn plain_loops_vectorised_by_clang_call_the_names_of_svml_and_get_right_results() {
    let installed = Installed::new();
    for processor in Processor::all_here() {
        let flags = format!("{} -fno-math-errno -fveclib=SVML", processor.flags());
        let bound = installed.run(&mut Command::new(installed.build("clang-22", &flags, "plain_loops.c", 4)));
        for name in ["sin", "cos", "tan", "pow", "exp", "exp2", "log", "log2", "log10"] {
            for symbol in
                [format!("__svml_{name}f{}", processor.floats), format!("__svml_{name}{}", processor.floats / 2)]
            {
                assert!(bound.contains(&symbol), "{symbol} is not among {bound:?}");
            }
        }
    }
}

#[test]
fn the_ha_names_of_svml_are_within_one_ulp_and_the_others_within_four() {
    let installed = Installed::new();
    for processor in Processor::all_here() {
        for (form, ulp) in [("", 4), ("_ha", 1)] {
            let lanes = format!("-DFLOATS={} -DDOUBLES={}", processor.floats, processor.floats / 2);
            let program = installed.build(
                "clang-22",
                &format!("{} {lanes} -DFORM={form}", processor.flags()),
                "svml_calls.c",
                ulp,
            );
            assert_eq!(installed.run(&mut Command::new(program)).len(), 54);
        }
    }
}

#[test]
fn the_narrower_forms_run_on_processors_without_avx2() {
    let installed = Installed::new();
    for (emulated, processor) in
        [("core2duo", &PROCESSORS[0]), ("Nehalem", &PROCESSORS[0]), ("SandyBridge", &PROCESSORS[1])]
    {
        // Without fused multiply-add the promise is OpenCL's limit, which is at most 16 ULP for these.
        let program = installed.build("gcc", &format!("{} {GCC_VECTORISES}", processor.flags()), "plain_loops.c", 16);
        assert_eq!(installed.run(tool("qemu-x86_64").args(["-cpu", emulated]).arg(program)).len(), 54);
    }
}

/// The manual warns of this. If it fails, the warning can go.
#[test]
fn clang_calls_names_too_wide_for_the_processor_when_a_loop_mixes_float_and_double() {
    let installed = Installed::new();
    let calls = |library: &str, march: &str| {
        let flags = format!("-O3 -fno-math-errno -march={march} -fveclib={library}");
        installed.shell(&format!(r#"clang-22 {flags} -S -o - "$SOURCES/mixed.c" | grep call"#))
    };
    assert!(calls("SVML", "x86-64-v3").contains("__svml_exp8"));
    assert!(calls("libmvec", "x86-64").contains("_ZGVdN4v_exp"));
    let safe = calls("libmvec", "x86-64-v3");
    assert!(safe.contains("_ZGVdN4v_exp") && !safe.contains("_ZGVe"), "{safe}");
}
