//! Reads SPIR-V kernels into the IR, in the form that consumers of Khronos's `llvm-spirv -r` link against.
//!
//! A first pass takes in all that stands outside functions, and skims the functions. Then each is declared, and at
//! last translated and verified. No input makes the reader panic, and [`limits`] bounds its time and memory.
//!
//! ```no_run
//! use kernlib_spirv::read::{Options, read};
//!
//! let translation = read(&std::fs::read("kernel.spv")?, &Options::default())?;
//! std::fs::write("kernel.bc", translation.bitcode()?)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod auxiliary;
mod binary;
mod builtins;
mod code;
mod constants;
mod debug;
mod decorations;
mod error;
mod folding;
mod functions;
mod kernels;
pub mod limits;
mod options;
mod preamble;
mod spelling;
mod types;
mod variables;

pub use binary::Id;
pub use constants::SpecConstant;
pub use error::{Error, Problem};
pub use options::{BadSpaceMap, EXTENSIONS, Environment, Form, Options, SpaceMap};

use binary::{Binary, Instruction, Instructions};
use error::Result;
use kernlib_ir::{AddressSpace, FunctionId, GlobalId, Module};
use kernlib_llvm::{Architecture, Machine, Release, bitcode};
use rustc_hash::FxHashMap;
use spirv::Op;

/// A module that has been read.
#[derive(Clone, Debug)]
pub struct Translation {
    /// Its code, which passes the IR's verifier. Builtins are declarations, and each entry point is a kernel.
    pub module: Module,
    /// The width of its pointers: 32 or 64.
    pub pointer_bits: u32,
    /// Its specialisation constants, in order.
    pub spec_constants: Vec<SpecConstant>,
    release: Release,
    spaces: SpaceMap,
}

impl Translation {
    /// The module as LLVM bitcode for SPIR's target. It must not have been read for [`Environment::Kernlib`].
    pub fn bitcode(&self) -> Result<Vec<u8>, bitcode::Error> {
        let spir = if self.pointer_bits == 32 { bitcode::Options::SPIR32 } else { bitcode::Options::SPIR64 };
        let mut data_layout =
            Machine::new(Architecture::Spir, spir.triple, self.pointer_bits).data_layout(self.release);
        let (address_spaces, release) = (self.spaces.address_spaces(), self.release.major());
        if address_spaces.private != 0 {
            data_layout += &format!("-A{}", address_spaces.private);
        }
        bitcode::write(&self.module, &bitcode::Options { data_layout: &data_layout, address_spaces, release, ..spir })
    }
}

/// Translates the SPIR-V module in `bytes`, which may be in either byte order.
pub fn read(bytes: &[u8], options: &Options) -> Result<Translation, Error> {
    read_as(bytes, options, &Form::default())
}

/// As [`read`], for a consumer that wants another `form`.
pub fn read_as(bytes: &[u8], options: &Options, form: &Form) -> Result<Translation, Error> {
    let binary = Binary::new(bytes)?;
    let mut reader = Reader::new(&binary, options, form);
    reader.first_pass(binary.instructions())?;
    let pointer_bits = reader.preamble.pointer_bits;
    let pointer_bits =
        pointer_bits.ok_or(Error { instruction: None, offset: bytes.len(), problem: Problem::CutOff })?;
    reader.check_linked_ids()?;
    reader.measure_types(pointer_bits)?;
    let definitions = reader.declare_functions()?;
    reader.translate_debug_entries()?;
    definitions.iter().try_for_each(|definition| code::translate(&mut reader, definition))?;
    reader.finish_symbols();
    reader.restore_auxiliary_data()?;
    reader.describe_module(binary.generator());
    Ok(Translation {
        module: reader.module,
        pointer_bits,
        spec_constants: reader.spec_constants,
        release: options.release,
        spaces: form.spaces,
    })
}

