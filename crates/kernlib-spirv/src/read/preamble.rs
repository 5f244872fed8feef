//! What a module says of itself before its types: capabilities, entry points, names and source.

use super::binary::{self, Id, Instruction};
use super::error::{Problem, Result};
use super::{EXTENSIONS, Options, Reader};
use kernlib_ir::{Constant, Metadata, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{AddressingModel, Capability, ExecutionModel, MemoryModel, Op, SourceLanguage};
use std::collections::BTreeSet;

/// A set of extended instructions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InstructionSet {
    OpenCl,
    /// Debug information whose numbers are literals.
    Debug,
    /// Debug information whose numbers are the ids of constants.
    NonSemanticDebug,
    /// What LLVM says of symbols.
    Auxiliary,
    /// One that may be dropped without changing what the module does.
    Ignored,
}

pub struct EntryPoint<'a> {
    pub inst: Instruction<'a>,
    pub function: Id,
    pub name: String,
}

#[derive(Default)]
pub struct Preamble<'a> {
    pub pointer_bits: Option<u32>,
    pub capabilities: FxHashSet<Capability>,
    pub entry_points: Vec<EntryPoint<'a>>,
    pub execution_modes: FxHashMap<Id, Vec<Instruction<'a>>>,
    pub strings: FxHashMap<Id, String>,
    /// Lists that the translator from LLVM leaves in strings, such as a kernel's argument types, by their prefix.
    pub kernel_lists: FxHashMap<String, String>,
    pub producer: String,
    /// The execution modes that have no metadata of their own.
    pub other_modes: Vec<Metadata>,
    pub forbids_contraction: bool,
    names: FxHashMap<Id, &'a [u32]>,
    sets: FxHashMap<Id, InstructionSet>,
    /// The language and its version.
    source: Option<[u32; 2]>,
    source_extensions: BTreeSet<String>,
}

impl<'a> Preamble<'a> {
    pub fn take(&mut self, inst: Instruction<'a>, options: &Options) -> Result<()> {
        match inst.opcode() {
            Op::Capability => {
                let number = inst.word(0)?;
                self.capabilities.insert(Capability::from_u32(number).ok_or(Problem::Unknown("capability", number))?);
            }
            Op::Extension => match inst.text(0)? {
                name if !EXTENSIONS.contains(&name.as_str()) => return Err(Problem::UnknownExtension(name)),
                name if options.refused_extensions.contains(&name) => return Err(Problem::RefusedExtension(name)),
                _ => {}
            },
            Op::ExtInstImport => _ = self.sets.insert(inst.result, instruction_set(inst.text(0)?)?),
            Op::MemoryModel => self.pointer_bits = Some(pointer_bits(inst.words()?)?),
            Op::EntryPoint => {
                let [model, function] = inst.words()?;
                if model != ExecutionModel::Kernel as u32 {
                    return Err(Problem::Shader);
                }
                self.entry_points.push(EntryPoint { inst, function, name: inst.text(2)? });
            }
            Op::ExecutionMode | Op::ExecutionModeId => {
                self.execution_modes.entry(inst.word(0)?).or_default().push(inst)
            }
            Op::Source => self.source = Some(inst.words()?),
            Op::SourceExtension => _ = self.source_extensions.insert(inst.text(0)?),
            Op::String => {
                let text = inst.text(0)?;
                if let Some((prefix, list)) = text.rsplit_once('.').filter(|_| text.starts_with("kernel_arg_type")) {
                    self.kernel_lists.insert(prefix.into(), list.into());
                }
                self.strings.insert(inst.result, text);
            }
            Op::ModuleProcessed => {
                if let Some(producer) = inst.text(0)?.strip_prefix("Debug info producer: ") {
                    self.producer = producer.into();
                }
            }
            _ => _ = self.names.insert(inst.word(0)?, inst.from(1)),
        }
        Ok(())
    }

    /// What `OpName` calls `id`, unless that is nothing.
    pub fn name(&self, id: Id) -> Option<String> {
        Some(binary::text(self.names.get(&id)?).ok()?.0).filter(|name| !name.is_empty())
    }

    pub fn set(&self, id: Id) -> Result<InstructionSet> {
        self.sets.get(&id).copied().ok_or(Problem::NotA(id, "an instruction set"))
    }

