//! Each release of clang turns the symbols of each target into machine code.

use crate::calls::{Declaration, kernels_calling};
use crate::clang::*;
use crate::signatures::{callable, our_header_flags};
use kernlib_libclc::{Family, TARGETS};
use std::fs;
use std::panic::catch_unwind;

/// Each of clang's targets, with a GPU that it serves.
const CLIENTS: [Client; 12] = [
    SM_90,
    Client { target: "nvptx64--", ..SM_90 },
    Client { target: "nvptx--nvidiacl", ..SM_90 },
    Client { target: "nvptx--", ..SM_90 },
    GFX900,
    Client { target: "amdgcn--amdhsa", gpu: "gfx1030", ..GFX900 },
    TAHITI,
    Client { target: "tahiti-amdgcn--", ..TAHITI },
    CYPRESS,
    Client { target: "cedar-r600--", gpu: "cedar", ..CYPRESS },
    Client { target: "barts-r600--", gpu: "barts", ..CYPRESS },
    Client { target: "cayman-r600--", gpu: "cayman", ..CYPRESS },
];

/// The beginnings of the builtins that are little more than a target's own intrinsics.
const MACHINE_BOUND: [&str; 6] = ["get_", "to_", "barrier", "mem_fence", "sub_group_ballot", "sub_group_rotate"];

/// Compiles one in `stride` of the client's overloads, and the first of each name that `always` accepts.
fn compile(client: Client, stride: usize, always: fn(&str) -> bool) {
    let name = format!("overloads.{}.{}.{stride}", client.target, client.release);
    let (header, (functions, extensions)) = (our_header_flags(&name), callable(client));
    let mut last_name = String::new();
    let chosen = functions.into_iter().enumerate().filter(|(index, function)| {
        let is_first_of_name = function.name != last_name;
        last_name.clone_from(&function.name);
        is_first_of_name && always(&function.name) || (index + client.release as usize).is_multiple_of(stride)
    });
    // R600's back end has no form of an atomic on global memory that returns the old value.
    let on_r600 = client.target().family == Family::R600;
    let keep_result = |function: &Declaration| {
        !(on_r600 && function.name.starts_with("atom") && function.params[0].contains("__global"))
    };
    let needs_old_value = |function: &Declaration| {
        let on_floats = function.name.starts_with("atomic_fetch_") && function.result == "float";
        on_floats || function.name.starts_with("atomic_compare_exchange_")
    };
    let chosen = chosen.map(|(_, function)| function).filter(|each| keep_result(each) || !needs_old_value(each));
    // Calls share a kernel's overhead, but R600's back end fails on some mixtures of wide vectors, with libclc too.
    let per_kernel = if on_r600 { 1 } else { 16 };
    let source = scratch(&format!("{name}.cl"));
    fs::write(&source, kernels_calling(&Vec::from_iter(chosen), per_kernel, keep_result)).unwrap();
    // clang 22 for AMD warns of every kernel with a local variable, and the work-group collectives have one.
    let flags: Vec<&str> = header.iter().map(String::as_str).chain(extensions).chain(["-O1", "-Wno-error"]).collect();
    let assembly = client.assembly(&source, &flags);
    // ptxas no longer takes 32-bit code.
    if client.target.starts_with("nvptx64") {
        client.assemble(&name, &assembly, 0);
    }
}

/// As [`compile`], for each client of `family` and each release. One failure does not hide the next.
fn compile_everywhere(family: Family, stride: usize, always: fn(&str) -> bool) {
    let clients = CLIENTS.iter().filter(|client| client.target().family == family);
    let all = clients.flat_map(|client| RELEASES.map(|release| client.at(release)));
    let failed: Vec<Client> = all.filter(|&client| catch_unwind(|| compile(client, stride, always)).is_err()).collect();
    assert!(failed.is_empty(), "{failed:?}");
}

#[test]
fn no_target_of_clang_is_left_out() {
    for target in TARGETS.iter().filter(|target| !matches!(target.family, Family::Mesa | Family::Clspv)) {
        assert!(CLIENTS.iter().any(|client| client.target == target.name), "{}", target.name);
    }
}

// The strides are primes, so that a sample falls on every type and width.

#[test]
fn each_builtin_and_a_sample_of_its_overloads_compile_to_machine_code() {
    for client in [SM_90, GFX900, TAHITI, CYPRESS] {
        compile(client, 61, |name| !name.starts_with("convert_"));
    }
}

#[test]
fn each_release_compiles_the_intrinsics_and_a_sample_for_each_target() {
    for family in [Family::Nvidia, Family::Gcn, Family::R600] {
        compile_everywhere(family, 499, |name| MACHINE_BOUND.iter().any(|start| name.starts_with(start)));
    }
}

#[test]
#[ignore = "takes about an hour"]
fn every_overload_compiles_for_nvidia() {
    compile_everywhere(Family::Nvidia, 1, |_| true);
}

#[test]
#[ignore = "takes about an hour"]
fn every_overload_compiles_for_gcn() {
    compile_everywhere(Family::Gcn, 1, |_| true);
}

#[test]
#[ignore = "takes about an hour"]
fn every_overload_compiles_for_r600() {
    compile_everywhere(Family::R600, 1, |_| true);
}
