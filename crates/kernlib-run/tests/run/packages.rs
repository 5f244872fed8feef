//! Other people's kernels, from the packages that `cargo xtask setup` installs, build for the CPU, NVIDIA and AMD.

use kernlib_libclc::Target;
use kernlib_run::{Accuracy, Clang, Compiler, Cpu, Device, Emit, Error, Grid, Source, cuda_target};
use kernlib_testkit::{package, stdout_of, tool};
use rayon::prelude::*;
use std::fs;
use std::path::{Path, PathBuf};

struct Package {
    name: &'static str,
    /// Within it, the folder with the kernels, and a part of the names of those that are taken.
    folder: &'static str,
    names: &'static [&'static str],
    /// What its host code defines, and the files that this puts before a kernel's.
    macros: &'static str,
    before: &'static [&'static str],
}

const ALL: &[&str] = &[".cl"];

const PACKAGES: [Package; 6] = [
    Package { name: "darktable", folder: "usr/share/darktable/kernels", names: ALL, macros: "", before: &[] },
    Package {
        name: "gputools",
        folder: "gputools",
        names: ALL,
        macros: "DTYPE=float TYPENAME=float READ_IMAGE=read_imagef",
        before: &[],
    },
    Package {
        name: "hashcat-data",
        folder: "usr/share/hashcat/OpenCL",
        // The others are unrolled by hand, and take the CPU's back end many minutes each.
        names: &["/amp_a3.cl", "/markov_", "/shared.cl"],
        macros: "KERNEL_STATIC VENDOR_ID=0 DEVICE_TYPE=2 VECT_SIZE=1 DGST_R0=0 DGST_R1=3 DGST_R2=2 DGST_R3=1 DGST_ELEM=4 \
                 INCLUDE_PATH=. XM2S(x)=#x M2S(x)=XM2S(x) KERN_TYPE=0 ATTACK_EXEC=11 ATTACK_KERN=3 ATTACK_MODE=3",
        before: &[],
    },
    Package {
        name: "python3-pyfai",
        folder: "usr/lib/python3/dist-packages/pyFAI/resources/openCL",
        names: ALL,
        macros: "NIMAGE=1024 NBINS=100 NLUT=8 ON_CPU=0 WORKGROUP_SIZE=64 BINS=100 EPS=1e-6f",
        before: &["kahan.cl", "doubleword.cl"],
    },
    Package {
        name: "python3-silx",
        folder: "usr/lib/python3/dist-packages/silx/resources/opencl",
        names: ALL,
        macros: "NIMAGE=1024 IMAGE_WIDTH=64 DTYPE=float IDX_DTYPE=int IMAGE_DIMS=2 FILTER_DIMS=1",
        before: &["kahan.cl", "doubleword.cl"],
    },
    Package {
        name: "ufo-filters-data",
        folder: "usr/share/ufo",
        names: ALL,
        macros: "BOXSIZE=5 MEDIAN_BOX_SIZE=3",
        before: &[],
    },
];

fn files_in(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else { return vec![path.to_owned()] };
    let mut files: Vec<PathBuf> = entries.flat_map(|entry| files_in(&entry.unwrap().path())).collect();
    files.sort();
    files
}

/// Every `step`th file with kernels. Those that clang by itself refuses are fragments, or templates for the host.
fn programs(of: &Package, step: usize, stubs: &Path) -> Vec<(PathBuf, Source)> {
    let folder = package(of.name).join(of.folder);
    let is_taken = |file: &PathBuf| {
        file.extension().is_some_and(|ending| ending == "cl")
            && of.names.iter().any(|name| file.to_string_lossy().contains(name))
            && String::from_utf8_lossy(&fs::read(file).unwrap()).to_lowercase().contains("kernel")
    };
    let files: Vec<PathBuf> = files_in(&folder).into_iter().filter(is_taken).step_by(step).collect();
    let program = |file: PathBuf| {
        let before = of.before.iter().map(|name| folder.join(name)).filter(|first| first.exists() && *first != file);
        let options: Vec<String> = (of.macros.split_whitespace().map(|definition| format!("-D{definition}")))
            .chain([&folder, stubs].map(|folder| format!("-I{}", folder.display())))
            .chain(before.flat_map(|first| ["-include".to_owned(), first.display().to_string()]))
            .collect();
        let plain = ["--target=spir64", "-cl-std=CL3.0", "-fsyntax-only", "-Wno-everything"];
        let is_whole = tool("clang-22").args(plain).args(&options).arg(&file).output().unwrap().status.success();
        is_whole.then(|| (file.clone(), Source::read(&file).unwrap().with_options(options)))
    };
    files.into_par_iter().filter_map(program).collect()
}

