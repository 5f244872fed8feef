//! The math functions as Rust sees them: generic over `f32` and `f64`.

use crate::{Error, SELECTION};
use kernlib_builtins::{Accuracy, Bound, Builtin, Definition, Limit};
use kernlib_ir::{Format, Primitive, Profile};

/// The type of a parameter or a result, given the float type of the function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// That float type.
    Float,
    /// `i32`.
    Int,
    /// The unsigned integer as wide as that float type.
    Bits,
}

impl Slot {
    fn of(types: (&Primitive, &Primitive)) -> Option<Self> {
        [Self::Float, Self::Int, Self::Bits]
            .into_iter()
            .find(|slot| types == (&slot.at(Format::Single), &slot.at(Format::Double)))
    }

    /// The type where the function's float is `format`.
    pub fn at(self, format: Format) -> Primitive {
        match (self, format) {
            (Self::Float, Format::Double) => Primitive::Double,
            (Self::Float, _) => Primitive::Float,
            (Self::Int, _) => Primitive::Int,
            (Self::Bits, Format::Double) => Primitive::ULong,
            (Self::Bits, _) => Primitive::UInt,
        }
    }
}

/// A math function that has a float and a double form.
#[derive(Clone)]
pub struct Function {
    /// Its entry in the catalogue.
    pub builtin: &'static Builtin,
    /// What it takes.
    pub params: Vec<Slot>,
    /// What it gives.
    pub results: Vec<Slot>,
    float: &'static Definition,
    double: &'static Definition,
}

impl Function {
    /// The formats that every function has.
    pub const FORMATS: [Format; 2] = [Format::Single, Format::Double];

    fn new(builtin: &'static Builtin) -> Option<Self> {
        let mentioning = |ty| {
            builtin
                .definitions
                .iter()
                .find(|definition| definition.params.contains(&ty) || definition.results.contains(&ty))
        };
        let (float, double) = (mentioning(Primitive::Float)?, mentioning(Primitive::Double)?);
        let slots = |a: &[Primitive], b: &[Primitive]| a.iter().zip(b).map(Slot::of).collect::<Option<Vec<_>>>();
        let (params, results) = (slots(&float.params, &double.params)?, slots(&float.results, &double.results)?);
        Some(Self { builtin, params, results, float, double })
    }

