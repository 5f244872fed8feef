//! The loop that runs a math function over slices.
//!
//! It is compiled once per function, level, type and instruction set, and serves every caller: in place or not, from
//! Rust, from C or by name.

use crate::slices::{Column, in_passes};
use crate::{Float, InstructionSet, Isa};

pub type Inputs = [Column; 3];
pub type Outputs = [Column; 2];

/// Columns that hold `count` elements of the types of the kernel that is given them. `count` is a multiple of the lanes
/// of a step.
pub struct Pass {
    from: Inputs,
    to: Outputs,
    count: usize,
}

/// A math function at one level.
pub trait Kernel<T: Float>: Sized {
    /// The bytes in an element of each input.
    const INPUTS: &[usize];
    /// The bytes in an element of each output.
    const OUTPUTS: &[usize];
    /// Whether its arithmetic is on `f64`, of which a vector takes two registers.
    const WORKS_IN_DOUBLE: bool;

    /// Computes the vector at `index`.
    ///
    /// # Safety
    /// The columns must hold a whole vector of this kernel's types there.
    unsafe fn step<S: Isa>(isa: S, from: Inputs, to: Outputs, index: usize);

    // Never inlined, so that the crates of one program share a single copy.
    #[inline(never)]
    fn pass(set: InstructionSet, pass: &Pass) {
        steps::<T, Self>(set, pass);
    }
}

simd! {
    dispatch fn steps<S: Isa, T: Float, K: Kernel<T>>(isa: S, pass: &Pass) {
        // Four registers at a time hide most of the latency. SSE4.2 and the fallback are spared the compile time.
        if const { S::LANES < 8 } {
            steps_of::<_, T, K>(isa, pass);
        } else if const { K::WORKS_IN_DOUBLE } {
            steps_of::<_, T, K>(isa.twice(), pass);
        } else {
            steps_of::<_, T, K>(isa.twice().twice(), pass);
        }
    }

    fn steps_of<S: Isa, T: Float, K: Kernel<T>>(isa: S, &Pass { from, to, count }: &Pass) {
        let mut index = 0;
        while index < count {
            // SAFETY: a `Pass` holds whole steps of this kernel's types.
            unsafe { K::step(isa, from, to, index) };
            index += S::LANES;
        }
    }
}

/// Runs a kernel's `pass` over `len` elements.
///
/// # Safety
/// There must be a column of `len` elements for each input and output of that kernel, of its type. An output may be an
/// input too, but must not overlap another column in any other way.
pub unsafe fn run(
    pass: fn(InstructionSet, &Pass),
    set: InstructionSet,
    inputs: &[Column],
    outputs: &[Column],
    len: usize,
) {
    fn padded<const N: usize>(columns: &[Column]) -> [Column; N] {
        core::array::from_fn(|index| columns.get(index).copied().unwrap_or(Column::NONE))
    }
    // Enough for the longest step on these types.
    let lanes = set.lanes() * if inputs[0].size == size_of::<f64>() { 2 } else { 4 };
    // SAFETY: the caller vouches for the columns, and a kernel writes all its outputs.
    unsafe {
        in_passes(padded(inputs), padded(outputs), len, lanes, |from, to, count| {
            pass(set, &Pass { from, to, count });
        });
    }
}
