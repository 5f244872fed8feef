//! Constants that hold addresses. Those of local and of imported variables are only known at a launch.

use super::{Preparer, Shared};
use crate::arena::CACHE_LINE;
use crate::{Result, Unsupported};
use kernlib_ir::builder::{I8, I64};
use kernlib_ir::{AddressSpace, Build, Compound, Constant, Inst, Type, Value};

/// The deepest nesting of constants.
const MAX_DEPTH: u32 = 200;

/// The builtins size their scratch memory for sub-groups of this many lanes.
const SCRATCH_LANES: u64 = 32;

impl Preparer<'_> {
    /// What stands for `value`.
    pub(super) fn operand(&mut self, value: Value) -> Result<Value> {
        match self.b.body.values.0[value].constant {
            None | Some(Constant::Bits(_)) => Ok(value),
            Some(constant) => self.constant(self.b.ty(value), constant, 0),
        }
    }

    fn constant(&mut self, ty: Type, constant: Constant, depth: u32) -> Result<Value> {
        let module = self.module;
        Ok(match constant {
            _ if depth > MAX_DEPTH => return Err(Unsupported("constants that nest 200 deep".into())),
            Constant::Bits(bits) => self.b.constant(ty, bits),
            Constant::Undefined | Constant::Poison => self.b.constant(ty, 0),
            Constant::Function(_) => return Err(Unsupported("the address of a function".into())),
            Constant::Global(id) if module.globals[id].space == AddressSpace::Local => {
                let (global, extent) = (&module.globals[id], self.layout.extent(module.globals[id].ty));
                self.shared(Shared::Variable(id), extent.size, extent.align.max(global.align.unwrap_or(1).into()))?
            }
            Constant::Global(id) => self.imports.get(&id).copied().unwrap_or_else(|| self.b.literal(ty, constant)),
            Constant::Compound(id) => match &module.compounds[id] {
                Compound::Members(members) if members.iter().all(|it| matches!(it, Constant::Bits(_))) => {
                    self.b.literal(ty, constant)
                }
                Compound::Members(members) => {
                    self.check_size(ty)?;
                    let types = (0..).map_while(|index| module.member(ty, index));
                    let members = types.zip(members).map(|(ty, &member)| self.constant(ty, member, depth + 1));
                    let members = members.collect::<Result<Vec<_>>>()?;
                    self.b.assemble(ty, &members)
                }
                Compound::Expression(op, flags, args) => {
                    let args = args.iter().map(|&(ty, arg)| self.constant(ty, arg, depth + 1));
                    let (args, result) = (args.collect::<Result<Vec<_>>>()?, self.b.body.values.variable(ty));
                    self.instruction(Inst { flags: *flags, ..Inst::new(op.clone(), &args, &[result]) })?;
                    result
                }
            },
        })
    }

    pub(super) fn scratch(&mut self, size: u32) -> Result<Value> {
        let bytes = u64::from(size) * SCRATCH_LANES.div_ceil(self.gangs.lanes.into());
        self.shared(Shared::Scratch(size), bytes, CACHE_LINE)
    }

    fn shared(&mut self, what: Shared, size: u64, align: u64) -> Result<Value> {
        let offset =
            self.shared.get(&what).copied().map_or_else(|| self.arena.reserve(size, align.max(CACHE_LINE)), Ok)?;
        self.shared.insert(what, offset);
        let offset = self.b.constant(I64, offset);
        Ok(self.b.offset(self.arena_address, I8, offset))
    }
}
