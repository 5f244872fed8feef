//! Runs the kernels of divergence.cl, which check themselves.

use crate::opencl_c::launch;
use kernlib_builtins::Accuracy;
use kernlib_ir::interpret::NdRange;
use kernlib_run::{Cpu, Device, Interpreter, Source};

pub const SOURCE: &str = include_str!("divergence.cl");

/// Runs each kernel in `groups` work-groups of each of the `shapes`.
pub fn check(device: &str, groups: u64, shapes: &[[u64; 2]], launch: impl Fn(&str, &NdRange, &mut [Vec<u8>])) {
    let kernels = SOURCE.split("\nkernel void ").skip(1).map(|rest| rest.split_once('(').unwrap().0);
    for (kernel, &[x, y]) in kernels.flat_map(|kernel| shapes.iter().map(move |shape| (kernel, shape))) {
        let range = NdRange { dimensions: 2, global: [groups * x, y, 1], local: [x, y, 1], ..NdRange::linear(1, 1) };
        let mut tally = [vec![0; 12]];
        launch(kernel, &range, &mut tally);
        let [finished, line, _]: [u32; 3] = bytemuck::pod_read_unaligned(&tally[0]);
        let place = format!("{kernel} in groups of {x} by {y} on {device}");
        assert_eq!(line, 0, "the check in this line of divergence.cl fails for {place}");
        assert_eq!(u64::from(finished), groups * x * y, "{place}");
    }
}

fn check_on(device: &dyn Device, shapes: &[[u64; 2]]) {
    let source = Source::opencl_c(SOURCE).with_options(["-cl-std=CL3.0"]);
    let program = device.load(&source, Accuracy::Fast).unwrap();
    check(device.name(), 12, shapes, |kernel, range, tally| launch(&program, kernel, range, tally));
}

#[test]
fn the_interpreter_is_right_in_divergent_code() {
    check_on(&Interpreter, &[[1, 1], [45, 1], [12, 7]]);
}

#[test]
fn the_cpu_is_right_in_divergent_code() {
    check_on(&Cpu::open().unwrap(), &[[45, 1], [12, 3]]);
}
