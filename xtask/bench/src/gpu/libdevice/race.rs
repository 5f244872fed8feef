//! The kernels that time each math export.

use super::{in_each_mode, job};
use crate::gpu::calls::{ARGUMENTS, CUDA, Call};
use crate::gpu::job::Job;
use crate::set::{Domain, Function};
use kernlib_ir::Primitive::{Double, Float};
use kernlib_libclc::libdevice::{self, Export, Group, Param};
use std::sync::Arc;

/// The exports that take the arguments of a function with another name. Any other that the catalogue lacks takes `fabs`'s.
const ALIKE: [(&str, &str); 6] = [
    ("fdivide", "divide"),
    ("norm", "norm4d"),
    ("powi", "pown"),
    ("rcp64h", "recip"),
    ("rnorm", "rnorm4d"),
    ("scalbn", "ldexp"),
];

/// All math but `nan`, which computes nothing.
pub fn jobs(unroll: u32) -> Vec<Job> {
    let mut exports = libdevice::exports();
    exports.retain(|export| !matches!(export.group, Group::Instruction) && !["nan", "nanf"].contains(&&*export.name));
    exports.sort_by(|a, b| a.name.cmp(&b.name));
    in_each_mode(&exports).map(|(export, flushes)| timed(export, flushes, unroll)).collect()
}

fn timed(export: &Export, flushes: bool, unroll: u32) -> Job {
    let ty = if export.types().any(|ty| ty == Double) { Double } else { Float };
    let (mut params, mut arguments, mut before, mut after) = (Vec::new(), Vec::new(), String::new(), String::new());
    let add = |ty, value: &str| match ty {
        Float | Double => format!("sum += {value};"),
        // CUDA promises only three bits of a quotient.
        _ if export.name.starts_with("remquo") => format!("count += {value} & 7;"),
        _ => format!("count += {value};"),
    };
    for (index, &param) in export.params.iter().enumerate() {
        match param {
            Param::Value(ty) => {
                arguments.push(ARGUMENTS[params.len()].to_owned());
                params.push(ty);
            }
            Param::In(ty) => {
                (params, arguments) = (vec![ty; 4], vec!["4".into(), "all".into()]);
                before += "T all[] = {x, y, z, w}; ";
            }
            Param::Out(ty) => {
                arguments.push(format!("&out{index}"));
                before += &format!("{ty} out{index}; ");
                after += &add(ty, &format!("out{index}"));
            }
        }
    }
    let call = format!("{}({})", export.symbol(), arguments.join(", "));
    let step = format!("{before}{} {after}", export.result.map_or(format!("{call};"), |ty| add(ty, &call)));
    let has_integers = export.result.is_some_and(|ty| ty.format().is_none()) || after.contains("count");
    // A sum of ints costs less than their conversions would.
    let statements = ["uint count = 1;", &step, if has_integers { "sum += count % 1021;" } else { "" }];
    let call = Arc::new(Call { function: function_of(export, ty == Float), params, ty });
    let job = job("sum", export, flushes, |kernel| call.source(CUDA, kernel, unroll, statements));
    let kind = if matches!(export.group, Group::Quick) { "quick" } else { ty.name() };
    Job { rounds: call.rounds(&format!("{kind}{}", if flushes { ", flushing" } else { "" }), &export.name), ..job }
}

fn function_of(export: &Export, is_float: bool) -> Function {
    if let Group::Bounded(builtin) = export.group {
        return Function::named(&builtin.name).expect("all math has a range");
    }
    let name = export.name.trim_start_matches("fast_");
    let name = if is_float { &name[..name.len() - 1] } else { name };
    let name =
        ALIKE.iter().find(|(alike, _)| *alike == name).map_or_else(|| &*name.to_owned().leak(), |(_, like)| like);
    let function = Function::named(name).or_else(|| Function::named("fabs")).expect("that has a range");
    if matches!(export.group, Group::Quick) { Function { domain: Domain::Ordinary, ..function } } else { function }
}
