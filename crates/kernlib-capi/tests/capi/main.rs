//! The installed library, as C compilers use it. `judge.c` holds each program's results against libm's long double.

#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

mod exceptions;
mod ispc;
mod special;

use kernlib_testkit::{stdout_of, tool};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// A processor for compilers to aim at.
struct Processor {
    march: &'static str,
    /// Its letter in the vector ABI.
    letter: char,
    floats: usize,
    is_here: fn() -> bool,
}

const PROCESSORS: [Processor; 4] = [
    Processor { march: "x86-64", letter: 'b', floats: 4, is_here: || true },
    Processor { march: "sandybridge", letter: 'c', floats: 8, is_here: || is_x86_feature_detected!("avx") },
    Processor { march: "x86-64-v3", letter: 'd', floats: 8, is_here: || is_x86_feature_detected!("avx2") },
    Processor { march: "x86-64-v4", letter: 'e', floats: 16, is_here: || is_x86_feature_detected!("avx512dq") },
];

impl Processor {
    fn all_here() -> impl Iterator<Item = &'static Self> {
        PROCESSORS.iter().filter(|processor| (processor.is_here)())
    }

    fn flags(&self) -> String {
        format!("-O3 -march={} -mtune=generic -mprefer-vector-width={}", self.march, 32 * self.floats)
    }
}

fn installer() -> Command {
    let mut installer = Command::new(env!("CARGO_BIN_EXE_install-kernlib-c"));
    installer.env_remove("DESTDIR");
    installer
}

/// The library, installed under a prefix with a space and an accent.
struct Installed(TempDir);

