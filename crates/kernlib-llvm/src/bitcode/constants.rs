//! The constants of a module or of one function.

use super::stream::Field::{Chunks, Fixed};
use super::stream::{Abbreviation, BlockKind, Operands, Record, Stream, characters};
use super::types::Types;
use super::{Fault, IndexSet, codes};
use cranelift_entity::{EntityRef, PrimaryMap};
use kernlib_ir::{
    Aggregate, Attribute, Cast, Compound, CompoundId, Constant, Flags, FunctionId, Module, Op, Scalar, Type,
};
use rustc_hash::FxHashMap;

pub const SET_TYPE: u32 = 1;
pub const NULL: u32 = 2;
pub const UNDEFINED: u32 = 3;
pub const INTEGER: u32 = 4;
pub const WIDE_INTEGER: u32 = 5;
pub const FLOAT: u32 = 6;
pub const MEMBERS: u32 = 7;
pub const BINARY: u32 = 10;
pub const CAST: u32 = 11;
pub const OFFSET: u32 = 12;
pub const OFFSET_IN_BOUNDS: u32 = 20;
pub const NUMBERS: u32 = 22;
const TYPED_ASSEMBLY: u32 = 23;
pub const POISON: u32 = 26;
pub const ASSEMBLY: u32 = 30;

pub const BLOCK: BlockKind = BlockKind {
    id: 11,
    abbreviations: &[
        Abbreviation { code: SET_TYPE, fields: &[Chunks(7)], rest: None },
        Abbreviation { code: NULL, fields: &[], rest: None },
        Abbreviation { code: UNDEFINED, fields: &[], rest: None },
        Abbreviation { code: POISON, fields: &[], rest: None },
        Abbreviation { code: INTEGER, fields: &[Chunks(8)], rest: None },
        Abbreviation { code: FLOAT, fields: &[Chunks(17)], rest: None },
        Abbreviation { code: NUMBERS, fields: &[], rest: Some(Fixed(8)) },
        Abbreviation { code: NUMBERS, fields: &[], rest: Some(Chunks(17)) },
    ],
    shared: true,
};

/// The value id of each function that is a symbol. They follow those of the variables.
pub type FunctionValues = PrimaryMap<FunctionId, Option<u64>>;

/// Constants with consecutive value ids, each after those that it refers to.
pub struct Constants<'a> {
    module: &'a Module,
    functions: &'a FunctionValues,
    first_id: u64,
    /// The id of each one's type, and its record.
    entries: IndexSet<(u64, Record)>,
    compounds: FxHashMap<(Type, CompoundId), u64>,
}

impl<'a> Constants<'a> {
    pub fn new(module: &'a Module, functions: &'a FunctionValues, first_id: u64) -> Self {
        Self { module, functions, first_id, entries: IndexSet::default(), compounds: FxHashMap::default() }
    }

    /// The id after the last constant's.
    pub fn end(&self) -> u64 {
        self.first_id + self.entries.len() as u64
    }

    /// The value id of `constant`, which is added if it is new.
    pub fn id(&mut self, types: &mut Types, ty: Type, constant: Constant) -> Result<u64, Fault> {
        let record = match constant {
            Constant::Global(global) => return Ok(global.index() as u64),
            Constant::Function(function) => return Ok(self.function(types, function)),
            Constant::Compound(compound) => return self.compound(types, ty, compound),
            Constant::Undefined => Record::new(UNDEFINED, []),
            Constant::Poison => Record::new(POISON, []),
            Constant::Bits(0) => Record::new(NULL, []),
            Constant::Bits(bits) => match ty {
                Type::Scalar(Scalar::Float(_)) => Record::new(FLOAT, [bits]),
                Type::Scalar(Scalar::Int(width @ 1..=64)) => {
                    let unused = 64 - width;
                    Record::new(INTEGER, [codes::signed((bits << unused) as i64 >> unused)])
                }
                Type::Scalar(Scalar::Int(_)) => Record::new(WIDE_INTEGER, [codes::signed(bits as i64)]),
                Type::Scalar(Scalar::Pointer(_)) => self.expression(
                    types,
                    ty,
                    &Op::Cast(Cast::IntToPointer),
                    Flags::empty(),
                    &[(Type::int(64), constant)],
                )?,
                Type::Vector(_, lanes) => self.members(types, ty, &vec![constant; lanes.into()])?,
                Type::Aggregate(_) => return Err(Fault::ConstantType),
            },
        };
        Ok(self.add(types.id(ty), record))
    }

    /// The value that a call of `id` names: its symbol, or else its assembly.
    pub fn function(&mut self, types: &mut Types, id: FunctionId) -> u64 {
        self.functions[id].unwrap_or_else(|| {
            let function = &self.module.functions[id];
            let has_effect = !function.attributes.function.contains(&Attribute::ReadNone);
            let texts = function.assembly.iter().flat_map(|assembly| [&assembly.text, &assembly.constraints]);
            let texts = texts.flat_map(|text| [text.len() as u64].into_iter().chain(characters(text)));
            let (ty, operands) = (types.function(function), [has_effect.into()].into_iter().chain(texts));
            if types.has_typed_pointers {
                return self.add(types.typed_pointer(ty, 0), Record::new(TYPED_ASSEMBLY, operands));
            }
            self.add(types.id(Type::CODE_POINTER), Record::new(ASSEMBLY, [ty].into_iter().chain(operands)))
        })
    }

