//! The code from the kernel's start or a barrier to the next ones, in a loop over the gangs.

use super::Grouper;
use crate::graph::{Blocks, Variables, definitions, ends_at_barrier, size, with_operands};
use crate::scalarise::advance;
use kernlib_ir::builder::I64;
use kernlib_ir::{Binary, Block, BlockId, Body, Build, Cast, Comparison, Edge, Inst, Op, Query, Terminator, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// Stands for the number of the block after the last.
const FINISHED: u64 = u32::MAX as u64;

/// Regions have copies of the blocks that they share. Past this growth, all starts get one region.
const MAX_GROWTH: usize = 4;

pub struct Region {
    pub starts: Blocks,
    blocks: Blocks,
}

impl Region {
    fn new(gang: &Body, starts: Blocks) -> Self {
        let (mut blocks, mut pending) = (Blocks::new(), Vec::from_iter(starts.iter().copied()));
        while let Some(id) = pending.pop() {
            if blocks.insert(id) && !ends_at_barrier(&gang.blocks[id]) {
                pending.extend(gang.blocks[id].terminator.edges().iter().map(|edge| edge.target));
            }
        }
        Self { starts, blocks }
    }

    /// If so, a value goes to its place in the frame at once. Else each start would load, and each end store, them all.
    pub fn is_shared(&self) -> bool {
        self.starts.len() > 1
    }

    pub fn all(gang: &Body) -> Vec<Self> {
        let starts = || gang.blocks.values().filter_map(after_barrier).chain([Body::ENTRY]);
        let mut room = MAX_GROWTH * size(gang);
        let own = |start| {
            let region = Self::new(gang, [start].into());
            room = room.checked_sub(region.blocks.iter().map(|&id| 1 + gang.blocks[id].insts.len()).sum())?;
            Some(region)
        };
        starts().map(own).collect::<Option<_>>().unwrap_or_else(|| vec![Self::new(gang, starts().collect())])
    }
}

fn after_barrier(block: &Block) -> Option<BlockId> {
    ends_at_barrier(block).then(|| block.terminator.edges()[0].target)
}

impl Grouper<'_> {
    /// Adds the code of one group.
    pub(super) fn regions(&mut self, regions: &[Region]) {
        let mut entries = FxHashMap::default();
        for region in regions {
            let entry = self.b.block();
            self.b.param(entry, I64);
            let mut edge = |start: BlockId| Edge::new(entry, &[self.b.constant(I64, start.as_u32().into())]);
            entries.extend(region.starts.iter().map(|&start| (start, edge(start))));
        }
        self.b.end(Terminator::Jump(entries[&Body::ENTRY].clone()));
        // Each region names its variables by its own number.
        let mut variables = Variables::default();
        for (number, region) in regions.iter().enumerate() {
            self.b.current = entries[region.starts.first().expect("a region has a start")].target;
            let reached = self.each_gang(region, &mut variables, number);
            let ends: Blocks = region.blocks.iter().filter_map(|&id| after_barrier(&self.gang.blocks[id])).collect();
            let mut edges: Vec<Edge> = ends.iter().map(|end| entries[end].clone()).collect();
            let mut cases: Vec<u64> = ends.iter().map(|end| end.as_u32().into()).collect();
            if self.finishes(region) || cases.pop().is_none() {
                edges.push(Edge::new(self.done, &[]));
            }
            self.switch(reached, cases, edges);
        }
        variables.finish(&mut self.b.body, |_, _| None);
    }

    fn finishes(&self, region: &Region) -> bool {
        region.blocks.iter().any(|&id| matches!(self.gang.blocks[id].terminator, Terminator::Return(_)))
    }

    fn switch(&mut self, selector: Value, cases: Vec<u64>, mut edges: Vec<Edge>) {
        self.b.end(if cases.is_empty() {
            Terminator::Jump(edges.remove(0))
        } else {
            Terminator::Switch { selector, cases, edges }
        });
    }

    /// Adds the loops of `region`, and gives the number of the block that its gangs have reached.
    fn each_gang(&mut self, region: &Region, variables: &mut Variables<(usize, Value)>, number: usize) -> Value {
        let b = &mut self.b;
        let (start, [zero, ones]) =
            (b.body.blocks[b.current].params[0], [0, u64::MAX].map(|bits| b.constant(I64, bits)));
        // All gangs have reached the same place if each bit of its number is set in all or in none.
        let (next_row, [y, z, frame, some_bits, all_bits]) = b.start_loop([zero, zero, self.context, zero, ones]);
        let (next_gang, [x, frame, some_bits, all_bits]) = b.start_loop([zero, frame, some_bits, all_bits]);
        let epilogue = b.block();
        let reached = b.param(epilogue, I64);
        self.answers.extend((0..).map(Query::LocalId).zip([x, y, z]));
        let (labels, copies, at_hand, changing) = Default::default();
        Copier { grouper: self, region, variables, number, frame, epilogue, labels, copies, at_hand, changing }
            .copy(start);

        let ends = region.blocks.iter().filter(|&&id| ends_at_barrier(&self.gang.blocks[id])).count();
        let may_differ = ends + usize::from(self.finishes(region)) > 1;
        let (b, [row, rows, planes]) = (&mut self.b, [0, 1, 2].map(|axis| self.answers[&Query::LocalSize(axis)]));
        b.current = epilogue;
        let frame = advance(b, frame, if self.frame.has_barriers { self.frame.size } else { 0 });
        let [some_bits, all_bits] =
            [(Binary::Or, some_bits), (Binary::And, all_bits)].map(|(op, bits)| b.binary(op, bits, reached));
        let x = b.binary_with(Binary::Add, x, self.gangs.lanes.into());
        if !self.gangs.hold_a_row() {
            let goes_on = b.compare(Comparison::ULt, x, row);
            b.leave_if(goes_on, false, Edge::new(next_gang, &[x, frame, some_bits, all_bits]));
        }
        if self.gangs.grouping.has_rows() {
            let y = b.binary_with(Binary::Add, y, 1);
            let is_next_plane = b.compare(Comparison::Eq, y, rows);
            let (y, step) = (b.select(is_next_plane, zero, y), b.resize(is_next_plane, I64));
            let z = b.binary(Binary::Add, z, step);
            let goes_on = b.compare(Comparison::ULt, z, planes);
            b.leave_if(goes_on, false, Edge::new(next_row, &[y, z, frame, some_bits, all_bits]));
        }
        if may_differ {
            let differ = b.compare(Comparison::Ne, some_bits, all_bits);
            b.leave_if(differ, true, Edge::new(self.failed, &[]));
        }
        some_bits
    }
}

