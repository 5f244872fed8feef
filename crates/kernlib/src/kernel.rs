//! The loops that run a math function over slices.
//!
//! They are compiled once per function, level, type and instruction set, and serve every caller: in place or not, from
//! Rust, from C or by name.

#![allow(improper_ctypes_definitions, reason = "only Rust calls a pass")]

use crate::isa::{Called, Halve, Hopeful};
use crate::slices::{Buffer, Column};
use crate::{Float, InstructionSet, Isa, Portable};
use core::{array, ptr};

pub type Inputs = [Column; 4];
pub type Outputs = [Column; 2];

/// Runs a kernel over so many elements. The pointers are to its inputs and then its outputs. Apart, they stay in
/// registers, and as an `extern "C"` function cannot unwind, a call of it can be a jump. There are registers for four, so
/// for a kernel with five the last points to an array of two.
pub type Pass = unsafe extern "C" fn(usize, *mut u8, *mut u8, *mut u8, *mut u8, InstructionSet);

/// A math function at one level.
pub trait Kernel<T: Float>: Sized {
    /// The bytes in an element of each input.
    const INPUTS: &[usize];
    /// The bytes in an element of each output.
    const OUTPUTS: &[usize];
    /// Which of the inputs, and then of the outputs, are floats.
    const FLOATS: &[bool];
    /// Whether its arithmetic is on `f64`, of which a vector takes two registers.
    const WORKS_IN_DOUBLE: bool;

    /// Computes the vector at `index`, and says so. Only a [`Hopeful`] instruction set may give up, and writes nothing then.
    ///
    /// # Safety
    /// The columns must hold a whole vector of this kernel's types there.
    unsafe fn step<S: Isa>(isa: S, from: Inputs, to: Outputs, index: usize) -> bool;

    /// Its [`Pass`]. Never inlined, so that the crates of one program share a single copy.
    ///
    /// # Safety
    /// As for [`run`].
    #[inline(never)]
    unsafe extern "C" fn pass(len: usize, a: *mut u8, b: *mut u8, c: *mut u8, d: *mut u8, set: InstructionSet) {
        // Setting up a loop would cost a short slice more than its arithmetic.
        if (1..set.lanes() * size_of::<f32>() / size_of::<T>()).contains(&len) {
            part_of_a_register::<T, Self>(set, len, a, b, c, d);
        } else {
            whole_registers::<T, Self>(set, len, a, b, c, d);
        }
    }
}

