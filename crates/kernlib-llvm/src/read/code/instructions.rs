//! The instructions that only compute.

use super::{Code, Operand};
use crate::bitcode::function::PHI;
use crate::bitcode::instruction as code;
use crate::read::codes::{self, is_float};
use crate::read::error::{Error, Result, ensure, unsupported};
use crate::read::stream::{Operands, Record};
use crate::read::types::{Exact, Held};
use kernlib_ir::{Binary, Cast, Compound, Constant, Flags, Op, Unary, Value};

impl<'a> Code<'_, 'a> {
    /// Adds what `record` does, and gives its result if it has one.
    pub(super) fn instruction(&mut self, record: &'a Record) -> Result<Option<Operand>> {
        let operands = &mut record.cursor();
        Ok(Some(match record.code {
            PHI => self.phi(record)?,
            code::CALL => return self.call(operands),
            code::NEGATE => {
                let (x, _kind) = (self.typed(operands)?, operands.next()?);
                self.emit(Op::Unary(Unary::FNeg), codes::fast_math_flags(operands.optional()), &[x], x.held)
            }
            code::BINARY => {
                let (x, y) = self.pair(operands)?;
                let (op, flags) = (codes::binary(operands.next()?, x.held.ty)?, operands.optional());
                match op {
                    _ if is_float(x.held.ty) => {
                        self.emit(Op::Binary(op), codes::fast_math_flags(flags), &[x, y], x.held)
                    }
                    Binary::Add | Binary::Sub | Binary::Mul if x.held.exact == Exact::Same => {
                        self.emit(Op::Binary(op), codes::wrap_flags(flags), &[x, y], x.held)
                    }
                    _ => self.binary(op, x, y)?,
                }
            }
            code::COMPARE => {
                let (x, y) = self.pair(operands)?;
                self.compare(codes::comparison(operands.next()?)?, x, y)
            }
            code::CAST => {
                let (x, to) = (self.typed(operands)?, self.held(operands.next()?)?);
                self.cast(codes::cast(operands.next()?)?, x, to)?
            }
            code::FREEZE => match self.typed(operands)? {
                x if x.held.ty.scalar().is_none() => x,
                x => self.emit(Op::Cast(Cast::Bits), Flags::FREEZE, &[x], x.held),
            },
            code::SELECT => {
                let ((x, y), condition) = (self.pair(operands)?, self.typed(operands)?);
                self.select(condition, x, y)
            }
            code::EXTRACT_LANE => {
                let (vector, index) = (self.typed(operands)?, self.typed(operands)?);
                let index = self.index(index, false)?;
                self.emit(Op::ExtractLane, Flags::empty(), &[vector, index], vector.held.lane())
            }
            code::INSERT_LANE => {
                let vector = self.typed(operands)?;
                let (lane, index) = (self.like(operands, vector.held.lane())?, self.typed(operands)?);
                let index = self.index(index, false)?;
                self.emit(Op::InsertLane, Flags::empty(), &[vector, lane, index], vector.held)
            }
            code::SHUFFLE => {
                let ((x, y), mask) = (self.pair(operands)?, self.typed(operands)?);
                let picks = self.picks(mask.value)?;
                self.emit(Op::Shuffle(picks), Flags::empty(), &[x, y], x.held.lane().with_lanes(mask.held.lanes())?)
            }
            code::EXTRACT_FIELD => {
                let whole = self.typed(operands)?;
                let (path, held) = self.path(whole.held, operands)?;
                // A load of the whole does not clear the spare bits of its members.
                let member = self.emit(Op::ExtractField(path), Flags::empty(), &[whole], held);
                self.trimmed(member)
            }
            code::INSERT_FIELD => {
                let (whole, member) = (self.typed(operands)?, self.typed(operands)?);
                let (path, _) = self.path(whole.held, operands)?;
                self.emit(Op::InsertField(path), Flags::empty(), &[whole, member], whole.held)
            }
            _ => return self.memory(record.code, operands),
        }))
    }

    pub(super) fn emit(&mut self, op: Op, flags: Flags, args: &[Operand], held: Held) -> Operand {
        let args: Vec<Value> = args.iter().map(|arg| arg.value).collect();
        Operand { value: self.b.flagged(op, flags, &args, held.ty), held }
    }

    pub(super) fn select(&mut self, condition: Operand, x: Operand, y: Operand) -> Operand {
        self.emit(Op::Select, Flags::empty(), &[condition, x, y], x.held)
    }

    /// A struct of two `members`.
    pub(super) fn both(&mut self, members: [Operand; 2], held: Held) -> Operand {
        let empty = Operand { value: self.b.body.values.constant(held.ty, Constant::Undefined), held };
        (0..).zip(members).fold(empty, |whole, (index, member)| {
            self.emit(Op::InsertField([index].into()), Flags::empty(), &[whole, member], held)
        })
    }

    /// Takes two values of one type.
    fn pair(&mut self, operands: &mut Operands) -> Result<(Operand, Operand)> {
        let x = self.typed(operands)?;
        Ok((x, self.like(operands, x.held)?))
    }

    /// Takes the indices that lead to a member of `whole`. Also gives that member's type.
    fn path(&self, whole: Held, operands: &Operands) -> Result<(Box<[u32]>, Held)> {
        ensure(whole.ty.scalar().is_none() && !operands.is_empty(), "a member is taken from no aggregate")?;
        let step = |held, &index| self.reader.types.member(&self.reader.module, held, index);
        let held = operands.0.iter().try_fold(whole, step)?;
        match operands.0.iter().map(|&index| index.try_into().ok()).collect() {
            Some(path) => Ok((path, held)),
            None => unsupported("an array of billions of elements as one value"),
        }
    }

    fn picks(&self, mask: Value) -> Result<Box<[Option<u32>]>> {
        let pick = |lane| if let Constant::Bits(lane) = lane { Some(lane as u32) } else { None };
        let data = self.b.body.values.0[mask];
        match data.constant.ok_or(Error::Damaged("a shuffle's mask is no constant"))? {
            Constant::Compound(id) => match &self.reader.module.compounds[id] {
                Compound::Members(lanes) => Ok(lanes.iter().copied().map(pick).collect()),
                Compound::Expression(..) => Err(Error::Damaged("a shuffle's mask is an expression")),
            },
            same => Ok(vec![pick(same); data.ty.lanes().into()].into()),
        }
    }
}
