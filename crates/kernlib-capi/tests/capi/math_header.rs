//! `kernlib_math.h`, without `-ffast-math`.

use crate::every_function::EveryFunction;
use crate::{Installed, PROCESSORS, Processor};
use kernlib_testkit::package;
use std::collections::BTreeSet;
use std::process::Command;

const INCLUDED: &str = "-D_GNU_SOURCE= -include kernlib_math.h";

fn newest_gcc() -> String {
    format!("'{}'", package("gcc_impl_linux-64").join("bin/x86_64-conda-linux-gnu-gcc").display())
}

fn run(installed: &Installed) -> BTreeSet<String> {
    installed.run(&mut Command::new(installed.path("program")))
}

/// The best that is here short of AVX-512, whose last bits may differ from those of a loop's last elements.
fn up_to_avx2() -> &'static Processor {
    PROCESSORS[..3].iter().rfind(|processor| (processor.is_here)()).unwrap()
}

#[track_caller]
fn vectorises_every_function(compiler: &str, processor: &Processor, level: &str) {
    let installed = Installed::new();
    let every = EveryFunction::write(&installed, &if level.is_empty() { String::new() } else { format!("_{level}") });
    let choice = if level.is_empty() { String::new() } else { format!("-DKERNLIB_ACCURACY={level}") };
    let left_scalar = every.build(&installed, compiler, &format!("{} {choice}", processor.flags()));
    assert_eq!(left_scalar, [""; 0], "{compiler} for {}", processor.march);
    installed.run(Command::new(installed.path("program")).env("KERNLIB_ISA", "avx2"));
}

#[test]
fn gcc_vectorises_every_function_at_each_level_to_the_bits_of_the_array_functions() {
    vectorises_every_function("gcc", &PROCESSORS[0], "fast");
    vectorises_every_function("gcc", up_to_avx2(), "");
    vectorises_every_function("gcc", up_to_avx2(), "exact");
}

#[test]
fn clang_vectorises_every_function_at_each_level_to_the_bits_of_the_array_functions() {
    vectorises_every_function("clang-22", &PROCESSORS[0], "exact");
    vectorises_every_function("clang-22", up_to_avx2(), "");
    vectorises_every_function("clang-15", up_to_avx2(), "fast");
}

#[test]
#[ignore = "needs conda-forge's gcc and clang"]
fn conda_forge_gcc_and_clang_vectorise_every_function() {
    vectorises_every_function(&newest_gcc(), up_to_avx2(), "");
    vectorises_every_function(&format!("'{}'", package("clang-23").join("bin/clang-23").display()), up_to_avx2(), "");
}

#[test]
fn plain_loops_are_within_one_ulp_on_every_processor() {
    let installed = Installed::new();
    for (compiler, processor) in Processor::all_here().flat_map(|it| [("gcc", it), ("clang-22", it)]) {
        installed.build(compiler, &format!("{} {INCLUDED}", processor.flags()), "plain_loops.c", 1);
        let bound = run(&installed);
        let is_vector = |name: &&String| name.starts_with("_ZGV") && name.contains("_kernlib_precise_");
        assert_eq!(bound.iter().filter(is_vector).count(), 52, "{compiler} for {}: {bound:?}", processor.march);
    }
}

