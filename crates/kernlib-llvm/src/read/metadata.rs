//! The table of metadata. Only the notes that a runtime or a back end needs reach the IR.

use super::Reader;
use super::error::{Error, Result};
use super::stream::{Bits, Block, Record, text};
use crate::bitcode::metadata as code;
use kernlib_ir::debug::{Entry, Field, Kind};
use kernlib_ir::{Attachments, Constant, Metadata};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

pub const DISTINCT_TUPLE: u32 = 5;
const TEXTS: u32 = 35;
const INDEX_OFFSET: u32 = 38;
const INDEX: u32 = 39;

const KEPT: [&str; 15] = [
    "fpmath",
    "intel_reqd_sub_group_size",
    "kernel_arg_access_qual",
    "kernel_arg_addr_space",
    "kernel_arg_base_type",
    "kernel_arg_name",
    "kernel_arg_type",
    "kernel_arg_type_qual",
    LOOP,
    "nontemporal",
    "prof",
    "reqd_work_group_size",
    "tbaa",
    "vec_type_hint",
    "work_group_size_hint",
];
const LOOP: &str = "llvm.loop";

/// A note is copied as a tree, which shared parts would make huge. One with more parts, or more depth, is dropped.
const MAX_FUNCTION_PARTS: u32 = 1 << 12;
const MAX_INSTRUCTION_PARTS: u32 = 1 << 7;
const MAX_NESTING: u32 = 16;

pub enum Node<'a> {
    Text(Cow<'a, str>),
    Record(&'a Record<'a>),
}

/// The names of the kinds of attachment, by their ids.
pub fn kinds(module: &Block) -> FxHashMap<u64, String> {
    let records = module.records_in(code::KIND_BLOCK.id);
    records.filter_map(|record| record.operands.split_first()).map(|(&id, name)| (id, text(name))).collect()
}

impl<'a> Reader<'a> {
    /// Gives an id to each note that `parent` has.
    pub(super) fn list_notes(&mut self, parent: &'a Block<'a>) -> Result<()> {
        for record in parent.records_in(code::BLOCK.id) {
            match record.code {
                code::NAME | code::KIND | code::NAMED_LIST | code::SYMBOL_ATTACHMENTS | INDEX_OFFSET | INDEX => {}
                code::TEXT => self.nodes.push(Node::Text(text(&record.operands).into())),
                TEXTS => {
                    let cut_off = || Error::Damaged("the texts of the metadata end too soon");
                    let [count, start] = record.cursor().array()?;
                    let (lengths, mut letters) = record.blob.split_at_checked(start as usize).ok_or_else(cut_off)?;
                    let mut lengths = Bits::new(lengths);
                    for _ in 0..count {
                        let text = letters.split_off(..lengths.chunks(6)? as usize).ok_or_else(cut_off)?;
                        self.nodes.push(Node::Text(String::from_utf8_lossy(text)));
                    }
                }
                _ => self.nodes.push(Node::Record(record)),
            }
        }
        Ok(())
    }

    /// The node that an operand names, which counts from one.
    pub(super) fn node(&self, operand: u64) -> Option<&Node<'a>> {
        self.nodes.get(operand.checked_sub(1)? as usize)
    }

    pub(super) fn node_record(&self, operand: u64) -> Option<&'a Record<'a>> {
        if let Node::Record(record) = self.node(operand)? { Some(record) } else { None }
    }

    /// The operand that names the note of the kind `name` among `pairs` of kind and id.
    pub(super) fn attached(&self, pairs: &[u64], name: &str) -> Option<u64> {
        let is_it = |kind| self.kinds.get(kind).is_some_and(|known| known == name);
        pairs.as_chunks().0.iter().find(|[kind, _]| is_it(kind)).map(|[_, id]| id.wrapping_add(1))
    }

    /// What is kept of `pairs`.
    pub(super) fn attachments(&mut self, pairs: &[u64], is_on_function: bool) -> Attachments {
        let room = if is_on_function { MAX_FUNCTION_PARTS } else { MAX_INSTRUCTION_PARTS };
        let attachment = |kind| {
            let note = match self.attached(pairs, kind)? {
                operand if kind == LOOP => self.loop_hints(operand)?,
                operand => self.note(operand, 0, &mut { room })?,
            };
            matches!(note, Metadata::Tuple(_) | Metadata::Entry(_)).then_some((kind, note))
        };
        KEPT.into_iter().filter_map(attachment).collect()
    }

    /// The first operand of a loop's note is the note itself, and others may be places in the source.
    fn loop_hints(&mut self, operand: u64) -> Option<Metadata> {
        if let Some(&known) = self.loops.get(&operand) {
            return Some(known.into());
        }
        let (mut entry, mut room) = (Entry::new(Kind::Loop), MAX_INSTRUCTION_PARTS);
        for &hint in self.node_record(operand)?.operands.get(1..)? {
            entry = entry.with(Field::Item, self.note(hint, 0, &mut room).unwrap_or(Metadata::Null));
        }
        let entry = self.module.entries.push(entry);
        self.loops.insert(operand, entry);
        Some(entry.into())
    }

    pub(super) fn note(&mut self, operand: u64, depth: u32, room: &mut u32) -> Option<Metadata> {
        *room = room.checked_sub(1).filter(|_| depth < MAX_NESTING)?;
        let record = match self.node(operand)? {
            Node::Text(text) => return Some(Metadata::Text(text.to_string())),
            Node::Record(record) => *record,
        };
        match record.code {
            code::VALUE => {
                let known = self.constant(record.optional(1)).ok()?;
                let is_plain = matches!(known.constant, Constant::Bits(_) | Constant::Undefined | Constant::Poison);
                is_plain.then_some(Metadata::Constant(known.held.ty, known.constant))
            }
            code::TUPLE => {
                let items = record.operands.iter().map(|&item| self.note(item, depth + 1, room));
                items.collect::<Option<_>>().map(Metadata::Tuple)
            }
            _ => None,
        }
    }
}
