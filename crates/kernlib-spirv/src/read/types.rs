//! SPIR-V's types. They say more than the IR's: what a pointer points to, and what a handle stands for.

use super::binary::{Id, Instruction};
use super::error::{Error, Problem, Result, ensure};
use super::{Environment, Reader, limits, refusal};
use kernlib_ir::{AddressSpace, Aggregate, Extent, Format, Layout, Scalar, Type};
use spirv::{Decoration, Op, StorageClass};

const FIRST_RELEASE_WITH_HANDLE_TYPES: u32 = 17;
/// Before this release, those who link OpenCL C's builtins expect its own handles to be pointers.
const FIRST_RELEASE_WITH_OPENCL_HANDLE_TYPES: u32 = 22;
const MOST_LANES: u32 = 16;

pub struct TypeInfo<'a> {
    pub kind: Kind,
    /// The type of its values, if there are any.
    pub ir: Option<Type>,
    /// Known once all types are.
    pub extent: Option<Extent>,
    depth: u64,
    definition: Instruction<'a>,
}

pub enum Kind {
    Void,
    Scalar,
    /// To this type, unless it is untyped.
    Pointer(Option<Id>),
    /// A vector, a matrix or an array of this type.
    Sequence(Id),
    Struct(Vec<Id>),
    Function {
        result: Id,
        params: Vec<Id>,
    },
    Handle(Handle),
}

/// An image, a sampler, an event, a pipe or the like.
#[derive(Clone)]
pub struct Handle {
    /// The instruction that defines such a type.
    pub opcode: Op,
    /// That instruction's name, without `OpType`.
    pub name: &'static str,
    /// What an image or a cooperative matrix holds, if this is one. `None` is `void`.
    pub elements: Vec<Option<Type>>,
    pub numbers: Vec<u32>,
}

impl Handle {
    /// Where it points, for those who take it for a pointer.
    pub fn space(&self) -> AddressSpace {
        match self.opcode {
            Op::TypeSampler => AddressSpace::Constant,
            Op::TypeEvent | Op::TypeDeviceEvent | Op::TypeQueue | Op::TypeReserveId => AddressSpace::Private,
            _ => AddressSpace::Global,
        }
    }
}

pub fn address_space(storage_class: u32) -> Result<AddressSpace> {
    use StorageClass::*;
    Ok(match StorageClass::from_u32(storage_class).ok_or(Problem::Unknown("storage class", storage_class))? {
        // A kernel's only inputs are the built-in variables, of which a work-item may have a private copy.
        Function | Private | Input => AddressSpace::Private,
        CrossWorkgroup | Image => AddressSpace::Global,
        UniformConstant => AddressSpace::Constant,
        Workgroup => AddressSpace::Local,
        Generic => AddressSpace::Generic,
        _ => return Err(Problem::Shader),
    })
}

/// The space that `ty` points into, if it is a pointer.
pub fn space_of(ty: Type) -> Option<AddressSpace> {
    if let Type::Scalar(Scalar::Pointer(space)) = ty { Some(space) } else { None }
}

pub fn is_float(ty: Type) -> bool {
    matches!(ty.scalar(), Some(Scalar::Float(_)))
}

/// The width of the lanes of `ty`, if they are integers.
pub fn integer_bits(ty: Type) -> Option<u32> {
    if let Some(Scalar::Int(bits)) = ty.scalar() { Some(bits.into()) } else { None }
}

impl<'a> Reader<'a> {
    pub fn define_type(&mut self, inst: Instruction<'a>) -> Result<()> {
        let id = if inst.opcode() == Op::TypeForwardPointer { inst.word(0)? } else { inst.result };
        let (kind, ir) = self.translate_type(&inst).map_err(|problem| match problem {
            Problem::NotA(part, _) if part == id => Problem::RecursiveType,
            _ => problem,
        })?;
        let parts = match &kind {
            Kind::Sequence(element) => std::slice::from_ref(element),
            Kind::Struct(fields) => fields,
            _ => &[],
        };
        let depth = parts.iter().map(|part| self.types[part].depth + 1).max().unwrap_or(0);
        limits::check("the nesting of the type", depth, limits::NESTING)?;
        let forward = self.types.insert(id, TypeInfo { kind, ir, extent: None, depth, definition: inst });
        let completes = |forward: TypeInfo| {
            forward.ir == ir && inst.opcode() != Op::TypeForwardPointer && self.pointee_of(id).is_ok()
        };
        ensure(forward.is_none_or(completes), "it does not agree with an OpTypeForwardPointer")
    }

