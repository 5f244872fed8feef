//! clang links the libraries into kernels, and the back ends compile them.

use crate::calls::{Declaration, kernels_calling};
use crate::clang::*;
use crate::signatures::{callable, our_header_flags};
use kernlib_testkit::root;
use std::fs;

#[test]
fn black_scholes_links_without_a_warning_and_ptxas_accepts_it() {
    for client in RELEASES.map(|release| SM_90.at(release)) {
        let ptx = client.assembly(&root().join("examples/black_scholes.cl"), &["-O3"]);
        assert!(!ptx.contains("_Z"), "{client:?} does not inline every builtin:\n{ptx}");
        client.assemble("black_scholes", &ptx, 3);
    }
}

#[test]
fn black_scholes_compiles_for_amd() {
    let bare = Client { target: "tahiti-amdgcn--", ..TAHITI };
    for client in RELEASES.into_iter().flat_map(|release| [GFX900, bare, CYPRESS].map(|client| client.at(release))) {
        assert!(client.assembly(&root().join("examples/black_scholes.cl"), &["-O3"]).contains("black_scholes"));
    }
}

/// The assembly of a kernel that stores `expression` of the float `x`.
fn assembly_of(client: Client, name: &str, expression: &str, flags: &[&str]) -> String {
    let source = scratch(&format!("{name}.cl"));
    fs::write(&source, format!("kernel void k(global float *p) {{ float x = p[0]; p[1] = {expression}; }}")).unwrap();
    client.assembly(&source, &[&["-O3"], flags].concat())
}

#[test]
fn relaxed_math_does_not_undo_the_sums_of_a_builtin() {
    for client in RELEASES.map(|release| SM_90.at(release)) {
        let [strict, relaxed] = [&[][..], &["-cl-fast-relaxed-math"]].map(|flags| {
            let ptx = assembly_of(client, "relaxed", "sinpi(x) + (float)exp((double)x)", flags);
            ["\tadd.rn.f", "\tadd.f", "\tsub.rn.f", "\tsub.f", "\tfma."]
                .map(|sum| ptx.matches(sum).count())
                .iter()
                .sum::<usize>()
        });
        assert_eq!(strict, relaxed, "{client:?}");
    }
}

#[test]
fn gcn_gets_the_code_for_the_kernels_treatment_of_subnormals() {
    for client in RELEASES.map(|release| GFX900.at(release)) {
        let [keeping, flushing] = [&[][..], &["-cl-denorms-are-zero"]]
            .map(|flags| assembly_of(client, "subnormals", "rsqrt(x)", flags).matches("\n\tv_").count());
        assert!(flushing < keeping, "{client:?}: {flushing} instructions when flushing, {keeping} when not");
    }
}

/// A prime, so that a sample falls on every type and width.
const SAMPLE_STRIDE: usize = 61;

/// Compiles one in `stride` of the client's overloads to machine code.
fn compile_overloads(client: Client, stride: usize) {
    let name = format!("overloads.{}.{stride}", client.gpu);
    let (header, (functions, extensions)) = (our_header_flags(&name), callable(client));
    let mut last_name = String::new();
    let chosen = functions.into_iter().enumerate().filter(|(index, function)| {
        let is_first_of_name = !function.name.starts_with("convert_") && function.name != last_name;
        last_name.clone_from(&function.name);
        is_first_of_name || index % stride == 0
    });
    // R600's back end has no form of an atomic on global memory that returns the old value.
    let keep_result = |function: &Declaration| {
        client.gpu != "cypress" || !(function.name.starts_with("atom") && function.params[0].contains("__global"))
    };
    let needs_old_value = |function: &Declaration| {
        let on_floats = function.name.starts_with("atomic_fetch_") && function.result == "float";
        on_floats || function.name.starts_with("atomic_compare_exchange_")
    };
    let chosen = chosen.map(|(_, function)| function).filter(|each| keep_result(each) || !needs_old_value(each));
    // Calls share a kernel's overhead, but R600's back end fails on some mixtures of wide vectors, with libclc too.
    let per_kernel = if client.gpu == "cypress" { 1 } else { 16 };
    let source = scratch(&format!("{name}.cl"));
    fs::write(&source, kernels_calling(&Vec::from_iter(chosen), per_kernel, keep_result)).unwrap();
    // clang 22 for AMD warns of every kernel with a local variable, and the work-group collectives have one.
    let flags: Vec<&str> = header.iter().map(String::as_str).chain(extensions).chain(["-O1", "-Wno-error"]).collect();
    let assembly = client.assembly(&source, &flags);
    if client.gpu.starts_with("sm_") {
        client.assemble(&name, &assembly, 0);
    }
}

#[test]
fn each_builtin_and_a_sample_of_its_overloads_compile_to_machine_code() {
    [SM_90, GFX900, TAHITI].into_iter().for_each(|client| compile_overloads(client, SAMPLE_STRIDE));
}

#[test]
fn r600_compiles_such_a_sample_too() {
    compile_overloads(CYPRESS, SAMPLE_STRIDE);
}

#[test]
#[ignore = "takes minutes"]
fn every_overload_compiles_for_sm_90() {
    compile_overloads(SM_90, 1);
}

#[test]
#[ignore = "takes minutes"]
fn every_overload_compiles_for_gfx900() {
    compile_overloads(GFX900, 1);
}

#[test]
#[ignore = "takes minutes"]
fn every_overload_compiles_for_tahiti() {
    compile_overloads(TAHITI, 1);
}

#[test]
#[ignore = "takes minutes"]
fn every_overload_compiles_for_cypress() {
    compile_overloads(CYPRESS, 1);
}
