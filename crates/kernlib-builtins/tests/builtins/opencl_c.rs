//! Runs the checks on kernels in OpenCL C, for any device that can load those.

use crate::subject::{LOCAL_BYTES, PRIVATE_BYTES, Subject, fingerprint, may_diverge, shape, space};
use kernlib_builtins::{Builtin, Chapter, ClType, Object, Overload, OverloadBody, Platform};
use kernlib_ir::interpret::NdRange;
use kernlib_ir::{AddressSpace, Primitive};
use kernlib_run::{Arg, Grid, Program, cuda_target};
use rayon::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub const KERNELS_PER_PROGRAM: usize = 100;

/// What the checks must know of a device. See [`Subject`].
#[derive(Clone, Copy)]
pub struct Setting {
    pub platform: Platform,
    pub thorough: bool,
    pub sub_group: u32,
    pub any_range: bool,
}

pub fn check(chapter: Chapter, chosen: &[Overload], device: &str, load: impl Fn(&str) -> Program + Sync) {
    let setting = Setting { platform: platform(), thorough: true, sub_group: 32, any_range: false };
    let overloads: Vec<_> = chosen.iter().map(|overload| (chapter, overload.clone())).collect();
    check_in(setting, &overloads, device, |source| {
        let program = load(source);
        move |kernel: &str, range: &NdRange, buffers: &mut [Vec<u8>]| launch(&program, kernel, range, buffers)
    });
}

/// `load` turns a source into a function that launches its kernels.
pub fn check_in<Launch: Fn(&str, &NdRange, &mut [Vec<u8>])>(
    Setting { platform, thorough, sub_group, any_range }: Setting,
    chosen: &[(Chapter, Overload)],
    device: &str,
    load: impl Fn(&str) -> Launch + Sync,
) {
    let failures_among = |some: &[(Chapter, Overload)]| {
        let overloads: Vec<Overload> = some.iter().map(|(_, overload)| overload.clone()).collect();
        let launch = load(&source_for(&platform, &overloads));
        let fails = |&(index, overload): &(usize, &Overload)| {
            let launch = |range: &NdRange, buffers: &mut [Vec<u8>]| launch(&format!("test{index}"), range, buffers);
            let subject = Subject { overload, platform, thorough, sub_group, any_range, launch: &launch };
            catch_unwind(AssertUnwindSafe(|| crate::check(some[index].0, &subject))).is_err()
        };
        overloads.iter().enumerate().filter(fails).map(|(_, overload)| overload.to_string()).collect::<Vec<_>>()
    };
    let failures: Vec<String> = chosen.par_chunks(KERNELS_PER_PROGRAM).flat_map(failures_among).collect();
    println!("{} overloads ran on {device}", chosen.len());
    assert!(failures.is_empty(), "on {device}: {failures:#?}");
}

fn platform() -> Platform {
    cuda_target().platform()
}

/// Every scalar form, and a sample of the long lists of widths, spaces and orders.
pub fn chosen(chapter: Chapter) -> Vec<Overload<'static>> {
    chosen_for(&platform(), chapter)
}

pub fn chosen_for(platform: &Platform, chapter: Chapter) -> Vec<Overload<'static>> {
    let sample = |builtin: &'static Builtin| {
        let overloads = builtin.overloads(platform);
        let share = match chapter {
            Chapter::Conversion => 32,
            _ if builtin.definitions.is_empty() => overloads.len().div_ceil(24).min(4),
            _ => 8,
        };
        overloads.into_iter().filter(move |overload| {
            matches!(overload.body, OverloadBody::Lanewise { lanes: 1, .. })
                || fingerprint(overload.to_string()).is_multiple_of(share as u64)
        })
    };
    // These cannot be declared, and are left to divergence.cl.
    chapter.builtins().iter().flat_map(sample).filter(|overload| !overload.is_predeclared()).collect()
}

pub fn launch(program: &Program, kernel: &str, range: &NdRange, buffers: &mut [Vec<u8>]) {
    let used = |sizes: [u64; 3]| sizes.map(|size| size as usize)[..range.dimensions as usize].to_vec();
    let grid = Grid::new(&used(range.global), Some(&used(range.local))).unwrap();
    let mut args: Vec<Arg> = buffers.iter_mut().map(|bytes| Arg::InOut(bytes)).collect();
    // SAFETY: the buffers have room for all that the kernels access.
    unsafe { program.launch_unchecked(kernel, &grid, &mut args) }.unwrap();
}

pub fn source(overloads: &[Overload]) -> String {
    source_for(&platform(), overloads)
}

