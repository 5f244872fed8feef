//! Operations on integers, conversions, and arithmetic in a given rounding mode. Most are one instruction of PTX.

use super::{Export, Group};
use kernlib_builtins::{Accuracy, Definition};
use kernlib_ir::Primitive::{self, Double, Float, Int, Long, UInt, ULong, UShort};
use kernlib_ir::trace::{self, Dyn, Val};

/// Each rounding mode as libdevice and as PTX name it.
const ROUNDINGS: [(&str, &str); 4] = [("rn", "rn"), ("rz", "rz"), ("rd", "rm"), ("ru", "rp")];

/// Those that are a builtin of the catalogue at one type.
const BUILTINS: [(&str, &str, Primitive); 24] = [
    ("abs", "abs", Int),
    ("llabs", "abs", Long),
    ("min", "min", Int),
    ("umin", "min", UInt),
    ("llmin", "min", Long),
    ("ullmin", "min", ULong),
    ("max", "max", Int),
    ("umax", "max", UInt),
    ("llmax", "max", Long),
    ("ullmax", "max", ULong),
    ("mulhi", "mul_hi", Int),
    ("umulhi", "mul_hi", UInt),
    ("mul64hi", "mul_hi", Long),
    ("umul64hi", "mul_hi", ULong),
    ("mul24", "mul24", Int),
    ("umul24", "mul24", UInt),
    ("hadd", "hadd", Int),
    ("uhadd", "hadd", UInt),
    ("rhadd", "rhadd", Int),
    ("urhadd", "rhadd", UInt),
    ("clz", "clz", Int),
    ("popc", "popcount", Int),
    ("brev", "bit_reverse", UInt),
    ("brevll", "bit_reverse", ULong),
];

const BIT_CASTS: [(&str, Primitive, Primitive); 6] = [
    ("int_as_float", Int, Float),
    ("float_as_int", Float, Int),
    ("uint_as_float", UInt, Float),
    ("float_as_uint", Float, UInt),
    ("longlong_as_double", Long, Double),
    ("double_as_longlong", Double, Long),
];

pub(super) fn exports() -> Vec<Export> {
    let builtins = BUILTINS.map(|(name, builtin, ty)| {
        let definition = kernlib_builtins::find(builtin).ok().and_then(|builtin| builtin.at(ty));
        Export { result: Some(ty), ..defined(name, definition.expect("the table names builtins").clone()) }
    });
    let casts = BIT_CASTS.map(|(name, from, to)| {
        Export::new(name, Group::Instruction, &[from], to, move |_, x: &[Dyn]| x[0].reinterpret(to.scalar().into()))
    });
    let joined = |hi: Val<i32>, lo: Val<i32>| (hi.cast::<u64>() << 32 | lo.bits().cast::<u64>()).reinterpret::<f64>();
    let others = [
        defined("clzll", Definition::new(|x: Val<i64>| x.leading_zeros().cast::<i32>())),
        defined("popcll", Definition::new(|x: Val<i64>| x.count_ones().cast::<i32>())),
        defined("ffs", Definition::new(first_set::<i32>)),
        defined("ffsll", Definition::new(first_set::<i64>)),
        defined("hiloint2double", Definition::new(joined)),
        defined("double2hiint", Definition::new(|x: Val<f64>| (x.bits() >> 32).cast::<i32>())),
        defined("double2loint", Definition::new(|x: Val<f64>| x.bits().cast::<i32>())),
        // The instruction reads the highest bit of each selector as a demand for the byte's sign.
        Export::new("byte_perm", Group::Instruction, &[UInt; 3], UInt, |tracing, x| {
            tracing.ptx("prmt.b32", &[x[0], x[1], (x[2].typed::<u32>() & 0x7777).erase()], UInt)
        }),
        instruction("sad", "sad.s32", &[Int; 3], Int),
        instruction("usad", "sad.u32", &[UInt; 3], UInt),
        instruction("float2half_rn", "cvt.rn.ftz.f16.f32", &[Float], UShort),
        instruction("half2float", "cvt.f32.f16", &[UShort], Float),
        instruction("int2double_rn", "cvt.rn.f64.s32", &[Int], Double),
        instruction("uint2double_rn", "cvt.rn.f64.u32", &[UInt], Double),
        Export::new("frsqrt_rn", Group::Instruction, &[Float], Float, |tracing, x| {
            let rsqrt = kernlib_builtins::find("rsqrt").ok().and_then(|builtin| builtin.at(Float));
            let rounded: Val<f32> = rsqrt.expect("that is a builtin").call(x, Accuracy::Exact)[0].typed();
            // The estimate has the hardware's NaN, and flushes.
            let guess = super::quick::estimate(tracing, "rsqrt", x[0].typed());
            guess.is_finite().select(rounded, guess)
        }),
    ];
    let in_modes = ROUNDINGS.into_iter().flat_map(|mode| arithmetic(mode).into_iter().chain(conversions(mode)));
    builtins.into_iter().chain(casts).chain(others).chain(in_modes).collect()
}

