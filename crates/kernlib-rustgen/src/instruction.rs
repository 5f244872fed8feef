//! Turns one instruction into an operation on registers, in its cheapest form.

use crate::body::{Expr, Shape, Width, Writer};
use kernlib_ir::{Binary, Cast, Comparison, Estimate, Flags, Inst, Op, Relations, Scalar, Table, Unary, Value};

impl Writer<'_> {
    /// The expression for the result of `inst`, unless registers lack the operation or a type.
    pub fn instruction(&mut self, inst: &Inst) -> Option<Expr> {
        if !inst.args.iter().chain(&inst.results).all(|&value| matches!(self.bits(value), 1 | 32 | 64)) {
            return None;
        }
        let args = &inst.args[..];
        let in_range = inst.flags.contains(Flags::IN_RANGE);
        match inst.op {
            Op::Unary(op) => Some(self.call(unary(op), args)),
            Op::Binary(op) => self.binary(op, args[0], args[1], in_range),
            Op::Fma => Some(self.call("mad", args)),
            Op::Estimate(Estimate::Reciprocal) => Some(self.call("reciprocal_estimate", args)),
            Op::Estimate(Estimate::ReciprocalSqrt) => Some(self.call("reciprocal_sqrt_estimate", args)),
            Op::Compare(comparison) => Some(self.compare(comparison, args[0], args[1])),
            Op::Cast(Cast::Bits) if inst.flags.contains(Flags::FREEZE) => Some(self.call("hidden", args)),
            Op::Cast(cast) => self.cast(cast, args[0], inst.results[0], in_range),
            Op::Select => Some(self.select(args[0], args[1], args[2])),
            Op::Lookup(ref table) => Some(self.lookup(table, args[0], inst.results[0])),
            _ => None,
        }
    }

    /// The operation `name` of the type that `args` share. For masks, that is the type of the first.
    fn call(&mut self, name: &str, args: &[Value]) -> Expr {
        let shape = self.shape(args[0]);
        let args: Vec<String> = args.iter().map(|&arg| self.operand_as(arg, shape)).collect();
        Expr::new(shape, format!("{shape}::{name}({})", args.join(", ")))
    }

    fn test(&mut self, name: &str, x: Value, y: Value) -> Expr {
        let Expr { text, shape } = self.call(name, &[x, y]);
        Expr::new(Shape::Mask(shape.width()), text)
    }

    /// The number that `value` is, if it is a float constant.
    fn float_constant(&self, value: Value) -> Option<f64> {
        let Some(Scalar::Float(format)) = self.values.ty(value).scalar() else { return None };
        self.values.bits(value).map(|bits| format.decode(bits))
    }

    fn binary(&mut self, op: Binary, x: Value, y: Value, in_range: bool) -> Option<Expr> {
        use Binary::*;
        let name = match op {
            Shl => return Some(self.shift("shl", x, y, in_range)),
            SShr => return Some(self.shift("sshr", x, y, in_range)),
            UShr => return Some(self.shift("ushr", x, y, in_range)),
            FMin => return Some(self.symmetric_clamp(x, y).unwrap_or_else(|| self.extreme("lesser", x, y))),
            FMax => return Some(self.extreme("greater", x, y)),
            Xor if self.bits(x) == 1 && self.values.bits(y) == Some(1) => return Some(self.operand(x).not()),
            FRem => return None,
            Add => "add",
            Sub => "sub",
            Mul => "mul",
            SMulHigh => "smul_high",
            UMulHigh => "umul_high",
            SDiv => "sdiv",
            UDiv => "udiv",
            SRem => "srem",
            URem => "urem",
            SMin => "smin",
            UMin => "umin",
            SMax => "smax",
            UMax => "umax",
            And => "and",
            Or => "or",
            Xor => "xor",
            FAdd => "fadd",
            FSub => "fsub",
            FMul => "fmul",
            FDiv => "fdiv",
            CopySign => "copysign",
            Scale => "scale",
        };
        Some(self.call(name, &[x, y]))
    }

    fn shift(&mut self, name: &str, x: Value, count: Value, in_range: bool) -> Expr {
        let largest = u64::from(self.bits(x) - 1);
        let Expr { text: x, shape } = self.operand(x);
        let text = match (self.values.bits(count), self.operand(count).text) {
            (Some(count), _) => format!("{shape}::{name}_by({x}, {})", count & largest),
            (None, count) if in_range => format!("{shape}::{name}({x}, {count})"),
            (None, count) => format!("{shape}::{name}({x}, {shape}::and({count}, {}))", shape.constant(largest)),
        };
        Expr::new(shape, text)
    }

    /// The minimum or maximum, which passes over a NaN. A constant that is none needs no test.
    fn extreme(&mut self, name: &str, x: Value, y: Value) -> Expr {
        let name = format!("quiet_{name}");
        let is_number = |value| self.float_constant(value).is_some_and(|number| !number.is_nan());
        match [[x, y], [y, x]].into_iter().find(|&[_, second]| is_number(second)) {
            Some(args) => self.call(&name, &args),
            None => self.test("feq", y, y).select(&self.call(&name, &[x, y]), &self.operand(x)),
        }
    }

    /// `fmin(raised, limit)` as one operation, if `raised` is `fmax(x, -limit)` and the limit is a positive constant.
    fn symmetric_clamp(&mut self, raised: Value, limit: Value) -> Option<Expr> {
        let inner = self.definitions.get(&raised).filter(|inst| inst.op == Op::Binary(Binary::FMax))?;
        let (x, low, high) = (inner.args[0], self.float_constant(inner.args[1])?, self.float_constant(limit)?);
        (high > 0.0 && low == -high).then(|| self.call("limit_magnitude", &[x, limit]))
    }

    /// A choice between the operands of the `<` or `>` that decides it may be one instruction.
    fn select(&mut self, condition: Value, x: Value, y: Value) -> Expr {
        let same = |a: Value, b: Value| a == b || self.values.bits(a).is_some() && self.values.0[a] == self.values.0[b];
        let less = self.definitions.get(&condition).and_then(|inst| match inst.op {
            Op::Compare(Comparison::Float(Relations::LESS)) => Some((inst.args[0], inst.args[1])),
            Op::Compare(Comparison::Float(Relations::GREATER)) => Some((inst.args[1], inst.args[0])),
            _ => None,
        });
        match less {
            Some((low, high)) if same(low, x) && same(high, y) => self.call("quiet_lesser", &[x, y]),
            Some((low, high)) if same(high, x) && same(low, y) => self.call("quiet_greater", &[x, y]),
            _ => self.operand(condition).select(&self.operand(x), &self.operand(y)),
        }
    }

    fn compare(&mut self, comparison: Comparison, x: Value, y: Value) -> Expr {
        use Comparison::*;
        match comparison {
            Eq => self.test("eq", x, y),
            Ne => self.test("eq", x, y).not(),
            SLt => self.test("slt", x, y),
            SGt => self.test("slt", y, x),
            SLe => self.test("slt", y, x).not(),
            SGe => self.test("slt", x, y).not(),
            ULt => self.test("ult", x, y),
            UGt => self.test("ult", y, x),
            ULe => self.test("ult", y, x).not(),
            UGe => self.test("ult", x, y).not(),
            Float(relations) => self.compare_floats(relations, x, y),
        }
    }

    fn compare_floats(&mut self, relations: Relations, x: Value, y: Value) -> Expr {
        if relations == !Relations::EQUAL {
            return self.test("fne", x, y);
        }
        if relations.contains(Relations::UNORDERED) {
            return self.compare_floats(!relations, x, y).not();
        }
        let is_magnitude = self.definitions.get(&x).is_some_and(|inst| inst.op == Op::Unary(Unary::FAbs));
        if relations == Relations::LESS && is_magnitude && self.float_constant(y).is_some_and(|limit| limit > 0.0) {
            // As integers they are in the same order, with a NaN last, and no machine needs to be kept quiet.
            return self.test("slt", x, y);
        }
        let equal = relations.contains(Relations::EQUAL);
        let name = if equal { "quiet_fle" } else { "quiet_flt" };
        match (relations.contains(Relations::LESS), relations.contains(Relations::GREATER)) {
            (true, false) => self.test(name, x, y),
            (false, true) => self.test(name, y, x),
            (true, true) => {
                let (Expr { text: less, shape }, greater) = (self.test(name, x, y), self.test(name, y, x));
                Expr::new(shape, format!("{shape}::or({less}, {})", greater.text))
            }
            (false, false) if equal => self.test("feq", x, y),
            (false, false) => self.test("quiet_flt", x, x),
        }
    }

    fn cast(&mut self, cast: Cast, x: Value, result: Value, in_range: bool) -> Option<Expr> {
        use Cast::*;
        let (operand, shape) = (self.operand(x), self.shape(result));
        let (from, to) = match (cast, operand.shape, shape) {
            (Bits, ..) => return Some(operand),
            (_, _, Shape::Mask(_)) => return None,
            (_, Shape::Mask(_), _) => {
                let truth = match (cast, shape.width()) {
                    (ZeroExtend, _) => 1,
                    (SignExtend, _) => u64::MAX,
                    (UnsignedToFloat, Width::Narrow) => 1f32.to_bits().into(),
                    (UnsignedToFloat, Width::Wide) => 1f64.to_bits(),
                    _ => return None,
                };
                let [if_true, if_false] = [truth, 0].map(|bits| Expr::new(shape, shape.constant(bits)));
                return Some(operand.select(&if_true, &if_false));
            }
            (Truncate | ZeroExtend, ..) => ('u', 'u'),
            (SignExtend, ..) => ('i', 'i'),
            (FloatNarrow | FloatWiden, ..) => ('f', 'f'),
            (FloatToSigned, ..) => ('f', 'i'),
            (FloatToUnsigned, ..) => ('f', 'u'),
            (SignedToFloat, ..) => ('i', 'f'),
            (UnsignedToFloat, ..) => ('u', 'f'),
            (PointerToInt | IntToPointer | AddressSpace, ..) => return None,
        };
        let (from_bits, to_bits) = (self.bits(x), self.bits(result));
        Some(Expr::new(shape, format!("cast::<{from}{from_bits}, {to}{to_bits}, N, {in_range}>({})", operand.text)))
    }

    /// Both results of two look-ups at one index in tables of doubles that fit no register. A row is then one load.
    pub fn row(&mut self, first: &Inst, second: &Inst) -> Option<Expr> {
        /// No instruction set keeps more in registers.
        const LONGEST_IN_REGISTERS: usize = 32;

        let (Op::Lookup(left), Op::Lookup(right)) = (&first.op, &second.op) else { return None };
        let (len, index) = (left.entries.len(), first.args[0]);
        let are_wide = [index, first.results[0], second.results[0]].iter().all(|&value| self.bits(value) == 64);
        if !are_wide || len <= LONGEST_IN_REGISTERS || (len, index) != (right.entries.len(), second.args[0]) {
            return None;
        }
        let rows =
            left.entries.iter().zip(right.entries.iter()).map(|(left, right)| format!("[{left:#x}, {right:#x}],"));
        let rows =
            self.items.intern("const", "ROWS", format!(": &[[u64; 2]; {len}] = &[{}];", String::from_iter(rows)));
        Some(Expr::new(Shape::Register(Width::Wide), format!("W::lookup_row({}, {rows})", self.operand(index).text)))
    }

    fn lookup(&mut self, table: &Table, index: Value, result: Value) -> Expr {
        let bits = self.bits(result);
        let width = if bits == 64 { Width::Wide } else { Width::Narrow };
        let entries: Vec<String> = table.entries.iter().map(|entry| format!("{entry:#x}")).collect();
        let rest = format!(": &[u{bits}; {}] = &[{}];", entries.len(), entries.join(", "));
        let table = self.items.intern("const", "TABLE", rest);
        let index = self.operand(index);
        let index = match (index.shape.width(), width) {
            (Width::Narrow, Width::Wide) => format!("N::zero_extend({})", index.text),
            (Width::Wide, Width::Narrow) => format!("N::truncate({})", index.text),
            _ => index.text,
        };
        Expr::new(Shape::Register(width), format!("{width}::lookup({index}, {table})"))
    }
}

fn unary(op: Unary) -> &'static str {
    match op {
        Unary::FNeg => "fneg",
        Unary::FAbs => "fabs",
        Unary::Sqrt => "sqrt",
        Unary::Floor => "floor",
        Unary::Ceil => "ceil",
        Unary::Trunc => "trunc",
        Unary::RoundEven => "round_even",
        Unary::Exponent => "exponent",
        Unary::Mantissa => "mantissa",
        Unary::NearOne => "near_one",
        Unary::LeadingZeros => "leading_zeros",
        Unary::TrailingZeros => "trailing_zeros",
        Unary::CountOnes => "count_ones",
        Unary::ReverseBits => "reverse_bits",
    }
}
