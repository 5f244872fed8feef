//! Variables, addresses, loads, stores and copies.

use super::{Code, Local, Operand};
use crate::read::Reader;
use crate::read::binary::{Id, Instruction};
use crate::read::decorations::alignment;
use crate::read::error::{Problem, Result, ensure};
use crate::read::spelling::Sign;
use crate::read::types::{Kind, integer_bits, space_of};
use kernlib_ir::{AddressSpace, Attribute, Binary, Build, Cast, Constant, Flags, Op, Type};
use spirv::{MemoryAccess, Op as Opcode};

/// The operands of any of the instructions that compute an address.
pub struct AccessChain<'a> {
    pub base: Id,
    pub indices: &'a [Id],
    /// Whether the first index steps over what `base` points to, and not into it.
    pub steps_over_elements: bool,
    pub flags: Flags,
    /// What `base` points to, where its type does not say.
    element: Option<Id>,
}

impl<'a> AccessChain<'a> {
    pub fn parse(inst: &Instruction<'a>) -> Result<Option<Self>> {
        use Opcode::*;
        let (is_untyped, steps_over_elements, is_in_bounds) = match inst.opcode() {
            AccessChain => (false, false, false),
            InBoundsAccessChain => (false, false, true),
            PtrAccessChain => (false, true, false),
            InBoundsPtrAccessChain => (false, true, true),
            UntypedAccessChainKHR => (true, false, false),
            UntypedInBoundsAccessChainKHR => (true, false, true),
            UntypedPtrAccessChainKHR => (true, true, false),
            UntypedInBoundsPtrAccessChainKHR => (true, true, true),
            _ => return Ok(None),
        };
        let (base, indices) = (inst.word(is_untyped.into())?, inst.from(usize::from(is_untyped) + 1));
        if steps_over_elements && indices.is_empty() {
            return Err(Problem::MissingOperand);
        }
        let flags = if is_in_bounds { Flags::IN_RANGE } else { Flags::empty() };
        Ok(Some(Self { base, indices, steps_over_elements, flags, element: is_untyped.then(|| inst.operands[0]) }))
    }

    /// The type that the chain starts in, given that of its base.
    pub fn element(&self, reader: &Reader, base_type: Id) -> Result<Id> {
        self.element.map_or_else(|| reader.pointee(base_type), Ok)
    }
}

/// What the memory operands of an instruction say.
#[derive(Clone, Copy)]
struct Access {
    kind: MemoryAccess,
    align: Option<u32>,
}

impl Access {
    /// The access at the start of `words`, if there is one, and the words after it.
    fn parse(words: &[u32]) -> Result<(Self, &[u32])> {
        let kind = MemoryAccess::from_bits_truncate(words.first().copied().unwrap_or(0));
        let bytes =
            kind.contains(MemoryAccess::ALIGNED).then(|| words.get(1).ok_or(Problem::MissingOperand)).transpose()?;
        let with_operands =
            MemoryAccess::ALIGNED | MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE;
        let rest = words.get(1 + (kind & with_operands).iter().count()..).unwrap_or_default();
        Ok((Self { kind, align: bytes.copied().and_then(alignment) }, rest))
    }

    fn is_volatile(self) -> bool {
        self.kind.contains(MemoryAccess::VOLATILE)
    }
}

impl Code<'_, '_> {
    pub(super) fn variable(&mut self, inst: &Instruction) -> Result<Operand> {
        let (contents, initial) = self.reader.contents(inst)?;
        let align = self.reader.decorated_alignment(inst.result)?;
        let place = self.allocate(contents, align)?;
        if let Some(initial) = initial {
            let initial = self.operand(initial)?;
            ensure(initial.ty == self.reader.ty(contents)?, "its initialiser does not have its type")?;
            self.store(place, initial, align)?;
        }
        for text in self.reader.annotations(inst.result, None)? {
            self.annotate("var.annotation", place, text, AddressSpace::Private, None)?;
        }
        Ok(place)
    }

    /// Calls the intrinsic `name` with `text`, which is put in `space`. It is told no file and no line.
    fn annotate(
        &mut self,
        name: &str,
        place: Operand,
        text: String,
        space: AddressSpace,
        result: Option<Type>,
    ) -> Result<Operand> {
        let (ty, text) = (Type::pointer(space), Constant::Global(self.reader.annotation_text(text, space)));
        let absent = if result.is_some() { Constant::Bits(0) } else { Constant::Poison };
        let [text, absent, line] =
            [(ty, text), (ty, absent), (Type::int(32), Constant::Poison)].map(|(ty, value)| self.literal(ty, value));
        let result = self.intrinsic(name, &[place.ty, ty], &[place, text, absent, line, absent], result)?;
        Ok(result.unwrap_or(place))
    }

