//! A builtin's Rust function at one list of scalar types.

use super::Accuracy;
use kernlib_ir::trace::{Bundle, Dyn, Kind, Val, minding_exceptions, profile, trace};
use kernlib_ir::{Cast, Op, Primitive, Profile, Tree, Type};
use std::sync::Arc;

type Recording = dyn Fn(&[Dyn], Accuracy) -> Vec<Dyn> + Send + Sync;
type ExactForm = dyn Fn(Dyn) -> Vec<Dyn> + Send + Sync;

/// What a builtin does to one lane.
#[derive(Clone)]
pub struct Definition {
    /// The types of its arguments.
    pub params: Vec<Primitive>,
    /// The types of its results. OpenCL C returns the first, and writes any other through a pointer.
    pub results: Vec<Primitive>,
    recipe: Recipe,
    exact_form: Option<Arc<ExactForm>>,
}

#[derive(Clone)]
enum Recipe {
    Formula(Arc<Recording>),
    /// Widens halves for a definition of float, and narrows its results.
    ThroughFloat(Arc<Definition>),
}

impl Definition {
    /// The definition that `formula` gives: a function of up to four [`Val`]s and then, if it cares, an [`Accuracy`].
    pub fn new<Params>(formula: impl Formula<Params>) -> Self {
        formula.define()
    }

    /// Records it inside the function that is being traced.
    pub fn call(&self, args: &[Dyn], level: Accuracy) -> Vec<Dyn> {
        self.call_with(args, level, |float, args| float.call(args, Accuracy::Fast))
    }

    /// As [`call`](Self::call), but where half is computed by a definition of float, `float` records that.
    pub fn call_with(&self, args: &[Dyn], level: Accuracy, float: impl FnOnce(&Self, &[Dyn]) -> Vec<Dyn>) -> Vec<Dyn> {
        if let (Accuracy::Exact, Some(exact_form)) = (level, self.exact_form(profile())) {
            return exact_form(args[0]);
        }
        let cast = |value: Dyn, from: Primitive, cast, to: Primitive| {
            let to = Type::of(to.scalar(), value.ty().lanes());
            if value.scalar() == from.scalar() { Dyn::apply(Op::Cast(cast), &[value], to) } else { value }
        };
        let widened = |&arg: &Dyn| cast(arg, Primitive::Half, Cast::FloatWiden, Primitive::Float);
        let narrowed = |result| cast(result, Primitive::Float, Cast::FloatNarrow, Primitive::Half);
        match &self.recipe {
            Recipe::Formula(record) => record(args, level.min(Accuracy::Precise)),
            Recipe::ThroughFloat(inner) => {
                float(inner, &args.iter().map(widened).collect::<Vec<_>>()).into_iter().map(narrowed).collect()
            }
        }
    }

    /// What it does at `exact`, if it has such a form on this machine.
    pub(crate) fn exact_form(&self, profile: Profile) -> Option<&ExactForm> {
        self.exact_form.as_deref().filter(|_| profile.fp64)
    }

    pub(crate) fn set_exact_form(&mut self, form: impl Fn(Dyn) -> Vec<Dyn> + Send + Sync + 'static) {
        self.exact_form = Some(Arc::new(form));
    }

    /// Whether it computes half by a definition of float. If so, [`call_with`](Self::call_with) also takes vectors,
    /// except at `exact`.
    pub fn is_through_float(&self) -> bool {
        matches!(self.recipe, Recipe::ThroughFloat(_))
    }

    /// The names that formulas give its parameters: `n` for an integer, and `x`, `y`, `z` and `w` for floats.
    pub fn param_names(&self) -> Vec<&'static str> {
        let mut floats = ["x", "y", "z", "w"].into_iter();
        self.params.iter().map(|ty| ty.format().and_then(|_| floats.next()).unwrap_or("n")).collect()
    }

    /// A number that it shares only with its clones.
    pub fn id(&self) -> usize {
        match &self.recipe {
            Recipe::Formula(record) => Arc::as_ptr(record).addr(),
            Recipe::ThroughFloat(inner) => Arc::as_ptr(inner).addr(),
        }
    }

    /// Records it as a function of its own.
    pub fn trace(&self, profile: Profile, level: Accuracy) -> Tree {
        trace(profile, &self.param_types(), |args| self.call(args, level))
    }

    /// As [`trace`](Self::trace), with the floating-point exceptions of C's annex F.
    pub fn trace_with_exceptions(&self, profile: Profile, level: Accuracy) -> Tree {
        trace(profile, &self.param_types(), |args| minding_exceptions(|| self.call(args, level)))
    }

    fn param_types(&self) -> Vec<Type> {
        self.params.iter().map(|param| param.scalar().into()).collect()
    }
}

