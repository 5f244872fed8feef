//! The body of a function: its values, its blocks, and the notes on them.

mod bits;
mod calls;
mod control;
mod instructions;
mod integers;
mod intrinsics;
mod memory;
mod wide;

use super::Reader;
use super::error::{Error, Result, ensure};
use super::stream::{Block, Operands};
use super::types::Held;
use crate::bitcode::function::{ATTACHMENT_BLOCK, COUNT_BLOCKS};
use control::Phi;
use cranelift_entity::EntityRef;
use kernlib_ir::{BlockId, Body, Builder, Convention, Value};
use rustc_hash::FxHashMap;

/// Places in the source, variables for a debugger, and hints to the next call.
const IGNORED: [u32; 8] = [33, 35, 55, 61, 62, 63, 64, 65];

/// The most values that the instructions of a function may become, for each of its records.
const MAX_GROWTH: usize = 64;
const MAX_VALUES_OF_SMALL_FUNCTION: usize = 1 << 18;

/// A value of LLVM's.
#[derive(Clone, Copy)]
struct Operand {
    value: Value,
    held: Held,
}

struct Code<'r, 'a> {
    reader: &'r mut Reader<'a>,
    b: Builder,
    /// By id: the parameters and results so far, and the constants that have been used.
    operands: FxHashMap<u32, Operand>,
    /// Stand-ins for the values that are used before they are defined.
    awaited: FxHashMap<u32, Operand>,
    next_id: u32,
    phis: Vec<Phi<'a>>,
}

/// Where the notes on one of LLVM's instructions go.
#[derive(Clone, Copy)]
enum Place {
    Nowhere,
    Instruction(BlockId, usize),
    Terminator(BlockId),
}

impl<'a> Reader<'a> {
    /// Gives the function at `index` of those listed the body in `block`.
    pub(super) fn define(&mut self, index: usize, block: &'a Block<'a>, with_code: bool) -> Result<()> {
        let (id, module_slots, module_nodes) = (self.function(index)?, self.slots.len(), self.nodes.len());
        let params = self.types.prototype(self.listed[index].prototype)?.params.clone();
        let (b, operands, awaited, phis) = Default::default();
        let mut code = Code { reader: self, b, operands, awaited, next_id: module_slots as u32, phis };
        for held in params {
            let value = code.b.param(Body::ENTRY, held.ty);
            code.define(Operand { value, held });
            code.reader.slots.push(super::Slot::Unsupported("a constant that holds a parameter"));
        }
        code.reader.list_constants(block);
        code.reader.list_notes(block)?;
        code.next_id = code.reader.slots.len() as u32;
        let places = if with_code { code.instructions(block)? } else { Vec::new() };
        let mut body = code.finish()?;

        for record in block.records_in(ATTACHMENT_BLOCK.id) {
            let (instruction, pairs) = record.operands.split_at(record.operands.len() % 2);
            let notes = self.attachments(pairs, instruction.is_empty());
            match instruction.first().map(|&index| places.get(index as usize).unwrap_or(&Place::Nowhere)) {
                Some(Place::Nowhere) => {}
                Some(&Place::Instruction(block, index)) => body.blocks[block].insts[index].metadata = notes,
                Some(&Place::Terminator(block)) => body.blocks[block].metadata = notes,
                None => self.module.functions[id].metadata = notes,
            }
        }
        let own = block.records_in(ATTACHMENT_BLOCK.id).find(|record| record.operands.len() % 2 == 0);
        if self.module.functions[id].convention == Convention::Kernel
            && let Some(description) = own.and_then(|own| self.attached(&own.operands, "dbg"))
            && let Some(records) = self.records(description)
        {
            self.records.insert(id, records);
        }
        self.module.functions[id].body = Some(body);
        self.slots.truncate(module_slots);
        self.nodes.truncate(module_nodes);
        self.loops.clear();
        Ok(())
    }
}

