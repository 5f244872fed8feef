//! The vector instructions that kernels are compiled for.

use kernlib_host::Instructions;
use kernlib_ir::{PROFILES, Profile};
use kernlib_vectorise::Vectors;
use std::env;

/// This machine's processor, as far as one set of instructions goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Processor {
    instructions: Instructions,
    pub(crate) vectors: Vectors,
    pub(crate) name_in_clang: &'static str,
}

impl Processor {
    /// With these `instructions`, if it has them and kernels can be compiled for them.
    pub fn with(instructions: Instructions) -> Option<Self> {
        let (register, name_in_clang) = match instructions {
            Instructions::Avx512 => (16, "x86-64-v4"),
            Instructions::Avx2 => (8, "x86-64-v3"),
            Instructions::Sse42 => (4, "x86-64-v2"),
            Instructions::Neon => (4, "armv8-a"),
            Instructions::Portable if cfg!(target_arch = "x86_64") => (4, "x86-64"),
            _ => return None,
        };
        let processor = Self { instructions, vectors: Vectors { register, wanted: None }, name_in_clang };
        let wanted = env::var("KERNLIB_LANES").ok().and_then(|lanes| lanes.parse().ok());
        instructions.is_available().then(|| wanted.map_or(processor, |lanes| processor.in_gangs_of(lanes)))
    }

    /// The same, with up to so many `lanes` in a gang wherever a kernel allows a choice, and not those that seem quickest.
    pub fn in_gangs_of(self, lanes: u16) -> Self {
        Self { vectors: Vectors { wanted: Some(1 << lanes.max(1).ilog2()), ..self.vectors }, ..self }
    }

    /// With the best that it has, or those that `KERNLIB_ISA` names.
    pub fn best() -> Option<Self> {
        [Instructions::best()].into_iter().chain(Instructions::available()).find_map(Self::with)
    }

    /// The floats in one of its registers.
    pub fn lanes(self) -> usize {
        self.vectors.register.into()
    }

    /// The name of its instructions.
    pub fn name(self) -> &'static str {
        self.instructions.name()
    }

    /// The one under which the errors of the builtins are measured for those.
    pub fn profile(self) -> Profile {
        let named = PROFILES.iter().find(|named| named.instruction_sets.contains(&self.name()));
        named.expect("each instruction set has a profile").profile
    }
}
