//! Stands in for the GPUs that are not at hand.
//!
//! clang links a library, as it ships, into kernels and optimises them. That bitcode is read back and interpreted, with
//! a model of each intrinsic. So this tests all but LLVM's back end, and our reading of the hardware's documents.
//! Like a test, it panics if anything fails.

mod amd;
mod dispatch;
mod nvidia;
mod parts;

use dispatch::HiddenArguments;
use kernlib_builtins::{Accuracy, Platform};
use kernlib_ir::interpret::{Argument, NdRange, Program};
use kernlib_ir::trace::{Dyn, trace};
use kernlib_ir::{Convention, Function, Linkage, Module, Profile};
use kernlib_libclc::{Family, Release, Target};
use kernlib_testkit::{stdout_of, tool};
use std::collections::BTreeMap;
use std::fs;
use std::sync::Mutex;
use tempfile::TempDir;

/// A GPU, and how kernels are compiled for it.
#[derive(Clone, Copy, Debug)]
pub struct Gpu {
    /// The name of its library.
    pub target: &'static str,
    /// What clang calls it.
    pub name: &'static str,
    /// The release of clang.
    pub release: u32,
    /// The lanes of a warp or wave.
    pub lanes: u32,
    /// The version of ROCm's code object.
    pub code_object: Option<u32>,
}

/// AMD's Vega under ROCm.
pub const GFX900: Gpu =
    Gpu { target: "amdgcn-amd-amdhsa", name: "gfx900", release: 22, lanes: 64, code_object: Some(6) };

/// The first GCN under Mesa, which flushes subnormals and has no generic pointers.
pub const TAHITI: Gpu = Gpu { target: "tahiti-amdgcn-mesa-mesa3d", name: "tahiti", code_object: None, ..GFX900 };

/// An R600 without fused multiply-add.
pub const CEDAR: Gpu = Gpu { target: "cedar-r600--", name: "cedar", ..TAHITI };

/// NVIDIA's, with 32-bit pointers.
pub const NVIDIA_32: Gpu = Gpu { target: "nvptx--nvidiacl", name: "sm_80", lanes: 32, ..TAHITI };

/// One GPU for each kind of arithmetic.
pub const FAMILIES: [Gpu; 5] =
    [GFX900, TAHITI, CEDAR, Gpu { target: "cypress-r600--", name: "cypress", ..CEDAR }, NVIDIA_32];

/// The other files, waves and code objects, and older releases.
pub const VARIANTS: [Gpu; 9] = [
    Gpu { target: "amdgcn--amdhsa", name: "gfx1030", lanes: 32, code_object: Some(5), ..GFX900 },
    Gpu { name: "gfx1100", code_object: Some(4), ..GFX900 },
    Gpu { release: 19, code_object: Some(5), ..GFX900 },
    Gpu { name: "gfx1030", lanes: 32, ..TAHITI },
    Gpu { target: "tahiti-amdgcn--", ..TAHITI },
    Gpu { target: "barts-r600--", name: "barts", release: 19, ..CEDAR },
    Gpu { target: "cayman-r600--", name: "cayman", ..CEDAR },
    Gpu { target: "nvptx--", release: 19, ..NVIDIA_32 },
    Gpu { target: "nvptx64--", ..NVIDIA_32 },
];

impl Gpu {
    fn library(self) -> &'static Target {
        Target::find(self.target).expect("a GPU names a target")
    }

    /// The generation of a GCN, which its name has before the last two digits.
    fn generation(self) -> u32 {
        self.name.strip_prefix("gfx").and_then(|number| number[..number.len() - 2].parse().ok()).unwrap_or(6)
    }

    /// Its arithmetic, and the types that its kernels may name.
    pub fn platform(self) -> Platform {
        let platform = self.library().platform();
        if self.name != TAHITI.name {
            return platform;
        }
        // For the bare triple, clang asks every GPU to keep subnormals.
        let subnormals = self.target != TAHITI.target;
        Platform { generic: false, profile: Profile { subnormals, ..platform.profile }, ..platform }
    }

    /// Each library is built once for all tests.
    fn bitcode(self, level: Accuracy) -> Vec<u8> {
        type Libraries = BTreeMap<(&'static str, u32, Accuracy), Vec<u8>>;
        static BUILT: Mutex<Libraries> = Mutex::new(BTreeMap::new());
        let release = Release::new(self.release).expect("the release is known");
        let build = || self.library().library(level, release).expect("the library builds");
        BUILT.lock().expect("no build failed").entry((self.target, self.release, level)).or_insert_with(build).clone()
    }

    /// Builds its library, with the math at `level`.
    pub fn open(self, level: Accuracy) -> Device {
        let folder = tempfile::tempdir().expect("there is room for files");
        fs::write(folder.path().join("library.bc"), self.bitcode(level)).expect("the library is written");
        let mut device = Device { gpu: self, folder, hidden: HiddenArguments::of_clover() };
        if self.code_object.is_some() {
            let assembly = device.clang(dispatch::PROBE, &["-S"]);
            device.hidden = HiddenArguments::in_metadata(&String::from_utf8_lossy(&assembly));
        }
        device
    }
}

