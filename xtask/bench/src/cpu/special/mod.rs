//! `cargo xtask bench special`: the special functions against SVML and SciPy, on one core.

mod scipy;

use super::call::{Address, Code};
use super::column::{ARRAY_LEN, Column};
use super::contestants::{Libraries, Subject};
use super::measure::{distance, rates, results};
use super::race::LEVELS;
use super::{ISAS, Step, prepare};
use crate::report::{Entry, Report, Row, Table, processor};
use crate::set::Spread;
use anyhow::{Context, Result, ensure};
use kernlib_builtins::Accuracy;
use kernlib_ir::Format;
use scipy::SciPy;
use std::mem::transmute;
use std::path::PathBuf;

/// SciPy's arrays are so long that a call's own cost does not count, and still fit the second-level cache.
const SCIPY_LEN: usize = 8 * ARRAY_LEN;

/// The special functions against SVML's of the same level, and against SciPy's.
#[derive(clap::Args)]
pub struct Args {
    /// Functions to race. Only these are compiled. [default: all]
    names: Vec<String>,
    /// Do only this step.
    #[arg(long)]
    only: Option<Step>,
    /// The folder for the libraries and for results.json.
    #[arg(long, default_value = "target/bench-special")]
    folder: PathBuf,
    /// How many times each contestant is timed in a pass. Its best time counts.
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// How many times the whole race is run, so that no busy spell of the host meets all rounds of a function.
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    passes: u32,
}

/// A peer, and so a table.
#[derive(Clone, Copy, PartialEq)]
enum Peer {
    Svml,
    SciPy,
    /// The catalogue's formula, where neither SciPy nor NumPy has the function.
    Formula,
}

const PEERS: [(Peer, &str); 3] = [(Peer::Svml, "SVML"), (Peer::SciPy, "SciPy"), (Peer::Formula, "a formula in NumPy")];

impl Args {
    pub fn run(self) -> Result<()> {
        let mut subjects = Subject::all()?;
        subjects.retain(|subject| subject.special().is_some());
        for name in &self.names {
            ensure!(subjects.iter().any(|subject| subject.name() == name), "no special function is called `{name}`");
        }
        subjects.retain(|subject| self.names.is_empty() || self.names.iter().any(|name| name == subject.name()));
        let folder = &std::path::absolute(&self.folder)?;
        if self.only != Some(Step::Measure) {
            let mut names: Vec<&str> = subjects.iter().map(Subject::name).collect();
            names.dedup();
            prepare::prepare(&names, false, folder)?;
            scipy::install()?;
        }
        if self.only == Some(Step::Prepare) {
            return Ok(());
        }
        let (mut scipy, mut all) = (SciPy::start()?, Vec::new());
        for isa in ISAS.iter().filter(|isa| (isa.is_here)()) {
            let libraries = Libraries::open(folder, isa, false)?;
            let mut pass = |number| {
                eprintln!("{}: pass {number} of {}", isa.ours, self.passes);
                self.tables(&subjects, &libraries, &mut scipy)
            };
            let mut tables = pass(1)?;
            for number in 2..=self.passes {
                tables.iter_mut().zip(pass(number)?).for_each(|(table, again)| table.improve(again));
            }
            all.extend(tables);
        }
        Report { hardware: format!("one core of {}", processor()?), tables: all }.publish(&folder.join("results.json"))
    }

    /// One pass.
    fn tables(&self, subjects: &[Subject], libraries: &Libraries, scipy: &mut SciPy) -> Result<Vec<Table>> {
        let mut rows = Vec::new();
        for subject in subjects {
            rows.extend(self.against_svml(subject, libraries)?);
            rows.extend(self.against_scipy(subject, libraries, scipy)?);
        }
        let table = |(peer, name)| {
            let title = format!("{}, against {name}: billions of elements a second", libraries.isa.ours);
            let rows = rows.extract_if(.., |(other, _)| *other == peer).map(|(_, row)| row).collect();
            Table::new(&title, name, &["kernlib"], rows)
        };
        Ok(PEERS.into_iter().filter_map(table).collect())
    }

