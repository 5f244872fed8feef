//! What a runtime is told of each kernel: its parameters and its execution modes.

use super::Reader;
use super::binary::{Id, Instruction};
use super::error::{Error, Problem, Result, ensure};
use super::functions::Skimmed;
use super::types::{Kind, space_of};
use kernlib_ir::{AddressSpace, Attachments, Attribute, Constant, Format, FunctionId, Metadata, Scalar, Type};
use spirv::{Decoration, ExecutionMode, FunctionParameterAttribute, Op};

/// What `VecTypeHint` means by each number.
const HINTED_LANES: [Scalar; 7] = [
    Scalar::Int(8),
    Scalar::Int(16),
    Scalar::Int(32),
    Scalar::Int(64),
    Scalar::Float(Format::Half),
    Scalar::Float(Format::Single),
    Scalar::Float(Format::Double),
];

impl Reader<'_> {
    /// Gives `kernel` the metadata of the entry point whose function is `skimmed`.
    pub fn describe_kernel(&mut self, kernel: FunctionId, skimmed: &Skimmed) -> Result<(), Error> {
        let function = &self.module.functions[kernel];
        let metadata = skimmed.header.blaming(|| {
            ensure(function.signature.results.is_empty(), "a kernel returns a value")?;
            self.argument_metadata(&function.name, &skimmed.params)
        })?;
        self.module.functions[kernel].metadata = metadata;
        for inst in self.preamble.execution_modes.get(&skimmed.header.result).cloned().unwrap_or_default() {
            inst.blaming(|| self.execution_mode(kernel, &inst))?;
        }
        Ok(())
    }

    fn argument_metadata(&self, kernel: &str, params: &[Instruction]) -> Result<Attachments> {
        let each = |describe: &dyn Fn(Id, Id) -> Metadata| {
            Metadata::Tuple(params.iter().map(|param| describe(param.result, param.result_type)).collect())
        };
        let listed = |kind: &str| {
            let list = split_list(self.preamble.kernel_lists.get(&format!("{kind}.{kernel}"))?);
            (list.len() == params.len()).then_some(Metadata::Tuple(list))
        };
        let base_types = each(&|id, ty| self.argument_type(id, ty).as_str().into());
        let qualifiers = listed("kernel_arg_type_qual")
            .unwrap_or_else(|| each(&|id, ty| self.type_qualifiers(id, ty).as_str().into()));
        let mut metadata = vec![
            ("kernel_arg_addr_space", each(&|_, ty| Metadata::int(self.argument_space(ty)))),
            ("kernel_arg_access_qual", each(&|_, ty| self.access_qualifier(ty).into())),
            ("kernel_arg_type", listed("kernel_arg_type").unwrap_or_else(|| base_types.clone())),
            ("kernel_arg_type_qual", qualifiers),
            ("kernel_arg_base_type", base_types),
        ];
        if self.options.argument_names {
            metadata
                .push(("kernel_arg_name", each(&|id, _| Metadata::Text(self.preamble.name(id).unwrap_or_default()))));
        }
        metadata.push(self.parameter_decorations(params)?);
        Ok(metadata)
    }

    fn argument_type(&self, id: Id, type_id: Id) -> String {
        let by_value = self.pointee(type_id).ok().filter(|_| self.has_attribute(id, FunctionParameterAttribute::ByVal));
        self.source_name(by_value.unwrap_or(type_id), self.sign_of(id))
    }

    fn argument_space(&self, type_id: Id) -> u32 {
        let space = match self.kind(type_id) {
            Some(Kind::Handle(handle)) => {
                matches!(handle.opcode, Op::TypeImage | Op::TypePipe).then_some(AddressSpace::Global)
            }
            _ => self.ty(type_id).ok().and_then(space_of),
        };
        self.form.spaces.address_spaces().number(space.unwrap_or(AddressSpace::Private))
    }

    fn access_qualifier(&self, type_id: Id) -> &'static str {
        let handle = self.handle_of(type_id, Op::TypeImage).or(self.handle_of(type_id, Op::TypePipe));
        handle.map_or("none", |handle| ["read_only", "write_only", "read_write"][handle.access()])
    }

    fn type_qualifiers(&self, id: Id, type_id: Id) -> String {
        let qualifiers = [
            ("volatile", self.decorations.has(id, Decoration::Volatile)),
            ("restrict", self.has_attribute(id, FunctionParameterAttribute::NoAlias)),
            ("pipe", self.handle_of(type_id, Op::TypePipe).is_some()),
        ];
        qualifiers.iter().filter(|(_, holds)| *holds).map(|&(word, _)| word).collect::<Vec<_>>().join(" ")
    }

    fn execution_mode(&mut self, kernel: FunctionId, inst: &Instruction) -> Result<()> {
        use ExecutionMode::*;
        self.budget.spend(inst.operands.len())?;
        let number = inst.word(1)?;
        let mode = ExecutionMode::from_u32(number).ok_or(Problem::Unknown("execution mode", number))?;
        let operand = |(index, &word): (usize, &u32)| match inst.opcode() {
            Op::ExecutionMode => Ok(Metadata::int(word)),
            _ if mode == FPFastMathDefault && index == 0 => Ok(Metadata::Constant(self.ty(word)?, Constant::Poison)),
            _ => Ok(Metadata::int(self.integer(word)? as u32)),
        };
        let operands = inst.from(2).iter().enumerate().map(operand).collect::<Result<Vec<_>>>()?;
        let is_for_llvm = self.is_for_llvm();
        let function = &mut self.module.functions[kernel];
        match mode {
            LocalSize | LocalSizeId => function.metadata.push(("reqd_work_group_size", Metadata::Tuple(operands))),
            LocalSizeHint | LocalSizeHintId => {
                function.metadata.push(("work_group_size_hint", Metadata::Tuple(operands)))
            }
            SubgroupSize => function.metadata.push(("intel_reqd_sub_group_size", Metadata::Tuple(operands))),
            VecTypeHint => function.metadata.push(("vec_type_hint", vector_hint(inst.word(2)?)?)),
            ContractionOff => self.preamble.forbids_contraction = true,
            Initializer | Finalizer if is_for_llvm => self.lifecycle[usize::from(mode == Finalizer)].push(kernel),
            _ => {
                if mode == DenormFlushToZero && inst.from(2) == [32] {
                    let flushing = Attribute::Text("denormal-fp-math-f32".into(), "preserve-sign,preserve-sign".into());
                    function.attributes.function.push(flushing);
                }
                let note = [Metadata::function(kernel), Metadata::int(number)].into_iter().chain(operands);
                self.preamble.other_modes.push(Metadata::Tuple(note.collect()));
            }
        }
        Ok(())
    }
}

fn vector_hint(word: u32) -> Result<Metadata> {
    let &lane = HINTED_LANES.get(word as usize & 0xffff).ok_or(Problem::Unknown("hinted type", word))?;
    let is_signed = 1;
    let ty = Type::of(lane, (word >> 16).max(1) as u16);
    Ok(Metadata::Tuple(vec![Metadata::Constant(ty, Constant::Poison), Metadata::int(is_signed)]))
}

/// The items of a list in which a comma ends each, unless it stands among a template's arguments.
fn split_list(list: &str) -> Vec<Metadata> {
    let mut depth = 0;
    let ends_item = |letter| {
        depth += i32::from(letter == '<') - i32::from(letter == '>');
        letter == ',' && depth == 0
    };
    list.split_terminator(ends_item).map(Metadata::from).collect()
}
