//! Runs one release of clang and its tools on one of our libraries.

use kernlib_builtins::Accuracy;
use kernlib_libclc::{Release, Target};
use kernlib_testkit::{stdout_of, tool};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};

/// The releases that Debian 12 has.
pub const RELEASES: [u32; 3] = [15, 19, 22];

/// A target, the GPU to compile for, and a release.
#[derive(Clone, Copy, Debug)]
pub struct Client {
    pub target: &'static str,
    pub gpu: &'static str,
    pub release: u32,
}

pub const SM_90: Client = Client { target: "nvptx64--nvidiacl", gpu: "sm_90", release: 22 };
pub const GFX900: Client = Client { target: "amdgcn-amd-amdhsa", gpu: "gfx900", release: 22 };
pub const TAHITI: Client = Client { target: "tahiti-amdgcn-mesa-mesa3d", gpu: "tahiti", release: 22 };
pub const CYPRESS: Client = Client { target: "cypress-r600--", gpu: "cypress", release: 22 };
pub const CLSPV: Client = Client { target: "clspv64--", gpu: "", release: 22 };

/// A path for a file that tests make. Each test picks names of its own.
pub fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

impl Client {
    /// The same with another release. Those before 16 do not know sm_90.
    pub fn at(self, release: u32) -> Self {
        Self { release, gpu: if release < 16 && self.gpu == "sm_90" { "sm_80" } else { self.gpu }, ..self }
    }

    pub fn target(self) -> &'static Target {
        Target::find(self.target).unwrap()
    }

    /// A program of this release, such as `llvm-nm`.
    pub fn tool(self, name: &str) -> Command {
        tool(&format!("{name}-{}", self.release))
    }

    /// Our library, which is built once for all tests.
    pub fn library(self) -> PathBuf {
        static BUILT: Mutex<BTreeMap<PathBuf, Arc<OnceLock<()>>>> = Mutex::new(BTreeMap::new());
        let path = scratch(&format!("{}.{}.bc", self.target, self.release));
        let once = BUILT.lock().unwrap().entry(path.clone()).or_default().clone();
        once.get_or_init(|| {
            let bytes = self.target().library(Accuracy::Fast, Release::new(self.release).unwrap());
            kernlib_libclc::files::write(&path, &bytes.unwrap()).unwrap();
        });
        path
    }

    /// The symbols that `llvm-nm` lists in our library with `filter`.
    pub fn symbols(self, filter: &str) -> Vec<String> {
        let listed = stdout_of(self.tool("llvm-nm").args(["-j", "--extern-only", filter]).arg(self.library()));
        listed.lines().map(str::to_owned).collect()
    }

    /// clang for OpenCL C, without a library. Any warning is an error.
    pub fn clang(self) -> Command {
        let mut clang = self.tool("clang");
        clang.args(["-x", "cl", "-nogpulib", "-Werror", "-fno-crash-diagnostics"]);
        clang.args(["-target", self.target().machine.triple]);
        match self.gpu {
            "" => clang.args((self.release < 16).then_some(["-Xclang", "-opaque-pointers"]).into_iter().flatten()),
            gpu if gpu.starts_with("sm_") => {
                let ptx = if self.release < 16 { "+ptx70" } else { "+ptx80" };
                clang.arg(format!("-march={gpu}")).args(["-Xclang", "-target-feature", "-Xclang", ptx])
            }
            gpu => clang.arg(format!("-mcpu={gpu}")),
        };
        clang
    }

    /// The same with our library.
    pub fn linking(self) -> Command {
        let mut clang = self.clang();
        clang.args(["-Xclang", "-mlink-builtin-bitcode", "-Xclang"]).arg(self.library());
        clang
    }

    /// The assembly of the kernels in `source`, with our library linked in. Panics if any builtin stays undefined.
    pub fn assembly(self, source: &Path, flags: &[&str]) -> String {
        let output = tempfile::NamedTempFile::new().unwrap();
        stdout_of(self.linking().args(flags).arg(source).args(["-S", "-o"]).arg(output.path()));
        let assembly = fs::read_to_string(output.path()).unwrap();
        // Linking makes what it takes from the library internal, so only an undefined builtin is extern or hidden.
        let undefined = |line: &&str| line.starts_with(".extern") || line.trim_start().starts_with(".hidden\t_Z");
        assert_eq!(assembly.lines().find(undefined), None, "{self:?} leaves a symbol undefined");
        assembly
    }

    /// Has ptxas turn `ptx` into machine code, at optimisation `level`. `name` is for its files.
    pub fn assemble(self, name: &str, ptx: &str, level: u32) {
        let [source, cubin] = ["ptx", "cubin"].map(|ending| scratch(&format!("{name}.{}.{ending}", self.release)));
        fs::write(&source, ptx).unwrap();
        let mut ptxas = tool("ptxas");
        ptxas.args(["--warning-as-error", &format!("-arch={}", self.gpu), &format!("-O{level}")]);
        stdout_of(ptxas.arg(source).arg("-o").arg(cubin));
    }
}