/// The place of the lowest one, counted from 1; 0 if there is none.
fn first_set<I: trace::Int>(x: Val<I>) -> Val<i32> {
    I::WIDTH - (x & -x).leading_zeros().cast::<i32>()
}

fn arithmetic((suffix, mode): (&str, &str)) -> Vec<Export> {
    let mut all = Vec::new();
    for (operation, count) in [("add", 2), ("sub", 2), ("mul", 2), ("div", 2), ("rcp", 1), ("sqrt", 1)] {
        let [name, code] = [suffix, mode].map(|rounding| format!("{operation}_{rounding}"));
        let code = code.replace('_', ".");
        all.push(instruction(format!("f{name}"), format!("{code}.ftz.f32"), &[Float; 2][..count], Float));
        all.push(instruction(format!("d{name}"), format!("{code}.f64"), &[Double; 2][..count], Double));
    }
    let fused = [("fmaf", "ftz.f32", Float), ("fmaf_ieee", "f32", Float), ("fma", "f64", Double)];
    all.extend(
        fused.map(|(name, end, ty)| instruction(format!("{name}_{suffix}"), format!("fma.{mode}.{end}"), &[ty; 3], ty)),
    );
    all
}

fn conversions((suffix, mode): (&str, &str)) -> Vec<Export> {
    let convert = |(from_name, from_code, from), (to_name, to_code, to), how: String| {
        instruction(format!("{from_name}2{to_name}_{suffix}"), format!("cvt.{how}.{to_code}.{from_code}"), &[from], to)
    };
    let [float, double] = [("float", "f32", Float), ("double", "f64", Double)];
    let mut all = vec![convert(double, float, format!("{mode}.ftz"))];
    for integer in [("int", "s32", Int), ("uint", "u32", UInt), ("ll", "s64", Long), ("ull", "u64", ULong)] {
        all.push(convert(float, integer, format!("{mode}i.ftz")));
        all.push(convert(double, integer, format!("{mode}i")));
        all.push(convert(integer, float, mode.to_owned()));
        all.extend((integer.2.bits() == 64).then(|| convert(integer, double, mode.to_owned())));
    }
    all
}

/// The export that is the instruction `code`.
pub(super) fn instruction(
    name: impl Into<String>,
    code: impl Into<String>,
    params: &[Primitive],
    result: Primitive,
) -> Export {
    let code = code.into();
    Export::new(name, Group::Instruction, params, result, move |tracing, args| tracing.ptx(&code, args, result))
}

/// The export that is `definition`, which has one result and no levels.
pub(super) fn defined(name: impl Into<String>, definition: Definition) -> Export {
    let Definition { params, results, .. } = definition.clone();
    Export::new(name, Group::Instruction, &params, results[0], move |_, args| definition.call(args, Accuracy::Fast))
}
