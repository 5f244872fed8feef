//! What real compilers make is read, and passes LLVM's verifier.

use super::{assert_holds, file, options, verified_text, verify};
use kernlib_llvm::Release;
use kernlib_spirv::read::{Environment, Options, read};
use kernlib_testkit::{stdout_of, tool};
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

const PIGLIT: &str = "/usr/lib/x86_64-linux-gnu/piglit";

/// The SPIR-V that clang 15 and the Khronos translator make of the file `name` beside this one.
pub fn translated(name: &str, flags: &[&str]) -> Vec<u8> {
    let (bitcode, module) = (file(""), file(""));
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/spirv/read").join(name);
    let form = ["-c", "-emit-llvm", "-target", "spir64", "-Xclang", "-no-opaque-pointers", "-o"];
    stdout_of(tool("clang-15").args(flags).arg(source).args(form).arg(bitcode.path()));
    stdout_of(tool("llvm-spirv-15").arg(bitcode.path()).arg("-o").arg(module.path()));
    fs::read(module).unwrap()
}

/// Asserts that clang's header for `language` has each mangled symbol that `text` declares. Gives their number.
#[track_caller]
pub fn assert_clang_declares(text: &str, language: &[&str]) -> usize {
    let header = ["-x", "cl", "-target", "spir64", "-cl-no-stdinc", "-include", "opencl-c.h", "-fsyntax-only"];
    let tree = stdout_of(tool("clang-22").args(language).args(header).args(["-Xclang", "-ast-dump=json", "/dev/null"]));
    let declared: HashSet<&str> = tree.split('"').filter(|word| word.starts_with("_Z")).collect();
    let declarations = text.lines().filter(|line| line.starts_with("declare "));
    let symbols: Vec<&str> =
        declarations.filter_map(|line| line.split(['@', '(']).find(|part| part.starts_with("_Z"))).collect();
    assert_eq!(symbols.iter().copied().filter(|symbol| !declared.contains(symbol)).collect::<Vec<_>>(), [""; 0]);
    symbols.len()
}

#[test]
fn builtins_have_the_symbols_that_clang_gives_them() {
    let module = translated("builtins.cl", &["-cl-std=CL2.0", "-O1"]);
    assert!(assert_clang_declares(&verified_text(&module, &options(Environment::OpenCl20)), &["-cl-std=CL2.0"]) > 100);
}

#[test]
fn debug_information_survives_in_each_release() {
    let module = translated("debug.clcpp", &["-g", "-O0"]);
    for release in [15, 19, 22].map(|major| Release::new(major).unwrap()) {
        let expected = [
            "distinct !DISubprogram(name: \"square\", linkageName: \"_Z6squarei\"",
            "!DILocalVariable(name: \"out\", arg: 1",
            "distinct !DIGlobalVariable(name: \"total\"",
            "!DIEnumerator(name: \"Green\", value: 2)",
            "!DITemplateValueParameter(name: \"N\"",
            "!DINamespace(name: \"shapes\"",
            "DW_TAG_inheritance",
            "size: 128, flags: DIFlagVector",
            "!DILocation(line: 20, column: 9",
            if release.major() == 15 { "call void @llvm.dbg.declare(metadata ptr" } else { "#dbg_declare(ptr" },
        ];
        assert_holds(&verified_text(&module, &Options { release, ..Options::default() }), &expected);
    }
}

#[test]
fn debians_libclc_is_read() {
    for path in ["/usr/lib/clc/spirv64-mesa3d-.spv", "/usr/lib/clc/spirv-mesa3d-.spv"] {
        let translation = read(&fs::read(path).unwrap(), &Options::default()).unwrap();
        assert!(translation.module.functions.len() > 1000);
        verify(&translation.bitcode().unwrap(), Release::default(), "-disable-output");
    }
}

fn kernels_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut kernels: Vec<_> =
        paths.flat_map(|path| if path.is_dir() { kernels_under(&path) } else { vec![path] }).collect();
    kernels.retain(|path| path.extension().is_some_and(|ending| ending == "cl"));
    kernels.sort();
    kernels
}

/// Reads every `step`th of piglit's kernels at both levels, if clang compiles it. Gives the number of modules.
fn read_piglit(step: usize) -> usize {
    let (module, mut count) = (file(""), 0);
    for (kernel, level) in
        kernels_under(PIGLIT.as_ref()).iter().step_by(step).flat_map(|kernel| [(kernel, "-O0"), (kernel, "-O2")])
    {
        let mut clang = tool("clang-22");
        clang
            .args(["--target=spirv64", "-c", "-fno-crash-diagnostics", level])
            .arg(kernel)
            .arg("-o")
            .arg(module.path());
        if clang.output().unwrap().status.success() {
            println!("{} {level}", kernel.display());
            let translation = read(&fs::read(&module).unwrap(), &Options::default()).unwrap();
            verify(&translation.bitcode().unwrap(), Release::default(), "-disable-output");
            count += 1;
        }
    }
    count
}

#[test]
fn a_sample_of_piglits_kernels_is_read() {
    assert!(read_piglit(12) > 70);
}

#[test]
#[ignore = "takes minutes"]
fn all_of_piglits_kernels_are_read() {
    assert!(read_piglit(1) > 1000);
}
