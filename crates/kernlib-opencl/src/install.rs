//! Installs the driver that was built with this program.

use anyhow::{Context, Result, ensure};
use clap::Parser;
use kernlib_files::Batch;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const LIBRARY: &str = "libkernlib_opencl.so";

/// Where loaders look, unless OCL_ICD_VENDORS names another folder.
const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";

/// Install libkernlib_opencl.so and kernlib.icd, and have clinfo list the device. DESTDIR is honoured.
#[derive(Parser)]
#[command(version)]
struct Args {
    /// The folder that gets `lib`, such as /usr/local.
    #[arg(long, value_name = "DIR")]
    prefix: PathBuf,
    /// The folder that gets kernlib.icd [default: /etc/OpenCL/vendors for the prefixes /usr and /usr/local, else
    /// PREFIX/etc/OpenCL/vendors].
    #[arg(long, value_name = "DIR")]
    vendors: Option<PathBuf>,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let prefix = std::path::absolute(args.prefix)?;
    let is_system = ["/usr", "/usr/local"].iter().any(|system| prefix == Path::new(system));
    let usual = if is_system { SYSTEM_VENDORS.into() } else { prefix.join(&SYSTEM_VENDORS[1..]) };
    let (library, vendors) = (prefix.join("lib").join(LIBRARY), std::path::absolute(args.vendors.unwrap_or(usual))?);
    let line = library.as_os_str().as_bytes();
    ensure!(!line.contains(&b'\n'), "an .icd file cannot hold a prefix with a line break");

    // Under `cargo run`, only the copy in this folder is up to date.
    let built = env::current_exe()?.with_file_name("deps").join(LIBRARY);
    let code = fs::read(&built).with_context(|| {
        format!("cannot read {}; run `cargo run --release -p kernlib-opencl` in a checkout", built.display())
    })?;
    let files = [(&library, code), (&vendors.join("kernlib.icd"), [line, b"\n"].concat())];
    let files = files.map(|(path, bytes)| (kernlib_files::staged(path), bytes));
    let mut batch = Batch::default();
    files.iter().try_for_each(|(path, bytes)| batch.file(path, bytes))?;
    batch.commit()?;
    files.iter().for_each(|(path, _)| eprintln!("installed {}", path.display()));
    // What is staged names a library that is not in its place yet.
    if files[0].0 == library { list_devices(&vendors) } else { Ok(()) }
}

fn list_devices(vendors: &Path) -> Result<()> {
    if vendors != Path::new(SYSTEM_VENDORS) {
        eprintln!("programs find it with OCL_ICD_VENDORS={}", vendors.display());
    }
    match Command::new("clinfo").arg("--list").env("OCL_ICD_VENDORS", vendors).status() {
        Ok(status) => ensure!(status.success(), "clinfo failed ({status})"),
        Err(error) => eprintln!("clinfo would list the device, but cannot be started: {error}"),
    }
    Ok(())
}
