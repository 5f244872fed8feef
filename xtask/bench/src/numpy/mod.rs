//! `cargo xtask bench numpy`.

use crate::report::{Report, processor};
use crate::set::Function;
use anyhow::Result;
use std::collections::BTreeMap;
use std::fs;
use xtask::shell::{root, run};
use xtask::wheel::Environment;

/// Race NumPy and SciPy, as the Python package patches them, against themselves.
#[derive(clap::Args)]
pub struct Args {
    /// Only these ufuncs or programs, such as arcsin or softmax.
    names: Vec<String>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let functions = kernlib_rustgen::all_functions().into_iter().filter_map(|each| Function::named(each.name()));
        let bounds = |function: Function| Vec::from_iter(function.ranges.iter().map(|range| [range.start, range.end]));
        let ranges = BTreeMap::from_iter(functions.map(|function| (function.name, bounds(function))));
        let results = root().join("target/bench-numpy.json");
        let mut race = Environment::new("release")?.python();
        race.arg("xtask/bench/src/numpy/race.py").arg(serde_json::to_string(&ranges)?);
        run(race.arg(&results).args(self.names))?;
        let mut report: Report = serde_json::from_slice(&fs::read(&results)?)?;
        report.hardware = format!("one core of {}, with {}", processor()?, report.hardware);
        report.publish(&results)
    }
}
