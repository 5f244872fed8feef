//! The instruction sets, and which of them this processor has.

use crate::math::{self, Math};
use crate::pace::{Free, Frugal, Hasty, InStep, Pace};
use crate::register::{self, Lower, Narrow, Pair, Register};
use crate::{Element, LengthMismatch, Vector};
use core::fmt::{self, Debug};
use core::mem::MaybeUninit;
use kernlib_host::{Instructions, with_instruction_sets};

/// An instruction set. A value of such a type has no size, and proves that this processor has the instructions.
///
/// Get one as the first parameter of a `dispatch fn` in [`simd!`](crate::simd).
pub trait Isa: Backend + Copy + Debug + Send + Sync + 'static {
    /// The lanes of a [`Vector`], whatever its element type: as many as a register has of `f32`.
    const LANES: usize = <Self::Narrow as Register>::LANES;

    /// The vector with `value` in every lane.
    #[inline(always)]
    fn splat<T: Element>(self, value: T) -> Vector<T, Self> {
        Vector::splat(self, value)
    }

    /// The same instructions on twice the lanes. That speeds up a formula whose steps mostly wait for each other.
    #[inline(always)]
    fn twice(self) -> Twice<Self> {
        Twice(self)
    }

    /// Sets `outputs` to `formula` of `inputs`, a vector at a time, in one inlined loop.
    ///
    /// The slices may have any length and alignment. In a last vector that they do not fill, the spare lanes repeat the
    /// last element, and their results are dropped. [`simd!`](crate::simd) has an example.
    ///
    /// # Errors
    /// If the slices differ in length. Nothing is written then.
    #[inline(always)]
    fn map<T: Element, U: Element, const INPUTS: usize, const OUTPUTS: usize>(
        self,
        inputs: [&[T]; INPUTS],
        outputs: [&mut [U]; OUTPUTS],
        formula: impl FnMut([Vector<T, Self>; INPUTS]) -> [Vector<U, Self>; OUTPUTS],
    ) -> Result<(), LengthMismatch> {
        crate::slices::map(self, inputs, outputs, formula)
    }

    /// Replaces each element of `slice` by `formula` of it, as [`map`](Self::map) does.
    #[inline(always)]
    fn map_in_place<T: Element>(self, slice: &mut [T], formula: impl FnMut(Vector<T, Self>) -> Vector<T, Self>) {
        crate::slices::map_in_place(self, slice, formula);
    }
}

/// What the crate itself needs of an [`Isa`].
pub trait Backend: Sized {
    /// The instruction set that this is, or multiplies the lanes of.
    type Base: Isa;
    type Narrow: Narrow<Isa = Self::Base, Lane = u32>;
    /// The math functions, as traced for its profile.
    type Math: Math<f32> + Math<f64>;
    type Pace: Pace;

    /// # Safety
    /// The processor must have the instructions.
    unsafe fn assume() -> Self;

    fn base(self) -> Self::Base;

    /// Runs `body`, an `#[inline(always)]` closure, with the target features on.
    fn enabled<R>(self, body: impl FnOnce() -> R) -> R;

    /// Like `enabled`, in a cold function of its own.
    fn outlined<R>(self, body: impl Fn() -> R) -> R;
}

/// The instruction set `S` with twice its lanes; see [`Isa::twice`].
#[derive(Clone, Copy, Debug)]
pub struct Twice<S>(S);

/// The instruction set `S` in a function that is called once for each register, as those of the C vector ABI are.
#[derive(Clone, Copy, Debug)]
pub struct Called<S>(pub S);

/// The instruction set `S` for math functions that give up on a vector with a rare lane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hopeful<S>(pub S);

/// The instruction set `S` with half its lanes, so that a vector of `f64` is one register; see [`Halve`].
#[derive(Clone, Copy, Debug)]
pub struct Halved<S>(S);

/// An instruction set that can compute one register of `f64`.
pub trait Halve: Isa {
    /// Its register of as many 32-bit lanes.
    type Half: Narrow<Isa = Self::Base, Lane = u32>;

    /// The same instructions on that many lanes.
    ///
    /// # Safety
    /// [`Isa::twice`] must not be called on the result, whose registers are larger than their lanes.
    #[inline(always)]
    unsafe fn halve(self) -> Halved<Self> {
        Halved(self)
    }
}

macro_rules! wrappers {
    ($($wrapper:ident<$bound:ident>: $narrow:ty, $pace:ty;)+) => {$(
        impl<S: $bound> Isa for $wrapper<S> {}

        impl<S: $bound> Backend for $wrapper<S> {
            type Base = S::Base;
            type Narrow = $narrow;
            type Math = S::Math;
            type Pace = $pace;

            #[inline(always)]
            unsafe fn assume() -> Self {
                // SAFETY: the caller vouches for the same instructions.
                Self(unsafe { S::assume() })
            }

            #[inline(always)]
            fn base(self) -> S::Base {
                const { assert!(Self::LANES <= crate::slices::MAX_LANES, "a vector has at most 64 lanes") };
                self.0.base()
            }

            #[inline(always)]
            fn enabled<R>(self, body: impl FnOnce() -> R) -> R {
                self.0.enabled(body)
            }

            #[inline(always)]
            fn outlined<R>(self, body: impl Fn() -> R) -> R {
                self.0.outlined(body)
            }
        }
    )+};
}

wrappers! {
    Twice<Isa>: Pair<S::Narrow>, InStep;
    Called<Isa>: S::Narrow, Frugal;
    Hopeful<Isa>: S::Narrow, Hasty;
    Halved<Halve>: S::Half, S::Pace;
}

