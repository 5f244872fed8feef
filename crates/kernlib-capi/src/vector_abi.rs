//! Functions that take and give x86 vector registers, for compilers to call.
//!
//! Each is compiled for AVX-512, AVX2 and SSE4.2. A caller that may not assume AVX2 gets the best of the last two that the
//! processor turns out to have, and otherwise the array function.

#![allow(improper_ctypes_definitions, reason = "the System V ABI defines how vector registers are passed")]
#![allow(unused_macros, dead_code, reason = "a build of only some functions leaves some out")]

use kernlib::by_name::Function;
use kernlib::{Avx2, Called, Float, Halve, Halved, InstructionSet, Isa, Vector};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};

/// The results of a function. C returns one register in a register, and two through memory.
#[derive(Clone, Copy)]
#[repr(C)]
struct Results<R, const N: usize>([R; N]);

/// What a method of [`Vector`] gives.
trait Vectors<T: Float, S: Isa, const N: usize> {
    fn to_array(self) -> [Vector<T, S>; N];
}

impl<T: Float, S: Isa> Vectors<T, S, 1> for Vector<T, S> {
    #[inline(always)]
    fn to_array(self) -> [Self; 1] {
        [self]
    }
}

impl<T: Float, S: Isa> Vectors<T, S, 2> for (Vector<T, S>, Vector<T, S>) {
    #[inline(always)]
    fn to_array(self) -> [Vector<T, S>; 2] {
        self.into()
    }
}

/// `f32` or `f64`.
trait Lanes: Float {
    /// The instruction set `S` with as many lanes as one of its registers has of this type.
    type In<S: Halve>: Isa;

    fn one_register<S: Halve>(isa: S) -> Self::In<S>;
}

impl Lanes for f32 {
    type In<S: Halve> = Called<S>;

    #[inline(always)]
    fn one_register<S: Halve>(isa: S) -> Called<S> {
        Called(isa)
    }
}

impl Lanes for f64 {
    type In<S: Halve> = Called<Halved<S>>;

    #[inline(always)]
    fn one_register<S: Halve>(isa: S) -> Self::In<S> {
        // SAFETY: no math function doubles the lanes.
        Called(unsafe { isa.halve() })
    }
}

#[inline(always)]
fn to_vector<T: Float, S: Isa, R>(isa: S, register: R) -> Vector<T, S> {
    const { assert!(size_of::<R>() == S::LANES * size_of::<T>()) };
    // SAFETY: the register is as large as the vector.
    unsafe { Vector::read(isa, ptr::from_ref(&register).cast()) }
}

#[inline(always)]
fn to_registers<T: Float, S: Isa, R, const N: usize>(vectors: impl Vectors<T, S, N>) -> Results<R, N> {
    const { assert!(size_of::<R>() == S::LANES * size_of::<T>()) };
    Results(vectors.to_array().map(|vector| {
        let mut register = MaybeUninit::<R>::uninit();
        // SAFETY: the vector fills the register.
        unsafe {
            vector.write(register.as_mut_ptr().cast());
            register.assume_init()
        }
    }))
}

/// Set once a call has found that the code for that instruction set is the one to run.
static USE_AVX2: AtomicBool = AtomicBool::new(false);
static USE_SSE42: AtomicBool = AtomicBool::new(false);

/// Runs `function` on the lanes of `args`, for the first call and on processors without SSE4.2.
#[cold]
fn by_arrays<R: Copy, const ARGS: usize, const N: usize>(function: &Function, args: [R; ARGS]) -> Results<R, N> {
    // Later calls must give the same bits as this one.
    let set = match InstructionSet::best() {
        InstructionSet::Avx512(_) => Avx2::detect().map_or(InstructionSet::best(), InstructionSet::Avx2),
        best => best,
    };
    USE_AVX2.store(matches!(set, InstructionSet::Avx2(_)), Ordering::Relaxed);
    USE_SSE42.store(matches!(set, InstructionSet::Sse42(_)), Ordering::Relaxed);
    let mut results = [args[0]; N];
    let inputs = args.each_ref().map(|arg| ptr::from_ref(arg).cast());
    let outputs = results.each_mut().map(|result| ptr::from_mut(result).cast());
    // SAFETY: every argument and result of such a function is a register full of its floats.
    unsafe { function.call_raw(set, &inputs, &outputs, 8 * size_of::<R>() / function.float_bits as usize) };
    Results(results)
}

/// Defines a function four times: `sse`, `avx`, `avx2` and `avx512`, after what the caller may assume. In brackets is
/// the symbol of each, if it has one.
macro_rules! forms {
    ($($definition:tt)+) => {
        kernlib::with_instruction_sets!(forms_with_features! { { $($definition)+ } });
    };
}

