//! The extensions and features of OpenCL C that each device has. clang's options, the macros and the manual come from here.

use kernlib_libclc::Family;

/// The devices that take the same OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// This processor and the interpreter.
    Cpu,
    /// NVIDIA's GPUs.
    Nvidia,
    /// AMD's GPUs since 2012.
    Gcn,
    /// AMD's earlier ones.
    R600,
}

/// An extension or a feature.
struct Extension {
    /// Its macro.
    name: &'static str,
    /// The first version of OpenCL C that has the macro.
    since: u32,
    on: &'static [Dialect],
}

const EVERYWHERE: &[Dialect] = &Dialect::ALL;
const MODERN: &[Dialect] = &[Dialect::Cpu, Dialect::Nvidia, Dialect::Gcn];
const CPU: &[Dialect] = &[Dialect::Cpu];

const EXTENSIONS: &[Extension] = &[
    Extension { name: "cl_khr_byte_addressable_store", since: 100, on: EVERYWHERE },
    Extension { name: "cl_khr_global_int32_base_atomics", since: 100, on: EVERYWHERE },
    Extension { name: "cl_khr_global_int32_extended_atomics", since: 100, on: EVERYWHERE },
    Extension { name: "cl_khr_local_int32_base_atomics", since: 100, on: EVERYWHERE },
    Extension { name: "cl_khr_local_int32_extended_atomics", since: 100, on: EVERYWHERE },
    Extension { name: "cl_khr_fp16", since: 100, on: MODERN },
    Extension { name: "cl_khr_fp64", since: 100, on: MODERN },
    Extension { name: "cl_khr_int64_base_atomics", since: 100, on: MODERN },
    Extension { name: "cl_khr_int64_extended_atomics", since: 100, on: MODERN },
    Extension { name: "cl_khr_extended_bit_ops", since: 100, on: MODERN },
    Extension { name: "cl_khr_integer_dot_product", since: 100, on: MODERN },
    Extension { name: "cl_khr_3d_image_writes", since: 100, on: CPU },
    Extension { name: "cl_khr_depth_images", since: 120, on: CPU },
    Extension { name: "cl_khr_srgb_image_writes", since: 200, on: CPU },
    Extension { name: "cl_ext_float_atomics", since: 200, on: MODERN },
    Extension { name: "cl_khr_subgroups", since: 200, on: MODERN },
    Extension { name: "cl_khr_subgroup_ballot", since: 200, on: MODERN },
    Extension { name: "cl_khr_subgroup_clustered_reduce", since: 200, on: MODERN },
    Extension { name: "cl_khr_subgroup_extended_types", since: 200, on: MODERN },
    Extension { name: "cl_khr_subgroup_non_uniform_arithmetic", since: 200, on: MODERN },
    Extension { name: "cl_khr_subgroup_non_uniform_vote", since: 200, on: MODERN },
    Extension { name: "cl_khr_subgroup_rotate", since: 200, on: MODERN },
    Extension { name: "cl_khr_subgroup_shuffle", since: 200, on: MODERN },
    Extension { name: "cl_khr_subgroup_shuffle_relative", since: 200, on: MODERN },
    Extension { name: "__opencl_c_integer_dot_product_input_4x8bit", since: 100, on: MODERN },
    Extension { name: "__opencl_c_integer_dot_product_input_4x8bit_packed", since: 100, on: MODERN },
    Extension { name: "__opencl_c_ext_fp16_global_atomic_load_store", since: 200, on: MODERN },
    Extension { name: "__opencl_c_ext_fp16_global_atomic_add", since: 200, on: MODERN },
    Extension { name: "__opencl_c_ext_fp16_global_atomic_min_max", since: 200, on: MODERN },
    Extension { name: "__opencl_c_ext_fp16_local_atomic_load_store", since: 200, on: MODERN },
    Extension { name: "__opencl_c_ext_fp16_local_atomic_add", since: 200, on: MODERN },
    Extension { name: "__opencl_c_ext_fp16_local_atomic_min_max", since: 200, on: MODERN },
    Extension { name: "__opencl_c_ext_fp32_global_atomic_add", since: 200, on: MODERN },
    Extension { name: "__opencl_c_ext_fp32_global_atomic_min_max", since: 200, on: MODERN },
    Extension { name: "__opencl_c_ext_fp32_local_atomic_add", since: 200, on: MODERN },
    Extension { name: "__opencl_c_ext_fp32_local_atomic_min_max", since: 200, on: MODERN },
    Extension { name: "__opencl_c_ext_fp64_global_atomic_add", since: 200, on: MODERN },
    Extension { name: "__opencl_c_ext_fp64_global_atomic_min_max", since: 200, on: MODERN },
    Extension { name: "__opencl_c_ext_fp64_local_atomic_add", since: 200, on: MODERN },
    Extension { name: "__opencl_c_ext_fp64_local_atomic_min_max", since: 200, on: MODERN },
    Extension { name: "__opencl_c_int64", since: 100, on: EVERYWHERE },
    Extension { name: "__opencl_c_3d_image_writes", since: 300, on: CPU },
    Extension { name: IMAGES, since: 300, on: CPU },
    Extension { name: "__opencl_c_read_write_images", since: 300, on: CPU },
    Extension { name: "__opencl_c_atomic_order_acq_rel", since: 300, on: MODERN },
    Extension { name: "__opencl_c_atomic_order_seq_cst", since: 300, on: MODERN },
    Extension { name: "__opencl_c_atomic_scope_all_devices", since: 300, on: MODERN },
    Extension { name: "__opencl_c_atomic_scope_device", since: 300, on: MODERN },
    Extension { name: "__opencl_c_fp64", since: 300, on: MODERN },
    Extension { name: "__opencl_c_generic_address_space", since: 300, on: MODERN },
    Extension { name: "__opencl_c_program_scope_global_variables", since: 300, on: MODERN },
    Extension { name: "__opencl_c_subgroups", since: 300, on: MODERN },
    Extension { name: "__opencl_c_work_group_collective_functions", since: 300, on: MODERN },
];

