//! The trip through clang's front end.

use crate::clang::scratch_file;
use crate::{Clang, Dialect};
use kernlib_kernel::{Error, OpenClC, Result, Unit};
use std::path::Path;
use std::process::Command;

/// The build options that OpenCL has and clang does not, or takes otherwise. None changes what a program means.
const NO_OPTIMISING: &str = "-cl-opt-disable";
const NOT_FOR_CLANG: [&str; 2] = [NO_OPTIMISING, "-cl-no-subgroup-ifp"];

/// Newer releases of clang refuse what older ones warned of, and kernels rely on that.
const ONCE_WARNINGS: [&str; 4] = ["implicit-int", "incompatible-pointer-types", "int-conversion", "parentheses"];

/// What a source is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Front {
    /// The device's extensions.
    pub dialect: Dialect,
    /// The width of its pointers: 32 or 64.
    pub pointer_bits: u32,
}

/// What clang made of a source.
#[derive(Clone, Debug)]
pub struct Parsed {
    /// The code.
    pub bitcode: Vec<u8>,
    /// What it warned of, if anything.
    pub warnings: String,
}

impl Front {
    /// For this processor and the interpreter.
    pub const CPU: Self = Self { dialect: Dialect::Cpu, pointer_bits: 64 };

    /// Compiles `program` for SPIR's target.
    pub fn parse(self, clang: &Clang, program: &OpenClC) -> Result<Parsed> {
        let mut command = clang.command();
        command.arg(if self.pointer_bits == 32 { "--target=spir" } else { "--target=spir64" }).args(["-o", "-"]);
        // The layout of structs is in the debug information.
        command.args(["-g", "-fdebug-compilation-dir=."]);
        // An optimiser must not take a kernel's function for one of C's, or make calls of those.
        command.arg("-fno-builtin");
        if self.dialect == Dialect::Cpu && !program.options.iter().any(|option| option == NO_OPTIMISING) {
            // Unrolling turns small private arrays into plain values. Preparing for a link keeps `extern inline` bodies.
            command.args(["-O1", "-funroll-loops", "-flto"]);
        } else {
            // A GPU's back end optimises, knowing the GPU.
            command.args(["-O2", "-Xclang", "-disable-llvm-passes"]);
        }
        parse(clang, command, self.dialect, true, program)
    }
}

impl Parsed {
    /// The IR of `program`, which this was made of.
    pub fn read(self, program: &OpenClC) -> Result<Unit> {
        let mut unit = Unit::from_bitcode(&program.name(), &self.bitcode)?;
        (unit.may_flush, unit.warnings) = (program.may_flush(), self.warnings);
        Ok(unit)
    }
}

/// Completes and runs `command`, which names a target and writes to stdout.
pub(crate) fn parse(
    clang: &Clang,
    mut command: Command,
    dialect: Dialect,
    is_for_spir: bool,
    program: &OpenClC,
) -> Result<Parsed> {
    let _header = clang.supply_header(&mut command)?;
    command.args(["-c", "-emit-llvm", "-cl-std=CL3.0", "-cl-uniform-work-group-size", "-cl-kernel-arg-info"]);
    // By C99's rule a plain `inline` function has no definition, and kernels expect one.
    command.arg("-fgnu89-inline").args(dialect.options(version(&program.options), is_for_spir));
    if !program.options.iter().any(|option| option == "-Werror") {
        command.args(ONCE_WARNINGS.map(|warning| format!("-Wno-error={warning}")));
    }
    command.args(program.options.iter().filter(|option| !NOT_FOR_CLANG.contains(&option.as_str()))).args(["-x", "cl"]);
    match &program.path {
        // clang would take such a name for an option, or for a file of options.
        Some(path) if path.to_string_lossy().starts_with(['-', '@']) => command.arg(Path::new(".").join(path)),
        Some(path) => command.arg(path),
        None => command.arg("-").stdin(scratch_file(program.text.as_bytes())?.reopen().map_err(Error::Scratch)?),
    };
    clang.run(&mut command, &program.name()).map(|(bitcode, warnings)| Parsed { bitcode, warnings })
}

/// The version of OpenCL C that `options` choose, such as 120. C++ for OpenCL counts as the one that it builds on.
fn version(options: &[String]) -> u32 {
    let named = options.iter().rev().find_map(|option| option.strip_prefix("-cl-std=")).unwrap_or("CL3.0");
    match named.to_ascii_uppercase().as_str() {
        "CL" | "CL1.0" | "CL1.1" | "CL1.2" => 120,
        "CL2.0" | "CLC++" | "CLC++1.0" => 200,
        _ => 300,
    }
}
