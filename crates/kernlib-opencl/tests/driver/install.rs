//! The installer.

use kernlib_testkit::stdout_of;
use std::fs;
use std::path::Path;
use std::process::Command;

fn installer(prefix: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_install-kernlib-opencl"));
    command.env_remove("DESTDIR").arg("--prefix").arg(prefix);
    command
}

#[test]
fn installing_ends_with_clinfo_listing_the_device() {
    let prefix = tempfile::tempdir().unwrap();
    let list = stdout_of(&mut installer(prefix.path()));
    assert!(list.starts_with("Platform #0: kernlib\n `-- Device #0: "), "{list}");
}

#[test]
fn staged_files_name_the_prefix_alone() {
    let stage = tempfile::tempdir().unwrap();
    assert_eq!(stdout_of(installer(Path::new("/usr")).env("DESTDIR", stage.path())), "");
    let line = fs::read_to_string(stage.path().join("etc/OpenCL/vendors/kernlib.icd")).unwrap();
    assert_eq!(line, "/usr/lib/libkernlib_opencl.so\n");
    assert!(stage.path().join("usr/lib/libkernlib_opencl.so").is_file());
}
