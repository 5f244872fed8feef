//! The choices that a translation leaves open.

use kernlib_llvm::Release;
use std::collections::{BTreeMap, BTreeSet};

/// The extensions that a module may use.
pub const EXTENSIONS: &[&str] = &[
    "SPV_EXT_arithmetic_fence",
    "SPV_EXT_image_raw10_raw12",
    "SPV_EXT_optnone",
    "SPV_EXT_relaxed_printf_string_address_space",
    "SPV_EXT_replicated_composites",
    "SPV_EXT_shader_atomic_float16_add",
    "SPV_EXT_shader_atomic_float_add",
    "SPV_EXT_shader_atomic_float_min_max",
    "SPV_GOOGLE_decorate_string",
    "SPV_GOOGLE_hlsl_functionality1",
    "SPV_INTEL_fp_fast_math_mode",
    "SPV_INTEL_optnone",
    "SPV_INTEL_subgroups",
    "SPV_KHR_bit_instructions",
    "SPV_KHR_cooperative_matrix",
    "SPV_KHR_expect_assume",
    "SPV_KHR_float_controls",
    "SPV_KHR_float_controls2",
    "SPV_KHR_fma",
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_linkonce_odr",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_relaxed_extended_instruction",
    "SPV_KHR_shader_ballot",
    "SPV_KHR_shader_clock",
    "SPV_KHR_subgroup_rotate",
    "SPV_KHR_subgroup_vote",
    "SPV_KHR_uniform_group_instructions",
    "SPV_KHR_untyped_pointers",
];

/// The choices that a translation leaves open. The default is that of `llvm-spirv -r`.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// What the module will be linked with.
    pub environment: Environment,
    /// The LLVM that will read the result. Before 17, images, samplers and events are pointers.
    pub release: Release,
    /// The bits that replace the default of each specialisation constant, by its `SpecId`.
    pub spec_constants: BTreeMap<u32, u64>,
    /// Those of [`EXTENSIONS`] that the module may not use after all.
    pub refused_extensions: BTreeSet<String>,
    /// Whether each kernel lists the names of its parameters, as `kernel_arg_name`.
    pub argument_names: bool,
}

/// What a module will be linked with, which decides the names of its builtins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Environment {
    /// Functions named after SPIR-V's instructions: `__spirv_ocl_vloadn_Rchar2`.
    SpirvIr,
    /// The builtins of OpenCL C 1.2: `vload2`, `atomic_add`, `barrier`.
    #[default]
    OpenCl12,
    /// The builtins of OpenCL C 2.0: `vload2`, `atomic_fetch_add_explicit`, `work_group_barrier`.
    OpenCl20,
    /// kernlib's builtins, in order to run it. The names are OpenCL C 2.0's, but whatever the IR has an operation for
    /// becomes that operation, handles are pointers, and hints, annotations and debug information are left out.
    Kernlib,
}
