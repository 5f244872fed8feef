//! Runs the checks on the libraries as they ship, linked by clang, on models of the GPUs that are not at hand.

use crate::divergence;
use crate::opencl_c::{Setting, check_in, chosen_for};
use crate::subject::fingerprint;
use kernlib_builtins::{Accuracy, Chapter};
use kernlib_gpu_model::{CEDAR, Device, FAMILIES, GFX900, Gpu, Kernel, VARIANTS};
use kernlib_ir::interpret::NdRange;
use kernlib_libclc::Target;
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

/// A function that launches the kernels of `source`.
fn load(device: &Device, source: &str) -> impl Fn(&str, &NdRange, &mut [Vec<u8>]) + use<> {
    let (kernels, ready) = (device.load(source), RefCell::new(HashMap::<String, Kernel>::new()));
    move |name, range, buffers| {
        ready.borrow_mut().entry(name.to_owned()).or_insert_with(|| kernels.get(name)).launch(range, buffers)
    }
}

/// Tries one in `stride` of the overloads that a real GPU gets, and all that tell where a work-item stands.
fn check(gpu: Gpu, stride: u64) {
    let (device, platform) = (gpu.open(Accuracy::Fast), gpu.platform());
    let exports = Target::find(gpu.target).unwrap().exports();
    let names: HashSet<&str> = exports.iter().map(|export| export.overload.name.as_str()).collect();
    let chapters = Chapter::ALL.into_iter().filter(|&chapter| chapter != Chapter::Math);
    let mut chosen: Vec<_> = chapters
        .flat_map(|chapter| chosen_for(&platform, chapter).into_iter().map(move |each| (chapter, each)))
        .collect();
    chosen.retain(|(chapter, overload)| {
        let is_drawn = fingerprint((gpu.target, gpu.name, overload.to_string())).is_multiple_of(stride);
        names.contains(overload.name.as_str()) && (is_drawn || matches!(chapter, Chapter::WorkItem | Chapter::SubGroup))
    });
    // Only ROCm has groups that do not divide the range.
    let setting = Setting { platform, thorough: false, sub_group: gpu.lanes, any_range: gpu.code_object.is_some() };
    check_in(setting, &chosen, &format!("{gpu:?}"), |source| load(&device, source));
}

#[test]
fn a_sample_of_each_shipped_file_gives_the_right_values() {
    FAMILIES.into_iter().for_each(|gpu| check(gpu, 40));
    VARIANTS.into_iter().for_each(|gpu| check(gpu, 200));
}

#[test]
#[ignore = "takes about an hour"]
fn every_builtin_of_each_shipped_file_gives_the_right_values() {
    FAMILIES.into_iter().chain(VARIANTS).for_each(|gpu| check(gpu, 1));
}

#[test]
fn waves_and_warps_are_right_in_divergent_code() {
    // Older releases turn pointers into integers of 32 bits, which the interpreter's do not fit.
    for gpu in FAMILIES.into_iter().chain(VARIANTS).filter(|gpu| gpu.platform().generic && gpu.release == 22) {
        let launch = load(&gpu.open(Accuracy::Fast), divergence::SOURCE);
        divergence::check(&format!("{gpu:?}"), 4, &[[1, 1], [23, 5]], launch);
    }
}

#[test]
fn a_long_function_gives_each_lane_of_a_wide_vector_its_own_result_on_r600() {
    let source = "kernel void k(global float16 *x, global float16 *cosines, global int16 *n) {
        x[1] = sincos(x[0], cosines);
        x[2] = rootn(x[0], *n);
    }";
    let x: Vec<f32> = (0..48).map(|lane| lane as f32 * 0.7 + 1.0).collect();
    let n: Vec<i32> = (2..18).collect();
    let mut buffers = [bytemuck::cast_slice(&x).to_vec(), vec![0; 64], bytemuck::cast_slice(&n).to_vec()];
    load(&CEDAR.open(Accuracy::Fast), source)("k", &NdRange::linear(1, 1), &mut buffers);
    let got: Vec<f32> = [&buffers[0][64..], &buffers[1]].concat().chunks(4).map(bytemuck::pod_read_unaligned).collect();
    for lane in 0..16 {
        let expected = [x[lane].sin(), x[lane].powf(1.0 / n[lane] as f32), x[lane].cos()];
        assert!((0..3).all(|row| (got[16 * row + lane] - expected[row]).abs() < 1e-5), "lane {lane} of {got:?}");
    }
}

#[test]
fn the_global_offset_is_found_in_every_code_object_and_after_clovers_arguments() {
    let source = "kernel void k(global ulong *out) { for (uint d = 0; d < 3; d++) out[d] = get_global_id(d); }";
    let versions = [(15, 4), (15, 5), (19, 4), (19, 5), (22, 4), (22, 5), (22, 6)];
    let on_rocm = versions.map(|(release, version)| Gpu { release, code_object: Some(version), ..GFX900 });
    let others = FAMILIES.into_iter().chain(VARIANTS).filter(|gpu| gpu.code_object.is_none());
    for gpu in on_rocm.into_iter().chain(others.filter(|gpu| !gpu.target.starts_with("nvptx"))) {
        let launch = load(&gpu.open(Accuracy::Fast), source);
        let largest = if gpu.code_object.is_some() { [u64::MAX, (1 << 48) - 1, 1 << 63] } else { [u32::MAX.into(); 3] };
        for offset in [[0; 3], [5, 0, 0], [1, 1, 1], [7, 1000, 90], largest] {
            let mut out = [vec![0; 24]];
            launch("k", &NdRange { dimensions: 3, offset, ..NdRange::linear(1, 1) }, &mut out);
            assert_eq!(bytemuck::pod_read_unaligned::<[u64; 3]>(&out[0]), offset, "{gpu:?}");
        }
    }
}
