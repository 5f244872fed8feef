//! The names, types and docs of the ufuncs, from the catalogue of builtins.

use kernlib_builtins::Accuracy;
use kernlib_ir::Format;
use kernlib_rustgen::Function;

/// OpenCL's name, and NumPy's or SciPy's where that is another.
const SYNONYMS: [(&str, &str); 15] = [
    ("acos", "arccos"),
    ("acosh", "arccosh"),
    ("asin", "arcsin"),
    ("asinh", "arcsinh"),
    ("atan", "arctan"),
    ("atan2", "arctan2"),
    ("atanh", "arctanh"),
    ("digamma", "psi"),
    ("lgamma", "gammaln"),
    ("normcdf", "ndtr"),
    ("normcdfinv", "ndtri"),
    ("pow", "power"),
    ("tgamma", "gamma"),
    // pandas would take a ufunc whose own name is `remainder` for the operator %.
    ("remainder", "ieee_remainder"),
    ("round", "round_half_away"),
];

/// The types of float, in the order in which NumPy is to try them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dtype {
    Float16,
    Float32,
    Float64,
    BFloat16,
}

/// A function at a level.
#[derive(Clone, Copy)]
pub struct Ufunc<'a> {
    pub function: &'a Function,
    pub level: Accuracy,
}

impl<'a> Ufunc<'a> {
    /// There is none if no type reaches the level.
    pub fn new(function: &'a Function, level: Accuracy) -> Option<Self> {
        Some(Self { function, level }).filter(|ufunc| ufunc.source(Dtype::Float32).is_some())
    }

    /// Its names, of which the last is its own.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let name = self.function.name();
        [name].into_iter().chain(SYNONYMS.iter().filter(move |pair| pair.0 == name).map(|pair| pair.1))
    }

    /// The compiled form that serves for `dtype`, if it takes that.
    pub fn source(self, dtype: Dtype) -> Option<(Format, Accuracy)> {
        let Self { function, level } = self;
        let format = if dtype == Dtype::Float64 { Format::Double } else { Format::Single };
        if level == Accuracy::Exact && !function.is_correctly_rounded(format, level) {
            return None;
        }
        match dtype {
            Dtype::Float32 | Dtype::Float64 => Some((format, level)),
            Dtype::Float16 | Dtype::BFloat16 => function.narrow_source(level),
        }
    }

    /// The summary, and the bound for each type.
    pub fn doc(self) -> String {
        let Self { function, level } = self;
        let wide = |dtype, format| self.source(dtype).map_or("refused".to_owned(), |_| function.error(format, level));
        let narrow = function.narrow_error(level).map(|error| format!("\n- float16 and bfloat16: {error}"));
        format!(
            "{}\n\nThe arguments are {}. The error is:\n\n- float64: {}\n- float32: {}{}",
            function.builtin.summary,
            function.param_names().join(", "),
            wide(Dtype::Float64, Format::Double),
            wide(Dtype::Float32, Format::Single),
            narrow.unwrap_or_default(),
        )
    }
}
