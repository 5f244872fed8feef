use crate::{Workshop, assert_refused, kernlib};
use kernlib_testkit::rusticl::Mesa;
use kernlib_testkit::{stdout_of, tool};
use serde_json::Value;
use std::process::Stdio;
use std::time::Duration;

const EXP: &str = "check exp --type float --samples 20000";

#[test]
fn each_function_type_and_level_has_a_line() {
    let printed = stdout_of(&mut kernlib("check sin fmod sin --accuracy fast --accuracy precise --samples 1000"));
    assert_eq!(printed.lines().filter(|line| line.starts_with("ok")).count(), 2 * 3 * 2, "{printed}");
}

#[test]
fn a_function_without_an_exact_form_is_reported_as_precise() {
    let printed = stdout_of(&mut kernlib("check exp pow --type float,double --accuracy exact --samples 1000 --json"));
    let reports: Vec<Value> = serde_json::from_str(&printed).unwrap();
    let levels: Vec<&Value> = reports.iter().map(|report| &report["level"]).collect();
    assert_eq!(levels, ["exact", "precise", "precise", "precise"]);
    assert_eq!(reports[0]["bound"], 0.0);
}

#[test]
fn a_broken_bound_is_a_failure_with_its_input() {
    let shop = Workshop::new().with("bad.c", "float fabsf(float x) { return x < 0 ? -x : x; }");
    stdout_of(tool("cc").current_dir(shop.path("")).args(["-shared", "-fPIC", "bad.c", "-o", "bad.so"]));
    let output = shop.kernlib("check --lib bad.so --samples 1000").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stdout).contains("fabs(-0x0p+0) gave -0x0p+0, expected 0x0p+0"));
    assert_refused(&mut shop.kernlib("check sin --lib bad.so"), 1, &["bad.so has no `sin`"]);
    assert_refused(&mut shop.kernlib("check --lib bad.c"), 1, &["cannot load", "bad.c"]);
}

#[test]
fn exceptions_are_checked_where_they_show() {
    let printed = stdout_of(&mut kernlib("check log --exceptions --type float --accuracy fast --samples 1000"));
    assert!(printed.starts_with("ok   log") && printed.contains("exceptions"), "{printed}");
    assert_refused(&mut kernlib("check log --exceptions --on interp"), 1, &["exceptions that show"]);

    let divides = "float fabsf(float x) { volatile float unused = x == 0 ? 1 / x : 0; return __builtin_fabsf(x); }";
    let shop = Workshop::new().with("bad.c", divides);
    stdout_of(tool("cc").current_dir(shop.path("")).args(["-shared", "-fPIC", "bad.c", "-o", "bad.so"]));
    let output = shop.kernlib("check --lib bad.so --exceptions --samples 1000").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stdout).contains("raised divide-by-zero, expected nothing"));
}

#[test]
fn shards_merge_into_the_whole_and_a_missing_one_is_a_failure() {
    let part = |number| stdout_of(&mut kernlib(&format!("{EXP} --json --shard {number}/2")));
    let shop = Workshop::new().with("1.json", &part(1)).with("2.json", &part(2)).with("cut.json", "[{");
    assert_eq!(stdout_of(&mut shop.kernlib("check --merge 2.json 1.json")), stdout_of(&mut kernlib(EXP)));
    assert_refused(&mut shop.kernlib("check --merge 1.json"), 1, &["lack a shard"]);
    assert_refused(&mut shop.kernlib("check --merge 1.json 1.json"), 1, &["twice"]);
    assert_refused(&mut shop.kernlib("check --merge 1.json cut.json"), 1, &["cut.json"]);
}

#[test]
fn a_killed_sweep_resumes_and_tries_each_input_once() {
    let shop = Workshop::new();
    let checkpoint = shop.path("cache/kernlib");
    let saved = || {
        checkpoint
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .any(|file| file.path().extension() == Some("json".as_ref()))
    };
    // One thread and the interpreter make it outlast the first save on any machine.
    let mut sweep =
        shop.kernlib("check sin --type float --accuracy precise --on interp --exhaustive --shard 1/31 --json");
    sweep.env("XDG_CACHE_HOME", shop.path("cache")).env("RAYON_NUM_THREADS", "1");
    let mut first = sweep.stdout(Stdio::null()).spawn().unwrap();
    while !saved() {
        assert_eq!(first.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(20));
    }
    first.kill().unwrap();
    first.wait().unwrap();

    let second = sweep.env_remove("RAYON_NUM_THREADS").stdout(Stdio::piped()).output().unwrap();
    assert!(String::from_utf8_lossy(&second.stderr).contains("resuming"));
    let reports: Value = serde_json::from_slice(&second.stdout).unwrap();
    assert_eq!(reports[0]["inputs"], 8192u64.div_ceil(31) << 19);
    assert!(!saved());
}

