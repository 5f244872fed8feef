//! Compiles OpenCL C or SPIR-V with clang and a builtin library.
//!
//! clang runs twice. The first run parses and links, and leaves unoptimised IR, which tells the kernels' signatures
//! and any function that is missing. The second optimises it and generates code. SPIR-V needs only the second.

mod clang;
mod ir_text;

pub use clang::Clang;

use crate::{Accuracy, Error, OpenClC, Result, Signature, Source, Spirv, ptx, spirv};
use kernlib_libclc::{Family, Target};
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::NamedTempFile;

/// What the libraries for NVIDIA and AMD GCN offer beyond OpenCL C 1.2. clang declares a builtin only if told of it.
const EXTENSIONS: [&str; 17] = [
    "cl_khr_extended_bit_ops",
    "cl_khr_fp16",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_integer_dot_product",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
    "cl_khr_subgroups",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
];

/// The target whose PTX a [`Gpu`](crate::Gpu) runs.
pub fn cuda_target() -> &'static Target {
    Target::find("nvptx64--nvidiacl").expect("this is one of the targets")
}

/// The form of a [`Compiler`]'s output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Emit {
    /// PTX, or AMD's assembly language.
    Assembly,
    /// An ELF object, for AMD's GPUs.
    Object,
    /// Optimised LLVM IR, as text.
    LlvmText,
    /// Optimised LLVM IR, as bitcode.
    Bitcode,
}

/// What a [`Compiler`] makes of a program.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// The output.
    pub code: Vec<u8>,
    /// The kernels in it.
    pub kernels: Vec<Signature>,
    /// What clang warned of, if anything.
    pub warnings: String,
}

/// clang and a builtin library, for one GPU. It compiles any number of programs, from any number of threads.
pub struct Compiler {
    clang: Clang,
    target: &'static Target,
    gpu: String,
    /// That of the builtins for SPIR-V, which are linked without clang.
    level: Accuracy,
    libraries: Vec<Box<dyn AsRef<Path> + Send + Sync>>,
}

impl Compiler {
    /// With kernlib's builtins at `level`. `gpu` is clang's name for the GPU: `sm_90`, `gfx900`.
    pub fn new(clang: Clang, target: &'static Target, gpu: Option<&str>, level: Accuracy) -> Result<Self> {
        let mut compiler = Self { level, ..Self::with_libraries(clang, target, gpu, [])? };
        let library = target.library(level, compiler.clang.release())?;
        compiler.libraries.push(Box::new(scratch_file(&library)?));
        Ok(compiler)
    }

    /// With the builtins of these bitcode files, of which each may call the later ones.
    pub fn with_libraries(
        clang: Clang,
        target: &'static Target,
        gpu: Option<&str>,
        files: impl IntoIterator<Item = PathBuf>,
    ) -> Result<Self> {
        let usual_gpu = match (target.family, target.name.split('-').next()) {
            (Family::Mesa | Family::Clspv, _) => return Err(Error::NotForClang(target.name)),
            // The oldest that CUDA 13 compiles for. Later GPUs run its PTX too.
            (Family::Nvidia, _) => "sm_75",
            (_, Some("amdgcn") | None) => "gfx900",
            (_, Some(named_in_target)) => named_in_target,
        };
        let libraries = files.into_iter().map(|file| Box::new(file) as _).collect();
        Ok(Self { clang, target, gpu: gpu.unwrap_or(usual_gpu).to_owned(), level: Accuracy::Fast, libraries })
    }

    /// Compiles `source` with full optimisation.
    pub fn compile(&self, source: &Source, emit: Emit) -> Result<Compiled> {
        let (name, linked) = match source {
            Source::OpenClC(program) => (program.name(), self.link_opencl_c(program)?),
            Source::Spirv(program) => (program.name.clone(), self.link_spirv(program)?),
            Source::Ptx(_) => return Err(source.refused_by("the compiler")),
        };
        let ir = scratch_file(&linked.code)?;
        let form: &[&str] = match emit {
            Emit::Assembly => &["-S"],
            Emit::Object => &["-c"],
            Emit::LlvmText => &["-S", "-emit-llvm"],
            Emit::Bitcode => &["-c", "-emit-llvm"],
        };
        let (mut code, remarks) = self.clang.run(self.command().args(form).args(["-x", "ir"]).arg(ir.path()), &name)?;
        self.check_gpu(&remarks)?;
        if self.target.family == Family::Nvidia && emit == Emit::Assembly {
            code = ptx::complete(&String::from_utf8_lossy(&code), &linked.kernels).into_bytes();
        }
        Ok(Compiled { code, ..linked })
    }

