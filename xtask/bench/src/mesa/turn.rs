//! One library's turn at one function, in a process whose Mesa has loaded that library.

use crate::set::{Function, Spread, decode, encode};
use anyhow::Result;
use kernlib_builtins::{Accuracy, Definition};
use kernlib_ir::{Format, Primitive};
use kernlib_run::{Arg, Device, Grid, OpenCl, Source};
use serde::{Deserialize, Serialize};

/// After this many work-items the arguments repeat.
pub const DISTINCT: usize = 1 << 12;
/// The calls of a work-item. llvmpipe ends its loops after 65,535 rounds in all, those inside the function too.
const CALLS: u32 = 255;
/// The calls of a launch should take at least so many seconds, and twice as long as the rest of it.
const LEAST_WORK: f64 = 0.03;

/// A function at one type.
pub struct Subject {
    pub function: Function,
    pub definition: &'static Definition,
    pub format: Format,
}

/// What a turn measured. Times are the seconds that the process ran, so other work on the machine adds little.
#[derive(Serialize, Deserialize)]
pub struct Turn {
    /// A launch without calls. Mesa 22 compiles the kernel at every launch, so this is of the same kernel.
    pub empty: f64,
    /// The calls in each of `launches`.
    pub calls: f64,
    /// For each spread, the time and the bits of the first results as doubles.
    pub launches: Vec<(f64, Vec<u64>)>,
}

impl Subject {
    /// Each call has the same arguments, which no compiler can know. An odd number of calls leaves the result of one.
    fn source(&self) -> String {
        let Definition { params, results, .. } = self.definition;
        let bits = |ty: Primitive| if ty.bits() == 64 { "ulong" } else { "uint" };
        let each = |piece: &dyn Fn(usize, Primitive) -> String| {
            Vec::from_iter(params.iter().enumerate().map(|(index, &ty)| piece(index, ty))).join(", ")
        };
        let arrays = each(&|index, ty| format!("global const {} *starts{index}", bits(ty)));
        let starts = each(&|index, _| format!("x{index} = starts{index}[id % {DISTINCT}]"));
        let arguments = each(&|index, ty| format!("as_{ty}(({})(x{index} + i * zero))", bits(ty)));
        let (second, pointer, kept) = match results.get(1) {
            Some(&ty) => (format!("{ty} second;"), ", &second", format!("others ^= as_{}(second);", bits(ty))),
            None => Default::default(),
        };
        let (name, wide, ty) = (self.function.name, bits(params[0]), params[0]);
        format!(
            "kernel void race({arrays}, global {wide} *out, uint calls, uint zero) {{
    uint id = get_global_id(0);
    {wide} {starts}, result = 0, others = 0;
    for (uint i = 0; i < calls; i++) {{
        {second} result ^= as_{wide}(({ty}){name}({arguments}{pointer})); {kept}
    }}
    if (id < {DISTINCT} || zero) out[id] = result ^ (others & zero);
}}"
        )
    }

    pub fn take_turn(&self, spreads: &[Spread]) -> Result<Turn> {
        let program = OpenCl::open()?.load(&Source::opencl_c(self.source()), Accuracy::Fast)?;
        let launch = |spread, work_items, calls: u32| {
            let arguments = self.function.arguments(spread, self.format, DISTINCT);
            let arrays = Vec::from_iter(self.definition.params.iter().zip(arguments).map(|(&ty, x)| encode(ty, x)));
            let (mut out, values) = (vec![0; arrays[0].len()], [calls, 0].map(u32::to_ne_bytes));
            let mut args = Vec::from_iter(arrays.iter().map(|bytes| Arg::In(bytes)));
            args.extend([Arg::Out(&mut out), Arg::Value(&values[0]), Arg::Value(&values[1])]);
            let start = seconds_run();
            // SAFETY: the kernel keeps to `DISTINCT` elements of each array.
            unsafe { program.launch_unchecked("race", &Grid::linear(work_items), &mut args) }?;
            let time = seconds_run() - start;
            anyhow::Ok((time, decode(self.format, &out).into_iter().map(f64::to_bits).collect()))
        };
        let time = |work_items, calls| launch(Spread::Ordinary, work_items, calls).map(|(time, _)| time);
        let empty = (0..3).try_fold(f64::INFINITY, |least, _| time(DISTINCT, 0).map(|time| least.min(time)))?;
        let (wanted, mut work_items) = (LEAST_WORK.max(2.0 * empty), DISTINCT);
        loop {
            let work = time(work_items, CALLS)? - empty;
            if work >= wanted {
                break;
            }
            work_items *= (wanted / work.max(wanted / 8.0)).ceil() as usize;
        }
        let launches = spreads.iter().map(|&spread| launch(spread, work_items, CALLS)).collect::<Result<_>>()?;
        Ok(Turn { empty, calls: f64::from(CALLS) * work_items as f64, launches })
    }
}

/// The time that all threads of this process have run.
fn seconds_run() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes only `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}
