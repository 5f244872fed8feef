//! Mesa finds in our file all that it looks for. Mesa 26.2 expects its own fork of libclc, and has every type.

use super::piglit::{changed, loaded_target};
use super::replace;
use crate::calls::{Declaration, kernels_calling};
use crate::clang::scratch;
use kernlib_builtins::{Chapter, Overload, Platform};
use kernlib_ir::trace::trace;
use kernlib_ir::{Linkage, Module, Profile};
use kernlib_testkit::rusticl::{Mesa, Verdicts};
use kernlib_testkit::{stdout_of, tool};
use std::fs;

/// Those that become instructions for which Mesa may turn to the library.
const CHAPTERS: [Chapter; 6] =
    [Chapter::Math, Chapter::Integer, Chapter::Common, Chapter::Geometric, Chapter::Shuffle, Chapter::AsyncCopy];

/// Few enough that a failure can be found in the program, which stays in the folder.
const CALLS_IN_A_PROGRAM: usize = 300;

/// Builds programs that call the `chosen` overloads, with our file less the symbol `without`, and stops at a failure.
fn build(name: &str, without: &str, chosen: impl Fn(&Overload) -> bool) -> Verdicts {
    let library = changed(&format!("{name}.spv"), |module| {
        hollow_out(module);
        module.functions.values_mut().filter(|function| function.name == without).for_each(|it| it.name.push('_'));
    });
    // Rusticl has no generic pointers.
    let platform = Platform { generic: false, ..loaded_target().platform() };
    let builtins = CHAPTERS.into_iter().flat_map(Chapter::builtins);
    let overloads = builtins.flat_map(|builtin| builtin.overloads(&platform)).filter(chosen);
    let calls: Vec<Declaration> = overloads.map(|overload| Declaration::of(&overload)).collect();
    println!("{name}: {} overloads", calls.len());

    let program = scratch(&format!("{name}.cl"));
    let mut all = calls.chunks(CALLS_IN_A_PROGRAM).map(|calls| {
        let settings = "/*!\n[config]\nbuild_options: -cl-std=CL3.0\n!*/\n";
        // The results are dropped, as llvmpipe crashes on such kernels otherwise, with any library.
        fs::write(&program, settings.to_owned() + &kernels_calling(calls, 100, |_| false)).unwrap();
        Mesa::under_test().piglit(&library, &program)
    });
    let first = all.next().unwrap();
    if first.passed(Verdicts::WHOLE) {
        all.find(|verdicts| !verdicts.passed(Verdicts::WHOLE)).unwrap_or(first)
    } else {
        first
    }
}

/// Only names matter here, and Mesa would take long to inline so much code.
fn hollow_out(module: &mut Module) {
    for export in loaded_target().exports() {
        if export.overload.name.starts_with("async") {
            let copy = module.functions.values_mut().find(|function| function.name == export.symbol).unwrap();
            let same_event = trace(Profile::IEEE, &copy.signature.params, |args| args[args.len() - 1]);
            *copy = same_event.lower(export.symbol, Linkage::External);
        } else if export.overload.result.is_some() {
            replace(module, &export.symbol, 0);
        }
    }
}

#[test]
#[ignore = "needs Mesa 26; `cargo xtask mesa --debian sid` runs it"]
fn every_overload_builds() {
    let verdicts = build("lookups", "", |_| true);
    assert!(verdicts.passed(Verdicts::WHOLE), "{}", verdicts.log);
}

/// A symbol of half would not do: Mesa does without one that it cannot find.
#[test]
#[ignore = "needs Mesa 26; `cargo xtask mesa --debian sid` runs it"]
fn a_symbol_that_is_taken_away_is_missed() {
    let verdicts = build("lacking", "_Z5hypotDv3_dS_", |overload| overload.name == "hypot");
    assert!(verdicts.log.contains("spirv_to_nir failed"), "{}", verdicts.log);
}

#[test]
#[ignore = "needs Mesa 26; `cargo xtask mesa --debian sid` runs it"]
fn our_file_is_taken_for_the_fork() {
    for (without, warns) in [("", false), ("__clc_mesa_libclc_version", true)] {
        let verdicts = build("version", without, |overload| overload.name == "half_exp");
        assert!(verdicts.passed(Verdicts::WHOLE), "{}", verdicts.log);
        assert_eq!(verdicts.log.contains("Patched Mesa libclc not detected"), warns, "{}", verdicts.log);
    }
}

#[test]
#[ignore = "needs Mesa 26; `cargo xtask mesa --debian sid` runs it"]
fn we_export_all_that_debians_file_does() {
    let mut disassembler = tool("spirv-dis");
    let text = stdout_of(disassembler.arg("--raw-id").arg(Mesa::under_test().debian_libclc()));
    let exported = text.lines().filter_map(|line| line.split_once("LinkageAttributes \"")?.1.strip_suffix("\" Export"));
    let ours = loaded_target().symbols();
    let (found, lacking): (Vec<_>, Vec<_>) = exported.partition(|&symbol| ours.iter().any(|our| our == symbol));
    assert!(lacking.is_empty() && found.len() > 2000, "{lacking:?}");
}
