//! OpenCL C as people write it. Each program fills `o` for four work-items.

use crate::kernels::{assert_both_give, run};
use crate::launch;
use crate::packages::{assert_ptxas_takes, compilers};
use kernlib_clang::Front;
use kernlib_libclc::Target;
use kernlib_run::{Accuracy, Arg, Clang, Compiler, Cpu, Device, Emit, Error, Grid, Interpreter, OpenClC, Program};
use kernlib_run::{Source, Spirv, Unit, cuda_target};
use kernlib_testkit::{package, stdout_of, tool};
use rayon::prelude::*;
use std::path::Path;

const ROUNDS: &str = "#define R1 x = x * x + (x >> 3); x ^= x << 5; x += x / 7;\n#define R8 R1 R1 R1 R1 R1 R1 R1 R1\n";

/// What stands before the kernel, its body, and its results.
const PROGRAMS: &[(&str, &str, [i32; 4])] = &[
    ("", "o[i] = max(i, 3) + (i > 5 ? i : 5);", [8; 4]),
    ("", "float x = i; o[i] = fma(x, x, 1.0f) * x + 2.0f + mad(x, 0.0f, 0.0f);", [2, 4, 12, 32]),
    ("", "o[i] = __builtin_exp2f(i) + __builtin_roundf(i * 0.5f) + __builtin_popcount(i);", [1, 4, 6, 12]),
    ("", "\n#if __OPENCL_VERSION__ >= 120 && !defined cl_intel_subgroups\no[i] = 1;\n#endif\n", [1; 4]),
    ("inline uint f(uint x) { R8 R8 R8 return x; }", "o[i] = f(f(o[i])) + 1;", [1; 4]),
    ("extern inline uint f(uint x) { R8 R8 R8 return x; }", "o[i] = f(f(o[i])) + 1;", [1; 4]),
    ("float sqrtf(float x) { return x + 1; } int abs2(int x) { return x; }", "o[i] = sqrtf(4) + abs2(i);", [5, 6, 7, 8]),
    ("constant sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;", "o[i] = 1;", [1; 4]),
    ("", "local int shared; int *p = i & 1 ? (int *)&shared : (int *)o; o[i] = to_local(p) != 0;", [0, 1, 0, 1]),
    ("kernel void inner(global int *o, int i) { o[i] = 2 * i; }", "inner(o, i);", [0, 2, 4, 6]),
    (
        "",
        "local int tile[4]; o[i] = i; barrier(CLK_GLOBAL_MEM_FENCE); event_t copied = async_work_group_copy(tile, o, 4, 0);
        wait_group_events(1, &copied); barrier(CLK_GLOBAL_MEM_FENCE); o[i] = tile[3 - i];",
        [3, 2, 1, 0],
    ),
    // An optimiser finds the closed form, in 65 bits.
    ("", "ulong sum = 0; for (long j = 0; j < 1000 * i; j++) sum += j; o[i] = sum;", [0, 499500, 1999000, 4498500]),
    ("", "uchar3 v = (uchar3)(i, 2, 3); int4 w = i; o[i] = all(v.xy == (uchar2)2) + 2 * any(w > (int4)(0, 1, 2, 3));", [0, 2, 3, 2]),
    (
        "typedef struct { int a[9]; local int *p; int last; } Big;",
        "Big x = {0}, y; x.a[i] = 7; x.last = 1; y = x; __builtin_memmove(y.a + 1, y.a, 32); o[i] = y.a[i + 1] + y.a[8] + y.last;",
        [8; 4],
    ),
    ("#define T4 1, 2, 3, 4,\n#define X4(x) x x x x\nconstant int table[16384] = { X4(X4(X4(X4(X4(X4(T4)))))) };", "o[i] = table[16380 + i] * exp(0.0f * i);", [1, 2, 3, 4]),
];

fn program((before, body, _): &(&str, &str, [i32; 4])) -> OpenClC {
    let text = format!("{ROUNDS}{before}\nkernel void k(global int *o) {{ int i = get_global_id(0); {body} }}");
    OpenClC { text, ..OpenClC::default() }
}

fn results(program: &Program, kernel: &str) -> Result<[i32; 4], Error> {
    let mut out = [0; 4];
    launch(program, kernel, &Grid::linear(4), &mut [Arg::Out(bytemuck::cast_slice_mut(&mut out))]).map(|()| out)
}