    /// A row for each level, if SVML has the function.
    fn against_svml(&self, subject: &Subject, libraries: &Libraries) -> Result<Vec<(Peer, Row)>> {
        if subject.special().is_none_or(|special| special.svml_name.is_none()) {
            return Ok(Vec::new());
        }
        let svml = |level| libraries.svml(subject, level).with_context(|| format!("SVML lacks {}", subject.name()));
        let (inputs, mut outputs) = (subject.inputs(Spread::Ordinary, ARRAY_LEN), subject.outputs(ARRAY_LEN));
        let expected = results(subject, svml(Accuracy::Precise)?, &inputs, ARRAY_LEN);
        let row = |(level, ulp): (Accuracy, f64)| {
            let codes = [svml(level)?, libraries.on_arrays(subject, level)?];
            let mut work = subject.work(&inputs, &mut outputs, ARRAY_LEN);
            // SAFETY: the columns are the subject's, as is the code. Ours runs last.
            let rates = rates(2, self.rounds, ARRAY_LEN, |contestant| unsafe { work.run(codes[contestant]) });
            let entry =
                Entry { rate: rates[1], agrees: distance(&outputs, &expected, &inputs, ARRAY_LEN) <= ulp + 1.0 };
            Ok((Peer::Svml, Row { name: label(subject, level), peer_rate: rates[0], entries: vec![entry] }))
        };
        LEVELS.into_iter().map(row).collect()
    }

    /// A row for each level.
    fn against_scipy(&self, subject: &Subject, libraries: &Libraries, scipy: &mut SciPy) -> Result<Vec<(Peer, Row)>> {
        let (inputs, mut outputs) = (subject.inputs(Spread::Ordinary, SCIPY_LEN), subject.outputs(SCIPY_LEN));
        let theirs = scipy.time(subject, &inputs, self.rounds)?;
        let (peer, peer_rate) =
            (if theirs.is_formula { Peer::Formula } else { Peer::SciPy }, SCIPY_LEN as f64 / theirs.nanoseconds);
        let row = |(level, _)| {
            let Code::Arrays(address) = libraries.on_arrays(subject, level)? else { unreachable!("it takes arrays") };
            // SAFETY: the columns are the subject's, as is the code.
            let rate = rates(1, self.rounds, SCIPY_LEN, |_| unsafe { call(address, &inputs, &mut outputs) })[0];
            let entry = Entry { rate, agrees: is_near(subject, &outputs, &theirs.results) };
            Ok((peer, Row { name: label(subject, level), peer_rate, entries: vec![entry] }))
        };
        LEVELS.into_iter().map(row).collect()
    }
}

fn label(subject: &Subject, level: Accuracy) -> String {
    format!("{} ({}, {})", subject.name(), subject.float(), level.name())
}

/// Calls one of our array functions, whatever its signature.
///
/// # Safety
/// The columns must have its types.
unsafe fn call(address: Address, inputs: &[Column], outputs: &mut [Column]) {
    type Function = unsafe extern "C" fn(usize, *const u8, *const u8, *const u8, *const u8, *const u8);
    let mut firsts =
        inputs.iter().map(Column::first).chain(outputs.iter_mut().map(|each| each.first_mut().cast_const()));
    let [a, b, c, d, e] = std::array::from_fn(|_| firsts.next().unwrap_or_default());
    // SAFETY: no function has more arrays, and the ABI lets a caller pass more than are taken.
    unsafe { transmute::<Address, Function>(address)(inputs[0].len(), a, b, c, d, e) }
}

/// Whether the results are SciPy's. That states no bounds, and beside a zero has only a small absolute error.
fn is_near(subject: &Subject, ours: &[Column], theirs: &[Vec<f64>]) -> bool {
    let tolerance = if subject.format == Format::Double { 1e-13 } else { 1e-5 };
    let floor = if subject.special().is_some_and(|special| special.error_floor.is_some()) { 1.0 } else { 0.0 };
    let near = |(a, &b): (f64, &f64)| a == b || (a - b).abs() <= tolerance * a.abs().min(b.abs()).max(floor);
    let column_is_near =
        |(ours, theirs): (&Column, &Vec<f64>)| ours.len() == theirs.len() && ours.numbers().zip(theirs).all(near);
    ours.len() == theirs.len() && ours.iter().zip(theirs).all(column_is_near)
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernlib_ir::Primitive;

    #[test]
    fn a_result_that_is_off_or_missing_is_not_scipys() {
        let subjects = Subject::all().unwrap();
        let subject = subjects.iter().find(|each| each.special().is_some_and(|special| special.error_floor.is_none()));
        let agrees = |theirs: &[f64]| {
            is_near(subject.unwrap(), &[Column::new(Primitive::Float, &[0.5, 1e-20])], &[theirs.to_vec()])
        };
        assert!(agrees(&[0.5, 1e-20]));
        assert!(
            !agrees(&[0.5, 2e-20])
                && !agrees(&[f64::NAN, 1e-20])
                && !agrees(&[f64::INFINITY, 1e-20])
                && !agrees(&[0.5])
        );
    }
}
