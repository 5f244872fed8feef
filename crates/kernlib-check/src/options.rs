//! OpenCL's build options, and how far each lets a result stray.

use crate::reference::Args;
use serde::{Deserialize, Serialize};
use std::f64::consts::PI;
use std::fmt;

const RELAXING: [&str; 3] = ["-cl-unsafe-math-optimizations", "-cl-fast-relaxed-math", "-ffast-math"];
/// For NVIDIA, clang heeds only the second.
const FLUSHING: [&str; 2] = ["-cl-denorms-are-zero", "-fdenormal-fp-math=preserve-sign"];

/// Options as for `clBuildProgram`, under which kernels are built and their results judged.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BuildOptions(Vec<String>);

impl BuildOptions {
    /// The options in `text`, which has blanks between them.
    pub fn new(text: &str) -> Self {
        Self(text.split_whitespace().map(String::from).collect())
    }

    /// The options, one to a string.
    pub fn words(&self) -> &[String] {
        &self.0
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What reports call `place` under these options.
    pub(crate) fn beside(&self, place: String) -> String {
        if self.is_empty() { place } else { format!("{place} with {self}") }
    }

    /// What they allow. `-cl-mad-enable` allows a builtin nothing, and neither does an option that is unknown here.
    pub(crate) fn latitude(&self) -> Latitude {
        let has = |name: &str| self.0.iter().any(|option| option == name);
        let relaxed = RELAXING.into_iter().any(has);
        Latitude {
            relaxed,
            flushes: relaxed || FLUSHING.into_iter().any(has),
            // Relaxed math may "assume that arguments and results are valid".
            finite_only: relaxed || has("-cl-finite-math-only"),
            unsigned_zeros: relaxed || has("-cl-no-signed-zeros"),
        }
    }
}

impl fmt::Display for BuildOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join(" "))
    }
}

/// What build options allow beyond OpenCL's usual limits.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Latitude {
    /// Special cases need not be exact, and float has the limits of [`Relaxed`].
    pub relaxed: bool,
    /// Subnormal floats and doubles may count as zero.
    pub flushes: bool,
    /// An infinite or NaN argument or result leaves the result open.
    pub finite_only: bool,
    /// Either zero may stand for the other.
    pub unsigned_zeros: bool,
}

/// A row of OpenCL C's table for float under unsafe math optimisations. Where that offers a formula or a limit, this is
/// the limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Relaxed {
    /// `ulp`, for a first argument of at most the magnitude `reach`.
    Ulp { ulp: f64, reach: f64 },
    /// 3 + ⌊|2x|⌋ ULP.
    Exponential,
    /// An absolute error of 2^-21 from ½ to 2, and otherwise 3 ULP.
    Logarithm,
    /// An absolute error of 2^-11, for an argument of at most the magnitude `reach`.
    Wave { reach: f64 },
    /// 8192 ULP, but for 0^0 and a negative number to a huge power.
    Power,
}

/// The error that a function may have at one input.
pub(crate) enum Allowance {
    Ulp(f64),
    Absolute(f64),
}

impl Relaxed {
    const COARSE: f64 = 8192.0;

    /// The row for the function `name`. One without a row keeps its usual limit.
    pub fn of(name: &str) -> Option<Self> {
        let coarse = |reach| Self::Ulp { ulp: Self::COARSE, reach };
        Some(match name {
            "acos" | "asin" | "atan" => Self::Ulp { ulp: 4096.0, reach: f64::INFINITY },
            "acosh" | "acospi" | "asinh" | "asinpi" | "atanh" | "atanpi" | "atan2" | "atan2pi" | "cbrt" | "exp10"
            | "expm1" | "log1p" | "rootn" | "tan" | "tanh" => coarse(f64::INFINITY),
            "cosh" | "sinh" => coarse(88.0),
            "tanpi" => coarse(1.0),
            "exp" | "exp2" => Self::Exponential,
            "log" | "log2" | "log10" => Self::Logarithm,
            "cos" | "sin" | "sincos" => Self::Wave { reach: PI },
            "cospi" | "sinpi" => Self::Wave { reach: 1.0 },
            "pow" | "pown" | "powr" => Self::Power,
            _ => return None,
        })
    }

    /// The bound that reports give, in ULP.
    pub fn bound(self) -> f64 {
        match self {
            Self::Ulp { ulp, .. } => ulp,
            Self::Exponential | Self::Logarithm => 3.0,
            // 2^-11 is as many ULP of a number just below 1.
            Self::Wave { .. } | Self::Power => Self::COARSE,
        }
    }

    /// Whether the row promises anything for `args`.
    pub fn covers(self, args: Args) -> bool {
        let [x, y, ..] = args.values;
        match self {
            Self::Ulp { reach, .. } | Self::Wave { reach } => x.abs() <= reach,
            Self::Power => (x, y) != (0.0, 0.0) && !(x < 0.0 && y.abs() > 2_f64.powi(24)),
            Self::Exponential | Self::Logarithm => true,
        }
    }

    /// What it allows at a first argument `x`.
    pub fn allowance(self, x: f64) -> Allowance {
        match self {
            Self::Exponential => Allowance::Ulp(3.0 + (2.0 * x).abs().floor()),
            Self::Logarithm if (0.5..=2.0).contains(&x) => Allowance::Absolute(2_f64.powi(-21)),
            Self::Wave { .. } => Allowance::Absolute(2_f64.powi(-11)),
            _ => Allowance::Ulp(self.bound()),
        }
    }
}
