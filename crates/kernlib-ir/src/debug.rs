//! What a debugger is told of the source: entries after DWARF's, which may refer to each other in cycles.

use crate::Metadata;
use cranelift_entity::entity_impl;

/// A handle to an [`Entry`] of a module.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EntryId(u32);
entity_impl!(EntryId, "entry");

/// One thing in the source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Entry {
    /// What it is.
    pub kind: Kind,
    /// Whether it differs even from an entry that says the same.
    pub distinct: bool,
    /// What is known of it. An absent field is zero or null.
    pub fields: Vec<(Field, Metadata)>,
}

impl Entry {
    /// An entry without fields.
    pub fn new(kind: Kind) -> Self {
        let distinct = matches!(kind, Kind::Loop | Kind::Unit | Kind::Block | Kind::GlobalVariable);
        Self { kind, distinct, fields: Vec::new() }
    }

    /// The entry with one more field, unless `value` is null.
    #[must_use]
    pub fn with(mut self, field: Field, value: impl Into<Metadata>) -> Self {
        self.fields.extend(Some((field, value.into())).filter(|(_, value)| *value != Metadata::Null));
        self
    }

    /// The values of `field`, in order.
    pub fn values(&self, field: Field) -> impl Iterator<Item = &Metadata> {
        self.fields.iter().filter(move |(key, _)| *key == field).map(|(_, value)| value)
    }
}

/// What an entry stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A loop, whose `Item`s are hints to the optimiser.
    Loop,
    /// A line and a column.
    Location,
    /// A unit of compilation.
    Unit,
    /// A source file.
    File,
    /// A namespace.
    Namespace,
    /// A block of statements.
    Block,
    /// The part of a block that is in another file, or that is told from another on its line.
    BlockPart,
    /// A function's declaration or definition.
    Function,
    /// A `using` declaration or directive.
    Import,
    /// A parameter or a variable of a function.
    LocalVariable,
    /// A variable outside any function.
    GlobalVariable,
    /// Such a variable, with the expression that finds it.
    GlobalLocation,
    /// A DWARF expression, whose `Item`s are its operations and their operands.
    Expression,
    /// A number's type.
    BasicType,
    /// A pointer, a qualified type, a typedef, a member or a base class.
    DerivedType,
    /// A struct, a union, an enumeration, an array or a vector.
    CompositeType,
    /// A function's type.
    FunctionType,
    /// A constant of an enumeration.
    Enumerator,
    /// A dimension of an array.
    Subrange,
    /// A template's type parameter.
    TemplateType,
    /// Any other parameter of a template.
    TemplateValue,
}

/// What an entry may say. Tags, encodings and languages are DWARF's numbers, and flags are LLVM's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "as in DWARF and in LLVM's debug metadata")]
pub enum Field {
    /// One more than the number, so that zero is none.
    AddressSpace,
    Argument,
    Checksum,
    ChecksumKind,
    Column,
    Count,
    Declaration,
    Directory,
    Discriminator,
    Elements,
    Encoding,
    Entity,
    Enumerations,
    Expression,
    File,
    Flags,
    FunctionFlags,
    Globals,
    Imports,
    InlinedAt,
    IsDefinition,
    IsLocal,
    /// Unlike the others, it may be given several times.
    Item,
    Language,
    Line,
    LinkageName,
    LowerBound,
    Name,
    Offset,
    Producer,
    Scope,
    ScopeLine,
    Size,
    Tag,
    TemplateParameters,
    Type,
    Unit,
    Value,
    Variable,
    Variables,
}
