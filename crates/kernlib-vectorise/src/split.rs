//! Cuts a long function into pieces, as LLVM's time grows faster than a function does.
//!
//! The function then calls one piece after another. Each gives the number of the block at which the next starts. What
//! passes between them lies at the start of the context.

use crate::Result;
use crate::arena::{ARENA_ALIGN, Arena};
use crate::graph::{Blocks, definitions, depths, liveness, loop_order, renumber, size, with_operands};
use crate::output::Output;
use crate::scalarise::advance;
use kernlib_ir::builder::{I32, I64};
use kernlib_ir::{Block, BlockId, Body, Build, Builder, Edge, Layout, Op, Terminator, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::ops::Range;

/// The most instructions in a piece. It has at least half as many.
pub const MAX_PIECE: usize = 4000;

/// Stands for the block after the last.
const FINISHED: u32 = u32::MAX;

/// Gives a body that does what that of an [`Entry`](crate::Entry) does, and the bytes that it adds to the context.
pub fn split(output: &mut Output, mut body: Body) -> Result<(Body, u64)> {
    if size(&body) <= MAX_PIECE {
        return Ok((body, 0));
    }
    let mut caller = Builder::new();
    let given = take_entry(&mut body, &mut caller);
    let order = loop_order(&mut body, None);
    renumber(&mut body, &order);
    shorten_blocks(&mut body);
    let plan = Plan::new(output, &body)?;
    let area = caller.body.blocks[Body::ENTRY].params[0];
    let context = advance(&mut caller, area, plan.size);
    for (param, value) in given {
        let place = advance(&mut caller, area, plan.offsets[&param]);
        caller.store(place, if value == area { context } else { value });
    }

    let (first, finished) = (caller.int(0), caller.block());
    let (next_piece, [start]) = caller.start_loop([first]);
    let (mut cases, mut edges) = (Vec::new(), Vec::new());
    for blocks in &plan.pieces {
        let callee = output.add(Piece::write(&plan, &body, blocks.clone(), caller.ty(area)), &[I32]);
        caller.current = caller.block();
        let next = caller.op(Op::Call(callee), &[area, start], I32);
        caller.jump(next_piece, &[next]);
        for landing in plan.landings.range(blocks.clone()) {
            cases.push(landing.as_u32().into());
            edges.push(Edge::new(caller.current, &[]));
        }
    }
    edges.push(Edge::new(finished, &[]));
    caller.body.blocks[next_piece].terminator = Terminator::Switch { selector: start, cases, edges };
    caller.current = finished;
    let place = advance(&mut caller, area, plan.result);
    let status = caller.load(place, I64);
    caller.end(Terminator::Return([status][..].into()));
    Ok((caller.body, plan.size))
}

/// Gives `caller` the parameters and the stack of `body`, which must outlive its pieces. That takes both as
/// parameters then, and gives each with the caller's value.
fn take_entry(body: &mut Body, caller: &mut Builder) -> Vec<(Value, Value)> {
    let entry = &mut body.blocks[Body::ENTRY];
    let mut given = Vec::from_iter(entry.params.iter().map(|&it| (it, caller.param(Body::ENTRY, body.values.ty(it)))));
    for inst in entry.insts.extract_if(.., |inst| matches!(inst.op, Op::Allocate { .. })) {
        let count = caller.body.values.0.push(body.values.0[inst.args[0]]);
        given.push((inst.results[0], caller.op(inst.op, &[count], body.values.ty(inst.results[0]))));
        entry.params.push(inst.results[0]);
    }
    given
}

/// Keeps the order of the blocks.
fn shorten_blocks(body: &mut Body) {
    let mut order = Vec::new();
    for id in Vec::from_iter(body.blocks.keys()) {
        let mut later = Vec::new();
        while let Some(kept) = body.blocks[id].insts.len().checked_sub(MAX_PIECE / 4).filter(|&kept| kept > 0) {
            let insts = body.blocks[id].insts.split_off(kept);
            let jump = Terminator::Jump(Edge::new(body.blocks.next_key(), &[]));
            let terminator = std::mem::replace(&mut body.blocks[id].terminator, jump);
            later.push(body.blocks.push(Block { insts, terminator, ..Block::default() }));
        }
        order.extend([id].into_iter().chain(later.into_iter().rev()));
    }
    renumber(body, &order);
}

struct Plan {
    pieces: Vec<Range<BlockId>>,
    /// The blocks at which a piece may start.
    landings: Blocks,
    /// For each piece, by its first block, the values that are needed where it starts.
    arriving: FxHashMap<BlockId, FxHashSet<Value>>,
    /// Where those lie, and the parameters of the landings.
    offsets: FxHashMap<Value, u64>,
    /// Where the function's result does.
    result: u64,
    size: u64,
}

impl Plan {
    fn new(output: &Output, body: &Body) -> Result<Self> {
        let (pieces, live, layout) = (pieces(body), liveness(body)?, Layout::new(&output.module, 8));
        let leaving = |piece: &Range<BlockId>| {
            let targets = ids(piece).flat_map(|id| body.blocks[id].terminator.edges()).map(|edge| edge.target);
            Vec::from_iter(targets.filter(|target| !piece.contains(target)))
        };
        let landings: Blocks = pieces.iter().flat_map(leaving).chain([Body::ENTRY]).collect();
        let (mut arena, mut offsets) = (Arena::default(), FxHashMap::default());
        let result = arena.reserve(8, ARENA_ALIGN as u64)?;
        let passed = landings.iter().flat_map(|&landing| live[landing].iter().chain(&body.blocks[landing].params));
        for &value in BTreeSet::from_iter(passed) {
            offsets.insert(value, arena.reserve_value(layout.extent(body.values.ty(value)).size)?);
        }
        let needed =
            |piece: &Range<BlockId>| landings.range(piece.clone()).flat_map(|&it| &live[it]).copied().collect();
        let arriving = pieces.iter().map(|piece| (piece.start, needed(piece))).collect();
        Ok(Self { pieces, landings, arriving, offsets, result, size: arena.size() })
    }
}

/// Each ends where the fewest loops are cut.
fn pieces(body: &Body) -> Vec<Range<BlockId>> {
    let (depths, end) = (depths(body), body.blocks.next_key());
    let (mut pieces, mut start) = (Vec::new(), Body::ENTRY);
    while start < end {
        let (mut length, mut best) = (0, None);
        for id in ids(&(start..end)) {
            let cut = depths[id].min(depths[BlockId::from_u32(id.as_u32().saturating_sub(1))]);
            if length >= MAX_PIECE / 2 && best.is_none_or(|(fewest, _)| cut <= fewest) {
                best = Some((cut, id));
            }
            length += 1 + body.blocks[id].insts.len();
            if length > MAX_PIECE {
                break;
            }
        }
        let next = best.filter(|_| length > MAX_PIECE).map_or(end, |(_, id)| id);
        pieces.push(std::mem::replace(&mut start, next)..next);
    }
    pieces
}

fn ids(range: &Range<BlockId>) -> impl Iterator<Item = BlockId> + use<> {
    (range.start.as_u32()..range.end.as_u32()).map(BlockId::from_u32)
}

struct Piece<'a> {
    plan: &'a Plan,
    body: &'a Body,
    blocks: Range<BlockId>,
    b: Builder,
    area: Value,
    labels: FxHashMap<BlockId, BlockId>,
    /// Of the values that it defines, and of those that the current block has defined or loaded.
    copies: FxHashMap<Value, Value>,
    at_hand: FxHashMap<Value, Value>,
}

