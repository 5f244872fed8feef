//! OpenCL C to SPIR-V, by clang.

use super::cache;
use crate::{Clang, Error, OpenClC, Result, Signature, Spirv, compiler};
use kernlib_ir::Module;
use std::collections::HashSet;
use std::fs;
use std::path::Path;

/// The first release of clang that writes SPIR-V by itself.
const FIRST_WITH_SPIRV: u32 = 20;

/// What stands before a builtin's symbol while clang writes SPIR-V, so that the call stays a call. Release 22 picks wrong
/// instructions for some builtins: `convert_long` of an `int` loses the sign, and `vloada_half3` steps by three halves.
const DISGUISE: &str = "kernlib.";

/// The SPIR-V of `program`, and its kernels with the names and signs that SPIR-V loses.
pub fn translate(program: &OpenClC) -> Result<(Spirv, Vec<Signature>)> {
    // Only clang knows which files are included, and it reads a file anew.
    let on_disk = program.path.as_ref().and_then(|path| fs::read(path).ok());
    let mut texts = program.options.iter().chain([&program.text]);
    let preprocessed = texts.any(|text| text.contains("include")).then(|| front(&Clang::find()?, program, &["-E"]));
    let key = (&program.text, on_disk, &program.options, preprocessed.transpose()?);

    let make = |file: &Path| {
        let clang = Clang::find()?;
        if clang.release().major() < FIRST_WITH_SPIRV {
            return Err(Error::NoClangForSpirv(clang.release().major()));
        }
        let kernels = compiler::signatures(&clang, program)?;
        let at = |level| {
            let spirv = Spirv { bytes: compile(&clang, program, level)?, name: program.name() };
            spirv.read(64).map(|_| spirv.bytes)
        };
        // The optimiser can make what clang's writer of SPIR-V fails on, or garbles.
        let bytes = at("-O1").or_else(|_| at("-O0"))?;
        let entry = serde_json::to_vec(&(bytes, kernels)).map_err(std::io::Error::from);
        entry.and_then(|entry| fs::write(file, entry)).map_err(Error::Scratch)
    };
    let open = |file: &Path| {
        let entry = fs::read(file).and_then(|entry| Ok(serde_json::from_slice(&entry)?));
        entry.map_err(|source| Error::Read { path: file.to_owned(), source })
    };
    let (bytes, kernels) = cache::fetch(key, make, open)?;
    Ok((Spirv { bytes, name: program.name() }, kernels))
}

/// Gives the builtins in the module of a [`translate`]d program their own symbols.
pub fn unmask_builtins(module: &mut Module) {
    for function in module.functions.values_mut() {
        if let Some(symbol) = function.name.strip_prefix(DISGUISE) {
            function.name = symbol.to_owned();
        }
    }
}

fn compile(clang: &Clang, program: &OpenClC, level: &str) -> Result<Vec<u8>> {
    // Unrolling turns small private arrays into plain values.
    let ir = front(clang, program, &["-S", "-emit-llvm", level, "-funroll-loops"])?;
    let disguised = compiler::scratch_file(disguise_builtins(&String::from_utf8_lossy(&ir)).as_bytes())?;
    let mut command = clang.command();
    command.args(["--target=spirv64", "-c", level, "-Xclang", "-disable-llvm-passes", "-o", "-"]);
    // Strength reduction would make each address in a loop one more value to keep at a barrier.
    command.args(["-mllvm", "-disable-lsr", "-x", "ir"]).arg(disguised.path());
    Ok(clang.run(&mut command, &program.name())?.0)
}

fn front(clang: &Clang, program: &OpenClC, step: &[&str]) -> Result<Vec<u8>> {
    let mut command = clang.command();
    command.args(["--target=spirv64", "-o", "-"]).args(step);
    Ok(compiler::front_end(clang, command, program)?.0)
}

/// Renames each mangled function in the text of LLVM IR. It is the first global in the line that declares or calls it.
fn disguise_builtins(ir: &str) -> String {
    fn first_function(line: &str) -> Option<&str> {
        Some(line.split_once('@')?.1.split_once('(')?.0)
    }
    let heads = ir.lines().filter(|line| line.starts_with("declare ") || line.starts_with("define "));
    let mangled: HashSet<&str> = heads.filter_map(first_function).filter(|name| name.starts_with("_Z")).collect();
    let disguise = |line: &str| match first_function(line) {
        Some(name) if mangled.contains(name) => line.replacen('@', &format!("@{DISGUISE}"), 1),
        _ => line.to_owned(),
    };
    ir.split_inclusive('\n').map(disguise).collect()
}
