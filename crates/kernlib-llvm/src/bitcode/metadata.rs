//! The table of metadata. It holds that of the whole module, so that its constants are the module's.

use super::constants::{Constants, FunctionValues};
use super::stream::Field::{Chunks, Fixed};
use super::stream::{Abbreviation, BlockKind, Record, Stream, characters};
use super::types::Types;
use super::{Fault, IndexSet, debug};
use cranelift_entity::EntityRef;
use kernlib_ir::{Attachments, Block, Description, Metadata, Module, Op, Terminator};
use std::sync::LazyLock;

pub const TEXT: u32 = 1;
pub const VALUE: u32 = 2;
pub const TUPLE: u32 = 3;
pub const NAME: u32 = 4;
pub const KIND: u32 = 6;
pub const NAMED_LIST: u32 = 10;
pub const SYMBOL_ATTACHMENTS: u32 = 36;

pub const BLOCK: BlockKind = BlockKind {
    id: 15,
    abbreviations: &[
        Abbreviation { code: TEXT, fields: &[], rest: Some(Fixed(8)) },
        Abbreviation { code: TUPLE, fields: &[], rest: Some(Chunks(8)) },
    ],
    shared: false,
};
pub const KIND_BLOCK: BlockKind = BlockKind::plain(22);

/// What is attached to a branch whose condition seldom holds: the weights that clang gives `__builtin_expect`.
pub static RARE_BRANCH: LazyLock<Attachments> = LazyLock::new(|| vec![Metadata::branch_weights(1, 2000)]);

/// Every note of a module. Text, constants and tuples come first, each after its parts; the debug entries follow.
pub struct MetadataTable<'a> {
    module: &'a Module,
    kinds: IndexSet<&'a str>,
    notes: IndexSet<&'a Metadata>,
}

impl<'a> MetadataTable<'a> {
    pub fn new(module: &'a Module) -> Self {
        let mut table = Self { module, kinds: IndexSet::default(), notes: IndexSet::default() };
        let named = module.metadata.iter().flat_map(|(_, notes)| notes);
        let fields = module.entries.values().flat_map(|entry| &entry.fields).map(|(_, note)| note);
        let described = descriptions(module).flat_map(|description| [&description.variable, &description.expression]);
        named.chain(fields).chain(described).for_each(|note| table.add(note));
        for (kind, note) in all_attachments(module).flatten() {
            table.kinds.insert(kind);
            table.add(note);
        }
        table
    }

    /// The id after the last note's.
    pub fn end(&self) -> u64 {
        (self.notes.len() + self.module.entries.len()) as u64
    }

    /// The id of `note`, which is neither null nor a number.
    pub fn id(&self, note: &Metadata) -> u64 {
        self.operand(note).wrapping_sub(1)
    }

    /// The kind and the id of each of `attachments`.
    pub fn attached(&self, attachments: &Attachments) -> impl Iterator<Item = u64> {
        let kind_id = |kind| self.kinds.get_index_of(kind).expect("`new` saw every attachment") as u64;
        attachments.iter().flat_map(move |(kind, note)| [kind_id(kind), self.id(note)])
    }

    /// The records of the notes. This adds their constants, which must be written first.
    pub fn records(&self, types: &mut Types, constants: &mut Constants) -> Result<Vec<Record>, Fault> {
        let notes = self.notes.iter().map(|&note| match note {
            Metadata::Text(text) => Ok(Record::new(TEXT, characters(text))),
            &Metadata::Constant(ty, value) => Ok(Record::new(VALUE, [types.id(ty), constants.id(types, ty, value)?])),
            Metadata::Tuple(notes) => Ok(Record::new(TUPLE, notes.iter().map(|note| self.operand(note)))),
            Metadata::Null | Metadata::Number(_) | Metadata::Entry(_) => unreachable!("`add` leaves these out"),
        });
        let entries = (self.notes.len() as u64..).zip(self.module.entries.values());
        notes.chain(entries.map(|(id, entry)| Ok(debug::record(entry, id, |note| self.operand(note))))).collect()
    }

    pub fn write(&self, stream: &mut Stream, records: Vec<Record>, functions: &FunctionValues) {
        let kinds =
            (0..).zip(&self.kinds).map(|(id, kind)| Record::new(KIND, [id].into_iter().chain(characters(kind))));
        stream.block(&KIND_BLOCK, kinds);

        let named = self.module.metadata.iter().flat_map(|(name, notes)| {
            [Record::new(NAME, characters(name)), Record::new(NAMED_LIST, notes.iter().map(|note| self.id(note)))]
        });
        let variables = (0..).zip(self.module.globals.values().map(|global| &global.metadata));
        let declarations = self.module.functions.iter().filter(|(_, function)| function.body.is_none());
        let symbols = variables
            .chain(declarations.filter_map(|(id, function)| Some((functions[id]?, &function.metadata))))
            .filter(|(_, attachments)| !attachments.is_empty())
            .map(|(id, notes)| Record::new(SYMBOL_ATTACHMENTS, [id].into_iter().chain(self.attached(notes))));
        stream.block(&BLOCK, records.into_iter().chain(named).chain(symbols));
    }

    fn add(&mut self, note: &'a Metadata) {
        match note {
            Metadata::Null | Metadata::Number(_) | Metadata::Entry(_) => return,
            Metadata::Tuple(notes) if !self.notes.contains(&note) => notes.iter().for_each(|note| self.add(note)),
            Metadata::Tuple(_) | Metadata::Text(_) | Metadata::Constant(..) => {}
        }
        self.notes.insert(note);
    }

    /// A number itself, zero for null, and otherwise the id plus one.
    fn operand(&self, note: &Metadata) -> u64 {
        match note {
            Metadata::Null => 0,
            Metadata::Number(number) => *number,
            Metadata::Entry(entry) => (self.notes.len() + entry.index()) as u64 + 1,
            _ => self.notes.get_index_of(&note).expect("`new` saw every note") as u64 + 1,
        }
    }
}

/// What each [`Op::Describe`] of `module` says.
pub fn descriptions(module: &Module) -> impl Iterator<Item = &Description> {
    let ops = blocks(module).flat_map(|block| &block.insts).map(|inst| &inst.op);
    ops.filter_map(|op| if let Op::Describe(description) = op { Some(&**description) } else { None })
}

fn all_attachments(module: &Module) -> impl Iterator<Item = &Attachments> {
    let code = blocks(module).flat_map(|block| {
        let rare = matches!(block.terminator, Terminator::Branch { rare: true, .. }).then(|| &*RARE_BRANCH);
        block.insts.iter().map(|inst| &inst.metadata).chain([&block.metadata]).chain(rare)
    });
    let variables = module.globals.values().map(|global| &global.metadata);
    variables.chain(module.functions.values().map(|function| &function.metadata)).chain(code)
}

fn blocks(module: &Module) -> impl Iterator<Item = &Block> {
    module.functions.values().flat_map(|function| &function.body).flat_map(|body| body.blocks.values())
}
