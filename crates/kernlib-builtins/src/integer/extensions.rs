//! `cl_khr_extended_bit_ops` and `cl_khr_integer_dot_product`.

use super::add_sat;
use crate::{Builtin, ClType, Definition, Overload, integers};
use kernlib_ir::trace::*;

pub(crate) fn builtins() -> Vec<Builtin> {
    let mut all = vec![
        Builtin::exact("bit_reverse", "The bits in reverse order.", integers!(bit_reverse)),
        Builtin::exact("bitfield_insert", "base with count bits of insert at offset.", integers!(insert))
            .with_scalars(&[2, 3])
            .without_vectors(),
        Builtin::exact(
            "bitfield_extract_signed",
            "The count bits at offset, with their sign.",
            integers!(extract_signed),
        )
        .with_scalars(&[1, 2])
        .without_vectors(),
        Builtin::exact("bitfield_extract_unsigned", "The count bits at offset.", integers!(extract_unsigned))
            .with_scalars(&[1, 2])
            .without_vectors(),
        Builtin::whole("dot_acc_sat", "The dot product of four bytes, plus a third argument, saturated.", |_| {
            vector_dots().map(|[_, saturating]| saturating).into()
        }),
    ];
    all.extend(
        [packed::<u8, u8, u32>(), packed::<i8, i8, i32>(), packed::<u8, i8, i32>(), packed::<i8, u8, i32>()]
            .into_iter()
            .flatten(),
    );
    all
}

fn bit_reverse<I: Int>(x: Val<I>) -> Val<I> {
    x.reverse_bits()
}

/// `count` ones, up to the whole width.
fn ones<I: Int>(count: Val<u32>) -> Val<I> {
    count.below(I::WIDTH).select(!(Val::<I>::new(-1) << count.cast::<I>()), -1)
}

fn insert<I: Int>(base: Val<I>, insert: Val<I>, offset: Val<u32>, count: Val<u32>) -> Val<I> {
    let field = ones::<I>(count) << offset.cast::<I>();
    base & !field | (insert << offset.cast::<I>()) & field
}

fn extract_unsigned<I: Int>(base: Val<I>, offset: Val<u32>, count: Val<u32>) -> Val<I::Unsigned> {
    (base.bits() >> offset.cast::<I::Unsigned>()) & ones::<I::Unsigned>(count)
}

fn extract_signed<I: Int>(base: Val<I>, offset: Val<u32>, count: Val<u32>) -> Val<I::Signed> {
    let others = I::WIDTH - count;
    let at_top = base.signed_bits() << (others - offset).cast::<I::Signed>();
    count.equals(0).select(0, at_top >> others.cast::<I::Signed>())
}

fn dot<A: Int, B: Int, Sum: Int>(a: [Val<A>; 4], b: [Val<B>; 4]) -> Val<Sum> {
    let product = |index: usize| a[index].cast::<Sum>() * b[index].cast::<Sum>();
    (1..4).fold(product(0), |sum, index| product(index) + sum)
}

/// The overloads of `dot` and `dot_acc_sat`, for each mix of signs.
pub(crate) fn vector_dots() -> [[Overload<'static>; 2]; 4] {
    [of_vectors::<u8, u8, u32>(), of_vectors::<i8, i8, i32>(), of_vectors::<u8, i8, i32>(), of_vectors::<i8, u8, i32>()]
}

fn of_vectors<A: Int, B: Int, Sum: Int>() -> [Overload<'static>; 2] {
    fn bytes<I: Int>(vector: Dyn) -> [Val<I>; 4] {
        [0, 1, 2, 3].map(|index| vector.lane(Val::<u32>::new(index)).typed())
    }
    let (a, b, sum) = (ClType::of(A::PRIMITIVE, 4), ClType::of(B::PRIMITIVE, 4), ClType::from(Sum::PRIMITIVE));
    let product = |args: &[Dyn]| dot::<A, B, Sum>(bytes(args[0]), bytes(args[1]));
    [
        Overload::whole("dot", [a, b], sum, product),
        Overload::whole("dot_acc_sat", [a, b, sum], sum, move |args| add_sat(product(args), args[2].typed())),
    ]
}

fn packed<A: Int, B: Int, Sum: Int>() -> [Builtin; 2] {
    fn bytes<I: Int>(word: Val<u32>) -> [Val<I>; 4] {
        [0, 8, 16, 24].map(|shift| (word >> shift).cast())
    }
    let [a, b] = [A::SIGNED, B::SIGNED].map(|signed| if signed { 's' } else { 'u' });
    let ending = format!("4x8packed_{a}{b}_{}", Sum::PRIMITIVE);
    let product = |a: Val<u32>, b: Val<u32>| dot::<A, B, Sum>(bytes(a), bytes(b));
    let saturating = Definition::new(move |a: Val<u32>, b: Val<u32>, sum: Val<Sum>| add_sat(product(a, b), sum));
    [
        Builtin::exact(
            format!("dot_{ending}"),
            "The dot product of the bytes of two words.",
            [Definition::new(product)],
        ),
        Builtin::exact(
            format!("dot_acc_sat_{ending}"),
            "The dot product of the bytes of two words, plus a third, saturated.",
            [saturating],
        ),
    ]
    .map(Builtin::without_vectors)
}
