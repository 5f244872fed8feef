//! Translates the body of one function.

mod arithmetic;
mod composite;
mod control;
mod emit;
mod matrix;
mod memory;

pub use memory::AccessChain;

use super::binary::{Id, Instruction};
use super::builtins::BuiltInPointer;
use super::constants::{Known, ModuleValue};
use super::debug::Position;
use super::error::{Error, Problem, Result, ensure};
use super::functions::Definition;
use super::{Reader, limits};
use kernlib_ir::{
    BlockId, Body, Build, Builder, Flags, Function, Inst, InvalidIr, Signature, Terminator, Type, Value,
    verify_function,
};
use rustc_hash::FxHashMap;
use spirv::Op;

/// A value of the function.
#[derive(Clone, Copy)]
pub struct Operand {
    pub value: Value,
    pub ty: Type,
    /// Its type in SPIR-V, or zero for a value that the translation made up.
    pub type_id: Id,
}

/// What an id stands for in the function.
#[derive(Clone, Copy)]
pub enum Local<'a> {
    Value(Operand),
    /// A pointer to a built-in variable, or into one.
    BuiltIn(BuiltInPointer<Operand>),
    /// An image with a sampler, which OpenCL C passes apart.
    Sampled(Instruction<'a>, [Operand; 2]),
}

/// What an instruction yields, if anything.
pub type Outcome = Result<Option<Operand>>;

/// A function being translated.
pub struct Code<'r, 'a> {
    pub reader: &'r mut Reader<'a>,
    pub locals: FxHashMap<Id, Local<'a>>,
    pub position: Position,
    /// The fast-math flags of the instruction being translated.
    pub fast_math: Flags,
    builder: Builder,
    /// What will open the entry block, so that no loop allocates again and again.
    allocations: Vec<Inst>,
    control: control::ControlFlow<'a>,
    /// The fast-math flags of undecorated operations on each type.
    default_fast_math: FxHashMap<Type, Flags>,
    /// Each instruction so far, with its block and the index there of the first thing that it became.
    origins: Vec<(BlockId, usize, Instruction<'a>)>,
}

pub fn translate<'a>(reader: &mut Reader<'a>, definition: &Definition<'a>) -> Result<(), Error> {
    let Definition { skimmed, function, .. } = definition;
    let mut code = Code::new(reader);
    skimmed.header.blaming(|| code.start(definition))?;
    let mut is_open = false;
    for inst in skimmed.code.clone() {
        let inst = inst?;
        inst.blaming(|| code.step(inst, &mut is_open))?;
        if inst.opcode() == Op::FunctionEnd {
            break;
        }
    }
    code.connect_blocks()?;

    let Code { reader, builder: Builder { mut body, .. }, allocations, origins, .. } = code;
    let hoisted = allocations.len();
    body.blocks[Body::ENTRY].insts.splice(..0, allocations);
    reader.module.functions[*function].body = Some(body);
    verify_function(&reader.module, &reader.module.functions[*function]).map_err(
        |InvalidIr { block, instruction, violation, .. }| {
            let index = instruction
                .map_or(usize::MAX, |index| index.saturating_sub(if block == Body::ENTRY { hoisted } else { 0 }));
            let origin = origins.iter().rfind(|&&(within, start, _)| within == block && start <= index);
            origin.map_or(skimmed.header, |&(.., inst)| inst).blame(Problem::Code(violation.into()))
        },
    )
}

/// A function that applies the arithmetic `inst` to parameters of the types of `operands`.
pub fn of_instruction(reader: &mut Reader, inst: &Instruction, operands: &[Known]) -> Result<Function> {
    let mut code = Code::new(reader);
    let ids: Vec<Id> = (0..operands.len() as Id).collect();
    for (&id, operand) in ids.iter().zip(operands) {
        let param = code.parameter(operand.type_id)?;
        code.locals.insert(id, Local::Value(param));
    }
    let result = code.arithmetic(&Instruction { operands: &ids, ..*inst })?.ok_or(Problem::Unsupported)?;
    code.builder.end(Terminator::Return([result.value][..].into()));
    let signature = Signature {
        params: operands.iter().map(|operand| operand.ty).collect(),
        results: vec![code.reader.ty(inst.result_type)?],
    };
    let function = Function { signature, body: Some(code.builder.body), ..Function::default() };
    verify_function(&reader.module, &function).map_err(|invalid| Problem::Code(invalid.violation.into()))?;
    Ok(function)
}

