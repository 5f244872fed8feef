//! The libraries in the hands of their real clients.

mod calls;
mod clang;
mod clspv;
mod exports;
mod host;
mod kernels;
mod libdevice;
mod link;
mod mesa;
mod overloads;
mod signatures;
