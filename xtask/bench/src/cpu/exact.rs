//! The `exact` level against scalar CORE-MATH, which gives the same bits, and against SVML's 1 ULP form, or else SLEEF's.

use super::column::ARRAY_LEN;
use super::contestants::{Libraries, Subject};
use super::measure::rates;
use crate::report::{Entry, Row, Table};
use crate::set::Spread;
use anyhow::{Context, Result};
use core_math::*;
use kernlib_builtins::Accuracy;

type Scalar = fn(f32) -> f32;

#[rustfmt::skip]
const CORE_MATH: [(&str, Scalar); 32] = [
    ("exp", expf), ("exp2", exp2f), ("exp10", exp10f), ("expm1", expm1f), ("log", logf), ("log2", log2f),
    ("log10", log10f), ("log1p", log1pf), ("sin", sinf), ("cos", cosf), ("tan", tanf), ("sinpi", sinpif),
    ("cospi", cospif), ("tanpi", tanpif), ("asin", asinf), ("acos", acosf), ("atan", atanf), ("asinpi", asinpif),
    ("acospi", acospif), ("atanpi", atanpif), ("sinh", sinhf), ("cosh", coshf), ("tanh", tanhf), ("asinh", asinhf),
    ("acosh", acoshf), ("atanh", atanhf), ("cbrt", cbrtf), ("rsqrt", rsqrtf), ("erf", erff), ("erfc", erfcf),
    ("lgamma", lgammaf), ("tgamma", tgammaf),
];

/// A table for each of the two peers.
pub fn tables(subjects: &[Subject], libraries: &Libraries, rounds: u32) -> Result<Vec<Table>> {
    let mut rows = [Vec::new(), Vec::new()];
    for subject in subjects.iter().filter(|subject| subject.has(Accuracy::Exact)) {
        let Some(&(name, scalar)) = CORE_MATH.iter().find(|(name, _)| *name == subject.name()) else { continue };
        let peer = libraries.peers(subject).into_iter().next().context("no peer has the function")?;
        let codes = [peer.code, libraries.on_arrays(subject, Accuracy::Exact)?];
        let (inputs, mut outputs) = (subject.inputs(Spread::Ordinary, ARRAY_LEN), subject.outputs(ARRAY_LEN));
        let (arguments, mut expected): (&[f32], _) = (bytemuck::cast_slice(inputs[0].bytes()), [0.0; ARRAY_LEN]);
        let mut work = subject.work(&inputs, &mut outputs, ARRAY_LEN);
        let rates = rates(3, rounds, ARRAY_LEN, |contestant| match contestant {
            0 => expected.iter_mut().zip(arguments).for_each(|(out, &x)| *out = scalar(x)),
            // SAFETY: the columns are the subject's, as is the code. Ours runs last.
            _ => unsafe { work.run(codes[contestant - 1]) },
        });
        let entry = Entry { rate: rates[2], agrees: expected == bytemuck::cast_slice::<u8, f32>(outputs[0].bytes()) };
        for (rows, peer_rate) in rows.iter_mut().zip(rates) {
            rows.push(Row { name: name.to_owned(), peer_rate, entries: vec![entry] });
        }
    }
    let title = format!("{}, f32, exact: billions of elements a second", libraries.isa.ours);
    let table = |(peer, rows)| Table::new(&title, peer, &["kernlib"], rows);
    Ok(["scalar CORE-MATH", "a 1 ULP peer"].into_iter().zip(rows).filter_map(table).collect())
}
