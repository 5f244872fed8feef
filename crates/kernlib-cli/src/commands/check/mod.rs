//! `kernlib check`.

mod checkpoint;

use crate::machines::{Machines, read_json};
use crate::{Usage, options};
use anyhow::{Result, anyhow, ensure};
use checkpoint::Checkpoint;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use kernlib_builtins::{Accuracy, Builtin, Limit};
use kernlib_check::{Call, Case, ExceptionReport, Machine, Plan, Report, Shard, Subject, Sweep};
use kernlib_ir::Primitive;
use kernlib_libclc::files;
use std::io::{self, Write};
use std::path::PathBuf;

/// Measure the worst error of math functions, and hold it to their bounds
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The functions [default: all]
    #[arg(value_name = "FUNCTION", value_parser = |name: &str| kernlib_builtins::find(name).map(|_| name.to_owned()))]
    functions: Vec<String>,
    /// The types [default: all]
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    #[arg(value_parser = options::one_of(Primitive::FLOATS, Primitive::name))]
    types: Vec<Primitive>,
    /// The levels of accuracy [default: all; with --lib, OpenCL's limits]
    #[arg(long, value_name = "LEVEL", value_parser = options::accuracy(), value_delimiter = ',')]
    accuracy: Vec<Accuracy>,
    /// Try every input of a function of one float, and 10^8 of the others (10^6 for double)
    #[arg(long)]
    exhaustive: bool,
    /// How many random inputs follow the special ones [default: 100000]
    #[arg(long, value_name = "N")]
    samples: Option<u64>,
    /// Chooses the random inputs
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Do only part I of N. --merge joins what the parts print with --json
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Measure nothing, but join these outputs of --json
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["functions", "shard", "exhaustive"])]
    merge: Vec<PathBuf>,
    /// Keep the progress in this file, and resume from it [default, for a long check: in ~/.cache/kernlib]
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Draw the error against the input into this SVG file
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Check the floating-point exceptions in place of the errors: of the CPU's vector math, or of a shared library
    #[arg(long, conflicts_with_all = ["shard", "merge", "checkpoint", "plot", "json"])]
    exceptions: bool,
    #[command(flatten)]
    machines: Machines,
}

/// Shows a report as soon as it is ready.
type Print<'a> = dyn FnMut(&Report) -> io::Result<()> + 'a;

impl Args {
    pub fn run(self, out: &mut dyn Write) -> Result<()> {
        let mut print = |report: &Report| if self.json { Ok(()) } else { writeln!(out, "{report}") };
        if !self.merge.is_empty() {
            let reports = self.merge(&mut print)?;
            self.conclude(&reports, out)?;
            let partial = reports.iter().filter(|report| !report.is_whole()).count();
            ensure!(partial == 0, "{partial} of {} checks lack a shard", reports.len());
            return Ok(());
        }
        let cases = self.cases()?;
        let calls: Vec<Call> = cases.iter().map(Case::call).collect();
        let machines = self.machines.open(&calls, self.levels())?;
        if machines.is_empty() {
            return Ok(());
        }
        let places = machines.iter().map(|machine| machine.name()).collect::<Vec<_>>().join(" with ");
        if self.exceptions {
            return self.check_exceptions(&cases, &machines, &places, out);
        }
        let reports = self.measure(&cases, &machines, &mut print)?;
        let missed = self.functions.iter().find(|&name| reports.iter().all(|report| report.setup.function != *name));
        if !reports.is_empty() {
            self.conclude(&reports, out)?;
        }
        let what = missed.map_or("nothing".into(), |name| format!("no `{name}`"));
        ensure!(missed.is_none() && !reports.is_empty(), "{places} has {what} that can be checked");
        Ok(())
    }

    fn check_exceptions(
        &self,
        cases: &[Case],
        machines: &[Box<dyn Machine>],
        places: &str,
        out: &mut dyn Write,
    ) -> Result<()> {
        let (mut checked, mut failed) = (0, 0);
        for case in cases {
            for subject in subjects(machines, case, self.levels())? {
                let Some(report) = ExceptionReport::new(case, &subject, self.plan(case))? else { continue };
                writeln!(out, "{report}")?;
                (checked, failed) = (checked + 1, failed + usize::from(report.fault.is_some()));
            }
        }
        ensure!(checked > 0, "{places} has none of these functions with exceptions that show");
        ensure!(failed == 0, "{failed} of {checked} checks failed");
        Ok(())
    }

    fn levels(&self) -> &[Accuracy] {
        if self.accuracy.is_empty() { &Accuracy::ALL } else { &self.accuracy }
    }

    /// Writes what needs all `reports`, and fails if any does.
    fn conclude(&self, reports: &[Report], out: &mut dyn Write) -> Result<()> {
        if self.json {
            writeln!(out, "{}", serde_json::to_string_pretty(reports)?)?;
        }
        if let Some(path) = &self.plot {
            files::write(path, kernlib_check::plot(reports)?.as_bytes())?;
        }
        if reports.iter().any(|report| !report.setup.resolved) {
            eprintln!("note: errors of double are from the correctly rounded result, and so ±0.5 ULP; {WITH_MPFR}");
        }
        let has_precise = reports.iter().any(|report| report.setup.level == Accuracy::Precise.name());
        if has_precise && !self.levels().contains(&Accuracy::Precise) && self.merge.is_empty() {
            eprintln!("note: what has no exact form was checked at precise, and is shown as that");
        }
        let failed = reports.iter().filter(|report| !report.holds()).count();
        ensure!(failed == 0, "{failed} of {} checks failed", reports.len());
        Ok(())
    }

