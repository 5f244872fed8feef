//! The processor's clock, random numbers and float modes. For its instruction sets, see
//! [`InstructionSet`](crate::InstructionSet).

use crate::Integer;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
use core::arch::asm;
use core::marker::PhantomData;

/// The cores that this process may use.
#[cfg(feature = "std")]
pub fn core_count() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The processor's counter of time, on x86-64 and AArch64. Its rate depends on the machine.
#[inline]
pub fn clock() -> Option<u64> {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction.
    return Some(unsafe { core::arch::x86_64::_rdtsc() });
    #[cfg(target_arch = "aarch64")]
    {
        let ticks;
        // SAFETY: programs may read the virtual counter.
        unsafe { asm!("mrs {}, cntvct_el0", out(reg) ticks, options(nomem, nostack, preserves_flags)) };
        return Some(ticks);
    }
    #[allow(unreachable_code, reason = "it serves the other architectures")]
    None
}

/// A number from x86's hardware generator, unless the processor has none or it has run dry for the moment.
#[inline]
pub fn rdrand<I: Integer>() -> Option<I> {
    #[cfg(target_arch = "x86_64")]
    {
        #[cfg(feature = "std")]
        let has_rdrand = std::arch::is_x86_feature_detected!("rdrand");
        #[cfg(not(feature = "std"))]
        let has_rdrand = cfg!(target_feature = "rdrand");
        let mut bits = 0;
        // SAFETY: the instruction has just been found.
        if has_rdrand && unsafe { core::arch::x86_64::_rdrand64_step(&mut bits) } == 1 {
            return Some(I::from_lane(crate::element::Lane::truncated(bits)));
        }
    }
    None
}

/// While it lives, this thread's subnormal floats count as zero, as arguments and as results. Some processors are then
/// much quicker on them. It does nothing except on x86-64 and AArch64.
#[derive(Debug)]
#[must_use = "dropping it restores the mode"]
pub struct FlushToZero {
    before: u64,
    stays_on_this_thread: PhantomData<*mut ()>,
}

impl FlushToZero {
    /// MXCSR's FTZ and DAZ, or FPCR's FZ.
    const BITS: u64 = if cfg!(target_arch = "x86_64") { 1 << 15 | 1 << 6 } else { 1 << 24 };

    /// Sets the mode.
    ///
    /// # Safety
    /// Rust assumes the default mode: it folds constants in it, and moves arithmetic across this call. No code that runs
    /// before the drop may depend for its soundness on what happens to subnormals.
    #[inline]
    pub unsafe fn set() -> Self {
        let before = float_mode();
        // SAFETY: the caller accepts the mode.
        unsafe { set_float_mode(before | Self::BITS) };
        Self { before, stays_on_this_thread: PhantomData }
    }
}

impl Drop for FlushToZero {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: this is the mode that the thread was in.
        unsafe { set_float_mode(self.before) }
    }
}

#[inline]
#[allow(unused_mut, unused_assignments, unused_unsafe, reason = "it depends on the architecture")]
fn float_mode() -> u64 {
    let mut mode = 0;
    // SAFETY: this only copies the control register to `mode`.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("stmxcsr [{}]", in(reg) &raw mut mode, options(nostack, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        asm!("mrs {}, fpcr", out(reg) mode, options(nomem, nostack, preserves_flags));
    }
    mode
}

/// # Safety
/// That of [`FlushToZero::set`].
#[inline]
#[allow(unused_variables, unused_unsafe, reason = "it depends on the architecture")]
unsafe fn set_float_mode(mode: u64) {
    // SAFETY: the caller accepts the mode.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("ldmxcsr [{}]", in(reg) &raw const mode, options(nostack));
        #[cfg(target_arch = "aarch64")]
        asm!("msr fpcr, {}", in(reg) mode, options(nostack, preserves_flags));
    }
}
