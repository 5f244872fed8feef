//! The math functions as data, for programs that choose one at run time, and for a chosen instruction set.
//!
//! Using all of [`FUNCTIONS`] at run time compiles every function, which takes minutes. The crate `kernlib-compiled`
//! does that once.

use crate::element::Held;
use crate::kernel::{Kernel, Pass, run_on};
use crate::slices::common_length;
use crate::{Float, InstructionSet, LengthMismatch};
use core::{error, fmt};

pub use crate::math::FUNCTIONS;
pub use crate::strided::{Block, Storage, Strided};

/// A math function at one level and float type.
#[derive(Clone, Copy, Debug)]
pub struct Function {
    /// The name in OpenCL C, such as `exp`.
    pub name: &'static str,
    /// The accuracy level, such as `precise`.
    pub level: &'static str,
    /// 32 for `f32`, 64 for `f64`.
    pub float_bits: u32,
    inputs: &'static [usize],
    outputs: &'static [usize],
    floats: &'static [bool],
    pass: Pass,
}

/// The buffers do not suit a [`Function`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferError {
    /// There is not one buffer of whole elements for each argument and each result.
    Shape,
    /// They hold different numbers of elements.
    Length(LengthMismatch),
}

impl fmt::Display for BufferError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Shape => f.write_str("a function takes one buffer of whole elements for each argument and result"),
            Self::Length(mismatch) => mismatch.fmt(f),
        }
    }
}

impl error::Error for BufferError {}

impl Function {
    pub(crate) const fn new<K: Kernel<T>, T: Float>(name: &'static str, level: &'static str) -> Self {
        let float_bits = <T as Held>::BITS;
        Self { name, level, float_bits, inputs: K::INPUTS, outputs: K::OUTPUTS, floats: K::FLOATS, pass: K::pass }
    }

    /// Whether that column holds floats, counting the arguments and then the results.
    pub fn is_float(&self, column: usize) -> bool {
        self.floats.get(column) == Some(&true)
    }

    /// The bytes in an element of each argument.
    pub fn input_sizes(&self) -> &'static [usize] {
        self.inputs
    }

    /// The bytes in an element of each result.
    pub fn output_sizes(&self) -> &'static [usize] {
        self.outputs
    }

    /// Computes it on `set`. Each buffer holds the elements of one argument or result, in the machine's byte order.
    pub fn call(&self, set: InstructionSet, inputs: &[&[u8]], outputs: &mut [&mut [u8]]) -> Result<(), BufferError> {
        let bytes = inputs.iter().map(|input| input.len()).chain(outputs.iter().map(|output| output.len()));
        let buffers = bytes.zip(self.inputs.iter().chain(self.outputs));
        if (inputs.len(), outputs.len()) != (self.inputs.len(), self.outputs.len())
            || buffers.clone().any(|(bytes, size)| bytes % size != 0)
        {
            return Err(BufferError::Shape);
        }
        let len = common_length(buffers.map(|(bytes, size)| bytes / size)).map_err(BufferError::Length)?;
        let (mut from, mut to) = ([core::ptr::null(); 4], [core::ptr::null_mut(); 2]);
        from.iter_mut().zip(inputs).for_each(|(first, input)| *first = input.as_ptr());
        to.iter_mut().zip(outputs).for_each(|(first, output)| *first = output.as_mut_ptr());
        // SAFETY: each buffer has just been found to hold `len` elements, and any bits are an element.
        unsafe { self.call_raw(set, &from, &to, len) };
        Ok(())
    }

    /// Computes it on `set` for `len` elements.
    ///
    /// # Safety
    /// The pointers must start with one for each argument and result, valid for `len` of its elements. An output may
    /// equal an input of the same element size, but must not overlap another buffer in any other way.
    #[inline(always)]
    pub unsafe fn call_raw(&self, set: InstructionSet, inputs: &[*const u8], outputs: &[*mut u8], len: usize) {
        let inputs = inputs.iter().map(|first| first.cast_mut()).take(self.inputs.len());
        // SAFETY: the caller vouches for the buffers.
        unsafe { run_on(self.pass, set, inputs.chain(outputs.iter().copied().take(self.outputs.len())), len) }
    }
}
