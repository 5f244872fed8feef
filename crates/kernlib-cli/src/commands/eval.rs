//! `kernlib eval`.

use crate::machines::Machines;
use crate::{Usage, options};
use anyhow::{Result, anyhow, bail, ensure};
use kernlib_builtins::{Accuracy, Builtin, Definition};
use kernlib_check::{Call, Case, Number};
use kernlib_ir::Primitive;
use std::io::Write;

/// Call a builtin once, and print each result on a line
#[derive(clap::Args)]
pub struct Args {
    /// A builtin that works lane by lane
    #[arg(value_parser = kernlib_builtins::find)]
    function: &'static Builtin,
    /// The type of the first argument
    #[arg(long = "type", value_name = "TYPE", value_parser = options::one_of(Primitive::numbers(), Primitive::name))]
    ty: Primitive,
    /// The level of accuracy
    #[arg(long, value_name = "LEVEL", value_parser = options::accuracy(), default_value = "precise")]
    accuracy: Accuracy,
    /// Decimal numbers or C hex floats. Put `--` before them if any is negative
    #[arg(value_name = "ARG", allow_negative_numbers = true)]
    args: Vec<String>,
    #[command(flatten)]
    machines: Machines,
}

impl Args {
    pub fn run(self, out: &mut dyn Write) -> Result<()> {
        let call = Call { builtin: self.function, definition: self.definition().map_err(Usage)? };
        let args = self.numbers(call.definition).map_err(Usage)?;
        // A target's usual mode comes first.
        let Some(machine) = self.machines.open(&[call], &[self.accuracy])?.into_iter().next() else { return Ok(()) };
        let caveat = match call.level(machine.profile(), self.accuracy) {
            _ if self.accuracy != Accuracy::Exact => String::new(),
            _ if !machine.runs_kernlib() => format!("  (not exact: {} has no levels)", machine.name()),
            Accuracy::Exact => String::new(),
            level => format!("  ({}: there is no exact form)", level.name()),
        };
        for result in machine.evaluate(call, self.accuracy, &args)? {
            match result.ty {
                Primitive::Double => writeln!(out, "{result}  {:?}{caveat}", result.to_f64())?,
                Primitive::Half | Primitive::Float => writeln!(out, "{result}  {:?}{caveat}", result.to_f64() as f32)?,
                _ => writeln!(out, "{result}")?,
            }
        }
        Ok(())
    }

    fn definition(&self) -> Result<&'static Definition> {
        let Builtin { name, definitions, .. } = self.function;
        // `nan` takes an integer, but is known by the type of its result.
        let by_result = || Some(Case::all(self.function).ok()?.into_iter().find(|case| case.ty == self.ty)?.definition);
        if let Some(definition) = self.function.at(self.ty).or_else(by_result) {
            return Ok(definition);
        }
        let mut types: Vec<&str> = definitions.iter().filter_map(|each| Some(each.params.first()?.name())).collect();
        types.dedup();
        ensure!(!types.is_empty(), "`{name}` does not work lane by lane; call it from a kernel, with `kernlib run`");
        bail!("`{name}` takes no {}; its types are {}", self.ty, types.join(", "))
    }

    fn numbers(&self, definition: &Definition) -> Result<Vec<Number>> {
        let (expected, given) = (definition.params.len(), self.args.len());
        if expected != given {
            let params: Vec<&str> = definition.params.iter().map(|ty| ty.name()).collect();
            let plural = if expected == 1 { "" } else { "s" };
            bail!("{}({}) takes {expected} argument{plural}, not {given}", self.function.name, params.join(", "));
        }
        self.args
            .iter()
            .zip(&definition.params)
            .map(|(text, &ty)| Number::parse(text, ty).map_err(|bad| anyhow!(bad)))
            .collect()
    }
}
