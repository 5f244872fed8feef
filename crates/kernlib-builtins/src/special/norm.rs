//! Euclidean lengths and their reciprocals, without overflow or underflow on the way.

use crate::math::kit::*;
use crate::{Accuracy, Builtin, Special, floats};
use kernlib_ir::{Estimate, Estimates, trace::*};

pub fn builtins() -> Vec<Builtin> {
    let of = |formula, sides| Special::of(formula, vec![(-1000.0, 1000.0); sides]);
    let (direct, reciprocal) = ([3.5, 2.5], [2.5, 1.5]);
    vec![
        of("hypot(hypot(x, y), z)", 3).entry("norm3d", "√(x² + y² + z²).", direct, floats!(norm3d)),
        of("hypot(hypot(x, y), hypot(z, w))", 4).entry("norm4d", "√(x² + y² + z² + w²).", direct, floats!(norm4d)),
        of("1 / hypot(x, y)", 2).with_poles("hypot(x, y) == 0").entry(
            "rhypot",
            "1/√(x² + y²).",
            reciprocal,
            floats!(rhypot),
        ),
        of("1 / hypot(hypot(x, y), z)", 3).with_poles("hypot(hypot(x, y), z) == 0").entry(
            "rnorm3d",
            "1/√(x² + y² + z²).",
            reciprocal,
            floats!(rnorm3d),
        ),
        of("1 / hypot(hypot(x, y), hypot(z, w))", 4).with_poles("hypot(hypot(x, y), hypot(z, w)) == 0").entry(
            "rnorm4d",
            "1/√(x² + y² + z² + w²).",
            reciprocal,
            floats!(rnorm4d),
        ),
    ]
}

fn norm3d<F: Float>(x: Val<F>, y: Val<F>, z: Val<F>, level: Accuracy) -> Val<F> {
    Sides::Listed(vec![x, y, z]).norm(level)
}

fn norm4d<F: Float>(x: Val<F>, y: Val<F>, z: Val<F>, w: Val<F>, level: Accuracy) -> Val<F> {
    Sides::Listed(vec![x, y, z, w]).norm(level)
}

fn rhypot<F: Float>(x: Val<F>, y: Val<F>, level: Accuracy) -> Val<F> {
    Sides::Listed(vec![x, y]).rnorm(level)
}

fn rnorm3d<F: Float>(x: Val<F>, y: Val<F>, z: Val<F>, level: Accuracy) -> Val<F> {
    Sides::Listed(vec![x, y, z]).rnorm(level)
}

fn rnorm4d<F: Float>(x: Val<F>, y: Val<F>, z: Val<F>, w: Val<F>, level: Accuracy) -> Val<F> {
    Sides::Listed(vec![x, y, z, w]).rnorm(level)
}

/// Records the Euclidean length of the `count` floats or doubles from the pointer `first` on, which is 0 for none.
///
/// At `fast` each element may add half a ULP to an error of one. `precise` keeps 1 ULP for up to a thousand.
pub fn norm_of_array<F: Float>(count: Val<i32>, first: Dyn, level: Accuracy) -> Val<F> {
    Sides::Stored { count, first, scale: None }.norm(level)
}

/// Records the reciprocal of [`norm_of_array`], with the same bounds.
pub fn rnorm_of_array<F: Float>(count: Val<i32>, first: Dyn, level: Accuracy) -> Val<F> {
    Sides::Stored { count, first, scale: None }.rnorm(level)
}

/// The components of a vector.
enum Sides<F> {
    Listed(Vec<Val<F>>),
    Stored { count: Val<i32>, first: Dyn, scale: Option<Val<F>> },
}

/// The vector brought to a length near 1 by a power of two.
struct Rescaled<F> {
    sides: Sides<F>,
    /// The power, and its reciprocal.
    scale: Val<F>,
    undo: Val<F>,
    sum: Val<F>,
    is_zero: Val<bool>,
    is_infinite: Val<bool>,
}

