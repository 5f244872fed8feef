//! Runs programs on Mesa's Rusticl, on the CPU, with a library of our choice in place of libclc.

use crate::tool;
use std::collections::BTreeMap;
use std::env;
use std::ffi::OsStr;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Names a folder into which another release of Mesa is unpacked with all that it needs, to use instead of the system's.
pub const ROOT_VARIABLE: &str = "KERNLIB_MESA_ROOT";

/// Where piglit is installed.
pub const PIGLIT: &str = "/usr/lib/x86_64-linux-gnu/piglit";

const LIBCLC: &str = "usr/lib/clc/spirv64-mesa3d-.spv";
const SHARED_OBJECTS: &str = "usr/lib/x86_64-linux-gnu";

/// One release of Mesa.
pub struct Mesa {
    /// The folder that it is unpacked into, or `/`.
    pub root: PathBuf,
}

impl Mesa {
    /// The one that [`ROOT_VARIABLE`] names, or else the system's.
    pub fn under_test() -> Self {
        Self { root: env::var_os(ROOT_VARIABLE).unwrap_or("/".into()).into() }
    }

    /// The libclc that Debian ships with it.
    pub fn debian_libclc(&self) -> PathBuf {
        self.root.join(LIBCLC)
    }

    /// A command that starts `program` with this Mesa as its only OpenCL platform and `library` as Mesa's libclc.
    ///
    /// Mesa loads one fixed path, so this takes a private mount, and so root or a user namespace.
    pub fn command(&self, library: &Path, program: impl AsRef<OsStr>) -> Command {
        let is_root = Path::new("/proc/self").metadata().is_ok_and(|process| process.uid() == 0);
        let objects = self.root.join(SHARED_OBJECTS);
        let mut command = tool("unshare");
        command.args((!is_root).then_some("--map-root-user"));
        command.args(["--mount", "sh", "-c", &format!(r#"mount --bind "$0" /{LIBCLC} && exec "$@""#)]).arg(library);
        // A later Mesa needs a later C library, and that its own loader.
        command.arg(objects.join("ld-linux-x86-64.so.2")).arg("--library-path").arg(&objects).arg(program);
        command.env("OCL_ICD_VENDORS", objects.join("libRusticlOpenCL.so.1"));
        command.env("RUSTICL_ENABLE", "llvmpipe").env("RUSTICL_FEATURES", "fp64");
        command.env("MESA_SHADER_CACHE_DISABLE", "true");
        command
    }

    /// Runs a test program of piglit's form.
    pub fn piglit(&self, library: &Path, program: &Path) -> Verdicts {
        let mut command = self.command(library, Path::new(PIGLIT).join("bin/cl-program-tester"));
        let output = command.arg(program).output().expect("unshare starts");
        let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let verdict = |line: &str| match line.strip_prefix("PIGLIT: ")?.split('"').collect::<Vec<_>>()[..] {
            [_, "subtest", _, name, _, verdict, _] => Some((name.to_owned(), verdict.to_owned())),
            [_, "result", _, verdict, _] => Some((Verdicts::WHOLE.to_owned(), verdict.to_owned())),
            _ => None,
        };
        Verdicts { by_name: log.lines().filter_map(verdict).collect(), log }
    }
}

/// What piglit said of a program.
pub struct Verdicts {
    /// `pass`, `fail` or `skip`, for the program as a whole and each of its subtests. A crash leaves the rest out.
    pub by_name: BTreeMap<String, String>,
    /// All that was printed.
    pub log: String,
}

impl Verdicts {
    /// The name of the program as a whole.
    pub const WHOLE: &str = "the whole";

    /// Whether the subtest `name` passed.
    pub fn passed(&self, name: &str) -> bool {
        self.by_name.get(name).is_some_and(|verdict| verdict == "pass")
    }
}
