//! Gives the builtins on vectors their vectors back. Each is inlined as the same code for one lane after another.

use cranelift_entity::SecondaryMap;
use kernlib_ir::builder::instructions;
use kernlib_ir::{Build, Builder, Inst, Op, Type, Value};
use rustc_hash::FxHashMap;
use std::mem;

/// The longest chain of instructions that is followed.
const MAX_DEPTH: u32 = 64;

/// Replaces each vector that is put together of lanes which the same instructions make of other vectors.
pub fn pack(b: &mut Builder) {
    let mut definitions = SecondaryMap::new();
    for inst in instructions(&b.body).filter(|inst| inst.results.len() == 1) {
        definitions[inst.results[0]] = Some(inst.clone());
    }
    for block in b.body.reverse_postorder() {
        b.current = block;
        let mut this = Packer { b, definitions: &definitions, packed: FxHashMap::default() };
        for inst in mem::take(this.b.insts()) {
            match this.lanes_of(&inst).and_then(|lanes| this.vector(lanes, MAX_DEPTH)) {
                Some(vector) => this.b.copy(vector, inst.results[0]),
                None => this.b.insts().push(inst),
            }
        }
    }
}

struct Packer<'a> {
    b: &'a mut Builder,
    definitions: &'a SecondaryMap<Value, Option<Inst>>,
    packed: FxHashMap<Vec<Value>, Option<Value>>,
}

impl Packer<'_> {
    /// Those of the result of `last`, if it ends a series that inserts each in turn.
    fn lanes_of(&self, last: &Inst) -> Option<Vec<Value>> {
        let (count, mut next) = (self.b.ty(*last.results.first()?).lanes(), Some(last));
        let lane = |index: u16| {
            let inst = next.filter(|it| it.op == Op::InsertLane && self.b.bits(it.args[2]) == Some(index.into()))?;
            next = self.definitions[inst.args[0]].as_ref();
            Some(inst.args[1])
        };
        let lanes: Vec<Value> = (0..count).rev().map(lane).collect::<Option<_>>()?;
        (count > 1).then(|| lanes.into_iter().rev().collect())
    }

    fn vector(&mut self, lanes: Vec<Value>, depth: u32) -> Option<Value> {
        if let Some(&known) = self.packed.get(&lanes) {
            return known;
        }
        let vector = self.compute(&lanes, depth.checked_sub(1)?);
        *self.packed.entry(lanes).or_insert(vector)
    }

    fn compute(&mut self, lanes: &[Value], depth: u32) -> Option<Value> {
        let ty = Type::Vector(self.b.ty(lanes[0]).scalar()?, lanes.len() as u16);
        if lanes.iter().all(|&lane| self.b.body.values.are_same(lane, lanes[0])) {
            return Some(
                self.b
                    .bits(lanes[0])
                    .map(|bits| self.b.constant(ty, bits))
                    .unwrap_or_else(|| self.b.assemble(ty, lanes)),
            );
        }
        let insts: Vec<&Inst> = lanes.iter().map(|&lane| self.definitions[lane].as_ref()).collect::<Option<_>>()?;
        let (Inst { op, flags, args, .. }, from) = (insts[0], self.b.ty(*insts[0].args.first()?));
        if insts.iter().any(|inst| (&inst.op, inst.flags) != (op, *flags) || self.b.ty(inst.args[0]) != from) {
            return None;
        }
        let is_in_place = |(index, inst): (u64, &&Inst)| {
            self.b.body.values.are_same(inst.args[0], args[0]) && self.b.bits(inst.args[1]) == Some(index)
        };
        match op {
            Op::ExtractLane => (from == ty && (0..).zip(&insts).all(is_in_place)).then_some(args[0]),
            Op::Unary(_) | Op::Binary(_) | Op::Fma | Op::Estimate(_) | Op::Compare(_) | Op::Cast(_) | Op::Select => {
                let operand = |at: usize| self.vector(insts.iter().map(|inst| inst.args[at]).collect(), depth);
                let args = (0..args.len())
                    .map(operand)
                    .collect::<Option<Vec<Value>>>()
                    .filter(|_| matches!(from, Type::Scalar(_)))?;
                Some(self.b.flagged(op.clone(), *flags, &args, ty))
            }
            _ => None,
        }
    }
}