fn assert_right_with(clang: &Path) {
    let (clang, cpu) = (Clang::at(clang).unwrap(), Cpu::open().unwrap());
    let gpus = [cuda_target(), Target::find("amdgcn-amd-amdhsa").unwrap()];
    PROGRAMS.par_iter().for_each(|case| {
        let (source, context) = (program(case), format!("{} with clang {}", case.1, clang.version()));
        let unit = Front::CPU.parse(&clang, &source).and_then(|parsed| parsed.read(&source)).expect(&context);
        assert_eq!(results(&cpu.load_unit(unit, Accuracy::Fast), "k").expect(&context), case.2, "{context}");
        let [ptx, _] = gpus.map(|target| {
            let compiler = Compiler::new(clang.clone(), target, None, Accuracy::Fast).unwrap();
            compiler.compile(&Source::OpenClC(source.clone()), Emit::Assembly).expect(&context).code
        });
        assert_ptxas_takes(&ptx);
    });
}

#[test]
fn programs_are_right_on_the_cpu_and_build_for_gpus_with_each_clang() {
    ["clang-15", "clang-19", "clang-22"].map(Path::new).into_iter().for_each(assert_right_with);
}

#[test]
#[ignore = "needs conda-forge's clang 23"]
fn they_are_with_the_newest_clang_of_conda_forge() {
    assert_right_with(&package("clang-23").join("bin/clang-23"));
}

#[test]
#[ignore = "is for trying the clang that KERNLIB_CLANG names"]
fn they_are_with_another_clang() {
    assert_right_with(Path::new(&std::env::var_os("KERNLIB_CLANG").expect("KERNLIB_CLANG is not set")));
}

#[test]
fn they_are_in_the_interpreter_with_and_without_optimisation() {
    for (case, options) in PROGRAMS.iter().flat_map(|case| [(case, None), (case, Some("-cl-opt-disable"))]) {
        let loaded = Interpreter.load(&Source::OpenClC(program(case)).with_options(options), Accuracy::Fast).unwrap();
        assert_eq!(results(&loaded, "k").unwrap(), case.2, "{} {options:?}", case.1);
    }
}

#[test]
fn clangs_own_spirv_may_copy_asynchronously() {
    let folder = tempfile::tempdir().unwrap();
    let case = PROGRAMS.iter().find(|case| case.1.contains("async")).unwrap();
    std::fs::write(folder.path().join("k.cl"), program(case).text).unwrap();
    stdout_of(tool("clang-22").args(["--target=spirv64", "-O2", "-c", "k.cl", "-o", "k.spv"]).current_dir(&folder));
    let source = Source::Spirv(Spirv { bytes: std::fs::read(folder.path().join("k.spv")).unwrap(), name: "k".into() });
    assert_eq!(results(&Interpreter.load(&source, Accuracy::Fast).unwrap(), "k").unwrap(), case.2);
}

#[test]
fn a_trap_stops_the_run_with_an_error() {
    for device in [&Cpu::open().unwrap() as &dyn Device, &Interpreter] {
        let body = "if (id == 37) __builtin_trap(); barrier(CLK_LOCAL_MEM_FENCE); out[id] = 1;";
        assert!(matches!(run(device, body, Grid::linear(64)), Err(Error::Trap)));
    }
    assert_both_give("if (id == 37) __builtin_trap(); out[id] = 1;", Grid::linear(32), |_| 1);
}

#[test]
fn a_kernel_may_have_an_accented_name() {
    let source = Source::opencl_c("constant int é = 3; kernel void größe(global int *ö) { ö[get_global_id(0)] = é; }");
    assert_eq!(results(&Cpu::open().unwrap().load(&source, Accuracy::Fast).unwrap(), "größe").unwrap(), [3; 4]);
    let [nvidia, amd] = compilers();
    let ptx = nvidia.ptx(&source).unwrap();
    assert_ptxas_takes(ptx.as_bytes());
    assert_eq!(kernlib_clang::ptx::described(&ptx)[0].signature.to_string(), "größe(global int *ö)");
    assert_eq!(amd.compile(&source, Emit::Object).unwrap().kernels[0].name, "größe");
}

#[test]
fn a_gpu_names_images_as_what_it_lacks() {
    let source = Source::opencl_c(
        "constant sampler_t nearest = CLK_FILTER_NEAREST;
        kernel void pixel(read_only image2d_t image, global float4 *o) { *o = read_imagef(image, nearest, (int2)0); }",
    );
    let error = compilers()[0].ptx(&source).unwrap_err().to_string();
    assert_eq!(error, "the kernel uses images or samplers, which kernlib has only on the CPU and the interpreter");
}