    /// Poison of the type with this id.
    pub fn poison(&mut self, ty: u64) -> u64 {
        self.add(ty, Record::new(POISON, []))
    }

    /// The vector by which LLVM's shuffle chooses `lanes`.
    pub fn shuffle_mask(&mut self, types: &mut Types, lanes: &[Option<u32>]) -> Result<u64, Fault> {
        let ty = Type::Vector(Scalar::Int(32), lanes.len() as u16);
        let lanes = lanes.iter().map(|lane| lane.map_or(Constant::Undefined, |lane| Constant::Bits(lane.into())));
        let record = self.members(types, ty, &lanes.collect::<Vec<_>>())?;
        Ok(self.add(types.id(ty), record))
    }

    pub fn write(&self, stream: &mut Stream) {
        if self.entries.is_empty() {
            return;
        }
        let block = stream.enter(&BLOCK);
        let mut current_type = None;
        for (ty, record) in &self.entries {
            if current_type.replace(ty) != Some(ty) {
                stream.record(SET_TYPE, &[*ty]);
            }
            stream.record(record.code, &record.operands);
        }
        stream.leave(block);
    }

    fn compound(&mut self, types: &mut Types, ty: Type, compound: CompoundId) -> Result<u64, Fault> {
        if let Some(&id) = self.compounds.get(&(ty, compound)) {
            return Ok(id);
        }
        let record = match &self.module.compounds[compound] {
            Compound::Members(members) => self.members(types, ty, members)?,
            Compound::Expression(op, flags, operands) => self.expression(types, ty, op, *flags, operands)?,
        };
        let id = self.add(types.id(ty), record);
        self.compounds.insert((ty, compound), id);
        Ok(id)
    }

    fn members(&mut self, types: &mut Types, ty: Type, members: &[Constant]) -> Result<Record, Fault> {
        if members.is_empty() {
            return Ok(Record::new(NULL, []));
        }
        let element = match ty {
            Type::Scalar(_) => return Err(Fault::ConstantType),
            Type::Vector(lane, _) => lane.into(),
            Type::Aggregate(aggregate) => match &self.module.aggregates()[aggregate] {
                &Aggregate::Array(element, _) => element,
                Aggregate::Struct { fields, .. } => return self.member_ids(types, fields.iter().copied(), members),
                Aggregate::Handle { .. } => return Err(Fault::ConstantType),
            },
        };
        let bits = |member: &Constant| if let &Constant::Bits(bits) = member { Some(bits) } else { None };
        if let Type::Scalar(Scalar::Float(_) | Scalar::Int(8 | 16 | 32 | 64)) = element
            && let Some(operands) = members.iter().map(bits).collect()
        {
            return Ok(Record { code: NUMBERS, operands });
        }
        self.member_ids(types, std::iter::repeat(element), members)
    }

    fn member_ids(
        &mut self,
        types: &mut Types,
        member_types: impl Iterator<Item = Type>,
        members: &[Constant],
    ) -> Result<Record, Fault> {
        let ids = member_types.zip(members).map(|(ty, &member)| self.id(types, ty, member));
        Ok(Record { code: MEMBERS, operands: ids.collect::<Result<_, _>>()? })
    }

    fn expression(
        &mut self,
        types: &mut Types,
        ty: Type,
        op: &Op,
        flags: Flags,
        operands: &[(Type, Constant)],
    ) -> Result<Record, Fault> {
        let mut typed = Operands::new();
        for &(ty, operand) in operands {
            let spelled = match operand {
                Constant::Global(global) => types.pointing_to(ty, self.module.globals[global].ty),
                _ => types.id(ty),
            };
            typed.extend([spelled, self.id(types, ty, operand)?]);
        }
        let unsupported = || Fault::Unsupported(op.clone());
        Ok(match (op, &typed[..]) {
            (&Op::Cast(cast), &[from, value]) => {
                Record::new(CAST, [codes::cast(cast, from, types.id(ty)), from, value])
            }
            (&Op::Binary(binary), &[_, x, _, y]) => {
                Record::new(BINARY, [codes::binary(binary).ok_or_else(unsupported)?, x, y])
            }
            (&Op::Offset(element), _) => {
                let code = if flags.contains(Flags::IN_RANGE) { OFFSET_IN_BOUNDS } else { OFFSET };
                Record::new(code, [types.id(element)].into_iter().chain(typed))
            }
            _ => return Err(unsupported()),
        })
    }

    fn add(&mut self, ty: u64, record: Record) -> u64 {
        self.first_id + self.entries.insert_full((ty, record)).0 as u64
    }
}
