//! The reader, on SPIR-V that is written here or made by real compilers.

mod forms;
mod grammar;
mod producers;
mod refusals;
mod running;
mod translations;

use kernlib_llvm::Release;
use kernlib_spirv::read::{Environment, Options, read};
use kernlib_testkit::{stdout_of, tool};
use std::fs;
use tempfile::NamedTempFile;

const ENVIRONMENTS: [Environment; 4] =
    [Environment::OpenCl12, Environment::OpenCl20, Environment::SpirvIr, Environment::Kernlib];

fn options(environment: Environment) -> Options {
    Options { environment, ..Options::default() }
}

fn file(bytes: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    file
}

/// The module for `text`, in which a semicolon also ends a line.
#[track_caller]
fn assemble(text: &str) -> Vec<u8> {
    let (source, module) = (file(text.replace(';', "\n")), file(""));
    stdout_of(tool("spirv-as").arg(source.path()).arg("-o").arg(module.path()));
    fs::read(module).unwrap()
}

/// A module with the kernel `k`, whose parameters are `%out`, a pointer to integers, the integer `%x` and the float `%y`.
#[derive(Clone, Copy, Default)]
struct Kernel<'a> {
    /// Execution modes, names and decorations.
    notes: &'a str,
    /// Types, constants and variables.
    globals: &'a str,
    code: &'a str,
}

impl Kernel<'_> {
    #[track_caller]
    fn assemble(self) -> Vec<u8> {
        let Self { notes, globals, code } = self;
        assemble(&format!(
            r#"OpCapability Addresses; OpCapability Kernel; %std = OpExtInstImport "OpenCL.std"
            OpMemoryModel Physical64 OpenCL; OpEntryPoint Kernel %k "k"; {notes}
            OpName %out "out"; OpName %x "x"; OpName %y "y"
            %void = OpTypeVoid; %bool = OpTypeBool; %int = OpTypeInt 32 0; %long = OpTypeInt 64 0
            %float = OpTypeFloat 32; %float2 = OpTypeVector %float 2; %pair = OpTypeStruct %int %int
            %ints = OpTypePointer CrossWorkgroup %int; %type = OpTypeFunction %void %ints %int %float
            %zero = OpConstant %int 0; %one = OpConstant %int 1; %two = OpConstant %int 2; {globals}
            %k = OpFunction %void None %type
            %out = OpFunctionParameter %ints; %x = OpFunctionParameter %int; %y = OpFunctionParameter %float
            %entry = OpLabel; {code}; OpReturn; OpFunctionEnd"#
        ))
    }
}

/// What `module` becomes, as the LLVM of `options` prints it once its verifier is content.
#[track_caller]
fn verified_text(module: &[u8], options: &Options) -> String {
    let translation = read(module, options).unwrap_or_else(|error| panic!("{error}"));
    verify(&translation.bitcode().unwrap(), options.release, "-S")
}

#[track_caller]
fn verify(bitcode: &[u8], release: Release, output: &str) -> String {
    let bitcode = file(bitcode);
    // Without this LLVM would drop faulty debug information and go on.
    let strictly = (release.major() > 15).then_some("-disable-auto-upgrade-debug-info");
    stdout_of(tool(&format!("opt-{release}")).args(["-passes=verify", output]).args(strictly).arg(bitcode.path()))
}

#[track_caller]
fn assert_holds(text: &str, expected: &[&str]) {
    expected.iter().for_each(|part| assert!(text.contains(part), "`{part}` is not in\n{text}"));
}