    /// A tuple of those `names` whose capability the module has, and of `others`.
    fn features(&self, names: &[(Capability, &str)], others: &BTreeSet<String>) -> Vec<Metadata> {
        let implied = names.iter().filter(|(capability, _)| self.capabilities.contains(capability));
        let all: BTreeSet<&str> = implied.map(|&(_, name)| name).chain(others.iter().map(String::as_str)).collect();
        vec![Metadata::Tuple(all.into_iter().map(Metadata::from).collect())]
    }
}

fn instruction_set(name: String) -> Result<InstructionSet> {
    Ok(match name.as_str() {
        "OpenCL.std" => InstructionSet::OpenCl,
        "OpenCL.DebugInfo.100" | "SPIRV.debug" => InstructionSet::Debug,
        "NonSemantic.Shader.DebugInfo.100" | "NonSemantic.Shader.DebugInfo.200" => InstructionSet::NonSemanticDebug,
        "NonSemantic.AuxData" => InstructionSet::Auxiliary,
        "GLSL.std.450" => return Err(Problem::Shader),
        _ if name == "DebugInfo" || name.starts_with("NonSemantic.") => InstructionSet::Ignored,
        _ => return Err(Problem::UnknownSet(name)),
    })
}

fn pointer_bits([addressing, memory]: [u32; 2]) -> Result<u32> {
    let addressing = AddressingModel::from_u32(addressing).ok_or(Problem::Unknown("addressing model", addressing))?;
    match (addressing, MemoryModel::from_u32(memory).ok_or(Problem::Unknown("memory model", memory))?) {
        (AddressingModel::Physical32, MemoryModel::OpenCL | MemoryModel::Simple) => Ok(32),
        (AddressingModel::Physical64, MemoryModel::OpenCL | MemoryModel::Simple) => Ok(64),
        _ => Err(Problem::Shader),
    }
}

const EXTENSIONS_BY_CAPABILITY: &[(Capability, &str)] = &[
    (Capability::Float16, "cl_khr_fp16"),
    (Capability::Groups, "cl_khr_subgroups"),
    (Capability::ImageMipmap, "cl_khr_mipmap_image_writes"),
    (Capability::Int64Atomics, "cl_khr_int64_extended_atomics"),
];

const FEATURES_BY_CAPABILITY: &[(Capability, &str)] =
    &[(Capability::Float64, "cl_doubles"), (Capability::ImageBasic, "cl_images")];

impl Reader<'_> {
    /// Adds the named metadata by which a runtime knows the module's language and needs.
    pub fn describe_module(&mut self, generator: u32) {
        let (preamble, metadata) = (&mut self.preamble, &mut self.module.metadata);
        let pair = |first, second| vec![Metadata::Tuple(vec![Metadata::int(first), Metadata::int(second)])];
        if !preamble.other_modes.is_empty() {
            metadata.push(("spirv.ExecutionMode", std::mem::take(&mut preamble.other_modes)));
        }
        let addressing = preamble.pointer_bits.map_or(0, |bits| bits / 32);
        metadata.push(("spirv.MemoryModel", pair(addressing, MemoryModel::OpenCL as u32)));
        if !preamble.forbids_contraction {
            metadata.push(("opencl.enable.FP_CONTRACT", vec![]));
        }

        let [language, version] = preamble.source.unwrap_or([SourceLanguage::OpenCL_C as u32, 102_000]);
        metadata.push(("spirv.Source", pair(language, version)));
        metadata.push(("opencl.spir.version", if version < 200_000 { pair(1, 2) } else { pair(2, 0) }));
        let opencl_version = match SourceLanguage::from_u32(language) {
            Some(SourceLanguage::OpenCL_C | SourceLanguage::OpenCL_CPP) => {
                Some(pair(version / 100_000, version / 1000 % 100))
            }
            Some(SourceLanguage::CPP_for_OpenCL) => Some(pair(if version > 100_000 { 3 } else { 2 }, 0)),
            _ => None,
        };
        metadata.extend(opencl_version.map(|version| ("opencl.ocl.version", version)));
        metadata
            .push(("opencl.used.extensions", preamble.features(EXTENSIONS_BY_CAPABILITY, &preamble.source_extensions)));
        metadata
            .push(("opencl.used.optional.core.features", preamble.features(FEATURES_BY_CAPABILITY, &BTreeSet::new())));

        let halves = [generator >> 16, generator & 0xffff]
            .map(|half| Metadata::Constant(Type::int(16), Constant::Bits(half.into())));
        metadata.push(("spirv.Generator", vec![Metadata::Tuple(halves.into())]));
    }
}