/// What a [`Formula`] returns: one value or two.
pub trait Results: Bundle {
    /// Their types.
    const TYPES: &[Primitive];
}

impl<A: Kind> Results for Val<A> {
    const TYPES: &[Primitive] = &[A::PRIMITIVE];
}

impl<A: Kind, B: Kind> Results for (Val<A>, Val<B>) {
    const TYPES: &[Primitive] = &[A::PRIMITIVE, B::PRIMITIVE];
}

/// A Rust function that [`Definition::new`] takes. `Params` only tells the implementations apart.
pub trait Formula<Params> {
    /// Its definition.
    fn define(self) -> Definition;
}

macro_rules! formula {
    ($($kind:ident $index:tt),+) => {
        impl<Body, R: Results, $($kind: Kind),+> Formula<($($kind,)+ Accuracy)> for Body
        where
            Body: Fn($(Val<$kind>,)+ Accuracy) -> R + Send + Sync + 'static,
        {
            fn define(self) -> Definition {
                Definition {
                    params: vec![$($kind::PRIMITIVE),+],
                    results: R::TYPES.to_vec(),
                    exact_form: None,
                    recipe: Recipe::Formula(Arc::new(move |args, level| self($(args[$index].typed(),)+ level).flatten())),
                }
            }
        }

        impl<Body, R: Results, $($kind: Kind),+> Formula<($($kind,)+)> for Body
        where
            Body: Fn($(Val<$kind>),+) -> R + Send + Sync + 'static,
        {
            fn define(self) -> Definition {
                Definition {
                    params: vec![$($kind::PRIMITIVE),+],
                    results: R::TYPES.to_vec(),
                    exact_form: None,
                    recipe: Recipe::Formula(Arc::new(move |args, _| self($(args[$index].typed()),+).flatten())),
                }
            }
        }
    };
}

formula!(A 0);
formula!(A 0, B 1);
formula!(A 0, B 1, C 2);
formula!(A 0, B 1, C 2, D 3);

impl Definition {
    /// The half form of this float definition. Float at `fast` is so much finer than half that one more rounding stays
    /// within every level's bound.
    pub(crate) fn for_half(self) -> Self {
        let narrow = |&ty: &Primitive| if ty == Primitive::Float { Primitive::Half } else { ty };
        Self {
            params: self.params.iter().map(narrow).collect(),
            results: self.results.iter().map(narrow).collect(),
            recipe: Recipe::ThroughFloat(Arc::new(self)),
            exact_form: None,
        }
    }
}

/// The definitions of a generic function at the listed types: `at!(clz: i8 u8)`.
macro_rules! at {
    ($formula:ident: $($kind:ty)+) => {
        [$($crate::Definition::new($formula::<$kind>)),+]
    };
}

/// The definitions of a generic function at float and double, and at half by way of float.
macro_rules! floats {
    ($formula:ident) => {{
        let [float, double] = $crate::at!($formula: f32 f64);
        [float.clone().for_half(), float, double]
    }};
}

/// The definitions of a generic function at every integer type.
macro_rules! integers {
    ($formula:ident) => {
        $crate::at!($formula: i8 u8 i16 u16 i32 u32 i64 u64)
    };
}

/// The definitions of a generic function at every integer and floating-point type.
macro_rules! numbers {
    ($formula:ident) => {
        $crate::at!($formula: i8 u8 i16 u16 i32 u32 i64 u64 f16 f32 f64)
    };
}

pub(crate) use {at, floats, integers, numbers};
