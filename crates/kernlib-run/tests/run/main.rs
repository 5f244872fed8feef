//! kernlib-run against the real NumPy and clang.

mod damaged;
mod extensions;
mod forms;
mod generator;
mod images;
mod kernels;
mod language;
mod npy;
mod packages;
mod piglit;

use kernlib_run::image::Shape;
use kernlib_run::{Arg, Grid, Program};
use std::time::Duration;

fn launch(program: &Program, kernel: &str, grid: &Grid, args: &mut [Arg]) -> kernlib_run::Result<()> {
    launch_with_images(program, kernel, grid, args, &[])
}

fn launch_with_images(
    program: &Program,
    kernel: &str,
    grid: &Grid,
    args: &mut [Arg],
    images: &[Shape],
) -> kernlib_run::Result<()> {
    // SAFETY: the tests' kernels keep within their arrays, except in the interpreter.
    unsafe { program.launch_with_images_unchecked(kernel, grid, args, images, Duration::ZERO) }.map(drop)
}
