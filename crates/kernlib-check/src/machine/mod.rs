//! The places where functions run.

mod cuda;
mod interpreter;
mod kernel;
mod opencl;

pub use cuda::*;
pub use interpreter::*;
pub use kernel::Call;

use crate::{Case, Column, Contract, Error, Number, Result};
use kernlib_builtins::Accuracy;
use kernlib_ir::{Primitive, Profile, Tree};

/// A function that is ready to be called, from any number of threads.
pub trait Implementation: Sync {
    /// Calls it on each row of `args`, and fills that row of `results`. The columns have its types and one length.
    fn run(&self, args: &[Column], results: &mut [Column]) -> Result<()>;
}

/// An implementation, and what it is held to.
pub struct Subject {
    /// Where it runs.
    pub place: String,
    /// The name of its level of accuracy.
    pub level: &'static str,
    /// What it promises.
    pub contract: Contract,
    /// Its code, if that is kernlib's, to find the branch points in.
    pub tree: Option<Tree>,
    /// The way to call it.
    pub implementation: Box<dyn Implementation>,
}

/// A place that runs builtins.
pub trait Machine {
    /// What reports call it.
    fn name(&self) -> String;

    /// Its arithmetic.
    fn profile(&self) -> Profile;

    /// Makes a builtin ready to be called.
    fn load(&self, call: Call, level: Accuracy) -> Result<Box<dyn Implementation>>;

    /// Whether it computes in `ty`.
    fn has(&self, ty: Primitive) -> bool {
        ty != Primitive::Double || self.profile().fp64
    }

    /// Its implementations of `case` at `levels`.
    fn subjects(&self, case: &Case, levels: &[Accuracy]) -> Result<Vec<Subject>> {
        let subject = |&level: &Accuracy| {
            Ok(Subject {
                place: self.name(),
                level: level.name(),
                contract: case.promise(level, self.profile()),
                tree: Some(case.definition.trace(self.profile(), level)),
                implementation: self.load(case.call(), level)?,
            })
        };
        levels.iter().filter(|_| self.has(case.ty)).map(subject).collect()
    }

    /// The results of one call. `args` have the types of its parameters.
    fn evaluate(&self, call: Call, level: Accuracy, args: &[Number]) -> Result<Vec<Number>> {
        if let Some(ty) = call.types().find(|&ty| !self.has(ty)) {
            return Err(Error::Lacks { machine: self.name(), what: ty.to_string() });
        }
        let args: Vec<Column> = args.iter().copied().map(Column::of).collect();
        let mut results: Vec<Column> =
            call.definition.results.iter().map(|&ty| Column::of(Number { ty, bits: 0 })).collect();
        self.load(call, level)?.run(&args, &mut results)?;
        Ok(results.iter().map(|column| column.get(0)).collect())
    }
}
