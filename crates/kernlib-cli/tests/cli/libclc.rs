//! `build`, `install` and `list`.

use crate::{assert_refused, kernlib};
use kernlib_testkit::{stdout_of, tool};
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use tempfile::tempdir;

/// The contents of each file below `folder`, by its relative path.
fn files_in(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let listed = stdout_of(tool("find").arg(folder).args(["!", "-type", "d", "-printf", "%P\n"]));
    listed.lines().map(|name| (name.to_owned(), fs::read(folder.join(name)).unwrap())).collect()
}

#[test]
fn build_writes_every_target_and_link_with_the_same_bytes_each_time() {
    let folder = tempdir().unwrap();
    stdout_of(kernlib("build").current_dir(&folder));
    let all = files_in(&folder.path().join("libclc"));
    // The targets, the newer name of one, the links for single GPUs, and the two switches for subnormals.
    assert_eq!(all.len(), 15 + 1 + 115 + 2);
    for name in ["amdgcn-amd-amdhsa.bc", "spirv-mesa3d-.spv", "subnormal_disable.bc", "subnormal_use_default.bc"] {
        assert!(all.contains_key(name), "{name}");
    }
    let link = fs::read_link(folder.path().join("libclc/gfx900-amdgcn--.bc")).unwrap();
    assert_eq!(link, Path::new("tahiti-amdgcn--.bc"));

    stdout_of(kernlib("build --target nvptx64--nvidiacl --target spirv64-mesa3d- -o again").current_dir(&folder));
    let again = files_in(&folder.path().join("again"));
    assert_eq!(Vec::from_iter(again.keys()), ["nvptx64--nvidiacl.bc", "spirv64-mesa3d-.spv"]);
    assert!(again.iter().all(|(name, bytes)| all[name] == *bytes));
}

#[test]
fn install_goes_below_destdir_and_names_the_prefix_alone() {
    let (staging, prefix) = (tempdir().unwrap(), "/opt/é x#1");
    stdout_of(kernlib("install --target cypress-r600-- --prefix").arg(prefix).env("DESTDIR", staging.path()));
    let top = staging.path().join(&prefix[1..]);
    let expected = [
        "include/clc/clc.h",
        "lib/clc/cypress-r600--.bc",
        "lib/clc/hemlock-r600--.bc",
        "lib/pkgconfig/libclc.pc",
        "lib/pkgconfig/mesa-libclc.pc",
    ];
    assert_eq!(Vec::from_iter(files_in(&top).keys()), expected);
    for name in ["libclc", "mesa-libclc"] {
        let mut pkg_config = tool("pkg-config");
        pkg_config.env("PKG_CONFIG_LIBDIR", top.join("lib/pkgconfig")).args(["--variable=libexecdir", name]);
        assert_eq!(stdout_of(&mut pkg_config), format!("{prefix}/lib/clc\n"));
    }
}

#[test]
fn release_23_is_laid_out_by_triple_in_clangs_folder() {
    let prefix = tempdir().unwrap();
    stdout_of(
        kernlib("install --llvm 23 --target clspv-- --target clspv64-- --prefix")
            .arg(prefix.path())
            .env_remove("DESTDIR"),
    );
    let expected = [32, 64].map(|bits| format!("lib/clang/23/lib/spirv{bits}-unknown-vulkan/libclc.bc"));
    assert_eq!(Vec::from_iter(files_in(prefix.path()).into_keys()), expected);
}

#[test]
fn bad_flags_are_refused_before_anything_is_written() {
    let folder = tempdir().unwrap();
    for (args, words) in [
        ("build --target nvptx64-nvidiacl", ["nvptx64-nvidiacl", "did you mean `nvptx64--nvidiacl`"]),
        ("list --target spirv64", ["spirv64", "did you mean `spirv64-mesa3d-`"]),
        ("build --llvm 14", ["14", "15 to 23"]),
        ("build --llvm 23 --target cedar-r600--", ["LLVM 23", "cedar-r600--"]),
        ("install --prefix a$b", ["a$b", ".pc"]),
    ] {
        assert_refused(kernlib(args).current_dir(&folder), 2, &words);
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn a_build_that_cannot_finish_leaves_the_old_files() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("cypress-r600--.bc"), "old").unwrap();
    fs::create_dir(folder.path().join("hemlock-r600--.bc")).unwrap();
    assert_refused(kernlib("build --target cypress-r600-- -o").arg(folder.path()), 1, &["cannot write", "hemlock"]);
    assert_eq!(Vec::from_iter(files_in(folder.path())), [("cypress-r600--.bc".to_owned(), b"old".to_vec())]);
}

#[test]
fn the_next_install_clears_what_a_killed_one_left() {
    let prefix = tempdir().unwrap();
    let install = |flags| {
        let mut install = kernlib(&format!("install {flags} --prefix"));
        install.arg(prefix.path()).env_remove("DESTDIR");
        install
    };
    // The header is staged before any library is made.
    let mut killed = install("").spawn().unwrap();
    while !prefix.path().join("include/clc").read_dir().is_ok_and(|entries| entries.count() == 2) {
        assert_eq!(killed.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    killed.kill().unwrap();
    killed.wait().unwrap();
    let left = files_in(prefix.path());
    assert!(left.len() >= 5 && left.keys().all(|name| name.contains("/.kernlib-staging-")), "{:?}", left.keys());

    stdout_of(&mut install("--target cayman-r600--"));
    let installed = files_in(prefix.path());
    assert!(installed.len() == 5 && installed.keys().all(|name| !name.contains("/.")), "{:?}", installed.keys());
}

#[test]
fn list_gives_builtins_with_their_bounds_and_a_target_with_its_symbols() {
    assert!(stdout_of(&mut kernlib("list")).lines().any(|line| line.starts_with("get_global_id ")));
    let builtins: Vec<serde_json::Value> = serde_json::from_str(&stdout_of(&mut kernlib("list --json"))).unwrap();
    let exp = builtins.iter().find(|builtin| builtin["name"] == "exp").unwrap();
    assert_eq!(exp["bounds"]["float"]["fast"], 3.0);

    let symbols = stdout_of(&mut kernlib("list --target cedar-r600--"));
    assert!(symbols.contains("\n_Z3expf\n") && !symbols.contains("\n_Z3expd\n"));
    let as_json: Vec<String> =
        serde_json::from_str(&stdout_of(&mut kernlib("list --target cedar-r600-- --json"))).unwrap();
    assert_eq!(as_json, Vec::from_iter(symbols.lines()));
}