/// A program may declare a sampler, or have kernels for images beside others. So clang knows the types even where no
/// macro says that images work.
const IMAGES: &str = "__opencl_c_images";

/// Without it, the symbols of a library that clang links are those that the library has.
const GENERIC_POINTERS: &str = "__opencl_c_generic_address_space";

/// What clang defines for SPIR's targets. Its header would take them to mean that every extension is there.
const UNTRUE_MACROS: [&str; 6] = ["__SPIR", "__SPIR__", "__SPIR32", "__SPIR32__", "__SPIR64", "__SPIR64__"];

impl Dialect {
    /// Each of them.
    pub const ALL: [Self; 4] = [Self::Cpu, Self::Nvidia, Self::Gcn, Self::R600];

    /// The macros of its extensions and features in this `version` of OpenCL C, such as 300.
    pub fn extensions(self, version: u32) -> impl Iterator<Item = &'static str> + Clone {
        EXTENSIONS.iter().filter(move |it| it.on.contains(&self) && it.since <= version).map(|it| it.name)
    }

    /// That of a family of targets, if clang compiles for it.
    pub fn of(family: Family) -> Option<Self> {
        match family {
            Family::Nvidia => Some(Self::Nvidia),
            Family::Gcn => Some(Self::Gcn),
            Family::R600 => Some(Self::R600),
            Family::Mesa | Family::Clspv => None,
        }
    }

    /// What tells clang all that. If it compiles for SPIR, the device has nothing else; a GPU's own target adds its own.
    pub(crate) fn options(self, version: u32, is_for_spir: bool) -> Vec<String> {
        let told = self.extensions(version).filter(|&name| is_for_spir || name != GENERIC_POINTERS);
        // clang knows some of them as features of a target, and the others only as macros.
        let features = told.clone().chain([IMAGES]).map(|name| format!("+{name}"));
        let features: Vec<String> = is_for_spir.then(|| "-all".to_owned()).into_iter().chain(features).collect();
        let fixed =
            ["-Xclang".to_owned(), format!("-cl-ext={}", features.join(",")), "-D__OPENCL_VERSION__=300".into()];
        let images = match CPU.contains(&self) {
            true => vec!["-D__IMAGE_SUPPORT__=1".to_owned()],
            false => vec!["-U__IMAGE_SUPPORT__".to_owned(), format!("-U{IMAGES}")],
        };
        let macros = told.map(|name| format!("-D{name}=1")).chain(UNTRUE_MACROS.map(|name| format!("-U{name}")));
        fixed.into_iter().chain(macros).chain(images).collect()
    }
}
