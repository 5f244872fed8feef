//! `cargo xtask bench kernels`: the examples on the CPU, against PoCL and Intel's OpenCL.
//!
//! Each turn of a contestant is a process of its own, which is bound to some cores and sees one OpenCL platform.

mod jobs;

use crate::report::{Entry, Report, Row, Table, processor};
use anyhow::{Context, Result, ensure};
use jobs::{JOBS, Job, Outcome};
use kernlib_run::{Cpu, Device, OpenCl};
use kernlib_testkit::tools_folder;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs};
use xtask::packages::{INTEL_OPENCL, POCL};

/// Each one's name, and a peer's OpenCL driver among the tools.
const CONTESTANTS: [(&str, Option<&str>); 3] = [
    ("kernlib", None),
    ("PoCL 7.1", Some("pocl/lib/libpocl.so.2")),
    ("Intel 2026.2", Some("intel-opencl-rt/local/lib/libintelocl.so")),
];

/// The example kernels on the CPU against PoCL and Intel's OpenCL.
#[derive(clap::Args)]
pub struct Args {
    /// Kernels to race. [default: all]
    names: Vec<String>,
    /// The numbers of cores to race on. [default: one, and all]
    #[arg(long, value_delimiter = ',')]
    cores: Vec<usize>,
    /// How many turns each contestant takes at each kernel. Its quickest launch in any counts.
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    turns: u32,
    /// The milliseconds of a turn.
    #[arg(long, default_value_t = 300)]
    budget: u64,
    /// Where the figures go.
    #[arg(long, default_value = "target/bench-kernels.json")]
    json: PathBuf,
    /// Take one turn in this process, and write its outcome to stdout.
    #[arg(long, hide = true)]
    turn_on: Option<Place>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Place {
    Cpu,
    Opencl,
}

impl Args {
    pub fn run(self) -> Result<()> {
        for name in &self.names {
            ensure!(JOBS.iter().any(|job| job.name == name), "nothing called `{name}` is raced");
        }
        match self.turn_on {
            // As in `kernlib run`, and like the peers, it works on aligned copies.
            Some(Place::Cpu) => return self.take_turn(&Cpu::open()?.guarded()),
            Some(Place::Opencl) => return self.take_turn(&OpenCl::open()?),
            None => xtask::setup::install(&[POCL, INTEL_OPENCL])?,
        }
        let all = allowed_cores()?;
        let mut counts = if self.cores.is_empty() { vec![1, all.len()] } else { self.cores.clone() };
        counts.dedup();
        let mut tables = Vec::new();
        for count in counts {
            ensure!((1..=all.len()).contains(&count), "there are {} cores to race on, not {count}", all.len());
            let rows = self.jobs().map(|job| self.race(job, &all[..count])).collect::<Result<_>>()?;
            let title = format!("on {count} of {} cores: launches a second", all.len());
            tables.extend(Table::new(&title, "the better peer", &CONTESTANTS.map(|(name, _)| name), rows));
        }
        Report { hardware: processor()?, tables }.publish(&self.json)
    }

    fn jobs(&self) -> impl Iterator<Item = &Job> {
        JOBS.iter().filter(|job| self.names.is_empty() || self.names.iter().any(|name| name == job.name))
    }

    fn take_turn(&self, device: &dyn Device) -> Result<()> {
        let budget = Duration::from_millis(self.budget);
        self.jobs().try_for_each(|job| Ok(io::stdout().write_all(&job.run(device, budget)?.to_bytes())?))
    }

    fn race(&self, job: &Job, cores: &[String]) -> Result<Row> {
        let mut best: Vec<Outcome> = Vec::new();
        for _ in 0..self.turns {
            for (index, (name, driver)) in CONTESTANTS.into_iter().enumerate() {
                let outcome = self.turn(job, cores, driver).with_context(|| format!("{name} fails at {}", job.name))?;
                match best.get_mut(index) {
                    Some(best) => best.seconds = best.seconds.min(outcome.seconds),
                    None => best.push(outcome),
                }
            }
        }
        let better = best[1..].iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)).expect("there are peers");
        let rate = |outcome: &Outcome| 1.0 / f64::from(outcome.seconds);
        let entry = |outcome| Entry { rate: rate(outcome), agrees: job.agree(&outcome.results, &better.results) };
        Ok(Row { name: job.name.to_owned(), peer_rate: rate(better), entries: best.iter().map(entry).collect() })
    }

    fn turn(&self, job: &Job, cores: &[String], driver: Option<&str>) -> Result<Outcome> {
        let mut command = Command::new("taskset");
        command.args(["--cpu-list", &cores.join(",")]).arg(env::current_exe()?);
        command.args(["kernels", job.name, "--budget", &self.budget.to_string()]);
        command.args(["--turn-on", if driver.is_some() { "opencl" } else { "cpu" }]);
        if let Some(driver) = driver.map(|driver| tools_folder().join(driver)) {
            ensure!(driver.exists(), "{} is not installed", driver.display());
            // The others count the cores that they are bound to.
            command.env("OCL_ICD_VENDORS", driver).env("POCL_CPU_MAX_CU_COUNT", cores.len().to_string());
        }
        let output = command.stderr(Stdio::inherit()).output().context("cannot start taskset")?;
        ensure!(output.status.success(), "its process failed ({})", output.status);
        Outcome::from_bytes(&output.stdout).context("its process gave no results")
    }
}

/// The numbers of the cores that this process may run on.
fn allowed_cores() -> Result<Vec<String>> {
    let status = fs::read_to_string("/proc/self/status")?;
    let list = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:")).context("no list of cores")?;
    let mut cores = Vec::new();
    for range in list.trim().split(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        cores.extend((first.parse::<u32>()?..=last.parse()?).map(|core| core.to_string()));
    }
    Ok(cores)
}
