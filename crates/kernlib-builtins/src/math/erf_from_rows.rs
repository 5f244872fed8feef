//! The error functions of a double by Taylor's series about the nearest row c of a table in memory:
//! erf(c + d) = erf c + erf′ c · d · ∫₀¹ e^(−2·cd·s − d²·s²) ds.

use super::fitted::erf_table::*;
use super::kit::*;
use crate::Accuracy;
use kernlib_ir::trace::*;

/// erf a, up to where that rounds to 1.
pub fn erf_from_rows<F: Float>(a: Val<F>, level: Accuracy) -> Val<F> {
    let c = Rounded::product(a, 1.0, ERF_STEP_BITS);
    let d = a - c.value;
    let series = |terms| integral_minus_one(c.value * d, -2.0, d * d, terms);
    let row = |columns: [[f64; ERF_VALUES.len()]; 2]| row(columns.each_ref(), c);
    // The tables hold the difference from a ramp, so that their rounding errors hardly count.
    if level == Accuracy::Fast {
        let ramp = |index: usize| (index as f64 * power_of_two(-ERF_STEP_BITS)).min(1.0);
        let values = std::array::from_fn(|index| ERF_VALUES[index] + ramp(index));
        let [value, slope] =
            row([values, std::array::from_fn(|index| ERF_SLOPES[index] + (1.0 - ramp(index).floor()))]);
        return slope.mad(d.mad(series(&[6, 4, 2]), d), value);
    }
    let [value, slope] = row([ERF_VALUES, ERF_SLOPES]);
    let (ramp, whole_slope) = select(c.value.below(1.0), (a, slope + 1.0), (Val::new(1.0), slope));
    ramp + d.mad(whole_slope.mad(series(&[6, 4, 2, 1]), slope), value)
}

/// The entries for c, which are zeros past the end.
pub fn row<F: Float, const LEN: usize>(columns: [&[f64; LEN]; 2], c: Rounded<F>) -> [Val<F>; 2] {
    columns.map(|column| {
        let mut table = column.to_vec();
        table.resize(LEN.next_power_of_two(), 0.0);
        Val::<F>::lookup(&table, c.bits)
    })
}

/// erfc a, up to where that rounds to 0. Over a step it falls by up to a fifth, nearly all of which is 2·cd, and exact.
pub fn erfc_from_rows<F: Float>(a: Val<F>, level: Accuracy) -> Val<F> {
    let c = Rounded::product(a, 1.0, ERF_STEP_BITS);
    let [value, packed] = row([&ERFC_VALUES, &ERFC_EXCESSES], c);
    let d = a - c.value;
    let t = (c.value + c.value) * d;
    let series = |terms| integral_minus_one(t, -1.0, d * d, terms);
    let linear = packed.mad(d, t);
    let fall = if level == Accuracy::Fast {
        linear.mad(series(&[11, 8, 4]), linear)
    } else {
        let excess = Rounded::product(packed, 1.0, ERFC_EXCESS_BITS).value;
        t + linear.mad(series(&[12, 9, 5]), excess.mad(d, (excess - packed) * ERFC_ERROR_GAIN.recip()))
    };
    (-value).mad(fall, value) * power_of_two(-ERFC_LIFT_BITS)
}

/// ∫₀¹ e^(factor·t·s − q·s²) ds − 1, term by term. With each power of q go so many `terms` in t.
pub fn integral_minus_one<F: Float>(t: Val<F>, factor: f64, q: Val<F>, terms: &[i32]) -> Val<F> {
    let factorial = |n: i32| f64::from((1..=n).product::<i32>());
    let term =
        |i: i32, j: i32| factor.powi(i) * (-1f64).powi(j) / (factorial(i) * factorial(j) * f64::from(i + 2 * j + 1));
    let in_t = |first: i32, j: usize| horner(t, (first..terms[j]).map(|i| Val::new(term(i, j as i32))));
    t.mad(in_t(1, 0), q * horner(q, (1..terms.len()).map(|j| in_t(0, j))))
}
