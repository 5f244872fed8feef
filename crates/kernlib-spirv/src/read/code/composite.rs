//! Builds vectors, arrays and structs, and takes them apart.

use super::{Code, Operand};
use crate::read::binary::{Id, Instruction};
use crate::read::error::{Problem, Result, ensure};
use crate::read::limits;
use kernlib_ir::{Build, Constant, Flags, Op, Type};
use spirv::Op as Opcode;

const UNDEFINED_LANE: u32 = u32::MAX;
const NO_MEMBER: Problem = Problem::Invalid("an index leads to no member");

impl Code<'_, '_> {
    pub(super) fn composite(&mut self, inst: &Instruction) -> Result<Operand> {
        let ty = self.reader.ty(inst.result_type)?;
        match inst.opcode() {
            Opcode::VectorExtractDynamic => self.operands::<2>(inst).map(|args| self.op(Op::ExtractLane, &args, ty)),
            Opcode::VectorInsertDynamic => self.operands::<3>(inst).map(|args| self.op(Op::InsertLane, &args, ty)),
            Opcode::VectorShuffle => self.operands(inst).and_then(|vectors| self.shuffle(vectors, inst.from(2), ty)),
            Opcode::CompositeExtract => self.operands(inst).and_then(|[whole]| self.extract(whole, inst.from(1))),
            Opcode::CompositeInsert => {
                self.operands(inst).and_then(|[new, whole]| self.replace(whole, inst.from(2), new))
            }
            Opcode::CompositeConstruct => self.construct(inst.result_type, inst.operands),
            Opcode::CompositeConstructReplicateEXT => {
                self.construct(inst.result_type, &vec![inst.word(0)?; self.reader.member_count(ty)?])
            }
            _ => {
                let [source] = self.operands(inst)?;
                let [from, to] = [self.reader.extent(source.type_id)?, self.reader.extent(inst.result_type)?];
                ensure(from.size == to.size, "the two types differ in size")?;
                let align = Some(from.align.max(8) as u32);
                let place = self.allocate(source.type_id, align)?;
                self.store(place, source, align)?;
                self.load(place, inst.result_type, align)
            }
        }
    }

    /// Unlike the IR, SPIR-V shuffles vectors of different lengths.
    fn shuffle(&mut self, vectors: [Operand; 2], picks: &[u32], ty: Type) -> Result<Operand> {
        let [first, second] = vectors.map(|vector| u32::from(vector.ty.lanes()));
        let longest = if first < second { vectors[1].ty } else { vectors[0].ty };
        let widened = vectors.map(|vector| {
            if vector.ty == longest {
                return vector;
            }
            let lanes = (0..longest.lanes()).map(|lane| (lane < vector.ty.lanes()).then_some(lane.into())).collect();
            let poison = self.literal(vector.ty, Constant::Poison);
            self.op(Op::Shuffle(lanes), &[vector, poison], longest)
        });
        ensure(picks.iter().all(|&pick| pick == UNDEFINED_LANE || pick < first + second), "an index leads to no lane")?;
        let gap = first.max(second) - first;
        let picks =
            picks.iter().map(|&pick| (pick != UNDEFINED_LANE).then(|| if pick < first { pick } else { pick + gap }));
        Ok(self.op(Op::Shuffle(picks.collect()), &widened, ty))
    }

    /// Splits `path` into the indices of fields and elements, and that of a lane. Also gives the type between them.
    fn split_path<'p>(&self, mut ty: Type, path: &'p [u32]) -> Result<(&'p [u32], Type, Option<u32>)> {
        limits::check("the number of indices", path.len() as u64, limits::NESTING)?;
        for (position, &index) in path.iter().enumerate() {
            let member = self.reader.module.member(ty, index.into()).ok_or(NO_MEMBER)?;
            if let Type::Vector(..) = ty {
                return if position + 1 == path.len() {
                    Ok((&path[..position], ty, Some(index)))
                } else {
                    Err(NO_MEMBER)
                };
            }
            ty = member;
        }
        Ok((path, ty, None))
    }

    pub(super) fn extract(&mut self, whole: Operand, path: &[u32]) -> Result<Operand> {
        let (fields, ty, lane) = self.split_path(whole.ty, path)?;
        let field = if fields.is_empty() { whole } else { self.op(Op::ExtractField(fields.into()), &[whole], ty) };
        Ok(lane.map_or(field, |lane| self.lane(field, lane)))
    }

    fn replace(&mut self, whole: Operand, path: &[u32], mut new: Operand) -> Result<Operand> {
        let (fields, _, lane) = self.split_path(whole.ty, path)?;
        if let Some(lane) = lane {
            let vector = self.extract(whole, fields)?;
            new = self.insert(vector, lane, new);
        }
        Ok(if fields.is_empty() { new } else { self.op(Op::InsertField(fields.into()), &[whole, new], whole.ty) })
    }

    fn construct(&mut self, type_id: Id, ids: &[Id]) -> Result<Operand> {
        if let Ok(known) = self.reader.composite(type_id, ids) {
            return Ok(self.known(known));
        }
        let (ty, mut members) = (self.reader.ty(type_id)?, self.all_operands(ids)?);
        if let Type::Vector(_, lanes) = ty {
            ensure(members.len() <= lanes.into(), "its members do not fit its type")?;
            members = members.into_iter().flat_map(|member| self.lanes(member)).collect();
        }
        let expected = (0..self.reader.module.member_count(ty)).map(|index| self.reader.module.member(ty, index));
        ensure(members.iter().map(|member| Some(member.ty)).eq(expected), "its members do not fit its type")?;
        if ty.scalar().is_some() || !self.reader.is_for_llvm() {
            return Ok(self.assemble(ty, &members));
        }

        // The Khronos translator builds an array or a struct in memory.
        let place = self.allocate(type_id, None)?;
        let is_packed = self.alignment_of(type_id)? == 1;
        for (index, member) in (0..).zip(members) {
            let path = [place, self.int(0), self.int(index)];
            let address = self.op(Op::Offset(ty), &path, place.ty);
            self.flag(Flags::IN_RANGE);
            self.store(address, member, is_packed.then_some(1))?;
        }
        self.load(place, type_id, None)
    }
}
