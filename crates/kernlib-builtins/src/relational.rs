//! OpenCL C's relational functions.

use crate::{Builtin, ClType, Definition, Overload, Platform, WIDTHS, at, numbers, signed_of_width, unsigned_of_width};
use kernlib_ir::trace::*;
use kernlib_ir::{Binary, Comparison, Op, Primitive, Relations, Scalar, Type};

pub(crate) fn builtins() -> Vec<Builtin> {
    let (less, equal, greater) = (Relations::LESS, Relations::EQUAL, Relations::GREATER);
    let selects = numbers!(select_by_signed).into_iter().chain(numbers!(select_by_unsigned));
    vec![
        comparison("isequal", "x = y.", equal),
        comparison("isnotequal", "x ≠ y, or one is a NaN.", !equal),
        comparison("isgreater", "x > y.", greater),
        comparison("isgreaterequal", "x ≥ y.", greater | equal),
        comparison("isless", "x < y.", less),
        comparison("islessequal", "x ≤ y.", less | equal),
        comparison("islessgreater", "x < y or x > y.", less | greater),
        comparison("isordered", "Neither is a NaN.", !Relations::UNORDERED),
        comparison("isunordered", "One is a NaN.", Relations::UNORDERED),
        Builtin::exact("isfinite", "x is neither an infinity nor a NaN.", at!(isfinite: f16 f32 f64)),
        Builtin::exact("isinf", "x is an infinity.", at!(isinf: f16 f32 f64)),
        Builtin::exact("isnan", "x is a NaN.", at!(isnan: f16 f32 f64)),
        Builtin::exact("isnormal", "x is finite, and neither zero nor subnormal.", at!(isnormal: f16 f32 f64)),
        Builtin::exact("signbit", "The sign bit of x is set.", at!(signbit: f16 f32 f64)),
        top_bits("any", "The top bit of some lane is set.", Binary::Or),
        top_bits("all", "The top bit of every lane is set.", Binary::And),
        Builtin::exact(
            "bitselect",
            "Each bit from b where that of c is set, and otherwise from a.",
            numbers!(bitselect),
        ),
        Builtin::exact(
            "select",
            "b where c holds, and otherwise a. A vector's lane holds if its top bit is set.",
            selects,
        )
        .without_vectors()
        .with_overloads(vector_selects),
    ]
}

fn comparison(name: &str, summary: &'static str, relations: Relations) -> Builtin {
    fn at<F: Float>(relations: Relations) -> Definition {
        let op = Op::Compare(Comparison::Float(relations));
        Definition::new(move |x: Val<F>, y: Val<F>| Val::<bool>::apply(op.clone(), &[x.erase(), y.erase()]))
    }
    Builtin::exact(name, summary, [at::<f16>(relations), at::<f32>(relations), at::<f64>(relations)])
}

fn isfinite<F: Float>(x: Val<F>) -> Val<bool> {
    x.is_finite()
}

fn isinf<F: Float>(x: Val<F>) -> Val<bool> {
    x.is_infinite()
}

fn isnan<F: Float>(x: Val<F>) -> Val<bool> {
    x.is_nan()
}

fn isnormal<F: Float>(x: Val<F>) -> Val<bool> {
    x.abs().at_least(F::MIN_NORMAL) & x.is_finite()
}

fn signbit<F: Float>(x: Val<F>) -> Val<bool> {
    x.sign_bit()
}

/// Whether the top bit of each lane of an integer is set.
fn top_bit(x: Dyn) -> Dyn {
    Dyn::apply(Op::Compare(Comparison::SLt), &[x, Dyn::constant(x.ty(), 0)], Type::of(Scalar::BOOL, x.ty().lanes()))
}

fn top_bits(name: &'static str, summary: &'static str, op: Binary) -> Builtin {
    let overload = move |element, lanes| {
        Overload::whole(name, [ClType::of(element, lanes)], ClType::INT, move |args| {
            let lanes = args[0].lanes();
            let all = lanes[1..].iter().fold(lanes[0], |all, &lane| Dyn::apply(Op::Binary(op), &[all, lane], all.ty()));
            top_bit(all).typed::<bool>().cast::<i32>()
        })
    };
    Builtin::whole(name, summary, move |_| {
        let signed = Primitive::INTEGERS.into_iter().filter(|element| element.is_signed());
        signed.flat_map(|element| WIDTHS.map(|lanes| overload(element, lanes))).collect()
    })
}

fn bitselect<T: Number>(a: Val<T>, b: Val<T>, c: Val<T>) -> Val<T> {
    (a.bits() ^ (a.bits() ^ b.bits()) & c.bits()).reinterpret()
}

fn select_by_signed<T: Number>(a: Val<T>, b: Val<T>, c: Val<T::Signed>) -> Val<T> {
    c.differs(0).select(b, a)
}

fn select_by_unsigned<T: Number>(a: Val<T>, b: Val<T>, c: Val<T::Unsigned>) -> Val<T> {
    c.differs(0).select(b, a)
}

fn vector_selects(_: &Platform) -> Vec<Overload<'static>> {
    let mut all = Vec::new();
    for element in Primitive::numbers() {
        for &lanes in &WIDTHS[1..] {
            for condition in [signed_of_width(element), unsigned_of_width(element)] {
                let ty = ClType::of(element, lanes);
                all.push(Overload::whole("select", [ty, ty, ClType::of(condition, lanes)], ty, |args| {
                    Dyn::apply(Op::Select, &[top_bit(args[2]), args[1], args[0]], args[0].ty())
                }));
            }
        }
    }
    all
}
