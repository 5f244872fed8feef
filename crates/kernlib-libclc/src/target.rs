//! The targets of libclc, and the arithmetic that each guarantees.

use kernlib_ir::{Estimates, Profile};
use kernlib_llvm::{AmdRuntime, Architecture, Machine};

/// One file of libclc.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// The file's name without its ending.
    pub name: &'static str,
    /// Who loads the file.
    pub family: Family,
    /// The triple and the width of `size_t`.
    pub machine: Machine,
    /// The arithmetic in the usual mode of its client. For the other modes, see [`Target::profiles`].
    pub profile: Profile,
    /// The other GPUs that the file serves, with spaces between them. Each has a link to it.
    other_gpus: &'static str,
}

/// Targets that share a client and a kind of hardware.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// clang, for NVIDIA's GPUs.
    Nvidia,
    /// clang, for AMD's GPUs since 2012.
    Gcn,
    /// clang, for AMD's GPUs of 2009 to 2012.
    R600,
    /// Mesa, which takes SPIR-V.
    Mesa,
    /// clspv, which compiles OpenCL C for Vulkan.
    Clspv,
}

/// PTX and GCN both have IEEE 754 arithmetic, and a unit for special functions that is good to 1 or 2 ULP.
const GPU: Profile = Profile { estimates: Estimates::Fine, wide_integers: false, ..Profile::IEEE };

/// All that OpenCL and Vulkan promise of every device.
const PORTABLE: Profile =
    Profile { fma: false, subnormals: false, exact_division: false, wide_integers: false, ..Profile::IEEE };

/// R600 always flushes, divides by multiplying with a reciprocal, and states no bound for its special functions.
const R600: Profile = Profile { fp64: false, ..PORTABLE };

const AFTER_TAHITI: &str = "bonaire carrizo fiji hainan hawaii iceland kabini kaveri mullins oland pitcairn polaris10 \
    polaris11 stoney tonga tongapro verde gfx602 gfx705 gfx805 gfx900 gfx902 gfx904 gfx906 gfx908 gfx909 gfx90a gfx90c \
    gfx942 gfx950 gfx1010 gfx1011 gfx1012 gfx1013 gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 gfx1100 \
    gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153 gfx1200 gfx1201 gfx1250 gfx1251";

/// The fifteen targets.
pub static TARGETS: [Target; 15] = [
    nvidia("nvptx--", "nvptx-unknown-unknown", 32),
    nvidia("nvptx64--", "nvptx64-unknown-unknown", 64),
    nvidia("nvptx--nvidiacl", "nvptx-unknown-nvidiacl", 32),
    nvidia("nvptx64--nvidiacl", "nvptx64-unknown-nvidiacl", 64),
    gcn("amdgcn--amdhsa", "amdgcn-unknown-amdhsa", AmdRuntime::Hsa, ""),
    gcn("tahiti-amdgcn--", "amdgcn-unknown-unknown", AmdRuntime::Bare, AFTER_TAHITI),
    gcn("tahiti-amdgcn-mesa-mesa3d", "amdgcn-mesa-mesa3d", AmdRuntime::Mesa, AFTER_TAHITI),
    r600("cedar-r600--", R600, "juniper palm redwood sumo sumo2"),
    r600("cypress-r600--", Profile { fma: true, ..R600 }, "hemlock"),
    r600("barts-r600--", R600, "caicos turks"),
    r600("cayman-r600--", Profile { fma: true, ..R600 }, "aruba"),
    portable("spirv-mesa3d-", Family::Mesa, "spir-unknown-unknown", 32),
    portable("spirv64-mesa3d-", Family::Mesa, "spir64-unknown-unknown", 64),
    portable("clspv--", Family::Clspv, "spir-unknown-unknown", 32),
    portable("clspv64--", Family::Clspv, "spir64-unknown-unknown", 64),
];

/// `amdgcn--amdhsa` as release 22 names it. A link would not do, as clang warns of a triple with another vendor.
pub(crate) static AMDHSA_RENAMED: Target = gcn("amdgcn-amd-amdhsa", "amdgcn-amd-amdhsa", AmdRuntime::Hsa, "");

const fn nvidia(name: &'static str, triple: &'static str, pointer_bits: u32) -> Target {
    let machine = Machine::new(Architecture::Nvptx, triple, pointer_bits);
    Target { name, family: Family::Nvidia, machine, profile: GPU, other_gpus: "" }
}

const fn gcn(name: &'static str, triple: &'static str, runtime: AmdRuntime, other_gpus: &'static str) -> Target {
    let machine = Machine::new(Architecture::Amdgcn(runtime), triple, 64);
    Target { name, family: Family::Gcn, machine, profile: GPU, other_gpus }
}

