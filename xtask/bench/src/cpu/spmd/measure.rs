//! Times the programs, and checks their results against each other.

use super::{Build, ISAS, OURS};
use crate::cpu::contestants::open;
use crate::report::{Entry, Row, Table};
use anyhow::{Context, Result};
use libloading::Library;
use std::ops::Range;
use std::path::Path;
use std::time::Instant;

/// On all cores, there are enough tasks to even out their work.
const TASKS_PER_CORE: usize = 8;

/// Takes a size, a number of tasks, an output and up to three inputs. Every element has 32 bits.
type Function = unsafe extern "C" fn(i32, i32, *mut u32, *const u32, *const u32, *const u32);

struct Program {
    name: &'static str,
    size: usize,
    inputs: Vec<Vec<u32>>,
    output_len: usize,
    /// Whether two outputs are the same but for rounding.
    agree: fn(&[u32], &[u32]) -> bool,
}

fn programs() -> [Program; 5] {
    let mut random = fastrand::Rng::with_seed(6);
    let columns = Vec::from_iter((0..8 << 18).map(|_| random.u32(..1 << 18)));
    let mut floats = |len: usize, Range { start, end }: Range<f32>| {
        Vec::from_iter((0..len).map(|_| (start + (end - start) * random.f32()).to_bits()))
    };
    let program = |name, size, output_len, inputs| Program {
        name,
        size,
        inputs,
        output_len,
        agree: |a, b| a.iter().zip(b).all(|(&a, &b)| (f32::from_bits(a) - f32::from_bits(b)).abs() < 1e-3),
    };
    [
        Program {
            // At the edge of the set, a count depends on which products are fused.
            agree: |a, b| a.iter().zip(b).filter(|(a, b)| a != b).count() < a.len() / 100,
            ..program("mandelbrot", 768, 768 * 768, vec![])
        },
        program(
            "options",
            1 << 21,
            1 << 21,
            [5.0..30.0, 1.0..100.0, 0.25..10.0].map(|range| floats(1 << 21, range)).into(),
        ),
        program("stencil", 164, 164 * 164 * 164, vec![floats(164 * 164 * 164, 0.0..1.0)]),
        Program { agree: |a, b| a == b, ..program("compaction", 1 << 22, 1 << 22, vec![floats(1 << 22, 0.0..1.0)]) },
        program("sparse", 1 << 18, 1 << 18, vec![columns, floats(8 << 18, -1.0..1.0), floats(1 << 18, -1.0..1.0)]),
    ]
}

impl Program {
    /// `libraries` are ours, and then ISPC's builds.
    fn race(&self, libraries: &[&Library], tasks: usize, rounds: u32) -> Result<Row> {
        // SAFETY: that is each program's signature, but for inputs that it lacks, which the C ABI lets a caller pass.
        let functions = libraries.iter().map(|library| unsafe { library.get::<Function>(self.name) });
        let functions = functions.collect::<Result<Vec<_>, _>>().context(self.name)?;
        let [a, b, c] = [0, 1, 2].map(|index| self.inputs.get(index).map_or(std::ptr::null(), Vec::as_ptr));
        // SAFETY: the arrays are what the program takes at this size, and the processor has the instruction set.
        let run = |function: &Function, out: &mut [u32]| unsafe {
            function(self.size as i32, tasks as i32, out.as_mut_ptr(), a, b, c);
        };
        let output_of = |function| {
            let mut out = vec![0; self.output_len];
            run(function, &mut out);
            out
        };
        let mut out = output_of(&functions[0]);
        let agrees = functions[1..].iter().all(|function| (self.agree)(&out, &output_of(function)));

        let mut rates = vec![0.0_f64; functions.len()];
        for _ in 0..rounds {
            for (function, rate) in functions.iter().zip(&mut rates) {
                // The first run wakes the contestant's threads.
                run(function, &mut out);
                let start = Instant::now();
                run(function, &mut out);
                *rate = rate.max(self.output_len as f64 / start.elapsed().as_secs_f64() / 1e6);
            }
        }
        let peer_rate = rates[1..].iter().copied().fold(0.0, f64::max);
        Ok(Row { name: self.name.to_owned(), peer_rate, entries: vec![Entry { rate: rates[0], agrees }] })
    }
}

pub fn tables(folder: &Path, cores: usize, rounds: u32) -> Result<Vec<Table>> {
    let _for_svml = open(&folder.join("libintlc.so.5"))?;
    // Its threads outlive this function, so it is never unloaded.
    let ours: &Library = Box::leak(Box::new(open(&folder.join(OURS))?));
    // SAFETY: that is its signature.
    let use_lanes = unsafe { ours.get::<extern "C" fn(usize)>("use_lanes")? };
    let (programs, mut tables) = (programs(), Vec::new());
    for isa in ISAS.iter().filter(|isa| (isa.is_here)()) {
        use_lanes(isa.bits / 32);
        let builds = Build::all(isa).map(|build| open(&folder.join(build.file("so")))).collect::<Result<Vec<_>>>()?;
        let libraries = Vec::from_iter([ours].into_iter().chain(&builds));
        for (place, tasks) in [("one core", 1), ("all cores", TASKS_PER_CORE * cores)] {
            let rows = programs.iter().map(|program| program.race(&libraries, tasks, rounds)).collect::<Result<_>>()?;
            let title = format!("{} on {place}: millions of elements a second", isa.ours);
            tables.extend(Table::new(&title, "ISPC", &["kernlib"], rows));
        }
    }
    Ok(tables)
}
