//! The thread's floating-point flags, which NumPy turns into warnings once a loop has run.

use std::ffi::c_int;

/// Some of C's `FE_` bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags(c_int);

#[cfg(target_arch = "x86_64")]
const BITS: [c_int; 4] = [0x01, 0x04, 0x08, 0x10];
#[cfg(target_arch = "aarch64")]
const BITS: [c_int; 4] = [0x01, 0x02, 0x04, 0x08];

// Each takes any bits, and touches nothing but the flags.
unsafe extern "C" {
    safe fn fetestexcept(flags: c_int) -> c_int;
    safe fn feclearexcept(flags: c_int) -> c_int;
    safe fn feraiseexcept(flags: c_int) -> c_int;
}

impl Flags {
    pub const INVALID: Self = Self(BITS[0]);
    pub const UNDERFLOW: Self = Self(BITS[3]);
    /// Those that NumPy looks at: the two above, divide-by-zero and overflow.
    pub const ALL: Self = Self(BITS[0] | BITS[1] | BITS[2] | BITS[3]);

    /// Those of these that are raised.
    #[inline]
    pub fn raised(self) -> Self {
        Self(fetestexcept(self.0))
    }

    pub fn raise(self) {
        feraiseexcept(self.0);
    }

    /// Of these, leaves just `wanted` raised.
    #[inline]
    pub fn settle(self, wanted: Self) {
        let raised = self.raised();
        if raised != wanted {
            feclearexcept(raised.0 & !wanted.0);
            feraiseexcept(wanted.0 & !raised.0);
        }
    }
}