impl<F: Float> Sides<F> {
    fn norm(&self, level: Accuracy) -> Val<F> {
        self.unless_extreme(
            |sides, sum| root(sides.corrected(sum, level)),
            |Rescaled { sides, undo, sum, is_zero, is_infinite, .. }| {
                is_infinite.select(f64::INFINITY, is_zero.select(0.0, root(sides.corrected(sum, level)) * undo))
            },
        )
    }

    fn rnorm(&self, level: Accuracy) -> Val<F> {
        self.unless_extreme(
            |sides, sum| sides.reciprocal_root(sum, level),
            |Rescaled { sides, scale, sum, is_zero, is_infinite, .. }| {
                raise(Exception::DivideByZero, is_zero);
                is_infinite.select(0.0, is_zero.select(f64::INFINITY, sides.reciprocal_root(sum, level) * scale))
            },
        )
    }

    /// What `common` makes of the sides and the sum of their squares, if that sum, its reciprocal and their low words are
    /// normal. Otherwise what `rare` gives.
    fn unless_extreme(
        &self,
        common: impl FnOnce(&Self, Val<F>) -> Val<F>,
        rare: impl FnOnce(Rescaled<F>) -> Val<F>,
    ) -> Val<F> {
        let limit = power_of_two(F::MAX_EXPONENT / 2 - F::FRACTION_BITS * 3 / 4);
        let tame = match self {
            Self::Listed(sides) => &Self::Listed(
                sides.iter().map(|&side| harmless(magnitude_below(side, limit), side, f64::NAN)).collect(),
            ),
            stored => stored,
        };
        let sum = tame.sum_of_squares();
        let ordinary = is_within(sum, limit.powi(-2), limit.powi(2));
        unless_rare(ordinary, common(tame, harmless(ordinary, sum, f64::NAN)), || rare(self.rescaled()))
    }

    fn rescaled(&self) -> Rescaled<F> {
        let start = (Val::<F::Signed>::new(F::bits_of(F::MIN_NORMAL)), Val::<bool>::new(false));
        let (greatest, is_infinite) = self.fold(start, |(greatest, is_infinite), side| {
            (greatest.max(side.signed_bits() & F::EXPONENT_MASK), is_infinite | side.is_infinite())
        });
        let undo = greatest.min(F::bits_of(F::MIN_NORMAL.recip()));
        let scale = harmless(!is_infinite, (F::bits_of(1.0) - undo + F::bits_of(1.0)).reinterpret(), f64::NAN);
        let sides = match *self {
            Self::Listed(ref sides) => Self::Listed(sides.iter().map(|&side| side * scale).collect()),
            Self::Stored { count, first, .. } => Self::Stored { count, first, scale: Some(scale) },
        };
        let sum = sides.sum_of_squares();
        let is_zero = sum.equals(0.0);
        Rescaled { sides, scale, undo: undo.reinterpret(), sum: harmless(!is_zero, sum, 1.0), is_zero, is_infinite }
    }

    fn fold<B: Bundle + Clone>(&self, start: B, step: impl Fn(B, Val<F>) -> B) -> B {
        match *self {
            Self::Listed(ref sides) => sides.iter().copied().fold(start, step),
            Self::Stored { count, first, scale } => {
                let next = |(index, state): (Val<i32>, B)| {
                    let side: Val<F> =
                        first.offset(F::TYPE, index.erase()).load(F::TYPE, size_of::<F>() as u32).typed();
                    (index + 1, step(state, scale.map_or(side, |scale| side * scale)))
                };
                repeat_while((Val::new(0), start), |(index, _)| index.below(count), next).1
            }
        }
    }

