//! SciPy, in a Python process that answers each line of JSON with one.

use crate::cpu::column::Column;
use crate::cpu::contestants::Subject;
use anyhow::{Context, Result, ensure};
use kernlib_testkit::{PYTHON, package};
use serde::Deserialize;
use serde_json::json;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use xtask::packages::Package;

const PACKAGES: [(&str, &str); 2] = [("numpy", "2.4.6"), ("scipy", "1.17.1")];

pub fn install() -> Result<()> {
    xtask::setup::install(&PACKAGES.map(|(name, version)| Package::Pypi { name, version, programs: &[] }))
}

pub struct SciPy(Child);

/// How a function did.
pub struct Outcome {
    /// Whether the function is lacking, so that its formula stood in.
    pub is_formula: bool,
    /// The least time of a call.
    pub nanoseconds: f64,
    pub results: Vec<Vec<f64>>,
}

/// JSON has no infinities, and its readers may misround, so doubles travel as their bits.
#[derive(Deserialize)]
struct Answer {
    is_formula: bool,
    nanoseconds: f64,
    results: Vec<Vec<u64>>,
}

impl SciPy {
    pub fn start() -> Result<Self> {
        let mut command = Command::new(PYTHON);
        command.args(["-c", include_str!("time_scipy.py")]).stdin(Stdio::piped()).stdout(Stdio::piped());
        command.env("PYTHONPATH", std::env::join_paths(PACKAGES.map(|(name, _)| package(name)))?);
        // Idle threads of the linear algebra would spin beside the race.
        Ok(Self(command.env("OPENBLAS_NUM_THREADS", "1").spawn().context("cannot start Python")?))
    }

    pub fn time(&mut self, subject: &Subject, inputs: &[Column], rounds: u32) -> Result<Outcome> {
        let argument = |(name, column): (&str, &Column)| json!({"name": name, "type": column.ty.name(), "bits": Vec::from_iter(column.numbers().map(f64::to_bits))});
        let request = json!({
            "name": subject.name(),
            "formulas": subject.special().context("it is no special function")?.formulas,
            "arguments": Vec::from_iter(subject.param_names().into_iter().zip(inputs).map(argument)),
            "rounds": rounds,
        });
        self.0.stdin.as_mut().context("no standard input")?.write_all(format!("{request}\n").as_bytes())?;
        let mut line = String::new();
        BufReader::new(self.0.stdout.as_mut().context("no standard output")?).read_line(&mut line)?;
        ensure!(!line.is_empty(), "SciPy failed on {}", subject.name());
        let Answer { is_formula, nanoseconds, results } = serde_json::from_str(&line)?;
        let results = results.into_iter().map(|bits| bits.into_iter().map(f64::from_bits).collect()).collect();
        Ok(Outcome { is_formula, nanoseconds, results })
    }
}

impl Drop for SciPy {
    /// Waiting closes its input, on which it ends.
    fn drop(&mut self) {
        drop(self.0.wait());
    }
}
