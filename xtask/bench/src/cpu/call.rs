//! Calls a function over arrays, in the loop that a compiler would make for it.

#![allow(improper_ctypes_definitions, reason = "the System V ABI defines how vector registers are passed")]

use super::column::Column;
use kernlib_ir::Primitive;
use std::arch::asm;
use std::arch::x86_64::{__m128, __m256, __m512};
use std::array::from_fn;
use std::ffi::c_void;
use std::mem::{MaybeUninit, transmute, transmute_copy};

pub type Address = *const c_void;

/// A library's code for a function.
#[derive(Clone, Copy)]
pub enum Code {
    /// It takes a count, and a pointer for each argument and result.
    Arrays(Address),
    /// It takes registers of so many bits. What does not fill one goes to the `scalar` function if there is one, and
    /// otherwise through a buffer.
    Registers { address: Address, bits: usize, pair: Pair, scalar: Option<Address> },
    /// It is C's function of one number.
    Scalar(Address),
}

/// How a function of registers gives two results.
#[derive(Clone, Copy, PartialEq)]
pub enum Pair {
    /// As SVML does.
    InRegisters,
    /// As a struct, as SLEEF does.
    InMemory,
    /// Through a pointer for each lane, as libmvec does.
    ThroughPointers,
}

/// The work of one run: the columns, taken as arrays of `len` elements. Fewer than `len` at the end are left out.
pub struct Work<'a> {
    pub inputs: &'a [Column],
    pub outputs: &'a mut [Column],
    pub len: usize,
    /// Whether the scalar function gives even its first result through a pointer.
    pub is_sincos: bool,
}

