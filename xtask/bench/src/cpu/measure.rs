//! Times contestants, and compares their results.

use super::call::Code;
use super::column::{ARRAY_LEN, Column};
use super::contestants::Subject;
use super::quad::Quads;
use crate::set::Spread;
use anyhow::Result;
use std::time::{Duration, Instant};

/// One timing: long beside the clock's own cost, and short between interruptions.
const TURN: Duration = Duration::from_micros(10);

/// The contestants' rates, in elements a nanosecond: for each, its best of `rounds` timings, which take turns.
pub fn rates(contestants: usize, rounds: u32, elements: usize, mut run: impl FnMut(usize)) -> Vec<f64> {
    let mut least = vec![f64::INFINITY; contestants];
    for _ in 0..rounds {
        for (contestant, least) in least.iter_mut().enumerate() {
            // The first run is timed too, but for a quick one it only warms the caches and the branch predictor.
            let mut time = |runs: usize| {
                let start = Instant::now();
                (0..runs).for_each(|_| run(contestant));
                start.elapsed().as_secs_f64() / runs as f64
            };
            *least = least.min(time(1));
            if elements <= ARRAY_LEN {
                *least = least.min(time((TURN.as_secs_f64() / *least).ceil().min(1000.0) as usize));
            }
        }
    }
    least.into_iter().map(|seconds| elements as f64 / seconds / 1e9).collect()
}

/// What `code`, which was found for `subject`, gives for `inputs` as arrays of `len` elements.
pub fn results(subject: &Subject, code: Code, inputs: &[Column], len: usize) -> Vec<Column> {
    let mut outputs = subject.outputs(inputs[0].len());
    // SAFETY: the columns are the subject's, and only instruction sets that the processor has are raced.
    unsafe { subject.work(inputs, &mut outputs, len).run(code) };
    outputs
}

/// The most floats that lie between the first `count` results of `a` and those of `b`.
///
/// C leaves an int open beside a NaN, an infinity or a zero, and promises only three bits of a quotient.
pub fn distance(a: &[Column], b: &[Column], inputs: &[Column], count: usize) -> f64 {
    let of_column = |(a, b): (&Column, &Column)| {
        let lanes = a.steps_from(b).zip(inputs[0].numbers()).take(count);
        let counted = |(steps, x): (f64, f64)| match a.ty.format() {
            Some(_) => steps,
            None if x.is_finite() && x != 0.0 && steps % 8.0 != 0.0 => f64::INFINITY,
            None => 0.0,
        };
        lanes.map(counted).fold(0.0, f64::max)
    };
    a.iter().zip(b).map(of_column).fold(0.0, f64::max)
}

/// The least that the worst error of `code` can be on ordinary arguments and on random bits, given a `reference` that
/// is within 1 ULP.
pub fn least_error(subject: &Subject, code: Code, reference: Code) -> Result<f64> {
    const COUNT: usize = 256 * ARRAY_LEN;
    let mut inputs = subject.inputs(Spread::Ordinary, COUNT);
    let mut random = fastrand::Rng::with_seed(0);
    for bytes in inputs.iter_mut().map(Column::bytes_mut) {
        let half = bytes.len() / 2;
        random.fill(&mut bytes[half..]);
    }
    let [found, expected] = [code, reference].map(|code| results(subject, code, &inputs, ARRAY_LEN));
    let steps = distance(&found, &expected, &inputs, COUNT);
    if steps != 1.0 {
        return Ok(if steps == 0.0 { 0.0 } else { (steps - 1.0).max(1.5) });
    }
    // Only the true value tells whether the next float is within 1 ULP too.
    let quads = Quads::open()?;
    let error = quads.error_of(subject.name(), subject.format)?;
    let arguments = inputs[0].numbers().zip(inputs[inputs.len() - 1].numbers());
    let lanes = found[0].steps_from(&expected[0]).zip(found[0].numbers()).zip(arguments);
    Ok(lanes
        .filter(|((steps, _), _)| *steps > 0.0)
        .map(|((_, result), (x, y))| error(result, x, y))
        .fold(0.0, f64::max))
}
