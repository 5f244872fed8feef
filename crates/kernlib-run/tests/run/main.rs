//! kernlib-run against the real NumPy and clang.

mod npy;