/// All that is known of the module outside the function being translated.
struct Reader<'a> {
    options: &'a Options,
    form: &'a Form,
    budget: limits::Budget,
    module: Module,
    /// Whether each id has been the result of an instruction.
    defined: Vec<bool>,
    preamble: preamble::Preamble<'a>,
    decorations: decorations::Decorations<'a>,
    types: FxHashMap<Id, types::TypeInfo<'a>>,
    values: FxHashMap<Id, constants::ModuleValue<'a>>,
    spec_constants: Vec<SpecConstant>,
    functions: functions::Functions<'a>,
    /// Those that stay variables.
    builtin_variables: FxHashMap<(spirv::BuiltIn, AddressSpace), GlobalId>,
    /// The variable that holds each text of an annotation.
    annotation_texts: FxHashMap<(String, AddressSpace), GlobalId>,
    /// Each annotated variable, and the variable with its text.
    annotated: Vec<(GlobalId, GlobalId)>,
    /// The kernels that run before and after all others.
    lifecycle: [Vec<FunctionId>; 2],
    debug: debug::DebugInfo<'a>,
    /// The instructions of `NonSemantic.AuxData`, if they are wanted.
    auxiliary: Vec<Instruction<'a>>,
}

impl<'a> Reader<'a> {
    fn new(binary: &Binary, options: &'a Options, form: &'a Form) -> Self {
        let (module, preamble, decorations, types, values, spec_constants) = Default::default();
        let (functions, builtin_variables, annotation_texts, annotated, lifecycle, debug, auxiliary) =
            Default::default();
        let (budget, defined) = (limits::Budget::new(binary.words.len()), vec![false; binary.bound() as usize]);
        Self {
            options,
            form,
            budget,
            module,
            defined,
            preamble,
            decorations,
            types,
            values,
            spec_constants,
            functions,
            builtin_variables,
            annotation_texts,
            annotated,
            lifecycle,
            debug,
            auxiliary,
        }
    }

    /// Whether the result is for LLVM, and not to be run by kernlib.
    fn is_for_llvm(&self) -> bool {
        self.options.environment != Environment::Kernlib
    }

    fn first_pass(&mut self, mut instructions: Instructions<'a>) -> Result<(), Error> {
        while let Some(inst) = instructions.next().transpose()? {
            inst.blaming(|| self.claim_result(&inst))?;
            if inst.opcode() == Op::Function {
                self.skim_function(inst, &mut instructions)?;
            } else {
                inst.blaming(|| self.module_instruction(inst).and_then(|()| self.budget.spend(1)))?;
            }
        }
        Ok(())
    }

    fn claim_result(&mut self, inst: &Instruction) -> Result<()> {
        let id = inst.result;
        match self.defined.get_mut(id as usize) {
            _ if id == 0 => {}
            None => return Err(Problem::OutOfBounds(id)),
            Some(true) => return Err(Problem::Redefined(id)),
            Some(defined) => *defined = true,
        }
        Ok(())
    }

    fn module_instruction(&mut self, inst: Instruction<'a>) -> Result<()> {
        use Op::*;
        match inst.opcode() {
            Nop | Line | NoLine | SourceContinued | MemberName | DecorationGroup => Ok(()),
            Capability | Extension | ExtInstImport | MemoryModel | EntryPoint | ExecutionMode | ExecutionModeId
            | Source | SourceExtension | String | Name | ModuleProcessed => self.preamble.take(inst, self.options),
            Decorate | DecorateId | DecorateString | MemberDecorate | MemberDecorateString | GroupDecorate
            | GroupMemberDecorate => self.decorations.take(inst, &self.budget),
            Variable | UntypedVariableKHR => self.variable(inst),
            ExtInst | ExtInstWithForwardRefsKHR => self.take_debug_instruction(inst),
            _ if inst.grammar.opname.starts_with("Type") => self.define_type(inst),
            _ => self.define_constant(inst),
        }
    }
}

/// Why the reader has no translation for `inst`.
fn refusal(inst: &Instruction) -> Problem {
    use spirv::Capability::*;
    let is_for_shaders = |capability: &spirv::Capability| {
        matches!(
            capability,
            Shader
                | Geometry
                | GeometryStreams
                | DerivativeControl
                | ImageQuery
                | SparseResidency
                | DemoteToHelperInvocation
        )
    };
    let needed = inst.grammar.capabilities;
    if !needed.is_empty() && needed.iter().all(is_for_shaders) { Problem::Shader } else { Problem::Unsupported }
}
