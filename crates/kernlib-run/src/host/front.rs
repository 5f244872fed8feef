//! OpenCL C to SPIR-V, by clang.

use super::cache;
use crate::{Clang, Error, OpenClC, Result, Signature, Spirv, compiler};
use std::fs;
use std::path::Path;
use std::process::Command;

/// The first release of clang that writes SPIR-V by itself.
const FIRST_WITH_SPIRV: u32 = 20;

/// Release 22 writes `vloada_half3` as `vload_half3`, which steps by three halves instead of four.
const MENDED_LOAD: &str = "-Dvloada_half3(offset, halves)=vload_half3(0, (halves) + 4 * (size_t)(offset))";

/// Unrolling turns small private arrays into plain values. Strength reduction would make each address in a loop one
/// more value to keep at a barrier.
const TUNING: &[&str] = &["-funroll-loops", "-mllvm", "-disable-lsr"];

/// The SPIR-V of `program`, and its kernels with the names and signs that SPIR-V loses.
pub fn translate(program: &OpenClC) -> Result<(Spirv, Vec<Signature>)> {
    // Only clang knows which files are included, and it reads a file anew.
    let on_disk = program.path.as_ref().and_then(|path| fs::read(path).ok());
    let mut texts = program.options.iter().chain([&program.text]);
    let preprocessed = texts.any(|text| text.contains("include")).then(|| run(&Clang::find()?, program, &["-E"]));
    let key = (&program.text, on_disk, &program.options, preprocessed.transpose()?);

    let make = |file: &Path| {
        let clang = Clang::find()?;
        if clang.release().major() < FIRST_WITH_SPIRV {
            return Err(Error::NoClangForSpirv(clang.release().major()));
        }
        let kernels = compiler::signatures(&clang, program)?;
        let at = |level| {
            let spirv =
                Spirv { bytes: run(&clang, program, &[&["-c", level], TUNING].concat())?, name: program.name() };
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

fn run(clang: &Clang, program: &OpenClC, step: &[&str]) -> Result<Vec<u8>> {
    let mut command: Command = clang.command();
    command.args(["--target=spirv64", MENDED_LOAD, "-o", "-"]).args(step);
    Ok(compiler::front_end(clang, command, program)?.0)
}