    /// Unoptimised IR, as text, with the builtins linked in.
    fn link_opencl_c(&self, program: &OpenClC) -> Result<Compiled> {
        let name = program.name();
        let mut link = self.command();
        if self.target.family != Family::R600 {
            // clang knows some of these as features of a target, and the others only as macros.
            link.args(["-Xclang", &format!("-cl-ext=+{}", EXTENSIONS.join(",+"))]);
            link.args(EXTENSIONS.map(|name| format!("-D{name}=1")));
        }
        for library in &self.libraries {
            link.args(["-Xclang", "-mlink-builtin-bitcode", "-Xclang"]).arg(library.as_ref().as_ref());
        }
        let (ir, warnings) = parse(&self.clang, link, program)?;
        self.check_gpu(&warnings)?;
        let is_nvidia = self.target.family == Family::Nvidia;
        let has_printf = !is_nvidia || self.clang.release().major() >= 19;
        let mut functions = ir_text::undefined(&ir);
        functions.retain(|function| function != "printf" || !has_printf);
        if !functions.is_empty() {
            return Err(Error::Undefined { name, functions });
        }
        Ok(Compiled {
            code: ir_text::inline_kernel_bodies(&ir).into_bytes(),
            kernels: ir_text::signatures(&ir),
            warnings,
        })
    }

    /// Unoptimised bitcode, with the builtins linked in.
    fn link_spirv(&self, program: &Spirv) -> Result<Compiled> {
        let module = program.link(self.target.platform(), self.level)?;
        let kernels = spirv::signatures(&module);
        Ok(Compiled {
            code: self.target.destination(self.clang.release()).write(module)?,
            kernels,
            warnings: String::new(),
        })
    }

    /// LLVM only remarks on a GPU that it does not know, and goes on without one.
    fn check_gpu(&self, remarks: &str) -> Result<()> {
        if remarks.contains("is not a recognized processor") {
            return Err(Error::UnknownGpu { gpu: self.gpu.clone(), target: self.target.name });
        }
        Ok(())
    }

    /// The PTX of `source`, for an NVIDIA target.
    pub fn ptx(&self, source: &Source) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.compile(source, Emit::Assembly)?.code).into_owned())
    }

    fn command(&self) -> Command {
        let mut command = self.clang.command();
        command.args(["-target", self.target.machine.triple, "-nogpulib", "-O3", "-fomit-frame-pointer", "-o", "-"]);
        if self.target.family != Family::Nvidia {
            command.arg(format!("-mcpu={}", self.gpu));
            return command;
        }
        // The first version of PTX that knows the GPU, but none before what the library's instructions need.
        let version = match self.gpu.trim_matches(|letter: char| !letter.is_ascii_digit()).parse() {
            Ok(100..) => "+ptx88",
            Ok(87..) => "+ptx80",
            _ => "+ptx75",
        };
        // Counting the rounds of a loop that steps by the group's size takes a division. At LLVM's usual budget that
        // keeps the loop from being unrolled, and so its loads from overlapping.
        command.args(["-mllvm", "-scev-cheap-expansion-budget=16"]);
        // LLVM leaves all but the shortest loops to the driver, which unrolls them only four times.
        command.args(["-mllvm", "-unroll-partial-threshold=640"]);
        // A CUDA toolkit on this machine would raise the version to its own, which the GPU's driver may not know.
        command.args(["--cuda-path=", "-Qunused-arguments"]);
        command.arg(format!("-march={}", self.gpu)).args(["-Xclang", "-target-feature", "-Xclang", version]);
        command
    }
}

/// The kernels of `program`, with each `typedef` resolved.
pub(crate) fn signatures(clang: &Clang, program: &OpenClC) -> Result<Vec<Signature>> {
    let mut command = clang.command();
    command.args(["-target", "spir64", "-o", "-"]);
    Ok(ir_text::signatures(&parse(clang, command, program)?.0))
}

/// Runs clang's front end. Returns unoptimised IR and the warnings.
fn parse(clang: &Clang, mut command: Command, program: &OpenClC) -> Result<(String, String)> {
    command.args(["-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes"]);
    let (ir, warnings) = front_end(clang, command, program)?;
    Ok((String::from_utf8_lossy(&ir).into_owned(), warnings))
}

/// Runs `command` on `program`. Returns its output and its warnings.
pub(crate) fn front_end(clang: &Clang, mut command: Command, program: &OpenClC) -> Result<(Vec<u8>, String)> {
    command.args(["-cl-std=CL3.0", "-cl-uniform-work-group-size", "-cl-kernel-arg-info"]).args(&program.options);
    // Before release 22 that was a warning, and kernels rely on it.
    command.args(["-Wno-error=incompatible-pointer-types", "-x", "cl"]);
    match &program.path {
        // clang would take such a name for an option, or for a file of options.
        Some(path) if path.to_string_lossy().starts_with(['-', '@']) => command.arg(Path::new(".").join(path)),
        Some(path) => command.arg(path),
        None => command.arg("-").stdin(scratch_file(program.text.as_bytes())?.reopen().map_err(Error::Scratch)?),
    };
    clang.run(&mut command, &program.name())
}

pub(crate) fn scratch_file(bytes: &[u8]) -> Result<NamedTempFile> {
    let file = NamedTempFile::new().map_err(Error::Scratch)?;
    std::fs::write(&file, bytes).map_err(Error::Scratch)?;
    Ok(file)
}
