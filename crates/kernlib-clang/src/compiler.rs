//! Compiles OpenCL C or SPIR-V for a GPU.
//!
//! A program goes into the IR, gets its builtins there, and goes to clang's back end. Only where that cannot be, clang
//! compiles the source for the GPU's own target and links a library's file, as it does for libclc's users.

use crate::clang::scratch_file;
use crate::{Clang, Dialect, Front, front, gpu, ptx};
use kernlib_ir::{Linkage, Profile};
use kernlib_kernel::{Accuracy, Error, KERNEL_BODY, Kernel, OpenClC, Result, Signature, Source, Unit};
use kernlib_libclc::{Family, Target};
use kernlib_llvm::read;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A source that names one of these needs clang to know the GPU.
const TARGET_BUILTINS: [(Family, &str); 3] =
    [(Family::Nvidia, "__nvvm_"), (Family::Gcn, "__builtin_amdgcn_"), (Family::R600, "__builtin_r600_")];

/// The target whose PTX NVIDIA's driver runs.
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
    dialect: Dialect,
    gpu: String,
    /// That of kernlib's builtins.
    level: Accuracy,
    /// The files that OpenCL C gets its builtins from instead.
    libraries: Option<Vec<PathBuf>>,
}

/// Unoptimised bitcode for the GPU, with the builtins in it.
struct Linked {
    bitcode: Vec<u8>,
    kernels: Vec<Kernel>,
    warnings: String,
    /// Whether its kernels have the form that the CUDA driver takes.
    suits_cuda: bool,
}

impl Compiler {
    /// With kernlib's builtins at `level`. `gpu` is clang's name for the GPU: `sm_90`, `gfx900`.
    pub fn new(clang: Clang, target: &'static Target, gpu: Option<&str>, level: Accuracy) -> Result<Self> {
        Ok(Self { level, libraries: None, ..Self::with_libraries(clang, target, gpu, [])? })
    }

    /// With the builtins of these bitcode files, of which each may call the later ones.
    pub fn with_libraries(
        clang: Clang,
        target: &'static Target,
        gpu: Option<&str>,
        files: impl IntoIterator<Item = PathBuf>,
    ) -> Result<Self> {
        let dialect = Dialect::of(target.family).ok_or(Error::NotForClang(target.name))?;
        let usual_gpu = match (target.family, target.name.split('-').next()) {
            // The oldest that CUDA 13 compiles for. Later GPUs run its PTX too.
            (Family::Nvidia, _) => "sm_75",
            (_, Some("amdgcn") | None) => "gfx900",
            (_, Some(named_in_target)) => named_in_target,
        };
        let (gpu, libraries) = (gpu.unwrap_or(usual_gpu).to_owned(), Some(files.into_iter().collect()));
        Ok(Self { clang, target, dialect, gpu, level: Accuracy::Fast, libraries })
    }

    /// Compiles `source` with full optimisation.
    pub fn compile(&self, source: &Source, emit: Emit) -> Result<Compiled> {
        let pointer_bits = self.target.machine.pointer_bits;
        let (name, linked) = match source {
            Source::OpenClC(program) => (program.name(), self.link_opencl_c(program)?),
            Source::Spirv(program) => {
                (program.name.clone(), self.link(&Unit::from_spirv(program, pointer_bits)?, false)?)
            }
            Source::Ptx(_) => return Err(source.refused_by("the compiler")),
        };
        let form: &[&str] = match emit {
            Emit::Assembly => &["-S"],
            Emit::Object => &["-c"],
            Emit::LlvmText => &["-S", "-emit-llvm"],
            Emit::Bitcode => &["-c", "-emit-llvm"],
        };
        let (bitcode, mut command) = (scratch_file(&linked.bitcode)?, self.command());
        if !linked.suits_cuda && self.clang.release().major() >= 21 {
            // For NVIDIA clang would keep the call of a kernel's body, and R600 cannot use local memory in it.
            for body in linked.kernels.iter().map(|kernel| format!("{KERNEL_BODY}{}", kernel.signature.name)) {
                command.args(["-mllvm", &format!("-force-remove-attribute={body}:noinline")]);
                command.args(["-mllvm", &format!("-force-attribute={body}:alwaysinline")]);
            }
        }
        let (mut code, remarks) = self.clang.run(command.args(form).args(["-x", "ir"]).arg(bitcode.path()), &name)?;
        self.check_gpu(&remarks)?;
        if self.target.family == Family::Nvidia && emit == Emit::Assembly {
            code.extend(ptx::notes(&linked.kernels, linked.suits_cuda).bytes());
        }
        let kernels = linked.kernels.into_iter().map(|kernel| kernel.signature).collect();
        Ok(Compiled { code, kernels, warnings: linked.warnings })
    }