const fn r600(name: &'static str, profile: Profile, other_gpus: &'static str) -> Target {
    let machine = Machine::new(Architecture::R600, "r600-unknown-unknown", 32);
    Target { name, family: Family::R600, machine, profile, other_gpus }
}

const fn portable(name: &'static str, family: Family, triple: &'static str, pointer_bits: u32) -> Target {
    let machine = Machine::new(Architecture::Spir, triple, pointer_bits);
    Target { name, family, machine, profile: PORTABLE, other_gpus: "" }
}

/// No target has the name that was asked for.
#[derive(Debug, thiserror::Error)]
#[error("unknown target `{name}`; did you mean `{nearest}`?")]
pub struct UnknownTarget {
    /// The name that was asked for.
    pub name: String,
    /// The most similar name that exists.
    pub nearest: String,
}

impl Target {
    /// The target of this name, or the one that the link of this name leads to.
    pub fn find(name: &str) -> Result<&'static Self, UnknownTarget> {
        let names = TARGETS
            .iter()
            .chain([&AMDHSA_RENAMED])
            .flat_map(|target| target.link_names().chain([target.name.to_owned()]).map(move |known| (known, target)));
        // A name cut short is nearer to the whole than its count of edits says.
        let distance = |known: &str| (!known.starts_with(name), strsim::damerau_levenshtein(name, known));
        match names.min_by_key(|(known, _)| distance(known)).expect("there are targets") {
            (known, target) if known == name => Ok(target),
            (nearest, _) => Err(UnknownTarget { name: name.to_owned(), nearest }),
        }
    }

    /// The names of the links to this target's file, without their ending.
    pub fn link_names(&self) -> impl Iterator<Item = String> {
        let after_gpu = self.name.trim_start_matches(|letter| letter != '-');
        self.other_gpus.split_whitespace().map(move |gpu| format!("{gpu}{after_gpu}"))
    }

    /// Whether the two are one target, perhaps under different names or triples.
    pub(crate) fn has_code_of(&self, other: &Self) -> bool {
        let on_rocm = |target: &Self| target.machine.architecture == AMDHSA_RENAMED.machine.architecture;
        self.name == other.name || on_rocm(self) && on_rocm(other)
    }

    /// The ending of the file's name.
    pub fn extension(&self) -> &'static str {
        if self.family == Family::Mesa { "spv" } else { "bc" }
    }

    /// Every profile that the file holds code for.
    ///
    /// clang gives linked builtins the kernel's treatment of subnormals, which on GCN is to flush them before gfx900
    /// and under `-cl-denorms-are-zero`, and on NVIDIA under `-fdenormal-fp-math=preserve-sign`. Mesa tells the file what each device can do.
    pub fn profiles(&self) -> Vec<Profile> {
        let both_modes = |profile| [true, false].map(|subnormals| Profile { subnormals, ..profile });
        match self.family {
            Family::Nvidia | Family::Gcn => both_modes(self.profile).to_vec(),
            Family::Mesa => {
                [true, false].into_iter().flat_map(|fma| both_modes(Profile { fma, ..self.profile })).collect()
            }
            Family::R600 | Family::Clspv => vec![self.profile],
        }
    }
}

/// The profiles of all targets, each once, with the first target that has it.
pub fn distinct_profiles() -> Vec<(Profile, &'static Target)> {
    let mut distinct: Vec<(Profile, &Target)> = Vec::new();
    for target in &TARGETS {
        // The flushing mode that NVIDIA shares with GCN goes by the name of GCN, where it is the usual one.
        let profiles = if target.family == Family::Nvidia { vec![target.profile] } else { target.profiles() };
        for profile in profiles {
            if distinct.iter().all(|(seen, _)| *seen != profile) {
                distinct.push((profile, target));
            }
        }
    }
    distinct
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_name_finds_the_target_that_serves_it() {
        assert_eq!(Target::find("gfx900-amdgcn-mesa-mesa3d").unwrap().name, "tahiti-amdgcn-mesa-mesa3d");
        assert_eq!(Target::find("nvptx64--").unwrap().name, "nvptx64--");
    }

    #[test]
    fn an_unknown_name_suggests_the_nearest() {
        assert_eq!(Target::find("nvptx64-nvidiacl").unwrap_err().nearest, "nvptx64--nvidiacl");
        assert_eq!(Target::find("spirv64").unwrap_err().nearest, "spirv64-mesa3d-");
    }
}
