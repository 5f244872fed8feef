//! Splits the address of each load and store into a base, an offset of 32 bits, and a constant.
//!
//! Within a small object, all arithmetic on an address can be done modulo 2^32. There no index needs extending, so
//! what counts up along the lanes does so whether or not it wraps, and a gather takes twice as many lanes at a time.

use super::roots::{self, Roots};
use crate::gangs::Gangs;
use crate::graph::predecessors;
use cranelift_entity::{EntitySet, SecondaryMap};
use kernlib_ir::builder::{I32, I64, signed, width};
use kernlib_ir::{Binary, BlockId, Body, Build, Builder, Cast, Inst, Module, Op, Query, Value};
use rustc_hash::FxHashSet;
use std::mem;

/// The largest constant that is split off, and the furthest that a lane's offset is taken to be from its gang's.
pub const MAX_STEP: i64 = 1 << 25;

/// Gives each access those three operands in place of its pointer. The variables that are `interleaved` become so.
pub fn split_addresses(module: &Module, body: &mut Body, interleaved: &FxHashSet<Value>, gangs: Gangs) {
    let order = body.reverse_postorder();
    let (roots, predecessors) = (roots::find(module, body, &order, gangs), predecessors(body, &order));
    let needed = needed(body, &roots);
    let b = Builder { body: mem::take(body), current: Body::ENTRY };
    let mut this = Splitter { b, roots, offsets: SecondaryMap::new(), displaced: SecondaryMap::new() };
    let mut passed: Vec<(BlockId, usize)> = Vec::new();
    for &block in &order {
        this.b.current = block;
        for (at, param) in this.b.body.blocks[block].params.clone().into_iter().enumerate() {
            if this.roots[param].is_some_and(|root| root != param) {
                this.offsets[param] = Some(Sum { variable: Some(this.b.param(block, I32)), constant: 0 });
                passed.push((block, at));
            }
        }
        for mut inst in mem::take(this.b.insts()) {
            if let Op::Load { .. } | Op::Store { .. } = inst.op {
                let parts = this.parts(&inst, interleaved, gangs.lanes);
                inst.args = parts.into_iter().chain(inst.args.get(1).copied()).collect();
            } else if let [result] = inst.results[..] {
                this.displaced[result] = this.displacement(&inst);
                this.offsets[result] = needed.contains(result).then(|| this.offset_of(&inst)).flatten();
            }
            this.b.insts().push(inst);
        }
    }
    for (block, at) in passed {
        for &(source, index) in &predecessors[block] {
            let pointer = this.b.body.blocks[source].terminator.edges()[index].args[at];
            this.b.current = source;
            let offset = this.whole_offset(pointer);
            this.b.body.blocks[source].terminator.edges_mut()[index].args.push(offset);
        }
    }
    *body = this.b.body;
}

/// The pointers that have roots, and the integers that they are made of.
fn needed(body: &Body, roots: &Roots) -> EntitySet<Value> {
    let mut needed = EntitySet::new();
    for inst in body.reverse_postorder().into_iter().rev().flat_map(|block| body.blocks[block].insts.iter().rev()) {
        if let [result] = inst.results[..]
            && (roots[result].is_some() || needed.contains(result))
        {
            needed.insert(result);
            inst.args.iter().for_each(|&arg| _ = needed.insert(arg));
        }
    }
    needed
}

/// The lower half of an integer, or how far a pointer is from its root.
#[derive(Clone, Copy, Default)]
struct Sum {
    variable: Option<Value>,
    constant: u32,
}

struct Splitter {
    b: Builder,
    roots: Roots,
    /// Of the values that are worth taking apart.
    offsets: SecondaryMap<Value, Option<Sum>>,
    /// The pointers that are a constant away from another.
    displaced: SecondaryMap<Value, Option<(Value, i64)>>,
}

impl Splitter {
    fn parts(&mut self, access: &Inst, interleaved: &FxHashSet<Value>, lanes: u16) -> [Value; 3] {
        let pointer = access.args[0];
        let Some(root) = self.roots[pointer] else {
            let (base, displacement) = self.displaced[pointer].unwrap_or((pointer, 0));
            return [base, self.b.int(0), self.b.constant(I64, displacement as u64)];
        };
        let mut offset = self.sum(pointer);
        if interleaved.contains(&root) {
            let unit = width(self.b.ty(*access.results.first().unwrap_or_else(|| &access.args[1]))) / 8;
            let lane = self.b.op(Op::Query(Query::SubGroupLocalId), &[], I64);
            let lane = self.sum(lane);
            let [row, column] = [(offset, lanes.into()), (lane, unit)].map(|(sum, factor)| self.times(sum, factor));
            offset = self.plus(row, column);
        }
        let displacement = Some(signed(offset.constant.into(), 32)).filter(|it| it.abs() < MAX_STEP).unwrap_or(0);
        let rest = self.whole(Sum { constant: offset.constant.wrapping_sub(displacement as u32), ..offset });
        [root, rest, self.b.constant(I64, displacement as u64)]
    }

