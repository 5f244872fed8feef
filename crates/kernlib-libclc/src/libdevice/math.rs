//! The functions of C's `math.h`, and the special functions.

use super::instructions::{defined, instruction};
use super::quick::estimate;
use super::tracing::Tracing;
use super::{Export, Group, Param};
use kernlib_builtins::{Accuracy, Builtin, Definition, Limit, cuda, norm_of_array, rnorm_of_array};
use kernlib_ir::Primitive::{self, Double, Float, Int, Long};
use kernlib_ir::trace::{self, Dyn, Val, if_else};

/// The builtins that make no error and take more than an instruction, each with the names that C gives it.
const EXACT: [(&str, &[&str]); 12] = [
    ("copysign", &["copysign"]),
    ("fdim", &["fdim"]),
    ("fmod", &["fmod"]),
    ("frexp", &["frexp"]),
    ("ilogb", &["ilogb"]),
    ("ldexp", &["ldexp", "scalbn"]),
    ("logb", &["logb"]),
    ("modf", &["modf"]),
    ("nextafter", &["nextafter"]),
    ("remainder", &["remainder"]),
    ("remquo", &["remquo"]),
    ("round", &["round"]),
];

/// Those that are one instruction, with their number of operands. `T` stands for the type.
const INSTRUCTIONS: [(&str, &str, usize); 9] = [
    ("ceil", "cvt.rpi.ftz.T.T", 1),
    ("floor", "cvt.rmi.ftz.T.T", 1),
    ("trunc", "cvt.rzi.ftz.T.T", 1),
    ("rint", "cvt.rni.ftz.T.T", 1),
    ("nearbyint", "cvt.rni.ftz.T.T", 1),
    ("fabs", "abs.ftz.T", 1),
    ("fmin", "min.ftz.T", 2),
    ("fmax", "max.ftz.T", 2),
    ("fma", "fma.rn.ftz.T", 3),
];

pub(super) fn exports() -> Vec<Export> {
    let exact = |export| Export { group: Group::Exact, ..export };
    let singles = [
        exact(instruction("saturatef", "cvt.ftz.sat.f32.f32", &[Float], Float)),
        exact(instruction("rcp64h", "rcp.approx.ftz.f64", &[Double], Double)),
        exact(instruction("sqrt", "sqrt.rn.f64", &[Double], Double)),
        Export::new("sqrtf", Group::Exact, &[Float], Float, |tracing, x| sqrtf(tracing, x[0].typed())),
    ];
    let floats = at::<f32>(["isnanf", "isinff", "finitef", "signbitf"]);
    floats.into_iter().chain(at::<f64>(["isnand", "isinfd", "isfinited", "signbitd"])).chain(singles).collect()
}

