//! OpenCL C to the IR, through the cache.

use crate::cache;
use kernlib_clang::{Clang, Front, Parsed};
use kernlib_kernel::{OpenClC, Result, Unit};
use std::fs;

/// With one of these in it, a program may depend on more than its text and options. Only clang knows on what.
const REACHING_OUT: [&str; 6] = ["include", "imacros", "import", "embed", "__DATE__", "__TIME"];

/// Ends the warnings in an entry. The bitcode follows.
const SEPARATOR: u8 = 0xff;

/// `program` for this processor or the interpreter.
pub fn parse(program: &OpenClC) -> Result<Unit> {
    compile(program)?.read(program)
}

/// What clang makes of `program`, which [`parse`] reads.
pub fn compile(program: &OpenClC) -> Result<Parsed> {
    // clang reads a file anew.
    let on_disk = program.path.as_ref().and_then(|path| fs::read(path).ok()).unwrap_or_default();
    let text_on_disk = String::from_utf8_lossy(&on_disk);
    let mut texts = program.options.iter().map(String::as_str).chain([&program.text[..], &text_on_disk]);
    if texts.any(|text| REACHING_OUT.iter().any(|word| text.contains(word))) {
        return Front::CPU.parse(&Clang::find()?, program);
    }
    let make = |clang: &Clang| {
        Front::CPU.parse(clang, program).map(|it| [it.warnings.as_bytes(), &[SEPARATOR], &it.bitcode].concat())
    };
    let entry = cache::fetch((&program.text, &program.path, &on_disk, &program.options), make)?;
    let mut parts = entry.splitn(2, |&byte| byte == SEPARATOR);
    let warnings = String::from_utf8_lossy(parts.next().unwrap_or_default()).into_owned();
    Ok(Parsed { warnings, bitcode: parts.next().unwrap_or_default().to_vec() })
}