impl Installed {
    fn new() -> Self {
        let prefix = TempDir::with_prefix("kernlib é ").unwrap();
        stdout_of(installer().arg("--prefix").arg(prefix.path()));
        Self(prefix)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Builds the program of `judge.c` and the loops in `source`. With `-ffast-math`, it flushes subnormals when it runs.
    fn build(&self, compiler: &str, flags: &str, source: &str, ulp: u32) -> PathBuf {
        let linking = if flags.contains("-static") { "--static" } else { "" };
        let script = format!(
            r#"set -e
            eval "set -- $(pkg-config --cflags --libs {linking} kernlib)"
            cc -c -DULP={ulp} "$SOURCES/judge.c"
            {compiler} {flags} "$SOURCES/{source}" judge.o "$@" -lm -o program"#
        );
        stdout_of(
            Command::new("sh")
                .args(["-c", &script])
                .current_dir(self.0.path())
                .env("SOURCES", Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/capi"))
                .env("PKG_CONFIG_PATH", self.path("lib/pkgconfig")),
        );
        self.path("program")
    }

    /// Runs a program, which fails on a wrong result, and gives the symbols that the loader bound to our library.
    fn run(&self, program: &mut Command) -> BTreeSet<String> {
        let output = program.env("LD_LIBRARY_PATH", self.path("lib")).env("LD_DEBUG", "bindings").output().unwrap();
        assert!(output.status.success(), "{program:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stdout));
        let symbol = |line: &str| {
            Some(line.split_once("libkernlib_c.so [0]: normal symbol `")?.1.split_once('\'')?.0.to_owned())
        };
        String::from_utf8_lossy(&output.stderr).lines().filter_map(symbol).collect()
    }
}

fn vector_names(library: &Path) -> BTreeSet<String> {
    let listing = stdout_of(tool("nm").args(["--dynamic", "--defined-only", "--format=just-symbols"]).arg(library));
    listing
        .lines()
        .filter(|name| name.starts_with("_ZGV"))
        .map(|name| name.split('@').next().unwrap().to_owned())
        .collect()
}

fn names_of_libmvec() -> BTreeSet<String> {
    vector_names(Path::new(stdout_of(tool("cc").arg("-print-file-name=libmvec.so.1")).trim()))
}

const GCC_VECTORISES: &str = "-ffast-math -fopenmp-simd -fno-builtin-sincos -fno-builtin-sincosf";

#[test]
fn the_library_has_all_216_names_of_libmvec() {
    let ours = vector_names(&Installed::new().path("lib/libkernlib_c.so"));
    assert_eq!(ours.len(), 216);
    assert_eq!(ours, names_of_libmvec());
}

#[test]
fn plain_loops_vectorised_by_gcc_call_the_names_of_libmvec_and_get_right_results() {
    let installed = Installed::new();
    for processor in Processor::all_here() {
        let program = installed.build("gcc", &format!("{} {GCC_VECTORISES}", processor.flags()), "plain_loops.c", 4);
        let mut expected = names_of_libmvec();
        expected.retain(|name| name.starts_with(&format!("_ZGV{}", processor.letter)));
        // With AVX alone gcc does not make eight pointers at once, and takes the narrower form of this one.
        if expected.remove("_ZGVcN8vvv_sincosf") {
            expected.insert("_ZGVbN4vvv_sincosf".to_owned());
        }
        assert_eq!(installed.run(&mut Command::new(program)), expected);
    }
}

#[test]
fn plain_loops_vectorised_by_clang_call_the_names_of_svml_and_get_right_results() {
    let installed = Installed::new();
    for processor in Processor::all_here() {
        let flags = format!("{} -fno-math-errno -fveclib=SVML", processor.flags());
        let bound = installed.run(&mut Command::new(installed.build("clang-22", &flags, "plain_loops.c", 4)));
        for name in ["sin", "cos", "tan", "pow", "exp", "exp2", "log", "log2", "log10"] {
            for symbol in
                [format!("__svml_{name}f{}", processor.floats), format!("__svml_{name}{}", processor.floats / 2)]
            {
                assert!(bound.contains(&symbol), "{symbol} is not among {bound:?}");
            }
        }
    }
}

#[test]
fn the_ha_names_of_svml_are_within_one_ulp_and_the_others_within_four() {
    let installed = Installed::new();
    for processor in Processor::all_here() {
        for (form, ulp) in [("", 4), ("_ha", 1)] {
            let lanes = format!("-DFLOATS={} -DDOUBLES={}", processor.floats, processor.floats / 2);
            let program = installed.build(
                "clang-22",
                &format!("{} {lanes} -DFORM={form}", processor.flags()),
                "svml_calls.c",
                ulp,
            );
            assert_eq!(installed.run(&mut Command::new(program)).len(), 54);
        }
    }
}

#[test]
fn the_narrower_forms_run_on_processors_without_avx2() {
    let installed = Installed::new();
    for (emulated, processor) in
        [("core2duo", &PROCESSORS[0]), ("Nehalem", &PROCESSORS[0]), ("SandyBridge", &PROCESSORS[1])]
    {
        // Without fused multiply-add the promise is OpenCL's limit, which is at most 16 ULP for these.
        let program = installed.build("gcc", &format!("{} {GCC_VECTORISES}", processor.flags()), "plain_loops.c", 16);
        assert_eq!(installed.run(tool("qemu-x86_64").args(["-cpu", emulated]).arg(program)).len(), 54);
    }
}

#[test]
fn the_array_functions_link_statically_from_cpp_and_work_in_place() {
    let installed = Installed::new();
    let program = installed.build("clang++-22", "-std=c++20 -Wall -Werror -static", "array_calls.cpp", 1);
    assert_eq!(stdout_of(&mut Command::new(program)), "");
}

#[test]
fn destdir_moves_the_files_but_not_the_prefix_that_they_name() {
    let staging = TempDir::new().unwrap();
    stdout_of(installer().args(["--prefix", "/opt/kernlib"]).env("DESTDIR", staging.path()));
    let description = std::fs::read_to_string(staging.path().join("opt/kernlib/lib/pkgconfig/kernlib.pc")).unwrap();
    assert!(description.starts_with("prefix=/opt/kernlib\n"), "{description}");
}

#[test]
fn a_prefix_that_cannot_be_written_is_named_in_the_error() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let output = installer().arg("--prefix").arg(file.path()).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains(&format!("cannot write {}", file.path().display())));
}

#[test]
fn an_install_that_cannot_finish_leaves_the_old_header() {
    let prefix = TempDir::new().unwrap();
    let header = prefix.path().join("include/kernlib.h");
    for folder in ["include", "lib/libkernlib_c.a"] {
        std::fs::create_dir_all(prefix.path().join(folder)).unwrap();
    }
    std::fs::write(&header, "old").unwrap();
    assert_eq!(installer().arg("--prefix").arg(prefix.path()).output().unwrap().status.code(), Some(1));
    assert_eq!(stdout_of(tool("find").arg(prefix.path()).args(["-type", "f"])), format!("{}\n", header.display()));
    assert_eq!(std::fs::read(header).unwrap(), b"old");
}

#[test]
#[ignore = "needs ../shared"]
fn both_libraries_have_each_symbol_of_the_shared_release() {
    let released = std::fs::read_to_string(kernlib_testkit::released("c-symbols.txt")).unwrap();
    assert!(released.lines().count() > 1000);
    let installed = Installed::new();
    for (library, table) in [("lib/libkernlib_c.so", "--dynamic"), ("lib/libkernlib_c.a", "--extern-only")] {
        let listing =
            stdout_of(tool("nm").args([table, "--defined-only", "--format=just-symbols"]).arg(installed.path(library)));
        let ours: BTreeSet<&str> = listing.lines().collect();
        assert_eq!(Vec::from_iter(released.lines().filter(|symbol| !ours.contains(symbol))), [""; 0], "{library}");
    }
}