#[test]
fn a_file_that_is_no_checkpoint_is_left_alone() {
    let shop = Workshop::new().with("notes", "mine");
    assert_refused(&mut shop.kernlib(&format!("{EXP} --checkpoint notes")), 1, &["notes", "checkpoint"]);
    assert_eq!(shop.read("notes"), "mine");
}

#[test]
fn a_plot_has_the_errors_and_the_bound() {
    let shop = Workshop::new();
    stdout_of(&mut shop.kernlib(&format!("{EXP} --accuracy precise --profile ieee --plot exp.svg")));
    let svg = shop.read("exp.svg");
    assert!(svg.contains("exp, float") && svg.contains("bound 1") && svg.matches("<circle").count() > 50);
    assert_refused(&mut shop.kernlib(&format!("{EXP} --plot no/such/folder.svg")), 1, &["cannot write"]);
}

#[test]
fn an_opencl_driver_is_held_to_opencls_limits() {
    let mesa = Mesa::under_test();
    let mut check = mesa.command(&mesa.debian_libclc(), env!("CARGO_BIN_EXE_kernlib"));
    let printed = stdout_of(check.args("check exp frexp --type float --on opencl --samples 1000 --json".split(' ')));
    let reports: Value = serde_json::from_str(&printed).unwrap();
    assert_eq!([&reports[0]["bound"], &reports[1]["bound"]], [3.0, 0.0]);

    let mut check = mesa.command(&mesa.debian_libclc(), env!("CARGO_BIN_EXE_kernlib"));
    let printed = stdout_of(check.args("check exp --type float --on opencl --exhaustive --shard 9/2048".split(' ')));
    assert!(printed.starts_with("ok") && printed.contains("2097152 of 4294967296"), "{printed}");
}

#[test]
fn a_missing_gpu_or_clang_is_named() {
    let shop = Workshop::new();
    stdout_of(&mut shop.kernlib(&format!("{EXP} --write-ptx exp.json")));
    let mut on_gpu = shop.kernlib(&format!("{EXP} --read-ptx exp.json"));
    assert_refused(on_gpu.env("CUDA_VISIBLE_DEVICES", ""), 1, &["no NVIDIA GPU"]);
    let mut compile = shop.kernlib(&format!("{EXP} --write-ptx exp.json"));
    assert_refused(compile.env("PATH", "").env_remove("KERNLIB_CLANG"), 1, &["clang was not found"]);
    assert!(shop.read("exp.json").contains(".entry"));
}

#[test]
fn a_mistake_is_named() {
    for (args, word) in [
        ("expp", "`exp`"),
        ("mad_sat", "no math function"),
        ("half_exp --type double", "only for float"),
        ("--shard 0/4", "I/N"),
        ("--shard 5/4", "I/N"),
        ("--on opencl --lib libm.so.6", "needs --on cpu"),
    ] {
        assert_refused(&mut kernlib(&format!("check {args}")), 2, &[word]);
    }
}

#[test]
fn build_options_need_a_compiler_and_stay_with_the_ptx() {
    let shop = Workshop::new();
    assert_refused(&mut shop.kernlib("check exp --build-options -ffast-math"), 2, &["--build-options needs"]);
    let write = "check log --type float --accuracy fast --write-ptx k.json";
    stdout_of(&mut shop.kernlib(write));
    assert!(!shop.read("k.json").contains("fma.rn.ftz.f32"));
    stdout_of(shop.kernlib(write).args(["--build-options", "-fdenormal-fp-math=preserve-sign -w"]));
    assert!(shop.read("k.json").contains("fma.rn.ftz.f32"));
    assert_refused(&mut shop.kernlib("check log --read-ptx k.json"), 2, &["\"-fdenormal-fp-math=preserve-sign -w\""]);
}

#[test]
fn the_math_holds_its_bounds_as_the_kernel_vectoriser_compiles_it() {
    let report = stdout_of(&mut kernlib("check exp log sincos pow --in-kernels --samples 20000"));
    assert!(report.contains("kernels ") && report.contains("sincos"), "{report}");
}

fn assert_cpu_kernels_keep_to(options: &str, args: &str) {
    let report = stdout_of(kernlib(&format!("check --in-kernels {args} --build-options")).arg(options));
    assert!(report.lines().count() > 1 && report.lines().all(|line| line.contains(options)), "{report}");
}

/// These round by adding, or add the rounding errors of products.
#[test]
fn fast_math_leaves_the_builtins_of_a_kernel_on_the_cpu_as_they_are() {
    assert_cpu_kernels_keep_to("-ffast-math", "exp2 cos tgamma --type float,double --accuracy fast --samples 2000");
}

#[test]
#[ignore = "takes ten minutes"]
fn kernels_on_the_cpu_are_no_looser_than_each_build_option_allows() {
    for options in crate::LOOSENING {
        assert_cpu_kernels_keep_to(options, "--accuracy fast --samples 20000");
    }
}
