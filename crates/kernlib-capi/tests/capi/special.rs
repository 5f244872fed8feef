//! The special functions under SVML's names.

use crate::{Installed, Processor};
use kernlib_testkit::{stdout_of, tool};
use std::path::Path;
use std::process::Command;

#[test]
fn the_six_special_functions_of_svml_have_its_names_and_bounds() {
    let installed = Installed::new();
    let (source, program) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/capi/svml_special.c"), installed.path("special"));
    for processor in Processor::all_here() {
        for (form, ulp) in [("", 4), ("_ha", 1)] {
            let (floats, doubles) = (processor.floats, processor.floats / 2);
            let flags =
                format!("{} -DFLOATS={floats} -DDOUBLES={doubles} -DFORM={form} -DULP={ulp}", processor.flags());
            let mut clang = tool("clang-22");
            clang.args(flags.split(' ')).arg(&source).arg("-L").arg(installed.path("lib"));
            stdout_of(clang.args(["-lkernlib_c", "-lm", "-o"]).arg(&program));
            assert_eq!(installed.run(&mut Command::new(&program)).len(), 12);
        }
    }
}