/// What both types have. The `tests` are those for a NaN, an infinity, a finite number and the sign bit.
fn at<F: trace::Float>(tests: [&str; 4]) -> Vec<Export> {
    let ty = F::PRIMITIVE;
    let named = |name: &str| format!("{name}{}", if ty == Float { "f" } else { "" });
    let spelled = move |code: &str| match ty {
        Float => code.replace('T', "f32"),
        _ => code.replace('T', "f64").replace(".ftz", ""),
    };
    let mut all = Vec::new();
    for (builtin, names) in EXACT {
        all.extend(names.iter().map(|name| of_builtin(named(name), builtin, ty)));
    }
    all.extend(INSTRUCTIONS.map(|(name, code, count)| instruction(named(name), spelled(code), &[ty; 3][..count], ty)));
    let conditions = [Val::<F>::is_nan, Val::is_infinite, Val::is_finite];
    let test = |(name, holds): (&str, fn(_) -> Val<bool>)| {
        defined(name, Definition::new(move |x: Val<F>| holds(x).cast::<i32>()))
    };
    all.extend(tests.into_iter().zip(conditions).map(test));
    // LLVM would shift both words of a double.
    all.push(Export::new(tests[3], Group::Exact, &[ty], Int, |tracing, x| {
        let upper = (x[0].typed::<F>().bits() >> (F::WIDTH - 32)).cast::<u32>();
        tracing.ptx("shr.u32", &[upper.erase(), Val::<u32>::new(31).erase()], Int)
    }));
    all.push(instruction(named("llrint"), spelled("cvt.rni.ftz.s64.T"), &[ty], Long));
    all.push(Export::new(named("llround"), Group::Exact, &[ty], Long, move |tracing, x| {
        tracing.ptx(&spelled("cvt.rzi.s64.T"), &[cuda::half_further(x[0].typed::<F>()).erase()], Long)
    }));
    let nan = Export::new(named("nan"), Group::Exact, &[], ty, |_, _| Val::<F>::new(f64::NAN));
    all.push(Export { params: vec![Param::In(Primitive::Char)], ..nan });
    all.iter_mut().for_each(|export| export.group = Group::Exact);

    for name in cuda::bounded() {
        let prefix = if matches!(name, "i0" | "i1") { "cyl_bessel_" } else { "" };
        all.push(of_builtin(named(&format!("{prefix}{name}")), name, ty));
    }
    all.push(Export::new(named("powi"), Group::Unbounded, &[ty, Int], ty, |tracing, args| match tracing.level {
        Some(_) => call(tracing, "pown", args),
        None => vec![cuda::power_by_squaring(args[0].typed::<F>(), args[1].typed()).erase()],
    }));
    let norms = [norm_of_array::<F>, rnorm_of_array::<F>];
    all.extend(["norm", "rnorm"].into_iter().zip(norms).map(|(name, norm)| {
        let export = Export::new(named(name), Group::Unbounded, &[], ty, move |tracing, args| {
            norm(args[0].typed(), args[1], tracing.level.map_or(Accuracy::Fast, |level| level.min(Accuracy::Precise)))
        });
        Export { params: vec![Param::Value(Int), Param::In(ty)], ..export }
    }));
    all
}

/// The export `name`, which is the builtin called `builtin` at `ty`.
fn of_builtin(name: String, builtin: &'static str, ty: Primitive) -> Export {
    let (entry, Definition { params, results, .. }) = definition(builtin, ty);
    let group = if entry.limit == Limit::Exact { Group::Exact } else { Group::Bounded(entry) };
    let mut export = Export::new(name, group, params, results[0], move |tracing, args| call(tracing, builtin, args));
    if builtin.starts_with("sincos") {
        return export.through_pointers(&results[1..]);
    }
    export.params.extend(results[1..].iter().map(|&ty| Param::Out(ty)));
    export
}

/// Records the builtin `name` at the file's level.
pub(super) fn call(tracing: &Tracing, name: &str, args: &[Dyn]) -> Vec<Dyn> {
    let has_doubles = args.iter().any(|arg| arg.scalar() == Double.scalar());
    let (builtin, definition) = definition(name, if has_doubles { Double } else { Float });
    match tracing.level {
        Some(level) if builtin.limit != Limit::Exact => definition.call(args, level),
        _ => cuda::form(builtin, definition).call(args, Accuracy::Fast),
    }
}

fn definition(name: &str, ty: Primitive) -> (&'static Builtin, &'static Definition) {
    let builtin = kernlib_builtins::find(name).expect("the tables name builtins");
    (builtin, builtin.definitions.iter().find(|each| each.params.contains(&ty)).expect("math takes both types"))
}

/// NVIDIA's bound depends on whether the compiler was asked for precise roots.
fn sqrtf(tracing: &Tracing, x: Val<f32>) -> Val<f32> {
    let rounded = || tracing.ptx("sqrt.rn.ftz.f32", &[x.erase()], Float).typed();
    match tracing.level {
        Some(Accuracy::Precise | Accuracy::Exact) => rounded(),
        _ => if_else(tracing.reflect("__CUDA_PREC_SQRT").equals(0), || estimate(tracing, "sqrt", x), rounded),
    }
}
