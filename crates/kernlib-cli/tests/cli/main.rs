//! The command, as a user runs it.

#[cfg(feature = "check")]
mod check;
#[cfg(feature = "check")]
mod clspv;
#[cfg(feature = "run")]
mod compile;
#[cfg(feature = "check")]
mod eval;
#[cfg(feature = "run")]
mod images;
mod ispc;
mod libclc;
mod libdevice;
mod llvm_spirv;
#[cfg(feature = "check")]
mod mesa;
#[cfg(feature = "run")]
mod options;
mod pocl;
#[cfg(all(feature = "check", feature = "run"))]
mod release;
#[cfg(feature = "run")]
mod run;
#[cfg(feature = "run")]
mod structs;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

/// The options by which OpenCL lets a kernel trade exactness for speed.
#[cfg(feature = "check")]
const LOOSENING: [&str; 6] = [
    "-cl-mad-enable",
    "-cl-unsafe-math-optimizations",
    "-cl-fast-relaxed-math",
    "-cl-denorms-are-zero",
    "-cl-finite-math-only",
    "-ffast-math",
];

/// The command with the blank-separated `args`.
fn kernlib(args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kernlib"));
    command.args(args.split_whitespace());
    command
}

/// A temporary folder to run the command in.
struct Workshop(tempfile::TempDir);

impl Workshop {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn with(self, name: &str, text: &str) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        self
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into_owned()
    }

    fn kernlib(&self, args: &str) -> Command {
        let mut command = kernlib(args);
        command.current_dir(&self.0);
        command
    }
}

/// Asserts that `command` ends with `status` and one error message that holds each of `words`.
#[track_caller]
fn assert_refused(command: &mut Command, status: i32, words: &[&str]) {
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(status), "{message}");
    assert_eq!(message.lines().filter(|line| line.starts_with("error: ")).count(), 1, "{message}");
    for word in words {
        assert!(message.contains(word), "`{word}` is not in: {message}");
    }
}

#[test]
fn an_unknown_subcommand_is_bad_usage() {
    assert_refused(&mut kernlib("frobnicate"), 2, &["frobnicate"]);
}

#[test]
fn a_subcommand_is_there_or_says_how_to_get_it() {
    let features =
        [("check", cfg!(feature = "check"), ["check", "eval"]), ("run", cfg!(feature = "run"), ["compile", "run"])];
    for (feature, is_on, subcommands) in features {
        for name in subcommands {
            if is_on {
                let help = kernlib_testkit::stdout_of(kernlib(name).arg("--help"));
                assert!(help.contains("--accuracy"), "{help}");
                continue;
            }
            for args in ["", "--help", "k.cl --on cpu -1 -- x"] {
                assert_refused(&mut kernlib(&format!("{name} {args}")), 2, &[&format!("`--features {feature}`")]);
            }
        }
    }
}

/// A dependency that slips in would not fail any other test, but would cost packagers minutes and gigabytes.
#[test]
fn the_small_build_needs_no_vector_math_and_no_device() {
    let mut tree = Command::new(env!("CARGO"));
    tree.args("tree --offline --package kernlib-cli --no-default-features --edges no-dev --prefix none".split(' '));
    let tree = kernlib_testkit::stdout_of(tree.current_dir(kernlib_testkit::root()));
    let names = Vec::from_iter(tree.lines().filter_map(|line| line.split(' ').next()));
    assert!(names.contains(&"kernlib-libclc"), "{tree}");
    for heavy in ["core-math", "cudarc", "kernlib", "kernlib-compiled", "kernlib-run", "opencl3"] {
        assert!(!names.contains(&heavy), "{heavy}");
    }
}

#[test]
fn a_closed_pipe_ends_the_command_quietly_and_a_full_disk_with_a_message() {
    let (_, closed) = std::io::pipe().unwrap();
    let output = kernlib("list").stdout(closed).output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(141), &b""[..]));
    assert_refused(kernlib("list").stdout(fs::File::create("/dev/full").unwrap()), 1, &["No space left"]);
}
