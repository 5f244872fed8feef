//! clspv compiles kernels with our files in place of libclc. The values are tested with `kernlib check`.

use crate::clang::{CLSPV, Client, scratch};
use kernlib_builtins::{ClType, Object, Overload, OverloadBody};
use kernlib_ir::{AddressSpace, Primitive};
use kernlib_testkit::{clspv, stdout_of, tool};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Instant;

const CLSPV_32: Client = Client { target: "clspv--", ..CLSPV };

/// clspv's time grows faster than a file's length.
const KERNELS_IN_A_FILE: usize = 40;

static OURS: LazyLock<PathBuf> = LazyLock::new(|| {
    let libraries = [CLSPV_32, CLSPV].map(|client| fs::read(client.library()).unwrap());
    clspv::install(&scratch("clspv-compiles"), Some([&libraries[0], &libraries[1]]))
});

fn overloads(client: Client) -> impl Iterator<Item = Overload<'static>> {
    client.target().exports().into_iter().map(|export| export.overload)
}

fn values(overload: &Overload) -> impl Iterator<Item = (Primitive, u16)> {
    let value = |ty: &ClType| {
        if let &ClType::Value(Object::Lanes(element, lanes)) = ty { Some((element, lanes)) } else { None }
    };
    overload.params.iter().chain(&overload.result).filter_map(value)
}

fn is_scalar(overload: &Overload) -> bool {
    values(overload).all(|(_, lanes)| lanes == 1)
}

/// A kernel that calls `overload` and keeps all its results. Each has an array of its own.
fn kernel(number: usize, overload: &Overload) -> String {
    let (mut arrays, mut args) = (Vec::new(), Vec::new());
    let (mut before, mut after) = (String::new(), String::new());
    for (n, ty) in overload.params.iter().enumerate() {
        let (object, arg) = match *ty {
            ClType::Value(Object::Size) => ("uint".to_owned(), format!("a{n}[0]")),
            // A device without memory of 16 bits takes no array of halves.
            ClType::Pointer(AddressSpace::Global, ..) if overload.result.is_none() => {
                ("uint".to_owned(), format!("(global half *)a{n}"))
            }
            ClType::Pointer(AddressSpace::Global, _, object) => (object.to_string(), format!("a{n}")),
            ClType::Pointer(space, _, object) => {
                before = format!("{} {object} own[16];", if space == AddressSpace::Local { "local" } else { "" });
                after = format!("a{n}[0] = own[0];");
                (object.to_string(), "own".to_owned())
            }
            _ => (ty.to_string(), format!("a{n}[0]")),
        };
        arrays.push(format!("global {object} *a{n}"));
        args.push(arg);
    }
    arrays.extend(overload.result.map(|result| format!("global {result} *result")));
    let keep = if overload.result.is_some() { "*result =" } else { "" };
    // clang no longer declares the scalar `vstorea_half`, which libclc still defines.
    let is_undeclared = overload.name.starts_with("vstorea") && is_scalar(overload);
    let declaration = if is_undeclared { format!("__attribute__((overloadable)) {overload};") } else { String::new() };
    format!(
        "{declaration}kernel void k{number}({}) {{ {before} {keep} {}({}); {after} }}\n",
        arrays.join(", "),
        overload.name,
        args.join(", ")
    )
}

/// The capabilities that kernels which call `overloads` need, or else what clspv or the validator said.
fn compile(clspv: &Path, overloads: &[Overload], options: &str) -> Result<BTreeSet<String>, String> {
    let folder = tempfile::tempdir().unwrap();
    let kernels: String = overloads.iter().enumerate().map(|(number, overload)| kernel(number, overload)).collect();
    let half = if options.contains("-fp16=0") { "" } else { "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" };
    fs::write(folder.path().join("k.cl"), half.to_owned() + &kernels).unwrap();
    let run = |command: &mut Command| {
        let output = command.current_dir(&folder).output().unwrap();
        let complaint = || format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
        output.status.success().then_some(()).ok_or_else(complaint)
    };
    run(Command::new(clspv).args(["-long-vector", "-w", "k.cl", "-o", "k.spv"]).args(options.split_whitespace()))?;
    run(tool("spirv-val").args(["--target-env", "vulkan1.1", "k.spv"]))?;
    let text = stdout_of(tool("spirv-dis").arg("k.spv").current_dir(&folder));
    Ok(text.lines().filter_map(|line| line.trim().strip_prefix("OpCapability ")).map(String::from).collect())
}

/// The capabilities that `overloads` need between them. Panics with each that does not give valid SPIR-V.
#[track_caller]
fn capabilities(overloads: impl Iterator<Item = Overload<'static>>, options: &str) -> BTreeSet<String> {
    fn each_failure(some: &[Overload], options: &str) -> Vec<Result<BTreeSet<String>, String>> {
        match (compile(&OURS, some, options), some) {
            (Ok(needed), _) => vec![Ok(needed)],
            (Err(complaint), [one]) => vec![Err(format!("{one}: {complaint}"))],
            (Err(complaint), _) => {
                let parts: Vec<_> =
                    some.chunks(some.len().div_ceil(2)).flat_map(|half| each_failure(half, options)).collect();
                if parts.iter().all(Result::is_ok) {
                    vec![Err(format!("from {} on: {complaint}", some[0]))]
                } else {
                    parts
                }
            }
        }
    }
    let overloads: Vec<_> = overloads.collect();
    assert!(!overloads.is_empty());
    let outcomes: Vec<_> =
        overloads.par_chunks(KERNELS_IN_A_FILE).flat_map(|some| each_failure(some, options)).collect();
    let failures: Vec<String> = outcomes.iter().filter_map(|outcome| outcome.clone().err()).collect();
    assert!(failures.is_empty(), "{} fail with `{options}`:\n{}", failures.len(), failures.join("\n"));
    outcomes.into_iter().flatten().flatten().collect()
}

