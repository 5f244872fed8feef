//! True values from glibc's functions of 128-bit floats.

use super::contestants::{address, open};
use anyhow::{Context, Result};
use kernlib_ir::Format;
use libloading::Library;
use std::arch::x86_64::__m128i;
use std::ffi::c_void;
use std::mem::transmute;
use std::path::Path;

/// A `_Float128`, which is passed as a vector is.
type Quad = __m128i;

/// The libraries that compute with such floats.
pub struct Quads {
    libm: Library,
    libgcc: Library,
}

impl Quads {
    pub fn open() -> Result<Self> {
        Ok(Self { libm: open(Path::new("libm.so.6"))?, libgcc: open(Path::new("libgcc_s.so.1"))? })
    }

    /// The error in ULP of a finite result of the function `name`, given its arguments. One of a single argument ignores
    /// the second.
    #[allow(improper_ctypes_definitions, reason = "the System V ABI defines how vector registers are passed")]
    pub fn error_of(&self, name: &str, format: Format) -> Result<impl Fn(f64, f64, f64) -> f64> {
        type Binary = extern "C" fn(Quad, Quad) -> Quad;
        let find = |library, symbol: &str| address(library, symbol).with_context(|| format!("there is no {symbol}"));
        // SAFETY: these are their signatures, but for a second argument, which the ABI lets a caller pass to any.
        let (function, subtract, widen, narrow) = unsafe {
            (
                transmute::<*const c_void, Binary>(find(&self.libm, &format!("{name}f128"))?),
                transmute::<*const c_void, Binary>(find(&self.libgcc, "__subtf3")?),
                transmute::<*const c_void, extern "C" fn(f64) -> Quad>(find(&self.libgcc, "__extenddftf2")?),
                transmute::<*const c_void, extern "C" fn(Quad) -> f64>(find(&self.libgcc, "__trunctfdf2")?),
            )
        };
        Ok(move |result, x, y| {
            let truth = function(widen(x), widen(y));
            let (double, single) = (narrow(truth).abs(), narrow(truth).abs() as f32);
            let unit =
                if format == Format::Double { double.next_up() - double } else { (single.next_up() - single).into() };
            narrow(subtract(widen(result), truth)).abs() / unit
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::f64::consts::E;

    #[test]
    fn the_floats_on_either_side_of_a_true_value_are_within_one_ulp() {
        let quads = Quads::open().unwrap();
        let error = quads.error_of("exp", Format::Double).unwrap();
        // e exceeds its double by 1.4456e-16, where doubles are 4.4409e-16 apart.
        let errors = [E.next_down(), E, E.next_up()].map(|result| format!("{:.3}", error(result, 1.0, 0.0)));
        assert_eq!(errors, ["1.326", "0.326", "0.674"]);
        assert_eq!(quads.error_of("pow", Format::Single).unwrap()(9f32.next_up().into(), 3.0, 2.0), 1.0);
    }
}
