//! The libdevice in the hands of libNVVM, Triton and clang. None of them needs a GPU to compile.

use kernlib_builtins::Accuracy;
use kernlib_ir::Primitive;
use kernlib_libclc::libdevice::{self, Export, Param};
use kernlib_testkit::{PYTHON, package, stdout_of, tool};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

const LEVELS: [Option<Accuracy>; 4] = [None, Some(Accuracy::Fast), Some(Accuracy::Precise), Some(Accuracy::Exact)];

/// A folder that is a CUDA toolkit as far as clang cares, and its libdevice.
fn toolkit(level: Option<Accuracy>) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    ["bin", "lib64", "include"].into_iter().for_each(|name| fs::create_dir(folder.path().join(name)).unwrap());
    fs::write(folder.path().join("include/cuda.h"), "#define CUDA_VERSION 11050\n").unwrap();
    let file = libdevice::write(folder.path(), level).unwrap();
    (folder, file)
}

fn script(name: &str) -> Command {
    let mut python = Command::new(PYTHON);
    python.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/libclc/libdevice").join(name));
    python
}

/// Checks that `ptx` holds kernlib's coefficients, calls nothing that it lacks, and is valid.
fn assert_complete(ptx: &str, folder: &Path, gpu: &str) {
    assert!(
        ptx.contains("kernlib") && !ptx.contains(".extern"),
        "{:?}",
        ptx.lines().find(|line| line.contains(".extern"))
    );
    // This ptxas is older than some of the compilers.
    let version = ptx.lines().find(|line| line.starts_with(".version")).unwrap();
    fs::write(folder.join("all.ptx"), ptx.replace(version, ".version 8.8")).unwrap();
    stdout_of(tool("ptxas").args(["-O0", "--gpu-name", gpu, "all.ptx"]).current_dir(folder));
}

/// The line that defines each export of `file`, without the names of the parameters or the attributes of the function.
fn definitions(file: &Path) -> BTreeSet<String> {
    let text = stdout_of(tool("llvm-dis-15").args(["-opaque-pointers=0", "-o", "-"]).arg(file));
    let bare = |line: &str| {
        let params = line[..line.rfind(')').unwrap()].split(", ").map(|param| param.split(" %").next().unwrap());
        params.collect::<Vec<_>>().join(", ")
    };
    text.lines().filter(|line| line.starts_with("define") && line.contains("@__nv_")).map(bare).collect()
}

#[test]
fn at_every_level_the_exports_have_the_names_and_types_of_nvidias() {
    let theirs = definitions(&package("nvidia-cuda-nvcc-cu12").join("nvidia/cuda_nvcc").join(libdevice::PATH));
    assert_eq!(theirs.len(), 349);
    for level in LEVELS {
        let ours = definitions(&toolkit(level).1);
        assert_eq!(Vec::from_iter(ours.symmetric_difference(&theirs)), Vec::<&String>::new());
    }
}

/// A module in LLVM 7's language, with a kernel for each export.
fn llvm_kernels() -> String {
    let spelled = |ty: Primitive| if ty.format().is_some() { ty.to_string() } else { format!("i{}", ty.bits()) };
    let mut text = String::from("target triple = \"nvptx64-nvidia-cuda\"\n");
    text += "target datalayout = \"e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-\
        v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64\"\n";
    let (exports, mut used) = (libdevice::exports(), Vec::new());
    for (index, export) in exports.iter().enumerate() {
        let param = |param: &Param| match *param {
            Param::Value(ty) => spelled(ty),
            Param::In(ty) | Param::Out(ty) => spelled(ty) + "*",
        };
        let (types, symbol) = (Vec::from_iter(export.params.iter().map(param)), export.symbol());
        let args = Vec::from_iter(types.iter().zip(0..).map(|(ty, n)| format!("{ty} %a{n}"))).join(", ");
        let (result, types) = (export.result.map_or("void".into(), spelled), types.join(", "));
        let (out, body) = match export.result {
            Some(_) => (&*result, format!("%r = call {result} @{symbol}({args})\nstore {result} %r, {result}* %out")),
            None => ("i8", format!("call void @{symbol}({args})")),
        };
        text += &format!(
            "declare {result} @{symbol}({types})\ndefine void @k{index}({args}, {out}* %out) {{\n{body}\nret void\n}}\n\
             !{index} = !{{void ({types}, {out}*)* @k{index}, !\"kernel\", i32 1}}\n"
        );
        used.push(format!("i8* bitcast (void ({types}, {out}*)* @k{index} to i8*)"));
    }
    // The link-time optimiser drops any other kernel.
    text += &format!(
        "@llvm.used = appending global [{} x i8*] [{}], section \"llvm.metadata\"\n",
        used.len(),
        used.join(", ")
    );
    let (count, notes) =
        (exports.len(), Vec::from_iter((0..exports.len()).map(|index| format!("!{index}"))).join(", "));
    text + &format!("!nvvm.annotations = !{{{notes}}}\n!nvvmir.version = !{{!{count}}}\n!{count} = !{{i32 2, i32 0}}\n")
}

