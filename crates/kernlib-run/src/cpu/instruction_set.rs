//! The vector instructions that kernels are compiled for.

use kernlib_ir::Profile;
use kernlib_rustgen::PROFILES;

/// A set of vector instructions.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet {
    /// As [`PROFILES`] has it.
    pub name: &'static str,
    /// The floats in a register.
    pub lanes: u16,
    /// clang's option for it.
    pub option: &'static str,
}

impl InstructionSet {
    /// Those of this CPU, the best first.
    #[cfg(target_arch = "x86_64")]
    pub fn available() -> Vec<Self> {
        use std::arch::is_x86_feature_detected as has;
        let level_2 = has!("sse4.2") && has!("popcnt");
        let level_3 = level_2 && has!("avx2") && has!("fma") && has!("f16c") && has!("bmi2") && has!("lzcnt");
        let level_4 = level_3 && has!("avx512bw") && has!("avx512cd") && has!("avx512dq") && has!("avx512vl");
        let sets = [
            (level_4, Self { name: "avx512", lanes: 16, option: "-march=x86-64-v4" }),
            (level_3, Self { name: "avx2", lanes: 8, option: "-march=x86-64-v3" }),
            (level_2, Self { name: "sse4.2", lanes: 4, option: "-march=x86-64-v2" }),
            (true, Self { name: "portable", lanes: 4, option: "-march=x86-64" }),
        ];
        sets.into_iter().filter_map(|(is_there, set)| is_there.then_some(set)).collect()
    }

    /// Those of this CPU, the best first.
    #[cfg(not(target_arch = "x86_64"))]
    pub fn available() -> Vec<Self> {
        let neon = Self { name: "neon", lanes: 4, option: "-march=armv8-a" };
        cfg!(target_arch = "aarch64").then_some(neon).into_iter().collect()
    }

    /// The one under which the errors of the builtins are measured for this set.
    pub fn profile(self) -> Profile {
        let named = PROFILES.iter().find(|named| named.instruction_sets.contains(&self.name));
        named.expect("each instruction set has a profile").profile
    }
}