#[test]
fn units_link_and_keep_their_own_static_symbols() {
    let cpu = Cpu::open().unwrap();
    let read = |text: &str| {
        let shared = "inline int twice(int x) { return 2 * x; } __attribute__((noinline)) static int own(int x)";
        cpu.read(&Source::opencl_c(format!("{shared} {text}"))).unwrap()
    };
    let caller = read(
        "{ return x + 100; } extern constant int table[]; int other(int);
        kernel void k(global int *o) { int i = get_global_id(0); o[i] = own(i) + other(i) + twice(table[i]); }",
    );
    let callee =
        read("{ return 10 * x; } constant int table[] = {4, 3, 2, 1}; int other(int x) { return own(twice(x)); }");
    let linked = Unit::link("both", &[&caller, &callee]).unwrap();
    assert_eq!(results(&cpu.load_unit(linked, Accuracy::Fast), "k").unwrap(), [108, 127, 146, 165]);

    let message = |units: &[&Unit]| {
        let program = Unit::link("both", units).map(|unit| cpu.load_unit(unit, Accuracy::Fast));
        program.and_then(|program| results(&program, "k")).unwrap_err().to_string()
    };
    assert_eq!(message(&[&caller]), "both calls `other`, `table`, which neither it nor the library defines");
    assert_eq!(message(&[&caller, &callee, &callee]), "`other` is defined twice");
    let misfit = read("{ return x; } float other(float x) { return x; }");
    assert_eq!(message(&[&caller, &misfit]), "`other` is declared with different types");
}

#[test]
fn printf_becomes_vprintf_from_source_and_from_spirv() {
    let text = r#"kernel void k(global float4 *x) { printf("%5.1v4hlf %hhd%% %s\n", *x, (char)x->y, "end"); }"#;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.cl"), text).unwrap();
    stdout_of(tool("clang-22").args(["--target=spirv64", "-O1", "-c", "k.cl", "-o", "k.spv"]).current_dir(&folder));
    for file in ["k.cl", "k.spv"] {
        let (source, [nvidia, _]) = (Source::read(&folder.path().join(file)).unwrap(), compilers());
        let ir = String::from_utf8(nvidia.compile(&source, Emit::LlvmText).unwrap().code).unwrap();
        assert!(ir.contains(r#"c"%5.1f,%5.1f,%5.1f,%5.1f %lld%% %s\0A\00""#) && ir.contains("@vprintf("), "{ir}");
        assert_ptxas_takes(nvidia.ptx(&source).unwrap().as_bytes());
    }
}

#[test]
fn a_gpus_own_builtins_and_assembly_still_compile() {
    let [nvidia, amd] = compilers();
    let kernel =
        |value: &str| Source::opencl_c(format!("kernel void k(global float *o) {{ int i; {value}; o[i] = exp(*o); }}"));
    for value in ["i = __nvvm_read_ptx_sreg_laneid()", r#"__asm__("mov.u32 %0, %%laneid;" : "=r"(i))"#] {
        let ptx = nvidia.ptx(&kernel(value)).unwrap();
        assert!(ptx.contains("%laneid") && !ptx.contains("call"), "{ptx}");
        assert_ptxas_takes(ptx.as_bytes());
    }
    let code = amd.compile(&kernel("i = __builtin_amdgcn_mbcnt_lo(-1, 0)"), Emit::Assembly).unwrap().code;
    assert!(String::from_utf8(code).unwrap().contains("v_mbcnt_lo"));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn programs_are_right_on_a_gpu() {
    let gpu = kernlib_run::Gpu::open().unwrap();
    for (index, case) in PROGRAMS.iter().enumerate() {
        let program = gpu.load(&Source::Ptx(stored_ptx(index)), Accuracy::Fast).unwrap();
        assert_eq!(results(&program, "k").unwrap(), case.2, "{}", case.1);
    }
}

#[test]
#[ignore = "only prepares the test that needs a GPU"]
fn programs_compile_to_ptx() {
    assert!((0..PROGRAMS.len()).map(stored_ptx).all(|ptx| ptx.contains(".entry k(")));
}

/// If `KERNLIB_PTX` names a folder, PTX is kept there and taken from there, so the GPU's host needs no clang.
fn stored_ptx(index: usize) -> String {
    let file = std::env::var_os("KERNLIB_PTX").map(|folder| Path::new(&folder).join(format!("language-{index}.ptx")));
    file.as_ref().and_then(|file| std::fs::read_to_string(file).ok()).unwrap_or_else(|| {
        let ptx = compilers()[0].ptx(&Source::OpenClC(program(&PROGRAMS[index]))).unwrap();
        file.inspect(|file| std::fs::write(file, &ptx).unwrap());
        ptx
    })
}
