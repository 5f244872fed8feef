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
fn flags_that_change_nothing_are_taken_in_each_of_llvms_spellings() {
    let shop = workshop();
    let bitcode = |flags: &str| {
        stdout_of(&mut shop.kernlib(&format!("llvm-spirv -r {flags} m.spv")));
        std::fs::read(shop.path("m.bc")).unwrap()
    };
    let plain = bitcode("");
    for flags in [
        "--spirv-emit-function-ptr-addr-space -spirv-function-program-addrspace=0 --spirv-addrspace-map=1:1",
        "-preserve-ocl-kernel-arg-type-metadata-through-string --spirv-error-handling=exit -spirv-builtin-format function",
        "-emit-opaque-pointers --opaque-pointers=1 --spirv-mem2reg=false --spirv-text=0 --spirv-expand-step=True",
        "--spirv-max-version=1.4 --spirv-fp-contract=on --spirv-ext-inst=OpenCL.std --spirv-allow-unknown-intrinsics",
        "--fnvar-spec-enable --fnvar-features=1,2 --spirv-gen-kernel-arg-name-md=false --spirv-preserve-auxdata",
    ] {
        assert!(bitcode(flags) == plain, "{flags}");
    }
}

#[test]
fn a_number_in_the_programs_name_is_the_release_of_llvm() {
    let shop = workshop();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_kernlib"), shop.path("llvm-spirv-15")).unwrap();
    let by_name = |flags: &[&str]| {
        Command::new(shop.path("llvm-spirv-15"))
            .args(flags)
            .args(["-r", "-o", "-"])
            .arg(shop.path("m.spv"))
            .output()
            .unwrap()
            .stdout
    };
    let by_flag =
        |release| shop.kernlib(&format!("llvm-spirv -r m.spv -o - --llvm {release}")).output().unwrap().stdout;
    assert!(by_name(&[]) == by_flag(15) && by_name(&["--llvm=22"]) == by_flag(22) && by_flag(15) != by_flag(22));
}

/// It has a built-in variable, a builtin with a pointer into each space, an intrinsic and a private variable.
const ALL_SPACES: &str = "
    typedef struct { float x[9]; } big;
    kernel void k(global float *out, constant float *in, local float *shared, global big *both) {
        float own, *any = &own;
        both[0] = both[1];
        out[get_global_id(0)] = vload2(0, in).x + fract(*in, any) + vload2(0, any).y + vload2(0, shared).x;
    }";

#[test]
fn address_spaces_get_their_new_numbers_in_types_symbols_and_metadata() {
    let shop = Workshop::new().with("k.cl", ALL_SPACES);
    stdout_of(tool("clang-15").current_dir(shop.path("")).args("--target=spir64 -O0 -c -emit-llvm k.cl".split(' ')));
    stdout_of(tool("llvm-spirv-15").current_dir(shop.path("")).arg("k.bc"));
    let flags = "--spirv-addrspace-map=0:5,1:6,2:4,3:0,4:2,7:6 --spirv-builtin-format=global";
    stdout_of(&mut shop.kernlib(&format!("llvm-spirv -r k.spv -o out.bc {flags}")));
    let text = stdout_of(tool("opt-22").args(["-passes=verify", "-S"]).arg(shop.path("out.bc")));
    for part in [
        "-A5\"",
        "alloca float, align 4, addrspace(5)",
        "@k(ptr addrspace(6) ",
        "!{i32 6, i32 4, i32 0, i32 6}",
        "@_Z6vload2mPU3AS4Kf(i64, ptr addrspace(4))",
        "@_Z6vload2mPU3AS5Kf(i64, ptr addrspace(5))",
        "@_Z6vload2mPKf(i64, ptr)",
        "@_Z5fractfPU3AS5f(float, ptr addrspace(5))",
        "@llvm.memcpy.p6.p6.i64",
        "@__spirv_BuiltInGlobalInvocationId = external addrspace(6) constant <3 x i64>",
    ] {
        assert!(text.contains(part), "`{part}` is not in\n{text}");
    }
}