/// A [`Gpu`] with its library.
pub struct Device {
    gpu: Gpu,
    folder: TempDir,
    hidden: HiddenArguments,
}

impl Device {
    /// Compiles `source`, which is OpenCL C 3.0.
    pub fn load(&self, source: &str) -> Kernels {
        let (bitcode, profile) = (self.clang(source, &["-c", "-emit-llvm"]), self.gpu.platform().profile);
        let read = kernlib_llvm::read::read(&bitcode, self.gpu.library().machine.address_spaces());
        let mut module = read.unwrap_or_else(|error| panic!("{:?}: {error}", self.gpu)).module;
        for function in module.functions.values_mut().filter(|function| function.body.is_none()) {
            let mut is_known = true;
            let tree = trace(profile, &function.signature.params, |args| {
                let results = self.model(function, args);
                is_known = results.is_some();
                results.unwrap_or_default()
            });
            // The interpreter names any other if it is called.
            if is_known {
                *function = tree.lower(&function.name, Linkage::Internal);
            }
        }
        Kernels { gpu: self.gpu, module }
    }

    fn model(&self, function: &Function, args: &[Dyn]) -> Option<Vec<Dyn>> {
        let name = function.assembly.as_ref().map_or(&function.name, |assembly| &assembly.text);
        let words: Vec<&str> = name.trim_start_matches("llvm.").split('.').collect();
        let result = function.signature.results.first().copied();
        match self.gpu.library().family {
            _ if name.is_empty() => Some(args.to_vec()),
            Family::Nvidia => nvidia::model(&words, args),
            _ => amd::model(&words, args, result, self.gpu, &self.hidden),
        }
    }

    /// What clang makes of `source` and the library.
    fn clang(&self, source: &str, flags: &[&str]) -> Vec<u8> {
        let (gpu, folder) = (self.gpu, tempfile::tempdir().expect("there is room for files"));
        fs::write(folder.path().join("in.cl"), source).expect("the source is written");
        let mut clang = tool(&format!("clang-{}", gpu.release));
        clang.current_dir(&folder).args(["in.cl", "-o", "out", "-O3", "-cl-std=CL3.0", "-nogpulib"]).args(flags);
        clang.args(["-target", gpu.library().machine.triple, "-fno-crash-diagnostics"]);
        clang.args(["-Xclang", "-mlink-builtin-bitcode", "-Xclang"]).arg(self.folder.path().join("library.bc"));
        match gpu.library().family {
            Family::Nvidia => {
                clang.arg(format!("-march={}", gpu.name)).args(["-Xclang", "-target-feature", "-Xclang", "+ptx70"])
            }
            _ => clang.arg(format!("-mcpu={}", gpu.name)),
        };
        clang.args((gpu.generation() >= 10 && gpu.lanes == 64).then_some("-mwavefrontsize64"));
        clang.args(gpu.code_object.map(|version| format!("-mcode-object-version={version}")));
        let Platform { half, generic, long_atomics, .. } = gpu.platform();
        let extensions = [
            (half, "cl_khr_fp16"),
            (generic, "__opencl_c_generic_address_space"),
            (long_atomics, "cl_khr_int64_base_atomics"),
            (long_atomics, "cl_khr_int64_extended_atomics"),
            (true, "cl_khr_subgroups"),
        ];
        let extensions = extensions.map(|(has, name)| format!("{}{name}", if has { '+' } else { '-' }));
        stdout_of(clang.arg("-Xclang").arg(format!("-cl-ext={}", extensions.join(","))));
        fs::read(folder.path().join("out")).expect("clang has written it")
    }
}

/// The kernels of one source.
pub struct Kernels {
    gpu: Gpu,
    module: Module,
}

impl Kernels {
    /// The kernel called `name`, which takes only buffers.
    pub fn get(&self, name: &str) -> Kernel {
        let mut kernels = self.module.functions.values().filter(|function| function.convention == Convention::Kernel);
        let function = kernels.find(|kernel| kernel.name == name).unwrap_or_else(|| panic!("no kernel is `{name}`"));
        // The model of `ldexp` needs them.
        let profile = Profile { exponent_instructions: true, ..self.gpu.platform().profile };
        let program = Program::new(&self.module, function, profile);
        Kernel { gpu: self.gpu, program: program.unwrap_or_else(|fault| panic!("{name} on {:?}: {fault}", self.gpu)) }
    }
}

/// A kernel that is ready to run.
pub struct Kernel {
    gpu: Gpu,
    program: Program,
}

impl Kernel {
    /// Runs it over `range`, in the GPU's own sub-groups.
    pub fn launch(&self, range: &NdRange, buffers: &mut [Vec<u8>]) {
        let args = (0..).zip(buffers).map(|(index, bytes)| Argument::Buffer { name: format!("buffer {index}"), bytes });
        let outcome = self.program.launch(&NdRange { sub_group: self.gpu.lanes, ..*range }, args.collect());
        outcome.unwrap_or_else(|fault| panic!("{:?}: {fault}", self.gpu));
    }
}
