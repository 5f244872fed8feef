//! PoCL runs piglit's programs from SPIR-V, with our reader in place of Khronos's.

use crate::Workshop;
use kernlib_testkit::rusticl::{PIGLIT, Verdicts};
use kernlib_testkit::{package, root, stdout_of, tool};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// What PoCL calls, as it is built with LLVM 19.
const TRANSLATOR: &str = "llvm-spirv-19";

const PROGRAMS: &str = "tests/cl/program/execute";

/// A folder with our reader under the translator's name, and the library that turns source into `module.spv`.
struct Pocl(Workshop);

impl Pocl {
    fn new() -> Self {
        let shop = Workshop::new();
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_kernlib"), shop.path(TRANSLATOR)).unwrap();
        let mut cc = tool("cc");
        cc.args(["-shared", "-fPIC", "-idirafter"]).arg(package("pocl-cpu").join("include"));
        stdout_of(
            cc.arg(root().join("crates/kernlib-cli/tests/cli/as_spirv.c")).arg("-o").arg(shop.path("as_spirv.so")),
        );
        Self(shop)
    }

    fn ours(&self) -> PathBuf {
        self.0.path(TRANSLATOR)
    }

    /// Makes `module.spv` as most producers do, and tells whether that worked.
    fn produce(&self, program: &Path) -> bool {
        let text = fs::read_to_string(program).unwrap();
        let options = text.lines().find_map(|line| line.strip_prefix("build_options:")).unwrap_or("");
        let mut clang = tool("clang-19");
        clang.args(["--target=spir64", "-O1", "-c", "-emit-llvm", "-o", "module.bc"]).args(options.split_whitespace());
        let mut translator = Command::new(khronos());
        [clang.arg(program), translator.arg("module.bc")]
            .into_iter()
            .all(|step| step.current_dir(self.0.path("")).output().unwrap().status.success())
    }

    fn piglit(&self, reader: &Path, program: &Path) -> Command {
        let mut piglit = Command::new(Path::new(PIGLIT).join("bin/cl-program-tester"));
        piglit.arg(program).env("LD_PRELOAD", self.0.path("as_spirv.so")).env("MODULE", self.0.path("module.spv"));
        piglit.env("OCL_ICD_VENDORS", package("pocl-cpu").join("lib/libpocl.so.2")).env("POCL_PATH_LLVM_SPIRV", reader);
        piglit.env("POCL_KERNEL_CACHE", "0").env("POCL_CACHE_DIR", self.0.path("cache"));
        piglit
    }
}

pub fn khronos() -> PathBuf {
    package("pocl-cpu").join("bin").join(TRANSLATOR)
}

#[test]
#[ignore = "needs PoCL from conda-forge"]
fn conda_forge_pocl_passes_a_program_of_each_kind() {
    let pocl = Pocl::new();
    for name in [
        "execute/calls-struct.cl",
        "execute/local-memory.cl",
        "execute/program-scope-arrays.cl",
        "execute/switch-case.cl",
        "execute/image-read-2d.cl",
        "execute/builtin/atomic/atomic_cmpxchg-local.cl",
    ] {
        let program = Path::new(PIGLIT).join("tests/cl/program").join(name);
        assert!(pocl.produce(&program), "{name}");
        let verdicts = Verdicts::of(&mut pocl.piglit(&pocl.ours(), &program));
        assert!(verdicts.passed(Verdicts::WHOLE), "{}", verdicts.log);
    }
}

const SPECIALISED: &str = r#"
OpCapability Addresses
OpCapability Kernel
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %k "k"
OpDecorate %scale SpecId 7
%void = OpTypeVoid
%float = OpTypeFloat 32
%pointer = OpTypePointer CrossWorkgroup %float
%type = OpTypeFunction %void %pointer
%scale = OpSpecConstant %float 2
%k = OpFunction %void None %type
%out = OpFunctionParameter %pointer
%entry = OpLabel
OpStore %out %scale
OpReturn
OpFunctionEnd
"#;

#[test]
#[ignore = "needs PoCL from conda-forge"]
fn conda_forge_pocl_sets_a_specialisation_constant_through_the_reader_that_it_is_given() {
    let expectation = "/*!\n[config]\nkernel_name: k\ndimensions: 1\nglobal_size: 1 0 0\n\
                       [test]\narg_out: 0 buffer float[1] -0.5\n!*/\n";
    let pocl = Pocl(Pocl::new().0.with("module.spvasm", SPECIALISED).with("k.cl", expectation));
    let mut assembler = tool("spirv-as");
    stdout_of(
        assembler.current_dir(pocl.0.path("")).args("--target-env spv1.2 module.spvasm -o module.spv".split(' ')),
    );
    for (reader, constant, passes) in
        [(pocl.ours(), "-0.5", true), (pocl.ours(), "2", false), ("/bin/false".into(), "-0.5", false)]
    {
        let verdicts = Verdicts::of(pocl.piglit(&reader, &pocl.0.path("k.cl")).env("CONSTANT", constant));
        assert_eq!(verdicts.passed(Verdicts::WHOLE), passes, "{}", verdicts.log);
    }
}

#[test]
#[ignore = "takes minutes; docs/spirv.md has the command"]
fn every_program_that_passes_with_khronoss_reader_passes_with_ours() {
    let pocl = Pocl::new();
    let found = stdout_of(tool("find").arg(Path::new(PIGLIT).join(PROGRAMS)).args(["-name", "*.cl"]));
    let (mut tried, mut passed, mut worse) = (0, 0, Vec::new());
    for program in found.lines().map(Path::new).filter(|program| pocl.produce(program)) {
        tried += 1;
        let ours = Verdicts::of(&mut pocl.piglit(&pocl.ours(), program));
        if ours.passed(Verdicts::WHOLE) {
            passed += 1;
            continue;
        }
        let theirs = Verdicts::of(&mut pocl.piglit(&khronos(), program));
        println!("{}: {:?}", program.display(), [&ours, &theirs].map(|each| each.by_name.get(Verdicts::WHOLE)));
        if theirs.by_name.keys().any(|name| theirs.passed(name) && !ours.passed(name)) {
            println!("{}", ours.log);
            worse.push(program);
        }
    }
    println!("{passed} of {tried} programs pass, and {} more did not become SPIR-V", found.lines().count() - tried);
    assert!(worse.is_empty() && 2 * passed > tried, "{worse:?}");
}
