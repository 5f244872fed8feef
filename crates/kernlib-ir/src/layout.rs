//! The members of types, and where OpenCL C puts them in memory.

use crate::{Aggregate, AggregateId, Module, Scalar, Type};
use cranelift_entity::PrimaryMap;

impl Module {
    /// The fields of `ty`, if it is a struct.
    pub fn fields(&self, ty: Type) -> Option<&[Type]> {
        match self.aggregate(ty)? {
            Aggregate::Struct { fields, .. } => Some(fields),
            _ => None,
        }
    }

    /// The type of every member of `ty`, if it is an array or a vector.
    pub fn element(&self, ty: Type) -> Option<Type> {
        match (ty, self.aggregate(ty)) {
            (Type::Vector(lane, _), _) => Some(lane.into()),
            (_, Some(Aggregate::Array(element, _))) => Some(*element),
            _ => None,
        }
    }

    /// The number of lanes, elements or fields of `ty`.
    pub fn member_count(&self, ty: Type) -> u64 {
        match (ty, self.aggregate(ty)) {
            (Type::Vector(_, lanes), _) => lanes.into(),
            (_, Some(Aggregate::Array(_, count))) => *count,
            _ => self.fields(ty).map_or(0, |fields| fields.len() as u64),
        }
    }

    /// The type of the member of `ty` at `index`, if there is one.
    pub fn member(&self, ty: Type, index: u64) -> Option<Type> {
        if index >= self.member_count(ty) {
            return None;
        }
        self.element(ty).or_else(|| Some(self.fields(ty)?[index as usize]))
    }

    fn aggregate(&self, ty: Type) -> Option<&Aggregate> {
        if let Type::Aggregate(id) = ty { self.aggregates().get(id) } else { None }
    }
}

/// The room that a type takes. Numbers too large to count stay at `u64::MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// Its bytes, padding included.
    pub size: u64,
    /// Its alignment in bytes.
    pub align: u64,
    /// The scalars in it. A handle is one.
    pub scalars: u64,
}

/// Where the members of a module's types lie in memory.
pub struct Layout<'a> {
    module: &'a Module,
    pointer_bytes: u64,
    /// Each aggregate's extent and, for a struct, its fields' offsets.
    aggregates: PrimaryMap<AggregateId, (Extent, Vec<u64>)>,
}

impl<'a> Layout<'a> {
    /// The layout on a machine whose pointers and handles take `pointer_bytes`.
    pub fn new(module: &'a Module, pointer_bytes: u64) -> Self {
        let mut layout = Self { module, pointer_bytes, aggregates: PrimaryMap::new() };
        for aggregate in module.aggregates().values() {
            let measured = layout.measure(aggregate);
            layout.aggregates.push(measured);
        }
        layout
    }

    /// The room that `ty` takes.
    pub fn extent(&self, ty: Type) -> Extent {
        let (lane, scalars) = match ty {
            Type::Aggregate(id) => return self.aggregates[id].0,
            Type::Scalar(lane) | Type::Vector(lane, _) => (lane, u64::from(ty.lanes())),
        };
        let size = self.scalar_bytes(lane) * scalars.next_power_of_two();
        Extent { size, align: size, scalars }
    }

    /// The distance in bytes from the start of `ty` to its member at `index`, which exists.
    pub fn offset(&self, ty: Type, index: u64) -> u64 {
        match (self.module.element(ty), ty) {
            (Some(element), _) => self.extent(element).size.wrapping_mul(index),
            (None, Type::Aggregate(id)) => self.aggregates[id].1[index as usize],
            (None, _) => 0,
        }
    }

    fn scalar_bytes(&self, scalar: Scalar) -> u64 {
        scalar.bits().map_or(self.pointer_bytes, |bits| bits.div_ceil(8).next_power_of_two().into())
    }

    fn measure(&self, aggregate: &Aggregate) -> (Extent, Vec<u64>) {
        let round_up = |size: u64, align| size.checked_next_multiple_of(align).unwrap_or(u64::MAX);
        let mut offsets = Vec::new();
        let extent = match *aggregate {
            Aggregate::Array(element, count) => {
                let Extent { size, align, scalars } = self.extent(element);
                Extent { size: size.saturating_mul(count), align, scalars: scalars.saturating_mul(count) }
            }
            Aggregate::Struct { ref fields, packed, .. } => {
                let mut whole = Extent { size: 0, align: 1, scalars: 0 };
                for field in fields.iter().map(|&field| self.extent(field)) {
                    let align = if packed { 1 } else { field.align };
                    let offset = round_up(whole.size, align);
                    offsets.push(offset);
                    whole.size = offset.saturating_add(field.size);
                    whole.align = whole.align.max(align);
                    whole.scalars = whole.scalars.saturating_add(field.scalars);
                }
                Extent { size: round_up(whole.size, whole.align), ..whole }
            }
            Aggregate::Handle { .. } => self.extent(Type::CODE_POINTER),
        };
        (extent, offsets)
    }
}
