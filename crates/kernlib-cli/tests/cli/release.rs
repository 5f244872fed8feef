//! What the last release wrote goes on working. The C library's symbols are tested with that library, and the
//! signatures in PTX with the code that reads them.

use crate::{Workshop, assert_refused, kernlib};
use kernlib_testkit::{released, stdout_of};
use serde_json::Value;
use std::fs;

fn json(name: &str) -> Value {
    serde_json::from_slice(&fs::read(released(name)).unwrap()).unwrap()
}

/// Whether `new` has each field that `old` has, with the same kind of value.
fn has_the_fields_of(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter().all(|(name, old)| new.get(name).is_some_and(|new| has_the_fields_of(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| has_the_fields_of(new, old))
        }
        _ => std::mem::discriminant(new) == std::mem::discriminant(old),
    }
}

#[test]
#[ignore = "needs ../shared"]
fn each_file_of_the_shared_release_has_a_test() {
    let mut names = Vec::from_iter(fs::read_dir(released("")).unwrap().map(|entry| entry.unwrap().file_name()));
    names.sort();
    let tested = "c-symbols.txt check-kernels.json check-part-1.json check-part-2.json libclc-files.txt mandelbrot.ptx";
    assert_eq!(names, Vec::from_iter(tested.split(' ')));
}

#[test]
#[ignore = "needs ../shared"]
fn build_writes_each_file_of_the_shared_release() {
    let shop = Workshop::new();
    stdout_of(&mut shop.kernlib("build -o ."));
    let names = fs::read_to_string(released("libclc-files.txt")).unwrap();
    assert_eq!(names.lines().count(), 133);
    for name in names.lines() {
        let magic: &[u8] = if name.ends_with(".spv") { b"\x03\x02\x23\x07" } else { b"BC\xc0\xde" };
        assert!(fs::read(shop.path(name)).is_ok_and(|bytes| bytes.starts_with(magic)), "{name}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_shards_of_the_shared_release_merge() {
    let parts = ["check-part-1.json", "check-part-2.json"];
    let merged: Value =
        serde_json::from_str(&stdout_of(kernlib("check --json --merge").args(parts.map(released)))).unwrap();
    let [first, second] = parts.map(json);
    // The first shard has exp's worst input, and the second atan2's.
    for (index, worse) in [(0, &first), (1, &second)] {
        assert_eq!(merged[index]["inputs"], first[index]["planned"]);
        for field in ["function", "type", "level", "on", "bound", "violations", "max_ulp", "worst"] {
            assert_eq!(merged[index][field], worse[index][field], "{field}");
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn check_writes_each_field_of_the_shared_release() {
    let part =
        stdout_of(&mut kernlib("check exp atan2 --type float --accuracy fast --samples 1000 --shard 1/2 --json"));
    assert!(has_the_fields_of(&serde_json::from_str(&part).unwrap(), &json("check-part-1.json")), "{part}");

    let shop = Workshop::new();
    stdout_of(&mut shop.kernlib("check exp --type float --accuracy fast --write-ptx kernels.json"));
    let [new, old] = [serde_json::from_str(&shop.read("kernels.json")).unwrap(), json("check-kernels.json")];
    assert!(has_the_fields_of(&new, &old), "{new}");

    // The old kernel is launched as the new one is, so it must be called the same and take the same.
    let signature = |kernels: &Value| -> Value {
        let (_, comment) = kernels["modules"][0]["ptx"].as_str().unwrap().split_once("// kernlib-signature ").unwrap();
        let kernel: Value = serde_json::from_str(comment.lines().next().unwrap()).unwrap();
        let params = kernel["params"].as_array().unwrap().iter();
        params.flat_map(|param| [&param["passing"], &param["type_name"]]).chain([&kernel["name"]]).cloned().collect()
    };
    assert_eq!(signature(&new), signature(&old));
}

#[test]
#[ignore = "needs ../shared"]
fn the_kernels_of_the_shared_release_lack_only_a_gpu() {
    let mut check = kernlib("check exp --type float --accuracy fast --read-ptx");
    check.arg(released("check-kernels.json"));
    let mut run = kernlib("run");
    run.arg(released("mandelbrot.ptx")).args(["--global", "64,64", "256", "out:/dev/null"]);
    for mut command in [check, run] {
        assert_refused(command.env("CUDA_VISIBLE_DEVICES", ""), 1, &["no NVIDIA GPU"]);
    }
}
