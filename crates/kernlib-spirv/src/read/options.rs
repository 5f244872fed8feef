//! The choices that a translation leaves open.

use kernlib_ir::AddressSpace;
use kernlib_llvm::Release;
use kernlib_llvm::bitcode::AddressSpaces;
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
    /// The LLVM that will read the result. Images, samplers and events are pointers before 22, or for
    /// [`Environment::SpirvIr`] before 17.
    pub release: Release,
    /// The bits that replace the default of each specialisation constant, by its `SpecId`.
    pub spec_constants: BTreeMap<u32, u64>,
    /// Those of [`EXTENSIONS`] that the module may not use after all.
    pub refused_extensions: BTreeSet<String>,
    /// Whether each kernel lists the names of its parameters, as `kernel_arg_name`.
    pub argument_names: bool,
}

/// Further choices, of the form that the result has in LLVM. The default is that of `llvm-spirv -r`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Form {
    /// Whether built-in variables stay variables, such as `__spirv_BuiltInWorkgroupId`, and do not become calls.
    pub builtin_variables: bool,
    /// Whether attributes, metadata and linkage are taken from `NonSemantic.AuxData`. The names of the kinds of that
    /// metadata stay in memory until the process ends.
    pub auxiliary_data: bool,
    /// The numbers of the address spaces.
    pub spaces: SpaceMap,
}

/// The number that each of SPIR's ten address spaces gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpaceMap([u8; 10]);

/// Why a list of pairs is no [`SpaceMap`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BadSpaceMap {
    /// A pair starts with this number.
    #[error("SPIR's address spaces are 0 to 9, and not {0}")]
    Unknown(u8),
    /// Two spaces that modules use would get this number.
    #[error("two address spaces would both be {0}, and kernlib keeps them apart")]
    Merged(u8),
}

impl Default for SpaceMap {
    fn default() -> Self {
        Self(std::array::from_fn(|space| space as u8))
    }
}

impl SpaceMap {
    /// That of built-in variables.
    const INPUT: usize = 7;

    /// Gives the first of each pair the second as its number. The other spaces keep theirs.
    pub fn new(pairs: impl IntoIterator<Item = (u8, u8)>) -> Result<Self, BadSpaceMap> {
        let Self(mut numbers) = Self::default();
        for (from, to) in pairs {
            *numbers.get_mut(usize::from(from)).ok_or(BadSpaceMap::Unknown(from))? = to;
        }
        let merged = (0..5).find(|&space| numbers[..space].contains(&numbers[space]));
        merged.map_or(Ok(Self(numbers)), |space| Err(BadSpaceMap::Merged(numbers[space])))
    }

    pub(super) fn number(self, spir: u32) -> u32 {
        self.0.get(spir as usize).map_or(spir, |&number| number.into())
    }

    pub(super) fn address_spaces(self) -> AddressSpaces {
        let [private, global, constant, local, generic] = [0, 1, 2, 3, 4].map(|spir| self.number(spir));
        AddressSpaces { private, global, constant, local, generic }
    }

    /// Where built-in variables are, which may be among others.
    pub(super) fn input(self) -> AddressSpace {
        use AddressSpace::*;
        let number = self.0[Self::INPUT];
        let shared =
            [Private, Global, Constant, Local, Generic].into_iter().zip(self.0).find(|&(_, its)| its == number);
        shared.map_or(Numbered(number), |(space, _)| space)
    }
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
