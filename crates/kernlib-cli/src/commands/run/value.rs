//! An argument that is written as numbers.

use anyhow::{Result, bail};
use kernlib_ir::{Number, Primitive, Record};
use kernlib_run::{Param, Passing};

/// The largest struct that is written as numbers.
const MAX_BYTES: u64 = 1 << 20;

/// The bytes of `text` as a value of `param`, which is a number, a vector or else the struct `record`.
pub fn parse(text: &str, param: &Param, record: Option<&Record>) -> Result<Vec<u8>> {
    let mut numbers: Vec<&str> = text.split(',').map(str::trim).collect();
    let (size, places): (usize, Vec<(usize, Primitive)>) = match (param.numeric(), record) {
        (Some(ty), _) => {
            if let [all] = numbers[..] {
                numbers = vec![all; ty.lanes];
            }
            (ty.size(), (0..ty.lanes).map(|lane| (lane * width(ty.scalar), ty.scalar)).collect())
        }
        (None, Some(record)) if record.size() <= MAX_BYTES => {
            (record.size() as usize, record.numbers().map(|(offset, field)| (offset as usize, field.scalar)).collect())
        }
        _ => bail!(param.expected("a value that cannot be written as numbers")),
    };
    match places.len() {
        count if count == numbers.len() => {}
        1 => bail!(param.expected("one number")),
        count if record.is_some() => bail!(param.expected(format!("{count} numbers with commas between them"))),
        count => bail!(param.expected(format!("one number, or {count} with commas between them"))),
    }
    let mut bytes = vec![0; size];
    for (text, (offset, scalar)) in numbers.into_iter().zip(places) {
        let place = &mut bytes[offset..][..width(scalar)];
        place.copy_from_slice(&bits(text, scalar, param)?.to_le_bytes()[..place.len()]);
        if cfg!(target_endian = "big") {
            place.reverse();
        }
    }
    Ok(bytes)
}

fn bits(text: &str, scalar: Primitive, param: &Param) -> Result<u64> {
    let suits_text = |it: &Primitive| it.is_signed() == text.starts_with('-') && it.scalar() == scalar.scalar();
    let takes_either = param.passing == Passing::Untyped || param.is_signless;
    let ty = Primitive::INTEGERS.into_iter().find(suits_text).filter(|_| takes_either).unwrap_or(scalar);
    Ok(Number::parse(text, ty).map_err(|error| param.expected(format!("a number, and {error}")))?.bits)
}

fn width(scalar: Primitive) -> usize {
    scalar.bits() as usize / 8
}
