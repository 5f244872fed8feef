//! The record of each instruction.

use super::attributes::applies_to_calls;
use super::function::{BRANCH, FunctionWriter, PHI, RETURN};
use super::stream::Field::{self, Chunks, Fixed, Literal};
use super::stream::{Abbreviation, BlockKind};
use super::{Fault, codes};
use kernlib_ir::{Atomic, Flags, FunctionId, Inst, Op, Ordering, Scalar, Unary};

pub const BINARY: u32 = 2;
pub const CAST: u32 = 3;
pub const EXTRACT_LANE: u32 = 6;
pub const INSERT_LANE: u32 = 7;
pub const SHUFFLE: u32 = 8;
pub const ALLOCATE: u32 = 19;
pub const LOAD: u32 = 20;
pub const EXTRACT_FIELD: u32 = 26;
pub const INSERT_FIELD: u32 = 27;
pub const COMPARE: u32 = 28;
pub const SELECT: u32 = 29;
pub const CALL: u32 = 34;
pub const FENCE: u32 = 36;
pub const ATOMIC_LOAD: u32 = 41;
pub const OFFSET: u32 = 43;
pub const STORE: u32 = 44;
pub const ATOMIC_STORE: u32 = 45;
pub const COMPARE_EXCHANGE: u32 = 46;
pub const NEGATE: u32 = 56;
pub const FREEZE: u32 = 58;
pub const ATOMIC_UPDATE: u32 = 59;

pub const ALLOCATE_HAS_TYPE: u64 = 1 << 6;
pub const CALL_HAS_TYPE: u64 = 1 << 15;
pub const CALL_HAS_FLAGS: u64 = 1 << 17;

const VALUE: Field = Chunks(6);
const TYPE: Field = Chunks(7);

pub const BLOCK: BlockKind = BlockKind {
    id: 12,
    abbreviations: &[
        Abbreviation { code: BINARY, fields: &[VALUE, VALUE, Fixed(4)], rest: None },
        Abbreviation {
            code: CALL,
            fields: &[Chunks(4), Literal(CALL_HAS_TYPE), Chunks(12), Chunks(16)],
            rest: Some(VALUE),
        },
        Abbreviation { code: CALL, fields: &[Chunks(4), Fixed(16), Chunks(12), Chunks(16)], rest: Some(VALUE) },
        Abbreviation { code: CAST, fields: &[VALUE, TYPE, Fixed(4)], rest: None },
        Abbreviation { code: COMPARE, fields: &[VALUE, VALUE, Fixed(6)], rest: None },
        Abbreviation { code: SELECT, fields: &[VALUE; 3], rest: None },
        Abbreviation { code: EXTRACT_LANE, fields: &[VALUE; 2], rest: None },
        Abbreviation { code: INSERT_LANE, fields: &[VALUE; 3], rest: None },
        Abbreviation { code: SHUFFLE, fields: &[VALUE; 3], rest: None },
        Abbreviation { code: EXTRACT_FIELD, fields: &[VALUE, Chunks(3)], rest: None },
        Abbreviation { code: LOAD, fields: &[VALUE, TYPE, Fixed(4), Fixed(1)], rest: None },
        Abbreviation { code: STORE, fields: &[VALUE, VALUE, Fixed(4), Fixed(1)], rest: None },
        Abbreviation { code: OFFSET, fields: &[Fixed(1), TYPE], rest: Some(VALUE) },
        Abbreviation { code: PHI, fields: &[TYPE], rest: Some(VALUE) },
        Abbreviation { code: BRANCH, fields: &[Chunks(6)], rest: None },
        Abbreviation { code: BRANCH, fields: &[Chunks(6), Chunks(6), VALUE], rest: None },
        Abbreviation { code: RETURN, fields: &[VALUE], rest: None },
        Abbreviation { code: RETURN, fields: &[], rest: None },
    ],
    shared: true,
};

