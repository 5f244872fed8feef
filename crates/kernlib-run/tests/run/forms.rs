//! The form that the vectoriser gives a kernel, and how its code grows with the kernel.

use crate::launch;
use kernlib_cpu::{Grouping, Inlined};
use kernlib_ir::builder::instructions;
use kernlib_ir::{PROFILES, Profile};
use kernlib_run::{Accuracy, Arg, Cpu, Device, Grid, Interpreter, Source};
use kernlib_testkit::long_kernels;
use kernlib_vectorise::{Kernel, Vectorised, Vectors, vectorise, worth_calling};

fn avx2() -> Profile {
    PROFILES.iter().find(|named| named.instruction_sets.contains(&"avx2")).unwrap().profile
}

fn vectorised(text: &str, wanted: Option<u16>) -> Vectorised {
    let unit = Cpu::open().unwrap().read(&Source::opencl_c(text)).unwrap();
    let Inlined { module, function, callees, profile, .. } =
        &Inlined::calling(worth_calling, &unit, "k", &[], avx2(), Accuracy::Fast).unwrap();
    let grouping = Grouping::new([4096, 1, 1], [0; 3], [64, 1, 1], false, 0);
    vectorise(Kernel { module, function, callees, profile: *profile }, grouping, Vectors { register: 8, wanted })
        .unwrap()
}

fn with_arrays(body: &str) -> String {
    format!(
        "kernel void k(global float *out, global const float *in, global const int *at, int n) {{
            int i = get_global_id(0); {body} }}"
    )
}

#[test]
fn a_work_item_that_goes_through_its_own_data_runs_alone() {
    for body in [
        "for (int j = i * n; j < i * n + n; j++) out[j] = in[j] * 2 + 1;",
        "float sum = 0; for (int j = at[i]; j < at[i + 1]; j++) sum += in[j] * in[at[j]]; out[i] = sum;",
        "if (at[i]) for (int e = 0; e < i % 9; e++) if (!at[at[i * 10 + e]]) ((global char *)out)[at[i * 10 + e]] = 1;",
    ] {
        assert_eq!(vectorised(&with_arrays(body), None).lanes, 1, "{body}");
    }
}

#[test]
fn neighbours_share_as_many_registers_as_their_values_leave_room_for() {
    let lanes = |body: &str| vectorised(&with_arrays(body), None).lanes;
    assert_eq!(lanes("float x = in[i]; for (int j = 0; j < n; j++) x = x * x + 1; out[i] = x;"), 32);
    let wide = "float16 x = vload16(i, in); for (int j = 0; j < n; j++) x = x * x.s123456789abcdef0 + in[j]; vstore16(x, i, out);";
    assert_eq!(lanes(wide), 8);
}

#[test]
fn accesses_that_follow_a_pattern_need_no_gather() {
    let gathers = |body: &str| {
        let module = vectorised(&with_arrays(body), Some(16)).module;
        module.functions.values().any(|function| function.name.contains("gather"))
    };
    for index in ["i + n", "(uint)i * 2 + 1", "n - i", "i / 4", "i ^ 1", "(i & 7) + (i >> 3) * 9"] {
        assert!(!gathers(&format!("out[i] = in[{index}];")), "{index}");
    }
    assert!(!gathers("float4 x = ((global const float4 *)in)[at[i]]; out[i] = x.x + x.y * x.w;"));
    assert!(gathers("out[i] = in[at[i]];"));
}

#[test]
fn the_code_of_a_kernel_grows_no_faster_than_it_does_and_no_function_gets_long() {
    let sizes = |text: &String, lanes| -> Vec<usize> {
        let module = vectorised(text, Some(lanes)).module;
        module.functions.values().flat_map(|it| &it.body).map(|body| instructions(body).count()).collect()
    };
    for ((shape, short), (_, long)) in long_kernels(900).iter().zip(&long_kernels(1800)) {
        for lanes in [1, 8] {
            let (short, long) = (sizes(short, lanes), sizes(long, lanes));
            assert!(
                2 * long.iter().sum::<usize>() < 5 * short.iter().sum::<usize>(),
                "{shape}: {short:?} and {long:?}"
            );
            assert!(long.iter().all(|&size| size < 12_000), "{shape}: {long:?}");
        }
    }
}

