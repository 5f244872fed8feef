//! What kernels may do on the CPU and in the interpreter, and what happens if they do wrong.

use crate::launch;
use kernlib_run::{Accuracy, Arg, Cpu, Device, Error, Grid, Interpreter, Program, Source};

fn load(device: &dyn Device, body: &str) -> Program {
    let text = format!("kernel void k(global int *out) {{ int id = get_global_linear_id(); {body} }}");
    device.load(&Source::opencl_c(text), Accuracy::Fast).unwrap()
}

fn grid(global: &[usize], local: &[usize]) -> Grid {
    Grid::new(global, Some(local)).unwrap()
}

pub fn run(device: &dyn Device, body: &str, grid: Grid) -> Result<Vec<i32>, Error> {
    let mut out = vec![0; grid.count()];
    launch(&load(device, body), "k", &grid, &mut [Arg::Out(bytemuck::cast_slice_mut(&mut out))]).map(|_| out)
}

#[track_caller]
pub fn assert_both_give(body: &str, grid: Grid, expected: impl Fn(i32) -> i32) {
    for device in [&Cpu::open().unwrap() as &dyn Device, &Interpreter] {
        let expected: Vec<i32> = (0..grid.count() as i32).map(&expected).collect();
        assert_eq!(run(device, body, grid).unwrap(), expected, "on {} over {grid:?}", device.name());
    }
}

#[test]
fn the_interpreter_names_the_work_item_and_the_argument_of_a_stray_access() {
    let message = run(&Interpreter, "out[id + 1] = 0;", Grid::linear(8)).unwrap_err().to_string();
    let expected =
        "work-item [7, 0, 0] writes 4 bytes at offset 32 of argument 1 (`global int *out`), which has 32 bytes";
    assert_eq!(message, expected);
}

#[test]
fn a_barrier_that_some_work_items_miss_is_an_error() {
    for first_absent in [69, 96] {
        let (body, grid) = (format!("if (id < {first_absent}) barrier(CLK_LOCAL_MEM_FENCE);"), grid(&[128], &[64]));
        assert!(matches!(run(&Cpu::open().unwrap(), &body, grid), Err(Error::DivergentBarrier([1, 0, 0]))));
        let expected =
            format!("work-item [64, 0, 0] waits at a barrier that work-item [{first_absent}, 0, 0] does not reach");
        assert_eq!(run(&Interpreter, &body, grid).unwrap_err().to_string(), expected);
    }
}

#[test]
fn collectives_see_whole_groups_of_any_shape() {
    let body = "int lane = get_sub_group_local_id(), size = get_sub_group_size();
        bool agrees = sub_group_reduce_add(1) == size && sub_group_broadcast(id, 0) == id - lane;
        out[id] = work_group_scan_inclusive_add(id) + !agrees;";
    for sizes in [[37, 1], [12, 3], [6, 2], [5, 200]] {
        assert_both_give(body, grid(&sizes, &sizes), |id| id * (id + 1) / 2);
    }
}

#[test]
fn bits_that_a_constant_chooses_survive_a_mask() {
    let body = "int x = id * 0x1234567, y = id * id * -77; out[id] = id % 3 ? x & 0x7fff00ff | y & ~0x7fff00ff : x;";
    assert_both_give(body, Grid::linear(64), |id| {
        let (x, y) = (id * 0x1234567, id * id * -77);
        if id % 3 != 0 { x & 0x7fff00ff | y & !0x7fff00ff } else { x }
    });
}

