//! One instruction, for all lanes of a gang.

use super::Widener;
use super::lanes::{lane_of, vector_of, widened};
use crate::serial::unshared_atomic;
use crate::shape::{self, Shape};
use kernlib_ir::builder::{I64, is_division, ones, width};
use kernlib_ir::{Binary, Build, Cast, FunctionId, Inst, Op, Scope, Table, Type, Value};

impl Widener<'_, '_> {
    /// Adds the code of `inst`. Gives each result with its base or its vector.
    pub(super) fn instruction(&mut self, inst: &Inst) -> Vec<(Value, Value)> {
        let (analysis, values) = (self.analysis, &self.analysis.body.values);
        let shapes: Vec<&Shape> = inst.args.iter().map(|&arg| analysis.shape(arg)).collect();
        let shape = shape::of_result(inst, values, &shapes, self.gangs);
        let results = match inst.op {
            // One thread runs a whole group.
            Op::Fence(_, Scope::SubGroup | Scope::WorkGroup) => Vec::new(),
            Op::Fence(..) => self.b.push(inst.op.clone(), inst.flags, &[], &[]),
            Op::Barrier(_) => {
                self.demand_all_lanes();
                self.b.push(inst.op.clone(), inst.flags, &[], &[])
            }
            Op::Atomic(..) => Vec::from_iter(self.atomic(inst)),
            Op::Call(callee) => self.call(inst, callee, shape.is_uniform()),
            Op::SubGroupBallot => {
                let condition = self.vector(inst.args[0]);
                let votes = self.mask_of(condition).bits;
                let votes = self.b.binary(Binary::And, votes, self.mask.bits);
                vec![self.b.resize(votes, I64)]
            }
            Op::SubGroupShuffle => vec![self.exchange(inst.args[0], inst.args[1])],
            _ if shape.is_varying() => vec![self.lanewise(inst)],
            _ => {
                let mut bases: Vec<Value> = inst.args.iter().map(|&arg| self.read(arg)).collect();
                if let Some(bits) = shapes.first().and_then(|first| shape::operand_for_base(inst, values, first)) {
                    bases[1] = self.b.constant(self.b.ty(bases[1]), bits);
                }
                vec![self.b.flagged(inst.op.clone(), inst.flags, &bases, values.ty(inst.results[0]))]
            }
        };
        inst.results.iter().zip(results).map(|(&result, held)| (result, self.conform(result, held, &shape))).collect()
    }

    /// `inst` on vectors.
    fn lanewise(&mut self, inst: &Inst) -> Value {
        let values = &self.analysis.body.values;
        let (ty, mut args) =
            (values.ty(inst.results[0]), Vec::from_iter(inst.args.iter().map(|&arg| self.vector(arg))));
        match inst.op {
            Op::Select => return self.blend(args[0], args[1], args[2]),
            Op::Binary(op @ (Binary::And | Binary::Or | Binary::Xor)) => return self.logic(op, args[0], args[1]),
            // LLVM turns a division by a constant into a multiplication.
            Op::Binary(op) if is_division(op) && ty != Type::BOOL && self.b.bits(args[1]).is_none() => {
                return self.divide(op, args[0], args[1]);
            }
            _ => {}
        }
        for (arg, _) in args.iter_mut().zip(&inst.args).filter(|&(_, &own)| values.ty(own) == Type::BOOL) {
            *arg = self.truths(*arg);
        }
        let permuted = if let Op::Lookup(table) = &inst.op { self.permute(table, args[0]) } else { None };
        let plain = vector_of(ty, self.lanes());
        let result = permuted.unwrap_or_else(|| self.b.flagged(inst.op.clone(), inst.flags, &args, plain));
        if ty == Type::BOOL { self.truths_as_lanes(result) } else { result }
    }

    /// For AVX-512, LLVM 15 to 22 miscompile a choice of bits by a constant, `x & c | y & !c` or `(x ^ y) & c ^ y`,
    /// whose result is written under a mask. So the constant of what may be one gets a zero that LLVM cannot see.
    fn logic(&mut self, op: Binary, x: Value, mut y: Value) -> Value {
        let lane = lane_of(self.b.ty(x));
        if let Some(bits) = self.b.bits(y).filter(|_| op == Binary::And && self.gangs.has_avx512()) {
            self.notes.chosen_bits.insert(bits);
            if self.notes.chosen_bits.contains(&(!bits & ones(width(lane)))) || self.notes.differences.contains(&x) {
                let zero = self.b.resize(self.hidden_zero, lane);
                let hidden = self.b.binary_with(Binary::Xor, zero, bits);
                y = self.splat(hidden);
            }
        }
        let result = self.b.binary(op, x, y);
        self.notes.differences.extend((op == Binary::Xor).then_some(result));
        result
    }

