//! An OpenCL installable client driver, whose one device is this machine's processor.
//!
//! Programs reach it through an ICD loader, so it has no Rust interface. `api` checks each call's arguments and turns
//! errors into codes, and `core` has the objects behind the handles.

mod api;
mod core;

use opencl_sys::cl_int;

/// A result whose error is one of OpenCL's codes.
type Result<T> = std::result::Result<T, cl_int>;

/// Fails with `code` unless the condition `holds`.
fn ensure(holds: bool, code: cl_int) -> Result<()> {
    if holds { Ok(()) } else { Err(code) }
}
