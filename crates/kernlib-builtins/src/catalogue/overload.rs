//! One function that a kernel can call: a name, a signature and a body.

use super::{Access, Accuracy, ClType, Definition, Object, Platform, alignment};
use kernlib_ir::trace::{Bundle, Dyn, trace};
use kernlib_ir::{AddressSpace, Cast, Op, Primitive, Signature, Tree, Type};
use std::fmt;
use std::sync::Arc;

/// The address spaces that a builtin may write to.
pub(crate) const WRITABLE: [AddressSpace; 4] =
    [AddressSpace::Private, AddressSpace::Global, AddressSpace::Local, AddressSpace::Generic];

/// One function that a kernel can call.
#[derive(Clone)]
pub struct Overload<'a> {
    /// The name in OpenCL C, with the width where that is part of it: `vload4`, `convert_int2_sat`.
    pub name: String,
    /// The types of its parameters.
    pub params: Vec<ClType>,
    /// The type that it returns, unless that is `void`.
    pub result: Option<ClType>,
    /// What it does. [`record`](Self::record) serves both kinds.
    pub body: OverloadBody<'a>,
}

/// Records a definition on each lane of its arguments, and gives its results. A scalar serves every lane.
pub type Apply<'a> = dyn FnMut(&'static Definition, &[Dyn]) -> Vec<Dyn> + 'a;

/// Records a whole overload from its arguments, and gives its result if it has one.
pub type WholeBody = Arc<dyn Fn(&[Dyn], &mut Apply) -> Vec<Dyn> + Send + Sync>;

/// What an overload does.
#[derive(Clone)]
pub enum OverloadBody<'a> {
    /// Applies a definition to each lane.
    ///
    /// - A scalar argument beside vectors serves every lane.
    /// - A second result is stored through the last parameter.
    /// - A truth value is returned as 1 from a scalar, and as -1 in a vector's lane.
    Lanewise {
        /// What happens to one lane.
        definition: &'a Definition,
        /// The width.
        lanes: u16,
    },
    /// Works on its arguments as they are.
    Whole(WholeBody),
}

impl<'a> Overload<'a> {
    /// An overload that `body` records. It returns one value, or `()` if there is no `result`.
    pub(crate) fn whole<R: Bundle>(
        name: impl Into<String>,
        params: impl Into<Vec<ClType>>,
        result: impl Into<Option<ClType>>,
        body: impl Fn(&[Dyn]) -> R + Send + Sync + 'static,
    ) -> Self {
        Self::composed(name, params, result, move |args, _| body(args))
    }

    /// As [`whole`](Self::whole), for a body that builds on definitions of the catalogue.
    pub(crate) fn composed<R: Bundle>(
        name: impl Into<String>,
        params: impl Into<Vec<ClType>>,
        result: impl Into<Option<ClType>>,
        body: impl Fn(&[Dyn], &mut Apply) -> R + Send + Sync + 'static,
    ) -> Self {
        let body = OverloadBody::Whole(Arc::new(move |args, apply| body(args, apply).flatten()));
        Self { name: name.into(), params: params.into(), result: result.into(), body }
    }

    /// The overloads of `definition` at one width, in which the parameters at `scalars` stay scalar: one for each
    /// address space if there is a second result.
    pub(super) fn lanewise(name: String, definition: &'a Definition, lanes: u16, scalars: &[usize]) -> Vec<Self> {
        let param = |(index, &ty)| ClType::of(ty, if scalars.contains(&index) { 1 } else { lanes });
        let returned = match definition.results[0] {
            Primitive::Bool if lanes == 1 => Primitive::Int,
            Primitive::Bool => signed_of_width(definition.params[0]),
            other => other,
        };
        let plain = Self {
            name,
            params: definition.params.iter().enumerate().map(param).collect(),
            result: Some(ClType::of(returned, lanes)),
            body: OverloadBody::Lanewise { definition, lanes },
        };
        let Some(&second) = definition.results.get(1) else { return vec![plain] };
        let with_pointer = |space| {
            let mut overload = plain.clone();
            overload.params.push(ClType::Pointer(space, Access::Plain, Object::Lanes(second, lanes)));
            overload
        };
        WRITABLE.map(with_pointer).into()
    }

