//! The functions of formulas in MPFR.

use super::{Real, bessel};
use rug::{Assign, Float, float::Constant};

/// Three words, so that a formula may cancel as many bits as a double has, twice over.
const PRECISION: u32 = 184;

impl Real for Float {
    fn of(value: f64) -> Self {
        Self::with_val(PRECISION, value)
    }

    fn to_double(&self) -> f64 {
        self.to_f64()
    }

    fn apply(name: &str, operands: &[Self]) -> Option<Self> {
        Some(match operands {
            [] if name == "pi" => Self::with_val(PRECISION, Constant::Pi),
            [x] => unary(name, x.clone())?,
            [x, y] => binary(name, x.clone(), y)?,
            _ => return None,
        })
    }
}

/// One that is slow, to fewer bits. They are still enough for a formula that is only this.
fn coarse<T>(value: T) -> Float
where
    Float: Assign<T>,
{
    Float::with_val(72, value)
}

/// The nearest double, or the next where that lies in the middle of two floats and `value` does not.
pub fn to_double(value: Float) -> f64 {
    let nearest = value.to_f64();
    if nearest as f32 == value.to_f32() || nearest.is_nan() {
        return nearest;
    }
    if value > nearest { nearest.next_up() } else { nearest.next_down() }
}

fn unary(name: &str, x: Float) -> Option<Float> {
    Some(match name {
        "abs" => x.abs(),
        "ai" => x.ai(),
        "cbrt" => x.cbrt(),
        "cospi" => x.cos_pi(),
        "digamma" => coarse(x.digamma_ref()),
        "eint" => x.eint(),
        "erf" => x.erf(),
        "erfc" => x.erfc(),
        "exp" => x.exp(),
        "expm1" => x.exp_m1(),
        "floor" => x.floor(),
        "gamma" => x.gamma(),
        "i0" => bessel::modified(0, x),
        "i1" => bessel::modified(1, x),
        "j0" => x.j0(),
        "j1" => bessel::by_symmetry(1, x.is_sign_negative(), |_| x.abs().j1()),
        "li2" => x.li2(),
        "log" => x.ln(),
        "log1p" => x.ln_1p(),
        "sinpi" => x.sin_pi(),
        "sqrt" => x.sqrt(),
        "y0" => x.y0(),
        "y1" => x.y1(),
        "zeta" => x.zeta(),
        _ => return None,
    })
}

fn binary(name: &str, x: Float, y: &Float) -> Option<Float> {
    Some(match name {
        "hypot" => x.hypot(y),
        "jn" => bessel::by_symmetry(x.to_f64() as i32, y.is_sign_negative(), |n| coarse(y.as_abs().jn_ref(n as i32))),
        "max" => x.max(y),
        "min" => x.min(y),
        "yn" => bessel::by_symmetry(x.to_f64() as i32, false, |n| coarse(y.yn_ref(n as i32))),
        _ => return None,
    })
}