    fn displacement(&self, inst: &Inst) -> Option<(Value, i64)> {
        let step = if let Op::Offset(_) = inst.op { self.b.bits(inst.args[1])? as i64 } else { return None };
        let (base, earlier) = self.displaced[inst.args[0]].unwrap_or((inst.args[0], 0));
        Some((base, earlier.checked_add(step).filter(|total| (-MAX_STEP..MAX_STEP).contains(total))?))
    }

    fn offset_of(&mut self, inst: &Inst) -> Option<Sum> {
        let (result, args) = (inst.results[0], &inst.args[..]);
        let is_wide = |value| width(self.b.ty(value)) >= 32;
        let (is_pointer, constant) = (self.roots[result].is_some(), args.get(1).and_then(|&arg| self.b.bits(arg)));
        Some(match inst.op {
            _ if self.roots[result] == Some(result) || !is_wide(result) => return None,
            Op::Cast(Cast::AddressSpace | Cast::Bits) if is_pointer => self.sum(args[0]),
            Op::Cast(Cast::Truncate | Cast::ZeroExtend | Cast::SignExtend) if is_wide(args[0]) => self.sum(args[0]),
            Op::Cast(cast @ (Cast::ZeroExtend | Cast::SignExtend)) => Sum::of(self.b.cast(cast, args[0], I32)),
            Op::Offset(_) if !is_pointer => return None,
            Op::Offset(_) | Op::Binary(Binary::Add) => {
                let [x, y] = [args[0], args[1]].map(|arg| self.sum(arg));
                self.plus(x, y)
            }
            Op::Binary(Binary::Sub) => {
                let [x, y] = [args[0], args[1]].map(|arg| self.sum(arg));
                let [left, right] = [x, y].map(|sum| self.whole(Sum { constant: 0, ..sum }));
                Sum {
                    constant: x.constant.wrapping_sub(y.constant),
                    ..Sum::of(self.b.binary(Binary::Sub, left, right))
                }
            }
            Op::Binary(op @ (Binary::Mul | Binary::Shl)) if constant.is_some() => {
                let (x, bits) = (self.sum(args[0]), u64::from(width(self.b.ty(result))));
                self.times(x, if op == Binary::Mul { constant? } else { 1 << (constant? % bits) } as u32)
            }
            Op::Binary(Binary::And) if constant.is_some_and(|mask| mask as u32 == u32::MAX) => self.sum(args[0]),
            Op::Binary(op @ (Binary::Mul | Binary::And | Binary::Or | Binary::Xor)) => {
                let [x, y] = [args[0], args[1]].map(|arg| self.whole_offset(arg));
                Sum::of(self.b.binary(op, x, y))
            }
            Op::Select if is_pointer || self.b.ty(result) == I64 => {
                let [x, y] = [args[1], args[2]].map(|arg| self.whole_offset(arg));
                Sum::of(self.b.select(args[0], x, y))
            }
            _ => return None,
        })
    }

    fn sum(&mut self, value: Value) -> Sum {
        match (self.offsets[value], self.b.bits(value)) {
            (Some(sum), _) => sum,
            _ if self.roots[value].is_some() => Sum::default(),
            (_, Some(bits)) => Sum { variable: None, constant: bits as u32 },
            _ => Sum::of(self.b.resize(value, I32)),
        }
    }

    fn whole(&mut self, Sum { variable, constant }: Sum) -> Value {
        let constant = self.b.int(constant);
        variable.map_or(constant, |variable| self.b.binary(Binary::Add, variable, constant))
    }

    fn whole_offset(&mut self, value: Value) -> Value {
        let sum = self.sum(value);
        self.whole(sum)
    }

    fn plus(&mut self, x: Sum, y: Sum) -> Sum {
        let variable = x.variable.into_iter().chain(y.variable).reduce(|x, y| self.b.binary(Binary::Add, x, y));
        Sum { variable, constant: x.constant.wrapping_add(y.constant) }
    }

    fn times(&mut self, x: Sum, factor: u32) -> Sum {
        let variable = x.variable.map(|variable| self.b.binary_with(Binary::Mul, variable, factor.into()));
        Sum { variable, constant: x.constant.wrapping_mul(factor) }
    }
}

impl Sum {
    fn of(variable: Value) -> Self {
        Self { variable: Some(variable), constant: 0 }
    }
}
