//! Chooses the instruction set as `InstructionSet::best` does, but without Rust's standard library, which a program
//! that is linked statically would otherwise get.

use core::ffi::CStr;
use core::mem::transmute;
use core::sync::atomic::{AtomicU8, Ordering::Relaxed};
use kernlib::{InstructionSet, Portable};
use kernlib_host::Instructions;

/// The best instruction set, or the one that `KERNLIB_ISA` names.
pub static BEST: Choice = Choice::unmade();
/// The same, but AVX2 in place of AVX-512. Callers with narrower registers get this one.
pub static NARROW: Choice = Choice::unmade();

/// An instruction set that the first call chooses. Threads that race to do so choose the same.
pub struct Choice(AtomicU8);

impl Choice {
    const fn unmade() -> Self {
        Self(AtomicU8::new(to_byte(None)))
    }

    /// The choice, if a call has made it.
    #[inline(always)]
    pub fn if_made(&self) -> Option<InstructionSet> {
        // SAFETY: every byte in it comes from `to_byte`.
        unsafe { transmute::<u8, Option<InstructionSet>>(self.0.load(Relaxed)) }
    }

    #[inline(always)]
    pub fn get(&self) -> InstructionSet {
        self.if_made().unwrap_or_else(|| self.make())
    }

    #[cold]
    #[inline(never)]
    fn make(&self) -> InstructionSet {
        // SAFETY: C forbids changing the environment while another thread may read it.
        let wanted = unsafe { libc::getenv(c"KERNLIB_ISA".as_ptr()).as_ref().map(|name| CStr::from_ptr(name)) };
        let named = available().find(|(name, _)| Some(name.as_bytes()) == wanted.map(CStr::to_bytes));
        let mut set = named.or_else(|| available().next()).map_or(Portable::NEW.into(), |(_, set)| set);
        if core::ptr::eq(self, &NARROW) && set.lanes() > 8 {
            set = InstructionSet::available().find(|set| set.lanes() <= 8).unwrap_or(set);
        }
        self.0.store(to_byte(Some(set)), Relaxed);
        set
    }
}

const fn to_byte(set: Option<InstructionSet>) -> u8 {
    // SAFETY: no variant has data, so the one byte is the tag.
    unsafe { transmute(set) }
}

/// Those that the processor has, best first, with their names.
fn available() -> impl Iterator<Item = (&'static str, InstructionSet)> {
    macro_rules! detected {
        ($($set:ident [$where:meta] $features:tt)+) => {
            [$(#[cfg($where)] kernlib::$set::detect().map(|set| (const { Instructions::$set.name() }, set.into()))),+]
        };
    }
    kernlib::with_instruction_sets!(detected! {}).into_iter().flatten()
}