    /// The name in OpenCL C.
    pub fn name(&self) -> &'static str {
        &self.builtin.name
    }

    /// The level whose code serves for `level` at `format`. It is `precise` for a function that has only one form, and
    /// in place of an `exact` form that is lacking.
    pub fn level_at(&self, format: Format, level: Accuracy) -> Accuracy {
        match self.builtin.limit.opencl(format) {
            _ if !matches!(self.builtin.limit, Limit::Ulp(_)) => Accuracy::Precise,
            Bound::Exact => Accuracy::Precise,
            _ => self.builtin.level(self.definition(format), Profile::IEEE, level),
        }
    }

    /// `level` if either format has code of its own for it, and otherwise `precise`.
    pub fn level_for(&self, level: Accuracy) -> Accuracy {
        let is_own = Self::FORMATS.iter().any(|&format| self.level_at(format, level) == level);
        if is_own { level } else { Accuracy::Precise }
    }

    /// The levels that have code of their own.
    pub fn levels(&self) -> impl Iterator<Item = Accuracy> {
        Accuracy::ALL.into_iter().filter(|&level| self.level_for(level) == level)
    }

    /// The name of the method of `Vector` that computes it at `level`.
    pub fn method(&self, level: Accuracy) -> String {
        match self.level_for(level) {
            Accuracy::Precise => self.name().to_owned(),
            level => format!("{}_{}", self.name(), level.name()),
        }
    }

    /// The names of the parameters: `x`, `y`, `z` and `w` for floats.
    pub fn param_names(&self) -> Vec<&'static str> {
        let name = |(&slot, name)| if slot == Slot::Bits { "code" } else { name };
        self.params.iter().zip(self.float.param_names()).map(name).collect()
    }

    /// The names of the slices that receive the results.
    pub fn result_names(&self) -> &'static [&'static str] {
        if self.results.len() == 1 { &["out"] } else { &["first", "second"] }
    }

    /// Its error bound in words, such as `at most 1 ULP`.
    pub fn error(&self, format: Format, level: Accuracy) -> String {
        match self.builtin.limit.bound(format, self.level_at(format, level)) {
            Bound::Exact => "exact or correctly rounded".to_owned(),
            Bound::Ulp(ulp) => match self.builtin.special().and_then(|special| special.error_floor_at(level)) {
                Some(floor) => format!("at most {ulp} ULP of the result, or of `{floor}` if that is greater"),
                None => format!("at most {ulp} ULP"),
            },
            Bound::None => "no bound".to_owned(),
        }
    }

    /// The form whose results are rounded to give those for half and bfloat16 at `level`, if any will do.
    pub fn narrow_source(&self, level: Accuracy) -> Option<(Format, Accuracy)> {
        if self.params.contains(&Slot::Bits) {
            return None;
        }
        Some(match self.level_at(Format::Single, level) {
            // A correctly rounded float may lie just between two halves. No double does, unless the true result does.
            Accuracy::Exact => (Format::Double, Accuracy::Precise),
            // Only a double holds the product.
            _ if self.name() == "fma" => (Format::Double, Accuracy::Precise),
            level => (Format::Single, level),
        })
    }

    /// The error bound for half and bfloat16 in words, if it has those forms.
    pub fn narrow_error(&self, level: Accuracy) -> Option<String> {
        self.narrow_source(level)?;
        let of_float = self.error(Format::Single, level);
        let is_exact = self.is_correctly_rounded(Format::Single, level);
        Some(if is_exact { of_float } else { format!("that of rounding a float whose own is {of_float}") })
    }

    /// Whether it is exact or correctly rounded.
    pub fn is_correctly_rounded(&self, format: Format, level: Accuracy) -> bool {
        let level = self.level_at(format, level);
        level == Accuracy::Exact || self.builtin.limit.bound(format, level) == Bound::Exact
    }

    /// What it does to one lane of that float type.
    pub fn definition(&self, format: Format) -> &'static Definition {
        if format == Format::Double { self.double } else { self.float }
    }
}

/// A function at one level and type.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    /// Its place in `kernlib::by_name::FUNCTIONS`.
    pub index: usize,
    /// The function.
    pub function: &'a Function,
    /// The level.
    pub level: Accuracy,
    /// The type.
    pub format: Format,
}

impl Entry<'_> {
    /// The place in `kernlib::by_name::FUNCTIONS` of the form that serves for half and bfloat16 at this level, if any does.
    pub fn narrow_index(&self, entries: &[Entry]) -> Option<usize> {
        let (format, level) = self.function.narrow_source(self.level)?;
        let key = (self.function.name(), format, level);
        entries.iter().position(|entry| (entry.function.name(), entry.format, entry.level) == key)
    }

    /// `f32` or `f64`.
    pub fn float(&self) -> &'static str {
        float(self.format)
    }
}

pub(crate) fn float(format: Format) -> &'static str {
    if format == Format::Double { "f64" } else { "f32" }
}

/// Each of `functions` at every level and type.
pub fn entries(functions: &[Function]) -> Vec<Entry<'_>> {
    let levels = functions.iter().flat_map(|function| Accuracy::ALL.map(|level| (function, level)));
    let all = levels.flat_map(|(function, level)| Function::FORMATS.map(|format| (function, level, format)));
    all.enumerate().map(|(index, (function, level, format))| Entry { index, function, level, format }).collect()
}

/// Every math and special function that has a float and a double form.
pub fn all_functions() -> Vec<Function> {
    kernlib_builtins::math().iter().chain(kernlib_builtins::special()).filter_map(Function::new).collect()
}

/// The functions for a build script to generate: all, or those that the environment variable [`SELECTION`] lists.
pub fn functions() -> Result<Vec<Function>, Error> {
    let mut all = all_functions();
    let selection = std::env::var(SELECTION).unwrap_or_default();
    let names: Vec<&str> = selection.split_terminator(',').collect();
    if let Some(unknown) = names.iter().find(|&&name| all.iter().all(|function| function.name() != name)) {
        return Err(Error::UnknownFunction((*unknown).to_owned()));
    }
    all.retain(|function| names.is_empty() || names.contains(&function.name()));
    Ok(all)
}
