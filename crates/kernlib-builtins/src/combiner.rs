//! The ways in which atomics and collectives combine two numbers.

use kernlib_ir::trace::Dyn;
use kernlib_ir::{Binary, Op, Primitive};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Combiner {
    Add,
    Sub,
    Min,
    Max,
    And,
    Or,
    Xor,
    Mul,
}

impl Combiner {
    /// Those that atomics have.
    pub const ATOMIC: [Self; 7] = [Self::Add, Self::Sub, Self::Min, Self::Max, Self::And, Self::Or, Self::Xor];

    /// The word for it in the names of builtins.
    pub fn name(self) -> &'static str {
        ["add", "sub", "min", "max", "and", "or", "xor", "mul"][self as usize]
    }

    pub fn takes_floats(self) -> bool {
        !matches!(self, Self::And | Self::Or | Self::Xor)
    }

    pub fn op(self, ty: Primitive) -> Binary {
        use Binary::*;
        let [signed, unsigned, float] = match self {
            Self::Add => [Add, Add, FAdd],
            Self::Sub => [Sub, Sub, FSub],
            Self::Mul => [Mul, Mul, FMul],
            Self::Min => [SMin, UMin, FMin],
            Self::Max => [SMax, UMax, FMax],
            Self::And => [And; 3],
            Self::Or => [Or; 3],
            Self::Xor => [Xor; 3],
        };
        match ty.format() {
            Some(_) => float,
            None if ty.is_signed() => signed,
            None => unsigned,
        }
    }

    pub fn apply(self, ty: Primitive, x: Dyn, y: Dyn) -> Dyn {
        Dyn::apply(Op::Binary(self.op(ty)), &[x, y], x.ty())
    }

    /// The second operand that changes nothing.
    pub fn identity(self, ty: Primitive) -> Dyn {
        let ones = u64::MAX >> (64 - ty.bits());
        let greatest = ones >> u32::from(ty.is_signed());
        let bits = match (self, ty.format()) {
            (Self::Min, Some(format)) => format.encode(f64::INFINITY),
            (Self::Max, Some(format)) => format.encode(f64::NEG_INFINITY),
            (Self::Min, None) => greatest,
            (Self::Max, None) => ones ^ greatest,
            (Self::Mul, format) => format.map_or(1, |format| format.encode(1.0)),
            (Self::And, _) => ones,
            (Self::Add | Self::Sub | Self::Or | Self::Xor, _) => 0,
        };
        Dyn::constant(ty.scalar().into(), bits)
    }
}
