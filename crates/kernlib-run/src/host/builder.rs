//! Writes a function's body, an instruction at a time.

use kernlib_ir::{
    Binary, Block, BlockId, Body, Cast, Comparison, Constant, Edge, Flags, Function, Inst, Op, Scalar, Signature,
    Terminator, Type, Value,
};

pub const I8: Type = Type::int(8);
pub const I32: Type = Type::int(32);
pub const I64: Type = Type::int(64);

pub struct Builder {
    pub body: Body,
    /// The block that instructions are added to.
    pub current: BlockId,
}

impl Builder {
    pub fn new() -> Self {
        let mut body = Body::default();
        Self { current: body.blocks.push(Block::default()), body }
    }

    /// The function with this body.
    pub fn finish(self, name: &str, results: &[Type]) -> Function {
        let params = self.body.blocks[Body::ENTRY].params.iter().map(|&param| self.ty(param)).collect();
        let signature = Signature { params, results: results.to_vec() };
        Function { name: name.to_owned(), signature, body: Some(self.body), ..Function::default() }
    }

    pub fn block(&mut self) -> BlockId {
        self.body.blocks.push(Block::default())
    }

    /// Gives `block` one more parameter.
    pub fn param(&mut self, block: BlockId, ty: Type) -> Value {
        let param = self.body.values.variable(ty);
        self.body.blocks[block].params.push(param);
        param
    }

    pub fn ty(&self, value: Value) -> Type {
        self.body.values.ty(value)
    }

    pub fn bits(&self, value: Value) -> Option<u64> {
        self.body.values.bits(value)
    }

    /// As many of `bits` as fit, in each lane.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.body.values.constant(ty, Constant::Bits(bits & ones(width(ty))))
    }

    pub fn push(&mut self, op: Op, flags: Flags, args: &[Value], results: &[Type]) -> Vec<Value> {
        let results: Vec<Value> = results.iter().map(|&ty| self.body.values.variable(ty)).collect();
        self.body.blocks[self.current].insts.push(Inst { flags, ..Inst::new(op, args, &results) });
        results
    }

    pub fn flagged(&mut self, op: Op, flags: Flags, args: &[Value], ty: Type) -> Value {
        self.push(op, flags, args, &[ty])[0]
    }

    pub fn op(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        self.flagged(op, Flags::empty(), args, ty)
    }

    pub fn binary(&mut self, op: Binary, x: Value, y: Value) -> Value {
        self.op(Op::Binary(op), &[x, y], self.ty(x))
    }

    pub fn binary_with(&mut self, op: Binary, x: Value, bits: u64) -> Value {
        let y = self.constant(self.ty(x), bits);
        self.binary(op, x, y)
    }

    pub fn compare(&mut self, comparison: Comparison, x: Value, y: Value) -> Value {
        let ty = if let Type::Vector(_, lanes) = self.ty(x) { Type::Vector(Scalar::BOOL, lanes) } else { Type::BOOL };
        self.op(Op::Compare(comparison), &[x, y], ty)
    }

    pub fn compare_with(&mut self, comparison: Comparison, x: Value, bits: u64) -> Value {
        let y = self.constant(self.ty(x), bits);
        self.compare(comparison, x, y)
    }

    pub fn select(&mut self, condition: Value, x: Value, y: Value) -> Value {
        self.op(Op::Select, &[condition, x, y], self.ty(x))
    }

    /// `x` as a `ty`, which it may be already.
    pub fn cast(&mut self, cast: Cast, x: Value, ty: Type) -> Value {
        if self.ty(x) == ty { x } else { self.op(Op::Cast(cast), &[x], ty) }
    }

    /// Defines `result` as `x`.
    pub fn copy(&mut self, x: Value, result: Value) {
        self.body.blocks[self.current].insts.push(Inst::new(Op::Cast(Cast::Bits), &[x], &[result]));
    }

    /// An unsigned integer at another width.
    pub fn resize(&mut self, x: Value, ty: Type) -> Value {
        self.cast(if width(self.ty(x)) < width(ty) { Cast::ZeroExtend } else { Cast::Truncate }, x, ty)
    }

    /// The address `index` elements after `pointer`.
    pub fn offset(&mut self, pointer: Value, element: Type, index: Value) -> Value {
        self.op(Op::Offset(element), &[pointer, index], self.ty(pointer))
    }

    pub fn load(&mut self, pointer: Value, ty: Type) -> Value {
        self.op(Op::Load { align: 1 }, &[pointer], ty)
    }

    pub fn store(&mut self, pointer: Value, value: Value) {
        self.push(Op::Store { align: 1 }, Flags::empty(), &[pointer, value], &[]);
    }

    pub fn end(&mut self, terminator: Terminator) {
        self.body.blocks[self.current].terminator = terminator;
    }

    pub fn jump(&mut self, target: BlockId, args: &[Value]) {
        self.end(Terminator::Jump(Edge::new(target, args)));
    }

    /// Goes to the first of `targets` if `condition` holds, and else to the second.
    pub fn branch(&mut self, condition: Value, rare: bool, targets: [BlockId; 2]) {
        self.end(Terminator::Branch { condition, rare, edges: targets.map(|target| Edge::new(target, &[])) });
    }

    /// Leaves by `edge` if `condition` holds, and else goes on in a new block.
    pub fn leave_if(&mut self, condition: Value, rare: bool, edge: Edge) {
        let rest = self.block();
        self.end(Terminator::Branch { condition, rare, edges: [edge, Edge::new(rest, &[])] });
        self.current = rest;
    }

    /// Starts a loop whose state is `initial` at first. Gives its header and its state.
    pub fn start_loop<const N: usize>(&mut self, initial: [Value; N]) -> (BlockId, [Value; N]) {
        let header = self.block();
        self.jump(header, &initial);
        self.current = header;
        (header, initial.map(|value| self.param(header, self.ty(value))))
    }
}

/// The bits in a lane of `ty`.
pub fn width(ty: Type) -> u32 {
    ty.scalar().and_then(Scalar::bits).unwrap_or(64)
}

/// The lowest `count` bits.
pub fn ones(count: u32) -> u64 {
    u64::MAX >> 64_u32.saturating_sub(count)
}

/// The signed number in the lowest `count` of `bits`.
pub fn signed(bits: u64, count: u32) -> i64 {
    (bits << (64 - count)) as i64 >> (64 - count)
}

pub fn is_division(op: Binary) -> bool {
    matches!(op, Binary::SDiv | Binary::UDiv | Binary::SRem | Binary::URem)
}

/// The values that `block` uses, if it ends in no switch and returns nothing.
pub fn operands_mut(block: &mut Block) -> impl Iterator<Item = &mut Value> {
    let (condition, edges) = match &mut block.terminator {
        Terminator::Branch { condition, edges, .. } => (Some(condition), &mut edges[..]),
        other => (None, other.edges_mut()),
    };
    let args = block.insts.iter_mut().map(|inst| &mut inst.args).chain(edges.iter_mut().map(|edge| &mut edge.args));
    args.flatten().chain(condition)
}

pub fn instructions(body: &Body) -> impl Iterator<Item = &Inst> {
    body.blocks.values().flat_map(|block| &block.insts)
}
