//! Writes a function's body, an instruction at a time.

mod steps;

pub use steps::Build;

use crate::{
    Binary, Block, BlockId, Body, Cast, Constant, Edge, Flags, Function, Inst, Op, Scalar, Signature, Terminator, Type,
    Value,
};

/// A byte.
pub const I8: Type = Type::int(8);
/// A 32-bit integer.
pub const I32: Type = Type::int(32);
/// A 64-bit integer.
pub const I64: Type = Type::int(64);

/// A body that is being written. Most of its instructions come from [`Build`].
pub struct Builder {
    /// What there is so far.
    pub body: Body,
    /// The block that instructions are added to.
    pub current: BlockId,
}

impl Default for Builder {
    fn default() -> Self {
        Self::new()
    }
}

impl Builder {
    /// A body with an empty entry block.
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

    /// Adds an empty block.
    pub fn block(&mut self) -> BlockId {
        self.body.blocks.push(Block::default())
    }

    /// Gives `block` one more parameter.
    pub fn param(&mut self, block: BlockId, ty: Type) -> Value {
        let param = self.body.values.variable(ty);
        self.body.blocks[block].params.push(param);
        param
    }

    /// The bits in each lane of `value`, if it is such a constant.
    pub fn bits(&self, value: Value) -> Option<u64> {
        self.body.values.bits(value)
    }

    /// The instructions of the current block.
    #[inline]
    pub fn insts(&mut self) -> &mut Vec<Inst> {
        &mut self.body.blocks[self.current].insts
    }

    /// Adds an instruction with results of these types, and gives them.
    pub fn push(&mut self, op: Op, flags: Flags, args: &[Value], results: &[Type]) -> Vec<Value> {
        let results: Vec<Value> = results.iter().map(|&ty| self.body.values.variable(ty)).collect();
        self.insts().push(Inst { flags, ..Inst::new(op, args, &results) });
        results
    }

    /// Adds an instruction with one result.
    pub fn flagged(&mut self, op: Op, flags: Flags, args: &[Value], ty: Type) -> Value {
        self.push(op, flags, args, &[ty])[0]
    }

    /// Defines `result` as `x`.
    pub fn copy(&mut self, x: Value, result: Value) {
        self.insts().push(Inst::new(Op::Cast(Cast::Bits), &[x], &[result]));
    }

    /// Reads from an address of any alignment.
    pub fn load(&mut self, pointer: Value, ty: Type) -> Value {
        self.op(Op::Load { align: 1 }, &[pointer], ty)
    }

    /// Writes to an address of any alignment.
    pub fn store(&mut self, pointer: Value, value: Value) {
        self.push(Op::Store { align: 1 }, Flags::empty(), &[pointer, value], &[]);
    }

    /// Ends the current block.
    pub fn end(&mut self, terminator: Terminator) {
        self.body.blocks[self.current].terminator = terminator;
    }

    /// Ends the current block with a jump.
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

impl Build for Builder {
    type Operand = Value;

    fn ty(&self, x: Value) -> Type {
        self.body.values.ty(x)
    }

    fn literal(&mut self, ty: Type, constant: Constant) -> Value {
        self.body.values.constant(ty, constant)
    }

    fn op(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        self.flagged(op, Flags::empty(), args, ty)
    }

    /// Adds nothing if `x` is a `ty` already.
    fn cast(&mut self, cast: Cast, x: Value, ty: Type) -> Value {
        if self.ty(x) == ty { x } else { self.op(Op::Cast(cast), &[x], ty) }
    }
}

/// The type with as many lanes as `ty`, each a `scalar`.
pub fn with_lanes_of(ty: Type, scalar: Scalar) -> Type {
    if let Type::Vector(_, lanes) = ty { Type::Vector(scalar, lanes) } else { scalar.into() }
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

/// Whether `op` divides integers.
pub fn is_division(op: Binary) -> bool {
    matches!(op, Binary::SDiv | Binary::UDiv | Binary::SRem | Binary::URem)
}

/// The values that `block` uses.
pub fn operands_mut(block: &mut Block) -> impl Iterator<Item = &mut Value> {
    let (own, edges): (&mut [Value], &mut [Edge]) = match &mut block.terminator {
        Terminator::Branch { condition, edges, .. } => (std::slice::from_mut(condition), edges),
        Terminator::Switch { selector, edges, .. } => (std::slice::from_mut(selector), edges),
        Terminator::Return(results) => (results, &mut []),
        other => (&mut [], other.edges_mut()),
    };
    let args = block.insts.iter_mut().map(|inst| &mut inst.args).chain(edges.iter_mut().map(|edge| &mut edge.args));
    args.flatten().chain(own)
}

/// All instructions of `body`, block by block.
pub fn instructions(body: &Body) -> impl Iterator<Item = &Inst> {
    body.blocks.values().flat_map(|block| &block.insts)
}
