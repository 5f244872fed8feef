//! Each device has what it claims, and claims nothing else.

use crate::packages::assert_ptxas_takes;
use kernlib_libclc::Target;
use kernlib_run::{Accuracy, Arg, Clang, Compiler, Cpu, Device, Dialect, Emit, Grid, Interpreter, Source};
use kernlib_testkit::root;
use std::collections::BTreeSet;
use std::fs;

/// A use of each, in a kernel that has `global int *o`, `local int *l` and `int x`. The images are another kernel's.
const USES: &[(&str, &str)] = &[
    ("cl_khr_byte_addressable_store", "((global char *)o)[x] = 1;"),
    ("cl_khr_global_int32_base_atomics", "atom_add(o, x);"),
    ("cl_khr_global_int32_extended_atomics", "atom_max(o, x);"),
    ("cl_khr_local_int32_base_atomics", "*o += atom_cmpxchg(l, x, 1);"),
    ("cl_khr_local_int32_extended_atomics", "*o += atom_xor(l, x);"),
    ("cl_khr_fp16", "*o += sqrt((half)x);"),
    ("cl_khr_fp64", "*o += exp((double)x);"),
    ("cl_khr_int64_base_atomics", "atom_inc((global long *)o);"),
    ("cl_khr_int64_extended_atomics", "atom_min((global long *)o, x);"),
    ("cl_khr_extended_bit_ops", "*o += bit_reverse(x);"),
    ("cl_khr_integer_dot_product", "*o += dot_acc_sat(as_char4(x), as_char4(*o), x);"),
    ("cl_khr_3d_image_writes", "} kernel void a(write_only image3d_t i) { write_imagef(i, 0, 1);"),
    ("cl_khr_depth_images", "} kernel void b(image2d_depth_t i, global float *o) { *o = read_imagef(i, (int2)0);"),
    ("cl_khr_srgb_image_writes", "} kernel void c(write_only image2d_t i) { write_imagef(i, 0, 1);"),
    ("__opencl_c_3d_image_writes", "} kernel void d(write_only image3d_t i) { write_imagei(i, 0, 1);"),
    ("__opencl_c_images", "} kernel void e(image1d_t i, global int *o) { *o = get_image_width(i);"),
    (
        "__opencl_c_read_write_images",
        "} kernel void f(read_write image1d_t i) { write_imagef(i, 0, read_imagef(i, 1));",
    ),
    ("cl_ext_float_atomics", "atomic_fetch_sub((atomic_float *)o, 1.0f);"),
    ("cl_khr_subgroups", "*o += sub_group_reduce_add(x);"),
    ("cl_khr_subgroup_ballot", "*o += sub_group_ballot_bit_count(sub_group_ballot(x));"),
    ("cl_khr_subgroup_clustered_reduce", "*o += sub_group_clustered_reduce_add(x, 2);"),
    ("cl_khr_subgroup_extended_types", "*o += sub_group_broadcast((short2)x, 0).y + sub_group_reduce_max((char)x);"),
    ("cl_khr_subgroup_non_uniform_arithmetic", "*o += sub_group_non_uniform_reduce_mul(x);"),
    ("cl_khr_subgroup_non_uniform_vote", "*o += sub_group_elect();"),
    ("cl_khr_subgroup_rotate", "*o += sub_group_rotate(x, 1);"),
    ("cl_khr_subgroup_shuffle", "*o += sub_group_shuffle(x, 0);"),
    ("cl_khr_subgroup_shuffle_relative", "*o += sub_group_shuffle_down(x, 0);"),
    ("__opencl_c_integer_dot_product_input_4x8bit", "*o += dot(as_uchar4(x), as_uchar4(*o));"),
    ("__opencl_c_integer_dot_product_input_4x8bit_packed", "*o += dot_4x8packed_ss_int(x, *o);"),
    (
        "__opencl_c_ext_fp16_global_atomic_load_store",
        "atomic_store((global atomic_half *)o, atomic_load((global atomic_half *)o + 1));",
    ),
    ("__opencl_c_ext_fp16_global_atomic_add", "atomic_fetch_add((global atomic_half *)o, (half)x);"),
    ("__opencl_c_ext_fp16_global_atomic_min_max", "atomic_fetch_max((global atomic_half *)o, (half)x);"),
    (
        "__opencl_c_ext_fp16_local_atomic_load_store",
        "atomic_store((local atomic_half *)l, atomic_load((local atomic_half *)l + 1));",
    ),
    ("__opencl_c_ext_fp16_local_atomic_add", "atomic_fetch_add((local atomic_half *)l, (half)x);"),
    ("__opencl_c_ext_fp16_local_atomic_min_max", "atomic_fetch_max((local atomic_half *)l, (half)x);"),
    ("__opencl_c_ext_fp32_global_atomic_add", "atomic_fetch_add((global atomic_float *)o, (float)x);"),
    ("__opencl_c_ext_fp32_global_atomic_min_max", "atomic_fetch_max((global atomic_float *)o, (float)x);"),
    ("__opencl_c_ext_fp32_local_atomic_add", "atomic_fetch_add((local atomic_float *)l, (float)x);"),
    ("__opencl_c_ext_fp32_local_atomic_min_max", "atomic_fetch_max((local atomic_float *)l, (float)x);"),
    ("__opencl_c_ext_fp64_global_atomic_add", "atomic_fetch_add((global atomic_double *)o, (double)x);"),
    ("__opencl_c_ext_fp64_global_atomic_min_max", "atomic_fetch_max((global atomic_double *)o, (double)x);"),
    ("__opencl_c_ext_fp64_local_atomic_add", "atomic_fetch_add((local atomic_double *)l, (double)x);"),
    ("__opencl_c_ext_fp64_local_atomic_min_max", "atomic_fetch_max((local atomic_double *)l, (double)x);"),
    ("__opencl_c_int64", "*o += mul_hi((long)x << 40, (long)*o);"),
    (
        "__opencl_c_atomic_order_acq_rel",
        "atomic_load_explicit((atomic_int *)o, memory_order_acquire, memory_scope_work_group);",
    ),
    ("__opencl_c_atomic_order_seq_cst", "atomic_fetch_or((atomic_int *)o, x);"),
    (
        "__opencl_c_atomic_scope_all_devices",
        "atomic_store_explicit((atomic_int *)o, x, memory_order_relaxed, memory_scope_all_devices);",
    ),
    (
        "__opencl_c_atomic_scope_device",
        "atomic_store_explicit((atomic_int *)o, x, memory_order_relaxed, memory_scope_device);",
    ),
    ("__opencl_c_fp64", "*o += length((double2)x);"),
    ("__opencl_c_generic_address_space", "*o += to_global(x ? (int *)o : (int *)l) != 0;"),
    ("__opencl_c_program_scope_global_variables", "static global int calls = 1; *o += calls++;"),
    ("__opencl_c_subgroups", "*o += get_sub_group_size();"),
    ("__opencl_c_work_group_collective_functions", "*o += work_group_scan_inclusive_add(x);"),
];

