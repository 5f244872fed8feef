//! `cargo xtask conformance`.

use crate::shell::{cargo, root, run};
use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

/// Each program's name after `test_`, and the arguments of its quick mode.
const SUITES: &[&str] = &[
    "computeinfo",
    "api",
    "basic",
    "buffers",
    "compiler",
    "events",
    "profiling",
    "mem_host_flags",
    "allocations single 5 all",
    "allocations multiple 5 all",
    "printf",
    "svm",
    "thread_dimensions --wimpy quick*",
    // It loses its first argument, and without one runs nothing.
    "non_uniform_work_group all",
    "generic_address_space",
    "spirv_new",
    "atomics",
    "c11_atomics",
    "workgroups",
    "subgroups",
    "commonfns",
    "geometrics",
    "relationals",
    "vectors --wimpy",
    "select --wimpy",
    "integer_ops --wimpy",
    "half --wimpy",
    "contractions",
    "conversions --wimpy",
    "bruteforce --wimpy",
    "cl_get_info",
    "cl_read_write_images",
    "cl_copy_images",
    "cl_fill_images",
    "kernel_image_methods",
    "samplerless_reads",
    "image_streams",
];

/// Run the programs of Khronos's OpenCL-CTS on the driver, and print their tally.
#[derive(clap::Args)]
pub struct Args {
    /// The folder in which they have been built.
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Only these, such as `api` for test_api.
    suites: Vec<String>,
    /// Test this library, and build none.
    #[arg(long, value_name = "FILE")]
    driver: Option<PathBuf>,
}

/// What a program writes of its tests: `pass`, `fail` or `skip` for each.
#[derive(Deserialize)]
struct Report {
    results: BTreeMap<String, String>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let is_known = |name: &&String| SUITES.iter().any(|suite| program_of(suite) == *name);
        if let Some(unknown) = self.suites.iter().find(|name| !is_known(name)) {
            anyhow::bail!("there is no suite `{unknown}`");
        }
        let is_chosen = |suite: &&&str| self.suites.is_empty() || self.suites.iter().any(|it| it == program_of(suite));
        let folder = self.folder.canonicalize().with_context(|| format!("cannot find {}", self.folder.display()))?;
        let locate = |&suite: &&'static str| {
            let name = format!("test_{}", program_of(suite));
            Ok((suite, find(&folder, &name).with_context(|| format!("there is no {name} in {}", folder.display()))?))
        };
        let programs = SUITES.iter().filter(is_chosen).map(locate).collect::<Result<Vec<_>>>()?;
        let (driver, logs) = (self.driver()?, root().join("target/conformance"));
        fs::create_dir_all(&logs)?;

        println!("| suite | passed | skipped | failed | seconds |\n| --- | --- | --- | --- | --- |");
        let mut failures = 0;
        for (suite, program) in programs {
            let log = logs.join(suite.replace([' ', '*'], "_"));
            failures += usize::from(!passes(suite, &program, &driver, &log)?);
        }
        ensure!(failures == 0, "{failures} of the suites failed; their output is in {}", logs.display());
        Ok(())
    }

    fn driver(&self) -> Result<PathBuf> {
        if self.driver.is_none() {
            run(cargo().args(["build", "--release", "--package", "kernlib-opencl", "--target-dir", "target"]))?;
        }
        let library = self.driver.clone().unwrap_or_else(|| root().join("target/release/libkernlib_opencl.so"));
        library.canonicalize().with_context(|| format!("cannot find {}", library.display()))
    }
}

fn program_of(suite: &str) -> &str {
    suite.split(' ').next().unwrap_or(suite)
}

fn find(folder: &Path, name: &str) -> Option<PathBuf> {
    let mut paths = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
    paths.find_map(|path| if path.is_dir() { find(&path, name) } else { path.ends_with(name).then_some(path) })
}

/// Runs one `suite`, and prints its row.
fn passes(suite: &str, program: &Path, driver: &Path, log: &Path) -> Result<bool> {
    let (output, report) = (File::create(log.with_extension("log"))?, log.with_extension("json"));
    // An earlier run's must not stand in for that of a program which crashes.
    fs::write(&report, "")?;
    let mut command = Command::new(program);
    // Some programs read files that lie beside them.
    command.args(suite.split(' ').skip(1)).current_dir(program.parent().context("the program is in no folder")?);
    command.env("OCL_ICD_VENDORS", driver).env("KERNLIB_OPENCL_LOG", "1");
    command.env("CL_CONFORMANCE_RESULTS_FILENAME", &report).stdout(output.try_clone()?).stderr(output);
    let start = Instant::now();
    let status = command.status().with_context(|| format!("cannot start {}", program.display()))?;
    let seconds = start.elapsed().as_secs();

    let Ok(Report { results }) = serde_json::from_slice(&fs::read(report)?) else {
        println!("| `{suite}` | | | no tally ({status}) | {seconds} |");
        return Ok(false);
    };
    let with = |verdict: &str| Vec::from_iter(results.iter().filter(|it| it.1 == verdict).map(|it| it.0.as_str()));
    let (passed, skipped, failed) = (with("pass").len(), with("skip").len(), with("fail"));
    let names = if failed.is_empty() { "0".to_owned() } else { format!("`{}`", failed.join("`, `")) };
    println!("| `{suite}` | {passed} | {skipped} | {names} | {seconds} |");
    Ok(status.success() && passed > 0 && failed.is_empty())
}
