//! Makes C functions of Rust ones, with types that the compiler holds to those of the dispatch table.

use super::arguments::FromC;
use super::replies::Reply;
use crate::Result;

/// A function that can be an entry point. `Shape` only tells the implementations apart.
pub trait Entry<Shape>: Copy {
    type C;
    const C: Self::C;
}

/// The C function that calls `function`.
pub const fn entry<Shape, F: Entry<Shape>>(_function: F) -> Option<F::C> {
    const { assert!(size_of::<F>() == 0, "an entry point is a function's name") };
    Some(F::C)
}

/// For functions with the parameters `A`, whose reply takes the further parameters `T`.
macro_rules! implement {
    ([$($A:ident)*] [$($T:ident)*]) => {
        impl<F, R, $($A: FromC,)* $($T,)*> Entry<(R, ($($A,)*), ($($T,)*))> for F
        where
            F: Fn($($A),*) -> Result<R> + Copy,
            R: Reply<Tail = ($($T,)*)>,
        {
            type C = unsafe extern "C" fn($($A::C,)* $($T,)*) -> R::C;
            const C: Self::C = {
                #[allow(non_snake_case, reason = "each parameter is named after its type")]
                unsafe extern "C" fn call<F, R, $($A: FromC,)* $($T,)*>($($A: $A::C,)* $($T: $T,)*) -> R::C
                where
                    F: Fn($($A),*) -> Result<R> + Copy,
                    R: Reply<Tail = ($($T,)*)>,
                {
                    // SAFETY: `entry` had an `F`, which has no bytes and may be copied. The program that calls vouches
                    // that its pointers are as OpenCL's specification demands.
                    unsafe { R::deliver(|| std::mem::zeroed::<F>()($($A::from_c($A)?),*), ($($T,)*)) }
                }
                call::<F, R, $($A,)* $($T,)*>
            };
        }
    };
    ($($first:ident $($rest:ident)*)?) => {
        implement!([$($first $($rest)*)?] []);
        implement!([$($first $($rest)*)?] [W]);
        implement!([$($first $($rest)*)?] [W X Y]);
        implement!([$($first $($rest)*)?] [W X Y Z]);
        $(implement!($($rest)*);)?
    };
}

implement!(A B D E G H I J K L M);
