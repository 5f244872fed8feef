//! The table of metadata. It holds that of the whole module, so that its constants are the module's.

use super::constants::{Constants, FunctionValues};
use super::stream::Field::{Chunks, Fixed};
use super::stream::{Abbreviation, BlockKind, Operands, Record, Stream, characters};
use super::types::Types;
use super::{Fault, IndexSet};
use kernlib_ir::{Attachments, Metadata, Module, Terminator};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

const TEXT: u32 = 1;
const VALUE: u32 = 2;
const TUPLE: u32 = 3;
const NAME: u32 = 4;
const KIND: u32 = 6;
const NAMED_LIST: u32 = 10;
const SYMBOL_ATTACHMENTS: u32 = 36;

const BLOCK: BlockKind = BlockKind {
    id: 15,
    abbreviations: &[
        Abbreviation { code: TEXT, fields: &[], rest: Some(Fixed(8)) },
        Abbreviation { code: TUPLE, fields: &[], rest: Some(Chunks(8)) },
    ],
    shared: false,
};
const KIND_BLOCK: BlockKind = BlockKind::plain(22);

/// What is attached to a branch whose condition seldom holds: the weights that clang gives `__builtin_expect`.
pub static RARE_BRANCH: LazyLock<Attachments> = LazyLock::new(|| {
    vec![("prof", Metadata::Tuple(vec!["branch_weights".into(), Metadata::int(1), Metadata::int(2000)]))]
});

/// Every note of a module, each after those that it refers to.
pub struct MetadataTable<'a> {
    module: &'a Module,
    kinds: IndexSet<&'a str>,
    ids: FxHashMap<&'a Metadata, u64>,
    records: Vec<Record>,
}

impl<'a> MetadataTable<'a> {
    pub fn new(module: &'a Module, types: &mut Types, constants: &mut Constants) -> Result<Self, Fault> {
        let mut table = Self { module, kinds: IndexSet::default(), ids: FxHashMap::default(), records: Vec::new() };
        for note in module.metadata.iter().flat_map(|(_, notes)| notes) {
            table.add(note, types, constants)?;
        }
        for (kind, note) in all_attachments(module).flatten() {
            table.kinds.insert(kind);
            table.add(note, types, constants)?;
        }
        Ok(table)
    }

    /// The kind and the id of each of `attachments`.
    pub fn attached(&self, attachments: &Attachments) -> impl Iterator<Item = u64> {
        attachments.iter().flat_map(|(kind, note)| {
            [self.kinds.get_index_of(kind).expect("`new` saw every attachment") as u64, self.ids[note]]
        })
    }

    pub fn write(&mut self, stream: &mut Stream, functions: &FunctionValues) {
        let kinds =
            (0..).zip(&self.kinds).map(|(id, kind)| Record::new(KIND, [id].into_iter().chain(characters(kind))));
        stream.block(&KIND_BLOCK, kinds);

        let (module, records) = (self.module, std::mem::take(&mut self.records));
        let named = module.metadata.iter().flat_map(|(name, notes)| {
            [Record::new(NAME, characters(name)), Record::new(NAMED_LIST, notes.iter().map(|note| self.ids[note]))]
        });
        let variables = (0..).zip(module.globals.values().map(|global| &global.metadata));
        let declarations = module.functions.iter().filter(|(_, function)| function.body.is_none());
        let symbols = variables
            .chain(declarations.filter_map(|(id, function)| Some((functions[id]?, &function.metadata))))
            .filter(|(_, attachments)| !attachments.is_empty())
            .map(|(id, attachments)| {
                Record::new(SYMBOL_ATTACHMENTS, [id].into_iter().chain(self.attached(attachments)))
            });
        stream.block(&BLOCK, records.into_iter().chain(named).chain(symbols));
    }

    /// Gives the id of `note` plus one, or zero for null.
    fn add(&mut self, note: &'a Metadata, types: &mut Types, constants: &mut Constants) -> Result<u64, Fault> {
        if let Some(id) = self.ids.get(note) {
            return Ok(id + 1);
        }
        let record = match note {
            Metadata::Null => return Ok(0),
            Metadata::Text(text) => Record::new(TEXT, characters(text)),
            &Metadata::Constant(ty, constant) => Record::new(VALUE, [types.id(ty), constants.id(types, ty, constant)?]),
            Metadata::Tuple(notes) => {
                let ids = notes.iter().map(|note| self.add(note, types, constants));
                Record { code: TUPLE, operands: ids.collect::<Result<Operands, _>>()? }
            }
        };
        self.ids.insert(note, self.records.len() as u64);
        self.records.push(record);
        Ok(self.records.len() as u64)
    }
}

fn all_attachments(module: &Module) -> impl Iterator<Item = &Attachments> {
    let blocks = module.functions.values().flat_map(|function| &function.body).flat_map(|body| body.blocks.values());
    let code = blocks.flat_map(|block| {
        let rare = matches!(block.terminator, Terminator::Branch { rare: true, .. }).then(|| &*RARE_BRANCH);
        block.insts.iter().map(|inst| &inst.metadata).chain([&block.metadata]).chain(rare)
    });
    let variables = module.globals.values().map(|global| &global.metadata);
    variables.chain(module.functions.values().map(|function| &function.metadata)).chain(code)
}
