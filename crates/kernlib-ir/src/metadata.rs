//! Notes for runtimes, optimisers and debuggers. They never change what code computes.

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
}

impl Metadata {
    /// A 32-bit integer.
    pub fn int(value: u32) -> Self {
        Self::Constant(Type::int(32), Constant::Bits(value.into()))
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