    fn call(&mut self, inst: &Inst, callee: FunctionId, is_uniform: bool) -> Vec<Value> {
        let values = &self.analysis.body.values;
        let mut args: Vec<Value> = inst.args.iter().map(|&arg| self.vector(arg)).collect();
        args.push(if is_uniform { self.b.int(1) } else { self.mask.bits });
        let types: Vec<Type> = inst.results.iter().map(|&result| widened(values.ty(result), self.gangs)).collect();
        let results = self.b.push(Op::Call(self.output.callees[&callee]), inst.flags, &args, &types);
        let first_lane = |(all, &result)| {
            let lane = self.b.lane(all, 0);
            self.b.resize(lane, values.ty(result))
        };
        if is_uniform { results.into_iter().zip(&inst.results).map(first_lane).collect() } else { results }
    }

    fn atomic(&mut self, inst: &Inst) -> Option<Value> {
        let ty = inst.results.first().map(|&result| self.analysis.body.values.ty(result));
        let operands: Vec<Value> = inst.args.iter().map(|&arg| self.vector(arg)).collect();
        let found = ty.map(|ty| vector_of(ty, self.lanes())).map(|all| (self.temporary(all), all));
        self.each_lane(&operands, |this, lane, args| {
            let old = match inst.op {
                Op::Atomic(atomic, _, Scope::WorkGroup) => unshared_atomic(&mut this.b, atomic, args, ty),
                _ => this.b.push(inst.op.clone(), inst.flags, args, ty.as_slice()).pop(),
            };
            if let Some((old, (array, _))) = old.zip(found) {
                let place = this.b.offset(array, this.b.ty(old), lane);
                this.b.store(place, old);
            }
        });
        found.map(|(array, all)| self.b.load(array, all))
    }

    /// For each lane, the `value` of the lane `source`. That of an idle lane is any number.
    fn exchange(&mut self, value: Value, source: Value) -> Value {
        if self.analysis.shape(value).is_uniform() {
            return self.read(value);
        }
        let all = self.vector(value);
        let from = |this: &mut Self, source| {
            let source = this.b.binary_with(Binary::And, source, u64::from(this.gangs.lanes) - 1);
            this.b.op(Op::ExtractLane, &[all, source], lane_of(this.b.ty(all)))
        };
        if self.analysis.shape(source).is_uniform() {
            let source = self.read(source);
            return from(self, source);
        }
        let sources = self.vector(source);
        let found: Vec<Value> = self.b.lanes(sources).into_iter().map(|source| from(self, source)).collect();
        self.b.assemble(self.b.ty(all), &found)
    }

    /// A look-up in a table that fits the registers of one of x86's permutations.
    fn permute(&mut self, table: &Table, index: Value) -> Option<Value> {
        let (bits, lanes) = (width(table.element.into()), self.lanes());
        let (name, per_register) = match (self.gangs.profile.cheap_table_bytes, bits) {
            (cheap, _) if table.entries.len() * bits as usize > 8 * cheap as usize => return None,
            (128, 32) => ("x86.avx512.vpermi2var.d.512", 16),
            (128, 64) => ("x86.avx512.vpermi2var.q.512", 8),
            (32, 32) => ("x86.avx2.permd", 8),
            _ => return None,
        };
        // The instructions take the index modulo their own length, so a shorter table is repeated.
        let (integer, mut entries) = (Type::int(bits as u16), table.entries.iter().copied().cycle());
        let [low, high] = [(); 2].map(|()| self.numbers(integer, entries.by_ref().take(per_register as usize)));
        let index = self.b.resize(index, vector_of(integer, lanes));
        let mut pieces = Vec::new();
        for start in (0..lanes).step_by(per_register as usize) {
            let args = [low, self.shuffle([index; 2], (0..per_register).map(|lane| (start + lane) % lanes)), high];
            let args = if self.gangs.has_avx512() { &args[..] } else { &args[..2] };
            pieces.push(self.output.intrinsic(&mut self.b, name, args, Some(vector_of(integer, per_register)))?);
        }
        let all = self.joined(pieces);
        let found = self.shuffle([all; 2], 0..lanes);
        Some(self.b.cast(Cast::Bits, found, Type::Vector(table.element, lanes as u16)))
    }
}
