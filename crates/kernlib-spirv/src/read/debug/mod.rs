//! Debug information, in the sets `OpenCL.DebugInfo.100` and `NonSemantic.Shader.DebugInfo.100`.
//!
//! Its instructions may name later ones, so each gets its entry first, and the entries are filled in afterwards.

mod entities;
mod numbers;
mod position;
mod types;

pub use position::Position;

use super::Reader;
use super::binary::{Id, Instruction};
use super::error::{Error, Problem, Result};
use super::preamble::InstructionSet;
use kernlib_ir::debug::{Entry, EntryId, Field, Kind};
use kernlib_ir::{FunctionId, Metadata};
use rustc_hash::FxHashMap;
use spirv::NonsemanticShaderDebuginfo100Op as Op;

/// An instruction of either set. The two number their instructions alike.
#[derive(Clone, Copy)]
struct DebugInst<'a> {
    op: Op,
    /// Its operands start after the set and the number.
    inst: Instruction<'a>,
    /// Whether its numbers are the ids of constants.
    is_non_semantic: bool,
}

#[derive(Default)]
pub struct DebugInfo<'a> {
    instructions: Vec<DebugInst<'a>>,
    by_id: FxHashMap<Id, DebugInst<'a>>,
    entries: FxHashMap<Id, EntryId>,
    /// Entries that are the same wherever they are used.
    shared: FxHashMap<Entry, EntryId>,
    /// The lists that are gathered for an entry from those that name it.
    lists: FxHashMap<(EntryId, Field), Vec<Metadata>>,
    units: Vec<EntryId>,
    /// Each unit whose language has no number in DWARF, with SPIR-V's.
    odd_languages: Vec<Metadata>,
    dwarf_version: u64,
    functions: FxHashMap<FunctionId, EntryId>,
}

