//! The array functions of `kernlib.h`.

#![allow(unused_macros, reason = "a build of only some functions leaves some out")]

use crate::instruction_set::BEST;
use kernlib::by_name::{FUNCTIONS, Function, Storage, Strided};

/// A function of floats or doubles that lie side by side.
macro_rules! array_function {
    ($symbol:ident($($input:ident),+) -> ($($output:ident),+) = $index:literal) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $symbol(count: usize, $($input: *const u8,)+ $($output: *mut u8),+) {
            // Choosing in the function itself would make every call save its arguments first.
            #[cold]
            #[inline(never)]
            unsafe extern "C" fn first_call(count: usize, $($input: *const u8,)+ $($output: *mut u8),+) {
                BEST.get();
                // SAFETY: these are the same arguments.
                unsafe { $symbol(count, $($input,)+ $($output),+) }
            }
            // SAFETY: the header demands of the arrays what `call_raw` does.
            unsafe {
                match BEST.if_made() {
                    Some(set) => const { FUNCTIONS[$index] }.call_raw(set, &[$($input),+], &[$($output),+], count),
                    None => first_call(count, $($input,)+ $($output),+),
                }
            }
        }
    };
}

/// Any other. Each column is its first element and its stride in bytes, for the arguments and then the results.
macro_rules! staged_function {
    ($symbol:ident($($param:ident: $ty:ty),+) = $index:literal in $storage:ident of $(($first:expr, $stride:expr)),+) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $symbol(count: usize, $($param: $ty),+) {
            let columns = [$(Strided { first: $first, stride: $stride }),+];
            // SAFETY: the header demands of the arrays what `call_strided` does.
            unsafe { call_strided(const { &FUNCTIONS[$index] }, Storage::$storage, &columns, count) }
        }
    };
}

/// # Safety
/// As for [`Function::call_strided`].
#[inline(never)]
unsafe fn call_strided(function: &Function, storage: Storage, columns: &[Strided], count: usize) {
    let (inputs, outputs) = columns.split_at(function.input_sizes().len());
    // SAFETY: the caller vouches for the columns.
    unsafe { function.call_strided(BEST.get(), storage, inputs, outputs, count) }
}

include!(concat!(env!("OUT_DIR"), "/arrays.rs"));
