//! The forms that a compiler calls under a condition.
//!
//! An idle lane may hold anything. It is given the arguments of an active one, so that it neither raises an exception nor
//! sends the vector down a rare path.

use super::lanes;
use core::hint::select_unpredictable;
use core::ptr;
use kernlib::Element;

/// Gives each idle lane of the registers `args` what the first active one has. It is false if none is active.
///
/// A mask is a register whose idle lanes are zero, or else a `u32` with a bit for each lane.
#[inline(always)]
pub fn fill<T: Element, R: Copy, M, const ARGS: usize>(args: &mut [R; ARGS], mut mask: M) -> bool
where
    T::Unsigned: Into<u64>,
{
    let count = size_of::<R>() / size_of::<T>();
    // SAFETY: the arguments are registers, and the mask is one or else a `u32`.
    unsafe {
        let mut is_active = |lane: usize| match size_of::<M>() {
            4 => lanes::<u32, M>(&mut mask)[0] & 1 << lane != 0,
            _ => lanes::<T::Unsigned, M>(&mut mask)[lane].into() != 0,
        };
        let active = (0..count).fold(0, |bits, lane| bits | u32::from(is_active(lane)) << lane);
        for arg in args {
            let (spare, mut filled) = (lanes::<T::Unsigned, R>(arg)[active.trailing_zeros() as usize % count], *arg);
            for (lane, value) in lanes::<T::Unsigned, R>(&mut filled).iter_mut().enumerate() {
                *value = select_unpredictable(is_active(lane), *value, spare);
            }
            // LLVM would write only the idle lanes, and reading the register would then stall.
            ptr::write_volatile(arg, filled);
        }
        active != 0
    }
}

/// A copy of [`fill`] with the instructions of each form, which all its functions share.
macro_rules! fillers {
    ($($name:ident($R:ty, $M:ty) if $feature:literal;)+) => {$(
        #[target_feature(enable = $feature)]
        #[inline(never)]
        pub extern "C" fn $name<T: kernlib::Element, const ARGS: usize>(args: &mut [$R; ARGS], mask: $M) -> bool
        where
            T::Unsigned: Into<u64>,
        {
            super::masked::fill::<T, $R, $M, ARGS>(args, mask)
        }
    )+};
}

/// A symbol for one result of a form, with a mask after the arguments. Its idle lanes are unspecified.
macro_rules! masked {
    ($symbol:ident = $form:ident($($arg:ident),+: $R:ty)[$result:literal] if $feature:literal, $fill:ident($M:ty)) => {
        export!($feature fn $symbol($($arg: $R,)+ mask: $M) -> $R {
            let mut args = [$($arg),+];
            if !$fill::<Element, _>(&mut args, mask) {
                return args[0];
            }
            let [$($arg),+] = args;
            // SAFETY: a caller of this form vouches for the processor.
            unsafe { $form($($arg),+).0[$result] }
        });
    };
}
