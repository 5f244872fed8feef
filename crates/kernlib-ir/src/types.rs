//! The types of values. Integers have no sign here: operations do.

use cranelift_entity::entity_impl;

/// An IEEE 754 binary format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Format {
    /// binary16.
    Half,
    /// binary32.
    Single,
    /// binary64.
    Double,
}

impl Format {
    /// The width in bits.
    pub const fn bits(self) -> u32 {
        match self {
            Self::Half => 16,
            Self::Single => 32,
            Self::Double => 64,
        }
    }

    /// The stored bits of the significand, without its leading one.
    pub const fn fraction_bits(self) -> u32 {
        match self {
            Self::Half => 10,
            Self::Single => 23,
            Self::Double => 52,
        }
    }

    /// The exponent of the largest finite number, which is also the bias.
    pub const fn max_exponent(self) -> i32 {
        (1 << (self.bits() - self.fraction_bits() - 2)) - 1
    }

    /// The bits of the number of this format nearest to `value`, ties to even.
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Self::Half => half::f16::from_f32(narrow_to_odd(value)).to_bits().into(),
            Self::Single => (value as f32).to_bits().into(),
            Self::Double => value.to_bits(),
        }
    }

    /// The number that `bits` stand for.
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::Half => half::f16::from_bits(bits as u16).into(),
            Self::Single => f32::from_bits(bits as u32).into(),
            Self::Double => f64::from_bits(bits),
        }
    }
}

/// Rounds to the neighbour with an odd last bit, so that a second rounding sees whether anything was lost.
/// `half::f16::from_f64` rounds twice without this care.
fn narrow_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value || value.is_nan() {
        return nearest;
    }
    let toward_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(toward_zero | 1)
}

/// Where a pointer points, in OpenCL's terms. Each writer knows its target's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum AddressSpace {
    /// A work-item's own memory.
    Private,
    /// Memory that all work-items share.
    Global,
    /// Read-only global memory.
    Constant,
    /// A work-group's memory.
    Local,
    /// Any of private, global and local.
    Generic,
    /// A space that OpenCL has no name for, by the target's number.
    Numbered(u8),
}

/// The type of one lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// An integer of this many bits. One bit is a truth value.
    Int(u16),
    /// A floating-point number.
    Float(Format),
    /// A pointer. What it points to is said by each access.
    Pointer(AddressSpace),
}

impl Scalar {
    /// A truth value.
    pub const BOOL: Self = Self::Int(1);

    /// The width in bits, unless it is a pointer, whose width is the target's.
    pub const fn bits(self) -> Option<u32> {
        match self {
            Self::Int(bits) => Some(bits as u32),
            Self::Float(format) => Some(format.bits()),
            Self::Pointer(_) => None,
        }
    }
}

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// One number or pointer.
    Scalar(Scalar),
    /// This many lanes. Arithmetic acts on each.
    Vector(Scalar, u16),
    /// An entry of the module's table of aggregates.
    Aggregate(AggregateId),
}

impl Type {
    /// A truth value.
    pub const BOOL: Self = Self::Scalar(Scalar::BOOL);

    /// The address of a function.
    pub const CODE_POINTER: Self = Self::pointer(AddressSpace::Numbered(0));

    /// An integer of `bits` bits.
    pub const fn int(bits: u16) -> Self {
        Self::Scalar(Scalar::Int(bits))
    }

    /// A pointer into `space`.
    pub const fn pointer(space: AddressSpace) -> Self {
        Self::Scalar(Scalar::Pointer(space))
    }

    /// A vector of `lanes` scalars, or the scalar itself for one lane.
    pub const fn of(scalar: Scalar, lanes: u16) -> Self {
        if lanes == 1 { Self::Scalar(scalar) } else { Self::Vector(scalar, lanes) }
    }

    /// The type of each lane, unless this is an aggregate.
    pub const fn scalar(self) -> Option<Scalar> {
        match self {
            Self::Scalar(scalar) | Self::Vector(scalar, _) => Some(scalar),
            Self::Aggregate(_) => None,
        }
    }

    /// The lanes of a vector; one for any other type.
    pub const fn lanes(self) -> u16 {
        match self {
            Self::Vector(_, lanes) => lanes,
            _ => 1,
        }
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

/// A handle to an [`Aggregate`] of a module.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AggregateId(u32);
entity_impl!(AggregateId, "aggregate");

/// A type that is neither a scalar nor a vector. It refers only to aggregates made before it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Aggregate {
    /// This many elements.
    Array(Type, u64),
    /// A record.
    Struct {
        /// Records of different names are different types.
        name: Option<String>,
        /// The fields in order.
        fields: Vec<Type>,
        /// Whether there is no padding between the fields.
        packed: bool,
    },
    /// Something that only the runtime can look into, such as an image or an event.
    Handle {
        /// The kind of thing.
        name: String,
        /// The types that tell it from others of its kind. `None` is C's `void`.
        types: Vec<Option<Type>>,
        /// The numbers that do.
        numbers: Vec<u32>,
    },
}
