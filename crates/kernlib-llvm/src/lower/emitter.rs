//! Appends the instructions of an expansion to a block.

use super::symbols::Symbols;
use crate::Destination;
use kernlib_ir::{
    Assembly, Attribute, Attributes, Binary, Cast, Comparison, Constant, Flags, Format, Function, Inst, Op, Relations,
    Scalar, Signature, Type, Value, Values,
};

pub(super) const I32: Type = Type::int(32);
pub(super) const I64: Type = Type::int(64);

/// How far back a pattern is looked for, which keeps lowering linear in the length of a block.
const RECENT: usize = 64;

pub(super) struct Emitter<'a, 'm> {
    pub(super) destination: Destination,
    pub(super) symbols: &'a mut Symbols<'m>,
    pub(super) values: &'a mut Values,
    pub(super) insts: Vec<Inst>,
}

impl Emitter<'_, '_> {
    /// Whether the destination is this release of LLVM or a later one.
    pub(super) fn since(&self, major: u32) -> bool {
        self.destination.release.major() >= major
    }

    pub(super) fn ty(&self, value: Value) -> Type {
        self.values.ty(value)
    }

    /// The instruction that gives `value`, if it is among the latest of this block.
    pub(super) fn recent_definition(&self, value: Value) -> Option<&Inst> {
        self.insts.iter().rev().take(RECENT).find(|inst| inst.results[..] == [value])
    }

    pub(super) fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.values.constant(ty, Constant::Bits(bits & u64::MAX >> 64_u32.saturating_sub(lane_bits(ty))))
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

    pub(super) fn binary(&mut self, op: Binary, x: Value, y: Value) -> Value {
        self.apply(Op::Binary(op), &[x, y], self.ty(x))
    }

    /// `op` with a constant second operand.
    pub(super) fn binary_with(&mut self, op: Binary, x: Value, bits: u64) -> Value {
        let y = self.constant(self.ty(x), bits);
        self.binary(op, x, y)
    }

    pub(super) fn compare(&mut self, comparison: Comparison, x: Value, y: Value) -> Value {
        self.apply(Op::Compare(comparison), &[x, y], with_lanes_of(self.ty(x), Scalar::BOOL))
    }

    /// Whether the float `x` stands in one of `relations` to `number`.
    pub(super) fn relates(&mut self, x: Value, relations: Relations, number: f64) -> Value {
        let y = self.float(self.ty(x), number);
        self.compare(Comparison::Float(relations), x, y)
    }

    pub(super) fn select(&mut self, condition: Value, x: Value, y: Value) -> Value {
        self.apply(Op::Select, &[condition, x, y], self.ty(x))
    }

    pub(super) fn cast(&mut self, cast: Cast, x: Value, ty: Type) -> Value {
        self.apply(Op::Cast(cast), &[x], ty)
    }

    /// An unsigned integer at another width.
    pub(super) fn resize(&mut self, x: Value, ty: Type) -> Value {
        match lane_bits(self.ty(x)) {
            bits if bits < lane_bits(ty) => self.cast(Cast::ZeroExtend, x, ty),
            bits if bits > lane_bits(ty) => self.cast(Cast::Truncate, x, ty),
            _ => x,
        }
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
        (0..lanes).fold(self.values.constant(ty, Constant::Undefined), |vector, index| {
            let index = self.constant(I32, index.into());
            let lane_of = |&arg: &Value| self.apply(Op::ExtractLane, &[arg, index], lane(self.ty(arg)).into());
            let lanes: Vec<Value> = args.iter().map(lane_of).collect();
            let result = scalar(self, &lanes, element.into());
            self.apply(Op::InsertLane, &[vector, result, index], ty)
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

fn lane(ty: Type) -> Scalar {
    ty.scalar().expect("arithmetic is on scalars and vectors")
}

pub(super) fn lane_bits(ty: Type) -> u32 {
    lane(ty).bits().expect("arithmetic is on numbers")
}

pub(super) fn format_of(ty: Type) -> Option<Format> {
    match ty.scalar() {
        Some(Scalar::Float(format)) => Some(format),
        _ => None,
    }
}

/// The type with as many lanes as `ty`, each a `scalar`.
pub(super) fn with_lanes_of(ty: Type, scalar: Scalar) -> Type {
    if matches!(ty, Type::Vector(..)) { Type::Vector(scalar, ty.lanes()) } else { scalar.into() }
}

/// How an overloaded intrinsic's name spells `ty`: `i32`, `v4f32`.
pub(super) fn suffix(ty: Type) -> String {
    let lanes = if let Type::Vector(_, lanes) = ty { format!("v{lanes}") } else { String::new() };
    format!("{lanes}{}{}", if format_of(ty).is_some() { 'f' } else { 'i' }, lane_bits(ty))
}
