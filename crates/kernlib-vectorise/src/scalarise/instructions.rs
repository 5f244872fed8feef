//! Takes one instruction apart.

use super::{Operand, Scalariser};
use crate::Result;
use kernlib_ir::builder::{width, with_lanes_of};
use kernlib_ir::{Binary, Build, Builder, Cast, Comparison, Flags, Op, Scalar, Type, Value};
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
        let scalars = result.map(|ty| self.scalars(ty)).transpose()?.unwrap_or_default();
        let types: Vec<Type> = scalars.iter().map(|&(_, ty)| ty).collect();
        let of_lane = |lane: usize| Vec::from_iter(args.iter().map(|arg| arg.parts[lane % arg.parts.len()]));
        Ok(match *op {
            Op::Cast(Cast::Bits) if types.len() != args[0].parts.len() => regroup(&mut self.b, &args[0].parts, &types),
            Op::Cast(Cast::Bits) => {
                args[0].parts.iter().zip(types).map(|(&part, ty)| self.b.cast(Cast::Bits, part, ty)).collect()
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
                whole[self.field(args[0].ty, path)].copy_from_slice(&args[1].parts);
                whole
            }

            Op::Offset(element) => (0..types.len()).map(|lane| self.offset(element, &of_lane(lane))).collect(),
            Op::Load { align } => self.load(args[0].parts[0], &scalars, align, flags & Flags::VOLATILE),
            Op::Store { align } => {
                self.store(args[0].parts[0], &args[1], align, flags & Flags::VOLATILE).map(|()| Vec::new())?
            }
            Op::Call(_) => unreachable!("a call may have several results"),
            _ if types.is_empty() => self.b.push(op.clone(), Flags::empty(), &of_lane(0), &[]),
            _ => {
                // Other promises may not hold in idle lanes.
                let flags = if let Op::Cast(_) = op { flags & Flags::IN_RANGE } else { Flags::empty() };
                types
                    .iter()
                    .enumerate()
                    .map(|(lane, &ty)| self.b.flagged(op.clone(), flags, &of_lane(lane), ty))
                    .collect()
            }
        })
    }

    /// `chosen` where `index` is `at`, else `other`.
    fn pick(&mut self, index: Value, at: u64, chosen: Value, other: Value) -> Value {
        if let Some(index) = self.b.bits(index) {
            return if index == at { chosen } else { other };
        }
        let is_it = self.b.compare_with(Comparison::Eq, index, at);
        self.b.select(is_it, chosen, other)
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

/// The bits of `from`, lowest first, as numbers of the types `to`.
pub fn regroup(b: &mut Builder, from: &[Value], to: &[Type]) -> Vec<Value> {
    let (from_bits, to_bits) = (width(b.ty(from[0])), width(to[0]));
    let (from_int, to_int) = (Type::int(from_bits as u16), Type::int(to_bits as u16));
    let gather = |(index, &ty): (u32, &Type)| {
        let start = index * to_bits;
        let mut bits = from[(start / from_bits) as usize];
        if from_bits > to_bits {
            bits = reinterpret(b, bits, from_int);
            bits = b.binary_with(Binary::UShr, bits, (start % from_bits).into());
            bits = b.resize(bits, to_int);
        } else if from_bits < to_bits {
            bits = b.constant(to_int, 0);
            for shift in (0..to_bits).step_by(from_bits as usize) {
                let part = reinterpret(b, from[((start + shift) / from_bits) as usize], from_int);
                let part = b.resize(part, to_int);
                let part = b.binary_with(Binary::Shl, part, shift.into());
                bits = b.binary(Binary::Or, bits, part);
            }
        }
        reinterpret(b, bits, ty)
    };
    (0..).zip(to).map(gather).collect()
}

/// The bits of the number or pointer `x`, as another of that size.
pub fn reinterpret(b: &mut Builder, x: Value, ty: Type) -> Value {
    let (from, is_pointer) = (b.ty(x), |ty: Type| matches!(ty.scalar(), Some(Scalar::Pointer(_))));
    let integer = with_lanes_of(ty, Scalar::Int(64));
    match (is_pointer(from), is_pointer(ty)) {
        (true, true) => b.cast(Cast::AddressSpace, x, ty),
        (true, false) => {
            let bits = b.cast(Cast::PointerToInt, x, integer);
            b.cast(Cast::Bits, bits, ty)
        }
        (false, true) => {
            let bits = b.cast(Cast::Bits, x, integer);
            b.cast(Cast::IntToPointer, bits, ty)
        }
        (false, false) => b.cast(Cast::Bits, x, ty),
    }
}