#[test]
fn long_kernels_give_the_same_as_in_the_interpreter() {
    for (shape, text) in long_kernels(400) {
        let results = |device: &dyn Device| {
            let (program, mut words) = (device.load(&Source::opencl_c(&text), Accuracy::Fast).unwrap(), [7_u32; 128]);
            let args = &mut [Arg::InOut(bytemuck::cast_slice_mut(&mut words)), Arg::Value(&[3, 0, 0, 0])];
            launch(&program, "k", &Grid::linear(64), args).map(|_| words).unwrap()
        };
        let expected = results(&Interpreter);
        for lanes in [1, 8] {
            assert_eq!(results(&Cpu::open().unwrap().in_gangs_of(lanes)), expected, "{shape} with {lanes} lanes");
        }
    }
}

#[test]
fn groups_of_many_sizes_share_their_code() {
    let grouping = |side: usize| Grouping::new([side * 3, 1, 1], [0; 3], [side, 1, 1], false, 100);
    assert!([64, 96, 256, 1024].into_iter().all(|side| grouping(side) == grouping(32)));
    let text = "kernel void k(global int *out) { out[get_global_id(0)] = work_group_reduce_add(get_local_size(0)); }";
    let program = Cpu::open().unwrap().load(&Source::opencl_c(text), Accuracy::Fast).unwrap();
    for side in [32, 1024, 96] {
        let (grid, mut out) = (Grid::new(&[side * 3], Some(&[side])).unwrap(), vec![0; side * 3]);
        launch(&program, "k", &grid, &mut [Arg::Out(bytemuck::cast_slice_mut(&mut out))]).unwrap();
        assert!(out.iter().all(|&sum: &i32| sum as usize == side * side), "{side}");
    }
}

#[test]
fn an_array_of_over_four_gibibytes_is_reached_everywhere() {
    // Pages that nothing touches take no memory.
    let mut words = vec![0_u32; 5 << 28];
    let text = "kernel void k(global uint *words, uint first) {
        uint i = get_global_id(0);
        words[first + i] = i + 1;
        words[i * (first / 64)] += 100; }";
    for lanes in [1, 8] {
        let program = Cpu::open().unwrap().in_gangs_of(lanes).load(&Source::opencl_c(text), Accuracy::Fast).unwrap();
        let first = (9 << 27) + 64 * usize::from(lanes);
        let args = &mut [Arg::InOut(bytemuck::cast_slice_mut(&mut words)), Arg::Value(&(first as u32).to_ne_bytes())];
        launch(&program, "k", &Grid::new(&[64], Some(&[64])).unwrap(), args).unwrap();
        assert!((0..64).all(|i| words[first + i] == i as u32 + 1 && words[i * (first / 64)] >= 100), "{lanes} lanes");
    }
}

#[test]
fn a_kernel_that_keeps_thousands_of_values_through_thousands_of_branches_is_refused() {
    let each = |step: fn(usize) -> String| (0..2400).map(step).collect::<String>();
    let text = format!(
        "kernel void k(volatile global uint *o) {{ {} {} {} }}",
        each(|j| format!("uint v{j} = o[0];")),
        each(|j| format!("if (o[1] == {j}) o[2] = {j};")),
        each(|j| format!("o[3] = v{j};"))
    );
    let program = Cpu::open().unwrap().load(&Source::opencl_c(text), Accuracy::Fast).unwrap();
    let error = program.obstacle("k", &Grid::linear(1)).unwrap_err().to_string();
    assert!(error.contains("keeps this many values"), "{error}");
}
