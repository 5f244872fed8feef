//! A struct as the host that fills it sees it.

use crate::{Layout, Module, Primitive, Scalar, Type};

/// The most fields that are listed for a type.
const MAX_FIELDS: usize = 1 << 14;

/// The numbers in a struct, through all its nested structs and arrays.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    size: u64,
    fields: Vec<RecordField>,
}

/// Numbers of one type that follow each other in a [`Record`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordField {
    /// The way to it in the source, such as `corner[1].x`, if that is known.
    pub name: String,
    /// The bytes before it.
    pub offset: u64,
    /// The type of each number.
    pub scalar: Primitive,
    /// More than one for a vector or an array.
    pub count: u64,
}

impl Record {
    /// One of `size` bytes, unless a field would not lie within those, after the one before it.
    pub fn new(size: u64, fields: Vec<RecordField>) -> Option<Self> {
        let end_of = |start: u64, field: &RecordField| {
            let bytes = field.count.checked_mul((field.scalar.bits() / 8).into())?;
            field.offset.checked_add(bytes).filter(|&end| start <= field.offset && end <= size)
        };
        fields.iter().try_fold(0, end_of).map(|_| Self { size, fields })
    }

    /// By the type alone, which has no names and does not tell signs. It must hold only numbers.
    pub fn of(module: &Module, layout: &Layout, ty: Type) -> Option<Self> {
        let (mut fields, mut pending, mut steps) = (Vec::new(), vec![(0_u64, ty)], 0);
        while let Some((offset, ty)) = pending.pop() {
            let (lane, count) = match module.element(ty) {
                Some(element @ Type::Scalar(_)) => (element, module.member_count(ty)),
                _ => (ty, 1),
            };
            if let Type::Scalar(lane) = lane {
                let lane = if let Scalar::Pointer(_) = lane {
                    Scalar::Int(8 * layout.extent(lane.into()).size as u16)
                } else {
                    lane
                };
                let scalar = Primitive::numbers().find(|number| number.scalar() == lane)?;
                fields.push(RecordField { name: String::new(), offset, scalar, count });
                continue;
            }
            steps = module.member_count(ty).checked_add(steps).filter(|&steps| steps <= MAX_FIELDS as u64)?;
            for index in (0..module.member_count(ty)).rev() {
                pending.push((offset.checked_add(layout.offset(ty, index))?, module.member(ty, index)?));
            }
        }
        Self::new(layout.extent(ty).size, fields)
    }

    /// Its bytes, padding included.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Its fields, in the order of their offsets.
    pub fn fields(&self) -> &[RecordField] {
        &self.fields
    }

    /// The offset and the field of each number.
    pub fn numbers(&self) -> impl Iterator<Item = (u64, &RecordField)> {
        self.fields.iter().flat_map(|field| {
            (0..field.count).map(move |index| (field.offset + index * u64::from(field.scalar.bits() / 8), field))
        })
    }
}