impl<'a> Reader<'a> {
    /// `inst` as debug information, unless it is of a set or a number that is to be ignored.
    fn debug_inst(&self, inst: &Instruction<'a>) -> Result<Option<DebugInst<'a>>> {
        let [set, number] = inst.words()?;
        let is_non_semantic = match self.preamble.set(set)? {
            InstructionSet::OpenCl => return Err(Problem::Unsupported),
            _ if !self.is_for_llvm() => return Ok(None),
            InstructionSet::Auxiliary | InstructionSet::Ignored => return Ok(None),
            set => set == InstructionSet::NonSemanticDebug,
        };
        Ok(Op::from_u32(number).map(|op| DebugInst {
            op,
            inst: Instruction { operands: inst.from(2), ..*inst },
            is_non_semantic,
        }))
    }

    pub fn take_debug_instruction(&mut self, inst: Instruction<'a>) -> Result<()> {
        use Op::*;
        if self.form.auxiliary_data && self.preamble.set(inst.word(0)?)? == InstructionSet::Auxiliary {
            self.auxiliary.push(inst);
        }
        let debug = self.debug_inst(&inst)?;
        if let Some(debug) = debug.filter(|debug| {
            !matches!(debug.op, DebugScope | DebugNoScope | DebugLine | DebugNoLine | DebugDeclare | DebugValue)
        }) {
            self.debug.instructions.push(debug);
            self.debug.by_id.insert(inst.result, debug);
        }
        Ok(())
    }

    pub fn translate_debug_entries(&mut self) -> Result<(), Error> {
        let instructions = std::mem::take(&mut self.debug.instructions);
        for debug in &instructions {
            let Some(kind) = entities::kind(debug) else { continue };
            let entry = self.module.entries.push(Entry::new(kind));
            self.debug.entries.insert(debug.inst.result, entry);
            self.debug.units.extend((kind == Kind::Unit).then_some(entry));
        }
        // A template is the type or the function that it names, with parameters.
        for template in instructions.iter().filter(|debug| debug.op == Op::DebugTypeTemplate) {
            let target = template.inst.word(0).ok().and_then(|target| self.debug.entries.get(&target).copied());
            self.debug.entries.extend(target.map(|target| (template.inst.result, target)));
        }
        for debug in &instructions {
            debug
                .inst
                .blaming(|| self.fill_entry(debug).and_then(|()| self.budget.spend(debug.inst.operands.len())))?;
        }
        for ((entry, field), list) in std::mem::take(&mut self.debug.lists) {
            self.module.entries[entry].fields.push((field, Metadata::Tuple(list)));
        }
        self.describe_units();
        Ok(())
    }

    fn describe_units(&mut self) {
        const WARN_IF_DIFFERENT: u32 = 2;
        const TAKE_LARGEST: u32 = 7;
        const LLVM_DEBUG_VERSION: u32 = 3;
        if self.debug.units.is_empty() {
            return;
        }
        let flag = |merging, name: &str, value| Metadata::Tuple(vec![Metadata::int(merging), name.into(), value]);
        let mut flags = vec![flag(TAKE_LARGEST, "Dwarf Version", Metadata::int(self.debug.dwarf_version as u32))];
        if !self.debug.odd_languages.is_empty() {
            flags.push(flag(
                WARN_IF_DIFFERENT,
                "Source Lang Literal",
                Metadata::Tuple(std::mem::take(&mut self.debug.odd_languages)),
            ));
        }
        flags.push(flag(WARN_IF_DIFFERENT, "Debug Info Version", Metadata::int(LLVM_DEBUG_VERSION)));
        let units = self.debug.units.iter().map(|&unit| unit.into()).collect();
        self.module.metadata.extend([("llvm.module.flags", flags), ("llvm.dbg.cu", units)]);
    }

    /// Gives `entry` more fields.
    fn extend_entry(&mut self, entry: EntryId, more: Entry) {
        let entry = &mut self.module.entries[entry];
        entry.distinct |= more.distinct;
        entry.fields.extend(more.fields);
    }

    fn shared_entry(&mut self, entry: Entry) -> EntryId {
        *self.debug.shared.entry(entry).or_insert_with_key(|entry| self.module.entries.push(entry.clone()))
    }

    fn add_to_list(&mut self, owner: Option<EntryId>, field: Field, item: EntryId) {
        if let Some(owner) = owner {
            self.debug.lists.entry((owner, field)).or_default().push(item.into());
        }
    }

    /// The entry of `id`, if it has one of these `kinds`. LLVM counts on each reference being to the right kind.
    fn entry_of(&self, id: Id, kinds: &[Kind]) -> Option<EntryId> {
        self.debug.entries.get(&id).copied().filter(|&entry| kinds.contains(&self.module.entries[entry].kind))
    }

    fn reference(&self, debug: &DebugInst, index: usize, kinds: &[Kind]) -> Metadata {
        debug.inst.word(index).ok().and_then(|id| self.entry_of(id, kinds)).map_or(Metadata::Null, Metadata::from)
    }

    /// The operand at `index`, which in one set is a literal and in the other a constant.
    fn debug_number(&self, debug: &DebugInst, index: usize) -> Result<u64> {
        let word = debug.inst.word(index)?;
        Ok(if debug.is_non_semantic { self.integer(word).unwrap_or(0) } else { word.into() })
    }

    /// The constant that the operand at `index` names in both sets, or zero if it is not known.
    fn debug_constant(&self, debug: &DebugInst, index: usize) -> Result<u64> {
        Ok(self.integer(debug.inst.word(index)?).unwrap_or(0))
    }

    fn debug_string(&self, id: Id) -> &str {
        let text = self.preamble.strings.get(&id).map_or("", String::as_str);
        self.budget.note(text.len() / 4);
        text
    }

    fn debug_text(&self, debug: &DebugInst, index: usize) -> Result<Metadata> {
        Ok(text_or_null(self.debug_string(debug.inst.word(index)?)))
    }

    /// An entry with the name that is the first operand of `debug`, and the file and the line that start at `index`.
    fn named_entry(&self, kind: Kind, debug: &DebugInst, index: usize) -> Result<Entry> {
        let entry = Entry::new(kind).with(Field::Name, self.debug_text(debug, 0)?);
        Ok(entry
            .with(Field::File, self.reference(debug, index, &[Kind::File]))
            .with(Field::Line, self.debug_number(debug, index + 1)?))
    }
}

/// LLVM has no empty strings in debug information.
fn text_or_null(text: &str) -> Metadata {
    if text.is_empty() { Metadata::Null } else { text.into() }
}
