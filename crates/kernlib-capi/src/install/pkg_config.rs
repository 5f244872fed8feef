//! The files for pkg-config.

use crate::VERSION;
use anyhow::{Context, Result, ensure};
use std::path::Path;

/// `kernlib.pc`. The rare paths of all functions share an object file, of which the linker is told to keep what is called.
pub fn library(prefix: &Path) -> Result<String> {
    Ok(format!(
        "{}
Name: kernlib
Description: Vector math with stated error bounds
Version: {VERSION}
Cflags: -I${{includedir}}
Libs: -L${{libdir}} -lkernlib_c
Libs.private: {}-lpthread -ldl -lm
",
        variables(prefix)?,
        if cfg!(target_os = "linux") { "-Wl,--gc-sections " } else { "" },
    ))
}

/// `kernlib-clang.pc`. The bitcode's triple may name another vendor than clang's, which is harmless but brings a warning.
pub fn for_clang(prefix: &Path) -> Result<String> {
    Ok(format!(
        "{}
Name: kernlib-clang
Description: kernlib, with the flags by which clang vectorises calls of kernlib_math.h
Version: {VERSION}
Requires: kernlib = {VERSION}
Cflags: -DKERNLIB_BITCODE -Wno-linker-warnings -Xclang -mlink-builtin-bitcode -Xclang ${{libdir}}/kernlib/kernlib_math.bc
",
        variables(prefix)?,
    ))
}

fn variables(prefix: &Path) -> Result<String> {
    let prefix = prefix.to_str().context("the prefix is not UTF-8")?;
    ensure!(!prefix.contains(['\n', '\r', '$']), "a pkg-config file cannot hold a prefix with a line break or `$`");
    let escaped = |c: char| [" \t\"'\\#".contains(c).then_some('\\'), Some(c)];
    let prefix: String = prefix.chars().flat_map(escaped).flatten().collect();
    Ok(format!("prefix={prefix}\nincludedir=${{prefix}}/include\nlibdir=${{prefix}}/lib\n"))
}