#[test]
fn every_scalar_and_a_sample_of_the_vectors_compile() {
    let mut random = fastrand::Rng::with_seed(1);
    capabilities(overloads(CLSPV_32).filter(|overload| is_scalar(overload) || random.u8(..50) == 0), "");
    capabilities(overloads(CLSPV).filter(|_| random.u8(..100) == 0), "-arch=spir64");
}

#[test]
#[ignore = "`cargo xtask clspv` runs it"]
fn every_symbol_compiles() {
    capabilities(overloads(CLSPV_32), "");
    capabilities(overloads(CLSPV), "-arch=spir64");
}

#[test]
#[ignore = "`cargo xtask clspv` runs it"]
fn every_scalar_compiles_in_each_mode() {
    for options in ["-O0", "-O3", "-cl-fast-relaxed-math"] {
        capabilities(overloads(CLSPV_32).filter(is_scalar), options);
    }
    // With generic pointers, clspv crashes on `remquo` of half, also with libclc.
    let is_known_to_clspv =
        |overload: &Overload| overload.name != "remquo" || overload.result != Some(Primitive::Half.into());
    capabilities(overloads(CLSPV_32).filter(is_scalar).filter(is_known_to_clspv), "-cl-std=CL2.0 -inline-entry-points");
    // clspv then drops the library's body of some builtins. Its own for double and for `frexp` are not valid.
    let has_valid_native_form = |overload: &Overload| {
        overload.name != "frexp" && values(overload).all(|(element, _)| element != Primitive::Double)
    };
    capabilities(overloads(CLSPV_32).filter(is_scalar).filter(has_valid_native_form), "-cl-native-math");
}

#[test]
fn the_math_of_float_needs_nothing_that_a_device_may_lack() {
    let is_float_math = |overload: &Overload| {
        let is_math = matches!(overload.body, OverloadBody::Lanewise { .. }) && !overload.name.starts_with("convert");
        is_math && is_scalar(overload) && values(overload).all(|(element, _)| element.bits() == 32)
    };
    assert_eq!(Vec::from_iter(capabilities(overloads(CLSPV_32).filter(is_float_math), "")), ["Shader"]);
}

#[test]
fn vstore_half_needs_no_arithmetic_of_16_bits() {
    let is_global = |ty: &ClType| matches!(ty, ClType::Pointer(AddressSpace::Global, ..));
    let stores = || {
        let is_chosen = |name: &str| name.starts_with("vstore") && !name.contains(['8', '6']);
        overloads(CLSPV_32).filter(move |overload| is_chosen(&overload.name) && overload.params.iter().any(is_global))
    };
    assert!(!capabilities(stores(), "-fp16=0").contains("Float16"));
    let of_floats = stores().filter(|overload| values(overload).all(|(element, _)| element == Primitive::Float));
    assert_eq!(Vec::from_iter(capabilities(of_floats, "-fp16=0 -no-16bit-storage=ssbo")), ["Shader"]);
}

#[test]
fn no_table_is_taken_for_a_local_array() {
    let (source, output) = (scratch("clspv-local.cl"), scratch("clspv-local.spv"));
    let reverse = "kernel void reverse(global int *p) {
        local int a[16]; size_t i = get_local_id(0); a[i] = p[i]; barrier(CLK_LOCAL_MEM_FENCE); p[i] = a[15 - i];
    }";
    fs::write(&source, format!("{reverse} kernel void wave(global float *p) {{ *p = sin(*p); }}")).unwrap();
    stdout_of(Command::new(&*OURS).arg(source).arg("-o").arg(&output));
    stdout_of(tool("spirv-val").arg(output));
}

/// Otherwise older releases of clspv copy all of the file into each kernel.
#[test]
fn every_builtin_may_be_dropped() {
    let listed = stdout_of(CLSPV.tool("llvm-nm").args(["--extern-only", "--defined-only"]).arg(CLSPV.library()));
    assert_eq!(listed.lines().find(|line| !line.contains(" W _Z")), None);
}

#[test]
#[ignore = "`cargo xtask clspv` runs it"]
fn a_kernel_compiles_within_twice_the_time_that_it_takes_with_libclc() {
    let libclc = clspv::install(&scratch("clspv-libclc"), None);
    let source = scratch("clspv-timed.cl");
    for name in ["exp", "log", "sin", "powr"] {
        let overload =
            overloads(CLSPV_32).find(|each| each.name == name && each.result == Some(Primitive::Float.into()));
        fs::write(&source, kernel(0, &overload.unwrap())).unwrap();
        let once = |clspv: &Path| {
            let start = Instant::now();
            stdout_of(Command::new(clspv).arg(&source).args(["-o", "/dev/null"]));
            start.elapsed()
        };
        let (ours, theirs): (Vec<_>, Vec<_>) = (0..15).map(|_| (once(&OURS), once(&libclc))).unzip();
        let [ours, theirs] = [ours, theirs].map(|times| times.into_iter().min().unwrap());
        println!("{name}: {ours:.0?} with ours, {theirs:.0?} with libclc");
        assert!(ours < 2 * theirs);
    }
}