impl<'a> Piece<'a> {
    fn write(plan: &'a Plan, body: &'a Body, blocks: Range<BlockId>, pointer: Type) -> Builder {
        let mut b = Builder::new();
        let (area, start) = (b.param(Body::ENTRY, pointer), b.param(Body::ENTRY, I32));
        let labels = ids(&blocks).map(|id| (id, b.block())).collect();
        let defined = ids(&blocks).flat_map(|id| definitions(&body.blocks[id]));
        let copies = defined.map(|value| (value, b.body.values.variable(body.values.ty(value)))).collect();
        let mut this = Self { plan, body, blocks, b, area, labels, copies, at_hand: FxHashMap::default() };
        let (mut cases, mut edges) = (Vec::new(), Vec::new());
        for &landing in plan.landings.range(this.blocks.clone()) {
            this.b.current = this.b.block();
            let args: Vec<Value> = body.blocks[landing].params.iter().map(|&param| this.load(param)).collect();
            this.b.jump(this.labels[&landing], &args);
            cases.push(landing.as_u32().into());
            edges.push(Edge::new(this.b.current, &[]));
        }
        cases.pop();
        this.b.body.blocks[Body::ENTRY].terminator = Terminator::Switch { selector: start, cases, edges };
        ids(&this.blocks).for_each(|id| this.block(id));
        this.b
    }

