//! Logarithms from tables in registers: log x = k·log 2 + entry + log(1 + f), where k is the exponent of x.
//!
//! The mantissa is taken from 3/4 up to 3/2. One below 1 belongs with the exponent k + 1, and its entry makes up for that.

use super::fitted::log_table::*;
use super::kit::*;
use crate::Accuracy;
use kernlib_ir::trace::*;

/// The tables of one base.
pub struct Tables {
    /// At `fast`: the reciprocals, and their entries.
    rough: [Entries; 2],
    /// The entries of `SHORT_RECIPROCALS`, in two words.
    fine: [Entries; 2],
    /// log(1 + f)/f at `fast`, and at `precise` what follows the linear term.
    fits: [Fit; 2],
}

pub const TABLES_E: Tables = Tables { rough: ROUGH_E, fine: FINE_E, fits: [WHOLE_E, REST_E] };
pub const TABLES_2: Tables = Tables { rough: ROUGH_2, fine: FINE_2, fits: [WHOLE_2, REST_2] };
pub const TABLES_10: Tables = Tables { rough: ROUGH_10, fine: FINE_10, fits: [WHOLE_10, REST_10] };

impl Tables {
    /// The logarithm of any number. Those of e and of 2 are `None` where they are 1.
    pub fn logarithm<F: Float>(
        &self,
        x: Val<F>,
        log_e: Option<Constant>,
        log_2: Option<Constant>,
        level: Accuracy,
    ) -> Val<F> {
        let (k, m) = (x.exponent(), x.near_one());
        let index = m.bits() >> (F::FRACTION_BITS - SHORT_RECIPROCALS.index_bits::<F>());
        let plus_binades =
            |entry: Val<F>, log_2: Option<f64>| log_2.map_or_else(|| k + entry, |each| k.mad(each, entry));
        if level == Accuracy::Fast {
            let [reciprocal, entry] = self.rough.each_ref().map(|table| table.at::<F>(index));
            let f = m.fma(reciprocal, -1.0);
            return f.mad(self.fits[0].at(f, level), plus_binades(entry, log_2.map(Constant::nearest)));
        }
        let f = m.fma(SHORT_RECIPROCALS.at::<F>(index), -1.0);
        let [leading, rest] = self.fine.each_ref().map(|table| table.at::<F>(index));
        let log_2 = log_2.map(Constant::short_pair::<F>);
        let rest = log_2.map_or(rest, |[_, lo]| k.mad(lo, rest));
        let curve = self.fits[1].at(f, level);
        // The exact part is zero, or else the sum is twice this, and hardly sees its rounding.
        let inexact = match log_e.map(Constant::pair::<F>) {
            Some(slope) => f.fma(slope.hi, f.mad(f.mad(curve, slope.lo), rest)),
            None => f + (f * f).mad(curve, rest),
        };
        plus_binades(leading, log_2.map(|[hi, _]| hi)) + inexact
    }
}
