//! `libkernlib_c`: kernlib's vector math for C, C++ and Fortran.
//!
//! It has array functions, which `kernlib.h` declares, the functions behind `kernlib_math.h`, and the names by which
//! compilers call glibc's libmvec and Intel's SVML. The build script lists the symbols; the macros here say what each does.
//!
//! Only `tasks` may use `std`, so that a program that is linked statically and uses only math gets none of it.

// Linking it makes the array functions share its loops, which are then not compiled again.
extern crate kernlib_compiled;

mod arrays;
mod instruction_set;
mod tasks;
#[cfg(any(all(target_arch = "x86_64", unix), all(target_arch = "aarch64", target_os = "linux")))]
mod vector_abi;
