//! Takes arrays of any stride, and floats of 16 bits, to the loops of the math functions by way of buffers.
//!
//! It is compiled once, and not for each function.

use crate::by_name::Function;
use crate::slices::{Column, map_columns};
use crate::{Element, F16, Float, InstructionSet, Isa, Mask, Portable, bfloat, exceptions, narrowing};
use core::mem::MaybeUninit;
use core::ptr;

/// The elements of an argument or a result. They need no alignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strided {
    /// The first.
    pub first: *mut u8,
    /// The bytes from each to the next. It may be negative, or zero for one number that serves all.
    pub stride: isize,
}

impl Strided {
    /// The elements from `first` on, side by side.
    #[inline]
    pub fn of<T>(first: *const T) -> Self {
        Self { first: first.cast_mut().cast(), stride: size_of::<T>() as isize }
    }

    /// The elements from `index` on.
    #[inline]
    pub fn skip(self, index: usize) -> Self {
        Self { first: self.first.wrapping_offset(self.stride.wrapping_mul(index as isize)), ..self }
    }

    /// Whether the span of its first `len` elements meets that of `other`'s, for a `len` of at least 1.
    #[inline]
    pub fn meets(self, other: Self, len: usize) -> bool {
        let span = |column: Self| {
            let (first, last) = (column.first.addr(), column.skip(len - 1).first.addr());
            (first.min(last), first.max(last) + size_of::<f64>())
        };
        let (own, others) = (span(self), span(other));
        own.0 < others.1 && others.0 < own.1
    }

    #[inline(always)]
    fn is_packed(self, size: usize, len: usize) -> bool {
        self.stride == size as isize || len == 1
    }
}

/// How the floats of a call are held in memory. Integers are held as the [`Function`] has them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// In the function's own type.
    Native,
    /// As [`F16`].
    Half,
    /// As [`BF16`](crate::BF16).
    BFloat16,
}

/// Some elements of each argument and result, side by side in the types of the [`Function`]. No result overlaps another column.
#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    /// The first element of each argument.
    pub inputs: &'a [*const u8],
    /// The first element of each result.
    pub outputs: &'a [*mut u8],
    /// The elements in each, of which there is at least one.
    pub len: usize,
}

/// Enough to make up for the cost of a call, and little enough for all buffers to stay in the first cache.
const BUFFER_BYTES: usize = 4096;

/// As many arguments are gathered without setting up those buffers.
const FEW: usize = 128;

/// From this stride on, reading is bound by memory, and gains from taking turns with the arithmetic sooner.
const WIDE_STRIDE: usize = 32;
const BLOCK_AT_WIDE_STRIDE: usize = 256;

const LEAST_NORMAL_HALF: f32 = 1.0 / 16384.0;

#[repr(align(64))]
struct Buffer(MaybeUninit<[u8; BUFFER_BYTES]>);

impl Function {
    /// Computes it on `set` for `len` elements. Floats of 16 bits are widened, and results are rounded to them once.
    ///
    /// # Safety
    /// There must be a column for each argument and result, valid for `len` of its elements. A result may take the place of
    /// an argument of the same or an earlier element, but not of a later one.
    pub unsafe fn call_strided(
        &self,
        set: InstructionSet,
        storage: Storage,
        inputs: &[Strided],
        outputs: &[Strided],
        len: usize,
    ) {
        // SAFETY: the caller vouches for the columns, and a block is what `call_raw` takes.
        unsafe {
            let compute = |block: Block| self.call_raw(set, block.inputs, block.outputs, block.len);
            self.in_blocks(set, storage, inputs, outputs, len, compute);
        }
    }

    /// [`call_strided`](Self::call_strided), with `compute` in the place of the function itself.
    ///
    /// # Safety
    /// As for that, and `compute` must write every result of its block.
    #[inline(always)]
    pub unsafe fn in_blocks(
        &self,
        set: InstructionSet,
        storage: Storage,
        inputs: &[Strided],
        outputs: &[Strided],
        len: usize,
        mut compute: impl FnMut(Block),
    ) {
        // Most calls are of one block, with one result. For them the general way would cost more than the arithmetic.
        if let ([x] | [x, _], [y] | [_, y], [out]) = (inputs, inputs, outputs)
            && let ([x_size, ..], [.., y_size], [size]) = (self.input_sizes(), self.input_sizes(), self.output_sizes())
            && storage == Storage::Native
            && (1..=self.block_len()).contains(&len)
            && out.is_packed(*size, len)
        {
            let is_apart = |input: &Strided| input.first.addr().abs_diff(out.first.addr()) >= len * size_of::<f64>();
            if x.is_packed(*x_size, len) & y.is_packed(*y_size, len) & is_apart(x) & is_apart(y) {
                let from = [x.first.cast_const(), y.first.cast_const()];
                return compute(Block { inputs: &from[..inputs.len()], outputs: &[out.first], len });
            } else if len <= FEW {
                // SAFETY: the caller vouches for the columns.
                return unsafe { self.with_few_gathered(inputs, out.first, len, &mut compute) };
            }
        }
        // SAFETY: the caller vouches for the columns.
        unsafe { self.through_buffers(set, storage, inputs, outputs, len, &mut compute) }
    }

