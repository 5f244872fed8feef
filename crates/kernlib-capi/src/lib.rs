//! `libkernlib_c`: kernlib's vector math for C, C++ and Fortran.
//!
//! It has array functions, which `kernlib.h` declares, and on x86 the names by which compilers call glibc's libmvec and
//! Intel's SVML. The build script lists the symbols; the macros here say what each one does.

// Linking it makes the array functions share its loops, which are then not compiled again.
extern crate kernlib_compiled;

mod arrays;
mod tasks;
#[cfg(all(target_arch = "x86_64", unix))]
mod vector_abi;
