//! Random arguments: some spread over bit patterns, and the rest where functions of their shape go wrong.

use super::Row;
use crate::reference::Family;
use crate::{Case, Number, float};
use fastrand::Rng;
use kernlib_builtins::Special;
use kernlib_ir::{Format, Primitive};

/// Draws arguments for one function.
pub struct Sampler<'a> {
    case: &'a Case,
    format: Format,
    /// The function's landmarks, in rising order.
    landmarks: &'a [f64],
    rng: Rng,
}

impl<'a> Sampler<'a> {
    pub fn new(case: &'a Case, landmarks: &'a [f64], seed: u64) -> Self {
        Self { case, format: case.format, landmarks, rng: Rng::with_seed(seed) }
    }

    pub fn draw(&mut self) -> Row {
        let params = &self.case.definition.params;
        if let Some(special) = self.case.builtin.special() {
            return self.for_special(special);
        }
        if self.rng.u8(..4) == 0 || params[0].format().is_none() {
            let [x, y, z] = [(); 3].map(|()| self.rng.u64(..));
            return [x, y, z, 0];
        }
        let values = match params[1..] {
            [] => [self.single(), 0.0, 0.0],
            [Primitive::Int] => self.with_integer(),
            [_] if self.case.reference.family == Family::Power => self.power(),
            [_] => self.pair(),
            _ => self.product_and_addend(),
        };
        self.row(values)
    }

    fn row(&self, values: impl IntoIterator<Item = f64>) -> Row {
        let mut row = Row::default();
        for ((bits, &ty), value) in row.iter_mut().zip(&self.case.definition.params).zip(values) {
            *bits = Number::nearest(ty, value).bits;
        }
        row
    }

    /// Floats that are all ordinary, all of any bits, each by itself, or of like sizes.
    fn for_special(&mut self, special: &Special) -> Row {
        let (manner, size) = (self.rng.u8(..8), self.any());
        let mut values = [0.0; 4];
        for ((value, ty), range) in values.iter_mut().zip(&self.case.definition.params).zip(&special.ranges) {
            *value = match manner {
                0 | 1 => range.start + (range.end - range.start) * self.rng.f64(),
                _ if ty.format().is_none() => self.integer(8) as f64,
                2 => self.format.decode(self.rng.u64(..) >> (64 - self.format.bits())),
                3..6 => self.single(),
                6 => size * self.in_binades(-3, 2),
                _ => size * self.in_binades(-self.precision() - 2, 2),
            };
        }
        // The Bessel functions start to wave where x passes the order.
        if self.case.definition.params[0] == Primitive::Int && manner == 7 {
            values[1] = values[0] * (0.5 + self.rng.f64());
        }
        self.row(values)
    }

    fn precision(&self) -> i32 {
        self.format.fraction_bits() as i32 + 1
    }

    fn signed(&mut self, x: f64) -> f64 {
        if self.rng.bool() { x } else { -x }
    }

    /// A number of either sign with an exponent from `least` to `most`.
    fn in_binades(&mut self, least: i32, most: i32) -> f64 {
        let magnitude = float::scale(1.0 + self.rng.f64(), self.rng.i32(least..=most));
        float::nearest(self.format, self.signed(magnitude))
    }

    /// An integer of either sign, and of any length up to `bits`.
    fn integer(&mut self, bits: u32) -> i64 {
        self.rng.i64(..) >> self.rng.u32(63 - bits..63)
    }

    /// A number whose distance from x is as likely to be of one order of magnitude as of another.
    fn near(&mut self, x: f64) -> f64 {
        float::step(self.format, x, self.integer(self.format.fraction_bits()))
    }

    /// The exponent of a result: anywhere in the range, or about one of its ends.
    fn result_exponent(&mut self) -> i32 {
        let (least, most) = (float::min_exponent(self.format), self.format.max_exponent());
        match self.rng.u8(..4) {
            0 => self.rng.i32(least - self.precision() - 2..=least + 1),
            1 => self.rng.i32(most - 1..=most + 1),
            _ => self.rng.i32(least..=most),
        }
    }

