//! Turns the code of one work-item into that of a gang.
//!
//! A value that is [regular](Shape::Regular) stays a scalar, its base, and any other becomes a vector. Barriers,
//! queries and private variables are left for [`group`](crate::group). There a query is that of the first lane.

mod addresses;
mod control;
mod divide;
mod lanes;
mod load;
mod operations;
mod store;
mod transpose;
mod turns;

pub use lanes::widened;

use crate::analysis::Analysis;
use crate::gangs::Gangs;
use crate::graph::Variables;
use crate::output::Output;
use crate::shape::Shape;
use crate::tidy::prune;
use control::{Labels, Variable};
use cranelift_entity::PrimaryMap;
use kernlib_ir::builder::{I32, I64, ones};
use kernlib_ir::{Binary, BlockId, Body, Build, Builder, Comparison, Op, Query, Type, Value};
use lanes::Mask;
use rustc_hash::{FxHashMap, FxHashSet};

/// That of a kernel. A gang that gets to an unreachable end has lanes which miss a barrier.
pub fn kernel(output: &mut Output, analysis: &Analysis) -> Body {
    let mut this = Widener::new(output, analysis);
    let [first, row, dimensions] = [Query::LocalId(0), Query::LocalSize(0), Query::WorkDim].map(|query| {
        let answer = this.b.op(Op::Query(query), &[], I64);
        this.b.resize(answer, I32)
    });
    this.hidden_zero = this.b.binary_with(Binary::UShr, dimensions, 2);
    if !this.gangs.are_full() {
        let left = this.b.binary(Binary::Sub, row, first);
        let (lanes, left) = (this.numbers(I32, 0..this.gangs.lanes.into()), this.splat(left));
        this.alive = this.where_holds(Comparison::SLt, lanes, left);
    }
    this.finish()
}

/// That of a function. Its last parameter has a bit for each lane that runs.
pub fn function(output: &mut Output, analysis: &Analysis) -> Body {
    let mut this = Widener::new(output, analysis);
    let bits = this.b.param(Body::ENTRY, I32);
    let has_none = this.b.compare_with(Comparison::Eq, bits, 0);
    (this.alive, this.hidden_zero) = (this.mask_of_bits(bits), this.b.resize(has_none, I32));
    this.finish()
}

/// A `Value` or `BlockId` that is a key is the work-item's; the others are the gang's.
struct Widener<'o, 'a> {
    output: &'o mut Output,
    analysis: &'a Analysis<'a>,
    gangs: Gangs,
    b: Builder,
    /// The lanes that have a work-item, and those that run the current block.
    alive: Mask,
    mask: Mask,
    /// A zero that LLVM cannot see.
    hidden_zero: Value,
    arguments: FxHashMap<Value, Value>,
    /// The values that the current block has computed or read.
    at_hand: FxHashMap<Value, Value>,
    /// Those that are used outside their blocks.
    kept: FxHashSet<Value>,
    variables: Variables<Variable>,
    labels: PrimaryMap<BlockId, Labels>,
    /// Whether the current code is only for a case that seldom comes.
    is_seldom: bool,
    notes: Notes,
}

/// What the code so far leaves for that which follows.
#[derive(Default)]
struct Notes {
    /// What each widened truth value was made of, and where.
    comparisons: FxHashMap<Value, (Value, BlockId)>,
    /// The bases and offsets whose lines the current block has asked for.
    prefetched: FxHashSet<[Value; 2]>,
    /// By their types and their order within a step.
    temporaries: FxHashMap<(Type, u32), Value>,
    temporaries_in_use: u32,
    lanes_written_out: u32,
    /// The constant operands of each `And`, and the results of each `Xor`.
    chosen_bits: FxHashSet<u64>,
    differences: FxHashSet<Value>,
}

impl<'o, 'a> Widener<'o, 'a> {
    fn new(output: &'o mut Output, analysis: &'a Analysis<'a>) -> Self {
        let (mut b, gangs) = (Builder::new(), analysis.gangs);
        let lanes = b.constant(widened(Type::BOOL, gangs), u64::MAX);
        let (alive, hidden_zero) = (Mask { bits: b.constant(I32, ones(gangs.lanes.into())), lanes }, b.int(0));
        let (arguments, at_hand, variables, labels, is_seldom, notes) = Default::default();
        let (mask, kept) = (alive, analysis.live.values().flatten().copied().collect());
        let mut this = Self {
            output,
            analysis,
            gangs,
            b,
            alive,
            mask,
            hidden_zero,
            arguments,
            at_hand,
            kept,
            variables,
            labels,
            is_seldom,
            notes,
        };
        for &param in &analysis.body.blocks[Body::ENTRY].params {
            let argument = this.b.param(Body::ENTRY, this.type_of(param));
            this.arguments.insert(param, argument);
        }
        this
    }

    fn finish(mut self) -> Body {
        self.blocks();
        let mut body = self.define_variables();
        prune(&mut body);
        body
    }

    /// The base or the vector of `value`.
    fn read(&mut self, value: Value) -> Value {
        let data = self.analysis.body.values.0[value];
        if data.constant.is_some() {
            return self.b.body.values.0.push(data);
        }
        let known = self.at_hand.get(&value).or(self.arguments.get(&value)).copied();
        known.unwrap_or_else(|| self.read_variable(Variable::Home(value)))
    }

    /// All lanes of `value`.
    fn vector(&mut self, value: Value) -> Value {
        let held = self.read(value);
        self.spread_out(held, self.analysis.shape(value))
    }

    /// What the analysis wants for `value`, of what is `held` in some `shape`.
    fn conform(&mut self, value: Value, held: Value, shape: &Shape) -> Value {
        if self.analysis.shape(value).is_varying() { self.spread_out(held, shape) } else { held }
    }

    fn type_of(&self, value: Value) -> Type {
        let ty = self.analysis.body.values.ty(value);
        if self.analysis.shape(value).is_varying() { widened(ty, self.gangs) } else { ty }
    }
}
