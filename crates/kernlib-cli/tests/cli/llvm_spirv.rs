//! `kernlib llvm-spirv`, and `kernlib compile` of SPIR-V.

use crate::{Workshop, assert_refused};
use kernlib_testkit::{package, root, stdout_of, tool};
use std::fs::File;
use std::process::Command;

const MODULE: &str = r#"
OpCapability Addresses
OpCapability Linkage
OpCapability Kernel
OpExtension "SPV_KHR_linkonce_odr"
OpMemoryModel Physical64 OpenCL
OpDecorate %scale SpecId 7
OpDecorate %variable LinkageAttributes "scale" Export
%float = OpTypeFloat 32
%pointer = OpTypePointer CrossWorkgroup %float
%scale = OpSpecConstant %float 2
%variable = OpVariable %pointer CrossWorkgroup %scale
"#;

/// A folder with the module as `a módule.spv` and as `m.spv`.
fn workshop() -> Workshop {
    let shop = Workshop::new().with("m.spvasm", MODULE);
    for name in ["m.spv", "a módule.spv"] {
        stdout_of(tool("spirv-as").arg(shop.path("m.spvasm")).arg("-o").arg(shop.path(name)));
    }
    shop
}

fn disassembly(shop: &Workshop, name: &str) -> String {
    stdout_of(tool("llvm-dis-22").arg(shop.path(name)).args(["-o", "-"]))
}

#[test]
fn the_output_goes_beside_the_input_or_where_it_is_sent() {
    let shop = workshop();
    stdout_of(shop.kernlib("llvm-spirv -r").arg("a módule.spv"));
    assert!(disassembly(&shop, "a módule.bc").contains("@scale = addrspace(1) global float 2.0"));
    let piped = shop.kernlib("llvm-spirv --r").stdin(File::open(shop.path("m.spv")).unwrap()).output().unwrap();
    assert_eq!(piped.stdout, std::fs::read(shop.path("a módule.bc")).unwrap());
}

#[test]
fn it_answers_to_the_translators_name_and_spellings() {
    let shop = workshop();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_kernlib"), shop.path("llvm-spirv")).unwrap();
    let run = |args: &[&str]| stdout_of(Command::new(shop.path("llvm-spirv")).current_dir(shop.path("")).args(args));
    let listed = "Number of scalar specialization constants in the module = 1\nSpec const id = 7, size in bytes = 4, type = f32\n";
    assert_eq!(run(&["-spec-const-info", "m.spv"]), listed);
    run(&["-r", "m.spv", "-spec-const", "7:f32:9 7:f32:-0.5", "-spirv-ext", "-all,+SPV_KHR_linkonce_odr", "-o=out.bc"]);
    assert!(disassembly(&shop, "out.bc").contains("global float -5.000000e-01"));
}

#[test]
fn a_bad_request_is_refused_and_leaves_the_output_alone() {
    let shop = workshop().with("m.bc", "older").with("text.spv", "not a module");
    let cases: [(&str, i32, &[&str]); 9] = [
        ("m.bc", 2, &["only reads"]),
        ("-r m.spv -spec-const 8:f32:1", 2, &["no specialisation constant 8"]),
        ("-r m.spv -spec-const 7:f64:1", 2, &["f32", "f64"]),
        ("-r m.spv -spec-const 7:f32:1e39", 2, &["1e39"]),
        ("-r m.spv -spec-const 7", 2, &["ID:TYPE:VALUE"]),
        ("-r m.spv -o m.spv", 2, &["overwritten"]),
        ("-r m.spv --spirv-ext=-SPV_KHR_linkonce_odr", 1, &["m.spv", "OpExtension at byte 44", "turned off"]),
        ("-r text.spv -o m.bc", 1, &["text.spv", "not SPIR-V"]),
        ("-r absent.spv", 1, &["cannot read absent.spv"]),
    ];
    for (args, status, words) in cases {
        assert_refused(&mut shop.kernlib(&format!("llvm-spirv {args}")), status, words);
    }
    assert_eq!(shop.read("m.bc"), "older");
}

#[test]
fn our_own_library_for_mesa_is_read() {
    let shop = Workshop::new();
    stdout_of(&mut shop.kernlib("build --target spirv64-mesa3d- -o ."));
    stdout_of(&mut shop.kernlib("llvm-spirv -r spirv64-mesa3d-.spv -o library.bc"));
    stdout_of(tool("opt-22").args(["-passes=verify", "-disable-output"]).arg(shop.path("library.bc")));
}

#[test]
fn a_kernel_in_spirv_compiles_for_nvidia_and_amd() {
    let shop = Workshop::new();
    let to_spirv = |target: &str, example: &str| {
        let source = root().join("examples").join(example);
        stdout_of(tool("clang-22").args([target, "-O2", "-c"]).arg(source).arg("-o").arg(shop.path("k.spv")));
    };
    to_spirv("--target=spirv64", "softmax.cl");
    stdout_of(&mut shop.kernlib("compile k.spv --target nvptx64--nvidiacl --gpu sm_90 -o k.ptx"));
    stdout_of(tool("ptxas").arg("-arch=sm_90").arg(shop.path("k.ptx")).args(["-o", "/dev/null"]));
    stdout_of(&mut shop.kernlib("compile k.spv --target amdgcn-amd-amdhsa -o k.s"));
    assert!(shop.read("k.s").contains(".amdhsa_kernel softmax"));

    // clang says that the counts are bytes.
    to_spirv("--target=spirv64", "histogram.cl");
    stdout_of(&mut shop.kernlib("compile k.spv --target nvptx64--nvidiacl -o k.ptx"));
    assert!(shop.read("k.ptx").contains(r#""name":"arg2","passing":"global","type_name":"int","is_signless":true"#));

    to_spirv("--target=spirv32", "softmax.cl");
    assert_refused(&mut shop.kernlib("compile k.spv --target nvptx64--nvidiacl -o k.ptx"), 1, &["32-bit pointers"]);
}

#[test]
#[ignore = "needs ../shared, and spirv-tools from conda-forge"]
fn the_shared_tests_of_the_translator_pass_with_conda_forge_tools() {
    let path = std::env::var_os("PATH").unwrap();
    let path =
        std::env::join_paths([package("spirv-tools").join("bin")].into_iter().chain(std::env::split_paths(&path)));
    let mut suite = Command::new(root().join("../shared/spirv-reader-tests/run"));
    suite.env("PATH", path.unwrap()).arg(concat!("'", env!("CARGO_BIN_EXE_kernlib"), "' llvm-spirv")).arg("-v");
    assert!(stdout_of(&mut suite).contains(" 0 failed"));
}
