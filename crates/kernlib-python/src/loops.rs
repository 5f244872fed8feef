//! The inner loops: a compiled function with the flags, the integers and the overlaps that NumPy expects.

use crate::catalogue::{Dtype, Ufunc};
use crate::flags::Flags;
use crate::numpy::{Operands, number};
use crate::scan::{Bits, column, has_abnormal, has_underflowed};
use crate::{power, threads};
use kernlib::InstructionSet;
use kernlib::by_name::{Block, Function, Storage, Strided};
use kernlib_builtins::Accuracy;
use kernlib_ir::Format;
use kernlib_rustgen::Slot;
use std::ffi::c_int;

/// The functions whose zero, from arguments that are neither zero nor infinite, can only be an underflow.
const VANISHING: [&str; 17] = [
    "asinpi",
    "atan2",
    "atan2pi",
    "atanpi",
    "erfc",
    "exp",
    "exp10",
    "exp2",
    "expit",
    "i1",
    "j1",
    "nextafter",
    "normcdf",
    "pow",
    "pown",
    "softplus",
    "tgamma",
];

/// The functions that are not exact, and whose results are never subnormal.
const NEVER_TINY: [&str; 13] =
    ["acos", "acosh", "acospi", "cbrt", "cos", "cosh", "cospi", "lgamma", "log", "log10", "log2", "rcbrt", "rsqrt"];

/// When a function raises underflow, which the compiled ones leave unspecified.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Underflow {
    Never,
    /// As its one rounding does, if it has any.
    AsComputed,
    IfSubnormal,
    IfSubnormalOrZero,
    /// `logaddexp` vanishes only beside a zero. Its other zeros come of cancellation.
    IfSubnormalOrBesideZero,
}

/// A function at one level and type.
pub struct Loop {
    pub function: &'static Function,
    pub set: InstructionSet,
    pub dtype: Dtype,
    /// NumPy's number for the type of each argument and result, with none for a float.
    others: Vec<Option<c_int>>,
    /// The argument that has 64 bits, where the function takes 32.
    long_integer: Option<usize>,
    underflow: Underflow,
    pub is_power: bool,
    /// Whether it gives the one right result, as NumPy's loop does.
    pub is_exact: bool,
}

impl Loop {
    /// Those of `ufunc` for `dtype`: one for each width of integer that it takes.
    pub fn all(ufunc: Ufunc, dtype: Dtype) -> Vec<Self> {
        let (described, name) = (ufunc.function, ufunc.function.name());
        let Some((format, level)) = ufunc.source(dtype) else { return Vec::new() };
        let float_bits = if format == Format::Double { 64 } else { 32 };
        let Some(function) = kernlib_compiled::find(name, level.name(), float_bits) else { return Vec::new() };
        let is_exact = described.is_correctly_rounded(format, Accuracy::Fast);
        let underflow = match name {
            "logaddexp" => Underflow::IfSubnormalOrBesideZero,
            "fmod" | "remainder" | "remquo" => Underflow::Never,
            _ if VANISHING.contains(&name) => Underflow::IfSubnormalOrZero,
            _ if NEVER_TINY.contains(&name) => Underflow::Never,
            _ if is_exact => Underflow::AsComputed,
            _ => Underflow::IfSubnormal,
        };
        let with = |long_integer: Option<usize>| {
            let other = |(column, slot): (usize, &Slot)| match slot {
                Slot::Float => None,
                Slot::Int => Some(if long_integer == Some(column) { number::INT64 } else { number::INT32 }),
                Slot::Bits => Some(if float_bits == 64 { number::UINT64 } else { number::UINT32 }),
            };
            let others = described.params.iter().chain(&described.results).enumerate().map(other).collect();
            Self {
                function,
                set: InstructionSet::best(),
                dtype,
                others,
                long_integer,
                underflow,
                is_power: name == "pow",
                is_exact,
            }
        };
        let integer = described.params.iter().position(|&slot| slot == Slot::Int);
        [None].into_iter().chain(integer.map(Some)).map(with).collect()
    }

    /// NumPy's number for the type of each argument and result. That of bfloat16 is given out at run time.
    pub fn types(&self, bfloat16: c_int) -> impl Iterator<Item = c_int> {
        let float = [number::FLOAT16, number::FLOAT32, number::FLOAT64, bfloat16][self.dtype as usize];
        self.others.iter().map(move |other| other.unwrap_or(float))
    }

    pub fn column_count(&self) -> usize {
        self.others.len()
    }

    fn input_count(&self) -> usize {
        self.function.input_sizes().len()
    }

    /// Whether each result is the next one's first argument. So it is in `reduce` and `accumulate`; elsewhere NumPy has
    /// copied what overlaps in a way that matters.
    #[inline]
    pub fn is_recurrence(&self, operands: &Operands) -> bool {
        operands.len > 1
            && self.column_count() == 3
            && self.input_count() == 2
            && operands.columns[0].skip(1) == operands.columns[2]
    }

    /// # Safety
    /// NumPy must have passed the operands to a loop of these types.
    #[inline(always)]
    pub unsafe fn run(&self, operands: &Operands) {
        let is_whole = !self.is_recurrence(operands) && threads::count_for(operands.len) < 2;
        // SAFETY: the caller vouches for the operands.
        unsafe { if is_whole { self.run_here(operands) } else { self.run_in_parts(operands) } }
    }

    #[inline(never)]
    unsafe fn run_in_parts(&self, operands: &Operands) {
        // SAFETY: the caller vouches for the operands, and threads take parts that are apart.
        let run = |part| unsafe { self.run_here(&operands.slice(part)) };
        if self.is_recurrence(operands) {
            (0..operands.len).for_each(|index| run(index..index + 1));
        } else if self.has_independent_elements(operands) {
            threads::share(threads::count_for(operands.len), operands.len, run);
        } else {
            run(0..operands.len);
        }
    }

