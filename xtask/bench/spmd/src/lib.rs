//! The examples as they stand, each behind the signature that it has in `programs.ispc`.

#![allow(dead_code, reason = "each example's `main`")]

#[path = "../../../../crates/kernlib/examples/compaction.rs"]
mod compaction;
#[path = "../../../../crates/kernlib/examples/mandelbrot.rs"]
mod mandelbrot;
#[path = "../../../../crates/kernlib/examples/options.rs"]
mod options;
#[path = "../../../../crates/kernlib/examples/sparse.rs"]
mod sparse;
#[path = "../../../../crates/kernlib/examples/stencil.rs"]
mod stencil;
#[path = "../../../../crates/kernlib-capi/src/tasks.rs"]
mod tasks;

use kernlib::InstructionSet;
use std::slice::{from_raw_parts, from_raw_parts_mut};
use std::sync::RwLock;

static SET: RwLock<Option<InstructionSet>> = RwLock::new(None);

#[unsafe(no_mangle)]
extern "C" fn use_lanes(lanes: usize) {
    *SET.write().unwrap() = InstructionSet::available().find(|set| set.lanes() == lanes);
}

fn set() -> InstructionSet {
    SET.read().unwrap().expect("the benchmark chooses an instruction set first")
}

/// Defines programs that see the benchmark's arrays as slices: inputs of the types given, and an output.
macro_rules! programs {
    ($($name:ident($size:ident, $tasks:ident $(, $input:ident: [$ty:ty; $len:expr])*) -> $out:ident: [$out_ty:ty; $out_len:expr] $body:block)+) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(size: i32, tasks: i32, out: *mut $out_ty $(, $input: *const $ty)*) {
            let ($size, $tasks) = (size as usize, tasks as usize);
            // SAFETY: the benchmark passes separate arrays of these types and lengths.
            let ($out, $($input,)*) = unsafe { (from_raw_parts_mut(out, $out_len), $(from_raw_parts($input, $len),)*) };
            $body
        }
    )+};
}

programs! {
    mandelbrot(side, tasks) -> image: [u32; side * side] {
        mandelbrot::draw(set(), image, side, 256, tasks);
    }
    options(len, tasks, spots: [f32; len], strikes: [f32; len], expiries: [f32; len]) -> calls: [f32; len] {
        options::price(set(), [spots, strikes, expiries], calls, tasks);
    }
    stencil(side, tasks, cube: [f32; side.pow(3)]) -> next: [f32; side.pow(3)] {
        stencil::step(set(), cube, side, next, tasks);
    }
    compaction(len, tasks, values: [f32; len]) -> kept: [f32; len] {
        compaction::compact(set(), values, 0.5, kept, tasks);
    }
    sparse(rows, tasks, columns: [i32; 8 * rows], values: [f32; 8 * rows], x: [f32; rows]) -> product: [f32; rows] {
        sparse::multiply(set(), sparse::Matrix { rows, columns, values }, x, product, tasks);
    }
}