impl<'a> Code<'_, 'a> {
    /// Each of LLVM's blocks becomes one of the IR's, so nothing here adds a branch.
    fn instructions(&mut self, block: &'a Block<'a>) -> Result<Vec<Place>> {
        let (count, records) = block.records.split_first().ok_or(Error::Damaged("a function is empty"))?;
        let is_possible = count.code == COUNT_BLOCKS && (1..=records.len() as u64).contains(&count.optional(0));
        ensure(is_possible, "a function has no valid count of blocks")?;
        (1..count.optional(0)).for_each(|_| _ = self.b.block());

        let mut places = Vec::new();
        for record in records.iter().filter(|record| !IGNORED.contains(&record.code)) {
            let current = self.b.current;
            ensure(self.b.body.blocks.is_valid(current), "an instruction follows the last block")?;
            if self.b.body.values.0.len() > MAX_VALUES_OF_SMALL_FUNCTION.max(MAX_GROWTH * records.len()) {
                return super::error::unsupported("a function that is mostly arithmetic on huge integers or vectors");
            }
            if let Some(terminator) = self.terminator(record)? {
                self.b.end(terminator);
                self.b.current = BlockId::new(current.index() + 1);
                places.push(Place::Terminator(current));
                continue;
            }
            let before = self.b.body.blocks[current].insts.len();
            if let Some(result) = self.instruction(record)? {
                self.define(result);
            }
            let is_one = self.b.body.blocks[current].insts.len() == before + 1;
            places.push(if is_one { Place::Instruction(current, before) } else { Place::Nowhere });
        }
        ensure(self.b.current.index() == self.b.body.blocks.len(), "a block has no end")?;
        Ok(places)
    }

    fn finish(mut self) -> Result<Body> {
        self.pass_phis()?;
        let mut meant = FxHashMap::default();
        for (id, stand_in) in &self.awaited {
            let defined = self.operands.get(id).filter(|defined| defined.held == stand_in.held);
            meant.insert(stand_in.value, defined.ok_or(Error::Damaged("a value is never defined"))?.value);
        }
        // A cast that changes nothing is its operand, which may be a stand-in too.
        let resolve = |value: Value| std::iter::successors(Some(value), |value| meant.get(value).copied()).take(64);
        for value in self.b.body.blocks.values_mut().flat_map(kernlib_ir::builder::operands_mut) {
            *value = resolve(*value).last().unwrap_or(*value);
        }
        Ok(self.b.body)
    }

    fn define(&mut self, operand: Operand) {
        self.operands.insert(self.next_id, operand);
        self.next_id += 1;
    }

    fn held(&self, id: u64) -> Result<Held> {
        self.reader.types.value(id)
    }

    /// The id of the value that is so many before the next.
    fn id_of(&self, distance: u64) -> u32 {
        self.next_id.wrapping_sub(distance as u32)
    }

    /// Takes a value from a record, which gives its type too if it is not defined yet.
    fn typed(&mut self, operands: &mut Operands) -> Result<Operand> {
        match self.id_of(operands.next()?) {
            id if id < self.next_id => self.defined(id),
            id => self.operand(id, self.held(operands.next()?)?),
        }
    }

    /// Takes a value whose type is known.
    fn like(&mut self, operands: &mut Operands, held: Held) -> Result<Operand> {
        self.operand(self.id_of(operands.next()?), held)
    }

    fn operand(&mut self, id: u32, held: Held) -> Result<Operand> {
        let values = &mut self.b.body.values;
        let operand = match id < self.next_id {
            true => self.defined(id)?,
            false => *self.awaited.entry(id).or_insert_with(|| Operand { value: values.variable(held.ty), held }),
        };
        ensure(operand.held == held, "an operand has another type than it should")?;
        Ok(operand)
    }

    fn defined(&mut self, id: u32) -> Result<Operand> {
        if let Some(&known) = self.operands.get(&id) {
            return Ok(known);
        }
        let known = self.reader.constant(id.into())?;
        let operand = Operand { value: self.b.body.values.constant(known.held.ty, known.constant), held: known.held };
        self.operands.insert(id, operand);
        Ok(operand)
    }
}
