//! Adds instructions to the current block. None of this checks types: the verifier does, when the function is whole.

use super::{Code, Operand, Outcome};
use crate::read::binary::{self, Id};
use crate::read::error::Result;
use crate::read::spelling::Sign;
use crate::read::types::{integer_bits, is_float, space_of};
use kernlib_ir::{
    AddressSpace, Binary, Cast, Comparison, Constant, Flags, Function, FunctionId, Inst, Metadata, Op, Scalar,
    Signature, Type, Unary, ValueList,
};
use kernlib_llvm::bitcode::AddressSpaces;
use std::cmp::Ordering;

/// LLVM gives a struct on the stack no less.
const STRUCT_ALIGNMENT: u32 = 8;

impl Code<'_, '_> {
    pub fn constant(&mut self, ty: Type, constant: Constant) -> Operand {
        Operand { value: self.body.values.constant(ty, constant), ty, type_id: 0 }
    }

    /// `bits` in each lane, cut to its width.
    pub fn splat(&mut self, ty: Type, bits: u64) -> Operand {
        self.constant(ty, Constant::Bits(bits & integer_bits(ty).map_or(u64::MAX, binary::ones)))
    }

    pub fn int(&mut self, value: u32) -> Operand {
        self.splat(Type::int(32), value.into())
    }

    pub fn bits(&self, operand: Operand) -> Option<u64> {
        self.body.values.bits(operand.value)
    }

    /// `size_t`.
    pub fn size_type(&self) -> Type {
        Type::int(self.reader.preamble.pointer_bits.unwrap_or(64) as u16)
    }

    pub fn emit(&mut self, op: Op, args: &[Operand], result: Option<Type>) -> Option<Operand> {
        let result = result.map(|ty| Operand { value: self.body.values.variable(ty), ty, type_id: 0 });
        let takes_fast_math = match op {
            Op::Unary(Unary::FNeg) | Op::Binary(_) | Op::Fma | Op::Call(_) => {
                result.is_some_and(|result| is_float(result.ty))
            }
            _ => matches!(op, Op::Compare(Comparison::Float(_))),
        };
        let inst = Inst {
            args: args.iter().map(|arg| arg.value).collect(),
            results: result.iter().map(|result| result.value).collect::<ValueList>(),
            flags: if takes_fast_math { self.fast_math } else { Flags::empty() },
            metadata: self.location().into_iter().collect(),
            ..Inst::new(op, &[], &[])
        };
        self.reader.budget.note(1 + args.len());
        self.body.blocks[self.block].insts.push(inst);
        result
    }

    pub fn op(&mut self, op: Op, args: &[Operand], ty: Type) -> Operand {
        self.emit(op, args, Some(ty)).expect("there is a result of the type asked for")
    }

    /// Adds `flags` to the last instruction.
    pub fn flag(&mut self, flags: Flags) {
        self.body.blocks[self.block].insts.last_mut().into_iter().for_each(|inst| inst.flags |= flags);
    }

    /// Marks the last instruction with a note of this kind that holds the number 1.
    pub fn mark(&mut self, kind: &'static str) {
        let note = || (kind, Metadata::Tuple(vec![Metadata::int(1)]));
        self.body.blocks[self.block].insts.last_mut().into_iter().for_each(|inst| inst.metadata.push(note()));
    }

    pub fn binary(&mut self, op: Binary, x: Operand, y: Operand) -> Operand {
        self.op(Op::Binary(op), &[x, y], x.ty)
    }

    /// `op` of `x` and a constant.
    pub fn with_constant(&mut self, op: Binary, x: Operand, bits: u64) -> Operand {
        let constant = self.splat(x.ty, bits);
        self.binary(op, x, constant)
    }

    pub fn compare(&mut self, comparison: Comparison, x: Operand, y: Operand) -> Operand {
        self.op(Op::Compare(comparison), &[x, y], Type::of(Scalar::BOOL, x.ty.lanes()))
    }

    pub fn compare_with(&mut self, comparison: Comparison, x: Operand, bits: u64) -> Operand {
        let constant = self.splat(x.ty, bits);
        self.compare(comparison, x, constant)
    }

    pub fn select(&mut self, condition: Operand, x: Operand, y: Operand) -> Operand {
        self.op(Op::Select, &[condition, x, y], x.ty)
    }

    pub fn cast(&mut self, cast: Cast, x: Operand, ty: Type) -> Operand {
        self.op(Op::Cast(cast), &[x], ty)
    }

    /// The integer `x` with the lanes of `ty`.
    pub fn resize(&mut self, x: Operand, ty: Type, sign: Sign) -> Operand {
        match integer_bits(x.ty).cmp(&integer_bits(ty)) {
            Ordering::Equal => x,
            Ordering::Greater => self.cast(Cast::Truncate, x, ty),
            Ordering::Less => self.cast(if sign == Sign::Signed { Cast::SignExtend } else { Cast::ZeroExtend }, x, ty),
        }
    }

