//! The step that needs nvcc and a GPU.

use super::job::{Input, Job, NEWEST, Round, Workload};
use crate::report::{Entry, Report, Row, Table};
use crate::set::decode;
use anyhow::{Context, Result, ensure};
use kernlib_ir::Format;
use kernlib_run::{Accuracy, Arg, Device, Gpu, Program, Source};
use rayon::prelude::*;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use xtask::shell;

/// An idle GPU takes a while to reach its full clock rate.
const WARM_UP: Duration = Duration::from_millis(300);
/// Each kernel runs for about this long, and its quickest run counts.
const TIME_EACH: Duration = Duration::from_millis(5);
/// How many results of each array are compared.
const COMPARED: usize = 1 << 14;
/// The share of a result by which two contestants may differ, in units of the format's precision. It allows for the
/// rounding of a long sum, and is far below what a wrong function or a missed call would make.
const TOLERANCE: f64 = 1024.0;

/// Races those of `jobs` that were prepared in `folder`.
pub fn measure(jobs: &[Job], folder: &Path) -> Result<Report> {
    let gpu = Gpu::open()?;
    let (jobs, skipped): (Vec<&Job>, Vec<&Job>) = jobs.iter().partition(|job| job.cuda_file(folder).exists());
    ensure!(!jobs.is_empty(), "nothing is prepared in {}", folder.display());
    skipped.iter().for_each(|job| eprintln!("skipping {}: not prepared", job.kernel));

    // All compiling ends before any timing starts.
    let loaded = jobs.par_iter().map(|job| load(&gpu, job, folder)).collect::<Result<Vec<_>>>()?;
    let warming = Instant::now();
    while warming.elapsed() < WARM_UP {
        race(jobs[0], &loaded[0], &jobs[0].rounds[0])?;
    }
    let mut rows = Vec::new();
    for (job, programs) in jobs.iter().zip(&loaded) {
        for round in &job.rounds {
            rows.push((&round.table, job, race(job, programs, round).with_context(|| job.kernel.clone())?));
        }
    }

    let mut tables = Vec::new();
    while let Some(&(title, job, _)) = rows.first() {
        let mut rows: Vec<Row> = rows.extract_if(.., |(table, ..)| *table == title).map(|(.., row)| row).collect();
        // libclc has only some of the functions in the larger tables.
        let count = rows.iter().map(|row| row.entries.len()).min().unwrap_or(0);
        rows.iter_mut().for_each(|row| row.entries.truncate(count));
        let names: Vec<&str> = job.contestants()[..count].iter().map(|&(_, name)| name).collect();
        let peer = if job.opencl.is_some() { "the better libdevice" } else { NEWEST.1 };
        tables.extend(Table::new(title, peer, &names, rows));
    }
    Ok(Report { hardware: gpu.name().to_owned(), tables })
}

/// NVIDIA's programs, then each contestant's. The driver's compiler takes all of them from PTX to machine code.
fn load(gpu: &Gpu, job: &Job, folder: &Path) -> Result<Vec<Program>> {
    if job.opencl.is_some() {
        let mut nvcc = Command::new("nvcc");
        nvcc.args(["-O3", "-ptx", &format!("-arch=sm_{}", gpu.capability()), "-o"]).arg(job.ptx_file(folder, "cuda"));
        shell::run(nvcc.arg(format!("-ftz={}", job.flushes)).arg(job.cuda_file(folder)))?;
    }
    let folders = job.peers().iter().copied().chain(job.contestants().iter().map(|&(contestant, _)| contestant));
    let load = |file: &Path| gpu.load(&Source::read(file)?, Accuracy::Fast);
    folders.map(|name| job.ptx_file(folder, name)).map(|file| load(&file).context(file.display().to_string())).collect()
}

fn race(job: &Job, programs: &[Program], round: &Round) -> Result<Row> {
    let workload: Workload = (round.workload)();
    // libclc is so slow that it runs only the first round.
    let programs = &programs[..programs.len() - usize::from(job.has_libclc && !std::ptr::eq(round, &job.rounds[0]))];
    let width = workload.format.bits() as usize / 8;
    let room = |input: &Input| if let &Input::Results(count) = input { vec![0; count * width] } else { vec![] };
    let mut outputs: Vec<Vec<u8>> = workload.args.iter().map(room).collect();
    let mut run = |program: &Program| -> Result<(f64, Vec<f64>)> {
        let args = workload.args.iter().zip(&mut outputs).map(|(input, output)| match input {
            Input::Value(bytes) => Arg::Value(bytes),
            Input::Array(bytes) => Arg::In(bytes),
            Input::Results(_) => Arg::Out(output),
        });
        let mut args: Vec<_> = args.collect();
        // SAFETY: each workload gives its kernels arrays that suit its grid.
        let time = unsafe { program.time_unchecked(&job.kernel, &workload.grid, &mut args, TIME_EACH) }?;
        let compared = outputs.iter().map(|bytes| &bytes[..bytes.len().min(COMPARED * width)]);
        let results = compared.flat_map(|bytes| decode(workload.format, bytes)).enumerate();
        let results =
            results.filter(|&(item, _)| workload.left_open.get(item) != Some(&true)).map(|(_, result)| result);
        Ok((workload.work / time.as_secs_f64(), results.collect()))
    };

    let (peer_rate, expected) = run(&programs[0])?;
    let entry = |(rate, results): (f64, Vec<f64>)| Entry {
        rate,
        agrees: agree(&expected, &results, workload.format, workload.slack),
    };
    let mut entries: Vec<Entry> = programs[1..].iter().map(|program| run(program).map(entry)).collect::<Result<_>>()?;
    let newest = (job.peers().len() > 1).then(|| entries.remove(0));
    Ok(match newest.filter(|newest| newest.agrees && newest.rate > peer_rate) {
        Some(newest) => Row { name: format!("{} ({})", round.name, NEWEST.1), peer_rate: newest.rate, entries },
        None => Row { name: round.name.clone(), peer_rate, entries },
    })
}

/// A sum that cancels keeps the error of its terms, so small results are judged by the median's size.
fn agree(expected: &[f64], results: &[f64], format: Format, slack: f64) -> bool {
    let mut sizes: Vec<f64> = expected.iter().map(|value| value.abs()).filter(|size| size.is_finite()).collect();
    sizes.sort_by(f64::total_cmp);
    let median = sizes.get(sizes.len() / 2).copied().unwrap_or(0.0);
    let share = TOLERANCE / (1u64 << format.fraction_bits()) as f64;
    let is_near = |(expected, result): (&f64, &f64)| {
        let is_same = expected == result || expected.is_nan() && result.is_nan();
        is_same || (result - expected).abs() <= share * (expected.abs() + median) + slack && expected.is_finite()
    };
    expected.iter().any(|&value| value != 0.0) && expected.iter().zip(results).all(is_near)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_agree_only_if_they_differ_by_rounding() {
        let expected = [256.0, 1e-3, -300.0];
        assert!(agree(&expected, &[256.001, 2e-3, -300.0], Format::Single, 0.0));
        assert!(!agree(&expected, &[256.001, 1e-3, -300.0], Format::Double, 0.0));
        assert!(!agree(&expected, &[255.0, 1e-3, -300.0], Format::Single, 0.0), "one call of 256 is missing");
        assert!(!agree(&expected, &[256.0, f64::NAN, -300.0], Format::Single, 0.0));
        assert!(!agree(&[0.0; 3], &[0.0; 3], Format::Single, 0.0), "neither kernel wrote anything");
    }
}
