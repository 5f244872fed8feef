//! How far a result may be from the true value.

use kernlib_ir::Format;

/// A trade between speed and error. All levels get infinities, NaN, signed zeros and subnormals right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Accuracy {
    /// 4 ULP, or OpenCL's limit where that is lower.
    Fast,
    /// 1 ULP.
    Precise,
    /// Correctly rounded, for half and float functions of one argument on a machine with double.
    /// [`Builtin::level`](crate::Builtin::level) says where `precise` stands in.
    Exact,
}

impl Accuracy {
    /// Every level.
    pub const ALL: [Self; 3] = [Self::Fast, Self::Precise, Self::Exact];

    /// The name on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Fast => "fast",
            Self::Precise => "precise",
            Self::Exact => "exact",
        }
    }

    const fn ulp(self) -> f64 {
        match self {
            Self::Fast => 4.0,
            Self::Precise => 1.0,
            Self::Exact => 0.0,
        }
    }
}

/// The error that OpenCL's full profile allows a function.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    /// None: the result is exact, or correctly rounded.
    Exact,
    /// This many ULP for half, float and double. Zero is correct rounding, and infinity is no limit.
    Ulp([f64; 3]),
    /// 8192 ULP, as for the `half_` functions.
    Reduced,
    /// Whatever is fastest, as for `mad` and the `native_` functions.
    Native,
}

/// The largest error of a function at one type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    /// The bits of the correctly rounded result.
    Exact,
    /// This many units in the last place of the true value.
    Ulp(f64),
    /// No promise.
    None,
}

impl Limit {
    /// What OpenCL demands at `format`.
    pub fn opencl(self, format: Format) -> Bound {
        match self {
            Self::Exact => Bound::Exact,
            Self::Ulp(limits) => match limits[format as usize] {
                0.0 => Bound::Exact,
                f64::INFINITY => Bound::None,
                ulp => Bound::Ulp(ulp),
            },
            Self::Reduced => Bound::Ulp(8192.0),
            Self::Native => Bound::None,
        }
    }

    /// What kernlib promises at `format` and a `level` that the function has there.
    pub fn bound(self, format: Format, level: Accuracy) -> Bound {
        match self {
            Self::Ulp(limits) => Self::Ulp(limits.map(|limit| limit.min(level.ulp()))).opencl(format),
            _ => self.opencl(format),
        }
    }
}