const CLANGS: [&str; 3] = ["clang-15", "clang-19", "clang-22"];

fn using_all(dialect: Dialect) -> Source {
    let using = |name| {
        let (_, code) = USES.iter().find(|(known, _)| *known == name).unwrap_or_else(|| panic!("no use of {name}"));
        format!("#ifndef {name}\n#error {name}\n#endif\n{code}\n")
    };
    let half = "#ifdef cl_khr_fp16\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#endif\n";
    let mut uses: Vec<String> = dialect.extensions(300).map(using).collect();
    uses.sort_by_key(|code| code.contains("kernel"));
    let code = uses.concat();
    Source::opencl_c(format!("{half}kernel void k(global int *o, local int *l, int x) {{\n{code}}}"))
        .with_options(["-Werror"])
}

#[test]
fn every_extension_of_the_cpu_and_the_interpreter_runs() {
    for device in [&Cpu::open().unwrap() as &dyn Device, &Interpreter] {
        let (program, mut out) = (device.load(&using_all(Dialect::Cpu), Accuracy::Fast).unwrap(), [0_i64; 4]);
        let args = &mut [Arg::Out(bytemuck::cast_slice_mut(&mut out)), Arg::Local(16), Arg::Value(&[1, 0, 0, 0])];
        crate::launch(&program, "k", &Grid::linear(1), args).unwrap();
        assert_ne!(out[0], 0);
        program.kernels()[1..].iter().for_each(|it| drop(program.obstacle(&it.name, &Grid::linear(1)).unwrap()));
    }
}

