//! The `kernlib` crate's vector math, on one instruction set.

use super::{Call, Implementation, Interpreter, Machine};
use crate::{Column, Result};
use kernlib_builtins::Accuracy;
use kernlib_compiled::Function;
pub use kernlib_compiled::InstructionSet;
use kernlib_ir::Profile;

/// This processor. What the crate lacks, such as half, is interpreted under the same profile, and reported as that.
#[derive(Clone, Debug)]
pub struct Cpu {
    set: InstructionSet,
    stand_in: Interpreter,
}

impl Cpu {
    /// With the instructions of `set`.
    pub fn new(set: InstructionSet) -> Self {
        let named = |label: &str| Interpreter::of_cpus().find(|each| each.label == label);
        Self { set, stand_in: named(set.name()).or_else(|| named("unfused")).expect("every CPU has a profile") }
    }
}

fn compiled(call: Call, level: Accuracy) -> Option<&'static Function> {
    let float = call.types().find(|ty| ty.format().is_some())?;
    kernlib_compiled::find(call.name, level.name(), float.bits())
}

impl Machine for Cpu {
    fn name(&self) -> String {
        format!("cpu {}", self.set)
    }

    fn place_of(&self, call: Call, level: Accuracy) -> String {
        if compiled(call, level).is_some() { self.name() } else { self.stand_in.name() }
    }

    fn profile(&self) -> Profile {
        self.stand_in.profile
    }

    fn load(&self, call: Call, level: Accuracy) -> Result<Box<dyn Implementation>> {
        match compiled(call, level) {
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
}