    fn translate_type(&mut self, inst: &Instruction) -> Result<(Kind, Option<Type>)> {
        let (kind, ir) = match inst.opcode() {
            Op::TypeVoid => return Ok((Kind::Void, None)),
            Op::TypeFunction => {
                let (result, params) = (inst.word(0)?, inst.from(1).to_vec());
                self.result_type(result)?;
                params.iter().try_for_each(|&param| self.ty(param).map(drop))?;
                return Ok((Kind::Function { result, params }, None));
            }
            Op::TypeBool => (Kind::Scalar, Type::BOOL),
            Op::TypeInt => match inst.word(0)? {
                bits @ 1..=64 => (Kind::Scalar, Type::int(bits as u16)),
                _ => return Err(Problem::Invalid("an integer has 1 to 64 bits")),
            },
            Op::TypeFloat => match inst.operands {
                [16] => (Kind::Scalar, Scalar::Float(Format::Half).into()),
                [32] => (Kind::Scalar, Scalar::Float(Format::Single).into()),
                [64] => (Kind::Scalar, Scalar::Float(Format::Double).into()),
                _ => return Err(Problem::Invalid("a float is IEEE 754's, of 16, 32 or 64 bits")),
            },
            Op::TypeVector => match (self.ty(inst.word(0)?)?, inst.word(1)?) {
                (Type::Scalar(lane), lanes @ 2..=MOST_LANES) => {
                    (Kind::Sequence(inst.word(0)?), Type::Vector(lane, lanes as u16))
                }
                _ => return Err(Problem::Invalid("a vector has 2 to 16 scalars")),
            },
            Op::TypeMatrix | Op::TypeArray => {
                let [element, length] = inst.words()?;
                let length = if inst.opcode() == Op::TypeArray { self.integer(length)? } else { length.into() };
                let array = Aggregate::Array(self.ty(element)?, length);
                (Kind::Sequence(element), self.module.intern(array))
            }
            Op::TypeStruct => self.structure(inst.result, self.preamble.name(inst.result), inst.operands)?,
            Op::TypeOpaque => self.structure(inst.result, Some(inst.text(0)?), &[])?,
            Op::TypePointer => {
                let [class, pointee] = inst.words()?;
                self.check_pointee(inst.result, pointee)?;
                (Kind::Pointer(Some(pointee)), self.pointer_into(class)?)
            }
            Op::TypeUntypedPointerKHR => (Kind::Pointer(None), self.pointer_into(inst.word(0)?)?),
            Op::TypeForwardPointer => (Kind::Pointer(None), self.pointer_into(inst.word(1)?)?),
            _ => {
                let handle = self.handle(inst)?;
                let ir = self.handle_type(&handle);
                (Kind::Handle(handle), ir)
            }
        };
        Ok((kind, Some(ir)))
    }

    fn pointer_into(&self, storage_class: u32) -> Result<Type> {
        let is_input = self.form.builtin_variables && storage_class == StorageClass::Input as u32;
        Ok(Type::pointer(if is_input { self.form.spaces.input() } else { address_space(storage_class)? }))
    }

    fn structure(&mut self, id: Id, name: Option<String>, fields: &[Id]) -> Result<(Kind, Type)> {
        let record = Aggregate::Struct {
            name: Some(name.unwrap_or_else(|| "structtype".into())),
            fields: fields.iter().map(|&field| self.ty(field)).collect::<Result<_>>()?,
            packed: self.decorations.has(id, Decoration::CPacked),
        };
        Ok((Kind::Struct(fields.to_vec()), self.module.intern(record)))
    }

    /// Only through a struct may a pointer lead back to itself.
    fn check_pointee(&self, pointer: Id, mut pointee: Id) -> Result<()> {
        for _ in 0..limits::NESTING {
            match self.type_info(pointee)?.kind {
                _ if pointee == pointer => return Err(Problem::RecursiveType),
                Kind::Pointer(Some(next)) | Kind::Sequence(next) => pointee = next,
                _ => return Ok(()),
            }
        }
        Err(Problem::Limit("the nesting of the type", limits::NESTING))
    }