    /// # Safety
    /// There must be one or two arguments and one packed result, of at most [`FEW`] elements in the function's own types.
    unsafe fn with_few_gathered(&self, inputs: &[Strided], out: *mut u8, len: usize, compute: &mut dyn FnMut(Block)) {
        let mut buffers = [MaybeUninit::<[u64; FEW]>::uninit(); 2];
        let from = buffers.each_mut().map(|buffer| buffer.as_mut_ptr().cast::<u8>());
        for ((&input, &size), buffer) in inputs.iter().zip(self.input_sizes()).zip(from) {
            // SAFETY: the caller vouches for the column, and the buffer holds that few.
            unsafe { copy(size, input, packed(buffer, size), len) };
        }
        compute(Block { inputs: &from.map(<*mut u8>::cast_const)[..inputs.len()], outputs: &[out], len });
    }

    #[inline(always)]
    fn block_len(&self) -> usize {
        if self.float_bits == 64 { BUFFER_BYTES / 8 } else { BUFFER_BYTES / 4 }
    }

    /// # Safety
    /// As for [`in_blocks`](Self::in_blocks).
    unsafe fn through_buffers(
        &self,
        set: InstructionSet,
        storage: Storage,
        inputs: &[Strided],
        outputs: &[Strided],
        len: usize,
        compute: &mut dyn FnMut(Block),
    ) {
        // A few numbers are converted sooner one by one than in a padded vector.
        let set = if len <= 2 { Portable::NEW.into() } else { set };
        let mut buffers = [const { Buffer(MaybeUninit::uninit()) }; 6];
        let [scratch, buffers @ ..] = buffers.each_mut().map(|buffer| buffer.0.as_mut_ptr().cast::<u8>());
        let layout = |column: usize, size: usize| Layout {
            set,
            storage: if self.is_float(column) { storage } else { Storage::Native },
            size,
            scratch,
        };
        let (mut from, mut to) = ([ptr::null(); 4], [ptr::null_mut(); 2]);
        let is_spread = inputs.iter().any(|input| input.stride.unsigned_abs() >= WIDE_STRIDE);
        let most = if is_spread { BLOCK_AT_WIDE_STRIDE } else { self.block_len() };
        let mut start = 0;
        while start < len {
            let count = most.min(len - start);
            let results = || outputs.iter().zip(self.output_sizes()).enumerate();
            for (index, (input, &size)) in inputs.iter().zip(self.input_sizes()).enumerate() {
                let (input, layout, buffer) = (input.skip(start), layout(index, size), buffers[index]);
                if start > 0 && input.stride == 0 {
                    // The first block has filled the buffer with it.
                } else if layout.is_ready(input, count) {
                    from[index] = input.first;
                } else {
                    from[index] = buffer;
                    // SAFETY: the caller vouches for the column, and a buffer holds a block.
                    unsafe { layout.load(input, buffer, count) };
                }
            }
            for (index, (output, &size)) in results() {
                let (output, column) = (output.skip(start), inputs.len() + index);
                let is_apart = || !inputs.iter().any(|input| input.skip(start).meets(output, count));
                let is_ready = layout(column, size).is_ready(output, count) && is_apart();
                to[index] = if is_ready { output.first } else { buffers[column] };
            }
            let block = Block { inputs: &from[..inputs.len()], outputs: &to[..outputs.len()], len: count };
            compute(block);
            if storage != Storage::Native && (self.name == "fma") == (self.float_bits == 64) {
                // SAFETY: the block is this function's, and of the type that is wanted.
                unsafe { narrowing::prepare(self.name, storage, block) };
            }
            for (index, (output, &size)) in results().filter(|&(index, _)| to[index] == buffers[inputs.len() + index]) {
                // SAFETY: the caller vouches for the column, and that the buffer has been filled.
                unsafe { layout(inputs.len() + index, size).store(to[index], output.skip(start), count) };
            }
            start += count;
        }
    }
}

/// How the elements of one column get from memory into a buffer, and back.
#[derive(Clone, Copy)]
struct Layout {
    set: InstructionSet,
    storage: Storage,
    /// The bytes of an element in the buffer.
    size: usize,
    /// Room for a block of 16 bits.
    scratch: *mut u8,
}

impl Layout {
    fn is_ready(self, column: Strided, len: usize) -> bool {
        self.storage == Storage::Native && column.is_packed(self.size, len)
    }