// The pointers that these functions take are those of a `Pass`.
simd! {
    #[inline(always)]
    dispatch fn whole_registers<S: Isa, T: Float, K: Kernel<T>>(
        isa: S, len: usize, a: *mut u8, b: *mut u8, c: *mut u8, d: *mut u8,
    ) {
        let firsts = unpacked::<T, K>([a, b, c, d]);
        // Four registers at a time hide most of the latency. SSE4.2 and the fallback are spared the compile time.
        let done = if const { S::LANES == 1 } {
            one_by_one::<T, K>(len, a, b, c, d);
            len
        } else if const { S::LANES < 8 } {
            whole_steps::<_, T, K>(isa, 0, len, firsts)
        } else if const { is_halved::<S, T>() } {
            // SAFETY: no math function doubles the lanes.
            by_turns::<_, _, T, K>(isa.twice(), unsafe { isa.halve() }, len, firsts)
        } else if const { K::WORKS_IN_DOUBLE } {
            by_turns::<_, _, T, K>(isa.twice(), isa, len, firsts)
        } else {
            by_turns::<_, _, T, K>(isa.twice().twice(), isa, len, firsts)
        };
        if done < len {
            let sizes = || K::INPUTS.iter().chain(K::OUTPUTS);
            let [a, b, c, d, e] = array::from_fn(|at| firsts[at].wrapping_add(sizes().nth(at).map_or(0, |size| done * size)));
            let mut last_two = [d, e];
            let d = if const { has_five_columns::<T, K>() } { last_two.as_mut_ptr().cast() } else { d };
            part_of_a_register::<T, K>(isa.into(), len - done, a, b, c, d);
        }
    }

    #[inline(always)]
    dispatch fn part_of_a_register<S: Isa, T: Float, K: Kernel<T>>(
        isa: S, len: usize, a: *mut u8, b: *mut u8, c: *mut u8, d: *mut u8,
    ) {
        if const { is_halved::<S, T>() } {
            // SAFETY: no math function doubles the lanes.
            padded_step::<_, T, K>(Called(unsafe { isa.halve() }), len, unpacked::<T, K>([a, b, c, d]));
        } else if const { S::LANES > 1 } {
            padded_step::<_, T, K>(Called(isa), len, unpacked::<T, K>([a, b, c, d]));
        }
    }

    /// Whether single steps take half a vector of `T`, which is a whole register.
    const fn is_halved<S: Isa, T>() -> bool {
        size_of::<T>() == size_of::<f64>() && S::LANES >= 8
    }

    /// Takes `wide` steps over ordinary elements and `single` ones past the rest, and gives where no vector fits any more.
    fn by_turns<W: Isa, S: Isa, T: Float, K: Kernel<T>>(wide: W, single: S, len: usize, firsts: [*mut u8; 5]) -> usize {
        let (mut index, mut stretch) = (0, W::LANES);
        while len - index >= S::LANES {
            let stop = whole_steps::<_, T, K>(Hopeful(wide), index, len, firsts);
            // Where rare elements crowd, ever fewer wide steps are begun in vain.
            stretch = if stop == index { 2 * stretch } else { W::LANES };
            index = whole_steps::<_, T, K>(Called(single), stop, len.min(stop + stretch), firsts);
        }
        index
    }

    /// Goes on from `index` for as long as a vector fits before `end` and is not given up, and gives where that stops.
    fn whole_steps<S: Isa, T: Float, K: Kernel<T>>(isa: S, mut index: usize, end: usize, firsts: [*mut u8; 5]) -> usize {
        let ((from, to), end) = (columns::<T, K>(firsts), end - (end - index) % S::LANES);
        // SAFETY: the columns hold elements of this kernel's types up to `end`.
        while index < end && unsafe { K::step(isa, from, to, index) } {
            index += S::LANES;
        }
        index
    }

    /// For a `len` from 1 to less than the lanes.
    fn padded_step<S: Isa, T: Float, K: Kernel<T>>(isa: S, len: usize, firsts: [*mut u8; 5]) {
        let ([x, y, z, w], [first, second]) = columns::<T, K>(firsts);
        let [a, b, c, d, e, f] = &mut [Buffer::NEW; 6];
        // SAFETY: the columns hold `len` elements of this kernel's types, and a buffer holds a vector.
        unsafe {
            let results = [first.in_buffer(e), second.in_buffer(f)];
            K::step(isa, [x.pad(isa, len, a), y.pad(isa, len, b), z.pad(isa, len, c), w.pad(isa, len, d)], results, 0);
            first.copy_few::<S>(results[0], len);
            second.copy_few::<S>(results[1], len);
        }
    }

    fn columns<T: Float, K: Kernel<T>>(firsts: [*mut u8; 5]) -> (Inputs, Outputs) {
        let column = |sizes: &[usize], index: usize, before: usize| match sizes.get(index) {
            Some(&size) => Column { first: firsts[before + index], size },
            None => Column::NONE,
        };
        (array::from_fn(|index| column(K::INPUTS, index, 0)), array::from_fn(|index| column(K::OUTPUTS, index, K::INPUTS.len())))
    }
}

const fn has_five_columns<T: Float, K: Kernel<T>>() -> bool {
    K::INPUTS.len() + K::OUTPUTS.len() == 5
}

/// The first element of each column, from the pointers of a [`Pass`].
#[inline(always)]
fn unpacked<T: Float, K: Kernel<T>>([a, b, c, d]: [*mut u8; 4]) -> [*mut u8; 5] {
    // SAFETY: a `Pass` of five columns is given such an array.
    let [d, e] = if const { has_five_columns::<T, K>() } { unsafe { *d.cast() } } else { [d, ptr::null_mut()] };
    [a, b, c, d, e]
}

/// Having no target features, this would be inlined where the instruction set is chosen, and slow that down for all.
#[inline(never)]
fn one_by_one<T: Float, K: Kernel<T>>(len: usize, a: *mut u8, b: *mut u8, c: *mut u8, d: *mut u8) {
    whole_steps::<_, T, K>(Portable::NEW, 0, len, unpacked::<T, K>([a, b, c, d]));
}

/// Runs a kernel's `pass` over `len` elements.
///
/// # Safety
/// There must be a column of `len` elements for each input and output of that kernel, of its type. An output may be an
/// input too, but must not overlap another column in any other way.
#[inline(always)]
pub unsafe fn run(pass: Pass, set: InstructionSet, inputs: &[Column], outputs: &[Column], len: usize) {
    // SAFETY: the caller vouches for the columns.
    unsafe { run_on(pass, set, inputs.iter().chain(outputs).map(|column| column.first), len) }
}

/// [`run`], given the first element of each input and then of each output.
#[inline(always)]
pub unsafe fn run_on(pass: Pass, set: InstructionSet, mut firsts: impl Iterator<Item = *mut u8>, len: usize) {
    let [a, b, c, d] = array::from_fn(|_| firsts.next().unwrap_or(ptr::null_mut()));
    // SAFETY: the caller vouches for the columns.
    unsafe {
        match firsts.next() {
            None => pass(len, a, b, c, d, set),
            Some(e) => pass(len, a, b, c, [d, e].as_mut_ptr().cast(), set),
        }
    }
}
