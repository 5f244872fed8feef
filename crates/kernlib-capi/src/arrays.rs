//! The array functions of `kernlib.h`.

use kernlib::InstructionSet;
use kernlib::by_name::FUNCTIONS;
use std::sync::OnceLock;

/// The best instruction set. Asking for it in every call would make each save its arguments first.
static BEST: OnceLock<InstructionSet> = OnceLock::new();

macro_rules! array_function {
    ($symbol:ident($($input:ident),+) -> ($($output:ident),+) = $index:literal) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $symbol(count: usize, $($input: *const u8,)+ $($output: *mut u8),+) {
            #[cold]
            #[inline(never)]
            unsafe extern "C" fn first_call(count: usize, $($input: *const u8,)+ $($output: *mut u8),+) {
                BEST.get_or_init(InstructionSet::best);
                // SAFETY: these are the same arguments.
                unsafe { $symbol(count, $($input,)+ $($output),+) }
            }
            // SAFETY: the header demands of the arrays what `call_raw` does.
            unsafe {
                match BEST.get() {
                    Some(&set) => const { FUNCTIONS[$index] }.call_raw(set, &[$($input),+], &[$($output),+], count),
                    None => first_call(count, $($input,)+ $($output),+),
                }
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/arrays.rs"));
