//! The command, as a user runs it.

use std::process::Command;

/// The command with the blank-separated `args`.
fn kernlib(args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kernlib"));
    command.args(args.split_whitespace());
    command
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