    fn merge(&self, print: &mut Print) -> Result<Vec<Report>> {
        let read = |path: &PathBuf| read_json::<Vec<Report>>(path, "the output of `kernlib check --json`");
        let reports = Report::merge(self.merge.iter().map(read).collect::<Result<Vec<_>>>()?.concat())?;
        ensure!(!reports.is_empty(), "there is no report to merge");
        let lacks_envelope = |report: &Report| report.tally.envelope.is_empty() && report.tally.max_ulp > 0.0;
        ensure!(self.plot.is_none() || !reports.iter().any(lacks_envelope), "to be plotted, the parts need --plot too");
        reports.iter().try_for_each(print)?;
        Ok(reports)
    }

    fn measure(&self, cases: &[Case], machines: &[Box<dyn Machine>], print: &mut Print) -> Result<Vec<Report>> {
        let is_long = self.exhaustive || self.samples > Some(1_000_000) || self.checkpoint.is_some();
        let open = || Checkpoint::open(self.checkpoint.as_deref(), &format!("{self:?}"), &self.machines.files());
        let mut checkpoint = is_long.then(open).transpose()?;
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}% {eta}")?;
        let bar = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
        let mut reports = Vec::new();
        for (case, number) in cases.iter().zip(1..) {
            if !case.is_covered() {
                bar.suspend(|| eprintln!("note: {} {} is left out; {WITH_MPFR}", case.name(), case.ty));
                continue;
            }
            let subjects = subjects(machines, case, self.levels())?;
            if !subjects.is_empty() {
                bar.set_message(format!("[{number}/{}] {} {}", cases.len(), case.name(), case.ty));
                let found = sweep(&Sweep::new(case, &subjects, self.plan(case)), checkpoint.as_mut(), &bar)?;
                bar.suspend(|| found.iter().try_for_each(&mut *print))?;
                reports.extend(found);
            }
        }
        checkpoint.into_iter().for_each(Checkpoint::finish);
        Ok(reports)
    }

    fn cases(&self) -> Result<Vec<Case>> {
        let special = kernlib_builtins::special().iter().filter(|_| self.machines.has_special_functions());
        let mut builtins: Vec<&Builtin> = kernlib_builtins::math().iter().chain(special).collect();
        if !self.functions.is_empty() {
            let first_mentions =
                self.functions.iter().enumerate().filter(|(n, name)| !self.functions[..*n].contains(name));
            builtins = first_mentions.map(|(_, name)| kernlib_builtins::find(name)).collect::<Result<_, _>>()?;
        }
        let mut cases = Vec::new();
        for builtin in builtins {
            let mut of_builtin = Case::all(builtin).map_err(|error| Usage(error.into()))?;
            let types: Vec<&str> = of_builtin.iter().map(|case| case.ty.name()).collect();
            of_builtin.retain(|case| chosen(&self.types, &case.ty));
            if of_builtin.is_empty() && !self.functions.is_empty() {
                return Err(Usage(anyhow!("`{}` exists only for {}", builtin.name, types.join(", "))).into());
            }
            cases.extend(of_builtin.into_iter().map(|case| case.under(&self.machines.build_options())));
        }
        Ok(cases)
    }

    fn plan(&self, case: &Case) -> Plan {
        // Where nothing is promised, there is nothing for a long sweep to prove.
        let exhaustive = self.exhaustive && (case.builtin.limit != Limit::Native || !self.functions.is_empty());
        let samples = self.samples.unwrap_or(match (exhaustive, case.ty) {
            (false, _) => 100_000,
            (true, Primitive::Double) => 1_000_000,
            (true, _) => 100_000_000,
        });
        Plan {
            exhaustive,
            samples,
            seed: self.seed,
            shard: self.shard.unwrap_or_default(),
            envelope: self.plot.is_some(),
        }
    }
}

/// What `machines` have for `case`, each once.
fn subjects(machines: &[Box<dyn Machine>], case: &Case, levels: &[Accuracy]) -> Result<Vec<Subject>> {
    let mut distinct: Vec<Subject> = Vec::new();
    for machine in machines {
        for subject in machine.subjects(case, levels)? {
            if distinct.iter().all(|known| (&known.place, known.level) != (&subject.place, subject.level)) {
                distinct.push(subject);
            }
        }
    }
    Ok(distinct)
}

fn sweep(sweep: &Sweep, mut checkpoint: Option<&mut Checkpoint>, bar: &ProgressBar) -> Result<Vec<Report>> {
    let mut progress = checkpoint.as_ref().map_or_else(|| sweep.start(), |saved| saved.resume(sweep.start()));
    bar.set_length(sweep.steps());
    bar.set_position(progress.steps);
    bar.reset_eta();
    while progress.steps < sweep.steps() {
        sweep.advance(&mut progress, checkpoint::INTERVAL, &|| bar.inc(1))?;
        if let Some(checkpoint) = &mut checkpoint {
            checkpoint.record(&progress)?;
        }
    }
    Ok(progress.reports)
}

const WITH_MPFR: &str = "for true values, build kernlib with `--features mpfr`";

/// An option that was not given chooses everything.
fn chosen<T: PartialEq>(option: &[T], value: &T) -> bool {
    option.is_empty() || option.contains(value)
}
