//! The forms of a vector function on x86-64.
//!
//! Each is compiled for AVX-512, AVX2 and SSE4.2. A caller that may not assume AVX2 gets the best of the last two that the
//! processor turns out to have, and otherwise the array function.

use super::{ArrayForm, InstructionSet, NARROW, Results};
pub use core::arch::x86_64::*;

array_calls! {
    array_xmm(__m128) if "sse2";
    array_avx(__m256) if "avx";
    array_avx2(__m256) if "avx2";
    array_avx512(__m512) if "avx512f";
}

/// With AVX2 the array function is quicker on a whole register than on half of one.
#[inline(never)]
pub extern "C" fn array_sse<const ARGS: usize, const N: usize>(
    form: &ArrayForm,
    args: &[__m128; ARGS],
) -> Results<__m128, N> {
    #[target_feature(enable = "avx2")]
    fn doubled<const ARGS: usize, const N: usize>(form: &ArrayForm, args: &[__m128; ARGS]) -> Results<__m128, N> {
        Results(form.call(args.map(|arg| _mm256_set_m128(arg, arg))).0.map(|result| _mm256_castps256_ps128(result)))
    }
    // SAFETY: the choice proves that the processor has AVX2, and every one has SSE2.
    unsafe {
        match NARROW.if_made() {
            Some(InstructionSet::Avx2(_)) => doubled(form, args),
            _ => array_xmm(form, args),
        }
    }
}

fillers! {
    fill_sse(__m128, __m128) if "sse2";
    fill_avx(__m256, __m256) if "avx";
    fill_avx2(__m256, __m256) if "avx2";
    fill_avx512(__m512, u32) if "avx512f";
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
        { $method:ident($($arg:ident),+) -> $N:literal
          [$($sse:literal)?] [$($avx:literal)?] [$($avx2:literal)?] [$($avx512:literal)?] }
        Avx512 $_where:tt [$($avx512_feature:tt)+] Avx2 $_same:tt [$($avx2_feature:tt)+]
        Sse42 $_again:tt [$($sse42_feature:tt)+] $($others:tt)+
    ) => {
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
                Results(core::array::from_fn(|result| _mm256_set_m128(high.0[result], low.0[result])))
            }
            match NARROW.if_made() {
                // SAFETY: the choice proves that the processor has these features.
                Some(InstructionSet::Avx2(_)) => unsafe { avx2($($arg),+) },
                _ => in_halves($($arg),+),
            }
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
                array_sse(&ARRAY_FORM, &[$($arg),+])
            }
            // SAFETY: the choice proves that the processor has its features.
            unsafe {
                match NARROW.if_made() {
                    Some(InstructionSet::Avx2(_)) => doubled($($arg),+),
                    Some(InstructionSet::Sse42(_)) => sse42($($arg),+),
                    _ => otherwise($($arg),+),
                }
            }
        }
    };
}

/// A function for compilers to call.
macro_rules! export {
    ($feature:literal fn $symbol:ident($($param:ident: $ty:ty),+) -> $R:ty $body:block) => {
        #[unsafe(no_mangle)]
        #[target_feature(enable = $feature)]
        unsafe extern "C" fn $symbol($($param: $ty),+) -> $R $body
    };
}

/// Another symbol for a form.
macro_rules! alias {
    ($symbol:ident = $form:ident) => {
        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        unsafe extern "C" fn $symbol() {
            core::arch::naked_asm!("jmp {}", sym $form)
        }
    };
}

/// SVML's `sincos`, which gives its results in the first two vector registers. No C function can.
macro_rules! in_two_registers {
    ($symbol:ident = $form:ident($register:literal: $R:ty)) => {
        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        unsafe extern "C" fn $symbol() {
            core::arch::naked_asm!(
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
                let values = core::mem::transmute::<Results<$R, 2>, [Element; COUNT]>($form(x));
                let pointers = core::mem::transmute::<[$P; _], [*mut Element; COUNT]>([$($pointers),+]);
                pointers.into_iter().zip(values).for_each(|(pointer, value)| pointer.write(value));
            }
        }
    };
}
