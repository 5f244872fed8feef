//! Tests of the driver. All reach it through the system's loader, from a process of their own.

mod host;
mod install;
mod piglit;
mod pyopencl;

use std::env;
use std::path::Path;
use std::process::Command;

/// Makes the driver that was built with these tests the only one that `command` finds.
fn on_driver(command: &mut Command) -> &mut Command {
    let library = env::current_exe().unwrap().with_file_name("libkernlib_opencl.so");
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("opencl-cache");
    command.env("OCL_ICD_VENDORS", library).env("KERNLIB_CACHE", cache).env_remove("KERNLIB_OPENCL_LOG")
}
