//! Turns variables into plain values. Unoptimised SPIR-V keeps even its ids and counters in memory.
//!
//! A block that needs a number of a variable gets it as a parameter. Those that can have only one value then go again.

use super::uses::{Uses, moved_by};
use crate::schedule::predecessors;
use cranelift_entity::SecondaryMap;
use kernlib_ir::builder::{Builder, I64, operands_mut};
use kernlib_ir::{BlockId, Body, Build, Cast, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

/// A variable, and the offset of a number in it.
type Slot = (Value, u64);

/// Gives whether any variable was promotable.
pub fn promote(b: &mut Builder, uses: &Uses) -> bool {
    let chosen: FxHashSet<Value> =
        uses.variables.iter().filter_map(|(&id, variable)| variable.is_promotable().then_some(id)).collect();
    if chosen.is_empty() {
        return false;
    }
    let (types, contents, unpassed, aliases) = Default::default();
    let mut this = Promoter { b, types, contents, unpassed, aliases };
    for &block in &uses.order {
        this.b.current = block;
        for inst in std::mem::take(&mut this.b.body.blocks[block].insts) {
            let origin = uses.accessed_by(&inst).filter(|origin| chosen.contains(&origin.variable));
            match (&inst.op, origin.and_then(|origin| Some((origin.variable, origin.offset?)))) {
                (Op::Load { .. }, Some(slot)) => this.load(slot, moved_by(&inst)),
                (_, Some(slot)) => this.store(slot, moved_by(&inst)),
                (Op::Allocate { .. }, _) if chosen.contains(&inst.results[0]) => {
                    this.aliases[inst.results[0]] = Some(this.b.constant(I64, 0));
                }
                _ => this.b.body.blocks[block].insts.push(inst),
            }
        }
    }
    this.pass_parameters(&uses.order);
    while this.drop_needless_parameters(&uses.order) {}
    for &block in &uses.order {
        operands_mut(&mut this.b.body.blocks[block]).for_each(|operand| *operand = resolve(&this.aliases, *operand));
    }
    true
}

struct Promoter<'b> {
    b: &'b mut Builder,
    /// That of the first access to each slot.
    types: FxHashMap<Slot, Type>,
    /// What a slot holds after the instructions of a block so far.
    contents: FxHashMap<(BlockId, Slot), Value>,
    /// The parameters for which the edges have no argument yet, oldest first.
    unpassed: VecDeque<(BlockId, Slot)>,
    /// What stands for each value that has lost its definition.
    aliases: Aliases,
}

type Aliases = SecondaryMap<Value, Option<Value>>;

impl Promoter<'_> {
    fn load(&mut self, slot: Slot, result: Value) {
        let ty = self.b.ty(result);
        self.types.entry(slot).or_insert(ty);
        let held = self.held(self.b.current, slot);
        self.aliases[result] = Some(self.b.cast(Cast::Bits, held, ty));
    }

    fn store(&mut self, slot: Slot, value: Value) {
        let ty = *self.types.entry(slot).or_insert(self.b.ty(value));
        let value = self.b.cast(Cast::Bits, value, ty);
        self.contents.insert((self.b.current, slot), value);
    }

    fn held(&mut self, block: BlockId, slot: Slot) -> Value {
        *self.contents.entry((block, slot)).or_insert_with(|| {
            if block == Body::ENTRY {
                return self.b.constant(self.types[&slot], 0);
            }
            self.unpassed.push_back((block, slot));
            self.b.param(block, self.types[&slot])
        })
    }

    fn pass_parameters(&mut self, order: &[BlockId]) {
        let predecessors = predecessors(&self.b.body, order);
        while let Some((block, slot)) = self.unpassed.pop_front() {
            for &(source, index) in &predecessors[block] {
                let arg = self.held(source, slot);
                self.b.body.blocks[source].terminator.edges_mut()[index].args.push(arg);
            }
        }
    }

    /// Drops each parameter that gets only one value other than itself. Gives whether there was any.
    fn drop_needless_parameters(&mut self, order: &[BlockId]) -> bool {
        let (predecessors, blocks, mut has_dropped) =
            (predecessors(&self.b.body, order), &mut self.b.body.blocks, false);
        for &block in &order[1..] {
            for at in (0..blocks[block].params.len()).rev() {
                let (param, edges) = (blocks[block].params[at], &predecessors[block]);
                let args = edges.iter().map(|&(source, index)| blocks[source].terminator.edges()[index].args[at]);
                let mut others = args.map(|arg| resolve(&self.aliases, arg)).filter(|&arg| arg != param);
                if let Some(only) = others.next().filter(|&first| others.all(|arg| arg == first)) {
                    (self.aliases[param], has_dropped) = (Some(only), true);
                    blocks[block].params.remove(at);
                    for &(source, index) in edges {
                        blocks[source].terminator.edges_mut()[index].args.remove(at);
                    }
                }
            }
        }
        has_dropped
    }
}

fn resolve(aliases: &Aliases, value: Value) -> Value {
    std::iter::successors(Some(value), |&value| aliases[value]).last().unwrap_or(value)
}
