//! `kernlib run`, on the CPU, in the interpreter and on Mesa's Rusticl. NumPy writes the inputs and judges the outputs.

use crate::{Workshop, assert_refused};
use kernlib_testkit::{PYTHON, root, stdout_of, tool};
use std::process::Command;

const SCALE: &str = "kernel void scale(global const float *x, float factor, global float *y) {
    y[get_global_id(0)] = factor * x[get_global_id(0)];
}";

fn with_rusticl(mut command: Command) -> Command {
    command.env("OCL_ICD_VENDORS", "rusticl.icd").env("RUSTICL_ENABLE", "llvmpipe").env("CUDA_VISIBLE_DEVICES", "");
    command
}

impl Workshop {
    pub fn run(&self, args: &str) -> Command {
        with_rusticl(self.kernlib(&format!("run {args}")))
    }

    #[track_caller]
    pub fn numpy(&self, script: &str) {
        stdout_of(
            Command::new(PYTHON).arg("-c").arg(format!("from numpy import *\n{script}")).current_dir(self.path("")),
        );
    }
}

#[test]
fn the_examples_agree_with_numpy_in_double_precision() {
    for place in ["cpu", "interp", "opencl"] {
        let mut check = with_rusticl(Command::new(PYTHON));
        check.arg(root().join("examples/check.py")).args(["--on", place, "--kernlib", env!("CARGO_BIN_EXE_kernlib")]);
        assert!(stdout_of(&mut check).ends_with("all agree\n"));
    }
}

#[test]
fn the_examples_run_from_spirv_with_the_same_arguments() {
    for level in ["-O0", "-O2"] {
        let shop = Workshop::new();
        let examples = root().join("examples").read_dir().unwrap().map(|entry| entry.unwrap().path());
        for source in examples.filter(|path| path.extension().is_some_and(|ending| ending == "cl")) {
            let module = shop.path("").join(source.with_extension("spv").file_name().unwrap());
            stdout_of(tool("clang-22").args(["--target=spirv64", level, "-c"]).arg(source).arg("-o").arg(module));
        }
        let mut check = Command::new(PYTHON);
        check.arg(root().join("examples/check.py")).arg("--compiled").arg(shop.path(""));
        check.args(["--on", "interp", "--kernlib", env!("CARGO_BIN_EXE_kernlib")]);
        assert!(stdout_of(&mut check).ends_with("all agree\n"));
    }
}

#[test]
fn an_output_that_spirv_calls_bytes_has_the_type_that_a_builtin_stores() {
    let kernel = "void put(global double *to) { vstore2((double2)(1, 2), 0, to); }
        kernel void k(global const uchar *flag, global double *pair, global int *count, global half *small) {
            put(pair);
            atomic_add(count, flag[0]);
            vstore_half(0.5f, 0, small);
        }";
    let shop = Workshop::new().with("k.cl", kernel);
    stdout_of(
        tool("clang-22").args(["--target=spirv64", "-O0", "-c", "k.cl", "-o", "k.spv"]).current_dir(shop.path("")),
    );
    shop.numpy("save('flag.npy', array([3], dtype=uint8))");
    stdout_of(&mut shop.run("k.spv --on interp --global 1 in:flag.npy out:a.npy:2 out:b.npy out:c.npy"));
    shop.numpy(
        "saved = [(x.dtype, x.tolist()) for x in map(load, ['a.npy', 'b.npy', 'c.npy'])]\n\
        assert saved == [(float64, [1, 2]), (int32, [3]), (float16, [0.5])], saved",
    );
}

#[test]
fn a_kernel_prints_to_stdout() {
    let kernel = r#"kernel void k(int n) {
        int id = get_global_id(0);
        if (id != 1) printf("%s %03d %.1f %v2hhd\n", id ? "odd" : "first", id - n, id / 2.0f, (char2)(id, -id));
    }"#;
    let shop = Workshop::new().with("k.cl", kernel);
    for place in ["cpu", "interp"] {
        let printed = stdout_of(&mut shop.run(&format!("k.cl --global 3 --on {place} 1")));
        assert_eq!(printed, "first -01 0.0 0,0\nodd 001 1.0 2,-2\n");
    }
}

#[test]
fn a_kernel_that_strays_from_its_arrays_fails_with_a_message_and_no_output() {
    let shop = Workshop::new().with("k.cl", SCALE);
    shop.numpy("save('x.npy', arange(100, dtype=float32))");
    for (place, cause) in [("cpu", "outside its arrays"), ("interp", "at offset 400 of argument 1")] {
        let output = shop.run(&format!("k.cl --global 4096 --on {place} in:x.npy 2 out:y.npy")).output().unwrap();
        assert_eq!((output.status.code(), shop.path("y.npy").exists()), (Some(1), false));
        assert_eq!(String::from_utf8_lossy(&output.stderr).matches(cause).count(), 1, "{output:?}");
    }
}

#[test]
fn without_clang_spirv_runs_in_the_interpreter() {
    let shop = Workshop::new().with("k.cl", SCALE);
    shop.numpy("save('x.npy', arange(5, dtype=float32))");
    stdout_of(tool("clang-22").args(["--target=spirv64", "-c", "k.cl", "-o", "k.spv"]).current_dir(shop.path("")));
    let output = shop.run("k.spv --global 5 in:x.npy 2 out:y.npy").env("PATH", "").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains(" on interp: "), "{output:?}");
    shop.numpy("assert array_equal(load('y.npy'), arange(5) * 2)");
}

