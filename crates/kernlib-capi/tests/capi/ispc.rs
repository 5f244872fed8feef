//! Programs compiled by the real ISPC, linked with our library and no other runtime. `ispc_driver.c` judges them.

use crate::Installed;
use kernlib_testkit::{package, stdout_of, tool};
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// conda-forge's, unless `cargo xtask ispc` names another.
pub fn compiler() -> PathBuf {
    env::var_os("KERNLIB_ISPC").map_or_else(|| package("ispc").join("bin/ispc"), PathBuf::from)
}

fn build(installed: &Installed, target: &str) -> Command {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/capi");
    stdout_of(
        Command::new(compiler())
            .current_dir(installed.path(""))
            .args(["--math-lib=svml", "--pic", &format!("--target={target}"), "-o", "programs.o", "-h", "programs.h"])
            .arg(sources.join("programs.ispc")),
    );
    stdout_of(tool("cc").current_dir(installed.path("")).arg(sources.join("ispc_driver.c")).args([
        "-I.",
        "programs.o",
        "-Llib",
        "-lkernlib_c",
        "-lm",
        "-o",
        "program",
    ]));
    Command::new(installed.path("program"))
}

#[test]
#[ignore = "needs conda-forge's ispc"]
fn conda_forge_ispc_calls_our_math_from_nested_tasks_and_gets_right_results() {
    let installed = Installed::new();
    for (target, is_here, sine) in [
        ("sse2-i32x4", true, "__svml_sinf4"),
        ("avx1-i32x8", is_x86_feature_detected!("avx"), "__svml_sinf8_e9"),
        ("avx2-i32x4", is_x86_feature_detected!("avx2"), "__svml_sinf4"),
        ("avx2-i32x8", is_x86_feature_detected!("avx2"), "__svml_sinf8_l9"),
        ("avx512skx-i32x8", is_x86_feature_detected!("avx512dq"), "__svml_sinf8_z0"),
        ("avx512skx-i32x16", is_x86_feature_detected!("avx512dq"), "__svml_sinf16_z0"),
    ] {
        let mut program = build(&installed, target);
        if is_here {
            let bound = installed.run(program.env("LD_BIND_NOW", "1"));
            // For four lanes of AVX2, only the older releases end the name in `_l9`.
            let is_bound = |name| bound.iter().any(|symbol| symbol.starts_with(name));
            assert!(["ISPCAlloc", "ISPCLaunch", "ISPCSync", sine].into_iter().all(is_bound), "{bound:?}");
        }
    }
}

#[test]
#[ignore = "needs conda-forge's ispc"]
fn conda_forge_ispc_runs_100_000_tasks_and_nests_ten_deep_without_deadlock_or_leak() {
    let installed = Installed::new();
    let mut program = build(&installed, "sse4-i32x4");
    program.arg("many");
    for threads in ["1", "2", "7"] {
        installed.run(program.env("RAYON_NUM_THREADS", threads));
    }
}
