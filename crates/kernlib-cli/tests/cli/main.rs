//! The command, as a user runs it.

mod check;
mod compile;
mod eval;
mod ispc;
mod libclc;
mod llvm_spirv;
mod mesa;
mod run;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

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
fn a_closed_pipe_ends_the_command_quietly_and_a_full_disk_with_a_message() {
    let (_, closed) = std::io::pipe().unwrap();
    let output = kernlib("list").stdout(closed).output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(141), &b""[..]));
    assert_refused(kernlib("list").stdout(fs::File::create("/dev/full").unwrap()), 1, &["No space left"]);
}