/// Whether LLVM's instruction yields a struct, from which further instructions take the results of `inst`.
pub fn yields_struct(inst: &Inst) -> bool {
    inst.results.len() > 1 || matches!(inst.op, Op::Atomic(Atomic::CompareExchange, ..))
}

impl FunctionWriter<'_, '_> {
    pub fn instruction(&mut self, inst: &Inst) -> Result<(), Fault> {
        // LLVM has no fence that orders nothing.
        if let Op::Fence(Ordering::Relaxed, _) = inst.op {
            return Ok(());
        }
        let code = self.push_operands(inst)?;
        let id = self.emit(code, !inst.results.is_empty());
        self.attach(&inst.metadata);
        if yields_struct(inst) {
            for index in 0..inst.results.len() as u64 {
                self.push_id(id);
                self.push([index]);
                self.emit(EXTRACT_FIELD, true);
            }
        }
        Ok(())
    }

    /// Gives the code of the record.
    fn push_operands(&mut self, inst: &Inst) -> Result<u32, Fault> {
        let unsupported = || Fault::Unsupported(inst.op.clone());
        let (args, flags) = (&inst.args[..], codes::arithmetic_flags(inst.flags));
        let volatile = inst.flags.contains(Flags::VOLATILE).into();
        Ok(match (&inst.op, args) {
            (Op::Unary(Unary::FNeg), _) => {
                self.push_typed_values(args)?;
                self.push([0].into_iter().chain(flags));
                NEGATE
            }
            (&Op::Binary(op), &[x, y]) => {
                self.push_typed_values(&[x])?;
                self.push_value(y)?;
                self.push([codes::binary(op).ok_or_else(unsupported)?].into_iter().chain(flags));
                BINARY
            }
            (&Op::Compare(comparison), &[x, y]) => {
                self.push_typed_values(&[x])?;
                self.push_value(y)?;
                self.push([codes::comparison(comparison)].into_iter().chain(flags));
                COMPARE
            }
            (Op::Cast(_), _) if inst.flags.contains(Flags::FREEZE) => {
                self.push_typed_values(args)?;
                FREEZE
            }
            (&Op::Cast(cast), &[x]) => {
                let (from, to) = (self.type_of(x), self.type_of(inst.results[0]));
                self.push_typed_values(args)?;
                self.push([to, codes::cast(cast, from, to)]);
                CAST
            }
            (Op::Select, &[condition, x, y]) => {
                self.push_typed_values(&[x])?;
                self.push_value(y)?;
                self.push_typed_values(&[condition])?;
                self.push(flags);
                SELECT
            }
            (Op::ExtractLane, _) => {
                self.push_typed_values(args)?;
                EXTRACT_LANE
            }
            (Op::InsertLane, &[vector, lane, index]) => {
                self.push_typed_values(&[vector])?;
                self.push_value(lane)?;
                self.push_typed_values(&[index])?;
                INSERT_LANE
            }
            (Op::Shuffle(lanes), &[x, y]) => {
                self.push_typed_values(&[x])?;
                self.push_value(y)?;
                let mask = self.constants.shuffle_mask(&mut self.tables.types, lanes)?;
                self.push_id(mask);
                SHUFFLE
            }
            (Op::ExtractField(path) | Op::InsertField(path), _) => {
                self.push_typed_values(args)?;
                self.push(path.iter().map(|&index| index.into()));
                if args.len() == 1 { EXTRACT_FIELD } else { INSERT_FIELD }
            }
            (&Op::Allocate { element, align }, &[count]) => {
                let (element, count_type) = (self.tables.types.id(element), self.type_of(count));
                self.push([element, count_type, self.id(count)?, codes::alignment(align) | ALLOCATE_HAS_TYPE]);
                ALLOCATE
            }
            (&Op::Offset(element), _) => {
                let element = self.tables.types.id(element);
                self.push([inst.flags.contains(Flags::IN_RANGE).into(), element]);
                self.push_typed_values(args)?;
                OFFSET
            }
            (&Op::Load { align }, _) => {
                self.push_typed_values(args)?;
                self.push_type_of(inst.results[0]);
                self.push([codes::alignment(align), volatile]);
                LOAD
            }
            (&Op::Store { align }, _) => {
                self.push_typed_values(args)?;
                self.push([codes::alignment(align), volatile]);
                STORE
            }
            (&Op::Atomic(atomic, ordering, scope), _) => {
                self.push_atomic(inst, atomic, ordering, self.tables.scopes[scope as usize])?
            }
            (&Op::Fence(ordering, scope), _) => {
                self.push([codes::ordering(ordering), self.tables.scopes[scope as usize]]);
                FENCE
            }
            (&Op::Call(callee), _) => self.push_call(callee, inst, flags)?,
            (Op::Describe(description), &[value]) => {
                let (ty, notes) = (self.tables.types.describer(), &self.tables.metadata);
                let value = notes.end() + self.described.insert_full(value).0 as u64;
                let callee = self.tables.describers + u64::from(description.is_address);
                let ids = [callee, value, notes.id(&description.variable), notes.id(&description.expression)];
                self.push([0, CALL_HAS_TYPE, ty]);
                ids.into_iter().for_each(|id| self.push_id(id));
                CALL
            }
            _ => return Err(unsupported()),
        })
    }