#[test]
fn libnvvm_compiles_every_export_for_gpus_before_and_from_blackwell() {
    let for_lto = package("nvidia-nvjitlink").join("local/lib/python3.11/dist-packages/nvidia/cu13/lib");
    let libraries = [
        package("nvidia-cuda-nvcc-cu12").join("nvidia/cuda_nvcc/nvvm/lib64/libnvvm.so"),
        package("nvidia-nvvm").join("nvidia/cu13/lib/libnvvm.so.4"),
        for_lto.join("libnvvm.so.4"),
    ];
    // Numba links by way of LTO, which in CUDA 13.0 knows fewer intrinsics.
    let ways =
        [(0, 90, 0, None, false), (0, 100, 1, None, false), (1, 100, 0, LEVELS[3], false), (2, 90, 1, None, true)];
    for (library, gpu, flushes, level, is_lto) in ways {
        let (folder, file) = toolkit(level);
        let module = folder.path().join("kernels.ll");
        fs::write(&module, llvm_kernels()).unwrap();
        let mut nvvm = script("with_nvvm.py");
        nvvm.args([&libraries[library], &file, &module])
            .args([format!("-arch=compute_{gpu}"), format!("-ftz={flushes}")]);
        let ptx =
            stdout_of(nvvm.args(is_lto.then_some("-gen-lto")).env("NVJITLINK", for_lto.join("libnvJitLink.so.13")));
        assert_eq!(ptx.matches(".entry").count(), 349);
        assert_eq!(ptx.contains("add.rz.ftz.f32"), flushes == 1);
        assert_complete(&ptx, folder.path(), &format!("sm_{gpu}"));
    }
}

#[test]
fn triton_compiles_every_export_without_pointers_and_flushes() {
    let (folder, file) = toolkit(None);
    let spelled = |ty: Primitive| format!("{}{}", if ty.format().is_some() { "fp" } else { "int" }, ty.bits());
    let line = |export: &Export| {
        let params =
            export.params.iter().map(|param| if let &Param::Value(ty) = param { Some(spelled(ty)) } else { None });
        Some(format!(
            "{} {} {}\n",
            export.symbol(),
            spelled(export.result?),
            params.collect::<Option<Vec<_>>>()?.join(" ")
        ))
    };
    let list = folder.path().join("exports");
    fs::write(&list, libdevice::exports().iter().filter_map(line).collect::<String>()).unwrap();
    let mut triton = script("with_triton.py");
    triton
        .env("PYTHONPATH", package("triton"))
        .env("TRITON_CACHE_DIR", folder.path())
        .env("TRITON_LIBDEVICE_PATH", file);
    // Triton goes on to assemble the PTX.
    let ptx = stdout_of(triton.stdin(File::open(list).unwrap()));
    assert!(ptx.contains("kernlib") && ptx.contains("add.rz.ftz.f32") && ptx.contains("tanh.approx"));
}

#[test]
fn clang_finds_the_file_and_compiles_every_export_as_its_header_declares_it() {
    let kernel = |export: &Export| {
        let param = |(param, n): (&Param, u8)| match *param {
            Param::Value(ty) => format!("{ty} a{n}"),
            Param::In(Primitive::Char) => format!("const signed char *a{n}"),
            Param::In(ty) | Param::Out(ty) => format!("{ty} *a{n}"),
        };
        let params = Vec::from_iter(export.params.iter().zip(0..).map(param)).join(", ");
        let args = Vec::from_iter((0..export.params.len()).map(|n| format!("a{n}"))).join(", ");
        let (out, store) = export.result.map_or(("void", ""), |ty| (ty.name(), "*out = "));
        format!(
            "__attribute__((global)) void k_{}({params}, {out} *out) {{ {store}{}({args}); }}\n",
            export.name,
            export.symbol()
        )
    };
    let head = "#define __device__ __attribute__((device))\n#include <__clang_cuda_libdevice_declares.h>\n\
        typedef unsigned short ushort; typedef unsigned uint; typedef unsigned long ulong;\n\
        extern \"C\" __device__ float __nv_fast_tanhf(float);\n";
    let source = head.to_owned() + &libdevice::exports().iter().map(kernel).collect::<String>();
    for (clang, flushes, level) in
        [("clang-15", true, None), ("clang-19", false, LEVELS[2]), ("clang-22", true, LEVELS[1])]
    {
        let (folder, _) = toolkit(level);
        fs::write(folder.path().join("all.cu"), &source).unwrap();
        let mut clang = tool(clang);
        clang.args([
            "--cuda-path=.",
            "-nocudainc",
            "--cuda-device-only",
            "--cuda-gpu-arch=sm_80",
            "-O2",
            "-Werror",
            "-S",
        ]);
        clang.args(flushes.then_some("-fgpu-flush-denormals-to-zero")).args(["all.cu", "-o", "-"]);
        let ptx = stdout_of(clang.current_dir(folder.path()));
        assert_eq!(ptx.contains("add.rz.ftz.f32"), flushes);
        assert_complete(&ptx, folder.path(), "sm_80");
    }
}
