//! `cargo xtask bench cpu`: the vector math against SVML, SLEEF, libmvec and the Rust crates, on one core.
//!
//! Preparing takes Cargo, and leaves a folder of shared libraries, ours among them. Measuring takes only that folder.

mod black_scholes;
mod call;
mod column;
mod contestants;
mod exact;
pub mod ispc;
mod measure;
mod prepare;
mod quad;
mod race;
pub mod special;
pub mod spmd;

use crate::report::{Report, Table, processor};
use anyhow::{Result, ensure};
use contestants::{Libraries, Subject};
use race::{Part, Race};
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
    /// Race only these parts. [default: all]
    #[arg(long, value_delimiter = ',')]
    parts: Vec<Part>,
    /// How many times each contestant is timed in a pass. Its best time counts.
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// How many times the whole race is run, so that no busy spell of the host meets all rounds of a function.
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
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

impl Isa {
    /// ISPC's targets with a gang of one register of floats, and of two.
    fn ispc_targets(&self) -> [&'static str; 2] {
        if self.bits == 512 { ["avx512skx-i32x16", "avx512skx-i16x32"] } else { ["avx2-i32x8", "avx2-i32x16"] }
    }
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

/// What a processor without AVX2 runs. It is raced only by the 128-bit names, and only against libmvec.
static SSE42: Isa = Isa {
    ours: "sse4.2",
    bits: 128,
    rust_cpu: "x86-64-v2",
    svml: "h8",
    sleef: "sse4",
    letter: 'b',
    is_here: || is_x86_feature_detected!("sse4.2"),
};

impl Args {
    pub fn run(self) -> Result<()> {
        let mut subjects = Subject::all()?;
        subjects.retain(|subject| subject.special().is_none());
        for name in &self.names {
            let is_known = name == black_scholes::NAME || subjects.iter().any(|subject| subject.name() == name);
            ensure!(is_known, "nothing called `{name}` is raced");
        }
        subjects.retain(|subject| self.is_raced(subject.name()));
        let folder = &std::path::absolute(&self.folder)?;
        if self.only != Some(Step::Measure) {
            let mut names: Vec<&str> = subjects.iter().map(Subject::name).collect();
            names.dedup();
            prepare::prepare(&names, self.is_raced(black_scholes::NAME), folder)?;
            if !self.no_crates {
                prepare::crates(folder)?;
            }
        }
        if self.only == Some(Step::Prepare) {
            return Ok(());
        }
        let mut tables = Vec::new();
        for isa in ISAS.iter().chain([&SSE42]).filter(|isa| (isa.is_here)()) {
            tables.extend(self.measure(&subjects, isa, folder)?);
        }
        Report { hardware: format!("one core of {}", processor()?), tables }.publish(&folder.join("results.json"))
    }

    fn is_raced(&self, name: &str) -> bool {
        self.names.is_empty() || self.names.iter().any(|chosen| chosen == name)
    }

    /// The tables of one instruction set, with the best rates of all passes.
    fn measure(&self, subjects: &[Subject], isa: &'static Isa, folder: &Path) -> Result<Vec<Table>> {
        let is_narrow = isa.bits == SSE42.bits;
        let libraries = Libraries::open(folder, isa, !self.no_crates && !is_narrow)?;
        let is_chosen = |part: Part| self.parts.is_empty() || self.parts.contains(&part);
        let race = Race::new(&libraries, subjects, self.rounds, self.verbose)?;
        let pass = |number| {
            eprintln!("{}: pass {number} of {}", isa.ours, self.passes);
            let mut tables = race.tables(|part| is_chosen(part) && is_narrow == (part == Part::Sse))?;
            if !is_narrow && is_chosen(Part::Exact) {
                tables.extend(exact::tables(subjects, &libraries, self.rounds)?);
            }
            if !is_narrow && self.is_raced(black_scholes::NAME) {
                let title = format!("{}, Black-Scholes in f32: billions of options a second", isa.ours);
                let row = black_scholes::race(folder, &libraries, self.rounds)?;
                tables.extend(Table::new(&title, "calling SVML", &["kernlib vectors"], vec![row]));
            }
            anyhow::Ok(tables)
        };
        let mut tables = pass(1)?;
        for number in 2..=self.passes {
            tables.iter_mut().zip(pass(number)?).for_each(|(table, again)| table.improve(again));
        }
        Ok(tables)
    }
}