    fn link_opencl_c(&self, program: &OpenClC) -> Result<Linked> {
        let is_named = |&(family, start)| family == self.target.family && program.text.contains(start);
        if let Some(libraries) = &self.libraries {
            self.link_by_clang(program, libraries)
        } else if TARGET_BUILTINS.iter().any(is_named) {
            self.link_by_clang(program, &[scratch_file(&self.target.library(self.level, self.clang.release())?)?])
        } else {
            let front = Front { dialect: self.dialect, pointer_bits: self.target.machine.pointer_bits };
            self.link(&front.parse(&self.clang, program)?.read(program)?, true)
        }
    }

    /// If it `exports_all`, functions and variables that no kernel needs stay too.
    fn link(&self, unit: &Unit, exports_all: bool) -> Result<Linked> {
        let functions = unit.module.functions.values().map(|function| (&function.name, function.linkage));
        let all = functions.chain(unit.module.globals.values().map(|global| (&global.name, global.linkage)));
        let others = all.filter(|&(name, it)| exports_all && it == Linkage::External && !name.starts_with(KERNEL_BODY));
        let kernels = unit.kernels.iter().map(|kernel| &kernel.signature.name);
        let wanted: HashSet<&str> = kernels.chain(others.map(|(name, _)| name)).map(String::as_str).collect();

        let mut platform = self.target.platform();
        platform.profile = Profile { subnormals: platform.profile.subnormals && !unit.may_flush, ..platform.profile };
        let module = unit.with_builtins(|symbol| wanted.contains(symbol), platform, self.level)?;
        let mut settings = vec![("target-cpu", self.gpu.as_str())];
        settings.extend((self.target.family == Family::Nvidia).then(|| ("target-features", self.ptx_version())));
        settings.extend(unit.may_flush.then_some(("denormal-fp-math-f32", "preserve-sign,preserve-sign")));
        let module = gpu::adapt(module, self.target, &settings)?;
        let bitcode = self.target.destination(self.clang.release()).write(module)?;
        Ok(Linked { bitcode, kernels: unit.kernels.clone(), warnings: unit.warnings.clone(), suits_cuda: true })
    }

    fn link_by_clang(&self, program: &OpenClC, libraries: &[impl AsRef<Path>]) -> Result<Linked> {
        let (name, mut command) = (program.name(), self.command());
        command.args(["-Xclang", "-disable-llvm-passes"]);
        for library in libraries {
            command.args(["-Xclang", "-mlink-builtin-bitcode", "-Xclang"]).arg(library.as_ref());
        }
        let parsed = front::parse(&self.clang, command, self.dialect, false, program)?;
        self.check_gpu(&parsed.warnings)?;
        let outline = read::outline(&parsed.bitcode, self.target.machine.address_spaces());
        let outline = outline.map_err(|source| Error::Unreadable { name: name.clone(), source })?;

        // From release 19 clang passes the arguments after the format in a buffer, as CUDA's `vprintf` takes them.
        let has_printf = self.target.family != Family::Nvidia || self.clang.release().major() >= 19;
        let declared = outline.module.functions.values().filter(|it| it.body.is_none()).map(|it| it.name.as_str());
        let missing = declared.filter(|&symbol| symbol != "__nvvm_reflect" && (symbol != "printf" || !has_printf));
        Error::for_missing(&name, missing)?;
        Ok(Linked {
            bitcode: parsed.bitcode,
            kernels: Kernel::all_in(&outline),
            warnings: parsed.warnings,
            suits_cuda: false,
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

    /// The first version of PTX that knows the GPU, but none before what the builtins' instructions need.
    fn ptx_version(&self) -> &'static str {
        match self.gpu.trim_matches(|letter: char| !letter.is_ascii_digit()).parse() {
            Ok(100..) => "+ptx88",
            Ok(87..) => "+ptx80",
            _ => "+ptx75",
        }
    }

    fn command(&self) -> Command {
        let mut command = self.clang.command();
        command.args(["-target", self.target.machine.triple, "-nogpulib", "-O3", "-fomit-frame-pointer", "-o", "-"]);
        if self.target.family != Family::Nvidia {
            command.arg(format!("-mcpu={}", self.gpu));
            return command;
        }
        // Counting the rounds of a loop that steps by the group's size takes a division. At LLVM's usual budget that
        // keeps the loop from being unrolled, and so its loads from overlapping.
        command.args(["-mllvm", "-scev-cheap-expansion-budget=16"]);
        // LLVM leaves all but the shortest loops to the driver, which unrolls them only four times.
        command.args(["-mllvm", "-unroll-partial-threshold=640"]);
        // A CUDA toolkit on this machine would raise the version to its own, which the GPU's driver may not know.
        command.args(["--cuda-path=", "-Qunused-arguments"]);
        command.arg(format!("-march={}", self.gpu)).args(["-Xclang", "-target-feature", "-Xclang", self.ptx_version()]);
        command
    }
}
