//! clang links the libraries into kernels, and the back ends compile them.

use crate::clang::*;
use kernlib_builtins::Accuracy;
use kernlib_libclc::Release;
use kernlib_llvm::bitcode::AddressSpaces;
use kernlib_testkit::{root, stdout_of};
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
fn the_widest_vectors_of_the_longest_functions_fit_the_registers_of_r600() {
    let source = scratch("widest.cl");
    // The first is just short enough to be unrolled.
    for (call, is_looped) in [("sin(p[1])", false), ("pow(p[1], p[2])", true)] {
        fs::write(&source, format!("kernel void k(global float16 *p) {{ p[0] = {call}; }}")).unwrap();
        for release in RELEASES {
            let assembly = Client { target: "cedar-r600--", gpu: "cedar", release }.assembly(&source, &["-O1"]);
            assert_eq!(assembly.contains("LOOP"), is_looped, "{call}");
        }
    }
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

/// `exp2` of a double rounds x by adding 1.5·2^52 and taking it away again.
#[test]
fn fast_math_does_not_undo_the_rounding_in_a_builtin() {
    for client in RELEASES.into_iter().flat_map(|release| [SM_90.at(release), GFX900.at(release)]) {
        let [strict, fast] = [&[][..], &["-ffast-math"]].map(|flags| {
            let assembly = assembly_of(client, "rounding", "exp2((double)x)", flags);
            assembly.to_lowercase().matches("c3380000").count()
        });
        assert!(strict > 0 && fast == strict, "{client:?}: {fast} subtractions, not {strict}");
    }
}

/// `tgamma` adds the rounding errors of many products, which it would count twice if they were fused with a sum.
#[test]
fn fast_math_fuses_no_product_of_a_builtin_for_nvidia() {
    for client in RELEASES.map(|release| SM_90.at(release)) {
        let [strict, fast] = [&[][..], &["-ffast-math"]].map(|flags| {
            let assembly = assembly_of(client, "products", "tgamma((double)x)", flags);
            assembly.matches("\tmul.rn.f64").count()
        });
        assert!(strict > 0 && fast == strict, "{client:?}: {fast} products, not {strict}");
    }
}

#[test]
fn nvidia_gets_the_code_for_the_kernels_treatment_of_subnormals() {
    for client in RELEASES.map(|release| SM_90.at(release)) {
        // Only where subnormals are flushed does `fmod` look at the lesser of its operands.
        let [keeping, flushing] = [&[][..], &["-fdenormal-fp-math=preserve-sign"]]
            .map(|flags| assembly_of(client, "nvidia-flushing", "fmod(x, p[2])", flags).contains("min.u32"));
        assert_eq!([keeping, flushing], [false, true], "{client:?}");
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

/// NVIDIA's constant bank, filled by the kernel's own table.
const FULL_TABLE: &str = "constant float table[16384] = {1, 2};
    kernel void k(global float *p, global double *q, int i) { p[0] = exp(table[i]); q[0] = exp(q[0]); }";

#[test]
fn a_program_can_keep_the_constant_bank_for_itself() {
    let source = scratch("full_table.cl");
    fs::write(&source, format!("{FULL_TABLE} bool __kernlib_spare_constant_bank(void) {{ return true; }}")).unwrap();
    for client in RELEASES.map(|release| SM_90.at(release)) {
        client.assemble("full_table", &client.assembly(&source, &["-O1"]), 3);
    }
}

#[test]
fn coefficients_take_only_the_room_that_a_known_kernel_leaves_in_the_constant_bank() {
    let [source, bitcode] = ["cl", "bc"].map(|ending| scratch(&format!("known_table.{ending}")));
    for (entries, has_room) in [("16384", false), ("16376", true), ("16", true)] {
        fs::write(&source, FULL_TABLE.replace("16384", entries)).unwrap();
        stdout_of(SM_90.tool("clang").args(["-target", "spir64", "-c", "-emit-llvm", "-o"]).args([&bitcode, &source]));
        let mut module = kernlib_llvm::read::read(&fs::read(&bitcode).unwrap(), AddressSpaces::SPIR).unwrap().module;
        kernlib_libclc::link(&mut module, SM_90.target().platform(), Accuracy::Fast).unwrap();
        fs::write(&bitcode, SM_90.target().destination(Release::default()).write(module).unwrap()).unwrap();
        let ptx = stdout_of(SM_90.clang().args(["-O3", "-S", "-o", "-", "-x", "ir"]).arg(&bitcode));
        assert_eq!(ptx.contains("kernlib_$_f"), has_room, "{entries} entries:\n{ptx}");
        SM_90.assemble("known_table", &ptx, 3);
    }
}

#[test]
fn coefficients_are_otherwise_loaded_from_the_constant_bank_without_a_test() {
    for client in RELEASES.map(|release| SM_90.at(release)) {
        let ptx = assembly_of(client, "coefficients", "(float)exp((double)x)", &[]);
        assert!(ptx.contains("ld.const.") && !ptx.contains("spare_constant_bank"), "{client:?}:\n{ptx}");
    }
}

#[test]
fn a_pointer_of_known_space_can_be_asked_for_any_other() {
    let source = scratch("known_spaces.cl");
    let kernel = "static void ask(global long *out, int *x) {
            out[0] = (long)to_global(x), out[1] = (long)to_local(x), out[2] = (long)to_private(x);
        }
        kernel void k(global long *out, global int *g, local int *l) {
            int p;
            ask(out, g), ask(out + 3, l), ask(out + 6, &p);
        }";
    fs::write(&source, kernel).unwrap();
    for client in RELEASES.into_iter().flat_map(|release| [SM_90, GFX900].map(|client| client.at(release))) {
        let assembly = client.assembly(&source, &["-O3", "-cl-std=CL2.0"]);
        if client.gpu.starts_with("sm_") {
            client.assemble("known_spaces", &assembly, 3);
        }
    }
}

#[test]
fn a_shuffle_learns_the_generation_of_its_gpu_from_the_assembler() {
    let source = scratch("waves.cl");
    let kernel = "kernel void k(global int *p) { p[0] = sub_group_scan_inclusive_add(p[get_local_id(0)]); }";
    fs::write(&source, kernel).unwrap();
    for (release, (gpu, generation)) in RELEASES.into_iter().flat_map(|r| [(r, ("gfx900", 9)), (r, ("gfx1100", 11))]) {
        let (client, object) = (Client { gpu, release, ..GFX900 }, scratch("waves.o"));
        let flags = ["-O2", "-cl-std=CL2.0", "-mwavefrontsize64", "-c", "-o"];
        stdout_of(client.linking().arg(&source).args(flags).arg(&object));
        let code = stdout_of(GFX900.tool("llvm-objdump").arg("-d").arg(object));
        let mut moves = code.lines().filter_map(|line| line.trim().strip_prefix("s_mov_b32 ")?.split(' ').nth(1));
        assert!(moves.any(|operand| operand == generation.to_string()), "{client:?}:\n{code}");
    }
}