impl Work<'_> {
    /// How many elements a run computes.
    pub fn elements(&self) -> usize {
        self.inputs[0].len() / self.len * self.len
    }

    /// # Safety
    /// The columns must have the function's types, its library must be open, and the processor must have its registers.
    pub unsafe fn run(&mut self, code: Code) {
        let bits = if let Code::Registers { bits, .. } = code { bits } else { 128 };
        // SAFETY: the caller vouches for all of it.
        unsafe {
            match (bits, self.inputs[0].ty) {
                (512, Primitive::Float) => on_zmm::<f32>(self, code),
                (512, _) => on_zmm::<f64>(self, code),
                (256, Primitive::Float) => on_ymm::<f32>(self, code),
                (256, _) => on_ymm::<f64>(self, code),
                (_, Primitive::Float) => on_xmm::<f32>(self, code),
                _ => on_xmm::<f64>(self, code),
            }
        }
    }

    /// The loops. The closures compute one register of `lanes` and one element, given where the arguments and the
    /// results are. The sizes of the elements are constants, so that no contestant pays for the race's generality.
    #[inline(always)]
    unsafe fn walk<const N: usize, const M: usize>(
        &mut self,
        (code, lanes): (Code, usize),
        (input_sizes, output_sizes): ([usize; N], [usize; M]),
        register: impl Fn(Address, [*const u8; N], [*mut u8; M]),
        element: impl Fn(Address, [*const u8; N], [*mut u8; M]),
    ) {
        let inputs: [_; N] = from_fn(|index| self.inputs[index].first());
        let outputs: [_; M] = from_fn(|index| self.outputs[index].first_mut());
        let from = |at: usize| -> [_; N] { from_fn(|index| inputs[index].wrapping_add(at * input_sizes[index])) };
        let to = |at: usize| -> [_; M] { from_fn(|index| outputs[index].wrapping_add(at * output_sizes[index])) };
        let len = self.len;
        let starts = (0..self.elements() / len).map(|array| array * len);
        match code {
            Code::Arrays(address) => {
                type Function = unsafe extern "C" fn(usize, *const u8, *const u8, *const u8, *const u8);
                for start in starts {
                    let pointer = |index: usize| match index.checked_sub(N) {
                        None => from(start)[index],
                        Some(output) => to(start)[output.min(M - 1)].cast_const(),
                    };
                    let [a, b, c, d] = from_fn(pointer);
                    // SAFETY: no function has more arrays, and the ABI lets a caller pass more than are taken.
                    unsafe { transmute::<Address, Function>(address)(len, a, b, c, d) };
                }
            }
            Code::Scalar(address) => (0..self.elements()).for_each(|at| element(address, from(at), to(at))),
            Code::Registers { address, scalar, .. } => {
                for start in starts {
                    let (mut at, end) = (start, start + len);
                    while at + lanes <= end {
                        register(address, from(at), to(at));
                        at += lanes;
                    }
                    if let Some(scalar) = scalar {
                        (at..end).for_each(|at| element(scalar, from(at), to(at)));
                    } else if at < end {
                        let mut buffers = MaybeUninit::<[__m512; 4]>::uninit();
                        let buffers = buffers.as_mut_ptr().cast::<__m512>();
                        let buffer = |index| buffers.wrapping_add(index).cast::<u8>();
                        // SAFETY: a buffer holds a register, and only elements before `end` are copied.
                        unsafe {
                            for (index, size) in input_sizes.into_iter().enumerate() {
                                for lane in 0..lanes {
                                    let source = from((at + lane).min(end - 1))[index];
                                    buffer(index).add(lane * size).copy_from_nonoverlapping(source, size);
                                }
                            }
                            register(
                                address,
                                from_fn(|index| buffer(index).cast_const()),
                                from_fn(|index| buffer(N + index)),
                            );
                            for lane in (0..lanes).take_while(|lane| at + lane < end) {
                                for (index, size) in output_sizes.into_iter().enumerate() {
                                    to(at + lane)[index]
                                        .copy_from_nonoverlapping(buffer(N + index).add(lane * size), size);
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}

/// Calls `address` with the values of those types at the pointers, and stores what it returns.
macro_rules! call {
    ($address:ident($($from:ident: $ty:ty),+ $(; $pointer:expr)?) -> $to:ident: $result:ty) => {{
        let function = transmute::<Address, unsafe extern "C" fn($($ty,)+ $(call!(@pointer $pointer))?) -> $result>($address);
        $to.cast::<$result>().write_unaligned(function($($from.cast::<$ty>().read_unaligned(),)+ $($pointer)?))
    }};
    (@pointer $pointer:expr) => { *mut u8 };
}

macro_rules! loops {
    ($name:ident: $R:ty, $feature:literal, $first:tt, $second:tt) => {
        /// Ints beside doubles fill half a register. The rest is read in vain, or written over by the next step.
        #[target_feature(enable = $feature)]
        unsafe fn $name<T>(work: &mut Work, code: Code) {
            use Primitive::Int;
            const POINTERS: usize = size_of::<$R>() / size_of::<usize>();
            let (float, int) = (size_of::<T>(), size_of::<i32>());
            let how = (code, size_of::<$R>() / float);
            let types = |columns: &[Column]| -> [_; 3] { from_fn(|index| columns.get(index).map(|column| column.ty)) };
            let is_sincos = work.is_sincos;
            // SAFETY: the caller vouches that the columns give the signature.
            unsafe {
                let two_elements = |f: Address, [x]: [*const u8; 1], [a, b]: [*mut u8; 2]| {
                    if is_sincos {
                        transmute::<Address, unsafe extern "C" fn(T, *mut u8, *mut u8)>(f)(x.cast::<T>().read(), a, b);
                    } else {
                        call!(f(x: T; b) -> a: T);
                    }
                };
                let store = |to: [*mut u8; 2], both: [$R; 2]| (0..2).for_each(|at| to[at].cast::<$R>().write_unaligned(both[at]));
                match (types(work.inputs), types(work.outputs)) {
                    ([_, None, _], [Some(Int), ..]) => work.walk(
                        how,
                        ([float], [int]),
                        |f, [x], [out]| call!(f(x: $R) -> out: $R),
                        |f, [x], [out]| call!(f(x: T) -> out: i32),
                    ),
                    ([_, None, _], [_, None, _]) => work.walk(
                        how,
                        ([float], [float]),
                        |f, [x], [out]| call!(f(x: $R) -> out: $R),
                        |f, [x], [out]| call!(f(x: T) -> out: T),
                    ),
                    ([_, Some(Int), _], _) => work.walk(
                        how,
                        ([float, int], [float]),
                        |f, [x, n], [out]| call!(f(x: $R, n: $R) -> out: $R),
                        |f, [x, n], [out]| call!(f(x: T, n: i32) -> out: T),
                    ),
                    ([_, _, None], [_, None, _]) => work.walk(
                        how,
                        ([float; 2], [float]),
                        |f, [x, y], [out]| call!(f(x: $R, y: $R) -> out: $R),
                        |f, [x, y], [out]| call!(f(x: T, y: T) -> out: T),
                    ),
                    (_, [_, None, _]) => work.walk(
                        how,
                        ([float; 3], [float]),
                        |f, [x, y, z], [out]| call!(f(x: $R, y: $R, z: $R) -> out: $R),
                        |f, [x, y, z], [out]| call!(f(x: T, y: T, z: T) -> out: T),
                    ),
                    ([_, Some(_), _], _) => work.walk(
                        how,
                        ([float; 2], [float, int]),
                        |_, _, _| unreachable!("no peer has it on registers"),
                        |f, [x, y], [out, second]| call!(f(x: T, y: T; second) -> out: T),
                    ),
                    (_, [_, Some(Int), _]) => work.walk(
                        how,
                        ([float], [float, int]),
                        |_, _, _| unreachable!("no peer has it on registers"),
                        two_elements,
                    ),
                    _ => match code {
                        Code::Registers { pair: Pair::InRegisters, .. } => {
                            let register = |f: Address, [x]: [*const u8; 1], to| {
                                let (mut a, b): ($R, $R);
                                a = x.cast::<$R>().read_unaligned();
                                asm!("call {}", in(reg) f, inout($first) a, lateout($second) b, clobber_abi("C"));
                                store(to, [a, b]);
                            };
                            work.walk(how, ([float], [float; 2]), register, two_elements);
                        }
                        Code::Registers { pair: Pair::ThroughPointers, .. } => {
                            let register = |f: Address, [x]: [*const u8; 1], [a, b]: [*mut u8; 2]| {
                                let pointers = |first: *mut u8, part: usize| -> $R {
                                    let lane = |lane| first.wrapping_add((part * POINTERS + lane) * float);
                                    transmute_copy(&from_fn::<_, POINTERS, _>(lane))
                                };
                                let x = x.cast::<$R>().read_unaligned();
                                if float == size_of::<usize>() {
                                    type Function = unsafe extern "C" fn($R, $R, $R);
                                    transmute::<Address, Function>(f)(x, pointers(a, 0), pointers(b, 0));
                                } else {
                                    type Function = unsafe extern "C" fn($R, $R, $R, $R, $R);
                                    let function = transmute::<Address, Function>(f);
                                    function(x, pointers(a, 0), pointers(a, 1), pointers(b, 0), pointers(b, 1));
                                }
                            };
                            work.walk(how, ([float], [float; 2]), register, two_elements);
                        }
                        _ => {
                            #[repr(C)]
                            struct Both([$R; 2]);
                            let register = |f: Address, [x]: [*const u8; 1], to| {
                                let function = transmute::<Address, unsafe extern "C" fn($R) -> Both>(f);
                                store(to, function(x.cast::<$R>().read_unaligned()).0);
                            };
                            work.walk(how, ([float], [float; 2]), register, two_elements);
                        }
                    },
                }
            }
        }
    };
}

loops!(on_xmm: __m128, "sse2", "xmm0", "xmm1");
loops!(on_ymm: __m256, "avx2", "ymm0", "ymm1");
loops!(on_zmm: __m512, "avx512f", "zmm0", "zmm1");
