//! `build --target libdevice` and `with-libdevice`.

use crate::{Workshop, kernlib};
use kernlib_builtins::Accuracy;
use kernlib_libclc::libdevice;
use kernlib_testkit::stdout_of;
use std::fs;
use std::path::Path;
use std::process::Command;

/// `with-libdevice` with a home of its own, whose path has a space and an accent, and no clang.
fn with_libdevice(shop: &Workshop, args: &str) -> Command {
    let mut command = kernlib(&format!("with-libdevice {args} --"));
    command.env_clear().env("HOME", shop.path("mon café")).current_dir(shop.path(""));
    command
}

fn variable(command: &mut Command, name: &str) -> String {
    stdout_of(command.args(["/usr/bin/printenv", name])).trim_end().to_owned()
}

#[test]
fn build_writes_the_libdevice_alone_at_each_level() {
    for (flags, level) in
        [("", None), ("--accuracy fast", Some(Accuracy::Fast)), ("--accuracy exact", Some(Accuracy::Exact))]
    {
        let shop = Workshop::new();
        stdout_of(kernlib(&format!("build --target libdevice -o out {flags}")).current_dir(shop.path("")));
        assert_eq!(fs::read_dir(shop.path("out")).unwrap().count(), 1);
        assert!(
            fs::read(shop.path("out/nvvm/libdevice/libdevice.10.bc")).unwrap() == libdevice::library(level).unwrap()
        );
    }
}

#[test]
fn a_misspelt_libdevice_is_answered_with_its_name() {
    let output = kernlib("build --target libdevice.10.bc").output().unwrap();
    assert!(output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains("mean `libdevice`?"));
}

#[test]
fn the_command_finds_the_file_where_triton_and_jax_look() {
    let shop = Workshop::new();
    for (flags, level) in [("", None), ("--accuracy exact", Some(Accuracy::Exact)), ("", None)] {
        let [file, root] =
            ["TRITON_LIBDEVICE_PATH", "CUDA_ROOT"].map(|name| variable(&mut with_libdevice(&shop, flags), name));
        assert_eq!(Path::new(&root).join("nvvm/libdevice/libdevice.10.bc"), Path::new(&file));
        assert!(fs::read(file).unwrap() == libdevice::library(level).unwrap());
    }
}

#[test]
fn kernels_with_another_libdevice_are_cached_apart() {
    let shop = Workshop::new();
    for name in ["TORCHINDUCTOR_CACHE_DIR", "JAX_COMPILATION_CACHE_DIR"] {
        let [first, second] =
            ["", "--accuracy fast"].map(|flags| variable(with_libdevice(&shop, flags).env(name, "/mine"), name));
        assert!(first != second && first.starts_with("/mine/") && second.starts_with("/mine/"), "{first} and {second}");
    }
}

#[test]
fn the_rest_of_the_users_toolkit_stays_in_reach_and_unchanged() {
    let shop = Workshop::new().with("cuda/bin/ptxas", "ptxas").with("cuda/nvvm/bin/cicc", "cicc");
    let shop = shop.with("cuda/nvvm/libdevice/libdevice.10.bc", "NVIDIA's");
    let root = variable(with_libdevice(&shop, "").env("CUDA_ROOT", "cuda"), "CUDA_ROOT");
    let read = |name| fs::read(Path::new(&root).join(name)).unwrap();
    assert_eq!([read("bin/ptxas"), read("nvvm/bin/cicc")], [&b"ptxas"[..], b"cicc"]);
    assert!(read(libdevice::PATH).starts_with(b"BC"));
    assert_eq!(fs::read(shop.path("cuda").join(libdevice::PATH)).unwrap(), b"NVIDIA's");
}

#[test]
fn the_arguments_and_the_status_are_the_commands_own() {
    let shop = Workshop::new();
    let output =
        with_libdevice(&shop, "").args(["/bin/sh", "-c", "echo \"$0\"; exit 7", "--accuracy $HOME"]).output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(7), &b"--accuracy $HOME\n"[..]));
    let output = with_libdevice(&shop, "").arg("/no/python").output().unwrap();
    assert!(
        output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("cannot run /no/python")
    );
}
