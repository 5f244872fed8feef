//! Writes a module as LLVM bitcode.
//!
//! The records are those of LLVM 15 with opaque pointers, which later releases read too; those of simple code can also
//! be [LLVM 7's](Options::release). Only what LLVM has as an
//! instruction is written, and with LLVM's meaning: a shift by the width, or a float too large for its integer, gives
//! poison. Anything else must first become a call of an intrinsic, which is a declaration like any other.
//!
//! Block parameters become phis, several results become a struct, and a rare branch gets branch weights.

pub(crate) mod attributes;
pub(crate) mod codes;
pub(crate) mod constants;
mod debug;
mod edges;
mod error;
pub(crate) mod function;
pub(crate) mod instruction;
pub(crate) mod metadata;
mod options;
pub(crate) mod stream;
pub(crate) mod symbols;
pub(crate) mod types;

pub use error::{Error, Fault};
pub use options::{AddressSpaces, Options};

use attributes::AttributeTables;
use constants::{Constants, FunctionValues};
use cranelift_entity::PrimaryMap;
use function::FunctionWriter;
use kernlib_ir::{FunctionId, Module};
use metadata::MetadataTable;
use stream::Field::Fixed;
use stream::{Abbreviation, BlockKind, Record, Stream, characters};
use symbols::{Callee, Symbols};
use types::Types;

type IndexSet<T> = indexmap::IndexSet<T, rustc_hash::FxBuildHasher>;

const IDENTIFICATION_BLOCK: BlockKind = BlockKind::plain(13);
const PRODUCER: u32 = 1;
const EPOCH: u32 = 2;

pub(crate) const MODULE_BLOCK: BlockKind = BlockKind {
    id: 8,
    abbreviations: &[
        symbols::FUNCTION_ABBREVIATION,
        Abbreviation { code: INDEX_POSITION, fields: &[Fixed(32)], rest: None },
    ],
    shared: false,
};
pub(crate) const VERSION: u32 = 1;
pub(crate) const TRIPLE: u32 = 2;
const DATA_LAYOUT: u32 = 3;
const INDEX_POSITION: u32 = 13;
/// The version with relative operands and a string table.
const MODULE_VERSION: u64 = 2;

pub(crate) const SCOPE_BLOCK: BlockKind = BlockKind::plain(26);
const SCOPE: u32 = 1;

pub(crate) const STRING_TABLE_BLOCK: u32 = 23;
const STRINGS: u32 = 1;

/// Writes `module`, which must pass the IR's verifier. Equal inputs give equal bytes.
pub fn write(module: &Module, options: &Options) -> Result<Vec<u8>, Error> {
    let mut ids = module.globals.len() as u64..;
    let functions = module.functions.values().map(|function| function.assembly.is_none().then(|| ids.next()).flatten());
    let functions: FunctionValues = functions.collect();

    // The types and attributes stand first in the file, but are known only once all else is written.
    let mut contents = Stream::within(&MODULE_BLOCK);
    let mut symbols = Symbols::new(options);
    let mut tables = Tables::declare(module, &functions, options, &mut symbols, &mut contents)?;
    let mut bodies = Vec::new();
    for (id, function) in &module.functions {
        if let (Some(value), Some(body)) = (functions[id], &function.body) {
            bodies.push((value, contents.position()));
            FunctionWriter::write(&mut tables, &mut contents, function, body)
                .map_err(|fault| fault.within(&function.name))?;
        }
    }

    let mut file = Stream::file();
    file.block(&IDENTIFICATION_BLOCK, [Record::new(PRODUCER, characters("kernlib")), Record::new(EPOCH, [0])]);
    let module_block = file.enter(&MODULE_BLOCK);
    file.record(VERSION, &[MODULE_VERSION]);
    file.record(TRIPLE, &characters(options.triple).collect::<Vec<_>>());
    file.record(DATA_LAYOUT, &characters(options.data_layout).collect::<Vec<_>>());
    file.record(INDEX_POSITION, &[0]);
    let index_position = file.bit_position();
    file.share_abbreviations(&[&instruction::BLOCK, &constants::BLOCK, &function::NAME_BLOCK]);
    tables.types.write(&mut file);
    tables.attributes.write(&mut file);
    let start = file.position();
    file.append(contents);

    // The index says at which word each body starts, so that a reader parses only those that it links.
    file.fill(index_position, file.position() as u32);
    let index =
        bodies.iter().map(|&(id, position)| Record::new(function::BODY_POSITION, [id, (start + position) as u64]));
    file.block(&function::NAME_BLOCK, index);
    file.leave(module_block);
    file.blob_block(STRING_TABLE_BLOCK, STRINGS, &symbols.strings);
    Ok(file.into_bytes())
}

/// What the code of every function refers to.
struct Tables<'a> {
    module: &'a Module,
    functions: &'a FunctionValues,
    types: Types<'a>,
    attributes: AttributeTables,
    metadata: MetadataTable<'a>,
    callees: PrimaryMap<FunctionId, Callee>,
    /// The value id of the first of the two intrinsics for debuggers, if the module needs them.
    describers: u64,
    /// The id of each synchronisation scope of the IR.
    scopes: [u64; 4],
    /// The id of a function's first parameter.
    first_local_id: u64,
}

impl<'a> Tables<'a> {
    /// Writes all that stands between the attributes and the first body.
    fn declare(
        module: &'a Module,
        functions: &'a FunctionValues,
        options: &Options,
        symbols: &mut Symbols<'a>,
        stream: &mut Stream,
    ) -> Result<Self, Error> {
        let mut types = Types::new(module, options)?;
        let describers = (module.globals.len() + functions.values().flatten().count()) as u64;
        let describer_kinds: &[bool] =
            if metadata::descriptions(module).next().is_some() { &[false, true] } else { &[] };
        let mut constants = Constants::new(module, functions, describers + describer_kinds.len() as u64);
        module.globals.values().try_for_each(|global| symbols.variable(stream, &mut types, &mut constants, global))?;
        let mut attributes = AttributeTables::default();
        let callees =
            module.functions.values().map(|function| symbols.function(stream, &mut types, &mut attributes, function));
        let callees = callees.collect::<Result<_, _>>()?;
        describer_kinds.iter().try_for_each(|&is_address| symbols.describer(stream, &mut types, is_address))?;
        let metadata = MetadataTable::new(module);
        let notes = metadata.records(&mut types, &mut constants).map_err(Error::Metadata)?;
        constants.write(stream);
        metadata.write(stream, notes, functions);

        // LLVM gives its own two scopes the first ids.
        let mut names = IndexSet::from_iter(["singlethread", ""]);
        let scopes = options.scopes.map(|name| names.insert_full(name).0 as u64);
        stream.block(&SCOPE_BLOCK, names.into_iter().map(|name| Record::new(SCOPE, characters(name))));
        Ok(Self {
            module,
            functions,
            types,
            attributes,
            metadata,
            callees,
            describers,
            scopes,
            first_local_id: constants.end(),
        })
    }
}