    fn sum_of_squares(&self) -> Val<F> {
        let chain = |sides: &[Val<F>]| sides[1..].iter().fold(sides[0] * sides[0], |sum, &side| side.mad(side, sum));
        match self {
            // No square passes through more than three roundings.
            Self::Listed(sides) if sides.len() > 3 => chain(&sides[..2]) + chain(&sides[2..]),
            Self::Listed(sides) => chain(sides),
            Self::Stored { .. } => self.fold(Val::new(0.0), |sum, side| side.mad(side, sum)),
        }
    }

    /// The rounded `sum` of the squares, and unless single words will do, what it lacks.
    fn corrected(&self, sum: Val<F>, level: Accuracy) -> Pair<F> {
        if is_rough(level) {
            return sum.into();
        }
        // On top of the rounded sum no square is the greater term, so each step's error is easily had.
        let twice = self.fold(Pair::from(sum), |total, side| Pair::mad(side, side, total.hi).plus_low(total.lo));
        Pair::new(sum, sum.mad(-2.0, twice.hi) + twice.lo)
    }

    /// y·(1 − e)^-½, where y is a guess and e = 1 − y²·Σ side².
    fn reciprocal_root(&self, sum: Val<F>, level: Accuracy) -> Val<F> {
        /// ((1 − e)^-½ − 1)/e, by the binomial theorem.
        const SERIES: [f64; 4] = [1.0 / 2.0, 3.0 / 8.0, 5.0 / 16.0, 35.0 / 128.0];

        let guess = sum.estimate(Estimate::ReciprocalSqrt).unwrap_or_else(|| 1.0 / sum.sqrt());
        let bits = profile().estimates.correct_bits(Estimate::ReciprocalSqrt, F::FORMAT);
        let terms = |bits: i64| ((F::FRACTION_BITS + 1) / (bits - 1)) as usize;
        let improved = |y: Val<F>, error: Val<F>, terms| (y * error).mad(polynomial(error, &SERIES[..terms]), y);
        let error = match self {
            // A double's bound has no room for the roundings of the sum. The square of a guess cut short is exact, and
            // then no rounding is of more than a share of the whole.
            Self::Listed(sides) if is_rough(level) && F::WIDTH == 64 => {
                let kept = F::FRACTION_BITS / 2 - 1;
                let y: Val<F> = (guess.bits() & (-1 << (F::FRACTION_BITS - kept))).reinterpret();
                let (square, share) = (y * y, Val::new((sides.len().div_ceil(2) as f64).recip()));
                let chain = |two: &[Val<F>]| two.iter().fold(share, |rest, &side| (-side * square).fma(side, rest));
                let error = sides.chunks(2).map(chain).reduce(|a, b| a + b).expect("there are sides");
                return improved(y, error, terms(bits.map_or(kept, i64::from)).max(sides.len() - 1));
            }
            _ if is_rough(level) => (-sum).fma(guess * guess, 1.0),
            _ => {
                let (sum, square) = (self.corrected(sum, level), Pair::product(guess, guess));
                (-sum.lo).mad(square.hi, (-sum.hi).mad(square.lo, cancel(-sum.hi, square.hi, 1.0)))
            }
        };
        improved(guess, error, terms(bits.map_or(F::FRACTION_BITS - 3, i64::from)))
    }
}

/// The square root of a number well within the range, to little over half a ULP, so that a lone side comes back as it was.
fn root<F: Float>(x: Pair<F>) -> Val<F> {
    let is_one_word = x.lo.erase().constant_bits().is_some();
    let estimate = x.hi.estimate(Estimate::ReciprocalSqrt).filter(|_| profile().estimates == Estimates::Fine);
    let Some(inverse) = estimate else { return if is_one_word { rounded_root(x.hi) } else { x.sqrt().value() } };
    let half_inverse = inverse * 0.5;
    let step = |root: Val<F>| Pair::new(cancel(-root, root, x.hi), x.lo).value().mad(half_inverse, root);
    (0..by_format::<F, _>(1, 2)).fold(x.hi * inverse, |root, _| step(root))
}
