//! Compiles a function once for each instruction set, and chooses among the copies at run time.

/// Holds functions that use [`Vector`](crate::Vector)s, and sees to it that they are compiled with the instructions of
/// those vectors. It needs neither `unsafe` nor `RUSTFLAGS`.
///
/// - A `dispatch fn` is the way in. It is written for any `S: Isa` with an `S` as its first parameter, and is called
///   with an [`InstructionSet`](crate::InstructionSet) in that place. It is compiled once for each instruction set,
///   together with the closures in it. More type parameters may follow `S`, each with one bound.
/// - Any other function is a helper, which is inlined into its callers.
///
/// ```
/// use kernlib::{InstructionSet, Isa, LengthMismatch, Vector};
///
/// kernlib::simd! {
///     fn logistic<S: Isa>(x: Vector<f32, S>) -> Vector<f32, S> {
///         1.0 / (1.0 + (-x).exp())
///     }
///
///     pub dispatch fn swish<S: Isa>(isa: S, x: &[f32], out: &mut [f32]) -> Result<(), LengthMismatch> {
///         isa.map([x], [out], |[x]| [x * logistic(x)])
///     }
/// }
///
/// let mut out = [0.0; 3];
/// swish(InstructionSet::best(), &[-200.0, 0.0, 200.0], &mut out)?;
/// assert_eq!(out, [0.0, 0.0, 200.0]);
/// # Ok::<(), LengthMismatch>(())
/// ```
///
/// A function outside this macro gives the same results, but unless it is `#[inline(always)]` each of its operators may
/// become a call. The math methods carry their own target features, and keep their speed anywhere.
#[macro_export]
macro_rules! simd {
    () => {};
    (
        $(#[$attribute:meta])*
        $visibility:vis dispatch fn $name:ident<$S:ident: $Isa:path $(, $T:ident: $bound:path)* $(,)?>
            ($isa:ident: $_S:ty $(, $arg:ident: $ty:ty)* $(,)?) $(-> $result:ty)? $body:block
        $($rest:tt)*
    ) => {
        $(#[$attribute])*
        $visibility fn $name<$($T: $bound),*>($isa: $crate::InstructionSet $(, $arg: $ty)*) $(-> $result)? {
            fn proof<S: $Isa>(isa: S) -> S {
                isa
            }
            $crate::with_instruction_sets! { $crate::simd! {
                @match $isa $S
                { fn copy<$($T: $bound),*>($isa: $S $(, $arg: $ty)*) $(-> $result)? $body }
                { copy::<$($T),*>(proof($isa) $(, $arg)*) }
            } }
        }
        $crate::simd! { $($rest)* }
    };
    (@match $isa:ident $S:ident { $copy:item } $call:block $($set:ident [$where:meta] [$($feature:tt)*])+) => {
        match $isa {$(
            #[cfg($where)]
            $crate::InstructionSet::$set($isa) => {
                type $S = $crate::$set;
                $(#[target_feature(enable = $feature)])*
                #[inline]
                $copy
                #[allow(unused_unsafe)]
                // SAFETY: the value in this variant proves that the processor has these features.
                unsafe { $call }
            }
        )+}
    };
    ($helper:item $($rest:tt)*) => {
        #[inline(always)]
        $helper
        $crate::simd! { $($rest)* }
    };
}
