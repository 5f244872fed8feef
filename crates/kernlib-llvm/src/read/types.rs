//! The table of types.

use super::error::{Error, Result, ensure, item, unsupported};
use super::stream::{Record, text};
use crate::bitcode::AddressSpaces;
use crate::bitcode::types as code;
use kernlib_ir::builder::width;
use kernlib_ir::{AddressSpace, Aggregate, Format, Module, Scalar, Type};

const OPAQUE_STRUCT: u32 = 6;
const TYPED_POINTER: u32 = 8;
const BYTE: u32 = 27;

const MAX_INTEGER_BITS: u64 = 1024;
const MAX_LANES: u64 = 1024;
const MAX_NESTING: u32 = 200;

/// A type of LLVM's, as the IR holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Held {
    pub ty: Type,
    pub exact: Exact,
}

/// What the IR's type does not tell of LLVM's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exact {
    /// Nothing.
    Same,
    /// Each lane has this many bits, up to 63. Those above them are zero.
    Narrow(u32),
    /// It is one integer of this many bits, in lanes of 64, the lowest first. Those above them are zero.
    Wide(u32),
    /// It is the aggregate with this id, some of whose members are not [`Same`](Self::Same).
    Members(u64),
}

impl From<Type> for Held {
    fn from(ty: Type) -> Self {
        Self { ty, exact: Exact::Same }
    }
}

impl Held {
    /// An integer of any width.
    pub fn int(bits: u32) -> Self {
        match bits {
            1 | 8 | 16 | 32 | 64 => Type::int(bits as u16).into(),
            ..64 => Self { ty: Type::int(bits.next_power_of_two().max(8) as u16), exact: Exact::Narrow(bits) },
            _ => Self { ty: Type::Vector(Scalar::Int(64), bits.div_ceil(64) as u16), exact: Exact::Wide(bits) },
        }
    }

    /// The bits in each of LLVM's lanes.
    pub fn bits(self) -> u32 {
        if let Exact::Narrow(bits) | Exact::Wide(bits) = self.exact { bits } else { width(self.ty) }
    }

    pub fn is_wide(self) -> bool {
        matches!(self.exact, Exact::Wide(_))
    }

    /// The number of LLVM's lanes, if it is a vector.
    pub fn lanes(self) -> Option<u16> {
        if let Type::Vector(_, lanes) = self.ty { Some(lanes).filter(|_| !self.is_wide()) } else { None }
    }

    /// The type of each of them.
    pub fn lane(self) -> Self {
        match self.ty {
            Type::Vector(lane, _) if !self.is_wide() => Self { ty: lane.into(), ..self },
            _ => self,
        }
    }

    /// A vector of it, or itself.
    pub fn with_lanes(self, lanes: Option<u16>) -> Result<Self> {
        match (self.ty, lanes) {
            (_, None) => Ok(self),
            (Type::Scalar(lane), Some(lanes)) => Ok(Self { ty: Type::Vector(lane, lanes), ..self }),
            _ => unsupported("vectors of integers of over 64 bits"),
        }
    }
}

/// What a function takes and gives. A parameter that is metadata is left out.
#[derive(Clone, Debug, PartialEq)]
pub struct Prototype {
    pub params: Vec<Held>,
    pub result: Option<Held>,
    pub variadic: bool,
}

enum Entry {
    Value {
        held: Held,
        members: Vec<Held>,
        nesting: u32,
    },
    Function(Prototype),
    Void,
    /// One that a module may list, but not compute with.
    Other(String),
}

pub struct Types {
    entries: Vec<Entry>,
    spaces: AddressSpaces,
}

