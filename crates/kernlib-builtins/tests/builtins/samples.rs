//! Inputs, and the numbers that bits stand for.

use fastrand::Rng;
use kernlib_ir::{Format, Primitive};
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

/// A column of bits for each parameter.
pub type Columns = Vec<Vec<u64>>;

/// The low bits of `value` that `ty` holds.
pub fn wrap(value: i128, ty: Primitive) -> u64 {
    value as u64 & u64::MAX >> (64 - ty.bits())
}

/// The least and the greatest integer of `ty`.
pub fn limits(ty: Primitive) -> (i128, i128) {
    if ty.is_signed() { (-1 << (ty.bits() - 1), (1 << (ty.bits() - 1)) - 1) } else { (0, (1 << ty.bits()) - 1) }
}

pub fn integer(bits: u64, ty: Primitive) -> i128 {
    let unused = 128 - ty.bits();
    if ty.is_signed() { (bits as i128) << unused >> unused } else { bits as i128 }
}

/// A number of any type, if a double holds it.
pub fn decode(bits: u64, ty: Primitive) -> f64 {
    ty.format().map_or_else(|| integer(bits, ty) as f64, |format| format.decode(bits))
}

pub fn encode(value: f64, ty: Primitive) -> u64 {
    ty.format().map_or_else(|| wrap(value as i128, ty), |format| format.encode(value))
}

/// The distance between the numbers of `format` around `value`.
pub fn ulp(value: f64, format: Format) -> f64 {
    let binade = f64::from_bits(value.to_bits() & f64::INFINITY.to_bits());
    binade.max(2f64.powi(1 - format.max_exponent())) * 0.5f64.powi(format.fraction_bits() as i32)
}

pub fn edges(ty: Primitive) -> Vec<u64> {
    let Some(format) = ty.format() else {
        let ((least, greatest), width) = (limits(ty), i128::from(ty.bits()));
        let values =
            [0, 1, 2, -1, -2, width, 1 << (width / 2), least, least + 1, greatest / 2 + 1, greatest - 1, greatest];
        return values.map(|value| wrap(value, ty)).into();
    };
    let (normal, infinity) = (1 << format.fraction_bits(), format.encode(f64::INFINITY));
    let magnitudes = [
        0,
        1,
        normal - 1,
        normal,
        format.encode(0.5),
        format.encode(1.0),
        infinity - 1,
        infinity,
        format.encode(f64::NAN),
    ];
    magnitudes.into_iter().flat_map(|magnitude| [magnitude, magnitude | 1 << (ty.bits() - 1)]).collect()
}

/// Bits of every length, often ending in a run of zeros or ones, as ties and carries do.
pub fn random(rng: &mut Rng, ty: Primitive) -> u64 {
    let run = if rng.bool() { rng.u32(..ty.bits()) } else { 0 };
    let pattern = i128::from(rng.u64(..) >> run << run) + i128::from(rng.i8(-1..=1));
    let Some(format) = ty.format() else {
        let magnitude = i128::from(wrap(pattern, ty) >> if rng.bool() { rng.u32(..ty.bits()) } else { 0 });
        return wrap(if rng.u8(..4) == 0 { -magnitude } else { magnitude }, ty);
    };
    let bias = format.max_exponent();
    let exponent = [rng.i32(-bias..=bias), rng.i32(-27..=65), rng.i32(-3..=17), rng.i32(-152..=129)][rng.usize(..4)];
    let fraction = pattern as u64 & ((1 << format.fraction_bits()) - 1);
    u64::from(rng.bool()) << (ty.bits() - 1)
        | ((exponent.clamp(-bias, bias) + bias) as u64) << format.fraction_bits()
        | fraction
}

/// Powers of two, their neighbours, and the numbers half a unit away from them.
fn around_powers(ty: Primitive) -> Vec<u64> {
    let powers = |exponents: std::ops::RangeInclusive<i32>| {
        exponents.flat_map(|exponent| [2f64.powi(exponent), -2f64.powi(exponent)])
    };
    let centres: Vec<f64> = match ty.format() {
        None => powers(0..=ty.bits() as i32 - 1).collect(),
        Some(_) => {
            let ends =
                [-150..=-149, -127..=-126, -25..=-14, 127..=128].into_iter().flat_map(powers).chain([65504.0, 65520.0]);
            powers(-1..=64).flat_map(|power| [power - 0.5, power, power + 0.5]).chain(ends).collect()
        }
    };
    centres
        .into_iter()
        .flat_map(|centre| [-1, 0, 1].map(|step| wrap(i128::from(encode(centre, ty)) + step, ty)))
        .collect()
}

/// A multiple of 256 rows: every mix of edges, and random ones. If `thorough`, also every value of as many leading
/// parameters as have 16 bits between them.
pub fn rows(types: &[Primitive], thorough: bool) -> Arc<Columns> {
    type Made = HashMap<(Vec<Primitive>, bool), Arc<Columns>>;
    static MADE: LazyLock<Mutex<Made>> = LazyLock::new(Mutex::default);
    MADE.lock()
        .unwrap()
        .entry((types.to_vec(), thorough))
        .or_insert_with(|| Arc::new(make_rows(types, thorough)))
        .clone()
}

fn make_rows(types: &[Primitive], thorough: bool) -> Columns {
    let mut columns: Columns = vec![Vec::new(); types.len()];
    let mut rng = Rng::with_seed(1);
    let mut add_every_mix = |choices: Columns| {
        for mut mix in 0..choices.iter().map(Vec::len).product() {
            for (index, column) in columns.iter_mut().enumerate() {
                column.push(
                    choices
                        .get(index)
                        .map_or_else(|| random(&mut rng, types[index]), |values| values[mix % values.len()]),
                );
                mix /= choices.get(index).map_or(1, Vec::len);
            }
        }
    };
    add_every_mix(types.iter().take(3).map(|&ty| edges(ty)).collect());
    if let &[ty] = types {
        add_every_mix(vec![around_powers(ty)]);
    }
    let leading =
        (1..=types.len()).take_while(|&count| types[..count].iter().map(|ty| ty.bits()).sum::<u32>() <= 16).count();
    if thorough && leading > 0 {
        add_every_mix(types[..leading].iter().map(|ty| (0..1 << ty.bits()).collect()).collect());
    }
    let total = (columns[0].len() + if thorough { 2000 } else { 200 }).next_multiple_of(256);
    for (column, &ty) in columns.iter_mut().zip(types) {
        column.resize_with(total, || random(&mut rng, ty));
    }
    columns
}