macro_rules! instruction_sets {
    (
        { $($(#[$doc:meta])* $narrow:ty, $half:ty, $math:ty;)+ }
        $($set:ident [$where:meta] [$($feature:tt)*])+
    ) => {
        /// An instruction set that this processor has, as chosen at run time.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum InstructionSet {
            $($(#[$doc])* #[cfg($where)] $set($set),)+
        }

        impl InstructionSet {
            /// Those that this processor has, best first. Without `std`, those that the build's target features allow.
            #[inline]
            pub fn available() -> impl Iterator<Item = Self> + Clone {
                [$(#[cfg($where)] $set::detect().map(Self::$set)),+].into_iter().flatten()
            }

            /// The name in lower case, such as `avx2`.
            pub fn name(self) -> &'static str {
                match self {
                    $(#[cfg($where)] Self::$set(_) => Instructions::$set.name(),)+
                }
            }

            /// Its [`Isa::LANES`].
            #[inline]
            pub fn lanes(self) -> usize {
                match self {
                    $(#[cfg($where)] Self::$set(_) => $set::LANES,)+
                }
            }
        }

        $(
            $(#[$doc])*
            #[cfg($where)]
            #[derive(Clone, Copy, Debug, PartialEq, Eq)]
            pub struct $set(());

            #[cfg($where)]
            impl $set {
                /// The proof that this processor has the instructions, if it does.
                #[inline]
                pub fn detect() -> Option<Self> {
                    Instructions::$set.is_available().then_some(Self(()))
                }

                /// The proof, without asking the processor.
                ///
                /// # Safety
                /// It must have the instructions.
                #[inline(always)]
                pub const unsafe fn assume() -> Self {
                    Self(())
                }
            }

            #[cfg($where)]
            impl Isa for $set {}

            #[cfg($where)]
            impl From<$set> for InstructionSet {
                #[inline]
                fn from(set: $set) -> Self {
                    Self::$set(set)
                }
            }

            #[cfg($where)]
            impl Halve for $set {
                type Half = $half;
            }

            #[cfg($where)]
            #[allow(unused_unsafe, reason = "the portable fallback has no target features")]
            impl Backend for $set {
                type Base = Self;
                type Narrow = $narrow;
                type Math = $math;
                type Pace = Free;

                #[inline(always)]
                unsafe fn assume() -> Self {
                    Self(())
                }

                #[inline(always)]
                fn base(self) -> Self {
                    self
                }

                #[inline(always)]
                fn enabled<R>(self, body: impl FnOnce() -> R) -> R {
                    $(#[target_feature(enable = $feature)])*
                    #[inline]
                    fn enabled<R>(body: impl FnOnce() -> R) -> R {
                        body()
                    }
                    // SAFETY: `self` proves that the processor has these features.
                    unsafe { enabled(body) }
                }

                #[inline(always)]
                fn outlined<R>(self, body: impl Fn() -> R) -> R {
                    // `extern "C"` cannot unwind. LLVM overlooks that a call is cold if it may.
                    $(#[target_feature(enable = $feature)])*
                    #[cold]
                    #[inline(never)]
                    extern "C" fn outlined<R>(body: &impl Fn() -> R, result: &mut MaybeUninit<R>) {
                        result.write(body());
                    }
                    let mut result = MaybeUninit::uninit();
                    // SAFETY: `self` proves that the processor has these features, and the call writes the result.
                    unsafe {
                        outlined(&body, &mut result);
                        result.assume_init()
                    }
                }
            }
        )+
    };
}

with_instruction_sets!(instruction_sets! {{
    /// AVX-512 as in x86-64-v4 (F, BW, CD, DQ and VL): 16 lanes.
    register::avx512::Zmm32, Lower<register::avx512::Zmm32>, math::ForAvx512;
    /// AVX2 with FMA, as in x86-64-v3: 8 lanes.
    register::avx2::Ymm32, Lower<register::avx2::Ymm32>, math::ForAvx2;
    /// SSE4.2, as in x86-64-v2: 4 lanes, and no fused multiply-add.
    register::sse42::Xmm32, Lower<register::sse42::Xmm32>, math::ForUnfused;
    /// AArch64's NEON: 4 lanes.
    register::neon::Quad32, Lower<register::neon::Quad32>, math::ForNeon;
    /// Plain Rust for any processor: 1 lane, and no fused multiply-add.
    u32, u32, math::ForUnfused;
}});

impl Portable {
    /// The proof, which every processor has.
    pub const NEW: Self = Self(());
}

impl InstructionSet {
    /// The best that is [available](Self::available), or the one that the environment variable `KERNLIB_ISA` names if
    /// that is available. It is chosen once.
    #[inline]
    pub fn best() -> Self {
        #[cfg(feature = "std")]
        {
            static BEST: std::sync::LazyLock<InstructionSet> = std::sync::LazyLock::new(InstructionSet::chosen);
            *BEST
        }
        #[cfg(not(feature = "std"))]
        Self::chosen()
    }

    /// The one of that [name](Self::name), if it is [available](Self::available).
    pub fn named(name: &str) -> Option<Self> {
        Self::available().find(|set| set.name() == name)
    }

    #[inline]
    fn chosen() -> Self {
        Self::named(Instructions::best().name()).unwrap_or(Self::Portable(Portable::NEW))
    }
}

impl fmt::Display for InstructionSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
