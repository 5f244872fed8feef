//! The record of each kind of debug entry.

use super::codes;
use super::stream::{Operands, Record};
use kernlib_ir::Metadata;
use kernlib_ir::debug::{Entry, Field, Kind};

/// How one operand of a record is filled.
enum Slot {
    /// With whether the entry is distinct, and these bits, which name the version of the record.
    Header(u64),
    Fixed(u64),
    Own(Field),
    /// With a reference that cannot be null, and so is not shifted by one.
    Required(Field),
    Signed(Field),
    /// With a reference to the entry itself.
    Itself,
    /// With every item, each an operand of its own.
    Items,
}

/// The record of `entry`, which has the id `own_id`. `operand` gives a number itself, and for a note its id plus one.
pub fn record(entry: &Entry, own_id: u64, operand: impl Fn(&Metadata) -> u64) -> Record {
    let (code, slots) = layout(entry.kind);
    let field = |field| entry.values(field).next().map_or(0, &operand);
    let mut operands = Operands::new();
    for slot in slots {
        match *slot {
            Slot::Header(version) => operands.push(version | u64::from(entry.distinct)),
            Slot::Fixed(value) => operands.push(value),
            Slot::Own(key) => operands.push(field(key)),
            Slot::Required(key) => operands.push(field(key).wrapping_sub(1)),
            Slot::Signed(key) => operands.push(codes::signed(field(key) as i64)),
            Slot::Itself => operands.push(own_id + 1),
            Slot::Items => operands.extend(entry.values(Field::Item).map(&operand)),
        }
    }
    Record { code, operands }
}

#[rustfmt::skip]
fn layout(kind: Kind) -> (u32, &'static [Slot]) {
    use Field::*;
    use Slot::*;
    const NONE: Slot = Fixed(0);
    const FULL_DEBUG: Slot = Fixed(1);
    match kind {
        Kind::Loop => (5, &[Itself, Items]),
        Kind::Location => (7, &[Header(0), Own(Line), Own(Column), Required(Scope), Own(InlinedAt), NONE]),
        Kind::Subrange => (13, &[Header(4), Own(Count), Own(LowerBound), NONE, NONE]),
        Kind::Enumerator => (14, &[Header(4), Fixed(64), Own(Name), Signed(Value)]),
        Kind::BasicType => (15, &[Header(0), Own(Tag), Own(Name), Own(Size), NONE, Own(Encoding), NONE]),
        Kind::File => (16, &[Header(0), Own(Name), Own(Directory), Own(ChecksumKind), Own(Checksum)]),
        Kind::DerivedType => (17, &[
            Header(0), Own(Tag), Own(Name), Own(File), Own(Line), Own(Scope), Own(Type), Own(Size), NONE, Own(Offset),
            Own(Flags), Own(Value), Own(AddressSpace),
        ]),
        Kind::CompositeType => (18, &[
            Header(2), Own(Tag), Own(Name), Own(File), Own(Line), Own(Scope), Own(Type), Own(Size), NONE, NONE,
            Own(Flags), Own(Elements), NONE, NONE, Own(TemplateParameters), Own(LinkageName),
        ]),
        Kind::FunctionType => (19, &[Header(2), Own(Flags), Own(Elements), NONE]),
        Kind::Unit => (20, &[
            Header(0), Own(Language), Own(File), Own(Producer), NONE, NONE, NONE, NONE, FULL_DEBUG, Own(Enumerations),
            NONE, NONE, Own(Globals), Own(Imports),
        ]),
        Kind::Function => (21, &[
            Header(6), Own(Scope), Own(Name), Own(LinkageName), Own(File), Own(Line), Own(Type), Own(ScopeLine), NONE,
            Own(FunctionFlags), NONE, Own(Flags), Own(Unit), Own(TemplateParameters), Own(Declaration), Own(Variables),
            NONE, NONE,
        ]),
        Kind::Block => (22, &[Header(0), Own(Scope), Own(File), Own(Line), Own(Column)]),
        Kind::BlockPart => (23, &[Header(0), Own(Scope), Own(File), Own(Discriminator)]),
        Kind::Namespace => (24, &[Header(0), Own(Scope), Own(Name)]),
        Kind::TemplateType => (25, &[Header(0), Own(Name), Own(Type), NONE]),
        Kind::TemplateValue => (26, &[Header(0), Own(Tag), Own(Name), Own(Type), NONE, Own(Value)]),
        Kind::GlobalVariable => (27, &[
            Header(4), Own(Scope), Own(Name), Own(LinkageName), Own(File), Own(Line), Own(Type), Own(IsLocal),
            Own(IsDefinition), Own(Declaration), NONE, NONE, NONE,
        ]),
        Kind::LocalVariable => (28, &[
            Header(2), Own(Scope), Own(Name), Own(File), Own(Line), Own(Type), Own(Argument), Own(Flags), NONE, NONE,
        ]),
        Kind::Expression => (29, &[Header(6), Items]),
        Kind::Import => (31, &[Header(0), Own(Tag), Own(Scope), Own(Entity), Own(Line), Own(Name), Own(File), NONE]),
        Kind::GlobalLocation => (37, &[Header(0), Own(Variable), Own(Expression)]),
    }
}
