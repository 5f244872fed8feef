//! OpenCL's entry points, each a plain function that checks its arguments.
//!
//! [`entry`] makes a C function of one. That looks up the handles among the [`arguments`], catches panics, and has the
//! further parameters that the function's kind of [reply](replies) needs.

mod absent;
mod arguments;
mod context;
mod device;
mod dispatch;
mod entry;
mod event;
mod image;
mod kernel;
mod launch;
mod memory;
mod platform;
mod program;
mod queue;
mod replies;
mod sampler;
mod svm;
mod transfer;

pub use dispatch::DISPATCH;