    pub(super) fn access_chain(&mut self, chain: &AccessChain) -> Result<Operand> {
        let base = self.operand(chain.base)?;
        let element = chain.element(self.reader, base.type_id)?;
        let indices = self.all_operands(chain.indices)?;
        ensure(indices.iter().all(|index| index.ty.lanes() == 1), "an index is a vector")?;
        let (step, path) = indices.split_at(chain.steps_over_elements.into());
        let mut args = vec![base, step.first().copied().unwrap_or_else(|| self.int(0))];
        let (mut within, mut last_field) = (element, None);
        for &index in path {
            let field = self.bits(index).filter(|_| matches!(self.reader.kind(within), Some(Kind::Struct(_))));
            last_field = field.map(|field| (within, field as u32));
            within = self.reader.member_type(within, field)?;
            // LLVM wants 32 bits to choose a field.
            args.push(field.map_or(index, |field| self.int(field as u32)));
        }
        let mut address = self.op(Op::Offset(self.reader.ty(element)?), &args, base.ty);
        self.flag(chain.flags);
        if let Some((record, field)) = last_field {
            for text in self.reader.annotations(record, Some(field))? {
                address = self.annotate("ptr.annotation", address, text, AddressSpace::Constant, Some(base.ty))?;
            }
        }
        Ok(address)
    }

    pub(super) fn load_instruction(&mut self, inst: &Instruction) -> Result<Operand> {
        if let Some(Local::BuiltIn(pointer)) = self.local(inst.word(0)?) {
            return self.read_builtin_variable(pointer, self.reader.ty(inst.result_type)?);
        }
        let ([pointer], (access, _)) = (self.operands(inst)?, Access::parse(inst.from(1))?);
        let loaded = self.load(pointer, inst.result_type, access.align)?;
        self.qualify(access);
        Ok(loaded)
    }

    fn qualify(&mut self, access: Access) {
        self.flag(if access.is_volatile() { Flags::VOLATILE } else { Flags::empty() });
        if access.kind.contains(MemoryAccess::NONTEMPORAL) {
            self.mark("nontemporal");
        }
    }

    pub(super) fn memory_effect(&mut self, inst: &Instruction) -> Result<()> {
        match inst.opcode() {
            Opcode::Store => {
                let ([pointer, x], (access, _)) = (self.operands(inst)?, Access::parse(inst.from(2))?);
                self.store(pointer, x, access.align)?;
                self.qualify(access);
                Ok(())
            }
            Opcode::CopyMemory => {
                let [target, source] = self.operands(inst)?;
                let object = self.reader.pointee(target.type_id).or(self.reader.pointee(source.type_id))?;
                let size = self.constant(Type::int(64), self.reader.extent(object)?.size);
                self.copy([target, source, size], inst.from(2))
            }
            Opcode::CopyMemorySized => self.operands(inst).and_then(|operands| self.copy(operands, inst.from(3))),
            _ if !self.reader.is_for_llvm() => Ok(()),
            _ => {
                let ([pointer], size) = (self.operands(inst)?, inst.word(1)?);
                ensure(space_of(pointer.ty).is_some(), "its operand is not a pointer")?;
                let size = self.constant(Type::int(64), if size == 0 { u64::MAX } else { size.into() });
                let name = if inst.opcode() == Opcode::LifetimeStart { "lifetime.start" } else { "lifetime.end" };
                self.intrinsic(name, &[pointer.ty], &[size, pointer], None).map(drop)
            }
        }
    }

    /// Calls LLVM's `memcpy`, or a function that does the same and says how its pointers are aligned.
    fn copy(&mut self, [target, source, size]: [Operand; 3], memory_operands: &[u32]) -> Result<()> {
        let are_pointers = space_of(target.ty).and(space_of(source.ty)).is_some();
        ensure(
            are_pointers && size.ty.lanes() == 1 && integer_bits(size.ty).is_some(),
            "it needs two pointers and an integer",
        )?;
        let (to, rest) = Access::parse(memory_operands)?;
        let from = if rest.is_empty() { to } else { Access::parse(rest)?.0 };
        let is_volatile = self.constant(Type::BOOL, (to.is_volatile() || from.is_volatile()).into());
        self.intrinsic("memcpy", &[target.ty, source.ty, size.ty], &[target, source, size, is_volatile], None)?;
        let aligned =
            (0..).zip([to, from]).filter_map(|(index, access)| Some((index, Attribute::Align(access.align?))));
        self.builder
            .insts()
            .last_mut()
            .into_iter()
            .for_each(|call| call.argument_attributes = aligned.clone().collect());
        Ok(())
    }

    pub(super) fn size_of(&mut self, inst: &Instruction) -> Result<Operand> {
        // Producers give a pointer, or else its type.
        let id = inst.word(0)?;
        let pointer = if self.reader.kind(id).is_some() { id } else { self.operand(id)?.type_id };
        Ok(self.constant(self.reader.ty(inst.result_type)?, self.reader.extent(self.reader.pointee(pointer)?)?.size))
    }

    pub(super) fn pointer_difference(&mut self, inst: &Instruction) -> Result<Operand> {
        let pointers @ [first, _] = self.operands(inst)?;
        let element = self.reader.pointee_of(first.type_id)?.map(|element| self.reader.extent(element)).transpose()?;
        let [x, y] = pointers.map(|pointer| self.cast(Cast::PointerToInt, pointer, self.size_type()));
        let bytes = self.binary(Binary::Sub, x, y);
        let count = self.binary_with(Binary::SDiv, bytes, element.map_or(1, |extent| extent.size.max(1)));
        Ok(self.resize(count, self.reader.ty(inst.result_type)?, Sign::Signed))
    }
}
