//! Reduces an angle by whole quarter turns, to the last bit also for the largest.

use super::fitted::constants::{PI, TWO_OVER_PI_WORDS};
use super::kit::*;
use kernlib_ir::trace::*;
use std::f64::consts::FRAC_2_PI;

const HALF_PI: Constant = PI.shifted(-1);

/// The angle quadrant·π/2 + r, where |r| ≤ π/4.
#[derive(Clone, Copy)]
pub struct Quadrant<F: Float> {
    /// Only its two lowest bits count.
    pub number: Val<F::Unsigned>,
    /// Not normalised: the words may nearly cancel.
    pub r: Pair<F>,
}

impl<F: Float> Quadrant<F> {
    /// Any angle in radians. For an infinity, r is NaN.
    pub fn of(x: Val<F>) -> Self {
        let k = Rounded::product(x, FRAC_2_PI, 0);
        let [first, second, third] = HALF_PI.split::<F, 3>();
        let exact = cancel(k.value, -first, x);
        let hi = exact + k.value * -second;
        let lo = k.value.mad(-third, cancel(k.value, -second, exact - hi));
        unless_rare(is_reducible(x), Self { number: k.bits, r: Pair::new(hi, lo) }, || Self::of_huge(x))
    }

    /// As [`of`](Self::of), with r in one word. Only for a profile with `fma`.
    pub fn rough(x: Val<F>) -> Self {
        let k = Rounded::product(x, FRAC_2_PI, 0);
        let (number, r) = unless_rare(is_reducible(x), (k.bits, subtract_multiple(x, k.value, HALF_PI)), || {
            let Self { number, r } = Self::of_huge(x);
            (number, r.value())
        });
        Self { number, r: r.into() }
    }

    /// An angle in half turns.
    pub fn of_half_turns(x: Val<F>) -> Self {
        let within_turn = modulo_two(x);
        let k = Rounded::product(within_turn, 1.0, 1);
        Self { number: k.bits, r: PI.pair() * (within_turn - k.value) }
    }

    /// Payne and Hanek's reduction. With x = m·2^e for an integer m, the bits of 2/π above 2^(2−e) add only whole
    /// turns, and three words from there on leave enough after the worst cancellation.
    pub fn of_huge(x: Val<F>) -> Self {
        let (width, bits) = (F::WIDTH, x.abs().bits());
        let m = (bits & F::FRACTION_MASK) | (1 << F::FRACTION_BITS);
        let start = (bits >> F::FRACTION_BITS) + (64 - 2 - F::MAX_EXPONENT - F::FRACTION_BITS);
        let (index, shift) = (start >> i64::from(width.ilog2()), start & (width - 1));
        let table = two_over_pi::<F>();
        let words = [0, 1, 2, 3].map(|offset| Val::<F::Unsigned>::lookup(&table, index + offset));
        let [a, b, c] = [0, 1, 2].map(|at| (words[at] << shift) | (words[at + 1] >> 1 >> (width - 1 - shift)));

        // Quarter turns in fixed point, with two bits before the point.
        let carried = m.mul_high(c);
        let low = m * b + carried;
        let high = m * a + m.mul_high(b) + low.below(carried).cast::<F::Unsigned>();
        let number = (high + (1 << (width - 3))) >> (width - 2);

        // The signed fraction, in three pieces that each fit a float.
        let piece = F::FRACTION_BITS;
        let spare = width - 2 - piece;
        let top = (high << 2).signed_bits() >> (width - piece);
        let middle = ((high << (width - spare)) | (low >> spare)) >> (width - piece);
        let bottom = (low << (piece - spare)) >> (width - piece);
        let weigh = |bits: Val<F::Signed>, place: i64| bits.cast::<F>() * power_of_two(-piece * place);
        let fraction = Pair::ordered_sum(weigh(top, 1), weigh(middle.signed_bits(), 2));
        let r = fraction.plus_low(weigh(bottom.signed_bits(), 3)).normalised() * HALF_PI.pair();

        let r = Pair::new(x.is_finite().select(r.hi, f64::NAN), r.lo);
        Self { number: x.sign_bit().select(-number, number), r: r.map(|word| times_sign(word, x)) }
    }
}

impl<F: Float> Bundle for Quadrant<F> {
    fn map_values(&self, replace: &mut dyn FnMut(Dyn) -> Dyn) -> Self {
        Self { number: self.number.map_values(replace), r: self.r.map_values(replace) }
    }
}

/// The bits of 2/π after 64 zeros, in words as wide as `F`, as far as its largest number needs them.
fn two_over_pi<F: Float>() -> Vec<i64> {
    let per_word = 64 / F::WIDTH;
    let word = |index: i64| {
        let whole = TWO_OVER_PI_WORDS.get((index / per_word) as usize).copied().unwrap_or_default();
        (whole >> (64 - F::WIDTH * (index % per_word + 1))) as i64
    };
    (0..by_format::<F, _>(16, 32)).map(word).collect()
}

/// Whether three words of π reduce x to the last bit.
pub fn is_reducible<F: Float>(x: Val<F>) -> Val<bool> {
    magnitude_below(x, power_of_two(by_format::<F, _>(15, 26)))
}

/// x − k·period for a reducible x, to about half a ULP. Only for a profile with `fma`.
pub fn subtract_multiple<F: Float>(x: Val<F>, k: Val<F>, period: Constant) -> Val<F> {
    period.split::<F, 3>().iter().fold(x, |rest, &piece| k.fma(-piece, rest))
}

/// What is left of x, from −1 to 1, after subtracting the nearest even number. NaN for an infinity.
pub fn modulo_two<F: Float>(x: Val<F>) -> Val<F> {
    (x * 0.5).round_even().mad(-2.0, x)
}
