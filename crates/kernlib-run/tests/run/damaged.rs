//! Damaged bitcode and SPIR-V go through the readers, the inliner and the vectoriser, as they do in the fuzz targets.

#[path = "../../../../fuzz/fuzz_targets/passes.rs"]
mod passes;

use fastrand::Rng;
use kernlib_run::{Spirv, Unit};
use kernlib_testkit::{stdout_of, tool};
use rayon::prelude::*;
use std::ops::Range;
use std::{fs, panic};

const KERNEL: &str = r#"
    typedef struct { short tag; float2 at[2]; } Body;
    constant int table[3] = {1, 2, 3};
    float step_of(Body body, int n) { return n > 3 ? body.at[n & 1].y : -body.tag; }
    kernel void k(global Body *bodies, Body first, local int *scratch, long n) {
        int id = get_local_id(0), own[4] = {0};
        for (long i = 0; i < n; i++) own[i & 3] += i / (id + 1);
        scratch[id] = own[id & 3];
        barrier(CLK_LOCAL_MEM_FENCE);
        switch (scratch[11 - id] & 7) { case 1: first.tag++; break; case 5: first.at[1].yx *= table[n % 3]; }
        first.at[0].x = step_of(first, atomic_inc(scratch));
        bodies[get_global_id(0)] = first;
    }"#;

fn compiled(options: &[&str]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.cl"), KERNEL).unwrap();
    stdout_of(tool("clang-22").args(options).args(["-c", "k.cl", "-o", "k"]).current_dir(&folder));
    fs::read(folder.path().join("k")).unwrap()
}

fn kernels_that_come_through(bytes: Vec<u8>) -> usize {
    let unit = match bytes.starts_with(b"BC") {
        true => Unit::from_bitcode("k", &bytes),
        false => Unit::from_spirv(&Spirv { bytes, name: "k".into() }, 64),
    };
    unit.map_or(0, |unit| passes::compile(&unit))
}

fn assert_none_panics(seeds: Range<u64>) {
    let [spir, spirv] = ["--target=spir64", "--target=spirv64"];
    let forms = [&[spir, "-emit-llvm", "-O0"][..], &[spir, "-emit-llvm", "-O2"], &[spirv, "-O0"], &[spirv, "-O1"]];
    for (form, whole) in forms.map(|form| (form, compiled(form))) {
        assert_eq!(kernels_that_come_through(whole.clone()), 1, "{form:?}");
        let outcome = |seed| {
            let (mut random, mut bytes) = (Rng::with_seed(seed), whole.clone());
            for _ in 0..random.usize(1..3) {
                bytes[random.usize(..whole.len())] ^= 1 << random.u8(..8);
            }
            panic::catch_unwind(|| kernels_that_come_through(bytes)).map_err(|_| seed)
        };
        let outcomes: Vec<Result<usize, u64>> = seeds.clone().into_par_iter().map(outcome).collect();
        let panicked: Vec<u64> = outcomes.iter().filter_map(|outcome| outcome.err()).collect();
        assert!(panicked.is_empty(), "the seeds {panicked:?} panic with {form:?}");
        assert!(outcomes.contains(&Ok(0)) && outcomes.contains(&Ok(1)), "{form:?}");
    }
}

#[test]
fn flipped_bits_never_make_a_pass_panic() {
    assert_none_panics(0..150);
}

#[test]
#[ignore = "takes minutes"]
fn nor_do_they_with_many_more_seeds() {
    assert_none_panics(150..20_000);
}
