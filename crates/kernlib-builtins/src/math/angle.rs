//! Reduces an angle to the nearest point of a grid, to the last bit also for the largest.

use super::fitted::constants::{PI, TWO_OVER_PI_WORDS};
use super::kit::*;
use crate::Accuracy;
use kernlib_ir::trace::*;

/// Evenly spaced angles.
#[derive(Clone, Copy, PartialEq)]
pub enum Grid {
    /// k·π/2, where the tangent is zero or infinite.
    Axes,
    /// k·π, where the sine is zero.
    SineZeros,
    /// (k − 1/2)·π, where the cosine is zero.
    CosineZeros,
}

impl Grid {
    /// log₂ of the points in a turn.
    fn index_bits(self) -> i64 {
        if self == Self::Axes { 2 } else { 1 }
    }

    fn spacing(self) -> Constant {
        PI.shifted(1 - self.index_bits())
    }
}

/// An angle as the point k of a grid, plus r.
#[derive(Clone, Copy)]
pub struct Reduced<F: Float> {
    /// Only the bits that count within a turn are right.
    pub k: Val<F::Unsigned>,
    /// NaN for an infinite angle. One word at `fast`, and otherwise two that may nearly cancel.
    pub r: Pair<F>,
}

/// A low word that is known to be zero stays out of branches, so that it is still known after them.
impl<F: Float> Bundle for Reduced<F> {
    fn map_values(&self, replace: &mut dyn FnMut(Dyn) -> Dyn) -> Self {
        let (k, hi) = (self.k.map_values(replace), self.r.hi.map_values(replace));
        let is_one_word = self.r.lo.erase().constant_bits() == Some(0);
        Self { k, r: Pair::new(hi, if is_one_word { self.r.lo } else { self.r.lo.map_values(replace) }) }
    }
}

/// Up to here, the nearest point by a rounded 1/π is near enough for the polynomials.
fn reach<F: Float>() -> f64 {
    if profile().fma {
        by_format::<F, _>(106_496.0, power_of_two(34))
    } else {
        by_format::<F, _>(32768.0, power_of_two(26))
    }
}

impl<F: Float> Reduced<F> {
    /// Cody and Waite's reduction, with three words of π. On the cosine's grid, a huge x may count as |x|.
    pub fn of(x: Val<F>, grid: Grid, level: Accuracy) -> Self {
        let inverse = grid.spacing().nearest().recip();
        let k = match grid {
            Grid::CosineZeros => Rounded::product(x.mad(inverse, 0.5), 1.0, 0),
            _ => Rounded::product(x, inverse, 0),
        };
        let multiple = if grid == Grid::CosineZeros { k.value - 0.5 } else { k.value };
        let ordinary = magnitude_below(x, reach::<F>());
        // Only a product that is rounded by itself can overflow.
        let common = Self::near(
            x,
            grid,
            level,
            k.bits,
            if profile().fma { multiple } else { harmless(ordinary, multiple, 0.0) },
        );
        unless_rare(ordinary, common, || {
            raise(Exception::Invalid, x.is_infinite());
            let undefined = Self { k: Val::new(0), r: common.r.map(|_| Val::new(f64::NAN)) };
            unless_rare(!x.is_finite(), undefined, || {
                let (k, r) = Self::of_huge(x, grid);
                Self { k, r: in_words(r, level) }
            })
        })
    }

    /// x less `multiple` steps of the grid, which is at the point `k`.
    fn near(x: Val<F>, grid: Grid, level: Accuracy, k: Val<F::Unsigned>, multiple: Val<F>) -> Self {
        let [first, second, third] = grid.spacing().split::<F, 3>();
        let near = cancel(multiple, -first, x);
        if is_rough(level) {
            return Self { k, r: multiple.fma(-third, multiple.fma(-second, near)).into() };
        }
        let hi = near + multiple * -second;
        let r = Pair::new(hi, multiple.mad(-third, cancel(multiple, -second, near - hi)));
        // The first difference is exact, except that of a small x from ±π/2.
        let r = if grid == Grid::CosineZeros { r.plus_low(x - undo_cancel(multiple, first, near)) } else { r };
        Self { k, r: in_words(r, level) }
    }

