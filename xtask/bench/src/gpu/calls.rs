//! Kernels that do nothing but call one function, so that arithmetic is the limit.
//!
//! Each work-item sums many calls, with every argument stepping a little so that no part of a call can be hoisted.
//! Neighbouring work-items have unrelated arguments, so a function pays for each branch that its range needs.

use super::cuda;
use super::job::{Input, Job, Round, Workload};
use crate::set::{Function, encode, uniform};
use kernlib_builtins::Chapter;
use kernlib_ir::{Format, Primitive};
use kernlib_run::{Grid, Source};
use std::sync::Arc;

/// Fewer work-items run the special inputs, of which there are thousands of rounds.
const WORK_ITEMS: usize = 1 << 22;
const FEWER_WORK_ITEMS: usize = 1 << 19;
const CALLS: usize = 256;
/// After this many work-items the arguments repeat.
const DISTINCT: usize = 1 << 16;
/// An argument's step, as a share of its range. Outside the ordinary range it is zero, which no compiler can know.
/// Steps of a large float are whole last places, and a sum over whole periods would leave nothing to compare.
const STEP: f64 = 1.0 / (1 << 18) as f64;

/// NVIDIA bounds only the absolute error of the Bessel functions of doubles, by this.
const BESSEL_ERROR: f64 = 5e-12;

const UNIT: &str = "billions of calls a second";

pub const ARGUMENTS: [&str; 4] = ["x", "y", "z", "w"];

/// How CUDA starts a kernel, marks a pointer to global memory, and finds a work-item's number.
pub const CUDA: [&str; 3] = ["extern \"C\" __global__", "", "blockIdx.x * blockDim.x + threadIdx.x"];
const OPENCL: [&str; 3] = ["kernel", "global ", "get_global_id(0)"];

/// A function at one type.
pub struct Call {
    pub function: Function,
    pub params: Vec<Primitive>,
    pub ty: Primitive,
}

/// Where the first argument starts.
#[derive(Clone, Copy)]
enum Start {
    Ordinary,
    Wide,
    /// At this value in this share of the lanes.
    Special(f64, f64),
}

/// Every math function of the catalogue in float and double, and each float again with subnormals flushed.
pub fn jobs(unroll: u32) -> impl Iterator<Item = Job> {
    let forms = [(Primitive::Float, false), (Primitive::Double, false), (Primitive::Float, true)];
    forms.into_iter().flat_map(move |(ty, flushes)| {
        Chapter::Math.builtins().iter().filter_map(move |builtin| {
            let definition = builtin.definitions.iter().find(|definition| definition.params[0] == ty)?;
            let function = Function::named(&builtin.name).unwrap_or_else(|| panic!("{} has no range", builtin.name));
            let call = Arc::new(Call { function, params: definition.params.clone(), ty });
            Some(call.job(definition.results.get(1), unroll, flushes))
        })
    })
}

impl Call {
    /// `second` is the type of a second result.
    fn job(self: Arc<Self>, second: Option<&Primitive>, unroll: u32, flushes: bool) -> Job {
        let (name, ty) = (self.function.name, self.ty);
        let kernel = format!("{name}_{ty}{}", if flushes { "_flushed" } else { "" });
        let arguments = ARGUMENTS[..self.params.len()].iter().copied().chain(second.map(|_| "&second"));
        let arguments = arguments.collect::<Vec<_>>().join(", ");
        // CUDA promises only three bits of a quotient.
        let (second, and_second) = match second {
            Some(Primitive::Int) => ("int second;", "sum += second % 8;"),
            Some(_) => ("T second;", "sum += second;"),
            None => ("", ""),
        };
        let source = |language, call: String| {
            self.source(language, &kernel, unroll, [second, &format!("sum += {call}; {and_second}"), ""])
        };
        let opencl = Source::opencl_c(source(OPENCL, format!("{name}({arguments})")));
        let opencl = opencl.with_options(flushes.then_some("-cl-denorms-are-zero"));
        let mut rounds =
            if flushes { self.rounds(&format!("{ty}, flushing"), name) } else { self.rounds(ty.name(), name) };
        if flushes {
            rounds.truncate(1);
        } else if !self.function.is_common() {
            rounds[0].table = format!("{ty}, others: {UNIT}");
        }
        Job {
            name,
            flushes,
            only_calls: true,
            has_libclc: self.function.is_common() && !flushes,
            opencl: Some(Box::new(move || Ok(opencl.clone()))),
            cuda: source(CUDA, cuda::call(name, &arguments)),
            rounds,
            kernel,
        }
    }

