//! Compiles and launches compute kernels with kernlib's builtins.
//!
//! A [`Device`] loads a [`Source`] as a [`Program`], whose kernels are launched on slices of the host's memory.
//! Drivers are loaded when a device is opened, so nothing here needs them to build or to start.
//!
//! ```no_run
//! use kernlib_run::{Accuracy, Arg, Cpu, Device, Grid, Source};
//!
//! let source = Source::opencl_c("kernel void roots(global float *y) { y[get_global_id(0)] = sqrt(2.0f); }");
//! let program = Cpu::open()?.load(&source, Accuracy::Fast)?;
//! let mut roots = [0.0f32; 1000];
//! let args = &mut [Arg::Out(bytemuck::cast_slice_mut(&mut roots))];
//! // SAFETY: each work-item writes only its own element.
//! unsafe { program.launch_unchecked("roots", &Grid::linear(1000), args) }?;
//! # Ok::<(), kernlib_run::Error>(())
//! ```

mod cpu;
mod cuda;
mod device;
mod host;
pub mod image;
mod interp;
pub mod npy;
mod opencl;
mod ptx;

/// Kernels in SPIR-V.
pub mod spirv {
    pub use kernlib_kernel::spirv::{Spirv, signatures};
}

pub use cpu::Cpu;
pub use cuda::Gpu;
pub use device::*;
pub use interp::Interpreter;
pub use kernlib_clang::{Clang, Compiled, Compiler, Dialect, Emit, cuda_target};
pub use kernlib_kernel::{
    Accuracy, Error, Grid, Numeric, OpenClC, Param, Passing, Result, Signature, Source, Spirv, Unit,
};
pub use opencl::OpenCl;