    /// Payne and Hanek's reduction. With x = m·2^e for an integer m, the bits of 2/π above 2^(2−e) add only whole
    /// turns, and three words from there on leave enough after the worst cancellation.
    fn of_huge(x: Val<F>, grid: Grid) -> (Val<F::Unsigned>, Pair<F>) {
        let (width, bits) = (F::WIDTH, x.abs().bits());
        let m = (bits & F::FRACTION_MASK) | (1 << F::FRACTION_BITS);
        let start = (bits >> F::FRACTION_BITS) + (64 - 2 - F::MAX_EXPONENT - F::FRACTION_BITS);
        let (index, shift) = (start >> i64::from(width.ilog2()), start & (width - 1));
        let words = [0, 1, 2, 3].map(|offset| word_at::<F>(&two_over_pi::<F>(offset), index));
        let [a, b, c] = [0, 1, 2].map(|at| (words[at] << shift) | (words[at + 1] >> 1 >> (width - 1 - shift)));

        // The fraction of a turn in two words. Its leading bits number the points of the grid.
        let point = width - grid.index_bits();
        let half_step = 1 << (point - 1);
        let carried = m.mul_high(c);
        let low = m * b + carried;
        let high = m * a + m.mul_high(b) + low.below(carried).cast::<F::Unsigned>();
        let high = if grid == Grid::CosineZeros { high + half_step } else { high };
        let k = (high + half_step) >> point;

        // The signed fraction of a step, in three pieces that each fit a float.
        let piece = F::FRACTION_BITS;
        let spare = point - piece;
        let top = (high << grid.index_bits()).signed_bits() >> (width - piece);
        let middle = ((high << (width - spare)) | (low >> spare)) >> (width - piece);
        let bottom = (low << (piece - spare)) >> (width - piece);
        let weigh = |bits: Val<F::Signed>, place: i64| bits.cast::<F>() * power_of_two(-piece * place);
        let fraction = Pair::ordered_sum(weigh(top, 1), weigh(middle.signed_bits(), 2));
        let r = fraction.plus_low(weigh(bottom.signed_bits(), 3)).normalised() * grid.spacing().pair();

        if grid == Grid::CosineZeros {
            return (k, r);
        }
        (x.sign_bit().select(-k, k), r.map(|word| times_sign(word, x)))
    }
}

/// r in as many words as `level` works with.
fn in_words<F: Float>(r: Pair<F>, level: Accuracy) -> Pair<F> {
    if level == Accuracy::Fast { r.value().into() } else { r }
}

/// a·b + rest, where `rest` is what `cancel` left of some number after subtracting a·b.
fn undo_cancel<F: Float>(a: Val<F>, b: f64, rest: Val<F>) -> Val<F> {
    if profile().fma {
        return a.fma(b, rest);
    }
    let product = Pair::product(a, b);
    (rest + product.lo) + product.hi
}

/// Mesa on a CPU reads a table a lane at a time, and pays for that even in a branch that no lane takes.
fn word_at<F: Float>(words: &[i64], index: Val<F::Unsigned>) -> Val<F::Unsigned> {
    if F::WIDTH == 64 || profile().exact_division {
        return Val::lookup(words, index);
    }
    match words.split_at(words.len() / 2) {
        ([], _) => Val::new(words[0]),
        (low, high) => index.has_any(low.len() as i64).select(word_at::<F>(high, index), word_at::<F>(low, index)),
    }
}

/// The bits of 2/π after 64 zeros, in words as wide as `F`: from the `first`, one for each index that an exponent gives.
fn two_over_pi<F: Float>(first: i64) -> Vec<i64> {
    let per_word = 64 / F::WIDTH;
    let word = |index: i64| {
        let whole = TWO_OVER_PI_WORDS.get((index / per_word) as usize).copied().unwrap_or_default();
        (whole >> (64 - F::WIDTH * (index % per_word + 1))) as i64
    };
    (first..first + by_format::<F, _>(8, 32)).map(word).collect()
}
