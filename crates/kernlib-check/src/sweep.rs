//! One pass over a function's inputs, on all cores, that serves any number of implementations.

use crate::inputs::Inputs;
use crate::judge::{Trial, WRONG};
use crate::report::in_ulp;
use crate::{Case, Column, Finding, Plan, Report, Result, Setup, Shard, Stretch, Subject, Tally, screen};
use kernlib_builtins::Bound;
use kernlib_ir::{Format, Primitive};
use serde::{Deserialize, Serialize};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// The measuring of several implementations of one function.
pub struct Sweep<'a> {
    case: &'a Case,
    subjects: &'a [Subject],
    plan: Plan,
    inputs: Inputs<'a>,
}

/// How far a sweep has come. It can be saved, and the same sweep go on from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// How many steps are done.
    pub steps: u64,
    /// A report on each subject so far.
    pub reports: Vec<Report>,
}

/// A thread's arrays, which serve one chunk after another.
struct Scratch {
    args: Vec<Column>,
    rounded: Vec<Column>,
    /// The results of each subject.
    got: Vec<Vec<Column>>,
}

impl<'a> Sweep<'a> {
    /// Prepares to try `subjects`, which all implement `case`.
    pub fn new(case: &'a Case, subjects: &'a [Subject], plan: Plan) -> Self {
        let inputs = Inputs::new(case, plan, subjects.iter().filter_map(|subject| subject.tree.as_ref()));
        Self { case, subjects, plan, inputs }
    }

    /// Does the whole sweep.
    pub fn run(&self) -> Result<Vec<Report>> {
        let mut progress = self.start();
        self.advance(&mut progress, Duration::MAX, &|| ())?;
        Ok(progress.reports)
    }

    /// How many steps it has.
    pub fn steps(&self) -> u64 {
        let Shard { number, of } = self.plan.shard;
        self.inputs.chunks().saturating_sub(number - 1).div_ceil(of)
    }

    /// The state in which nothing is done.
    pub fn start(&self) -> Progress {
        let report = |subject: &Subject| Report {
            setup: Setup {
                function: self.case.name().into(),
                ty: self.case.ty.to_string(),
                level: subject.level.into(),
                on: subject.place.clone(),
                bound: in_ulp(subject.contract.bound),
                flushes: subject.contract.flushes,
                resolved: self.is_resolved() || subject.contract.bound == Bound::Exact,
                seed: (!self.inputs.is_exhaustive()).then_some(self.plan.seed),
                planned: self.inputs.count(),
            },
            shards: vec![self.plan.shard],
            tally: Tally::default(),
        };
        Progress { steps: 0, reports: self.subjects.iter().map(report).collect() }
    }

    /// Goes on for about `time`, or to the end, and calls `on_step` after each step. After an error `progress` is void.
    pub fn advance(&self, progress: &mut Progress, time: Duration, on_step: &(dyn Fn() + Sync)) -> Result<()> {
        let (started, next) = (Instant::now(), AtomicU64::new(progress.steps));
        let reports = Mutex::new(&mut progress.reports);
        let reports = || reports.lock().expect("a panic ends the sweep");
        let outcomes = rayon::broadcast(|_| {
            let mut scratch = self.scratch();
            loop {
                let step = next.fetch_add(1, Ordering::Relaxed);
                if step >= self.steps() {
                    return Ok(());
                }
                self.inputs.fill(step * self.plan.shard.of + self.plan.shard.number - 1, &mut scratch.args);
                let known = reports().iter().map(|report| self.known_error(&report.tally, &scratch.args[0])).collect();
                let tallies =
                    self.try_chunk(&mut scratch, known).inspect_err(|_| next.store(self.steps(), Ordering::Relaxed))?;
                reports().iter_mut().zip(tallies).for_each(|(report, tally)| report.tally.add(tally));
                on_step();
                if started.elapsed() > time {
                    return Ok(());
                }
            }
        });
        progress.steps = next.into_inner().min(self.steps());
        outcomes.into_iter().collect()
    }

    fn is_resolved(&self) -> bool {
        cfg!(feature = "mpfr") || self.case.format != Format::Double
    }

