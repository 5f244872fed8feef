//! `cargo xtask bench kernels`: other people's kernels on the driver, against PoCL and Intel's OpenCL.
//!
//! Each turn of a contestant is a process of its own, which is bound to some cores and sees one OpenCL platform.

mod replay;
mod results;
mod set;

use crate::report::{Entry, Report, Row, Table, processor};
use anyhow::{Context, Result, ensure};
use kernlib_recorder::{Arg, Launch, Object};
use kernlib_testkit::{long_kernels, root, tools_folder};
use replay::Outcome;
use set::{OURS, PROGRAMS};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};
use xtask::packages::{INTEL_OPENCL, POCL};
use xtask::shell::{cargo, run};

const CONTESTANTS: [&str; 3] = ["kernlib", "PoCL 7.1", "Intel 2026.2"];

/// Other people's kernels on the CPU, against PoCL and Intel's OpenCL.
#[derive(clap::Args)]
pub struct Args {
    /// Programs or kernels to race, such as silx or silx/medfilt2d. [default: all]
    names: Vec<String>,
    /// The numbers of cores to race on. [default: one, and all]
    #[arg(long, value_delimiter = ',')]
    cores: Vec<usize>,
    /// How many turns each contestant takes at each kernel. Its quickest launch in any counts.
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    turns: u32,
    /// The milliseconds of a turn.
    #[arg(long, default_value_t = 200)]
    budget: u64,
    /// Where the figures go.
    #[arg(long, default_value = "target/bench-kernels.json")]
    json: PathBuf,
    /// Take one turn at this recording in this process, and write its outcome to stdout.
    #[arg(long, hide = true)]
    replay: Option<PathBuf>,
}

/// The rows of one kernel.
struct Rows {
    is_ours: bool,
    /// One for each number of cores.
    launches: Vec<Row>,
    first_launch: Row,
}

impl Args {
    pub fn run(self) -> Result<()> {
        if let Some(folder) = &self.replay {
            let outcome = replay::replay(&Launch::read(folder)?, Duration::from_millis(self.budget))?;
            return Ok(io::stdout().write_all(&outcome.to_bytes())?);
        }
        let all = allowed_cores()?;
        let mut counts = if self.cores.is_empty() { vec![1, all.len()] } else { self.cores.clone() };
        counts.dedup();
        if let Some(count) = counts.iter().find(|count| !(1..=all.len()).contains(count)) {
            anyhow::bail!("there are {} cores to race on, not {count}", all.len());
        }
        let cores: Vec<&[String]> = counts.iter().map(|&count| &all[..count]).collect();
        let (kernels, (drivers, recorder)) = (self.kernels()?, prepare()?);
        let race = |(program, kernel): (&set::Program, &str)| {
            let (name, folder) = (format!("{}/{kernel}", program.name), program.recordings(&drivers[1], &recorder)?);
            eprintln!("{name}");
            self.race(&name, &folder.join(kernel), &drivers, &cores).with_context(|| format!("cannot race {name}"))
        };
        let raced = kernels.into_iter().map(race).collect::<Result<Vec<Rows>>>()?;

        let mut tables = Vec::new();
        for (is_ours, whose) in [(false, "others' kernels"), (true, "our examples")] {
            let rows = || raced.iter().filter(|rows| rows.is_ours == is_ours);
            for (index, count) in counts.iter().enumerate() {
                let title = format!("{whose} on {count} of {} cores: launches a second", all.len());
                let rows = rows().map(|rows| rows.launches[index].clone()).collect();
                tables.extend(Table::new(&title, "the better peer", &CONTESTANTS, rows));
            }
            let rows = rows().map(|rows| rows.first_launch.clone()).collect();
            let title = format!("first build and launch of {whose}: times a second");
            tables.extend(Table::new(&title, "PoCL", &CONTESTANTS, rows));
        }
        if self.names.is_empty() {
            tables.extend(self.growth(&drivers[0], cores[0])?);
        }
        Report { hardware: processor()?, tables }.publish(&self.json)
    }

    fn kernels(&self) -> Result<Vec<(&'static set::Program, &'static str)>> {
        let all = || PROGRAMS.iter().flat_map(|it| it.kernels.split_whitespace().map(move |kernel| (it, kernel)));
        let is_named = |name: &String, (program, kernel): (&set::Program, &str)| {
            name == program.name || name.split_once('/') == Some((program.name, kernel))
        };
        for name in &self.names {
            ensure!(all().any(|kernel| is_named(name, kernel)), "nothing called `{name}` is raced");
        }
        Ok(all().filter(|&it| self.names.is_empty() || self.names.iter().any(|name| is_named(name, it))).collect())
    }

