//! OpenCL C's types, as far as the signatures of builtins need them.

use super::Platform;
use kernlib_ir::{AddressSpace, Primitive, Type};
use std::fmt;

/// The lane counts of OpenCL C's scalars and vectors.
pub const WIDTHS: [u16; 6] = [1, 2, 3, 4, 8, 16];

/// A type that is not a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    /// A scalar, or a vector of this many lanes.
    Lanes(Primitive, u16),
    /// `size_t`, which is mangled as the platform's [`size`](Platform::size).
    Size,
    /// `atomic_int` and its like. `atomic_flag` is `atomic_int`.
    Atomic(Primitive),
    /// `event_t`.
    Event,
    /// The enumeration of this name, held in an `int`.
    Enum(&'static str),
}

/// What a pointer may do with its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// It has no qualifier.
    Plain,
    /// `const`.
    Const,
    /// `volatile`.
    Volatile,
}

/// The type of a parameter or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ClType {
    /// The object itself.
    Value(Object),
    /// A pointer to it.
    Pointer(AddressSpace, Access, Object),
    /// `void *` or `const void *`.
    VoidPointer(AddressSpace, Access),
}

impl ClType {
    /// `size_t`.
    pub const SIZE: Self = Self::Value(Object::Size);
    /// `event_t`.
    pub const EVENT: Self = Self::Value(Object::Event);
    /// `memory_order`.
    pub const ORDER: Self = Self::Value(Object::Enum("memory_order"));
    /// `memory_scope`.
    pub const SCOPE: Self = Self::Value(Object::Enum("memory_scope"));
    /// `int`.
    pub const INT: Self = Self::of(Primitive::Int, 1);
    /// `uint`.
    pub const UINT: Self = Self::of(Primitive::UInt, 1);

    /// A vector of `lanes` elements, or the scalar for one lane.
    pub const fn of(element: Primitive, lanes: u16) -> Self {
        Self::Value(Object::Lanes(element, lanes))
    }

    /// The IR type that holds it.
    pub fn ir(self, platform: &Platform) -> Type {
        match self {
            Self::Value(Object::Lanes(element, lanes)) => Type::of(element.scalar(), lanes),
            Self::Value(Object::Size) => platform.size.scalar().into(),
            Self::Value(Object::Atomic(element)) => element.scalar().into(),
            Self::Value(Object::Event) => platform.event,
            Self::Value(Object::Enum(_)) => Type::int(32),
            Self::Pointer(space, ..) | Self::VoidPointer(space, _) => Type::pointer(space),
        }
    }
}

impl From<Primitive> for ClType {
    fn from(scalar: Primitive) -> Self {
        Self::of(scalar, 1)
    }
}

/// The alignment in bytes of a scalar or a vector. Three lanes take the room of four.
pub fn alignment(element: Primitive, lanes: u16) -> u32 {
    element.bits().div_ceil(8) * u32::from(lanes.next_power_of_two())
}

/// What follows a name to give a vector's width: nothing for a scalar.
pub(crate) fn width_suffix(lanes: u16) -> String {
    if lanes == 1 { String::new() } else { lanes.to_string() }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Lanes(element, lanes) => write!(f, "{element}{}", width_suffix(lanes)),
            Self::Size => f.write_str("size_t"),
            Self::Atomic(element) => write!(f, "atomic_{element}"),
            Self::Event => f.write_str("event_t"),
            Self::Enum(name) => f.write_str(name),
        }
    }
}

/// The type as OpenCL C writes it.
impl fmt::Display for ClType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (space, access, object): (_, _, &dyn fmt::Display) = match self {
            Self::Value(object) => return object.fmt(f),
            Self::Pointer(space, access, object) => (space, access, object),
            Self::VoidPointer(space, access) => (space, access, &"void"),
        };
        let space = match space {
            AddressSpace::Private => "__private ",
            AddressSpace::Global => "__global ",
            AddressSpace::Constant => "__constant ",
            AddressSpace::Local => "__local ",
            AddressSpace::Generic => "__generic ",
            AddressSpace::Numbered(number) => &format!("__attribute__((address_space({number}))) "),
        };
        write!(f, "{}{space}{object} *", ["", "const ", "volatile "][*access as usize])
    }
}