impl<'r, 'a> Code<'r, 'a> {
    fn new(reader: &'r mut Reader<'a>) -> Self {
        let (locals, position, fast_math, builder, allocations, control, default_fast_math, origins) =
            Default::default();
        Self { reader, locals, position, fast_math, builder, allocations, control, default_fast_math, origins }
    }

    fn start(&mut self, Definition { skimmed, function, modes }: &Definition) -> Result<()> {
        limits::check("the number of blocks", skimmed.labels.len() as u64, limits::BLOCKS)?;
        for (index, &label) in skimmed.labels.iter().enumerate() {
            let block = if index == 0 { Body::ENTRY } else { self.builder.block() };
            self.control.blocks.insert(label, block);
            self.builder.body.names.blocks.extend(self.reader.preamble.name(label).map(|name| (block, name)));
        }
        for param in &skimmed.params {
            let operand = self.parameter(param.result_type)?;
            self.define(param.result, operand);
        }
        self.position = self.reader.start_position(*function);
        self.note_default_fast_math(*modes)
    }

    /// Adds a parameter to the current block.
    fn parameter(&mut self, type_id: Id) -> Result<Operand> {
        let ty = self.reader.ty(type_id)?;
        Ok(Operand { value: self.builder.param(self.builder.current, ty), ty, type_id })
    }

    fn define(&mut self, id: Id, operand: Operand) {
        self.locals.insert(id, Local::Value(operand));
        self.builder.body.names.values.extend(self.reader.preamble.name(id).map(|name| (operand.value, name)));
    }

    /// Takes one instruction. `is_open` says whether a block has begun and not yet ended.
    fn step(&mut self, inst: Instruction<'a>, is_open: &mut bool) -> Result<()> {
        match inst.opcode() {
            Op::Nop | Op::FunctionParameter => Ok(()),
            Op::Line | Op::NoLine => self.move_position(&inst),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR if !self.is_opencl_instruction(&inst)? => {
                self.debug_instruction(&inst, *is_open)
            }
            Op::FunctionEnd => ensure(!*is_open, "the last block has no end"),
            Op::Label => {
                self.builder.current = self.control.blocks[&inst.result];
                ensure(!std::mem::replace(is_open, true), "the block before it has no end")
            }
            _ => {
                ensure(*is_open, "it stands outside any block")?;
                self.origins.push((self.builder.current, self.builder.insts().len(), inst));
                if let Some(terminator) = self.terminator(&inst)? {
                    self.close_block(terminator);
                    *is_open = false;
                    return Ok(());
                }
                self.instruction(inst)
            }
        }?;
        self.reader.budget.spend(1)
    }

    fn instruction(&mut self, inst: Instruction<'a>) -> Result<()> {
        let (first_new, emitted) = (self.builder.body.values.0.next_key(), self.builder.insts().len());
        self.fast_math = self.fast_math_of(&inst);
        let outcome = self.dispatch(inst)?;
        let declared = if inst.result_type == 0 { None } else { self.reader.result_type(inst.result_type)? };
        let Some(result) = outcome else {
            return ensure(
                declared.is_none() || self.locals.contains_key(&inst.result),
                "it yields nothing, but has a type",
            );
        };
        ensure(declared == Some(result.ty), "its operands do not give a value of its type")?;
        let result = Operand { type_id: inst.result_type, ..result };
        if result.value < first_new {
            self.locals.insert(inst.result, Local::Value(result));
        } else {
            self.define(inst.result, result);
        }
        if let Some(decorations) = self.reader.kept_decorations(inst.result)? {
            let mut new = self.builder.insts()[emitted..].iter_mut().chain(self.allocations.last_mut());
            if let Some(defining) = new.find(|new| new.results.contains(&result.value) && result.value >= first_new) {
                defining.metadata.push(decorations);
            }
        }
        Ok(())
    }

