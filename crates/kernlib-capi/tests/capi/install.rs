//! The installer, and the files that it writes.

use crate::{Installed, installer};
use kernlib_testkit::{stdout_of, tool};
use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

#[test]
fn a_new_program_asks_for_the_versioned_name_and_an_old_one_still_runs() {
    let installed = Installed::new();
    let needed = installed.shell(r#"flags kernlib gcc "$SOURCES/one_exp.c" -o new && readelf --dynamic new"#);
    assert!(needed.contains("[libkernlib_c.so.0]"), "{needed}");

    // The library of the last release had this soname.
    let needed = installed.shell(
        r#"mkdir was
        echo 'void kernlib_exp_f32(void) {}' | gcc -shared -xc - -Wl,-soname,libkernlib_c.so -o was/libkernlib_c.so
        gcc -Iinclude "$SOURCES/one_exp.c" -Lwas -lkernlib_c -o old && readelf --dynamic old"#,
    );
    assert!(needed.contains("[libkernlib_c.so]"), "{needed}");
    assert_eq!(installed.shell("./new && ./old"), "2.718282\n2.718282\n");
}

#[test]
fn a_program_runs_with_the_library_where_cargo_leaves_it() {
    let (installed, built) =
        (Installed::new(), Path::new(env!("CARGO_BIN_EXE_install-kernlib-c")).with_file_name("deps"));
    installed.shell(r#"flags kernlib gcc "$SOURCES/one_exp.c" -o program"#);
    assert_eq!(stdout_of(Command::new(installed.path("program")).env("LD_LIBRARY_PATH", built)), "2.718282\n");
}

#[test]
fn an_install_replaces_the_unversioned_library_of_the_last_release() {
    let installed = Installed::new();
    installed.shell("rm lib/libkernlib_c.so* && echo old > lib/libkernlib_c.so");
    stdout_of(installer().arg("--prefix").arg(installed.path("")));
    assert_eq!(std::fs::read_link(installed.path("lib/libkernlib_c.so")).unwrap(), Path::new("libkernlib_c.so.0"));
}

#[test]
fn destdir_moves_the_files_but_not_the_prefix_that_they_name() {
    let staging = TempDir::new().unwrap();
    stdout_of(installer().args(["--prefix", "/opt/kernlib"]).env("DESTDIR", staging.path()));
    let description = std::fs::read_to_string(staging.path().join("opt/kernlib/lib/pkgconfig/kernlib.pc")).unwrap();
    assert!(description.starts_with("prefix=/opt/kernlib\n"), "{description}");
}

#[test]
fn a_prefix_that_cannot_be_written_is_named_in_the_error() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let output = installer().arg("--prefix").arg(file.path()).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains(&format!("cannot write {}", file.path().display())));
}

#[test]
fn an_install_that_cannot_finish_leaves_the_old_header() {
    let prefix = TempDir::new().unwrap();
    let header = prefix.path().join("include/kernlib.h");
    for folder in ["include", "lib/libkernlib_c.a"] {
        std::fs::create_dir_all(prefix.path().join(folder)).unwrap();
    }
    std::fs::write(&header, "old").unwrap();
    assert_eq!(installer().arg("--prefix").arg(prefix.path()).output().unwrap().status.code(), Some(1));
    assert_eq!(stdout_of(tool("find").arg(prefix.path()).args(["-type", "f"])), format!("{}\n", header.display()));
    assert_eq!(std::fs::read(header).unwrap(), b"old");
}

#[test]
#[ignore = "needs ../shared"]
fn both_libraries_have_each_symbol_of_the_shared_release() {
    let released = std::fs::read_to_string(kernlib_testkit::released("c-symbols.txt")).unwrap();
    assert!(released.lines().count() > 1000);
    let installed = Installed::new();
    for (library, table) in [("lib/libkernlib_c.so", "--dynamic"), ("lib/libkernlib_c.a", "--extern-only")] {
        let listing =
            stdout_of(tool("nm").args([table, "--defined-only", "--format=just-symbols"]).arg(installed.path(library)));
        let ours: BTreeSet<&str> = listing.lines().collect();
        assert_eq!(Vec::from_iter(released.lines().filter(|symbol| !ours.contains(symbol))), [""; 0], "{library}");
    }
}
