//! Mesa's Rusticl on the CPU, with our library and with libclc's.

pub mod math;
pub mod start_up;
mod turn;

use anyhow::Result;
use kernlib_builtins::Accuracy;
use kernlib_libclc::{Release, Target, files};
use kernlib_testkit::root;
use std::path::PathBuf;

/// Builds our library, and gives its file.
fn our_library() -> Result<PathBuf> {
    let path = root().join("target/spirv64-mesa3d-.spv");
    files::write(&path, &Target::find("spirv64-mesa3d-")?.library(Accuracy::Fast, Release::default())?)?;
    Ok(path)
}