    fn has_independent_elements(&self, operands: &Operands) -> bool {
        let (inputs, outputs) = operands.columns[..self.column_count()].split_at(self.input_count());
        let is_apart =
            |output: &Strided| inputs.iter().all(|input| input == output || !input.meets(*output, operands.len));
        outputs.iter().all(|output| output.stride != 0 && is_apart(output))
    }

    #[inline(always)]
    unsafe fn run_here(&self, operands: &Operands) {
        // SAFETY: the caller vouches for the operands.
        unsafe {
            match self.long_integer {
                Some(column) => self.run_with_long_integers(operands, column),
                None => self.in_blocks(operands, |block| self.compute(block, operands)),
            }
        }
    }

    /// An integer past 32 bits gives NaN and raises invalid. To `ldexp` it is the same as the greatest that fits.
    #[inline(never)]
    unsafe fn run_with_long_integers(&self, operands: &Operands, column: usize) {
        const PART: usize = 512;
        let (mut integers, saturates) = ([0; PART], self.function.name == "ldexp");
        let result_size = [2, 4, 8, 2][self.dtype as usize];
        for start in (0..operands.len).step_by(PART) {
            let mut part = operands.slice(start..operands.len.min(start + PART));
            let (longs, results, mut all_fit) = (part.columns[column], part.columns[self.input_count()], true);
            // SAFETY: the caller vouches for the operands.
            let long = |index| unsafe { longs.skip(index).first.cast::<i64>().read() };
            for (index, integer) in integers[..if longs.stride == 0 { 1 } else { part.len }].iter_mut().enumerate() {
                let nearest = long(index).clamp(i32::MIN.into(), i32::MAX.into());
                let fits = saturates || nearest == long(index);
                (*integer, all_fit) = (if fits { nearest as i32 } else { 1 }, all_fit & fits);
            }
            part.columns[column] = Strided::of(integers.as_ptr());
            part.columns[column].stride *= isize::from(longs.stride != 0);
            // SAFETY: the caller vouches for the other operands. In every format, all ones are a NaN.
            unsafe {
                self.in_blocks(&part, |block| self.compute(block, &part));
                if !all_fit {
                    let refused = (0..part.len).filter(|&index| i32::try_from(long(index)).is_err());
                    refused.for_each(|index| results.skip(index).first.write_bytes(0xff, result_size));
                    Flags::INVALID.raise();
                }
            }
        }
    }

    /// # Safety
    /// As for [`Function::in_blocks`].
    #[inline]
    pub unsafe fn in_blocks(&self, operands: &Operands, compute: impl FnMut(Block)) {
        let (inputs, outputs) = operands.columns[..self.column_count()].split_at(self.input_count());
        let storage = [Storage::Half, Storage::Native, Storage::Native, Storage::BFloat16][self.dtype as usize];
        // SAFETY: the caller vouches for the operands.
        unsafe { self.function.in_blocks(self.set, storage, inputs, outputs, operands.len, compute) }
    }

    /// # Safety
    /// The block must be of these `operands`.
    #[inline(always)]
    unsafe fn compute(&self, block: Block, operands: &Operands) {
        let Self { function, set, .. } = *self;
        let is_double = function.float_bits == 64;
        let before = if self.underflow == Underflow::AsComputed { Flags::UNDERFLOW } else { Flags::UNDERFLOW.raised() };
        // SAFETY: the caller vouches for the block, whose floats have the function's width.
        let has_underflowed = unsafe {
            let general = || function.call_raw(set, block.inputs, block.outputs, block.len);
            match (self.is_power, is_double) {
                (false, _) => general(),
                (true, false) => power::compute::<f32>(set, block, operands.columns[1].stride == 0, general),
                (true, true) => power::compute::<f64>(set, block, operands.columns[1].stride == 0, general),
            }
            match self.underflow {
                _ if before == Flags::UNDERFLOW => return,
                Underflow::Never => false,
                _ if is_double => self.has_underflowed::<u64>(block),
                _ => self.has_underflowed::<u32>(block),
            }
        };
        Flags::UNDERFLOW.settle(if has_underflowed { Flags::UNDERFLOW } else { before });
    }

    /// # Safety
    /// The block must have been computed, on floats of that width.
    #[inline]
    unsafe fn has_underflowed<B: Bits>(&self, block: Block) -> bool {
        // SAFETY: the caller vouches for the block. Each function that can underflow has a float as its first result.
        let floats = |first| unsafe { column::<B>(block, first) };
        let results = floats(block.outputs[0]);
        if self.underflow == Underflow::IfSubnormalOrBesideZero && has_abnormal(self.set, results) {
            let rows = results.iter().zip(floats(block.inputs[0])).zip(floats(block.inputs[1]));
            let mut magnitudes = rows.map(|((result, x), y)| [result, x, y].map(|each| each.magnitude()));
            if magnitudes.any(|[result, x, y]| (result | x.min(y)) == 0.into() && x.max(y) < B::INFINITY) {
                return true;
            }
        }
        let cause = |index: usize| match block.inputs.get(index) {
            Some(&first) if self.underflow == Underflow::IfSubnormalOrZero && self.function.is_float(index) => {
                Some(floats(first))
            }
            _ => None,
        };
        // As its own argument, a zero is never an underflow.
        let x = cause(0).unwrap_or(results);
        has_underflowed(self.set, results, x, cause(1).unwrap_or(x))
    }
}
