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

/// What differs between Debian's builds of Mesa for two processors.
struct Architecture {
    target: &'static str,
    shared_objects: &'static str,
    loader: &'static str,
}

const AMD64: Architecture = Architecture {
    target: "spirv64-mesa3d-",
    shared_objects: "usr/lib/x86_64-linux-gnu",
    loader: "ld-linux-x86-64.so.2",
};
const I386: Architecture =
    Architecture { target: "spirv-mesa3d-", shared_objects: "usr/lib/i386-linux-gnu", loader: "ld-linux.so.2" };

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

    fn architecture(&self) -> Architecture {
        if self.root.join(AMD64.shared_objects).is_dir() { AMD64 } else { I386 }
    }

    /// The name of the target whose file it loads.
    pub fn target(&self) -> &'static str {
        self.architecture().target
    }

    fn libclc(&self) -> String {
        format!("usr/lib/clc/{}.spv", self.target())
    }

    /// The libclc that Debian ships with it.
    pub fn debian_libclc(&self) -> PathBuf {
        self.root.join(self.libclc())
    }

    /// A command that starts `program` with this Mesa as its only OpenCL platform and `library` as Mesa's libclc.
    ///
    /// Mesa loads one fixed path, so this takes a private mount, and so root or a user namespace.
    pub fn command(&self, library: &Path, program: impl AsRef<OsStr>) -> Command {
        let is_root = Path::new("/proc/self").metadata().is_ok_and(|process| process.uid() == 0);
        let Architecture { shared_objects, loader, .. } = self.architecture();
        let (objects, place) = (self.root.join(shared_objects), self.libclc());
        let mut command = tool("unshare");
        command.args((!is_root).then_some("--map-root-user"));
        command.args(["--mount", "sh", "-c", &format!(r#"mount --bind "$0" /{place} && exec "$@""#)]).arg(library);
        // A later Mesa needs a later C library, and that its own loader.
        let folders = env::join_paths([objects.clone(), objects.join("piglit/lib")]).expect("the root has no colon");
        command.arg(objects.join(loader)).arg("--library-path").arg(folders).arg(program);
        command.env("OCL_ICD_VENDORS", objects.join("libRusticlOpenCL.so.1"));
        command.env("RUSTICL_ENABLE", "llvmpipe").env("RUSTICL_FEATURES", "fp64");
        command.env("MESA_SHADER_CACHE_DISABLE", "true");
        command
    }

    /// Runs a test program of piglit's form.
    pub fn piglit(&self, library: &Path, program: &Path) -> Verdicts {
        // The system's piglit cannot load a 32-bit driver, so that comes with its own.
        let own = self.root.join(self.architecture().shared_objects).join("piglit");
        let piglit = if own.is_dir() { &own } else { Path::new(PIGLIT) };
        let mut command = self.command(library, piglit.join("bin/cl-program-tester"));
        Verdicts::of(command.arg(program))
    }
}

/// What piglit said of a program.
pub struct Verdicts {
    /// `pass`, `fail` or `skip`, for the program as a whole and each of its subtests. A crash leaves the rest out.
    pub by_name: BTreeMap<String, String>,
    /// All that was printed, and how the program ended.
    pub log: String,
}

impl Verdicts {
    /// The name of the program as a whole.
    pub const WHOLE: &str = "the whole";

    /// Runs `piglit`, a command that starts its tester.
    pub fn of(piglit: &mut Command) -> Self {
        let output = piglit.output().expect("`cargo xtask setup` installs piglit");
        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let log = format!("{printed}{piglit:?} ended with {}", output.status);
        let verdict = |line: &str| match line.strip_prefix("PIGLIT: ")?.split('"').collect::<Vec<_>>()[..] {
            [_, "subtest", _, name, _, verdict, _] => Some((name.to_owned(), verdict.to_owned())),
            [_, "result", _, verdict, _] => Some((Self::WHOLE.to_owned(), verdict.to_owned())),
            _ => None,
        };
        Self { by_name: log.lines().filter_map(verdict).collect(), log }
    }

    /// Whether the subtest `name` passed.
    pub fn passed(&self, name: &str) -> bool {
        self.by_name.get(name).is_some_and(|verdict| verdict == "pass")
    }
}
