//! The table of types.

use super::stream::{BlockKind, Record, Stream, characters};
use super::{AddressSpaces, Error, IndexSet, Options};
use cranelift_entity::PrimaryMap;
use kernlib_ir::builder::{I8, instructions};
use kernlib_ir::{Aggregate, AggregateId, Body, Format, Function, Module, Op, Scalar, Type};
use rustc_hash::FxHashMap;

pub const BLOCK: BlockKind = BlockKind::plain(17);

pub const COUNT: u32 = 1;
pub const VOID: u32 = 2;
pub const FLOAT: u32 = 3;
pub const DOUBLE: u32 = 4;
pub const INTEGER: u32 = 7;
const TYPED_POINTER: u32 = 8;
pub const HALF: u32 = 10;
pub const ARRAY: u32 = 11;
pub const VECTOR: u32 = 12;
pub const METADATA: u32 = 16;
pub const UNNAMED_STRUCT: u32 = 18;
pub const NAME: u32 = 19;
pub const NAMED_STRUCT: u32 = 20;
pub const FUNCTION: u32 = 21;
pub const POINTER: u32 = 25;
pub const TARGET_TYPE: u32 = 26;

pub const FIRST_RELEASE_WITH_TARGET_TYPES: u32 = 16;

/// The types so far, each after those that it refers to. Types that LLVM cannot tell apart have one id.
pub struct Types<'a> {
    address_spaces: AddressSpaces,
    pub has_typed_pointers: bool,
    entries: IndexSet<(Option<&'a str>, Record)>,
    aggregates: PrimaryMap<AggregateId, u64>,
    known: FxHashMap<Type, u64>,
}

impl<'a> Types<'a> {
    pub fn new(module: &'a Module, options: &Options) -> Result<Self, Error> {
        let mut types = Self {
            address_spaces: options.address_spaces,
            has_typed_pointers: options.has_typed_pointers(),
            entries: IndexSet::default(),
            aggregates: PrimaryMap::new(),
            known: FxHashMap::default(),
        };
        for aggregate in module.aggregates().values() {
            let id = match aggregate {
                &Aggregate::Array(element, length) => {
                    let element = types.id(element);
                    types.add(None, Record::new(ARRAY, [length, element]))
                }
                Aggregate::Struct { name, fields, packed } => types.record(name.as_deref(), fields, *packed),
                Aggregate::Handle { name, .. } if options.release < FIRST_RELEASE_WITH_TARGET_TYPES => {
                    return Err(Error::Handle { name: name.clone(), release: options.release });
                }
                Aggregate::Handle { name, types: parameters, numbers } => {
                    let ids = parameters.iter().map(|parameter| types.results(parameter.as_slice()));
                    let mut record = Record::new(TARGET_TYPE, [parameters.len() as u64].into_iter().chain(ids));
                    record.operands.extend(numbers.iter().map(|&number| number.into()));
                    types.add(Some(name), record)
                }
            };
            types.aggregates.push(id);
        }
        Ok(types)
    }

    pub fn id(&mut self, ty: Type) -> u64 {
        if let Some(&id) = self.known.get(&ty) {
            return id;
        }
        let record = match ty {
            Type::Aggregate(aggregate) => return self.aggregates[aggregate],
            Type::Vector(lane, lanes) => Record::new(VECTOR, [lanes.into(), self.id(lane.into())]),
            Type::Scalar(Scalar::Int(bits)) => Record::new(INTEGER, [bits.into()]),
            Type::Scalar(Scalar::Float(Format::Half)) => Record::new(HALF, []),
            Type::Scalar(Scalar::Float(Format::Single)) => Record::new(FLOAT, []),
            Type::Scalar(Scalar::Float(Format::Double)) => Record::new(DOUBLE, []),
            Type::Scalar(Scalar::Pointer(_)) if self.has_typed_pointers => return self.pointing_to(ty, I8),
            Type::Scalar(Scalar::Pointer(space)) => Record::new(POINTER, [self.address_spaces.number(space).into()]),
        };
        let id = self.add(None, record);
        self.known.insert(ty, id);
        id
    }

    /// The id of `ty`. If that is a typed pointer, it points to a `pointee`.
    pub fn pointing_to(&mut self, ty: Type, pointee: Type) -> u64 {
        match ty {
            Type::Scalar(Scalar::Pointer(space)) if self.has_typed_pointers => {
                let pointee = self.id(pointee);
                self.typed_pointer(pointee, self.address_spaces.number(space))
            }
            _ => self.id(ty),
        }
    }

    /// A pointer to the type with the id `pointee`.
    pub fn typed_pointer(&mut self, pointee: u64, space: u32) -> u64 {
        self.add(None, Record::new(TYPED_POINTER, [pointee, space.into()]))
    }

    /// The one type that stands for all of a function's `results`.
    pub fn results(&mut self, results: &[Type]) -> u64 {
        match results {
            [] => self.add(None, Record::new(VOID, [])),
            &[result] => self.id(result),
            _ => self.record(None, results, false),
        }
    }

    pub fn function(&mut self, function: &Function) -> u64 {
        let result = self.results(&function.signature.results);
        let mut record = Record::new(FUNCTION, [function.variadic.into(), result]);
        for (index, &param) in function.signature.params.iter().enumerate() {
            let pointee = self.has_typed_pointers.then(|| pointee_of(function, index)).flatten();
            record.operands.push(self.pointing_to(param, pointee.unwrap_or(I8)));
        }
        self.add(None, record)
    }

    /// The type of the intrinsics that describe a variable to a debugger.
    pub fn describer(&mut self) -> u64 {
        let (result, note) = (self.results(&[]), self.add(None, Record::new(METADATA, [])));
        self.add(None, Record::new(FUNCTION, [0, result, note, note, note]))
    }

    pub fn write(self, stream: &mut Stream) {
        let count = Record::new(COUNT, [self.entries.len() as u64]);
        let entries = self.entries.into_iter().flat_map(|(name, record)| {
            name.map(|name| Record::new(NAME, characters(name))).into_iter().chain([record])
        });
        stream.block(&BLOCK, [count].into_iter().chain(entries));
    }

    fn record(&mut self, name: Option<&'a str>, fields: &[Type], packed: bool) -> u64 {
        let code = if name.is_some() { NAMED_STRUCT } else { UNNAMED_STRUCT };
        let record = Record::new(code, [packed.into()].into_iter().chain(fields.iter().map(|&ty| self.id(ty))));
        self.add(name, record)
    }

    fn add(&mut self, name: Option<&'a str>, record: Record) -> u64 {
        self.entries.insert_full((name, record)).0 as u64
    }
}

/// The type of what `function` reaches through the parameter at `index`.
fn pointee_of(function: &Function, index: usize) -> Option<Type> {
    let body = function.body.as_ref()?;
    let param = body.blocks[Body::ENTRY].params[index];
    instructions(body).filter(|inst| inst.args.first() == Some(&param)).find_map(|inst| match inst.op {
        Op::Load { .. } => Some(body.values.ty(inst.results[0])),
        Op::Store { .. } => Some(body.values.ty(inst.args[1])),
        Op::Offset(element) => Some(element),
        _ => None,
    })
}
