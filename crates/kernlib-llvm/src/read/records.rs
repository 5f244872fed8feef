//! The structs that a kernel takes, from its debug information. LLVM's own types have no signs or names, and do not
//! tell a field from padding.

use super::Reader;
use super::metadata::{DISTINCT_TUPLE, Node};
use super::stream;
use crate::bitcode::metadata::TUPLE;
use kernlib_ir::{Constant, Metadata, Primitive, Record, RecordField};

/// The codes of records.
const SUBRANGE: u32 = 13;
const BASIC: u32 = 15;
const DERIVED: u32 = 17;
const COMPOSITE: u32 = 18;
const FUNCTION_TYPE: u32 = 19;
const FUNCTION: u32 = 21;

/// DWARF's tags and encodings.
const ARRAY: u64 = 0x01;
const ENUMERATION: u64 = 0x04;
const POINTER: u64 = 0x0f;
const STRUCT: u64 = 0x13;
const UNION: u64 = 0x17;
const FLOAT: u64 = 4;
const SIGNED: u64 = 5;
const SIGNED_CHAR: u64 = 6;

/// Where a derived or composite type has its operands.
const TAG: usize = 1;
const NAME: usize = 2;
const BASE: usize = 6;
const SIZE: usize = 7;
const OFFSET: usize = 9;
const FLAGS: usize = 10;
const ELEMENTS: usize = 11;

const IS_VECTOR: u64 = 1 << 11;
const IS_BIT_FIELD: u64 = 1 << 19;

/// The most types that are looked at for one struct, and how deep they may nest.
const MAX_STEPS: u32 = 1 << 14;
const MAX_NESTING: u32 = 32;

type Type<'a> = &'a stream::Record<'a>;

impl<'a> Reader<'a> {
    /// For each parameter of the function that the note `operand` describes, the struct that it is or points to.
    pub(super) fn records(&mut self, operand: u64) -> Option<Vec<Option<Record>>> {
        let function = self.node_record(operand).filter(|record| record.code == FUNCTION)?;
        let ty = self.node_record(function.optional(6)).filter(|record| record.code == FUNCTION_TYPE)?;
        let params = self.list(ty.optional(2))?.get(1..)?;
        Some(params.iter().map(|&param| self.record(param)).collect())
    }

    fn record(&mut self, operand: u64) -> Option<Record> {
        let mut ty = self.bare(operand)?;
        if ty.code == DERIVED {
            ty = self.bare(ty.optional(BASE))?;
        }
        if ty.code != COMPOSITE || !matches!(ty.optional(TAG), STRUCT | UNION) {
            return None;
        }
        let mut walk = Walk { fields: Vec::new(), steps: 0 };
        self.flatten(ty, String::new(), 0, 0, &mut walk)?;
        Record::new(self.bytes(ty, SIZE)?, walk.fields)
    }

    /// Adds the numbers in a `ty` that lies at `offset`.
    fn flatten(&mut self, ty: Type<'a>, name: String, offset: u64, depth: u32, walk: &mut Walk) -> Option<()> {
        walk.steps = Some(walk.steps + 1).filter(|&steps| steps < MAX_STEPS && depth < MAX_NESTING)?;
        if let Some(scalar) = self.primitive(ty) {
            walk.fields.push(RecordField { name, offset, scalar, count: 1 });
            return Some(());
        }
        let members = self.list(ty.optional(ELEMENTS))?;
        if ty.optional(TAG) == ARRAY {
            let element = self.bare(ty.optional(BASE))?;
            let stride = self.bytes(element, if element.code == BASIC { 3 } else { SIZE })?;
            let count = match ty.optional(FLAGS) & IS_VECTOR {
                0 => self.bytes(ty, SIZE)?.checked_div(stride)?,
                _ => self.number(self.node_record(*members.first()?).filter(|it| it.code == SUBRANGE)?.optional(1))?,
            };
            if let Some(scalar) = self.primitive(element) {
                walk.fields.push(RecordField { name, offset, scalar, count });
                return Some(());
            }
            return (0..count).try_for_each(|index| {
                let offset = offset.checked_add(index.checked_mul(stride)?)?;
                self.flatten(element, format!("{name}[{index}]"), offset, depth + 1, walk)
            });
        }
        // A union is its first member, as in an initialiser.
        members.iter().take(if ty.optional(TAG) == UNION { 1 } else { usize::MAX }).try_for_each(|&member| {
            let member = self.node_record(member).filter(|member| member.optional(FLAGS) & IS_BIT_FIELD == 0)?;
            let own = if let Some(Node::Text(own)) = self.node(member.optional(NAME)) { own } else { "" };
            let name = [&name[..], own].join(".").trim_matches('.').chars().take(256).collect();
            let offset = offset.checked_add(self.bytes(member, OFFSET)?)?;
            self.flatten(self.bare(member.optional(BASE))?, name, offset, depth + 1, walk)
        })
    }

    fn primitive(&mut self, ty: Type<'a>) -> Option<Primitive> {
        let (bytes, encoding) = match (ty.code, ty.optional(TAG)) {
            (BASIC, _) => (self.bytes(ty, 3)?, ty.optional(5)),
            (DERIVED, POINTER) => (self.bytes(ty, SIZE)?, 0),
            (COMPOSITE, ENUMERATION) => (self.bytes(ty, SIZE)?, SIGNED),
            _ => return None,
        };
        Primitive::numbers().find(|number| {
            let (is_float, is_signed) = (encoding == FLOAT, matches!(encoding, SIGNED | SIGNED_CHAR));
            u64::from(number.bits() / 8) == bytes
                && number.format().is_some() == is_float
                && number.is_signed() == is_signed
        })
    }

    /// The type without its `typedef`s and qualifiers.
    fn bare(&self, operand: u64) -> Option<Type<'a>> {
        let chain = std::iter::successors(self.node_record(operand), |ty| self.node_record(ty.optional(BASE)));
        chain.take(MAX_NESTING as usize).find(|ty| ty.code != DERIVED || ty.optional(TAG) == POINTER)
    }

    /// A size or an offset, which from release 21 is a note rather than a number.
    fn bytes(&mut self, ty: Type<'a>, index: usize) -> Option<u64> {
        let is_note = ty.optional(0) & if ty.code == COMPOSITE { 4 } else { 2 } != 0;
        let operand = ty.optional(index);
        Some(if is_note && operand != 0 { self.number(operand)? } else { operand } / 8)
    }

    fn number(&mut self, operand: u64) -> Option<u64> {
        if let Metadata::Constant(_, Constant::Bits(bits)) = self.note(operand, 0, &mut 1)? { Some(bits) } else { None }
    }

    fn list(&self, operand: u64) -> Option<&'a [u64]> {
        self.node_record(operand).filter(|list| matches!(list.code, TUPLE | DISTINCT_TUPLE)).map(|it| &it.operands[..])
    }
}

struct Walk {
    fields: Vec<RecordField>,
    steps: u32,
}