    fn block(&mut self, id: BlockId) {
        let block = &self.body.blocks[id];
        self.b.current = self.labels[&id];
        self.at_hand.clear();
        self.b.body.blocks[self.labels[&id]].params = block.params.iter().map(|&param| self.define(param)).collect();
        for inst in &block.insts {
            let mut copy = inst.clone();
            copy.args.iter_mut().for_each(|arg| *arg = self.read(*arg));
            copy.results.iter_mut().for_each(|result| *result = self.copies[result]);
            self.b.insts().push(copy);
            inst.results.iter().for_each(|&result| _ = self.define(result));
        }
        let mut terminator = with_operands(&block.terminator, |operand| self.read(operand));
        if let Terminator::Return(results) = &terminator {
            return self.leave(FINISHED, [(self.plan.result, results[0])]);
        }
        let source = self.b.current;
        for edge in terminator.edges_mut() {
            if self.blocks.contains(&edge.target) {
                edge.target = self.labels[&edge.target];
            } else {
                self.b.current = self.b.block();
                let offsets = self.body.blocks[edge.target].params.iter().map(|param| self.plan.offsets[param]);
                self.leave(edge.target.as_u32(), Vec::from_iter(offsets.zip(edge.args.iter().copied())));
                *edge = Edge::new(self.b.current, &[]);
            }
        }
        self.b.body.blocks[source].terminator = terminator;
    }

    fn leave(&mut self, next: u32, passed: impl IntoIterator<Item = (u64, Value)>) {
        passed.into_iter().for_each(|(offset, value)| self.store(offset, value));
        let next = self.b.int(next);
        self.b.end(Terminator::Return([next][..].into()));
    }

    fn define(&mut self, value: Value) -> Value {
        let copy = self.copies[&value];
        self.plan.offsets.get(&value).into_iter().for_each(|&offset| self.store(offset, copy));
        self.at_hand.insert(value, copy);
        copy
    }

    fn read(&mut self, value: Value) -> Value {
        let (data, arrives) = (self.body.values.0[value], self.plan.arriving[&self.blocks.start].contains(&value));
        match self.at_hand.get(&value) {
            _ if data.constant.is_some() => self.b.body.values.0.push(data),
            Some(&known) => known,
            None if !arrives => self.copies[&value],
            None => {
                let loaded = self.load(value);
                *self.at_hand.entry(value).or_insert(loaded)
            }
        }
    }

    fn load(&mut self, value: Value) -> Value {
        let place = advance(&mut self.b, self.area, self.plan.offsets[&value]);
        self.b.load(place, self.body.values.ty(value))
    }

    fn store(&mut self, offset: u64, value: Value) {
        let place = advance(&mut self.b, self.area, offset);
        self.b.store(place, value);
    }
}
