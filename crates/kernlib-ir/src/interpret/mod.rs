//! The interpreter: the reference for what IR means.
//!
//! ```
//! use kernlib_ir::{Linkage, Profile, interpret::evaluate, trace::*};
//!
//! let tree = trace(Profile::IEEE, &[u32::TYPE], |args| args[0].typed::<u32>() * 3 + 1);
//! let results = evaluate(&tree.lower("step", Linkage::External), Profile::IEEE, &[&[1, 5, 27]])?;
//! assert_eq!(results, [[4, 16, 82]]);
//! # Ok::<(), kernlib_ir::interpret::Fault>(())
//! ```
//!
//! A work-group runs in lock-step. Each scalar of the function is a column with a lane per work-item, and each step is
//! a loop over columns. Of the blocks at which lanes wait, the earliest runs next; blocks that begin with a sub-group
//! operation count as late, and those with a barrier as last, so that lanes gather there. Lanes that are in different
//! rounds of a loop never meet in a sub-group operation.
//!
//! It is as awkward as its [`Profile`] allows: it flushes what may be flushed, spoils what may be inexact, and gives
//! junk for what may be any value. Pointers have 64 bits, and every access is checked.

mod arithmetic;
mod code;
mod compile;
mod constants;
mod fault;
mod float;
mod instructions;
mod machine;
mod memory;
mod range;
mod schedule;

pub use fault::*;
pub use range::NdRange;

use crate::{Cast, Flags, Function, Module, Op, Profile, Scalar, Type};
use code::Code;
use machine::Machine;
use memory::{Memory, Storage};

/// How many inputs [`Program::evaluate`] takes at a time: enough to hide each step's dispatch, few enough for the cache.
const BATCH: u64 = 256;

/// The bits of the results of `function`, which calls no other, for each row of `args`. See [`Program::evaluate`].
pub fn evaluate(function: &Function, profile: Profile, args: &[&[u64]]) -> Result<Vec<Vec<u64>>, Fault> {
    Program::new(&Module::default(), function, profile)?.evaluate(args)
}

/// The bits that `op` gives in a lane, unless it does not work lane by lane, or machines may disagree on them.
/// `types` are those of its first operand and of its result.
pub fn fold(op: &Op, flags: Flags, [from, to]: [Scalar; 2], args: [u64; 3], profile: Profile) -> Option<u64> {
    if *op == Op::Cast(Cast::Bits) {
        return Some(args[0]);
    }
    let exact = Profile { exact_division: true, ..profile };
    let arithmetic = arithmetic::Arithmetic::new(op, flags, from, to, exact).ok();
    arithmetic.filter(|_| !matches!(op, Op::Estimate(_))).map(|arithmetic| arithmetic.of(args))
}

/// A function that is ready to run, from any number of threads.
pub struct Program {
    params: Vec<Type>,
    code: Code,
}

/// What a kernel's parameter is given.
#[derive(Debug)]
pub enum Argument<'a> {
    /// The bits of a scalar, of each lane of a vector, or of each scalar in an aggregate.
    Bits(Vec<u64>),
    /// Memory that all work-items share.
    Buffer {
        /// What a [`Fault`] calls it.
        name: String,
        /// Its contents, before and after.
        bytes: &'a mut [u8],
    },
    /// This many bytes for each work-group.
    Local(usize),
}

impl Program {
    /// Verifies and prepares `function`, whose handles refer to `module`, to run on a machine like `profile`.
    pub fn new(module: &Module, function: &Function, profile: Profile) -> Result<Self, Fault> {
        Ok(Self { params: function.signature.params.clone(), code: compile::compile(module, function, profile)? })
    }

    /// Calls the function once for each row of `args`, and gives a row of results for each.
    ///
    /// Both are lists of columns: one for a scalar, and one for each lane of a vector. An entry holds the scalar's
    /// bits; those above its width are ignored in arguments, and zero in results. With no columns there is one row.
    pub fn evaluate(&self, args: &[&[u64]]) -> Result<Vec<Vec<u64>>, Fault> {
        let params = self.code.params.concat();
        let rows = args.first().map_or(1, |column| column.len());
        if args.len() != params.len() || args.iter().any(|column| column.len() != rows) {
            return Err(Fault::Arguments(format!("{} columns of one length are needed", params.len())));
        }
        let range = NdRange::linear(rows as u64, BATCH);
        let mut machine = Machine::new(&self.code, Memory::new(&self.code.variables), &range)?;
        let mut results = vec![Vec::with_capacity(rows); self.code.results.len()];
        for (group, start) in range.groups().zip((0..).step_by(BATCH as usize)) {
            for (&param, column) in params.iter().zip(args) {
                machine.set(param, column[start..].iter().copied());
            }
            machine.run(&group)?;
            for (column, &result) in results.iter_mut().zip(&self.code.results) {
                column.extend_from_slice(&machine.column(result)[..group.len()]);
            }
        }
        Ok(results)
    }

    /// Runs the function as a kernel over `range`, one work-group after another.
    pub fn launch(&self, range: &NdRange, args: Vec<Argument<'_>>) -> Result<(), Fault> {
        if args.len() != self.params.len() {
            return Err(Fault::Arguments(format!("{} are needed, not {}", self.params.len(), args.len())));
        }
        let mut memory = Memory::new(&self.code.variables);
        let mut values = Vec::new();
        for (index, (arg, &ty)) in args.into_iter().zip(&self.params).enumerate() {
            let is_pointer = matches!(ty, Type::Scalar(Scalar::Pointer(_)));
            values.extend(match arg {
                Argument::Bits(bits) if bits.len() == self.code.params[index].len() => bits,
                Argument::Buffer { name, bytes } if is_pointer => vec![memory.add_buffer(name, bytes)],
                Argument::Local(size) if is_pointer => {
                    vec![memory.add(format!("local argument {}", index + 1), size as u64, Storage::PerGroup)]
                }
                _ => return Err(Fault::Arguments(format!("number {} does not suit the type {ty}", index + 1))),
            });
        }
        let mut machine = Machine::new(&self.code, memory, range)?;
        for (param, bits) in self.code.params.concat().into_iter().zip(values) {
            machine.set(param, std::iter::repeat(bits));
        }
        range.groups().try_for_each(|group| machine.run(&group))
    }
}
