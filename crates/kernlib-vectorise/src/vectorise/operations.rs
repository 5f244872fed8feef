//! One instruction, for all lanes of a gang.

use super::lanes::{Lanes, lane_of, widened};
use super::linear::All;
use super::{Kernel, Region};
use crate::shape::{self, Guard, Shape};
use kernlib_ir::builder::{I64, is_division, width};
use kernlib_ir::{Binary, Build, Cast, Comparison, Flags, Inst, Op, Table, Type, Value};

impl<'a> Region<'_, 'a> {
    /// Adds the code of `inst`, and leaves its result at hand.
    pub fn instruction(&mut self, inst: &'a Inst) {
        let args: Vec<Lanes> = inst.args.iter().map(|&arg| self.read(arg)).collect();
        let (values, mask) = (&self.k.analysis.body.values, self.mask);
        let ty = inst.results.first().map(|&result| values.ty(result));
        let lanes = match (&inst.op, ty) {
            (Op::Load { .. } | Op::Store { .. }, _) => self.k.access(inst, &args, ty, mask),
            (Op::Atomic(..), _) => self.k.atomic(inst, &args, ty, mask),
            (Op::Fence(..), _) => self.k.b.push(inst.op.clone(), inst.flags, &[], &[]).pop().map(Lanes::Uniform),
            (_, Some(ty)) => Some(self.k.compute(inst, &args, ty, mask)),
            (_, None) => None,
        };
        if let Some((&result, lanes)) = inst.results.first().zip(lanes) {
            let lanes = self.conform(result, lanes);
            self.at_hand.insert(result, lanes);
        }
    }
}

impl<'a> Kernel<'a> {
    fn compute(&mut self, inst: &'a Inst, args: &[Lanes], ty: Type, mask: Value) -> Lanes {
        let shapes: Vec<Shape> = args.iter().map(|arg| arg.shape()).collect();
        let (shape, guard) = shape::of_result(inst, &self.analysis.body.values, &shapes, self.gangs.lanes);
        let firsts: Vec<Value> = args.iter().map(|arg| arg.first()).collect();
        match (&inst.op, shape) {
            (Op::Query(query), Shape::Linear(stride)) => {
                let (first, holds) = (self.answers[query], self.b.constant(Type::BOOL, 1));
                Lanes::Linear { stride, first, holds, all: All::Run }
            }
            (Op::Query(query), _) => Lanes::Uniform(self.answers[query]),
            (Op::SubGroupBallot, _) => {
                let condition = self.vector(args[0]);
                let votes = self.narrow(mask, condition);
                let votes = self.mask_bits(votes);
                Lanes::Uniform(self.b.resize(votes, I64))
            }
            (Op::SubGroupShuffle, _) => self.exchange(args[0], args[1]),
            (op, Shape::Uniform) => Lanes::Uniform(self.b.flagged(op.clone(), inst.flags, &firsts, ty)),
            (op, Shape::Linear(stride)) => {
                let mut holds = self.check(guard, &firsts);
                for arg in args {
                    if let &Lanes::Linear { holds: earlier, .. } = arg {
                        holds = self.b.binary(Binary::And, holds, earlier);
                    }
                }
                let first = self.b.op(op.clone(), &firsts, ty);
                Lanes::Linear {
                    stride,
                    first,
                    holds,
                    all: self.defer(inst, args, first, stride, !matches!(guard, Guard::None)),
                }
            }
            (_, Shape::Varying) => {
                let args: Vec<Value> = args.iter().map(|&arg| self.vector(arg)).collect();
                Lanes::Varying(self.lanewise(inst, &args))
            }
        }
    }

    /// `inst` on vectors.
    pub fn lanewise(&mut self, inst: &Inst, args: &[Value]) -> Value {
        let ty = widened(self.analysis.body.values.ty(inst.results[0]), self.gangs.lanes);
        let special = match inst.op {
            Op::Lookup(ref table) => self.permute(table, args[0]),
            // LLVM turns a division by a constant into a multiplication.
            Op::Binary(op) if is_division(op) && self.b.bits(args[1]).is_none() => {
                Some(self.divide(op, args[0], args[1]))
            }
            _ => None,
        };
        special.unwrap_or_else(|| self.b.flagged(inst.op.clone(), inst.flags, args, ty))
    }