/// The kernels that build for the CPU, for NVIDIA and for AMD; those that take images; and all other failures.
#[derive(Debug, Default)]
struct Tally {
    built: [usize; 3],
    with_images: usize,
    failures: Vec<String>,
}

fn build(file: &Path, source: &Source, compilers: &[Compiler; 2]) -> Tally {
    let mut tally = Tally::default();
    let mut fail =
        |place: &str, error: Error| tally.failures.push(format!("{} for {place}: {error:?}", file.display()));
    let program = match Cpu::open().unwrap().load(source, Accuracy::Fast) {
        Ok(program) => program,
        Err(error) => {
            fail("the CPU", error);
            return tally;
        }
    };
    for kernel in program.kernels() {
        let group = kernel.required_group.unwrap_or([16, 4, 1]);
        tally.with_images += usize::from(kernel.images().next().is_some());
        match program.obstacle(&kernel.name, &Grid::new(&group, Some(&group)).unwrap()) {
            Ok(_) => tally.built[0] += 1,
            Err(error) => fail(&format!("the CPU, {}", kernel.name), error),
        }
    }
    for (index, compiler, emit) in [(1, &compilers[0], Emit::Assembly), (2, &compilers[1], Emit::Object)] {
        match compiler.compile(source, emit) {
            Ok(compiled) => {
                tally.built[index] += compiled.kernels.len();
                if emit == Emit::Assembly {
                    assert_ptxas_takes(&compiled.code);
                }
            }
            Err(Error::NoImages(_)) => {}
            Err(Error::Compile { log, .. }) if log.contains("requires cl_khr_3d_image_writes") => {}
            Err(error) => fail(["NVIDIA", "AMD"][index - 1], error),
        }
    }
    tally
}

pub fn assert_ptxas_takes(ptx: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.ptx"), ptx).unwrap();
    stdout_of(tool("ptxas").args(["-arch=sm_90", "-O0", "k.ptx"]).current_dir(&folder));
}

pub fn compilers() -> [Compiler; 2] {
    let targets = [cuda_target(), Target::find("amdgcn-amd-amdhsa").unwrap()];
    targets.map(|target| Compiler::new(Clang::find().unwrap(), target, None, Accuracy::Fast).unwrap())
}

fn assert_all_build(step_in: impl Fn(&Package) -> usize) {
    // pyFAI's and silx's host code drops the line that includes this.
    let stubs = tempfile::tempdir().unwrap();
    fs::write(stubs.path().join("for_eclipse.h"), "").unwrap();
    let (compilers, mut everywhere, mut failures) = (compilers(), 0, Vec::new());
    for package in &PACKAGES {
        let programs = programs(package, step_in(package), stubs.path());
        let tallies: Vec<Tally> = programs.par_iter().map(|(file, source)| build(file, source, &compilers)).collect();
        let built: [usize; 3] = std::array::from_fn(|index| tallies.iter().map(|tally| tally.built[index]).sum());
        let with_images: usize = tallies.iter().map(|tally| tally.with_images).sum();
        eprintln!(
            "{}: {} files; CPU, NVIDIA and AMD build {built:?}; {with_images} take images",
            package.name,
            programs.len()
        );
        assert!(built[0] > 0, "nothing of {} is built", package.name);
        everywhere += built.into_iter().min().unwrap();
        failures.extend(tallies.into_iter().flat_map(|tally| tally.failures));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(everywhere >= 100, "only {everywhere} kernels are built for all three");
}

#[test]
fn a_hundred_kernels_of_six_packages_build() {
    assert_all_build(|package| if package.name == "darktable" { 6 } else { 2 });
}

#[test]
#[ignore = "takes minutes"]
fn all_kernels_of_those_packages_do() {
    assert_all_build(|_| 1);
}
