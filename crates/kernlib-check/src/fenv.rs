//! This thread's floating-point exceptions, through the C library.

use crate::Result;
use kernlib_ir::trace::Exception;
use std::ffi::c_int;

unsafe extern "C" {
    safe fn feclearexcept(flags: c_int) -> c_int;
    safe fn fetestexcept(flags: c_int) -> c_int;
    #[cfg(target_env = "gnu")]
    fn feenableexcept(flags: c_int) -> c_int;
    #[cfg(target_env = "gnu")]
    safe fn fedisableexcept(flags: c_int) -> c_int;
}

/// The `FE_` constants, in the order of [`Exception::ALL`].
const FLAGS: [c_int; 3] = if cfg!(target_arch = "x86_64") { [1, 4, 8] } else { [1, 2, 4] };
const ALL: c_int = FLAGS[0] | FLAGS[1] | FLAGS[2];

/// The exceptions that `action` raises. It then runs once more with traps on for all the others, as a program may have them.
pub fn raised_by(mut action: impl FnMut() -> Result<()>) -> Result<Vec<Exception>> {
    feclearexcept(ALL);
    action()?;
    let raised = fetestexcept(ALL);
    #[cfg(target_env = "gnu")]
    {
        // SAFETY: the action has just run without raising these.
        unsafe { feenableexcept(ALL & !raised) };
        let outcome = action();
        fedisableexcept(ALL);
        outcome?;
    }
    Ok(Exception::ALL.into_iter().zip(FLAGS).filter(|(_, flag)| raised & flag != 0).map(|(each, _)| each).collect())
}