#[test]
fn every_extension_of_each_gpu_compiles_and_links_with_each_clang() {
    for target in ["nvptx64--nvidiacl", "amdgcn-amd-amdhsa", "cypress-r600--"].map(|name| Target::find(name).unwrap()) {
        let dialect = Dialect::of(target.family).unwrap();
        for clang in CLANGS {
            let compiler = Compiler::new(Clang::at(clang).unwrap(), target, None, Accuracy::Fast).unwrap();
            let compiled = compiler.compile(&using_all(dialect), Emit::Assembly);
            let code = compiled.unwrap_or_else(|error| panic!("{clang} for {}: {error}", target.name)).code;
            if dialect == Dialect::Nvidia {
                assert_ptxas_takes(&code);
            }
        }
    }
}

/// The macros of extensions and features that a kernel sees. With `-dM`, clang lists them in place of code.
fn macros(clang: &str, dialect: Dialect, version: &str) -> BTreeSet<String> {
    let options = ["-E", "-dM", "-include", "opencl-c-base.h", version].map(str::to_owned).to_vec();
    let program = kernlib_run::OpenClC { options, ..Default::default() };
    let listed =
        kernlib_clang::Front { dialect, pointer_bits: 64 }.parse(&Clang::at(clang).unwrap(), &program).unwrap();
    let text = String::from_utf8(listed.bitcode).unwrap();
    let is_claim =
        |name: &&str| ["cl_", "cles_", "__opencl_c_", "__IMAGE", "__SPIR"].iter().any(|it| name.starts_with(it));
    // That one only steers clang's header.
    let is_internal = |name: &&str| *name == "__opencl_c_named_address_space_builtins";
    text.lines()
        .filter_map(|line| line.split(' ').nth(1))
        .filter(is_claim)
        .filter(|it| !is_internal(it))
        .map(str::to_owned)
        .collect()
}

#[test]
fn kernels_see_the_macros_of_the_table_and_no_others() {
    for (clang, dialect) in CLANGS.into_iter().flat_map(|clang| [(clang, Dialect::Cpu), (clang, Dialect::R600)]) {
        for (option, version) in [("-cl-std=CL3.0", 300), ("-cl-std=CL1.2", 120)] {
            let images = (dialect == Dialect::Cpu).then_some("__IMAGE_SUPPORT__");
            let claimed: BTreeSet<String> = dialect.extensions(version).chain(images).map(str::to_owned).collect();
            assert_eq!(macros(clang, dialect, option), claimed, "{clang} {option} for {dialect:?}");
        }
    }
}

#[test]
fn the_manual_has_the_table() {
    let all: BTreeSet<&str> = Dialect::ALL.into_iter().flat_map(|dialect| dialect.extensions(300)).collect();
    let manual = fs::read_to_string(root().join("docs/opencl-c.md")).unwrap();
    let has =
        |name| Dialect::ALL.map(|dialect| if dialect.extensions(300).any(|own| own == name) { "yes" } else { "" });
    let rows: String = all.into_iter().map(|name| format!("| `{name}` | {} |\n", has(name).join(" | "))).collect();
    let table =
        format!("| macro | CPU, interpreter | NVIDIA | AMD GCN | R600 |\n| --- | --- | --- | --- | --- |\n{rows}\n");
    assert!(manual.contains(&table), "docs/opencl-c.md should have:\n{table}");
}
