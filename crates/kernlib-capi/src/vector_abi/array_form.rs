//! The forms that pass their lanes to the array function.

use super::{Results, lanes};
use crate::instruction_set::{BEST, NARROW};
use core::ptr;
use kernlib::by_name::Function;

/// The array form of a function.
pub struct ArrayForm {
    pub function: Function,
    /// For each argument and then each result, whether it is an `int` in the low half of a double's lane.
    pub half_lanes: &'static [bool],
}

impl ArrayForm {
    /// Runs it on the lanes of the registers `args`.
    ///
    /// A register is written whole, as reading one of several recent writes would stall. So each form has a copy of this
    /// with its own instructions, which all its functions share.
    #[inline(always)]
    pub fn call<R: Copy, const ARGS: usize, const N: usize>(&self, mut args: [R; ARGS]) -> Results<R, N> {
        let set = if size_of::<R>() > 32 { BEST.get() } else { NARROW.get() };
        let (words, mut results) = (size_of::<R>() / 4, [args[0]; N]);
        for (arg, _) in args.iter_mut().zip(self.half_lanes).filter(|(_, is_half)| **is_half) {
            shuffle(arg, |word| 2 * word % words);
        }
        let inputs = args.each_ref().map(|arg| ptr::from_ref(arg).cast());
        let outputs = results.each_mut().map(|result| ptr::from_mut(result).cast());
        let len = if self.function.float_bits == 64 { words / 2 } else { words };
        // SAFETY: each register starts with that many elements.
        unsafe { self.function.call_raw(set, &inputs, &outputs, len) };
        for (result, _) in results.iter_mut().zip(&self.half_lanes[ARGS..]).filter(|(_, is_half)| **is_half) {
            shuffle(result, |word| word / 2);
        }
        Results(results)
    }
}

/// Gives each 32 bits of a register those that were at `source` of their place.
#[inline(always)]
fn shuffle<R: Copy>(register: &mut R, source: impl Fn(usize) -> usize) {
    let [mut old, mut new] = [*register; 2];
    // SAFETY: both are registers, and a volatile write is not split.
    unsafe {
        let old = lanes::<u32, R>(&mut old);
        for (place, word) in lanes::<u32, R>(&mut new).iter_mut().enumerate() {
            *word = old[source(place)];
        }
        ptr::write_volatile(register, new);
    }
}

/// Defines copies of [`ArrayForm::call`].
macro_rules! array_calls {
    ($($name:ident($R:ty) if $feature:literal;)+) => {$(
        #[target_feature(enable = $feature)]
        #[inline(never)]
        pub extern "C" fn $name<const ARGS: usize, const N: usize>(form: &ArrayForm, args: &[$R; ARGS]) -> Results<$R, N> {
            form.call(*args)
        }
    )+};
}

/// A form of one function.
macro_rules! array_form {
    ($form:ident($($arg:ident),+: $R:ty) -> $N:literal = $call:ident if $feature:literal) => {
        #[target_feature(enable = $feature)]
        #[inline]
        fn $form($($arg: $R),+) -> Results<$R, $N> {
            $call(&ARRAY_FORM, &[$($arg),+])
        }
    };
}
