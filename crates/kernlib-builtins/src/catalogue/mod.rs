//! The list of builtins. Symbols, headers, checks, benchmarks and reference docs all derive from it.

mod bound;
mod definition;

pub use bound::*;
pub use definition::*;

use kernlib_ir::Primitive;
use std::sync::LazyLock;

/// One name of OpenCL C, at all its types.
pub struct Builtin {
    /// The name in OpenCL C.
    pub name: String,
    /// What it computes, as one sentence.
    pub summary: &'static str,
    /// The error that OpenCL allows it.
    pub limit: Limit,
    /// What it does to one lane, for each list of scalar types that it takes.
    pub definitions: Vec<Definition>,
}

impl Builtin {
    pub(crate) fn new(
        name: impl Into<String>,
        summary: &'static str,
        limit: Limit,
        definitions: impl IntoIterator<Item = Definition>,
    ) -> Self {
        Self { name: name.into(), summary, limit, definitions: definitions.into_iter().collect() }
    }

    /// The definition whose first parameter has type `ty`.
    pub fn at(&self, ty: Primitive) -> Option<&Definition> {
        self.definitions.iter().find(|definition| definition.params.first() == Some(&ty))
    }
}

/// The math functions, by name.
pub fn math() -> &'static [Builtin] {
    static MATH: LazyLock<Vec<Builtin>> = LazyLock::new(|| {
        let mut all = crate::math::builtins();
        all.sort_by(|a, b| a.name.cmp(&b.name));
        all
    });
    &MATH
}

/// Every builtin.
pub fn catalogue() -> impl Iterator<Item = &'static Builtin> + Clone {
    math().iter()
}

/// No builtin has the name that was asked for.
#[derive(Debug, thiserror::Error)]
#[error("unknown function `{name}`; did you mean `{nearest}`?")]
pub struct UnknownBuiltin {
    /// The name that was asked for.
    pub name: String,
    /// The most similar name that exists.
    pub nearest: &'static str,
}

/// The builtin called `name`.
pub fn find(name: &str) -> Result<&'static Builtin, UnknownBuiltin> {
    catalogue().find(|builtin| builtin.name == name).ok_or_else(|| {
        let names = catalogue().map(|builtin| builtin.name.as_str());
        let nearest = names.min_by_key(|known| strsim::damerau_levenshtein(name, known)).unwrap_or_default();
        UnknownBuiltin { name: name.to_owned(), nearest }
    })
}
