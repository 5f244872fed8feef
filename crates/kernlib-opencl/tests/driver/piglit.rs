//! piglit's tests of the API, and of programs.

use crate::on_driver;
use kernlib_testkit::rusticl::{PIGLIT, Verdicts};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The programs that demand what OpenCL 3.0 does not, or forbids.
const MISTAKEN: [(&str, &str); 6] = [
    ("cl-api-create-program-with-binary", "makes a kernel of a program that it has not built"),
    ("cl-api-get-command-queue-info", "asks a queue on the host for the size of one on the device"),
    ("cl-api-get-device-info", "wants a version of 1.1"),
    ("cl-api-get-extension-function-address-for-platform", "passes no platform, for which the loader puts the first"),
    ("cl-api-get-kernel-arg-info", "wants no information without `-cl-kernel-arg-info`"),
    ("cl-custom-use-sub-buffer-in-kernel", "makes a sub-buffer that is not aligned"),
];

/// The paths in a `folder` of piglit's, in order.
fn listed(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(PIGLIT).join(folder)).expect("`cargo xtask setup` installs piglit");
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

/// None of `commands` may fail, and more than `least` must pass rather than skip.
fn check(commands: impl Iterator<Item = Command>, least: usize) {
    let verdicts = commands.map(|mut command| Verdicts::of(on_driver(&mut command)));
    let (passed, others): (Vec<_>, Vec<_>) = verdicts.partition(|it| it.passed(Verdicts::WHOLE));
    let has_failed = |it: &&Verdicts| it.by_name.get(Verdicts::WHOLE).is_none_or(|verdict| verdict != "skip");
    let logs: Vec<&str> = others.iter().filter(has_failed).map(|it| it.log.as_str()).collect();
    assert!(logs.is_empty(), "{}", logs.join("\n\n"));
    assert!(passed.len() > least, "only {} passed", passed.len());
    println!("{} passed, {} skipped", passed.len(), others.len());
}

#[test]
fn the_api_tests_pass() {
    let is_test = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_str().unwrap();
        let is_on_api = ["cl-api-", "cl-custom-", "cl-program-"].iter().any(|start| name.starts_with(start));
        is_on_api && name != "cl-program-tester" && MISTAKEN.iter().all(|it| it.0 != name)
    };
    check(listed("bin").into_iter().filter(is_test).map(Command::new), 40);
}

fn programs(step: usize) -> impl Iterator<Item = Command> {
    let paths = ["build", "build/fail", "execute"].map(|folder| listed(&format!("tests/cl/program/{folder}"))).concat();
    paths.into_iter().filter(|path| path.extension().is_some_and(|it| it == "cl")).step_by(step).map(|path| {
        let mut tester = Command::new(Path::new(PIGLIT).join("bin/cl-program-tester"));
        tester.current_dir(path.parent().unwrap()).arg(path);
        tester
    })
}

#[test]
fn every_fourth_program_passes() {
    check(programs(4), 20);
}

#[test]
#[ignore = "takes minutes"]
fn every_program_passes() {
    check(programs(1), 100);
}