    /// Only the first turn finds the caches empty.
    fn race(&self, name: &str, recording: &Path, drivers: &[PathBuf; 3], cores: &[&[String]]) -> Result<Rows> {
        let (launch, cache) = (Launch::read(recording)?, tempfile::tempdir()?);
        let round = |cores: &[String]| -> Result<Vec<Outcome>> {
            let turn = |(name, driver): (&str, &PathBuf)| {
                self.turn(recording, driver, cores, cache.path()).context(name.to_owned())
            };
            CONTESTANTS.into_iter().zip(drivers).map(turn).collect()
        };
        let row = |peer_seconds: f64, entries| Row { name: name.to_owned(), peer_rate: peer_seconds.recip(), entries };
        let best_of_turns = |cores: &&[String]| {
            let mut best = round(cores)?;
            for _ in 1..self.turns {
                let pairs = best.iter_mut().zip(round(cores)?);
                pairs.for_each(|(best, next)| best.quickest = best.quickest.min(next.quickest));
            }
            Ok(best)
        };
        let races = cores.iter().map(best_of_turns).collect::<Result<Vec<_>>>()?;
        let (first, agree) = (&races[0], |x: &Outcome, y: &Outcome| results::agree(&launch, &x.results, &y.results));
        let launches = races.iter().map(|race| {
            // Where neither peer repeats its own results, those depend on the order of the groups.
            let judged = if (1..3).any(|peer| agree(&race[peer], &first[peer])) { race } else { first };
            let agrees = |index: usize| (0..3).any(|other| other != index && agree(&judged[index], &judged[other]));
            let entries = (0..3).map(|index| Entry { rate: race[index].quickest.recip(), agrees: agrees(index) });
            row(race[1].quickest.min(race[2].quickest), entries.collect())
        });
        let cold = first.iter().map(|outcome| Entry { rate: outcome.first.recip(), agrees: true });
        let first_launch = row(first[1].first, cold.collect());
        Ok(Rows { is_ours: name.starts_with(OURS), launches: launches.collect(), first_launch })
    }

    /// How the time to build a kernel grows with it. The peers are spared this.
    fn growth(&self, driver: &Path, cores: &[String]) -> Result<Option<Table>> {
        let rate = |steps: usize, source: String| {
            let (folder, cache) = (tempfile::tempdir()?, tempfile::tempdir()?);
            let (kernel, options, global) = ("k".to_owned(), String::new(), vec![64]);
            let objects = vec![Object { type_name: "uint*".to_owned(), image: None, bytes: vec![0; 512] }];
            let args = vec![Arg::Object(0), Arg::Value(3_u32.to_ne_bytes().into())];
            Launch { source, options, kernel, offset: None, global, local: None, args, objects }
                .write(folder.path())?;
            anyhow::Ok(steps as f64 / self.turn(folder.path(), driver, cores, cache.path())?.first)
        };
        let row = |((shape, short), (_, long)): ((&str, String), (&str, String))| {
            let entries = vec![Entry { rate: rate(1000, long)?, agrees: true }];
            Ok(Row { name: shape.to_owned(), peer_rate: rate(100, short)?, entries })
        };
        let rows = long_kernels(100).into_iter().zip(long_kernels(1000)).map(row).collect::<Result<_>>()?;
        Ok(Table::new("first build and launch: steps a second", "100 steps", &["a kernel of 1,000 steps"], rows))
    }

    fn turn(&self, recording: &Path, driver: &Path, cores: &[String], cache: &Path) -> Result<Outcome> {
        let mut command = Command::new("taskset");
        command.args(["--cpu-list", &cores.join(",")]).arg(env::current_exe()?);
        command.args(["kernels", "--budget", &self.budget.to_string(), "--replay"]).arg(recording);
        // The others count the cores that they are bound to.
        command.env("OCL_ICD_VENDORS", driver).env("POCL_CPU_MAX_CU_COUNT", cores.len().to_string());
        command.env("KERNLIB_CACHE", cache).env("POCL_CACHE_DIR", cache).env("KERNLIB_OPENCL_LOG", "1");
        let output = command.output().context("cannot start taskset")?;
        ensure!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
        Outcome::from_bytes(&output.stdout).context("its process gave no results")
    }
}

/// The contestants' drivers, and the recorder.
fn prepare() -> Result<([PathBuf; 3], PathBuf)> {
    xtask::setup::install(&[POCL, INTEL_OPENCL])?;
    run(cargo().args(["build", "--release", "--target-dir=target", "-p", "kernlib-opencl", "-p", "kernlib-recorder"]))?;
    let [ours, recorder] =
        ["opencl", "recorder"].map(|name| root().join(format!("target/release/libkernlib_{name}.so")));
    let [pocl, intel] =
        ["pocl-cpu/lib/libpocl.so.2", "intel-opencl-rt/local/lib/libintelocl.so"].map(|path| tools_folder().join(path));
    ensure!(pocl.exists(), "PoCL is not installed");
    Ok(([ours, pocl, intel], recorder))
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
