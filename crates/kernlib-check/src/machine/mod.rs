//! The places where functions run.

mod clspv;
mod cpu;
mod cuda;
mod interpreter;
mod kernel;
mod libdevice;
mod library;
mod opencl;
mod shape;
mod shipped;
mod vectoriser;
mod vulkan;

pub use clspv::*;
pub use cpu::*;
pub use cuda::*;
pub use interpreter::*;
pub use kernel::Call;
pub use libdevice::Libdevice;
pub use library::*;
pub use opencl::*;
pub use vectoriser::Vectoriser;

use crate::{Case, Column, Contract, Error, Number, Result};
use kernlib_builtins::Accuracy;
use kernlib_ir::trace::Exception;
use kernlib_ir::{Primitive, Profile, Tree};
use shape::Shape;

/// A function that is ready to be called, from any number of threads.
pub trait Implementation: Sync {
    /// Calls it on each row of `args`, and fills that row of `results`. The columns have its types and one length.
    fn run(&self, args: &[Column], results: &mut [Column]) -> Result<()>;

    /// The floating-point exceptions that [`run`](Self::run) raises, unless it runs where none show.
    fn exceptions(&self, _args: &[Column], _results: &mut [Column]) -> Option<Result<Vec<Exception>>> {
        None
    }
}

/// An implementation, and what it is held to.
pub struct Subject {
    /// Where it runs.
    pub place: String,
    /// The name of its level of accuracy.
    pub level: &'static str,
    /// What it promises.
    pub contract: Contract,
    /// Its code, if that is kernlib's, to find the branch points in. Of subjects with one place and the same
    /// code, only the first is run.
    pub tree: Option<Tree>,
    /// The way to call it.
    pub implementation: Box<dyn Implementation>,
}

impl Subject {
    /// Another library's function. It is held to the bound of the level if `levels` is one, and else to OpenCL's limit.
    fn foreign(case: &Case, levels: &[Accuracy], place: String, implementation: Box<dyn Implementation>) -> Self {
        let (level, contract) = match *levels {
            [level] => (level.name(), case.promise(level, Profile::IEEE)),
            _ => (OPENCL_LEVEL, case.opencl(true)),
        };
        Self { place, level, contract, tree: None, implementation }
    }
}

/// What reports give as the level of a function that is held to OpenCL's limit.
const OPENCL_LEVEL: &str = "opencl";

/// A place that runs builtins.
pub trait Machine {
    /// What reports call it.
    fn name(&self) -> String;

    /// What reports call the place where one builtin runs.
    fn place_of(&self, _: Call, _: Accuracy) -> String {
        self.name()
    }

    /// Its arithmetic.
    fn profile(&self) -> Profile;

    /// Makes a builtin ready to be called.
    fn load(&self, call: Call, level: Accuracy) -> Result<Box<dyn Implementation>>;

    /// Whether the builtins that it runs are kernlib's. No others have levels.
    fn runs_kernlib(&self) -> bool {
        true
    }

    /// Whether it computes in `ty`.
    fn has(&self, ty: Primitive) -> bool {
        ty != Primitive::Double || self.profile().fp64
    }

    /// Its implementations of `case` at `levels`.
    fn subjects(&self, case: &Case, levels: &[Accuracy]) -> Result<Vec<Subject>> {
        own_subjects(self, case, levels)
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

/// kernlib's own implementations of `case` on `machine`. Each goes by the level that it really has.
fn own_subjects(machine: &(impl Machine + ?Sized), case: &Case, levels: &[Accuracy]) -> Result<Vec<Subject>> {
    let (call, profile) = (case.call(), machine.profile());
    let subject = |&asked: &Accuracy| {
        let level = call.level(profile, asked);
        Ok(Subject {
            place: machine.place_of(call, asked),
            level: level.name(),
            contract: case.promise(level, profile),
            tree: Some(case.definition.trace(profile, level)),
            implementation: machine.load(call, asked)?,
        })
    };
    let is_new =
        |asked: &&Accuracy| call.level(profile, **asked) == **asked || !levels.contains(&call.level(profile, **asked));
    levels.iter().filter(|_| machine.has(case.ty)).filter(is_new).map(subject).collect()
}