    fn scratch(&self) -> Scratch {
        let columns = |types: &[Primitive]| types.iter().copied().map(Column::new).collect::<Vec<_>>();
        let results = columns(&self.case.definition.results);
        Scratch {
            args: columns(&self.case.definition.params),
            got: vec![results.clone(); self.subjects.len()],
            rounded: results,
        }
    }

    /// The error up to which a result at one of `xs` tells nothing new.
    fn known_error(&self, tally: &Tally, xs: &Column) -> f64 {
        if !self.plan.envelope {
            return tally.max_ulp;
        }
        let ends = [0, xs.len() - 1].map(|index| Stretch::of(xs.get(index).to_f64()));
        let in_one_stretch = self.inputs.is_exhaustive() && ends[0] == ends[1];
        tally.envelope.get(&ends[0]).copied().filter(|_| in_one_stretch).unwrap_or(0.0)
    }

    /// How many numbers from the correctly rounded one a result may lie and need no closer look, if any may.
    fn harmless_steps(&self, bound: Bound, known_error: f64) -> Option<u16> {
        let limit = match bound {
            Bound::Exact => return Some(0),
            Bound::Ulp(bound) => known_error.min(bound),
            Bound::None => known_error,
        };
        // With several arguments, special cases lie anywhere in a binade.
        let steps = if self.case.definition.params.len() == 1 { (limit - 0.5) as u16 } else { 0 };
        (limit > 0.5).then_some(steps)
    }

    fn try_chunk(&self, scratch: &mut Scratch, known_errors: Vec<f64>) -> Result<Vec<Tally>> {
        let Scratch { args, rounded, got } = scratch;
        let len = args[0].len();
        for (subject, got) in self.subjects.iter().zip(&mut *got) {
            got.iter_mut().for_each(|column| column.resize(len));
            subject.implementation.run(args, got)?;
        }
        let mut tallies = vec![Tally { inputs: len as u64, ..Tally::default() }; self.subjects.len()];
        for (result, rounded) in rounded.iter_mut().enumerate() {
            rounded.resize(len);
            self.case.reference.round_all(result, self.case.format, args, self.inputs.is_exhaustive(), rounded);
            let mut suspects = Vec::new();
            for (which, subject) in self.subjects.iter().enumerate() {
                let suspect = |index| suspects.push((index, which));
                match self.harmless_steps(subject.contract.bound, known_errors[which]) {
                    _ if rounded.ty().format().is_none() => screen::suspects(&got[which][result], rounded, 0, suspect),
                    Some(steps) => screen::suspects(&got[which][result], rounded, steps, suspect),
                    None => (0..len).for_each(suspect),
                }
            }
            suspects.sort_by_key(|&(index, _)| index);
            for same_input in suspects.chunk_by(|a, b| a.0 == b.0) {
                let index = same_input[0].0;
                let Some(trial) = Trial::new(self.case, result, args, index) else { continue };
                for &(_, which) in same_input {
                    let got = got[which][result].get(index);
                    let finding = || Finding {
                        input: args.iter().map(|column| column.get(index).to_string()).collect(),
                        result,
                        got: got.to_string(),
                        expected: trial.expected().to_string(),
                    };
                    let contract = self.subjects[which].contract;
                    let error = trial.error(got, contract);
                    count(&mut tallies[which], error, contract.bound, known_errors[which], finding);
                    if self.plan.envelope && error > 0.0 && error != WRONG {
                        tallies[which].raise(Stretch::of(args[0].get(index).to_f64()), error);
                    }
                }
            }
        }
        Ok(tallies)
    }
}

fn count(tally: &mut Tally, error: f64, bound: Bound, known_error: f64, finding: impl FnOnce() -> Finding) {
    tally.violations += u64::from(in_ulp(bound).is_some_and(|bound| error > bound));
    if error == WRONG {
        tally.wrong.get_or_insert_with(finding);
    } else if error > tally.max_ulp && error >= known_error {
        (tally.max_ulp, tally.worst) = (error, Some(finding()));
    }
}
