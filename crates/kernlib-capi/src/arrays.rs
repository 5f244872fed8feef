//! The array functions of `kernlib.h`.

use kernlib::InstructionSet;
use kernlib::by_name::FUNCTIONS;

macro_rules! array_function {
    ($symbol:ident($($input:ident),+) -> ($($output:ident),+) = $index:literal) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $symbol(count: usize, $($input: *const u8,)+ $($output: *mut u8),+) {
            // SAFETY: the header demands of the arrays what `call_raw` does.
            unsafe { const { FUNCTIONS[$index] }.call_raw(InstructionSet::best(), &[$($input),+], &[$($output),+], count) }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/arrays.rs"));
