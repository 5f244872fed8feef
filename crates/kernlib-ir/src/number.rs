//! Numbers as text: decimal or C hex floats in, C hex floats out.

use crate::trace::power_of_two;
use crate::{Format, Primitive};
use std::cmp::Ordering;
use std::fmt;

/// A value of a scalar type. It prints exactly: as a C hex float, or as a decimal integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    /// Its type.
    pub ty: Primitive,
    /// Its bits, zero above the type's width.
    pub bits: u64,
}

/// A text that is no value of a type.
#[derive(Debug, thiserror::Error)]
pub enum BadNumber {
    /// It is not written as a float.
    #[error("`{0}` is not a number; write a decimal, a C hex float such as 0x1.8p+1, inf or nan")]
    NotFloat(String),
    /// It is not an integer that the type holds.
    #[error("`{text}` is not of type {ty}, an integer from {} to {}", range(*ty).start(), range(*ty).end())]
    NotInteger {
        /// The text.
        text: String,
        /// The type that was asked for.
        ty: Primitive,
    },
}

impl Number {
    /// Reads `text`. A float is rounded once, straight to `ty`.
    pub fn parse(text: &str, ty: Primitive) -> Result<Self, BadNumber> {
        let bits = match ty.format() {
            Some(format) => parse_float(text, format).ok_or_else(|| BadNumber::NotFloat(text.into()))?,
            None => parse_integer(text)
                .filter(|value| range(ty).contains(value))
                .ok_or_else(|| BadNumber::NotInteger { text: text.into(), ty })? as u64,
        };
        Ok(Self::wrapping(ty, bits))
    }

    /// The value of `ty` nearest to `value`. For an integer type, `value` is a whole number.
    #[inline]
    pub fn nearest(ty: Primitive, value: f64) -> Self {
        Self::wrapping(ty, ty.format().map_or(value as i64 as u64, |format| format.encode(value)))
    }

    /// The value with the low bits of `bits`.
    #[inline]
    pub fn wrapping(ty: Primitive, bits: u64) -> Self {
        Self { ty, bits: bits & (u64::MAX >> (64 - ty.bits())) }
    }

    /// The value as a double, which is exact for all but the largest 64-bit integers.
    #[inline]
    pub fn to_f64(self) -> f64 {
        match self.ty.format() {
            Some(format) => format.decode(self.bits),
            None if self.ty.is_signed() => self.sign_extended() as f64,
            None => self.bits as f64,
        }
    }

    #[inline]
    fn sign_extended(self) -> i64 {
        let unused = 64 - self.ty.bits();
        (self.bits as i64) << unused >> unused
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ty.format() {
            Some(_) => f.pad(&hex_float(self.to_f64())),
            None if self.ty.is_signed() => self.sign_extended().fmt(f),
            None => self.bits.fmt(f),
        }
    }
}

/// As C's `%a`, with subnormals normalised too.
fn hex_float(value: f64) -> String {
    let sign = if value.is_sign_negative() { "-" } else { "" };
    match value.abs() {
        f64::INFINITY => format!("{sign}inf"),
        0.0 => format!("{sign}0x0p+0"),
        magnitude if magnitude.is_nan() => "nan".into(),
        magnitude => {
            let lift = if magnitude.is_subnormal() { 64 } else { 0 };
            let bits = (magnitude * power_of_two(lift)).to_bits();
            let (exponent, fraction) = ((bits >> 52) as i64 - 1023 - lift, bits & ((1 << 52) - 1));
            let significand = format!("1.{fraction:013x}");
            format!("{sign}0x{}p{exponent:+}", significand.trim_end_matches('0').trim_end_matches('.'))
        }
    }
}

fn range(ty: Primitive) -> std::ops::RangeInclusive<i128> {
    let least = if ty.is_signed() { -1 << (ty.bits() - 1) } else { 0 };
    least..=least + (1 << ty.bits()) - 1
}

/// Whether `text` starts with a minus, and what follows its sign.
fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text))
}

fn parse_integer(text: &str) -> Option<i128> {
    let text = text.to_ascii_lowercase();
    let (negative, digits) = split_sign(&text);
    let (digits, radix) = digits.strip_prefix("0x").map_or((digits, 10), |hex| (hex, 16));
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?);
    Some(if negative { -magnitude } else { magnitude })
}

fn parse_float(text: &str, format: Format) -> Option<u64> {
    let text = text.to_ascii_lowercase();
    let (negative, magnitude) = split_sign(&text);
    match (magnitude.strip_prefix("0x"), format) {
        (Some(hex), _) => Some(parse_hex(hex, format)? | u64::from(negative) << (format.bits() - 1)),
        (None, Format::Double) => text.parse().ok().map(f64::to_bits),
        (None, Format::Single) => text.parse().ok().map(|value: f32| value.to_bits().into()),
        (None, Format::Half) => text.parse().ok().map(|value| format.encode(break_tie(value, magnitude))),
    }
}

/// Moves `value`, the double nearest to `decimal`, one step toward it if it may lie halfway between two halves.
fn break_tie(value: f64, decimal: &str) -> f64 {
    if !value.is_normal() || f64::from(value as f32) != value {
        return value;
    }
    let digits = |text: &str| text.split('e').next().unwrap_or(text).replace('.', "").trim_matches('0').to_owned();
    match digits(decimal).cmp(&digits(&format!("{:.40e}", value.abs()))) {
        Ordering::Less => value.abs().next_down().copysign(value),
        Ordering::Equal => value,
        Ordering::Greater => value.abs().next_up().copysign(value),
    }
}

/// The bits nearest to an unsigned hex float without its `0x`.
fn parse_hex(text: &str, format: Format) -> Option<u64> {
    let (digits, exponent) = text.split_once('p').unwrap_or((text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut significand = None;
    for digit in whole.chars().chain(fraction.chars()) {
        let (known, digit) = (significand.unwrap_or(0u128), u128::from(digit.to_digit(16)?));
        let full = known >> 96 != 0;
        // Digits that do not fit matter only in that they break a tie.
        significand = Some(if full { known | u128::from(digit != 0) } else { known << 4 | digit });
        exponent += 4 * i64::from(full);
    }
    Some(round(significand?, exponent, format))
}

/// The bits nearest to significand·2^exponent, ties to even.
fn round(significand: u128, exponent: i64, format: Format) -> u64 {
    let Some(top) = significand.checked_ilog2() else { return 0 };
    let max_exponent = i64::from(format.max_exponent());
    let binade = (exponent + i64::from(top)).max(1 - max_exponent);
    if binade > max_exponent {
        return format.encode(f64::INFINITY);
    }
    let dropped = (binade - i64::from(format.fraction_bits()) - exponent).min(120);
    let kept = if dropped <= 0 {
        significand << -dropped
    } else {
        (significand + (1 << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped
    };
    // The leading one, and any carry out of it, adds to the exponent field.
    (((binade + max_exponent - 1) as u64) << format.fraction_bits()) + kept as u64
}
