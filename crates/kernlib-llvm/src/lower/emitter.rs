//! Appends the instructions of an expansion to a block.

use super::constant_bank::Bank;
use super::symbols::Symbols;
use crate::Destination;
use crate::bitcode::AddressSpaces;
use kernlib_ir::{
    Assembly, Attribute, Attributes, Build, Comparison, Constant, Flags, Format, Function, Inst, Op, Relations, Scalar,
    Signature, Type, Value, Values,
};

pub(super) use kernlib_ir::builder::{I32, I64, width as lane_bits, with_lanes_of};

/// How far back a pattern is looked for, which keeps lowering linear in the length of a block.
const RECENT: usize = 64;

pub(super) struct Emitter<'a, 'm> {
    pub(super) destination: Destination,
    pub(super) bank: Bank,
    pub(super) symbols: &'a mut Symbols<'m>,
    pub(super) values: &'a mut Values,
    pub(super) insts: Vec<Inst>,
}

impl Build for Emitter<'_, '_> {
    type Operand = Value;

    fn ty(&self, x: Value) -> Type {
        self.values.ty(x)
    }

    fn literal(&mut self, ty: Type, constant: Constant) -> Value {
        self.values.constant(ty, constant)
    }

    fn op(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        self.apply(op, args, ty)
    }
}

impl Emitter<'_, '_> {
    /// Whether the destination is this release of LLVM or a later one.
    pub(super) fn since(&self, major: u32) -> bool {
        self.destination.release.major() >= major
    }

    /// The instruction that gives `value`, if it is among the latest of this block.
    pub(super) fn recent_definition(&self, value: Value) -> Option<&Inst> {
        self.recent().find(|inst| inst.results[..] == [value])
    }

    /// The latest instructions of this block, the last first.
    pub(super) fn recent(&self) -> impl Iterator<Item = &Inst> {
        self.insts.iter().rev().take(RECENT)
    }

    pub(super) fn float(&mut self, ty: Type, number: f64) -> Value {
        self.constant(ty, format_of(ty).expect("a float type").encode(number))
    }

    /// The result of `op`, which is lowered in its turn.
    pub(super) fn apply(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        let result = self.values.variable(ty);
        self.lower(Inst::new(op, args, &[result]));
        result
    }

    /// The result of `op` as LLVM defines it.
    pub(super) fn plain(&mut self, op: Op, flags: Flags, args: &[Value], ty: Type) -> Value {
        let result = self.values.variable(ty);
        self.insts.push(Inst { flags, ..Inst::new(op, args, &[result]) });
        result
    }

    /// Whether the float `x` stands in one of `relations` to `number`.
    pub(super) fn relates(&mut self, x: Value, relations: Relations, number: f64) -> Value {
        let y = self.float(self.ty(x), number);
        self.compare(Comparison::Float(relations), x, y)
    }

    /// The integer of type `ty` that lies `offset` bytes after `base`.
    pub(super) fn field(&mut self, base: Value, offset: u64, ty: Type) -> Value {
        let offset = self.constant(I32, offset);
        let address = self.plain(Op::Offset(Type::int(8)), Flags::IN_RANGE, &[base, offset], self.ty(base));
        self.apply(Op::Load { align: lane_bits(ty) / 8 }, &[address], ty)
    }

    /// The value of type `ty` whose lanes `scalar` computes from the lanes of `args`.
    pub(super) fn per_lane(
        &mut self,
        args: &[Value],
        ty: Type,
        mut scalar: impl FnMut(&mut Self, &[Value], Type) -> Value,
    ) -> Value {
        let Type::Vector(element, lanes) = ty else { return scalar(self, args, ty) };
        (0..lanes.into()).fold(self.literal(ty, Constant::Undefined), |vector, index| {
            let lanes: Vec<Value> = args.iter().map(|&arg| self.lane(arg, index)).collect();
            let result = scalar(self, &lanes, element.into());
            self.insert(vector, index, result)
        })
    }

    /// Calls the intrinsic `llvm.NAME`. LLVM knows its attributes.
    pub(super) fn intrinsic(&mut self, name: &str, args: &[Value], ty: Type) -> Value {
        self.call(&format!("llvm.{name}"), Function::default, args, ty)
    }

    /// Calls the form for `ty` of an overloaded intrinsic.
    pub(super) fn overloaded(&mut self, name: &str, args: &[Value], ty: Type) -> Value {
        self.intrinsic(&format!("{name}.{}", suffix(ty)), args, ty)
    }

    /// Calls the one of `llvm.NAME.x`, `.y` and `.z` for `dimension`.
    pub(super) fn grid_register(&mut self, name: &str, dimension: u8) -> Value {
        self.intrinsic(&format!("{name}.{}", ["x", "y", "z"][usize::from(dimension)]), &[], I32)
    }

    /// Calls an intrinsic that has no result.
    pub(super) fn effect(&mut self, name: &str, args: &[Value]) {
        self.declare_and_call(&format!("llvm.{name}"), Function::default, args, &[]);
    }

    /// Runs one line of inline assembly, which has `attribute`.
    pub(super) fn assembly(
        &mut self,
        [text, constraints]: [&str; 2],
        attribute: Attribute,
        args: &[Value],
        ty: Type,
    ) -> Value {
        let like = || Function {
            assembly: Some(Assembly { text: text.into(), constraints: constraints.into() }),
            attributes: Attributes { function: vec![attribute, Attribute::NoUnwind], ..Attributes::default() },
            ..Function::default()
        };
        self.call(&format!("{text} {}", suffix(ty)), like, args, ty)
    }

    /// Calls the function `name`. If it is new, it is declared as `like` with the signature of this call.
    pub(super) fn call(&mut self, name: &str, like: impl FnOnce() -> Function, args: &[Value], ty: Type) -> Value {
        let result = self.values.variable(ty);
        self.declare_and_call(name, like, args, &[result]);
        result
    }

    fn declare_and_call(&mut self, name: &str, like: impl FnOnce() -> Function, args: &[Value], results: &[Value]) {
        let types = |values: &[Value]| values.iter().map(|&value| self.values.ty(value)).collect();
        let signature = || Signature { params: types(args), results: types(results) };
        let callee = self.symbols.function(name, || Function { signature: signature(), ..like() });
        self.insts.push(Inst::new(Op::Call(callee), args, results));
    }
}

pub(super) fn format_of(ty: Type) -> Option<Format> {
    match ty.scalar() {
        Some(Scalar::Float(format)) => Some(format),
        _ => None,
    }
}

/// How an overloaded intrinsic's name spells the numeric type `ty`.
pub(super) fn suffix(ty: Type) -> String {
    AddressSpaces::FLAT.overload_suffix(ty)
}
