//! Values, instructions, and the control flow graph of a function body.

use crate::{Attachments, Attribute, Constant, Flags, Op, Type};
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A handle to a value of one function: a constant, a block's parameter or an instruction's result.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

/// A short list of values.
pub type ValueList = SmallVec<[Value; 4]>;

/// What is known of a value without looking at its definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ValueData {
    /// Its type.
    pub ty: Type,
    /// Set for a constant, which needs no definition and may be used anywhere.
    pub constant: Option<Constant>,
}

/// The values of one function.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Values(pub PrimaryMap<Value, ValueData>);

impl Values {
    /// Adds a value for a parameter or an instruction to define.
    pub fn variable(&mut self, ty: Type) -> Value {
        self.0.push(ValueData { ty, constant: None })
    }

    /// Adds a constant.
    pub fn constant(&mut self, ty: Type, constant: Constant) -> Value {
        self.0.push(ValueData { ty, constant: Some(constant) })
    }

    /// The type of `value`.
    pub fn ty(&self, value: Value) -> Type {
        self.0[value].ty
    }

    /// Whether `x` is `y`, or an equal constant.
    pub fn are_same(&self, x: Value, y: Value) -> bool {
        x == y || self.0[x].constant.is_some() && self.0[x] == self.0[y]
    }

    /// The bits in each lane of `value`, if it is such a constant.
    pub fn bits(&self, value: Value) -> Option<u64> {
        match self.0[value].constant {
            Some(Constant::Bits(bits)) => Some(bits),
            _ => None,
        }
    }
}

/// One operation on values.
#[derive(Clone, Debug, PartialEq)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    /// Its operands.
    pub args: ValueList,
    /// The values it defines. Only a call has more than one.
    pub results: ValueList,
    /// Promises and demands.
    pub flags: Flags,
    /// Notes on it.
    pub metadata: Attachments,
    /// What holds of the arguments of this one call, each with the argument's index.
    pub argument_attributes: Box<[(u32, Attribute)]>,
}

impl Inst {
    /// An instruction without flags.
    pub fn new(op: Op, args: &[Value], results: &[Value]) -> Self {
        let (flags, metadata, argument_attributes) = Default::default();
        Self { op, args: args.into(), results: results.into(), flags, metadata, argument_attributes }
    }
}

/// A handle to a [`Block`] of one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(u32);
entity_impl!(BlockId, "block");

/// Instructions that run in order.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// Set by each edge that leads here. Those of the entry block are the function's parameters.
    pub params: Vec<Value>,
    /// The instructions.
    pub insts: Vec<Inst>,
    /// Where control goes next.
    pub terminator: Terminator,
    /// Notes on the terminator.
    pub metadata: Attachments,
}

/// A transfer of control.
#[derive(Clone, Debug)]
pub struct Edge {
    /// The block that runs next.
    pub target: BlockId,
    /// The values of its parameters.
    pub args: ValueList,
}

impl Edge {
    /// An edge to `target` that passes `args`.
    pub fn new(target: BlockId, args: &[Value]) -> Self {
        Self { target, args: args.into() }
    }
}

/// How a block ends.
#[derive(Clone, Debug, Default)]
pub enum Terminator {
    /// Follows the edge.
    Jump(Edge),
    /// Follows one of two edges.
    Branch {
        /// A truth value.
        condition: Value,
        /// Whether the condition seldom holds.
        rare: bool,
        /// The edge for true, then the edge for false.
        edges: [Edge; 2],
    },
    /// Follows the edge of the case that an integer equals.
    Switch {
        /// The integer.
        selector: Value,
        /// The cases, all different.
        cases: Vec<u64>,
        /// An edge for each case, then the edge for all other values.
        edges: Vec<Edge>,
    },
    /// Leaves the function with its results.
    Return(ValueList),
    /// Control never gets here.
    #[default]
    Unreachable,
}

impl Terminator {
    /// The edges that leave the block.
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch { edges, .. } => edges,
            Self::Switch { edges, .. } => edges,
            Self::Return(_) | Self::Unreachable => &[],
        }
    }

    /// The edges that leave the block, to be changed.
    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch { edges, .. } => edges,
            Self::Switch { edges, .. } => edges,
            Self::Return(_) | Self::Unreachable => &mut [],
        }
    }
}

/// The code of a function, in static single assignment form.
#[derive(Clone, Debug, Default)]
pub struct Body {
    /// Every value that the blocks name.
    pub values: Values,
    /// The blocks, the entry first.
    pub blocks: PrimaryMap<BlockId, Block>,
    /// What the source called them.
    pub names: Names,
}

/// How code is shown to people. Names need not differ.
#[derive(Clone, Debug, Default)]
pub struct Names {
    /// Those of values.
    pub values: Vec<(Value, String)>,
    /// Those of blocks.
    pub blocks: Vec<(BlockId, String)>,
    /// The order in which a block's parameter lists its predecessors, where that is not the order of the blocks.
    pub predecessors: FxHashMap<Value, Vec<BlockId>>,
}

impl Body {
    /// The block where the function starts. No edge leads to it.
    pub const ENTRY: BlockId = BlockId(0);
}
