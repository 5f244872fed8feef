//! Programs that trap floating-point exceptions.

use crate::{Installed, Processor};
use kernlib_testkit::{stdout_of, tool};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;

const SIGFPE: i32 = 8;

#[test]
fn a_fortran_program_traps_only_where_it_would_with_scalar_functions() {
    let (installed, source) = (Installed::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/capi/traps.f90"));
    let program = installed.path("traps");
    let build = |flags: &str| {
        let mut gfortran = tool("gfortran");
        gfortran.arg("-ffpe-trap=invalid,zero,overflow").arg(&source).args(flags.split(' '));
        stdout_of(gfortran.arg("-L").arg(installed.path("lib")).arg("-o").arg(&program));
    };
    let command = || {
        let mut command = Command::new(&program);
        command.env("LD_LIBRARY_PATH", installed.path("lib"));
        command
    };
    build("-O0");
    let expected = stdout_of(&mut command());
    for processor in Processor::all_here() {
        build(&format!("{} -lkernlib_c", processor.flags()));
        let bound = installed.run(&mut command());
        assert!(bound.contains(&format!("_ZGV{}N{}v_atanf", processor.letter, processor.floats)), "{bound:?}");
        assert_eq!(stdout_of(&mut command()), expected);
        assert_eq!(command().arg("pole").output().unwrap().status.signal(), Some(SIGFPE));
    }
}
