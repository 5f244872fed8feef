//! The thread's floating-point flags, which NumPy turns into warnings once a loop has run.
//!
//! C's `fetestexcept` and `feraiseexcept` also tend to the x87, and would take longer than a short loop does.

use std::arch::asm;

/// Some bits of the status register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags(u32);

#[cfg(target_arch = "x86_64")]
mod register {
    use super::asm;

    /// Invalid, divide-by-zero, overflow and underflow.
    pub const BITS: [u32; 4] = [0x01, 0x04, 0x08, 0x10];

    #[inline(always)]
    pub fn read() -> u32 {
        let mut status = 0;
        // SAFETY: it writes four bytes there.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut status, options(nostack, preserves_flags)) };
        status
    }

    pub fn toggle(flags: u32) {
        // SAFETY: only flags change, which no Rust code relies on.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &(read() ^ flags), options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod register {
    use super::asm;

    /// Invalid, divide-by-zero, overflow and underflow.
    pub const BITS: [u32; 4] = [0x01, 0x02, 0x04, 0x08];

    #[inline(always)]
    pub fn read() -> u32 {
        let status: u64;
        // SAFETY: it only reads the register.
        unsafe { asm!("mrs {}, fpsr", out(reg) status, options(nostack, preserves_flags)) };
        status as u32
    }

    pub fn toggle(flags: u32) {
        // SAFETY: only flags change, which no Rust code relies on.
        unsafe { asm!("msr fpsr, {}", in(reg) u64::from(read() ^ flags), options(nostack)) };
    }
}

use register::BITS;

impl Flags {
    pub const INVALID: Self = Self(BITS[0]);
    pub const UNDERFLOW: Self = Self(BITS[3]);
    /// Those that NumPy looks at.
    pub const ALL: Self = Self(BITS[0] | BITS[1] | BITS[2] | BITS[3]);

    /// Those of these that are raised.
    #[inline(always)]
    pub fn raised(self) -> Self {
        Self(register::read() & self.0)
    }

    pub fn raise(self) {
        self.settle(self);
    }

    /// Of these, leaves just `wanted` raised.
    #[inline(always)]
    pub fn settle(self, wanted: Self) {
        let wrong = self.raised().0 ^ wanted.0;
        if wrong != 0 {
            register::toggle(wrong);
        }
    }
}