    fn push_atomic(&mut self, inst: &Inst, atomic: Atomic, ordering: Ordering, scope: u64) -> Result<u32, Fault> {
        let unsupported = || Fault::Unsupported(inst.op.clone());
        let volatile = inst.flags.contains(Flags::VOLATILE).into();
        let accessed = *inst.results.first().unwrap_or_else(|| &inst.args[1]);
        let bits = self.body.values.ty(accessed).scalar().and_then(Scalar::bits).ok_or_else(unsupported)?;
        let align = codes::alignment(bits / 8);
        let (typed, desired) = inst.args.split_at(inst.args.len().min(2));
        self.push_typed_values(typed)?;
        let update = match atomic {
            Atomic::Load => {
                self.push_type_of(accessed);
                self.push([align, volatile, codes::read_ordering(ordering), scope]);
                return Ok(ATOMIC_LOAD);
            }
            Atomic::Store => {
                self.push([align, volatile, codes::write_ordering(ordering), scope]);
                return Ok(ATOMIC_STORE);
            }
            Atomic::CompareExchange => {
                let weak = 0;
                self.push_value(desired[0])?;
                self.push([volatile, codes::ordering(ordering), scope, codes::read_ordering(ordering), weak, align]);
                return Ok(COMPARE_EXCHANGE);
            }
            Atomic::Exchange => codes::ATOMIC_EXCHANGE,
            Atomic::Update(op) => codes::atomic_update(op).ok_or_else(unsupported)?,
        };
        self.push([update, volatile, codes::ordering(ordering), scope, align]);
        Ok(ATOMIC_UPDATE)
    }

    fn push_call(&mut self, callee: FunctionId, inst: &Inst, flags: Option<u64>) -> Result<u32, Fault> {
        let (module, mut declared) = (self.tables.module, self.tables.callees[callee]);
        if !inst.argument_attributes.is_empty() {
            let mut attributes = module.functions[callee].attributes.clone();
            attributes.params.extend_from_slice(&inst.argument_attributes);
            declared.call_attributes =
                self.tables.attributes.list(&attributes, applies_to_calls, &mut self.tables.types);
        }
        let form = declared.convention << 1 | CALL_HAS_TYPE | flags.map_or(0, |_| CALL_HAS_FLAGS);
        self.push([declared.call_attributes, form].into_iter().chain(flags).chain([declared.ty]));
        let address = self.constants.function(&mut self.tables.types, callee);
        self.push_id(address);
        let (fixed, variadic) = inst.args.split_at(module.functions[callee].signature.params.len());
        fixed.iter().try_for_each(|&arg| self.push_value(arg))?;
        self.push_typed_values(variadic)?;
        Ok(CALL)
    }
}