    /// Whether `guard` holds of the operands' first lanes.
    fn check(&mut self, guard: Guard, firsts: &[Value]) -> Value {
        let b = &mut self.b;
        match guard {
            Guard::None => b.constant(Type::BOOL, 1),
            Guard::SignedAtMost(limit) => b.compare_with(Comparison::SLe, firsts[0], limit),
            Guard::MaskedAtMost { mask, limit } => {
                let masked = b.binary_with(Binary::And, firsts[0], mask);
                b.compare_with(Comparison::ULe, masked, limit)
            }
            Guard::Disjoint { index, stride } => {
                let last = b.binary_with(Binary::Add, firsts[index], stride * (u64::from(self.gangs.lanes) - 1));
                let changed = b.binary(Binary::Xor, firsts[index], last);
                // Bits below the stride's lowest are the same in all lanes, so the other operand may have those.
                let other = b.binary_with(Binary::And, firsts[1 - index], u64::MAX << stride.trailing_zeros());
                let (less_one, inverse) =
                    (b.binary_with(Binary::Sub, other, 1), b.binary_with(Binary::Xor, other, u64::MAX));
                let below_its_lowest = b.binary(Binary::And, less_one, inverse);
                b.compare(Comparison::ULe, changed, below_its_lowest)
            }
        }
    }

    /// For each lane, the `value` of the lane `source`. That of an idle lane is any number, but never poison.
    fn exchange(&mut self, value: Lanes, source: Lanes) -> Lanes {
        if let Lanes::Uniform(_) = value {
            return value;
        }
        let frozen = |this: &mut Self, x| this.b.flagged(Op::Cast(Cast::Bits), Flags::FREEZE, &[x], this.b.ty(x));
        let value = self.vector(value);
        let value = frozen(self, value);
        let from = |this: &mut Self, source| {
            let source = frozen(this, source);
            let source = this.b.binary_with(Binary::And, source, u64::from(this.gangs.lanes) - 1);
            this.b.op(Op::ExtractLane, &[value, source], lane_of(this.b.ty(value)))
        };
        if let Lanes::Uniform(source) = source {
            return Lanes::Uniform(from(self, source));
        }
        let sources = self.vector(source);
        Lanes::Varying((0..self.gangs.lanes).fold(value, |result, lane| {
            let lane = self.b.constant(I64, lane.into());
            let source = self.b.op(Op::ExtractLane, &[sources, lane], lane_of(self.b.ty(sources)));
            let found = from(self, source);
            self.b.op(Op::InsertLane, &[result, found, lane], self.b.ty(value))
        }))
    }

    /// A look-up in a table that fits the registers of one of x86's permutations.
    fn permute(&mut self, table: &Table, index: Value) -> Option<Value> {
        let (bits, lanes) = (width(table.element.into()), u32::from(self.gangs.lanes));
        let (name, per_register) = match (self.profile.cheap_table_bytes, bits) {
            (cheap, _) if table.entries.len() * bits as usize > 8 * cheap as usize => return None,
            (128, 32) => ("x86.avx512.vpermi2var.d.512", 16),
            (128, 64) => ("x86.avx512.vpermi2var.q.512", 8),
            (32, 32) => ("x86.avx2.permd", 8),
            _ => return None,
        };
        // The instructions take the index modulo their own length, so a shorter table is repeated.
        let (integer, mut entries) = (Type::int(bits as u16), table.entries.iter().copied().cycle());
        let [low, high] = [(); 2].map(|()| self.numbers(integer, entries.by_ref().take(per_register as usize)));
        let index = self.b.resize(index, widened(integer, lanes as u16));
        let mut pieces = Vec::new();
        for start in (0..lanes).step_by(per_register as usize) {
            let args = [low, self.shuffle([index; 2], (0..per_register).map(|lane| (start + lane) % lanes)), high];
            let args = if self.has_avx512() { &args[..] } else { &args[..2] };
            pieces.push(self.intrinsic(name, args, Some(self.b.ty(low)))?);
        }
        let all = self.joined(pieces);
        let found = self.shuffle([all; 2], 0..lanes);
        Some(self.b.cast(Cast::Bits, found, Type::Vector(table.element, lanes as u16)))
    }
}
