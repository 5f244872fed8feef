//! The integer functions, as the specification defines them, in 128 bits.

use crate::lanewise::{Expected, Reference};
use crate::samples::{Columns, integer, limits, wrap};
use crate::subject::Subject;
use kernlib_builtins::{Accuracy, find};
use kernlib_ir::interpret::evaluate;
use kernlib_ir::{Linkage, Primitive, Profile};

/// Of the arguments, and the type of the first.
type Formula = fn([i128; 4], Primitive) -> i128;

pub fn reference(subject: &Subject) -> Reference {
    let types: Vec<Primitive> = (0..subject.overload.params.len()).map(|index| subject.param(index).0).collect();
    let result = subject.result().0;
    if let Some((_, signs)) = subject.name().split_once("4x8packed_") {
        let [a, b] =
            [0, 1].map(|index| if signs.as_bytes()[index] == b's' { Primitive::Char } else { Primitive::UChar });
        return Box::new(move |args| {
            let byte = |word: u64, index: u32, ty| integer(word >> (8 * index) & 0xff, ty);
            let sum: i128 = (0..4).map(|index| byte(args[0], index, a) * byte(args[1], index, b)).sum();
            Expected::Bits(wrap(
                saturate(sum + args.get(2).map_or(0, |&addend| integer(addend, result)), result),
                result,
            ))
        });
    }
    let formula = formula(subject.name());
    Box::new(move |args| {
        let mut values = [0; 4];
        for index in 0..args.len() {
            values[index] = integer(args[index], types[index]);
        }
        Expected::Bits(wrap(formula(values, types[0]), result))
    })
}

fn formula(name: &str) -> Formula {
    match name {
        "abs" => |[x, ..], _| x.abs(),
        "abs_diff" => |[x, y, ..], _| (x - y).abs(),
        "add_sat" => |[x, y, ..], ty| saturate(x + y, ty),
        "sub_sat" => |[x, y, ..], ty| saturate(x - y, ty),
        "hadd" => |[x, y, ..], _| (x + y) >> 1,
        "rhadd" => |[x, y, ..], _| (x + y + 1) >> 1,
        "min" => |[x, y, ..], _| x.min(y),
        "max" => |[x, y, ..], _| x.max(y),
        "clamp" => |[x, low, high, _], _| x.max(low).min(high),
        "clz" => |[x, ..], ty| (wrap(x, ty).leading_zeros() + ty.bits() - 64).into(),
        "ctz" => |[x, ..], ty| x.trailing_zeros().min(ty.bits()).into(),
        "popcount" => |[x, ..], ty| wrap(x, ty).count_ones().into(),
        "rotate" => |[x, count, ..], ty| {
            let shifted = i128::from(wrap(x, ty)) << count.rem_euclid(ty.bits().into());
            shifted | shifted >> ty.bits()
        },
        "mul_hi" | "mad_hi" => |[x, y, z, _], ty| (x.wrapping_mul(y) >> ty.bits()) + z,
        "mad_sat" => |[x, y, z, _], ty| saturate(x.saturating_mul(y).saturating_add(z), ty),
        "mul24" | "mad24" => |[x, y, z, _], ty| field(x, 0, 24, ty.is_signed()) * field(y, 0, 24, ty.is_signed()) + z,
        "upsample" => |[hi, lo, ..], ty| hi << ty.bits() | lo,
        "bit_reverse" => |[x, ..], ty| ((x as u64).reverse_bits() >> (64 - ty.bits())).into(),
        "bitfield_insert" => |[base, new, offset, count], _| {
            base + ((field(new, 0, count, false) - field(base, offset, count, false)) << offset)
        },
        "bitfield_extract_signed" => |[base, offset, count, _], _| field(base, offset, count, true),
        "bitfield_extract_unsigned" => |[base, offset, count, _], _| field(base, offset, count, false),
        _ => panic!("{name} has no reference"),
    }
}

pub fn saturate(value: i128, ty: Primitive) -> i128 {
    let (least, greatest) = limits(ty);
    value.clamp(least, greatest)
}

fn field(x: i128, offset: i128, count: i128, signed: bool) -> i128 {
    let bits = (x >> offset).rem_euclid(1 << count);
    if signed && 2 * bits >= 1 << count { bits - (1 << count) } else { bits }
}

/// A bit field that does not lie within its integer has no defined result.
pub fn keep_fields_in_range(subject: &Subject, columns: &mut Columns) {
    if let (true, [.., offsets, counts]) = (subject.name().starts_with("bitfield"), &mut columns[..]) {
        let width = u64::from(subject.param(0).0.bits());
        for (offset, count) in offsets.iter_mut().zip(counts) {
            *offset %= width + 1;
            *count %= width - *offset + 1;
        }
    }
}

#[test]
#[ignore = "takes half a minute"]
fn functions_of_three_bytes_are_right_on_every_input() {
    let (x, y): (Vec<u64>, Vec<u64>) = (0..1 << 16).map(|both| (both & 0xff, both >> 8)).unzip();
    for name in ["clamp", "mad_hi", "mad_sat"] {
        for ty in [Primitive::Char, Primitive::UChar] {
            let tree = find(name).unwrap().at(ty).unwrap().trace(Profile::IEEE, Accuracy::Fast);
            let (function, formula) = (tree.lower(name, Linkage::External), formula(name));
            for z in 0..256 {
                let expected = |(&x, &y)| wrap(formula([integer(x, ty), integer(y, ty), integer(z, ty), 0], ty), ty);
                let results = evaluate(&function, Profile::IEEE, &[&x, &y, &vec![z; x.len()]]).unwrap();
                assert!(x.iter().zip(&y).map(expected).eq(results[0].iter().copied()), "{name} of {ty} with {z}");
            }
        }
    }
}
