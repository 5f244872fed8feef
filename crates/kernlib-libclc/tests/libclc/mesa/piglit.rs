//! Rusticl runs piglit's programs, and one of our own, with our file in place of libclc.

use super::replace;
use crate::clang::scratch;
use kernlib_builtins::Accuracy;
use kernlib_ir::Module;
use kernlib_libclc::{Target, files, mesa};
use kernlib_testkit::rusticl::{Mesa, PIGLIT, Verdicts};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

const FOLDERS: [&str; 4] = [
    "generated_tests/cl/builtin",
    "generated_tests/cl/vload",
    "generated_tests/cl/vstore",
    "tests/cl/program/execute/builtin",
];

/// Of the programs that test what Mesa implements itself, one in this many is run with every change.
const SAMPLING: usize = 10;

const WORSE: &str = "worse than with Debian's libclc";

static OURS: LazyLock<PathBuf> = LazyLock::new(|| patched("rusticl.spv", &[]));

/// The target whose file the Mesa under test loads.
pub fn loaded_target() -> &'static Target {
    Target::find(Mesa::under_test().target()).unwrap()
}

/// Writes our file as `name`, after `change`.
pub fn changed(name: &str, change: impl FnOnce(&mut Module)) -> PathBuf {
    let mut module = mesa::module(loaded_target(), Accuracy::Fast);
    change(&mut module);
    let bytes = kernlib_spirv::write::write(&module, loaded_target().machine.pointer_bits).unwrap();
    files::write(&scratch(name), &bytes).unwrap();
    scratch(name)
}

/// Writes our file as `name`, with each of these functions replaced by one that returns those bits.
fn patched(name: &str, constants: &[(&str, u64)]) -> PathBuf {
    changed(name, |module| constants.iter().for_each(|&(symbol, bits)| replace(module, symbol, bits)))
}

fn math_program(function: &str) -> PathBuf {
    Path::new(PIGLIT).join(FOLDERS[0]).join(format!("math/builtin-float-{function}-1.0.generated.cl"))
}

fn programs_under(path: &Path) -> Vec<PathBuf> {
    if path.is_file() {
        return vec![path.to_owned()];
    }
    let entries = fs::read_dir(path).expect("`cargo xtask setup` installs piglit");
    entries.flat_map(|entry| programs_under(&entry.unwrap().path())).collect()
}

/// The programs that test a builtin of our file, a sample of the others, and the rest.
fn programs() -> [Vec<PathBuf>; 3] {
    let mut all: Vec<_> = FOLDERS.iter().flat_map(|folder| programs_under(&Path::new(PIGLIT).join(folder))).collect();
    all.sort();
    let names_ours = |program: &PathBuf| program.file_stem().unwrap().to_str().unwrap().split('-').any(mesa::defines);
    let (ours, mut rest): (Vec<_>, Vec<_>) = all.into_iter().partition(names_ours);
    fastrand::Rng::with_seed(1).shuffle(&mut rest);
    let sample = rest.split_off(rest.len() - rest.len() / SAMPLING);
    [ours, sample, rest]
}

/// Asserts that every subtest of `programs` passes, unless it does not with Debian's libclc either.
fn assert_no_worse_than_debian(programs: &[PathBuf]) {
    let mesa = Mesa::under_test();
    let verdict = |program: &PathBuf| {
        let ours = mesa.piglit(&OURS, program);
        if !ours.by_name.contains_key(Verdicts::WHOLE) || ours.by_name.keys().any(|name| !ours.passed(name)) {
            let debian = mesa.piglit(&mesa.debian_libclc(), program);
            if debian.by_name.keys().any(|name| debian.passed(name) && !ours.passed(name)) {
                println!("{}", ours.log);
                return WORSE.to_owned();
            }
        }
        ours.by_name.get(Verdicts::WHOLE).map_or("crash", String::as_str).to_owned()
    };
    let mut by_verdict: BTreeMap<String, Vec<_>> = BTreeMap::new();
    for (program, verdict) in programs.iter().zip(programs.par_iter().map(verdict).collect::<Vec<_>>()) {
        by_verdict.entry(verdict).or_default().push(program.file_name().unwrap());
    }
    let passed = by_verdict.remove("pass").map_or(0, |names| names.len());
    println!("{passed} of {} programs pass; the others: {by_verdict:?}", programs.len());
    assert_eq!(by_verdict.get(WORSE), None);
    assert!(2 * passed > programs.len(), "Rusticl does not seem to work");
}

#[test]
fn programs_that_call_our_builtins_pass() {
    let [ours, ..] = programs();
    assert_no_worse_than_debian(&ours);
}

#[test]
fn a_sample_of_the_other_programs_passes() {
    let [_, sample, _] = programs();
    assert_no_worse_than_debian(&sample);
}

#[test]
#[ignore = "takes minutes; `cargo xtask mesa` runs it"]
fn the_rest_of_the_programs_pass() {
    let [.., rest] = programs();
    assert_no_worse_than_debian(&rest);
}

#[test]
fn pointer_results_geometry_and_async_copies_are_right() {
    let program = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/libclc/mesa/beyond_piglit.cl");
    let verdicts = Mesa::under_test().piglit(&OURS, &program);
    assert!(verdicts.passed(Verdicts::WHOLE), "{}", verdicts.log);
}

#[test]
fn a_broken_function_in_our_file_fails_its_program() {
    let broken = patched("broken.spv", &[("_Z3expf", 1f32.to_bits().into())]);
    let verdicts = Mesa::under_test().piglit(&broken, &math_program("exp"));
    assert!(verdicts.by_name.values().all(|verdict| verdict == "fail"), "{}", verdicts.log);
    assert!(verdicts.by_name.contains_key("exp float16"), "{}", verdicts.log);
}

/// On the CPU every release of Mesa answers no to the hooks, or leaves them alone. It runs a fused variant with our
/// software `fma`.
#[test]
fn the_variant_for_a_device_with_fma_and_subnormals_runs_too() {
    let hooks = [("__clc_runtime_has_hw_fma32", 1), ("__clc_fp32_subnormals_supported", 1)];
    let verdicts = Mesa::under_test().piglit(&patched("fused.spv", &hooks), &math_program("exp2"));
    assert!(verdicts.passed(Verdicts::WHOLE), "{}", verdicts.log);
}
