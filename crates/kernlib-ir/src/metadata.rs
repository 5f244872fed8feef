//! Notes for runtimes, optimisers and debuggers. They never change what code computes.

use crate::debug::EntryId;
use crate::{Constant, FunctionId, Type};

/// A note.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Metadata {
    /// A gap in a tuple.
    Null,
    /// Text.
    Text(String),
    /// A constant of this type.
    Constant(Type, Constant),
    /// A list of notes.
    Tuple(Vec<Metadata>),
    /// A debug entry of the module.
    Entry(EntryId),
    /// A plain number, which only a field of a debug entry may be.
    Number(u64),
}

impl Metadata {
    /// A 32-bit integer.
    pub fn int(value: u32) -> Self {
        Self::Constant(Type::int(32), Constant::Bits(value.into()))
    }

    /// The attachment that says how often a branch takes each of its edges.
    pub fn branch_weights(if_true: u32, if_false: u32) -> (&'static str, Self) {
        ("prof", Self::Tuple(vec!["branch_weights".into(), Self::int(if_true), Self::int(if_false)]))
    }

    /// A function of the module.
    pub fn function(function: FunctionId) -> Self {
        Self::Constant(Type::CODE_POINTER, Constant::Function(function))
    }
}

impl From<&str> for Metadata {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<u64> for Metadata {
    fn from(number: u64) -> Self {
        Self::Number(number)
    }
}

impl From<EntryId> for Metadata {
    fn from(entry: EntryId) -> Self {
        Self::Entry(entry)
    }
}

/// The notes on one thing, each under the name of its kind. None is bare text or a bare constant.
pub type Attachments = Vec<(&'static str, Metadata)>;

/// Where a debugger finds a variable of the source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Description {
    /// The variable.
    pub variable: Metadata,
    /// How to get it from the operand.
    pub expression: Metadata,
    /// Whether the operand is its address for good, not its value for now.
    pub is_address: bool,
}