    /// # Safety
    /// Both must hold `len` elements, of at most a block.
    unsafe fn load(self, from: Strided, to: *mut u8, len: usize) {
        let Self { set, storage, size, scratch } = self;
        // SAFETY: the caller vouches for both.
        unsafe {
            if storage == Storage::Native {
                return copy(size, from, packed(to, size), len);
            }
            let from = if from.is_packed(2, len) {
                from.first
            } else {
                copy(2, from, packed(scratch, 2), len);
                scratch
            };
            match (storage, size) {
                (Storage::Half, 4) => widen::<F16, f32>(set, from, to, len),
                (Storage::Half, _) => widen::<F16, f64>(set, from, to, len),
                (_, 4) => widen::<bfloat::InLanes, f32>(set, from, to, len),
                (_, _) => widen::<bfloat::InLanes, f64>(set, from, to, len),
            }
        }
    }

    /// # Safety
    /// As for [`load`](Self::load).
    unsafe fn store(self, from: *mut u8, to: Strided, len: usize) {
        let Self { set, storage, size, scratch } = self;
        let rounded = if to.is_packed(2, len) { to.first } else { scratch };
        // SAFETY: the caller vouches for both.
        unsafe {
            match (storage, size) {
                (Storage::Native, _) => return copy(size, packed(from, size), to, len),
                (Storage::Half, 4) => round::<f32, F16>(set, from, rounded, len, LEAST_NORMAL_HALF),
                (Storage::Half, _) => round::<f64, F16>(set, from, rounded, len, LEAST_NORMAL_HALF),
                (_, 4) => round::<f32, bfloat::InLanes>(set, from, rounded, len, f32::MIN_POSITIVE),
                (_, _) => round::<f64, bfloat::InLanes>(set, from, rounded, len, f32::MIN_POSITIVE),
            }
            if rounded == scratch {
                copy(2, packed(scratch, 2), to, len);
            }
        }
    }
}

fn packed(first: *mut u8, size: usize) -> Strided {
    Strided { first, stride: size as isize }
}

/// # Safety
/// Both must hold `len` elements of `size` bytes, and must not overlap.
#[inline(always)]
unsafe fn copy(size: usize, from: Strided, to: Strided, len: usize) {
    #[inline(always)]
    unsafe fn each<T: Copy>(from: Strided, to: Strided, len: usize) {
        // SAFETY: the caller vouches for both.
        unsafe {
            let read = |index| from.skip(index).first.cast::<T>().read_unaligned();
            if to.is_packed(size_of::<T>(), len) && from.stride == 0 {
                let only = read(0);
                (0..len).for_each(|index| to.first.cast::<T>().add(index).write_unaligned(only));
            } else if to.is_packed(size_of::<T>(), len) && from.stride == to.stride && len > 1 {
                to.first.copy_from_nonoverlapping(from.first, len * size_of::<T>());
            } else {
                (0..len).for_each(|index| to.skip(index).first.cast::<T>().write_unaligned(read(index)));
            }
        }
    }
    // SAFETY: the caller vouches for both.
    unsafe {
        match size {
            2 => each::<u16>(from, to, len),
            4 => each::<u32>(from, to, len),
            _ => each::<u64>(from, to, len),
        }
    }
}

// The pointers that these functions take are to `len` elements of their types.
simd! {
    dispatch fn widen<S: Isa, T: Element, U: Float>(isa: S, from: *mut u8, to: *mut u8, len: usize) {
        let (from, to) = (Column::of(from.cast::<T>()), Column::of(to.cast::<U>()));
        // SAFETY: the columns hold that many.
        unsafe { map_columns::<T, U, _, 1, 1>(isa, [from], [to], len, #[inline(always)] |[x]| [x.cast()]) }
    }

    dispatch fn round<S: Isa, T: Float, U: Element>(isa: S, from: *mut u8, to: *mut u8, len: usize, least_normal: f32) {
        let (from, to) = (Column::of(from.cast::<T>()), Column::of(to.cast::<U>()));
        let [mut has_overflowed, mut has_underflowed] = [Mask::splat(isa, false); 2];
        // SAFETY: the columns hold that many.
        unsafe {
            map_columns::<T, U, _, 1, 1>(isa, [from], [to], len, #[inline(always)] |[x]| {
                let rounded = x.cast::<U>();
                let (magnitude, is_inexact) = (rounded.cast::<f32>().abs(), rounded.cast::<T>().differs(x));
                has_overflowed |= is_inexact & magnitude.equals(f32::INFINITY);
                has_underflowed |= is_inexact & magnitude.to_bits().cast::<i32>().below(least_normal.to_bits().cast_signed());
                [rounded]
            });
        }
        if has_overflowed.any() {
            exceptions::overflow();
        }
        if has_underflowed.any() {
            exceptions::underflow();
        }
    }
}
