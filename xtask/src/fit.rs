//! Runs the Sollya scripts that make every coefficient, table and constant of the math functions.

use crate::packages::Package;
use crate::setup;
use crate::shell::root;
use anyhow::{Context, Result, ensure};
use std::{fs, io::Write, path::Path, process::Command, process::Stdio};

/// The scripts that print nothing, and run before each of the others.
const SHARED: [&str; 3] = ["common", "weighted", "long"];

/// Fit the math functions' coefficients with Sollya.
#[derive(clap::Args)]
pub struct Args {
    /// The scripts to run, such as `exp`; all by default.
    scripts: Vec<String>,
    /// Change nothing, and fail if a committed file differs from what its script gives.
    #[arg(long)]
    check: bool,
}

impl Args {
    pub fn run(mut self) -> Result<()> {
        setup::install(&[Package::Apt("sollya")])?;
        let folders = ["math", "special", "cuda"]
            .map(|chapter| root().join(format!("crates/kernlib-builtins/src/{chapter}/fitted")));
        if self.scripts.is_empty() {
            for entry in folders.iter().map(fs::read_dir).collect::<Result<Vec<_>, _>>()?.into_iter().flatten() {
                let name = entry?.file_name().to_string_lossy().into_owned();
                self.scripts
                    .extend(name.strip_suffix(".sollya").filter(|stem| !SHARED.contains(stem)).map(String::from));
            }
        }
        for script in &self.scripts {
            let folder = folders.iter().find(|folder| folder.join(script).with_extension("sollya").exists());
            let folder = folder.with_context(|| format!("there is no {script}.sollya"))?;
            let source =
                rust_source(&folders[0], folder, script).with_context(|| format!("cannot run {script}.sollya"))?;
            let file = folder.join(script).with_extension("rs");
            if self.check {
                ensure!(fs::read_to_string(&file)? == source, "{} is not what its script gives", file.display());
            } else {
                fs::write(file, source)?;
            }
        }
        Ok(())
    }
}

fn rust_source(shared_folder: &Path, folder: &Path, script: &str) -> Result<String> {
    let read = |(folder, name): (&Path, &str)| fs::read_to_string(folder.join(name).with_extension("sollya"));
    let text = SHARED
        .map(|name| (shared_folder, name))
        .into_iter()
        .chain([(folder, script)])
        .map(read)
        .collect::<Result<String, _>>()?;
    let printed = filter(Command::new("sollya").arg("--warnonstderr"), &(text + "quit;\n"))?;
    let header = format!("//! Made from {script}.sollya by `cargo xtask fit`.\n\nuse crate::math::kit::*;\n");
    filter(Command::new("rustfmt").current_dir(root()), &(header + &with_literals(&printed)?))
}

/// Sollya prints every digit. `<number>` becomes the shortest literal of that float, and `<#number>` a hexadecimal one.
fn with_literals(printed: &str) -> Result<String> {
    let mut parts = printed.split('<');
    let mut source = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (number, rest) = part.split_once('>').context("a number is not closed")?;
        source += &match number.strip_prefix('#') {
            Some(integer) => format!("{:#018x}", integer.parse::<u64>()?),
            None => format!("{:?}", number.parse::<f64>().with_context(|| format!("Sollya gave `{number}`"))?),
        };
        source += rest;
    }
    Ok(source)
}

fn filter(command: &mut Command, input: &str) -> Result<String> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    child.stdin.take().context("no standard input")?.write_all(input.as_bytes())?;
    let output = child.wait_with_output()?;
    // Sollya carries on after an error, and only warns.
    let complaint = String::from_utf8_lossy(&output.stderr);
    let complaint: Vec<&str> = complaint.lines().take(3).collect();
    ensure!(output.status.success() && complaint.is_empty(), "{command:?} failed: {}", complaint.join(" "));
    Ok(String::from_utf8(output.stdout)?)
}