/// What a SYCL compiler leaves in a module, and asks to get back.
const FROM_SYCL: &str = r#"
target triple = "spir64-unknown-unknown"
@__spirv_BuiltInWorkgroupId = external addrspace(7) constant <3 x i64>, align 32
@__spirv_BuiltInSubgroupSize = external addrspace(1) constant i32, align 4
@table = addrspace(1) global i32 3, !sycl_place !1
define spir_kernel void @k(ptr addrspace(1) %out) #0 !sycl_used_aspects !0 {
  %ids = load <3 x i64>, ptr addrspace(7) @__spirv_BuiltInWorkgroupId, align 32
  %size = load i32, ptr addrspace(1) @__spirv_BuiltInSubgroupSize, align 4
  %id = extractelement <3 x i64> %ids, i32 %size
  store i64 %id, ptr addrspace(1) %out
  ret void
}
attributes #0 = { norecurse "sycl-module-id"="a é.cpp" "bare" }
!0 = !{i32 6, !"fp64"}
!1 = !{!"here"}
"#;

#[test]
#[ignore = "needs Khronos's translator from conda-forge"]
fn the_flags_of_sycls_linker_give_what_conda_forge_translator_gives() {
    let shop = Workshop::new().with("k.ll", FROM_SYCL);
    let in_shop =
        |mut command: Command, args: &str| stdout_of(command.current_dir(shop.path("")).args(args.split(' ')));
    in_shop(tool("llvm-as-19"), "k.ll");
    in_shop(Command::new(crate::pocl::khronos()), "k.bc --spirv-preserve-auxdata");
    let flags = "--spirv-preserve-auxdata --spirv-target-env=SPV-IR --spirv-builtin-format=global";
    for (flags, is_kept) in [(flags, true), ("--spirv-target-env=SPV-IR", false)] {
        for reader in [Command::new(crate::pocl::khronos()), shop.kernlib("llvm-spirv --llvm 19")] {
            in_shop(reader, &format!("-r k.spv -o out.bc {flags}"));
            let text = in_shop(tool("opt-19"), "-passes=verify -S out.bc");
            for part in [
                "@__spirv_BuiltInWorkgroupId = external addrspace(7) constant <3 x i64>, align 32",
                "load i32, ptr addrspace(1) @__spirv_BuiltInSubgroupSize",
                "norecurse",
                r#""bare" "sycl-module-id"="a \C3\A9.cpp""#,
                "!sycl_used_aspects",
                r#"!{i32 6, !"fp64"}"#,
            ] {
                assert_eq!(text.contains(part), is_kept, "`{part}` in\n{text}");
            }
        }
    }
}

#[test]
fn a_bad_request_is_refused_and_leaves_the_output_alone() {
    let shop = workshop().with("m.bc", "older").with("text.spv", "not a module");
    let cases: [(&str, i32, &[&str]); 14] = [
        ("m.bc", 2, &["only reads"]),
        ("-r m.spv -spec-const 8:f32:1", 2, &["no specialisation constant 8"]),
        ("-r m.spv -spec-const 7:f64:1", 2, &["f32", "f64"]),
        ("-r m.spv -spec-const 7:f32:1e39", 2, &["1e39"]),
        ("-r m.spv -spec-const 7", 2, &["ID:TYPE:VALUE"]),
        ("-r m.spv --spirv-addrspace-map=1", 2, &["FROM:TO"]),
        ("-r m.spv --spirv-addrspace-map=10:1", 2, &["0 to 9"]),
        ("-r m.spv --spirv-addrspace-map=4:0", 2, &["both be 0"]),
        ("-r m.spv --spirv-function-program-addrspace=9", 2, &["address space 0"]),
        ("-r m.spv --opaque-pointers=0", 2, &["are opaque"]),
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

#[cfg(feature = "run")]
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