macro_rules! forms_with_features {
    (
        { $T:ty, $method:ident($($arg:ident),+) -> $N:literal = $index:literal,
          [$($sse:literal)?] [$($avx:literal)?] [$($avx2:literal)?] [$($avx512:literal)?] }
        Avx512 $_where:tt [$($avx512_feature:tt)+] Avx2 $_same:tt [$($avx2_feature:tt)+]
        Sse42 $_again:tt [$($sse42_feature:tt)+] $($others:tt)+
    ) => {
        use super::*;
        use std::arch::x86_64::*;

        type Element = $T;
        const FUNCTION: &Function = &kernlib::by_name::FUNCTIONS[$index];

        compiled!(avx512[$($avx512)?]: Avx512 [$($avx512_feature)+] __m512, $method($($arg),+) -> $N);
        compiled!(avx2[$($avx2)?]: Avx2 [$($avx2_feature)+] __m256, $method($($arg),+) -> $N);
        compiled!(sse42[]: Sse42 [$($sse42_feature)+] __m128, $method($($arg),+) -> $N);

        $(#[unsafe(export_name = $avx)])?
        #[target_feature(enable = "avx")]
        extern "C" fn avx($($arg: __m256),+) -> Results<__m256, $N> {
            #[target_feature(enable = "avx")]
            #[inline(never)]
            extern "C" fn in_halves($($arg: __m256),+) -> Results<__m256, $N> {
                let (low, high) = (sse($(_mm256_castps256_ps128($arg)),+), sse($(_mm256_extractf128_ps::<1>($arg)),+));
                Results(std::array::from_fn(|result| _mm256_set_m128(high.0[result], low.0[result])))
            }
            // SAFETY: the flag is set only on a processor that has these features.
            if USE_AVX2.load(Ordering::Relaxed) { unsafe { avx2($($arg),+) } } else { in_halves($($arg),+) }
        }

        $(#[unsafe(export_name = $sse)])?
        #[inline(never)]
        extern "C" fn sse($($arg: __m128),+) -> Results<__m128, $N> {
            $(#[target_feature(enable = $avx2_feature)])+
            extern "C" fn doubled($($arg: __m128),+) -> Results<__m128, $N> {
                Results(avx2($(_mm256_set_m128($arg, $arg)),+).0.map(|result| _mm256_castps256_ps128(result)))
            }
            #[inline(never)]
            extern "C" fn otherwise($($arg: __m128),+) -> Results<__m128, $N> {
                by_arrays(FUNCTION, [$($arg),+])
            }
            // SAFETY: a flag is set only on a processor that has its features.
            unsafe {
                if USE_AVX2.load(Ordering::Relaxed) {
                    doubled($($arg),+)
                } else if USE_SSE42.load(Ordering::Relaxed) {
                    sse42($($arg),+)
                } else {
                    otherwise($($arg),+)
                }
            }
        }
    };
}

/// The function on one register `$R` of an instruction set.
macro_rules! compiled {
    ($name:ident[$($symbol:literal)?]: $set:ident [$($feature:tt)+] $R:ty, $method:ident($($arg:ident),+) -> $N:literal) => {
        $(#[unsafe(export_name = $symbol)])?
        $(#[target_feature(enable = $feature)])+
        #[inline(never)]
        extern "C" fn $name($($arg: $R),+) -> Results<$R, $N> {
            // SAFETY: a caller of this form vouches for the processor.
            let isa = Element::one_register(unsafe { kernlib::$set::assume() });
            to_registers(Vector::$method($(to_vector::<Element, _, _>(isa, $arg)),+))
        }
    };
}

/// Another symbol for a form.
macro_rules! alias {
    ($symbol:ident = $form:ident) => {
        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        unsafe extern "C" fn $symbol() {
            std::arch::naked_asm!("jmp {}", sym $form)
        }
    };
}

/// SVML's `sincos`, which gives its results in the first two vector registers. No C function can.
macro_rules! in_two_registers {
    ($symbol:ident = $form:ident($register:literal: $R:ty)) => {
        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        unsafe extern "C" fn $symbol() {
            std::arch::naked_asm!(
                "push rbp",
                "mov rbp, rsp",
                "sub rsp, 128",
                "and rsp, -64",
                "mov rdi, rsp",
                "call {form}",
                concat!(in_two_registers!(@load $form), " ", $register, "0, [rsp]"),
                concat!(in_two_registers!(@load $form), " ", $register, "1, [rsp + {bytes}]"),
                "leave",
                "ret",
                form = sym $form,
                bytes = const size_of::<$R>(),
            )
        }
    };
    (@load sse) => { "movaps" };
    (@load $form:ident) => { "vmovaps" };
}

/// libmvec's `sincos`, which takes a pointer for each lane of the sines, and then for each lane of the cosines.
macro_rules! through_pointers {
    ($symbol:ident = $form:ident($R:ty; $($pointers:ident),+: $P:ty) if $feature:literal) => {
        #[unsafe(no_mangle)]
        #[target_feature(enable = $feature)]
        #[allow(unused_unsafe)]
        unsafe extern "C" fn $symbol(x: $R, $($pointers: $P),+) {
            const COUNT: usize = 2 * size_of::<$R>() / size_of::<Element>();
            // SAFETY: a caller of this form vouches for the processor and for the pointers.
            unsafe {
                let values = std::mem::transmute::<Results<$R, 2>, [Element; COUNT]>($form(x));
                let pointers = std::mem::transmute::<[$P; _], [*mut Element; COUNT]>([$($pointers),+]);
                pointers.into_iter().zip(values).for_each(|(pointer, value)| pointer.write(value));
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/vector_abi.rs"));