    fn handle(&self, inst: &Instruction) -> Result<Handle> {
        let (elements, numbers) = match inst.opcode() {
            Op::TypeImage => {
                let [element, dimension, depth, arrayed, multisampled, sampled, format] = inst.words()?;
                let access = inst.word(7).unwrap_or(0);
                (
                    vec![self.result_type(element)?],
                    vec![dimension, depth, arrayed, multisampled, sampled, format, access],
                )
            }
            Op::TypeSampledImage => {
                let image = self
                    .handle_of(inst.word(0)?, Op::TypeImage)
                    .ok_or(Problem::NotA(inst.word(0)?, "an image type"))?;
                (image.elements.clone(), image.numbers.clone())
            }
            Op::TypeCooperativeMatrixKHR => {
                let [element, numbers @ ..] = inst.words::<5>()?;
                let numbers = numbers.iter().map(|&number| Ok(self.integer(number)? as u32));
                (vec![Some(self.ty(element)?)], numbers.collect::<Result<_>>()?)
            }
            Op::TypePipe => (vec![], vec![inst.word(0)?]),
            Op::TypeSampler
            | Op::TypeEvent
            | Op::TypeDeviceEvent
            | Op::TypeReserveId
            | Op::TypeQueue
            | Op::TypePipeStorage
            | Op::TypeNamedBarrier => (vec![], vec![]),
            _ => return Err(refusal(inst)),
        };
        ensure(elements.iter().flatten().all(|ty| matches!(ty, Type::Scalar(_))), "its elements are not scalars")?;
        Ok(Handle { opcode: inst.opcode(), name: &inst.grammar.opname["Type".len()..], elements, numbers })
    }

    fn handle_type(&mut self, handle: &Handle) -> Type {
        let is_opencls =
            self.options.environment != Environment::SpirvIr && handle.opcode != Op::TypeCooperativeMatrixKHR;
        let since = if is_opencls { FIRST_RELEASE_WITH_OPENCL_HANDLE_TYPES } else { FIRST_RELEASE_WITH_HANDLE_TYPES };
        let has_handle_types = self.is_for_llvm() && self.options.release.major() >= since;
        if !has_handle_types || handle.opcode == Op::TypePipeStorage {
            return Type::pointer(handle.space());
        }
        let Handle { elements: types, numbers, name, .. } = handle.clone();
        self.module.intern(Aggregate::Handle { name: format!("spirv.{name}"), types, numbers })
    }

    pub fn measure_types(&mut self, pointer_bits: u32) -> Result<(), Error> {
        let layout = Layout::new(&self.module, (pointer_bits / 8).into());
        self.types.values_mut().for_each(|info| info.extent = info.ir.map(|ty| layout.extent(ty)));
        let too_large =
            self.types.values().filter(|info| info.extent.is_some_and(|extent| extent.size > limits::TYPE_BYTES));
        let first = too_large.map(|info| info.definition).min_by_key(|definition| definition.offset);
        first
            .map_or(Ok(()), |inst| Err(inst.blame(Problem::Limit("the size of the type in bytes", limits::TYPE_BYTES))))
    }

    pub fn type_info(&self, id: Id) -> Result<&TypeInfo<'a>> {
        self.types.get(&id).ok_or(Problem::NotA(id, "a type"))
    }

    pub fn kind(&self, id: Id) -> Option<&Kind> {
        self.types.get(&id).map(|info| &info.kind)
    }

    pub fn ty(&self, id: Id) -> Result<Type> {
        self.type_info(id)?.ir.ok_or(Problem::NotA(id, "the type of a value"))
    }

    /// As [`Self::ty`], but `void` is allowed.
    pub fn result_type(&self, id: Id) -> Result<Option<Type>> {
        if let Some(Kind::Void) = self.kind(id) { Ok(None) } else { self.ty(id).map(Some) }
    }

    pub fn extent(&self, id: Id) -> Result<Extent> {
        self.type_info(id)?.extent.ok_or(Problem::NotA(id, "a type with a size"))
    }

    /// What the pointer type `id` points to, unless it is untyped.
    pub fn pointee_of(&self, id: Id) -> Result<Option<Id>> {
        if let Some(&Kind::Pointer(pointee)) = self.kind(id) {
            Ok(pointee)
        } else {
            Err(Problem::NotA(id, "a pointer type"))
        }
    }

    pub fn pointee(&self, id: Id) -> Result<Id> {
        self.pointee_of(id)?.ok_or(Problem::NotA(id, "a typed pointer"))
    }

    /// The handle that `id` is the type of, if `opcode` defines it.
    pub fn handle_of(&self, id: Id, opcode: Op) -> Option<&Handle> {
        if let Some(Kind::Handle(handle)) = self.kind(id) {
            Some(handle).filter(|handle| handle.opcode == opcode)
        } else {
            None
        }
    }

    /// The type of the member of `id` at `index`, which for a struct must be known.
    pub fn member_type(&self, id: Id, index: Option<u64>) -> Result<Id> {
        let member = match self.kind(id) {
            Some(Kind::Sequence(element)) => Some(element),
            Some(Kind::Struct(fields)) => index.and_then(|index| fields.get(usize::try_from(index).ok()?)),
            _ => None,
        };
        member.copied().ok_or(Problem::Invalid("an index leads to no member"))
    }
}
