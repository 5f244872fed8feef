//! Math that is tuned to the bounds in NVIDIA's CUDA Programming Guide, for a machine like NVIDIA's.
//!
//! Those bounds lie now above `fast` and now between it and `precise`. A function has a form here where `fast` would miss
//! the bound, or where another way is quicker on that machine.

mod exact;
mod exp;
mod fitted;
mod gamma;
mod inverse_trig;
mod log;
mod power;
mod root;
mod special;
mod trig;

pub use exact::half_further;
pub use power::power_by_squaring;

use crate::{Builtin, Definition};
use kernlib_ir::trace::{Float, Val};
use kernlib_ir::{Estimate, Format};
use std::sync::LazyLock;

/// How many steps from the correctly rounded float and double NVIDIA allows a result to be. Near the zeros of the Bessel
/// functions a step is that of their error floor. For `jn` and `yn` NVIDIA's bounds have other forms, and these are ours.
const STEPS: [(&str, [u8; 2]); 52] = [
    ("acos", [2, 2]),
    ("acosh", [4, 3]),
    ("asin", [2, 2]),
    ("asinh", [3, 3]),
    ("atan", [2, 2]),
    ("atan2", [3, 2]),
    ("atanh", [3, 2]),
    ("cbrt", [1, 1]),
    ("cos", [2, 2]),
    ("cosh", [2, 1]),
    ("cospi", [1, 2]),
    ("erf", [2, 2]),
    ("erfc", [4, 5]),
    ("erfcinv", [4, 6]),
    ("erfcx", [4, 4]),
    ("erfinv", [2, 5]),
    ("exp", [2, 1]),
    ("exp10", [2, 1]),
    ("exp2", [2, 1]),
    ("expm1", [1, 1]),
    ("hypot", [3, 2]),
    ("i0", [6, 6]),
    ("i1", [6, 6]),
    ("j0", [9, 7]),
    ("j1", [9, 7]),
    ("jn", [15, 15]),
    ("lgamma", [6, 4]),
    ("log", [1, 1]),
    ("log10", [2, 1]),
    ("log1p", [1, 1]),
    ("log2", [1, 1]),
    ("norm3d", [3, 2]),
    ("norm4d", [3, 2]),
    ("normcdf", [5, 5]),
    ("normcdfinv", [5, 8]),
    ("pow", [4, 2]),
    ("rcbrt", [1, 1]),
    ("rhypot", [2, 1]),
    ("rnorm3d", [2, 1]),
    ("rnorm4d", [2, 1]),
    ("rsqrt", [2, 1]),
    ("sin", [2, 2]),
    ("sincos", [2, 2]),
    ("sincospi", [1, 2]),
    ("sinh", [3, 2]),
    ("sinpi", [1, 2]),
    ("tan", [4, 2]),
    ("tanh", [2, 1]),
    ("tgamma", [5, 10]),
    ("y0", [9, 7]),
    ("y1", [9, 7]),
    ("yn", [15, 15]),
];

/// A definition, and the name of the builtin that it is a form of.
type Form = (&'static str, Definition);

/// The names of the builtins that have a [`bound`].
pub fn bounded() -> impl Iterator<Item = &'static str> {
    STEPS.into_iter().map(|(name, _)| name)
}

/// The error in ULP below which a result of the builtin `name` is within NVIDIA's bound. That counts whole steps from the
/// correctly rounded result, which may itself be half a ULP off.
pub fn bound(name: &str, format: Format) -> Option<f64> {
    let (_, steps) = STEPS.iter().find(|(known, _)| *known == name)?;
    Some(f64::from(steps[usize::from(format == Format::Double)]) + 0.5)
}

/// What stands for a `definition` of `builtin`, to be called at `fast`. It needs fused multiply-add and a GPU's estimates.
pub fn form<'a>(builtin: &Builtin, definition: &'a Definition) -> &'a Definition {
    static FORMS: LazyLock<Vec<Form>> = LazyLock::new(|| {
        let families = [
            exact::forms,
            exp::forms,
            gamma::forms,
            inverse_trig::forms,
            log::forms,
            power::forms,
            root::forms,
            special::forms,
            trig::forms,
        ];
        families.into_iter().flat_map(|family| family()).collect()
    });
    let is_it = |(name, form): &&Form| *name == builtin.name && form.params == definition.params;
    FORMS.iter().find(is_it).map_or(definition, |(_, form)| form)
}

/// The form of a function from one number to another.
fn form_of<F: Float>(name: &'static str, formula: impl Fn(Val<F>) -> Val<F> + Send + Sync + 'static) -> Form {
    (name, Definition::new(formula))
}

fn estimate<F: Float>(x: Val<F>, function: Estimate) -> Val<F> {
    x.estimate(function).expect("these forms are for a GPU")
}

/// The upper word of |x|, which an integer unit can compare.
fn upper_magnitude(x: Val<f64>) -> Val<u32> {
    (x.bits() >> 32).cast::<u32>() & i64::from(i32::MAX)
}
