//! piglit's OpenCL programs, judged by the values that they themselves expect.

mod errata;
mod script;

use kernlib_run::{Accuracy, Arg, Cpu, Device, Interpreter, OpenClC, Program, Source};
use kernlib_testkit::rusticl::PIGLIT;
use rayon::prelude::*;
use script::{Script, Test};
use std::fs;
use std::path::{Path, PathBuf};

const FOLDERS: [&str; 4] =
    ["tests/cl/program/execute", "generated_tests/cl/builtin", "generated_tests/cl/vload", "generated_tests/cl/vstore"];

fn files_in(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().flat_map(|entry| files_in(&entry.unwrap().path())).collect();
    }
    let is_program = path.extension().is_some_and(|ending| ending == "cl" || ending == "program_test");
    is_program.then(|| path.to_owned()).into_iter().collect()
}

fn run(program: &Program, test: &Test) -> Result<(), String> {
    let mut contents: Vec<Vec<u8>> = test.arguments.iter().map(script::Argument::initial).collect();
    let kernel = program.kernel(&test.kernel).map_err(|error| error.to_string())?;
    let args = contents.iter_mut().zip(&kernel.params).map(|(bytes, param)| match param.passing {
        kernlib_run::Passing::Value => Arg::Value(bytes),
        kernlib_run::Passing::Local => Arg::Local(bytes.len()),
        _ => {
            bytes.resize(bytes.len() + errata::padding(&test.name), 0);
            Arg::InOut(bytes)
        }
    });
    crate::launch(program, &test.kernel, &test.grid, &mut args.collect::<Vec<_>>())
        .map_err(|error| error.to_string())?;
    test.arguments.iter().zip(&contents).try_for_each(|(argument, bytes)| argument.judge(bytes))
}

/// The number of tests in `file`, and what went wrong in them.
fn run_file(device: &dyn Device, file: &Path, most_tests: usize) -> (usize, Vec<String>) {
    let Some(script) = Script::read(file) else { return (0, Vec::new()) };
    let text = String::from_utf8_lossy(&fs::read(&script.program).unwrap()).into_owned();
    let source = Source::OpenClC(OpenClC { text, path: Some(script.program), options: script.options });
    let tests = script.tests.iter().step_by(script.tests.len().div_ceil(most_tests).max(1));
    let failures: Vec<String> = match device.load(&source, Accuracy::Fast) {
        Ok(program) => {
            tests.clone().filter_map(|test| Some(format!("{}: {}", test.name, run(&program, test).err()?))).collect()
        }
        Err(error) => vec![format!("{error:?}")],
    };
    failures.iter().for_each(|failure| eprintln!("{}: {failure}", file.display()));
    (tests.count(), failures)
}

/// Runs up to `most_tests` of every `step`th program.
fn assert_pass(device: &dyn Device, step: usize, most_tests: usize) {
    let mut files: Vec<PathBuf> = FOLDERS.iter().flat_map(|folder| files_in(&Path::new(PIGLIT).join(folder))).collect();
    files.sort();
    assert!(files.len() > 500, "piglit is not installed; `cargo xtask setup` installs it");
    let outcomes: Vec<_> = files.par_iter().step_by(step).map(|file| run_file(device, file, most_tests)).collect();
    let (tests, failures) =
        outcomes.iter().fold((0, 0), |sums, (tests, failed)| (sums.0 + tests, sums.1 + failed.len()));
    eprintln!("{}: {tests} tests, {failures} failures", device.name());
    assert!(tests > 0 && failures == 0);
}

#[test]
fn a_sample_of_piglit_passes_on_the_cpu_and_in_the_interpreter() {
    assert_pass(&Interpreter, 13, usize::MAX);
    assert_pass(&Cpu::open().unwrap(), 13, 2);
}

#[test]
#[ignore = "takes minutes"]
fn all_of_piglit_passes_in_the_interpreter() {
    assert_pass(&Interpreter, 1, usize::MAX);
}

#[test]
#[ignore = "takes minutes"]
fn all_of_piglit_passes_on_the_cpu() {
    assert_pass(&Cpu::open().unwrap(), 1, usize::MAX);
}
