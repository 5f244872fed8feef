//! Polynomials that are evaluated in two words, and those that keep their relative accuracy through a zero.

use super::{Fit, Pair, by_format, cancel, horner, is_rough};
use crate::Accuracy;
use kernlib_ir::trace::*;

/// `level`, or `precise` on a machine whose single words lose too much.
pub fn level_that_holds(level: Accuracy) -> Accuracy {
    if is_rough(level) && profile().exact_division { Accuracy::Fast } else { Accuracy::Precise }
}

/// A polynomial whose first coefficients have a low word at `precise`.
pub struct LongFit {
    pub high: Fit,
    pub low: Fit,
}

impl LongFit {
    /// Its value at x, which is normalised. At `fast` both are one word.
    pub fn at<F: Float>(&self, x: Pair<F>, level: Accuracy) -> Pair<F> {
        Terms::of(&[self], level, |column| Val::new(column[0])).at(x)
    }

    /// As [`at`](Self::at) but cheaper, where each partial sum of Horner's is within a factor of two of its first term.
    pub fn falling_at<F: Float>(&self, x: Pair<F>, level: Accuracy) -> Pair<F> {
        Terms::of(&[self], level, |column| Val::new(column[0])).fold(x, |sum, term| {
            let leading = Pair::mad(sum.hi, x.hi, term.hi).plus_low(term.lo);
            leading.plus_low_product(sum.lo, x.hi).plus_low_product(sum.hi, x.lo)
        })
    }
}

/// The coefficients of a [`LongFit`].
struct Terms<F> {
    high: Vec<Val<F>>,
    low: Vec<Val<F>>,
}

impl<F: Float> Terms<F> {
    /// Those of one of `fits`. `pick` chooses among their words for each power.
    fn of(fits: &[&LongFit], level: Accuracy, pick: impl Fn(Vec<f64>) -> Val<F>) -> Self {
        let picked = |part: fn(&LongFit) -> &Fit| {
            let rows: Vec<&[f64]> = fits.iter().map(|fit| part(fit).coefficients::<F>(level)).collect();
            let column = |power: usize| rows.iter().map(|row| row.get(power).copied().unwrap_or(0.0)).collect();
            (0..rows.iter().map(|row| row.len()).max().unwrap_or(0)).map(|power| pick(column(power))).collect()
        };
        Self { high: picked(|fit| &fit.high), low: picked(|fit| &fit.low) }
    }

    fn at(&self, x: Pair<F>) -> Pair<F> {
        self.fold(x, |sum, term| sum * x + term)
    }

    /// Horner's rule, with `step` for the terms of two words.
    fn fold(&self, x: Pair<F>, step: impl Fn(Pair<F>, Pair<F>) -> Pair<F>) -> Pair<F> {
        let (long, short) = self.high.split_at(self.low.len());
        let terms = long.iter().zip(&self.low).map(|(&hi, &lo)| Pair::new(hi, lo));
        terms.rev().fold(horner(x.hi, short.iter().copied()).into(), step)
    }
}

/// Where a function is zero, in three floats and in three doubles.
pub struct Zero(pub [[f64; 3]; 2]);

impl Zero {
    pub fn words<F: Float>(&self) -> [f64; 3] {
        by_format::<F, _>(self.0[0], self.0[1])
    }
}

/// The way from the first word of a [`Zero`] to some number, and the rest of the way from the zero itself.
#[derive(Clone, Copy)]
pub struct Offset<F> {
    /// Normalised, and one word at `fast`.
    pub from_centre: Pair<F>,
    rest: Pair<F>,
}

impl<F: Float> Offset<F> {
    /// That of an x within a factor of two of the zero.
    pub fn of(x: Val<F>, [centre, second, third]: [Val<F>; 3]) -> Self {
        Self { from_centre: (x - centre).into(), rest: -Pair::new(second, third) }
    }

    /// That of x².
    pub fn of_square(x: Val<F>, [centre, second, third]: [Val<F>; 3], level: Accuracy) -> Self {
        let from_centre = if level == Accuracy::Fast {
            cancel(x, x, -centre).into()
        } else {
            (Pair::product(x, x) - centre).normalised()
        };
        Self { from_centre, rest: -Pair::new(second, third) }
    }

    /// The whole way from the zero, normalised.
    pub fn whole(self) -> Pair<F> {
        (self.from_centre + self.rest).normalised()
    }

    /// The whole way times `factor`.
    pub fn times(self, factor: Pair<F>, level: Accuracy) -> Pair<F> {
        if level != Accuracy::Fast {
            return self.whole() * factor;
        }
        let small = Pair::new(0.0, self.rest.hi * factor.hi).plus_low_product(self.from_centre.hi, factor.lo).lo;
        self.from_centre.hi.mad(factor.hi, small).into()
    }
}

/// A function of v, up to the `end`, as (v − zero)·P(v − centre). The centre is the first word of the zero.
pub struct Stretch {
    pub end: f64,
    pub zero: Zero,
    pub fit: LongFit,
}

impl Stretch {
    /// The value of the one among `stretches` that holds v. `offset` gives that of v from a zero.
    pub fn among<F: Float>(
        stretches: &[Self],
        v: Val<F>,
        level: Accuracy,
        offset: &impl Fn([Val<F>; 3]) -> Offset<F>,
    ) -> Pair<F> {
        let (first, others) = stretches.split_first().expect("there is a stretch");
        let value = |stretches: &[Self], pick: &dyn Fn(Vec<f64>) -> Val<F>| {
            let offset =
                offset([0, 1, 2].map(|word| pick(stretches.iter().map(|each| each.zero.words::<F>()[word]).collect())));
            let fits: Vec<&LongFit> = stretches.iter().map(|each| &each.fit).collect();
            offset.times(Terms::of(&fits, level, pick).at(offset.from_centre), level)
        };
        let only_first = || value(&stretches[..1], &|column| Val::new(column[0]));
        match others {
            [] => only_first(),
            _ if profile().cheap_table_bytes == 0 => {
                either(v.below(first.end), level, only_first, || Self::among(others, v, level, offset))
            }
            _ => {
                let ends = stretches[..others.len()].iter().zip(1..);
                let index =
                    ends.fold(Val::<F::Unsigned>::new(0), |index, (each, next)| v.below(each.end).select(index, next));
                value(stretches, &|mut column| {
                    column.resize(column.len().next_power_of_two(), 0.0);
                    Val::lookup(&column, index)
                })
            }
        }
    }
}

/// [`if_else`] for numbers that are one word at `fast`, and are still known to be so after it.
pub fn either<F: Float>(
    condition: Val<bool>,
    level: Accuracy,
    if_true: impl FnOnce() -> Pair<F>,
    if_false: impl FnOnce() -> Pair<F>,
) -> Pair<F> {
    if level == Accuracy::Fast {
        if_else(condition, || if_true().hi, || if_false().hi).into()
    } else {
        if_else(condition, if_true, if_false)
    }
}
