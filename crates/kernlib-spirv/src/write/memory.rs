//! Pointers, tables, and what a work-item shares with its group.
//!
//! The IR's pointers are opaque and SPIR-V's are not. A pointer keeps the type that it was made with, and is cast where
//! an access needs another.

use super::body::BodyWriter;
use super::{Prototypes, Result, Unsupported};
use kernlib_ir::{self as ir, AddressSpace, Body, Flags, Function, Inst, Query, Scalar, Scope, Table, Type, Value};
use spirv::{BuiltIn, MemoryAccess, MemorySemantics, Op, Word};

/// What the first use of each parameter takes it to point to. That is what its caller has too, so neither needs a cast.
pub fn pointees_of_params(function: &Function, earlier: &Prototypes) -> Vec<Option<Type>> {
    let Some(body) = &function.body else { return vec![None; function.signature.params.len()] };
    let pointee_in = |inst: &Inst, param: Value| match (&inst.op, inst.args.iter().position(|&arg| arg == param)?) {
        (ir::Op::Offset(element), 0) => Some(*element),
        (ir::Op::Load { .. }, 0) => Some(body.values.ty(inst.results[0])),
        (ir::Op::Store { .. }, 0) => Some(body.values.ty(inst.args[1])),
        (ir::Op::Call(callee), index) => *earlier.get(*callee)?.pointees.get(index)?,
        _ => None,
    };
    let pointee = |&param: &Value| match body.values.ty(param) {
        Type::Scalar(Scalar::Pointer(_)) => {
            body.blocks.values().flat_map(|block| &block.insts).find_map(|inst| pointee_in(inst, param))
        }
        _ => None,
    };
    body.blocks[Body::ENTRY].params.iter().map(pointee).collect()
}

impl BodyWriter<'_, '_> {
    pub fn offset(&mut self, inst: &Inst, element: Type) -> Result<Word> {
        let [pointer, index] = inst.args[..] else { return Err(Unsupported("an offset into a member".into())) };
        let op = if inst.flags.contains(Flags::IN_RANGE) { Op::InBoundsPtrAccessChain } else { Op::PtrAccessChain };
        let operands = [self.pointing_to(pointer, Some(element))?, self.operand(index)?];
        let ty = self.declarations.pointing_to(self.ty(pointer), Some(element))?;
        self.pointees[inst.results[0]] = Some(element);
        Ok(self.define(op, ty, &operands))
    }

    pub fn load(&mut self, inst: &Inst, ty: Type, align: u32) -> Result<Word> {
        let pointer = self.pointing_to(inst.args[0], Some(ty))?;
        let ty = self.declarations.ty(ty)?;
        Ok(self.define(Op::Load, ty, &[pointer, access(inst), align]))
    }

    pub fn store(&mut self, inst: &Inst, align: u32) -> Result<()> {
        let pointer = self.pointing_to(inst.args[0], Some(self.ty(inst.args[1])))?;
        let value = self.operand(inst.args[1])?;
        self.push(Op::Store, &[pointer, value, access(inst), align]);
        Ok(())
    }

    pub fn look_up(&mut self, table: &Table, index: Value) -> Result<Word> {
        if self.ty(index).lanes() > 1 {
            return Err(Unsupported("a table with a vector as its index".into()));
        }
        let element = Type::from(table.element);
        let operands = [self.declarations.table(table)?, self.masked(index, table.entries.len() as u64 - 1)?];
        let pointer = self.declarations.pointing_to(Type::pointer(AddressSpace::Constant), Some(element))?;
        let entry = self.define(Op::InBoundsAccessChain, pointer, &operands);
        self.apply(Op::Load, element, &[entry])
    }

    pub fn query(&mut self, query: Query, ty: Type) -> Result<Word> {
        let (built_in, dimension) = match query {
            Query::LocalId(dimension) => (BuiltIn::LocalInvocationId, dimension),
            Query::GroupId(dimension) => (BuiltIn::WorkgroupId, dimension),
            Query::LocalSize(dimension) => (BuiltIn::WorkgroupSize, dimension),
            Query::EnqueuedLocalSize(dimension) => (BuiltIn::EnqueuedWorkgroupSize, dimension),
            Query::NumGroups(dimension) => (BuiltIn::NumWorkgroups, dimension),
            Query::GlobalSize(dimension) => (BuiltIn::GlobalSize, dimension),
            Query::GlobalOffset(dimension) => (BuiltIn::GlobalOffset, dimension),
            Query::WorkDim | Query::MaxSubGroupSize | Query::SubGroupLocalId => return Err(Unsupported::new(query)),
        };
        let size = Scalar::Int(self.declarations.pointer_bits as u16);
        let variable = self.declarations.built_in(built_in, Type::Vector(size, 3))?;
        let all = self.apply(Op::Load, Type::Vector(size, 3), &[variable])?;
        let one = self.apply(Op::CompositeExtract, size.into(), &[all, dimension.into()])?;
        if ty == size.into() { Ok(one) } else { self.apply(Op::UConvert, ty, &[one]) }
    }

    pub fn barrier(&mut self, scope: Scope) -> Result<()> {
        if scope != Scope::WorkGroup {
            return Err(Unsupported::new(ir::Op::Barrier(scope)));
        }
        let semantics = MemorySemantics::SEQUENTIALLY_CONSISTENT
            | MemorySemantics::WORKGROUP_MEMORY
            | MemorySemantics::CROSS_WORKGROUP_MEMORY;
        let group = self.declarations.bits(Type::int(32), spirv::Scope::Workgroup as u64)?;
        let semantics = self.declarations.bits(Type::int(32), semantics.bits().into())?;
        self.push(Op::ControlBarrier, &[group, group, semantics]);
        Ok(())
    }
}

/// The memory operand of a load or a store, which its alignment follows.
fn access(inst: &Inst) -> Word {
    let mut access = MemoryAccess::ALIGNED;
    access.set(MemoryAccess::VOLATILE, inst.flags.contains(Flags::VOLATILE));
    access.bits()
}
