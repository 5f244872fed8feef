//! Other people's libraries.

use crate::{case, quick};
use kernlib_builtins::Accuracy;
use kernlib_check::{Call, Column, InstructionSet, Library, Machine, Number, Ptx, Report, Sweep};
use kernlib_ir::Primitive::{self, Double, Float};
use kernlib_testkit::{package, stdout_of, tool};
use std::path::Path;

fn check(library: &Path, name: &str, ty: Primitive) -> Vec<Report> {
    // SAFETY: it is glibc's, or made from the source below.
    let library = unsafe { Library::open_unchecked(library, &Vec::from_iter(InstructionSet::available())) }.unwrap();
    let case = case(name, ty);
    Sweep::new(&case, &library.subjects(&case, &Accuracy::ALL).unwrap(), quick()).run().unwrap()
}

/// It also sets the flush-to-zero mode as it is loaded, and needs libm.
const FAULTY: &str = r#"
    #include <math.h>
    #include <xmmintrin.h>
    __attribute__((constructor)) static void flush(void) { _mm_setcsr(_mm_getcsr() | 0x8040); }
    float expf(float x) { double y = exp(x); return y < 0x1p-126 ? 0 : y; }
    float Sleef_expf_u10(float x) { return exp(x); }
    __m128 __svml_expf4(__m128 x) { return (__m128){ exp(x[0]), exp(x[1]), exp(x[2]), exp(x[3]) * 1.000001 }; }
    __m128d Sleef_powd2_u10(__m128d x, __m128d y) { return (__m128d){ pow(x[0], y[0]), pow(x[1], y[1]) }; }
"#;

#[cfg(target_arch = "x86_64")]
#[test]
fn each_symbol_of_a_shared_library_is_judged_and_none_of_those_that_it_needs() {
    let folder = tempfile::tempdir().unwrap();
    let (source, library) = (folder.path().join("faulty.c"), folder.path().join("lib faulty.so"));
    std::fs::write(&source, FAULTY).unwrap();
    stdout_of(tool("cc").args(["-shared", "-fPIC", "-o"]).arg(&library).arg(&source).arg("-lm"));
    let verdicts = |name, ty| -> Vec<String> {
        let verdict = |report: Report| format!("{} {}", report.setup.on.replace("lib faulty.so ", ""), report.holds());
        check(&library, name, ty).into_iter().map(verdict).collect()
    };
    assert_eq!(verdicts("exp", Float), ["__svml_expf4 false", "expf false", "Sleef_expf_u10 true"]);
    assert_eq!(verdicts("pow", Double), ["Sleef_powd2_u10 true"]);
    assert_eq!(verdicts("exp", Double), [""; 0]);
}

/// glibc's manual promises 4 ULP.
#[cfg(target_arch = "x86_64")]
#[test]
fn libmvec_is_called_at_every_width() {
    let path = stdout_of(tool("cc").arg("-print-file-name=libmvec.so.1"));
    let vector_sets = InstructionSet::available().filter(|set| set.lanes() > 1).count();
    for (name, ty) in [("sin", Float), ("pow", Double)] {
        let reports = check(Path::new(path.trim()), name, ty);
        assert!(reports.len() >= vector_sets);
        assert!(reports.iter().all(|report| report.holds() && report.tally.max_ulp <= 4.0), "{reports:?}");
    }
}

#[test]
#[expect(deprecated, reason = "the old form must go on working")]
fn a_symbol_is_called_by_its_own_signature_or_not_at_all() {
    let path = stdout_of(tool("cc").arg("-print-file-name=libm.so.6"));
    let libm = Library::open(Path::new(path.trim()), &Vec::from_iter(InstructionSet::available())).unwrap();
    let [sqrt, sincos] = ["sqrt", "sincos"].map(|name| case(name, Float).call());
    let evaluate = |call, args: &[Number]| libm.evaluate(call, Accuracy::Fast, args);
    let [nine, three] = [9.0, 3.0].map(|value| Number::nearest(Float, value));
    assert_eq!(evaluate(sqrt, &[nine]).unwrap(), [three]);

    // C's `sincosf` would write through whatever its two pointers' registers hold.
    assert!(evaluate(Call { builtin: sincos.builtin, ..sqrt }, &[nine]).is_err());
    for args in [&[][..], &[nine, nine], &[Number::nearest(Double, 9.0)]] {
        assert!(evaluate(sqrt, args).is_err(), "{args:?}");
    }
    let function = libm.load(sqrt, Accuracy::Fast).unwrap();
    assert!(function.run(&[Column::new(Float)], &mut [Column::of(nine)]).is_err());
}

#[test]
fn the_kernels_for_libdevice_libclc_and_kernlib_pass_ptxas() {
    let libdevice = package("nvidia-cuda-nvcc-cu12").join("nvidia/cuda_nvcc/nvvm/libdevice/libdevice.10.bc");
    let libclc = package("libclc-22").join("usr/lib/clc/nvptx64--nvidiacl.bc");
    let calls = [case("log", Float), case("tanpi", Double), case("frexp", Primitive::Half)].map(|case| case.call());
    let alone = Ptx::compile_with(&libclc, &[], &calls[..1]).unwrap();
    assert!(alone.left_out[0].contains("__nv_logf"), "{:?}", alone.left_out);

    let folder = tempfile::tempdir().unwrap();
    for (ptx, kernels) in [
        (Ptx::compile_with(&libdevice, &[], &calls), 1),
        (Ptx::compile_with(&libclc, std::slice::from_ref(&libdevice), &calls[..2]), 2),
        (Ptx::compile(&calls, &[Accuracy::Fast]), 3),
    ] {
        let saved = serde_json::to_value(ptx.unwrap()).unwrap();
        let [module] = &saved["modules"].as_array().unwrap()[..] else { panic!("{saved}") };
        assert_eq!(module["kernels"].as_array().unwrap().len(), kernels);
        assert_eq!(saved["left_out"], serde_json::json!([]));
        std::fs::write(folder.path().join("kernels.ptx"), module["ptx"].as_str().unwrap()).unwrap();
        stdout_of(tool("ptxas").current_dir(&folder).args(["-arch=sm_90", "kernels.ptx"]));
    }
}
