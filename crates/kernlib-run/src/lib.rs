//! Compiles and launches compute kernels with kernlib's builtins.