#[test]
fn a_loop_that_mixes_float_and_double_is_vectorised_and_right() {
    let installed = Installed::new();
    for (compiler, package) in [("gcc", "kernlib"), ("clang-22", "kernlib-clang")] {
        for processor in Processor::all_here() {
            let flags = format!("{} {INCLUDED}", processor.flags());
            installed.shell(&format!(r#"flags {package} {compiler} {flags} "$SOURCES/mixed.c" -lm -o program"#));
            assert!(run(&installed).iter().any(|name| name.starts_with("_ZGV")), "{compiler} for {}", processor.march);
        }
    }
}

/// The vector functions that `conditions.c` calls, which has run well.
fn calls_under_conditions(installed: &Installed, package: &str, command: &str) -> Vec<String> {
    installed.shell(&format!(r#"flags {package} {command} "$SOURCES/conditions.c" -lm -o program"#));
    run(installed).into_iter().filter(|name| name.starts_with("_ZGV")).collect()
}

#[test]
fn clang_vectorises_calls_under_a_condition() {
    let calls =
        calls_under_conditions(&Installed::new(), "kernlib-clang", &format!("clang-22 {}", up_to_avx2().flags()));
    assert_eq!(calls.len(), 6, "{calls:?}");
}

#[test]
#[ignore = "needs conda-forge's gcc"]
fn conda_forge_gcc_calls_the_masked_forms_under_a_condition_and_idle_lanes_raise_nothing() {
    let installed = Installed::new();
    for processor in Processor::all_here() {
        for (names, count) in [("", 6), ("-DAS_LIBMVEC -fno-builtin", 4)] {
            let command = format!("{} {} -DTRAPS {names}", newest_gcc(), processor.flags());
            let calls = calls_under_conditions(&installed, "kernlib", &command);
            let masked = format!("_ZGV{}M", processor.letter);
            assert_eq!(calls.iter().filter(|name| name.starts_with(&masked)).count(), count, "{command}: {calls:?}");
        }
    }
}

#[test]
fn the_functions_of_std_are_vectorised_for_float_and_double() {
    let installed = Installed::new();
    for (compiler, package) in [("g++", "kernlib"), ("clang++-22", "kernlib-clang")] {
        let flags = "-O3 -std=c++17 -Wall -Wextra -pedantic -Werror";
        installed.shell(&format!(r#"flags {package} {compiler} {flags} "$SOURCES/overloads.cpp" -o program"#));
        let vectors = Vec::from_iter(run(&installed).into_iter().filter(|name| name.starts_with("_ZGV")));
        let expected = [("2v", "exp"), ("2vv", "pow"), ("4v", "expf"), ("4vv", "powf")];
        assert_eq!(
            vectors,
            expected.map(|(shape, name)| format!("_ZGVbN{shape}_kernlib_precise_{name}")),
            "{compiler}"
        );
    }
}

#[test]
fn strict_c_compiles_without_a_warning_and_keeps_the_names_that_math_h_leaves_it() {
    let installed = Installed::new();
    let program = "static int y0, sincos, logit, erfinv;
        int main(void) { double (*f)(double) = exp; return y0 + sincos + logit + erfinv + (int)(f(1) - exp(1)); }";
    let warnings = "-Wall -Wextra -pedantic -Wconversion -Wdouble-promotion -Wfloat-equal -Wshadow -Wundef -Werror";
    for (compiler, package) in [("gcc", "kernlib"), ("clang-22", "kernlib-clang")] {
        for (flags, before) in [("-O0", "stddef"), ("-O2", "tgmath"), ("-O3 -ffast-math", "math")] {
            let source = format!("#include <{before}.h>\n#include <kernlib_math.h>\n{program}\n");
            std::fs::write(installed.path("strict.c"), source.replace("exp(1)", "exp(1.0)")).unwrap();
            installed.shell(&format!("flags {package} {compiler} -std=c99 {flags} {warnings} strict.c -lm && ./a.out"));
        }
    }
}

#[test]
fn an_unknown_level_and_clang_without_its_flags_are_explained() {
    let installed = Installed::new();
    let printed = installed.shell("! gcc -fsyntax-only -DKERNLIB_ACCURACY=quick include/kernlib_math.h 2>&1");
    assert!(printed.contains("KERNLIB_ACCURACY must be fast, precise or exact"), "{printed}");
    let printed =
        installed.shell(&format!(r#"flags kernlib clang-22 -O2 {INCLUDED} "$SOURCES/mixed.c" -lm 2>&1 && ./a.out"#));
    assert!(printed.contains("pkg-config --cflags kernlib-clang"), "{printed}");
}
