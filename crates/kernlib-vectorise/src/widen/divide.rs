//! Division of integers. No CPU has it for vectors, but a quotient of doubles truncates right up to 32 bits.

use super::Widener;
use super::lanes::widened;
use kernlib_ir::builder::{I32, width};
use kernlib_ir::{Binary, Build, Cast, Comparison, Flags, Format, Op, Scalar, Value};

impl Widener<'_, '_> {
    /// The quotients or remainders that `op` asks for. No lane of `y` is zero, and none overflows.
    pub(super) fn divide(&mut self, op: Binary, x: Value, y: Value) -> Value {
        if width(self.b.ty(x)) <= 32 {
            return self.divide_as_doubles(op, x, y);
        }
        // Most are of ids, which fit fewer bits.
        let either = self.b.binary(Binary::Or, x, y);
        let limit = self.b.constant(self.b.ty(x), i32::MAX as u64);
        let are_large = self.where_holds(Comparison::UGt, either, limit).bits;
        let are_large = self.b.binary(Binary::And, are_large, self.mask.bits);
        let some_is_large = self.b.compare_with(Comparison::Ne, are_large, 0);
        let narrow = |this: &mut Self| {
            let [small_x, small_y] = [x, y].map(|operand| this.b.resize(operand, widened(I32, this.gangs)));
            let result = this.divide_as_doubles(op, small_x, small_y);
            vec![this.b.resize(result, this.b.ty(x))]
        };
        self.unless(some_is_large, narrow, |this| vec![this.b.binary(op, x, y)])[0]
    }

    fn divide_as_doubles(&mut self, op: Binary, x: Value, y: Value) -> Value {
        let (b, doubles) = (&mut self.b, widened(Scalar::Float(Format::Double).into(), self.gangs));
        let (there, back) = match op {
            Binary::SDiv | Binary::SRem => (Cast::SignedToFloat, Cast::FloatToSigned),
            _ => (Cast::UnsignedToFloat, Cast::FloatToUnsigned),
        };
        let [dividend, divisor] = [x, y].map(|operand| b.cast(there, operand, doubles));
        let quotient = b.binary(Binary::FDiv, dividend, divisor);
        let quotient = b.flagged(Op::Cast(back), Flags::IN_RANGE, &[quotient], b.ty(x));
        if matches!(op, Binary::SDiv | Binary::UDiv) {
            return quotient;
        }
        let product = b.binary(Binary::Mul, quotient, y);
        b.binary(Binary::Sub, x, product)
    }
}
