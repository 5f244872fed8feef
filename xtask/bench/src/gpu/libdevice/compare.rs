//! Runs each export that has one right result from both files on 2^32 rows of arguments, and compares the bits.
//!
//! Those are all arguments of a function of 32 bits, and otherwise random ones. A work-item digests many rows.

use super::{in_each_mode, job};
use crate::gpu::job::{Job, NEWEST, OURS};
use anyhow::{Context, Result, ensure};
use kernlib_ir::Primitive;
use kernlib_libclc::libdevice::{self, Export, Group, Param};
use kernlib_run::{Accuracy, Arg, Device, Gpu, Grid, Program, Source};
use rayon::prelude::*;
use std::path::Path;

/// As many work-items, and as many rows for each.
const SIDE: usize = 1 << 16;

/// What a work-item writes: its digest, and the arguments and results of its last row.
type Record = [u64; 8];

pub fn jobs() -> Vec<Job> {
    let mut exports = libdevice::exports();
    exports.retain(|export| matches!(export.group, Group::Instruction | Group::Exact | Group::Quick));
    let each = |(export, flushes)| job("each", export, flushes, |kernel| source(export, flushes, kernel));
    in_each_mode(&exports).map(each).collect()
}

fn source(export: &Export, flushes: bool, kernel: &str) -> String {
    let is_math = matches!(export.group, Group::Exact);
    // Flushing leaves it open whether math reads and writes a subnormal as zero.
    let settled = |value: &str| if is_math && flushes { format!("flushed({value})") } else { value.to_owned() };
    let is_counted =
        matches!(export.params[..], [Param::Value(ty)] | [Param::Value(ty), Param::Out(_), ..] if ty.bits() <= 32);
    let (mut before, mut arguments, mut shown, mut results) = (String::new(), Vec::new(), Vec::new(), Vec::new());
    for (index, param) in export.params.iter().enumerate() {
        let name = format!("a{index}");
        match param {
            Param::Value(ty) => {
                let value =
                    if is_counted { format!("counted({ty}(), i)") } else { format!("any({ty}(), 4 * i + {index})") };
                before += &format!("{ty} {name} = {}; ", settled(&value));
                arguments.push(name.clone());
                shown.push(format!("bits({name})"));
            }
            Param::In(_) => arguments.push("\"\"".to_owned()),
            Param::Out(ty) => {
                before += &format!("{ty} {name}; ");
                arguments.push(format!("&{name}"));
                // CUDA promises three bits of a quotient, and none beside a NaN.
                let is_quotient = *ty == Primitive::Int && export.name.starts_with("remquo");
                results.push(if is_quotient { format!("(result == result ? {name} & 7 : 0)") } else { name });
            }
        }
    }
    let is_scaled = flushes && ["ldexpf", "scalbnf"].contains(&&*export.name);
    results.extend(export.result.map(|_| if is_scaled { "flushed_early(result)" } else { "result" }.to_owned()));
    let as_compared = |result: &String| format!("bits({}({}))", if is_math { "one_nan" } else { "" }, settled(result));
    let results = Vec::from_iter(results.iter().map(as_compared));
    let digest: String = results.iter().map(|result| format!("digest = mixed(digest + {result}); ")).collect();
    let record: String =
        (1..).zip(shown.iter().chain(&results)).map(|(n, it)| format!("record[{n}] = {it}; ")).collect();
    format!(
        "{}extern \"C\" __global__ void {kernel}(ulong first, ulong rows, ulong *record) {{
    ulong id = blockIdx.x * blockDim.x + threadIdx.x, digest = 1, end = first + (id + 1) * rows;
    record += id * 8;
    #pragma nounroll
    for (ulong i = end - rows; i < end; i++) {{
        {before}{}{}({});
        {digest}
        if (i + 1 == end) {{ {record}}}
    }}
    record[0] = digest;
}}
",
        include_str!("compare.h"),
        if export.result.is_some() { "auto result = " } else { "" },
        export.symbol(),
        arguments.join(", "),
    )
}

/// Prints a row of arguments for each export whose results differ, and fails if there is any.
pub fn compare(jobs: &[Job], folder: &Path) -> Result<()> {
    let gpu = Gpu::open()?;
    let load = |job: &Job, contestant| -> Result<Program> {
        let file = job.ptx_file(folder, contestant);
        gpu.load(&Source::read(&file)?, Accuracy::Fast).context(file.display().to_string())
    };
    let loaded = jobs.par_iter().map(|job| Ok([load(job, OURS.0)?, load(job, NEWEST.0)?]));
    let mut differing = 0;
    for (job, programs) in jobs.iter().zip(loaded.collect::<Result<Vec<_>>>()?) {
        let differences = |first, rows| -> Result<Vec<(usize, (Record, Record))>> {
            let [ours, theirs] = programs.each_ref().map(|program| records(program, &job.kernel, first, rows));
            Ok(ours?.into_iter().zip(theirs?).enumerate().filter(|(_, (ours, theirs))| ours[0] != theirs[0]).collect())
        };
        let digests = differences(0, SIDE)?;
        let (Some(first), Some(last)) = (digests.first(), digests.last()) else { continue };
        differing += 1;
        println!("{}: {} of {SIDE} digests differ. The arguments and results of some rows:", job.kernel, digests.len());
        for item in [first.0, last.0] {
            for (_, (ours, theirs)) in differences(item * SIDE, 1)?.iter().take(2) {
                println!("  {:x?} here, {:x?} with {}", &ours[1..6], &theirs[1..6], NEWEST.1);
            }
        }
    }
    println!("{} of {} kernels give the same bits on {}", jobs.len() - differing, jobs.len(), gpu.name());
    ensure!(differing == 0, "{differing} kernels give other bits than with {}", NEWEST.1);
    Ok(())
}

fn records(program: &Program, kernel: &str, first: usize, rows: usize) -> Result<Vec<Record>> {
    let (mut records, [first, rows]) = (vec![Record::default(); SIDE], [first, rows].map(usize::to_ne_bytes));
    let mut args = [Arg::Value(&first), Arg::Value(&rows), Arg::Out(bytemuck::cast_slice_mut(&mut records))];
    // SAFETY: each work-item writes only its own record.
    unsafe { program.launch_unchecked(kernel, &Grid::linear(SIDE), &mut args) }?;
    ensure!(records.iter().any(|record| record[0] != 0), "{kernel} wrote nothing");
    Ok(records)
}
