//! Kernels that do nothing but call one function, so that arithmetic is the limit.
//!
//! Each work-item sums many calls, with every argument stepping a little so that no part of a call can be hoisted.
//! Neighbouring work-items have unrelated arguments, so a function pays for each branch that its range needs.

use super::job::{Input, Job, Workload, encode};
use crate::set::{FUNCTIONS, Function, uniform};
use kernlib_ir::{Format, Primitive};
use kernlib_run::{Grid, Source};

const WORK_ITEMS: usize = 1 << 22;
const CALLS: usize = 256;
/// After this many work-items the arguments repeat.
const DISTINCT: usize = 1 << 16;
/// An argument's step, as a share of its range.
const STEP: f64 = 1.0 / (1 << 18) as f64;

const TYPES: [(Primitive, Format, &str); 2] = [
    (Primitive::Float, Format::Single, "float: billions of calls a second"),
    (Primitive::Double, Format::Double, "double: billions of calls a second"),
];

pub fn jobs(unroll: u32) -> impl Iterator<Item = Job> {
    TYPES.into_iter().flat_map(move |(ty, format, table)| {
        FUNCTIONS.iter().map(move |function| {
            let kernel = format!("{}_{ty}", function.name);
            let source = |head, global, id| source(function, ty, unroll, &format!("{head} void {kernel}"), global, id);
            let opencl = Source::opencl_c(source("kernel", "global ", "get_global_id(0)"));
            Job {
                name: function.name,
                table,
                opencl: Box::new(move || Ok(opencl.clone())),
                cuda: source("extern \"C\" __global__", "", "blockIdx.x * blockDim.x + threadIdx.x"),
                kernel,
                workload: Box::new(move || workload(function, format)),
            }
        })
    })
}

/// One text for both languages, so that all contestants have the same loop.
fn source(function: &Function, ty: Primitive, unroll: u32, head: &str, global: &str, id: &str) -> String {
    let names = &["x", "y"][..function.ranges.len()];
    let each = |piece: &dyn Fn(&str) -> String| names.iter().map(|name| piece(name)).collect::<String>();
    let params = each(&|x| format!("{global}const {ty} *{x}_starts, {ty} {x}_step, "));
    let starts = each(&|x| format!(", {x} = {x}_starts[id % {DISTINCT}]"));
    let steps = each(&|x| format!(", {x} += {x}_step"));
    let call = format!("{}({})", function.name, names.join(", "));
    format!(
        "{head}({params}{global}{ty} *sums) {{
    unsigned id = {id};
    {ty} sum = 0{starts};
    #pragma unroll {unroll}
    for (int i = 0; i < {CALLS}; i++{steps})
        sum += {call};
    sums[id] = sum;
}}
"
    )
}

fn workload(function: &Function, format: Format) -> Workload {
    let argument = |(seed, range): (u64, &std::ops::Range<f64>)| {
        let step = (range.end - range.start) * STEP;
        // Twice the room that the steps take, as each is rounded.
        let starts = uniform(range.start..range.end - 2.0 * step * CALLS as f64, DISTINCT, seed);
        [Input::Array(encode(format, starts)), Input::Value(encode(format, [step]))]
    };
    let args = (1..).zip(function.ranges).flat_map(argument).chain([Input::Results(WORK_ITEMS)]).collect();
    Workload { grid: Grid::linear(WORK_ITEMS), args, work: (WORK_ITEMS * CALLS) as f64 / 1e9, format }
}
