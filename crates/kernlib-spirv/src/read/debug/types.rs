//! The entries of types and of templates' parameters.

use super::entities::SCOPES;
use super::numbers::{self, flag, tag};
use super::{DebugInst, Op};
use crate::read::error::{Problem, Result};
use crate::read::types::address_space;
use crate::read::{Reader, limits};
use kernlib_ir::debug::{Entry, EntryId, Field, Kind};
use kernlib_ir::{Constant, Metadata, Type};
use kernlib_llvm::bitcode::AddressSpaces;

pub const TYPES: &[Kind] = &[Kind::BasicType, Kind::DerivedType, Kind::CompositeType, Kind::FunctionType];

/// The entry of `table` for SPIR-V's `number`.
fn look_up(table: &[u64], what: &'static str, number: u64) -> Result<u64> {
    table.get(number as usize).copied().ok_or(Problem::Unknown(what, number as u32))
}

impl Reader<'_> {
    pub(super) fn type_entry(&mut self, debug: &DebugInst, id: EntryId) -> Result<Entry> {
        use Op::*;
        let derived = |tag: u64| Entry::new(Kind::DerivedType).with(Field::Tag, tag);
        Ok(match debug.op {
            DebugTypeBasic => {
                let encoding = numbers::ENCODINGS.get(self.debug_number(debug, 2)? as usize).copied().unwrap_or(0);
                Entry::new(Kind::BasicType)
                    .with(Field::Tag, if encoding == 0 { tag::UNSPECIFIED } else { tag::BASE })
                    .with(Field::Name, self.debug_text(debug, 0)?)
                    .with(Field::Size, self.debug_constant(debug, 1)?)
                    .with(Field::Encoding, encoding)
            }
            DebugTypePointer => self.pointer_type(debug)?,
            DebugTypeQualifier => derived(look_up(&tag::QUALIFIERS, "qualifier", self.debug_number(debug, 1)?)?)
                .with(Field::Type, self.reference(debug, 0, TYPES)),
            DebugTypedef => self
                .named_entry(Kind::DerivedType, debug, 2)?
                .with(Field::Tag, tag::TYPEDEF)
                .with(Field::Type, self.reference(debug, 1, TYPES))
                .with(Field::Scope, self.reference(debug, 5, SCOPES)),
            DebugTypePtrToMember => derived(tag::POINTER_TO_MEMBER)
                .with(Field::Type, self.some_type(debug, 0))
                .with(Field::Value, self.reference(debug, 1, TYPES)),
            DebugTypeInheritance => {
                // Only the older set names the child, first.
                let base = usize::from(!debug.is_non_semantic);
                derived(tag::INHERITANCE)
                    .with(Field::Type, self.some_type(debug, base))
                    .with(Field::Offset, self.debug_constant(debug, base + 1)?)
                    .with(Field::Flags, numbers::flags(self.debug_number(debug, base + 3)?))
            }
            DebugTypeMember => self.member_entry(debug)?,
            DebugTypeFunction => {
                let types = (1..debug.inst.operands.len()).map(|index| self.reference(debug, index, TYPES));
                Entry::new(Kind::FunctionType)
                    .with(Field::Flags, numbers::flags(self.debug_number(debug, 0)?))
                    .with(Field::Elements, Metadata::Tuple(types.collect()))
            }
            DebugTypeArray | DebugTypeVector | DebugTypeMatrix => self.array_type(debug)?,
            DebugTypeEnum => self.enumeration(debug, id)?,
            DebugTypeComposite => self.composite_type(debug, id)?,
            DebugTypeTemplate => {
                let parameters = debug
                    .inst
                    .from(1)
                    .iter()
                    .filter_map(|&id| self.entry_of(id, &[Kind::TemplateType, Kind::TemplateValue]));
                let parameters = parameters.map(Metadata::from).collect();
                self.debug.lists.insert((id, Field::TemplateParameters), parameters);
                Entry::new(Kind::CompositeType)
            }
            _ => self.template_parameter(debug, id)?,
        })
    }

    /// The type at `index`, or one that stands for all that are unknown.
    pub(super) fn some_type(&mut self, debug: &DebugInst, index: usize) -> Metadata {
        match self.reference(debug, index, TYPES) {
            Metadata::Null => self
                .shared_entry(
                    Entry::new(Kind::BasicType)
                        .with(Field::Tag, tag::UNSPECIFIED)
                        .with(Field::Name, "SPIRV unknown type"),
                )
                .into(),
            known => known,
        }
    }

    fn pointer_type(&self, debug: &DebugInst) -> Result<Entry> {
        let flags = self.debug_number(debug, 2)?;
        let tag = match flags {
            _ if flags & flag::LVALUE_REFERENCE != 0 => tag::REFERENCE,
            _ if flags & flag::RVALUE_REFERENCE != 0 => tag::RVALUE_REFERENCE,
            _ => tag::POINTER,
        };
        let space =
            address_space(self.debug_number(debug, 1)? as u32).map_or(0, |space| AddressSpaces::SPIR.number(space) + 1);
        Ok(Entry::new(Kind::DerivedType)
            .with(Field::Tag, tag)
            .with(Field::Type, self.reference(debug, 0, TYPES))
            .with(Field::Size, self.preamble.pointer_bits.map_or(0, u64::from))
            .with(Field::AddressSpace, u64::from(space))
            .with(Field::Flags, numbers::flags(flags & !(flag::LVALUE_REFERENCE | flag::RVALUE_REFERENCE))))
    }

    /// The type that lists a member becomes its scope.
    fn member_entry(&mut self, debug: &DebugInst) -> Result<Entry> {
        // Only the older set names the parent, before the offset.
        let offset = if debug.is_non_semantic { 5 } else { 6 };
        Ok(self
            .named_entry(Kind::DerivedType, debug, 2)?
            .with(Field::Tag, tag::MEMBER)
            .with(Field::Type, self.some_type(debug, 1))
            .with(Field::Offset, self.debug_constant(debug, offset)?)
            .with(Field::Size, self.debug_constant(debug, offset + 1)?)
            .with(Field::Flags, numbers::flags(self.debug_number(debug, offset + 2)?))
            .with(Field::Value, self.constant_note(debug, offset + 3)))
    }

    fn constant_note(&self, debug: &DebugInst, index: usize) -> Metadata {
        let known = debug.inst.word(index).and_then(|id| self.known(id));
        known.map_or(Metadata::Null, |known| Metadata::Constant(known.ty, known.constant))
    }

    fn array_type(&mut self, debug: &DebugInst) -> Result<Entry> {
        let counts = match debug.op {
            Op::DebugTypeArray => {
                (1..debug.inst.operands.len()).map(|index| self.debug_constant(debug, index)).collect::<Result<_>>()?
            }
            _ => vec![self.debug_number(debug, 1)?],
        };
        let is_vector = debug.op == Op::DebugTypeVector;
        let elements = counts
            .iter()
            .fold(1u64, |product, &count| product.wrapping_mul(if is_vector && count == 3 { 4 } else { count }));
        let long = |value| Metadata::Constant(Type::int(64), Constant::Bits(value));
        let range = |&count| {
            self.shared_entry(
                Entry::new(Kind::Subrange).with(Field::Count, long(count)).with(Field::LowerBound, long(0)),
            )
            .into()
        };
        let (ranges, element) = (Metadata::Tuple(counts.iter().map(range).collect()), self.some_type(debug, 0));
        Ok(Entry::new(Kind::CompositeType)
            .with(Field::Tag, tag::ARRAY)
            .with(Field::Size, elements.wrapping_mul(self.size_in_bits(&element)))
            .with(Field::Type, element)
            .with(Field::Flags, if is_vector { numbers::VECTOR } else { 0 })
            .with(Field::Elements, ranges))
    }

    /// The size of a type that has been filled in, through its typedefs and qualifiers.
    fn size_in_bits<'e>(&'e self, mut ty: &'e Metadata) -> u64 {
        for _ in 0..limits::NESTING {
            let &Metadata::Entry(entry) = ty else { break };
            let field = |field| self.module.entries[entry].values(field).next();
            match (field(Field::Size), field(Field::Type)) {
                (Some(&Metadata::Number(size)), _) => return size,
                (_, inner) => ty = inner.unwrap_or(&Metadata::Null),
            }
        }
        0
    }

    fn enumeration(&mut self, debug: &DebugInst, id: EntryId) -> Result<Entry> {
        let mut constants = Vec::new();
        for index in (8..debug.inst.operands.len()).step_by(2) {
            let value = self.debug_constant(debug, index)?;
            let constant = Entry::new(Kind::Enumerator)
                .with(Field::Value, value)
                .with(Field::Name, self.debug_text(debug, index + 1)?);
            constants.push(self.shared_entry(constant).into());
        }
        if self.enclosing(debug.inst.word(5)?, Kind::Function).is_none() {
            self.add_to_list(self.unit_of(debug, 5), Field::Enumerations, id);
        }
        Ok(self
            .named_entry(Kind::CompositeType, debug, 2)?
            .with(Field::Tag, tag::ENUMERATION)
            .with(Field::Type, self.reference(debug, 1, TYPES))
            .with(Field::Scope, self.reference(debug, 5, SCOPES))
            .with(Field::Size, self.debug_constant(debug, 6)?)
            .with(Field::Flags, numbers::flags(self.debug_number(debug, 7)?))
            .with(Field::Elements, Metadata::Tuple(constants)))
    }

    fn composite_type(&mut self, debug: &DebugInst, id: EntryId) -> Result<Entry> {
        let members: Vec<_> = debug
            .inst
            .from(9)
            .iter()
            .filter_map(|&member| self.entry_of(member, &[Kind::DerivedType, Kind::Function]))
            .collect();
        for &member in &members {
            if self.module.entries[member].kind == Kind::DerivedType {
                self.extend_entry(member, Entry::new(Kind::DerivedType).with(Field::Scope, id));
            }
        }
        Ok(self
            .named_entry(Kind::CompositeType, debug, 2)?
            .with(Field::Tag, look_up(&tag::COMPOSITES, "kind of composite", self.debug_number(debug, 1)?)?)
            .with(Field::Scope, self.reference(debug, 5, SCOPES))
            .with(Field::LinkageName, self.debug_text(debug, 6)?)
            .with(Field::Size, self.debug_constant(debug, 7)?)
            .with(Field::Flags, numbers::flags(self.debug_number(debug, 8)?))
            .with(Field::Elements, Metadata::Tuple(members.into_iter().map(Metadata::from).collect())))
    }

    fn template_parameter(&mut self, debug: &DebugInst, id: EntryId) -> Result<Entry> {
        let entry = Entry::new(Kind::TemplateValue).with(Field::Name, self.debug_text(debug, 0)?);
        Ok(match debug.op {
            Op::DebugTypeTemplateTemplateParameter => {
                entry.with(Field::Tag, tag::TEMPLATE_TEMPLATE).with(Field::Value, self.debug_text(debug, 1)?)
            }
            Op::DebugTypeTemplateParameterPack => {
                let kinds = [Kind::TemplateType, Kind::TemplateValue];
                let packed = (4..debug.inst.operands.len()).map(|index| self.reference(debug, index, &kinds));
                entry.with(Field::Tag, tag::TEMPLATE_PACK).with(Field::Value, Metadata::Tuple(packed.collect()))
            }
            _ => {
                let value = self.constant_note(debug, 2);
                if value == Metadata::Null {
                    self.module.entries[id].kind = Kind::TemplateType;
                }
                entry
                    .with(Field::Tag, tag::TEMPLATE_VALUE)
                    .with(Field::Type, self.reference(debug, 1, TYPES))
                    .with(Field::Value, value)
            }
        })
    }
}