impl Types {
    pub fn read<'a>(
        records: impl Iterator<Item = &'a Record<'a>>,
        spaces: AddressSpaces,
        module: &mut Module,
    ) -> Result<Self> {
        let (mut types, mut name) = (Self { entries: Vec::new(), spaces }, None);
        for record in records {
            match record.code {
                code::COUNT => {}
                code::NAME => name = Some(text(&record.operands)),
                _ => match types.entry(record, &mut name, module) {
                    Err(Error::Unsupported(what)) => types.entries.push(Entry::Other(what)),
                    entry => types.entries.push(entry?),
                },
            }
        }
        Ok(types)
    }

    pub fn value(&self, id: u64) -> Result<Held> {
        match self.get(id)? {
            Entry::Value { held, .. } => Ok(*held),
            Entry::Other(what) => unsupported(what),
            _ => Err(Error::Damaged("a value has a type that no value can")),
        }
    }

    pub fn prototype(&self, id: u64) -> Result<&Prototype> {
        match self.get(id)? {
            Entry::Function(prototype) => Ok(prototype),
            Entry::Other(what) => unsupported(what),
            _ => Err(Error::Damaged("a function has the type of something else")),
        }
    }

    /// The type of the member of `whole` at `index`.
    pub fn member(&self, module: &Module, whole: Held, index: u64) -> Result<Held> {
        let ty = module.member(whole.ty, index).ok_or(Error::Damaged("an index is past the last member"))?;
        match whole.exact {
            Exact::Members(id) => match self.get(id)? {
                // An array lists its one type once.
                Entry::Value { members, .. } => Ok(members[index.min(members.len() as u64 - 1) as usize]),
                _ => Ok(ty.into()),
            },
            exact => Ok(Held { ty, exact }),
        }
    }

    pub fn space(&self, number: u64) -> Result<AddressSpace> {
        use AddressSpace::*;
        let mut named = [Private, Global, Constant, Local, Generic].into_iter();
        match (named.find(|&space| u64::from(self.spaces.number(space)) == number), u8::try_from(number)) {
            (Some(space), _) => Ok(space),
            (None, Ok(number)) => Ok(Numbered(number)),
            _ => unsupported(format!("the address space {number}")),
        }
    }

    fn get(&self, id: u64) -> Result<&Entry> {
        item(&self.entries, id, "a type does not exist")
    }

    fn entry(&self, record: &Record, name: &mut Option<String>, module: &mut Module) -> Result<Entry> {
        let mut operands = record.cursor();
        let float = |format| Type::from(Scalar::Float(format)).into();
        let held: Held = match record.code {
            code::VOID => return Ok(Entry::Void),
            code::HALF => float(Format::Half),
            code::FLOAT => float(Format::Single),
            code::DOUBLE => float(Format::Double),
            code::INTEGER | BYTE => match operands.next()? {
                bits @ 1..=MAX_INTEGER_BITS => Held::int(bits as u32),
                bits => return unsupported(format!("integers of {bits} bits")),
            },
            code::POINTER => Type::pointer(self.space(operands.next()?)?).into(),
            TYPED_POINTER => Type::pointer(self.space(record.optional(1))?).into(),
            code::TARGET_TYPE => Type::pointer(space_of_handle(&name.take().unwrap_or_default())).into(),
            code::VECTOR => match operands.array()? {
                [lanes @ 1..=MAX_LANES, lane] if operands.optional() == 0 => {
                    self.value(lane)?.with_lanes(Some(lanes as u16))?
                }
                _ => return unsupported("vectors of over 1,024 lanes, or of no fixed length"),
            },
            code::FUNCTION => {
                let [variadic, result] = operands.array()?;
                let result = if let Entry::Void = self.get(result)? { None } else { Some(self.value(result)?) };
                let params = operands.0.iter().map(|&id| self.value(id)).collect::<Result<_>>()?;
                return Ok(Entry::Function(Prototype { params, result, variadic: variadic != 0 }));
            }
            code::ARRAY => {
                let [length, element] = operands.array()?;
                return self.aggregate(&[element], true, module, |types| Aggregate::Array(types[0], length));
            }
            code::UNNAMED_STRUCT | code::NAMED_STRUCT | OPAQUE_STRUCT => {
                let (packed, name) = (operands.next()? != 0, name.take());
                let is_stored = record.code != code::UNNAMED_STRUCT;
                return self.aggregate(operands.0, is_stored, module, |fields| Aggregate::Struct {
                    name,
                    fields,
                    packed,
                });
            }
            code::METADATA => return unsupported("metadata as an argument"),
            code => return unsupported(format!("LLVM's type {code}, which is no type of OpenCL C")),
        };
        Ok(Entry::Value { held, members: Vec::new(), nesting: 0 })
    }

    /// One that `is_stored` must have LLVM's layout, which a wide integer's lanes do not keep.
    fn aggregate(
        &self,
        ids: &[u64],
        is_stored: bool,
        module: &mut Module,
        make: impl FnOnce(Vec<Type>) -> Aggregate,
    ) -> Result<Entry> {
        let members = ids.iter().map(|&id| self.value(id)).collect::<Result<Vec<_>>>()?;
        if is_stored && members.iter().any(|member| member.is_wide()) {
            return unsupported("arrays and structs that hold integers of over 64 bits");
        }
        let nesting_of = |&id| if let Ok(Entry::Value { nesting, .. }) = self.get(id) { *nesting } else { 0 };
        let nesting = 1 + ids.iter().map(nesting_of).max().unwrap_or(0);
        ensure(nesting <= MAX_NESTING, "types nest over 200 deep")?;
        let is_same = members.iter().all(|member| member.exact == Exact::Same);
        let exact = if is_same { Exact::Same } else { Exact::Members(self.entries.len() as u64) };
        let ty = module.intern(make(members.iter().map(|member| member.ty).collect()));
        Ok(Entry::Value { held: Held { ty, exact }, members, nesting })
    }
}

/// Events, samplers and images are the pointers that they were before release 17.
fn space_of_handle(name: &str) -> AddressSpace {
    match name {
        "spirv.Event" | "spirv.DeviceEvent" | "spirv.Queue" | "spirv.ReserveId" => AddressSpace::Private,
        "spirv.Sampler" => AddressSpace::Constant,
        _ => AddressSpace::Global,
    }
}
