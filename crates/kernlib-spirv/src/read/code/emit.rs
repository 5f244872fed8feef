//! Adds instructions to the current block, each with the fast-math flags and the position of what it translates.

use super::{Code, Operand, Outcome};
use crate::read::binary::Id;
use crate::read::error::Result;
use crate::read::spelling::Sign;
use crate::read::types::{is_float, space_of};
use kernlib_ir::{
    AddressSpace, Build, Cast, Comparison, Constant, Flags, Function, FunctionId, Inst, Metadata, Op, Signature, Type,
    Unary, ValueList,
};

/// LLVM gives a struct on the stack no less.
const STRUCT_ALIGNMENT: u32 = 8;

impl Build for Code<'_, '_> {
    type Operand = Operand;

    fn ty(&self, x: Operand) -> Type {
        x.ty
    }

    fn literal(&mut self, ty: Type, constant: Constant) -> Operand {
        Operand { value: self.builder.body.values.constant(ty, constant), ty, type_id: 0 }
    }

    fn op(&mut self, op: Op, args: &[Operand], ty: Type) -> Operand {
        self.emit(op, args, Some(ty)).expect("there is a result of the type asked for")
    }
}

impl Code<'_, '_> {
    pub fn bits(&self, operand: Operand) -> Option<u64> {
        self.builder.bits(operand.value)
    }

    /// `size_t`.
    pub fn size_type(&self) -> Type {
        Type::int(self.reader.preamble.pointer_bits.unwrap_or(64) as u16)
    }

    pub fn emit(&mut self, op: Op, args: &[Operand], result: Option<Type>) -> Option<Operand> {
        let result = result.map(|ty| Operand { value: self.builder.body.values.variable(ty), ty, type_id: 0 });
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
        self.builder.insts().push(inst);
        result
    }

    /// Adds `flags` to the last instruction.
    pub fn flag(&mut self, flags: Flags) {
        self.builder.insts().last_mut().into_iter().for_each(|inst| inst.flags |= flags);
    }

    /// Marks the last instruction with a note of this kind that holds the number 1.
    pub fn mark(&mut self, kind: &'static str) {
        let note = || (kind, Metadata::Tuple(vec![Metadata::int(1)]));
        self.builder.insts().last_mut().into_iter().for_each(|inst| inst.metadata.push(note()));
    }

    /// The integer `x` at the width of `ty`. This hides [`Build::resize`], as no caller here may forget the sign.
    pub fn resize(&mut self, x: Operand, ty: Type, sign: Sign) -> Operand {
        self.resize_by(if sign == Sign::Signed { Cast::SignExtend } else { Cast::ZeroExtend }, x, ty)
    }

    /// What should be a `size_t` as one, for kernlib's own builtins. clang writes some with 32 bits on any machine.
    pub fn as_size(&mut self, x: Operand) -> Operand {
        let is_integer = matches!(x.ty, Type::Scalar(kernlib_ir::Scalar::Int(_)));
        let is_ours = self.reader.options.environment == crate::read::Environment::Kernlib;
        if is_integer && is_ours { self.resize(x, self.size_type(), Sign::Unsigned) } else { x }
    }

    /// `pointer`, seen through `space`.
    pub fn in_space(&mut self, pointer: Operand, space: AddressSpace) -> Operand {
        if space_of(pointer.ty) == Some(space) {
            pointer
        } else {
            self.cast(Cast::AddressSpace, pointer, Type::pointer(space))
        }
    }

    /// Private memory for a value of the type `type_id`, for as long as the function runs.
    pub fn allocate(&mut self, type_id: Id, align: Option<u32>) -> Result<Operand> {
        let element = self.reader.ty(type_id)?;
        let least = if self.reader.module.fields(element).is_some() { STRUCT_ALIGNMENT } else { 1 };
        let align = align.unwrap_or(self.alignment_of(type_id)?.max(least));
        let (one, ty) = (self.int(1), Type::pointer(AddressSpace::Private));
        let value = self.builder.body.values.variable(ty);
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
        let suffixes = overloads.iter().map(|&ty| self.reader.form.spaces.address_spaces().overload_suffix(ty));
        let name = suffixes.fold(format!("llvm.{name}"), |name, suffix| format!("{name}.{suffix}"));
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