    /// Whether the compiler knows it without a declaration, and calls it by its name after `__`.
    pub fn is_predeclared(&self) -> bool {
        matches!(self.name.as_str(), "to_global" | "to_local" | "to_private")
    }

    /// The IR types that it takes and gives.
    pub fn signature(&self, platform: &Platform) -> Signature {
        let types = |types: &[ClType]| types.iter().map(|ty| ty.ir(platform)).collect();
        Signature { params: types(&self.params), results: types(self.result.as_slice()) }
    }

    /// Records it inside the function that is being traced, and gives its result if it has one.
    /// `lane` records a definition on scalars: in line, or as a call.
    pub fn record(&self, args: &[Dyn], mut lane: impl FnMut(&'a Definition, &[Dyn]) -> Vec<Dyn>) -> Vec<Dyn> {
        self.record_by_vector(args, |definition, args| each_lane(args, |args| lane(definition, args)))
    }

    /// As [`record`](Self::record), but `apply` gets all lanes at once, as an [`Apply`] does.
    pub fn record_by_vector(
        &self,
        args: &[Dyn],
        mut apply: impl FnMut(&'a Definition, &[Dyn]) -> Vec<Dyn>,
    ) -> Vec<Dyn> {
        let (definition, lanes) = match &self.body {
            OverloadBody::Whole(body) => return body(args, &mut |definition, args| apply(definition, args)),
            &OverloadBody::Lanewise { definition, lanes } => (definition, lanes),
        };
        let (values, pointer) = args.split_at(definition.params.len());
        let results = apply(definition, values);
        if let [pointer] = pointer {
            pointer.store(results[1], alignment(definition.results[1], lanes));
        }
        let (cast, ty) = match definition.results[0] {
            Primitive::Bool if lanes == 1 => (Cast::ZeroExtend, Type::int(32)),
            Primitive::Bool => (Cast::SignExtend, Type::of(signed_of_width(definition.params[0]).scalar(), lanes)),
            _ => return vec![results[0]],
        };
        vec![Dyn::apply(Op::Cast(cast), &[results[0]], ty)]
    }

    /// Records it as a function of its own that calls no other.
    pub fn trace(&self, platform: &Platform, level: Accuracy) -> Tree {
        trace(platform.profile, &self.signature(platform).params, |args| {
            self.record(args, |definition, args| definition.call(args, level))
        })
    }
}

/// The declaration in OpenCL C, without attributes.
impl fmt::Display for Overload<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let params: Vec<String> = self.params.iter().map(ClType::to_string).collect();
        let params = if params.is_empty() { "void".to_owned() } else { params.join(", ") };
        let result = self.result.map_or("void".to_owned(), |result| result.to_string());
        write!(f, "{result} {}({params})", self.name)
    }
}

/// The vectors of what `lane` gives for each lane of `args`. A scalar serves every lane.
pub(crate) fn each_lane(args: &[Dyn], mut lane: impl FnMut(&[Dyn]) -> Vec<Dyn>) -> Vec<Dyn> {
    let args: Vec<Vec<Dyn>> = args.iter().map(|arg| arg.lanes()).collect();
    let width = args.iter().map(Vec::len).max().unwrap_or(1);
    let args_of_lane = |index: usize| args.iter().map(|arg| arg[index % arg.len()]).collect::<Vec<_>>();
    let results: Vec<Vec<Dyn>> = (0..width).map(|index| lane(&args_of_lane(index))).collect();
    let gather = |which: usize| Dyn::from_lanes(&results.iter().map(|each| each[which]).collect::<Vec<_>>());
    (0..results[0].len()).map(gather).collect()
}

/// The unsigned integer as wide as the number `ty`.
pub(crate) fn unsigned_of_width(ty: Primitive) -> Primitive {
    Primitive::INTEGERS[2 * (ty.bits() / 8).ilog2() as usize + 1]
}

/// The signed integer as wide as the number `ty`.
pub(crate) fn signed_of_width(ty: Primitive) -> Primitive {
    Primitive::INTEGERS[2 * (ty.bits() / 8).ilog2() as usize]
}
