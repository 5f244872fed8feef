//! The functions of formulas in double, which is quick, and fine enough to judge half and float by.

use super::{Real, bessel};
use std::ffi::c_int;

// The C library's.
unsafe extern "C" {
    safe fn j0(x: f64) -> f64;
    safe fn j1(x: f64) -> f64;
    safe fn jn(n: c_int, x: f64) -> f64;
    safe fn y0(x: f64) -> f64;
    safe fn y1(x: f64) -> f64;
    safe fn yn(n: c_int, x: f64) -> f64;
}

impl Real for f64 {
    fn of(value: f64) -> Self {
        value
    }

    fn to_double(&self) -> f64 {
        *self
    }

    fn apply(name: &str, operands: &[Self]) -> Option<Self> {
        Some(match (name, operands) {
            ("pi", []) => std::f64::consts::PI,
            ("abs", &[x]) => x.abs(),
            ("cbrt", &[x]) => core_math::cbrt(x),
            ("cospi", &[x]) => core_math::cospi(x),
            ("erf", &[x]) => core_math::erf(x),
            ("erfc", &[x]) => core_math::erfc(x),
            ("exp", &[x]) => core_math::exp(x),
            ("expm1", &[x]) => core_math::expm1(x),
            ("floor", &[x]) => x.floor(),
            ("hypot", &[x, y]) => core_math::hypot(x, y),
            ("i0", &[x]) => bessel::modified(0, x),
            ("i1", &[x]) => bessel::modified(1, x),
            ("j0", &[x]) => j0(x),
            ("j1", &[x]) => j1(x),
            ("jn", &[n, x]) => bessel::by_symmetry(n as i32, x.is_sign_negative(), |n| jn(n as c_int, x.abs())),
            ("log", &[x]) => core_math::log(x),
            ("log1p", &[x]) => core_math::log1p(x),
            ("max", &[x, y]) => x.max(y),
            ("min", &[x, y]) => x.min(y),
            ("sinpi", &[x]) => core_math::sinpi(x),
            ("sqrt", &[x]) => x.sqrt(),
            ("y0", &[x]) => y0(x),
            ("y1", &[x]) => y1(x),
            ("yn", &[n, x]) => bessel::by_symmetry(n as i32, false, |n| yn(n as c_int, x)),
            _ => return None,
        })
    }
}
