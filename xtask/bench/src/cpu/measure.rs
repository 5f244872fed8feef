//! Times the contestants, and checks their results against SVML's most accurate form.

use super::contestants::{ARRAY_LEN, Array, Contestant, Libraries};
use super::quad::Quads;
use crate::report::{Entry, Row, Table};
use crate::set::Function;
use anyhow::{Context, Result};
use kernlib_builtins::Accuracy;
use std::{array, time::Instant};

/// The passes over the array in one timing: long beside the clock's own cost, and short between interruptions.
const PASSES: usize = 16;

/// `f32` or `f64`.
pub trait Float: Copy + Default + Into<f64> {
    fn nearest(value: f64) -> Self;
    fn with_bits(bits: u64) -> Self;
    /// Its place among all floats in order.
    fn rank(self) -> i128;
}

macro_rules! floats {
    ($($float:ident $bits:ident),+) => {$(
        impl Float for $float {
            fn nearest(value: f64) -> Self {
                value as Self
            }

            fn with_bits(bits: u64) -> Self {
                Self::from_bits(bits as $bits)
            }

            fn rank(self) -> i128 {
                i128::from(self.abs().to_bits()) * if self < 0.0 { -1 } else { 1 }
            }
        }
    )+};
}

floats!(f32 u32, f64 u64);

/// The contestants' rates, in elements a nanosecond: for each, its best of `rounds` timings, which take turns.
pub fn rates(contestants: usize, rounds: u32, mut run: impl FnMut(usize)) -> Vec<f64> {
    let mut best = vec![0.0; contestants];
    for _ in 0..rounds {
        for (contestant, best) in best.iter_mut().enumerate() {
            run(contestant);
            let start = Instant::now();
            (0..PASSES).for_each(|_| run(contestant));
            *best = f64::max(*best, (PASSES * ARRAY_LEN) as f64 / start.elapsed().as_nanos() as f64);
        }
    }
    best
}

/// The results of `a` and of `b`, and then the arguments, wherever the results differ.
fn differences<T: Float>(a: &Contestant, b: &Contestant, inputs: &[[Array<T>; 2]]) -> Vec<[T; 4]> {
    let mut outputs = [Array([T::default(); ARRAY_LEN]); 2];
    let mut found = Vec::new();
    for args in inputs {
        // SAFETY: `Race` finds and runs contestants for one `T`.
        [a, b].iter().zip(&mut outputs).for_each(|(contestant, out)| unsafe { contestant.run(args, out) });
        let rows =
            (0..ARRAY_LEN).map(|index| [&outputs[0], &outputs[1], &args[0], &args[1]].map(|array| array.0[index]));
        found.extend(rows.filter(|&[a, b, ..]| a.rank() != b.rank() && !(a.into().is_nan() && b.into().is_nan())));
    }
    found
}

/// The most floats that lie between the two results of any of `differences`.
fn distance<T: Float>(differences: &[[T; 4]]) -> f64 {
    differences.iter().map(|[a, b, ..]| a.rank().abs_diff(b.rank())).max().unwrap_or(0) as f64
}

/// The least that the worst error of `function` can be, given its `differences` from a form that is within 1 ULP.
fn least_error<T: Float>(function: &Function, differences: &[[T; 4]]) -> Result<f64> {
    let steps = distance(differences);
    if steps != 1.0 {
        return Ok(if steps == 0.0 { 0.0 } else { (steps - 1.0).max(1.5) });
    }
    // Only the true value tells whether the next float is within 1 ULP too.
    let quads = Quads::open()?;
    let error = quads.error_of(function.name)?;
    Ok(differences.iter().map(|&[result, _, x, y]| error(result, x, y)).fold(0.0, f64::max))
}

/// The races on one instruction set.
pub struct Race<'a> {
    pub libraries: &'a Libraries,
    pub rounds: u32,
    pub verbose: bool,
}

impl Race<'_> {
    /// A table for each level.
    pub fn tables<T: Float>(&self, functions: &[&Function]) -> Result<Vec<Table>> {
        let mut rows = LEVELS.map(|_| Vec::new());
        for function in functions {
            rows.iter_mut().zip(self.rows::<T>(function)?).for_each(|(rows, row)| rows.push(row));
        }
        let table = |((level, _), rows): ((Accuracy, f64), _)| {
            let (isa, float) = (self.libraries.isa.ours, std::any::type_name::<T>());
            let title = format!("{isa}, {float}, {}: billions of elements a second", level.name());
            Table::new(&title, "best peer", &["kernlib slices", "kernlib vector ABI"], rows)
        };
        Ok(LEVELS.into_iter().zip(rows).filter_map(table).collect())
    }

    /// A row for each level.
    fn rows<T: Float>(&self, function: &Function) -> Result<Vec<Row>> {
        let range = |index: usize| function.ranges[index % function.ranges.len()].clone();
        let arrays = |seed: u64| array::from_fn(|index| Array::uniform(range(index), 2 * seed + index as u64));
        let ordinary: Vec<[Array<T>; 2]> = (0..128).map(arrays).collect();
        let mut random = fastrand::Rng::with_seed(0);
        let mut anywhere = ordinary.clone();
        anywhere.resize_with(2 * ordinary.len(), || {
            array::from_fn(|_| Array(array::from_fn(|_| T::with_bits(random.u64(..)))))
        });

        let mut all = self.libraries.peers::<T>(function);
        let reference = all.first().context("no peer has the function")?.clone();
        let measured = |peer| least_error(function, &differences(peer, &reference, &anywhere));
        let errors = all.iter().map(|peer| peer.stated_ulp.map_or_else(|| measured(peer), Ok));
        let errors = errors.collect::<Result<Vec<f64>>>()?;
        for (level, _) in LEVELS {
            all.push(self.libraries.on_slices::<T>(function, level)?);
            all.push(self.libraries.on_registers::<T>(function, level)?);
        }

        let mut out = Array([T::default(); ARRAY_LEN]);
        // SAFETY: the contestants were found for `T`.
        let rates = rates(all.len(), self.rounds, |index| unsafe { all[index].run(&ordinary[0], &mut out) });
        if self.verbose {
            eprintln!("{} {} {}", self.libraries.isa.ours, std::any::type_name::<T>(), function.name);
            for ((peer, rate), error) in all.iter().zip(&rates).zip(&errors) {
                eprintln!("    {:22} {rate:6.2} a nanosecond, within {error:.2e} ULP", peer.name);
            }
        }

        let row = |(place, &(_, ulp)): (usize, &(Accuracy, f64))| {
            let rivals = (0..errors.len()).filter(|&peer| errors[peer] <= ulp);
            let best = rivals.max_by(|&a, &b| rates[a].total_cmp(&rates[b])).context("no peer meets the bound")?;
            let entry = |ours: usize| Entry {
                rate: rates[ours],
                agrees: distance(&differences(&all[ours], &reference, &ordinary)) <= ulp + 1.0,
            };
            let ours = errors.len() + 2 * place;
            let name = format!("{} ({})", function.name, all[best].name);
            Ok(Row { name, peer_rate: rates[best], entries: vec![entry(ours), entry(ours + 1)] })
        };
        LEVELS.iter().enumerate().map(row).collect()
    }
}

/// Our levels, with the error in ULP that admits a peer to each.
const LEVELS: [(Accuracy, f64); 2] = [(Accuracy::Precise, 1.0), (Accuracy::Fast, 4.0)];
