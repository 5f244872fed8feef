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
//! program.launch("roots", &Grid::linear(1000), &mut [Arg::Out(bytemuck::cast_slice_mut(&mut roots))])?;
//! # Ok::<(), kernlib_run::Error>(())
//! ```

mod compiler;
mod cpu;
mod cuda;
mod device;
mod error;
mod grid;
mod host;
mod interp;
pub mod npy;
mod opencl;
mod pointee;
mod ptx;
mod signature;
mod source;
pub mod spirv;

pub use compiler::*;
pub use cpu::Cpu;
pub use cuda::Gpu;
pub use device::*;
pub use error::*;
pub use grid::*;
pub use interp::Interpreter;
pub use kernlib_builtins::Accuracy;
pub use opencl::OpenCl;
pub use signature::*;
pub use source::*;
pub use spirv::Spirv;
