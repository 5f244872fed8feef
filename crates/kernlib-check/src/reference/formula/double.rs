//! The functions of formulas in double, which is quick, and fine enough to judge half and float by.

use super::Real;

// The C library's.
unsafe extern "C" {
    safe fn j0(x: f64) -> f64;
    safe fn j1(x: f64) -> f64;
    safe fn y0(x: f64) -> f64;
    safe fn y1(x: f64) -> f64;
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
            ("j0", &[x]) => j0(x),
            ("j1", &[x]) => j1(x),
            ("log", &[x]) => core_math::log(x),
            ("log1p", &[x]) => core_math::log1p(x),
            ("max", &[x, y]) => x.max(y),
            ("min", &[x, y]) => x.min(y),
            ("sinpi", &[x]) => core_math::sinpi(x),
            ("sqrt", &[x]) => x.sqrt(),
            ("y0", &[x]) => y0(x),
            ("y1", &[x]) => y1(x),
            _ => return None,
        })
    }
}
