//! Turns one instruction into steps on scalars. What only moves scalars about costs no step.

use super::Fault;
use super::arithmetic::{Arithmetic, junk, mask, width};
use super::code::{Access, Column, Gathers, Slot, Step};
use super::compile::{Compiler, slots_of};
use super::constants::moved;
use super::memory::Storage;
use crate::{Atomic, Cast, Flags, Inst, Op, Scalar, Scope, Type, Values};
use std::ops::Range;

impl Compiler<'_> {
    /// Adds the steps of `inst`, whose operands are in the columns `args`, and gives the columns of its result.
    pub fn instruction(&mut self, inst: &Inst, values: &Values, args: &[Vec<Slot>]) -> Result<Vec<Slot>, Fault> {
        let arg_type = |index: usize| values.ty(inst.args[index]);
        let known = |index: usize| values.bits(inst.args[index]);
        let ty = inst.results.first().map_or(Type::BOOL, |&result| values.ty(result));
        let lanes = self.data.scalars(ty)?.len();
        Ok(match inst.op {
            Op::Cast(Cast::Bits) => self.regroup(&args[0], lane_bits(arg_type(0)), lanes, lane_bits(ty)),
            Op::Cast(Cast::AddressSpace) if inst.flags.contains(Flags::CHECKED) => {
                self.produce(|result| Step::Confine { address: args[0][0], pointer: ty, result })
            }
            Op::ExtractLane => match known(1).and_then(|index| args[0].get(index as usize)) {
                Some(&lane) => vec![lane],
                None => {
                    let none = self.constant(junk(0) & mask(lane_bits(ty)));
                    vec![(0..).zip(&args[0]).fold(none, |other, (at, &lane)| self.pick(args[1][0], at, lane, other))]
                }
            },
            Op::InsertLane => {
                let lane = |(at, &old)| match known(2) {
                    Some(index) if index == at => args[1][0],
                    Some(_) => old,
                    None => self.pick(args[2][0], at, args[1][0], old),
                };
                (0..).zip(&args[0]).map(lane).collect()
            }
            Op::Shuffle(ref picks) => {
                let (both, none) = (args.concat(), self.constant(junk(0) & mask(lane_bits(ty))));
                picks.iter().map(|pick| pick.map_or(none, |pick| both[pick as usize])).collect()
            }
            Op::ExtractField(ref path) => args[0][self.field(arg_type(0), path)].to_vec(),
            Op::InsertField(ref path) => {
                let mut whole = args[0].clone();
                whole[self.field(ty, path)].copy_from_slice(&args[1]);
                whole
            }

            Op::Allocate { element, .. } => {
                let count = known(0).ok_or_else(|| Fault::Unsupported("an array of variable length".into()))?;
                let size = self.data.layout.extent(element).size.saturating_mul(count);
                let address = self.data.variable("a private variable".into(), size, Storage::PerLane);
                vec![self.constant(address)]
            }
            Op::Scratch(size) => {
                let address = self.data.scratch(size);
                vec![self.constant(address)]
            }
            Op::Offset(element) => {
                let strides = self.data.strides(element, (1..args.len()).map(known));
                (1..).zip(strides).fold(args[0].clone(), |address, (index, stride)| {
                    let bits = lane_bits(arg_type(index));
                    let step = Arithmetic::binary(move |address, index| moved(address, index, bits, stride));
                    self.lanewise(&step, &[address, args[index].clone()], lanes)
                })
            }
            Op::Load { align } => self.load(args[0][0], ty, align)?,
            Op::Store { align } => {
                self.transfer(Access::Store, args[0][0], arg_type(1), &args[1], align).map(|()| vec![])?
            }
            Op::Atomic(Atomic::Load, ..) => self.load(args[0][0], ty, lane_bits(ty).div_ceil(8))?,
            Op::Atomic(atomic, ..) => vec![self.atomic(atomic, inst, arg_type(1), &args.concat())?],
            Op::Fence(..) | Op::Describe(_) => vec![],
            Op::Barrier(scope) => {
                self.gather(if scope == Scope::SubGroup { Gathers::SubGroup } else { Gathers::WorkGroup });
                vec![]
            }

            Op::Query(query) => {
                self.produce(|slot| Step::Query { query, result: Column { slot, bits: lane_bits(ty) } })
            }
            Op::SubGroupShuffle => {
                self.gather(Gathers::SubGroup);
                self.produce(|result| Step::Shuffle { value: args[0][0], lane: args[1][0], result })
            }
            Op::SubGroupBallot => {
                self.gather(Gathers::SubGroup);
                self.produce(|result| Step::Ballot { condition: args[0][0], result })
            }

            ref op => {
                let from = inst.args.first().and_then(|&arg| values.ty(arg).scalar());
                let [from, to] = [from, ty.scalar()].map(|lane| lane.unwrap_or(Scalar::BOOL));
                self.lanewise(&Arithmetic::new(op, inst.flags, from, to, self.profile)?, args, lanes)
            }
        })
    }

    /// Applies `arithmetic` to each lane. An operand of one lane serves all.
    fn lanewise(&mut self, arithmetic: &Arithmetic, args: &[Vec<Slot>], lanes: usize) -> Vec<Slot> {
        let operands = |lane: usize| args.iter().map(|arg| arg[lane % arg.len()]).collect::<Vec<_>>();
        (0..lanes).map(|lane| self.compute(arithmetic.clone(), &operands(lane))).collect()
    }

    fn produce(&mut self, step: impl FnOnce(Slot) -> Step) -> Vec<Slot> {
        let result = self.slot();
        self.step(step(result));
        vec![result]
    }

    /// `chosen` where `index` is `at`, else `other`.
    fn pick(&mut self, index: Slot, at: u64, chosen: Slot, other: Slot) -> Slot {
        self.compute(Arithmetic::ternary(move |index, x, y| if index == at { x } else { y }), &[index, chosen, other])
    }

    /// The bits of the scalars `from`, lowest first, as `count` scalars of `to_bits` each.
    fn regroup(&mut self, from: &[Slot], from_bits: u32, count: usize, to_bits: u32) -> Vec<Slot> {
        if from_bits == to_bits {
            return from.to_vec();
        }
        let gather = |start: u32| {
            (start / from_bits..(start + to_bits).div_ceil(from_bits)).fold(self.constant(0), |low, part| {
                let (up, down) = ((part * from_bits).saturating_sub(start), start.saturating_sub(part * from_bits));
                let add = Arithmetic::binary(move |low, x| (low | x >> down << up) & mask(to_bits));
                self.compute(add, &[low, from[part as usize]])
            })
        };
        (0..).step_by(to_bits as usize).take(count).map(gather).collect()
    }

    /// Which of the scalars of `ty` are those of the member at `path`.
    fn field(&self, mut ty: Type, path: &[u32]) -> Range<usize> {
        let count = |ty| self.data.layout.extent(ty).scalars as usize;
        let mut start = 0;
        for &index in path {
            let member = move |index: u32| self.data.module.member(ty, index.into()).expect("the path is verified");
            start += (0..index).map(|earlier| count(member(earlier))).sum::<usize>();
            ty = member(index);
        }
        start..start + count(ty)
    }

    fn load(&mut self, address: Slot, ty: Type, align: u32) -> Result<Vec<Slot>, Fault> {
        let slots = slots_of(&self.columns(ty)?);
        self.transfer(Access::Load, address, ty, &slots, align)?;
        Ok(slots)
    }

    /// Adds a load or a store of the value of type `ty` in `slots`. Padding at its end is not touched.
    fn transfer(
        &mut self,
        direction: fn(Vec<(u64, Column)>) -> Access,
        address: Slot,
        ty: Type,
        slots: &[Slot],
        align: u32,
    ) -> Result<(), Fault> {
        let scalars = self.data.scalars(ty)?;
        let bytes = scalars.last().map_or(0, |&(offset, bits)| offset + u64::from(bits.div_ceil(8)));
        let columns = scalars.into_iter().zip(slots).map(|((offset, bits), &slot)| (offset, Column { slot, bits }));
        self.step(Step::Access { access: direction(columns.collect()), address, bytes, align });
        Ok(())
    }

    /// `args` are the address and the operands.
    fn atomic(&mut self, atomic: Atomic, inst: &Inst, ty: Type, args: &[Slot]) -> Result<Slot, Fault> {
        let old = self.columns(ty)?[0];
        let arithmetic = match (atomic, ty) {
            (Atomic::Update(op), Type::Scalar(lane)) => {
                Arithmetic::new(&Op::Binary(op), inst.flags, lane, lane, self.profile)?
            }
            (Atomic::CompareExchange, _) => {
                Arithmetic::ternary(|old, expected, new| if old == expected { new } else { old })
            }
            _ => Arithmetic::binary(|_, new| new),
        };
        let access = Access::Update { arithmetic, operands: [args[1], args[args.len() - 1]], old };
        let bytes = old.bits.div_ceil(8);
        self.step(Step::Access { access, address: args[0], bytes: bytes.into(), align: bytes });
        Ok(old.slot)
    }
}

fn lane_bits(ty: Type) -> u32 {
    ty.scalar().map_or(64, width)
}
