//! The manual's commands and links work. docs/testing.md says how each kind of command is tried.

#![cfg(all(feature = "check", feature = "run"))]

mod cargo;
mod desk;
mod links;

use desk::Desk;
use kernlib_testkit::manual::{Command, commands, pages};
use kernlib_testkit::{root, tool};
use std::collections::BTreeSet;

/// The commands that other tests run: their page, how they begin, and the folder of those tests.
const RUN_ELSEWHERE: [(&str, &str, &str); 3] = [
    ("docs/c-library.md", "", "crates/kernlib-capi/tests"),
    ("docs/ispc.md", "cc ", "crates/kernlib-capi/tests"),
    ("docs/ispc.md", "ispc ", "crates/kernlib-capi/tests"),
];

/// A command that has one of these takes minutes or more, or needs what the tests do not install.
const LONG: [&str; 6] = ["cargo ", ".ci/run", "sudo ", "openmm", "pip ", "python -m kernlib"];

/// What comes before a long command that begins so.
const PREPARATIONS: [(&str, &str); 3] = [
    ("cargo add ", "cargo new ~/user; cd ~/user; "),
    ("pip ", "python -m venv ~/venv; . ~/venv/bin/activate; "),
    ("python -m kernlib", ". ~/venv/bin/activate; touch script.py; "),
];

/// What takes the place of a part of a command, so that it is quick and stays in its scratch folder.
const STAND_INS: [(&str, &str); 9] = [
    (" check --", " check exp --"),
    (" check exp --merge", " check --merge"),
    (" --exhaustive", ""),
    (" --samples 10000000", " --samples 1000"),
    (" --shard 3/16", " --shard 1/1"),
    (" --lib libsvml.so --isa avx512", " --lib /usr/lib/x86_64-linux-gnu/libm.so.6"),
    (" /usr/lib/clc/nvptx64", " stage/usr/lib/clc/nvptx64"),
    ("apt install ", "apt install --simulate "),
    ("sudo ", ""),
];

fn with_stand_ins(text: &str) -> String {
    let text = STAND_INS.iter().fold(text.to_owned(), |text, (part, stand_in)| text.replace(part, stand_in));
    let writes_libraries = ["kernlib build", "kernlib install"].iter().any(|start| text.contains(start));
    if writes_libraries && !text.contains("--target") { text + " --target nvptx64--nvidiacl" } else { text }
}

fn is_long(text: &str) -> bool {
    LONG.iter().any(|mark| text.contains(mark))
}

fn commands_to_try(page: &str) -> impl Iterator<Item = Command> {
    let is_elsewhere = |command: &Command| {
        RUN_ELSEWHERE.iter().any(|(page, beginning, _)| command.page == *page && command.text.starts_with(beginning))
    };
    commands(page).into_iter().filter(move |command| !is_elsewhere(command))
}

/// Runs a command, or if it is long or needs a GPU, checks what can be known without.
fn try_quickly(desk: &Desk, command: &Command) -> Result<(), String> {
    cargo::check_names(&command.text)?;
    let text = cargo::as_kernlib(&command.text).unwrap_or_else(|| command.text.clone());
    if command.needs_gpu || command.text.starts_with("kernlib ") && command.text.split(' ').count() == 2 {
        return if text.starts_with("kernlib ") { desk.run(&format!("{text} --help")).map(drop) } else { Ok(()) };
    }
    if is_long(&text) {
        return Ok(());
    }
    match desk.run(&with_stand_ins(&text)) {
        Ok(output) if !command.output.is_empty() && output != command.output => Err(format!("it prints\n{output}")),
        // To find another library at fault is to work.
        Err(error) if text.contains(" --lib ") && error.ends_with(" checks failed\n") => Ok(()),
        outcome => outcome.map(drop),
    }
}

#[test]
fn every_command_succeeds_or_is_long_or_needs_a_gpu() {
    let (mut tried, mut failures) = (0, String::new());
    for page in pages() {
        let desk = Desk::new();
        for command in commands_to_try(&page) {
            tried += 1;
            failures.extend(try_quickly(&desk, &command).err().map(|error| format!("{command}: {error}\n")));
        }
    }
    assert!(tried > 100 && failures.is_empty(), "of {tried} commands, these fail:\n{failures}");
}

#[test]
fn a_command_that_has_drifted_fails() {
    let desk = Desk::new();
    for (text, output, needs_gpu) in [
        ("frobnicate", "", false),
        ("kernlib frobnicate", "", false),
        ("kernlib run missing.cl --global 1 | cat", "", false),
        ("kernlib eval fabs --type float -- 1", "2\n", false),
        ("kernlib check --on gpu --frobnicate", "", true),
        ("cargo run --features frobnicate -- list --json", "", false),
        ("cargo build -p kernlib-frobnicate", "", false),
        ("cargo install --path crates/frobnicate", "", false),
        ("cargo test -p kernlib-ir -- --ignored every_long_command", "", false),
    ] {
        let command = Command { page: String::new(), line: 0, text: text.into(), output: output.into(), needs_gpu };
        assert!(try_quickly(&desk, &command).is_err(), "{text}");
    }
}

#[test]
fn the_tests_that_run_a_page_in_our_place_read_it() {
    for (page, _, tests) in RUN_ELSEWHERE {
        let name = page.trim_start_matches("docs/");
        let mut grep = tool("grep");
        grep.args(["-rqF", "--include=*.rs", "--include=*.py", "--include=*.toml", &format!("{name}\"")]);
        assert!(grep.arg(root().join(tests)).status().unwrap().success(), "nothing in {tests} reads {page}");
    }
}

#[test]
#[ignore = "takes many hours"]
fn every_long_command_succeeds() {
    let (desk, chosen) = (Desk::in_a_clone(), std::env::var("KERNLIB_COMMANDS").unwrap_or_default());
    let (mut done, mut failures) = (BTreeSet::new(), String::new());
    for command in pages().iter().flat_map(|page| commands_to_try(page)) {
        let text = &command.text;
        let is_due = is_long(text) && !command.needs_gpu && !text.contains("every_long_command");
        if is_due && text.contains(&chosen) && done.insert(text.clone()) {
            eprintln!("{command}");
            let before =
                PREPARATIONS.iter().find(|(start, _)| text.starts_with(start)).map_or("", |(_, before)| before);
            let outcome = desk.run(&format!("{before}{}", with_stand_ins(text)));
            failures.extend(outcome.err().map(|error| format!("{command}: {error}\n")));
        }
    }
    assert!(!done.is_empty() && failures.is_empty(), "of {} commands, these fail:\n{failures}", done.len());
}
