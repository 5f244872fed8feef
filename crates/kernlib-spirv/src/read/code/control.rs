//! Branches, and phis, which become the parameters of their blocks.

use super::{Code, Operand};
use crate::read::binary::{self, Id, Instruction};
use crate::read::error::{Error, Problem, Result, ensure};
use crate::read::types::integer_bits;
use kernlib_ir::debug::{Entry, Field, Kind};
use kernlib_ir::{BlockId, Body, Edge, Metadata, Terminator, Value, ValueList};
use rustc_hash::FxHashMap;
use spirv::{LoopControl, Op};

/// LLVM's name for each hint on a loop, if it has one, and whether the hint has an operand.
const LOOP_HINTS: [(LoopControl, Option<&str>, bool); 9] = [
    (LoopControl::UNROLL, Some("llvm.loop.unroll.enable"), false),
    (LoopControl::DONT_UNROLL, Some("llvm.loop.unroll.disable"), false),
    (LoopControl::DEPENDENCY_INFINITE, Some("llvm.loop.ivdep.enable"), false),
    (LoopControl::DEPENDENCY_LENGTH, Some("llvm.loop.ivdep.safelen"), true),
    (LoopControl::MIN_ITERATIONS, None, true),
    (LoopControl::MAX_ITERATIONS, None, true),
    (LoopControl::ITERATION_MULTIPLE, None, true),
    (LoopControl::PEEL_COUNT, None, true),
    (LoopControl::PARTIAL_COUNT, Some("llvm.loop.unroll.count"), true),
];

#[derive(Default)]
pub struct ControlFlow<'a> {
    pub blocks: FxHashMap<Id, BlockId>,
    /// Each phi, with its block, its index among the block's parameters, and its value.
    phis: Vec<(Instruction<'a>, BlockId, usize, Value)>,
    /// The hints on the loop that each block is the header of.
    loops: FxHashMap<BlockId, Metadata>,
}

impl<'a> Code<'_, 'a> {
    fn block_of(&self, label: Id) -> Result<BlockId> {
        self.control.blocks.get(&label).copied().ok_or(Problem::NotA(label, "a block of this function"))
    }

    fn edge(&self, label: Id) -> Result<Edge> {
        Ok(Edge::new(self.block_of(label)?, &[]))
    }

    /// How `inst` ends its block, if it does. The edges pass nothing yet.
    pub(super) fn terminator(&mut self, inst: &Instruction) -> Result<Option<Terminator>> {
        Ok(Some(match inst.opcode() {
            Op::Branch => Terminator::Jump(self.edge(inst.word(0)?)?),
            Op::BranchConditional => {
                let [condition, if_true, if_false] = inst.words()?;
                if let &[if_true, if_false] = inst.from(3) {
                    self.builder.body.blocks[self.builder.current]
                        .metadata
                        .push(Metadata::branch_weights(if_true, if_false));
                }
                let edges = [self.edge(if_true)?, self.edge(if_false)?];
                Terminator::Branch { condition: self.operand(condition)?.value, rare: false, edges }
            }
            Op::Switch => self.switch(inst)?,
            Op::Return => Terminator::Return(ValueList::new()),
            Op::ReturnValue => Terminator::Return([self.operand(inst.word(0)?)?.value][..].into()),
            Op::Unreachable => Terminator::Unreachable,
            _ => return Ok(None),
        }))
    }

    fn switch(&mut self, inst: &Instruction) -> Result<Terminator> {
        let [selector, default] = inst.words()?;
        let selector = self.operand(selector)?;
        let bits = integer_bits(selector.ty).ok_or(Problem::Invalid("its selector is not an integer"))?;
        let (mut cases, mut edges) = (Vec::new(), Vec::new());
        for case in inst.from(2).chunks(bits.div_ceil(32) as usize + 1) {
            let (&label, value) = case.split_last().ok_or(Problem::MissingOperand)?;
            cases.push(binary::number(value, bits)?);
            edges.push(self.edge(label)?);
        }
        edges.push(self.edge(default)?);
        Ok(Terminator::Switch { selector: selector.value, cases, edges })
    }

    pub(super) fn close_block(&mut self, terminator: Terminator) {
        // Blocks stand after those that dominate them, so an edge to a header that has been met closes its loop.
        let hints = terminator.edges().iter().find_map(|edge| self.control.loops.get(&edge.target));
        let notes = hints.map(|hints| ("llvm.loop", hints.clone())).into_iter().chain(self.location());
        let block = &mut self.builder.body.blocks[self.builder.current];
        block.metadata.extend(notes);
        block.terminator = terminator;
        self.position.end_block();
    }

    pub(super) fn loop_hints(&mut self, inst: &Instruction) -> Result<()> {
        let control = LoopControl::from_bits_truncate(inst.word(2)?);
        let (mut hints, mut operands) = (Entry::new(Kind::Loop), inst.from(3).iter());
        for (_, name, has_operand) in LOOP_HINTS.into_iter().filter(|&(hint, ..)| control.contains(hint)) {
            let operand = has_operand.then(|| operands.next().ok_or(Problem::MissingOperand)).transpose()?;
            if let Some(name) = name {
                let hint = [name.into()].into_iter().chain(operand.copied().map(Metadata::int));
                hints = hints.with(Field::Item, Metadata::Tuple(hint.collect()));
            }
        }
        if !hints.fields.is_empty() {
            self.control.loops.insert(self.builder.current, self.reader.module.entries.push(hints).into());
        }
        Ok(())
    }

    pub(super) fn phi(&mut self, inst: Instruction<'a>) -> Result<Operand> {
        ensure(self.builder.current != Body::ENTRY, "it stands in the first block")?;
        let index = self.builder.body.blocks[self.builder.current].params.len();
        let param = self.parameter(inst.result_type)?;
        self.control.phis.push((inst, self.builder.current, index, param.value));
        Ok(param)
    }

    /// Gives each edge the values that the phis of its target take from it.
    pub(super) fn connect_blocks(&mut self) -> Result<(), Error> {
        let phis = std::mem::take(&mut self.control.phis);
        let mut passed: FxHashMap<[BlockId; 2], ValueList> = FxHashMap::default();
        for &(inst, target, index, param) in &phis {
            let mut sources = Vec::new();
            for &[value, label] in inst.operands.as_chunks().0 {
                self.builder.current = inst.blaming(|| self.block_of(label))?;
                let args = passed.entry([self.builder.current, target]).or_default();
                // A switch with several cases for one block may be listed once for each.
                if args.len() == index {
                    args.push(inst.blaming(|| self.operand(value))?.value);
                    sources.push(self.builder.current);
                }
            }
            if !sources.is_sorted() {
                self.builder.body.names.predecessors.insert(param, sources);
            }
        }
        let Some(&(first_phi, ..)) = phis.first() else { return Ok(()) };
        for (source, block) in &mut self.builder.body.blocks {
            for edge in block.terminator.edges_mut() {
                edge.args = passed.get(&[source, edge.target]).cloned().unwrap_or_default();
                first_phi.blaming(|| self.reader.budget.spend(edge.args.len()))?;
            }
        }
        Ok(())
    }
}