#[test]
fn short_vectors_move_whole_wherever_they_lie_and_whichever_lanes_run() {
    const COUNT: usize = 96;
    type Place = (&'static str, fn(usize) -> usize);
    let places: [Place; 5] = [
        ("id", |id| id),
        ("2 * id", |id| 2 * id),
        ("id * 7 % 96", |id| id * 7 % 96),
        ("(uchar)(id + 230)", |id| (id + 230) % 256),
        ("id < 40 ? id : id + 3", |id| if id < 40 { id } else { id + 3 }),
    ];
    // Each row is read at one kind of place and written at the next. In odd rows, one gang has an idle lane.
    let row = |row: usize| (places[row / 2], places[(row / 2 + 1) % 5], if row % 2 == 1 { 64 } else { COUNT });
    let moves = (0..10).map(|number| {
        let ((from, _), (to, _), idle) = row(number);
        format!("if (id != {idle}) out[{number} * 256 + ({to})] = ~in[{from}];")
    });
    let body = format!("{{ int id = get_global_id(0); {} }}", moves.collect::<String>());
    for (ty, size) in [("uchar", 1), ("ushort", 2), ("uchar4", 4), ("uint2", 8), ("uint4", 16), ("ulong8", 64)] {
        let text = format!("kernel void k(global const {ty} *in, global {ty} *out) {body}");
        let program = Cpu::open().unwrap().guarded().load(&Source::opencl_c(text), Accuracy::Fast).unwrap();
        let mut rng = fastrand::Rng::with_seed(1);
        let input: Vec<u8> = (0..256 * size).map(|_| rng.u8(..)).collect();
        let (mut out, mut expected) = (vec![0; 10 * input.len()], vec![0; 10 * input.len()]);
        launch(&program, "k", &grid(&[COUNT], &[32]), &mut [Arg::In(&input), Arg::Out(&mut out)]).unwrap();
        for (number, expected) in expected.chunks_mut(input.len()).enumerate() {
            let ((_, from), (_, to), idle) = row(number);
            for (id, byte) in (0..COUNT).filter(|&id| id != idle).flat_map(|id| (0..size).map(move |byte| (id, byte))) {
                expected[to(id) * size + byte] = !input[from(id) * size + byte];
            }
        }
        assert!(out == expected, "{ty}");
    }
}

#[test]
fn conversions_heed_the_sign_of_their_argument() {
    let body = "int x = 100 * id - 700;
        int results[] = {convert_long(x) >> 32, convert_ulong(x) >> 32, convert_long((uint)x) >> 32, convert_char_sat(x),
                         convert_char_sat((uint)x), convert_uchar_sat((uint)x), convert_int2((char2)(x)).y};
        out[id] = results[id % 7];";
    assert_both_give(body, Grid::linear(14), |id| {
        let x = 100 * id - 700;
        let saturated = |most: u32| (x as u32).min(most) as i32;
        [x >> 31, x >> 31, 0, x.clamp(-128, 127), saturated(127), saturated(255), (x as i8).into()][id as usize % 7]
    });
}

#[test]
fn a_division_by_zero_does_not_end_the_process() {
    let body = "int quotient = (INT_MIN + id / 4) / (id - 3); out[id] = id == 5 ? quotient : quotient % id == id;";
    let out = run(&Cpu::open().unwrap(), body, Grid::linear(8)).unwrap();
    assert_eq!(out[5], (i32::MIN + 1) / 2);
}

#[test]
fn divisions_are_exact_at_the_ends_of_each_type() {
    let values = [0, 1, -1, 2, 3, -7, 255, 65537, i32::MAX, i32::MAX - 1, i32::MIN + 1, i32::MIN / 3];
    let body = format!(
        "int values[] = {{{}}}, x = values[id % 12], y = values[1 + id / 12]; long big = x * 0x10001L;
        out[id] = x / y ^ x % y * 3 ^ (uint)x / y * 5 ^ (uint)x % y * 7 ^ big / y * 9 ^ (ulong)(x & INT_MAX) / (y & 255 | 1);",
        values.map(|value| value.to_string()).join(",")
    );
    assert_both_give(&body, Grid::linear(132), |id| {
        let [x, y] = [id % 12, 1 + id / 12].map(|index| i64::from(values[index as usize]));
        let [ux, uy] = [x, y].map(|signed| signed & 0xffff_ffff);
        let terms =
            [x / y, x % y * 3, ux / uy * 5, ux % uy * 7, x * 0x10001 / y * 9, (x & 0x7fff_ffff) / (y & 255 | 1)];
        terms.into_iter().fold(0, |bits, term| bits ^ term as i32)
    });
}

#[test]
fn relaxed_math_still_divides_exactly() {
    let text = "kernel void k(global float8 *x) { x[1] = x[0] / x[1]; }";
    let source = Source::opencl_c(text).with_options(["-cl-fast-relaxed-math"]);
    let (dividend, divisor) = (f32::from_bits(0x4104_0f2a), f32::from_bits(0x3d86_1749));
    let (program, mut x) = (Cpu::open().unwrap().load(&source, Accuracy::Fast).unwrap(), [[dividend; 8], [divisor; 8]]);
    launch(&program, "k", &Grid::linear(1), &mut [Arg::InOut(bytemuck::cast_slice_mut(&mut x))]).unwrap();
    assert_eq!(x[1], [dividend / divisor; 8]);
}

#[test]
fn subnormals_are_flushed_only_on_request_and_only_in_the_kernel() {
    let text = "kernel void k(global float *x) { x[get_global_id(0)] *= 0.5f; }";
    for (options, expected) in [(&["-cl-denorms-are-zero"][..], 0), (&[], 0x40_0000)] {
        let source = Source::opencl_c(text).with_options(options.iter().copied());
        let (program, mut x) = (Cpu::open().unwrap().load(&source, Accuracy::Fast).unwrap(), [f32::MIN_POSITIVE; 4]);
        launch(&program, "k", &Grid::linear(4), &mut [Arg::InOut(bytemuck::cast_slice_mut(&mut x))]).unwrap();
        assert_eq!(x.map(f32::to_bits), [expected; 4]);
    }
}

#[test]
fn an_input_that_the_kernel_writes_and_a_misaligned_output_are_copied() {
    let text = "kernel void k(global long *scratch, global long *out) { *out = atom_inc(scratch) + (size_t)out % 8; }";
    let program = Cpu::open().unwrap().load(&Source::opencl_c(text), Accuracy::Fast).unwrap();
    let (input, mut room) = ([5_i64], [0_i64; 2]);
    let out = &mut bytemuck::cast_slice_mut(&mut room)[1..9];
    launch(&program, "k", &Grid::linear(1), &mut [Arg::In(bytemuck::cast_slice(&input)), Arg::Out(out)]).unwrap();
    assert_eq!((std::hint::black_box(&input), &*out), (&[5], &5_i64.to_ne_bytes()[..]));
}

#[test]
fn math_is_within_its_bound_on_every_instruction_set_also_beside_rare_inputs() {
    let body = "float x = id % 7 ? id * 0.37f : id * 1e30f; out[id] = as_int(id & 1 ? sin(x) : id & 2 ? log(x) : erf(x / 20));";
    let interpreted = run(&Interpreter, body, Grid::linear(100)).unwrap();
    for cpu in Cpu::all() {
        for (id, bits) in run(&cpu, body, Grid::linear(100)).unwrap().into_iter().enumerate() {
            let x = f64::from(id as f32 * if id % 7 == 0 { 1e30 } else { 0.37 });
            let (expected, ulp) = match id % 4 {
                0 => (interpreted[id], 8),
                2 => ((x.ln() as f32).to_bits() as i32, 4),
                _ => ((x.sin() as f32).to_bits() as i32, 4),
            };
            assert!(bits.abs_diff(expected) <= ulp, "work-item {id} on {}", cpu.name());
        }
    }
}

#[test]
fn a_kernel_that_runs_a_lane_at_a_time_says_why() {
    let body =
        "int n = 0; if (id & 1) goto middle; top: out[id] += 2; middle: out[id] *= 3; if (++n < id % 3) goto top;
        barrier(CLK_GLOBAL_MEM_FENCE);";
    let obstacle = load(&Cpu::open().unwrap(), body).obstacle("k", &Grid::linear(6)).unwrap();
    assert!(obstacle.unwrap().contains("a loop with several entries"));
    assert_both_give(body, Grid::linear(6), |id| [6, 0, 24, 0, 6, 6][id as usize]);
}

#[test]
fn a_prime_size_fills_the_lanes_unless_the_kernel_can_tell() {
    let (cpu, prime) = (Cpu::open().unwrap(), Grid::new(&[1009, 2], None).unwrap());
    let (blind, seeing) = ("out[id] += id + get_global_size(0);", "out[id] = get_num_groups(0) * get_local_size(0);");
    assert_eq!(load(&cpu, blind).obstacle("k", &prime).unwrap(), None);
    assert_both_give(blind, prime, |id| id + 1009);
    assert!(load(&cpu, seeing).obstacle("k", &prime).unwrap().is_some());
    assert_both_give(seeing, prime, |_| 1009);
}

#[test]
fn the_examples_are_all_vectorised() {
    for name in ["black_scholes", "mandelbrot", "nbody", "stencil", "matmul", "reduction", "histogram", "softmax"] {
        let source = Source::read(&kernlib_testkit::root().join(format!("examples/{name}.cl"))).unwrap();
        let program = Cpu::open().unwrap().load(&source, Accuracy::Fast).unwrap();
        assert_eq!(program.obstacle(name, &grid(&[16, 16], &[16, 16])).unwrap(), None, "{name}");
    }
}

#[test]
fn threads_that_compile_one_kernel_at_once_all_get_it_whole() {
    let body = format!("out[id] = id + {};", std::process::id());
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_both_give(&body, Grid::linear(40), |id| id + std::process::id() as i32));
        }
    });
}

#[test]
fn a_changed_header_is_not_hidden_by_the_cache() {
    let header = tempfile::NamedTempFile::new().unwrap();
    for value in [1, 2] {
        std::fs::write(&header, format!("out[id] = {value};")).unwrap();
        assert_both_give(&format!("\n#include {:?}\n", header.path()), Grid::linear(2), |_| value);
    }
}
