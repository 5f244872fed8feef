//! Takes one instruction apart.

use super::{Operand, Scalariser};
use crate::Result;
use kernlib_ir::builder::{I64, is_division, ones, signed, width};
use kernlib_ir::{Binary, Build, Cast, Comparison, Flags, Op, Query, Scope, Type, Value};
use std::ops::Range;

impl Scalariser<'_> {
    /// Adds what stands for `op`, and gives the parts of its `result`.
    pub(super) fn instruction(
        &mut self,
        op: &Op,
        flags: Flags,
        args: &[Operand],
        result: Option<Type>,
    ) -> Result<Vec<Value>> {
        let ty = result.unwrap_or(Type::BOOL);
        let types: Vec<Type> = self.scalars(ty)?.into_iter().map(|(_, ty)| ty).collect();
        Ok(match *op {
            Op::Cast(Cast::Bits) => self.regroup(&args[0].parts, &types),
            Op::Cast(Cast::AddressSpace) => {
                args[0].parts.iter().map(|&pointer| self.change_space(pointer, args[0].ty, ty, flags)).collect()
            }
            Op::Cast(Cast::PointerToInt | Cast::IntToPointer) => {
                args[0].parts.iter().map(|&address| self.b.resize(address, types[0])).collect()
            }
            Op::ExtractLane => {
                let (lanes, index) = (&args[0].parts, args[1].parts[0]);
                vec![(0..).zip(lanes).fold(lanes[0], |other, (at, &lane)| self.pick(index, at, lane, other))]
            }
            Op::InsertLane => {
                let (new, index) = (args[1].parts[0], args[2].parts[0]);
                (0..).zip(&args[0].parts).map(|(at, &old)| self.pick(index, at, new, old)).collect()
            }
            Op::Shuffle(ref picks) => {
                let both = [&args[0].parts[..], &args[1].parts].concat();
                picks.iter().map(|pick| both[pick.unwrap_or(0) as usize]).collect()
            }
            Op::ExtractField(ref path) => args[0].parts[self.field(args[0].ty, path)].to_vec(),
            Op::InsertField(ref path) => {
                let mut whole = args[0].parts.clone();
                whole[self.field(ty, path)].copy_from_slice(&args[1].parts);
                whole
            }

            Op::Allocate { element, align } => vec![self.private(element, args[0].parts[0], align)?],
            Op::Scratch(size) => vec![self.scratch(size)?],
            Op::Offset(element) => (0..types.len()).map(|lane| self.offset(element, args, lane)).collect(),
            Op::Load { align } => self.load(&args[0], ty, align, flags)?,
            Op::Store { align } => self.store(&args[0], &args[1], align, flags).map(|()| Vec::new())?,
            Op::Atomic(atomic, ordering, _) => self.atomic(atomic, ordering, args, result.map(|_| types[0])),
            Op::Fence(_, Scope::Device | Scope::System) => self.b.push(op.clone(), flags, &[], &[]),
            // One thread runs a whole group, and the lanes of a gang go in step.
            Op::Fence(..) | Op::Barrier(Scope::SubGroup) | Op::Describe(_) => Vec::new(),
            Op::Barrier(_) => {
                let after = self.b.block();
                self.b.push(op.clone(), flags, &[], &[]);
                self.b.jump(after, &[]);
                self.b.current = after;
                Vec::new()
            }
            Op::Query(query) => {
                let answer = self.query(query);
                vec![self.b.resize(answer, ty)]
            }

            _ => {
                let of_lane =
                    |lane: usize| args.iter().map(|arg| arg.parts[lane % arg.parts.len()]).collect::<Vec<_>>();
                types.iter().enumerate().map(|(lane, &ty)| self.arithmetic(op, flags, &of_lane(lane), ty)).collect()
            }
        })
    }

    /// Choices on constants are made here, so that `get_global_id(0)` shows as a run of numbers.
    fn arithmetic(&mut self, op: &Op, flags: Flags, args: &[Value], ty: Type) -> Value {
        let known = |index: usize| self.b.bits(*args.get(index)?);
        match (op, known(0), known(1)) {
            (Op::Select, Some(holds), _) => args[if holds == 0 { 2 } else { 1 }],
            (&Op::Compare(test @ (Comparison::Eq | Comparison::Ne)), Some(x), Some(y)) => {
                self.b.constant(ty, ((x == y) == (test == Comparison::Eq)).into())
            }
            (Op::Cast(Cast::Truncate | Cast::ZeroExtend), Some(x), _) => self.b.constant(ty, x),
            (Op::Cast(Cast::SignExtend), Some(x), _) => {
                self.b.constant(ty, signed(x, width(self.b.ty(args[0]))) as u64)
            }
            (&Op::Binary(op), _, y) if is_division(op) && y.is_none_or(|y| y == 0 || y == ones(width(ty))) => {
                self.divide(op, args[0], args[1])
            }
            (Op::Binary(Binary::Xor), Some(x), Some(y)) => self.b.constant(ty, x ^ y),
            (Op::Binary(Binary::Xor), ..) => {
                let difference = self.b.op(op.clone(), args, ty);
                self.differences.insert(difference);
                difference
            }
            (Op::Binary(Binary::And), None, Some(mask)) => self.keep_bits(args[0], mask),
            (Op::Binary(Binary::And), Some(mask), None) => self.keep_bits(args[1], mask),
            // Other promises may not hold in idle lanes.
            (Op::Cast(_), ..) => self.b.flagged(op.clone(), flags & Flags::IN_RANGE, args, ty),
            _ => self.b.op(op.clone(), args, ty),
        }
    }

    /// For AVX-512, LLVM 15 to 22 miscompile a choice of bits by a constant, `x & c | y & !c` or `(x ^ y) & c ^ y`,
    /// whose result is written under a mask. So the constant of what may be one gets a zero that LLVM cannot see.
    fn keep_bits(&mut self, x: Value, mask: u64) -> Value {
        let ty = self.b.ty(x);
        self.masks.insert(mask);
        if !self.masks.contains(&(!mask & ones(width(ty)))) && !self.differences.contains(&x) {
            return self.b.binary_with(Binary::And, x, mask);
        }
        let dimensions = self.query(Query::WorkDim);
        let zero = self.b.binary_with(Binary::UShr, dimensions, 2);
        let hidden = self.b.binary_with(Binary::Xor, zero, mask);
        let hidden = self.b.resize(hidden, ty);
        self.b.binary(Binary::And, x, hidden)
    }

    /// In OpenCL a division by zero, or one that overflows, gives some value. A CPU would end the process.
    fn divide(&mut self, op: Binary, x: Value, y: Value) -> Value {
        let (ty, b) = (self.b.ty(x), &mut self.b);
        let [x, y] = [x, y].map(|operand| b.flagged(Op::Cast(Cast::Bits), Flags::FREEZE, &[operand], ty));
        let mut traps = b.compare_with(Comparison::Eq, y, 0);
        if matches!(op, Binary::SDiv | Binary::SRem) {
            let is_least = b.compare_with(Comparison::Eq, x, 1 << (width(ty) - 1));
            let negates = b.compare_with(Comparison::Eq, y, u64::MAX);
            let overflows = b.binary(Binary::And, is_least, negates);
            traps = b.binary(Binary::Or, traps, overflows);
        }
        let one = b.constant(ty, 1);
        let y = b.select(traps, one, y);
        b.binary(op, x, y)
    }

    pub(super) fn query(&mut self, query: Query) -> Value {
        let side = |dimension: u8| self.gangs.group[usize::from(dimension)];
        let known = match query {
            Query::LocalSize(dimension) => side(dimension),
            Query::EnqueuedLocalSize(dimension) => self.gangs.enqueued[usize::from(dimension)],
            Query::MaxSubGroupSize => self.gangs.lanes.into(),
            Query::LocalId(dimension) if side(dimension) == 1 => 0,
            _ => return self.b.op(Op::Query(query), &[], I64),
        };
        self.b.constant(I64, known)
    }

    /// `chosen` where `index` is `at`, else `other`.
    fn pick(&mut self, index: Value, at: u64, chosen: Value, other: Value) -> Value {
        let at = self.b.constant(self.b.ty(index), at);
        let is_it = self.arithmetic(&Op::Compare(Comparison::Eq), Flags::empty(), &[index, at], Type::BOOL);
        self.arithmetic(&Op::Select, Flags::empty(), &[is_it, chosen, other], self.b.ty(other))
    }

    /// The bits of `from`, lowest first, as numbers of the types `to`.
    pub(super) fn regroup(&mut self, from: &[Value], to: &[Type]) -> Vec<Value> {
        let b = &mut self.b;
        let (from_bits, to_bits) = (width(b.ty(from[0])), width(to[0]));
        let (from_int, to_int) = (Type::int(from_bits as u16), Type::int(to_bits as u16));
        let gather = |(index, &ty): (u32, &Type)| {
            let start = index * to_bits;
            let mut bits = from[(start / from_bits) as usize];
            if from_bits > to_bits {
                bits = b.cast(Cast::Bits, bits, from_int);
                bits = b.binary_with(Binary::UShr, bits, (start % from_bits).into());
                bits = b.resize(bits, to_int);
            } else if from_bits < to_bits {
                bits = b.constant(to_int, 0);
                for shift in (0..to_bits).step_by(from_bits as usize) {
                    let part = b.cast(Cast::Bits, from[((start + shift) / from_bits) as usize], from_int);
                    let part = b.resize(part, to_int);
                    let part = b.binary_with(Binary::Shl, part, shift.into());
                    bits = b.binary(Binary::Or, bits, part);
                }
            }
            b.cast(Cast::Bits, bits, ty)
        };
        (0..).zip(to).map(gather).collect()
    }

    /// Which of the parts of `ty` are those of the member at `path`.
    fn field(&self, mut ty: Type, path: &[u32]) -> Range<usize> {
        let count = |ty| self.layout.extent(ty).scalars as usize;
        let mut start = 0;
        for &index in path {
            let member = move |index: u32| self.module.member(ty, index.into()).expect("the path is verified");
            start += (0..index).map(|earlier| count(member(earlier))).sum::<usize>();
            ty = member(index);
        }
        start..start + count(ty)
    }
}
