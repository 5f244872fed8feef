//! kernlib-run against the real NumPy and clang.

mod generator;
mod kernels;
mod npy;
mod piglit;
