//! A reader's folder and home, with the programs and files that the manual takes for granted.

use kernlib_testkit::clspv::{self, Lavapipe};
use kernlib_testkit::{PYTHON, root, stdout_of, tool, tools_folder};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, ffi::OsString, fs};
use tempfile::TempDir;

const KERNLIB: &str = env!("CARGO_BIN_EXE_kernlib");

/// The reader's own files.
const FILES: &str = r#"
    cp examples/black_scholes.cl kernel.cl
    clang-22 --target=spirv64 -O2 -c kernel.cl -o kernel.spv
    echo 'import os; assert os.path.isfile(os.environ["TRITON_LIBDEVICE_PATH"])' > train.py
    python -c 'import numpy; numpy.save("photo.npy", numpy.zeros((48, 64, 4), "u1"))'
"#;

/// A folder with those files, and with the programs in `bin`.
static SUPPLIES: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("manual");
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(folder.join("bin")).unwrap();
    for (name, program) in [("kernlib", KERNLIB), ("python", PYTHON), ("python3", PYTHON)] {
        symlink(program, folder.join("bin").join(name)).unwrap();
    }
    symlink(root().join("examples"), folder.join("examples")).unwrap();
    let script = format!("{FILES} kernlib build --target clspv-- --target clspv64-- -o .");
    stdout_of(tool("sh").args(["-ec", &script]).current_dir(&folder).env("PATH", path(&folder)));
    let libraries = ["clspv--.bc", "clspv64--.bc"].map(|name| fs::read(folder.join(name)).unwrap());
    clspv::install(&folder.join("bin"), Some(libraries.each_ref().map(Vec::as_slice)));
    folder
});

fn path(supplies: &Path) -> OsString {
    let system = env::var_os("PATH").unwrap_or_default();
    env::join_paths([supplies.join("bin")].into_iter().chain(env::split_paths(&system))).unwrap()
}

pub struct Desk {
    home: TempDir,
    folder: PathBuf,
}

impl Desk {
    fn empty() -> Self {
        let home = TempDir::new().unwrap();
        Self { folder: home.path().join("kernlib"), home }
    }

    /// With what the commands read of a checkout, and `kernlib` where a release build leaves it.
    pub fn new() -> Self {
        let desk = Self::empty();
        fs::create_dir_all(desk.folder.join("target/release")).unwrap();
        symlink(KERNLIB, desk.folder.join("target/release/kernlib")).unwrap();
        for name in ["docs", "examples"] {
            symlink(root().join(name), desk.folder.join(name)).unwrap();
        }
        for name in ["kernel.cl", "kernel.spv", "photo.npy", "train.py"] {
            fs::copy(SUPPLIES.join(name), desk.folder.join(name)).unwrap();
        }
        desk
    }

    /// With a clone of the last commit, and the tools and crates that were fetched before.
    pub fn in_a_clone() -> Self {
        let desk = Self::empty();
        stdout_of(tool("git").args(["clone", "--quiet"]).arg(root()).arg(&desk.folder));
        fs::create_dir_all(desk.home.path().join(".cache/kernlib")).unwrap();
        symlink(tools_folder(), desk.home.path().join(".cache/kernlib/tools")).unwrap();
        desk
    }

    /// What the command prints, or how it failed.
    pub fn run(&self, command: &str) -> Result<String, String> {
        let home = self.home.path();
        let mut shell = tool("bash");
        shell.args(["-euo", "pipefail", "-c", command]).current_dir(&self.folder);
        for (variable, name) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
            shell.env(
                variable,
                env::var_os(variable).map_or_else(|| env::home_dir().unwrap().join(name), PathBuf::from),
            );
        }
        // Nothing is installed outside the home.
        shell.env("HOME", home).env("DESTDIR", home.join("root")).env("CARGO_INSTALL_ROOT", home);
        shell.env_remove("XDG_CACHE_HOME").env_remove("CARGO_TARGET_DIR");
        shell.env("PATH", path(&SUPPLIES)).env("CHECKOUT", &self.folder).env("BROWSER", "true");
        shell.env("RUSTICL_ENABLE", "llvmpipe").env(clspv::DRIVER_VARIABLE, Lavapipe::Debian.driver());
        let output = shell.output().unwrap();
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        if output.status.success() {
            Ok(stdout.into_owned())
        } else {
            Err(format!("{}\n{stdout}{stderr}", output.status))
        }
    }
}
