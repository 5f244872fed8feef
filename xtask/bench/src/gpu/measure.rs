//! The step that needs nvcc and a GPU.

use super::CONTESTANTS;
use super::job::{Input, Job, Workload, decode};
use crate::report::{Entry, Report, Row, Table};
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
const TIME_EACH: Duration = Duration::from_millis(20);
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
    let loaded = jobs.par_iter().map(|job| Ok((load(&gpu, job, folder)?, (job.workload)())));
    let loaded = loaded.collect::<Result<Vec<_>>>()?;
    let warming = Instant::now();
    while warming.elapsed() < WARM_UP {
        race(jobs[0], &loaded[0].0, &loaded[0].1)?;
    }
    let mut rows = Vec::new();
    for (job, (programs, workload)) in jobs.iter().zip(&loaded) {
        rows.push((job.table, race(job, programs, workload).with_context(|| job.kernel.clone())?));
    }

    let mut tables = Vec::new();
    while let Some(&(title, _)) = rows.first() {
        let rows = rows.extract_if(.., |(table, _)| *table == title).map(|(_, row)| row).collect();
        tables.extend(Table::new(title, "nvcc and libdevice", &CONTESTANTS.map(|(_, name)| name), rows));
    }
    Ok(Report { hardware: gpu.name().to_owned(), tables })
}

/// NVIDIA's program, then each contestant's. The driver's compiler takes all of them from PTX to machine code.
fn load(gpu: &Gpu, job: &Job, folder: &Path) -> Result<Vec<Program>> {
    let mut nvcc = Command::new("nvcc");
    nvcc.args(["-O3", "-ptx", &format!("-arch=sm_{}", gpu.capability()), "-o"]).arg(job.ptx_file(folder, "cuda"));
    shell::run(nvcc.arg(job.cuda_file(folder)))?;
    let folders = ["cuda"].into_iter().chain(CONTESTANTS.map(|(contestant, _)| contestant));
    let load = |file: &Path| gpu.load(&Source::read(file)?, Accuracy::Fast);
    folders.map(|name| job.ptx_file(folder, name)).map(|file| load(&file).context(file.display().to_string())).collect()
}

fn race(job: &Job, programs: &[Program], workload: &Workload) -> Result<Row> {
    let width = workload.format.bits() as usize / 8;
    let room = |input: &Input| if let &Input::Results(count) = input { vec![0; count * width] } else { vec![] };
    let mut outputs: Vec<Vec<u8>> = workload.args.iter().map(room).collect();
    let mut run = |program: &Program| -> Result<(f64, Vec<f64>)> {
        let args = workload.args.iter().zip(&mut outputs).map(|(input, output)| match input {
            Input::Value(bytes) => Arg::Value(bytes),
            Input::Array(bytes) => Arg::In(bytes),
            Input::Results(_) => Arg::Out(output),
        });
        let time = program.time(&job.kernel, &workload.grid, &mut args.collect::<Vec<_>>(), TIME_EACH)?;
        let compared = outputs.iter().map(|bytes| &bytes[..bytes.len().min(COMPARED * width)]);
        Ok((workload.work / time.as_secs_f64(), compared.flat_map(|bytes| decode(workload.format, bytes)).collect()))
    };

    let (peer_rate, expected) = run(&programs[0])?;
    let entry = |(rate, results): (f64, Vec<f64>)| Entry { rate, agrees: agree(&expected, &results, workload.format) };
    let entries = programs[1..].iter().map(|program| run(program).map(entry)).collect::<Result<_>>()?;
    Ok(Row { name: job.name.to_owned(), peer_rate, entries })
}

/// A sum that cancels keeps the error of its terms, so small results are judged by the median's size.
fn agree(expected: &[f64], results: &[f64], format: Format) -> bool {
    let mut sizes: Vec<f64> = expected.iter().map(|value| value.abs()).collect();
    let (_, &mut median, _) = sizes.select_nth_unstable_by(expected.len() / 2, f64::total_cmp);
    let share = TOLERANCE / (1u64 << format.fraction_bits()) as f64;
    let is_near = |(expected, result): (&f64, &f64)| (result - expected).abs() <= share * (expected.abs() + median);
    median > 0.0 && expected.iter().zip(results).all(is_near)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_agree_only_if_they_differ_by_rounding() {
        let expected = [256.0, 1e-3, -300.0];
        assert!(agree(&expected, &[256.001, 2e-3, -300.0], Format::Single));
        assert!(!agree(&expected, &[256.001, 1e-3, -300.0], Format::Double));
        assert!(!agree(&expected, &[255.0, 1e-3, -300.0], Format::Single), "one call of 256 is missing");
        assert!(!agree(&expected, &[256.0, f64::NAN, -300.0], Format::Single));
        assert!(!agree(&[0.0; 3], &[0.0; 3], Format::Single), "neither kernel wrote anything");
    }
}
