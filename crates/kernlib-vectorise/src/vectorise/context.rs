//! What a gang keeps across a barrier. It waits in the *context*, unless it can be computed again from ids and arguments.

use super::lanes::{self, Lanes};
use super::{Kernel, Region};
use crate::analysis::definitions;
use crate::shape::Shape;
use kernlib_ir::builder::{I8, instructions, width};
use kernlib_ir::{Binary, BlockId, Body, Build, Inst, Op, Type, Value};
use rustc_hash::FxHashMap;

/// The longest chain of instructions that is repeated to spare a place in the context.
const MAX_RECOMPUTED: u32 = 32;

/// The instruction of each value that depends on nothing but ids and arguments.
pub fn recipes(body: &Body) -> FxHashMap<Value, &Inst> {
    let mut depths: FxHashMap<Value, u32> = body.blocks[Body::ENTRY].params.iter().map(|&param| (param, 0)).collect();
    let mut recipes = FxHashMap::default();
    for inst in instructions(body) {
        let depth = |arg: &Value| depths.get(arg).copied().or(body.values.0[*arg].constant.map(|_| 0));
        let deepest = inst.args.iter().try_fold(0, |deepest, arg| Some(depth(arg)?.max(deepest)));
        if let Op::Query(_) | Op::Binary(_) | Op::Cast(_) | Op::Compare(_) | Op::Select = inst.op
            && let Some(deepest @ ..MAX_RECOMPUTED) = deepest
        {
            depths.insert(inst.results[0], deepest + 1);
            recipes.insert(inst.results[0], inst);
        }
    }
    recipes
}

impl Kernel<'_> {
    /// Whether each block that needs `value` computes it anew, so that no variable holds lanes which are seldom used.
    pub(super) fn is_recomputed(&self, value: Value) -> bool {
        self.recipes.contains_key(&value) && matches!(self.analysis.shape(value), Shape::Linear(_))
    }

    /// Whether `value` goes from block to block in variables.
    pub(super) fn is_kept(&self, value: Value) -> bool {
        self.kept.contains(&value) && !self.is_recomputed(value)
    }
}

impl Region<'_, '_> {
    /// The place in the context of a part of `value`, for this gang.
    fn slot(&mut self, value: Value, part: usize, ty: Type) -> Value {
        let (k, size) = (&mut *self.k, u64::from(width(ty).div_ceil(8) * u32::from(ty.lanes())));
        let start = *k.slots.entry((value, part)).or_insert_with(|| {
            let start = k.context_size.next_multiple_of(size);
            k.context_size = start + size * k.gangs.count();
            start
        });
        let offset = k.b.binary_with(Binary::Mul, self.gang, size);
        let offset = k.b.binary_with(Binary::Add, offset, start);
        k.b.offset(k.context, I8, offset)
    }

    /// Puts into the context what this region may have changed of what is needed at `next`.
    pub(super) fn save(&mut self, next: BlockId) {
        let analysis = self.k.analysis;
        let defined: Vec<Value> = self.blocks.iter().flat_map(|&id| definitions(&analysis.body.blocks[id])).collect();
        for value in defined.into_iter().filter(|value| analysis.live[next].contains(value)) {
            if !self.k.recipes.contains_key(&value) && !self.k.arguments.contains_key(&value) {
                let lanes = self.read(value);
                for (index, part) in self.k.parts(lanes).into_iter().enumerate() {
                    let slot = self.slot(value, index, self.k.b.ty(part));
                    self.k.b.store(slot, part);
                }
            }
        }
    }

    /// Fills the homes of what is needed at `start`.
    pub(super) fn restore(&mut self, start: BlockId) {
        let analysis = self.k.analysis;
        for &value in &analysis.live[start] {
            let lanes = if self.k.arguments.contains_key(&value) || self.k.is_recomputed(value) {
                continue;
            } else if self.k.recipes.contains_key(&value) {
                self.recompute(value);
                self.read(value)
            } else {
                let load = |(index, ty)| {
                    let slot = self.slot(value, index, ty);
                    self.k.b.load(slot, ty)
                };
                let parts: Vec<Value> = lanes::part_types(analysis, value).into_iter().enumerate().map(load).collect();
                Lanes::from_parts(analysis.shape(value), &parts)
            };
            self.assign(value, lanes, None);
        }
    }

    pub(super) fn recompute(&mut self, value: Value) {
        if let Some(&inst) = self.k.recipes.get(&value).filter(|_| !self.at_hand.contains_key(&value)) {
            inst.args.iter().for_each(|&arg| self.recompute(arg));
            self.instruction(inst);
        }
    }
}
