//! However a sweep is split, stopped or screened, it finds the same.

use crate::{case, quick};
use kernlib_builtins::Accuracy;
use kernlib_check::{Interpreter, Machine, Plan, Report, Shard, Sweep, Tally};
use kernlib_ir::Primitive::{Double, Float};
use std::time::Duration;

fn run(name: &str, plan: Plan) -> Vec<Report> {
    let case = case(name, Float);
    Sweep::new(&case, &Interpreter::default().subjects(&case, &Accuracy::ALL).unwrap(), plan).run().unwrap()
}

fn shard(number: u64, of: u64) -> Vec<Report> {
    run("pow", Plan { shard: Shard { number, of }, ..quick() })
}

fn tallies(reports: Vec<Report>) -> Vec<Tally> {
    reports.into_iter().map(|report| report.tally).collect()
}

#[test]
fn shards_merge_into_the_whole() {
    let merged = Report::merge([shard(3, 3), shard(1, 3), shard(2, 3)].concat()).unwrap();
    assert!(merged.iter().all(Report::is_whole));
    assert_eq!(tallies(merged), tallies(shard(1, 1)));
}

#[test]
fn shards_that_overlap_or_differ_do_not_merge() {
    let other_seed = run("pow", Plan { shard: Shard { number: 2, of: 3 }, seed: 9, ..quick() });
    for (other, reason) in [(shard(1, 3), "twice"), (shard(2, 2), "numbers of shards"), (other_seed, "options")] {
        assert!(Report::merge([shard(1, 3), other].concat()).unwrap_err().to_string().contains(reason));
    }
}

#[test]
fn a_sweep_goes_on_from_saved_progress() {
    let case = case("tan", Double);
    let subjects = Interpreter::default().subjects(&case, &[Accuracy::Fast]).unwrap();
    let sweep = Sweep::new(&case, &subjects, quick());
    let mut progress = sweep.start();
    while progress.steps < sweep.steps() {
        sweep.advance(&mut progress, Duration::ZERO, &|| ()).unwrap();
        progress = serde_json::from_str(&serde_json::to_string(&progress).unwrap()).unwrap();
    }
    let [resumed, whole] = [progress.reports, sweep.run().unwrap()].map(|reports| reports[0].to_string());
    assert_eq!(resumed, whole);
}

/// A sample that is to be plotted has every result measured.
#[test]
fn screening_loses_no_worst_error() {
    for name in ["exp", "sin", "tgamma", "pow", "half_log"] {
        let mut unscreened = tallies(run(name, Plan { envelope: true, ..quick() }));
        unscreened.iter_mut().for_each(|tally| tally.envelope.clear());
        assert_eq!(tallies(run(name, quick())), unscreened, "{name}");
    }
}