    /// The ordinary range in the table `title`, and the wide one and the special arguments in tables of their own.
    pub fn rounds(self: &Arc<Self>, title: &str, name: &str) -> Vec<Round> {
        let round = |table: &str, name, start| {
            let (table, call) = (format!("{title}{table}: {UNIT}"), self.clone());
            Round { table, name, workload: Box::new(move || call.workload(start)) }
        };
        let mut rounds = vec![round("", name.to_string(), Start::Ordinary)];
        rounds.extend(self.function.wide(self.format(), 1).map(|_| round(", wide", name.to_string(), Start::Wide)));
        for (what, value) in self.function.specials(self.format()) {
            let special = |percent| {
                round(
                    ", special",
                    format!("{name} ({percent}% {what})"),
                    Start::Special(value, f64::from(percent) / 100.0),
                )
            };
            rounds.extend([1, 50].map(special));
        }
        rounds
    }

    fn format(&self) -> Format {
        self.ty.format().expect("floats are raced")
    }

    /// One text for both languages, so that all contestants have the same loop. `statements` stand before, in and after it.
    pub fn source(&self, [head, global, id]: [&str; 3], kernel: &str, unroll: u32, statements: [&str; 3]) -> String {
        let (ty, params, [before, step, after]) = (self.ty, ARGUMENTS.iter().zip(&self.params), statements);
        let each =
            |piece: &dyn Fn(&str, Primitive) -> String| params.clone().map(|(x, &ty)| piece(x, ty)).collect::<String>();
        let lists = each(&|x, ty| format!("{global}const {ty} *{x}_starts, {global}const {ty} *{x}_steps, "));
        let starts =
            each(&|x, ty| format!("{ty} {x} = {x}_starts[id % {DISTINCT}], {x}_step = {x}_steps[id % {DISTINCT}]; "));
        let steps = each(&|x, _| format!(", {x} += {x}_step"));
        format!(
            "typedef {ty} T;
{head} void {kernel}({lists}{global}T *sums) {{
    unsigned id = {id};
    T sum = 0; {starts}{before}
    #pragma unroll {unroll}
    for (int i = 0; i < {CALLS}; i++{steps}) {{
        {step}
    }}
    {after}
    sums[id] = sum;
}}
"
        )
    }

    fn workload(&self, start: Start) -> Workload {
        let (format, mut args, mut left_open) = (self.format(), Vec::new(), Vec::new());
        // The first float takes the wide and the special arguments.
        let varied = 1 + u64::from(self.params[0].format().is_none());
        for ((seed, range), &ty) in (1..).zip(self.function.ranges).zip(&self.params) {
            let step = (range.end - range.start) * STEP;
            // Twice the room that the steps take, as each is rounded.
            let starts = uniform(range.start..range.end - 2.0 * step * CALLS as f64, DISTINCT, seed);
            let mut lanes: Vec<[f64; 2]> = starts.map(|start| [start, step]).collect();
            let from = |start: f64| [start, 0.0];
            match start {
                Start::Wide if seed == varied => {
                    lanes = self.function.wide(format, DISTINCT).into_iter().flatten().map(from).collect()
                }
                Start::Special(value, share) if seed == varied => {
                    left_open = uniform(0.0..1.0, DISTINCT, 9).map(|draw| draw < share).collect();
                    lanes
                        .iter_mut()
                        .zip(&left_open)
                        .filter(|(_, is_it)| **is_it)
                        .for_each(|(lane, _)| *lane = from(value));
                }
                _ => {}
            }
            args.extend([0, 1].map(|part| Input::Array(encode(ty, lanes.iter().map(|lane| lane[part])))));
        }
        let count = if let Start::Special(..) = start { FEWER_WORK_ITEMS } else { WORK_ITEMS };
        args.push(Input::Results(count));
        let is_wave = ["j0", "j1", "jn", "y0", "y1", "yn"].contains(&self.function.name) && format == Format::Double;
        let slack = if is_wave { CALLS as f64 * BESSEL_ERROR } else { 0.0 };
        Workload { grid: Grid::linear(count), args, work: (count * CALLS) as f64 / 1e9, format, left_open, slack }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_function_of_floats_in_the_catalogue_is_raced() {
        let raced: Vec<&str> = jobs(1).map(|job| job.name).collect();
        let names = Chapter::Math.builtins().iter().map(|builtin| builtin.name.as_str());
        // It takes an integer, and computes nothing.
        assert_eq!(names.filter(|name| !raced.contains(name)).collect::<Vec<_>>(), ["nan"]);
    }
}
