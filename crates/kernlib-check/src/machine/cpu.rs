//! The `kernlib` crate's vector math, on one instruction set.

use super::{Call, Implementation, Interpreter, Machine, Subject, own_subjects};
use crate::{Case, Column, Result, fenv};
use kernlib_builtins::Accuracy;
use kernlib_compiled::Function;
pub use kernlib_compiled::InstructionSet;
use kernlib_ir::{Profile, trace::Exception};

/// This processor. What the crate lacks, such as half, is interpreted under the same profile, and reported as that.
#[derive(Clone, Debug)]
pub struct Cpu {
    set: InstructionSet,
    stand_in: Interpreter,
    checks_stand_in: bool,
}

impl Cpu {
    /// With the instructions of `set`.
    pub fn new(set: InstructionSet) -> Self {
        let named = |label: &str| Interpreter::of_cpus().find(|each| each.label == label);
        Self {
            set,
            stand_in: named(set.name()).or_else(|| named("unfused")).expect("every CPU has a profile"),
            checks_stand_in: true,
        }
    }

    /// The same, but it offers for checking only what the crate has.
    pub fn compiled_only(self) -> Self {
        Self { checks_stand_in: false, ..self }
    }

    fn compiled(&self, call: Call, asked: Accuracy) -> Option<&'static Function> {
        let float = call.types().find(|ty| ty.format().is_some())?;
        kernlib_compiled::find(call.name(), call.level(self.profile(), asked).name(), float.bits())
    }
}

impl Machine for Cpu {
    fn name(&self) -> String {
        format!("cpu {}", self.set)
    }

    fn place_of(&self, call: Call, level: Accuracy) -> String {
        if self.compiled(call, level).is_some() { self.name() } else { self.stand_in.name() }
    }

    fn profile(&self) -> Profile {
        self.stand_in.profile
    }

    fn subjects(&self, case: &Case, levels: &[Accuracy]) -> Result<Vec<Subject>> {
        let mut levels = levels.to_vec();
        levels.retain(|&level| self.checks_stand_in || self.compiled(case.call(), level).is_some());
        own_subjects(self, case, &levels)
    }

    fn load(&self, call: Call, level: Accuracy) -> Result<Box<dyn Implementation>> {
        match self.compiled(call, level) {
            Some(function) => Ok(Box::new((function, self.set))),
            None => self.stand_in.load(call, level),
        }
    }
}

impl Implementation for (&Function, InstructionSet) {
    fn run(&self, args: &[Column], results: &mut [Column]) -> Result<()> {
        let inputs: Vec<&[u8]> = args.iter().map(Column::view).collect();
        let mut outputs: Vec<&mut [u8]> = results.iter_mut().map(Column::view_mut).collect();
        Ok(self.0.call(self.1, &inputs, &mut outputs)?)
    }

    fn exceptions(&self, args: &[Column], results: &mut [Column]) -> Option<Result<Vec<Exception>>> {
        Some(fenv::raised_by(|| self.run(args, results)))
    }
}