    /// `pointer`, seen through `space`.
    pub fn in_space(&mut self, pointer: Operand, space: AddressSpace) -> Operand {
        if space_of(pointer.ty) == Some(space) {
            pointer
        } else {
            self.cast(Cast::AddressSpace, pointer, Type::pointer(space))
        }
    }

    pub fn lane(&mut self, vector: Operand, index: u32) -> Operand {
        let index = self.int(index);
        self.op(Op::ExtractLane, &[vector, index], vector.ty.scalar().map_or(vector.ty, Type::from))
    }

    /// The lanes of a vector, or a scalar itself.
    pub fn lanes(&mut self, x: Operand) -> Vec<Operand> {
        if x.ty.lanes() == 1 { vec![x] } else { (0..x.ty.lanes().into()).map(|index| self.lane(x, index)).collect() }
    }

    /// The value of type `ty` with these `members`. A scalar is its one member.
    pub fn assemble(&mut self, ty: Type, members: &[Operand]) -> Operand {
        if let (Type::Scalar(_), &[only]) = (ty, members) {
            return only;
        }
        let empty = self.constant(ty, Constant::Poison);
        (0..).zip(members).fold(empty, |whole, (index, &member)| self.insert(whole, index, member))
    }

    pub fn insert(&mut self, whole: Operand, index: u32, member: Operand) -> Operand {
        if let Type::Aggregate(_) = whole.ty {
            return self.op(Op::InsertField([index].into()), &[whole, member], whole.ty);
        }
        let index = self.int(index);
        self.op(Op::InsertLane, &[whole, member, index], whole.ty)
    }

    /// Private memory for a value of the type `type_id`, for as long as the function runs.
    pub fn allocate(&mut self, type_id: Id, align: Option<u32>) -> Result<Operand> {
        let element = self.reader.ty(type_id)?;
        let least = if self.reader.module.fields(element).is_some() { STRUCT_ALIGNMENT } else { 1 };
        let align = align.unwrap_or(self.alignment_of(type_id)?.max(least));
        let (one, ty) = (self.int(1), Type::pointer(AddressSpace::Private));
        let value = self.body.values.variable(ty);
        self.allocations.push(Inst::new(Op::Allocate { element, align }, &[one.value], &[value]));
        Ok(Operand { value, ty, type_id: 0 })
    }

    /// The address of a private copy of `x`.
    pub fn spill(&mut self, x: Operand) -> Result<Operand> {
        let place = self.allocate(x.type_id, None)?;
        self.store(place, x, None)?;
        Ok(place)
    }

    pub fn alignment_of(&self, type_id: Id) -> Result<u32> {
        Ok(self.reader.extent(type_id)?.align as u32)
    }

    pub fn load(&mut self, pointer: Operand, type_id: Id, align: Option<u32>) -> Result<Operand> {
        let align = align.unwrap_or(self.alignment_of(type_id)?);
        Ok(Operand { type_id, ..self.op(Op::Load { align }, &[pointer], self.reader.ty(type_id)?) })
    }

    pub fn store(&mut self, pointer: Operand, x: Operand, align: Option<u32>) -> Result<()> {
        let align = align.unwrap_or(self.alignment_of(x.type_id)?);
        self.emit(Op::Store { align }, &[pointer, x], None);
        Ok(())
    }

    pub fn call(&mut self, callee: FunctionId, args: &[Operand]) -> Option<Operand> {
        let result = self.reader.module.functions[callee].signature.results.first().copied();
        self.emit(Op::Call(callee), args, result)
    }

    /// Calls the form of LLVM's intrinsic `name` for the types `overloads`.
    pub fn intrinsic(&mut self, name: &str, overloads: &[Type], args: &[Operand], result: Option<Type>) -> Outcome {
        let name = overloads.iter().fold(format!("llvm.{name}"), |name, &ty| format!("{name}.{}", overload_suffix(ty)));
        let signature =
            Signature { params: args.iter().map(|arg| arg.ty).collect(), results: result.into_iter().collect() };
        let callee = self.reader.add_function(Function { name, signature, ..Function::default() })?;
        Ok(self.call(callee, args))
    }

    /// An operation of the IR that LLVM has as the intrinsic `name`. Operands and result have one type.
    pub fn op_or_intrinsic(&mut self, op: Op, name: &str, args: &[Operand], ty: Type) -> Outcome {
        if self.reader.is_for_llvm() {
            self.intrinsic(name, &[ty], args, Some(ty))
        } else {
            Ok(self.emit(op, args, Some(ty)))
        }
    }
}

fn overload_suffix(ty: Type) -> String {
    let lane = match ty.scalar() {
        Some(Scalar::Int(bits)) => format!("i{bits}"),
        Some(Scalar::Float(format)) => format!("f{}", format.bits()),
        Some(Scalar::Pointer(space)) => format!("p{}", AddressSpaces::SPIR.number(space)),
        None => String::new(),
    };
    if let Type::Vector(_, lanes) = ty { format!("v{lanes}{lane}") } else { lane }
}
