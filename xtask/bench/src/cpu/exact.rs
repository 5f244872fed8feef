//! The `exact` level against scalar CORE-MATH, which gives the same bits, and against SVML's 1 ULP form.

use super::contestants::{ARRAY_LEN, Array, Libraries};
use super::measure::rates;
use crate::report::{Entry, Row, Table};
use crate::set::Function;
use anyhow::{Context, Result};
use core_math::*;
use kernlib_builtins::Accuracy;

type Scalar = fn(f32) -> f32;

#[rustfmt::skip]
const CORE_MATH: [(&str, Scalar); 21] = [
    ("exp", expf), ("exp2", exp2f), ("exp10", exp10f), ("expm1", expm1f), ("log", logf), ("log2", log2f),
    ("log10", log10f), ("log1p", log1pf), ("sin", sinf), ("cos", cosf), ("tan", tanf), ("sinpi", sinpif),
    ("asin", asinf), ("acos", acosf), ("atan", atanf), ("sinh", sinhf), ("cosh", coshf), ("tanh", tanhf),
    ("cbrt", cbrtf), ("erf", erff), ("erfc", erfcf),
];

/// A table for each of the two peers.
pub fn tables(functions: &[&Function], libraries: &Libraries, rounds: u32) -> Result<Vec<Table>> {
    let mut rows = [Vec::new(), Vec::new()];
    for function in functions {
        let Some(&(name, scalar)) = CORE_MATH.iter().find(|(name, _)| *name == function.name) else { continue };
        let svml = libraries.peers::<f32>(function).into_iter().next().context("no peer has the function")?;
        let ours = libraries.on_slices::<f32>(function, Accuracy::Exact)?;
        let args = [Array::uniform(function.ranges[0].clone(), 0); 2];
        let mut outputs = [Array([0.0; ARRAY_LEN]); 3];
        let rates = rates(3, rounds, |contestant| match contestant {
            0 => outputs[0].0.iter_mut().zip(&args[0].0).for_each(|(out, &x)| *out = scalar(x)),
            // SAFETY: both were found for `f32`.
            _ => unsafe { [&svml, &ours][contestant - 1].run(&args, &mut outputs[contestant]) },
        });
        let entry = Entry { rate: rates[2], agrees: outputs[2].0 == outputs[0].0 };
        for (rows, peer_rate) in rows.iter_mut().zip(rates) {
            rows.push(Row { name: name.to_owned(), peer_rate, entries: vec![entry] });
        }
    }
    let title = format!("{}, f32, exact: billions of elements a second", libraries.isa.ours);
    let table = |(peer, rows)| Table::new(&title, peer, &["kernlib slices"], rows);
    Ok(["scalar CORE-MATH", "SVML ha"].into_iter().zip(rows).filter_map(table).collect())
}
