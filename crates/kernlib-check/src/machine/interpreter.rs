//! The interpreter, as a machine of any profile.

use super::{Call, Implementation, Machine};
use crate::{Column, Result};
use kernlib_builtins::Accuracy;
use kernlib_ir::interpret::Program;
use kernlib_ir::{Estimates, Linkage, Module, Profile};
use kernlib_libclc::Target;

/// The interpreter under one profile.
#[derive(Clone, Debug)]
pub struct Interpreter {
    /// The profile's name.
    pub label: String,
    /// The arithmetic that it mimics.
    pub profile: Profile,
}

impl Default for Interpreter {
    fn default() -> Self {
        Self { label: "ieee".into(), profile: Profile::IEEE }
    }
}

impl Interpreter {
    /// One for each distinct profile: plain IEEE 754, those of the targets, and those of CPUs.
    pub fn all() -> Vec<Self> {
        let targets =
            kernlib_libclc::distinct_profiles().into_iter().map(|(profile, target)| Self::like(target, profile));
        // SSE has the estimates of AVX2, though the `kernlib` crate leaves them unused.
        let profile = Profile { fma: false, estimates: Estimates::Coarse, ..Profile::IEEE };
        let cpus = Self::of_cpus().chain([Self { label: "unfused-coarse".into(), profile }]);
        [Self::default()].into_iter().chain(targets).chain(cpus.filter(|cpu| cpu.profile != Profile::IEEE)).collect()
    }

    /// One for each profile of the `kernlib` crate.
    pub(super) fn of_cpus() -> impl Iterator<Item = Self> {
        let label = |name: &str| name.trim_start_matches("For").to_lowercase();
        kernlib_rustgen::PROFILES.into_iter().map(move |each| Self { label: label(each.name), profile: each.profile })
    }

    /// Under `profile`, which is one of `target`'s.
    pub fn like(target: &Target, profile: Profile) -> Self {
        let family = format!("{:?}", target.family).to_lowercase();
        let (fma, subnormals) = (if profile.fma { "" } else { "-nofma" }, if profile.subnormals { "" } else { "-ftz" });
        Self { label: format!("{family}{fma}{subnormals}"), profile }
    }
}

impl Machine for Interpreter {
    fn name(&self) -> String {
        format!("interp {}", self.label)
    }

    fn profile(&self) -> Profile {
        self.profile
    }

    fn load(&self, call: Call, level: Accuracy) -> Result<Box<dyn Implementation>> {
        let function = call.definition.trace(self.profile, level).lower(call.name(), Linkage::External);
        Ok(Box::new(Program::new(&Module::default(), &function, self.profile)?))
    }
}

impl Implementation for Program {
    fn run(&self, args: &[Column], results: &mut [Column]) -> Result<()> {
        let widened = |column: &Column| (0..column.len()).map(|index| column.get(index).bits).collect();
        let args: Vec<Vec<u64>> = args.iter().map(widened).collect();
        let outputs = self.evaluate(&args.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
        for (column, output) in results.iter_mut().zip(outputs) {
            output.into_iter().enumerate().for_each(|(index, bits)| column.set(index, bits));
        }
        Ok(())
    }
}