/// Writes the code of one gang in one region.
struct Copier<'g, 'a> {
    grouper: &'g mut Grouper<'a>,
    region: &'g Region,
    variables: &'g mut Variables<(usize, Value)>,
    number: usize,
    /// The address of the gang's.
    frame: Value,
    /// Takes the number of the block at which the gang will go on.
    epilogue: BlockId,
    labels: FxHashMap<BlockId, BlockId>,
    /// Of the values that the region defines before it uses them.
    copies: FxHashMap<Value, Value>,
    /// Those from earlier regions that the current block has loaded or computed.
    at_hand: FxHashMap<Value, Value>,
    /// Those that it gets from earlier regions, and also defines.
    changing: BTreeSet<Value>,
}

impl Copier<'_, '_> {
    /// The gang goes to the block whose number is `start`.
    fn copy(mut self, start: Value) {
        let (g, region) = (&mut *self.grouper, self.region);
        let gang = g.gang;
        self.labels = region.blocks.iter().map(|&id| (id, g.b.block())).collect();
        let defined: FxHashSet<Value> = region.blocks.iter().flat_map(|&id| definitions(&gang.blocks[id])).collect();
        self.changing =
            region.starts.iter().flat_map(|&start| &g.live[start]).copied().filter(|it| defined.contains(it)).collect();
        for value in self.changing.clone() {
            if self.is_variable(value) {
                let held = self.fetch(value);
                self.define(value, held);
            }
        }
        let cases = region.starts.iter().take(region.starts.len() - 1).map(|start| start.as_u32().into());
        let edges = region.starts.iter().map(|start| Edge::new(self.labels[start], &[]));
        self.grouper.switch(start, cases.collect(), edges.collect());
        for &id in &region.blocks {
            self.grouper.b.current = self.labels[&id];
            self.at_hand.clear();
            for &param in gang.blocks[id].params.iter().filter(|_| id != Body::ENTRY) {
                let copy = self.grouper.b.param(self.labels[&id], gang.values.ty(param));
                self.define(param, copy);
            }
            for inst in gang.blocks[id].insts.iter().filter(|inst| !matches!(inst.op, Op::Barrier(_))) {
                self.apply(inst, Self::read)
                    .into_iter()
                    .zip(&inst.results)
                    .for_each(|(copy, &result)| self.define(result, copy));
            }
            self.terminator(&gang.blocks[id], &defined);
        }
    }

