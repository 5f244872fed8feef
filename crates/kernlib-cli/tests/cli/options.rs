//! Build options, warnings, the choice of clang, and the cache, as `kernlib run` and `kernlib compile` have them.

use crate::{Workshop, assert_refused};
use kernlib_testkit::{package, stdout_of};
use std::ffi::OsStr;
use std::fs;

const RUN: &str = "k.cl --on cpu --global 4 out:o.npy";

fn storing(value: &str) -> Workshop {
    Workshop::new().with("k.cl", &format!("kernel void k(global int *o) {{\n{value}\no[get_global_id(0)] = x; }}"))
}

#[test]
fn build_options_stand_by_themselves() {
    let shop = storing("int pipe = 3, x = pipe;\n#if defined __FAST_RELAXED_MATH__ && !defined GONE\nx++;\n#endif");
    assert_refused(&mut shop.run(RUN), 1, &["does not compile"]);
    let all = "-cl-std=CL1.2 -cl-fast-relaxed-math -cl-mad-enable -cl-no-signed-zeros -cl-unsafe-math-optimizations \
        -cl-finite-math-only -cl-denorms-are-zero -cl-single-precision-constant -cl-fp32-correctly-rounded-divide-sqrt \
        -cl-opt-disable -cl-strict-aliasing -cl-uniform-work-group-size -cl-no-subgroup-ifp -cl-kernel-arg-info -w -g -D GONE -UGONE";
    stdout_of(&mut shop.run(&format!("{all} {RUN}")));
    shop.numpy("assert list(load('o.npy')) == [4] * 4");
    stdout_of(&mut shop.kernlib(&format!("compile k.cl --target amdgcn--amdhsa -o k.o {all}")));
    assert_refused(&mut shop.run(&format!("{RUN} -cl-no-such-thing")), 1, &["-cl-no-such-thing"]);
}

#[test]
fn warnings_are_shown_also_from_the_cache_unless_options_say_otherwise() {
    let shop = storing("int x = 2.5;");
    for command in [format!("run {RUN}"), format!("run {RUN}"), "compile k.cl --target nvptx64-- -o k.ptx".into()] {
        let warns = |options: &str| {
            let output = shop.kernlib(&format!("{command} {options}")).output().unwrap();
            assert!(output.status.success());
            String::from_utf8_lossy(&output.stderr).contains("k.cl:2:9: warning: implicit conversion")
        };
        assert!(warns("") && !warns("-w"), "{command}");
        assert_refused(&mut shop.kernlib(&format!("{command} -Werror")), 1, &["implicit conversion"]);
    }
}

#[test]
fn a_signature_comes_from_the_code_that_runs_and_an_ending_may_be_in_capitals() {
    let kernel = "kernel void k(global int *o\r\n#ifndef __SPIRV__\r\n, int extra\r\n#endif\r\n) { o[get_global_id(0)] = extra; }";
    let shop = Workshop::new().with("K.CL", kernel);
    stdout_of(&mut shop.run("K.CL --on cpu --global 4 out:o.npy 5"));
    shop.numpy("assert list(load('o.npy')) == [5] * 4");
}

fn assert_runs_with(clang: impl AsRef<OsStr>) {
    let shop = storing("int x = exp2((float)get_global_id(0)) + work_group_reduce_add(1);");
    stdout_of(shop.run(RUN).env("KERNLIB_CLANG", clang));
    shop.numpy("assert list(load('o.npy')) == [5, 6, 8, 12]");
}

#[test]
fn the_cpu_takes_an_old_clang() {
    ["clang-15", "clang-19"].into_iter().for_each(assert_runs_with);
}

#[test]
#[ignore = "needs conda-forge's clang 23"]
fn the_cpu_takes_the_newest_clang_of_conda_forge() {
    assert_runs_with(package("clang-23").join("bin/clang-23"));
}

#[test]
fn a_damaged_or_useless_cache_changes_no_result() {
    let shop = storing("int x = 3 * get_global_id(0);");
    let run_with = |cache: &str| {
        stdout_of(shop.run(RUN).env("KERNLIB_CACHE", shop.path(cache)));
        shop.numpy("import os; assert list(load('o.npy')) == [0, 3, 6, 9]; os.remove('o.npy')");
    };
    run_with("cache");
    let entries: Vec<_> = shop.path("cache").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    let whole: Vec<Vec<u8>> = entries.iter().map(|entry| fs::read(entry).unwrap()).collect();
    // The bitcode, the machine code, and the version of the last clang.
    assert_eq!(entries.len(), 3);
    for (entry, bytes) in entries.iter().zip(&whole) {
        fs::write(entry, &bytes[..bytes.len() / 2]).unwrap();
    }
    run_with("cache");
    assert!(entries.iter().zip(&whole).all(|(entry, bytes)| fs::read(entry).unwrap().len() == bytes.len()));
    run_with("k.cl/no folder");
}

#[test]
fn a_cache_on_a_disk_that_is_full_or_forbids_code_changes_none() {
    let shop = storing("int x = 7;").with("cache/empty", "");
    for options in ["noexec", "size=4k"] {
        let script = format!(r#"mount -t tmpfs -o {options} none cache && "$0" run {RUN} && "$0" run {RUN}"#);
        let mut command = std::process::Command::new("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", &script, env!("CARGO_BIN_EXE_kernlib")]);
        stdout_of(command.env("KERNLIB_CACHE", shop.path("cache")).current_dir(shop.path("")));
        shop.numpy("import os; assert list(load('o.npy')) == [7] * 4; os.remove('o.npy')");
    }
}
