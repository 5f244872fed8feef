//! What can be known of a command of Cargo's without building anything.

use kernlib_testkit::{root, tool};
use std::path::Path;
use std::process::Command;

/// The same call of the `kernlib` that is built already, if `text` builds and runs that.
pub fn as_kernlib(text: &str) -> Option<String> {
    let (options, arguments) = text.strip_prefix("cargo run")?.split_once(" -- ")?;
    (!options.contains(" -p ")).then(|| format!("kernlib {arguments}"))
}

/// Fails unless the packages, features and tests that `text` names exist. `cargo xtask` has tests of its own for that.
pub fn check_names(text: &str) -> Result<(), String> {
    let mut words = text.split(' ').skip_while(|&word| word != "cargo").skip(1);
    let Some(verb @ ("bench" | "build" | "doc" | "install" | "run" | "test")) = words.next() else { return Ok(()) };
    let mut tree = Command::new(env!("CARGO"));
    tree.current_dir(root()).args(["tree", "--offline", "--depth=0", "--prefix=none"]);
    let mut filters = Vec::new();
    while let Some(word) = words.next() {
        match word {
            "-p" | "--features" => drop(tree.arg(word).args(words.next())),
            "--path" => drop(tree.arg("--manifest-path").args(words.next().map(|path| format!("{path}/Cargo.toml")))),
            "--test" => drop(words.next()),
            "--" if verb != "test" => break,
            _ if verb == "test" && !word.starts_with('-') => filters.extend(word.split("::")),
            _ => {}
        }
    }
    let output = tree.output().unwrap();
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into_owned());
    }
    let packages = String::from_utf8(output.stdout).unwrap();
    let folders = Vec::from_iter(
        packages.lines().filter_map(|line| Some(Path::new(line.rsplit_once('(')?.1.strip_suffix(')')?))),
    );
    let is_defined = |filter: &&str| {
        let definition = format!(r"\b(fn|mod) \w*{filter}");
        tool("grep").args(["-rqE", "--include=*.rs", &definition]).args(&folders).status().unwrap().success()
    };
    filters
        .into_iter()
        .find(|filter| !is_defined(filter))
        .map_or(Ok(()), |filter| Err(format!("no test is called `{filter}`")))
}