#[test]
fn every_kind_of_argument_arrives_with_the_type_of_its_parameter() {
    let shop = Workshop::new().with("k.cl", include_str!("arguments.cl"));
    shop.numpy("save('table.npy', float32([10, 20, 30])); save('counts.npy', asfortranarray(arange(6, dtype='>u2').reshape(2, 3)))");
    let arguments = "in:table.npy 3 -0x1.8p1 1,2,3 4294967296 local:24 local:4 inout:counts.npy:counts.npy out:y.npy";
    stdout_of(&mut shop.run(&format!("k.cl --kernel arguments --global 6 {arguments}")));
    shop.numpy(
        "y, counts = load('y.npy'), load('counts.npy')
assert y.dtype == float32 and y.tolist() == [[[30, 20, 10][i % 3], -9, 123, 2**32] for i in range(6)], y
assert counts.dtype == uint16 and counts.tolist() == [[100, 101, 102], [103, 104, 105]], counts",
    );
}

#[test]
fn without_a_place_it_says_which_it_took_and_unwritten_results_are_zero() {
    let shop = Workshop::new().with("k.cl", SCALE);
    shop.numpy("save('x.npy', arange(1009, dtype=float32))");
    let output = shop.run("k.cl --global 1009 in:x.npy -5e-1 out:y.npy:1010 --kernel scale").output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(message.contains("ran scale in ") && message.contains(" on cpu: "), "{message}");
    shop.numpy("assert array_equal(load('y.npy'), append(arange(1009) / -2, 0))");
}

#[test]
fn an_input_that_is_shorter_than_the_grid_is_pointed_out() {
    let shop = Workshop::new().with("k.cl", "kernel void k(global const float2 *x) {}");
    shop.numpy("save('x.npy', ones((3, 2), float32))");
    let output = shop.run("k.cl --global 4 in:x.npy").output().unwrap();
    assert!(output.status.success() && output.stderr.starts_with(b"note: x.npy has 3 elements, for 4 work-items"));
}

#[test]
fn each_failure_has_one_message_and_leaves_the_old_output() {
    let shop = Workshop::new()
        .with("k.cl", SCALE)
        .with("two.cl", include_str!("arguments.cl"))
        .with("broken.cl", "kernel void k(global int *x) { *x = nonsense; }")
        .with("k.ptx", ".version 7.0")
        .with("y.npy", "old");
    shop.numpy(
        "save('x.npy', ones(8, float32)); save('double.npy', ones(8)); save('complex.npy', ones(8, complex64))
open('cut.npy', 'wb').write(open('x.npy', 'rb').read()[:-1])",
    );
    for (args, status, words) in [
        ("k.cl --global 8 in:x.npy out:y.npy", 2, "global float *y) takes 3 arguments, not 2"),
        ("k.cl --global 8 2 in:x.npy out:y.npy", 2, "`global float *x` takes an array"),
        ("k.cl --global 8 in:x.npy two out:y.npy", 2, "`float factor` takes a number"),
        ("k.cl --global 8 x.npy 2 out:y.npy", 2, "needs in:, out: or inout:"),
        ("k.cl --global 8 inout:x.npy:y.npy 2 out:y.npy", 2, "two arguments are written to y.npy"),
        ("k.cl --global 8 --local 3 in:x.npy 2 out:y.npy", 2, "local size 3 does not divide the global size 8"),
        ("k.cl --global 0 in:x.npy 2 out:y.npy", 2, "must not be 0"),
        ("k.cl --global 8 --kernel scael in:x.npy 2 out:y.npy", 2, "did you mean `scale`"),
        ("two.cl --global 8 out:y.npy", 2, "choose with --kernel"),
        ("k.ptx --global 8 --on opencl out:y.npy", 2, "OpenCL does not take PTX"),
        ("k.cl --global 8 --on gpu in:x.npy 2 out:y.npy", 1, "no NVIDIA GPU"),
        ("broken.cl --global 8 out:y.npy", 1, "nonsense"),
        ("k.cl --global 8 in:absent.npy 2 out:y.npy", 1, "absent.npy: No such file"),
        ("k.cl --global 8 in:k.cl 2 out:y.npy", 1, "k.cl: it is not a .npy file"),
        ("k.cl --global 8 in:cut.npy 2 out:y.npy", 1, "cut.npy: it is cut off"),
        ("k.cl --global 8 in:double.npy 2 out:y.npy", 1, "holds float64, and `global float *x` takes float32"),
        ("k.cl --global 8 in:complex.npy 2 out:y.npy", 1, "holds complex numbers"),
        ("k.cl --global 8 in:x.npy 2 out:y.npy:1000000000000000000", 1, "does not fit in memory"),
        ("k.cl --global 8 inout:x.npy:y.npy 2 out:k.cl/z.npy", 1, "cannot write k.cl/z.npy"),
    ] {
        assert_refused(&mut shop.run(args), status, &[words]);
    }
    let mut nowhere = shop.run("k.cl --global 8 --on opencl in:x.npy 2 out:y.npy");
    assert_refused(nowhere.env("OCL_ICD_VENDORS", shop.path("")), 1, &["no OpenCL device"]);
    assert_eq!(shop.read("y.npy"), "old");
}
