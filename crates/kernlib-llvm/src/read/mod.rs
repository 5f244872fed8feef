//! Reads the bitcode of LLVM 15 to 23 into the IR.
//!
//! - An integer has 1, 8, 16, 32 or 64 bits in the IR. One of another width is computed in those.
//! - Intrinsics that optimisers make become operations. The others stay calls: those of a target, `llvm.memcpy` and
//!   its like, `llvm.trap`, `llvm.fmuladd`, and the functions of C's math library.
//! - Debug information is dropped, but for the layout of the structs that kernels take.

mod attributes;
mod code;
mod codes;
mod constants;
mod error;
mod metadata;
mod records;
mod stream;
mod symbols;
mod types;

pub use error::Error;

use crate::bitcode::{self, AddressSpaces, MODULE_BLOCK, SCOPE_BLOCK, STRING_TABLE_BLOCK, TRIPLE, VERSION};
use attributes::AttributeLists;
use constants::Slot;
use error::{Result, ensure};
use kernlib_ir::debug::EntryId;
use kernlib_ir::{FunctionId, Module, Record, Scope};
use metadata::Node;
use rustc_hash::FxHashMap;
use stream::{Block, text};
use symbols::Listed;
use types::Types;

/// What a file of bitcode holds.
#[derive(Debug)]
#[non_exhaustive]
pub struct Translation {
    /// Its code.
    pub module: Module,
    /// The target that it was made for.
    pub triple: String,
    /// For each kernel that has debug information: the struct that each parameter is or points to.
    pub records: FxHashMap<FunctionId, Vec<Option<Record>>>,
}

/// Reads `bitcode`, whose target has these `spaces`. Where two share a number, a pointer is private rather than generic.
pub fn read(bitcode: &[u8], spaces: AddressSpaces) -> Result<Translation> {
    let translation = translate(bitcode, spaces, true)?;
    kernlib_ir::verify(&translation.module).map_err(Box::new)?;
    Ok(translation)
}

/// As [`read`], but each body is one empty block and no variable has contents. So the code may hold anything.
pub fn outline(bitcode: &[u8], spaces: AddressSpaces) -> Result<Translation> {
    translate(bitcode, spaces, false)
}

fn translate(bitcode: &[u8], spaces: AddressSpaces, with_code: bool) -> Result<Translation> {
    let file = stream::parse(bitcode)?;
    let (mut reader, block, contents) = Reader::open(&file, spaces)?;
    if with_code {
        contents.into_iter().try_for_each(|(global, contents)| reader.initialise(global, contents))?;
    }
    let defined: Vec<usize> = (0..reader.listed.len()).filter(|&index| reader.listed[index].has_body).collect();
    let bodies: Vec<&Block> = block.blocks(bitcode::instruction::BLOCK.id).collect();
    ensure(defined.len() == bodies.len(), "functions and bodies differ in number")?;
    defined.into_iter().zip(bodies).try_for_each(|(index, body)| reader.define(index, body, with_code))?;

    let triple = block.records.iter().find(|record| record.code == TRIPLE).map(|record| text(&record.operands));
    Ok(Translation { module: reader.module, triple: triple.unwrap_or_default(), records: reader.records })
}

struct Reader<'a> {
    module: Module,
    records: FxHashMap<FunctionId, Vec<Option<Record>>>,
    types: Types,
    attributes: AttributeLists<'a>,
    listed: Vec<Listed<'a>>,
    /// By the id of a value. A function's own follow the module's while it is read, and so do its notes.
    slots: Vec<Slot<'a>>,
    nodes: Vec<Node<'a>>,
    kinds: FxHashMap<u64, String>,
    /// The loops of the function that is being read, by their notes.
    loops: FxHashMap<u64, EntryId>,
    scopes: Vec<Scope>,
}

/// The variables that have first contents, with the ids of those.
type Contents = Vec<(kernlib_ir::GlobalId, u64)>;

impl<'a> Reader<'a> {
    /// Reads the tables and the symbols. Also gives the module's block.
    fn open(file: &'a Block<'a>, spaces: AddressSpaces) -> Result<(Self, &'a Block<'a>, Contents)> {
        let block = file.blocks(MODULE_BLOCK.id).next().ok_or(Error::Damaged("it has no module"))?;
        let is_current = block.records.iter().any(|record| record.code == VERSION && record.operands == [2]);
        ensure(is_current, "it has the form of no LLVM from 15 to 23")?;
        let mut module = Module::default();
        let types = Types::read(block.records_in(bitcode::types::BLOCK.id), spaces, &mut module)?;
        let attributes = AttributeLists::read(block, &types)?;
        let scopes = block.records_in(SCOPE_BLOCK.id).map(|record| scope_named(&text(&record.operands))).collect();
        let (records, listed, slots, nodes, loops) = Default::default();
        let kinds = metadata::kinds(block);
        let mut reader = Self { module, records, types, attributes, listed, slots, nodes, kinds, loops, scopes };

        let strings = file.records_in(STRING_TABLE_BLOCK).next().map_or(&[][..], |record| record.blob);
        let contents = reader.declare(block, strings)?;
        reader.list_constants(block);
        reader.list_notes(block)?;
        Ok((reader, block, contents))
    }
}

/// By the names of SPIR-V, NVIDIA and AMD.
fn scope_named(name: &str) -> Scope {
    match name.trim_end_matches("-one-as") {
        "singlethread" | "subgroup" | "wavefront" => Scope::SubGroup,
        "workgroup" | "block" => Scope::WorkGroup,
        "device" | "agent" => Scope::Device,
        _ => Scope::System,
    }
}