    fn is_variable(&self, value: Value) -> bool {
        self.changing.contains(&value) && self.grouper.frame.holds(value) && !self.region.is_shared()
    }

    fn define(&mut self, value: Value, copy: Value) {
        let is_variable = self.is_variable(value);
        let g = &mut *self.grouper;
        if is_variable {
            return self.variables.write(&g.b, (self.number, value), copy);
        }
        if self.region.is_shared() && g.frame.holds(value) {
            g.frame.store(&mut g.b, self.frame, value, copy);
        }
        if self.changing.contains(&value) { &mut self.at_hand } else { &mut self.copies }.insert(value, copy);
    }

    fn read(&mut self, value: Value) -> Value {
        if self.is_variable(value) {
            return self.variables.read(&mut self.grouper.b, (self.number, value), self.grouper.gang.values.ty(value));
        }
        self.copies.get(&value).copied().unwrap_or_else(|| self.fetch(value))
    }

    /// A `value` from outside the region.
    fn fetch(&mut self, value: Value) -> Value {
        let (data, g) = (self.grouper.gang.values.0[value], &mut *self.grouper);
        let fetched = match (g.fixed.get(&value).or(self.at_hand.get(&value)), g.frame.recipes.get(&value)) {
            _ if data.constant.is_some() => return g.b.body.values.0.push(data),
            (Some(&known), _) => return known,
            (_, Some(&inst)) => self.apply(inst, Self::fetch)[0],
            _ => g.frame.load(&mut g.b, self.frame, value, data.ty),
        };
        *self.at_hand.entry(value).or_insert(fetched)
    }

    /// Adds `inst` on what `get` gives for its operands.
    fn apply(&mut self, inst: &Inst, get: fn(&mut Self, Value) -> Value) -> Vec<Value> {
        let args: Vec<Value> = inst.args.iter().map(|&arg| get(self, arg)).collect();
        let g = &mut *self.grouper;
        let types = Vec::from_iter(inst.results.iter().map(|&result| g.gang.values.ty(result)));
        match inst.op {
            Op::Query(query) => vec![g.answers[&query]],
            Op::Allocate { .. } => {
                let on_stack = g.fixed.get(&inst.results[0]).copied();
                let place = on_stack.unwrap_or_else(|| g.frame.place(&mut g.b, self.frame, inst.results[0]));
                vec![g.b.cast(Cast::AddressSpace, place, types[0])]
            }
            _ => g.b.push(inst.op.clone(), inst.flags, &args, &types),
        }
    }

    fn terminator(&mut self, block: &Block, defined: &FxHashSet<Value>) {
        let reached = match (after_barrier(block), &block.terminator) {
            (Some(next), _) => {
                let g = &*self.grouper;
                let waits = |&it: &Value| defined.contains(&it) && g.frame.holds(it) && !self.region.is_shared();
                for value in Vec::from_iter(g.live[next].iter().copied().filter(waits)) {
                    let held = self.read(value);
                    self.grouper.frame.store(&mut self.grouper.b, self.frame, value, held);
                }
                next.as_u32().into()
            }
            (_, Terminator::Return(_)) => FINISHED,
            (_, Terminator::Unreachable) => return self.grouper.b.jump(self.grouper.failed, &[]),
            (_, terminator) => {
                let mut copy = with_operands(terminator, |operand| self.read(operand));
                copy.edges_mut().iter_mut().for_each(|edge| edge.target = self.labels[&edge.target]);
                return self.grouper.b.end(copy);
            }
        };
        let reached = self.grouper.b.constant(I64, reached);
        self.grouper.b.jump(self.epilogue, &[reached]);
    }
}