    fn dispatch(&mut self, inst: Instruction<'a>) -> Outcome {
        use Op::*;
        if self.follow_builtin_pointer(&inst)? {
            return Ok(None);
        }
        let is_cooperative = self.reader.handle_of(inst.result_type, TypeCooperativeMatrixKHR).is_some();
        let result = match inst.opcode() {
            Phi => self.phi(inst)?,
            SelectionMerge => return Ok(None),
            LoopMerge => return self.loop_hints(&inst).map(|()| None),
            FunctionCall => return self.function_call(&inst),
            Undef => self.literal(self.reader.ty(inst.result_type)?, kernlib_ir::Constant::Undefined),
            CopyObject => self.operand(inst.word(0)?)?,
            Variable | UntypedVariableKHR => self.variable(&inst)?,
            Load => self.load_instruction(&inst)?,
            Store | CopyMemory | CopyMemorySized | LifetimeStart | LifetimeStop => {
                return self.memory_effect(&inst).map(|()| None);
            }
            SizeOf => self.size_of(&inst)?,
            PtrDiff => self.pointer_difference(&inst)?,
            _ if is_cooperative => return self.spirv_builtin(&inst),
            VectorExtractDynamic
            | VectorInsertDynamic
            | VectorShuffle
            | CompositeExtract
            | CompositeInsert
            | CompositeConstruct
            | CompositeConstructReplicateEXT
            | CopyLogical => self.composite(&inst)?,
            Transpose | MatrixTimesScalar | VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix
            | OuterProduct => self.matrix(&inst)?,
            _ => match memory::AccessChain::parse(&inst)? {
                Some(chain) => self.access_chain(&chain)?,
                None => return self.arithmetic(&inst)?.map_or_else(|| self.builtin(inst), |result| Ok(Some(result))),
            },
        };
        Ok(Some(result))
    }

    /// The value of `id`. What has none yet, such as a constant sampler, is made here.
    pub fn operand(&mut self, id: Id) -> Result<Operand> {
        match self.local(id) {
            Some(Local::Value(operand)) => Ok(operand),
            Some(Local::BuiltIn(pointer)) => self.copy_builtin_variable(pointer),
            Some(Local::Sampled(inst, parts)) => self.sampled_image(&inst, parts),
            None => match self.reader.values.get(&id) {
                Some(&ModuleValue::Made(inst)) => self.make_constant(&inst),
                _ => Err(Problem::NotA(id, "a value before this")),
            },
        }
    }

    /// What `id` stands for, if that takes no code.
    pub fn local(&mut self, id: Id) -> Option<Local<'a>> {
        if let Some(&local) = self.locals.get(&id) {
            return Some(local);
        }
        let local = match self.reader.values.get(&id) {
            Some(&ModuleValue::Constant(known)) => Local::Value(self.known(known)),
            Some(&ModuleValue::BuiltIn(BuiltInPointer { builtin, contents, type_id, index })) => {
                Local::BuiltIn(BuiltInPointer {
                    builtin,
                    contents,
                    type_id,
                    index: index.map(|index| self.known(index)),
                })
            }
            Some(ModuleValue::Made(_)) | None => return None,
        };
        self.locals.insert(id, local);
        Some(local)
    }

    fn known(&mut self, known: Known) -> Operand {
        Operand { type_id: known.type_id, ..self.literal(known.ty, known.constant) }
    }

    /// The values of the first `N` operands of `inst`.
    pub fn operands<const N: usize>(&mut self, inst: &Instruction) -> Result<[Operand; N]> {
        let operands = self.all_operands(&inst.words::<N>()?)?;
        Ok(std::array::from_fn(|index| operands[index]))
    }

    pub fn all_operands(&mut self, ids: &[Id]) -> Result<Vec<Operand>> {
        ids.iter().map(|&id| self.operand(id)).collect()
    }

    fn function_call(&mut self, inst: &Instruction) -> Outcome {
        let callee = self.reader.functions.id(inst.word(0)?)?;
        let args = self.all_operands(inst.from(1))?;
        Ok(self.call(callee, &args))
    }
}
