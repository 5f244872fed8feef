//! The math of the libraries as they ship, linked by clang, on models of the GPUs that are not at hand.

use crate::cases;
use kernlib_builtins::{Accuracy, Limit};
use kernlib_check::{Case, Column, Implementation, Plan, Result, Subject, Sweep};
use kernlib_gpu_model::{FAMILIES, GFX900, Gpu, Kernel, VARIANTS};
use kernlib_ir::Primitive;
use kernlib_ir::interpret::NdRange;

const GROUP: usize = 256;

struct Modelled(Kernel);

impl Implementation for Modelled {
    fn run(&self, args: &[Column], results: &mut [Column]) -> Result<()> {
        let rows = results[0].len().next_multiple_of(GROUP);
        let padded = |column: &Column| [column.view(), &vec![0u8; (rows - column.len()) * column.width()]].concat();
        let mut buffers: Vec<Vec<u8>> = args.iter().chain(&*results).map(padded).collect();
        self.0.launch(&NdRange::linear(rows as u64, GROUP as u64), &mut buffers);
        for (column, buffer) in results.iter_mut().zip(&buffers[args.len()..]) {
            let bytes = column.view_mut::<u8>();
            bytes.copy_from_slice(&buffer[..bytes.len()]);
        }
        Ok(())
    }
}

/// A kernel with an array for each argument and result of `case`.
fn kernel((number, case): (usize, &Case)) -> String {
    let (count, name) = (case.definition.params.len(), case.name());
    let arrays: Vec<String> = (0..).zip(case.call().types()).map(|(n, ty)| format!("global {ty} *a{n}")).collect();
    let arg = |n| if n < count { format!("a{n}[i]") } else { format!("a{n} + i") };
    let args: Vec<String> = (0..arrays.len()).filter(|&n| n != count).map(arg).collect();
    let [arrays, args] = [arrays, args].map(|list| list.join(", "));
    let index = "get_group_id(0) * 256 + get_local_id(0)";
    format!("kernel void k{number}({arrays}) {{ size_t i = {index}; a{count}[i] = {name}({args}); }}\n")
}

/// Sweeps one in `stride` of the functions.
fn assert_bounds_hold(gpu: Gpu, level: Accuracy, stride: usize, samples: u64) {
    let platform = gpu.platform();
    let cases = cases()
        .filter(|case| case.builtin.special().is_none())
        .filter(|case| case.builtin.limit != Limit::Native && platform.has(case.ty.into()));
    let cases: Vec<Case> = cases.step_by(stride).collect();
    let pragma =
        if platform.has(Primitive::Half.into()) { "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" } else { "" };
    let kernels =
        gpu.open(level).load(&(pragma.to_owned() + &cases.iter().enumerate().map(kernel).collect::<String>()));
    let mut reports = Vec::new();
    for (number, case) in cases.iter().enumerate() {
        let level = case.call().level(platform.profile, level);
        let subject = Subject {
            place: format!("{gpu:?}"),
            level: level.name(),
            contract: case.promise(level, platform.profile),
            tree: Some(case.definition.trace(platform.profile, level)),
            implementation: Box::new(Modelled(kernels.get(&format!("k{number}")))),
        };
        reports.extend(Sweep::new(case, &[subject], Plan { samples, ..Plan::default() }).run().unwrap());
    }
    println!("{} functions ran on {gpu:?} at {level:?}", reports.len());
    let failures: Vec<String> = reports.iter().filter(|report| !report.holds()).map(ToString::to_string).collect();
    assert!(!reports.is_empty() && failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn the_math_of_each_family_holds_its_bounds_as_shipped() {
    FAMILIES.into_iter().for_each(|gpu| assert_bounds_hold(gpu, Accuracy::Fast, 1, 2_000));
}

#[test]
#[ignore = "takes a quarter of an hour"]
fn the_math_of_each_shipped_file_holds_its_bounds_at_every_level() {
    for gpu in FAMILIES.into_iter().chain(VARIANTS).chain([Gpu { release: 15, code_object: Some(4), ..GFX900 }]) {
        Accuracy::ALL.into_iter().for_each(|level| assert_bounds_hold(gpu, level, 1, 20_000));
    }
}
