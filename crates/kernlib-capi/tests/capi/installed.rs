//! The library, installed for a test.

use kernlib_testkit::stdout_of;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// Starts a program of the tests' own architecture, under the emulator that they run in if there is one.
pub fn emulated(program: &Path) -> Command {
    let runner = format!("CARGO_TARGET_{}_UNKNOWN_LINUX_GNU_RUNNER", std::env::consts::ARCH.to_uppercase());
    let mut command = Command::new("env");
    command.args(std::env::var(runner).unwrap_or_default().split_whitespace()).arg(program);
    command
}

pub fn installer() -> Command {
    let mut installer = emulated(Path::new(env!("CARGO_BIN_EXE_install-kernlib-c")));
    installer.env_remove("DESTDIR");
    installer
}

/// `flags PACKAGE COMMAND...` runs the command with what pkg-config has for the package, which may hold spaces.
const PRELUDE: &str = r#"set -eo pipefail
flags() { local found; found=$(pkg-config --cflags --libs $1); shift; eval '"$@"' "$found"; }
"#;

/// It is under a prefix with a space and an accent.
pub struct Installed(TempDir);

impl Installed {
    pub fn new() -> Self {
        Self::under("kernlib é ")
    }

    /// Under a prefix whose name starts so.
    pub fn under(name: &str) -> Self {
        let prefix = TempDir::with_prefix(name).unwrap();
        stdout_of(installer().arg("--prefix").arg(prefix.path()));
        Self(prefix)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// What a script prints, which runs in the prefix and must succeed. `SOURCES` is the folder of this file.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        stdout_of(
            Command::new("bash")
                .args(["-c", &format!("{PRELUDE}{script}")])
                .current_dir(self.0.path())
                .env("SOURCES", Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/capi"))
                .env("PKG_CONFIG_PATH", self.path("lib/pkgconfig"))
                .env("LD_LIBRARY_PATH", self.path("lib")),
        )
    }

    /// Builds the program of `judge.c` and the loops in `source`. With `-ffast-math`, it flushes subnormals when it runs.
    pub fn build(&self, compiler: &str, flags: &str, source: &str, ulp: u32) -> PathBuf {
        let linking = if flags.contains("-static") { "--static" } else { "" };
        let package = if compiler.contains("clang") { "kernlib-clang" } else { "kernlib" };
        self.shell(&format!(
            r#"{compiler} -xc -c -DULP={ulp} "$SOURCES/judge.c"
            eval "set -- $(pkg-config --cflags --libs {linking} {package})"
            {compiler} {flags} "$SOURCES/{source}" judge.o "$@" -lm -o program"#
        ));
        self.path("program")
    }

    /// Runs a program, which fails on a wrong result, and gives the symbols that the loader bound to our library.
    pub fn run(&self, program: &mut Command) -> BTreeSet<String> {
        let output = program.env("LD_LIBRARY_PATH", self.path("lib")).env("LD_DEBUG", "bindings").output().unwrap();
        assert!(output.status.success(), "{program:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stdout));
        let symbol = |line: &str| {
            Some(line.split_once("libkernlib_c.so.0 [0]: normal symbol `")?.1.split_once('\'')?.0.to_owned())
        };
        String::from_utf8_lossy(&output.stderr).lines().filter_map(symbol).collect()
    }
}
