//! Three of the example kernels, against the same in CUDA.

use super::job::{Input, Job, Round, Workload};
use crate::set::{encode, uniform};
use kernlib_ir::{Format::Single, Primitive};
use kernlib_run::{Grid, Source};
use kernlib_testkit::root;
use std::ops::Range;

const TABLE: &str = "whole kernels: billions of options, pairs of bodies or logits a second";

pub fn jobs() -> [Job; 3] {
    let job = |name: &'static str, cuda: &str, workload: fn() -> Workload| Job {
        name,
        kernel: name.to_owned(),
        flushes: false,
        has_libclc: true,
        only_calls: false,
        opencl: Some(Box::new(move || Source::read(&root().join(format!("examples/{name}.cl"))))),
        cuda: cuda.to_owned(),
        rounds: vec![Round { table: TABLE.to_owned(), name: name.to_owned(), workload: Box::new(workload) }],
    };
    [
        job("black_scholes", include_str!("black_scholes.cu"), black_scholes),
        job("nbody", include_str!("nbody.cu"), nbody),
        job("softmax", include_str!("softmax.cu"), softmax),
    ]
}

fn black_scholes() -> Workload {
    const OPTIONS: usize = 1 << 24;
    let options = [floats(5.0..200.0, OPTIONS, 1), floats(5.0..200.0, OPTIONS, 2), floats(0.1..5.0, OPTIONS, 3)];
    let rest = [float(0.02), float(0.3), Input::Results(OPTIONS), Input::Results(OPTIONS)];
    workload(OPTIONS, OPTIONS, options.into_iter().chain(rest).collect())
}

fn nbody() -> Workload {
    const BODIES: usize = 1 << 17;
    let args = vec![floats(0.0..1.0, 4 * BODIES, 1), int(BODIES), float(0.01), Input::Results(4 * BODIES)];
    workload(BODIES, BODIES * BODIES, args)
}

fn softmax() -> Workload {
    const ROWS: usize = 8192;
    const COLUMNS: usize = 4096;
    const USUAL_GROUP: usize = 256;
    let args = vec![floats(-10.0..10.0, ROWS * COLUMNS, 1), int(COLUMNS), Input::Results(ROWS * COLUMNS)];
    workload(ROWS * USUAL_GROUP, ROWS * COLUMNS, args)
}

fn workload(work_items: usize, work: usize, args: Vec<Input>) -> Workload {
    Workload {
        grid: Grid::linear(work_items),
        args,
        work: work as f64 / 1e9,
        format: Single,
        left_open: Vec::new(),
        slack: 0.0,
    }
}

/// `count` floats, a power of two, which repeat after a million.
fn floats(range: Range<f64>, count: usize, seed: u64) -> Input {
    let distinct = count.min(1 << 20);
    Input::Array(encode(Primitive::Float, uniform(range, distinct, seed)).repeat(count / distinct))
}

fn float(value: f32) -> Input {
    Input::Value(value.to_ne_bytes().to_vec())
}

fn int(value: usize) -> Input {
    Input::Value((value as i32).to_ne_bytes().to_vec())
}
