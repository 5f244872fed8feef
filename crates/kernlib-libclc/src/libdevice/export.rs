//! One function of the file.

use super::tracing::Tracing;
use kernlib_builtins::Builtin;
use kernlib_ir::trace::{Bundle, Dyn};
use kernlib_ir::{AddressSpace, Primitive, Type};
use std::fmt;

/// From the parameters other than [`Param::Out`], records the result and then what goes through each of those.
type Body = dyn Fn(&Tracing, &[Dyn]) -> Vec<Dyn> + Send + Sync;

/// One function of the file.
pub struct Export {
    /// Its symbol after `__nv_`.
    pub name: String,
    /// What it takes.
    pub params: Vec<Param>,
    /// What it returns, unless that is `void`.
    pub result: Option<Primitive>,
    /// What sort of function it is.
    pub group: Group,
    pub(super) body: Box<Body>,
}

/// A parameter of an [`Export`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Param {
    /// A number.
    Value(Primitive),
    /// A pointer to numbers that are read.
    In(Primitive),
    /// A pointer to a further result.
    Out(Primitive),
}

/// A sort of [`Export`].
#[derive(Clone, Copy)]
pub enum Group {
    /// Math that is within a bound of this builtin's true value.
    Bounded(&'static Builtin),
    /// Math that has one right result, such as `floor`.
    Exact,
    /// Math for which NVIDIA states no bound.
    Unbounded,
    /// The `fast_` functions, which are the hardware's estimates.
    Quick,
    /// Operations on integers, conversions, and arithmetic in a given rounding mode.
    Instruction,
}

impl Export {
    /// One that takes numbers and returns one.
    pub(super) fn new<R: Bundle>(
        name: impl Into<String>,
        group: Group,
        params: &[Primitive],
        result: Primitive,
        body: impl Fn(&Tracing, &[Dyn]) -> R + Send + Sync + 'static,
    ) -> Self {
        let params = params.iter().map(|&ty| Param::Value(ty)).collect();
        let body = Box::new(move |tracing: &Tracing, args: &[Dyn]| body(tracing, args).flatten());
        Self { name: name.into(), params, result: Some(result), group, body }
    }

    /// The same, with its result going through a pointer too, as do those of types `others`.
    pub(super) fn through_pointers(mut self, others: &[Primitive]) -> Self {
        self.params.extend(self.result.take().iter().chain(others).map(|&ty| Param::Out(ty)));
        self
    }

    /// The types of the numbers that it takes and gives.
    pub fn types(&self) -> impl Iterator<Item = Primitive> {
        self.params.iter().map(|&(Param::Value(ty) | Param::In(ty) | Param::Out(ty))| ty).chain(self.result)
    }

    /// Its symbol.
    pub fn symbol(&self) -> String {
        format!("__nv_{}", self.name)
    }
}

/// The declaration in C, with OpenCL's names for the types.
impl fmt::Display for Export {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spelled = |param: &Param| match param {
            Param::Value(ty) => ty.to_string(),
            Param::In(ty) => format!("const {ty} *"),
            Param::Out(ty) => format!("{ty} *"),
        };
        let params = Vec::from_iter(self.params.iter().map(spelled)).join(", ");
        write!(f, "{} {}({params})", self.result.map_or("void", Primitive::name), self.symbol())
    }
}

impl Param {
    pub(super) fn ty(self) -> Type {
        match self {
            Self::Value(ty) => ty.scalar().into(),
            Self::In(_) | Self::Out(_) => Type::pointer(AddressSpace::Generic),
        }
    }
}
