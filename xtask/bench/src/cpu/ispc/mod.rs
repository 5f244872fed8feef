//! `cargo xtask bench ispc`: ISPC programs that call `kernlib.isph`, against the same with ISPC's own math library.

mod prepare;

use super::call::Code;
use super::column::{ARRAY_LEN, Column};
use super::contestants::{Subject, address, open};
use super::measure::{distance, rates, results};
use super::{ISAS, Step};
use crate::report::{Entry, Report, Row, Table, processor};
use crate::set::Spread;
use anyhow::{Context, Result};
use libloading::Library;
use std::path::PathBuf;

/// What ISPC's library has in both types, other than single instructions.
const FUNCTIONS: [&str; 11] = ["acos", "asin", "atan", "atan2", "cos", "exp", "log", "pow", "sin", "sincos", "tan"];

/// The form of each loop in `loops.ispc`. The peer comes first.
const FORMS: [&str; 3] = ["own", "fast", "precise"];

/// How far results may differ, as a share of the greater of ISPC's and 1. That states no bounds, and is far off beside a zero or a pole.
const TOLERANCE: f64 = 1e-2;

/// kernlib.isph against ISPC's own math library.
#[derive(clap::Args)]
pub struct Args {
    /// Do only this step. The folder may then go to another machine.
    #[arg(long)]
    only: Option<Step>,
    /// The folder for the libraries and for results.json.
    #[arg(long, default_value = "target/bench-ispc")]
    folder: PathBuf,
    /// How many times each contestant is timed in a pass. Its best time counts.
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// How many times the whole race is run, so that no busy spell of the host meets all rounds of a function.
    #[arg(long, default_value_t = 40, value_parser = clap::value_parser!(u32).range(1..))]
    passes: u32,
    /// The ISPC compiler. [default: Debian sid's]
    #[arg(long, value_name = "PROGRAM")]
    ispc: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let folder = &std::path::absolute(&self.folder)?;
        if self.only != Some(Step::Measure) {
            prepare::prepare(self.ispc.clone(), folder)?;
        }
        if self.only == Some(Step::Prepare) {
            return Ok(());
        }
        let mut subjects = Subject::all()?;
        subjects.retain(|subject| FUNCTIONS.contains(&subject.name()));
        let mut tables = Vec::new();
        for isa in ISAS.iter().filter(|isa| (isa.is_here)()) {
            for target in isa.ispc_targets() {
                let library = open(&folder.join(format!("{target}.so")))?;
                for float in ["f32", "f64"] {
                    let pass = || self.table(target, float, &subjects, &library);
                    let mut table = pass()?;
                    (1..self.passes).try_for_each(|_| pass().map(|again| table.improve(again)))?;
                    tables.push(table);
                }
            }
        }
        let release = std::fs::read_to_string(folder.join(prepare::RELEASE))?;
        Report { hardware: format!("one core of {}, with ISPC {release}", processor()?), tables }
            .publish(&folder.join("results.json"))
    }

    fn table(&self, target: &str, float: &str, subjects: &[Subject], library: &Library) -> Result<Table> {
        let rows = subjects.iter().filter(|subject| subject.float() == float).map(|subject| self.row(subject, library));
        let title = format!("{target}, {float}: billions of elements a second");
        Table::new(&title, "ISPC's math", &["kernlib fast", "kernlib precise"], rows.collect::<Result<_>>()?)
            .context("no function is raced")
    }

    fn row(&self, subject: &Subject, library: &Library) -> Result<Row> {
        let code = |form: &&str| {
            let symbol = format!("{form}_{}_{}", subject.name(), subject.float());
            address(library, &symbol).map(Code::Arrays).context(symbol)
        };
        let codes = FORMS.iter().map(code).collect::<Result<Vec<_>>>()?;
        let (inputs, mut outputs) = (subject.inputs(Spread::Ordinary, ARRAY_LEN), subject.outputs(ARRAY_LEN));
        let mut work = subject.work(&inputs, &mut outputs, ARRAY_LEN);
        // SAFETY: the columns are the subject's, as is the code.
        let rates = rates(codes.len(), self.rounds, ARRAY_LEN, |contestant| unsafe { work.run(codes[contestant]) });
        let numbers =
            |code| Vec::from_iter(results(subject, code, &inputs, ARRAY_LEN).iter().flat_map(Column::numbers));
        let expected = numbers(codes[0]);
        let entry = |(&code, &rate)| {
            let is_near = |(a, b): (f64, &f64)| (a - b).abs() <= TOLERANCE * b.abs().max(1.0);
            Entry { rate, agrees: numbers(code).into_iter().zip(&expected).all(is_near) }
        };
        let entries = codes.iter().zip(&rates).skip(1).map(entry).collect();
        let [theirs, precise] = [codes[0], codes[2]].map(|code| results(subject, code, &inputs, ARRAY_LEN));
        let name = format!("{} (peer {} ULP off)", subject.name(), distance(&theirs, &precise, &inputs, ARRAY_LEN));
        Ok(Row { name, peer_rate: rates[0], entries })
    }
}
