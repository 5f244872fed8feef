//! `cargo xtask bench cpu`: the vector math against SVML, SLEEF, libmvec and the Rust crates, on one core.
//!
//! Preparing takes Cargo, and leaves a folder of shared libraries, ours among them. Measuring takes only that folder.

mod black_scholes;
mod contestants;
mod exact;
mod measure;
mod prepare;
mod quad;
pub mod spmd;

use crate::report::{Report, Table};
use crate::set::{FUNCTIONS, Function};
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};

/// The vector math against the best peer of the same bound.
#[derive(clap::Args)]
pub struct Args {
    /// Functions to race, or black_scholes. Only these are compiled. [default: all]
    names: Vec<String>,
    /// Do only this step. The folder may then go to another machine.
    #[arg(long)]
    only: Option<Step>,
    /// The folder for the libraries and for results.json.
    #[arg(long, default_value = "target/bench-cpu")]
    folder: PathBuf,
    /// How many times each contestant is timed in a pass. Its best time counts.
    #[arg(long, default_value_t = 200)]
    rounds: u32,
    /// How many times the whole race is run, so that no busy spell of the host meets all rounds of a function.
    #[arg(long, default_value_t = 3)]
    passes: u32,
    /// Leave out the Rust crates, which take minutes to build.
    #[arg(long)]
    no_crates: bool,
    /// Also print every peer's time, and why one was left out.
    #[arg(long)]
    verbose: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Step {
    Prepare,
    Measure,
}

/// An instruction set that is raced, under each library's name for it.
struct Isa {
    ours: &'static str,
    bits: usize,
    rust_cpu: &'static str,
    svml: &'static str,
    sleef: &'static str,
    /// Its letter in the vector ABI.
    letter: char,
    is_here: fn() -> bool,
}

static ISAS: [Isa; 2] = [
    Isa {
        ours: "avx512",
        bits: 512,
        rust_cpu: "x86-64-v4",
        svml: "z0",
        sleef: "avx512f",
        letter: 'e',
        is_here: || is_x86_feature_detected!("avx512dq"),
    },
    Isa {
        ours: "avx2",
        bits: 256,
        rust_cpu: "x86-64-v3",
        svml: "l9",
        sleef: "avx2",
        letter: 'd',
        is_here: || is_x86_feature_detected!("avx2"),
    },
];

impl Args {
    pub fn run(self) -> Result<()> {
        for name in &self.names {
            let is_known = name == black_scholes::NAME || FUNCTIONS.iter().any(|function| function.name == name);
            ensure!(is_known, "nothing called `{name}` is raced");
        }
        let is_raced = |name: &str| self.names.is_empty() || self.names.iter().any(|chosen| chosen == name);
        let functions: Vec<&Function> = FUNCTIONS.iter().filter(|function| is_raced(function.name)).collect();
        let with_formula = is_raced(black_scholes::NAME);
        let folder = &std::path::absolute(&self.folder)?;
        if self.only != Some(Step::Measure) {
            prepare::prepare(&functions, with_formula, folder)?;
            if !self.no_crates {
                prepare::crates(folder)?;
            }
        }
        if self.only == Some(Step::Prepare) {
            return Ok(());
        }
        let mut tables = self.pass(&functions, with_formula, folder)?;
        for _ in 1..self.passes {
            let again = self.pass(&functions, with_formula, folder)?;
            tables.iter_mut().zip(again).for_each(|(table, again)| table.improve(again));
        }
        Report { hardware: format!("one core of {}", processor()?), tables }.publish(&folder.join("results.json"))
    }

    fn pass(&self, functions: &[&Function], with_formula: bool, folder: &Path) -> Result<Vec<Table>> {
        let (mut tables, mut formula_rows) = (Vec::new(), Vec::new());
        for isa in ISAS.iter().filter(|isa| (isa.is_here)()) {
            let libraries = contestants::Libraries::open(folder, isa, !self.no_crates)?;
            let race = measure::Race { libraries: &libraries, rounds: self.rounds, verbose: self.verbose };
            tables.extend(race.tables::<f32>(functions)?);
            tables.extend(race.tables::<f64>(functions)?);
            tables.extend(exact::tables(functions, &libraries, self.rounds)?);
            if with_formula {
                formula_rows.push(black_scholes::race(folder, &libraries, self.rounds)?);
            }
        }
        let title = "Black-Scholes in f32: billions of options a second";
        tables.extend(Table::new(title, "calling SVML", &["kernlib vectors"], formula_rows));
        Ok(tables)
    }
}

pub fn processor() -> Result<String> {
    let info = std::fs::read_to_string("/proc/cpuinfo")?;
    let fields = || info.lines().filter_map(|line| line.split_once(':'));
    let field = |name| fields().find(|(key, _)| key.trim() == name).map_or("?", |(_, value)| value.trim());
    Ok(format!("{} (family {}, model {})", field("model name"), field("cpu family"), field("model")))
}
