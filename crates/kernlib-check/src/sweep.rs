//! One pass over a function's inputs, on all cores, that serves any number of implementations.

use crate::inputs::Inputs;
use crate::judge::{Trial, WRONG};
use crate::reference::Args;
use crate::report::in_ulp;
use crate::{Case, Column, Contract, Number, Plan, Report, Result, Setup, Shard, Stretch, Subject, Tally, screen};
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
    /// For each subject, the first with its place and code, whose results serve for both.
    twins: Vec<usize>,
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
        let is_twin = |a: &Subject, b: &Subject| a.tree.is_some() && (&a.place, &a.tree) == (&b.place, &b.tree);
        let first_twin =
            |index: usize| subjects.iter().position(|other| is_twin(other, &subjects[index])).unwrap_or(index);
        Self { case, subjects, plan, inputs, twins: (0..subjects.len()).map(first_twin).collect() }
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
        let known = tally.envelope.get(&ends[0]).filter(|_| in_one_stretch);
        known.map_or(0.0, |error| error.max(0.5))
    }

    /// Calls `suspect` with the index of each of `got` that may add something to `count`.
    fn screen(
        &self,
        count: &Count,
        result: usize,
        args: &[Column],
        [got, rounded]: [&Column; 2],
        mut suspect: impl FnMut(usize),
    ) {
        let limit = match count.contract.bound {
            _ if got.ty().format().is_none() => return screen::suspects(got, rounded, 0, suspect),
            Bound::Exact => return screen::suspects(got, rounded, 0, suspect),
            Bound::Ulp(bound) => count.known_error.min(bound),
            Bound::None => count.known_error,
        };
        let steps = (limit - 0.5) as u16;
        match args {
            // The error of a correctly rounded result is not worth more than three digits.
            _ if limit <= 0.499 => (0..got.len()).for_each(suspect),
            [xs] if xs.ty() == Primitive::Float => {
                let (xs, ys, truth) = (xs.view::<f32>(), got.view(), self.case.reference.results[result].double);
                screen::suspects(got, rounded, steps, |index| {
                    if !screen::is_float_within(ys[index], truth(Args::unary(Format::Single, xs[index].into())), limit)
                    {
                        suspect(index);
                    }
                });
            }
            [_] => screen::suspects(got, rounded, steps, suspect),
            // With several arguments, special cases lie anywhere in a binade.
            _ => screen::suspects(got, rounded, 0, suspect),
        }
    }

    fn try_chunk(&self, scratch: &mut Scratch, known_errors: Vec<f64>) -> Result<Vec<Tally>> {
        let Scratch { args, rounded, got } = scratch;
        let len = args[0].len();
        for (index, got) in got.iter_mut().enumerate().filter(|&(index, _)| self.twins[index] == index) {
            got.iter_mut().for_each(|column| column.resize(len));
            self.subjects[index].implementation.run(args, got)?;
        }
        let count = |(subject, known_error): (&Subject, f64)| Count::new(subject.contract, known_error, len);
        let mut counts: Vec<Count> = self.subjects.iter().zip(known_errors).map(count).collect();
        for (result, rounded) in rounded.iter_mut().enumerate() {
            rounded.resize(len);
            self.case.reference.round_all(result, self.case.format, args, self.inputs.is_exhaustive(), rounded);
            let mut suspects = Vec::new();
            for (subject, count) in counts.iter().enumerate() {
                let got = &got[self.twins[subject]][result];
                self.screen(count, result, args, [got, rounded], |index| suspects.push((index, subject)));
            }
            suspects.sort_by_key(|&(index, _)| index);
            for same_input in suspects.chunk_by(|a, b| a.0 == b.0) {
                let index = same_input[0].0;
                let Some(trial) = Trial::new(self.case, result, args, index) else { continue };
                for &(_, subject) in same_input {
                    counts[subject].add(&trial, got[self.twins[subject]][result].get(index), self.plan.envelope);
                }
            }
        }
        Ok(counts.into_iter().map(|count| count.finish(args)).collect())
    }
}

/// One subject's tally of one chunk, whose findings are put into words only at the end.
struct Count<'a> {
    contract: Contract,
    known_error: f64,
    tally: Tally,
    worst: Option<(Trial<'a>, Number)>,
    wrong: Option<(Trial<'a>, Number)>,
}

impl<'a> Count<'a> {
    fn new(contract: Contract, known_error: f64, inputs: usize) -> Self {
        Self {
            contract,
            known_error,
            tally: Tally { inputs: inputs as u64, ..Tally::default() },
            worst: None,
            wrong: None,
        }
    }

    fn add(&mut self, trial: &Trial<'a>, got: Number, keep_envelope: bool) {
        let error = trial.error(got, self.contract);
        self.tally.violations += u64::from(in_ulp(self.contract.bound).is_some_and(|bound| error > bound));
        if error == WRONG {
            self.wrong.get_or_insert((*trial, got));
            return;
        }
        if error > self.tally.max_ulp {
            (self.tally.max_ulp, self.worst) = (error, Some((*trial, got)));
        }
        if keep_envelope {
            self.tally.raise(trial.stretch(), error);
        }
    }

    fn finish(self, args: &[Column]) -> Tally {
        let [worst, wrong] = [self.worst, self.wrong].map(|found| found.map(|(trial, got)| trial.finding(args, got)));
        Tally { worst, wrong, ..self.tally }
    }
}