    fn single(&mut self) -> f64 {
        let index = self.rng.usize(1..self.landmarks.len());
        let [low, high] = [self.landmarks[index - 1], self.landmarks[index]];
        let x = match self.rng.u8(..6) {
            0 => self.near(low),
            1 => low + (high - low) * self.rng.f64(),
            2 => self.in_binades(-self.precision(), self.precision()),
            3 => self.in_binades(-3, 1),
            4 => self.in_binades(-3, self.format.max_exponent().ilog2() as i32),
            _ => float::scale(self.rng.f64() - 0.5, self.rng.i32(1..=8)),
        };
        float::nearest(self.format, x)
    }

    /// An ordinary number, or one of any size.
    fn any(&mut self) -> f64 {
        let exponent = self.result_exponent();
        if self.rng.bool() { self.single() } else { self.in_binades(exponent, exponent) }
    }

    /// x with only its first few bits, so that products and multiples of it are exact or ties.
    fn shortened(&mut self, x: f64) -> f64 {
        let dropped = self.rng.u32(..=self.format.fraction_bits());
        self.format.decode(self.format.encode(x) >> dropped << dropped)
    }

    fn pair(&mut self) -> [f64; 3] {
        let y = self.any();
        let (x, y) = match self.rng.u8(..6) {
            0 => (self.any(), y),
            1 => (self.near(y), y),
            2 => (y * self.in_binades(-self.precision() - 2, self.precision() + 2), y),
            3 => {
                let y = self.shortened(y);
                let multiple = y * self.integer(self.format.fraction_bits()) as f64 / 2.0;
                (float::step(self.format, multiple, self.rng.i64(-1..=1)), y)
            }
            _ => (y * self.in_binades(-3, 2), y),
        };
        [self.signed(x), y, 0.0]
    }

    /// The error of a power grows with y·log x, so its results must cover the whole range.
    fn power(&mut self) -> [f64; 3] {
        let x = match self.rng.u8(..4) {
            0 => self.near(1.0),
            1 => self.in_binades(-1, 0).abs(),
            _ => self.any().abs(),
        };
        let y = (f64::from(self.result_exponent()) + self.rng.f64()) / x.log2();
        match self.rng.u8(..6) {
            0 => [-x, y.round(), 0.0],
            1 => [x, self.single(), 0.0],
            _ => [x, y, 0.0],
        }
    }

    fn with_integer(&mut self) -> [f64; 3] {
        let (x, n) = (self.any(), self.integer(31) as f64);
        let target = f64::from(self.result_exponent()) + self.rng.f64();
        match (self.case.reference.family, self.rng.u8(..4)) {
            (Family::Power, 0..2) => [self.signed((target / n).exp2()), n, 0.0],
            (Family::Scale, 0..2) => [self.shortened(x), (target - x.abs().log2()).round(), 0.0],
            (_, 2) => [x, n, 0.0],
            _ => [x, self.integer(6) as f64, 0.0],
        }
    }

    fn product_and_addend(&mut self) -> [f64; 3] {
        let x = self.any();
        let exponent = if self.rng.bool() { self.result_exponent() } else { self.rng.i32(-8..8) };
        let y = match self.rng.u8(..3) {
            // The product is then a hair from a power of two, which an addend can make a hair from a tie.
            0 => float::scale(x.recip(), exponent),
            _ => self.in_binades(exponent, exponent) / x,
        };
        let [x, y] = if self.rng.u8(..3) == 0 { [x, y].map(|each| self.shortened(each)) } else { [x, y] };
        let (product, precision) = (x * float::nearest(self.format, y), self.precision());
        let z = match self.rng.u8(..6) {
            0 => -float::step(self.format, product, self.rng.i64(-2..=2)),
            1 => -self.near(product),
            2 => product * self.in_binades(precision - 1, precision + 1),
            3 => product * self.in_binades(-4 * precision, -precision),
            4 => product * self.in_binades(-precision, precision),
            _ => self.any(),
        };
        [x, y, z]
    }
}
