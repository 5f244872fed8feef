//! `kernlib compile`.

use crate::{Workshop, assert_refused};
use kernlib_testkit::{root, stdout_of, tool};

const NVIDIA: &str = "--target nvptx64--nvidiacl";
const ROOTS: &str = "kernel void roots(global float *x) { x[get_global_id(0)] = sqrt(x[get_global_id(0)]); }";

#[test]
fn each_clang_compiles_black_scholes_without_a_warning_to_ptx_that_ptxas_accepts() {
    let shop = Workshop::new();
    for clang in ["clang-15", "clang-19", "clang-22"] {
        let mut compile = shop.kernlib(&format!("compile {NVIDIA} --gpu sm_80 -o out.ptx"));
        let output =
            compile.arg(root().join("examples/black_scholes.cl")).env("KERNLIB_CLANG", clang).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{clang}");
        stdout_of(tool("ptxas").args(["-arch=sm_90", "out.ptx"]).current_dir(shop.path("")));
    }
}

#[test]
fn the_output_has_the_form_of_its_target_and_ending() {
    let shop = Workshop::new().with("k.cl", &std::fs::read_to_string(root().join("examples/softmax.cl")).unwrap());
    for (flags, file, mark) in [
        ("--target amdgcn-amd-amdhsa --gpu gfx1030", "k.s", "amdgcn-amd-amdhsa--gfx1030"),
        ("--target tahiti-amdgcn-mesa-mesa3d", "k.o", "\x7fELF"),
        ("--target cypress-r600--", "k.s", "GROUP_BARRIER"),
        ("--target nvptx64--nvidiacl", "k.ll", "\"target-cpu\"=\"sm_75\""),
    ] {
        stdout_of(&mut shop.kernlib(&format!("compile k.cl {flags} -o {file}")));
        assert!(shop.read(file).contains(mark), "{flags}");
    }
}

#[test]
fn the_extensions_that_the_library_has_are_declared() {
    let source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
    kernel void k(global half *h, global atomic_long *count, global uint *x) {
        h[0] = exp(h[1]);
        atomic_fetch_add(count, work_group_reduce_add(x[0]) + sub_group_shuffle_up(x[1], 1));
        x[2] = bit_reverse(x[3]) + dot(as_uchar4(x[4]), as_uchar4(x[5]));
    }";
    let shop = Workshop::new().with("k.cl", source);
    for target in ["nvptx64--nvidiacl", "amdgcn-amd-amdhsa"] {
        let output = shop.kernlib(&format!("compile k.cl --target {target} -o k.s")).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{target}");
    }
}

#[test]
fn an_odd_name_crlf_an_include_and_a_macro_all_compile() {
    let source = "\u{feff}#include \"two.h\"\r\nkernel void NAME(global int *größe) {\r\n*größe = TWO;\r\n}\r\n";
    let shop = Workshop::new().with("-été 1/k.cl", source).with("-été 1/two.h", "#define TWO 2");
    stdout_of(shop.kernlib(&format!("compile {NVIDIA} -DNAME=renamed -o k.ptx --")).arg("-été 1/k.cl"));
    assert!(shop.read("k.ptx").contains(".entry renamed("));
    stdout_of(tool("ptxas").args(["-arch=sm_90", "k.ptx"]).current_dir(shop.path("")));
}

#[test]
fn each_failure_has_one_message_and_leaves_the_old_output() {
    let shop = Workshop::new()
        .with("k.cl", ROOTS)
        .with("broken.cl", "kernel void k(global int *x) { *x = nonsense; }")
        .with("lacking.cl", "int helper(void); kernel void k(global int *x) { *x = helper(); }")
        .with("old.ptx", "old");
    let compile = |args: &str| shop.kernlib(&format!("compile {args} -o old.ptx"));
    assert_refused(&mut compile("k.cl --target nvptx64-nvidiacl"), 2, &["did you mean `nvptx64--nvidiacl`"]);
    assert_refused(&mut compile("k.cl --target spirv64-mesa3d-"), 2, &["spirv64-mesa3d-", "driver"]);
    assert_refused(&mut compile(&format!("k.cl {NVIDIA} --gpu gfx900")), 2, &["no GPU `gfx900`"]);
    assert_refused(&mut compile(&format!("absent.cl {NVIDIA}")), 1, &["absent.cl", "No such file"]);
    assert_refused(&mut compile(&format!("broken.cl {NVIDIA}")), 1, &["broken.cl:1:37", "nonsense"]);
    assert_refused(&mut compile(&format!("lacking.cl {NVIDIA}")), 1, &["lacking.cl calls `helper`"]);
    assert_refused(compile(&format!("k.cl {NVIDIA}")).env("PATH", shop.path("")), 1, &["clang was not found"]);
    assert_refused(compile(&format!("k.cl {NVIDIA}")).env("KERNLIB_CLANG", "true"), 1, &["cannot use true as clang"]);
    assert_eq!(shop.read("old.ptx"), "old");

    assert_refused(
        &mut shop.kernlib(&format!("compile k.cl {NVIDIA} -o old.ptx/k.ptx")),
        1,
        &["cannot write old.ptx/k.ptx"],
    );
    assert_refused(&mut shop.kernlib(&format!("compile k.cl {NVIDIA} -o ./k.cl")), 2, &["the kernel itself"]);
    assert_eq!(shop.read("k.cl"), ROOTS);
}
