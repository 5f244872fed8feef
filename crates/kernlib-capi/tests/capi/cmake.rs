//! The CMake package.

use crate::Installed;
use std::process::Command;
use tempfile::TempDir;

#[test]
fn kernlib_wins_over_an_earlier_libm_and_brings_each_compilers_flags() {
    let installed = Installed::under("kernlib é (1) ");
    // The package finds its files wherever they are.
    installed.shell("mkdir moved && mv include lib moved && ln -s moved/lib lib");
    for compiler in ["gcc", "clang-22"] {
        let build = TempDir::with_prefix("build é ").unwrap();
        installed.shell(&format!(
            r#"export CC={compiler} CFLAGS=-O3 CMAKE_PREFIX_PATH="$PWD"
            cd '{}'
            cmake "$SOURCES/cmake" && cmake --build .
            env -u LD_LIBRARY_PATH ./fortran"#,
            build.path().display(),
        ));
        let bound = |program| installed.run(&mut Command::new(build.path().join(program)));
        assert!(bound("unchanged").contains("_ZGVbN2v_exp"), "{compiler}");
        assert!(bound("with_header").contains("_ZGVbN2v_kernlib_precise_exp"), "{compiler}");
    }
}

#[test]
fn a_later_version_is_refused() {
    let installed = Installed::new();
    let printed = installed.shell(
        r#"printf 'cmake_minimum_required(VERSION 3.15)\nproject(p NONE)\nfind_package(kernlib 99 REQUIRED)' > CMakeLists.txt
        ! cmake -B build -DCMAKE_PREFIX_PATH="$PWD" 2>&1"#,
    );
    assert!(printed.contains(concat!("kernlib-config.cmake, version: ", env!("CARGO_PKG_VERSION"))), "{printed}");
}