/// The kernels that [`crate::subject`] describes. A declaration hides clang's own of that name, so all are written out.
fn source_for(platform: &Platform, overloads: &[Overload]) -> String {
    let helpers = ["get_global_linear_id", "get_local_id", "get_local_size", "barrier", "wait_group_events"];
    let helpers = helpers.map(|name| kernlib_builtins::find(name).unwrap().overloads(platform)).concat();
    let declared = helpers.iter().chain(overloads);
    let mut text = String::from("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
    text.extend(declared.map(|overload| format!("__attribute__((overloadable, convergent)) {overload};\n")));
    for [to, from] in [["local", "global"], ["global", "local"], ["private", "global"], ["global", "private"]] {
        text += &format!(
            "__attribute__((noinline, overloadable))
            static void copy({to} uchar *to, {from} uchar *from, ulong bytes, ulong first, ulong step) {{
                for (ulong at = first; at < bytes; at += step) to[at] = from[at];
            }}\n"
        );
    }
    text.extend(overloads.iter().enumerate().map(|(index, overload)| kernel(platform, index, overload)));
    text
}

fn kernel(platform: &Platform, number: usize, overload: &Overload) -> String {
    const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);";
    const SHARE: &str = "get_local_id(0), get_local_size(0)";
    let is_async = overload.result == Some(ClType::EVENT);
    let (mut params, mut before, mut after, mut args) = (String::new(), String::new(), String::new(), Vec::new());
    for (i, &ty) in overload.params.iter().enumerate() {
        let Some(space) = space(ty) else {
            params += &if ty == ClType::EVENT { String::new() } else { format!("global ulong *a{i}, ") };
            args.push(value(ty, &format!("a{i}")));
            continue;
        };
        params += &format!(
            "{} uchar *a{i}, global ulong *layout{i}, ",
            if space == AddressSpace::Constant { "constant" } else { "global" }
        );
        let (own, size) = (format!("item * layout{i}[1]"), format!("layout{i}[0]"));
        args.push(match space {
            AddressSpace::Local => {
                before += &format!("local uchar m{i}[{LOCAL_BYTES}] __attribute__((aligned(128))); copy(m{i}, a{i}, {size}, {SHARE}); {BARRIER}");
                // After a copy, waiting for its event must be enough.
                after += &format!("{} copy(a{i}, m{i}, {size}, {SHARE});", if is_async { "" } else { BARRIER });
                format!("({ty})(m{i} + {own})")
            }
            AddressSpace::Private => {
                let size = format!("layout{i}[1] ? layout{i}[1] : {size}");
                before += &format!("uchar m{i}[{PRIVATE_BYTES}] __attribute__((aligned(128))); copy(m{i}, a{i} + {own}, {size}, 0, 1);");
                after += &format!("copy(a{i} + {own}, m{i}, {size}, 0, 1);");
                format!("({ty})m{i}")
            }
            _ => format!("({ty})(a{i} + {own})"),
        });
    }
    let call = format!("{}({})", overload.name, args.join(", "));
    let call = match overload.result {
        None => format!("{call};"),
        Some(ty) if is_async => format!("{ty} event = {call}; wait_group_events(1, &event);"),
        Some(ty) => {
            let (element, lanes) = shape(ty, platform);
            let lane = |lane| if lanes == 1 { "result".to_owned() } else { format!("result.s{lane:x}") };
            let bits = if element == Primitive::Bool { String::new() } else { format!("as_{}", bits_type(element)) };
            let stores = (0..lanes).map(|at| format!("out[item * {lanes} + {at}] = {bits}({});", lane(at)));
            let guard = if may_diverge(overload) { format!("if (!out[item * {lanes}])") } else { String::new() };
            format!("{guard} {{ {ty} result = {call}; {} }}", stores.collect::<String>())
        }
    };
    format!(
        "kernel void test{number}({params}global ulong *out) {{ size_t item = get_global_linear_id(); {before} {call} {after} }}\n"
    )
}

/// This work-item's value of type `ty` in `buffer`.
fn value(ty: ClType, buffer: &str) -> String {
    match ty {
        ClType::EVENT => "(event_t)0".to_owned(),
        ClType::Value(Object::Lanes(element, lanes)) => {
            let lane = |lane| format!("as_{element}(({}){buffer}[item * {lanes} + {lane}])", bits_type(element));
            format!("({ty})({})", (0..lanes).map(lane).collect::<Vec<_>>().join(", "))
        }
        _ => format!("({ty}){buffer}[item]"),
    }
}

fn bits_type(element: Primitive) -> &'static str {
    ["uchar", "ushort", "uint", "ulong"][(element.bits() / 8).ilog2() as usize]
}
